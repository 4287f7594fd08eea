//! Combines the updates of counters that the kernel never reads: in a register, then in the block, and only then in
//! global memory, where updates of one place take turns.

use weft_ir::cfg::{Cfg, reverse_postorder};
use weft_ir::variables::Variables;
use weft_ir::{
    AtomicOp, BinaryOp, Builder, Function, Global, IntCond, Linkage, Memory, Module, Op, Query, Scope, Space, Sync,
    Terminator, Type, Value,
};
use weft_opt::analysis::alias::{Aliases, Object, split_offset};
use weft_opt::analysis::structure::use_counts;

/// Each takes a register for the whole kernel.
const MOST_TALLIES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Tally {
    base: Value,
    offset: i64,
    op: AtomicOp,
    sync: Sync,
    ty: Type,
}

impl Tally {
    /// A difference counts as a sum.
    fn of(function: &Function, value: Value) -> Option<Self> {
        let inst = &function[value];
        let Op::Atomic(op, sync) = inst.op else { return None };
        let (base, offset) = split_offset(function, inst.args[0]);
        let op = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
        (inst.ty.is_int()
            && inst.ty.bits() >= 32
            && function.params().contains(&base)
            && function[base].ty.space() == Some(Space::Global))
        .then_some(Self { base, offset, op, sync, ty: inst.ty })
    }

    fn identity(&self, function: &mut Function) -> Value {
        let highest = self.ty.ones() >> 1;
        let bits = match self.op {
            AtomicOp::And | AtomicOp::UMin => u64::MAX,
            AtomicOp::SMin => highest,
            AtomicOp::SMax => !highest,
            _ => 0,
        };
        function.bits(self.ty, bits)
    }

    /// Applies `total` to the place, unless that would change nothing.
    fn update(&self, builder: &mut Builder, pointer: Value, total: Value) {
        let identity = self.identity(builder.function);
        let matters = builder.icmp(IntCond::Ne, total, identity);
        when(builder, matters, |builder| _ = builder.inst(Op::Atomic(self.op, self.sync), self.ty, &[pointer, total]));
    }
}

fn when(builder: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) {
    let [then, after] = [(); 2].map(|()| builder.function.add_block());
    builder.branch(condition, then, after);
    builder.block = then;
    body(builder);
    builder.jump(after);
    builder.block = after;
}

/// The places in objects that nothing but one kind of update touches.
fn find(module: &Module) -> Vec<Tally> {
    let touches_global = |function: &Function, value: Value| {
        let inst = &function[value];
        matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..))
            && matches!(function[inst.args[0]].ty.space(), Some(Space::Global | Space::Generic))
    };
    let kernel = module.kernels[0].function;
    let mut callees = module.functions.iter().filter(|&(id, _)| id != kernel);
    if callees.any(|(_, callee)| callee.reachable_insts().any(|value| touches_global(callee, value))) {
        return Vec::new();
    }
    let (function, cfg) = (&module.functions[kernel], Cfg::new(&module.functions[kernel]));
    let (aliases, counts) = (Aliases::new(function, &cfg, true), use_counts(function, cfg.order()));
    let (mut tallies, mut spoilt) = (Vec::<Tally>::new(), Vec::new());
    for value in function.reachable_insts().filter(|&value| touches_global(function, value)) {
        match (aliases.object(function[value].args[0]), Tally::of(function, value).filter(|_| counts[value] == 0)) {
            (Object::Unknown, _) => return Vec::new(),
            (Object::Param { alone: true, .. }, Some(tally)) if tallies.contains(&tally) => {}
            (Object::Param { alone: true, param }, Some(tally)) if tallies.len() < MOST_TALLIES => {
                let clashes = |other: &Tally| {
                    let gap = other.offset.wrapping_sub(tally.offset);
                    other.base == param && gap < tally.ty.bytes().into() && gap > -i64::from(other.ty.bytes())
                };
                spoilt.extend(tallies.iter().any(clashes).then_some(param));
                tallies.push(tally);
            }
            (Object::Param { param, .. }, _) => spoilt.push(param),
            _ => {}
        }
    }
    tallies.retain(|tally| !spoilt.contains(&tally.base));
    tallies
}

/// Says whether there were any. All atomics are relaxed. With `in_blocks`, the pass may add barriers and local memory.
pub fn combine(module: &mut Module, in_blocks: bool) -> bool {
    let tallies = find(module);
    if tallies.is_empty() {
        return false;
    }
    let function = &mut module.functions[module.kernels[0].function];
    let mut variables = Variables::default();
    let totals: Vec<_> = tallies.iter().map(|tally| variables.declare(tally.identity(function))).collect();
    let end = function.add_block();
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
        if function[block].terminator.edges().is_empty() {
            function[block].terminator = Terminator::Jump(end.into());
        }
    }

    let mut totals: Vec<Value> = totals.into_iter().map(|total| variables.read(function, end, total)).collect();
    let builder = &mut Builder::new(function, end);
    let flush = |builder: &mut Builder, totals: &[Value]| {
        for (tally, &total) in tallies.iter().zip(totals) {
            let pointer = builder.ptr_offset(tally.base, tally.offset);
            tally.update(builder, pointer, total);
        }
    };
    if in_blocks {
        let (name, size, data, relocations) = ("tallies".into(), 8 * tallies.len() as u64, Vec::new(), Vec::new());
        let area = Global { name, linkage: Linkage::Internal, space: Space::Local, size, align: 8, data, relocations };
        let area = builder.global(module.globals.push(area), Space::Local);
        let cells: Vec<Value> = (0..tallies.len() as i64).map(|index| builder.ptr_offset(area, 8 * index)).collect();
        let ids = [0, 1, 2].map(|dim| builder.query(Query::LocalId, dim));
        let any = ids.into_iter().reduce(|a, b| builder.binary(BinaryOp::Or, a, b)).expect("there are three");
        let (is_first, word) = (builder.icmp_with(IntCond::Eq, any, 0), Memory::aligned(8));
        when(builder, is_first, |builder| {
            for (tally, &cell) in tallies.iter().zip(&cells) {
                let identity = tally.identity(builder.function);
                builder.store(cell, identity, word);
            }
        });
        builder.inst(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
        for ((tally, &cell), &total) in tallies.iter().zip(&cells).zip(&totals) {
            builder.inst(Op::Atomic(tally.op, tally.sync), tally.ty, &[cell, total]);
        }
        builder.inst(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
        when(builder, is_first, |builder| {
            totals = tallies.iter().zip(&cells).map(|(tally, &cell)| builder.load(tally.ty, cell, word)).collect();
            flush(builder, &totals);
        });
    } else {
        flush(builder, &totals);
    }
    builder.ret(&[]);
    variables.finish(function);
    true
}
