//! How a function uses each of its slots.

use weft_ir::{Block, Function, Op, SecondaryMap, Slot, Type, Value};

/// A plain load or store of one lane.
#[derive(Clone, Copy)]
pub struct Access {
    pub block: Block,
    pub inst: Value,
    pub ty: Type,
    /// The constant part of the place in the slot.
    pub offset: i64,
    /// The place has a variable part too.
    pub is_indexed: bool,
    /// No other access to the slot comes before it in its block.
    pub leads_block: bool,
}

#[derive(Clone, Default)]
pub struct Uses {
    /// In the order of the blocks and their instructions.
    pub accesses: Vec<Access>,
    /// Its address goes somewhere else too: to a call, into memory, or to a block.
    pub escapes: bool,
}

/// Offsets are kept this small, so that sums of them cannot overflow.
const FARTHEST: u64 = 1 << 40;

pub fn slot_uses(function: &Function, blocks: &[Block]) -> SecondaryMap<Slot, Uses> {
    let mut uses = SecondaryMap::<Slot, Uses>::new();
    let mut derived = SecondaryMap::<Value, Option<(Slot, i64, bool)>>::new();
    for &block in blocks {
        let place = |derived: &SecondaryMap<Value, _>, value: Value| match function[value].op {
            Op::Slot(slot) => Some((slot, 0, false)),
            _ => derived[value],
        };
        for &value in &function[block].insts {
            let inst = &function[value];
            for (index, &arg) in inst.args.iter().enumerate() {
                let Some((slot, offset, is_indexed)) = place(&derived, arg) else { continue };
                match inst.op {
                    Op::PtrAdd => {
                        let bytes = function.as_const(inst.args[1]).map(|bytes| bytes as i64);
                        let moved = offset.saturating_add(bytes.unwrap_or(0));
                        uses[slot].escapes |= moved.unsigned_abs() > FARTHEST;
                        derived[value] = Some((slot, moved, is_indexed || bytes.is_none()));
                    }
                    Op::Load(memory) | Op::Store(memory) if index == 0 && !memory.volatile => {
                        let ty = if inst.ty.is_void() { function[inst.args[1]].ty } else { inst.ty };
                        uses[slot].escapes |= ty.is_vector();
                        let leads_block = uses[slot].accesses.last().is_none_or(|last| last.block != block);
                        uses[slot].accesses.push(Access { block, inst: value, ty, offset, is_indexed, leads_block });
                    }
                    _ => uses[slot].escapes = true,
                }
            }
        }
        for (slot, ..) in function[block].terminator.uses().filter_map(|value| place(&derived, value)) {
            uses[slot].escapes = true;
        }
    }
    uses
}
