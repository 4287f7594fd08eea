//! The intermediate representation that every front end produces and every later stage reads.
//!
//! A [`Module`] holds functions in SSA form with block parameters. Front ends split the language's vectors into
//! scalars, so a function describes one work-item with scalar types only. Types with several lanes appear once a
//! device's passes have put work-items side by side. Nothing here knows a target.

#![forbid(unsafe_code)]

mod builder;
pub mod calls;
pub mod cfg;
pub mod dominators;
pub mod eval;
mod function;
pub mod image;
mod kernel;
pub mod launch;
pub mod link;
pub mod loops;
mod module;
mod op;
pub mod post_dominators;
pub mod report;
mod span;
pub mod storage;
pub mod text;
mod types;
pub mod variables;
pub mod verify;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use function::{
    Args, Block, BlockData, Edge, Flags, Function, Inlining, Inst, List, Slot, SlotData, Terminator, Value,
};
pub use kernel::{Access, ImageKind, Kernel, KernelAttributes, KernelParam, ParamKind, Qualifiers};
pub use module::{FuncId, Global, GlobalId, Linkage, Module, Relocation};
pub use op::{
    AtomicOp, BinaryOp, CastOp, Feature, FloatCond, IntCond, Memory, Op, Ordering, Query, Scope, Service, Sync, UnaryOp,
};
pub use span::{FileId, Span};
pub use types::{Scalar, Space, Type};
