//! What the library records under `weftcl profile`. Otherwise each hook is one test of a flag.

mod command;
mod counters;
mod repetitions;
mod sampling;

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

pub use command::Described;
pub(crate) use command::Profiled;
pub use counters::Tally;
use weft_journal::profile::{Build, Device, Origin, Record, Span, Thread};
pub use weft_journal::profile::{COMPILER_THREAD, Wait};
pub(crate) use weft_journal::profile::{Launch, MemoryId, QueueId, Route, Sizes, Transfer};
use weft_journal::{Tool, append, tool};

use crate::process::{generation, nanoseconds};
use crate::program::{self, named_kernels};
use crate::{LogicalDevice, Program};

thread_local! {
    /// This thread as the journal knows it, and the [`generation`] of the process in which that was so.
    static THREAD: Cell<Option<(u64, Thread)>> = const { Cell::new(None) };
    /// In a trace, the entry point that this thread is in.
    static CALL: Cell<&'static str> = const { Cell::new("") };
}

#[inline]
pub fn is_on() -> bool {
    matches!(tool(), Some(Tool::Profile | Tool::Trace))
}

#[inline]
fn is_tracing() -> bool {
    tool() == Some(Tool::Trace)
}

fn this_thread() -> Thread {
    THREAD.get().filter(|&(known_in, _)| known_in == generation()).map_or_else(introduce_thread, |(_, thread)| thread)
}

#[cold]
fn introduce_thread() -> Thread {
    let mut name = [0u8; 16];
    // SAFETY: a thread's name has at most 16 bytes.
    let id = unsafe {
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
        libc::gettid()
    };
    let thread = Thread { process: std::process::id(), id: id as u32 };
    let name = String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or_default());
    let program = std::env::args_os().next().unwrap_or_default();
    append(&Record::Thread { thread, name, program: program.to_string_lossy() });
    THREAD.set(Some((generation(), thread)));
    thread
}

fn since(start: u64) -> Span {
    let nanos = nanoseconds() - start;
    Span { thread: this_thread(), start, nanos }
}

/// Records the time for which it has lived.
pub struct Timer<'a> {
    start: u64,
    subject: Subject<'a>,
}

enum Subject<'a> {
    /// With the call that it is within, if it comes from a callback.
    Call(&'static str),
    Wait(Wait),
    Compilation(String, &'a str),
    Transfer(Transfer),
}

impl<'a> Timer<'a> {
    fn new(subject: Subject<'a>) -> Self {
        Self { subject, start: nanoseconds() }
    }
}

impl Drop for Timer<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        let span = since(self.start);
        append(&match &self.subject {
            Subject::Call(outer) => Record::Call(span, CALL.replace(outer).into()),
            Subject::Wait(wait) => Record::Wait(span, *wait),
            Subject::Compilation(kernel, step) => {
                Record::Compilation { span, kernel: kernel.into(), step: (*step).into() }
            }
            Subject::Transfer(transfer) => Record::Transfer(span, *transfer),
        });
    }
}

#[inline]
pub fn call(name: fn() -> &'static str) -> Option<Timer<'static>> {
    is_tracing().then(|| Timer::new(Subject::Call(CALL.replace(name()))))
}

#[inline]
pub fn wait(wait: Wait) -> Option<Timer<'static>> {
    is_on().then(|| Timer::new(Subject::Wait(wait)))
}

/// Steps do not nest.
pub fn compilation<'a>(kernel: &str, step: &'a str) -> Option<Timer<'a>> {
    is_on().then(|| Timer::new(Subject::Compilation(kernel.into(), step)))
}

/// A transfer that is no command.
pub(crate) fn transfer(describe: impl FnOnce() -> Transfer) -> Option<Timer<'static>> {
    is_on().then(|| Timer::new(Subject::Transfer(describe())))
}

/// Makes a new queue known.
pub(crate) fn queue(device: &LogicalDevice) -> QueueId {
    static QUEUES: AtomicU32 = AtomicU32::new(0);
    if !is_on() {
        return QueueId::default();
    }
    let id = QueueId { process: this_thread().process, number: QUEUES.fetch_add(1, Ordering::Relaxed) };
    append(&Record::Queue(id, describe(device)));
    id
}

fn describe(device: &LogicalDevice) -> Device<'_> {
    let info = device.info();
    Device { name: (&info.name).into(), card: info.card.as_ref().map(|card| card.pci) }
}

/// Records a build for the program's device with this index, which began at `start` and has just ended.
pub(crate) fn build(program: &Program, index: usize, start: u64, build: &program::Build) {
    if !is_on() {
        return;
    }
    let span = since(start);
    let (origin, given) = match &program.origin {
        program::Origin::Source(text) => (Origin::Source, Some(text)),
        program::Origin::SpirV(bytes, _) => (Origin::SpirV, Some(bytes)),
        program::Origin::Binaries(_) => (Origin::Binary, None),
        program::Origin::Link => (Origin::Link, None),
    };
    let device = program.devices[index].info().card.as_ref().map(|card| card.pci);
    let hashes = build.binary.as_ref().map(|binary| {
        let result = hash((device, binary.ty, &binary.units));
        [given.map_or(result, |given| hash((device, given))), result]
    });
    let modules = || build.binary.iter().map(|binary| &binary.module);
    let files = modules().flat_map(|module| module.files.values()).map(Into::into).collect();
    let kernels = modules().flat_map(|module| named_kernels(module)).map(|(_, name)| name.into()).collect();
    append(&Record::Build(span, Box::new(Build { origin, files, kernels, options: (&build.options).into(), hashes })));
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
