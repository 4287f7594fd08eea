//! The threads that help a caller with its work.
//!
//! A caller posts a task on a board and starts on it at once. Workers join while it is open, so the caller never waits
//! for one to wake up, only for those that have begun.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

use weft_runtime::process::{PerProcess, lock, nanoseconds, spawn};

use crate::host::{self, CpuId};

/// The work of one thread, which gets a number that stays the same from task to task. The caller's is 0. It returns
/// when there is nothing left for anyone to start.
pub type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// How long a thread watches for a change before it sleeps. It never yields: that would hand its core to any other
/// busy process for a whole time slice, where a sleeper gets it back when woken.
const SPIN_NANOS: u64 = 100_000;
/// The most tasks that get help at a time.
const POSTS: usize = 8;

/// A word that threads wait on.
#[derive(Default)]
struct Signal {
    word: AtomicU32,
    sleepers: AtomicU32,
}

impl Signal {
    fn futex(&self, op: i32, value: u32) {
        // SAFETY: the word outlives the call, and no time limit is passed.
        unsafe { libc::syscall(libc::SYS_futex, self.word.as_ptr(), op | libc::FUTEX_PRIVATE_FLAG, value, 0usize) };
    }

    fn wait_until(&self, done: impl Fn(u32) -> bool) {
        let mut start = None;
        loop {
            let word = self.word.load(Acquire);
            if done(word) {
                return;
            }
            let now = nanoseconds();
            match now - *start.get_or_insert(now) {
                ..SPIN_NANOS => std::hint::spin_loop(),

                _ => {
                    self.sleepers.fetch_add(1, SeqCst);
                    self.futex(libc::FUTEX_WAIT, word);
                    self.sleepers.fetch_sub(1, Relaxed);
                }
            }
        }
    }

    /// Follows a sequentially consistent change of the word.
    fn wake(&self, count: usize) {
        if self.sleepers.load(SeqCst) != 0 {
            self.futex(libc::FUTEX_WAKE, count as u32);
        }
    }
}

/// A place on the board.
#[derive(Default)]
#[repr(align(128))]
struct Post {
    /// [`Self::OPEN`], plus the number of workers in the task.
    state: Signal,
    /// Points to a [`Task`] while a caller owns this place.
    task: AtomicPtr<()>,
    panicked: AtomicBool,
}

impl Post {
    const OPEN: u32 = 1 << 31;

    fn close(&self) {
        self.state.word.fetch_and(!Self::OPEN, SeqCst);
    }

    fn help(&self, worker: usize) {
        let join = |state| (state & Self::OPEN != 0).then_some(state + 1);
        if self.state.word.fetch_update(Acquire, Relaxed, join).is_err() {
            return;
        }
        // SAFETY: the owner keeps the task alive until every worker that joined has left.
        let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
        if catch_unwind(AssertUnwindSafe(|| task(worker))).is_err() {
            self.panicked.store(true, Relaxed);
        }
        if self.state.word.fetch_update(SeqCst, Relaxed, |state| Some((state & !Self::OPEN) - 1)).is_ok() {
            self.state.wake(1);
        }
    }
}

/// Takes a task off the board when its caller returns or panics.
struct Posted<'p>(&'p Post);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.close();
        self.0.state.wait_until(|state| state == 0);
        let panicked = self.0.panicked.swap(false, Relaxed);
        self.0.task.store(null_mut(), Release);
        assert!(!panicked || std::thread::panicking(), "a worker thread failed");
    }
}

#[derive(Default)]
pub struct Pool {
    board: [Post; POSTS],
    /// Counts the tasks that have been posted.
    news: Signal,
    started: AtomicUsize,
    /// The hardware thread of each worker, if they are confined. Callers then only wait.
    pinned: Vec<CpuId>,
}

impl Pool {
    /// The pool whose workers run anywhere.
    pub fn shared() -> &'static Self {
        static SHARED: PerProcess<Pool> = PerProcess::new(Pool::default);
        SHARED.get()
    }

    /// The pool with one worker on each of `cpus`.
    pub fn pinned(cpus: &[CpuId]) -> &'static Self {
        static PINNED: PerProcess<Mutex<HashMap<Vec<CpuId>, &'static Pool>>> = PerProcess::new(Mutex::default);
        let create = || &*Box::leak(Box::new(Self { pinned: cpus.to_vec(), ..Self::default() }));
        lock(PINNED.get()).entry(cpus.to_vec()).or_insert_with(create)
    }

    pub fn caller_takes_part(&self) -> bool {
        self.pinned.is_empty()
    }

    /// Runs `task` on up to `threads` threads, and returns when each is done with it.
    pub fn run(&'static self, threads: usize, task: Task) {
        let workers = threads - usize::from(self.caller_takes_part());
        let claim = |post: &&Post| {
            post.task.compare_exchange(null_mut(), (&raw const task).cast_mut().cast(), Acquire, Relaxed).is_ok()
        };
        let Some(post) = self.start(workers).then(|| self.board.iter().find(claim)).flatten() else { return task(0) };
        let _posted = Posted(post);
        post.state.word.store(Post::OPEN, Release);
        self.news.word.fetch_add(1, SeqCst);
        self.news.wake(workers);
        if self.caller_takes_part() {
            task(0);
        } else {
            post.state.wait_until(|state| state == 0);
        }
    }

    /// Starts workers until there are `wanted`, and says whether there is any to help.
    fn start(&'static self, wanted: usize) -> bool {
        while let Ok(index) = self.started.fetch_update(Relaxed, Relaxed, |count| (count < wanted).then_some(count + 1))
        {
            if spawn("weftcl-worker", move || self.work(index)).is_err() {
                return self.started.fetch_sub(1, Relaxed) > 1 && self.caller_takes_part();
            }
        }
        wanted > 0
    }

    fn work(&self, index: usize) {
        if let Some(&cpu) = self.pinned.get(index) {
            host::pin_to(cpu);
        }
        loop {
            let seen = self.news.word.load(Acquire);
            self.board.iter().for_each(|post| post.help(index + usize::from(self.caller_takes_part())));
            self.news.wait_until(|news| news != seen);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_callers_each_see_all_their_work_done() {
        let pinned = Pool::pinned(&host::usable_cpus()[..1]);
        std::thread::scope(|scope| {
            for (pool, threads) in [(Pool::shared(), 3), (pinned, 1)].repeat(POSTS) {
                scope.spawn(move || {
                    for _ in 0..50 {
                        let (next, sum) = (AtomicUsize::new(0), AtomicUsize::new(0));
                        let items =
                            || std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&item| item < 100);
                        pool.run(threads, &|_| items().for_each(|item| _ = sum.fetch_add(item, Relaxed)));
                        assert_eq!(sum.into_inner(), 4950);
                    }
                });
            }
        });
    }
}
