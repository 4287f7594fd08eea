//! The CPU device: kernels as machine code, run across vector lanes and cores.
//!
//! A kernel's first launch gets code that is quick to make. [`variants`] decides when better code would pay, and on
//! which facts about the launches to specialise it; [`execute`] shares a launch's tiles among the threads of a
//! [`pool`], and moves to the better code as soon as there is some.

mod compile;
mod device;
mod device_queue;
mod disk_cache;
mod executable;
mod execute;
mod host;
mod kernel;
mod pool;
mod report;
mod services;
mod settings;
mod share;
mod source;
mod streaming;
mod thread_state;
mod variables;
mod variants;

pub use compile::{kernel_target, target};
pub use device::device;
pub use executable::Executable;
pub use report::report;
pub use weft_llvm::{Effort, Isa};
