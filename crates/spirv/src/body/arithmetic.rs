//! Arithmetic, bit operations and comparisons.

use spirv::{Decoration, FPFastMathMode, Op};
use weft_ir::{self as ir, Args, BinaryOp, Flags, FloatCond, IntCond, UnaryOp, Value};
use weft_preprocess::MathOptions;

use super::{Body, Job, Outcome};
use crate::binary::Id;
use crate::{Result, ensure, error};

/// How an instruction is translated.
enum Form {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// The count may have another width.
    Shift(BinaryOp),
    ICmp(IntCond),
    FCmp(FloatCond),
    /// An expression in OpenCL C for each lane, and the signs of its operands.
    EachLane(&'static str, &'static str),
    /// Likewise for whole vectors.
    Whole(&'static str, &'static str),
}

fn form(op: Op) -> Option<Form> {
    use BinaryOp::*;
    use Form::*;
    Some(match op {
        Op::FNegate => Unary(UnaryOp::FNeg),
        Op::BitReverse => Unary(UnaryOp::BitReverse),
        Op::IAdd => Binary(Add),
        Op::ISub => Binary(Sub),
        Op::IMul => Binary(Mul),
        Op::UDiv => Binary(UDiv),
        Op::SDiv => Binary(SDiv),
        Op::UMod => Binary(URem),
        Op::SRem => Binary(SRem),
        Op::FAdd => Binary(FAdd),
        Op::FSub => Binary(FSub),
        Op::FMul | Op::VectorTimesScalar => Binary(FMul),
        Op::FDiv => Binary(FDiv),
        Op::BitwiseAnd | Op::LogicalAnd => Binary(And),
        Op::BitwiseOr | Op::LogicalOr => Binary(Or),
        Op::BitwiseXor | Op::LogicalNotEqual => Binary(Xor),
        Op::ShiftLeftLogical => Shift(Shl),
        Op::ShiftRightLogical => Shift(LShr),
        Op::ShiftRightArithmetic => Shift(AShr),
        Op::IEqual | Op::PtrEqual => ICmp(IntCond::Eq),
        Op::INotEqual | Op::PtrNotEqual => ICmp(IntCond::Ne),
        Op::ULessThan => ICmp(IntCond::ULt),
        Op::ULessThanEqual => ICmp(IntCond::ULe),
        Op::UGreaterThan => ICmp(IntCond::UGt),
        Op::UGreaterThanEqual => ICmp(IntCond::UGe),
        Op::SLessThan => ICmp(IntCond::SLt),
        Op::SLessThanEqual => ICmp(IntCond::SLe),
        Op::SGreaterThan => ICmp(IntCond::SGt),
        Op::SGreaterThanEqual => ICmp(IntCond::SGe),
        Op::FOrdEqual => FCmp(FloatCond::OEq),
        Op::FOrdNotEqual | Op::LessOrGreater => FCmp(FloatCond::ONe),
        Op::FOrdLessThan => FCmp(FloatCond::OLt),
        Op::FOrdLessThanEqual => FCmp(FloatCond::OLe),
        Op::FOrdGreaterThan => FCmp(FloatCond::OGt),
        Op::FOrdGreaterThanEqual => FCmp(FloatCond::OGe),
        Op::FUnordEqual => FCmp(FloatCond::UEq),
        Op::FUnordNotEqual => FCmp(FloatCond::UNe),
        Op::FUnordLessThan => FCmp(FloatCond::ULt),
        Op::FUnordLessThanEqual => FCmp(FloatCond::ULe),
        Op::FUnordGreaterThan => FCmp(FloatCond::UGt),
        Op::FUnordGreaterThanEqual => FCmp(FloatCond::UGe),
        Op::Ordered => FCmp(FloatCond::Ord),
        Op::Unordered => FCmp(FloatCond::Uno),
        Op::IsNan => EachLane("isnan($0)", "s"),
        Op::IsInf => EachLane("isinf($0)", "s"),
        Op::IsFinite => EachLane("isfinite($0)", "s"),
        Op::IsNormal => EachLane("isnormal($0)", "s"),
        Op::SignBitSet => EachLane("signbit($0)", "s"),
        Op::BitCount => EachLane("popcount($0)", "u"),
        Op::BitFieldInsert => EachLane("bitfield_insert($0, $1, (uint)$2, (uint)$3)", "u"),
        Op::BitFieldSExtract => EachLane("bitfield_extract_signed($0, (uint)$1, (uint)$2)", "u"),
        Op::BitFieldUExtract => EachLane("bitfield_extract_unsigned($0, (uint)$1, (uint)$2)", "u"),
        Op::FRem => Whole("fmod($*)", "s"),
        Op::FMod => EachLane("copysign(fmod($*) + (fmod($*) != 0 && signbit($0) != signbit($1) ? $1 : 0), $1)", "s"),
        _ => return None,
    })
}

