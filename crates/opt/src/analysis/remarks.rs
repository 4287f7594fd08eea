//! Puts what a device's own analysis has found into the terms of a report.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::report::{AccessKind, Pattern, Remark, Remarks};
use weft_ir::{BinaryOp, Block, CastOp, Function, Module, Op, Span, Value};

use super::alias::split_offset;
use crate::slots::uses::slot_uses;

/// Wider gaps are not looked into.
const WIDEST_FILLED: u64 = 256;

/// The kind and size of an access.
fn access(function: &Function, value: Value) -> Option<(AccessKind, u32)> {
    let inst = &function[value];
    match inst.op {
        Op::Load(_) => Some((AccessKind::Read, inst.ty.bytes())),
        Op::Store(_) => Some((AccessKind::Write, function[inst.args[1]].ty.bytes())),
        Op::Atomic(..) => Some((AccessKind::Atomic, function[*inst.args.get(1).unwrap_or(&value)].ty.bytes())),
        _ => None,
    }
}

/// A remark on each access of a block.
///
/// `step` gives what is added to a value from one work-item to the next, if the device knows that. For the other
/// addresses, `is_nearby` says whether it still finds them close together.
pub fn accesses(
    function: &Function,
    block: Block,
    step: impl Fn(Value) -> Option<i64>,
    mut is_nearby: impl FnMut(Value) -> bool,
) -> Vec<(Span, Remark)> {
    let all = || function[block].insts.iter().filter_map(|&value| Some((value, access(function, value)?)));
    // The sizes by offset of the accesses from one base: those of each place in the source, and those of all.
    let mut neighbours = FxHashMap::<_, BTreeMap<i64, u32>>::default();
    for (value, (kind, size)) in all() {
        let (base, offset) = split_offset(function, function[value].args[0]);
        for place in [Some(function[value].span), None] {
            neighbours.entry((base, kind, place)).or_default().insert(offset, size);
        }
    }
    let remark = |(value, (kind, size)): (Value, (AccessKind, u32))| {
        let (span, pointer) = (function[value].span, function[value].args[0]);
        let (base, offset) = split_offset(function, pointer);
        let pattern = match step(pointer) {
            Some(0) => Pattern::Uniform,
            Some(step) => {
                // A vector of the language is several accesses here.
                let runs = [Some(span), None].map(|place| run_through(&neighbours[&(base, kind, place)], offset));
                match runs.map(|run| run >= step.unsigned_abs()) {
                    [true, _] => Pattern::Consecutive,
                    [false, is_filled] => Pattern::Strided { step, size: size.max(runs[0] as u32), is_filled },
                }
            }
            None if is_nearby(value) => Pattern::Nearby,
            None if steps_evenly(function, pointer, &step, 8) => Pattern::UnknownStride,
            None => Pattern::Scattered,
        };
        Some((span, Remark::Access(kind, function[pointer].ty.space()?, pattern)))
    };
    all().filter_map(remark).collect()
}

/// The length of the run of bytes without a gap that the access at `offset` is in.
fn run_through(sizes: &BTreeMap<i64, u32>, offset: i64) -> u64 {
    let near = offset.saturating_sub_unsigned(WIDEST_FILLED)..=offset.saturating_add_unsigned(WIDEST_FILLED);
    let mut run = i64::MIN..i64::MIN;
    for (&start, &size) in sizes.range(near) {
        if start > run.end && start > offset {
            break;
        }
        run = if start > run.end { start } else { run.start }..run.end.max(start.saturating_add(size.into()));
    }
    run.end.abs_diff(run.start)
}

/// Whether a value would have a step if the values that work-items share were known.
fn steps_evenly(function: &Function, value: Value, step: &impl Fn(Value) -> Option<i64>, depth: u32) -> bool {
    let args = &function[value].args;
    let is_shared = |index: usize| step(args[index]) == Some(0);
    let is_linear = match function[value].op {
        _ if step(value).is_some() => return true,
        Op::PtrAdd | Op::Binary(BinaryOp::Add | BinaryOp::Sub) => true,
        Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt | CastOp::Space) => true,
        Op::Binary(BinaryOp::Mul) => is_shared(0) || is_shared(1),
        Op::Binary(BinaryOp::Shl) => is_shared(1),
        _ => false,
    };
    is_linear && depth > 0 && args.iter().all(|&arg| steps_evenly(function, arg, step, depth - 1))
}

/// The bytes of the private variables that an optimised module still has in memory, and a remark on each named one.
pub fn private_memory(module: &Module) -> (u64, Remarks) {
    let (mut total, mut remarks) = (0, Remarks::new());
    for function in module.functions.values() {
        let blocks = reverse_postorder(function);
        let uses = slot_uses(function, &blocks);
        let mut first_uses = FxHashMap::default();
        for inst in blocks.iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value]) {
            for &arg in inst.args.iter().filter(|_| inst.span.is_known()) {
                first_uses.entry(function[arg].op).or_insert(inst.span);
            }
        }
        for (slot, data) in
            function.slots.iter().filter(|&(slot, _)| uses[slot].escapes || !uses[slot].accesses.is_empty())
        {
            total += data.size;
            let indexed = uses[slot].accesses.iter().filter(|access| access.is_indexed);
            let indexed = indexed.map(|access| function[access.inst].span).filter(|span| span.is_known()).min();
            let span = indexed.or_else(|| first_uses.get(&Op::Slot(slot)).copied()).filter(|_| !data.name.is_empty());
            let remark =
                Remark::InMemory { name: data.name.to_string(), bytes: data.size, is_indexed: indexed.is_some() };
            remarks.extend(span.map(|span| (span, remark)));
        }
    }
    (total, remarks)
}
