//! Runs passes on a module's functions, and carries out what spans several: inlining and the making of variants.

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::launch::{ArgFact, Facts};
use weft_ir::{
    EntitySet, FuncId, Function, Global, GlobalId, Kernel, Linkage, Module, Op, PrimaryMap, SecondaryMap, Value,
};

use crate::analysis::structure::size;
use crate::calls::{Summaries, bottom_up, call_sites, callees};
use crate::context::Context;
use crate::inline::{Policy, Round, inline_calls, waits};
use crate::loops::partial::Walks;
use crate::pure_calls::reuse_calls;
use crate::simplify::simplify;
use crate::variants::{Key, Site, Variant, redirect};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Small functions that are quick to inline later.
    Library,
    Quick,
    Best,
}

/// Is told the name of each pass that has run, and the function that it ran on.
pub type Watcher<'a> = dyn FnMut(&'static str, &Module, FuncId) + 'a;

/// Variants make variants of their own callees only this deep, which bounds the stack.
const DEEPEST_VARIANT: u32 = 8;

struct Knowledge<'a> {
    facts: &'a Facts,
    summaries: Summaries,
    /// The facts about the parameters of variants.
    args: SecondaryMap<FuncId, Vec<ArgFact>>,
}

impl Knowledge<'_> {
    fn context<'c>(
        &'c self,
        globals: &'c PrimaryMap<GlobalId, Global>,
        kernels: &'c [Kernel],
        id: FuncId,
        is_gpu: bool,
    ) -> Context<'c> {
        let kernel = kernels.iter().find(|kernel| kernel.function == id && self.summaries.calls[id] == 0);
        let args = if kernel.is_some() { &self.facts.args } else { &self.args[id] };
        Context { globals, facts: self.facts, args, kernel, pure: &self.summaries.pure, is_gpu }
    }
}

pub struct Driver<'a, 'w> {
    pub module: &'a mut Module,
    pub goal: Goal,
    /// Present if the code is for a GPU's threads, and not for vector lanes.
    pub threads: Option<Walks>,
    pub started: EntitySet<FuncId>,
    pub finished: EntitySet<FuncId>,
    watcher: &'a mut Watcher<'w>,
    knowledge: Knowledge<'a>,
    /// The functions that are ready to be inlined, and their sizes.
    prepared: EntitySet<FuncId>,
    sizes: SecondaryMap<FuncId, usize>,
    variants: FxHashMap<Key, Variant>,
    depth: u32,
}

impl<'a, 'w> Driver<'a, 'w> {
    pub fn new(
        module: &'a mut Module,
        facts: &'a Facts,
        goal: Goal,
        roots: &[FuncId],
        watcher: &'a mut Watcher<'w>,
    ) -> Self {
        let summaries = Summaries::new(module, &bottom_up(module, roots.iter().copied()));
        let knowledge = Knowledge { facts, summaries, args: SecondaryMap::new() };
        let (started, finished, prepared, sizes, variants) = Default::default();
        Self { module, goal, threads: None, started, finished, watcher, knowledge, prepared, sizes, variants, depth: 0 }
    }

