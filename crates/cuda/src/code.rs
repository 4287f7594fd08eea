//! One form of a kernel on the card.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{CUfunc_st, CUfunction_attribute, CUjit_option, CUjitInputType, CUmod_st};
use smallvec::SmallVec;
use weft_runtime::accelerator::Outcome;
use weft_runtime::device::Launch;
use weft_runtime::process::nanoseconds;
use weft_simt::Input;

use crate::compile::Compiled;
use crate::context::{Context, unless_exiting};
use crate::device::Gpu;
use crate::driver::{Handle, cuda};
use crate::stream::{Operation, Stream};

pub struct Code {
    pub compiled: Compiled,
    name: Arc<str>,
    /// The most local memory that a block can have, and the shared memory that it leaves unused ahead of that.
    local_limit: u64,
    skipped: u32,
    loaded: OnceLock<Outcome<Loaded>>,
}

struct Loaded {
    context: &'static Context,
    module: Handle<CUmod_st>,
    function: Handle<CUfunc_st>,
}

impl Code {
    pub fn new(compiled: Compiled, name: &Arc<str>, gpu: &Gpu) -> Arc<Self> {
        let (local_limit, skipped) = (gpu.info.local_memory, weft_llvm::skipped_local_bytes(gpu.capability()));
        Arc::new(Self { compiled, name: name.clone(), local_limit, skipped, loaded: OnceLock::new() })
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.get().is_some()
    }

    /// Has the driver compile the PTX, or find it in its own cache.
    pub fn load(&self, context: &'static Context) -> Outcome<Handle<CUfunc_st>> {
        let load = || {
            let started = nanoseconds();
            let _timer = weft_runtime::profile::compilation(&self.name, "assemble PTX");
            let mut loaded = Loaded { context, module: Handle::NULL, function: Handle::NULL };
            let load = |code| cuda!(context, cuModuleLoadData(&mut loaded.module.0, code));
            unless_exiting(|| with_machine_code(context, &self.compiled.ptx, load))?;
            let entry = CString::new(&*self.compiled.entry).expect("symbols are made of printable characters");
            cuda!(context, cuModuleGetFunction(&mut loaded.function.0, loaded.module.0, entry.as_ptr()))?;
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            cuda!(
                context,
                cuFuncSetAttribute(loaded.function.0, attribute, self.local_limit as i32 + self.skipped as i32)
            )?;
            weft_jit::dump("times", || {
                let milliseconds = (nanoseconds() - started) as f64 / 1e6;
                format!("; `{}`, {:?}: the driver took {milliseconds:.2} ms", self.name, self.compiled.plan)
            });
            Ok(loaded)
        };
        self.loaded.get_or_init(load).as_ref().map(|loaded| loaded.function).map_err(Clone::clone)
    }

    /// Whether a block has room for the local memory of `launch`.
    pub fn has_room(&self, launch: &Launch) -> bool {
        self.compiled.interface.block_bytes(|index| launch.args[index].word) <= self.local_limit
    }

    /// Adds a launch to `stream`, with the addresses of the program's variables and of `printf`'s buffer.
    ///
    /// # Safety
    /// The launch has the traits that the code was made for, and its by-value arguments can be read.
    pub unsafe fn launch(&self, stream: &Stream, launch: &Launch, variables: u64, printed: u64) -> Outcome {
        let (function, interface) = (self.load(stream.context())?, &self.compiled.interface);
        let local_bytes = interface.block_bytes(|index| launch.args[index].word);
        if local_bytes > self.local_limit {
            return Err(format!(
                "with padding it needs {local_bytes} bytes of local memory, but there are {}",
                self.local_limit
            ));
        }
        let argument = |input| match input {
            Input::Argument(index) => launch.args[index].word,
            Input::Piece(index, offset, ty) => {
                let (mut word, from) = (0u64, (launch.args[index].word + u64::from(offset)) as *const u8);
                // SAFETY: the piece lies in the argument, and has at most eight bytes.
                unsafe { from.copy_to((&raw mut word).cast(), ty.bytes() as usize) };
                word
            }
            Input::Printed => printed,
            _ => variables,
        };
        interface.grids(&launch.range).try_for_each(|grid| {
            let words: SmallVec<_> = interface.words(&launch.range, &grid, argument).collect();
            stream.push(Operation::Launch {
                function,
                name: self.name.clone(),
                grid,
                local_bytes: local_bytes as u32 + self.skipped,
                words,
            })
        })
    }
}

/// Has the driver compile PTX. If it were asked to load the PTX itself, all launches would wait meanwhile.
fn with_machine_code(context: &Context, ptx: &str, load: impl FnOnce(*const c_void) -> Outcome) -> Outcome {
    let (ptx, mut log, mut link) = (CString::new(ptx).expect("PTX is text"), [0u8; 1024], Handle::NULL);
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut _];
    cuda!(context, cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), &mut link.0))?;
    let (kind, text, size, mut code) =
        (CUjitInputType::CU_JIT_INPUT_PTX, ptx.as_ptr() as _, ptx.count_bytes() + 1, null_mut());
    let result =
        cuda!(context, cuLinkAddData_v2(link.0, kind, text, size, c"kernel".as_ptr(), 0, null_mut(), null_mut()))
            .and_then(|()| cuda!(context, cuLinkComplete(link.0, &mut code, &mut 0)))
            .and_then(|()| load(code));
    let _ = cuda!(context, cuLinkDestroy(link.0));
    result.map_err(|failure| {
        format!("{failure} {}", CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy())
    })
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if !self.module.0.is_null() {
            let _ = cuda!(self.context, cuModuleUnload(self.module.0));
        }
    }
}
