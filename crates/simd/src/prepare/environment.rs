//! Replaces all that a function asks of its surroundings by inputs, which callers pass on.

use std::mem::offset_of;

use rustc_hash::FxHashMap;
use weft_ir::{
    BinaryOp, CastOp, FuncId, GlobalId, IntCond, Module, Op, Query, SecondaryMap, Service, Space, Type, Value,
};

use super::private::PrivateMemory;
use super::usage::Usage;
use super::{Input, Place, Unit};
use crate::abi::{self, Footprint, Launch, Worker};

/// Takes the functions out of `module`, with their variables placed in the memory that `footprint` then describes.
///
/// Gives the kernel, and what it calls. `together` work-items run at once. If `flattened`, they are neighbours by linear local id, not along one dimension.
pub fn units(
    module: &mut Module,
    usage: &Usage,
    together: usize,
    flattened: bool,
    footprint: &mut Footprint,
) -> (Unit, FxHashMap<FuncId, Unit>) {
    let local_offsets = place_local_variables(module, footprint);
    let kernel = module.kernels[0].function;
    let mut functions: Vec<_> =
        std::mem::take(&mut module.functions).into_iter().map(|(_, function)| Some(function)).collect();
    footprint.reserve(crate::emit::SPILL_BYTES);
    let mut private = PrivateMemory { together: together as u64, footprint };
    let mut units = FxHashMap::<FuncId, Unit>::default();
    for &id in &usage.functions {
        let function = functions[weft_ir::EntityRef::index(id)].take().expect("each function is listed once");
        let types = if id == kernel { function.param_types() } else { Vec::new() };
        let mut unit = Unit::new(function, (0..).zip(types).map(|(index, ty)| Input::Argument(index, ty)).collect());
        unit.input(Input::PRIVATE);
        private.place(&mut unit, id == kernel && usage.barriers);
        unit.replace_constants(|place, value| {
            let Op::Global(id) = place.unit.function[value].op else { return None };
            match module.globals[id].space {
                Space::Local => {
                    let local = place.unit.input(Input::LOCAL);
                    Some(place.build().ptr_offset(local, local_offsets[id] as i64))
                }
                _ if module.globals[id].is_embeddable() => None,
                space => Some(place.unit.input(Input::Variable(id, space))),
            }
        });
        unit.rewrite(|place, value| match place.unit.function[value].op {
            Op::Query(query, dim) => Some(answer(place, query, dim.into(), flattened)),
            Op::InSpace(space) => Some(in_space(place, place.unit.function[value].args[0], space)),
            Op::Service(service) if service != Service::Check => {
                let worker = place.unit.input(Input::Worker);
                place.unit.function[value].args.insert(0, worker);
                None
            }
            Op::Call(callee) => {
                let inputs: Vec<_> = units[&callee].inputs.iter().map(|&input| place.unit.input(input)).collect();
                place.unit.function[value].args.extend(inputs);
                None
            }
            _ => None,
        });
        units.insert(id, unit);
    }
    (units.remove(&kernel).expect("the kernel is a unit"), units)
}

/// Every local variable gets a place, used or not, so that all forms of a kernel agree on the total.
fn place_local_variables(module: &Module, footprint: &mut Footprint) -> SecondaryMap<GlobalId, u64> {
    let mut offsets = SecondaryMap::new();
    for (id, global) in module.globals.iter().filter(|(_, global)| global.space == Space::Local) {
        let whole_vectors = if global.size >= 64 { 64 } else { 1 };
        offsets[id] = footprint.local.next_multiple_of(u64::from(global.align).max(whole_vectors));
        footprint.local = offsets[id] + global.size;
    }
    footprint.local = footprint.local.next_multiple_of(abi::ALIGN);
    offsets
}

fn answer(place: &mut Place, query: Query, dim: usize, flattened: bool) -> Value {
    let word = |field: usize| Input::Launch(field + 8 * dim);
    let input = match query {
        Query::LocalId if flattened => {
            let mut id = place.unit.input(Input::Item);
            for inner in 0..dim {
                let size = place.unit.input(Input::LocalSize(inner));
                id = place.build().binary(BinaryOp::UDiv, id, size);
            }
            let size = place.unit.input(Input::LocalSize(dim));
            return if dim < 2 { place.build().binary(BinaryOp::URem, id, size) } else { id };
        }
        Query::GlobalId if flattened => {
            let [id, group, size, offset] =
                [Query::LocalId, Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset]
                    .map(|part| answer(place, part, dim, flattened));
            let mut build = place.build();
            let skipped = build.binary(BinaryOp::Mul, group, size);
            let origin = build.binary(BinaryOp::Add, skipped, offset);
            return build.binary(BinaryOp::Add, origin, id);
        }
        Query::GlobalId => Input::GlobalId(dim),
        Query::LocalId => Input::LocalId(dim),
        Query::GroupId => Input::GroupId(dim),
        Query::LocalSize => Input::LocalSize(dim),
        Query::GlobalSize => word(offset_of!(Launch, global)),
        Query::EnqueuedLocalSize => word(offset_of!(Launch, tile)),
        Query::NumGroups => word(offset_of!(Launch, tiles)),
        Query::GlobalOffset => word(offset_of!(Launch, offset)),
        Query::WorkDim => Input::Launch(offset_of!(Launch, dims)),
        Query::MaxSubGroupSize => unreachable!("specialisation fixes the sub-group size"),
    };
    place.unit.input(input)
}

fn in_space(place: &mut Place, pointer: Value, space: Space) -> Value {
    let (start, bytes) = match space {
        Space::Local => (Input::LOCAL, offset_of!(Worker, local_bytes)),
        Space::Private => (Input::PRIVATE, offset_of!(Worker, private_bytes)),
        _ => {
            let [local, private] = [Space::Local, Space::Private].map(|space| in_space(place, pointer, space));
            let mut build = place.build();
            let either = build.binary(BinaryOp::Or, local, private);
            return build.not(either);
        }
    };
    let [start, bytes] = [start, Input::WorkerWord(bytes, Type::I64)].map(|input| place.unit.input(input));
    let mut build = place.build();
    let [pointer, start] = [pointer, start].map(|pointer| build.cast(CastOp::Bitcast, pointer, Type::I64));
    let offset = build.binary(BinaryOp::Sub, pointer, start);
    build.icmp(IntCond::ULt, offset, bytes)
}
