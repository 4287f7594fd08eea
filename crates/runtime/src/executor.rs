//! The threads that run ready commands while the application does something else.
//!
//! Each runs one command at a time, and a device spreads that over its own workers. They start at first need and sleep
//! when idle. They are never joined, so exit does not wait for work in flight.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, Once, PoisonError};
use std::thread;
use std::time::Duration;

use crate::Event;
use crate::process::{self, PerProcess, lock, nanoseconds};

/// About what it costs to put a thread to sleep and wake it.
const LINGER_NANOSECONDS: u64 = 40_000;

/// How long `fork` waits for the commands that are running. One of them may be waiting for the application.
const FORK_PATIENCE: Duration = Duration::from_millis(100);

/// Even on one core, independent commands overlap, since one may wait for another through memory.
static MAX_THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).max(8));

static EXECUTOR: PerProcess<Executor> = PerProcess::new(Executor::default);

#[derive(Default)]
struct Executor {
    state: Mutex<State>,
    wake: Condvar,
    /// How many threads are in `fork`. No command starts meanwhile.
    forking: AtomicUsize,
    /// Tells them that a thread has become free.
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// For each priority from the highest, events with the time at which they were submitted.
    ready: [VecDeque<(Arc<Event>, u64)>; 3],
    threads: usize,
    /// The threads that will look at `ready` before they run anything.
    free: usize,
}

impl State {
    fn waiting(&self) -> usize {
        self.ready.iter().map(VecDeque::len).sum()
    }
}

/// Has a ready event run, unless a thread that waits for it claims it first.
pub fn submit(event: Arc<Event>) {
    static WATCH_FORKS: Once = Once::new();
    let executor = EXECUTOR.get();
    // SAFETY: the handlers only pause and resume the executor, and the library is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork_in_parent), None) });
    let mut state = lock(&executor.state);
    let ready = &mut state.ready[event.queue().map_or(0, |queue| queue.settings.priority as usize)];
    let overtaken = ready.pop_back_if(|(earlier, _)| earlier.is_claimed());
    ready.push_back((event, nanoseconds()));
    // If no thread can be started, the event runs when the application waits for it.
    if state.waiting() > state.free
        && state.threads < *MAX_THREADS
        && process::spawn("weftcl-queue", || executor.serve()).is_ok()
    {
        state.threads += 1;
        state.free += 1;
    }
    drop(state);
    drop(overtaken);
    executor.wake.notify_one();
}

/// Brings the threads to rest between commands, so that the child inherits no lock of theirs and no work half done.
extern "C" fn before_fork() {
    let executor = EXECUTOR.get();
    executor.forking.fetch_add(1, Ordering::Relaxed);
    drop(executor.freed.wait_timeout_while(lock(&executor.state), FORK_PATIENCE, |state| state.free < state.threads));
}

extern "C" fn after_fork_in_parent() {
    let executor = EXECUTOR.get();
    let _state = lock(&executor.state);
    executor.forking.fetch_sub(1, Ordering::Relaxed);
    executor.wake.notify_all();
}

/// Polls `done` until shortly after the time `since`, and says whether it came true.
pub fn linger(since: u64, done: impl Fn() -> bool) -> bool {
    while !done() {
        if nanoseconds() > since + LINGER_NANOSECONDS {
            return false;
        }
        thread::yield_now();
    }
    true
}

impl Executor {
    fn is_paused(&self) -> bool {
        self.forking.load(Ordering::Relaxed) > 0
    }

    fn serve(&self) {
        loop {
            let idle = self.wake.wait_while(lock(&self.state), |state| state.waiting() == 0 || self.is_paused());
            let mut state = idle.unwrap_or_else(PoisonError::into_inner);
            let Some((event, submitted)) = state.ready.iter_mut().find_map(VecDeque::pop_front) else { continue };
            state.free -= 1;
            drop(state);
            // Most applications wait right after they enqueue. Leaving the command to them saves waking them at its end.
            let mut next = (!linger(submitted, || event.is_claimed())).then_some(event);
            while let Some(ready) = next.and_then(|event| event.try_run()) {
                let mut ready = ready.into_iter();
                next = if self.is_paused() { None } else { ready.next() };
                ready.for_each(submit);
            }
            lock(&self.state).free += 1;
            if self.is_paused() {
                self.freed.notify_all();
            }
        }
    }
}
