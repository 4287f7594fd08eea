//! Rules for sums, products, quotients and extremes of integers.
//!
//! A constant is added, never subtracted, and a product with a power of two is a shift. Other constant divisors stay:
//! the vectoriser wants to see them, and code generators turn them into products.

use weft_ir::BinaryOp::{self, *};
use weft_ir::{CastOp, Flags, IntCond, Type, Value, eval};

use super::editor::{Editor, Node};
use crate::analysis::range::Range;

/// `NO_SIGNED_WRAP`, if `flags` has it and the merged constant is exact.
fn kept(flags: Flags, ty: Type, exact: i128) -> Flags {
    let full = Range::full(ty);
    if (full.min.into()..=full.max.into()).contains(&exact) { flags & Flags::NO_SIGNED_WRAP } else { Flags::empty() }
}

impl Editor<'_> {
    pub(super) fn integer_binary(&mut self, op: BinaryOp, node: Node) -> Option<Value> {
        let [a, b, _] = node.args;
        if matches!(op, And | Or | Xor | UMin | UMax | SMin | SMax) {
            if a == b {
                return Some(if op == Xor { self.int(node.ty, 0) } else { a });
            }
            if let (Some((inner, first)), Some(second)) = (self.as_binary_with(a, op), self.constant(b)) {
                return Some(self.binary_with(op, inner, eval::binary(op, node.ty, first, second)));
            }
        }
        match op {
            Add => self.add(node).or_else(|| self.rotation(op, a, b)),
            Sub => self.subtract(node),
            Mul if let Some(bits) = self.constant(b) => self.multiply(a, node.ty.signed(bits), node.flags),
            Mul => self.keep_if(a, b).or_else(|| self.keep_if(b, a)),
            UDiv | URem | SDiv | SRem => self.divide(op, node),
            And | Or | Xor => self.logic(op, a, b),
            Shl | LShr | AShr | RotL => self.shift(op, node),
            UMin => self.extreme(op, IntCond::ULe, a, b),
            UMax => self.extreme(op, IntCond::UGe, a, b),
            SMin => self.extreme(op, IntCond::SLe, a, b),
            SMax => self.extreme(op, IntCond::SGe, a, b),
            UAddSat | SAddSat | USubSat | SSubSat => (self.constant(b)? == 0).then_some(a),
            _ => None,
        }
    }

    fn add(&mut self, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.args, node.ty);
        if let Some(bits) = self.constant(b) {
            let (base, first, flags) = self.as_offset(a);
            let sum = i128::from(first) + i128::from(ty.signed(bits));
            return match bits {
                0 => Some(a),
                _ if base != a => Some(self.flagged_with(Add, base, sum as u64, kept(flags & node.flags, ty, sum))),
                _ => None,
            };
        }
        for (one, other) in [(a, b), (b, a)] {
            match self.as_binary(one, Sub) {
                Some([from, taken]) if taken == other => return Some(from),
                Some([from, taken]) if self.constant(from) == Some(0) => {
                    return Some(self.flagged(Sub, other, taken, node.flags & self.flags(one) & Flags::NO_SIGNED_WRAP));
                }
                _ => {}
            }
        }
        (a == b).then(|| self.flagged_with(Shl, a, 1, node.flags))
    }

    fn subtract(&mut self, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.args, node.ty);
        if let Some(bits) = self.constant(b) {
            let negated = -i128::from(ty.signed(bits));
            return Some(self.flagged_with(Add, a, negated as u64, kept(node.flags, ty, negated)));
        }
        let ((a_base, a_offset, _), (b_base, b_offset, _)) = (self.as_offset(a), self.as_offset(b));
        if a_base == b_base {
            return Some(self.int(ty, a_offset.wrapping_sub(b_offset) as u64));
        }
        match self.as_binary(b, Sub) {
            Some([from, taken]) if from == a => Some(taken),
            _ => self.partner(a, Add, b).or_else(|| self.pointer_difference(a, b)),
        }
    }

    /// Simplifies `a * factor`.
    /// A product with 0 or 1 as the choice that it is, which shows an index to be consecutive away from an edge.
    fn keep_if(&mut self, value: Value, factor: Value) -> Option<Value> {
        let condition = self.as_cast(factor, weft_ir::CastOp::ZExt).filter(|&inner| self.ty(inner).is_bool())?;
        let zero = self.int(self.ty(value), 0);
        Some(self.select(condition, value, zero))
    }

    fn multiply(&mut self, a: Value, factor: i64, flags: Flags) -> Option<Value> {
        match factor {
            1 => Some(a),
            -1 => {
                let zero = self.int(self.ty(a), 0);
                Some(self.flagged(Sub, zero, a, flags & Flags::NO_SIGNED_WRAP))
            }
            2.. if factor.count_ones() == 1 => Some(self.flagged_with(Shl, a, factor.trailing_zeros().into(), flags)),
            _ => self.merge_factors(a, factor, flags),
        }
    }

    pub(super) fn merge_factors(&mut self, a: Value, factor: i64, flags: Flags) -> Option<Value> {
        let (inner, first) = self.as_scaled(a)?;
        let product = i128::from(first) * i128::from(factor);
        Some(self.flagged_with(Mul, inner, product as u64, kept(flags & self.flags(a), self.ty(a), product)))
    }

    fn divide(&mut self, op: BinaryOp, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.args, node.ty);
        let (is_quotient, is_signed) = (matches!(op, UDiv | SDiv), matches!(op, SDiv | SRem));
        let (top, bottom) = (self.range(a), self.range(b));
        let natural = top.is_non_negative() && bottom.is_non_negative();
        if let Some(divisor) = self.constant(b) {
            if divisor <= 1 {
                return Some(if is_quotient { a } else { self.int(ty, 0) });
            }
            if let Some((inner, factor)) = self.as_scaled(a)
                && self.flags(a).contains(Flags::NO_SIGNED_WRAP)
                && (natural || is_signed && bottom.is_non_negative())
                && factor % bottom.min == 0
            {
                let factor = if is_quotient { factor / bottom.min } else { 0 };
                return Some(self.flagged_with(Mul, inner, factor as u64, Flags::NO_SIGNED_WRAP));
            }
            if !is_signed && divisor.is_power_of_two() {
                let (op, bits) = if is_quotient { (LShr, divisor.trailing_zeros().into()) } else { (And, divisor - 1) };
                return Some(self.binary_with(op, a, bits));
            }
        }
        if natural && is_signed {
            return Some(self.binary(if is_quotient { UDiv } else { URem }, a, b));
        }
        if op == URem && Range::compare(IntCond::ULt, ty, top, bottom) == Some(true) {
            return Some(a);
        }
        // Division of 64 bits is several times slower, and has no vector form.
        let narrow = Type::I32.with_lanes(ty.lanes);
        let fits = |range: Range| range.is_non_negative() && range.max <= u32::MAX.into();
        (ty.bits() == 64 && fits(top) && fits(bottom)).then(|| {
            let [a, b] = [a, b].map(|value| self.cast(CastOp::Trunc, value, narrow));
            let result = self.binary(op, a, b);
            self.cast(CastOp::ZExt, result, ty)
        })
    }

    /// A minimum or maximum, which is `a` if that stands in the relation `wins` to `b`.
    fn extreme(&mut self, op: BinaryOp, wins: IntCond, a: Value, b: Value) -> Option<Value> {
        [(a, b), (b, a)].into_iter().find_map(|(one, other)| {
            let always = Range::compare(wins, self.ty(a), self.range(one), self.range(other)) == Some(true);
            (always || self.partner(one, op, other).is_some()).then_some(one)
        })
    }
}
