//! The order of the passes.

use weft_ir::cfg::{Cfg, reverse_postorder};
use weft_ir::launch::Facts;
use weft_ir::{EntitySet, FuncId, Function, Linkage, Module, Op, PrimaryMap, SecondaryMap};

use crate::addresses::canonicalise_addresses;
use crate::analysis::alias::Aliases;
use crate::analysis::ranges::is_backward;
use crate::analysis::structure::size;
use crate::calls::{Summaries, bottom_up, callees, remove_dead_functions};
use crate::compact::compact;
use crate::context::Context;
use crate::if_conversion::convert_branches;
use crate::inline::{Policy, inline_calls, waits};
use crate::loops::canonical::shape_loops;
use crate::loops::hoist::hoist;
use crate::loops::promote::promote;
use crate::loops::reducible::make_reducible;
use crate::loops::rotate::rotate_loops;
use crate::loops::unroll::unroll_loops;
use crate::memory::forward_memory;
use crate::reassociate::reassociate;
use crate::simplify::simplify;
use crate::slots::indexing::expand_indices;
use crate::slots::split::split_slots;
use crate::spaces::resolve_spaces;
use crate::threading::thread_jumps;

/// How much time to spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// Only what brings the first result sooner.
    Quick,
    Best,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Small functions that are quick to inline later.
    Library,
    Quick,
    Best,
}

/// Is told the name of each pass that has run, and the function that it ran on.
pub type Watcher<'a> = dyn FnMut(&'static str, &Module, FuncId) + 'a;

/// Optimises a module that [`crate::specialise`] has seen with the same facts.
///
/// Functions that no kernel reaches are dropped, and the rest get new ids. All that stay are reducible.
pub fn optimise(module: &mut Module, facts: &Facts, effort: Effort) {
    optimise_watched(module, facts, effort, &mut |_, _, _| {});
}