impl Body<'_, '_> {
    fn flags(&self, id: Id, op: BinaryOp) -> Flags {
        let (annotations, mut flags) = (&self.unit.annotations, Flags::empty());
        if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) {
            flags.set(Flags::NO_SIGNED_WRAP, annotations.has(id, Decoration::NoSignedWrap));
            flags.set(Flags::NO_UNSIGNED_WRAP, annotations.has(id, Decoration::NoUnsignedWrap));
        } else if op.is_float() {
            let mode =
                FPFastMathMode::from_bits_truncate(annotations.number(id, Decoration::FPFastMathMode).unwrap_or(0));
            let is_relaxed = self.unit.options.math.contains(MathOptions::UNSAFE_MATH);
            flags.set(Flags::FAST_MATH, is_relaxed || mode.contains(FPFastMathMode::FAST));
            let is_exact = self.unit.options.math.contains(MathOptions::CORRECTLY_ROUNDED_DIVIDE_SQRT);
            flags.set(Flags::LOOSE, op == BinaryOp::FDiv && !is_exact);
        }
        flags
    }

    /// The builder folds constants whatever their types, so they are compared here.
    fn checked(&mut self, op: BinaryOp, [a, b]: [Value; 2], flags: Flags) -> Result<Value> {
        let ty = self.b.ty(a);
        ensure!(ty == self.b.ty(b) && ty.is_float() == op.is_float(), "it cannot take {ty} and {}", self.b.ty(b));
        Ok(self.b.flagged(ir::Op::Binary(op), ty, &[a, b], flags))
    }

    pub(super) fn arithmetic(&mut self, job: &mut Job) -> Outcome {
        let Some(form) = form(job.i.op) else { return self.derived(job) };
        let id = job.id;
        match form {
            Form::Unary(op) => self.lanewise(job, |body, [a]| Ok(body.b.unary(op, a))),
            Form::Binary(op) => self.lanewise(job, |body, pair| body.checked(op, pair, body.flags(id, op))),
            Form::Shift(op) => self.lanewise(job, |body, [a, count]| {
                let count = body.b.resize(count, body.b.ty(a), false);
                body.checked(op, [a, count], body.flags(id, op))
            }),
            Form::ICmp(cond) => self.lanewise(job, |body, [a, b]| Ok(body.b.icmp(cond, a, b))),
            Form::FCmp(cond) => self.lanewise(job, |body, [a, b]| Ok(body.b.fcmp(cond, a, b))),
            Form::EachLane(expression, signs) => {
                let args = self.rest(job.i)?;
                self.library_each(&job.ty, expression, signs, &args).map(Some)
            }
            Form::Whole(expression, signs) => self.library_on_rest(job, expression, signs),
        }
    }

    /// The instructions that take several of the IR.
    fn derived(&mut self, job: &mut Job) -> Outcome {
        use BinaryOp::*;
        let (id, op) = (job.id, job.i.op);
        match op {
            Op::Not | Op::LogicalNot => self.lanewise(job, |body, [a]| Ok(body.b.not(a))),
            Op::LogicalEqual => self.lanewise(job, |body, pair| {
                let differs = body.checked(Xor, pair, Flags::empty())?;
                Ok(body.b.not(differs))
            }),
            Op::SNegate => self.lanewise(job, |body, [a]| {
                let zero = body.b.int(body.b.ty(a), 0);
                body.checked(Sub, [zero, a], body.flags(id, Sub))
            }),
            Op::SMod => self.lanewise(job, |body, [a, b]| {
                let rest = body.checked(SRem, [a, b], Flags::empty())?;
                let (signs, moved) = (body.b.binary(Xor, rest, b), body.b.binary(Add, rest, b));
                let (differs, is_left) =
                    (body.b.icmp_with(IntCond::SLt, signs, 0), body.b.icmp_with(IntCond::Ne, rest, 0));
                let moves = body.b.binary(And, differs, is_left);
                Ok(body.b.select(moves, moved, rest))
            }),
            Op::Select => self.lanewise(job, |body, [condition, a, b]| Ok(body.b.select(condition, a, b))),
            Op::Any | Op::All => {
                let (lanes, combiner) = (self.operand(job.i)?.parts, if op == Op::Any { Or } else { And });
                let whole = lanes.into_iter().reduce(|a, b| self.b.binary(combiner, a, b));
                Ok(Some(whole.into_iter().collect()))
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_halves(job),
            Op::Dot => self.float_dot(job),
            Op::SDot | Op::SDotAccSat => self.integer_dot(job, "ss"),
            Op::UDot | Op::UDotAccSat => self.integer_dot(job, "uu"),
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(job, "su"),
            _ => Ok(None),
        }
    }

    fn two_halves(&mut self, job: &mut Job) -> Outcome {
        let (first, second) = (self.operand(job.i)?.parts, self.operand(job.i)?.parts);
        let (mut lows, mut highs) = (Args::new(), Args::new());
        for (a, b) in first.into_iter().zip(second) {
            let op = match job.i.op {
                Op::IAddCarry => BinaryOp::Add,
                Op::ISubBorrow => BinaryOp::Sub,
                _ => BinaryOp::Mul,
            };
            let low = self.checked(op, [a, b], Flags::empty())?;
            let high = match job.i.op {
                Op::IAddCarry => self.b.icmp(IntCond::ULt, low, a),
                Op::ISubBorrow => self.b.icmp(IntCond::ULt, a, b),
                Op::UMulExtended => self.b.binary(BinaryOp::UMulHi, a, b),
                _ => self.b.binary(BinaryOp::SMulHi, a, b),
            };
            lows.push(low);
            highs.push(self.b.resize(high, self.b.ty(a), false));
        }
        Ok(Some(lows.into_iter().chain(highs).collect()))
    }

    /// The built-in `dot` has the same order, but stops at four lanes.
    fn float_dot(&mut self, job: &mut Job) -> Outcome {
        let (first, second) = (self.operand(job.i)?.parts, self.operand(job.i)?.parts);
        let mut pairs = first.into_iter().zip(second);
        let (a, b) = pairs.next().ok_or_else(|| error!("a vector is needed"))?;
        let product = self.checked(BinaryOp::FMul, [a, b], Flags::empty())?;
        let sum = pairs.fold(product, |sum, (a, b)| self.b.inst(ir::Op::MulAdd, self.b.ty(sum), &[a, b, sum]));
        Ok(Some(Args::from_slice(&[sum])))
    }

    fn integer_dot(&mut self, job: &mut Job, kinds: &str) -> Outcome {
        let accumulates = !matches!(job.i.op, Op::SDot | Op::UDot | Op::SUDot);
        let args = (0..2 + u8::from(accumulates)).map(|_| self.operand(job.i)).collect::<Result<Vec<_>>>()?;
        let (name, sum) = (if accumulates { "dot_acc_sat" } else { "dot" }, if kinds == "uu" { "uint" } else { "int" });
        let (expression, signs) = match job.i.optional() {
            Some(_packed) => (format!("{name}_4x8packed_{kinds}_{sum}($*)"), format!("uu{}", &kinds[..1])),
            None => (format!("{name}($*)"), format!("{kinds}{}", &kinds[..1])),
        };
        self.library(&job.ty, &expression, &signs, &args).map(Some)
    }
}
