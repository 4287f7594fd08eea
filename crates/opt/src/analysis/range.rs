//! What is known of one integer: an interval, and bits that are zero.

use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, CastOp, Flags, IntCond, Op, Query, Type, UnaryOp};

/// Bounds on every lane of an integer, read as signed. So a true condition is -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
    /// Bits that are zero, within the type's width.
    pub zeros: u64,
}

/// No device takes work-groups with more work-items than this.
const LARGEST_GROUP: i64 = 1 << 16;

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

impl Range {
    pub fn full(ty: Type) -> Self {
        let max = (ty.ones() >> 1) as i64;
        Self { min: !max, max, zeros: 0 }
    }

    pub fn exactly(ty: Type, bits: u64) -> Self {
        Self { min: ty.signed(bits), max: ty.signed(bits), zeros: !bits & ty.ones() }
    }

    pub fn between(ty: Type, min: i64, max: i64) -> Self {
        Self { min, max, zeros: 0 }.tightened(ty)
    }

    /// The values whose `zeros` are clear.
    fn with_zeros(ty: Type, zeros: u64) -> Self {
        Self { zeros: zeros & ty.ones(), ..Self::full(ty) }.tightened(ty)
    }

    /// Lets the interval and the bits inform each other.
    fn tightened(mut self, ty: Type) -> Self {
        let possible = ty.signed(!self.zeros & ty.ones());
        if possible >= 0 {
            (self.min, self.max) = (self.min.max(0), self.max.min(possible));
        }
        if self.min < self.max {
            self.max &= !low_bits(self.trailing_zeros().min(62)) as i64;
        }
        if self.min > self.max {
            // Only code that never runs has such a value.
            return Self::full(ty);
        }
        if self.min >= 0 {
            self.zeros |= ty.ones() & !low_bits(64 - self.max.leading_zeros());
        }
        self
    }

    /// The bits of its only value.
    pub fn constant(self, ty: Type) -> Option<u64> {
        (self.min == self.max).then_some(self.min as u64 & ty.ones())
    }

    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// Whether `ty` holds every value, as a signed number.
    pub fn fits(self, ty: Type) -> bool {
        let full = Self::full(ty);
        self.min >= full.min && self.max <= full.max
    }

    /// The least and greatest value, read as unsigned.
    pub fn unsigned(self, ty: Type) -> (u64, u64) {
        if self.min >= 0 || self.max < 0 {
            (self.min as u64 & ty.ones(), self.max as u64 & ty.ones())
        } else {
            (0, ty.ones() & !self.zeros)
        }
    }

