//! Replaces calls by copies of their callees, and chooses the calls for which that pays.

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::launch::Facts;
use weft_ir::{
    Args, CastOp, EntitySet, FuncId, Function, Inlining, Linkage, Module, Op, PrimaryMap, SecondaryMap, Space, Value,
};

use crate::analysis::structure::{Structure, size};
use crate::calls::{Summaries, call_sites};
use crate::context::Context;
use crate::copy::{Copier, Region};
use crate::driver::Goal;
use crate::simplify::editor::Editor;
use crate::variants::passes_table;

/// Callees of at most this many instructions cost no more than a call.
const TINY: usize = 12;
const SMALL: usize = 24;
const MODEST: usize = 96;
/// The largest callee that is inlined for speed alone, and the size up to which a caller grows for that.
const LARGE: usize = 600;
const GROWN: usize = 5000;
/// The size up to which a caller grows for calls in loops that pass its variables.
const GROWN_IN_LOOPS: usize = 16_000;
/// A caller of this size takes in only what must be inlined.
const HUGE: usize = 24_000;

/// Inlines the `chosen` calls of `caller`. Their callees must be reducible and free of aliases.
pub fn inline_calls(
    caller: &mut Function,
    functions: &PrimaryMap<FuncId, Function>,
    context: Context,
    chosen: &EntitySet<Value>,
) {
    let mut regions: FxHashMap<FuncId, Region> = FxHashMap::default();
    let blocks = reverse_postorder(caller);
    let mut editor = Editor::new(caller, context, None);
    for block in blocks {
        let data = &mut editor.function[block];
        if !data.insts.iter().any(|&value| chosen.contains(value)) {
            continue;
        }
        let (insts, terminator, span) =
            (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator), data.span);
        editor.block = block;
        let mut results: Option<Args> = None;
        for value in insts {
            let inst = &editor.function[value];
            match inst.op {
                Op::Call(id) if chosen.contains(value) => {
                    let callee = &functions[id];
                    let args: Args = inst.args.iter().map(|&arg| editor.function.resolve(arg)).collect();
                    let region = regions.entry(id).or_insert_with(|| Region::new(callee, reverse_postorder(callee)));
                    let (site, mut copier) = (inst.span, Copier::new(&mut editor, Some(callee)));
                    copier.site = site;
                    results = copier.copy(region, &args);
                    if results.is_none() {
                        editor.block = editor.function.add_block();
                    }
                }
                Op::Result(index) if chosen.contains(inst.args[0]) => {
                    let ty = inst.ty;
                    let result = results.as_ref().map_or_else(|| editor.function.undef(ty), |all| all[index as usize]);
                    editor.function.replace(value, result);
                }
                _ => editor.function[editor.block].insts.push(value),
            }
        }
        let data = &mut editor.function[editor.block];
        (data.terminator, data.span) = (terminator, span);
    }
    editor.function.resolve_aliases();
}

/// Inlines the calls that `choose` accepts, also in what is inlined, and leaves the caller's own code as it is.
///
/// Code that has no place in the user's source gets that of its call.
pub fn inline_plainly(module: &mut Module, id: FuncId, choose: impl Fn(FuncId, &Function) -> bool) {
    let Module { functions, globals, .. } = module;
    let mut caller = std::mem::replace(&mut functions[id], Function::new("", Linkage::Import, &[], &[]));
    let facts = Facts::default();
    let context = Context::plain(globals, &facts);
    loop {
        let mut chosen = EntitySet::new();
        for (_, call, callee) in call_sites(&caller, &reverse_postorder(&caller)) {
            if choose(callee, &functions[callee]) {
                crate::make_reducible(&mut functions[callee]);
                chosen.insert(call);
            }
        }
        if chosen.is_empty() {
            break;
        }
        inline_calls(&mut caller, functions, context, &chosen);
    }
    functions[id] = caller;
}

