//! Integer division that never traps. Vectors divide as floats wherever that is exact.

use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::LLVMOpcode::{self, *};
use weft_ir::{BinaryOp, CastOp, IntCond, Scalar, Type, UnaryOp};

use super::Emitter;
use super::registers::Val;
use crate::builder::Node;

/// Doubles from two to this power on are the consecutive integers.
const FRACTION_BITS: u32 = 52;

impl Emitter<'_> {
    pub(super) fn divide(&self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        use BinaryOp::*;
        let (ty, signed) = (a.ty, matches!(op, SDiv | SRem));
        let mut traps = self.icmp_with(IntCond::Eq, b, 0);
        if signed {
            let lowest = self.icmp_with(IntCond::Eq, a, 1 << (ty.bits() - 1));
            traps = self.binary(Or, &traps, &self.binary(And, &lowest, &self.icmp_with(IntCond::Eq, b, ty.ones())));
        }
        let b = &self.select(&traps, &self.constant(ty, 1), b);
        if !ty.is_vector() {
            let opcode = [LLVMUDiv, LLVMSDiv, LLVMURem, LLVMSRem][op as usize - UDiv as usize];
            // LLVM would divide again in each loop that uses the result, unless it is hidden from its analysis.
            return a.zip(b, |a, b| self.b.freeze(self.b.binary(opcode, a, b)));
        }
        let quotient = if ty.bits() == 64 {
            self.long_quotient(a, b, if signed { LLVMSDiv } else { LLVMUDiv })
        } else {
            let float = if ty.bits() == 32 { Scalar::F64 } else { Scalar::F32 };
            let [to_float, from_float] = match signed {
                true => [CastOp::SignedToFloat, CastOp::FloatToSigned],
                false => [CastOp::UnsignedToFloat, CastOp::FloatToUnsigned],
            };
            let ratio = self.binary(FDiv, &self.cast(to_float, a, float), &self.cast(to_float, b, float));
            self.cast(from_float, &ratio, ty.scalar)
        };
        if matches!(op, UDiv | SDiv) { quotient } else { self.binary(Sub, a, &self.binary(Mul, &quotient, b)) }
    }

    /// Divides by a constant through a product (Granlund and Montgomery), which LLVM would take lane by lane.
    pub(super) fn divide_longs_by(&self, op: BinaryOp, a: &Val, divisor: u64) -> Val {
        use BinaryOp::*;
        let signed = matches!(op, SDiv | SRem);
        let (dividend, by) =
            if signed { (self.unary(UnaryOp::Abs, a), (divisor as i64).unsigned_abs()) } else { (a.clone(), divisor) };
        let mut quotient = if by.is_power_of_two() {
            self.binary_with(LShr, &dividend, by.ilog2().into())
        } else {
            let factor = ((((2u128 << by.ilog2()) - u128::from(by)) << 64) / u128::from(by)) as u64 + 1;
            let high = self.binary_with(UMulHi, &dividend, factor);
            let half = self.binary_with(LShr, &self.binary(Sub, &dividend, &high), 1);
            self.binary_with(LShr, &self.binary(Add, &high, &half), by.ilog2().into())
        };
        if signed {
            let sign = self.binary_with(AShr, &self.binary_with(Xor, a, divisor), 63);
            quotient = self.binary(Sub, &self.binary(Xor, &quotient, &sign), &sign);
        }
        if matches!(op, UDiv | SDiv) {
            quotient
        } else {
            self.binary(Sub, a, &self.binary_with(Mul, &quotient, divisor))
        }
    }

    /// Most 64-bit operands are sizes and indices, which doubles hold exactly.
    fn long_quotient(&self, a: &Val, b: &Val, opcode: LLVMOpcode) -> Val {
        use BinaryOp::*;
        let small =
            self.icmp_with(IntCond::Eq, &self.binary_with(LShr, &self.binary(Or, a, b), FRACTION_BITS.into()), 0);
        let as_doubles = || {
            let doubles = Type::F64.with_lanes(a.ty.lanes);
            let bias = self.float(doubles, (1u64 << FRACTION_BITS) as f64);
            let bias_bits = self.bitcast(&bias, a.ty);
            let convert = |x| self.binary(FSub, &self.bitcast(&self.binary(Or, x, &bias_bits), doubles), &bias);
            let ratio = self.unary(UnaryOp::Trunc, &self.binary(FDiv, &convert(a), &convert(b)));
            self.binary(Xor, &self.bitcast(&self.binary(FAdd, &ratio, &bias), a.ty), &bias_bits).parts
        };
        let in_turn = || a.zip(b, |a, b| self.divide_in_turn(opcode, a, b)).parts;
        a.with_parts(self.either(self.reduce_mask(And, &small), as_doubles, in_turn))
    }

    fn divide_in_turn(&self, opcode: LLVMOpcode, dividends: Node, divisors: Node) -> Node {
        let b = self.b;
        let areas = [self.scratch(0), self.scratch(1)];
        b.store(areas[0], dividends, 8);
        b.store(areas[1], divisors, 8);
        self.repeat(b.i32(0), |lane| {
            let places = areas.map(|area| b.address(area, lane, 8));
            let [dividend, divisor] = places.map(|place| b.load(b.int(64), place, 8));
            b.store(places[0], b.binary(opcode, dividend, divisor), 8);
            let next = b.binary(LLVMAdd, lane, b.i32(1));
            (next, b.icmp(LLVMIntEQ, next, b.i32(dividends.lanes())))
        });
        b.load(dividends.ty(), areas[0], 8)
    }
}
