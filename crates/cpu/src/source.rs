//! A kernel's IR with its variables in the host's memory.

use weft_ir::Module;
use weft_runtime::device::{Failure, KernelInfo};

use crate::compile::kernel_target;
use crate::device::{MAX_GROUP_SIZE, Program};
use crate::variables::Variables;

pub struct Source {
    pub module: Module,
    pub variables: Variables,
    pub info: KernelInfo,
    /// See [`weft_jit::Source::reaches_only_arguments`].
    pub reaches_only_arguments: bool,
}

impl Source {
    pub fn new(program: &Program, index: usize) -> Result<Self, Failure> {
        let weft_jit::Source { module, origins, local_memory, private_memory, reaches_only_arguments } =
            weft_jit::Source::new(&program.module, index)?;
        let variables = Variables::new(&module, |id| program.variables.address(*origins.get(id)?))?;
        let info = KernelInfo {
            local_memory,
            private_memory,
            max_group_size: MAX_GROUP_SIZE,
            preferred_group_multiple: (program.isa.register_bits() / 32).into(),
            sub_group_size: kernel_target(&module, program.isa).machine.sub_group_size,
        };
        Ok(Self { module, variables, info, reaches_only_arguments })
    }
}
