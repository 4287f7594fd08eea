//! The compiled forms of one kernel, and the decision to make another.
//!
//! Each variant keeps the facts that its launches had in common, and the time that they took. When that time would
//! have paid for a compilation, it asks for one: on the best tier, on more facts, or with another plan to race against.
//! Each new set of facts doubles the price of the next, so changing arguments cannot keep the compiler busy.

mod race;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weft_ir::KernelParam;
use weft_ir::launch::{ArgFact, Facts};
use weft_llvm::Effort;
use weft_simd::Plan;

use crate::compile::{Binary, Recipe};
use crate::execute::Timing;
use weft_jit::facts;

use crate::settings::SETTINGS;
use race::Race;

/// Beyond this, the least recently used variant is dropped.
const MOST_VARIANTS: usize = 16;
/// A launch counts for at least this long, so that a kernel that is launched often gets its best code soon.
const LEAST_CREDIT_NANOS: u64 = 50_000;
/// An argument that has had one value in this many launches is likely to keep it.
const STEADY_LAUNCHES: u32 = 4;
/// Code that is made this quickly may be specialised on arguments at first sight, since a wrong guess costs little.
const CHEAP_NANOS: u64 = 40_000_000;
/// A rival of code that took this long would hold a core for much of a short process, and not be ready by its end.
const DEAR_NANOS: u64 = 100_000_000;
/// If a wider plan is this much slower, no other that is as wide is tried.
const CLEAR_LOSS: f64 = 1.15;

/// The work-items that run at once.
fn width(plan: Plan) -> u32 {
    u32::from(plan.lanes) * u32::from(plan.columns) * u32::from(plan.rows)
}

pub struct Variant {
    pub facts: Facts,
    pub tier: Effort,
    pub binary: Arc<Binary>,
    /// The changes that are yet to be raced, the next one last.
    pub rivals: Vec<Rival>,
    race: Option<Race>,
    /// The last launch's signature, and one thread's time for each of its work-items.
    pace: Option<(u64, f64)>,
    usage: Usage,
    last_used: u64,
}

/// A change to a variant's recipe.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Rival {
    Plan(Plan),
    NoStreaming,
}

impl Rival {
    fn applied_to(self, holder: Recipe) -> Recipe {
        match self {
            Self::Plan(plan) => Recipe { plan, ..holder },
            Self::NoStreaming => holder.plan.into(),
        }
    }
}

/// A run of launches.
#[derive(Default)]
struct Usage {
    common: Option<Facts>,
    launches: u32,
    nanos: u64,
}

impl Usage {
    fn add(&mut self, launch: &Facts) {
        facts::include(&mut self.common, launch);
        self.launches = self.launches.saturating_add(1);
    }
}

impl Variant {
    pub fn new(facts: Facts, tier: Effort, binary: Arc<Binary>, rivals: Vec<Rival>) -> Self {
        Self { facts, tier, binary, rivals, race: None, pace: None, usage: Usage::default(), last_used: 0 }
    }
}

/// Code for the best tier that is wanted.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub facts: Facts,
    /// The recipe to race against the variant with these facts. Without one, this is a new variant.
    pub rival: Option<Recipe>,
}

/// The code for one launch.
pub struct Choice {
    pub binary: Arc<Binary>,
    pub tier: Effort,
    pub nanos_per_item: Option<f64>,
}

#[derive(Default)]
pub struct Variants {
    /// The best tier first, and within a tier those with more facts.
    all: Vec<Variant>,
    /// The launches that found nothing on the best tier.
    unserved: Usage,
    /// How many sets of facts the best tier has been compiled for.
    specialisations: u32,
    launches: u64,
    /// The kernel cannot tell how its work-items are grouped.
    ignores_groups: bool,
    /// Code that must stay mapped for its constants, even once it is replaced.
    lenders: Vec<Arc<Binary>>,
    pub wanted: Option<Request>,
    /// A thread is compiling for the best tier.
    pub compiling: bool,
    /// The best tier could not be compiled, and is not tried again.
    pub given_up: bool,
}

impl Variants {
    pub fn iter(&self) -> impl Iterator<Item = &Variant> {
        self.all.iter()
    }

