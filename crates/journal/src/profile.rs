//! The records of `weftcl profile`. Times are nanoseconds of the monotonic clock, which all processes share.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The name of the threads that generate code while kernels run.
pub const COMPILER_THREAD: &str = "weftcl-compiler";

#[derive(Serialize, Deserialize)]
pub enum Record<'a> {
    /// It comes before all else from a thread.
    Thread {
        thread: Thread,
        name: Cow<'a, str>,
        program: Cow<'a, str>,
    },
    /// It comes before the queue's commands.
    Queue(QueueId, Device<'a>),
    /// A call of an entry point. Only a trace has these.
    Call(Span, Cow<'a, str>),
    Wait(Span, Wait),
    Build(Span, Box<Build<'a>>),
    /// A step on the way from a kernel's IR to its machine code.
    Compilation {
        span: Span,
        kernel: Cow<'a, str>,
        step: Cow<'a, str>,
    },
    Command(Command<'a>),
    /// A transfer that is no command.
    Transfer(Span, Transfer),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Thread {
    pub process: u32,
    pub id: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Span {
    pub thread: Thread,
    pub start: u64,
    pub nanos: u64,
}

/// A forked child may use a queue that another `process` made.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QueueId {
    pub process: u32,
    pub number: u32,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device<'a> {
    pub name: Cow<'a, str>,
    /// A GPU's PCI address, which tells it from others of its name.
    pub card: Option<[u32; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Wait {
    Finish,
    Events,
    BlockingCommand,
}

#[derive(Serialize, Deserialize)]
pub struct Build<'a> {
    pub origin: Origin,
    /// The files that `#line` and `#include` named.
    pub files: Vec<Cow<'a, str>>,
    pub kernels: Vec<Cow<'a, str>>,
    pub options: Cow<'a, str>,
    /// Hashes of the device with what the application gave, and with all that decides the result. A failure has none.
    pub hashes: Option<[u64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    Source,
    SpirV,
    Binary,
    Link,
}

#[derive(Serialize, Deserialize)]
pub struct Command<'a> {
    pub queue: QueueId,
    /// Only a trace has it.
    pub enqueue: Option<Enqueue<'a>>,
    /// When the device ran it.
    pub span: Span,
    /// It was timed with a chance of one in so many. If this is 0, the span counts only for its thread. A
    /// repetition of the record stands for a command that was not timed.
    pub weight: u8,
    pub work: Work<'a>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Enqueue<'a> {
    pub call: Cow<'a, str>,
    pub thread: Thread,
    pub time: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Work<'a> {
    Launch(Launch<'a>),
    Transfer(Transfer),
    NativeKernel,
    /// On a GPU its commands run as one.
    CommandBuffer,
    /// Only a trace has these.
    Other,
}

impl Work<'_> {
    pub fn into_owned(self) -> Work<'static> {
        match self {
            Self::Launch(Launch { kernel, sizes, memory, lanes, counts }) => {
                Work::Launch(Launch { kernel: kernel.into_owned().into(), sizes, memory, lanes, counts })
            }
            Self::Transfer(transfer) => Work::Transfer(transfer),
            Self::NativeKernel => Work::NativeKernel,
            Self::CommandBuffer => Work::CommandBuffer,
            Self::Other => Work::Other,
        }
    }
}

/// Stands for a memory object within its process, while it lives. 0 is the application's own memory.
pub type MemoryId = u32;

#[derive(Serialize, Deserialize)]
pub struct Launch<'a> {
    pub kernel: Cow<'a, str>,
    pub sizes: Sizes,
    pub memory: SmallVec<[MemoryId; 8]>,
    /// If its groups do not fill whole vectors or warps: the lanes that have a work-item, and the width of one.
    pub lanes: Option<[u32; 2]>,
    pub counts: Option<Counts>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sizes {
    pub dims: u8,
    pub global: [u64; 3],
    pub local: [u32; 3],
}

/// Cycles, instructions, misses of the last cache, and mispredicted branches. Only their ratios mean something.
pub type Counts = [u64; 4];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transfer {
    pub route: Route,
    pub bytes: u64,
    pub to: MemoryId,
    pub from: MemoryId,
    /// For a read or write, a hash of a sample of the bytes. For a copy between two whole objects, 0.
    pub content: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Route {
    Write,
    Read,
    Copy,
    Fill,
    /// `CL_MEM_COPY_HOST_PTR`
    Initial,
    /// The runtime brings an object to where a command needs it.
    ToGpu,
    ToHost,
}
