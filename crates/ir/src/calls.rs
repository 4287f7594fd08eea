//! The call graph.

use crate::{Block, EntitySet, FuncId, Function, Linkage, Module, Op, SecondaryMap, Value};

/// The block, instruction and callee of each call in `blocks`, in order.
pub fn call_sites(function: &Function, blocks: &[Block]) -> Vec<(Block, Value, FuncId)> {
    let insts = blocks.iter().flat_map(|&block| function[block].insts.iter().map(move |&value| (block, value)));
    let site = |(block, value): (Block, Value)| match function[value].op {
        Op::Call(callee) => Some((block, value, callee)),
        _ => None,
    };
    insts.filter_map(site).collect()
}

/// The callee of each call that `function` can reach.
pub fn callees(function: &Function) -> impl Iterator<Item = FuncId> + use<> {
    call_sites(function, &crate::cfg::reverse_postorder(function)).into_iter().map(|(.., callee)| callee)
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

/// For each function that `roots` reach and that is convergent, how many instructions it has once every convergent
/// function that it calls is inlined, as a device needs. `imported` answers the same for an import, by its name.
pub fn flattened_sizes(
    module: &Module,
    roots: impl Iterator<Item = FuncId>,
    imported: impl Fn(&str) -> Option<u64>,
) -> SecondaryMap<FuncId, Option<u64>> {
    let mut sizes = SecondaryMap::<FuncId, Option<u64>>::new();
    for id in bottom_up(module, roots) {
        let function = &module.functions[id];
        let (mut size, mut is_convergent) = (0u64, false);
        for op in function.reachable_insts().map(|value| function[value].op) {
            let inlined = if let Op::Call(callee) = op { sizes[callee] } else { None };
            size = size.saturating_add(inlined.unwrap_or(1));
            is_convergent |= op.is_convergent() || inlined.is_some();
        }
        sizes[id] =
            if function.linkage == Linkage::Import { imported(&function.name) } else { is_convergent.then_some(size) };
    }
    sizes
}
