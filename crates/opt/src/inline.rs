//! Replaces calls by copies of their callees, and chooses the calls for which that pays.

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::{
    Args, CastOp, EntitySet, FuncId, Function, Inlining, Linkage, Op, PrimaryMap, SecondaryMap, Space, Value,
};

use crate::analysis::structure::{Structure, size};
use crate::calls::Summaries;
use crate::context::Context;
use crate::copy::{Copier, Region};
use crate::pipeline::Goal;
use crate::simplify::editor::Editor;

/// Callees of at most this many instructions cost no more than a call.
const TINY: usize = 12;
const SMALL: usize = 48;
/// The largest callee that is inlined for speed alone, and the size up to which a caller grows for that.
const LARGE: usize = 600;
const GROWN: usize = 3000;
/// A caller of this size takes in only what must be inlined, or what leaves no copy behind.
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
                    results = Copier::new(&mut editor, Some(callee)).copy(region, &args);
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

/// Whether a function waits to be inlined before it takes in its own callees.
///
/// A constant pointer is mostly an image or a table. Once that is known, few of the calls are left.
pub fn waits(function: &Function) -> bool {
    function.params().iter().any(|&param| function[param].ty.space() == Some(Space::Constant))
}

pub struct Policy<'a> {
    pub goal: Goal,
    pub summaries: &'a Summaries,
    /// The sizes of the functions that are ready to be inlined.
    pub sizes: &'a SecondaryMap<FuncId, usize>,
    /// Only tiny callees are wanted for now.
    pub waiting: bool,
}

impl Policy<'_> {
    /// The calls of `caller` to inline.
    pub fn choose(&self, caller: &Function, functions: &PrimaryMap<FuncId, Function>) -> EntitySet<Value> {
        let structure = Structure::new(caller);
        let cold = structure.cold_blocks(caller);
        let mut calls = Vec::new();
        for &block in structure.cfg.order() {
            let own = caller[block].insts.iter().filter(|&&value| matches!(caller[value].op, Op::Call(_)));
            calls.extend(own.map(|&call| (block, call)));
        }
        // Calls in loops have first claim on the budget.
        calls.sort_by_key(|&(block, _)| std::cmp::Reverse(structure.loops.depth(block)));
        let (mut chosen, mut grown) = (EntitySet::new(), size(caller, structure.cfg.order()));
        for (block, call) in calls {
            let Op::Call(id) = caller[call].op else { continue };
            if self.wants(caller, call, id, &functions[id], cold.contains(block), grown) {
                chosen.insert(call);
                grown += self.sizes[id];
            }
        }
        chosen
    }

    fn wants(&self, caller: &Function, call: Value, id: FuncId, callee: &Function, cold: bool, grown: usize) -> bool {
        let (size, args) = (self.sizes[id], &caller[call].args);
        let is_tiny = size <= TINY + args.len();
        let allowed = callee.inlining != Inlining::Never;
        if callee.linkage == Linkage::Import || self.waiting {
            return callee.linkage != Linkage::Import && allowed && is_tiny;
        }
        let reveals = args.iter().any(|&arg| is_revealing(caller, arg));
        if self.goal == Goal::Library {
            return allowed && (is_tiny || callee.inlining == Inlining::Always || size <= SMALL && (reveals || !cold));
        }
        let fits = grown + size <= HUGE;
        match callee.inlining {
            _ if self.summaries.convergent.contains(id) => true,
            Inlining::Never => false,
            Inlining::Always if fits => true,
            _ if is_tiny || reveals && (fits || size <= SMALL) => true,
            _ if cold => false,
            _ if self.summaries.calls[id] == 1 && (fits || grown <= SMALL) => true,
            _ if self.goal == Goal::Quick => size <= SMALL / 2 && fits,
            _ => size <= SMALL && fits || size <= LARGE && grown + size <= GROWN,
        }
    }
}

/// Whether a callee would gain from seeing this argument: a private variable, an image or table, or a pointer's space.
fn is_revealing(caller: &Function, arg: Value) -> bool {
    let space = caller[arg].ty.space();
    matches!(space, Some(Space::Private | Space::Constant)) || caller[arg].op == Op::Cast(CastOp::Space)
}
