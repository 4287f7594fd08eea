//! Machine code from IR.
//!
//! The IR arrives optimised, so only LLVM's code generator runs. It writes an ELF object, which can be kept on disk,
//! and [`Code::load`] makes that callable. No LLVM type appears in this crate's interface.
//!
//! The input is a work-group's function: nothing that asks about work-items is left in it. An [`weft_ir::Op::Global`]
//! must name constant memory without relocations, which becomes part of the object. An [`weft_ir::Op::Service`] is a C
//! call with its operands, to the function that [`Code::load`] is given.

mod builder;
mod codegen;
mod isa;
mod loader;
mod lower;
#[cfg_attr(target_arch = "aarch64", path = "native/aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "native/x86_64.rs")]
mod native;
mod target;

pub use isa::Isa;
pub use loader::Code;
pub use lower::symbol;

use llvm_sys::target_machine::LLVMCodeGenFileType;
use target::Target;
use weft_ir::{FuncId, Module};

/// How much time code generation may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Quick,
    Best,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} cannot be turned into machine code")]
    Unsupported(String),
    #[error("the code generator failed: {0}")]
    Llvm(String),
    #[error("machine code could not be loaded: {0}")]
    Load(String),
}

/// An ELF object with `entry`, which follows the C calling convention, and all that it reaches.
pub fn object(module: &Module, entry: FuncId, isa: Isa, effort: Effort) -> Result<Vec<u8>, Error> {
    let target = Target::Cpu(isa);
    codegen::emit(lower::module(module, &[(entry, None)], target)?, target, effort, LLVMCodeGenFileType::LLVMObjectFile)
}

/// The text of what [`object`] gives.
pub fn assembly(module: &Module, entry: FuncId, isa: Isa, effort: Effort) -> Result<String, Error> {
    text(module, &[(entry, None)], Target::Cpu(isa), effort)
}

/// The bytes of shared memory that a block needs ahead of its local variable. Before compute capability 9.0, the
/// first has the address 0, and a pointer to it would be null.
pub fn skipped_local_bytes(capability: u32) -> u32 {
    if capability < 90 { 128 } else { 0 }
}

/// The PTX of a module's kernels, for a compute capability times ten. Each has a limit on the threads of a block,
/// which decides how many registers a thread may have, and [`symbol`] gives its name.
///
/// A kernel is one thread's function, and keeps its queries, barriers and sub-group operations. Its one local
/// variable stands for all of a block's shared memory. The driver optimises PTX itself, so LLVM does not.
pub fn ptx(module: &Module, capability: u32, most_threads: &[u32]) -> Result<String, Error> {
    let entries: Vec<_> =
        module.kernels.iter().zip(most_threads).map(|(it, &most)| (it.function, Some(most))).collect();
    text(module, &entries, Target::Ptx(capability), Effort::Quick)
}

fn text(module: &Module, entries: &[lower::Entry], target: Target, effort: Effort) -> Result<String, Error> {
    let text =
        codegen::emit(lower::module(module, entries, target)?, target, effort, LLVMCodeGenFileType::LLVMAssemblyFile)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// What the code generator is given, in LLVM's own text form.
pub fn llvm_text(module: &Module, entry: FuncId, isa: Isa) -> Result<String, Error> {
    Ok(lower::module(module, &[(entry, None)], Target::Cpu(isa))?.text())
}
