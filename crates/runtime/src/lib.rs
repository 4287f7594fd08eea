//! OpenCL's objects and their behaviour, apart from C's calling conventions and from any particular device.
//!
//! Objects are shared through `Arc`: a queue keeps its context alive, and a command its memory. Each failure is made
//! once, as an [`Error`] with the specified code and a sentence.

pub mod accelerator;
mod build_id;
pub mod cache;
pub mod capabilities;
pub mod check;
pub mod command;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod error;
mod event;
mod executor;
pub mod float_mode;
pub mod handle;
pub mod kernel;
mod lane;
pub mod launch;
pub mod memory;
pub mod platform;
pub mod process;
pub mod profile;
pub mod program;
mod queue;
mod sampler;
pub mod semaphore;

pub use command::Command;
pub use context::Context;
pub use error::{Error, Result};
pub use event::{Event, Events};
pub use kernel::Kernel;
pub use lane::Site;
pub use memory::Memory;
pub use platform::{LogicalDevice, Platform};
pub use program::Program;
pub use queue::{Level, Queue, QueueSettings, Submission};
pub use sampler::{Sampler, SamplerSettings};
