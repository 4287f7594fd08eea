//! How the addresses of a row's lanes lie to each other, beyond what their shape says.
//!
//! All of this holds between the lanes that access an object smaller than 2 GiB: a 32-bit index that wrapped round
//! between two of them would put them 4 GiB apart.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use weft_ir::{BinaryOp, CastOp, Function, Op, Type, UnaryOp, Value, eval};

use super::Analysis;
use super::shape::{Shape, Step, linear_step};

/// How far an address is followed back through arithmetic.
const DEPTH: u32 = 9;

pub enum Spread {
    /// These bytes from some place, for each work-item of a row. Unless `exact`, only if all lanes are on.
    Fixed {
        offsets: Vec<i64>,
        exact: bool,
    },
    /// Elements of `step` bytes, each lane's at its number xor this uniform value.
    Xor {
        with: Value,
        step: i64,
    },
    /// Mostly this step, such as away from the edges that an index is clamped to.
    Likely(i64),
    Scattered,
}

impl Spread {
    /// Whether neighbouring lanes mostly lie side by side.
    pub fn is_dense(&self) -> bool {
        !matches!(self, Self::Scattered) && self.stride().unsigned_abs() <= 16
    }

    /// The bytes from the first lane's address to the second's, or 0 if they are not known.
    pub fn stride(&self) -> i64 {
        match *self {
            Self::Fixed { ref offsets, .. } => offsets[1].wrapping_sub(offsets[0]),
            Self::Likely(step) | Self::Xor { step, .. } => step,
            Self::Scattered => 0,
        }
    }
}

/// A value as a uniform multiple of `1 << zeros`, plus a constant for each work-item of the row.
struct Pattern {
    zeros: u32,
    offsets: Vec<i64>,
    exact: bool,
}

impl Pattern {
    /// The offsets' low `bits`, if the rest is the same for all.
    fn low(&self, bits: u32) -> Option<impl Iterator<Item = i64>> {
        let alike = self.offsets.iter().all(|offset| offset >> bits == self.offsets[0] >> bits);
        (alike && self.exact).then(|| self.offsets.iter().map(move |offset| offset & ((1 << bits) - 1)))
    }
}

type Axis = fn(Shape) -> Step;

impl Analysis {
    /// The steps of an address.
    pub fn address_shape(&self, function: &Function, pointer: Value) -> Shape {
        let step = |axis| self.address_step(function, pointer, axis, DEPTH);
        self.layout.shape(step(|shape| shape.lane), step(|shape| shape.row))
    }

    fn address_step(&self, function: &Function, value: Value, axis: Axis, depth: u32) -> Step {
        let inst = &function[value];
        match (axis(self.shape(value)), inst.op) {
            (Some(step), _) => Some(step),
            (None, Op::Cast(CastOp::SExt | CastOp::ZExt)) if function[inst.args[0]].ty == Type::I32 => {
                axis(self.shape(inst.args[0])).filter(|step| step.unsigned_abs() < 1 << 22)
            }
            (None, op) if is_linear(op) && depth > 0 => {
                let step = |&arg: &Value| self.address_step(function, arg, axis, depth - 1);
                linear_step(function, value, &inst.args.iter().map(step).collect::<SmallVec<[Step; 2]>>())
            }
            _ => None,
        }
    }

    pub fn spread(&self, function: &Function, pointer: Value) -> Spread {
        if let Some(step) = self.address_shape(function, pointer).lane {
            return Spread::Fixed { offsets: self.steps(step), exact: true };
        }
        if let Some(Pattern { offsets, exact, .. }) = self.pattern(function, pointer, DEPTH) {
            return Spread::Fixed { offsets, exact };
        }
        let likely = || self.likely_step(function, pointer, DEPTH + 3).map_or(Spread::Scattered, Spread::Likely);
        self.xor(function, pointer, 1).unwrap_or_else(likely)
    }

    pub fn steps(&self, step: i64) -> Vec<i64> {
        (0..self.layout.width() as i64).map(|item| item.wrapping_mul(step)).collect()
    }