    /// Every value is a multiple of two to this power.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), zeros: self.zeros & other.zeros }
    }

    pub fn intersection(self, other: Self, ty: Type) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max), zeros: self.zeros | other.zeros }
            .tightened(ty)
    }

    pub fn of_query(query: Query, dim: u8, facts: &Facts) -> Self {
        let flat = facts.flat[usize::from(dim)];
        let global = match (flat, facts.small_ids) {
            (true, _) => 1,
            (_, true) => Facts::SMALL_IDS as i64,
            _ => i64::MAX,
        };
        let local = facts.local_size.map(|size| i64::from(size[usize::from(dim)]).max(1));
        let groups = global / local.unwrap_or(1).min(global);
        let (min, max) = match query {
            Query::GlobalOffset if flat || facts.zero_offset => (0, 0),
            // An offset may be any `size_t`.
            Query::GlobalId | Query::GlobalOffset if !(flat || facts.small_ids || facts.zero_offset) => {
                (i64::MIN, i64::MAX)
            }
            Query::GlobalId | Query::GlobalOffset => (0, global - 1),
            Query::LocalId => (0, local.unwrap_or(LARGEST_GROUP).min(global) - 1),
            Query::GroupId => (0, groups - 1),
            Query::GlobalSize => (1, global),
            Query::LocalSize => (local.unwrap_or(1), local.unwrap_or(LARGEST_GROUP.min(global))),
            Query::EnqueuedLocalSize => (local.unwrap_or(1), local.unwrap_or(LARGEST_GROUP)),
            Query::NumGroups => (1, groups),
            Query::WorkDim => (1, 3),
            Query::MaxSubGroupSize => (1, 64),
        };
        Self::between(Type::I64, min, max)
    }

    /// The bounds of a sum, difference, product or left shift before it wraps.
    fn unwrapped(op: BinaryOp, ty: Type, a: Self, b: Self) -> Option<(i128, i128)> {
        let [a_min, a_max, b_min, b_max] = [a.min, a.max, b.min, b.max].map(i128::from);
        let product = |low: i128, high: i128| {
            let [p, q, r, s] = [a_min * low, a_min * high, a_max * low, a_max * high];
            (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
        };
        match op {
            BinaryOp::Add => Some((a_min + b_min, a_max + b_max)),
            BinaryOp::Sub => Some((a_min - b_max, a_max - b_min)),
            BinaryOp::Mul => Some(product(b_min, b_max)),
            BinaryOp::Shl if b.min >= 0 && b.max < ty.bits().into() => Some(product(1 << b.min, 1 << b.max)),
            _ => None,
        }
    }

    /// The wrap flags that these operands prove.
    pub fn wrap_flags(op: BinaryOp, ty: Type, a: Self, b: Self) -> Flags {
        let full = Self::full(ty);
        match Self::unwrapped(op, ty, a, b) {
            Some((min, max)) if min >= full.min.into() && max <= full.max.into() => {
                let unsigned = op != BinaryOp::Sub && a.min >= 0 && b.min >= 0;
                Flags::NO_SIGNED_WRAP | if unsigned { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() }
            }
            _ => Flags::empty(),
        }
    }

    fn arithmetic(op: BinaryOp, ty: Type, flags: Flags, a: Self, b: Self) -> Self {
        let full = Self::full(ty);
        let (low, high) = (i128::from(full.min), i128::from(full.max));
        // Hashes and random number generators overflow `int` on purpose, and expect it to wrap. So the promise of no
        // overflow is believed only of a small step, as counters and indices take.
        let is_small = |range: Self| range.min.unsigned_abs().max(range.max.unsigned_abs()) <= 1 << (ty.bits() / 2);
        let is_step = matches!(op, BinaryOp::Add | BinaryOp::Sub) && (is_small(a) || is_small(b));
        let is_believed = |min, max| is_step && flags.contains(Flags::NO_SIGNED_WRAP) && min < high && max > low;
        let (min, max) = match Self::unwrapped(op, ty, a, b) {
            Some((min, max)) if (min >= low && max <= high) || is_believed(min, max) => {
                (min.clamp(low, high) as i64, max.clamp(low, high) as i64)
            }
            _ => (full.min, full.max),
        };
        let zeros = match (op, b.constant(ty)) {
            (BinaryOp::Shl, Some(count)) => !(!a.zeros << (count as u32 % ty.bits())),
            (BinaryOp::Shl, None) => low_bits(a.trailing_zeros()),
            (BinaryOp::Mul, _) => low_bits(a.trailing_zeros() + b.trailing_zeros()),
            _ => low_bits(a.trailing_zeros().min(b.trailing_zeros())),
        };
        Self { min, max, zeros: zeros & ty.ones() }.tightened(ty)
    }

    /// Unsigned bounds, which say nothing if they span the change of sign.
    fn from_unsigned(ty: Type, min: u64, max: u64) -> Self {
        let (min, max) = (ty.signed(min), ty.signed(max));
        if min <= max { Self::between(ty, min, max) } else { Self::full(ty) }
    }

    /// The result of an operation on integers or conditions, the first of which has type `operand`.
    pub fn result(op: Op, ty: Type, operand: Type, flags: Flags, arg: impl Fn(usize) -> Self) -> Option<Self> {
        Some(match op {
            Op::Binary(op) => Self::binary(op, ty, flags, arg(0), arg(1)),
            Op::Unary(op) => Self::unary(op, ty, arg(0)),
            Op::Cast(op) => Self::cast(op, operand, ty, arg(0)),
            Op::ICmp(cond) => Self::exactly(ty, Self::compare(cond, operand, arg(0), arg(1))?.into()),
            Op::Select => arg(1).union(arg(2)),
            Op::Splat | Op::Extract => arg(0),
            _ => return None,
        })
    }

    fn binary(op: BinaryOp, ty: Type, flags: Flags, a: Self, b: Self) -> Self {
        use BinaryOp::*;
        let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(ty), b.unsigned(ty));
        let last = u64::from(ty.bits() - 1);
        let (least, most) = if b_high <= last { (b_low, b_high) } else { (0, last) };
        let unsigned = |min, max| Self::from_unsigned(ty, min, max);
        match op {
            Add | Sub | Mul | Shl => Self::arithmetic(op, ty, flags, a, b),
            And => unsigned(0, a_high.min(b_high)).intersection(Self::with_zeros(ty, a.zeros | b.zeros), ty),
            Or => unsigned(a_low.max(b_low), a_high | low_bits(64 - (a_high | b_high).leading_zeros()))
                .intersection(Self::with_zeros(ty, a.zeros & b.zeros), ty),
            Xor => Self::with_zeros(ty, a.zeros & b.zeros),
            LShr => {
                let zeros = if least == most { !((!a.zeros & ty.ones()) >> least) } else { 0 };
                unsigned(a_low >> most, a_high >> least).intersection(Self::with_zeros(ty, zeros), ty)
            }
            AShr => Self::between(ty, (a.min >> least).min(a.min >> most), (a.max >> least).max(a.max >> most)),
            UDiv => unsigned(a_low / b_high.max(1), a_high / b_low.max(1)),
            URem => unsigned(0, a_high.min(b_high.saturating_sub(1))),
            SDiv if b.min >= 0 => {
                let (small, large) = (b.min.max(1), b.max.max(1));
                Self::between(ty, (a.min / small).min(a.min / large), (a.max / small).max(a.max / large))
            }
            SDiv if a.min > Self::full(ty).min => Self::between(ty, a.min.min(-a.max), a.max.max(-a.min)),
            SRem => {
                let limit = b.min.unsigned_abs().max(b.max.unsigned_abs()).saturating_sub(1) as i64;
                Self::between(ty, a.min.clamp(-limit, 0), a.max.clamp(0, limit))
            }
            UMin => unsigned(a_low.min(b_low), a_high.min(b_high)),
            UMax => unsigned(a_low.max(b_low), a_high.max(b_high)),
            SMin => Self::between(ty, a.min.min(b.min), a.max.min(b.max)),
            SMax => Self::between(ty, a.min.max(b.min), a.max.max(b.max)),
            UMulHi => unsigned(0, ((u128::from(a_high) * u128::from(b_high)) >> ty.bits()) as u64),
            USubSat => unsigned(0, a_high),
            _ => Self::full(ty),
        }
    }

    fn unary(op: UnaryOp, ty: Type, a: Self) -> Self {
        match op {
            UnaryOp::Abs => Self::from_unsigned(ty, 0, a.min.unsigned_abs().max(a.max.unsigned_abs())),
            UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount => Self::between(ty, 0, ty.bits().into()),
            _ => Self::full(ty),
        }
    }

    fn cast(op: CastOp, from: Type, to: Type, a: Self) -> Self {
        let zeros = a.zeros & to.ones();
        let (min, max, zeros) = match op {
            CastOp::Trunc if !a.fits(to) => return Self::with_zeros(to, zeros),
            CastOp::Trunc | CastOp::SExt => (a.min, a.max, zeros),
            CastOp::ZExt => (a.unsigned(from).0 as i64, a.unsigned(from).1 as i64, zeros),
            _ => return Self::full(to),
        };
        Self { min, max, zeros }.tightened(to)
    }

    /// The answer to a comparison, if all values give the same.
    pub fn compare(cond: IntCond, ty: Type, a: Self, b: Self) -> Option<bool> {
        use IntCond::*;
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match cond {
            Eq => {
                let excludes = |one: Self, other: Self| one.constant(ty).is_some_and(|bits| bits & other.zeros != 0);
                let apart = a.max < b.min || b.max < a.min || excludes(a, b) || excludes(b, a);
                decide(a.min == b.max && a.max == b.min, apart)
            }
            SLt => decide(a.max < b.min, a.min >= b.max),
            ULt => decide(a.unsigned(ty).1 < b.unsigned(ty).0, a.unsigned(ty).0 >= b.unsigned(ty).1),
            SGt | UGt => Self::compare(cond.swapped(), ty, b, a),
            Ne | SLe | SGe | ULe | UGe => Self::compare(cond.negated(), ty, a, b).map(|answer| !answer),
        }
    }

    /// Those of its values that stand in the relation `cond` to some value of `other`.
    pub fn given(self, cond: IntCond, ty: Type, other: Self) -> Self {
        use IntCond::*;
        let strict = i64::from(matches!(cond, SLt | SGt | ULt | UGt));
        let (below, above) = (other.max.saturating_sub(strict), other.min.saturating_add(strict));
        let (min, max) = match cond {
            Eq => return self.intersection(other, ty),
            Ne if other.min == other.max && self.min < self.max => {
                (self.min + i64::from(self.min == other.min), self.max - i64::from(self.max == other.min))
            }
            SLt | SLe => (self.min, below),
            SGt | SGe => (above, self.max),
            ULt | ULe if other.min >= 0 => (0, below),
            UGt | UGe if self.min >= 0 => (above, self.max),
            _ => return self,
        };
        self.intersection(Self { min, max, zeros: 0 }, ty)
    }
}
