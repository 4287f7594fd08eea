//! Copies and fills. Every form of them, on buffers, images or the application's memory, works on boxes of bytes.

mod copy;
mod fill;
mod records;
mod stores;

use std::ops::Range;
use std::sync::Arc;

pub use copy::Transfer;
pub use fill::Fill;
pub use stores::copy_bytes;

use super::{Memory, Pitches, Place, Use};
use crate::accelerator::{Area, DeviceMemory};
use crate::device::Device;
use crate::{Context, Result, Site, check};

/// Up to here, a transfer takes some tens of microseconds.
const SHORT_BYTES: usize = 1 << 20;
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
    memory: Option<Arc<Memory>>,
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
            check::note_written(self.runs().enumerate().map(|(row, run)| (run, source.map(|source| source.row(row)))));
        }
    }

    fn ensure_mutable(&self) -> Result {
        self.memory.as_deref().map_or(Ok(()), Memory::ensure_mutable)
    }
}
