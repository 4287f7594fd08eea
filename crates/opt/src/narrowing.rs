//! Does arithmetic on bytes and shorts in 16 or 8 bits, where C's promotion to `int` changes nothing.
//!
//! A vector register then holds two or four times as many work-items.

use weft_ir::cfg::Cfg;

use weft_ir::{BinaryOp, Builder, CastOp, EntityRef, EntitySet, Function, IntCond, Op, SecondaryMap, Type, Value};

use crate::analysis::range::Range;
use crate::analysis::ranges::Ranges;
use crate::analysis::variance::{Variance, Variances};
use crate::context::Context;

/// Halves the width of each group of connected operations that gains more than its conversions cost.
///
/// Says whether there was any.
pub fn narrow_arithmetic(function: &mut Function, context: Context, narrow: Type) -> bool {
    let cfg = Cfg::new(function);
    let insts: Vec<Value> = cfg.order().iter().flat_map(|&block| function[block].insts.iter().copied()).collect();
    let wide = Type::int(2 * narrow.bits());
    if !insts.iter().any(|&value| function[value].ty == wide && is_widened(function, value, narrow)) {
        return false;
    }
    let variances = Variances::new(function, &cfg, context);
    let mut plan =
        Plan { function, ranges: Ranges::new(function, context.facts), wide, narrow, ops: SecondaryMap::new() };
    let mut needed_whole = EntitySet::new();
    needed_whole.extend(cfg.order().iter().flat_map(|&block| function[block].terminator.uses()));
    for &value in insts.iter().rev() {
        let op = plan.narrow_op(value).filter(|_| variances.of(value) == Variance::Varying);
        plan.ops[value] = op.filter(|_| {
            !needed_whole.contains(value) || plan.extension(value).is_some() || function[value].ty.is_bool()
        });
        if plan.ops[value].is_none() && !plan.is_truncation(value) {
            needed_whole.extend(function[value].args.iter().copied());
        }
    }
    plan.drop_losses(&insts, &needed_whole, &variances);
    let chosen: Vec<_> =
        insts.iter().filter_map(|&value| Some((value, plan.ops[value]?, plan.extension(value)))).collect();
    let mut changes = SecondaryMap::new();
    chosen.iter().for_each(|&(value, op, extension)| changes[value] = Some((op, extension.unwrap_or(CastOp::ZExt))));
    for &block in cfg.order().iter().filter(|_| !chosen.is_empty()) {
        for value in std::mem::take(&mut function[block].insts) {
            match changes[value] {
                Some((op, extension)) => {
                    rewrite(&mut Builder { span: function[value].span, function, block }, value, op, extension, narrow)
                }
                None => function[block].insts.push(value),
            }
        }
    }
    function.resolve_aliases();
    !chosen.is_empty()
}

/// Whether `value` extends an integer or condition that is at most as wide as `narrow`.
fn is_widened(function: &Function, value: Value, narrow: Type) -> bool {
    let inst = &function[value];
    matches!(inst.op, Op::Cast(CastOp::ZExt | CastOp::SExt)) && function[inst.args[0]].ty.bits() <= narrow.bits()
}

/// Truncates the operands and extends the result. The simplifier then cancels these casts between neighbours.
fn rewrite(builder: &mut Builder, value: Value, op: Op, extension: CastOp, narrow: Type) {
    let inst = builder.function[value].clone();
    let mut shrink =
        |&arg: &Value| if builder.ty(arg).is_bool() { arg } else { builder.cast(CastOp::Trunc, arg, narrow) };
    let args: weft_ir::Args = inst.args.iter().map(&mut shrink).collect();
    let result = builder.inst(op, if inst.ty.is_bool() { inst.ty } else { narrow }, &args);
    let result = builder.cast(extension, result, inst.ty);
    builder.function.replace(value, result);
}

struct Plan<'a> {
    function: &'a Function,
    ranges: Ranges,
    wide: Type,
    narrow: Type,
    /// The narrow form of each instruction that gets one.
    ops: SecondaryMap<Value, Option<Op>>,
}

