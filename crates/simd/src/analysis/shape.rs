//! How a value differs between the work-items that run together.

use weft_ir::{BinaryOp, CastOp, Function, IntCond, Op, Type, Value};

/// The work-items that run together: `rows` rows, each of `columns` vectors with `lanes` neighbours in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub lanes: u16,
    pub columns: usize,
    pub rows: usize,
}

impl Layout {
    pub const fn vector(lanes: u16) -> Self {
        Self { lanes, columns: 1, rows: 1 }
    }

    /// The work-items in a row.
    pub fn width(self) -> usize {
        usize::from(self.lanes) * self.columns
    }

    pub fn items(self) -> usize {
        self.width() * self.rows
    }

    /// A shape with these steps, where there is a neighbour to step to.
    pub fn shape(self, lane: Step, row: Step) -> Shape {
        let lane = if self.lanes == 1 { Some(0) } else { lane };
        let row = if self.rows == 1 { Some(0) } else { row.filter(|&step| step == 0 || lane.is_some()) };
        Shape { lane, row, ..Shape::UNIFORM }
    }

    pub fn varying(self) -> Shape {
        self.shape(None, None)
    }

    /// The least and greatest distance from the first work-item's value, for a shape with both steps known.
    pub fn reach(self, shape: Shape) -> Option<(i64, i64)> {
        let spans = [shape.lane?.checked_mul(self.width() as i64 - 1)?, shape.row?.checked_mul(self.rows as i64 - 1)?];
        let (low, high) =
            (spans[0].min(0).checked_add(spans[1].min(0))?, spans[0].max(0).checked_add(spans[1].max(0))?);
        (low > -(1 << 29) && high < 1 << 29).then_some((low, high))
    }
}

/// What is added from one work-item to the next, modulo the type's range, if that is a known constant.
pub type Step = Option<i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The step along a row.
    pub lane: Step,
    /// The step between rows.
    pub row: Step,
    /// The value in the first lane of each row ends in at least this many zero bits.
    pub zeros: u8,
    /// Every lane, on or off, is at least 0 and below 2^31, so that a change of width keeps the steps.
    pub small: bool,
    /// It depends on where the group is in the launch.
    pub moves: bool,
}

impl Shape {
    pub const UNIFORM: Self = Self { lane: Some(0), row: Some(0), zeros: 0, small: false, moves: false };

    pub fn of_constant(op: Op) -> Self {
        match op {
            Op::Const(bits) => Self { zeros: bits.trailing_zeros() as u8, small: bits < 1 << 31, ..Self::UNIFORM },
            _ => Self::UNIFORM,
        }
    }

    pub fn is_uniform(self) -> bool {
        self.lane == Some(0) && self.row == Some(0)
    }

    /// What holds for a value that is one or the other, in all lanes alike.
    pub fn join(self, other: Self, layout: Layout) -> Self {
        let same = |a: Step, b: Step| a.filter(|_| a == b);
        Self {
            zeros: self.zeros.min(other.zeros),
            small: self.small && other.small,
            moves: self.moves || other.moves,
            ..layout.shape(same(self.lane, other.lane), same(self.row, other.row))
        }
    }
}

/// The step of an instruction along one axis, if it follows from the `steps` of its operands by ring arithmetic.
pub fn linear_step(function: &Function, value: Value, steps: &[Step]) -> Step {
    let inst = &function[value];
    if steps.iter().all(|&step| step == Some(0)) {
        return Some(0);
    }
    let factor = |operand: usize| function.as_const(inst.args[operand]).map(|bits| bits as i64);
    let step = match inst.op {
        Op::Binary(BinaryOp::Add) | Op::PtrAdd => steps[0]?.wrapping_add(steps[1]?),
        Op::Binary(BinaryOp::Sub) => steps[0]?.wrapping_sub(steps[1]?),
        Op::Binary(BinaryOp::Mul) => match factor(1) {
            Some(factor) => steps[0]?.wrapping_mul(factor),
            None => steps[1]?.wrapping_mul(factor(0)?),
        },
        Op::Binary(BinaryOp::Shl) => steps[0]? << (factor(1)? as u32 % inst.ty.bits()),
        Op::Cast(CastOp::Trunc | CastOp::Space) => steps[0]?,
        Op::Cast(CastOp::Bitcast) if !inst.ty.is_float() => steps[0]?,
        Op::ICmp(IntCond::Eq | IntCond::Ne) if steps[0]? == steps[1]? => 0,
        Op::Select if steps[0] == Some(0) && steps[1] == steps[2] => steps[1]?,
        _ => return None,
    };
    Some(inst.ty.signed(step as u64))
}

