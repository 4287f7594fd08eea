//! Combines the updates of fixed places: in a register, then in the block, and only then in global memory.

use weft_ir::cfg::reverse_postorder;
use weft_ir::variables::Variables;
use weft_ir::{BinaryOp, Builder, Function, IntCond, Memory, Module, Op, Query, Space, Value};
use weft_opt::analysis::alias::split_offset;

use super::{Counters, Update, barrier, common_end, local_variable, when};

/// Each takes a register for the whole kernel.
const MOST_TALLIES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Tally {
    base: Value,
    offset: i64,
    update: Update,
}

impl Tally {
    fn of(function: &Function, value: Value) -> Option<Self> {
        let (update, (base, offset)) = (Update::of(function, value)?, split_offset(function, function[value].args[0]));
        Some(Self { base, offset, update })
    }

    fn overlaps(&self, other: &Self) -> bool {
        let gap = other.offset.wrapping_sub(self.offset);
        gap < self.update.ty.bytes().into() && gap > -i64::from(other.update.ty.bytes())
    }
}

/// The places in buffers where each has one kind of update.
fn find(module: &Module) -> Vec<Tally> {
    let (function, mut all) = (&module.functions[module.kernels[0].function], Vec::new());
    for Counters { param, updates } in super::find(module) {
        let mut own = Vec::new();
        let fits = updates.iter().filter_map(|&(value, _)| Tally::of(function, value)).all(|tally| {
            let is_free = tally.base == param && !own.iter().any(|other| tally.overlaps(other));
            own.extend(is_free.then_some(tally));
            own.contains(&tally) && all.len() + own.len() <= MOST_TALLIES
        });
        all.extend(own.into_iter().filter(|_| fits));
    }
    all
}

/// Says whether there were any. All atomics are relaxed. With `in_blocks`, the pass may add barriers and local memory.
pub fn combine(module: &mut Module, in_blocks: bool) -> bool {
    let tallies = find(module);
    if tallies.is_empty() {
        return false;
    }
    let function = &mut module.functions[module.kernels[0].function];
    let mut variables = Variables::default();
    let totals: Vec<_> = tallies.iter().map(|tally| variables.declare(tally.update.identity(function))).collect();
    for block in reverse_postorder(function) {
        for value in std::mem::take(&mut function[block].insts) {
            let found = Tally::of(function, value).and_then(|tally| tallies.iter().position(|&other| other == tally));
            let (Some(index), Op::Atomic(op, _)) = (found, function[value].op) else {
                function[block].insts.push(value);
                continue;
            };
            let (old, operand) = (variables.read(function, block, totals[index]), function[value].args[1]);
            let new = Builder::new(function, block).binary(op.combiner().expect("a tally combines"), old, operand);
            variables.write(block, totals[index], new);
        }
    }

    let end = common_end(function);
    let totals: Vec<Value> = totals.into_iter().map(|total| variables.read(function, end, total)).collect();
    let builder = &mut Builder::new(function, end);
    let flush = |builder: &mut Builder, totals: Vec<Value>| {
        for (tally, total) in tallies.iter().zip(totals) {
            let pointer = builder.ptr_offset(tally.base, tally.offset);
            tally.update.flush(builder, pointer, total);
        }
    };
    if in_blocks {
        let area = module.globals.push(local_variable("tallies", 8 * tallies.len() as u64));
        let area = builder.global(area, Space::Local);
        let cell = |(index, tally): (i64, &Tally)| (builder.ptr_offset(area, 8 * index), tally.update);
        let cells: Vec<_> = (0..).zip(&tallies).map(cell).collect();
        let ids = [0, 1, 2].map(|dim| builder.query(Query::LocalId, dim));
        let any = ids.into_iter().reduce(|a, b| builder.binary(BinaryOp::Or, a, b)).expect("there are three");
        let (is_first, word) = (builder.icmp_with(IntCond::Eq, any, 0), Memory::aligned(8));
        when(builder, is_first, |builder| {
            for &(cell, update) in &cells {
                let identity = update.identity(builder.function);
                builder.store(cell, identity, word);
            }
        });
        barrier(builder);
        cells.iter().zip(totals).for_each(|(&(cell, update), total)| update.apply(builder, cell, total));
        barrier(builder);
        when(builder, is_first, |builder| {
            let totals = cells.iter().map(|&(cell, update)| builder.load(update.ty, cell, word)).collect();
            flush(builder, totals);
        });
    } else {
        flush(builder, totals);
    }
    builder.ret(&[]);
    variables.finish(function);
    true
}
