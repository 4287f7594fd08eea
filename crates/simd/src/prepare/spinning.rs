//! Finds loops that may wait for another work-item. A lane cannot: the one that it waits for may be in its own vector.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::{LoopId, Loops};
use weft_ir::{AtomicOp, BinaryOp, Block, CastOp, EntitySet, FuncId, Function, Inst, IntCond, Op, Terminator, Value};

/// Whether an instruction reads what another work-item may be about to write. Taking a ticket does not wait.
pub fn polls(function: &Function, value: Value, polling: &EntitySet<FuncId>) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Atomic(AtomicOp::Add | AtomicOp::Sub, _) => {
            // A semaphore gives back what it could not take.
            let undoes = |(other, undo): (Value, &Inst)| {
                other != value && matches!(undo.op, Op::Atomic(..)) && undo.args[0] == inst.args[0]
            };
            function.as_const(inst.args[1]).is_some_and(|amount| amount == 0 || function.values.iter().any(undoes))
        }
        Op::Atomic(AtomicOp::UMin | AtomicOp::UMax | AtomicOp::SMin | AtomicOp::SMax, _) => {
            function.as_const(inst.args[1]).is_some()
        }
        Op::Atomic(op, _) => !matches!(op, AtomicOp::Store | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax),
        Op::Load(memory) => memory.volatile,
        Op::Call(callee) => polling.contains(callee),
        _ => false,
    }
}

/// Whether a value that is polled in a loop decides a branch in it, other than to retry an update.
pub fn spins(function: &Function, polling: &EntitySet<FuncId>) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut polled = FxHashSet::default();
    loop {
        let known = polled.len();
        for &block in cfg.order() {
            let Some(id) = loops.innermost(block) else { continue };
            let retries = retries(function, &loops, id, block);
            for &value in function[block].insts.iter().filter(|_| !retries) {
                if polls(function, value, polling) || function[value].args.iter().any(|arg| polled.contains(arg)) {
                    polled.insert(value);
                }
            }
            let terminator = &function[block].terminator;
            if matches!(terminator, Terminator::Branch(condition, _) if polled.contains(condition)) {
                return true;
            }
            for edge in terminator.edges() {
                for (&param, arg) in function[edge.to].params.iter().zip(&edge.args) {
                    if polled.contains(arg) {
                        polled.insert(param);
                    }
                }
            }
        }
        if polled.len() == known {
            return false;
        }
    }
}

/// Whether `block` is a whole loop that swaps a new value for the one it last saw, until that succeeds.
///
/// A round of it fails only because another work-item has succeeded, so all get through. What it saw must not
/// decide anything in a loop around it, where it could be the state of a lock.
fn retries(function: &Function, loops: &Loops, id: LoopId, block: Block) -> bool {
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return false };
    let plain = |mut value: Value| {
        while function[value].op == Op::Cast(CastOp::Bitcast) {
            value = function[value].args[0];
        }
        value
    };
    let (mut test, mut again) = (*condition, usize::from(edges[0].to != block));
    if function[test].op == Op::Binary(BinaryOp::Xor) && function.as_const(function[test].args[1]) == Some(1) {
        (test, again) = (function[test].args[0], 1 - again);
    }
    let on_failure = Op::ICmp(if again == 0 { IntCond::Ne } else { IntCond::Eq });
    if loops.all[id].blocks != [block] || function[test].op != on_failure {
        return false;
    }
    let compared = [0, 1].map(|side| plain(function[test].args[side]));
    let swaps = |swap: Value, expected: Value| {
        let inst = &function[swap];
        if !matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _)) || plain(inst.args[1]) != expected {
            return false;
        }
        let reread = matches!(function[expected].op, Op::Load(_) | Op::Atomic(AtomicOp::Load, _))
            && function[block].insts.contains(&expected)
            && function[expected].args[0] == inst.args[0];
        let back = edges.iter().find(|edge| edge.to == block).expect("a loop has a back edge");
        let carried =
            function[block].params.iter().zip(&back.args).any(|(&param, &arg)| param == expected && plain(arg) == swap);
        let stays_inside = || loops.all[id].parent.is_none() || !escapes(function, block);
        (reread || carried) && stays_inside()
    };
    swaps(compared[0], compared[1]) || swaps(compared[1], compared[0])
}

/// Whether anything that `block` computes is used elsewhere.
fn escapes(function: &Function, block: Block) -> bool {
    let own = |value: Value| function[block].insts.contains(&value) || function[block].params.contains(&value);
    let mut leaving =
        function[block].terminator.edges().iter().filter(|edge| edge.to != block).flat_map(|edge| &edge.args);
    let mut others = weft_ir::cfg::reverse_postorder(function)
        .into_iter()
        .filter(|&other| other != block)
        .map(|other| &function[other]);
    leaving.any(|&arg| own(arg))
        || others.any(|data| {
            data.insts
                .iter()
                .flat_map(|&inst| function[inst].args.iter().copied())
                .chain(data.terminator.uses())
                .any(own)
        })
}
