//! Buffers that a kernel only updates, with relaxed atomics whose results it ignores.
//!
//! Updates of one place in global memory take turns, and these may be combined first: as [`tallies`] where the places
//! are fixed, and in [`tables`] where they are not.

pub mod tables;
pub mod tallies;

use weft_ir::cfg::{Cfg, reverse_postorder};
use weft_ir::{
    AtomicOp, Block, Builder, Function, Global, IntCond, Linkage, Module, Op, Scope, Space, Sync, Terminator, Type,
    Value,
};
use weft_opt::analysis::alias::{Aliases, Object};
use weft_opt::analysis::structure::use_counts;

/// What an atomic does to its place.
#[derive(Clone, Copy, PartialEq)]
struct Update {
    op: AtomicOp,
    sync: Sync,
    ty: Type,
}

impl Update {
    /// A difference counts as a sum.
    fn of(function: &Function, value: Value) -> Option<Self> {
        let (inst, Op::Atomic(op, sync)) = (&function[value], function[value].op) else { return None };
        let is_global = function[inst.args[0]].ty.space() == Some(Space::Global);
        let op = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
        (op.combiner().is_some() && inst.ty.is_int() && inst.ty.bits() >= 32 && is_global).then_some(Self {
            op,
            sync,
            ty: inst.ty,
        })
    }

    fn identity(self, function: &mut Function) -> Value {
        let highest = self.ty.ones() >> 1;
        let bits = match self.op {
            AtomicOp::And | AtomicOp::UMin => u64::MAX,
            AtomicOp::SMin => highest,
            AtomicOp::SMax => !highest,
            _ => 0,
        };
        function.bits(self.ty, bits)
    }

    fn apply(self, builder: &mut Builder, pointer: Value, total: Value) {
        builder.inst(Op::Atomic(self.op, self.sync), self.ty, &[pointer, total]);
    }

    /// Applies `total` to the place, unless that would change nothing.
    fn flush(self, builder: &mut Builder, pointer: Value, total: Value) {
        let identity = self.identity(builder.function);
        let matters = builder.icmp(IntCond::Ne, total, identity);
        when(builder, matters, |builder| self.apply(builder, pointer, total));
    }
}

/// A parameter of the kernel that points to such a buffer, and the atomics on it.
struct Counters {
    param: Value,
    updates: Vec<(Value, Update)>,
}

fn find(module: &Module) -> Vec<Counters> {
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
    let (mut all, mut spoilt) = (Vec::<Counters>::new(), Vec::new());
    for value in function.reachable_insts().filter(|&value| touches_global(function, value)) {
        match (aliases.object(function[value].args[0]), Update::of(function, value).filter(|_| counts[value] == 0)) {
            (Object::Unknown, _) => return Vec::new(),
            (Object::Param { alone: true, param }, Some(update)) => match all.iter_mut().find(|it| it.param == param) {
                Some(counters) => counters.updates.push((value, update)),
                None => all.push(Counters { param, updates: vec![(value, update)] }),
            },
            (Object::Param { param, .. }, _) => spoilt.push(param),
            _ => {}
        }
    }
    all.retain(|counters| !spoilt.contains(&counters.param));
    all
}

fn when(builder: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) {
    let [then, after] = [(); 2].map(|()| builder.function.add_block());
    builder.branch(condition, then, after);
    builder.block = then;
    body(builder);
    builder.jump(after);
    builder.block = after;
}

fn barrier(builder: &mut Builder) {
    builder.inst(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]);
}

/// Sends every return to one new block.
fn common_end(function: &mut Function) -> Block {
    let end = function.add_block();
    for block in reverse_postorder(function) {
        if function[block].terminator.edges().is_empty() {
            function[block].terminator = Terminator::Jump(end.into());
        }
    }
    end
}

fn local_variable(name: &str, size: u64) -> Global {
    let (data, relocations) = Default::default();
    Global { name: name.into(), linkage: Linkage::Internal, space: Space::Local, size, align: 8, data, relocations }
}
