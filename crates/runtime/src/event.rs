//! Events: the nodes of the one graph that orders all commands.
//!
//! An event is *ready* once all that it waits for has ended. Whichever thread then claims it runs its command: one of
//! the executor's, or one that is blocked on it. Every event ends, in success or failure, and failure reaches its
//! dependants. An event is owned by those it waits for and then by the executor, and refers back only weakly, so an
//! abandoned user event is dropped, and fails its dependants.

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use crate::error::catch_panic;
use crate::handle::{Identity, object};
use crate::process::{generation, lock, nanoseconds};
use crate::{Command, Context, Level, Queue, Result, ensure, error, executor};

pub type Events = SmallVec<[Arc<Event>; 2]>;
/// It is given the status that it was registered for, or the error.
type Callback = (i32, Box<dyn FnOnce(i32) + Send>);

const DEPENDENCY_FAILED: i32 = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

pub struct Event {
    identity: Identity,
    pub source: Source,
    pub command_type: u32,
    /// Changed only under the lock of `state`.
    status: AtomicI32,
    /// When it reached each status from `CL_COMPLETE` to `CL_QUEUED`, if its queue profiles.
    times: [AtomicU64; 4],
    /// The events that it still waits for, plus one until it is submitted.
    blockers: AtomicUsize,
    doomed: AtomicBool,
    /// One more than the [`generation`] of the process in which a thread took it to end it, or 0.
    claimed: AtomicU64,
    /// The latest generation that has made sure that it will end.
    tended: AtomicU64,
    state: Mutex<State>,
    settled: Condvar,
}
object!(Event, "event", CL_INVALID_EVENT, |event| Some(event.owner()));

pub enum Source {
    Queue(Arc<Queue>),
    User(Arc<Context>),
}

#[derive(Default)]
struct State {
    command: Option<Box<dyn Command>>,
    waits_for: SmallVec<[Weak<Event>; 2]>,
    dependants: Events,
    callbacks: Vec<Callback>,
    has_sleepers: bool,
}

impl Event {
    fn new(source: Source, command_type: u32, status: i32, command: Option<Box<dyn Command>>) -> Arc<Self> {
        let event = Self {
            identity: Identity::default(),
            source,
            command_type,
            status: status.into(),
            times: Default::default(),
            blockers: 1.into(),
            doomed: false.into(),
            claimed: 0.into(),
            tended: generation().into(),
            state: Mutex::new(State { command, ..State::default() }),
            settled: Condvar::new(),
        };
        Arc::new(event)
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(Source::User(context), CL_COMMAND_USER, CL_SUBMITTED, None)
    }

    /// The event of a command that ran at `start` without waiting, and has just ended.
    pub(crate) fn completed(queue: &Arc<Queue>, command_type: u32, start: u64) -> Arc<Self> {
        let event = Self::new(Source::Queue(queue.clone()), command_type, CL_COMPLETE, None);
        event.times.iter().for_each(|time| time.store(start, Ordering::Relaxed));
        event.stamp(CL_COMPLETE);
        event
    }

    /// An event that cannot become ready before [`Self::unblock`] is called on it.
    pub(crate) fn pending(queue: &Arc<Queue>, command_type: u32, command: Box<dyn Command>) -> Arc<Self> {
        let event = Self::new(Source::Queue(queue.clone()), command_type, CL_QUEUED, Some(command));
        event.stamp(CL_QUEUED);
        event
    }

