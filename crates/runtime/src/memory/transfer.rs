//! Copies and fills. Every form of them, on buffers, images or the application's memory, works on boxes of bytes.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::residence::copy_now;
use super::{Memory, Pitches, Place, Use};
use crate::accelerator::{Area, DeviceMemory};
use crate::device::Device;
use crate::lane::device_error;
use crate::profile::{self, Described, Route};
use crate::{Command, Context, Queue, Result, Site, check, ensure};

/// Up to here, a transfer takes some tens of microseconds.
const SHORT_BYTES: usize = 1 << 20;
/// Up to here, an accelerator takes the host's bytes without waiting for its stream.
const ISSUED_BYTES: usize = 64 << 10;
/// What starting a row costs, in bytes copied.
const ROW_COST: usize = 64;
/// The share of a large transfer that a thread takes at a time. It is done before another could be woken.
const PIECE_BYTES: usize = 256 << 10;

/// A box of bytes that stays valid as long as the view lives.
#[derive(Clone)]
pub struct View {
    address: usize,
    /// Bytes in a row, rows in a slice, and slices.
    size: [usize; 3],
    pitches: Pitches,
    pub(super) memory: Option<Arc<Memory>>,
}

impl View {
    pub(super) fn of(memory: &Arc<Memory>, address: usize, size: [usize; 3], pitches: Pitches) -> Self {
        Self { address, size, pitches: pitches.or_tight(size), memory: Some(memory.clone()) }
    }

    /// # Safety
    /// The application's memory at `address` holds the box until the command that uses the view has ended.
    pub unsafe fn host(address: usize, size: [usize; 3], pitches: Pitches) -> Self {
        Self { address, size, pitches: pitches.or_tight(size), memory: None }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    pub fn bytes(&self) -> usize {
        self.size.iter().product()
    }

    pub(crate) fn memory(&self) -> Option<&Arc<Memory>> {
        self.memory.as_ref()
    }

    /// The addresses of each row.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.rows()).map(|row| self.row(row)..self.row(row).saturating_add(self.size[0]))
    }

    fn rows(&self) -> usize {
        self.size[1] * self.size[2]
    }

    pub(super) fn row(&self, index: usize) -> usize {
        self.address + index % self.size[1] * self.pitches.row + index / self.size[1] * self.pitches.slice
    }

    fn end(&self) -> usize {
        self.row(self.rows() - 1).saturating_add(self.size[0])
    }

    /// The addresses from its first byte to its last.
    pub(super) fn span(&self) -> Range<usize> {
        self.address..self.end()
    }

    pub(super) fn is_at(&self, place: Place) -> bool {
        self.memory.as_ref().is_none_or(|memory| memory.is_at(place, self.span()))
    }

    /// See [`Memory::acquire`].
    pub(super) fn acquire(&self, place: Place, usage: Use) -> Result<(usize, Option<Arc<dyn DeviceMemory>>)> {
        let Some(memory) = self.memory.as_ref().filter(|memory| memory.moves()) else {
            return Ok((self.address, None));
        };
        // What lies between the rows stays.
        let usage = if usage == Use::Replace && !self.is_contiguous() { Use::Modify } else { usage };
        memory.acquire(place, self.span(), usage)
    }

    /// Whether accelerators work on it directly.
    pub(super) fn is_for_device(&self, context: &Context) -> bool {
        self.memory.is_some() || context.shared_memory.find(self.address).is_some()
    }

    /// Where an accelerator finds it.
    fn area(&self, site: &Site, usage: Use) -> Result<Area> {
        let (address, pin) = self.acquire(site.queue.place(), usage)?;
        site.pins.borrow_mut().extend(pin);
        Ok(Area { address, pitches: self.pitches, on_device: self.is_for_device(&site.queue.context) })
    }

    fn is_contiguous(&self) -> bool {
        self.end() - self.address == self.bytes()
    }

    /// The same bytes as one row. The view must be contiguous.
    fn flatten(&mut self) {
        self.size = [self.bytes(), 1, 1];
    }

