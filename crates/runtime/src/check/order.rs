//! Which commands the application has put in order, whatever order they happened to run in.
//!
//! A command follows its wait list, what its queue puts before it, and all that the host had seen end when it was
//! enqueued. Its clock is worked out when it runs, since all of those have ended by then. Where the truth is not at
//! hand, more order is assumed: the host's threads share one clock, and so do all semaphores.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::*;

use super::caller::Caller;
use super::clock::{Chains, Clock, Tick};
use super::history::{self, Step};
use super::{is_on, uses};
use crate::process::{PerProcess, lock};
use crate::{Command, Event, Queue, Result, Submission};

static CHAINS: PerProcess<Mutex<Chains>> = PerProcess::new(Mutex::default);
static HOST: PerProcess<Mutex<Clock>> = PerProcess::new(Mutex::default);
static SIGNALLED: PerProcess<Mutex<Clock>> = PerProcess::new(Mutex::default);
/// The queues that have been made, with two for each that is out of order.
static STRANDS: AtomicUsize = AtomicUsize::new(0);

/// Whether two commands can be without an order at all. If not, [`super::touched`] may be given more than was touched.
pub fn wants_exact_runs() -> bool {
    STRANDS.load(Ordering::Relaxed) > 1
}

type SharedClock = Arc<Mutex<Clock>>;

/// No thread holds two clocks' locks at once.
fn copy(clock: &Mutex<Clock>) -> Clock {
    lock(clock).clone()
}

fn join(clock: &Mutex<Clock>, other: &Clock) {
    lock(clock).join(other);
}

/// What has ended once an event has. It is empty unless the process is being checked.
#[derive(Clone, Default)]
pub struct Stamp(OnceLock<SharedClock>);

impl Stamp {
    /// The application has learnt that the event has this status.
    #[inline]
    pub fn show_host(&self, status: i32) {
        if let Some(clock) = self.0.get().filter(|_| status <= CL_COMPLETE) {
            join(HOST.get(), &copy(clock));
        }
    }

    /// The application is about to end this user event.
    pub fn set_by_host(&self) {
        if is_on() {
            join(self.clock(), &copy(HOST.get()));
        }
    }

    fn clock(&self) -> &SharedClock {
        self.0.get_or_init(Arc::default)
    }
}

#[derive(Default)]
pub struct QueueClocks {
    /// All its commands that have ended.
    ended: Mutex<Clock>,
    /// Those that all later ones follow.
    barriers: Mutex<Clock>,
}

impl QueueClocks {
    pub fn new(is_in_order: bool) -> Self {
        if is_on() {
            STRANDS.fetch_add(if is_in_order { 1 } else { 2 }, Ordering::Relaxed);
        }
        Self::default()
    }

    /// The application has waited for the whole queue.
    #[inline]
    pub fn show_host(&self) {
        if is_on() {
            join(HOST.get(), &copy(&self.ended));
        }
    }
}

/// Takes the place of [`Queue::enqueue`].
#[cold]
pub fn enqueue(queue: &Arc<Queue>, command: Box<dyn Command>, submission: Submission) -> Result<Option<Arc<Event>>> {
    let clock = Arc::new(Mutex::new(copy(HOST.get())));
    let watched = Watched {
        command,
        queue: queue.clone(),
        command_type: submission.command_type,
        follows_all: submission.follows_all(),
        wait_list: submission.wait_list.iter().map(|event| event.stamp.clock().clone()).collect(),
        clock: clock.clone(),
        caller: Caller::here(),
        has_run: false.into(),
    };
    let event = queue.submit(watched, submission);
    if submission.blocking {
        join(HOST.get(), &copy(&clock));
    }
    if let Ok(Some(event)) = &event {
        event.stamp.0.get_or_init(|| clock);
    }
    event
}

/// A command whose uses of memory are compared with those of the commands that it does not follow.
struct Watched {
    command: Box<dyn Command>,
    queue: Arc<Queue>,
    command_type: cl_command_type,
    follows_all: bool,
    wait_list: Vec<SharedClock>,
    /// The host's at the enqueue, until the command starts.
    clock: SharedClock,
    caller: Caller,
    has_run: AtomicBool,
}

impl Watched {
    fn start(&self) -> (Clock, Tick) {
        let (mut clock, queue) = (copy(&self.clock), &self.queue.clocks);
        self.wait_list.iter().for_each(|earlier| clock.join(&lock(earlier)));
        clock.join(&lock(if self.follows_all { &queue.ended } else { &queue.barriers }));
        if self.command_type == CL_COMMAND_SEMAPHORE_WAIT_KHR {
            clock.join(&lock(SIGNALLED.get()));
        }
        let tick = lock(CHAINS.get()).place(&mut clock);
        match self.command_type {
            CL_COMMAND_SEMAPHORE_SIGNAL_KHR => join(SIGNALLED.get(), &clock),
            // These run the application's code, which may tell its other threads.
            CL_COMMAND_NATIVE_KERNEL | CL_COMMAND_SVM_FREE => join(HOST.get(), &clock),
            _ => {}
        }
        (clock, tick)
    }

    fn end(&self, clock: &Clock) {
        join(&self.clock, clock);
        join(&self.queue.clocks.ended, clock);
        if self.queue.is_in_order() || self.command_type == CL_COMMAND_BARRIER {
            join(&self.queue.clocks.barriers, clock);
        }
    }
}

impl Command for Watched {
    fn is_short(&self, queue: &Queue) -> bool {
        self.command.is_short(queue)
    }

    fn prepare(&self, queue: &Queue) -> Result {
        self.command.prepare(queue)
    }

    fn run(&self, queue: &Queue) -> Result {
        let (clock, tick) = self.start();
        let (result, uses) = uses::collect(|| self.command.run(queue));
        let step = Arc::new(Step { tick, command_type: self.command_type, caller: self.caller.clone() });
        uses.into_iter().for_each(|used| history::add(&step, &clock, used));
        self.end(&clock);
        self.has_run.store(true, Ordering::Relaxed);
        result
    }
}

impl Drop for Watched {
    /// A command that fails with its wait list, or panics, still ends after all that it follows.
    fn drop(&mut self) {
        if !*self.has_run.get_mut() {
            self.end(&self.start().0);
        }
    }
}
