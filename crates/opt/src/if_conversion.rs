//! Replaces branches around a few harmless instructions by selects.

use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, Block, Builder, Edge, Function, Op, Terminator, UnaryOp, Value};

use crate::analysis::equality::are_equal;
use crate::analysis::structure::is_backward;
use crate::analysis::variance::{Variance, Variances};
use crate::branches::{Graph, select_edge};
use crate::context::Context;

/// What one arm may cost. Where work-items part, both arms would mostly run anyway.
const DIVERGENT_BUDGET: u32 = 12;
const UNIFORM_BUDGET: u32 = 2;

/// Flattens diamonds and triangles, and joins the branches of `&&` and `||`. Says whether there were any.
///
/// On a GPU, a root or a quotient of operands that the branch would have kept away takes a slow path.
pub fn convert_branches(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    if cfg.order().len() < 3 {
        return false;
    }
    let variances = Variances::new(function, &cfg, context);
    let mut converter = Converter { graph: Graph::new(function, &cfg), function, context, cfg: &cfg };
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        let Terminator::Branch(condition, _) = converter.function[block].terminator else { continue };
        let budget = if variances.of(condition) == Variance::Uniform { UNIFORM_BUDGET } else { DIVERGENT_BUDGET };
        while converter.join_conditions(block, budget) {
            changed = true;
        }
        changed |= converter.flatten(block, budget);
    }
    converter.graph.finish(function);
    changed
}

fn cost(op: Op, is_gpu: bool) -> u32 {
    use BinaryOp::*;
    match op {
        Op::Binary(UDiv | SDiv | URem | SRem) => 16,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) if is_gpu => 16,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => 8,
        _ => 1,
    }
}

struct Converter<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    cfg: &'a Cfg,
    graph: Graph,
}

impl Converter<'_> {
    /// Whether `edge` leads to a block of its own whose instructions could as well run before the branch.
    ///
    /// A load may if one of the blocks in `certain`, which run when this one does not, accesses the same place.
    fn is_cheap(&self, edge: &Edge, budget: u32, certain: &[Block]) -> bool {
        let (function, data) = (&*self.function, &self.function[edge.to]);
        let budget = if data.cold { UNIFORM_BUDGET } else { budget };
        self.graph.entries(edge.to) == 1
            && data.params.is_empty()
            && data.insts.len() <= budget as usize
            && data
                .insts
                .iter()
                .all(|&value| self.context.can_speculate(function, value) || self.is_repeated(value, certain))
            && data.insts.iter().map(|&value| cost(function[value].op, self.context.is_gpu)).sum::<u32>() <= budget
    }

    fn is_repeated(&self, load: Value, blocks: &[Block]) -> bool {
        /// The instructions that are searched at each end of a block.
        const WINDOW: usize = 32;
        let (function, load) = (&*self.function, &self.function[load]);
        let covers = |&other: &Value| {
            let other = &function[other];
            let size = other.args.get(1).map_or(other.ty, |&stored| function[stored].ty).bytes();
            matches!((load.op, other.op), (Op::Load(own), Op::Load(memory) | Op::Store(memory)) if !own.volatile && own.align <= memory.align)
                && size >= load.ty.bytes()
                && are_equal(function, load.args[0], other.args[0])
        };
        let ends = |block: &Block| {
            function[*block].insts.iter().take(WINDOW).chain(function[*block].insts.iter().rev().take(WINDOW))
        };
        matches!(load.op, Op::Load(_)) && blocks.iter().flat_map(ends).any(covers)
    }

    fn speculate(&mut self, block: Block, arm: Block) {
        let insts = std::mem::take(&mut self.function[arm].insts);
        self.function[block].insts.extend(insts);
    }

    fn flatten(&mut self, block: Block, budget: u32) -> bool {
        let Terminator::Branch(condition, edges) = self.function[block].terminator.clone() else { return false };
        let past = |edge: &Edge, other: &Edge| match &self.function[edge.to].terminator {
            Terminator::Jump(onward) if self.is_cheap(edge, budget, &[block, other.to, onward.to]) => onward.clone(),
            _ => edge.clone(),
        };
        let arms = [past(&edges[0], &edges[1]), past(&edges[1], &edges[0])];
        if arms[0].to != arms[1].to {
            return false;
        }
        edges.iter().filter(|edge| edge.to != arms[0].to).for_each(|edge| self.speculate(block, edge.to));
        self.graph.join_arms(self.function, block, condition, arms);
        // A long successor stays put, so that a row of diamonds is not copied again and again.
        let next = self.function[block].terminator.edges()[0].to;
        if self.function[next].insts.len() <= DIVERGENT_BUDGET as usize {
            self.graph.absorb_successor(self.function, block);
        }
        true
    }

    /// Merges a branch with the next one, where both can lead to one block.
    fn join_conditions(&mut self, block: Block, budget: u32) -> bool {
        let Terminator::Branch(first, edges) = self.function[block].terminator.clone() else { return false };
        for side in 0..2 {
            let (inner, shared) = (&edges[side], &edges[1 - side]);
            let Terminator::Branch(second, onward) = self.function[inner.to].terminator.clone() else { continue };
            let Some(same) = onward.iter().position(|edge| edge.to == shared.to) else { continue };
            let differing = shared.args.iter().zip(&onward[same].args).filter(|(a, b)| a != b).count() as u32;
            let is_latch = is_backward(self.cfg, inner.to, onward[1 - same].to);
            if is_latch || !budget.checked_sub(differing).is_some_and(|budget| self.is_cheap(inner, budget, &[block])) {
                continue;
            }
            self.speculate(block, inner.to);
            let mut builder = Builder { span: self.function[block].span, function: self.function, block };
            let mut taken = |condition: Value, side: usize| if side == 0 { condition } else { builder.not(condition) };
            let (enters, goes_on) = (taken(first, side), taken(second, 1 - same));
            let both = builder.binary(BinaryOp::And, enters, goes_on);
            let shared = select_edge(self.function, block, enters, &[onward[same].clone(), shared.clone()]);
            self.graph.terminate(self.function, block, Terminator::Branch(both, [onward[1 - same].clone(), shared]));
            return true;
        }
        false
    }
}
