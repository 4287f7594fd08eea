//! Writes what a launch and a target reveal into the code.

use weft_ir::launch::{ArgFact, Facts, Machine};
use weft_ir::{BinaryOp, Flags, Function, Inst, Module, Op, Query, Value, eval};

use crate::analysis::range::Range;
use crate::edit::map_uses;

/// Specialises a module that holds one kernel and what it reaches. Afterwards it has no `Has` and no `MulAdd`.
///
/// Every choice that affects a result's bits is made here, from the code and `machine` alone. So neither `facts` nor
/// the effort spent later changes a result. [`ArgFact::Leading`] takes effect in [`crate::optimise`].
pub fn specialise(module: &mut Module, facts: &Facts, machine: &Machine) {
    for function in module.functions.values_mut() {
        if machine.special_functions {
            crate::division::estimate_quotients(function);
        }
        for block in function.blocks.keys() {
            for value in std::mem::take(&mut function[block].insts) {
                let first = settle(function, value, facts, machine);
                function[block].insts.extend(first.into_iter().chain([value]));
            }
        }
        function.resolve_aliases();
    }
    if let [kernel] = &module.kernels[..] {
        bind_arguments(&mut module.functions[kernel.function], &facts.args);
    }
}

/// Rewrites one instruction, and gives a new one if that must come before it.
fn settle(function: &mut Function, value: Value, facts: &Facts, machine: &Machine) -> Option<Value> {
    let ty = function[value].ty;
    function[value].flags -= Flags::LOOSE;
    let bits = match function[value].op {
        Op::Has(feature) => machine.has(feature).into(),
        Op::Query(Query::MaxSubGroupSize, _) => machine.sub_group_size.into(),
        Op::Query(query, dim) => Range::of_query(query, dim, facts).constant(ty)?,
        Op::MulAdd if machine.fused_mul_add => {
            function[value].op = Op::Fma;
            return None;
        }
        Op::MulAdd => {
            let [a, b, c] = function[value].args[..] else { unreachable!("`MulAdd` has three operands") };
            let product = push_like(function, value, BinaryOp::FMul, [a, b]);
            rewrite(function, value, BinaryOp::FAdd, [product, c]);
            return Some(product);
        }
        Op::Binary(BinaryOp::FDiv) if function[value].flags.contains(Flags::FAST_MATH) => {
            let [a, b] = function[value].args[..] else { unreachable!("`FDiv` has two operands") };
            // The reciprocal of a constant or parameter is folded, shared or hoisted.
            if !function[b].op.is_constant() && !function.params().contains(&b) {
                return None;
            }
            let one = function.bits(ty, eval::from_f64(ty, 1.0));
            let reciprocal = push_like(function, value, BinaryOp::FDiv, [one, b]);
            rewrite(function, value, BinaryOp::FMul, [a, reciprocal]);
            return Some(reciprocal);
        }
        _ => return None,
    };
    let constant = function.bits(ty, bits);
    function.replace(value, constant);
    None
}

fn push_like(function: &mut Function, model: Value, op: BinaryOp, args: [Value; 2]) -> Value {
    function.values.push(Inst { op: Op::Binary(op), args: args[..].into(), ..function[model] })
}

fn rewrite(function: &mut Function, value: Value, op: BinaryOp, args: [Value; 2]) {
    (function[value].op, function[value].args) = (Op::Binary(op), args[..].into());
}

fn bind_arguments(function: &mut Function, facts: &[ArgFact]) {
    let mut known = rustc_hash::FxHashMap::default();
    for (param, fact) in function.params().to_vec().into_iter().zip(facts) {
        match *fact {
            ArgFact::Bits(bits) => drop(known.insert(param, function.bits(function[param].ty, bits))),
            ArgFact::Disjoint => function[param].flags |= Flags::NO_ALIAS,
            ArgFact::Unknown | ArgFact::Leading(_) => {}
        }
    }
    if !known.is_empty() {
        for block in function.blocks.keys() {
            map_uses(function, block, |value| known.get(&value).copied().unwrap_or(value));
        }
    }
}
