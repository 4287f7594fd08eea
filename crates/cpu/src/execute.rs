//! Runs one launch: shares out its tiles in timed chunks, and moves to better code between them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use weft_ir::launch::NdRange;
use weft_ir::{KernelParam, ParamKind, Space};
use weft_runtime::device::Failure;
use weft_runtime::process::nanoseconds;
use weft_simd::abi::{self, Footprint, Tiling, Worker};

use crate::compile::Binary;
use crate::host::CpuId;
use crate::pool::Pool;
use crate::services::Services;
use crate::thread_state::with_scratch;
use crate::variables::Variables;
use weft_jit::facts::items;
use weft_jit::in_known_state;

/// Less work than this is done sooner than other threads could be told of it.
const WORTH_SHARING_NANOS: f64 = 10_000.0;
/// The time that a chunk aims for: the most at the start of a thread's share, and the least at its end.
const CHUNK_NANOS: Range<f64> = 2_000.0..100_000.0;
/// The same for code that has [`Footprint::has_tallies`].
const TALLYING_CHUNK_NANOS: Range<f64> = 100_000.0..2_000_000.0;
/// Tiles that slow code ends soon, and that the code which replaces it still runs well.
const PROVISIONAL_TILING: Tiling = Tiling { step: [64, 4, 1], largest: [256, 4, 1] };

/// Where a device runs its work.
pub enum Threads {
    Anywhere(usize),
    On(Vec<CpuId>),
}

impl Threads {
    pub fn count(&self) -> usize {
        match self {
            Self::Anywhere(count) => *count,
            Self::On(cpus) => cpus.len(),
        }
    }

    pub fn include_caller(&self) -> bool {
        matches!(self, Self::Anywhere(_))
    }

    /// Runs `task` on up to `most` of the threads.
    pub fn run(&self, most: u64, task: crate::pool::Task) {
        let pool = match self {
            Self::Anywhere(_) => Pool::shared(),
            Self::On(cpus) => Pool::pinned(cpus),
        };
        let threads = self.count().min(most.max(1) as usize);
        match weft_runtime::profile::Tally::current() {
            Some(tally) => pool.run(threads, &|thread| tally.include(|| task(thread))),
            None => pool.run(threads, task),
        }
    }
}

/// A launch's arguments as generated code takes them.
pub struct Arguments {
    words: SmallVec<[u64; 16]>,
    local_bytes: u64,
}

impl Arguments {
    pub fn new(params: &[KernelParam], words: impl Iterator<Item = u64>) -> Self {
        let mut local_bytes = 0;
        let place = |(param, word): (&KernelParam, u64)| match param.kind {
            ParamKind::Pointer(Space::Local) => {
                let end = (local_bytes + word).next_multiple_of(abi::ALIGN);
                std::mem::replace(&mut local_bytes, end)
            }
            _ => word,
        };
        Self { words: params.iter().zip(words).map(place).collect(), local_bytes }
    }
}

/// The source of better code for a launch that has begun on the quick tier.
pub trait Improve: Sync {
    /// About how long [`Self::better`] takes.
    fn price_nanos(&self) -> u64;

    fn better(&self) -> Option<Arc<Binary>>;
}

pub struct Execution<'a> {
    pub threads: &'a Threads,
    pub range: &'a NdRange,
    pub arguments: Arguments,
    pub variables: &'a Variables,
    pub services: &'a Services<'a>,
    pub binary: &'a Arc<Binary>,
    /// One thread's time for a work-item in an earlier launch.
    pub nanos_per_item: Option<f64>,
    pub improve: Option<&'a dyn Improve>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub wall_nanos: u64,
    /// The sum over all threads.
    pub busy_nanos: u64,
}

