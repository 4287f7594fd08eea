//! The thread that compiles while kernels run, and what keeps `fork` away from a compilation.
//!
//! `exit` needs no such care: nothing that the compiler uses is destroyed then, and the thread ends with the process.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Once, PoisonError, RwLock, RwLockWriteGuard};

use weft_runtime::process::{PerProcess, spawn};

use crate::thread_state::in_known_state;

type Job = Box<dyn FnOnce() + Send>;

/// Runs `job` later. It only makes things faster, so it is dropped if no thread can be started.
pub fn submit(job: impl FnOnce() + Send + 'static) {
    static QUEUE: PerProcess<Sender<Job>> = PerProcess::new(|| {
        let (sender, jobs) = channel::<Job>();
        let _ = spawn("weftcl-compiler", move || jobs.iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(job))));
        sender
    });
    let _ = QUEUE.get().send(Box::new(job));
}

static GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let _ = FORKING.try_with(|guard| guard.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
}

extern "C" fn after_fork() {
    let _ = FORKING.try_with(Cell::take);
}

/// Runs a compilation. A `fork` waits for it, since a child would inherit LLVM's locks without the thread that holds
/// them. Calls do not nest.
pub fn compiling<R>(body: impl FnOnce() -> R) -> R {
    static WATCH_FORKS: Once = Once::new();
    WATCH_FORKS.call_once(|| {
        // SAFETY: the handlers only take and release the gate, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    });
    let _no_fork = GATE.read().unwrap_or_else(PoisonError::into_inner);
    in_known_state(body)
}
