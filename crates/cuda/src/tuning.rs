//! The forms of one kernel, and the choice among them.
//!
//! A plain form knows little about its launches. When those have taken long enough, the kernel is specialised on all
//! that they had in common, under several plans. Each is timed on a few launches, and the quickest stays. What launches
//! have in common only ever shrinks, so changing arguments cannot keep the compiler busy.

use std::sync::Arc;

use weft_ir::KernelParam;
use weft_ir::launch::ArgFact;
use weft_jit::facts;
use weft_runtime::accelerator::Mark as _;
use weft_simt::Traits;

use crate::code::Code;
use crate::mark::Mark;

/// The time on the card that pays for tuning. It doubles with each round.
const HOT_NANOS: f64 = 1_500_000.0;
/// A launch that is shorter than this is all overhead.
const TUNABLE_NANOS: f64 = 8_000.0;
/// A rival runs this often, or only once if that takes long enough to be sure.
const LAPS: u32 = 3;
const SURE_NANOS: f64 = 2_000_000.0;
/// After so many launches that are unlike the one that a race began with, any launch counts.
const PATIENCE: u32 = 32;
/// So many plain forms are made for one group size each.
const SIZED_FORMS: usize = 4;

pub fn covers(known: &Traits, launch: &Traits) -> bool {
    (launch.aligned || !known.aligned)
        && (0..3).all(|dim| known.whole[dim] <= launch.whole[dim])
        && facts::covers(&known.facts, &launch.facts)
}

fn include(common: &mut Option<Traits>, launch: &Traits) {
    let common = common.get_or_insert_with(|| launch.clone());
    facts::narrow(&mut common.facts, &launch.facts);
    common.aligned &= launch.aligned;
    common.whole = [0, 1, 2].map(|dim| common.whole[dim].min(launch.whole[dim]));
}

struct Plain {
    traits: Traits,
    code: Arc<Code>,
    /// What its launches have had in common, how many they were, and their time since the last tuning.
    common: Option<Traits>,
    launches: u64,
    nanos: f64,
    /// The time of one work-item, as last measured, and the launch that is being measured.
    pace: f64,
    lap: Option<Lap>,
}

/// A launch that is being timed.
pub struct Lap {
    pub marks: [Mark; 2],
    pub items: f64,
}

impl Lap {
    /// The time of one work-item, once the launch has ended.
    fn pace(&self) -> Option<f64> {
        let [start, end] = &self.marks;
        end.is_reached().unwrap_or(true).then(|| end.since(start).unwrap_or(f64::INFINITY) / self.items)
    }
}

struct Rival {
    code: Arc<Code>,
    running: Vec<Lap>,
    laps: u32,
    pace: f64,
}

struct Tuned {
    traits: Traits,
    /// Those that lose stay loaded, since the card may still run them.
    rivals: Vec<Rival>,
    best: usize,
    /// The rivals that are still being compiled.
    awaited: usize,
    /// The kind of launch that rivals are timed on, and how many others have come since the last of them.
    signature: u64,
    strangers: u32,
    is_settled: bool,
}

/// Where the time of a launch is wanted.
#[derive(Clone, Copy)]
pub enum Timer {
    Plain(usize),
    Rival(usize, usize),
}

/// What to do about one launch.
pub struct Choice {
    pub code: Arc<Code>,
    pub timer: Option<Timer>,
    /// Rivals with these traits are wanted, for the round with this number.
    pub tune: Option<(usize, Traits)>,
    /// A race has ended.
    pub news: bool,
}

/// A launch, as far as the choice depends on it.
pub struct Occasion<'a> {
    pub traits: &'a Traits,
    pub signature: u64,
    pub items: f64,
}

#[derive(Default)]
pub struct Forms {
    plain: Vec<Plain>,
    tuned: Vec<Tuned>,
    /// What all launches that needed a plain form have had in common.
    missed: Option<Traits>,
}

impl Forms {
    /// The code that a launch is likely to get.
    pub fn find(&self, launch: &Traits) -> Option<&Arc<Code>> {
        let tuned = self.tuned.iter().filter(|tuned| covers(&tuned.traits, launch)).map(|it| &it.rivals[it.best].code);
        tuned.chain(self.plain.iter().filter(|plain| covers(&plain.traits, launch)).map(|plain| &plain.code)).next()
    }

    /// The traits for a new plain form that runs `launch`.
    pub fn plain_traits(&mut self, launch: &Traits, params: &[KernelParam]) -> Traits {
        include(&mut self.missed, launch);
        let common = self.missed.as_ref().expect("it has just been set");
        let mut facts = facts::for_launch(&common.facts, &launch.facts, params, |fact| *fact == ArgFact::Disjoint);
        if self.plain.len() < SIZED_FORMS {
            facts.local_size = launch.facts.local_size;
        }
        Traits { facts, aligned: common.aligned, whole: [0; 3] }
    }

    /// Takes in a plain form, or a tuned one that has won already.
    pub fn add(&mut self, traits: Traits, code: Arc<Code>, has_won: bool) {
        if has_won {
            self.start(traits, code, 0).is_settled = true;
        } else {
            self.plain.push(Plain { traits, code, common: None, launches: 0, nanos: 0.0, pace: 0.0, lap: None });
        }
    }

    fn start(&mut self, traits: Traits, holder: Arc<Code>, signature: u64) -> &mut Tuned {
        let rivals = vec![Rival { code: holder, running: Vec::new(), laps: 0, pace: f64::INFINITY }];
        self.tuned.push_mut(Tuned { traits, rivals, best: 0, awaited: 1, signature, strangers: 0, is_settled: false })
    }