impl Execution<'_> {
    /// Gives the launch's times, unless it moved to other code.
    ///
    /// # Safety
    /// The arguments are valid, and fit the facts of `binary` and of any better one.
    pub unsafe fn run(&self) -> Result<Option<Timing>, Failure> {
        let (started, compiled) = (nanoseconds(), &self.binary.compiled);
        let expected = self.nanos_per_item.map(|nanos| nanos * items(self.range));
        let begin_alone = self.threads.include_caller() && expected.is_none_or(|nanos| nanos < WORTH_SHARING_NANOS);
        let surely_short = begin_alone && expected.is_some() && !compiled.survey.has_loops;
        let threads = if surely_short { 0 } else { self.threads.count() };
        let mut footprint = compiled.footprint;
        if self.improve.is_some() && !surely_short {
            footprint = Footprint { tiling: footprint.tiling.and(Some(PROVISIONAL_TILING)), ..footprint };
        }
        let (words, variables) = (self.arguments.words.as_ptr() as u64, self.variables.table());
        let launch = abi::Launch::new(self.range, &footprint, threads, words, variables);
        let tiles = launch.tile_count();
        if surely_short {
            // SAFETY: the caller vouches for the launch.
            let run = |worker: &Worker| unsafe { self.binary.run(&launch, worker, 0, tiles) };
            in_known_state(|| self.with_worker(self.binary, &launch, run))?;
            let wall_nanos = nanoseconds() - started;
            return Ok(Some(Timing { wall_nanos, busy_nanos: wall_nanos }));
        }
        let shared = Shared {
            execution: self,
            launch,
            shares: Shares::new(tiles, threads as u64),
            nanos_per_tile: expected.map(|nanos| nanos / tiles as f64),
            busy_nanos: AtomicU64::new(0),
            improving: AtomicBool::new(false),
            better: OnceLock::new(),
            failure: OnceLock::new(),
        };
        // Workers that find nothing to do cost little, unlike a long first tile that holds them all up.
        if begin_alone && (expected.is_some() || compiled.survey.work * items(self.range) < 4.0 * WORTH_SHARING_NANOS) {
            shared.take_part(0, threads > 1);
        }
        if shared.shares.left() > 0 {
            self.threads.run(shared.shares.left(), &|thread| shared.take_part(thread, false));
        }
        let timing = Timing { wall_nanos: nanoseconds() - started, busy_nanos: shared.busy_nanos.into_inner() };
        shared.failure.into_inner().map_or(Ok((!shared.improving.into_inner()).then_some(timing)), Err)
    }

    fn with_worker<R>(
        &self,
        binary: &Binary,
        launch: &abi::Launch,
        body: impl FnOnce(&Worker) -> R,
    ) -> Result<R, Failure> {
        let footprint = &binary.compiled.footprint;
        let context = std::ptr::from_ref(self.services) as u64;
        with_scratch(footprint.local + self.arguments.local_bytes, footprint.private_bytes(launch), context, |worker| {
            let result = body(worker);
            weft_runtime::process::order_streaming_stores();
            result
        })
    }
}

/// The tiles of a launch, in one run for each thread. A thread keeps to its own while that lasts, and so meets the data
/// that its caches hold from the last launch.
struct Shares(SmallVec<[Share; 4]>);

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Share {
    fn left(&self) -> u64 {
        self.end.saturating_sub(self.next.load(Relaxed))
    }
}

impl Shares {
    fn new(tiles: u64, threads: u64) -> Self {
        let count = threads.min(tiles);
        let start = |index: u64| tiles / count * index + index.min(tiles % count);
        Self((0..count).map(|index| Share { next: AtomicU64::new(start(index)), end: start(index + 1) }).collect())
    }

    fn left(&self) -> u64 {
        self.0.iter().map(Share::left).sum()
    }

    /// Takes half of what is left in the share `at`, or in the next that has any, within `sizes`.
    fn take(&self, at: &mut usize, sizes: Range<u64>) -> Option<Range<u64>> {
        for _ in 0..self.0.len() {
            let share = &self.0[*at % self.0.len()];
            let left = share.left();
            if left > 0 {
                let count = (left / 2).min(sizes.end).max(sizes.start).clamp(1, left);
                let first = share.next.fetch_add(count, Relaxed);
                if first < share.end {
                    return Some(first..share.end.min(first + count));
                }
            }
            *at += 1;
        }
        None
    }
}

/// What the threads of a launch have in common.
struct Shared<'a> {
    execution: &'a Execution<'a>,
    launch: abi::Launch,
    shares: Shares,
    nanos_per_tile: Option<f64>,
    busy_nanos: AtomicU64,
    /// A thread has gone to get better code.
    improving: AtomicBool,
    better: OnceLock<Arc<Binary>>,
    failure: OnceLock<Failure>,
}

