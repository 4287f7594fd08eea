//! Gives a loop that runs from `x` to `x + n` a counter from zero to `n`.
//!
//! Where only `x` differs between work-items, the loop's test is then the same for all of them.

use weft_ir::loops::LoopId;
use weft_ir::{BinaryOp, Flags, Function, Inst, IntCond, Op, Terminator, Type, Value};

use super::canonical::shape_loops;
use super::hoist::{hoist, is_invariant};
use super::trips::Repeat;
use crate::analysis::structure::{Structure, homes};
use crate::analysis::variance::{Variance, Variances};
use crate::context::Context;
use crate::simplify::compare::signed;
use crate::simplify::editor::Editor;

/// A loop that repeats while `param + step` stands in the relation `cond` to `limit`.
struct Walk {
    id: LoopId,

    cond: IntCond,
    param: Value,
    first: Value,
    step: Value,
    limit: Value,
}

/// Needs rotated loops.
pub fn rebase_loops(function: &mut Function, context: Context) {
    let structure = shape_loops(function);
    let variances = Variances::new(function, &structure.cfg, context);
    let mut walks: Vec<Walk> = structure.loops.all.keys().filter_map(|id| walk(function, &structure, id)).collect();
    walks.retain(|walk| variances.of(walk.first) >= Variance::Row);
    if walks.is_empty() {
        return;
    }
    hoist(function, &structure, None, context);
    let homes = homes(function, structure.cfg.order());
    walks.retain(|walk| is_invariant(&structure, &homes, walk.id, walk.limit));
    let mut editor = Editor::new(function, context, None);
    for walk in walks {
        editor.block = structure.preheader(walk.id);
        if let Some(length) = distance(&mut editor, walk.first, walk.limit, DEPTH) {
            count(editor.function, &structure, &walk, length);
        }
    }
}

fn walk(function: &Function, structure: &Structure, id: LoopId) -> Option<Walk> {
    let Repeat { cond, counter, next, limit, .. } = Repeat::of(function, structure, id)?;
    let step = function[next].args[1];
    // In each of these the new counter stays below the length, so it cannot wrap.
    let is_safe = match (function[next].op, function.as_const(step)?) {
        (Op::PtrAdd, bytes) => matches!(cond, IntCond::Ne | IntCond::ULt | IntCond::ULe) && bytes < 1 << 32,
        (_, 1) => cond == IntCond::SLt && function[next].flags.contains(Flags::NO_SIGNED_WRAP),
        _ => false,
    };
    let [first, _] = structure.steps(function, id, counter)?;
    is_safe.then_some(Walk { id, cond, param: counter, first, step, limit })
}

/// How many sums and products deep two ends are compared.
const DEPTH: u32 = 4;

/// The exact `to - from`, where that is simpler than a subtraction.
fn distance(editor: &mut Editor, from: Value, to: Value, depth: u32) -> Option<Value> {
    let ty = editor.ty(from).as_int();
    if from == to {
        return Some(editor.int(ty, 0));
    }
    let is_exact = |value: Value| editor.op(value) == Op::PtrAdd || editor.flags(value).contains(Flags::NO_SIGNED_WRAP);
    let (start, end) = (editor.function[from].clone(), editor.function[to].clone());
    let is_sum = matches!(end.op, Op::PtrAdd | Op::Binary(BinaryOp::Add));
    if is_sum && is_exact(to) && end.args.contains(&from) {
        return Some(if end.args[0] == from { end.args[1] } else { end.args[0] });
    }
    if depth == 0 || start.op != end.op {
        return None;
    }
    if end.op == Op::Cast(weft_ir::CastOp::SExt)
        && editor.ty(start.args[0]) == editor.ty(end.args[0])
        && editor.ty(end.args[0]).is_int()
    {
        let narrow = distance(editor, start.args[0], end.args[0], depth - 1)?;
        return Some(editor.cast(weft_ir::CastOp::SExt, narrow, ty));
    }
    if !is_exact(from) || !is_exact(to) {
        return None;
    }
    let orders: &[(usize, usize)] = match end.op {
        Op::PtrAdd => &[(0, 0)],
        Op::Binary(BinaryOp::Shl) => &[(1, 1)],
        Op::Binary(BinaryOp::Add | BinaryOp::Mul) => &[(0, 0), (0, 1), (1, 0), (1, 1)],
        _ => return None,
    };
    let &(p, q) = orders.iter().find(|&&(p, q)| start.args[p] == end.args[q])?;
    let gap = distance(editor, start.args[1 - p], end.args[1 - q], depth - 1)?;
    if let (Some(bits), Some((_, factor))) = (editor.constant(gap), editor.as_scaled(to).filter(|_| q == 1)) {
        let product = ty.signed(bits).checked_mul(factor).filter(|&product| ty.signed(product as u64) == product)?;
        return Some(editor.int(ty, product as u64));
    }
    match end.op {
        _ if is_sum => Some(gap),
        // Both ends fit the type, but a product of their gap might not.
        Op::Binary(BinaryOp::Mul) if editor.constant(gap) == Some(1) => Some(end.args[q]),
        Op::Binary(op)
            if ty.bits() == 64
                && editor.range(gap).fits(Type::I32)
                && editor.constant(end.args[q]).is_some_and(|by| by < 32) =>
        {
            Some(editor.binary(op, gap, end.args[q]))
        }
        _ => None,
    }
}

fn count(function: &mut Function, structure: &Structure, walk: &Walk, length: Value) {
    let data = &structure.loops.all[walk.id];
    let (header, latch, ty) = (data.header, data.latches[0], function[length].ty);
    let exact = |op, ty, args: &[Value]| Inst { flags: Flags::NO_SIGNED_WRAP, ..Inst::new(op, ty, args) };
    let zero = function.bits(ty, 0);
    let mut next = zero;
    let counter = crate::edit::carry(function, structure, walk.id, zero, |function, counter| {
        next = function.append(latch, exact(Op::Binary(BinaryOp::Add), ty, &[counter, walk.step]));
        next
    });
    // The old parameter becomes an instruction, and an unused one takes its place.
    let old_ty = function[walk.param].ty;
    let unused = function.values.push(Inst::new(Op::Param, old_ty, &[]));
    function[header].params.iter_mut().filter(|param| **param == walk.param).for_each(|param| *param = unused);
    function[walk.param] = match old_ty.is_ptr() {
        true => Inst::new(Op::PtrAdd, old_ty, &[walk.first, counter]),
        false => exact(Op::Binary(BinaryOp::Add), ty, &[walk.first, counter]),
    };
    function[header].insts.insert(0, walk.param);
    let repeats = function.append(latch, Inst::new(Op::ICmp(signed(walk.cond)), Type::BOOL, &[next, length]));
    if let Terminator::Branch(condition, edges) = &mut function[latch].terminator {
        *condition = repeats;
        edges.sort_by_key(|edge| edge.to != header);
    }
}
