//! The threads that compile while kernels run, and what keeps `fork` away from a compilation.
//!
//! `exit` needs no such care: nothing that the compiler uses is destroyed then, and the threads end with the process.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use weft_runtime::float_mode::in_default_mode;
use weft_runtime::process::{PerProcess, delaying_forks, lock, spawn};
use weft_runtime::profile::COMPILER_THREAD;

/// The stack that kernels and the compiler can count on. An application's thread may have much less.
const LEAST_STACK: usize = 4 << 20;

/// Runs `body` with enough stack and the default floating-point mode, and leaves the caller's mode as it was.
pub fn in_known_state<R>(body: impl FnOnce() -> R) -> R {
    in_default_mode(|| stacker::maybe_grow(LEAST_STACK, 4 * LEAST_STACK, body))
}

type Job = Box<dyn FnOnce() + Send>;

/// Jobs, and the threads that start for them at first need.
#[derive(Default)]
struct Workers {
    /// The jobs that wait, how many threads there are, and how many of those are idle.
    state: Mutex<(VecDeque<Job>, usize, usize)>,
    wake: Condvar,
}

impl Workers {
    /// A job only makes things faster, so it is no matter if no thread can be started.
    fn submit(&'static self, job: Job, most_threads: usize) {
        let (jobs, threads, idle) = &mut *lock(&self.state);
        jobs.push_back(job);
        if jobs.len() > *idle && *threads < most_threads && spawn(COMPILER_THREAD, || self.serve()).is_ok() {
            (*threads, *idle) = (*threads + 1, *idle + 1);
        }
        self.wake.notify_one();
    }

    fn serve(&self) {
        loop {
            let state = self.wake.wait_while(lock(&self.state), |state| state.0.is_empty());
            let mut state = state.unwrap_or_else(PoisonError::into_inner);
            let Some(job) = state.0.pop_front() else { continue };
            state.2 -= 1;
            drop(state);
            let _ = catch_unwind(AssertUnwindSafe(job));
            lock(&self.state).2 += 1;
        }
    }
}

/// Runs `job` later, after those before it.
pub fn submit(job: impl FnOnce() + Send + 'static) {
    static ONE: PerProcess<Workers> = PerProcess::new(Workers::default);
    ONE.get().submit(Box::new(job), 1);
}

/// Runs `job` later, perhaps beside others. This is for a device that leaves the processor idle.
pub fn submit_many(job: impl FnOnce() + Send + 'static) {
    const MOST_THREADS: usize = 8;
    static MANY: PerProcess<Workers> = PerProcess::new(Workers::default);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    MANY.get().submit(Box::new(job), cores.div_ceil(2).min(MOST_THREADS));
}

/// Runs a compilation. A `fork` waits for it, since a child would inherit LLVM's locks without the thread that holds them.
pub fn compiling<R>(body: impl FnOnce() -> R) -> R {
    delaying_forks(|| in_known_state(body))
}