/// [`optimise`], with a look at the code after each pass.
pub fn optimise_watched(module: &mut Module, facts: &Facts, effort: Effort, watcher: &mut Watcher) {
    let mut pending: Vec<FuncId> = module.kernels.iter().map(|kernel| kernel.function).collect();
    let goal = if effort == Effort::Best { Goal::Best } else { Goal::Quick };
    let mut driver = Driver::new(module, facts, goal, &pending, watcher);
    let mut finished = EntitySet::new();
    while let Some(id) = pending.pop() {
        if driver.module.functions[id].linkage != Linkage::Import && finished.insert(id) {
            driver.prepare(id, true);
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
        let (functions, mut chosen, mut ids) = (&driver.module.functions, EntitySet::new(), Vec::new());
        for value in functions[caller].reachable_insts() {
            if let Op::Call(id) = functions[caller][value].op
                && functions[id].linkage != Linkage::Import
                && choose(id, &functions[id])
            {
                chosen.insert(value);
                ids.push(id);
            }
        }
        if ids.is_empty() {
            return;
        }
        ids.into_iter().for_each(|id| driver.start(id));
        driver.inline(caller, &chosen);
        driver.scalarise(caller);
    }
}

/// Tidies a function that a device's passes have made. It moves no memory access, and renumbers values and blocks.
pub fn clean_up(function: &mut Function) {
    let (globals, facts, pure) = (PrimaryMap::new(), Facts::default(), EntitySet::new());
    let context = Context { globals: &globals, facts: &facts, kernel: None, pure: &pure };
    simplify(function, context);
    if has_loops(function) {
        let structure = shape_loops(function);
        hoist(function, &structure, None, context);
        simplify(function, context);
    }
    compact(function);
}

fn has_loops(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    cfg.order().iter().any(|&block| function[block].terminator.successors().any(|to| is_backward(&cfg, block, to)))
}

/// Each round of unrolling takes one level of a nest.
const UNROLLING_ROUNDS: usize = 8;

struct Driver<'a, 'w> {
    module: &'a mut Module,
    facts: &'a Facts,
    goal: Goal,
    watcher: &'a mut Watcher<'w>,
    summaries: Summaries,
    started: EntitySet<FuncId>,
    /// The functions that are ready to be inlined, and their sizes.
    prepared: EntitySet<FuncId>,
    sizes: SecondaryMap<FuncId, usize>,
}

impl<'a, 'w> Driver<'a, 'w> {
    fn new(
        module: &'a mut Module,
        facts: &'a Facts,
        goal: Goal,
        roots: &[FuncId],
        watcher: &'a mut Watcher<'w>,
    ) -> Self {
        let summaries = Summaries::new(module, &bottom_up(module, roots.iter().copied()));
        let (started, prepared, sizes) = Default::default();
        Self { module, facts, goal, watcher, summaries, started, prepared, sizes }
    }

    /// Runs one pass, which says whether it changed anything.
    fn run(&mut self, name: &'static str, id: FuncId, pass: impl FnOnce(&mut Function, Context) -> bool) -> bool {
        let Module { functions, globals, kernels, .. } = &mut *self.module;
        let kernel = kernels.iter().find(|kernel| kernel.function == id && self.summaries.calls[id] == 0);
        let changed =
            pass(&mut functions[id], Context { globals, facts: self.facts, kernel, pure: &self.summaries.pure });
        (self.watcher)(name, self.module, id);
        changed
    }

    fn always(&mut self, name: &'static str, id: FuncId, pass: impl FnOnce(&mut Function, Context)) {
        self.run(name, id, |function, context| {
            pass(function, context);
            true
        });
    }

    /// Runs a pass, and simplifies after it if it changed anything.
    fn attempt(&mut self, name: &'static str, id: FuncId, pass: impl FnOnce(&mut Function, Context) -> bool) -> bool {
        let changed = self.run(name, id, pass);
        if changed {
            self.always("simplify", id, simplify);
        }
        changed
    }

    fn start(&mut self, id: FuncId) {
        if self.module.functions[id].linkage != Linkage::Import && self.started.insert(id) {
            self.run("make-reducible", id, |function, _| make_reducible(function));
            self.always("simplify", id, simplify);
            self.scalarise(id);
        }
    }

    /// Moves variables out of memory. One that held the address of another frees that for the next round.
    fn scalarise(&mut self, id: FuncId) {
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            self.attempt("resolve-spaces", id, |function, _| resolve_spaces(function));
            if !self.attempt("split-slots", id, |function, _| split_slots(function)) {
                break;
            }
        }
    }

    /// Inlines into `root`, preparing callees first, and only those whose calls survive simplification.
    fn prepare(&mut self, root: FuncId, is_final: bool) {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let stays = is_final && id == root;
            if self.prepared.contains(id) && !stays {
                pending.pop();
                continue;
            }
            self.start(id);
            let (functions, before) = (&self.module.functions, pending.len());
            let mut calls = callees(&functions[id]).peekable();
            let has_calls = calls.peek().is_some();
            pending.extend(calls.filter(|&callee| !self.prepared.contains(callee)));
            if pending.len() > before {
                continue;
            }
            let policy = Policy {
                goal: self.goal,
                summaries: &self.summaries,
                sizes: &self.sizes,
                waiting: !stays && waits(&functions[id]),
            };
            let chosen = if has_calls { policy.choose(&functions[id], functions) } else { EntitySet::new() };
            if !chosen.is_empty() {
                self.inline(id, &chosen);
                self.scalarise(id);
                continue;
            }
            if self.goal == Goal::Library && functions[id].linkage != Linkage::Import {
                self.straighten(id);
            }
            let function = &self.module.functions[id];
            self.sizes[id] = size(function, &reverse_postorder(function));
            self.prepared.insert(id);
            pending.pop();
        }
    }

    fn inline(&mut self, id: FuncId, chosen: &EntitySet<weft_ir::Value>) {
        let Module { functions, globals, kernels, .. } = &mut *self.module;
        let kernel = kernels.iter().find(|kernel| kernel.function == id && self.summaries.calls[id] == 0);
        let context = Context { globals, facts: self.facts, kernel, pure: &self.summaries.pure };
        let mut caller = std::mem::replace(&mut functions[id], Function::new("", Linkage::Import, &[], &[]));
        inline_calls(&mut caller, functions, context, chosen);
        functions[id] = caller;
        (self.watcher)("inline", self.module, id);
        self.always("simplify", id, simplify);
    }

    /// Removes the loops and branches that can go. Both free private variables, which is the largest gain of all.
    fn straighten(&mut self, id: FuncId) {
        let goal = self.goal;
        self.flatten(id);
        let mut rounds = 0;
        while rounds < UNROLLING_ROUNDS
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

    /// The passes for a function that will be compiled.
    fn finish(&mut self, id: FuncId) {
        self.straighten(id);
        let (is_best, has_loops) = (self.goal == Goal::Best, has_loops(&self.module.functions[id]));
        if is_best && has_loops {
            self.run("rotate", id, rotate_loops);
            self.always("simplify", id, simplify);
        }
        // Shared bases tell accesses apart, so this comes before the passes over memory.
        self.always("canonicalise-addresses", id, canonicalise_addresses);
        if self.attempt("forward-memory", id, forward_memory) && is_best {
            self.flatten(id);
        }
        if is_best {
            self.always("reassociate", id, reassociate);
        }
        if has_loops {
            self.always("hoist", id, |function, context| {
                let structure = shape_loops(function);
                let aliases = Aliases::new(function, &structure.cfg, context.kernel.is_some());
                hoist(function, &structure, Some(&aliases), context);
                if is_best {
                    promote(function, &structure, &aliases, context);
                }
            });
            self.always("simplify", id, simplify);
        }
    }
}
