//! What a kernel does that limits how its work-items may be run.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::{AtomicOp, EntitySet, FuncId, Function, Module, Op, Query, Scope, Space, Terminator, Value};

#[derive(Default)]
pub struct Usage {
    /// The kernel's function and all that it reaches, each after its callees.
    pub functions: Vec<FuncId>,
    /// Functions with no effect that their caller could see.
    pub pure: EntitySet<FuncId>,
    /// It can tell how its work-items are grouped.
    pub groups: bool,
    pub barriers: bool,
    pub sub_groups: bool,
    /// It may wait in a loop for another work-item, which a lane of the same vector could never let go on.
    pub spins: bool,
    /// It has fences, or atomics that order other accesses or that the host may watch.
    pub ordered: bool,
    pub instructions: usize,
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let kernel = module.kernels[0].function;
        let mut usage = Self { functions: callees_first(module, kernel), ..Self::default() };
        usage.groups = module.functions[kernel].param_types().iter().any(|ty| ty.space() == Some(Space::Local));
        let mut polling = EntitySet::new();
        for id in usage.functions.clone() {
            usage.scan(module, id, &mut polling);
        }
        usage.groups |= usage.barriers || usage.sub_groups;
        usage
    }

    fn scan(&mut self, module: &Module, id: FuncId, polling: &mut EntitySet<FuncId>) {
        let function = &module.functions[id];
        let lends_private =
            function.param_types().iter().any(|ty| matches!(ty.space(), Some(Space::Private | Space::Generic)));
        let mut pure = true;
        for value in function.reachable_insts() {
            let inst = &function[value];
            self.instructions += 1;
            match inst.op {
                Op::Query(Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::WorkDim, _) => {}
                Op::Query(..) => self.groups = true,
                Op::Barrier(scope) if scope > Scope::SubGroup => self.barriers = true,
                Op::Fence(_) => self.ordered = true,
                Op::Atomic(_, sync) => {
                    self.ordered |= sync.ordering != weft_ir::Ordering::Relaxed || sync.scope == Scope::System;
                }
                op => self.sub_groups |= op.is_convergent(),
            }
            let own_variable = matches!(inst.op, Op::Store(_))
                && !lends_private
                && function[inst.args[0]].ty.space() == Some(Space::Private);
            pure &= own_variable || !crate::analysis::is_effect(inst.op, &self.pure);
            if polls(function, value, polling) {
                polling.insert(id);
            }
        }
        let is_local = |op| matches!(op, Op::Global(global) if module.globals[global].space == Space::Local);
        self.groups |= function.values.values().any(|inst| is_local(inst.op));
        self.spins |= polling.contains(id) && spins(function, polling);
        if pure {
            self.pure.insert(id);
        }
    }
}

fn callees_first(module: &Module, root: FuncId) -> Vec<FuncId> {
    let (mut order, mut seen, mut pending) = (Vec::new(), EntitySet::new(), vec![(root, false)]);
    while let Some((id, callees_done)) = pending.pop() {
        if callees_done {
            order.push(id);
        } else if seen.insert(id) {
            pending.push((id, true));
            let function = &module.functions[id];
            pending.extend(function.reachable_insts().filter_map(|value| match function[value].op {
                Op::Call(callee) => Some((callee, false)),
                _ => None,
            }));
        }
    }
    order
}

/// Whether an instruction reads what another work-item may be about to write. Taking a ticket does not wait.
fn polls(function: &Function, value: Value, polling: &EntitySet<FuncId>) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Atomic(AtomicOp::Add | AtomicOp::Sub, _) => function.as_const(inst.args[1]) == Some(0),
        Op::Atomic(op, _) => op != AtomicOp::Store,
        Op::Load(memory) => memory.volatile,
        Op::Call(callee) => polling.contains(callee),
        _ => false,
    }
}

/// Whether a value that is polled in a loop decides a branch in it.
fn spins(function: &Function, polling: &EntitySet<FuncId>) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut polled = FxHashSet::default();
    loop {
        let known = polled.len();
        for &block in cfg.order().iter().filter(|&&block| loops.depth(block) > 0) {
            for &value in &function[block].insts {
                if polls(function, value, polling) || function[value].args.iter().any(|arg| polled.contains(arg)) {
                    polled.insert(value);
                }
            }
            let terminator = &function[block].terminator;
            if matches!(terminator, Terminator::Branch(condition, _) if polled.contains(condition)) {
                return true;
            }
            for edge in terminator.edges() {
                for (&param, arg) in function[edge.to].params.iter().zip(&edge.args) {
                    if polled.contains(arg) {
                        polled.insert(param);
                    }
                }
            }
        }
        if polled.len() == known {
            return false;
        }
    }
}