    fn layers_as_rows(&mut self) {
        if let [width, 1, layers] = self.size {
            (self.size, self.pitches.row) = ([width, layers, 1], self.pitches.slice);
        }
    }

    fn cost(&self) -> usize {
        self.bytes() + (self.rows() - 1) * ROW_COST
    }

    /// Whether a byte lies in both. Rows ascend in each, so this is a merge.
    fn overlaps(&self, other: &Self) -> bool {
        if self.address.max(other.address) >= self.end().min(other.end()) {
            return false;
        }
        let (mut mine, mut theirs) = (0, 0);
        while mine < self.rows() && theirs < other.rows() {
            if self.row(mine) + self.size[0] <= other.row(theirs) {
                mine += 1;
            } else if other.row(theirs) + other.size[0] <= self.row(mine) {
                theirs += 1;
            } else {
                return true;
            }
        }
        false
    }

    /// Calls `work` with every row's index and the bytes to do in it, on several threads if there is much to do. A row
    /// is only cut at multiples of [`PIECE_BYTES`].
    fn for_each_run(&self, device: &dyn Device, work: impl Fn(usize, Range<usize>) + Sync) {
        let (width, rows) = (self.size[0], self.rows());
        if self.cost() <= PIECE_BYTES {
            (0..rows).for_each(|row| work(row, 0..width));
        } else if width > PIECE_BYTES {
            let pieces = width.div_ceil(PIECE_BYTES);
            device.parallel(rows * pieces, &|task| {
                let start = task % pieces * PIECE_BYTES;
                work(task / pieces, start..width.min(start + PIECE_BYTES));
            });
        } else {
            let each = (PIECE_BYTES / (width + ROW_COST)).max(1);
            device.parallel(rows.div_ceil(each), &|task| {
                (task * each..rows.min((task + 1) * each)).for_each(|row| work(row, 0..width));
            });
        }
    }

    /// Tells the checker that its bytes have values, or as many as those of `source`, which they are a copy of.
    #[inline]
    pub(super) fn note_written(&self, source: Option<&Self>) {
        if check::is_on() && self.bytes() > 0 {
            let run = |row| (self.row(row)..self.row(row) + self.size[0], source.map(|source| source.row(row)));
            check::note_written((0..self.rows()).map(run));
        }
    }

    fn ensure_mutable(&self) -> Result {
        self.memory.as_deref().map_or(Ok(()), Memory::ensure_mutable)
    }
}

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
    pub(super) fn run_in(&self, context: &Context) -> Result {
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

/// Copies bytes on the host. If `streaming`, the destination will not be read soon.
///
/// # Safety
/// As for [`ptr::copy`].
pub unsafe fn copy_bytes(to: usize, from: usize, length: usize, streaming: bool) {
    // SAFETY: the caller vouches for both.
    unsafe { Stores { streaming }.copy(to as *mut u8, from as *const u8, length) }
}

fn overflows_cache(device: &dyn Device, bytes: usize) -> bool {
    bytes as u64 > device.info().cache_bytes.max(SHORT_BYTES as u64)
}

/// Streaming stores bypass the caches, and so never read the destination first. Other threads see them once this is
/// dropped.
struct Stores {
    streaming: bool,
}

impl Stores {
    /// # Safety
    /// As for [`ptr::copy`].
    unsafe fn copy(&self, to: *mut u8, from: *const u8, length: usize) {
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if self.streaming && length >= 4096 {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            const LINE: usize = 64;
            done = to.align_offset(LINE);
            // SAFETY: every access lies within `length`, each streaming store is aligned, and `drop` fences them.
            unsafe {
                ptr::copy(from, to, done);
                while done + LINE <= length {
                    for at in [done, done + 16, done + 32, done + 48] {
                        _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
                    }
                    done += LINE;
                }
            }
        }
        // SAFETY: this is the rest of the caller's range.
        unsafe { ptr::copy(from.add(done), to.add(done), length - done) }
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        if self.streaming {
            crate::process::order_streaming_stores();
        }
    }
}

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
