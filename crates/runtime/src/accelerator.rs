//! What the runtime needs from a device that has memory of its own, and that works while the host goes on.

use std::any::Any;
use std::sync::Arc;

use crate::device::Failure;
use crate::memory::Pitches;

pub type Outcome<T = ()> = Result<T, Failure>;

pub trait Accelerator: Send + Sync {
    /// Memory with any content, unless there is no room. If it is `shared`, the host can use it at the same address.
    fn allocate(&self, size: usize, shared: bool) -> Outcome<Option<Arc<dyn DeviceMemory>>>;

    fn new_stream(&self) -> Outcome<Box<dyn Stream>>;

    /// The stream for moves of memory that belong to no queue.
    fn own_stream(&self) -> Outcome<&dyn Stream>;

    /// Returns when all streams have done what they were given.
    fn wait_for_all(&self) -> Outcome;
}

/// It is dropped only when no stream uses it.
pub trait DeviceMemory: Send + Sync {
    fn address(&self) -> usize;
}

/// Where a box of bytes is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub address: usize,
    pub pitches: Pitches,
    pub on_device: bool,
}

/// Work that runs in the order in which it was given. Kernels join it through [`crate::device::Launch::stream`].
pub trait Stream: Any + Send + Sync {
    /// Copies a box of `size` bytes, rows and slices. At least one side is on the device. If the destination is not,
    /// this returns when the copy is done.
    ///
    /// # Safety
    /// Both areas hold the box until the stream has got past the copy.
    unsafe fn copy(&self, to: Area, from: Area, size: [usize; 3]) -> Outcome;

    /// Repeats a pattern along every row of a box on the device.
    ///
    /// # Safety
    /// As for [`Self::copy`].
    unsafe fn fill(&self, to: Area, size: [usize; 3], pattern: &[u8]) -> Outcome;

    /// The point after all that has been given so far.
    fn mark(&self, timed: bool) -> Outcome<Arc<dyn Mark>>;

    /// Whether all its work is known to be done. This does not ask the device.
    fn is_idle(&self) -> bool;

    fn wait(&self) -> Outcome;

    /// Runs as one whatever `work` gives to the stream that it is passed. `kept` makes a repetition quicker.
    fn batch(&self, kept: &mut Option<Box<dyn Any + Send>>, work: &mut dyn FnMut(&dyn Stream)) -> Outcome;
}

pub trait Mark: Send + Sync {
    fn is_reached(&self) -> Outcome<bool>;

    fn wait(&self) -> Outcome;

    /// When a timed mark is reached, on the clock of [`crate::process::nanoseconds`].
    fn nanoseconds(&self) -> Outcome<u64>;
}

/// The facts about a GPU that a processor lacks.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// The bytes that memory objects may take.
    pub memory: u64,
    /// The bytes of private memory that a work-item may have.
    pub private_memory: u64,
    pub uuid: [u8; 16],
    /// The domain, bus and device.
    pub pci: [u32; 3],
    /// The major and minor compute capability.
    pub capability: [u32; 2],
    pub registers_per_block: u32,
    pub copy_engines: u32,
    /// A long kernel is stopped, since the card drives a display.
    pub times_out: bool,
    pub integrated: bool,
    pub corrects_errors: bool,
    /// The host can use shared memory while kernels run.
    pub shares_memory: bool,
}
