//! OpenCL's C entry points. Each checks its arguments, calls the runtime, and turns the result into a code.
//!
//! The pointers in their signatures are the types of [`ffi`], which hold the application to the specification's
//! contract, so the entry points themselves have almost no unsafe code.

#![allow(non_snake_case, non_upper_case_globals, clippy::too_many_arguments)]

mod buffer;
mod command_buffer;
mod context;
mod device;
mod device_queries;
mod dispatch;
mod entry;
mod event;
mod ffi;
mod image;
mod image_commands;
mod info;
mod inspection;
mod kernel;
mod launch;
mod memory;
mod mutable_dispatch;
mod platform;
mod program;
mod queue;
mod sampler;
mod semaphore;
mod svm;
