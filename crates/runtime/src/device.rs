//! What the runtime needs from a device.
//!
//! Every call is synchronous, apart from what an [`Accelerator`] adds, and may come from any thread, several at once: the
//! runtime orders commands and decides
//! which thread runs each. That thread may be the application's, with a small stack and its own floating-point mode.
//! The runtime has checked all arguments.

use std::sync::Arc;

use weft_ir::Module;
use weft_ir::launch::NdRange;

use crate::accelerator::{Accelerator, Card, Stream};

/// Why a device could not do something, as a sentence for the user.
pub type Failure = String;

pub trait Device: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// Takes a linked module, whose only imports are built-ins, and gives its variables storage and first values.
    /// This is part of every build, so it generates no code.
    fn load(&self, module: Arc<Module>, options: CodeOptions) -> Result<Arc<dyn DeviceProgram>, Failure>;

    /// Calls `task` with each of `0..count` on the device's threads and the caller's, and returns when all are done.
    /// Large copies and fills of host memory are split this way.
    fn parallel(&self, count: usize, task: &(dyn Fn(usize) + Sync));

    /// A device confined to some of this one's compute units, which are numbered from 0.
    fn sub_device(&self, units: &[u32]) -> Arc<dyn Device>;

    /// The compute units, grouped by the instance of `domain` that they share; empty if there is no such domain.
    fn units_sharing(&self, domain: AffinityDomain) -> Vec<Vec<u32>>;

    /// Present exactly if [`DeviceInfo::card`] is.
    fn accelerator(&self) -> Option<&dyn Accelerator> {
        None
    }
}

/// A program on one device. Its kernels share its program-scope variables.
pub trait DeviceProgram: Send + Sync {
    /// The kernel at `index` in [`Module::kernels`]. The runtime asks once for each, and keeps the program alive.
    fn kernel(&self, index: usize) -> Result<Arc<dyn DeviceKernel>, Failure>;
}

pub trait DeviceKernel: Send + Sync {
    fn info(&self) -> KernelInfo;

    /// The group size for a launch that leaves it to us. Each dimension divides `global`'s unless the kernel allows
    /// non-uniform groups. Not asked of a kernel that requires a size.
    fn choose_local_size(&self, dims: u32, global: [u64; 3]) -> [u64; 3];

    /// Whether `launch` is sure to end within some tens of microseconds, so that an enqueue may run it before it
    /// returns. Never true if code must be generated first, or if the kernel could wait for the host.
    /// On an accelerator it is about the time to start the launch.
    fn is_short(&self, launch: &Launch) -> bool;

    /// Is told of `launch` on the application's thread, within the call that enqueues it.
    fn expect(&self, _launch: &Launch) {}

    /// Makes code for `launch` if there is none. Programs tune themselves by a first launch's profiling times.
    fn prepare(&self, launch: &Launch);

    /// Runs `launch` to its end, with any kernels that it enqueues, and flushes what it printed. An accelerator
    /// may return once its stream has the launch.
    ///
    /// # Safety
    /// The memory that the arguments point to stays alive until it has ended.
    unsafe fn run(&self, launch: &Launch) -> Result<(), Failure>;

    /// How many work-items of `launch` must fill vectors or warps among themselves, if its group size decides that for
    /// the kernel's best code.
    fn items_together(&self, launch: &Launch) -> Option<u64>;

    /// The kernel's machine code as text, for a launch about which nothing is known.
    fn assembly(&self) -> Result<String, Failure>;
}

/// One run of a kernel. No dimension of its range is empty.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub range: NdRange,
    /// One for each of the kernel's parameters.
    pub args: &'a [Arg],
    /// What `get_default_queue` returns: a value like that of a queue argument, or 0 if there is none.
    pub default_queue: u64,
    /// On an accelerator, the stream that it runs in.
    pub stream: Option<&'a dyn Stream>,
}

/// A kernel argument, resolved for one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arg {
    /// By [`weft_ir::ParamKind`]: a scalar's or sampler's bits, zero-extended; the address of a by-value argument's
    /// bytes, aligned for its type; a pointer, which may be null; the size of local memory; the address of an image's
    /// descriptor or of a pipe's memory; a number other than 0 that stands for an on-device queue.
    pub word: u64,
    /// The object that a global or constant pointer points into, or an image's pixels. Otherwise empty.
    pub object: Extent,
}

/// A range of addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub start: u64,
    pub end: u64,
}

impl Extent {
    /// The object of a pointer that we did not allocate.
    pub const UNKNOWN: Self = Self { start: 0, end: u64::MAX };

    pub fn size(self) -> u64 {
        self.end - self.start
    }

    pub fn addresses(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }
}

/// The build options that still matter once a program is IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodeOptions {
    /// `-cl-opt-disable`
    pub no_optimisation: bool,
    /// `-cl-denorms-are-zero`
    pub flush_denormals: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct KernelInfo {
    /// The bytes of the `local` variables that the kernel reaches, without its arguments.
    pub local_memory: u64,
    pub private_memory: u64,
    pub max_group_size: u64,
    pub preferred_group_multiple: u64,
    /// Sub-groups are runs of this many consecutive linear local ids; a group's last may be shorter.
    pub sub_group_size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffinityDomain {
    Numa,
    /// The data cache of this level, from 1 to 4.
    Cache(u32),
}

/// The facts about a device that depend on its hardware or its code generator.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// Present for a GPU.
    pub card: Option<Card>,
    pub name: String,
    /// The PCI id of the processor's maker.
    pub vendor_id: u32,
    pub compute_units: u32,
    pub clock_mhz: u32,
    /// Whether `fma` on floats is an instruction.
    pub fused_multiply_add: bool,
    /// The size of the last level of cache.
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    /// The limits for a whole group and for each of its dimensions.
    pub max_group_size: u64,
    pub max_group_sides: [u64; 3],
    pub local_memory: u64,
    /// The sizes that a kernel may require, smallest first.
    pub sub_group_sizes: Vec<u32>,
}
