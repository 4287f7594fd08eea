//! A kernel's IR, as every compilation of it starts.

use weft_ir::launch::Facts;
use weft_ir::{Module, Op, Space};
use weft_runtime::device::{Failure, KernelInfo};

use crate::compile::kernel_target;
use crate::device::{MAX_GROUP_SIZE, Program};
use crate::variables::Variables;

/// What a kernel reaches, built-ins included.
pub struct Source {
    pub module: Module,
    pub variables: Variables,
    pub info: KernelInfo,
    /// It finds no pointer in memory that others can write, and has no huge variable.
    pub reaches_only_arguments: bool,
}

impl Source {
    pub fn new(program: &Program, index: usize) -> Result<Self, Failure> {
        let weft_ir::link::Extract { mut module, origins } =
            weft_ir::link::extract(&program.module, &program.module.kernels[index]);
        weft_builtins::link(&mut module).map_err(|error| error.to_string())?;
        let variables = Variables::new(&module, |id| program.variables.address(*origins.get(id)?))?;
        let locals = module.globals.values().filter(|global| global.space == Space::Local);
        let slots = module.functions.values().flat_map(|function| function.slots.values());
        let lanes = program.isa.register_bits() / 32;
        let info = KernelInfo {
            local_memory: locals.fold(0, |sum, global| global.size.saturating_add(sum)),
            private_memory: slots.fold(0, |sum, slot| slot.size.saturating_add(sum)),
            max_group_size: MAX_GROUP_SIZE,
            preferred_group_multiple: lanes.into(),
            sub_group_size: kernel_target(&module, program.isa).machine.sub_group_size,
        };
        let finds_pointers = module.functions.values().any(|function| {
            let mut reads = function.values.values().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Atomic(..)));
            reads.any(|inst| inst.ty.is_ptr() && function[inst.args[0]].ty.space() != Some(Space::Private))
        });
        let reaches_only_arguments =
            !finds_pointers && module.globals.values().all(|global| global.size < Facts::SMALL_OBJECTS);
        Ok(Self { module, variables, info, reaches_only_arguments })
    }
}