    pub fn owner(&self) -> &Arc<Context> {
        match &self.source {
            Source::Queue(queue) => &queue.context,
            Source::User(context) => context,
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.source {
            Source::Queue(queue) => Some(queue),
            Source::User(_) => None,
        }
    }

    pub fn status(&self) -> i32 {
        self.status.load(Ordering::Acquire)
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When the command reached `status`.
    pub fn time(&self, status: i32) -> Result<u64> {
        let code = CL_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(self.queue().is_some(), code, "a user event has no times");
        ensure!(self.is_profiled(), code, "the event's queue was created without CL_QUEUE_PROFILING_ENABLE");
        ensure!(self.status() == CL_COMPLETE, code, "the event's command is not complete");
        Ok(self.times[status as usize].load(Ordering::Relaxed))
    }

    fn is_profiled(&self) -> bool {
        self.queue().is_some_and(|queue| queue.profiles())
    }

    fn stamp(&self, status: i32) {
        if self.is_profiled() {
            self.times[status as usize].store(nanoseconds(), Ordering::Relaxed);
        }
    }

    /// Calls `callback` once the event has reached or passed `status`.
    pub fn on_status(&self, status: i32, callback: impl FnOnce(i32) + Send + 'static) {
        let mut state = lock(&self.state);
        match self.status() {
            now if now > status => state.callbacks.push((status, Box::new(callback))),
            now => {
                drop(state);
                callback(if now < 0 { now } else { status });
            }
        }
    }

    /// Ends a user event.
    pub fn set_status(&self, status: i32) -> Result {
        ensure!(self.queue().is_none(), CL_INVALID_EVENT, "the event is a command's, not a user event");
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative, not {status}");
        ensure!(self.claim(), CL_INVALID_OPERATION, "the user event's status has been set before");
        self.end(status).into_iter().for_each(executor::submit);
        Ok(())
    }

    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Arc<Self>) {
        let mut state = lock(&earlier.state);
        if !earlier.has_ended() {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            state.dependants.push(self.clone());
            drop(state);
            lock(&self.state).waits_for.push(Arc::downgrade(earlier));
        } else if earlier.status() < 0 {
            self.doomed.store(true, Ordering::Relaxed);
        }
    }

    /// Counts off one blocker. If that makes the event ready, the caller must see that it is run.
    #[must_use]
    pub(crate) fn unblock(&self) -> bool {
        self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
    }

    pub(crate) fn is_claimed(&self) -> bool {
        self.claimed.load(Ordering::Relaxed) != 0
    }

    /// Says whether the caller is the first.
    fn claim(&self) -> bool {
        self.claimed.compare_exchange(0, generation() + 1, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    /// Sees that an event from before a `fork` ends in the child, which has none of the parent's threads. Of it and the
    /// commands that it waits for, those that were ready are submitted again, and those that were running fail.
    pub fn tend_after_fork(self: &Arc<Self>) {
        let now = generation();
        if self.tended.load(Ordering::Relaxed) == now {
            return;
        }
        let mut pending = vec![self.clone()];
        while let Some(event) = pending.pop() {
            let is_due = event.tended.swap(now, Ordering::AcqRel) != now && !event.has_ended();
            let Some(queue) = event.queue().filter(|_| is_due) else { continue };
            if (1..=now).contains(&event.claimed.load(Ordering::Acquire)) {
                let error = error!(CL_OUT_OF_RESOURCES, "the command was running when the process forked");
                event.end(queue.note_failure(error)).into_iter().for_each(executor::submit);
            } else if event.blockers.load(Ordering::Acquire) == 0 {
                executor::submit(event);
            } else {
                pending.extend(lock(&event.state).waits_for.iter().filter_map(Weak::upgrade));
            }
        }
    }

    /// Runs a ready event's command unless another thread has claimed it, and returns the events that this makes ready.
    #[must_use]
    pub(crate) fn try_run(&self) -> Option<Events> {
        let queue = self.queue().filter(|_| self.claim())?;
        let command = lock(&self.state).command.take()?;
        let mut status = DEPENDENCY_FAILED;
        if !self.doomed.load(Ordering::Relaxed) {
            self.stamp(CL_SUBMITTED);
            if queue.profiles() {
                // Any failure here comes again when the command runs.
                let _ = catch_panic(|| command.prepare(queue));
            }
            self.stamp(CL_RUNNING);
            let callbacks = self.advance(&mut lock(&self.state), CL_RUNNING);
            notify(callbacks, CL_RUNNING);
            status =
                catch_panic(|| command.run(queue)).map_or_else(|error| queue.note_failure(error), |()| CL_COMPLETE);
            self.stamp(CL_COMPLETE);
        }
        // Whoever sees the event end may expect the command's memory objects to be destroyed.
        drop(command);
        Some(self.end(status))
    }

    /// Sets the status, and takes the callbacks that are due.
    fn advance(&self, state: &mut State, status: i32) -> Vec<Callback> {
        self.status.store(status, Ordering::Release);
        state.callbacks.extract_if(.., |(wanted, _)| status <= *wanted).collect()
    }

    #[must_use]
    fn end(&self, status: i32) -> Events {
        let mut state = lock(&self.state);
        let callbacks = self.advance(&mut state, status);
        let (mut ready, has_sleepers) = (mem::take(&mut state.dependants), state.has_sleepers);
        state.waits_for.clear();
        drop(state);
        ready.retain(|dependant| {
            if status < 0 {
                dependant.doomed.store(true, Ordering::Relaxed);
            }
            dependant.unblock()
        });
        if !callbacks.is_empty() {
            // A callback may take long, or even wait for a dependant.
            ready.drain(..).for_each(executor::submit);
            notify(callbacks, status);
        }
        if has_sleepers {
            self.settled.notify_all();
        }
        ready
    }

    /// Blocks until the event has ended, and returns its status.
    pub fn wait(self: &Arc<Self>) -> i32 {
        if !self.has_ended() {
            self.tend_after_fork();
            self.help();
        }
        let polls = self.queue().is_none_or(|queue| queue.settings.throttle != Level::Low);
        if !(polls && executor::linger(nanoseconds(), || self.has_ended())) {
            let mut state = lock(&self.state);
            state.has_sleepers = true;
            drop(self.settled.wait_while(state, |_| !self.has_ended()).unwrap_or_else(PoisonError::into_inner));
        }
        self.status()
    }

    /// Runs what the event waits for, and then its own command, on this thread, until it meets one that is in other
    /// hands. Unrelated commands are left alone, since they might wait for the caller.
    fn help(self: &Arc<Self>) {
        let mut path: SmallVec<[Arc<Self>; 8]> = SmallVec::from_iter([self.clone()]);
        while let Some(event) = path.pop() {
            if event.has_ended() {
                continue;
            }
            if event.blockers.load(Ordering::Acquire) > 0 {
                let Some(earlier) = event.first_blocker() else { return };
                path.extend([event, earlier]);
                continue;
            }
            let Some(ready) = event.try_run() else { return };
            let is_next = |event: &Arc<Self>| path.last().is_some_and(|next| Arc::ptr_eq(next, event));
            ready.into_iter().filter(|event| !is_next(event)).for_each(executor::submit);
        }
    }

    fn first_blocker(&self) -> Option<Arc<Self>> {
        loop {
            // Dropping an event can run the application's callbacks, so the lock is not held meanwhile.
            let candidate = lock(&self.state).waits_for.pop()?;
            if let Some(earlier) = candidate.upgrade().filter(|earlier| !earlier.has_ended()) {
                lock(&self.state).waits_for.push(candidate);
                return Some(earlier);
            }
        }
    }
}

fn notify(callbacks: Vec<Callback>, status: i32) {
    for (wanted, callback) in callbacks {
        callback(if status < 0 { status } else { wanted });
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.end(DEPENDENCY_FAILED).into_iter().for_each(executor::submit);
        }
    }
}
