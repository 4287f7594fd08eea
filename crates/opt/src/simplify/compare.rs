//! Rules for comparisons of integers and pointers.

use weft_ir::IntCond::{self, *};
use weft_ir::{BinaryOp, CastOp, Flags, Op, Type, Value, eval};

use super::editor::{Editor, Node};
use crate::analysis::alias::split_offset;
use crate::analysis::range::Range;

/// The same order for operands read as unsigned.
pub fn unsigned(cond: IntCond) -> IntCond {
    match cond {
        SLt => ULt,
        SLe => ULe,
        SGt => UGt,
        SGe => UGe,
        _ => cond,
    }
}

/// The same order for operands read as signed.
pub fn signed(cond: IntCond) -> IntCond {
    [SLt, SLe, SGt, SGe].into_iter().find(|&other| unsigned(other) == cond).unwrap_or(cond)
}

impl Editor<'_> {
    pub(super) fn compare(&mut self, cond: IntCond, node: Node) -> Option<Value> {
        let [a, b, _] = node.args;
        let ty = self.ty(a);
        if ty.is_ptr() {
            return self.compare_pointers(cond, node);
        }
        let is_equality = matches!(cond, Eq | Ne);
        let ((a_base, a_offset, a_flags), (b_base, b_offset, b_flags)) = (self.as_offset(a), self.as_offset(b));
        let natural = self.range(a).is_non_negative() && self.range(b).is_non_negative();
        let exact = is_equality || (cond.is_signed() || natural) && (a_flags & b_flags).contains(Flags::NO_SIGNED_WRAP);
        if a_base == b_base && (exact || a == b) {
            return Some(
                self.int(node.ty, eval::icmp(signed(cond), Type::I64, a_offset as u64, b_offset as u64).into()),
            );
        }
        // Vector units compare signed numbers.
        if natural && signed(cond) != cond {
            return Some(self.icmp(signed(cond), a, b));
        }
        if let Some(bits) = self.constant(b) {
            if let Some(chosen) = self.for_each_constant(a, &mut |editor, a| editor.icmp(cond, a, b)) {
                return Some(chosen);
            }
            if is_equality
                && bits == 0
                && let Some([p, q]) = self.as_binary(a, BinaryOp::Sub).or(self.as_binary(a, BinaryOp::Xor))
            {
                return Some(self.icmp(cond, p, q));
            }
            // A loop's test stays on the next value of its counter.
            if a_base != a && exact && self.op(a_base) != Op::Param {
                let moved = ty.signed(bits).checked_sub(a_offset)?;
                if Range::exactly(Type::I64, moved as u64).fits(ty) {
                    let moved = self.int(ty, moved as u64);
                    return Some(self.icmp(cond, a_base, moved));
                }
            }
        }
        if is_equality
            && let (Some((extension, p)), Some((other, q))) = (self.as_extension(a), self.as_extension(b))
            && extension == other
            && self.ty(p).is_bool()
            && self.ty(q).is_bool()
        {
            let differ = self.binary(BinaryOp::Xor, p, q);
            return Some(if cond == Ne { differ } else { self.not(differ) });
        }
        let (extension, [a, b]) = self.narrow_pair(a, b)?;
        Some(self.icmp(if extension == CastOp::ZExt { unsigned(cond) } else { cond }, a, b))
    }

    /// Two narrower integers that one extension turns into `a` and `b`.
    pub(super) fn narrow_pair(&mut self, a: Value, b: Value) -> Option<(CastOp, [Value; 2])> {
        let (extension, source) = self.as_extension(a).or(self.as_extension(b))?;
        let narrow = self.ty(source);
        let is_narrow = |value: Value| {
            let range = self.range(value);
            let fits = match extension {
                CastOp::ZExt => range.is_non_negative() && range.max as u64 <= narrow.ones(),
                _ => range.fits(narrow),
            };
            let extended = self.as_extension(value).is_some_and(|(_, inner)| self.ty(inner).bits() <= narrow.bits());
            fits && (extended || self.constant(value).is_some() || narrow.bits() == 32)
        };
        (narrow.is_int() && is_narrow(a) && is_narrow(b))
            .then(|| (extension, [a, b].map(|value| self.cast(CastOp::Trunc, value, narrow))))
    }

    fn compare_pointers(&mut self, cond: IntCond, node: Node) -> Option<Value> {
        let [a, b, _] = node.args;
        if let Some([a, b]) = self.specific_pair(a, b) {
            return Some(self.icmp(cond, a, b));
        }
        let ((a_base, a_offset), (b_base, b_offset)) = (split_offset(self.function, a), split_offset(self.function, b));
        let answer = match (self.op(a_base), self.constant(b)) {
            _ if a_base == b_base => eval::icmp(signed(cond), Type::I64, a_offset as u64, b_offset as u64),
            (Op::Slot(_) | Op::Global(_), Some(0)) if matches!(cond, Eq | Ne) => cond == Ne,
            _ => return None,
        };
        Some(self.int(node.ty, answer.into()))
    }
}
