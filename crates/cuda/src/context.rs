//! Our CUDA context on one card. It is not the primary one, so a kernel that faults spares the application's own.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError, RwLock};

use cudarc::driver::sys::{self, CUctx_st, CUdevice, CUresult};
use weft_runtime::accelerator::Outcome;
use weft_runtime::device::{Device, Failure};
use weft_runtime::process::{generation, lock};

use crate::driver::{Handle, describe, is_fault};
use crate::mark::Marks;
use crate::memory::Pool;
use crate::staging::Stagers;
use crate::stream::Stream;

/// It lasts as long as the process.
pub struct Context {
    handle: Handle<CUctx_st>,
    pub card: CUdevice,
    /// The processor, whose threads help with large copies.
    pub host: Arc<dyn Device>,
    pub pool: Pool,
    pub marks: Marks,
    pub stagers: Stagers,
    own_stream: OnceLock<Outcome<Stream>>,
    /// The kernels that are not known to have ended: each one's stream, its place there, and its name.
    suspects: Mutex<VecDeque<(usize, u64, Arc<str>)>>,
    /// Why the card can do no more.
    fault: OnceLock<Failure>,
    generation: u64,
}

impl Context {
    pub fn new(card: CUdevice, host: Arc<dyn Device>, capacity: u64) -> Outcome<&'static Self> {
        let mut handle = Handle::NULL;
        // SAFETY: `handle` is writable. The new context is current, so it is taken off this thread again.
        let result = unsafe {
            let result = sys::cuCtxCreate_v2(&mut handle.0, 0, card);
            if result == CUresult::CUDA_SUCCESS { sys::cuCtxPopCurrent_v2(std::ptr::null_mut()) } else { result }
        };
        if result != CUresult::CUDA_SUCCESS {
            return Err(format!("the GPU could not be opened: {}", describe(result)));
        }
        let (marks, stagers, own_stream, suspects, fault) = Default::default();
        let (pool, generation) = (Pool::new(capacity), generation());
        Ok(Box::leak(Box::new(Self {
            handle,
            card,
            host,
            pool,
            marks,
            stagers,
            own_stream,
            suspects,
            fault,
            generation,
        })))
    }

    /// The stream for work that belongs to no queue.
    pub fn own_stream(&'static self) -> Outcome<&'static Stream> {
        self.own_stream.get_or_init(|| Stream::new(self)).as_ref().map_err(Clone::clone)
    }

    /// Makes a call to the driver with the context current, and leaves the thread's own as it was.
    pub fn attempt(&self, call: impl FnOnce() -> CUresult) -> Outcome<CUresult> {
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        } else if self.generation != generation() {
            return Err("CUDA cannot be used in a process that was forked after it had started".into());
        }
        // SAFETY: the context is never destroyed.
        let result = unsafe {
            match sys::cuCtxPushCurrent_v2(self.handle.0) {
                CUresult::CUDA_SUCCESS => (call(), sys::cuCtxPopCurrent_v2(std::ptr::null_mut())).0,
                failure => failure,
            }
        };
        if is_fault(result) { Err(self.fault.get_or_init(|| self.explain(result)).clone()) } else { Ok(result) }
    }

    pub fn call(&self, name: &str, call: impl FnOnce() -> CUresult) -> Outcome {
        match self.attempt(call)? {
            CUresult::CUDA_SUCCESS => Ok(()),
            failure => Err(format!("{name} failed: {}", describe(failure))),
        }
    }

    fn explain(&self, fault: CUresult) -> Failure {
        let mut names = Vec::new();
        for (.., name) in lock(&self.suspects).iter() {
            let quoted = format!("`{name}`");
            names.extend((!names.contains(&quoted)).then_some(quoted));
        }
        let culprit = match &names[..] {
            [] => "a command".into(),
            [only] => format!("the kernel {only}"),
            _ => format!("one of the kernels {}", names.join(", ")),
        };
        format!("the GPU stopped in {culprit}: {}; it runs nothing more in this process", describe(fault))
    }

    /// Notes that a stream runs a kernel, which has ended once its work up to `ticket` has.
    pub fn suspect(&self, stream: usize, ticket: u64, name: &Arc<str>) {
        let mut suspects = lock(&self.suspects);
        match suspects.back_mut() {
            Some(last) if last.0 == stream && Arc::ptr_eq(&last.2, name) => last.1 = ticket,
            _ => suspects.push_back((stream, ticket, name.clone())),
        }
    }

    pub fn acquit(&self, stream: usize, ticket: u64) {
        lock(&self.suspects).retain(|suspect| suspect.0 != stream || suspect.1 > ticket);
    }
}

static COMPILERS: RwLock<()> = RwLock::new(());
static EXITING: AtomicBool = AtomicBool::new(false);

/// Runs `body`, which has the driver compile, unless the process is ending. `exit` waits for it before the driver's
/// compiler is taken apart.
pub fn unless_exiting(body: impl FnOnce() -> Outcome) -> Outcome {
    extern "C" fn before_exit(_: i32, process: *mut libc::c_void) {
        EXITING.store(true, Ordering::SeqCst);
        // A child has none of the threads that hold the lock.
        if process as u64 == generation() {
            drop(COMPILERS.write());
        }
    }
    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(i32, *mut libc::c_void), argument: *mut libc::c_void) -> i32;
    }
    let _compiling = COMPILERS.read().unwrap_or_else(PoisonError::into_inner);
    let result = if EXITING.load(Ordering::SeqCst) { Err("the process is ending".into()) } else { body() };
    // Handlers run last first, so ours must follow those that the first compilation adds. That may have been no real
    // one, if the driver had the code in its cache, so its compiler is loaded here too.
    static WATCH_EXIT: Once = Once::new();
    // SAFETY: the compiler is made to be loaded into any process, and neither it nor this library is ever unloaded.
    WATCH_EXIT.call_once(|| unsafe {
        std::mem::forget(libloading::Library::new("libnvidia-ptxjitcompiler.so.1"));
        on_exit(before_exit, generation() as _);
    });
    result
}
