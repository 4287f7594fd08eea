//! Rules for casts.

use weft_ir::CastOp::{self, *};
use weft_ir::{BinaryOp, Flags, Op, Query, Type, Value};

use super::editor::{Editor, Node};

/// How many operations deep a truncation is pushed.
const NARROWING_DEPTH: u32 = 3;

fn is_size(op: Op) -> bool {
    matches!(op, Op::Query(Query::GlobalSize | Query::LocalSize | Query::NumGroups, _))
}

impl Editor<'_> {
    pub(super) fn convert(&mut self, op: CastOp, node: Node) -> Option<Value> {
        let (a, to) = (node.args[0], node.ty);
        let from = self.ty(a);
        if from == to {
            return Some(a);
        }
        if from.lanes == to.lanes
            && let Some(chosen) = self.for_both_constants(a, |editor, a| editor.cast(op, a, to))
        {
            return Some(chosen);
        }
        match op {
            Trunc => self.truncate(a, to, node.flags),
            ZExt | SExt => self.extend(op, a, to),
            // Vector units convert signed 32-bit integers best.
            UnsignedToFloat if self.range(a).is_non_negative() => Some(self.cast(SignedToFloat, a, to)),
            SignedToFloat if from.bits() == 64 && self.range(a).fits(Type::I32) => {
                let narrow = self.cast(Trunc, a, Type::I32.with_lanes(from.lanes));
                Some(self.cast(SignedToFloat, narrow, to))
            }
            FloatToFloat => self.round_float(a, to),
            Bitcast if from.is_bool() && to.is_int() && !to.is_vector() => self.mask_bits(a, to),
            Bitcast => {
                let inner = self.as_cast(a, Bitcast)?;
                let source = self.ty(inner);
                (source == to || !source.is_ptr() && !to.is_ptr()).then(|| self.cast(Bitcast, inner, to))
            }
            Space => self.as_cast(a, Space).filter(|&inner| self.ty(inner) == to),
            _ => None,
        }
    }

    fn extend(&mut self, op: CastOp, a: Value, to: Type) -> Option<Value> {
        if let Some((first, inner)) = self.as_extension(a) {
            return (first == op || first == ZExt).then(|| self.cast(first, inner, to));
        }
        // Indices have one form, whichever type the program gave them.
        if op == ZExt && self.ty(a).bits() == 32 && self.range(a).is_non_negative() {
            return Some(self.cast(SExt, a, to));
        }
        let inner = self.as_cast(a, Trunc)?;
        let exact = if op == ZExt { Flags::NO_UNSIGNED_WRAP } else { Flags::NO_SIGNED_WRAP };
        let ones = self.ty(a).ones();
        if self.flags(a).contains(exact) || op == ZExt && self.possible_bits(inner) <= ones {
            return Some(self.resize(op, inner, to));
        }
        (op == ZExt && self.ty(inner) == to && to.bits() <= 32).then(|| self.binary_with(BinaryOp::And, inner, ones))
    }

    fn truncate(&mut self, a: Value, to: Type, flags: Flags) -> Option<Value> {
        if let Some((extension, inner)) = self.as_extension(a) {
            return Some(self.resize(extension, inner, to));
        }
        if let Some(inner) = self.as_cast(a, Trunc) {
            return Some(self.node(Node::new(Op::Cast(Trunc), to, flags & self.flags(a), &[inner])));
        }
        let unmasked = self.as_binary_with(a, BinaryOp::And).filter(|(_, mask)| mask & to.ones() == to.ones());
        if let Some(rest) = unmasked.map(|(rest, _)| rest).or(self.supplier_of(a, to.ones())) {
            return Some(self.cast(Trunc, rest, to));
        }
        // Index arithmetic in `size_t` that ends in an `int` is done in 32 bits, where lanes are twice as many.
        let Op::Binary(op) = self.op(a) else { return None };
        let [p, q] = self.as_binary(a, op)?;
        // An exact truncation is kept, since it may cancel, unless it is a counter's step: `i += get_global_size(0)`.
        let is_counter = |value| {
            self.as_extension(value).is_some_and(|(_, inner)| self.op(inner) == Op::Param && self.ty(inner) == to)
        };
        let steps = op == BinaryOp::Add
            && (is_counter(p) || is_counter(q))
            && [p, q].iter().any(|&value| is_size(self.op(value)));
        (to.bits() == 32 && (flags.is_empty() || steps) && self.narrows(a, NARROWING_DEPTH)).then(|| {
            let fits = [p, q].iter().all(|&value| self.range(value).fits(to));
            let [p, q] = [p, q].map(|value| self.cast(Trunc, value, to));
            self.flagged(op, p, q, if fits { flags & Flags::NO_SIGNED_WRAP } else { Flags::empty() })
        })
    }

    /// Whether the low 32 bits of `value` can be had without 64-bit arithmetic.
    fn narrows(&self, value: Value, depth: u32) -> bool {
        use BinaryOp::*;
        let inst = &self.function[value];
        match inst.op {
            Op::Const(_) | Op::Query(..) | Op::Cast(ZExt | SExt) | Op::Param => true,
            Op::Binary(Shl) if self.constant(inst.args[1]).is_none_or(|count| count >= 32) => false,
            Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl) => {
                depth > 0 && inst.args.iter().all(|&arg| self.narrows(arg, depth - 1))
            }
            _ => false,
        }
    }
}
