//! Gives each block its own copy of a histogram, in local memory, which it adds to the buffer at its end.
//!
//! The copy stands for the buffer's first bytes, however many the buffer has: places that nothing has changed are left
//! alone, and updates beyond the copy go to the buffer.

use weft_ir::cfg::reverse_postorder;
use weft_ir::{BinaryOp, Builder, Edge, Function, IntCond, Memory, Module, Op, Query, Space, Type, Value};
use weft_opt::analysis::alias::split_offset;

use super::{Counters, barrier, common_end, local_variable, when};

const WORD: Memory = Memory::aligned(4);

/// The buffers with one kind of update of 32 bits, at places that are not all fixed.
fn find(module: &Module) -> Vec<Counters> {
    let (function, mut all) = (&module.functions[module.kernels[0].function], super::find(module));
    all.retain(|Counters { param, updates }| {
        let is_indexed = |&(value, _): &(Value, _)| split_offset(function, function[value].args[0]).0 != *param;
        updates.iter().all(|&(_, update)| update == updates[0].1 && update.ty == Type::I32)
            && updates.iter().any(is_indexed)
    });
    all
}

/// The numbers of the kernel's parameters that would get a copy.
pub fn candidates(module: &Module) -> Vec<usize> {
    let params = module.functions[module.kernels[0].function].params();
    find(module).iter().filter_map(|table| params.iter().position(|&param| param == table.param)).collect()
}

/// Says whether there were any. Each copy has `bytes`. All atomics are relaxed, and the kernel has no barriers.
pub fn privatise(module: &mut Module, bytes: u32) -> bool {
    let tables = find(module);
    for Counters { param, updates } in &tables {
        let (copy, update) = (module.globals.push(local_variable("table", bytes.into())), updates[0].1);
        let function = &mut module.functions[module.kernels[0].function];
        let copy = function.constant(Op::Global(copy), Type::ptr(Space::Local));
        redirect(function, *param, copy, bytes, |value| updates.iter().any(|&(known, _)| known == value));

        let (end, body) = (common_end(function), function.add_block());
        let entry = &mut function[Function::ENTRY];
        let (insts, terminator) = (std::mem::take(&mut entry.insts), std::mem::take(&mut entry.terminator));
        (function[body].insts, function[body].terminator) = (insts, terminator);
        let builder = &mut Builder::new(function, Function::ENTRY);
        for_each_word(builder, bytes, |builder, offset| {
            let (place, identity) = (builder.ptr_add(copy, offset), update.identity(builder.function));
            builder.store(place, identity, WORD);
        });
        barrier(builder);
        builder.jump(body);

        builder.block = end;
        barrier(builder);
        for_each_word(builder, bytes, |builder, offset| {
            let [own, shared] = [copy, *param].map(|start| builder.ptr_add(start, offset));
            let total = builder.load(Type::I32, own, WORD);
            update.flush(builder, shared, total);
        });
        builder.ret(&[]);
    }
    !tables.is_empty()
}

/// Sends the `chosen` atomics on `buffer` to `copy`, where they fall within it.
fn redirect(function: &mut Function, buffer: Value, copy: Value, bytes: u32, chosen: impl Fn(Value) -> bool) {
    for block in reverse_postorder(function) {
        let data = &mut function[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        let builder = &mut Builder::new(function, block);
        for value in insts {
            let inst = builder.function[value].clone();
            let Some(offset) = chosen(value).then(|| offset_from(builder, buffer, inst.args[0])).flatten() else {
                builder.function[builder.block].insts.push(value);
                continue;
            };
            let is_inside = builder.icmp_with(IntCond::ULt, offset, bytes.into());
            when(builder, is_inside, |builder| {
                let place = builder.ptr_add(copy, offset);
                builder.inst(inst.op, inst.ty, &[place, inst.args[1]]);
            });
            let is_outside = builder.not(is_inside);
            when(builder, is_outside, |builder| builder.function[builder.block].insts.push(value));
        }
        builder.terminate(terminator);
    }
}

fn offset_from(builder: &mut Builder, start: Value, mut pointer: Value) -> Option<Value> {
    let mut offset = builder.int(Type::I64, 0);
    while builder.function[pointer].op == Op::PtrAdd {
        let [inner, bytes] = builder.function[pointer].args[..] else { return None };
        (pointer, offset) = (inner, builder.binary(BinaryOp::Add, offset, bytes));
    }
    (pointer == start).then_some(offset)
}

/// Shares the offsets of the words in `bytes` among the threads of the block.
fn for_each_word(builder: &mut Builder, bytes: u32, body: impl FnOnce(&mut Builder, Value)) {
    let (mut first, mut step) = (builder.int(Type::I64, 0), builder.int(Type::I64, WORD.align.into()));
    for dim in 0..3 {
        let [id, size] = [Query::LocalId, Query::LocalSize].map(|query| builder.query(query, dim));
        let skipped = builder.binary(BinaryOp::Mul, id, step);
        (first, step) = (builder.binary(BinaryOp::Add, first, skipped), builder.binary(BinaryOp::Mul, step, size));
    }
    let [head, inside, after] = [(); 3].map(|()| builder.function.add_block());
    let offset = builder.function.add_param(head, Type::I64);
    builder.jump(Edge::new(head, &[first]));
    builder.block = head;
    let is_inside = builder.icmp_with(IntCond::ULt, offset, bytes.into());
    builder.branch(is_inside, inside, after);
    builder.block = inside;
    body(builder, offset);
    let next = builder.binary(BinaryOp::Add, offset, step);
    builder.jump(Edge::new(head, &[next]));
    builder.block = after;
}
