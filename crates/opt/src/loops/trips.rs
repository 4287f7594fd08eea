//! Finds how often a loop can run, by running its test on ranges.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weft_ir::loops::LoopId;
use weft_ir::{BinaryOp, Block, Flags, Function, IntCond, Op, Terminator, Type, Value, eval};

use crate::analysis::range::Range;
use crate::analysis::ranges::Ranges;
use crate::analysis::structure::{Homes, Structure};

/// The most instructions and parameters that a test may depend on.
const LARGEST_SLICE: usize = 24;

/// The header runs at most `count` times, and then `block` leaves the loop by edge `side`.
#[derive(Clone, Copy)]
pub struct Trips {
    pub count: usize,
    pub block: Block,
    pub side: usize,
    /// This exit is never taken sooner.
    pub is_exact: bool,
}

/// A rotated loop that repeats while `next`, which is `counter` plus something, stands in the relation `cond` to `limit`.
pub struct Repeat {
    pub counter: Value,
    pub next: Value,
    pub cond: IntCond,
    pub limit: Value,
    /// The latch's edge that repeats.
    pub side: usize,
}

impl Repeat {
    pub fn of(function: &Function, structure: &Structure, id: LoopId) -> Option<Self> {
        let data = &structure.loops.all[id];
        let Terminator::Branch(test, ref edges) = function[data.latches[0]].terminator else { return None };
        let (Op::ICmp(cond), &[a, b]) = (function[test].op, &function[test].args[..]) else { return None };
        let side = usize::from(edges[0].to != data.header);
        let cond = if side == 0 { cond } else { cond.negated() };
        [(a, cond, b), (b, cond.swapped(), a)].into_iter().find_map(|(next, cond, limit)| {
            let is_sum = matches!(function[next].op, Op::Binary(BinaryOp::Add) | Op::PtrAdd);
            let counter = *function[next].args.first().filter(|_| is_sum)?;
            (structure.steps(function, id, counter)?[1] == next).then_some(Self { counter, next, cond, limit, side })
        })
    }
}

/// A canonical loop, and what is known around it.
pub struct Counter<'a> {
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub homes: &'a Homes,
    pub ranges: &'a Ranges,
    pub id: LoopId,
}

