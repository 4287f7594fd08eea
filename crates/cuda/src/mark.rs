//! Points in a stream, the waits for them, and their times.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cudarc::driver::sys::{self, CUevent_flags, CUevent_st};
use weft_runtime::accelerator::{self, Mark as _, Outcome};
use weft_runtime::process::{lock, nanoseconds};

use crate::context::Context;
use crate::driver::{Handle, cuda};
use crate::stream::Line;

/// A wait polls for this long. Then it sleeps for a share of the time that has passed, which is all that it can add.
const SPIN_NANOS: u64 = 3_000_000;
const SLEEP_SHARE: u64 = 64;
const LONGEST_SLEEP_NANOS: u64 = 2_000_000;
/// The driver measures intervals as floats, so times are taken from a point that is no older than this.
const ANCHOR_NANOS: u64 = 500_000_000;

#[derive(Default)]
pub struct Marks {
    /// Events that are not in use: those without times, and those with.
    spare: [Mutex<Vec<Handle<CUevent_st>>>; 2],
    /// A mark that was reached at a known time on the host's clock.
    anchor: Mutex<Option<(Arc<Mark>, u64)>>,
}

pub struct Mark {
    line: Arc<Line>,
    event: Handle<CUevent_st>,
    timed: bool,
    /// The operations that the stream had been given before it.
    ticket: u64,
}

impl Mark {
    pub fn record(line: &Arc<Line>, timed: bool) -> Outcome<Self> {
        let context = line.context;
        let mut event = lock(&context.marks.spare[usize::from(timed)]).pop().unwrap_or(Handle::NULL);
        if event.0.is_null() {
            let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
            cuda!(context, cuEventCreate(&mut event.0, flags as u32))?;
        }
        let mark = Self { line: line.clone(), event, timed, ticket: line.issued.load(Ordering::Acquire) };
        cuda!(context, cuEventRecord(event.0, line.handle.0)).map(|()| mark)
    }

    /// The nanoseconds from `earlier` to this. Both are timed, and have been reached.
    pub fn since(&self, earlier: &Self) -> Outcome<f64> {
        let mut milliseconds = 0.0;
        cuda!(self.line.context, cuEventElapsedTime(&mut milliseconds, earlier.event.0, self.event.0))?;
        Ok(f64::from(milliseconds) * 1e6)
    }

    fn anchor(context: &'static Context) -> Outcome<(Arc<Self>, u64)> {
        let mut anchor = lock(&context.marks.anchor);
        if let Some(recent) = anchor.as_ref().filter(|(_, time)| nanoseconds() < time + ANCHOR_NANOS) {
            return Ok(recent.clone());
        }
        // Nothing holds up a new stream.
        let mark = Self::record(&Line::new(context)?, true)?;
        mark.wait()?;
        Ok(anchor.insert((Arc::new(mark), nanoseconds())).clone())
    }
}

impl accelerator::Mark for Mark {
    fn is_reached(&self) -> Outcome<bool> {
        // SAFETY: the event is live.
        self.line.is_past(self.ticket, || unsafe { sys::cuEventQuery(self.event.0) })
    }

    fn wait(&self) -> Outcome {
        let start = nanoseconds();
        while !self.is_reached()? {
            match nanoseconds() - start {
                ..SPIN_NANOS => std::hint::spin_loop(),
                passed => std::thread::sleep(Duration::from_nanos((passed / SLEEP_SHARE).min(LONGEST_SLEEP_NANOS))),
            }
        }
        Ok(())
    }

    fn nanoseconds(&self) -> Outcome<u64> {
        self.wait()?;
        let (anchor, time) = Self::anchor(self.line.context)?;
        Ok(time.saturating_add_signed(self.since(&anchor)? as i64))
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        lock(&self.line.context.marks.spare[usize::from(self.timed)]).push(self.event);
    }
}
