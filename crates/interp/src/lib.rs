//! Runs a kernel's IR one work-item at a time. It is slow and strict, and every pass is tested against it.

#![forbid(unsafe_code)]

mod group;
mod item;
mod memory;
mod program;

use std::fmt;

pub use memory::Memory;
use weft_ir::launch::{Machine, NdRange};
use weft_ir::{Kernel, Module};

/// The value of a kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A scalar's bits, or an address from [`Memory::add`].
    Word(u64),
    /// A pointer to this many bytes of local memory.
    Local(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub machine: Machine,
    /// The target's own estimates, so that results match its code bit for bit.
    pub recip_estimate: fn(f32) -> f32,
    pub rsqrt_estimate: fn(f32) -> f32,
    /// What becomes of the exact result of any other estimate.
    pub special_error: fn(f32) -> f32,
    /// The instructions that the whole launch may run.
    pub step_limit: u64,
    /// Runs groups and work-items last to first, and changes all undefined values. A result that this changes is one
    /// that the kernel leaves open.
    pub contrary: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            machine: Machine {
                fused_mul_add: true,
                fine_estimates: false,
                special_functions: false,
                sub_group_size: 8,
            },
            recip_estimate: f32::recip,
            rsqrt_estimate: |x| x.sqrt().recip(),
            special_error: |x| x,
            step_limit: 1 << 28,
            contrary: false,
        }
    }
}

impl Settings {
    /// Every byte of a value that nothing defines.
    fn filler(&self) -> u8 {
        if self.contrary { 0x3C } else { 0xA5 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub printed: Vec<u8>,
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("{size} bytes at {address:#x} are in no object")]
    WildPointer { address: u64, size: usize },
    #[error("{size} bytes at offset {offset} are outside `{object}`, which has {length}")]
    OutOfBounds { object: String, offset: i64, size: usize, length: usize },
    #[error("offset {offset} of `{object}` is not aligned to {align} bytes")]
    Misaligned { object: String, offset: i64, align: u16 },
    #[error("`{0}` is constant, but is written")]
    WriteToConstant(String),
    #[error("the launch ran for more than {0} steps")]
    StepLimit(u64),
    #[error("`{0}` is used but not defined")]
    Undefined(String),
    #[error("the interpreter cannot run {0}")]
    Unsupported(String),
}

/// Why a launch was stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub kind: FaultKind,
    /// The function, the place in the source and the work-item, as far as they are known.
    pub place: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.kind, self.place)
    }
}

/// Runs one launch of `kernel`, with the module's variables at their initial values. The module has been verified.
pub fn run(
    module: &Module,
    kernel: &Kernel,
    range: &NdRange,
    arguments: &[Argument],
    memory: &mut Memory,
    settings: &Settings,
) -> Result<Outcome, Fault> {
    assert_eq!(arguments.len(), kernel.params.len(), "`{}` takes one argument for each parameter", kernel.name);
    let program = program::Program::load(module, kernel, arguments, memory)
        .map_err(|kind| Fault { kind, place: format!("in the program of `{}`", kernel.name) })?;
    let mut launch = item::Launch { program: &program, range, settings, memory, outcome: Outcome::default() };
    let mut groups = group::points(range.groups());
    if settings.contrary {
        groups.reverse();
    }
    groups.into_iter().try_for_each(|id| group::run(&mut launch, id))?;
    Ok(launch.outcome)
}
