//! Places private variables in the worker's memory, never on its stack.
//!
//! Where it can, it interleaves a variable's elements by work-item, so that the same index in every lane is one
//! consecutive access.

use rustc_hash::FxHashMap;
use weft_ir::{BinaryOp, Function, Op, SecondaryMap, Slot, Value};

use super::{Input, Place, Unit};
use crate::abi::{self, Footprint};

pub struct PrivateMemory<'a> {
    /// How many work-items run together.
    pub together: u64,
    pub footprint: &'a mut Footprint,
}

impl PrivateMemory<'_> {
    /// Gives the slots of `unit` addresses. If they are `lasting`, each work-item of the group has its own;
    /// otherwise only those that run together have.
    pub fn place(&mut self, unit: &mut Unit, lasting: bool) {
        if unit.function.slots.is_empty() {
            return;
        }
        let (owners, grains) = grains(&unit.function);
        let mut starts = SecondaryMap::<Slot, Value>::new();
        let used = |value| owners.contains_key(&value);
        unit.replace_constants(|place, value| {
            let Op::Slot(slot) = place.unit.function[value].op else { return None };
            if !used(value) {
                return None;
            }
            let data = &place.unit.function.slots[slot];
            let size = data.size.max(1).next_multiple_of(grains[slot].unwrap_or(1).max(data.align.into()));
            let align = if grains[slot].is_some() { 1 } else { data.align.into() };
            starts[slot] = self.allocate(place, size, grains[slot].unwrap_or(size), align, lasting);
            Some(starts[slot])
        });
        unit.rewrite(|place, value| {
            let inst = &place.unit.function[value];
            let size = access_size(&place.unit.function, value)?;
            let (slot, address) = (*owners.get(&inst.args[0])?, inst.args[0]);
            let grain = grains[slot]?;
            let items = match lasting {
                true => place.unit.input(Input::Items),
                false => place.build().int(weft_ir::Type::I64, self.together as i64),
            };
            place.unit.function[value].args[0] = interleaved(place, address, starts[slot], items, grain, size);
            None
        });
    }

    /// The address of the work-item's first `grain` bytes of `size`.
    fn allocate(&mut self, place: &mut Place, size: u64, grain: u64, align: u64, lasting: bool) -> Value {
        let start = if lasting {
            let before = self.footprint.private_per_item.next_multiple_of(abi::ALIGN / abi::ITEM_ROUNDING);
            self.footprint.private_per_item = before + size + if align > abi::ALIGN { align } else { 0 };
            place.per_item(before, grain)
        } else {
            let [private, lane] = [Input::PRIVATE, Input::Lane].map(|input| place.unit.input(input));
            let mut build = place.build();
            let array = build.ptr_offset(private, self.footprint.reserve(size * self.together + align - 1) as i64);
            let offset = build.binary_with(BinaryOp::Mul, lane, grain as i64);
            build.ptr_add(array, offset)
        };
        if align <= abi::ALIGN {
            return start;
        }
        let mut build = place.build();
        let bits = build.cast(weft_ir::CastOp::Bitcast, start, weft_ir::Type::I64);
        let negated = build.binary_with(BinaryOp::Mul, bits, -1);
        let gap = build.binary_with(BinaryOp::And, negated, align as i64 - 1);
        build.ptr_add(start, gap)
    }
}

/// The size of a load or store that is aligned to it.
fn access_size(function: &Function, value: Value) -> Option<u64> {
    let inst = &function[value];
    let (memory, ty) = match inst.op {
        Op::Load(memory) => (memory, inst.ty),
        Op::Store(memory) => (memory, function[inst.args[1]].ty),
        _ => return None,
    };
    (u32::from(memory.align) >= ty.bytes()).then_some(ty.bytes().into())
}

/// The slot that each address is in, and the widest access to each slot whose address is used for nothing else.
fn grains(function: &Function) -> (FxHashMap<Value, Slot>, SecondaryMap<Slot, Option<u64>>) {
    let (mut owners, mut grains) = (FxHashMap::default(), SecondaryMap::with_default(Some(1)));
    let owner = |owners: &mut FxHashMap<Value, Slot>, value: Value| match function[value].op {
        Op::Slot(slot) => Some(*owners.entry(value).or_insert(slot)),
        _ => owners.get(&value).copied(),
    };
    for block in weft_ir::cfg::reverse_postorder(function) {
        for &value in &function[block].insts {
            for (index, &arg) in function[value].args.iter().enumerate() {
                let Some(slot) = owner(&mut owners, arg) else { continue };
                if function[value].op == Op::PtrAdd {
                    owners.insert(value, slot);
                } else {
                    let size = access_size(function, value)
                        .filter(|&size| index == 0 && size <= function.slots[slot].align.into());
                    grains[slot] = grains[slot].zip(size).map(|(grain, size)| size.max(grain));
                }
            }
        }
        for value in function[block].terminator.uses() {
            if let Some(slot) = owner(&mut owners, value) {
                grains[slot] = None;
            }
        }
    }
    (owners, grains)
}

/// Where an access of `size` bytes at `address` goes when each `grain` of the variable is repeated for all `items`.
fn interleaved(place: &mut Place, mut address: Value, start: Value, items: Value, grain: u64, size: u64) -> Value {
    let mut build = place.build();
    let (mut variable, mut constant) = (None, 0);
    while address != start {
        let (inner, bytes) = (build.function[address].args[0], build.function[address].args[1]);
        match build.function.as_const(bytes) {
            Some(bytes) if size == grain => constant = bytes.wrapping_add(constant),
            _ => variable = Some(variable.map_or(bytes, |sum| build.binary(BinaryOp::Add, sum, bytes))),
        }
        address = inner;
    }
    if let Some(mut offset) = variable {
        if size < grain {
            let within = build.binary_with(BinaryOp::And, offset, grain as i64 - 1);
            address = build.ptr_add(address, within);
            offset = build.binary_with(BinaryOp::And, offset, -(grain as i64));
        }
        let spread = build.binary(BinaryOp::Mul, offset, items);
        address = build.ptr_add(address, spread);
    }
    let spread = build.binary_with(BinaryOp::Mul, items, constant as i64);
    if constant == 0 { address } else { build.ptr_add(address, spread) }
}