impl Plan<'_> {
    fn is_truncation(&self, value: Value) -> bool {
        self.function[value].op == Op::Cast(CastOp::Trunc) && self.function[value].ty.bits() <= self.narrow.bits()
    }

    fn is_unsigned(&self, range: Range) -> bool {
        range.is_non_negative() && range.max as u64 <= self.narrow.ones()
    }

    /// How the whole of `value` follows from its low half.
    fn extension(&self, value: Value) -> Option<CastOp> {
        let range = self.ranges.of(self.function, value);
        if self.is_unsigned(range) { Some(CastOp::ZExt) } else { range.fits(self.narrow).then_some(CastOp::SExt) }
    }

    /// The operation that gives the low half of the result from the low halves of the operands.
    fn narrow_op(&self, value: Value) -> Option<Op> {
        use BinaryOp::*;
        let inst = &self.function[value];
        if self.function[*inst.args.last()?].ty != self.wide {
            return None;
        }
        let ranges = || inst.args.iter().map(|&arg| self.ranges.of(self.function, arg));
        let either = |unsigned: Op, signed: Option<Op>| match ranges().all(|range| self.is_unsigned(range)) {
            true => Some(unsigned),
            false => signed.filter(|_| ranges().all(|range| range.fits(self.narrow))),
        };
        // Vector units neither multiply nor shift bytes.
        let has_products = self.narrow.bits() > 8;
        let is_shift = || {
            has_products && self.function.as_const(inst.args[1]).is_some_and(|count| count < self.narrow.bits().into())
        };
        match inst.op {
            Op::Select | Op::Binary(Add | Sub | And | Or | Xor) => Some(inst.op),
            Op::Binary(Mul) if has_products => Some(inst.op),
            Op::Binary(Shl) if is_shift() => Some(inst.op),
            Op::Binary(LShr) if is_shift() => either(inst.op, None),
            Op::Binary(AShr) if is_shift() => either(Op::Binary(LShr), Some(inst.op)),
            Op::Binary(UDiv | URem) if has_products && self.function.as_const(inst.args[1]).is_some() => {
                either(inst.op, None)
            }
            Op::Binary(UMin | UMax) => either(inst.op, None),
            Op::Binary(SMin) => either(Op::Binary(UMin), Some(inst.op)),
            Op::Binary(SMax) => either(Op::Binary(UMax), Some(inst.op)),
            Op::Unary(weft_ir::UnaryOp::Abs) => ranges().all(|range| range.fits(self.narrow)).then_some(inst.op),
            Op::ICmp(cond) => {
                let keeps_order = cond.is_signed() || matches!(cond, IntCond::Eq | IntCond::Ne);
                either(Op::ICmp(crate::simplify::compare::unsigned(cond)), keeps_order.then_some(inst.op))
            }
            _ => None,
        }
    }

    /// Gives up the groups that need about as many conversions as they have operations, or start from no narrow value.
    fn drop_losses(&mut self, insts: &[Value], needed_whole: &EntitySet<Value>, variances: &Variances) {
        let mut leaders: Vec<usize> = (0..self.function.values.len()).collect();
        let chosen: Vec<Value> = insts.iter().copied().filter(|&value| self.ops[value].is_some()).collect();
        let operands =
            |value: Value| self.function[value].args.iter().copied().filter(|&arg| self.function[arg].ty == self.wide);
        for &value in &chosen {
            for arg in operands(value).filter(|&arg| self.ops[arg].is_some()) {
                let (a, b) = (leader(&mut leaders, value.index()), leader(&mut leaders, arg.index()));
                leaders[a] = b;
            }
        }
        let mut scores = vec![(0i32, false); leaders.len()];
        for &value in &chosen {
            let (gain, has_source) = &mut scores[leader(&mut leaders, value.index())];
            *gain += if needed_whole.contains(value) && !self.function[value].ty.is_bool() { -1 } else { 1 };
            for arg in operands(value).filter(|&arg| self.ops[arg].is_none() && variances.of(arg) >= Variance::Linear) {
                let is_source = is_widened(self.function, arg, self.narrow);
                *has_source |= is_source;
                *gain += if is_source { 0 } else { -3 };
            }
        }
        for value in chosen {
            if !matches!(scores[leader(&mut leaders, value.index())], (1.., true)) {
                self.ops[value] = None;
            }
        }
    }
}

/// The member that stands for a group.
fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
