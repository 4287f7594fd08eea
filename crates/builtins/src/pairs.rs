//! Joins a sine and a cosine of one angle into one call, which reduces the angle once.
//!
//! That can change the last bit of either, so it is done before linking, and every form of a kernel sees the same.

use weft_ir::{FuncId, Function, Inst, Linkage, Module, Op, SecondaryMap, Type, Value};

/// How many calls may stand between the two.
const REACH: usize = 40;

pub fn join_sines_and_cosines(module: &mut Module) {
    for (name, ty) in [("float", Type::F32), ("double", Type::F64)] {
        let import = |stem: &str| {
            let wanted = format!("{stem}({name})");
            let is_it = |function: &Function| {
                function.linkage == Linkage::Import
                    && function.name == wanted
                    && function.returns == [ty]
                    && function.param_types() == [ty]
            };
            module.functions.iter().find(|(_, function)| is_it(function)).map(|(id, _)| id)
        };
        let (Some(sin), Some(cos)) = (import("sin"), import("cos")) else { continue };
        let both = Function::new(format!("__sin_and_cos({name})"), Linkage::Import, &[ty], &[ty, ty]);
        let both = module.functions.push(both);
        module.functions.values_mut().for_each(|function| join(function, [sin, cos], both));
    }
}

fn join(function: &mut Function, halves: [FuncId; 2], both: FuncId) {
    let (mut seconds, mut dropped) = (SecondaryMap::<Value, Option<Value>>::new(), SecondaryMap::<Value, bool>::new());
    for block in function.blocks.keys() {
        // The calls that have no partner yet: the result of each, and which half it is.
        let mut single: Vec<(Value, usize)> = Vec::new();
        for result in function[block].insts.clone() {
            let (Op::Result(_), &[call]) = (function[result].op, &function[result].args[..]) else { continue };
            let Some(half) = halves.iter().position(|&id| function[call].op == Op::Call(id)) else { continue };
            let angle = |result: Value| function[function[result].args[0]].args[0];
            let pairs = |&(other, its_half): &(Value, usize)| {
                its_half != half && are_equal(function, angle(other), angle(result), 4)
            };
            let Some(back) = single.iter().rev().take(REACH).position(pairs) else {
                single.push((result, half));
                continue;
            };
            let (first, _) = single.remove(single.len() - 1 - back);
            let joined = function[first].args[0];
            (function[joined].op, function[first].op) = (Op::Call(both), Op::Result(1 - half as u32));
            let second = function.values.push(Inst { op: Op::Result(half as u32), ..function[first].clone() });
            (seconds[first], dropped[call]) = (Some(second), true);
            function.replace(result, second);
        }
        let insts = std::mem::take(&mut function[block].insts).into_iter().filter(|&value| !dropped[value]);
        function[block].insts = insts.flat_map(|value| [value].into_iter().chain(seconds[value])).collect();
    }
    function.resolve_aliases();
}

/// Whether two values are the same arithmetic on the same operands.
fn are_equal(function: &Function, a: Value, b: Value, depth: u32) -> bool {
    let (first, second) = (&function[a], &function[b]);
    a == b
        || depth > 0
            && first.op.is_pure()
            && (first.op, first.ty, first.flags) == (second.op, second.ty, second.flags)
            && first.args.iter().zip(&second.args).all(|(&a, &b)| are_equal(function, a, b, depth - 1))
}
