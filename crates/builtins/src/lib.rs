//! The built-in functions of OpenCL C.
//!
//! They are written in OpenCL C under `cl/`, and compiled to IR when this crate is built. Nothing is decoded until a
//! program names it, so the ones that it does not use cost nothing.

#![forbid(unsafe_code)]

mod pairs;

use weft_front::{Library, Table};
use weft_ir::link::{self, LinkError, Linker};
use weft_ir::{EntityRef, FuncId, Linkage, Module};

static OVERLOADS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/overloads"));
static FUNCTIONS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/functions"));
static CONVERGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/convergent"));

/// What the front end resolves calls against.
pub fn library() -> Library<'static> {
    Library(Table::new(OVERLOADS))
}

/// The name in the IR of every function of the library, such as `fmax(float, float)`.
pub fn names() -> impl Iterator<Item = &'static str> {
    Table::new(FUNCTIONS).names()
}

pub fn is_defined(name: &str) -> bool {
    Table::new(FUNCTIONS).get(name).is_some()
}

/// A module whose first function is the one with this name in the IR. It imports those that it calls.
pub fn function(name: &str) -> Option<Module> {
    let decode = |bytes| Module::from_bytes(bytes).expect("the library's functions were written by this build");
    Table::new(FUNCTIONS).get(name).map(decode)
}

/// The functions and variables that `module` uses, and that neither it nor the library defines.
pub fn undefined(module: &Module) -> impl Iterator<Item = &str> {
    link::imports(module).filter(|name| !is_defined(name))
}

/// What [`weft_ir::calls::flattened_sizes`] gives for the function with this name in the IR.
pub fn flattened_size(name: &str) -> Option<u64> {
    Table::new(CONVERGENT).get(name)?.first_chunk().copied().map(u64::from_le_bytes)
}

/// Defines every built-in that `module` imports, and those that they call. Other imports stay as they are.
///
/// It fails only if an import has a built-in's name but not its types.
pub fn link(module: &mut Module) -> Result<(), LinkError> {
    pairs::join_sines_and_cosines(module);
    let mut linker = Linker::new(module);
    // What a definition imports is appended, so one pass finds it all.
    let mut next = 0;
    while let Some(declared) = linker.target.functions.get(FuncId::new(next)) {
        if declared.linkage == Linkage::Import
            && let Some(definition) = function(&declared.name)
        {
            linker.add_function(&definition, FuncId::new(0))?;
        }
        next += 1;
    }
    Ok(())
}