/// Why a thread stopped running chunks.
#[derive(PartialEq)]
enum Stop {
    Done,
    WantsHelp,
    WantsBetterCode,
    FoundBetterCode,
}

impl Shared<'_> {
    /// Runs chunks until none is left or, if `alone`, until the rest prove worth sharing.
    fn take_part(&self, mut share: usize, alone: bool) {
        in_known_state(|| {
            while self.failure.get().is_none() {
                let better = self.better.get();
                let binary = better.unwrap_or(self.execution.binary);
                let run = |worker: &Worker| self.run_chunks(binary, better.is_none(), worker, &mut share, alone);
                match self.execution.with_worker(binary, &self.launch, run) {
                    Ok(Stop::Done | Stop::WantsHelp) => return,
                    Ok(Stop::WantsBetterCode) => self.fetch_better_code(),
                    Ok(Stop::FoundBetterCode) => {}
                    Err(failure) => _ = self.failure.set(failure),
                }
            }
        });
    }

    fn fetch_better_code(&self) {
        // Code that also serves other launches may see groups where this launch's does not, and cannot run its tiles.
        let sees_groups = |binary: &Binary| binary.compiled.footprint.tiling.is_none();
        let better = self.execution.improve.and_then(Improve::better);
        if let Some(better) = better.filter(|better| sees_groups(self.execution.binary) || !sees_groups(better)) {
            self.better.get_or_init(|| better);
        }
    }

    fn run_chunks(&self, binary: &Binary, is_first: bool, worker: &Worker, share: &mut usize, alone: bool) -> Stop {
        let threads = self.execution.threads.count();
        let improve = self.execution.improve.filter(|_| is_first);
        // Where work-items loop, the last launch may say little about this one.
        let smallest_share = if binary.compiled.survey.has_loops { 4 * threads as u64 } else { 1 };
        let least = self.launch.tile_count() / smallest_share;
        let aim =
            if binary.compiled.footprint.has_tallies && improve.is_none() { TALLYING_CHUNK_NANOS } else { CHUNK_NANOS };
        let mut nanos_per_tile = self.nanos_per_tile.filter(|_| is_first);
        let started = nanoseconds();
        let (mut now, mut done) = (started, 0);
        let stop = loop {
            let tiles_in = |nanos: f64| nanos_per_tile.map_or(1, |each| (nanos / each) as u64);
            let Some(chunk) = self.shares.take(share, tiles_in(aim.start).min(least)..tiles_in(aim.end)) else {
                break Stop::Done;
            };
            // SAFETY: `Execution::run`'s caller vouches for the launch, and the worker was made for this code.
            unsafe { binary.run(&self.launch, worker, chunk.start, chunk.end) };
            let before = std::mem::replace(&mut now, nanoseconds());
            let latest = (now - before).max(1) as f64 / (chunk.end - chunk.start) as f64;
            done += chunk.end - chunk.start;
            // One cheap tile must not lead to a huge chunk, nor one page fault to a compilation.
            let average = (now - started) as f64 / done as f64;
            nanos_per_tile = Some(latest.max(average));
            let remaining = || self.shares.left() as f64 * latest.min(average);
            if alone && remaining() > WORTH_SHARING_NANOS {
                break Stop::WantsHelp;
            }
            if let Some(improve) = improve {
                if self.better.get().is_some() {
                    break Stop::FoundBetterCode;
                }
                let price = improve.price_nanos();
                let pays = now - started > price / 32 && remaining() / threads as f64 > price as f64;
                if pays && !alone && !self.improving.swap(true, Relaxed) {
                    break Stop::WantsBetterCode;
                }
            }
        };
        self.busy_nanos.fetch_add(now - started, Relaxed);
        stop
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_thread_is_given_every_tile_once() {
        for (tiles, threads, first) in [(1, 4, 3), (7, 3, 1), (1000, 16, 40), (97, 1, 0)] {
            let (shares, mut at) = (Shares::new(tiles, threads), first);
            let mut taken: Vec<_> = std::iter::from_fn(|| shares.take(&mut at, 2..9)).flatten().collect();
            taken.sort_unstable();
            assert!(taken.into_iter().eq(0..tiles));
        }
    }
}
