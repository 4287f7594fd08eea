//! Keeps for the next round what it would compute again, such as a square that the loop's test needed.

use rustc_hash::FxHashMap;
use weft_ir::{Args, BinaryOp, Function, Inst, Op, Value};

use super::canonical::shape_loops;
use super::hoist::is_invariant;
use crate::analysis::structure::homes;
use crate::edit::carry;

/// Says whether it changed anything.
pub fn carry_results(function: &mut Function) -> bool {
    let structure = shape_loops(function);
    let (homes, mut found) = (homes(function, structure.cfg.order()), Vec::new());
    for (id, data) in structure.loops.all.iter() {
        let is_certain = |&&block: &&_| {
            structure.loops.innermost(block) == Some(id) && structure.dominators.dominates(block, data.latches[0])
        };
        let insts = data.blocks.iter().filter(is_certain).flat_map(|&block| &function[block].insts).copied();
        let insts = insts.filter(|&value| is_worth_a_register(&function[value]));
        let key = |inst: &Inst, args: Args| (inst.op, inst.flags, args);
        let computed: FxHashMap<_, Value> =
            insts.clone().map(|value| (key(&function[value], function[value].args.clone()), value)).collect();
        // An operand in the first round, and in the next.
        let rounds = |&arg: &Value| match function[arg].op {
            _ if is_invariant(&structure, &homes, id, arg) => Some([arg; 2]),
            Op::Param => structure.steps(function, id, arg),
            _ => None,
        };
        for value in insts {
            let inst = &function[value];
            if let Some(operands) = inst.args.iter().map(rounds).collect::<Option<Vec<_>>>()
                && let [first, next] = [0, 1].map(|round| operands.iter().map(|both| both[round]).collect::<Args>())
                && let Some(&next) = computed.get(&key(inst, next)).filter(|&&next| next != value)
            {
                found.push((id, value, Inst { args: first, ..inst.clone() }, next));
            }
        }
    }
    let is_changed = !found.is_empty();
    for (id, value, first, next) in found {
        let first = function.append(structure.preheader(id), first);
        let carried = carry(function, &structure, id, first, |_, _| next);
        function[homes[value]].insts.retain(|&other| other != value);
        function.replace(value, carried);
    }
    function.resolve_aliases();
    is_changed
}

fn is_worth_a_register(inst: &Inst) -> bool {
    use BinaryOp::*;
    matches!(inst.op, Op::Fma | Op::Binary(FMul | FDiv | FAdd | FSub | Mul | SDiv | UDiv | SRem | URem))
}
