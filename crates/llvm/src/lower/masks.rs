//! Conditions. Without mask registers, a vector of them is held as integers with all bits set or none.

use llvm_sys::LLVMIntPredicate::*;
use llvm_sys::LLVMOpcode::{LLVMAnd, LLVMLShr, LLVMOr, LLVMXor};
use llvm_sys::LLVMRealPredicate::*;
use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, CastOp, FloatCond, Function, IntCond, Op, Scalar, SecondaryMap, Type, Value};

use super::Emitter;
use super::registers::{Parts, USUAL_UNIT, Val, tree};
use crate::Isa;
use crate::builder::Node;

/// The unit of each vector of conditions: that of the comparisons it comes from, where they agree.
pub struct Units(SecondaryMap<Value, u8>);

impl Units {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut units = SecondaryMap::<Value, u8>::new();
        let meet = |a: u8, b: u8| if a == 0 || b == 0 { a | b } else { (USUAL_UNIT as u8).clamp(a.min(b), a.max(b)) };
        let is_mask = |value: &&Value| function[**value].ty.is_bool() && function[**value].ty.is_vector();
        // A second round carries units around loops. Any choice is correct, so it need not settle.
        for &block in cfg.order().iter().chain(cfg.order()) {
            for &value in function[block].insts.iter().filter(is_mask) {
                let inst = &function[value];
                units[value] = match inst.op {
                    Op::ICmp(_) | Op::FCmp(_) => function[inst.args[0]].ty.bits() as u8,
                    _ => inst.args.iter().map(|&arg| units[arg]).fold(0, meet),
                };
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args).filter(|(p, _)| is_mask(p)) {
                    units[param] = meet(units[param], units[arg]);
                }
            }
        }
        Self(units)
    }

    pub fn of(&self, value: Value, ty: Type) -> u32 {
        match self.0[value] {
            0 => super::registers::usual_unit(ty),
            unit => unit.into(),
        }
    }
}

fn bools(ty: Type) -> Type {
    Type { scalar: Scalar::Bool, ..ty }
}

