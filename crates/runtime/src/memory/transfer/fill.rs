//! Fills of a view.

use std::ops::Range;

use smallvec::SmallVec;

use super::stores::{Stores, overflows_cache};
use super::{SHORT_BYTES, View};
use crate::lane::device_error;
use crate::memory::{Place, Use};
use crate::profile::Described;
use crate::{Command, Queue, Result, Site, check};

/// Repeats a pattern along every row of a box.
pub struct Fill {
    pub(super) to: View,
    pattern: SmallVec<[u8; 16]>,
}

impl Fill {
    /// The bytes that are written from one block of repeated patterns, which stays in the nearest cache.
    const BLOCK_BYTES: usize = 8192;

    /// The length of the pattern divides that of a row, and is at most 128.
    pub fn new(mut to: View, pattern: &[u8]) -> Result<Self> {
        to.ensure_mutable()?;
        if to.is_contiguous() {
            to.flatten();
        }
        Ok(Self { to, pattern: pattern.into() })
    }
}

impl Command for Fill {
    fn describe(&self) -> Described<'_> {
        Described::Fill(self)
    }

    fn is_short(&self, _: &Queue) -> bool {
        self.to.cost() <= SHORT_BYTES && self.to.is_at(Place::HOST)
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        self.to.is_for_device(&queue.context) && self.to.is_at(queue.place())
    }

    fn issue(&self, site: &Site) -> Result {
        if !self.to.is_for_device(&site.queue.context) || self.to.bytes() == 0 {
            site.stream.wait().map_err(device_error)?;
            return self.run(site.queue);
        }
        // SAFETY: the command keeps the view until it has landed.
        unsafe { site.stream.fill(self.to.area(site, Use::Replace)?, self.to.size, &self.pattern) }
            .map_err(device_error)
    }

    fn run(&self, queue: &Queue) -> Result {
        let (to, period) = (&self.to, self.pattern.len());
        check::note_view(&queue.context, to, true);
        to.acquire(Place::HOST, Use::Replace)?;
        to.note_written(None);
        let streaming = overflows_cache(queue.backend(), to.bytes());
        // Most fills are with zeros, and processors set a run of one byte faster than they copy.
        if !streaming
            && let [byte, rest @ ..] = &self.pattern[..]
            && rest.iter().all(|other| other == byte)
        {
            // SAFETY: the run lies in the view.
            let set = |row, run: Range<usize>| unsafe {
                ((to.row(row) + run.start) as *mut u8).write_bytes(*byte, run.len())
            };
            to.for_each_run(queue.backend(), set);
            return Ok(());
        }
        let step = Self::BLOCK_BYTES.min(to.size[0]).max(period) / period * period;
        // One more pattern lets a run start at any phase.
        let block = self.pattern.repeat(step / period + 1);
        to.for_each_run(queue.backend(), |row, run| {
            let (from, stores) = (block[run.start % period..].as_ptr(), Stores { streaming });
            for start in run.clone().step_by(step) {
                let (to, length) = ((to.row(row) + start) as *mut u8, step.min(run.end - start));
                // SAFETY: the run lies in the view, and the block has `step` bytes after any phase.
                unsafe { stores.copy(to, from, length) }
            }
        });
        Ok(())
    }
}