/// Whether a function waits to be inlined before it takes in its own callees.
///
/// A constant pointer is mostly an image or a table. Once that is known, few of the calls are left.
pub fn waits(function: &Function) -> bool {
    function.params().iter().any(|&param| function[param].ty.space() == Some(Space::Constant))
}

/// Which calls a round of inlining is after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// The caller [`waits`].
    TinyOnly,
    /// The caller may itself be inlined later.
    Early,
    Final,
    /// Those that still pass private addresses, since memory that a callee sees cannot be laid out for lanes.
    PrivateAddresses,
}

pub struct Policy<'a> {
    pub goal: Goal,
    pub round: Round,
    pub functions: &'a PrimaryMap<FuncId, Function>,
    pub summaries: &'a Summaries,
    /// The sizes of the functions that are ready to be inlined.
    pub sizes: &'a SecondaryMap<FuncId, usize>,
    /// The functions that have been through all passes. Their addresses must not be taken apart a second time.
    pub finished: &'a EntitySet<FuncId>,
    pub context: Context<'a>,
}

struct Call {
    inst: Value,
    callee: FuncId,
    is_cold: bool,
    depth: u32,
}

impl Policy<'_> {
    /// The calls of `caller` to inline.
    pub fn choose(&self, caller: &Function) -> EntitySet<Value> {
        let structure = Structure::new(caller);
        let cold = structure.cold_blocks(caller);
        let mut calls = Vec::new();
        for (block, inst, callee) in call_sites(caller, structure.cfg.order()) {
            calls.push(Call { inst, callee, is_cold: cold.contains(block), depth: structure.loops.depth(block) });
        }
        // Calls in loops have first claim on the budget.
        calls.sort_by_key(|call| std::cmp::Reverse(call.depth));
        let (mut chosen, mut grown) = (EntitySet::new(), size(caller, structure.cfg.order()));
        for call in calls.iter().filter(|call| self.functions[call.callee].linkage != Linkage::Import) {
            if self.wants(caller, call, grown + self.sizes[call.callee]) {
                chosen.insert(call.inst);
                grown += self.sizes[call.callee];
            }
        }
        chosen
    }

    /// Whether to inline a call that brings the caller to the size `grown`.
    fn wants(&self, caller: &Function, call: &Call, grown: usize) -> bool {
        let (callee, size, args) = (&self.functions[call.callee], self.sizes[call.callee], &caller[call.inst].args);
        let is_demanded = self.summaries.convergent.contains(call.callee) && self.goal != Goal::Library;
        if is_demanded && self.round != Round::TinyOnly {
            return true;
        }
        let is_private = |&arg: &Value| caller[arg].ty.space() == Some(Space::Private);
        let reveals = args.iter().any(|arg| is_private(arg) || caller[*arg].op == Op::Cast(CastOp::Space));
        let (is_best, is_always) = (self.goal == Goal::Best, callee.inlining == Inlining::Always);
        match self.round {
            _ if callee.inlining == Inlining::Never || self.finished.contains(call.callee) => false,
            _ if size <= TINY + args.len().min(TINY) => true,
            Round::TinyOnly => false,
            _ if self.goal == Goal::Library => is_always || size <= 2 * SMALL && (reveals || !call.is_cold),
            _ if grown > HUGE.max(size + MODEST) => false,
            Round::PrivateAddresses => reveals && !call.is_cold,
            _ if waits(callee)
                && !self.summaries.variants.contains(call.callee)
                && passes_table(caller, self.context, call.inst) =>
            {
                true
            }
            _ if call.is_cold => reveals && size <= MODEST,
            // A large callee is copied once, into the function that stays, and not at each level of a chain.
            _ if self.summaries.calls[call.callee] == 1 => self.round == Round::Final || size <= LARGE,
            _ if !is_best => size <= if reveals || is_always { MODEST } else { SMALL },
            _ if reveals || is_always => size <= LARGE || call.depth > 0 && grown <= GROWN_IN_LOOPS,
            _ => size <= MODEST || size <= LARGE && grown <= GROWN,
        }
    }
}
