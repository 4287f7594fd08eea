//! Small functions in OpenCL C through which a module calls the built-in library.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_front::Library;
use weft_ir::link::Linker;
use weft_ir::{self as ir, FuncId, Function, Linkage, Module};
use weft_preprocess::{FileSystem, Options, Version};

use crate::{Result, error};

/// A function of one statement.
#[derive(PartialEq, Eq, Hash)]
pub struct Wrapper {
    pub returns: String,
    pub params: String,
    pub statement: String,
}

#[derive(Default)]
pub struct Wrappers {
    functions: FxHashMap<Wrapper, FuncId>,
    packets: FxHashSet<String>,
    source: String,
}

impl Wrappers {
    /// An import of `wrapper`, whose parameters and results have these types in the IR.
    pub fn import(
        &mut self,
        module: &mut Module,
        wrapper: Wrapper,
        params: &[ir::Type],
        returns: &[ir::Type],
    ) -> FuncId {
        let number = self.functions.len();
        *self.functions.entry(wrapper).or_insert_with_key(|wrapper| {
            let name = format!("__spirv_call_{number}");
            _ = writeln!(self.source, "{} {name}({}) {{ {}; }}", wrapper.returns, wrapper.params, wrapper.statement);
            module.functions.push(Function::new(name, Linkage::Import, params, returns))
        })
    }

    /// The name of a type for a pipe's packets.
    pub fn packet(&mut self, size: u64, align: u64) -> String {
        let name = format!("packet_{size}_{align}");
        if self.packets.insert(name.clone()) {
            _ = writeln!(
                self.source,
                "typedef struct {{ uchar bytes[{size}] __attribute__((aligned({align}))); }} {name};"
            );
        }
        name
    }

    /// Compiles all wrappers into `module`, as internal functions.
    pub fn define(self, module: &mut Module, options: &Options, library: Library) -> Result<()> {
        if self.functions.is_empty() {
            return Ok(());
        }
        let options = Options { version: Version::Cl31, math: options.math, no_warnings: true, ..Options::default() };
        let compiled =
            weft_front::compile("built-ins", self.source.as_bytes(), &options, &FileSystem::default(), library);
        let log = compiled.log;
        let mut defined =
            compiled.module.ok_or_else(|| error!("an instruction's operands fit no built-in function:\n{log}"))?;
        // These lines are no place in the user's program.
        for function in defined.functions.values_mut() {
            function.values.values_mut().for_each(|inst| inst.span = ir::Span::default());
            function.blocks.values_mut().for_each(|block| block.span = ir::Span::default());
        }
        Linker::new(module).add(&defined).map_err(|problem| error!("{problem}"))?;
        self.functions.into_values().for_each(|id| module.functions[id].linkage = Linkage::Internal);
        Ok(())
    }
}
