//! Loops that swap a new value for the one that they last saw, until that succeeds.

use weft_ir::{AtomicOp, BinaryOp, Block, CastOp, Function, IntCond, Op, Terminator, Value};

use super::alias::split_offset;

/// A round of such a loop fails only because another work-item has succeeded, so all get through.
pub struct Retry {
    pub swap: Value,
    /// What it last saw: a load in the loop, or the parameter that carries the last swap's result.
    pub expected: Value,
    /// The edge that leaves the loop.
    pub exit: usize,
}

/// The value whose bits `value` has.
pub fn plain(function: &Function, mut value: Value) -> Value {
    while function[value].op == Op::Cast(CastOp::Bitcast) {
        value = function[value].args[0];
    }
    value
}

impl Retry {
    /// The loop that `block` is, all by itself.
    pub fn of(function: &Function, block: Block) -> Option<Self> {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
        let back = edges.iter().position(|edge| edge.to == block).filter(|&back| edges[1 - back].to != block)?;
        let (mut test, mut again) = (*condition, back);
        if function[test].op == Op::Binary(BinaryOp::Xor) && function.as_const(function[test].args[1]) == Some(1) {
            (test, again) = (function[test].args[0], 1 - again);
        }
        (function[test].op == Op::ICmp(if again == 0 { IntCond::Ne } else { IntCond::Eq })).then_some(())?;
        let plain = |value| plain(function, value);
        let swaps = |swap: Value, expected: Value| {
            let (inst, data) = (&function[swap], &function[block]);
            let is_swap = matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _)) && data.insts.contains(&swap);
            (is_swap && plain(inst.args[1]) == expected).then_some(())?;
            let reread = matches!(function[expected].op, Op::Load(_) | Op::Atomic(AtomicOp::Load, _))
                && data.insts.contains(&expected)
                && split_offset(function, function[expected].args[0]) == split_offset(function, inst.args[0]);
            let carried =
                data.params.iter().zip(&edges[back].args).any(|(&param, &arg)| param == expected && plain(arg) == swap);
            (reread || carried).then_some(Self { swap, expected, exit: 1 - back })
        };
        let [a, b] = [0, 1].map(|side| plain(function[test].args[side]));
        swaps(a, b).or_else(|| swaps(b, a))
    }
}
