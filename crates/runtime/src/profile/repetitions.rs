//! The latest records of one thread's short commands, in which further ones can be counted.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxBuildHasher;
use weft_journal::Written;

const PLACES: usize = 64;

/// Records from an earlier era are not repeated.
static ERA: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static LATEST: [Cell<Option<(Likeness, u64, Written)>>; PLACES] = const { [const { Cell::new(None) }; PLACES] };
}

/// A hash of all that a command's record says, but for its time.
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct Likeness(u64);

impl Likeness {
    pub fn of(content: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(content))
    }

    pub fn latest(self) -> Option<Written> {
        let (likeness, era, record) = LATEST.with(|all| all[self.0 as usize % PLACES].get())?;
        (likeness == self && era == ERA.load(Ordering::Relaxed)).then_some(record)
    }

    pub fn remember(self, record: Option<Written>) {
        let entry = record.map(|record| (self, ERA.load(Ordering::Relaxed), record));
        LATEST.with(|all| all[self.0 as usize % PLACES].set(entry));
    }

    /// Gives the next command of each likeness a record of its own, on every thread.
    pub fn forget_all() {
        ERA.fetch_add(1, Ordering::Relaxed);
    }
}
