//! The kernel's side of `weftcl check`.
//!
//! [`instrument`] rewrites a kernel before it is optimised, and the device then compiles and runs it like any other.
//! Pointers carry the object that they came from, and values the bits that are uninitialised, both in vector lanes.
//! What needs more than a comparison is a request to [`watch`], whose shadow memory knows who last touched each byte.
//! [`sites`] is the language between the two, and [`report`] makes one finding of each fault.

mod instrument;
mod report;
mod sites;
mod watch;

use weft_ir::{GlobalId, Module};
use weft_runtime::device::{Arg, Failure, Launch};

pub use watch::answer;

/// What the instrumented form of one kernel needs to run.
pub struct Checker {
    tables: sites::Tables,
    reporter: report::Reporter,
}

impl Checker {
    /// Instruments the only kernel of a module that has its built-ins. The kernel gets one more parameter.
    ///
    /// `address` gives that of a program-scope variable, if it has storage.
    pub fn new(module: &mut Module, sub_group_size: u32, address: impl Fn(GlobalId) -> Option<u64>) -> Self {
        let tables = instrument::instrument(module, sub_group_size, address);
        Self { reporter: report::Reporter::new(module), tables }
    }

    /// Has `run` run the instrumented form of `launch`, and reports what that finds.
    ///
    /// # Safety
    /// The images among the arguments are alive.
    pub unsafe fn run(&self, launch: &Launch, run: impl FnOnce(&Launch) -> Result<(), Failure>) -> Result<(), Failure> {
        // SAFETY: the caller vouches for the images.
        let watched = unsafe { watch::Watched::new(self, launch) }?;
        let words = watched.words();
        let args = [launch.args, &[Arg { word: words.as_ptr() as u64, ..Arg::default() }]].concat();
        run(&Launch { args: &args, ..*launch }).and(watched.finish())
    }
}
