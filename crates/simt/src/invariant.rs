//! Finds the loads from memory that nothing writes while the kernel runs.
//!
//! The driver may move those past any store, so that many are in flight at once.

use weft_ir::cfg::Cfg;
use weft_ir::{Flags, Function, Module, Op, Space, Value};
use weft_opt::analysis::alias::{Aliases, Object};

/// The pointer of an instruction that may change global memory.
fn written(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    let pointer = *inst.args.first().filter(|_| matches!(inst.op, Op::Store(_) | Op::Atomic(..)))?;
    matches!(function[pointer].ty.space(), Some(Space::Global | Space::Generic)).then_some(pointer)
}

/// With `copies_constants`, a constant pointer of unknown origin need not lead to global memory.
pub fn mark(module: &mut Module, copies_constants: bool) {
    let kernel = module.kernels[0].function;
    let writes = |function: &Function| function.reachable_insts().any(|value| written(function, value).is_some());
    let callees_write = module.functions.iter().any(|(id, function)| id != kernel && writes(function));
    for (id, function) in &mut module.functions {
        let aliases = Aliases::new(function, &Cfg::new(function), id == kernel);
        let insts: Vec<Value> = function.reachable_insts().collect();
        let mut changed: Vec<Object> =
            insts.iter().filter_map(|&value| written(function, value)).map(|pointer| aliases.object(pointer)).collect();
        changed.dedup();
        let knows_writes = id == kernel && !callees_write && !changed.contains(&Object::Unknown);
        for value in insts {
            let (Op::Load(memory), &[pointer]) = (function[value].op, &function[value].args[..]) else { continue };
            let is_invariant = match (function[pointer].ty.space(), aliases.object(pointer)) {
                (Some(Space::Constant), Object::Variable(_)) => true,
                (Some(Space::Constant), object) => !copies_constants || id == kernel && object != Object::Unknown,
                (Some(Space::Global), object @ Object::Param { alone: true, .. }) => {
                    knows_writes && !changed.contains(&object)
                }
                _ => false,
            };
            if is_invariant && !memory.volatile {
                function[value].flags |= Flags::INVARIANT;
            }
        }
    }
}
