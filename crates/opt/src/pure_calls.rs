//! Makes a call to a pure function once, where it would be repeated.
//!
//! This comes before inlining: copies of a callee that has branches, as most math functions do, cannot be merged or
//! hoisted afterwards.

use rustc_hash::FxHashMap;
use weft_ir::loops::LoopId;
use weft_ir::{Args, Block, EntitySet, Function, Op, Value};

use crate::analysis::structure::{Homes, Structure, homes};
use crate::context::Context;
use crate::loops::canonical::shape_loops;
use crate::loops::hoist::{is_invariant, last_certain_block};

/// How far an argument is followed back through arithmetic.
const DEPTH: u32 = 5;

/// Hoists the calls that are the same in every round of a loop, and reuses earlier results. Says whether any changed.
pub fn reuse_calls(function: &mut Function, context: Context) -> bool {
    let is_pure_call = |op: Op| matches!(op, Op::Call(_)) && !context.has_effect(op);
    let mut structure = Structure::new(function);
    let has_call = |block: &Block| function[*block].insts.iter().any(|&value| is_pure_call(function[value].op));
    let mut changed = false;
    if structure.cfg.order().iter().filter(|&&block| structure.loops.depth(block) > 0).any(has_call) {
        structure = shape_loops(function);
        let mut homes = homes(function, structure.cfg.order());
        for id in structure.loops.all.keys() {
            changed |= hoist_calls(function, &structure, &mut homes, id, &is_pure_call);
        }
    }

    let mut earlier: FxHashMap<(Op, Op, Args), (Value, Block)> = FxHashMap::default();
    for &block in structure.cfg.order() {
        for index in 0..function[block].insts.len() {
            let result = function[block].insts[index];
            let (Op::Result(_), &[call]) = (function[result].op, &function[result].args[..]) else { continue };
            if !is_pure_call(function[call].op) {
                continue;
            }
            let args = function[call].args.iter().map(|&arg| function.resolve(arg)).collect();
            let known = earlier.entry((function[call].op, function[result].op, args)).or_insert((result, block));
            if known.0 != result && structure.dominators.dominates(known.1, block) {
                function.replace(result, known.0);
                changed = true;
            } else {
                *known = (result, block);
            }
        }
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

/// Only calls that the loop is certain to make move, since a callee may read constant memory, or loop for long.
fn hoist_calls(
    function: &mut Function,
    structure: &Structure,
    homes: &mut Homes,
    id: LoopId,
    is_pure_call: &dyn Fn(Op) -> bool,
) -> bool {
    let (certain, preheader) = (last_certain_block(function, structure, id), structure.preheader(id));
    let mut blocks = structure.loops.all[id].blocks.clone();
    blocks.retain(|&block| {
        structure.loops.innermost(block) == Some(id) && structure.dominators.dominates(block, certain)
    });
    let mut moved = Vec::new();
    for &value in blocks.iter().flat_map(|&block| &function[block].insts) {
        let inst = &function[value];
        let mut needed = Vec::new();
        let is_steady = |&arg: &Value| {
            steady(function, &|value| is_invariant(structure, homes, id, value), arg, &mut needed, DEPTH)
        };
        let follows_its_call = matches!(inst.op, Op::Result(_)) && homes[inst.args[0]] == preheader;
        if follows_its_call || is_pure_call(inst.op) && inst.args.iter().all(is_steady) {
            needed.push(value);
            needed.iter().for_each(|&value| homes[value] = preheader);
            moved.extend(needed);
        }
    }
    if moved.is_empty() {
        return false;
    }
    let mut gone = EntitySet::new();
    gone.extend(moved.iter().copied());
    for &block in &structure.loops.all[id].blocks {
        function[block].insts.retain(|&value| !gone.contains(value));
    }
    function[preheader].insts.extend(moved);
    true
}

/// Whether `value` follows by arithmetic from values that are `outside`. Adds that arithmetic to `needed`, in order.
fn steady(
    function: &Function,
    outside: &dyn Fn(Value) -> bool,
    value: Value,
    needed: &mut Vec<Value>,
    depth: u32,
) -> bool {
    let inst = &function[value];
    if outside(value) || needed.contains(&value) {
        return true;
    }
    let is_steady = depth > 0
        && inst.op.is_pure()
        && inst.args.iter().all(|&arg| steady(function, outside, arg, needed, depth - 1));
    needed.extend(is_steady.then_some(value));
    is_steady
}
