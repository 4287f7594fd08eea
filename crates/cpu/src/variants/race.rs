//! Times two forms of a kernel on the application's own launches, to keep the faster.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::compile::Binary;

/// A race ends once each kind of launch has run this often on each side, on average, and so much time has passed.
const ENDINGS: [(u32, u64); 3] = [(2, 30_000_000), (4, 2_000_000), (32, 0)];
/// Launches that never repeat cannot be compared.
const MOST_LAUNCHES: u32 = 4096;
/// The share of the holder's time that a challenger must stay under.
const WINNING_SHARE: f64 = 0.98;
/// A challenger is out after one launch that takes this many times as long, if the holder took at least so long.
const ROUT: (u64, u64) = (4, 1_000_000);

pub struct Race {
    pub challenger: Arc<Binary>,
    /// For each signature of a launch, the holder's results and then the challenger's.
    laps: FxHashMap<u64, [Laps; 2]>,
    launches: u32,
    nanos: u64,
}

#[derive(Clone, Copy, Default)]
struct Laps {
    count: u32,
    /// Whatever else the machine does only adds time.
    least_nanos: u64,
}

impl Race {
    pub fn new(challenger: Arc<Binary>) -> Self {
        Self { challenger, laps: FxHashMap::default(), launches: 0, nanos: 0 }
    }

    /// Each side runs twice in a row, so that one of its launches finds the caches as it leaves them itself.
    pub fn is_challengers_turn(&self, signature: u64) -> bool {
        self.laps.get(&signature).is_some_and(|[holder, challenger]| challenger.count / 2 < holder.count / 2)
    }

    /// Gives the challenger's time over the holder's when the race is over.
    pub fn record(&mut self, signature: u64, by_challenger: bool, nanos: u64) -> Option<f64> {
        let sides = self.laps.entry(signature).or_default();
        let holder = sides[0].least_nanos;
        let is_routed = by_challenger && sides[1].count == 0 && nanos > ROUT.0 * holder && holder > ROUT.1;
        let laps = &mut sides[usize::from(by_challenger)];
        laps.least_nanos = if laps.count == 0 { nanos } else { laps.least_nanos.min(nanos) };
        laps.count += 1;
        self.launches += 1;
        self.nanos += nanos;
        let rounds = self.launches / (2 * self.laps.len() as u32);
        let over = ENDINGS.iter().any(|&(least, nanos)| rounds >= least && self.nanos >= nanos);
        (over || is_routed || self.launches >= MOST_LAUNCHES).then(|| {
            let compared = || self.laps.values().filter(|sides| sides.iter().all(|laps| laps.count > 0));
            let [holder, challenger] =
                [0, 1].map(|side| 1 + compared().map(|sides| sides[side].least_nanos).sum::<u64>());
            challenger as f64 / holder as f64
        })
    }

    pub fn is_won(ratio: f64) -> bool {
        ratio < WINNING_SHARE
    }
}
