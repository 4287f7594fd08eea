//! A kernel's IR with its variables in the host's memory.

use weft_check::Checker;
use weft_ir::{KernelParam, Module};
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
    /// Present under `weftcl check`, and then the module is instrumented.
    pub checker: Option<Checker>,
}

impl Source {
    pub fn new(program: &Program, index: usize) -> Result<Self, Failure> {
        let weft_jit::Source { mut module, origins, local_memory, private_memory, reaches_only_arguments } =
            weft_jit::Source::new(&program.module, index)?;
        let variables = Variables::new(&module, |id| program.variables.address(*origins.get(id)?))?;
        let info = KernelInfo {
            local_memory,
            private_memory,
            max_group_size: MAX_GROUP_SIZE,
            preferred_group_multiple: (program.isa.register_bits() / 32).into(),
            sub_group_size: kernel_target(&module, program.isa).machine.sub_group_size,
        };
        let instrument = || Checker::new(&mut module, info.sub_group_size, |id| variables.address(id));
        let checker = weft_runtime::check::is_on().then(instrument);
        Ok(Self { module, variables, info, reaches_only_arguments, checker })
    }

    /// Those of the code, which may have one more than the application sees.
    pub fn params(&self) -> &[KernelParam] {
        &self.module.kernels[0].params
    }
}
