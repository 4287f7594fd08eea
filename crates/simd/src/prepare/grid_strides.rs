//! Lets a whole tile finish one round of a grid-stride loop before any work-item starts the next.
//!
//! Such a loop gives neighbouring elements to neighbouring work-items, and strides far between rounds. One vector
//! that ran all its rounds would take a few bytes from each of many distant places, which defeats the caches and their
//! prefetchers. A barrier in the loop makes the accesses consecutive, and changes no result.

use weft_ir::{BinaryOp, Block, Builder, Function, Inst, Op, Scope, Type, Value};
use weft_opt::analysis::inductions::Induction;
use weft_opt::analysis::structure::{Structure, homes};

use super::Unit;

/// A shorter constant stride stays within what the caches hold.
const FAR: u64 = 2048;

/// A parameter of an outermost loop's header that starts from an id and grows by a long stride.
struct Stride {
    header: Block,
    preheader: Block,
    latch: Block,
    param: usize,
    step: Value,
}

/// Whether [`interchange`] would change a canonical kernel.
pub fn has_any(kernel: &Unit) -> bool {
    !find(kernel).is_empty()
}

/// Adds the barriers. Each index becomes its start plus a distance that all work-items share, so that it is still
/// seen to be consecutive afterwards.
pub fn interchange(kernel: &mut Unit) {
    kernel.canonicalise();
    let strides = find(kernel);
    let function = &mut kernel.function;
    for &Stride { header, preheader, latch, param, step } in &strides {
        let (index, start) = (function[header].params[param], argument(function, preheader, header, param));
        let (ty, add) =
            (function[step].ty, if function[index].ty.is_ptr() { Op::PtrAdd } else { Op::Binary(BinaryOp::Add) });
        let distance = function.values.push(Inst::new(Op::Param, ty, &[]));
        function[header].params[param] = distance;
        (function[index].op, function[index].args) = (add, [start, distance].into_iter().collect());
        function[header].insts.insert(0, index);
        let (zero, further) =
            (function.bits(ty, 0), Builder::new(function, latch).binary(BinaryOp::Add, distance, step));
        for (from, value) in [(preheader, zero), (latch, further)] {
            let edges = function[from].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.to == header).for_each(|edge| edge.args[param] = value);
        }
    }
    for same_loop in strides.chunk_by(|a, b| a.header == b.header) {
        let barrier = function.values.push(Inst::new(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]));
        function[same_loop[0].header].insts.insert(0, barrier);
    }
}

fn argument(function: &Function, from: Block, to: Block, param: usize) -> Value {
    function[from].terminator.edges().iter().find(|edge| edge.to == to).expect("an edge to the header").args[param]
}

fn find(kernel: &Unit) -> Vec<Stride> {
    let function = &kernel.function;
    let structure = Structure::new(function);
    let homes = homes(function, structure.cfg.order());
    let mut strides = Vec::new();
    for (id, data) in structure.loops.all.iter().filter(|(_, data)| data.depth == 1) {
        let mut insts = data.blocks.iter().flat_map(|&block| &function[block].insts);
        if insts.any(|&inst| function[inst].op.is_convergent()) {
            continue;
        }
        let (header, preheader, latch) = (data.header, structure.preheader(id), data.latches[0]);
        for induction @ Induction { index: param, step, .. } in Induction::all(function, data) {
            let far = match induction.constant_step(function) {
                Some(step) => step.unsigned_abs() >= FAR,
                None => !structure.loops.contains(id, homes[step]) && ids_behind(kernel, step, 6) == Some(false),
            };
            if far && ids_behind(kernel, argument(function, preheader, header, param), 6) == Some(true) {
                strides.push(Stride { header, preheader, latch, param, step });
            }
        }
    }
    strides
}

/// Whether a work-item's id goes into a value, if it follows from the kernel's inputs by a little arithmetic.
fn ids_behind(kernel: &Unit, value: Value, depth: u32) -> Option<bool> {
    let inst = &kernel.function[value];
    if let Some(at) = kernel.function.params().iter().position(|&param| param == value) {
        return Some(matches!(kernel.inputs[at], super::Input::GlobalId(_) | super::Input::LocalId(_)));
    }
    let depth = depth.checked_sub(1).filter(|_| inst.op.is_pure())?;
    inst.args.iter().try_fold(false, |found, &arg| Some(found | ids_behind(kernel, arg, depth)?))
}
