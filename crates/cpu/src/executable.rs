//! One compiled form of a kernel, chosen by hand, for comparing forms with each other and with the interpreter.

use std::sync::Arc;

use weft_ir::launch::{Facts, NdRange};
use weft_ir::{KernelParam, Module};
use weft_llvm::{Effort, Isa};
use weft_runtime::device::Failure;
use weft_simd::{Plan, Target};

use crate::compile::{Binary, Optimised};
use crate::execute::{Execution, Threads};
use crate::services::Services;
use crate::variables::Variables;
use weft_jit::in_known_state;

pub struct Executable {
    binary: Arc<Binary>,
    params: Vec<KernelParam>,
    variables: Variables,
}

impl Executable {
    /// Compiles the only kernel of a module that has its built-ins, and was specialised on `facts` and on the machine
    /// of `target`, which [`crate::kernel_target`] gives.
    pub fn new(
        module: Module,
        facts: &Facts,
        isa: Isa,
        target: &Target,
        plan: Plan,
        effort: Effort,
    ) -> Result<Self, Failure> {
        let (params, variables) = (module.kernels[0].params.clone(), Variables::new(&module, |_| None)?);
        let binary = in_known_state(|| Optimised::ready(module, facts, isa, *target).generate(plan.into(), effort))?;
        Ok(Self { binary: Arc::new(binary), params, variables })
    }

    /// Runs the kernel on up to `threads` threads, and gives what it printed. Program-scope variables keep their
    /// values from run to run.
    ///
    /// # Safety
    /// The facts hold, and each of `words` is as [`weft_runtime::device::Arg::word`] describes.
    pub unsafe fn run(&self, range: &NdRange, words: &[u64], threads: usize) -> Result<Vec<u8>, Failure> {
        let services = Services::capturing();
        let execution = Execution {
            threads: &Threads::Anywhere(threads),
            range,
            arguments: crate::execute::Arguments::new(&self.params, words.iter().copied()),
            variables: &self.variables,
            services: &services,
            binary: &self.binary,
            nanos_per_item: None,
            improve: None,
        };
        // SAFETY: the caller vouches for the arguments.
        unsafe { execution.run() }?;
        Ok(services.into_printed())
    }
}
