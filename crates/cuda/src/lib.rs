//! The device for NVIDIA GPUs: kernels as PTX, run through the CUDA driver, which is loaded when a GPU is first asked for.
//!
//! A kernel's first launch gets the plain form of its code. Once it has proved hot, [`tuning`] has rival forms compiled
//! in the background, and times them on the application's own launches.

mod code;
mod compile;
mod context;
mod device;
mod driver;
mod graph;
mod kernel;
mod mark;
mod memory;
mod printing;
mod report;
mod staging;
mod stream;
mod tuning;

pub use compile::ptx_of;
pub use device::devices;
pub use report::Reporter;