    fn pattern(&self, function: &Function, value: Value, depth: u32) -> Option<Pattern> {
        use BinaryOp::*;
        const MOST_BITS: u32 = 24;
        let (inst, shape) = (&function[value], self.shape(value));
        if let Op::Const(bits) = inst.op {
            let offsets = vec![inst.ty.signed(bits); self.layout.width()];
            return Some(Pattern { zeros: MOST_BITS, offsets, exact: true });
        }
        let adds_constant = inst.op == Op::Binary(Add) && function.as_const(inst.args[1]).is_some() && depth > 0;
        if let Some(step) = shape.lane.filter(|_| !adds_constant) {
            return Some(Pattern { zeros: MOST_BITS.min(shape.zeros.into()), offsets: self.steps(step), exact: true });
        }
        if depth == 0 || !matches!(inst.op, Op::Binary(_) | Op::PtrAdd | Op::Cast(_)) || inst.ty.bits() < 32 {
            return None;
        }
        let a = self.pattern(function, inst.args[0], depth - 1)?;
        let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
        let count = constant.map(|count| count as u32 % inst.ty.bits());
        let other = || self.pattern(function, inst.args[1], depth - 1);
        let combine = |op, a: i64, b: i64| inst.ty.signed(eval::binary(op, Type::I64, a as u64, b as u64));
        let (zeros, offsets, exact) = match inst.op {
            Op::Cast(CastOp::Trunc | CastOp::Space) => return Some(a),
            Op::Cast(CastOp::SExt | CastOp::ZExt) if function[inst.args[0]].ty == Type::I32 => {
                let near = a.offsets.iter().all(|offset| offset.wrapping_sub(a.offsets[0]).unsigned_abs() < 1 << 28);
                let exact = a.low(a.zeros).is_some();
                return near.then_some(Pattern { exact, ..a });
            }
            Op::Binary(Add | Sub) | Op::PtrAdd => {
                let (b, op) = (other()?, if inst.op == Op::Binary(Sub) { Sub } else { Add });
                let sums = a.offsets.iter().zip(&b.offsets).map(|(&a, &b)| combine(op, a, b));
                (a.zeros.min(b.zeros), sums.collect(), a.exact && b.exact)
            }
            Op::Binary(op @ (Mul | Shl)) => {
                let factor = if op == Mul { constant? } else { 1 << count? };
                let products = a.offsets.iter().map(|&offset| combine(Mul, offset, factor as i64));
                (a.zeros + factor.trailing_zeros(), products.collect(), a.exact)
            }
            Op::Binary(op @ (And | Or | Xor)) => {
                let b = other()?;
                let bits = a.zeros.min(b.zeros);
                let cleared = constant.filter(|&mask| op == And && mask >> bits == 0).map_or(bits, |_| MOST_BITS);
                (cleared, a.low(bits)?.zip(b.low(bits)?).map(|(a, b)| combine(op, a, b)).collect(), true)
            }
            Op::Binary(LShr | AShr) => {
                let count = count?;
                (a.zeros.saturating_sub(count), a.low(a.zeros)?.map(|offset| offset >> count).collect(), true)
            }
            _ => return None,
        };
        Some(Pattern { zeros: zeros.min(MOST_BITS), offsets, exact })
    }

    fn xor(&self, function: &Function, value: Value, scale: i64) -> Option<Spread> {
        let inst = &function[value];
        let at = inst.args.iter().position(|&arg| self.shape(arg).lane != Some(0))?;
        let (inner, other) = (inst.args[at], inst.args.get(1 - at.min(1)).copied());
        let constant = || function.as_const(other?).map(|bits| bits as i64);
        if other.is_some_and(|other| self.shape(other).lane != Some(0)) || scale > 8 {
            return None;
        }
        match inst.op {
            Op::Binary(BinaryOp::Xor) => {
                let shape = self.shape(inner);
                let aligned = shape.lane == Some(1) && u32::from(shape.zeros) >= self.layout.lanes.ilog2();
                (aligned && inst.ty.bits() >= 32).then_some(Spread::Xor { with: other?, step: scale })
            }
            Op::PtrAdd | Op::Cast(CastOp::Space | CastOp::SExt | CastOp::ZExt) => self.xor(function, inner, scale),
            Op::Binary(BinaryOp::Add) if inst.ty == Type::I64 => self.xor(function, inner, scale),
            Op::Binary(BinaryOp::Shl) if at == 0 && inst.ty == Type::I64 => {
                self.xor(function, inner, scale << constant().filter(|count| (0..4).contains(count))?)
            }
            _ => None,
        }
    }

