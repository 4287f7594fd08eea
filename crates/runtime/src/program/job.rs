//! Builds that have begun, and the threads that finish those which the application does not wait for.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::thread;

use crate::Result;
use crate::process::{PerProcess, delaying_forks, generation, lock, spawn};

type Work = LazyLock<Result, Box<dyn FnOnce() -> Result + Send>>;

/// The work of a build whose arguments have been checked. The first thread to need its result does it.
#[must_use]
pub struct Job(Arc<Work>);

/// How a program refers to a job, which owns the program.
#[derive(Clone)]
pub(super) struct Pending {
    work: Weak<Work>,
    generation: u64,
}

#[derive(Default)]
struct Backlog {
    tasks: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

static BACKLOG: PerProcess<Mutex<Backlog>> = PerProcess::new(Mutex::default);
/// Even on one core, a callback that takes long does not hold up the next build.
static MAX_THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).max(2));

impl Job {
    pub(super) fn new(work: impl FnOnce() -> Result + Send + 'static) -> Self {
        // The first call installs the handlers, which a background thread might be doing just as the process forks.
        delaying_forks(|| ());
        Self(Arc::new(LazyLock::new(Box::new(work))))
    }

    pub(super) fn pending(&self) -> Pending {
        Pending { work: Arc::downgrade(&self.0), generation: generation() }
    }

    pub fn wait(&self) -> Result {
        delaying_forks(|| LazyLock::force(&self.0).clone())
    }

    /// Returns at once, and has another thread call `done` with the result.
    pub fn then(self, done: impl FnOnce(Result) + Send + 'static) {
        let mut backlog = lock(BACKLOG.get());
        backlog.tasks.push_back(Box::new(move || done(self.wait())));
        if backlog.threads < *MAX_THREADS && spawn("weftcl-build", serve).is_ok() {
            backlog.threads += 1;
        } else if backlog.threads == 0 {
            // The system has no thread to give, and the specification allows the call to wait.
            backlog.threads = 1;
            drop(backlog);
            serve();
        }
    }
}

impl Pending {
    pub(super) fn job(&self) -> Option<Job> {
        self.work.upgrade().map(Job)
    }

    /// Whether it was waiting for a thread when the process forked, so that none will come in this one.
    pub(super) fn is_orphaned(&self) -> bool {
        self.generation != generation()
    }
}

fn serve() {
    loop {
        let mut backlog = lock(BACKLOG.get());
        let Some(task) = backlog.tasks.pop_front() else {
            backlog.threads -= 1;
            return;
        };
        drop(backlog);
        task();
    }
}
