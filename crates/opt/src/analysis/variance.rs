//! A quick guess at how values differ between work-items. It guides choices, and nothing's correctness rests on it.

use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, Block, CastOp, Function, Op, Query, SecondaryMap, Terminator, Value};

use super::structure::{is_backward, is_header};
use crate::context::Context;
use crate::simplify::editor::scaled;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variance {
    /// The same throughout a work-group.
    #[default]
    Uniform,
    /// The same for work-items that differ in dimension 0 only.
    Row,
    /// Changes by constant steps along dimension 0.
    Linear,
    /// Changes by equal steps, whose size is not known yet.
    Strided,
    Varying,
}

pub struct Variances(SecondaryMap<Value, Variance>);

impl Variances {
    pub fn new(function: &Function, cfg: &Cfg, context: Context) -> Self {
        let mut all = Self(SecondaryMap::with_capacity(function.values.len()));
        if context.kernel.is_none() {
            function.params().iter().for_each(|&param| all.0[param] = Variance::Varying);
        }
        /// Values that only further rounds would raise are rare, and a wrong guess is harmless.
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            let mut again = false;
            for &block in cfg.order() {
                function[block].insts.iter().for_each(|&value| all.0[value] = all.result(function, value));
                let parted = all.parting(function, cfg, block);
                for edge in function[block].terminator.edges() {
                    let is_back = is_backward(cfg, block, edge.to);
                    let parted = if is_header(cfg, edge.to) { Variance::Uniform } else { parted };
                    for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                        let raised = all.of(param).max(all.of(arg)).max(parted);
                        again |= std::mem::replace(&mut all.0[param], raised) != raised && is_back;
                    }
                }
            }
            if !again {
                break;
            }
        }
        all
    }

    pub fn of(&self, value: Value) -> Variance {
        self.0[value]
    }

    /// How work-items part at the branch that ends `block`, or else at those that lead to it.
    fn parting(&self, function: &Function, cfg: &Cfg, block: Block) -> Variance {
        let at = |block: Block| match function[block].terminator {
            Terminator::Branch(condition, _) => Some(self.of(condition)),
            _ => None,
        };
        at(block).or_else(|| cfg.predecessors(block).iter().filter_map(|&from| at(from)).max()).unwrap_or_default()
    }

    fn result(&self, function: &Function, value: Value) -> Variance {
        let inst = &function[value];
        let highest = inst.args.iter().map(|&arg| self.of(arg)).max().unwrap_or_default();
        let is_steady = |index: usize| self.of(inst.args[index]) < Variance::Linear;
        match inst.op {
            Op::Query(Query::GlobalId | Query::LocalId, 0) => Variance::Linear,
            Op::Query(Query::GlobalId | Query::LocalId, _) => Variance::Row,
            Op::Atomic(..) | Op::Service(_) => Variance::Varying,
            Op::Load(_) if function[inst.args[0]].ty.space() == Some(weft_ir::Space::Private) => Variance::Varying,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::PtrAdd => highest,
            Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt) => highest,
            _ if highest < Variance::Linear || scaled(function, value).is_some() => highest,
            Op::Binary(BinaryOp::Mul) if is_steady(0) || is_steady(1) => highest.max(Variance::Strided),
            Op::Binary(BinaryOp::Shl) if is_steady(1) => highest.max(Variance::Strided),
            _ => Variance::Varying,
        }
    }
}
