//! Rules for `Select`.

use weft_ir::{BinaryOp, CastOp, IntCond, Op, UnaryOp, Value};

use super::editor::Editor;

/// The most selects that an operation is pushed through.
const CHAIN: usize = 16;

impl Editor<'_> {
    pub(super) fn choose(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        match self.constant(condition) {
            Some(0) => return Some(b),
            Some(_) => return Some(a),
            None if a == b || self.op(b) == Op::Undef || self.op(condition) == Op::Undef => return Some(a),
            None if self.op(a) == Op::Undef => return Some(b),
            None => {}
        }
        if let Some(inverse) = self.as_not(condition) {
            return Some(self.select(inverse, b, a));
        }
        if let Some([scalar]) = self.operands(condition, Op::Splat) {
            return Some(self.select(scalar, a, b));
        }
        match (self.operands(a, Op::Select), self.operands(b, Op::Select)) {
            (Some([same, inner, _]), _) if same == condition => return Some(self.select(condition, inner, b)),
            (_, Some([same, _, inner])) if same == condition => return Some(self.select(condition, a, inner)),
            (Some([second, inner, rest]), _) if rest == b && self.ty(second) == self.ty(condition) => {
                let both = self.binary(BinaryOp::And, condition, second);
                return Some(self.select(both, inner, b));
            }
            (_, Some([second, rest, inner])) if rest == a && self.ty(second) == self.ty(condition) => {
                let either = self.binary(BinaryOp::Or, condition, second);
                return Some(self.select(either, a, inner));
            }
            _ => {}
        }
        if ty.is_ptr()
            && let Some([a, b]) = self.specific_pair(a, b)
        {
            let chosen = self.select(condition, a, b);
            return Some(self.cast(CastOp::Space, chosen, ty));
        }
        if self.ty(condition).lanes != ty.lanes {
            None
        } else if ty.is_bool() {
            self.choose_condition(condition, a, b)
        } else if ty.is_int() {
            self.choose_integer(condition, a, b)
        } else {
            None
        }
    }

    fn choose_condition(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let known = |value: Value, own: u64| self.constant(value).or((value == condition).then_some(own));
        let (op, negate, other) = match (known(a, 1), known(b, 0)) {
            (Some(1), _) => (BinaryOp::Or, false, b),
            (_, Some(0)) => (BinaryOp::And, false, a),
            (Some(_), _) => (BinaryOp::And, true, b),
            (_, Some(_)) => (BinaryOp::Or, true, a),
            _ => return None,
        };
        let condition = if negate { self.not(condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    fn choose_integer(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if let (Some(bits), Some(0)) | (Some(0), Some(bits)) = (self.constant(a), self.constant(b))
            && (bits == 1 || bits == ty.ones())
        {
            let condition = if self.constant(a) == Some(0) { self.not(condition) } else { condition };
            return Some(self.cast(if bits == 1 { CastOp::ZExt } else { CastOp::SExt }, condition, ty));
        }
        let Op::ICmp(cond) = self.op(condition) else { return None };
        let [left, right] = self.operands(condition, Op::ICmp(cond))?;
        if self.ty(left).bits() < ty.bits() {
            let compared = |value| self.as_extension(value).is_some_and(|(_, inner)| inner == left || inner == right);
            if !compared(a) && !compared(b) {
                return None;
            }
            let (extension, narrow) = self.narrow_pair(a, b)?;
            let chosen = self.extreme_of(cond, [left, right], narrow)?;
            return Some(self.cast(extension, chosen, ty));
        }
        self.extreme_of(cond, [left, right], [a, b]).or_else(|| self.magnitude(cond, [left, right], [a, b]))
    }

    /// A choice between the operands of its own comparison.
    fn extreme_of(&mut self, cond: IntCond, [left, right]: [Value; 2], arms: [Value; 2]) -> Option<Value> {
        use IntCond::*;
        let cond = if arms == [left, right] { cond } else { (arms == [right, left]).then_some(cond.swapped())? };
        let op = match cond {
            Eq => return Some(arms[1]),
            Ne => return Some(arms[0]),
            ULt | ULe => BinaryOp::UMin,
            UGt | UGe => BinaryOp::UMax,
            SLt | SLe => BinaryOp::SMin,
            SGt | SGe => BinaryOp::SMax,
        };
        Some(self.binary(op, left, right))
    }

    fn magnitude(&mut self, cond: IntCond, [value, zero]: [Value; 2], [a, b]: [Value; 2]) -> Option<Value> {
        let (negated, plain) = match cond {
            IntCond::SLt | IntCond::SLe => (a, b),
            IntCond::SGt | IntCond::SGe => (b, a),
            _ => return None,
        };
        (self.constant(zero)? == 0 && plain == value && self.as_binary(negated, BinaryOp::Sub)? == [zero, value])
            .then(|| self.inst(Op::Unary(UnaryOp::Abs), self.ty(value), &[value]))
    }

    /// A `Select`, or an extended condition, as the condition and its two results.
    fn as_choice(&mut self, value: Value) -> Option<[Value; 3]> {
        let ty = self.ty(value);
        self.operands(value, Op::Select).or_else(|| {
            let (extension, condition) = self.as_extension(value).filter(|&(_, inner)| self.ty(inner).is_bool())?;
            Some([condition, self.int(ty, if extension == CastOp::ZExt { 1 } else { u64::MAX }), self.int(ty, 0)])
        })
    }

    /// Applies `operation` to a choice between two constants by folding it for each.
    pub(super) fn for_both_constants(
        &mut self,
        value: Value,
        mut operation: impl FnMut(&mut Self, Value) -> Value,
    ) -> Option<Value> {
        let [condition, a, b] = self.as_choice(value)?;
        self.constant(a).zip(self.constant(b))?;
        let (a, b) = (operation(self, a), operation(self, b));
        Some(self.select(condition, a, b))
    }

    /// Likewise for a chain of choices that ends in constants only.
    pub(super) fn for_each_constant(
        &mut self,
        value: Value,
        operation: &mut dyn FnMut(&mut Self, Value) -> Value,
    ) -> Option<Value> {
        let mut rest = value;
        for _ in 0..CHAIN {
            let [_, a, b] = self.as_choice(rest)?;
            rest = if self.constant(a).is_some() { b } else { self.constant(b).map(|_| a)? };
            if self.constant(rest).is_some() {
                let [condition, a, b] = self.as_choice(value)?;
                let (a, b) = (operation(self, a), operation(self, b));
                return Some(self.select(condition, a, b));
            }
        }
        None
    }
}
