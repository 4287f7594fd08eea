//! What a kernel does that limits how its work-items may be run.

use weft_ir::{EntitySet, FuncId, Module, Op, Query, Scope, Service, Space};

use super::spinning::{polls, spins};

#[derive(Default)]
pub struct Usage {
    /// The kernel's function and all that it reaches, each after its callees.
    pub functions: Vec<FuncId>,
    /// Functions with no effect that their caller could see.
    pub pure: EntitySet<FuncId>,
    /// It can tell how its work-items are grouped.
    pub groups: bool,
    pub local_memory: bool,
    /// Some variable is in private memory, not in registers.
    pub private_memory: bool,
    /// What those of one work-item take.
    pub private_bytes: u64,
    pub barriers: bool,
    pub sub_groups: bool,
    /// It may wait in a loop for another work-item, which a lane of the same vector could never let go on.
    pub spins: bool,
    /// It has fences, or atomics that order other accesses or that the host may watch.
    pub ordered: bool,
    /// It reports to the checker, which follows one group at a time on each thread.
    pub checked: bool,
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let kernel = module.kernels[0].function;
        let mut usage = Self { functions: callees_first(module, kernel), ..Self::default() };
        let mut polling = EntitySet::new();
        for id in usage.functions.clone() {
            usage.scan(module, id, &mut polling);
        }
        usage.groups |= usage.local_memory || usage.barriers || usage.sub_groups || usage.checked;
        usage
    }

    /// Whether barriers could be added without making it slow.
    pub fn takes_barriers(&self) -> bool {
        !(self.private_memory || self.sub_groups || self.spins)
    }

    fn scan(&mut self, module: &Module, id: FuncId, polling: &mut EntitySet<FuncId>) {
        let function = &module.functions[id];
        let lends_private =
            function.param_types().iter().any(|ty| matches!(ty.space(), Some(Space::Private | Space::Generic)));
        let mut pure = true;
        for value in function.reachable_insts() {
            let inst = &function[value];
            self.local_memory |= inst.args.iter().any(|&arg| function[arg].ty.space() == Some(Space::Local));
            match inst.op {
                Op::Query(Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::WorkDim, _) => {}
                Op::Query(..) => self.groups = true,
                Op::Barrier(scope) if scope > Scope::SubGroup => self.barriers = true,
                Op::Service(Service::Check) => self.checked = true,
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
        self.private_memory |= !function.slots.is_empty();
        self.private_bytes += function.slots.values().map(|slot| slot.size).sum::<u64>();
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