impl Counter<'_> {
    /// The lowest bound that one of the exits sets, if it is at most `limit`.
    pub fn trips(&self, mut limit: usize) -> Option<Trips> {
        /// Tests after so many others hardly ever count the iterations.
        const TESTS: usize = 4;
        let Structure { loops, dominators, .. } = self.structure;
        let latch = loops.all[self.id].latches[0];
        let exits = self.structure.exits(self.function, self.id).into_iter();
        let mut best = None;
        let always_tested =
            |&(from, _): &(Block, Block)| loops.innermost(from) == Some(self.id) && dominators.dominates(from, latch);
        for (block, to) in exits.filter(always_tested).take(TESTS) {
            let Terminator::Branch(condition, ref edges) = self.function[block].terminator else { continue };
            let side = usize::from(edges[0].to != to);
            if let Some((count, is_exact)) =
                self.run(condition, side == 0, limit).or_else(|| self.span(condition, side == 0, limit))
            {
                (best, limit) = (Some(Trips { count, block, side, is_exact }), count - 1);
            }
        }
        best
    }

    fn steps(&self, param: Value) -> Option<[Value; 2]> {
        self.structure.steps(self.function, self.id, param)
    }

    /// Adds the loop's integer instructions that `value` depends on to `slice`, operands first, and the header's
    /// parameters to `params`. Other values keep the range they always have.
    fn collect(&self, value: Value, slice: &mut Vec<Value>, params: &mut Vec<(Value, [Value; 2])>, fuel: &mut usize) {
        let inst = &self.function[value];
        let is_integer = |value: Value| self.function[value].ty.is_int() || self.function[value].ty.is_bool();
        let is_new = !slice.contains(&value) && params.iter().all(|&(param, _)| param != value);
        if *fuel == 0 || !is_new || !is_integer(value) || !self.structure.loops.contains(self.id, self.homes[value]) {
            return;
        }
        *fuel -= 1;
        if let Some(steps) = self.steps(value) {
            params.push((value, steps));
        } else if inst.op.is_pure() && inst.args.iter().all(|&arg| is_integer(arg)) {
            inst.args.iter().for_each(|&arg| self.collect(arg, slice, params, fuel));
            slice.push(value);
        }
    }

    /// The iteration in which `condition` is certain to be `leaves`, and whether it never was before.
    fn run(&self, condition: Value, leaves: bool, limit: usize) -> Option<(usize, bool)> {
        let (mut slice, mut params, mut fuel) = (Vec::new(), Vec::new(), LARGEST_SLICE);
        self.collect(condition, &mut slice, &mut params, &mut fuel);
        let mut followed = 0;
        while let Some(&(_, [_, next])) = params.get(followed) {
            self.collect(next, &mut slice, &mut params, &mut fuel);
            followed += 1;
        }
        let mut now: FxHashMap<Value, Range> = FxHashMap::default();
        let range = |now: &FxHashMap<Value, Range>, value| {
            now.get(&value).copied().unwrap_or_else(|| self.ranges.of(self.function, value))
        };
        let mut state: SmallVec<[Range; 4]> = params.iter().map(|&(_, [first, _])| range(&now, first)).collect();
        let mut doubts = 0;
        for count in 1..=limit {
            now.extend(params.iter().map(|&(param, _)| param).zip(state.iter().copied()));
            for &value in &slice {
                let args: SmallVec<[Range; 3]> =
                    self.function[value].args.iter().map(|&arg| range(&now, arg)).collect();
                let result = self.evaluate(value, &args).unwrap_or_else(|| self.ranges.of(self.function, value));
                now.insert(value, result);
            }
            match range(&now, condition).constant(Type::BOOL) {
                Some(bits) if (bits != 0) == leaves => return Some((count, doubts == 0)),
                Some(_) => {}
                None => doubts += 1,
            }
            /// A loop that may stop at any of so many points is not worth unrolling.
            const MOST_DOUBTS: usize = 17;
            if doubts > MOST_DOUBTS {
                break;
            }
            state = params.iter().map(|&(_, [_, next])| range(&now, next)).collect();
        }
        None
    }

    fn evaluate(&self, value: Value, args: &[Range]) -> Option<Range> {
        let inst = &self.function[value];
        let types = inst.args.iter().map(|&arg| self.function[arg].ty);
        let operand = types.clone().next()?;
        match args.iter().zip(types).map(|(range, ty)| range.constant(ty)).collect::<Option<SmallVec<[u64; 3]>>>() {
            Some(bits) => Some(Range::exactly(inst.ty, eval::lane(inst.op, inst.ty, operand, &bits)?)),
            None => Range::result(inst.op, inst.ty, operand, inst.flags, |index| args[index]),
        }
    }

    /// A value as another plus a constant, and whether that sum is exact.
    fn offset(&self, value: Value) -> (Value, i64, bool) {
        let inst = &self.function[value];
        match (inst.op, inst.args.get(1).and_then(|&arg| self.function.as_const(arg))) {
            (Op::PtrAdd, Some(bits)) => (inst.args[0], bits as i64, true),
            (Op::Binary(BinaryOp::Add), Some(bits)) => {
                (inst.args[0], inst.ty.signed(bits), inst.flags.contains(Flags::NO_SIGNED_WRAP))
            }
            _ => (value, 0, true),
        }
    }

    /// Like [`Self::run`], for a counter or pointer that goes from `x + a` to `x + b`, whatever `x` is.
    fn span(&self, condition: Value, leaves: bool, limit: usize) -> Option<(usize, bool)> {
        let (Op::ICmp(cond), &[a, b]) = (self.function[condition].op, &self.function[condition].args[..]) else {
            return None;
        };
        let ((param, ahead, exact_ahead), (end_base, end, exact_end)) = (self.offset(a), self.offset(b));
        let [(base, start, exact_start), (stepped, step, exact_step)] =
            self.steps(param)?.map(|value| self.offset(value));
        let (ty, is_equality) = (self.function[a].ty, matches!(cond, IntCond::Eq | IntCond::Ne));
        let is_ordered = exact_ahead && exact_end && exact_start && exact_step && (cond.is_signed() || ty.is_ptr());
        if base != end_base || stepped != param || !(is_equality || is_ordered) {
            return None;
        }
        let is_last = |count: &usize| {
            let place = i128::from(start) + i128::from(ahead) + i128::from(step) * (*count as i128 - 1);
            let gap = place - i128::from(end);
            let order = if is_equality { (gap as u64 & ty.ones() != 0).into() } else { gap.signum() };
            eval::icmp(cond, Type::I64, (order + 1) as u64, 1) == leaves
        };
        (1..=limit).find(is_last).map(|count| (count, true))
    }
}
