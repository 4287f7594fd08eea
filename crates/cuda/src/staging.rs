//! Copies between the card and ordinary host memory, which the card cannot reach.
//!
//! The driver would pass everything through one thread. Here several threads each fill or empty one pinned buffer of
//! their own while the card works on their other.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use weft_runtime::accelerator::{Area, Mark as _, Outcome};
use weft_runtime::memory::copy_bytes;
use weft_runtime::process::lock;

use crate::context::Context;
use crate::driver::cuda;
use crate::mark::Mark;
use crate::stream::{Line, Operation};

/// Below this, threads cost more than they save.
pub const SMALLEST: usize = 4 << 20;
/// Up to here, a read goes through one pinned buffer.
pub const BOUNCED: usize = 256 << 10;
/// A piece stays in a core's cache between the two copies.
const PIECE: usize = 1 << 20;
/// So many threads fill the bus.
const MOST_THREADS: usize = 10;

/// Those that are not in use. They are never freed.
#[derive(Default)]
pub struct Stagers(Mutex<Vec<Stager>>);

struct Stager {
    line: Arc<Line>,
    /// The address of two pieces of pinned memory.
    pinned: usize,
}

fn with_stager(context: &'static Context, work: impl FnOnce(&Stager) -> Outcome) -> Outcome {
    let spare = lock(&context.stagers.0).pop();
    let stager = spare.map(Ok).unwrap_or_else(|| {
        let (line, mut pinned) = (Line::new(context)?, std::ptr::null_mut());
        cuda!(context, cuMemHostAlloc(&mut pinned, 2 * PIECE, 0)).map(|()| Stager { line, pinned: pinned as usize })
    })?;
    // After a failure the card may still be at work on it.
    work(&stager).map(|()| lock(&context.stagers.0).push(stager))
}

fn start(line: &Arc<Line>, to: Area, from: Area, width: usize) -> Outcome<Mark> {
    line.perform(&Operation::Copy { to, from, width, rows: 1 })?;
    Mark::record(line, false)
}

/// Reads at most [`BOUNCED`] bytes once the earlier work of `line` is done.
///
/// # Safety
/// Both areas have `length` bytes.
pub unsafe fn read(line: &Arc<Line>, to: Area, from: Area, length: usize) -> Outcome {
    with_stager(line.context, |stager| {
        start(line, Area { address: stager.pinned, ..to }, from, length)?.wait()?;
        // SAFETY: the caller vouches for the destination, and the piece is large enough.
        unsafe { copy_bytes(to.address, stager.pinned, length, false) };
        Ok(())
    })
}

/// Copies to or from the host, and returns when that is done.
///
/// # Safety
/// Both areas have `length` bytes.
pub unsafe fn copy(context: &'static Context, to: Area, from: Area, length: usize) -> Outcome {
    let (next, failure) = (AtomicUsize::new(0), Mutex::new(None));
    let pieces = || {
        let starts = std::iter::repeat_with(|| next.fetch_add(PIECE, Ordering::Relaxed));
        starts.take_while(|&offset| offset < length).map(|offset| (offset, PIECE.min(length - offset)))
    };
    let work = |stager: &Stager| {
        let mut busy: [Option<(Mark, usize, usize)>; 2] = [None, None];
        let finish = |half: usize, earlier: Option<(Mark, usize, usize)>| {
            let Some((mark, offset, size)) = earlier else { return Ok(()) };
            mark.wait()?;
            if !to.on_device {
                // SAFETY: the piece lies in the caller's area.
                unsafe { copy_bytes(to.address + offset, stager.pinned + half * PIECE, size, true) };
            }
            Outcome::Ok(())
        };
        let mut half = 0;
        for (offset, size) in pieces() {
            finish(half, busy[half].take())?;
            let (pinned, at) = (stager.pinned + half * PIECE, |area: Area, address| Area { address, ..area });
            let mark = if to.on_device {
                // SAFETY: likewise.
                unsafe { copy_bytes(pinned, from.address + offset, size, false) };
                start(&stager.line, at(to, to.address + offset), at(from, pinned), size)
            } else {
                start(&stager.line, at(to, pinned), at(from, from.address + offset), size)
            };
            busy[half] = Some((mark?, offset, size));
            half ^= 1;
        }
        [half, half ^ 1].into_iter().try_for_each(|half| finish(half, busy[half].take()))
    };
    let threads = (length / (2 * PIECE)).min(MOST_THREADS).min(context.host.info().compute_units as usize);
    context.host.parallel(threads, &|_| {
        if next.load(Ordering::Relaxed) < length
            && let Err(cause) = with_stager(context, work)
        {
            *lock(&failure) = Some(cause);
        }
    });
    lock(&failure).take().map_or(Ok(()), Err)
}
