//! A kernel's IR, as every compilation of it starts.

use weft_ir::launch::Facts;
use weft_ir::link::{Extract, extract};
use weft_ir::{GlobalId, Module, Op, PrimaryMap, Space};
use weft_runtime::device::Failure;

/// What a kernel reaches, built-ins included.
pub struct Source {
    pub module: Module,
    /// The id in the program of each variable that comes from there.
    pub origins: PrimaryMap<GlobalId, GlobalId>,
    pub local_memory: u64,
    pub private_memory: u64,
    /// It finds no pointer in memory that others can write, and has no huge variable.
    pub reaches_only_arguments: bool,
}

impl Source {
    pub fn new(program: &Module, index: usize) -> Result<Self, Failure> {
        let Extract { mut module, origins } = extract(program, &program.kernels[index]);
        weft_builtins::link(&mut module).map_err(|error| error.to_string())?;
        let locals = module.globals.values().filter(|global| global.space == Space::Local);
        let slots = module.functions.values().flat_map(|function| function.slots.values());
        let finds_pointers = module.functions.values().any(|function| {
            let mut reads = function.values.values().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Atomic(..)));
            reads.any(|inst| inst.ty.is_ptr() && function[inst.args[0]].ty.space() != Some(Space::Private))
        });
        Ok(Self {
            local_memory: locals.fold(0, |sum, global| global.size.saturating_add(sum)),
            private_memory: slots.fold(0, |sum, slot| slot.size.saturating_add(sum)),
            reaches_only_arguments: !finds_pointers && module.globals.values().all(|it| it.size < Facts::SMALL_OBJECTS),
            module,
            origins,
        })
    }
}
