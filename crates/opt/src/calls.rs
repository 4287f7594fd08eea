//! The call graph: what each function does through those it calls, and which are still needed.

pub use weft_ir::calls::{bottom_up, call_sites, callees};
use weft_ir::{CastOp, EntitySet, FuncId, Function, Linkage, Module, Op, PrimaryMap, SecondaryMap, Space, Type, Value};

use crate::compact::compact;

#[derive(Default)]
pub struct Summaries {
    /// See [`crate::context::Context::pure`].
    pub pure: EntitySet<FuncId>,
    /// Those that would be pure but for the private memory that they are given.
    contained: EntitySet<FuncId>,
    /// The functions that reach a barrier or a sub-group operation.
    pub convergent: EntitySet<FuncId>,
    /// The functions that may keep a private address: in memory, as an integer, or in a result.
    pub leaky: EntitySet<FuncId>,
    /// Those that [`crate::variants`] made.
    pub variants: EntitySet<FuncId>,
    /// The number of calls to each function. Those that simplification removes still count.
    pub calls: SecondaryMap<FuncId, u32>,
}

impl Summaries {
    pub fn new(module: &Module, order: &[FuncId]) -> Self {
        let mut summaries = Self::default();
        for &id in order {
            summaries.update(id, &module.functions[id]).into_iter().for_each(|callee| summaries.calls[callee] += 1);
        }
        summaries
    }

    /// Notes that a call to `function` gives way to a copy of it. If it is the last, the copy takes the original's place.
    pub fn count_inlined(&mut self, id: FuncId, function: &Function) {
        if self.calls[id] > 1 {
            self.calls[id] -= 1;
            callees(function).for_each(|callee| self.calls[callee] += 1);
        }
    }

    /// Sums up a function from its code and the summaries of its callees, which it gives.
    pub fn update(&mut self, id: FuncId, function: &Function) -> Vec<FuncId> {
        let may_be_private = |ty: Type| matches!(ty.space(), Some(Space::Private | Space::Generic));
        let holds_address = |values: &[Value]| values.iter().any(|&value| may_be_private(function[value].ty));
        let (mut contained, mut convergent, mut callees) = (function.linkage != Linkage::Import, false, Vec::new());
        let mut leaky = !contained || function.returns.iter().any(|&ty| may_be_private(ty));
        for inst in function.reachable_insts().map(|value| &function[value]) {
            match inst.op {
                Op::Call(callee) => {
                    callees.push(callee);
                    convergent |= self.convergent.contains(callee);
                    leaky |= self.leaky.contains(callee);
                    contained &= self.contained.contains(callee);
                }
                Op::Load(memory) => {
                    let is_own = matches!(function[inst.args[0]].ty.space(), Some(Space::Constant | Space::Private));
                    contained &= !memory.volatile && is_own && !may_be_private(inst.ty);
                }
                op => {
                    contained &= match op {
                        Op::Store(memory) => {
                            !memory.volatile && function[inst.args[0]].ty.space() == Some(Space::Private)
                        }
                        Op::Cast(CastOp::Bitcast) => !may_be_private(inst.ty),
                        _ => op.is_pure() || matches!(op, Op::Result(_)),
                    };
                    convergent |= op.is_convergent();
                    leaky |= match op {
                        Op::Store(_) | Op::Atomic(..) => holds_address(&inst.args[1..]),
                        Op::Cast(CastOp::Bitcast) => holds_address(&inst.args),
                        _ => false,
                    };
                }
            }
        }
        let pure = contained && !holds_address(function.params());
        let sets = [&mut self.pure, &mut self.contained, &mut self.convergent, &mut self.leaky];
        for (set, holds) in sets.into_iter().zip([pure, contained, convergent, leaky]) {
            if holds {
                set.insert(id)
            } else {
                set.remove(id)
            };
        }
        callees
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
