//! Runs the command of an event that is ready, or puts it in flight.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use opencl_sys::*;

use super::{DEPENDENCY_FAILED, Ending, Event, Events, notify};
use crate::error::catch_panic;
use crate::lane::{Flight, Lane, Site, device_error};
use crate::process::lock;
use crate::{Command, Queue};

impl Event {
    /// Runs a ready event's command unless another thread has claimed it, and returns the events that this makes ready.
    #[must_use]
    pub(crate) fn try_run(self: &Arc<Self>) -> Option<Events> {
        let queue = self.queue().filter(|_| self.claim())?;
        let command = lock(&self.state).command.take()?;
        let mut status = DEPENDENCY_FAILED;
        if !self.doomed.load(Ordering::Relaxed) {
            self.stamp(CL_SUBMITTED);
            if queue.profiles() {
                // Any failure here comes again when the command runs.
                let _ = catch_panic(|| command.prepare(queue));
            }
            if let Some(lane) = &self.lane {
                return Some(self.issue(queue, lane, command));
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

    /// Puts the command in flight, and returns the events that this makes ready.
    fn issue(self: &Arc<Self>, queue: &Queue, lane: &Arc<Lane>, command: Box<dyn Command>) -> Events {
        let callbacks = self.advance(&mut lock(&self.state), CL_SUBMITTED);
        notify(callbacks, CL_SUBMITTED);
        let (stream, pins) = (&*lane.stream, Default::default());
        let start = catch_panic(|| {
            let start =
                (self.is_known && queue.profiles()).then(|| stream.mark(true)).transpose().map_err(device_error)?;
            command.issue(&Site { queue, stream, pins: &pins }).map(|()| start)
        });
        drop(pins);
        let start = match start {
            Ok(start) => start,
            Err(error) => {
                // The stream may have some of the command's work, which needs its memory.
                let _ = stream.wait();
                lane.land(u64::MAX);
                drop(command);
                return self.end(queue.note_failure(error));
            }
        };
        let is_marked = start.is_some() || self.is_known && !stream.is_idle();
        let ticket = lane.push(Flight { event: self.clone(), command, start, end: None }, is_marked);
        let mut state = lock(&self.state);
        self.ticket.store(ticket, Ordering::Release);
        let followers = state.dependants.drain_filter(|dependant| self.shares_lane(dependant));
        let ready = followers.filter(|follower| follower.unblock()).collect();
        let is_awaited = state.has_sleepers || !state.dependants.is_empty() || !state.callbacks.is_empty();
        drop(state);
        if stream.is_idle() {
            lane.land(ticket);
        } else if is_awaited {
            self.hurry();
        }
        ready
    }

    /// The first half of the end of a command that was in flight from one of the device's `times` to the other.
    pub(crate) fn settle_flight(&self, status: i32, times: Option<[u64; 2]>) -> Ending {
        if let Some([start, end]) = times {
            // The two clocks agree only within microseconds.
            let running = start.max(self.times[CL_SUBMITTED as usize].load(Ordering::Relaxed));
            self.times[CL_RUNNING as usize].store(running, Ordering::Relaxed);
            self.times[CL_COMPLETE as usize].store(end.max(running + 1), Ordering::Relaxed);
        }
        self.settle(status)
    }
}
