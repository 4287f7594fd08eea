//! Waits for an event, and sees that it ends.

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use super::Event;
use crate::process::{generation, lock, nanoseconds};
use crate::{Level, error, executor};

impl Event {
    /// Blocks until the event has ended, and returns its status.
    pub fn wait(self: &Arc<Self>) -> i32 {
        if !self.has_ended() {
            self.tend_after_fork();
            self.help();
        }
        let polls = self.queue().is_none_or(|queue| queue.settings.throttle != Level::Low);
        if polls {
            executor::linger(nanoseconds(), || self.has_ended() || self.flight().is_some());
        }
        self.flight().iter().for_each(|(lane, ticket)| lane.land(*ticket));
        if !self.has_ended() {
            let mut state = lock(&self.state);
            state.has_sleepers = true;
            self.hurry();
            drop(self.settled.wait_while(state, |_| !self.has_ended()).unwrap_or_else(PoisonError::into_inner));
        }
        self.status_for_host()
    }

    /// Runs what the event waits for, and then its own command, on this thread, until it meets one that is in other
    /// hands. Unrelated commands are left alone, since they might wait for the caller.
    fn help(self: &Arc<Self>) {
        let mut path: SmallVec<[Arc<Self>; 8]> = SmallVec::from_iter([self.clone()]);
        while let Some(event) = path.pop() {
            if event.has_ended() {
                continue;
            }
            if let Some((lane, ticket)) = event.flight() {
                lane.land(ticket);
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
            if let Some(earlier) = candidate.upgrade().filter(|earlier| !earlier.has_ended())
                && !(earlier.flight().is_some() && self.shares_lane(&earlier))
            {
                lock(&self.state).waits_for.push(candidate);
                return Some(earlier);
            }
        }
    }

    /// Sees that an event from before a `fork` ends in the child, which has none of the parent's threads. Of it and the
    /// commands that it waits for, those that were ready are submitted again, and those that were running fail.
    pub(crate) fn tend_after_fork(self: &Arc<Self>) {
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
}
