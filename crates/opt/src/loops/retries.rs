//! OpenCL C 1 has no atomics on floats, so programs build them from loops around `atomic_cmpxchg`.

use weft_ir::cfg::Cfg;
use weft_ir::{
    AtomicOp, BinaryOp, Block, Builder, CastOp, Function, Inst, Memory, Op, SecondaryMap, Terminator, UnaryOp, Value,
};

use crate::analysis::retry::{Retry, plain};
use crate::analysis::structure::{incoming, use_counts};

/// Makes each such loop one atomic, which a GPU does without taking turns. Says whether there was any.
///
/// Loops on integers stay, since older programs also order their accesses with those.
pub fn replace_retries(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let retries: Vec<_> = cfg.order().iter().filter_map(|&block| Some((block, Retry::of(function, block)?))).collect();
    if retries.is_empty() {
        return false;
    }
    let counts = use_counts(function, cfg.order());
    let replace = |(block, retry)| replace(function, cfg.predecessors(block), block, retry, &counts);
    let has_changed = retries.into_iter().filter_map(replace).count() > 0;
    if has_changed {
        function.resolve_aliases();
    }
    has_changed
}

type Counts = SecondaryMap<Value, u32>;

fn replace(function: &mut Function, sources: &[Block], block: Block, retry: Retry, counts: &Counts) -> Option<()> {
    let Retry { swap, expected, exit } = retry;
    let (data, Op::Atomic(_, sync)) = (&function[block], function[swap].op) else { return None };
    data.params.iter().all(|&param| param == expected).then_some(())?;
    // What each round computes anew, and what it need not.
    let (mut changing, mut steady) = (vec![expected, swap], Vec::new());
    for &value in data.insts.iter().filter(|&&value| value != expected && value != swap) {
        function[value].op.is_pure().then_some(())?;
        if function[value].args.iter().any(|arg| changing.contains(arg)) {
            changing.push(value)
        } else {
            steady.push(value)
        }
    }
    let (pointer, new) = (function[swap].args[0], &function[plain(function, function[swap].args[2])]);
    let (Op::Binary(op), &[a, b], ty) = (new.op, &new.args[..], new.ty) else { return None };
    let is_old = |value| plain(function, value) == expected;
    let operand = if is_old(a) { b } else { (is_old(b) && op == BinaryOp::FAdd).then_some(a)? };
    let atomic = match op {
        BinaryOp::FAdd | BinaryOp::FSub => AtomicOp::FAdd,
        BinaryOp::FMin => AtomicOp::FMin,
        BinaryOp::FMax => AtomicOp::FMax,
        _ => return None,
    };
    (!changing.contains(&operand) && !changing.contains(&pointer)).then_some(())?;

    if function[expected].op == Op::Param {
        drop_first_guess(function, sources, block, counts);
        function[block].params[0] = function.values.push(Inst::new(Op::Param, function[expected].ty, &[]));
    }
    function[block].insts = steady;
    let mut builder = Builder { span: function[swap].span, function, block };
    let operand = if op == BinaryOp::FSub { builder.unary(UnaryOp::FNeg, operand) } else { operand };
    let old = builder.inst(Op::Atomic(atomic, sync), ty, &[pointer, operand]);
    for seen in [expected, swap] {
        let bits = builder.cast(CastOp::Bitcast, old, builder.ty(seen));
        builder.function.replace(seen, bits);
    }
    let data = &mut function[block];
    data.insts.extend(&changing[2..]);
    data.terminator = Terminator::Jump(data.terminator.edges()[exit].clone());
    Some(())
}

/// Lets a volatile load go that only gave the loop's parameter its first value.
fn drop_first_guess(function: &mut Function, sources: &[Block], block: Block, counts: &Counts) {
    for mut guess in incoming(function, sources, block, 0).collect::<Vec<_>>() {
        while counts[guess] == 1 && function[guess].op == Op::Cast(CastOp::Bitcast) {
            guess = function[guess].args[0];
        }
        if let (1, Op::Load(memory)) = (counts[guess], function[guess].op) {
            function[guess].op = Op::Load(Memory { volatile: false, ..memory });
        }
    }
}
