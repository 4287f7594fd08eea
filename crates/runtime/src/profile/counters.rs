//! The processor's own counters, for the threads that run a launch.

use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use perf_event_open_sys::bindings::*;
use weft_journal::profile::Counts;

use crate::process::{generation, lock};

/// In the order of [`Counts`].
const EVENTS: [u32; 4] =
    [PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES];
/// Each counter takes one of the application's file descriptors. Some of the threads are enough for ratios.
const MOST_THREADS: usize = 16;

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// This thread's counters, and the [`generation`] of the process in which it opened them.
    static COUNTERS: RefCell<Option<(u64, Option<Counters>)>> = const { RefCell::new(None) };
    /// The tally that this thread has opened, and has not closed yet.
    static OPEN: RefCell<Option<Tally>> = const { RefCell::new(None) };
}

/// Counters of one thread's work outside the system's kernel. They run together, or not at all.
struct Counters(Vec<File>);

impl Counters {
    fn open() -> Option<Self> {
        let (is_welcome, mut counters) = (THREADS.fetch_add(1, Ordering::Relaxed) < MOST_THREADS, Self(Vec::new()));
        for event in is_welcome.then_some(EVENTS)? {
            let mut attributes = perf_event_attr {
                size: size_of::<perf_event_attr>() as u32,
                type_: PERF_TYPE_HARDWARE,
                config: event.into(),
                read_format: PERF_FORMAT_GROUP.into(),
                ..Default::default()
            };
            attributes.set_exclude_kernel(1);
            attributes.set_exclude_hv(1);
            let (leader, flags) = (counters.0.first().map_or(-1, File::as_raw_fd), PERF_FLAG_FD_CLOEXEC.into());
            // SAFETY: the attributes have the size that they state, and a result that is not negative is a new file.
            counters.0.push(unsafe {
                let file = perf_event_open_sys::perf_event_open(&mut attributes, 0, -1, leader, flags);
                (file >= 0).then(|| File::from_raw_fd(file))?
            });
        }
        Some(counters)
    }

    /// The counts of the calling thread so far.
    fn read() -> Option<Counts> {
        let read = |state: &RefCell<Option<(u64, Option<Self>)>>| {
            let mut state = state.borrow_mut();
            state.take_if(|(opened_in, _)| *opened_in != generation());
            let mut leader = &state.get_or_insert_with(|| (generation(), Self::open())).1.as_ref()?.0[0];
            // Their number comes first.
            let mut words = [[0; 8]; 1 + EVENTS.len()];
            leader.read_exact(words.as_flattened_mut()).ok()?;
            let [_, counts @ ..] = words;
            Some(counts.map(u64::from_ne_bytes))
        };
        COUNTERS.try_with(read).ok()?
    }
}

impl Drop for Counters {
    fn drop(&mut self) {
        THREADS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The counts of all threads for one launch.
#[derive(Clone, Default)]
pub struct Tally(Arc<Mutex<Counts>>);

/// The share of the thread that runs the command.
pub(super) struct Opened(Tally, Option<Counts>);

impl Tally {
    /// Whether the system has the counters, and lets us use them.
    pub(super) fn is_possible() -> bool {
        static IS_POSSIBLE: LazyLock<bool> = LazyLock::new(|| Counters::read().is_some());
        *IS_POSSIBLE
    }

    pub(super) fn open() -> Opened {
        let tally = Self::default();
        let _ = OPEN.try_with(|open| open.replace(Some(tally.clone())));
        Opened(tally, Counters::read())
    }

    /// The tally of the launch that this thread runs, if it is counted.
    #[inline]
    pub fn current() -> Option<Self> {
        super::is_on().then(|| OPEN.try_with(|open| open.borrow().clone()).ok()?)?
    }

    /// Runs a part of the launch on any thread.
    pub fn include(&self, part: impl FnOnce()) {
        let before = Self::current().map_or_else(Counters::read, |_counted_as_a_whole| None);
        part();
        self.add_since(before);
    }

    fn add_since(&self, before: Option<Counts>) {
        let Some((before, after)) = before.and_then(|before| Some((before, Counters::read()?))) else { return };
        let mut sums = lock(&self.0);
        *sums = std::array::from_fn(|at| sums[at] + after[at].saturating_sub(before[at]));
    }
}

impl Opened {
    pub fn close(self) -> Counts {
        self.0.add_since(self.1);
        let _ = OPEN.try_with(RefCell::take);
        *lock(&self.0.0)
    }
}