    fn context(&self, id: FuncId) -> Context<'_> {
        self.knowledge.context(&self.module.globals, &self.module.kernels, id, self.threads.is_some())
    }

    pub fn run<T>(&mut self, name: &'static str, id: FuncId, pass: impl FnOnce(&mut Function, Context) -> T) -> T {
        let Module { functions, globals, kernels, .. } = &mut *self.module;
        let result = pass(&mut functions[id], self.knowledge.context(globals, kernels, id, self.threads.is_some()));
        (self.watcher)(name, self.module, id);
        result
    }

    pub fn simplify(&mut self, id: FuncId) {
        self.run("simplify", id, simplify);
    }

    /// Runs a pass, and simplifies after it if it says that it changed anything.
    pub fn attempt(
        &mut self,
        name: &'static str,
        id: FuncId,
        pass: impl FnOnce(&mut Function, Context) -> bool,
    ) -> bool {
        let changed = self.run(name, id, pass);
        if changed {
            self.simplify(id);
        }
        changed
    }

    /// Inlines into `root`, preparing callees first, and only those whose calls survive simplification.
    ///
    /// If it `stays` a function, it does not wait for a caller.
    pub fn prepare(&mut self, root: FuncId, stays: bool) {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let stays = stays && id == root;
            if self.prepared.contains(id) && !stays {
                pending.pop();
                continue;
            }
            self.start(id);
            let (before, mut calls) = (pending.len(), callees(&self.module.functions[id]).peekable());
            let has_calls = calls.peek().is_some();
            pending.extend(calls.filter(|&callee| !self.prepared.contains(callee)));
            let round = match waits(&self.module.functions[id]) {
                _ if stays => Round::Final,
                true => Round::TinyOnly,
                false => Round::Early,
            };
            if pending.len() == before && has_calls && self.goal == Goal::Best {
                self.attempt("reuse-calls", id, reuse_calls);
            }
            if pending.len() > before
                || has_calls && (round != Round::TinyOnly && self.share_tables(id) || self.inline_round(id, round))
            {
                continue;
            }
            if self.goal == Goal::Library && self.module.functions[id].linkage != Linkage::Import {
                self.straighten(id);
            }
            self.sum_up(id);
            pending.pop();
        }
    }

    fn sum_up(&mut self, id: FuncId) {
        let function = &self.module.functions[id];
        self.sizes[id] = size(function, &reverse_postorder(function));
        self.knowledge.summaries.update(id, function);
        self.prepared.insert(id);
    }

    /// Inlines what the policy chooses, and says whether that is anything.
    pub fn inline_round(&mut self, id: FuncId, round: Round) -> bool {
        let (functions, summaries) = (&self.module.functions, &self.knowledge.summaries);
        let policy = Policy {
            goal: self.goal,
            round,
            functions,
            summaries,
            sizes: &self.sizes,
            finished: &self.finished,
            context: self.context(id),
        };
        let chosen = policy.choose(&functions[id]);
        if !chosen.is_empty() {
            let inlined = chosen.iter().filter_map(|call| match functions[id][call].op {
                Op::Call(callee) => Some(callee),
                _ => None,
            });
            for callee in inlined {
                self.knowledge.summaries.count_inlined(callee, &self.module.functions[callee]);
            }
            self.inline(id, &chosen);
        }
        !chosen.is_empty()
    }

    pub fn inline(&mut self, id: FuncId, chosen: &EntitySet<Value>) {
        let Module { functions, globals, kernels, .. } = &mut *self.module;
        let mut caller = std::mem::replace(&mut functions[id], Function::new("", Linkage::Import, &[], &[]));
        inline_calls(
            &mut caller,
            functions,
            self.knowledge.context(globals, kernels, id, self.threads.is_some()),
            chosen,
        );
        functions[id] = caller;
        (self.watcher)("inline", self.module, id);
        self.simplify(id);
        self.scalarise(id);
    }

    /// The calls of a function that may go to variants.
    fn sites(&self, id: FuncId, site: impl Fn(&Function, weft_ir::Block, Value) -> Option<Site>) -> Vec<Site> {
        let (functions, summaries) = (&self.module.functions, &self.knowledge.summaries);
        let may_vary = |callee| functions[callee].linkage != Linkage::Import && !summaries.convergent.contains(callee);
        let is_wanted = self.goal != Goal::Library && self.depth < DEEPEST_VARIANT;
        let calls = call_sites(&functions[id], &reverse_postorder(&functions[id])).into_iter();
        calls
            .filter(|&(.., callee)| is_wanted && may_vary(callee))
            .filter_map(|(block, call, _)| site(&functions[id], block, call))
            .collect()
    }

    /// Gives calls that pass the same image format or table one callee that knows it, so that it is folded in once.
    fn share_tables(&mut self, id: FuncId) -> bool {
        let mut sites =
            self.sites(id, |function, block, call| Site::with_constants(function, self.context(id), block, call));
        sites.retain(|site| !self.knowledge.summaries.variants.contains(site.key.callee));
        let mut counts: FxHashMap<Key, u32> = FxHashMap::default();
        sites.iter().for_each(|site| *counts.entry(site.key.clone()).or_default() += 1);
        sites.retain(|site| counts[&site.key] > 1 || self.variants.contains_key(&site.key));
        self.send_to_variants("share-tables", id, sites, false)
    }

    /// Passes private variables by value to the callees that are left.
    pub fn pass_by_value(&mut self, id: FuncId) -> bool {
        let mut sites = self.sites(id, Site::by_value);
        if !sites.is_empty() {
            self.sum_up(id);
            sites.retain(|_| !self.knowledge.summaries.leaky.contains(id));
        }
        self.send_to_variants("pass-by-value", id, sites, true)
    }

    fn send_to_variants(&mut self, name: &'static str, id: FuncId, sites: Vec<Site>, is_final: bool) -> bool {
        let pairs: Vec<(Site, Variant)> = (sites.into_iter())
            .map(|site| {
                let variant = self.variant(&site.key, is_final);
                self.knowledge.summaries.calls[variant.id] += 1;
                (site, variant)
            })
            .collect();
        if !pairs.is_empty() {
            self.run(name, id, |function, _| redirect(function, &pairs));
            self.simplify(id);
            self.scalarise(id);
        }
        !pairs.is_empty()
    }

    /// Finds or makes a variant. One that `is_final` is optimised fully, which shows what it reads and writes.
    fn variant(&mut self, key: &Key, is_final: bool) -> Variant {
        if let Some(variant) = self.variants.get(key) {
            return variant.clone();
        }
        let original = &self.module.functions[key.callee];
        let (own_results, (wrapper, call, args)) = (original.returns.len(), key.wrapper(original));
        let id = self.module.functions.push(wrapper);
        self.knowledge.args[id] = args;
        self.knowledge.summaries.variants.insert(id);
        self.started.insert(id);
        self.depth += 1;
        let mut chosen = EntitySet::new();
        chosen.insert(call);
        self.inline(id, &chosen);
        if is_final {
            self.finish(id);
        } else {
            self.prepare(id, true);
            self.straighten(id);
        }
        self.depth -= 1;
        let variant = Variant::new(id, &mut self.module.functions[id], own_results, is_final);
        self.sum_up(id);
        self.variants.insert(key.clone(), variant.clone());
        variant
    }
}
