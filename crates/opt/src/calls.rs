//! The call graph: what each function does through those it calls, and which are still needed.

use weft_ir::{EntitySet, FuncId, Function, Linkage, Module, Op, PrimaryMap, SecondaryMap, Space};

use crate::compact::compact;

/// The callee of each call that `function` can reach.
pub fn callees(function: &Function) -> impl Iterator<Item = FuncId> + '_ {
    function.reachable_insts().filter_map(|value| match function[value].op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// The functions that `roots` reach, each after those it calls.
pub fn bottom_up(module: &Module, roots: impl Iterator<Item = FuncId>) -> Vec<FuncId> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    let mut pending: Vec<(FuncId, bool)> = roots.map(|id| (id, false)).collect();
    while let Some((id, is_done)) = pending.pop() {
        if is_done {
            order.push(id);
        } else if seen.insert(id) {
            pending.push((id, true));
            pending.extend(callees(&module.functions[id]).map(|callee| (callee, false)));
        }
    }
    order
}

#[derive(Default)]
pub struct Summaries {
    /// See [`crate::context::Context::pure`].
    pub pure: EntitySet<FuncId>,
    /// The functions that reach a barrier or a sub-group operation.
    pub convergent: EntitySet<FuncId>,
    /// The number of calls to each function, before any inlining.
    pub calls: SecondaryMap<FuncId, u32>,
}

impl Summaries {
    pub fn new(module: &Module, order: &[FuncId]) -> Self {
        let mut summaries = Self::default();
        for &id in order {
            let function = &module.functions[id];
            let (mut pure, mut convergent) = (function.linkage != Linkage::Import, false);
            for inst in function.reachable_insts().map(|value| &function[value]) {
                pure &= match inst.op {
                    Op::Call(callee) => {
                        summaries.calls[callee] += 1;
                        convergent |= summaries.convergent.contains(callee);
                        summaries.pure.contains(callee)
                    }
                    Op::Load(memory) => !memory.volatile && function[inst.args[0]].ty.space() == Some(Space::Constant),
                    op => op.is_pure() || matches!(op, Op::Result(_)),
                };
                convergent |= inst.op.is_convergent();
            }
            summaries.pure.extend(pure.then_some(id));
            summaries.convergent.extend(convergent.then_some(id));
        }
        summaries
    }
}

/// Drops the functions that no kernel reaches, and numbers the rest afresh.
pub fn remove_dead_functions(module: &mut Module) {
    let mut is_live = EntitySet::new();
    is_live.extend(bottom_up(module, module.kernels.iter().map(|kernel| kernel.function)));
    let mut numbers = SecondaryMap::<FuncId, FuncId>::new();
    let mut kept = PrimaryMap::new();
    for (id, function) in std::mem::take(&mut module.functions).into_iter().filter(|&(id, _)| is_live.contains(id)) {
        numbers[id] = kept.push(function);
    }
    for function in kept.values_mut() {
        compact(function);
        function.map_ops(|op| if let Op::Call(callee) = op { Op::Call(numbers[callee]) } else { op });
    }
    module.functions = kept;
    module.kernels.iter_mut().for_each(|kernel| kernel.function = numbers[kernel.function]);
}
