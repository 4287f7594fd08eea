//! Chooses which commands get a measurement that would be too dear for all.
//!
//! The shorter the commands of a series have lately been, the smaller the chance. Each one that is chosen carries the
//! inverse of its chance as a weight, so that estimates have no bias.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;

/// So many of a series are measured in any case.
const FIRST: u32 = 100;
const GREATEST_WEIGHT: u64 = 64;

/// Series that share an entry only get each other's chances.
static TABLE: [Entry; 4096] = [const { Entry { seen: AtomicU32::new(0), nanos: AtomicU32::new(0) } }; 4096];

struct Entry {
    seen: AtomicU32,
    /// The longest of the recent times.
    nanos: AtomicU32,
}

/// Commands that are likely to take the same time.
#[derive(Clone, Copy)]
pub struct Series(&'static Entry);

impl Series {
    pub fn of(key: impl Hash) -> Self {
        Self(&TABLE[FxBuildHasher.hash_one(key) as usize % TABLE.len()])
    }

    /// The weight of the next command, or 0 to pass it over. None is passed over if they take `worth_nanos`.
    pub fn draw(self, worth_nanos: u64) -> u8 {
        let (seen, nanos) = (self.0.seen.fetch_add(1, Relaxed), self.0.nanos.load(Relaxed));
        if seen < FIRST || nanos == 0 {
            return 1;
        }
        let weight = worth_nanos.div_ceil(nanos.into()).min(GREATEST_WEIGHT);
        // Taking every so many would fall in step with the application's loops.
        if fastrand::Rng::with_seed(seen.into()).u64(..weight) == 0 { weight as u8 } else { 0 }
    }

    pub fn note(self, nanos: u64) {
        let fading = self.0.nanos.load(Relaxed) / 4 * 3;
        self.0.nanos.store(u32::try_from(nanos).unwrap_or(u32::MAX).max(fading).max(1), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of `count` commands with these times were measured, and the estimate of their total over the true one.
    fn sample(name: &str, count: u64, time: impl Fn(u64) -> u64) -> (u64, f64) {
        let (series, mut measured, mut estimate) = (Series::of(name), 0, 0);
        for nanos in (0..count).map(&time) {
            let weight = u64::from(series.draw(400_000));
            if weight > 0 {
                series.note(nanos);
                (measured, estimate) = (measured + 1, estimate + weight * nanos);
            }
        }
        (measured, estimate as f64 / (0..count).map(time).sum::<u64>() as f64)
    }

    #[test]
    fn long_commands_are_all_measured() {
        assert_eq!(sample("long", 1000, |_| 400_000), (1000, 1.0));
    }

    #[test]
    fn few_short_commands_give_a_fair_estimate_of_a_periodic_series() {
        let (measured, ratio) = sample("short", 400_000, |at| if at % 64 == 0 { 40_000 } else { 4_000 });
        assert!(measured < 12_000 && (0.95..1.05).contains(&ratio), "{measured} measured, {ratio} of the total");
    }
}