/// The shape of an arithmetic instruction.
pub fn of_arithmetic(function: &Function, value: Value, args: &[Shape], layout: Layout) -> Shape {
    let inst = &function[value];
    let along = |axis: fn(&Shape) -> Step| {
        let mut steps = [None; 3];
        steps.iter_mut().zip(args).for_each(|(step, arg)| *step = axis(arg));
        linear_step(function, value, &steps[..args.len()])
    };
    let (mut lane, mut row) = (along(|shape| shape.lane), along(|shape| shape.row));
    let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
    let (mut zeros, mut small) = (0, false);
    match (inst.op, args) {
        (Op::Binary(BinaryOp::Add | BinaryOp::Sub), [a, b]) | (Op::Select, [_, a, b]) => zeros = a.zeros.min(b.zeros),
        (Op::Binary(BinaryOp::Mul), [a, b]) => zeros = (a.zeros + b.zeros).min(64),
        (Op::Binary(BinaryOp::Shl), [a, _]) => {
            zeros = (a.zeros + constant.map_or(0, |count| (count % u64::from(inst.ty.bits())) as u8)).min(64);
        }
        (Op::Cast(CastOp::Trunc), [a]) => (zeros, small) = (a.zeros, a.small && inst.ty == Type::I32),
        (Op::Cast(CastOp::SExt | CastOp::ZExt), [a]) => {
            zeros = a.zeros;
            if a.small && function[inst.args[0]].ty == Type::I32 {
                (lane, row, small) = (a.lane, a.row, true);
            }
        }
        (Op::Binary(op @ (BinaryOp::And | BinaryOp::LShr | BinaryOp::AShr)), [a, _]) => {
            // A row that starts on a multiple of its own length has the same high bits throughout.
            if let (Some(low_bits), Some(constant)) = (changing_bits(*a, layout), constant) {
                let low = (1 << low_bits) - 1;
                if op != BinaryOp::And {
                    lane = lane.or((constant % u64::from(inst.ty.bits()) >= low_bits).then_some(0));
                } else if constant & low == low {
                    (lane, small) = (a.lane, constant < 1 << 31 && inst.ty.bits() >= 32);
                    zeros = if constant.checked_shr(a.zeros.into()).unwrap_or(0) == 0 { 64 } else { a.zeros };
                } else if constant & low == 0 {
                    (lane, zeros) = (Some(0), constant.trailing_zeros() as u8);
                }
            }
        }
        _ => {}
    }
    Shape { zeros, small, moves: args.iter().any(|arg| arg.moves), ..layout.shape(lane, row) }
}

/// How many low bits differ along a row, if no carry can leave them.
pub fn changing_bits(shape: Shape, layout: Layout) -> Option<u64> {
    let span = u64::try_from(shape.lane?).ok()?.checked_mul(layout.width() as u64 - 1)?;
    let bits = u64::from(64 - span.leading_zeros());
    (bits <= shape.zeros.into() && bits < 31).then_some(bits)
}

/// A simpler shape that an instruction has for most work-items, away from the edges of their range.
///
/// One operand has known steps and any other is uniform, so the two ends of the former decide.
pub fn guess(function: &Function, value: Value, args: &[Shape], layout: Layout) -> Option<Shape> {
    use BinaryOp::*;
    let inst = &function[value];
    if let (Op::Select, &[condition, a, b]) = (inst.op, args) {
        // An index that wraps round or is replaced at an edge.
        let steady = if a.is_uniform() { b } else { a };
        let fits = condition.is_uniform() && condition.moves && a.is_uniform() != b.is_uniform();
        return (fits && layout.reach(steady).is_some()).then_some(Shape { moves: true, ..steady });
    }
    let at = args.iter().position(|arg| !arg.is_uniform())?;
    let (first, rest) = (args[at], &args[at + 1..]);
    if at > 0 && !matches!(inst.op, Op::ICmp(_) | Op::Binary(SMin | SMax | UMin | UMax)) {
        return None;
    }
    let (low, high) = layout.reach(first)?;
    let operand = function[inst.args[0]].ty;
    if low == high || !operand.is_int() || operand.bits() < 32 || !rest.iter().all(|arg| arg.is_uniform()) {
        return None;
    }
    let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
    let roomy = |period: u64| period >= 8 * (high - low) as u64;
    let one_axis = first.lane == Some(0) || first.row == Some(0);
    let keeps_steps = match inst.op {
        Op::Cast(CastOp::SExt | CastOp::ZExt) | Op::Binary(SMax | UMax) => true,
        Op::Binary(SMin | UMin) if constant.is_none_or(roomy) => true,
        Op::Binary(SRem | URem) if one_axis && constant.is_none_or(roomy) => true,
        Op::Binary(And) if one_axis && constant?.wrapping_add(1).is_power_of_two() && roomy(constant?) => true,
        Op::Binary(SDiv | UDiv) if one_axis && constant.is_none_or(roomy) => false,
        Op::Binary(LShr | AShr) if one_axis && roomy(1 << (constant? % u64::from(operand.bits()))) => false,
        Op::ICmp(cond) if cond > IntCond::Ne || one_axis => false,
        _ => return None,
    };
    let shape = if keeps_steps { layout.shape(first.lane, first.row) } else { Shape::UNIFORM };
    Some(Shape { moves: args.iter().any(|arg| arg.moves), ..shape })
}
