//! Copies between two views.

use opencl_sys::*;

use super::stores::{Stores, overflows_cache};
use super::{SHORT_BYTES, View};
use crate::accelerator::Area;
use crate::device::Device;
use crate::lane::device_error;
use crate::memory::residence::copy_now;
use crate::memory::{Place, Use};
use crate::profile::{self, Described, Route};
use crate::{Command, Context, Queue, Result, Site, check, ensure};

/// Up to here, an accelerator takes the host's bytes without waiting for its stream.
const ISSUED_BYTES: usize = 64 << 10;

/// A copy between boxes of one size.
pub struct Transfer {
    pub(super) to: View,
    pub(super) from: View,
}

impl Transfer {
    /// A copy between memory objects, or within shared virtual memory.
    pub fn new(to: View, from: View) -> Result<Self> {
        to.ensure_mutable()?;
        ensure!(!to.overlaps(&from), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
        Ok(Self::unchecked(to, from))
    }

    /// A read or a write. The application may name the very memory that an object uses, to bring it up to date.
    pub fn unchecked(mut to: View, mut from: View) -> Self {
        if to.size != from.size {
            // The layers of a 1D array are copied to or from the rows of another image.
            to.layers_as_rows();
            from.layers_as_rows();
        }
        assert_eq!(to.size, from.size);
        if to.is_contiguous() && from.is_contiguous() {
            to.flatten();
            from.flatten();
        }
        Self { to, from }
    }

    /// Writes the application's bytes to a new object. Where the only device is an accelerator, they go straight there.
    pub(in crate::memory) fn run_in(&self, context: &Context) -> Result {
        let Self { to, from } = self;
        let _timer = profile::transfer(|| profile::Transfer { route: Route::Initial, ..self.record(context) });
        if let ([_], [device]) = (&context.devices[..], &context.accelerators[..])
            && let Ok((address, _pin)) = to.acquire(Place(1), Use::Replace)
        {
            let area = |address, view: &View, on_device| Area { address, pitches: view.pitches, on_device };
            // SAFETY: both boxes are views, and the pin keeps the first on the device.
            return unsafe { copy_now(device, area(address, to, true), area(from.address, from, false), to.size) };
        }
        self.run_on(&*context.devices[0].backend)
    }

    fn run_on(&self, device: &dyn Device) -> Result {
        let Self { to, from } = self;
        from.acquire(Place::HOST, Use::Read)?;
        to.acquire(Place::HOST, Use::Replace)?;
        if (to.address, to.pitches) == (from.address, from.pitches) {
            return Ok(());
        }
        to.note_written(Some(from));
        let streaming = overflows_cache(device, 2 * to.bytes());
        to.for_each_run(device, |row, run| {
            let (to, from) = ((to.row(row) + run.start) as *mut u8, (from.row(row) + run.start) as *const u8);
            // SAFETY: both runs lie in their views.
            unsafe { Stores { streaming }.copy(to, from, run.len()) }
        });
        Ok(())
    }
}

impl Command for Transfer {
    fn describe(&self) -> Described<'_> {
        Described::Transfer(self)
    }

    fn is_short(&self, _: &Queue) -> bool {
        self.to.cost() <= SHORT_BYTES && self.to.is_at(Place::HOST) && self.from.is_at(Place::HOST)
    }

    fn run(&self, queue: &Queue) -> Result {
        check::note_view(&queue.context, &self.from, false);
        check::note_view(&queue.context, &self.to, true);
        self.run_on(queue.backend())
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        let (Self { to, from }, context) = (self, &queue.context);
        let is_quick = from.is_for_device(context) || to.bytes() <= ISSUED_BYTES;
        is_quick && to.is_for_device(context) && to.is_at(queue.place()) && from.is_at(queue.place())
    }

    fn issue(&self, site: &Site) -> Result {
        let (Self { to, from }, context) = (self, &site.queue.context);
        // What has moved to the host is read there.
        let is_hosts = !from.is_for_device(context) || !from.is_at(site.queue.place()) && from.is_at(Place::HOST);
        if !to.is_for_device(context) && is_hosts || to.bytes() == 0 {
            site.stream.wait().map_err(device_error)?;
            return self.run(site.queue);
        }
        let (from, to) = (from.area(site, Use::Read)?, to.area(site, Use::Replace)?);
        // SAFETY: the command keeps both views until it has landed.
        unsafe { site.stream.copy(to, from, self.to.size) }.map_err(device_error)
    }
}
