//! What a kernel does that limits how its work-items may be run.

use weft_ir::calls::bottom_up;
use weft_ir::{AtomicOp, Module, Op, Ordering, Query, Scope, Service, Space};

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// It asks how its work-items are grouped.
    pub group_ids: bool,
    pub local_memory: bool,
    pub barriers: bool,
    pub sub_groups: bool,
    /// Its work-items may wait for each other, or count on running in step, in ways other than barriers.
    pub ordered: bool,
    /// It has an atomic or a fence that holds only within a group.
    pub group_scope: bool,
    pub prints: bool,
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let mut usage = Self::default();
        for id in bottom_up(module, [module.kernels[0].function].into_iter()) {
            let function = &module.functions[id];
            let is_local = |value| function.values[value].ty.space() == Some(Space::Local);
            let blocks = weft_ir::cfg::reverse_postorder(function);
            usage.local_memory |=
                blocks.iter().flat_map(|&block| weft_opt::analysis::structure::uses(function, block)).any(is_local);
            for value in function.reachable_insts() {
                match function[value].op {
                    Op::Query(Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::WorkDim, _) => {}
                    Op::Query(..) => usage.group_ids = true,
                    Op::Barrier(scope) if scope > Scope::SubGroup => usage.barriers = true,
                    Op::Load(memory) | Op::Store(memory) => usage.ordered |= memory.volatile,
                    Op::Atomic(op, sync) => {
                        usage.ordered |= op <= AtomicOp::CompareExchange
                            || sync.ordering != Ordering::Relaxed
                            || sync.scope == Scope::System;
                        usage.group_scope |= sync.scope <= Scope::WorkGroup;
                    }
                    Op::Fence(sync) => {
                        usage.ordered = true;
                        usage.group_scope |= sync.scope <= Scope::WorkGroup;
                    }
                    Op::Service(Service::Printf) => usage.prints = true,
                    op => usage.sub_groups |= op.is_convergent(),
                }
            }
        }
        usage
    }

    /// Whether the work-items of a group must run in one block.
    pub fn needs_groups(&self) -> bool {
        self.local_memory || self.barriers || self.sub_groups || self.group_scope || self.ordered && self.group_ids
    }

    /// Whether each work-item needs a thread of its own.
    pub fn needs_threads(&self) -> bool {
        self.sub_groups || self.ordered || self.prints
    }

    /// Whether its blocks may be of any shape, and get barriers and local memory for copies of histograms.
    pub fn takes_tables(&self) -> bool {
        !(self.needs_groups() || self.needs_threads())
    }
}
