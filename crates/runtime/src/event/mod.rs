//! Events: the nodes of the one graph that orders all commands.
//!
//! An event is *ready* once all that it waits for has ended. Whichever thread then claims it runs its command: one of
//! the executor's, or one that is blocked on it. Every event ends, in success or failure, and failure reaches its
//! dependants. An event is owned by those it waits for and then by the executor, and refers back only weakly, so an
//! abandoned user event is dropped, and fails its dependants.
//!
//! On an accelerator, running a command only puts it in flight in a [`Lane`]. That is enough for its dependants in the
//! same lane; the others wait until it has landed.

mod running;
mod waiting;

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use crate::check::Stamp;
use crate::handle::{Identity, object};
use crate::lane::Lane;
use crate::process::{generation, lock, nanoseconds};
use crate::{Command, Context, Queue, Result, ensure, executor};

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
    pub(crate) lane: Option<Arc<Lane>>,
    /// Its ticket in the lane, or 0 before it is in flight. Changed only under the lock of `state`.
    ticket: AtomicU64,
    /// The application knows it.
    is_known: bool,
    pub(crate) stamp: Stamp,
    state: Mutex<State>,
    settled: Condvar,
}
object!(Event, "event", CL_INVALID_EVENT, |event| Some(event.owner()));

pub enum Source {
    Queue(Arc<Queue>),
    User(Arc<Context>),
}

/// Who is yet to be told that an event has ended.
pub(crate) struct Ending {
    status: i32,
    callbacks: Vec<Callback>,
    dependants: Events,
    has_sleepers: bool,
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
    fn new(source: Source, command_type: u32, status: i32, command: Option<Box<dyn Command>>) -> Self {
        Self {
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
            lane: None,
            ticket: 0.into(),
            is_known: true,
            stamp: Stamp::default(),
            settled: Condvar::new(),
        }
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self::new(Source::User(context), CL_COMMAND_USER, CL_SUBMITTED, None))
    }

    /// The event of a command that ran at `start` without waiting, and has just ended.
    pub(crate) fn completed(queue: &Arc<Queue>, command_type: u32, start: u64) -> Arc<Self> {
        let event = Self::new(Source::Queue(queue.clone()), command_type, CL_COMPLETE, None);
        event.times.iter().for_each(|time| time.store(start, Ordering::Relaxed));
        event.stamp(CL_COMPLETE);
        Arc::new(event)
    }

    /// An event that cannot become ready before [`Self::unblock`] is called on it.
    pub(crate) fn pending(
        queue: &Arc<Queue>,
        command_type: u32,
        command: Box<dyn Command>,
        lane: Option<Arc<Lane>>,
        is_known: bool,
    ) -> Arc<Self> {
        let mut event = Self::new(Source::Queue(queue.clone()), command_type, CL_QUEUED, Some(command));
        (event.lane, event.is_known) = (lane, is_known);
        event.stamp(CL_QUEUED);
        Arc::new(event)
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

    /// The status for the application, which may ask again and again in place of waiting.
    pub fn latest_status(self: &Arc<Self>) -> i32 {
        self.tend_after_fork();
        self.flight().iter().for_each(|(lane, _)| lane.poll());
        self.status_for_host()
    }

    /// Learning that a command has ended puts it before those that the application enqueues next.
    fn status_for_host(&self) -> i32 {
        let status = self.status();
        self.stamp.show_host(status);
        status
    }

    /// The lane and the ticket, while its command is in flight.
    fn flight(&self) -> Option<(&Arc<Lane>, u64)> {
        let ticket = self.ticket.load(Ordering::Acquire);
        self.lane.as_ref().filter(|_| ticket > 0 && !self.has_ended()).map(|lane| (lane, ticket))
    }

    /// Sees that the event ends as soon as it can, since someone is to be told.
    fn hurry(&self) {
        self.flight().iter().for_each(|(lane, ticket)| lane.hurry(*ticket));
    }

    fn shares_lane(&self, other: &Self) -> bool {
        self.lane.as_ref().zip(other.lane.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When the command reached `status`.
    pub fn time(&self, status: i32) -> Result<u64> {
        let code = CL_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(self.queue().is_some(), code, "a user event has no times");
        ensure!(self.is_profiled(), code, "the event's queue was created without CL_QUEUE_PROFILING_ENABLE");
        ensure!(self.status_for_host() == CL_COMPLETE, code, "the event's command is not complete");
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
        let stamp = self.stamp.clone();
        let callback = move |status| {
            stamp.show_host(status);
            callback(status);
        };
        let mut state = lock(&self.state);
        match self.status() {
            now if now > status => {
                state.callbacks.push((status, Box::new(callback)));
                self.hurry();
            }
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
        self.stamp.set_by_host();
        self.end(status).into_iter().for_each(executor::submit);
        Ok(())
    }

    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Arc<Self>) {
        let mut state = lock(&earlier.state);
        if earlier.flight().is_some() && self.shares_lane(earlier) {
            // The stream keeps them in order.
        } else if !earlier.has_ended() {
            earlier.hurry();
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

    /// Sets the status, and takes the callbacks that are due.
    fn advance(&self, state: &mut State, status: i32) -> Vec<Callback> {
        self.status.store(status, Ordering::Release);
        state.callbacks.extract_if(.., |(wanted, _)| status <= *wanted).collect()
    }

    #[must_use]
    fn end(&self, status: i32) -> Events {
        self.announce(self.settle(status))
    }

    /// Sets the last status, and runs none of the application's code.
    fn settle(&self, status: i32) -> Ending {
        let mut state = lock(&self.state);
        let callbacks = self.advance(&mut state, status);
        state.waits_for.clear();
        Ending { status, callbacks, dependants: mem::take(&mut state.dependants), has_sleepers: state.has_sleepers }
    }

    /// Tells of the end, and returns the events that it makes ready.
    #[must_use]
    pub(crate) fn announce(&self, Ending { status, callbacks, dependants: mut ready, has_sleepers }: Ending) -> Events {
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
