//! The [`Range`] of every integer in a function, from the launch's facts, wrap flags and branch conditions.

use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, Block, Flags, Function, IntCond, Op, SecondaryMap, Terminator, Type, Value};

use super::range::Range;
use super::structure::is_backward;

/// A value's range holds for the work-items that reach its definition.
///
/// It is made in one walk down the dominator tree, which the simplifier shares. On the way, what the branches above
/// the current block imply narrows the ranges for a while.
#[derive(Default)]
pub struct Ranges {
    known: SecondaryMap<Value, Option<Range>>,
    /// The ranges that assumptions replaced.
    replaced: Vec<(Value, Option<Range>)>,
    /// The blocks from the entry to the current one, each with the length of `replaced` before it.
    path: Vec<(Block, usize)>,
}

/// How deep the analysis looks into a condition made of others.
const CONDITION_DEPTH: u32 = 4;

/// The reachable blocks, each before those it dominates and after its predecessors, back edges aside.
pub(crate) fn dominator_order(cfg: &Cfg, dominators: &Dominators) -> Vec<Block> {
    let (mut order, mut pending) = (Vec::with_capacity(cfg.order().len()), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.extend(dominators.children(block).iter().rev());
    }
    order
}

fn is_tracked(ty: Type) -> bool {
    ty.is_int() || ty.is_bool()
}

