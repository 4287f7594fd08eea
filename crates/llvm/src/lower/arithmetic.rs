//! Arithmetic, lane by lane.

use llvm_sys::LLVMOpcode::*;
use weft_ir::{BinaryOp, CastOp, FloatCond, Scalar, Type, UnaryOp, eval};

use super::Emitter;
use super::registers::Val;
use crate::Isa;
use crate::builder::Node;

impl Emitter<'_> {
    /// Calls an intrinsic on each part of the operands, followed by `flags`.
    fn on_parts(&self, name: &str, operands: &[&Val], flags: &[Node]) -> Val {
        operands[0].with_parts((0..operands[0].parts.len()).map(|index| {
            let args: Vec<_> = operands.iter().map(|operand| operand.parts[index]).chain(flags.to_vec()).collect();
            self.b.intrinsic(name, &[args[0].ty()], &args)
        }))
    }

    /// Computes on halves in a float type that is wide enough for the second rounding to be harmless.
    fn widened<const N: usize>(&self, wide: Scalar, halves: [&Val; N], compute: impl FnOnce([Val; N]) -> Val) -> Val {
        let result = compute(halves.map(|half| self.cast(CastOp::FloatToFloat, half, wide)));
        self.cast(CastOp::FloatToFloat, &result, Scalar::F16)
    }

    pub(super) fn unary(&self, op: UnaryOp, a: &Val) -> Val {
        use UnaryOp::*;
        if a.ty.scalar == Scalar::F16 {
            return match op {
                FNeg => self.binary_with(BinaryOp::Xor, a, 0x8000),
                FAbs => self.binary_with(BinaryOp::And, a, 0x7fff),
                _ => self.widened(Scalar::F32, [a], |[a]| self.unary(op, &a)),
            };
        }
        let never_poison = [self.b.int(1).zero()];
        let (name, flags): (_, &[Node]) = match op {
            FNeg => return a.map(|part| self.b.negate_float(part)),
            _ if op.is_estimate() && self.target.is_ptx() => {
                return a.map(|part| self.special_function(op, part, false));
            }
            // On another target these stand only where control never goes.
            SqrtEstimate | Exp2Estimate | Log2Estimate | SinEstimate | CosEstimate => return a.clone(),
            RecipEstimate | RsqrtEstimate if self.target.isa() == Some(Isa::Neon) => {
                let divisor = if op == RsqrtEstimate { &self.unary(Sqrt, a) } else { a };
                return self.binary(BinaryOp::FDiv, &self.float(a.ty, 1.0), divisor);
            }
            RecipEstimate => return a.map(|part| self.estimate("rcp", part)),
            RsqrtEstimate => return a.map(|part| self.estimate("rsqrt", part)),
            Abs => ("llvm.abs", &never_poison),
            Clz => ("llvm.ctlz", &never_poison),
            Ctz => ("llvm.cttz", &never_poison),
            Popcount => ("llvm.ctpop", &[]),
            BitReverse => ("llvm.bitreverse", &[]),
            FAbs => ("llvm.fabs", &[]),
            Sqrt => ("llvm.sqrt", &[]),
            Floor => ("llvm.floor", &[]),
            Ceil => ("llvm.ceil", &[]),
            Trunc => ("llvm.trunc", &[]),
            Rint => ("llvm.roundeven", &[]),
        };
        self.on_parts(name, &[a], flags)
    }

    /// The same instruction serves every width, so that all widths give the same bits.
    fn estimate(&self, kind: &str, part: Node) -> Node {
        let lanes = part.lanes().max(4);
        let operand = self.slice(part, 0, lanes);
        let result = match (self.target.isa(), lanes) {
            (Some(Isa::Avx512), _) => {
                let every_lane = self.b.resize(self.b.int(1).constant(1), self.b.int(lanes.max(8)), true);
                let name = format!("llvm.x86.avx512.{kind}14.ps.{}", lanes * 32);
                self.b.intrinsic(&name, &[], &[operand, operand.ty().zero(), every_lane])
            }
            (_, 8) => self.b.intrinsic(&format!("llvm.x86.avx.{kind}.ps.256"), &[], &[operand]),
            _ => self.b.intrinsic(&format!("llvm.x86.sse.{kind}.ps"), &[], &[operand]),
        };
        self.slice(result, 0, part.lanes())
    }

    pub(super) fn binary_with(&self, op: BinaryOp, a: &Val, bits: u64) -> Val {
        self.binary(op, a, &self.constant(a.ty, bits))
    }

    pub(super) fn binary(&self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        use BinaryOp::*;
        let plain = |opcode| a.zip(b, |a, b| self.b.binary(opcode, a, b));
        let intrinsic = |name| self.on_parts(name, &[a, b], &[]);
        let shift =
            |opcode| a.zip(&self.binary_with(And, b, (a.unit - 1).into()), |a, count| self.b.binary(opcode, a, count));
        let half = a.ty.scalar == Scalar::F16;
        match op {
            FAdd | FSub | FMul | FDiv if half => self.widened(Scalar::F32, [a, b], |[a, b]| self.binary(op, &a, &b)),
            CopySign if half => self.binary(Or, &self.unary(UnaryOp::FAbs, a), &self.binary_with(And, b, 0x8000)),
            Add => plain(LLVMAdd),
            Sub => plain(LLVMSub),
            Mul => plain(LLVMMul),
            And => plain(LLVMAnd),
            Or => plain(LLVMOr),
            Xor => plain(LLVMXor),
            FAdd => plain(LLVMFAdd),
            FSub => plain(LLVMFSub),
            FMul => plain(LLVMFMul),
            FDiv => plain(LLVMFDiv),
            Shl => shift(LLVMShl),
            LShr => shift(LLVMLShr),
            AShr => shift(LLVMAShr),
            RotL => self.on_parts("llvm.fshl", &[a, a, b], &[]),
            UMin => intrinsic("llvm.umin"),
            UMax => intrinsic("llvm.umax"),
            SMin => intrinsic("llvm.smin"),
            SMax => intrinsic("llvm.smax"),
            UAddSat => intrinsic("llvm.uadd.sat"),
            SAddSat => intrinsic("llvm.sadd.sat"),
            USubSat => intrinsic("llvm.usub.sat"),
            SSubSat => intrinsic("llvm.ssub.sat"),
            CopySign => intrinsic("llvm.copysign"),
            UDiv | SDiv | URem | SRem => self.divide(op, a, b),
            UMulHi | SMulHi => self.high_product(a, b, op == SMulHi),
            // Of two zeros, these choose by the sign, which the specification allows.
            FMin if self.target.is_ptx() && !half => intrinsic("llvm.minnum"),
            FMax if self.target.is_ptx() && !half => intrinsic("llvm.maxnum"),
            FMin | FMax => {
                let wins = if op == FMin { FloatCond::OLt } else { FloatCond::OGt };
                let ordered = self.select(&self.fcmp(wins, b, a), b, a);
                self.select(&self.fcmp(FloatCond::Uno, a, a), b, &ordered)
            }
        }
    }

    /// A binary operation whose second operand has `bits` in every lane.
    pub(super) fn binary_by_constant(&self, op: BinaryOp, a: &Val, bits: u64) -> Val {
        use BinaryOp::*;
        let b = self.constant(a.ty, bits);
        let divide = |opcode| a.zip(&b, |a, b| self.b.binary(opcode, a, b));
        let never_traps = bits != 0 && bits != a.ty.ones();
        match op {
            UDiv | SDiv | URem | SRem if never_traps && a.ty.is_vector() && a.ty.bits() == 64 => {
                self.divide_longs_by(op, a, bits)
            }
            UDiv if never_traps => divide(LLVMUDiv),
            SDiv if never_traps => divide(LLVMSDiv),
            URem if never_traps => divide(LLVMURem),
            SRem if never_traps => divide(LLVMSRem),
            FMin | FMax if !eval::to_f64(a.ty, bits).is_nan() && !self.target.is_ptx() => {
                // Only zeros can be equal and differ. The strict forms are single instructions.
                let keeps = match (op, eval::to_f64(a.ty, bits) == 0.0) {
                    (FMin, false) => FloatCond::OLt,
                    (FMin, true) => FloatCond::OLe,
                    (_, false) => FloatCond::OGt,
                    (_, true) => FloatCond::OGe,
                };
                self.select(&self.fcmp(keeps, a, &b), a, &b)
            }
            _ => self.binary(op, a, &b),
        }
    }

    /// `a * b + c`, rounded once if `fused`.
    pub(super) fn mul_add(&self, [a, b, c]: [&Val; 3], fused: bool) -> Val {
        if !fused {
            self.binary(BinaryOp::FAdd, &self.binary(BinaryOp::FMul, a, b), c)
        } else if a.ty.scalar == Scalar::F16 {
            // The product of two halves is exact there.
            self.widened(Scalar::F64, [a, b, c], |wide| self.mul_add(wide.each_ref(), false))
        } else {
            self.on_parts("llvm.fma", &[a, b, c], &[])
        }
    }

    fn high_product(&self, a: &Val, b: &Val, signed: bool) -> Val {
        use BinaryOp::*;
        let (bits, builder) = (a.unit, self.b);
        if !a.ty.is_vector() || bits < 32 {
            return a.zip(b, |a, b| {
                let wide = builder.int(2 * bits).vector(a.lanes());
                let product = builder.binary(LLVMMul, builder.resize(a, wide, signed), builder.resize(b, wide, signed));
                builder.resize(builder.binary(LLVMLShr, product, wide.constant(bits.into())), a.ty(), false)
            });
        }
        // The only widening product takes the low halves of 64-bit lanes.
        let down = if signed && bits == 32 { AShr } else { LShr };
        let high = |x: &Val| self.binary_with(down, x, 32);
        let low = |x: &Val| match down {
            AShr => high(&self.binary_with(Shl, x, 32)),
            _ => self.binary_with(And, x, u32::MAX.into()),
        };
        if bits == 32 {
            return a.zip(b, |a, b| {
                let lanes = a.lanes();
                let pairs = Type::I64.with_lanes(lanes as u16 / 2);
                let [x, y] = [a, b].map(|part| Val::scalar(pairs, builder.bitcast(part, self.part_type(pairs, 64))));
                let [even, odd] = [self.binary(Mul, &low(&x), &low(&y)), self.binary(Mul, &high(&x), &high(&y))]
                    .map(|products| builder.bitcast(products.only(), a.ty()));
                builder.shuffle(even, odd, (0..lanes).map(|lane| Some((lane | 1) + lane % 2 * lanes)))
            });
        }
        let mul_add = |x: &Val, y: &Val, z: &Val| self.binary(Add, &self.binary(Mul, x, y), z);
        let [a0, a1, b0, b1] = [low(a), high(a), low(b), high(b)];
        let first = mul_add(&a1, &b0, &high(&self.binary(Mul, &a0, &b0)));
        let second = mul_add(&a0, &b1, &low(&first));
        let unsigned = mul_add(&a1, &b1, &self.binary(Add, &high(&first), &high(&second)));
        if !signed {
            return unsigned;
        }
        let if_negative = |x: &Val, y: &Val| self.binary(And, &self.binary_with(AShr, x, 63), y);
        self.binary(Sub, &unsigned, &self.binary(Add, &if_negative(a, b), &if_negative(b, a)))
    }
}
