//! The values that a loop adds something to in each round.

use weft_ir::loops::Loop;
use weft_ir::{BinaryOp, Function, Op, Value};

/// A parameter of a loop's header whose `next` value is itself plus `step`, which may change between rounds.
#[derive(Clone, Copy)]
pub struct Induction {
    /// Its place among the header's parameters.
    pub index: usize,
    pub param: Value,
    pub next: Value,
    pub step: Value,
}

impl Induction {
    /// The inductions of a loop, as its first latch steps them.
    pub fn all<'f>(function: &'f Function, data: &'f Loop) -> impl Iterator<Item = Self> + 'f {
        let back = function[data.latches[0]].terminator.edges().iter().find(|edge| edge.to == data.header);
        let carried = function[data.header].params.iter().zip(&back.expect("a latch leads to its header").args);
        carried.enumerate().filter_map(|(index, (&param, &next))| {
            let (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[a, b]) = (function[next].op, &function[next].args[..])
            else {
                return None;
            };
            (a == param || b == param).then_some(Self { index, param, next, step: if a == param { b } else { a } })
        })
    }

    pub fn constant_step(&self, function: &Function) -> Option<i64> {
        function.as_const(self.step).map(|bits| function[self.step].ty.signed(bits))
    }
}