    /// The forms that are worth keeping, each with whether it has won a race.
    pub fn lasting(&self) -> impl Iterator<Item = (&Traits, &Code, bool)> {
        let winners =
            self.tuned.iter().filter(|it| it.is_settled).map(|it| (&it.traits, &*it.rivals[it.best].code, true));
        self.plain.iter().map(|plain| (&plain.traits, &*plain.code, false)).chain(winners)
    }

    /// Says that one compilation of a round has ended, perhaps with a rival, and that so many `more` have begun.
    pub fn deliver(&mut self, round: usize, code: Option<Arc<Code>>, more: usize) {
        let tuned = &mut self.tuned[round];
        tuned.rivals.extend(code.map(|code| Rival { code, running: Vec::new(), laps: 0, pace: f64::INFINITY }));
        tuned.awaited = tuned.awaited + more - 1;
    }

    /// Nothing if no form covers the launch. `fits` rules out code, and `guess` gives the time that code will take.
    pub fn choose(
        &mut self,
        occasion: &Occasion,
        fits: impl Fn(&Code) -> bool,
        guess: impl Fn(&Code) -> f64,
    ) -> Option<Choice> {
        if let Some(round) = self.tuned.iter().position(|tuned| covers(&tuned.traits, occasion.traits)) {
            let tuned = &mut self.tuned[round];
            let was_settled = tuned.is_settled;
            let trial = if was_settled { None } else { tuned.next_trial(occasion, &fits) };
            let code = &tuned.rivals[trial.unwrap_or(tuned.best)].code;
            if fits(code) {
                let timer = trial.map(|rival| Timer::Rival(round, rival));
                return Some(Choice { code: code.clone(), timer, tune: None, news: tuned.is_settled != was_settled });
            }
        }
        let index = self.plain.iter().position(|plain| covers(&plain.traits, occasion.traits))?;
        let (plain, round) = (&mut self.plain[index], self.tuned.len());
        include(&mut plain.common, occasion.traits);
        plain.launches += 1;
        if let Some(pace) = plain.lap.as_ref().and_then(Lap::pace) {
            (plain.pace, plain.lap) = (pace, None);
        }
        let (code, guessed) = (plain.code.clone(), guess(&plain.code));
        let nanos = if plain.pace > 0.0 { plain.pace * occasion.items } else { guessed };
        // Timing a launch costs as much again as making it.
        let is_unsure =
            code.compiled.survey.has_loops || code.compiled.survey.synchronises || guessed > TUNABLE_NANOS / 8.0;
        let is_sampled =
            is_unsure && plain.lap.is_none() && (plain.launches.is_power_of_two() || plain.launches % 256 == 0);
        plain.nanos += if nanos >= TUNABLE_NANOS { nanos } else { 0.0 };
        let is_new = |common: &Traits| self.tuned.iter().all(|tuned| !covers(&tuned.traits, common));
        let is_hot = plain.nanos >= HOT_NANOS * 2f64.powi(round as i32);
        let tune = plain.common.clone().filter(|common| is_hot && is_new(common)).map(|common| (round, common));
        if let Some((_, traits)) = &tune {
            plain.nanos = 0.0;
            self.start(traits.clone(), code.clone(), occasion.signature);
        }
        Some(Choice { code, timer: is_sampled.then_some(Timer::Plain(index)), tune, news: false })
    }

    pub fn time(&mut self, timer: Timer, lap: Lap) {
        match timer {
            Timer::Plain(index) => self.plain[index].lap = Some(lap),
            Timer::Rival(round, rival) => {
                let rival = &mut self.tuned[round].rivals[rival];
                rival.laps += 1;
                rival.running.push(lap);
            }
        }
    }
}

impl Tuned {
    /// Collects the times that have come in, and gives the rival that this launch should time.
    fn next_trial(&mut self, occasion: &Occasion, fits: impl Fn(&Code) -> bool) -> Option<usize> {
        for rival in &mut self.rivals {
            // Whatever else the card does only adds time.
            rival.running.retain(|lap| lap.pace().map(|pace| rival.pace = rival.pace.min(pace)).is_none());
        }
        let quickest = (0..self.rivals.len()).min_by(|&a, &b| self.rivals[a].pace.total_cmp(&self.rivals[b].pace));
        self.best = quickest.expect("the plain form is one of them");
        let is_due = |rival: &Rival| {
            let is_sure = rival.pace.is_finite() && rival.pace * occasion.items >= SURE_NANOS;
            rival.laps < LAPS && !is_sure && fits(&rival.code)
        };
        // The plain form is timed last, when it has something to be compared with.
        let due = (0..self.rivals.len()).rev().filter(|&index| is_due(&self.rivals[index]));
        let due = due.min_by_key(|&index| self.rivals[index].laps);
        self.is_settled =
            self.awaited == 0 && due.is_none() && self.rivals.iter().all(|rival| rival.running.is_empty());
        if self.is_settled {
            self.report(occasion.items);
        }
        let is_alike = occasion.signature == self.signature;
        self.strangers = if is_alike && self.strangers < PATIENCE { 0 } else { self.strangers.saturating_add(1) };
        due.filter(|_| is_alike || self.strangers >= PATIENCE)
    }

    fn report(&self, items: f64) {
        let line = |rival: &Rival| format!("; {:?} takes {:.1} µs", rival.code.compiled.plan, rival.pace * items / 1e3);
        weft_jit::dump("times", || self.rivals.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
}
