//! The order of the passes.

use weft_ir::cfg::{Cfg, reverse_postorder};
use weft_ir::launch::Facts;
use weft_ir::{EntitySet, FuncId, Function, Linkage, Module, PrimaryMap, Type};

use crate::addresses::{canonicalise_addresses, localise_offsets};
use crate::analysis::alias::Aliases;
use crate::analysis::structure::is_header;
use crate::calls::{call_sites, callees, remove_dead_functions};
use crate::compact::compact;
use crate::context::Context;
use crate::dead_code::remove_dead_code;
use crate::driver::{Driver, Goal, Watcher};
use crate::if_conversion::convert_branches;
use crate::inline::Round;
use crate::loops::canonical::shape_loops;
use crate::loops::hoist::{hoist, hoist_arguments};
use crate::loops::partial::{Walks, unroll_walks};
use crate::loops::promote::promote;
use crate::loops::rebase::rebase_loops;
use crate::loops::recurring::carry_results;
use crate::loops::reducible::make_reducible;
use crate::loops::retries::replace_retries;
use crate::loops::rotate::rotate_loops;
use crate::loops::stepping::step_pointers;
use crate::loops::unroll::unroll_loops;
use crate::memory::forward_memory;
use crate::narrowing::narrow_arithmetic;
use crate::reassociate::reassociate;
use crate::simplify::simplify;
use crate::slots::indexing::expand_indices;
use crate::slots::split::split_slots;
use crate::spaces::resolve_spaces;
use crate::store_merging::merge_stores;
use crate::threading::thread_jumps;

/// How much time to spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// Only what brings the first result sooner.
    Quick,
    Best,
}

/// Optimises a module that [`crate::specialise`] has seen with the same facts.
///
/// Functions that no kernel reaches are dropped, and the rest get new ids. All that stay are reducible, and only
/// kernels have barriers and sub-group operations.
pub fn optimise(module: &mut Module, facts: &Facts, effort: Effort) {
    optimise_watched(module, facts, effort, &mut |_, _, _| {});
}

/// [`optimise`], with a look at the code after each pass.
pub fn optimise_watched(module: &mut Module, facts: &Facts, effort: Effort, watcher: &mut Watcher) {
    let goal = if effort == Effort::Best { Goal::Best } else { Goal::Quick };
    optimise_kernels(module, facts, goal, None, watcher);
}

/// [`optimise`] at its best, for a GPU, whose threads each run their work-items with scalar instructions.
pub fn optimise_for_threads(module: &mut Module, facts: &Facts, walks: Walks) {
    optimise_kernels(module, facts, Goal::Best, Some(walks), &mut |_, _, _| {});
}

/// Optimises a kernel again once a device's passes have made it run several work-items, so that those share work.
pub fn optimise_again(module: &mut Module, facts: &Facts) {
    let (id, mut watcher) = (module.kernels[0].function, |_, _: &Module, _| {});
    let mut driver = Driver::new(module, facts, Goal::Best, &[id], &mut watcher);
    driver.threads = Some(Walks { room: 0, ..Walks::IN_LANES });
    driver.run("make-reducible", id, |function, _| make_reducible(function));
    driver.simplify(id);
    driver.flatten(id);
    driver.thin_out_accesses(id);
    if has_loops(&driver.module.functions[id]) {
        driver.run("hoist", id, |function, context| move_out_of_loops(function, context, false));
        driver.simplify(id);
        driver.attempt("carry-results", id, |function, _| carry_results(function));
    }
    driver.run("localise-offsets", id, localise_offsets);
}

/// The last pass for a GPU's threads: it hides how addresses relate.
pub fn step_all_pointers(module: &mut Module, facts: &Facts) {
    let Module { functions, globals, .. } = module;
    let context = Context::plain(globals, facts);
    for function in functions.values_mut().filter(|function| has_loops(function)) {
        step_pointers(function, context);
        remove_dead_code(function, context);
    }
}

fn optimise_kernels(module: &mut Module, facts: &Facts, goal: Goal, threads: Option<Walks>, watcher: &mut Watcher) {
    let mut pending: Vec<FuncId> = module.kernels.iter().map(|kernel| kernel.function).collect();
    let mut driver = Driver::new(module, facts, goal, &pending, watcher);
    driver.threads = threads;
    let mut seen = EntitySet::new();
    while let Some(id) = pending.pop() {
        if driver.module.functions[id].linkage != Linkage::Import && seen.insert(id) {
            driver.finish(id);
            pending.extend(callees(&driver.module.functions[id]));
        }
    }
    remove_dead_functions(module);
}

/// Optimises every function of a library for any launch and target. Functions keep their ids.
pub fn optimise_library(module: &mut Module) {
    let (all, facts, mut watcher) =
        (module.functions.keys().collect::<Vec<_>>(), Facts::default(), |_, _: &Module, _| {});
    let mut driver = Driver::new(module, &facts, Goal::Library, &all, &mut watcher);
    for id in all {
        driver.prepare(id, false);
    }
    module.functions.values_mut().for_each(compact);
}

/// Inlines every call to a defined function that `choose` accepts, also in what is inlined, and simplifies the result.
pub fn inline_into(module: &mut Module, caller: FuncId, mut choose: impl FnMut(FuncId, &Function) -> bool) {
    let (facts, mut watcher) = (Facts::default(), |_, _: &Module, _| {});
    let mut driver = Driver::new(module, &facts, Goal::Quick, &[caller], &mut watcher);
    loop {
        let (functions, mut chosen) = (&driver.module.functions, EntitySet::new());
        let mut sites = call_sites(&functions[caller], &reverse_postorder(&functions[caller]));
        sites.retain(|&(.., id)| functions[id].linkage != Linkage::Import && choose(id, &functions[id]));
        if sites.is_empty() {
            return;
        }
        for (_, call, id) in sites {
            driver.start(id);
            chosen.insert(call);
        }
        driver.inline(caller, &chosen);
    }
}

