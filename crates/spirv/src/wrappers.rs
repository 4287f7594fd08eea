//! Small functions in OpenCL C through which a module calls the built-in library.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_front::Library;
use weft_ir::link::Linker;
use weft_ir::{self as ir, Builder, FuncId, Function, Linkage, Module, Space};
use weft_preprocess::{NoIncludes, Options, Version};

use crate::{Result, error};

#[derive(PartialEq, Eq, Hash)]
pub struct Wrapper {
    pub returns: String,
    pub params: String,
    pub body: String,
}

pub struct Wrappers {
    /// Differs between modules, since the names of the blocks' kernels come from those of the functions.
    prefix: String,
    imports: FxHashMap<Wrapper, FuncId>,
    /// For each function that a block calls, the one that passes the call on.
    exports: FxHashMap<FuncId, FuncId>,
    packets: FxHashSet<String>,
    source: String,
}

impl Wrappers {
    pub fn new(module_hash: u64) -> Self {
        let (imports, exports, packets) = Default::default();
        let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".into();
        Self { prefix: format!("__spirv_{module_hash:x}"), imports, exports, packets, source }
    }

    /// An import of `wrapper`, whose parameters and results have these types in the IR.
    pub fn import(
        &mut self,
        module: &mut Module,
        wrapper: Wrapper,
        params: &[ir::Type],
        returns: &[ir::Type],
    ) -> FuncId {
        *self.imports.entry(wrapper).or_insert_with_key(|wrapper| {
            let name = format!("{}_{}", self.prefix, module.functions.next_key());
            _ = writeln!(self.source, "{} {name}({}) {{\n{};\n}}", wrapper.returns, wrapper.params, wrapper.body);
            module.functions.push(Function::new(name, Linkage::Import, params, returns))
        })
    }

    /// The name by which wrappers can call `callee`, which takes a generic pointer and then `locals` local ones.
    pub fn export(&mut self, module: &mut Module, callee: FuncId, locals: usize) -> String {
        let id = *self.exports.entry(callee).or_insert_with(|| {
            let name = format!("{}_{}", self.prefix, module.functions.next_key());
            _ = writeln!(self.source, "void {name}(const void *{});", ", local void *".repeat(locals));
            let spaces = std::iter::once(Space::Generic).chain(std::iter::repeat_n(Space::Local, locals));
            let mut function = Function::new(name, Linkage::Export, &Vec::from_iter(spaces.map(ir::Type::ptr)), &[]);
            let args = function.params().to_vec();
            let mut builder = Builder::new(&mut function, Function::ENTRY);
            builder.call(callee, &args, &[]);
            builder.ret(&[]);
            module.functions.push(function)
        });
        module.functions[id].name.clone()
    }

    pub fn is_exported(&self, function: FuncId) -> bool {
        self.exports.contains_key(&function)
    }

    /// The name of a type that is only bytes.
    pub fn packet(&mut self, size: u64, align: u64) -> String {
        let name = format!("packet_{size}_{align}");
        if self.packets.insert(name.clone()) {
            let member = format!("uchar bytes[{size}] __attribute__((aligned({align})))");
            _ = writeln!(self.source, "typedef struct {{ {member}; }} {name};");
        }
        name
    }

    /// Compiles all wrappers into `module`, as internal functions.
    pub fn define(self, module: &mut Module, options: &Options, library: Library) -> Result<()> {
        if self.imports.is_empty() {
            return Ok(());
        }
        let Options { math, uniform_work_group_size, .. } = *options;
        let options =
            Options { version: Version::Cl31, math, uniform_work_group_size, no_warnings: true, ..Options::default() };
        let compiled = weft_front::compile("built-ins", self.source.as_bytes(), &options, &NoIncludes, library);
        let log = compiled.log;
        let mut defined =
            compiled.module.ok_or_else(|| error!("an instruction's operands fit no built-in function:\n{log}"))?;
        // These lines are no place in the user's program.
        for function in defined.functions.values_mut() {
            function.values.values_mut().for_each(|inst| inst.span = ir::Span::default());
            function.blocks.values_mut().for_each(|block| block.span = ir::Span::default());
        }
        Linker::new(module).add(&defined).map_err(|problem| error!("{problem}"))?;
        for id in self.imports.into_values().chain(self.exports.into_values()) {
            module.functions[id].linkage = Linkage::Internal;
        }
        Ok(())
    }
}
