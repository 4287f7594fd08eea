//! An entry point of our own, through which the `weftcl` command sees what the compiler makes of a program.

use opencl_sys::*;
use weft_ir::Module;
use weft_ir::report::{Assumptions, KernelReport, Question};
use weft_jit::{Source, compiling, in_known_state, report};
use weft_runtime::device::Failure;
use weft_runtime::program::named_kernels;
use weft_runtime::{Program, error};

use crate::entry::call;
use crate::ffi::{Handle, In, UserData, required};
use crate::platform::PLATFORM;

/// Answers a serialised [`Question`] about the build for the program's first device.
///
/// The answer goes to a callback, since it takes a compilation, and two of those need not give texts of one length.
pub extern "C" fn clInspectProgramWEFTCL(
    program: Handle<Program>,
    question: In<u8>,
    size: usize,
    answer: Option<extern "C" fn(*const u8, usize, UserData)>,
    data: UserData,
) -> cl_int {
    call(program, |program| {
        let (answer, question) = (required(answer)?, question.slice(size).unwrap_or_default());
        let question =
            postcard::from_bytes(question).map_err(|_| error!(CL_INVALID_VALUE, "the question is unknown"))?;
        let failed = |failure: Failure| error!(CL_INVALID_PROGRAM_EXECUTABLE, "{failure}");
        let built = program.builds().swap_remove(0).executable;
        let built = built.ok_or_else(|| failed("the program has not been built successfully".into()))?;
        let bytes = match question {
            Question::Ir => built.module.to_string().into_bytes(),
            Question::Assembly => built.assembly()?.into_bytes(),
            Question::Ptx => weft_cuda::ptx_of(&built.module).map_err(failed)?.into_bytes(),
            Question::Report(assumptions) => {
                postcard::to_stdvec(&reports(&built.module, &assumptions).map_err(failed)?).expect("it is plain data")
            }
        };
        answer(bytes.as_ptr(), bytes.len(), data);
        Ok(())
    })
}

fn reports(program: &Module, assumptions: &Assumptions) -> Result<Vec<KernelReport>, Failure> {
    report::check(program, assumptions)?;
    let gpu = weft_cuda::Reporter::new(program, &PLATFORM.cpu().backend);
    let of_kernel = |(index, _)| {
        let source = in_known_state(|| Source::new(program, index))?;
        let facts = compiling(|| report::usual_facts(&source, assumptions));
        Ok(report::join(
            &source,
            assumptions,
            weft_cpu::report(&source, &facts),
            gpu.report(index, &facts, assumptions),
        ))
    };
    named_kernels(program).map(of_kernel).collect()
}