impl Ranges {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let cfg = Cfg::new(function);
        Self::with_graph(function, facts, &cfg, &Dominators::new(&cfg))
    }

    pub fn with_graph(function: &Function, facts: &Facts, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut ranges = Self::default();
        for block in dominator_order(cfg, dominators) {
            ranges.enter(function, cfg, dominators, block);
            for &value in &function[block].insts {
                let inst = &function[value];
                let range = ranges.result(function, facts, inst.op, inst.ty, inst.flags, &inst.args);
                ranges.define(value, range);
            }
            ranges.leave(function, cfg, block);
        }
        ranges.forget_since(0);
        ranges
    }

    /// The range of an integer or condition.
    pub fn of(&self, function: &Function, value: Value) -> Range {
        let inst = &function[value];
        match inst.op {
            Op::Const(bits) => Range::exactly(inst.ty, bits),
            Op::Lanes(list) => {
                let lanes = function.lists[list].iter().map(|&bits| Range::exactly(inst.ty, bits));
                lanes.reduce(Range::union).unwrap_or_else(|| Range::full(inst.ty))
            }
            _ => self.known[value].unwrap_or_else(|| Range::full(inst.ty)),
        }
    }

    pub(crate) fn define(&mut self, value: Value, range: Option<Range>) {
        self.known[value] = range;
    }

    /// The bits of a value that is no constant, but can have only one value here.
    pub(crate) fn pinned(&self, function: &Function, value: Value) -> Option<u64> {
        self.known[value]?.constant(function[value].ty)
    }

    /// The range of an instruction's result, where there is anything to say.
    pub(crate) fn result(
        &self,
        function: &Function,
        facts: &Facts,
        op: Op,
        ty: Type,
        flags: Flags,
        args: &[Value],
    ) -> Option<Range> {
        if !is_tracked(ty) {
            return None;
        }
        match op {
            Op::Query(query, dim) => Some(Range::of_query(query, dim, facts)),
            _ => {
                let operand = Some(function[*args.first()?].ty).filter(|&ty| is_tracked(ty))?;
                Range::result(op, ty, operand, flags, |index| self.of(function, args[index]))
            }
        }
    }

    /// Moves on to the next block of [`dominator_order`].
    pub(crate) fn enter(&mut self, function: &Function, cfg: &Cfg, dominators: &Dominators, block: Block) {
        while let Some((_, length)) = self.path.pop_if(|(above, _)| Some(*above) != dominators.parent(block)) {
            self.forget_since(length);
        }
        self.path.push((block, self.replaced.len()));
        let sources = cfg.predecessors(block);
        let (forward, backward) = sources.split_at(sources.partition_point(|&from| !is_backward(cfg, from, block)));
        if let &[from] = forward
            && dominators.parent(block) == Some(from)
            && backward.iter().all(|&latch| dominators.dominates(block, latch))
            && let Terminator::Branch(condition, edges) = &function[from].terminator
        {
            self.assume(function, *condition, edges[0].to == block);
        }
        if backward.is_empty() {
            return;
        }
        // Until all are widened, no parameter's range may be taken for a fact.
        let params = &function[block].params;
        let first: Vec<_> = params.iter().map(|&param| self.known[param].take()).collect();
        for (index, (&param, first)) in params.iter().zip(first).enumerate() {
            self.known[param] = match (first, backward) {
                (Some(first), &[latch]) if dominators.dominates(block, latch) => {
                    self.carried(function, latch, block, index, first)
                }
                _ => None,
            };
        }
    }

    /// Passes ranges along the forward edges of the current block.
    pub(crate) fn leave(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        for edge in function[block].terminator.edges().iter().filter(|edge| !is_backward(cfg, block, edge.to)) {
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                if is_tracked(function[arg].ty) {
                    let range = self.of(function, arg);
                    self.known[param] = Some(self.known[param].map_or(range, |known| known.union(range)));
                }
            }
        }
    }

    /// The range of a loop's parameter that starts in `first`, from the way it steps and the test before it repeats.
    fn carried(&self, function: &Function, latch: Block, header: Block, index: usize, first: Range) -> Option<Range> {
        let param = function[header].params[index];
        let (ty, terminator) = (function[param].ty, &function[latch].terminator);
        let side = terminator.successors().position(|to| to == header)?;
        let next = function.resolve(terminator.edges()[side].args[index]);
        let (step, full) = (&function[next], Range::full(ty));
        let mut later = full;
        if let Op::Binary(op) = step.op
            && let Some(own) = step.args.iter().position(|&arg| function.resolve(arg) == param)
            && (own == 0 || op.is_commutative())
        {
            let by = self.of(function, function.resolve(step.args[1 - own]));
            let exact = step.flags.contains(Flags::NO_SIGNED_WRAP);
            let (rising, falling) = (Range { min: first.min, ..full }, Range { max: first.max, ..full });
            later = match op {
                BinaryOp::Add if exact && by.min >= 0 => rising,
                BinaryOp::Sub if exact && by.max <= 0 => rising,
                BinaryOp::Add if exact && by.max <= 0 => falling,
                BinaryOp::Sub if exact && by.min >= 0 => falling,
                BinaryOp::Shl if exact && first.min >= 0 => rising,
                BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv if first.min >= 0 => Range { min: 0, ..falling },
                BinaryOp::SDiv if first.min >= 0 && by.min >= 0 => Range { min: 0, ..falling },
                _ => full,
            };
            if matches!(op, BinaryOp::Add | BinaryOp::Sub) {
                later.zeros = first.zeros & by.zeros & !(first.zeros & by.zeros).wrapping_add(1);
            }
        }
        if let Terminator::Branch(condition, _) = *terminator {
            implied(function, condition, side == 0, CONDITION_DEPTH, &mut |condition, holds| {
                for (_, cond, limit) in relations(function, condition, holds).filter(|&(value, ..)| value == next) {
                    later = later.given(cond, ty, self.of(function, limit));
                }
            });
        }
        Some(first.union(later))
    }

    fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        implied(function, condition, holds, CONDITION_DEPTH, &mut |condition, holds| {
            self.narrow(function, condition, Range::exactly(Type::BOOL, holds.into()));
            for (value, cond, other) in relations(function, condition, holds) {
                let range = self.of(function, value).given(cond, function[value].ty, self.of(function, other));
                self.narrow(function, value, range);
            }
        });
    }

    fn narrow(&mut self, function: &Function, value: Value, range: Range) {
        if !function[value].op.is_constant() {
            self.replaced.push((value, self.known[value].replace(range)));
        }
    }

    fn forget_since(&mut self, length: usize) {
        for (value, range) in self.replaced.drain(length..).rev() {
            self.known[value] = range;
        }
    }
}

/// Visits a condition whose truth is known, and those of its parts whose truth follows.
fn implied(function: &Function, condition: Value, holds: bool, depth: u32, visit: &mut impl FnMut(Value, bool)) {
    let condition = function.resolve(condition);
    visit(condition, holds);
    if depth > 0 && function[condition].op == Op::Binary(if holds { BinaryOp::And } else { BinaryOp::Or }) {
        function[condition].args.iter().for_each(|&part| implied(function, part, holds, depth - 1, visit));
    }
}

/// What a comparison of integers says of each operand, in relation to the other.
fn relations(function: &Function, condition: Value, holds: bool) -> impl Iterator<Item = (Value, IntCond, Value)> {
    let both = match (function[condition].op, &function[condition].args[..]) {
        (Op::ICmp(cond), &[a, b]) if function[a].ty.is_int() => {
            let (cond, a, b) = (if holds { cond } else { cond.negated() }, function.resolve(a), function.resolve(b));
            Some([(a, cond, b), (b, cond.swapped(), a)])
        }
        _ => None,
    };
    both.into_iter().flatten()
}
