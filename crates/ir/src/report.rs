//! What the `weftcl` command asks the library about a program, and what the compiler reports on its kernels.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{FileId, PrimaryMap, Space, Span};

/// The answer is text, except that a report is a serialised list of [`KernelReport`]s.
#[derive(Serialize, Deserialize)]
pub enum Question {
    Ir,
    Assembly,
    Ptx,
    Report(Assumptions),
}

/// What the user tells of the launches that a report is about.
#[derive(Default, Serialize, Deserialize)]
pub struct Assumptions {
    pub local_size: Option<[u32; 3]>,
    /// By name, the values of integer parameters and the sizes of local ones.
    pub args: BTreeMap<String, i128>,
}

#[derive(Serialize, Deserialize)]
pub struct KernelReport {
    pub name: String,
    /// See [`crate::Module::files`] and [`crate::Module::lines`].
    pub files: PrimaryMap<FileId, String>,
    pub lines: BTreeMap<(FileId, u32), String>,
    /// The bytes of its local variables, and of those local arguments whose size was given.
    pub local_bytes: u64,
    /// The local arguments whose size was not.
    pub unsized_arguments: Vec<String>,
    pub cpu: CpuReport,
    /// Or why no GPU can run it.
    pub gpu: Result<GpuReport, String>,
}

#[derive(Serialize, Deserialize)]
pub struct CpuReport {
    /// The work-items in a vector, the vectors side by side, and the rows of those.
    pub layout: [u32; 3],
    /// The dimension that lanes follow.
    pub dim: u8,
    /// With one lane: its inner loops run their rounds in vectors.
    pub has_vector_loops: bool,
    pub private_bytes: u64,
    pub remarks: Remarks,
}

#[derive(Serialize, Deserialize)]
pub struct GpuReport {
    /// Absent if there is none to ask.
    pub card: Option<Multiprocessor>,
    /// A block of threads is a work-group. Otherwise the size of blocks is ours to choose.
    pub has_groups: bool,
    pub forms: Vec<GpuForm>,
    pub remarks: Remarks,
}

/// The code for blocks of one size.
#[derive(Serialize, Deserialize)]
pub struct GpuForm {
    pub threads: u32,
    /// What a block takes.
    pub shared_bytes: u64,
    pub ptx: String,
    /// Present if there is a card.
    pub resources: Option<ThreadResources>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ThreadResources {
    pub registers: u32,
    /// Private variables, and registers that were spilled.
    pub stack_bytes: u32,
}

/// What each of a card's multiprocessors has to share among its blocks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Multiprocessor {
    pub card: String,
    /// In tenths.
    pub capability: u32,
    pub threads: u32,
    pub blocks: u32,
    pub registers: u32,
    pub shared_bytes: u32,
    /// What the driver adds to the shared memory of each block.
    pub reserved_bytes: u32,
}

/// Copies of the same code may give one place several.
pub type Remarks = BTreeSet<(Span, Remark)>;

/// How the work-items of one vector or warp fare at a place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Remark {
    Access(AccessKind, Space, Pattern),
    Branch(Divergence),
    /// A private variable stays in memory, and here is the reason.
    InMemory {
        name: String,
        bytes: u64,
        is_indexed: bool,
    },
    /// A call stays one, and the report does not look into it.
    Call,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// How the addresses of neighbouring work-items lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Pattern {
    Uniform,
    Consecutive,
    /// Consecutive but for edges, repetitions or a permutation.
    Nearby,
    /// `step` bytes apart, of which this access takes `size`. If it `is_filled`, others next to it take the rest.
    Strided {
        step: i64,
        size: u32,
        is_filled: bool,
    },
    /// Equally far apart, by a distance that only the launch tells.
    UnknownStride,
    Scattered,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Divergence {
    Never,
    /// Only where the ids cross a bound.
    AtEdge,
    Possible,
}
