//! Vector clocks over commands.
//!
//! Commands are dealt into *chains*, in each of which every command follows the one before. A clock says how far along
//! each chain everything is known to have ended.

/// With more commands than this side by side, some count as ordered. That can hide a conflict, but never invent one.
const MOST_CHAINS: usize = 64;

#[derive(Clone, Default)]
pub struct Clock(Vec<u64>);

/// A command's place in its chain.
#[derive(Clone, Copy)]
pub struct Tick {
    chain: usize,
    number: u64,
}

impl Clock {
    pub fn covers(&self, tick: Tick) -> bool {
        self.0.get(tick.chain).is_some_and(|&number| number >= tick.number)
    }

    pub fn join(&mut self, other: &Self) {
        other.ticks().for_each(|tick| self.add(tick));
    }

    fn add(&mut self, Tick { chain, number }: Tick) {
        self.0.resize(self.0.len().max(chain + 1), 0);
        self.0[chain] = self.0[chain].max(number);
    }

    fn ticks(&self) -> impl Iterator<Item = Tick> {
        self.0.iter().enumerate().map(|(chain, &number)| Tick { chain, number })
    }
}

#[derive(Default)]
pub struct Chains {
    /// The last command of each.
    tips: Clock,
    commands: u64,
}

impl Chains {
    /// Places a command that follows all that `clock` covers, and adds it to that clock.
    pub fn place(&mut self, clock: &mut Clock) -> Tick {
        let (followed, count) = (self.tips.ticks().find(|&tip| clock.covers(tip)), self.tips.0.len());
        let oldest = || self.tips.ticks().min_by_key(|tip| tip.number).filter(|_| count == MOST_CHAINS);
        self.commands += 1;
        let tick = Tick { chain: followed.or_else(oldest).map_or(count, |tip| tip.chain), number: self.commands };
        self.tips.add(tick);
        clock.add(tick);
        tick
    }
}
