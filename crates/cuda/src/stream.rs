//! Streams, and the operations that they run in order.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{self, CUfunc_st, CUmemorytype, CUresult, CUstream, CUstream_st};
use smallvec::SmallVec;
use weft_runtime::accelerator::{self, Area, Mark as _, Outcome};
use weft_runtime::memory::Pitches;
use weft_runtime::process::lock;
use weft_simt::Grid;

use crate::context::Context;
use crate::driver::{Handle, cuda, describe};
use crate::graph::Graph;
use crate::mark::Mark;
use crate::staging;

/// One call to the driver that adds work to a stream.
#[derive(Clone, PartialEq)]
pub enum Operation {
    Launch {
        function: Handle<CUfunc_st>,
        name: Arc<str>,
        grid: Grid,
        local_bytes: u32,
        words: SmallVec<[u64; 16]>,
    },
    /// Copies rows of bytes.
    Copy {
        to: Area,
        from: Area,
        width: usize,
        rows: usize,
    },
    /// Sets rows of elements of one, two or four bytes.
    Set {
        to: Area,
        element: SmallVec<[u8; 4]>,
        width: usize,
        rows: usize,
    },
}

/// A stream of the driver's.
pub struct Line {
    pub context: &'static Context,
    pub handle: Handle<CUstream_st>,
    /// How many operations it has been given, and how many are known to have ended.
    pub issued: AtomicU64,
    pub reached: AtomicU64,
}

