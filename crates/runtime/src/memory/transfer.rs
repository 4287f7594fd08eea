//! Copies and fills. Every form of them, on buffers, images or the application's memory, works on boxes of bytes.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::{Memory, Pitches};
use crate::device::Device;
use crate::{Command, Queue, Result, ensure};

/// Up to here, a transfer takes some tens of microseconds.
const SHORT_BYTES: usize = 1 << 20;
/// What starting a row costs, in bytes copied.
const ROW_COST: usize = 64;
/// The share of a large transfer that a thread takes at a time. It is done before another could be woken.
const PIECE_BYTES: usize = 256 << 10;

/// A box of bytes that stays valid as long as the view lives.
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

    fn rows(&self) -> usize {
        self.size[1] * self.size[2]
    }

    fn row(&self, index: usize) -> usize {
        self.address + index % self.size[1] * self.pitches.row + index / self.size[1] * self.pitches.slice
    }

    fn end(&self) -> usize {
        self.row(self.rows() - 1).saturating_add(self.size[0])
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

    fn ensure_mutable(&self) -> Result {
        self.memory.as_deref().map_or(Ok(()), Memory::ensure_mutable)
    }
}

/// A copy between boxes of one size.
pub struct Transfer {
    to: View,
    from: View,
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

    pub(super) fn run_on(&self, device: &dyn Device) {
        let Self { to, from } = self;
        if (to.address, to.pitches) == (from.address, from.pitches) {
            return;
        }
        let streaming = overflows_cache(device, 2 * to.bytes());
        to.for_each_run(device, |row, run| {
            let (to, from) = ((to.row(row) + run.start) as *mut u8, (from.row(row) + run.start) as *const u8);
            // SAFETY: both runs lie in their views.
            unsafe { Stores { streaming }.copy(to, from, run.len()) }
        });
    }
}

impl Command for Transfer {
    fn is_short(&self, _: &Queue) -> bool {
        self.to.cost() <= SHORT_BYTES
    }

    fn run(&self, queue: &Queue) -> Result {
        self.run_on(queue.backend());
        Ok(())
    }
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
        const LINE: usize = 64;
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if self.streaming && length >= 64 * LINE {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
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
        #[cfg(target_arch = "x86_64")]
        if self.streaming {
            // SAFETY: every x86-64 processor has the instruction.
            unsafe { std::arch::x86_64::_mm_sfence() };
        }
    }
}

/// Repeats a pattern along every row of a box.
pub struct Fill {
    to: View,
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
    fn is_short(&self, _: &Queue) -> bool {
        self.to.cost() <= SHORT_BYTES
    }

    fn run(&self, queue: &Queue) -> Result {
        let (to, period) = (&self.to, self.pattern.len());
        let step = Self::BLOCK_BYTES.min(to.size[0]).max(period) / period * period;
        // One more pattern lets a run start at any phase.
        let block = self.pattern.repeat(step / period + 1);
        let streaming = overflows_cache(queue.backend(), to.bytes());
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