    pub fn find(&self, launch: &Facts) -> Option<&Variant> {
        self.all.iter().find(|variant| facts::covers(&variant.facts, launch))
    }

    pub fn add(&mut self, variant: Variant) {
        if self.all.len() == MOST_VARIANTS
            && let Some(oldest) = (0..self.all.len()).min_by_key(|&index| self.all[index].last_used)
        {
            self.all.remove(oldest);
        }
        self.ignores_groups |= variant.tier == Effort::Quick && variant.binary.compiled.footprint.tiling.is_some();
        self.keep_if_lending(&variant.binary);
        self.all.push(Variant { last_used: self.launches, ..variant });
        self.all
            .sort_by_key(|variant| (variant.tier == Effort::Quick, std::cmp::Reverse(facts::count(&variant.facts))));
    }

    fn keep_if_lending(&mut self, binary: &Arc<Binary>) {
        if binary.compiled.survey.lends_constants {
            self.lenders.push(binary.clone());
        }
    }

    /// Takes in the code that was compiled for `request`, with the rivals of a new variant.
    pub fn fulfil(&mut self, request: Request, binary: Arc<Binary>, rivals: Vec<Rival>) {
        if request.rival.is_none() {
            self.specialisations += 1;
            self.unserved.nanos = 0;
            self.add(Variant::new(request.facts, Effort::Best, binary, rivals));
        } else if let Some(holder) = self.all.iter_mut().find(|v| v.tier == Effort::Best && v.facts == request.facts) {
            holder.rivals.pop();
            holder.race = Some(Race::new(binary.clone()));
            self.keep_if_lending(&binary);
        }
    }

    /// How long the launch would take on one thread, if its code is there and has run something like it.
    pub fn predict(&self, launch: &Facts, signature: u64, items: f64) -> Option<f64> {
        let variant = self.find(launch)?;
        let (survey, (last, nanos_per_item)) = (variant.binary.compiled.survey, variant.pace?);
        let repeats = !survey.has_loops || (last == signature && !survey.synchronises);
        (repeats && !survey.enqueues).then_some(nanos_per_item * items)
    }

    /// Whether there is code for a launch that will come. If not, the next code that is made will cover it.
    pub fn expect(&mut self, launch: &Facts) -> bool {
        let covered = self.find(launch).is_some();
        if !covered {
            facts::include(&mut self.unserved.common, launch);
        }
        covered
    }

    /// The code for a launch that is about to begin, if there is any.
    pub fn choose(&mut self, launch: &Facts, signature: u64) -> Option<Choice> {
        self.launches += 1;
        let variant = self.all.iter_mut().find(|variant| facts::covers(&variant.facts, launch));
        if variant.as_ref().is_none_or(|variant| variant.tier == Effort::Quick) {
            self.unserved.add(launch);
        }
        let variant = variant?;
        variant.last_used = self.launches;
        let race = variant.race.as_ref().filter(|race| race.is_challengers_turn(signature));
        let binary = race.map_or(&variant.binary, |race| &race.challenger).clone();
        Some(Choice { binary, tier: variant.tier, nanos_per_item: variant.pace.map(|(_, nanos)| nanos) })
    }

    /// The facts for quick code that runs `launch`, and whatever else the kernel is likely to meet.
    pub fn quick_facts(&self, launch: &Facts, params: &[KernelParam]) -> Facts {
        let common = self.unserved.common.as_ref().unwrap_or(launch);
        Facts {
            // A launch of one work-item is mostly a self-test, before those of many.
            flat: if common.flat == [true; 3] { [false, true, true] } else { common.flat },
            local_size: None,
            exceeds_caches: false,
            few_items: false,
            ..facts::for_launch(common, launch, params, |_| false)
        }
    }

    /// The facts for the best code that runs `launch`, and the others that have had none.
    pub fn best_facts(&self, launch: &Facts, params: &[KernelParam], price_nanos: u64) -> Facts {
        let trust_values = price_nanos < CHEAP_NANOS || self.unserved.launches >= STEADY_LAUNCHES;
        let keep = |fact: &ArgFact| trust_values || *fact == ArgFact::Disjoint;
        self.relevant(facts::for_launch(self.unserved.common.as_ref().unwrap_or(launch), launch, params, keep))
    }

