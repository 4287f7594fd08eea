//! Sums up global counters in registers, and updates each once for a whole run of work-groups.
//!
//! Cores that all increment one counter spend their time passing its cache line around. If the kernel never looks
//! at a buffer and orders nothing, no work-item can tell when its updates arrive.

use rustc_hash::FxHashMap;
use weft_ir::{AtomicOp, EntitySet, Flags, Op, Space, Sync, Value};

use super::{Cell, Input, Unit};

/// An update that the entry function owes to the place at `offset` in a kernel argument.
pub struct Deferred {
    pub cell: Cell,
    pub op: AtomicOp,
    pub sync: Sync,
    pub argument: Input,
    pub offset: i64,
}

/// Each takes a register or a place on the stack.
const MOST: usize = 32;

/// Redirects the kernel's suitable atomics to cells, numbered from 0.
pub fn defer(kernel: &mut Unit) -> Vec<Deferred> {
    let function = &kernel.function;
    let candidates = function.params().iter().enumerate().filter(|&(_, &param)| {
        function[param].flags.contains(Flags::NO_ALIAS) && function[param].ty.space() == Some(Space::Global)
    });
    let mut places: FxHashMap<Value, (usize, i64)> = candidates.map(|(index, &param)| (param, (index, 0))).collect();
    let blocks = weft_ir::cfg::reverse_postorder(function);
    let insts = || blocks.iter().flat_map(|&block| function[block].insts.iter().copied());
    if !insts().any(|value| matches!(function[value].op, Op::Atomic(..))) {
        return Vec::new();
    }
    let leaving = || blocks.iter().flat_map(|&block| function[block].terminator.uses());
    let mut used = EntitySet::new();
    used.extend(insts().flat_map(|value| function[value].args.iter().copied()).chain(leaving()));

    // Updates commute only with others of their own kind and width.
    let (mut updates, mut kinds, mut watched) = (Vec::new(), FxHashMap::default(), Vec::new());
    for value in insts() {
        let inst = &function[value];
        for (position, arg) in inst.args.iter().enumerate() {
            let Some(&(param, offset)) = places.get(arg) else { continue };
            match (inst.op, inst.args.get(1).and_then(|&bytes| function.as_const(bytes))) {
                (Op::PtrAdd, Some(bytes)) => drop(places.insert(value, (param, offset.wrapping_add(bytes as i64)))),
                (Op::Atomic(op, sync), _)
                    if position == 0
                        && !used.contains(value)
                        && inst.ty.is_int()
                        && op.combiner().is_some()
                        && *kinds.entry((param, offset & !7)).or_insert((op, inst.ty)) == (op, inst.ty) =>
                {
                    updates.push((value, param, offset, op, sync));
                }
                _ => watched.push(param),
            }
        }
    }
    watched.extend(leaving().filter_map(|value| Some(places.get(&value)?.0)));

    let mut deferred = Vec::<Deferred>::new();
    for (value, param, offset, op, sync) in updates.into_iter().filter(|update| !watched.contains(&update.1)) {
        let argument = kernel.inputs[param];
        let id = deferred.iter().position(|known| (known.argument, known.offset) == (argument, offset));
        let cell = Cell { id: id.unwrap_or(deferred.len()), ty: kernel.function[value].ty };
        if cell.id < MOST {
            deferred.extend(id.is_none().then_some(Deferred { cell, op, sync, argument, offset }));
            kernel.function[value].args[0] = kernel.input(Input::Cell(cell));
        }
    }
    deferred
}
