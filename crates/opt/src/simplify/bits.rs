//! Rules for bitwise logic, shifts and rotations, on integers and conditions.

use weft_ir::BinaryOp::{self, *};
use weft_ir::{CastOp, Op, Value};

use super::editor::{Editor, Node};

impl Editor<'_> {
    /// The bits of `value` that may be set.
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        !self.range(value).zeros & self.ty(value).ones()
    }

    /// What is left of an `Or`, an `Xor` or a sum without carries when one operand has none of the bits in `wanted`.
    pub(super) fn supplier_of(&self, value: Value, wanted: u64) -> Option<Value> {
        let is_carry_free = |&[a, b]: &[Value; 2]| self.possible_bits(a) & self.possible_bits(b) == 0;
        let sum = || self.as_binary(value, Add).filter(is_carry_free);
        let [a, b] = self.as_binary(value, Or).or(self.as_binary(value, Xor)).or_else(sum)?;
        [(a, b), (b, a)].into_iter().find(|&(_, other)| self.possible_bits(other) & wanted == 0).map(|(one, _)| one)
    }

    /// `a op bits` before `a` is truncated, if the `wanted` bits have one supplier there. This takes a linear id apart.
    fn before_truncation(&mut self, op: BinaryOp, a: Value, bits: u64, wanted: u64) -> Option<Value> {
        let wide = self.as_cast(a, CastOp::Trunc).filter(|&wide| self.possible_bits(wide) <= self.ty(a).ones())?;
        self.supplier_of(wide, wanted)?;
        let result = self.binary_with(op, wide, bits);
        Some(self.cast(CastOp::Trunc, result, self.ty(a)))
    }

    pub(super) fn logic(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if let Some(bits) = self.constant(b) {
            return self.logic_with(op, a, bits);
        }
        for (one, other) in [(a, b), (b, a)] {
            if self.are_opposite(one, other) {
                return Some(self.int(ty, if op == And { 0 } else { u64::MAX }));
            }
            if let Some(rest) = self.partner(one, op, other) {
                return Some(if op == Xor { rest } else { one });
            }
            let dual = if op == And { Or } else { And };
            if op != Xor && self.partner(one, dual, other).is_some() {
                return Some(other);
            }
        }
        if op == Or
            && let Some(shared) = self.rejoined(a, b)
        {
            return Some(shared);
        }
        if let (Some((extension, p)), Some((other, q))) = (self.as_extension(a), self.as_extension(b))
            && extension == other
            && self.ty(p).is_bool()
            && self.ty(q).is_bool()
        {
            let combined = self.binary(op, p, q);
            return Some(self.cast(extension, combined, ty));
        }
        if op == And { None } else { self.rotation(op, a, b) }
    }

    fn logic_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Value> {
        let (ty, possible) = (self.ty(a), self.possible_bits(a));
        match (op, self.op(a)) {
            (And, _) if possible & !bits == 0 => Some(a),
            (Or | Xor, _) if bits == 0 => Some(a),
            (Or, _) if possible & !bits == 0 => Some(self.int(ty, bits)),
            (Xor, Op::ICmp(cond)) => {
                let operands: [Value; 2] = self.operands(a, Op::ICmp(cond))?;
                Some(self.inst(Op::ICmp(cond.negated()), ty, &operands))
            }
            (Xor, Op::FCmp(cond)) => {
                let operands: [Value; 2] = self.operands(a, Op::FCmp(cond))?;
                Some(self.inst(Op::FCmp(cond.negated()), ty, &operands))
            }
            (And, Op::Cast(CastOp::Trunc)) => self.before_truncation(op, a, bits, bits),
            (And, Op::Binary(Or | Xor | Add)) => {
                self.supplier_of(a, bits).map(|rest| self.binary_with(And, rest, bits))
            }
            _ => self.for_both_constants(a, |editor, a| editor.binary_with(op, a, bits)),
        }
    }

    /// Whether each bit of `a` is the inverse of that of `b`.
    fn are_opposite(&self, a: Value, b: Value) -> bool {
        let (first, second) = (&self.function[a], &self.function[b]);
        match (first.op, second.op) {
            (Op::ICmp(p), Op::ICmp(q)) => p == q.negated() && first.args == second.args,
            (Op::FCmp(p), Op::FCmp(q)) => p == q.negated() && first.args == second.args,
            _ => self.as_not(a) == Some(b),
        }
    }

    /// The `m` of `m & c | m & !c`, which is the mask after a branch has rejoined.
    fn rejoined(&self, a: Value, b: Value) -> Option<Value> {
        let [p, q] = self.as_binary(a, And)?;
        [(p, q), (q, p)].into_iter().find_map(|(shared, side)| {
            let other = self.partner(b, And, shared)?;
            (self.are_opposite(side, other) || self.are_opposite(other, side)).then_some(shared)
        })
    }

    /// Two opposite shifts of one value, combined by `op`, as a rotation.
    pub(super) fn rotation(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let shifts = |left, right| self.as_binary(left, Shl).zip(self.as_binary(right, LShr));
        let ([value, left], [same, right]) = shifts(a, b).or(shifts(b, a))?;
        let width = u64::from(self.ty(a).bits());
        let is_rest = |one, other| {
            self.as_binary(one, Sub).is_some_and(|[from, taken]| {
                taken == other && self.constant(from).is_some_and(|from| from % width == 0)
            })
        };
        let complementary = match (self.constant(left), self.constant(right)) {
            (Some(left), Some(right)) => left.wrapping_add(right) == width,
            // With counts of zero, only `Or` gives the value itself.
            _ => op == Or && (is_rest(left, right) || is_rest(right, left)),
        };
        (value == same && complementary).then(|| self.binary(RotL, value, left))
    }

    pub(super) fn shift(&mut self, op: BinaryOp, node: Node) -> Option<Value> {
        let ([a, b, _], ty) = (node.args, node.ty);
        let last = u64::from(ty.bits() - 1);
        if op == AShr && self.range(a).is_non_negative() {
            return Some(self.binary(LShr, a, b));
        }
        let Some(count) = self.constant(b) else {
            let (count, mask) = self.as_binary_with(b, And)?;
            return (mask & last == last).then(|| self.flagged(op, a, count, node.flags));
        };
        if count == 0 || count > last {
            return Some(if count == 0 { a } else { self.flagged_with(op, a, count & last, node.flags) });
        }
        if op != Shl
            && let Some((inner, first)) = self.as_binary_with(a, op)
        {
            let total = (first & last) + count;
            return Some(match op {
                LShr if total > last => self.int(ty, 0),
                AShr => self.binary_with(op, inner, total.min(last)),
                _ => self.binary_with(op, inner, total),
            });
        }
        match op {
            Shl => match self.as_binary_with(a, LShr) {
                Some((inner, first)) if first == count => Some(self.binary_with(And, inner, u64::MAX << count)),
                _ if count < last => self.merge_factors(a, 1 << count, node.flags),
                _ => None,
            },
            LShr => self.shift_right(a, count),
            AShr => {
                let (inner, first) = self.as_binary_with(a, Shl)?;
                (first == count && self.flags(a).contains(weft_ir::Flags::NO_SIGNED_WRAP)).then_some(inner)
            }
            _ => None,
        }
    }

    fn shift_right(&mut self, a: Value, count: u64) -> Option<Value> {
        let ones = self.ty(a).ones();
        if let Some(rest) = self.supplier_of(a, ones << count) {
            return Some(self.binary_with(LShr, rest, count));
        }
        if let Some(narrow) = self.before_truncation(LShr, a, count, ones << count) {
            return Some(narrow);
        }
        let (inner, first) = self.as_binary_with(a, Shl).filter(|&(_, first)| first < self.ty(a).bits().into())?;
        let loses_none = self.possible_bits(inner) & !(ones >> first) == 0;
        match first.checked_sub(count) {
            Some(0) => Some(self.binary_with(And, inner, ones >> count)),
            Some(left) if loses_none => Some(self.binary_with(Shl, inner, left)),
            None if loses_none => Some(self.binary_with(LShr, inner, count - first)),
            _ => None,
        }
    }
}
