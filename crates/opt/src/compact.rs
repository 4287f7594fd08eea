//! Frees the blocks, values and slots that passes have left behind.

use weft_ir::cfg::reverse_postorder;
use weft_ir::{Block, Function, Inst, Op, PrimaryMap, SecondaryMap, Slot, Type, Value};

/// Numbers what is reachable afresh, in order, so that later side tables are small. The function must have no aliases.
pub fn compact(function: &mut Function) {
    let order = reverse_postorder(function);
    let (mut old_values, mut old_blocks) = (std::mem::take(&mut function.values), std::mem::take(&mut function.blocks));
    let old_slots = std::mem::take(&mut function.slots);
    let mut values = SecondaryMap::<Value, Option<Value>>::with_capacity(old_values.len());
    let mut slots = SecondaryMap::<Slot, Option<Slot>>::new();
    let mut kept = PrimaryMap::<Value, Inst>::new();
    let mut number = |kept: &mut PrimaryMap<Value, Inst>, old: Value| {
        *values[old].get_or_insert_with(|| {
            let mut inst = std::mem::replace(&mut old_values[old], Inst::new(Op::Undef, Type::VOID, &[]));
            if let Op::Slot(slot) = &mut inst.op {
                *slot = *slots[*slot].get_or_insert_with(|| function.slots.push(old_slots[*slot].clone()));
            }
            kept.push(inst)
        })
    };
    let mut blocks = SecondaryMap::<Block, Block>::with_capacity(old_blocks.len());
    for &old in &order {
        let mut data = std::mem::take(&mut old_blocks[old]);
        data.params.iter_mut().chain(&mut data.insts).for_each(|value| *value = number(&mut kept, *value));
        blocks[old] = function.blocks.push(data);
    }
    for value in kept.keys() {
        for index in 0..kept[value].args.len() {
            let old = kept[value].args[index];
            kept[value].args[index] = number(&mut kept, old);
        }
    }
    for data in function.blocks.values_mut() {
        data.terminator.uses_mut().for_each(|value| *value = number(&mut kept, *value));
        data.terminator.edges_mut().iter_mut().for_each(|edge| edge.to = blocks[edge.to]);
    }
    function.values = kept;
    // The function's index of constants holds the old numbers.
    function.map_ops(|op| op);
}