impl Line {
    pub fn new(context: &'static Context) -> Outcome<Arc<Self>> {
        let mut handle = Handle::NULL;
        cuda!(context, cuStreamCreate(&mut handle.0, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
        Ok(Arc::new(Self { context, handle, issued: 0.into(), reached: 0.into() }))
    }

    pub fn id(&self) -> usize {
        self.handle.0 as usize
    }

    /// Counts operations that the driver has been given.
    pub fn count(&self, operations: &[Operation]) {
        let ticket = self.issued.fetch_add(1, Ordering::AcqRel) + 1;
        for operation in operations {
            if let Operation::Launch { name, .. } = operation {
                self.context.suspect(self.id(), ticket, name);
            }
        }
    }

    /// Whether the operations up to `ticket` have ended, which `query` asks the driver.
    pub fn is_past(&self, ticket: u64, query: impl FnOnce() -> CUresult) -> Outcome<bool> {
        match self.context.attempt(query)? {
            CUresult::CUDA_SUCCESS => {
                if self.reached.fetch_max(ticket, Ordering::AcqRel) < ticket {
                    self.context.acquit(self.id(), ticket);
                }
                Ok(true)
            }
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            failure => Err(format!("the GPU's work could not be followed: {}", describe(failure))),
        }
    }

    pub fn perform(&self, operation: &Operation) -> Outcome {
        self.pass(operation).map(|()| self.count(std::slice::from_ref(operation)))
    }

    /// Gives the driver an operation.
    pub fn pass(&self, operation: &Operation) -> Outcome {
        let (context, stream) = (self.context, self.handle.0);
        match *operation {
            Operation::Launch {
                function, grid: Grid { blocks: b, threads: t, .. }, local_bytes, ref words, ..
            } => {
                let mut params: SmallVec<[_; 16]> =
                    words.iter().map(|word| std::ptr::from_ref(word).cast_mut().cast()).collect();
                let (params, extra) = (params.as_mut_ptr(), std::ptr::null_mut());
                cuda!(
                    context,
                    cuLaunchKernel(function.0, b[0], b[1], b[2], t[0], t[1], t[2], local_bytes, stream, params, extra)
                )
            }
            Operation::Copy { to, from, width, rows: 1 } => match (to.on_device, from.on_device) {
                (true, true) => cuda!(context, cuMemcpyAsync(to.address as u64, from.address as u64, width, stream)),
                (true, _) => cuda!(context, cuMemcpyHtoDAsync_v2(to.address as u64, from.address as _, width, stream)),
                _ => cuda!(context, cuMemcpyDtoHAsync_v2(to.address as _, from.address as u64, width, stream)),
            },
            Operation::Copy { to, from, width, rows } => {
                let kind = |area: Area| match area.on_device {
                    true => CUmemorytype::CU_MEMORYTYPE_DEVICE,
                    false => CUmemorytype::CU_MEMORYTYPE_HOST,
                };
                let copy = sys::CUDA_MEMCPY2D {
                    srcXInBytes: 0,
                    srcY: 0,
                    srcMemoryType: kind(from),
                    srcHost: from.address as _,
                    srcDevice: from.address as u64,
                    srcArray: std::ptr::null_mut(),
                    srcPitch: from.pitches.row,
                    dstXInBytes: 0,
                    dstY: 0,
                    dstMemoryType: kind(to),
                    dstHost: to.address as _,
                    dstDevice: to.address as u64,
                    dstArray: std::ptr::null_mut(),
                    dstPitch: to.pitches.row,
                    WidthInBytes: width,
                    Height: rows,
                };
                cuda!(context, cuMemcpy2DAsync_v2(&copy, stream))
            }
            Operation::Set { to, ref element, width, rows } => {
                let (at, pitch, count) = (to.address as u64, to.pitches.row, width / element.len());
                match (&element[..], rows) {
                    (&[a], 1) => cuda!(context, cuMemsetD8Async(at, a, count, stream)),
                    (&[a], _) => cuda!(context, cuMemsetD2D8Async(at, pitch, a, count, rows, stream)),
                    (&[a, b], _) => cuda!(context, cuMemsetD16Async(at, u16::from_le_bytes([a, b]), count, stream)),
                    (bytes, _) => {
                        let word = u32::from_le_bytes(bytes.try_into().expect("an element has at most four bytes"));
                        cuda!(context, cuMemsetD32Async(at, word, count, stream))
                    }
                }
            }
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let _ = cuda!(self.context, cuStreamDestroy_v2(self.handle.0));
    }
}

pub struct Stream {
    line: Arc<Line>,
    /// While a batch is put together, the operations that are held back.
    held: Option<Mutex<Vec<Operation>>>,
}

/// The driver takes no longer rows in a copy of several.
const LONGEST_PITCH: usize = i32::MAX as usize;

impl Stream {
    pub fn new(context: &'static Context) -> Outcome<Self> {
        Ok(Self { line: Line::new(context)?, held: None })
    }

    pub fn of(stream: &dyn accelerator::Stream) -> &Self {
        (stream as &dyn Any).downcast_ref().expect("a device is given its own streams")
    }

    pub fn context(&self) -> &'static Context {
        self.line.context
    }

    pub fn handle(&self) -> CUstream {
        self.line.handle.0
    }

    /// Notes work that was given to the driver directly.
    pub fn issued(&self) {
        self.line.count(&[]);
    }

    pub fn push(&self, operation: Operation) -> Outcome {
        let Some(held) = &self.held else { return self.line.perform(&operation) };
        lock(held).push(operation);
        Ok(())
    }

    /// The line, once nothing is held back.
    fn line(&self) -> Outcome<&Arc<Line>> {
        let held = self.held.as_ref().map(|held| std::mem::take(&mut *lock(held)));
        held.iter().flatten().try_for_each(|operation| self.line.perform(operation)).map(|()| &self.line)
    }

    pub fn record(&self, timed: bool) -> Outcome<Mark> {
        Mark::record(self.line()?, timed)
    }

    /// Copies a run of bytes, one side of which is the host's.
    ///
    /// # Safety
    /// As for [`accelerator::Stream::copy`].
    pub unsafe fn copy_run(&self, to: usize, from: usize, length: usize, to_device: bool) -> Outcome {
        let area = |address, on_device| Area { address, pitches: Pitches { row: length, slice: length }, on_device };
        // SAFETY: the caller vouches for both.
        unsafe { accelerator::Stream::copy(self, area(to, to_device), area(from, !to_device), [length, 1, 1]) }
    }

    /// Fills the first `count` runs of `step` bytes from the first, by copies that each double what is done.
    fn spread(&self, to: Area, width: usize, step: usize, count: usize) -> Outcome {
        let at =
            |run: usize| Area { address: to.address + run * step, pitches: Pitches { row: step, ..to.pitches }, ..to };
        let mut done = 1;
        while done < count {
            let runs = if step > LONGEST_PITCH { 1 } else { done.min(count - done) };
            let (width, rows) = if width == step { (runs * width, 1) } else { (width, runs) };
            self.push(Operation::Copy { to: at(done), from: at(0), width, rows })?;
            done += runs;
        }
        Ok(())
    }
}

fn moved(area: Area, row: usize, slice: usize) -> Area {
    Area { address: area.address + row * area.pitches.row + slice * area.pitches.slice, ..area }
}

impl accelerator::Stream for Stream {
    unsafe fn copy(&self, to: Area, from: Area, [width, rows, slices]: [usize; 3]) -> Outcome {
        let with_host = !(to.on_device && from.on_device);
        if with_host && rows * slices == 1 && width >= staging::SMALLEST {
            self.wait()?;
            // SAFETY: the caller vouches for both.
            return unsafe { staging::copy(self.context(), to, from, width) };
        }
        let at_once = if to.pitches.row.max(from.pitches.row) > LONGEST_PITCH { 1 } else { rows };
        if !to.on_device && width * rows * slices <= staging::BOUNCED && rows * slices == 1 {
            // SAFETY: likewise.
            return unsafe { staging::read(self.line()?, to, from, width) };
        } else if !to.on_device {
            // The driver would spin for as long as the stream is busy.
            self.wait()?;
        }
        for (slice, row) in (0..slices).flat_map(|slice| (0..rows).step_by(at_once).map(move |row| (slice, row))) {
            let operation =
                Operation::Copy { to: moved(to, row, slice), from: moved(from, row, slice), width, rows: at_once };
            if with_host { self.line()?.perform(&operation) } else { self.push(operation) }?;
        }
        if to.on_device { Ok(()) } else { self.wait() }
    }

    unsafe fn fill(&self, to: Area, [width, rows, slices]: [usize; 3], pattern: &[u8]) -> Outcome {
        let repeats = |&length: &usize| {
            to.address.is_multiple_of(length)
                && pattern.len().is_multiple_of(length)
                && pattern.chunks(length).all(|part| *part == pattern[..length])
        };
        match [1, 2, 4].into_iter().find(repeats) {
            Some(1) if to.pitches.row <= LONGEST_PITCH || rows == 1 => {
                let set = |slice| Operation::Set { to: moved(to, 0, slice), element: pattern[..1].into(), width, rows };
                return (0..slices).try_for_each(|slice| self.push(set(slice)));
            }
            Some(length) => self.push(Operation::Set { to, element: pattern[..length].into(), width, rows: 1 })?,
            None => {
                /// The driver takes this much from the host without waiting.
                const SEED_BYTES: usize = 16 << 10;
                let seed = pattern.repeat(width.min(SEED_BYTES) / pattern.len());
                let (whole, rest) = (width / seed.len(), width % seed.len());
                for (start, length) in
                    [(0, seed.len()), (width - rest, rest)].into_iter().filter(|&(_, length)| length > 0)
                {
                    // SAFETY: the driver has read memory that is not pinned when it returns.
                    unsafe { self.copy_run(to.address + start, seed.as_ptr() as usize, length, true) }?;
                }
                self.spread(to, seed.len(), seed.len(), whole)?;
            }
        }
        self.spread(to, width, to.pitches.row, rows)?;
        // SAFETY: each slice lies in the caller's area.
        (1..slices).try_for_each(|slice| unsafe { self.copy(moved(to, 0, slice), to, [width, rows, 1]) })
    }

    fn mark(&self, timed: bool) -> Outcome<Arc<dyn accelerator::Mark>> {
        Ok(Arc::new(self.record(timed)?))
    }

    fn is_idle(&self) -> bool {
        self.line.reached.load(Ordering::Acquire) == self.line.issued.load(Ordering::Acquire)
    }

    fn wait(&self) -> Outcome {
        self.line()?;
        if self.is_idle() { Ok(()) } else { self.record(false)?.wait() }
    }

    fn batch(&self, kept: &mut Option<Box<dyn Any + Send>>, work: &mut dyn FnMut(&dyn accelerator::Stream)) -> Outcome {
        let recorder = Self { line: self.line()?.clone(), held: Some(Mutex::default()) };
        work(&recorder);
        let operations = recorder.held.as_ref().map(|held| std::mem::take(&mut *lock(held))).unwrap_or_default();
        let graph = kept.get_or_insert_with(|| Box::new(Graph::new(self.context())));
        graph.downcast_mut::<Graph>().expect("only graphs are kept").run(&self.line, operations)
    }
}