/// Tidies a function that a device's passes have made. It moves no memory access, and renumbers values and blocks.
pub fn clean_up(function: &mut Function) {
    let (globals, facts) = (PrimaryMap::new(), Facts::default());
    let context = Context::plain(&globals, &facts);
    simplify(function, context);
    if has_loops(function) {
        let structure = shape_loops(function);
        hoist(function, &structure, None, context);
        simplify(function, context);
    }
    localise_offsets(function, context);
    compact(function);
}

fn has_loops(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    cfg.order().iter().any(|&block| is_header(&cfg, block))
}

impl Driver<'_, '_> {
    /// The passes that a function needs before it can be inlined, or sized up for that.
    pub(crate) fn start(&mut self, id: FuncId) {
        if self.module.functions[id].linkage != Linkage::Import && self.started.insert(id) {
            self.run("make-reducible", id, |function, _| make_reducible(function));
            self.simplify(id);
            self.scalarise(id);
        }
    }

    /// Moves variables out of memory. One that held the address of another frees that for the next round.
    pub(crate) fn scalarise(&mut self, id: FuncId) {
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            self.attempt("resolve-spaces", id, |function, _| resolve_spaces(function));
            if !self.attempt("split-slots", id, |function, _| split_slots(function)) {
                break;
            }
        }
    }

    /// Removes the loops and branches that can go. Both free private variables, which is the largest gain of all.
    pub(crate) fn straighten(&mut self, id: FuncId) {
        /// Each round of unrolling takes one level of a nest.
        const ROUNDS: usize = 8;
        let goal = self.goal;
        self.flatten(id);
        if goal == Goal::Best && has_loops(&self.module.functions[id]) {
            self.attempt("replace-retries", id, |function, _| replace_retries(function));
            self.attempt("rotate", id, rotate_loops);
            self.run("rebase", id, rebase_loops);
            self.simplify(id);
        }
        let mut rounds = 0;
        while rounds < ROUNDS
            && has_loops(&self.module.functions[id])
            && self.attempt("unroll", id, |function, context| unroll_loops(function, context, goal))
        {
            self.scalarise(id);
            rounds += 1;
        }
        if goal == Goal::Best && self.attempt("expand-indices", id, expand_indices) {
            self.scalarise(id);
            rounds += 1;
        }
        if rounds > 0 {
            self.flatten(id);
        }
    }

    fn flatten(&mut self, id: FuncId) {
        self.attempt("thread-jumps", id, |function, _| thread_jumps(function));
        if self.attempt("convert-branches", id, convert_branches) {
            self.scalarise(id);
        }
    }

    /// Settles the calls that the first inlining left, now that unrolling has made their arguments constant.
    fn settle_calls(&mut self, id: FuncId) {
        /// Each round inlines one level of calls.
        const ROUNDS: usize = 6;
        for _ in 0..ROUNDS {
            if callees(&self.module.functions[id]).next().is_none() {
                return;
            }
            let by_value = self.pass_by_value(id);
            let inlined = self.goal == Goal::Best && self.inline_round(id, Round::PrivateAddresses);
            if inlined || by_value && self.goal == Goal::Best {
                self.straighten(id);
            }
            if !inlined {
                return;
            }
        }
    }

    /// Fewer accesses let branches go, which brings more accesses together.
    fn thin_out_accesses(&mut self, id: FuncId) {
        const ROUNDS: usize = 4;
        for round in 1..=ROUNDS {
            let forwarded = self.attempt("forward-memory", id, forward_memory) && self.goal == Goal::Best;
            if round == ROUNDS || !self.attempt("merge-stores", id, |function, _| merge_stores(function)) && !forwarded
            {
                break;
            }
            self.flatten(id);
        }
    }

    /// The passes for a function that will be compiled.
    pub(crate) fn finish(&mut self, id: FuncId) {
        if !self.finished.insert(id) {
            return;
        }
        self.prepare(id, true);
        self.attempt("hoist-arguments", id, hoist_arguments);
        self.straighten(id);
        self.settle_calls(id);
        let (is_best, has_loops) = (self.goal == Goal::Best, has_loops(&self.module.functions[id]));
        if is_best && has_loops {
            self.run("hoist", id, |function, context| move_out_of_loops(function, context, true));
            let walks = self.threads.unwrap_or(Walks::IN_LANES);
            self.run("unroll-walks", id, |function, context| unroll_walks(function, context, walks));
            self.simplify(id);
        }
        // Shared bases tell accesses apart, so this comes before the passes over memory.
        self.run("canonicalise-addresses", id, canonicalise_addresses);
        self.thin_out_accesses(id);
        if is_best {
            self.run("reassociate", id, reassociate);
        }
        if is_best && self.threads.is_none() {
            for narrow in [Type::I16, Type::I8] {
                self.attempt("narrow", id, |function, context| narrow_arithmetic(function, context, narrow));
            }
        }
        if has_loops {
            self.run("hoist", id, |function, context| move_out_of_loops(function, context, is_best));
            self.simplify(id);
        }
        self.run("localise-offsets", id, localise_offsets);
    }
}

fn move_out_of_loops(function: &mut Function, context: Context, promotes: bool) {
    let structure = shape_loops(function);
    let aliases = Aliases::new(function, &structure.cfg, context.kernel.is_some());
    hoist(function, &structure, Some(&aliases), context);
    if promotes {
        promote(function, &structure, &aliases, context);
    }
}