    /// Whether an address follows the id by way of a rounding, as in resampling, so that neighbours are likely close.
    pub fn is_smooth(&self, function: &Function, pointer: Value) -> bool {
        use BinaryOp::*;
        const MOST_VISITS: usize = 128;
        let (mut pending, mut seen) = (vec![(pointer, false)], FxHashSet::default());
        while let Some((value, rounded)) = pending.pop().filter(|_| seen.len() < MOST_VISITS) {
            let inst = &function[value];
            let (operands, rounds) = match (self.shape(value).lane, inst.op) {
                (Some(step), _) if step != 0 && rounded => return true,
                (Some(_), _) => continue,
                _ if !seen.insert((value, rounded)) => continue,
                (_, Op::Cast(CastOp::FloatToSigned | CastOp::FloatToUnsigned)) => (&inst.args[..], true),
                (_, Op::Binary(SDiv | UDiv | AShr | LShr)) => (&inst.args[..1], true),
                (_, Op::Select) => (&inst.args[1..], false),
                (_, Op::Cast(CastOp::Bitcast)) => continue,
                (_, Op::Cast(_) | Op::Fma | Op::MulAdd | Op::Binary(SMin | SMax | UMin | UMax)) => {
                    (&inst.args[..], false)
                }
                (_, op) if is_linear(op) || inst.ty.is_float() && op.is_pure() => (&inst.args[..], false),
                _ => continue,
            };
            pending.extend(operands.iter().map(|&arg| (arg, rounded || rounds)));
        }
        false
    }

    fn likely_step(&self, function: &Function, value: Value, depth: u32) -> Step {
        use BinaryOp::*;
        let inst = &function[value];
        if self.shape(value).lane.is_some() || depth == 0 {
            return self.shape(value).lane;
        }
        let step = |index: usize| self.likely_step(function, inst.args[index], depth - 1);
        let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
        let roomy = |period: u64| period >= 4 * u64::from(self.layout.lanes);
        let by_uniform = || self.shape(inst.args[1]).lane == Some(0);
        match inst.op {
            Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc) | Op::Unary(UnaryOp::Abs) => step(0),
            Op::Binary(SMin | SMax | UMin | UMax) => Some(step(0)?.max(step(1)?)),
            Op::Select => Some(step(1)?.max(step(2)?)),
            Op::Binary(SRem | URem) if by_uniform() && constant.is_none_or(roomy) => step(0),
            Op::Binary(And) if by_uniform() && constant.is_none_or(|mask| roomy(1 << mask.trailing_ones().min(32))) => {
                step(0)
            }
            Op::Binary(SDiv | UDiv) if by_uniform() && constant.is_none_or(roomy) => step(0).map(|_| 0),
            Op::Binary(LShr | AShr) if by_uniform() && constant.is_none_or(|count| roomy(1 << (count % 64))) => {
                step(0).map(|_| 0)
            }
            op if is_linear(op) => {
                linear_step(function, value, &(0..inst.args.len()).map(step).collect::<SmallVec<[Step; 2]>>())
            }
            _ => None,
        }
    }
}

fn is_linear(op: Op) -> bool {
    use BinaryOp::{Add, Mul, Shl, Sub};
    matches!(op, Op::PtrAdd | Op::Cast(CastOp::Space) | Op::Binary(Add | Sub | Mul | Shl))
}
