//! SPIR-V to IR, for the Kernel execution model with 64-bit addresses.
//!
//! Every value becomes a list of scalars, as in the OpenCL C front end. An instruction that stands for a built-in
//! function becomes a line of OpenCL C, so overloads and the built-ins themselves exist once for both languages.
//!
//! Nothing in the input is trusted. The translation checks only what it needs to go on, and the IR's verifier checks
//! the result. Its work is bounded by a multiple of the input's size.

#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod body;
mod constants;
mod kernels;
pub mod support;
mod types;
mod unit;
mod wrappers;

use std::collections::BTreeMap;

use weft_front::Library;
use weft_ir::Module;
use weft_preprocess::Options;

/// A sentence on why a module cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

macro_rules! error {
    ($($message:tt)+) => { $crate::Error(format!($($message)+)) };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error!($($message)+));
        }
    };
}

use {ensure, error};

/// Checks that `bytes` are a sequence of instructions, and gives the size in bytes of each specialisation constant.
pub fn spec_constants(bytes: &[u8]) -> Result<BTreeMap<u32, usize>> {
    let words = binary::words(bytes)?;
    let instructions = binary::instructions(&words)?;
    constants::spec_sizes(&instructions, &annotations::Annotations::read(&instructions)?)
}

/// A verified module, with these values for specialisation constants. Built-ins are imports.
pub fn translate(bytes: &[u8], constants: &[(u32, u64)], options: &Options, library: Library) -> Result<Module> {
    let words = binary::words(bytes)?;
    let instructions = binary::instructions(&words)?;
    let mut unit = unit::Unit::new(annotations::Annotations::read(&instructions)?, constants, options, &words);
    unit.read(&instructions)?;
    unit.finish(library)
}