    fn relevant(&self, facts: Facts) -> Facts {
        Facts { local_size: facts.local_size.filter(|_| !self.ignores_groups), ..facts }
    }

    /// Notes a finished launch. It may leave a request in [`Self::wanted`].
    pub fn record(&mut self, run: &Run, params: &[KernelParam]) -> News {
        let is_challenger =
            |variant: &Variant| variant.race.as_ref().is_some_and(|race| Arc::ptr_eq(&race.challenger, run.binary));
        let Some(index) = self.all.iter().position(|v| Arc::ptr_eq(&v.binary, run.binary) || is_challenger(v)) else {
            return News::None;
        };
        let may_ask =
            self.wanted.is_none() && !self.compiling && !self.given_up && SETTINGS.tier != Some(Effort::Quick);
        let (variant, doublings) = (&mut self.all[index], self.specialisations.min(20));
        let credit = run.timing.wall_nanos.max(LEAST_CREDIT_NANOS);
        variant.pace = Some((run.signature, run.timing.busy_nanos as f64 / run.items));

        if variant.tier == Effort::Quick {
            let price = variant.binary.compiled.survey.price_nanos();
            self.unserved.nanos += credit;
            // One launch says nothing about the next. If it was long, it has asked for itself.
            if may_ask && self.unserved.launches > 1 && self.unserved.nanos >= (price / 4) << doublings.min(4) {
                self.wanted = Some(Request { facts: self.best_facts(run.facts, params, price), rival: None });
                return News::Wanted;
            }
            return News::None;
        }

        let by_challenger = is_challenger(variant);
        if let Some(race) = &mut variant.race {
            let Some(ratio) = race.record(run.signature, by_challenger, run.timing.wall_nanos) else {
                return News::None;
            };
            let [holder, rival] = [&variant.binary, &race.challenger].map(|binary| binary.compiled.recipe);
            weft_jit::dump("times", || format!("; {rival:?} takes {ratio:.2} times as long as {holder:?}"));
            if Race::is_won(ratio) {
                variant.binary = race.challenger.clone();
            } else if ratio > CLEAR_LOSS && width(rival.plan) > width(holder.plan) {
                variant.rivals.retain(|other| !matches!(*other, Rival::Plan(plan) if width(plan) >= width(rival.plan)));
            }
            let recipe = variant.binary.compiled.recipe;
            variant.rivals.retain(|rival| rival.applied_to(recipe) != recipe);
            variant.race = None;
            return News::RaceEnded;
        }

        variant.usage.add(run.facts);
        variant.usage.nanos += credit;
        let price = variant.binary.compiled.compile_nanos;
        let due = if price > DEAR_NANOS { 4 * price } else { price / 4 };
        if !may_ask || variant.usage.nanos < due {
            return News::None;
        }
        if let Some(rival) = variant.rivals.last().filter(|_| self.launches > 2) {
            let rival = Some(rival.applied_to(variant.binary.compiled.recipe));
            self.wanted = Some(Request { facts: variant.facts.clone(), rival });
            variant.usage.nanos = 0;
        } else if variant.usage.launches >= STEADY_LAUNCHES && variant.usage.nanos >= price << doublings {
            let (known, common) = (facts::count(&variant.facts), std::mem::take(&mut variant.usage).common);
            let better = common.map(|common| self.relevant(common)).filter(|common| facts::count(common) > known);
            self.wanted = better.map(|facts| Request { facts, rival: None });
        }
        if self.wanted.is_some() { News::Wanted } else { News::None }
    }
}

/// A finished launch.
pub struct Run<'a> {
    pub binary: &'a Arc<Binary>,
    pub facts: &'a Facts,
    pub signature: u64,
    pub items: f64,
    pub timing: Timing,
}

/// What a launch has led to.
#[derive(PartialEq)]
pub enum News {
    None,
    Wanted,
    RaceEnded,
}

#[cfg(test)]
mod tests;