impl Emitter<'_> {
    fn is_held_as_ints(&self, ty: Type) -> bool {
        ty.is_vector() && !self.target.has_mask_registers()
    }

    /// Conditions from parts of single bits that are split like `like`.
    fn mask_like(&self, like: &Val, bits: Val) -> Val {
        let (ty, unit) = (bools(like.ty), like.unit);
        let part = self.part_type(ty, unit);
        let hold = |bits: Node| match ty.is_vector() && self.target.has_mask_registers() {
            // LLVM would repeat a bare comparison in each block that uses it, and keep its operands alive for that.
            true => self.b.binary(LLVMOr, bits, part.zero()),
            false => self.b.resize(bits, part, true),
        };
        Val { ty, unit, ..bits.map(hold) }
    }

    /// The single bits of a mask, split like values of this width.
    pub(super) fn conditions(&self, mask: &Val, unit: u32) -> Parts {
        let mask = self.with_unit(mask, unit);
        if !self.is_held_as_ints(mask.ty) {
            return mask.parts;
        }
        let extended = |part| self.b.extended_here(part).filter(|bits| bits.ty().lane() == self.b.int(1));
        mask.map(|part| extended(part).unwrap_or_else(|| self.b.icmp(LLVMIntSLT, part, part.ty().zero()))).parts
    }

    /// The same value; a vector of conditions is split like values of this width.
    pub(super) fn with_unit(&self, value: &Val, unit: u32) -> Val {
        if value.unit == unit || !value.ty.is_bool() {
            value.clone()
        } else if self.is_held_as_ints(value.ty) {
            self.ints_to_mask(&self.resize(&self.mask_to_ints(value), unit, true))
        } else {
            self.assemble(value.ty, unit, &value.parts)
        }
    }

    /// Integers of the mask's unit, with all bits set or none.
    pub(super) fn mask_to_ints(&self, mask: &Val) -> Val {
        let ty = Type::int(mask.unit).with_lanes(mask.ty.lanes);
        Val { ty, ..mask.map(|part| self.b.resize(part, self.part_type(ty, mask.unit), true)) }
    }

    pub(super) fn ints_to_mask(&self, ints: &Val) -> Val {
        if self.is_held_as_ints(ints.ty) {
            return Val { ty: bools(ints.ty), ..ints.clone() };
        }
        self.icmp(IntCond::SLt, ints, &self.constant(ints.ty, 0))
    }

    /// The single bits of one part as an integer.
    pub(super) fn pack(&self, conditions: Node) -> Node {
        self.b.bitcast(conditions, self.b.int(conditions.lanes()))
    }

    /// An integer with a bit for each lane.
    pub(super) fn mask_to_bits(&self, mask: &Val) -> Node {
        let whole = self.regroup(&self.conditions(mask, mask.unit), mask.lanes(), mask.lanes().next_power_of_two());
        self.b.resize(self.pack(whole[0]), self.b.int(mask.lanes()), false)
    }

    pub(super) fn bits_to_mask(&self, bits: Node, ty: Type, unit: u32) -> Val {
        self.build(ty, unit, |part, first| {
            let b = self.b;
            let own = b.resize(b.binary(LLVMLShr, bits, bits.ty().constant(first.into())), b.int(part.lanes()), false);
            b.resize(b.bitcast(own, b.int(1).vector(part.lanes())), part, true)
        })
    }

    /// Combines the lanes of a mask with `And`, `Or` or `Xor`.
    pub(super) fn reduce_mask(&self, op: BinaryOp, mask: &Val) -> Node {
        let b = self.b;
        let opcode = [(BinaryOp::And, LLVMAnd), (BinaryOp::Or, LLVMOr)].into_iter().find(|&(known, _)| known == op);
        let opcode = opcode.map_or(LLVMXor, |(_, opcode)| opcode);
        let bits = if mask.lanes().is_multiple_of(mask.part_lanes()) {
            let folded = tree(mask.parts.iter().copied(), |&x, &y, _| b.binary(opcode, x, y));
            let folded = Val { ty: mask.ty.with_lanes(mask.part_lanes() as u16), ..mask.with_parts([folded]) };
            self.mask_to_bits(&folded)
        } else {
            self.mask_to_bits(mask)
        };
        match op {
            BinaryOp::And => self.all_set(bits),
            BinaryOp::Or => b.icmp(LLVMIntNE, bits, bits.ty().zero()),
            _ => b.resize(b.intrinsic("llvm.ctpop", &[bits.ty()], &[bits]), b.int(1), false),
        }
    }

    pub(super) fn all_set(&self, bits: Node) -> Node {
        self.b.icmp(LLVMIntEQ, bits, self.b.resize(self.b.int(1).constant(1), bits.ty(), true))
    }

    pub(super) fn icmp(&self, cond: IntCond, a: &Val, b: &Val) -> Val {
        let predicate = [
            LLVMIntEQ, LLVMIntNE, LLVMIntULT, LLVMIntULE, LLVMIntUGT, LLVMIntUGE, LLVMIntSLT, LLVMIntSLE, LLVMIntSGT,
            LLVMIntSGE,
        ][cond as usize];
        self.mask_like(a, a.zip(b, |a, b| self.b.icmp(predicate, a, b)))
    }

    pub(super) fn icmp_with(&self, cond: IntCond, a: &Val, bits: u64) -> Val {
        self.icmp(cond, a, &self.constant(a.ty, bits))
    }

    pub(super) fn fcmp(&self, cond: FloatCond, a: &Val, b: &Val) -> Val {
        if a.ty.scalar == Scalar::F16 {
            let [a, b] = [a, b].map(|half| self.cast(CastOp::FloatToFloat, half, Scalar::F32));
            return self.fcmp(cond, &a, &b);
        }
        let predicate = [
            LLVMRealOEQ,
            LLVMRealONE,
            LLVMRealOLT,
            LLVMRealOLE,
            LLVMRealOGT,
            LLVMRealOGE,
            LLVMRealORD,
            LLVMRealUNE,
            LLVMRealUEQ,
            LLVMRealUGE,
            LLVMRealUGT,
            LLVMRealULE,
            LLVMRealULT,
            LLVMRealUNO,
        ][cond as usize];
        self.mask_like(a, a.zip(b, |a, b| self.b.fcmp(predicate, a, b)))
    }

    pub(super) fn select(&self, condition: &Val, a: &Val, b: &Val) -> Val {
        // LLVM would make a comparison and a choice into NEON's `fmaxnm` or PTX's `max`, which order the two zeros.
        let hides = a.ty.is_float() && matches!(self.target.isa(), Some(Isa::Neon) | None);
        let choose = |condition, a, b| self.b.select(if hides { self.b.freeze(condition) } else { condition }, a, b);
        if !condition.ty.is_vector() {
            return a.zip(b, |a, b| choose(condition.only(), a, b));
        }
        let mut conditions = self.conditions(condition, a.unit).into_iter();
        a.zip(b, |a, b| choose(conditions.next().expect("both are split alike"), a, b))
    }
}
