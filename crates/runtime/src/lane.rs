//! The commands that an accelerator's stream has been given, and that have not ended yet.
//!
//! Such a command is *in flight*. It *lands* when some thread has seen that the stream is past it: one that waits for
//! it or asks about it, or else the lane's watcher. The watcher looks only now and then unless someone is to be told, so
//! that a launch need not wake it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use opencl_sys::*;
use smallvec::SmallVec;

use crate::accelerator::{DeviceMemory, Mark, Outcome, Stream};
use crate::device::Failure;
use crate::process::{self, lock};
use crate::{Command, Error, Event, Queue, error};

const WATCH_INTERVAL: Duration = Duration::from_millis(2);
/// The watcher ends after finding nothing so many times.
const IDLE_WATCHES: u32 = 50;

pub fn device_error(failure: Failure) -> Error {
    error!(CL_OUT_OF_RESOURCES, "{failure}")
}

/// Where a command is given to an accelerator.
pub struct Site<'a> {
    pub queue: &'a Queue,
    pub stream: &'a dyn Stream,
    /// Memory that must not move to the host before the stream has been given the command.
    pub(crate) pins: &'a RefCell<Pins>,
}

pub(crate) type Pins = SmallVec<[Arc<dyn DeviceMemory>; 8]>;

pub(crate) struct Flight {
    pub event: Arc<Event>,
    pub command: Box<dyn Command>,
    pub start: Option<Arc<dyn Mark>>,
    pub end: Option<Arc<dyn Mark>>,
}

pub(crate) struct Lane {
    pub stream: Box<dyn Stream>,
    state: Mutex<State>,
    /// Held while flights land, so that they end in order.
    landing: Mutex<()>,
    wake: Condvar,
}

/// Flights have tickets, which count up from 1.
#[derive(Default)]
struct State {
    flights: VecDeque<Flight>,
    /// The last ticket that has left `flights`, and the last whose end someone is to be told of.
    landed: u64,
    urgent: u64,
    is_watched: bool,
}

impl Lane {
    pub fn new(stream: Box<dyn Stream>) -> Arc<Self> {
        let (state, landing, wake) = Default::default();
        Arc::new(Self { stream, state, landing, wake })
    }

    /// Takes a command that the stream has just been given, and returns its ticket. If it is `marked`, a wait for it
    /// does not include later ones.
    pub fn push(self: &Arc<Self>, mut flight: Flight, marked: bool) -> u64 {
        let mut state = lock(&self.state);
        // A failure comes again when the flight lands.
        flight.end = marked.then(|| self.stream.mark(flight.start.is_some()).ok()).flatten();
        state.flights.push_back(flight);
        if !state.is_watched && !self.stream.is_idle() {
            self.start_watcher(&mut state);
        }
        state.landed + state.flights.len() as u64
    }

    /// If no thread can be started, flights land when the application waits.
    fn start_watcher(self: &Arc<Self>, state: &mut State) {
        let lane = self.clone();
        state.is_watched = process::spawn("weftcl-watcher", move || lane.watch()).is_ok();
    }

    /// Has a flight land as soon as it can.
    pub fn hurry(self: &Arc<Self>, ticket: u64) {
        let mut state = lock(&self.state);
        state.urgent = state.urgent.max(ticket);
        if !state.is_watched {
            self.start_watcher(&mut state);
        }
        self.wake.notify_one();
    }

    /// Waits until the flight with `ticket`, and all before it, have ended.
    pub fn land(&self, ticket: u64) {
        let state = lock(&self.state);
        let (landed, last) = (state.landed, state.landed + state.flights.len() as u64);
        let ticket = ticket.min(last);
        let (reached, outcome) = if ticket <= landed {
            (drop(state), (landed, Ok(()))).1
        } else if self.stream.is_idle() {
            (drop(state), (last, Ok(()))).1
        } else {
            let marked = |at: u64| Some((at, state.flights[(at - landed - 1) as usize].end.clone()?));
            let next = (ticket..=last).find_map(marked);
            drop(state);
            next.map_or_else(|| (last, self.stream.wait()), |(at, mark)| (at, mark.wait()))
        };
        self.end_through(lock(&self.landing), reached, outcome);
    }

    fn mark_last(&self, state: &mut State) -> Outcome<Arc<dyn Mark>> {
        let last = state.flights.back_mut().expect("something is in flight");
        Ok(last.end.insert(self.stream.mark(last.start.is_some())?).clone())
    }

    /// Lands the flights that are known to be done, without waiting.
    pub fn poll(&self) {
        let Ok(landing) = self.landing.try_lock() else { return };
        let mut state = lock(&self.state);
        let last = state.landed + state.flights.len() as u64;
        let unmarked = state.flights.back().is_some_and(|flight| flight.end.is_none());
        let mut failure = unmarked.then(|| self.mark_last(&mut state).err()).flatten();
        let ends = (state.landed + 1..).zip(&state.flights);
        let marks: Vec<_> = ends.filter_map(|(ticket, flight)| Some((ticket, flight.end.clone()?))).collect();
        drop(state);
        let reached =
            marks.partition_point(|(_, mark)| mark.is_reached().map_err(|cause| failure = Some(cause)) == Ok(true));
        match (failure, marks[..reached].last()) {
            (Some(failure), _) => self.end_through(landing, last, Err(failure)),
            (None, Some(&(ticket, _))) => self.end_through(landing, ticket, Ok(())),
            (None, None) => {}
        }
    }

    fn end_through(&self, landing: MutexGuard<()>, ticket: u64, outcome: Outcome) {
        let mut state = lock(&self.state);
        let count = ticket.saturating_sub(state.landed);
        state.landed += count;
        let flights: SmallVec<[Flight; 2]> = state.flights.drain(..count as usize).collect();
        drop(state);
        let failure = flights.first().zip(outcome.err());
        let failure = failure.and_then(|(first, cause)| Some(first.event.queue()?.note_failure(device_error(cause))));
        let end = |Flight { event, command, start, end }| {
            let times = || Some([start?.nanoseconds().ok()?, end?.nanoseconds().ok()?]);
            // Whoever sees the event end may expect the command's memory objects to be destroyed.
            drop(command);
            (event.settle_flight(failure.unwrap_or(CL_COMPLETE), times()), event)
        };
        let endings: SmallVec<[_; 2]> = flights.into_iter().map(end).collect();
        drop(landing);
        endings
            .into_iter()
            .for_each(|(ending, event)| event.announce(ending).into_iter().for_each(crate::executor::submit));
    }

    fn watch(&self) {
        let mut idle = 0;
        loop {
            let state = lock(&self.state);
            let is_calm = |state: &mut State| state.urgent <= state.landed;
            let waited = self.wake.wait_timeout_while(state, WATCH_INTERVAL, is_calm);
            let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
            let (next, is_urgent) = (state.landed + 1, !is_calm(&mut state));
            idle = if state.flights.is_empty() { idle + 1 } else { 0 };
            if idle > IDLE_WATCHES {
                state.is_watched = false;
                return;
            }
            drop(state);
            if is_urgent { self.land(next) } else { self.poll() }
        }
    }
}
