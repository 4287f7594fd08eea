//! Runs LLVM's code generator, and keeps it from printing or ending the process.

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use crate::builder::{Builder, take_message};
use crate::target::Target;
use crate::{Effort, Error, native};

/// All that decides a target machine.
#[derive(PartialEq)]
struct Machine {
    architecture: &'static CStr,
    triple: &'static CStr,
    cpu: &'static CStr,
    features: String,
    effort: Effort,
}

impl Machine {
    fn new(target: Target, effort: Effort) -> Self {
        match target {
            Target::Cpu(isa) => {
                let (architecture, triple) = (native::ARCHITECTURE, native::TRIPLE);
                Self { architecture, triple, cpu: isa.cpu(), features: isa.features(), effort }
            }
            Target::Ptx(capability) => {
                // A later GPU runs the PTX of an earlier one. Version 8.1 allows large parameter lists.
                let cpu = match capability {
                    90.. => c"sm_90",
                    80.. => c"sm_80",
                    _ => c"sm_70",
                };
                Self {
                    architecture: c"nvptx64",
                    triple: c"nvptx64-nvidia-cuda",
                    cpu,
                    features: "+ptx81".into(),
                    effort,
                }
            }
        }
    }
}

/// Options of our own copy of LLVM, which the host cannot see.
const OPTIONS: &[&CStr] = &[
    c"weftcl",
    // These passes look for patterns of C programs that never reach them from here.
    c"-disable-mergeicmps",
    c"-disable-partial-libcall-inlining",
    c"-disable-replace-with-vec-lib",
    // These take quadratic time on large kernels, and make code that has been through our own passes no faster.
    c"-disable-lsr",
    c"-disable-machine-sink",
];

// LLVM's static objects register destructors for `exit`, when another thread may still be compiling, and before the
// host's own exit handlers may build a kernel. This hidden definition takes the C library's place in whatever this
// crate is linked into, and registers nothing. The C function `atexit` is built on it, so has no effect there either.
std::arch::global_asm!(".globl __cxa_atexit", ".hidden __cxa_atexit", "__cxa_atexit:", native::return_zero!());

// llvm-sys declares these as unable to unwind.
unsafe extern "C-unwind" {
    fn LLVMInstallFatalErrorHandler(handler: extern "C-unwind" fn(*const c_char));
    fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
        kind: LLVMCodeGenFileType,
        message: *mut *mut c_char,
        buffer: *mut LLVMMemoryBufferRef,
    ) -> LLVMBool;
}

/// LLVM exits if this returns, so it unwinds instead.
extern "C-unwind" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    resume_unwind(Box::new(unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned()));
}

extern "C" fn on_diagnostic(diagnostic: LLVMDiagnosticInfoRef, error: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `Generator::run` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            *error.cast() = Some(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

/// A target machine. One serves a thread at a time, and takes longer to set up than a small kernel to compile.
struct Generator {
    machine: LLVMTargetMachineRef,
    settings: Machine,
}

// SAFETY: a target machine is not tied to a thread.
unsafe impl Send for Generator {}

fn idle_generators() -> MutexGuard<'static, Vec<Generator>> {
    static IDLE: Mutex<Vec<Generator>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Generator {
    fn new(settings: Machine) -> Self {
        static INITIALISE: Once = Once::new();
        // SAFETY: this runs once, before any target is used, with as many C strings as it says.
        INITIALISE.call_once(|| unsafe {
            LLVMInstallFatalErrorHandler(on_fatal_error);
            native::INITIALISERS.iter().for_each(|initialise| initialise());
            LLVMInitializeNVPTXTargetInfo();
            LLVMInitializeNVPTXTarget();
            LLVMInitializeNVPTXTargetMC();
            LLVMInitializeNVPTXAsmPrinter();
            let options: Vec<_> = OPTIONS.iter().chain(native::OPTIONS).map(|option| option.as_ptr()).collect();
            LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr());
        });
        let level = match settings.effort {
            Effort::Quick => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            Effort::Best => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        };
        let features = CString::new(&*settings.features).expect("features are plain names");
        // SAFETY: the target is registered, and the strings outlive the call.
        let machine = unsafe {
            LLVMCreateTargetMachine(
                LLVMGetTargetFromName(settings.architecture.as_ptr()),
                settings.triple.as_ptr(),
                settings.cpu.as_ptr(),
                features.as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            )
        };
        Self { machine, settings }
    }

    fn run(&self, builder: &Builder, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, String> {
        let (context, module) = builder.handles();
        let (mut error, mut message, mut buffer) = (None::<String>, null_mut(), null_mut());
        // SAFETY: the handles are live, and `error` outlives the last use of the context that reports anything.
        unsafe {
            LLVMContextSetDiagnosticHandler(context, Some(on_diagnostic), (&raw mut error).cast());
            LLVMSetTarget(module, self.settings.triple.as_ptr());
            if LLVMTargetMachineEmitToMemoryBuffer(self.machine, module, kind, &mut message, &mut buffer) != 0 {
                error = Some(take_message(message));
            }
            let output = std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer));
            let result = error.map_or_else(|| Ok(output.to_vec()), Err);
            LLVMDisposeMemoryBuffer(buffer);
            result
        }
    }
}

pub fn emit(builder: Builder, target: Target, effort: Effort, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
    if cfg!(debug_assertions) {
        builder.verify().map_err(Error::Llvm)?;
    }
    let machine = Machine::new(target, effort);
    let idle = idle_generators().extract_if(.., |generator| generator.settings == machine).next();
    let generator = idle.unwrap_or_else(|| Generator::new(machine));
    match catch_unwind(AssertUnwindSafe(|| generator.run(&builder, kind))) {
        Ok(result) => {
            idle_generators().push(generator);
            result.map_err(Error::Llvm)
        }
        Err(reason) => {
            // LLVM stopped halfway through changing these, so they are neither used again nor freed.
            std::mem::forget(builder);
            Err(Error::Llvm(reason.downcast().map_or_else(|_| "no reason was given".into(), |reason| *reason)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

    #[test]
    fn a_fatal_error_fails_only_its_own_compilation() {
        let (aes, bits) = match Isa::BASELINE {
            Isa::Neon => ("llvm.aarch64.crypto.aesimc", 8),
            _ => ("llvm.x86.aesni.aesimc", 64),
        };
        let compile = |intrinsic: &str| {
            let builder = Builder::new();
            let ty = builder.int(bits).vector(128 / bits);
            let function = builder.function("f", &[ty], ty);
            builder.go_to(builder.add_label(function));
            let overloads = Vec::from_iter((intrinsic != aes).then_some(ty));
            builder.ret(&[builder.intrinsic(intrinsic, &overloads, &[function.param(0)])]);
            emit(builder, Target::Cpu(Isa::BASELINE), Effort::Best, LLVMCodeGenFileType::LLVMObjectFile)
        };
        // The target has no instructions for AES.
        let message = compile(aes).unwrap_err().to_string();
        assert!(message.contains("Cannot select"), "{message}");
        assert!(compile("llvm.ctpop").is_ok());
    }
}
