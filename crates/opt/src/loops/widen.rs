//! Counts in 64 bits where an `int` counter would be extended in every round.

use rustc_hash::FxHashMap;
use weft_ir::{BinaryOp, Builder, CastOp, Flags, Function, Inst, Op, Terminator, Type, Value};

use super::canonical::shape_loops;
use super::hoist::is_invariant;
use crate::analysis::inductions::Induction;
use crate::analysis::structure::homes;
use crate::edit::edges_to;

/// Widens each counter that is extended by its sign and cannot wrap. The narrow one becomes its low half.
///
/// This suits scalar code, where the extension would lengthen the chain that decides the loop's branch. In vector
/// code, narrow indices make better gathers.
pub fn widen_counters(function: &mut Function) {
    let mut extensions: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for value in function.reachable_insts() {
        if (function[value].op, function[value].ty) == (Op::Cast(CastOp::SExt), Type::I64) {
            extensions.entry(function[value].args[0]).or_default().push(value);
        }
    }
    let structure = shape_loops(function);
    let homes = homes(function, structure.cfg.order());
    for (id, data) in structure.loops.all.iter() {
        let suits = |counter: &Induction| {
            extensions.contains_key(&counter.param)
                && function[counter.next].flags.contains(Flags::NO_SIGNED_WRAP)
                && counter.constant_step(function).is_some_and(|step| step.unsigned_abs() <= LARGEST_STEP)
        };
        for counter in Induction::all(function, data).filter(suits).collect::<Vec<_>>() {
            let (header, preheader) = (data.header, structure.preheader(id));
            let first = function[preheader].terminator.edges()[0].args[counter.index];
            let first = Builder::new(function, preheader).cast(CastOp::SExt, first, Type::I64);
            let step = counter.constant_step(function).expect("a suitable counter has one");
            let step = function.bits(Type::I64, step as u64);
            let wide = function.values.push(Inst::new(Op::Param, Type::I64, &[]));
            let next = function.values.push(Inst::new(Op::Binary(BinaryOp::Add), Type::I64, &[wide, step]));
            for (narrow, wide) in [(counter.param, wide), (counter.next, next)] {
                let inst = &mut function[narrow];
                (inst.op, inst.flags, inst.args) = (Op::Cast(CastOp::Trunc), Flags::empty(), [wide][..].into());
                extensions.remove(&narrow).into_iter().flatten().for_each(|extended| function.replace(extended, wide));
            }
            if let Terminator::Branch(test, _) = function[data.latches[0]].terminator
                && let (Op::ICmp(cond), &[tested, limit]) = (function[test].op, &function[test].args[..])
                && tested == counter.next
                && cond.is_signed()
                && is_invariant(&structure, &homes, id, limit)
            {
                let limit = Builder::new(function, preheader).cast(CastOp::SExt, limit, Type::I64);
                function[test].args = [next, limit][..].into();
            }
            function[header].params[counter.index] = wide;
            function[header].insts.splice(..0, [counter.param, next]);
            for (from, value) in [(preheader, first), (data.latches[0], next)] {
                edges_to(function, from, header).for_each(|edge| edge.args[counter.index] = value);
            }
        }
    }
    function.resolve_aliases();
}

/// What grows faster is a hash or a generator, which programs expect to wrap.
const LARGEST_STEP: u64 = 256;
