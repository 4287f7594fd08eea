//! Replaces all that a function asks of its launch by parameters, which callers pass on.

use rustc_hash::FxHashMap;
use weft_ir::calls::bottom_up;
use weft_ir::cfg::reverse_postorder;
use weft_ir::image::Descriptor;
use weft_ir::{
    BinaryOp, Block, Builder, CastOp, FuncId, Function, Memory, Module, Op, ParamKind, Scope, Service, Space,
    Terminator, Type, Value,
};
use weft_opt::analysis::alias::split_offset;
use weft_opt::analysis::structure::{use_counts, uses};
use weft_opt::{map_uses, rewrite};

use crate::mapping::Mapping;
use crate::{Error, Input, Offsets, printing};

/// The end of a block, in a function whose last parameters are `inputs`.
pub struct Place<'a> {
    pub builder: Builder<'a>,
    inputs: &'a mut Vec<Input>,
}

impl<'a> Place<'a> {
    pub fn new(function: &'a mut Function, block: Block, inputs: &'a mut Vec<Input>) -> Self {
        Self { builder: Builder::new(function, block), inputs }
    }

    /// The parameter for `input`, added at first need.
    pub fn input(&mut self, input: Input, ty: Type) -> Value {
        let function = &mut *self.builder.function;
        match self.inputs.iter().rev().position(|&known| known == input) {
            Some(from_end) => function.params()[function.params().len() - 1 - from_end],
            None => {
                self.inputs.push(input);
                function.add_param(Function::ENTRY, ty)
            }
        }
    }
}

pub struct Kernel {
    /// One for each parameter.
    pub inputs: Vec<Input>,
    /// Some constant pointers lead to private copies of arguments.
    pub copies_constants: bool,
}

/// Afterwards queries are about threads and blocks, and no service or program-scope variable is left.
pub fn supply(module: &mut Module, mapping: &Mapping, offsets: &Offsets) -> Result<Kernel, Error> {
    let (kernel, params) = (module.kernels[0].function, module.kernels[0].params.clone());
    let mut passed = FxHashMap::<FuncId, Vec<(Input, Type)>>::default();
    let mut result = Kernel { inputs: Vec::new(), copies_constants: false };
    for id in bottom_up(module, [kernel].into_iter()) {
        let Module { functions, globals, .. } = &mut *module;
        let function = &mut functions[id];
        let mut inputs: Vec<Input> = (0..if id == kernel { params.len() } else { 0 }).map(Input::Argument).collect();
        printing::expand(function, &mut inputs);
        let mut refusal = None;
        rewrite(function, |builder, value| {
            let place = &mut Place { builder: Builder { function: builder.function, ..*builder }, inputs: &mut inputs };
            match place.builder.function[value].op {
                Op::Query(query, dim) => return Some(mapping.answer(place, query, dim.into())),
                Op::Barrier(_) if mapping.is_within_warp() => {
                    place.builder.function[value].op = Op::Barrier(Scope::SubGroup)
                }
                Op::Service(Service::DeviceQueue) => refusal = Some("enqueues kernels"),
                Op::Service(_) => refusal = Some("reads a clock"),
                Op::Call(callee) => {
                    let more: Vec<Value> = passed[&callee].iter().map(|&(input, ty)| place.input(input, ty)).collect();
                    place.builder.function[value].args.extend(more);
                }
                _ => {}
            }
            None
        });
        refusal.map_or(Ok(()), |what| Err(Error::Unsupported(what)))?;

        if id == kernel {
            for (index, param) in params.iter().enumerate() {
                let size = match param.kind {
                    ParamKind::Bytes { size, .. } => size,
                    ParamKind::Image(..) => size_of::<Descriptor>() as u32,
                    _ => continue,
                };
                result.copies_constants |= pass_in_pieces(function, &mut inputs, index, size);
            }
        }
        let own = function.params().to_vec();
        substitute(function, &mut inputs, |place, value| {
            let ty = place.builder.ty(value);
            let stride = match (place.builder.function[value].op, ty.space()?) {
                (Op::Global(global), Space::Local) => {
                    let bytes = globals[global].size / u64::from(mapping.groups());
                    place.builder.int(Type::I64, bytes as i64)
                }
                (Op::Global(global), space) => {
                    let offset = offsets[global]?;
                    let start = place.input(Input::Variables(space), ty);
                    return Some(place.builder.ptr_offset(start, offset as i64));
                }
                (Op::Param, Space::Local) if id == kernel && mapping.groups() > 1 => {
                    let units =
                        place.input(Input::LocalStride(own.iter().position(|&param| param == value)?), Type::I32);
                    let units = place.builder.resize(units, Type::I64, false);
                    place.builder.binary_with(BinaryOp::Shl, units, 4)
                }
                _ => return None,
            };
            let group = mapping.group_in_block(place)?;
            let skipped = place.builder.binary(BinaryOp::Mul, group, stride);
            Some(place.builder.ptr_add(value, skipped))
        });
        if id == kernel {
            guard(function, &mut inputs, mapping);
            result.inputs = inputs;
        } else {
            let types = function.param_types().split_off(function.params().len() - inputs.len());
            passed.insert(id, inputs.into_iter().zip(types).collect());
        }
    }
    Ok(result)
}

/// Gives each constant or parameter for which `compute` has a value that meaning instead, from the start on.
pub fn substitute(
    function: &mut Function,
    inputs: &mut Vec<Input>,
    mut compute: impl FnMut(&mut Place, Value) -> Option<Value>,
) {
    let blocks = reverse_postorder(function);
    let mut used: Vec<Value> = blocks.iter().flat_map(|&block| uses(function, block)).collect();
    used.retain(|&value| {
        function[value].op.is_constant() || function[value].op == Op::Param && function.params().contains(&value)
    });
    used.sort_unstable();
    used.dedup();
    let apart = function.add_block();
    let mut place = Place::new(function, apart, inputs);
    let meanings: FxHashMap<Value, Value> =
        used.into_iter().filter_map(|value| Some((value, compute(&mut place, value)?))).collect();
    for block in blocks {
        map_uses(function, block, |value| meanings.get(&value).copied().unwrap_or(value));
    }
    let first = std::mem::take(&mut function[apart].insts);
    function[Function::ENTRY].insts.splice(0..0, first);
}

/// Makes a parameter of each value that is loaded from a by-value argument. If that leaves other uses, they get a
/// private copy, and the result is true.
fn pass_in_pieces(function: &mut Function, inputs: &mut Vec<Input>, index: usize, size: u32) -> bool {
    let pointer = function.params()[index];
    rewrite(function, |builder, value| {
        let (inst, block) = (&builder.function[value], builder.block);
        let (base, offset) =
            split_offset(builder.function, *inst.args.first().filter(|_| matches!(inst.op, Op::Load(_)))?);
        let (ty, offset) = (inst.ty, u32::try_from(offset).ok().filter(|_| base == pointer)?);
        let is_inside = offset.checked_add(ty.bytes())? <= size;
        is_inside.then(|| Place::new(builder.function, block, inputs).input(Input::Piece(index, offset, ty), ty))
    });
    let blocks = reverse_postorder(function);
    let counts = use_counts(function, &blocks);
    for &block in &blocks {
        let values = &function.values;
        function.blocks[block].insts.retain(|&value| values[value].op != Op::PtrAdd || counts[value] > 0);
    }
    if use_counts(function, &blocks)[pointer] == 0 {
        return false;
    }
    substitute(function, inputs, |place, value| {
        if value != pointer {
            return None;
        }
        let slot = place.builder.function.add_slot("", size.into(), 1 << size.trailing_zeros().min(7));
        let (copy, bytes) = (place.builder.function.slot_address(slot), 1 << size.trailing_zeros().min(3));
        for offset in (0..size).step_by(bytes as usize) {
            let ty = Type::int(8 * bytes);
            let (piece, to) =
                (place.input(Input::Piece(index, offset, ty), ty), place.builder.ptr_offset(copy, offset.into()));
            place.builder.store(to, piece, Memory::aligned(bytes as u16));
        }
        let generic = place.builder.cast(CastOp::Space, copy, Type::ptr(Space::Generic));
        // As an integer, the address keeps the optimiser from taking the copy for memory that never changes.
        let bits = place.builder.cast(CastOp::Bitcast, generic, Type::I64);
        Some(place.builder.cast(CastOp::Bitcast, bits, Type::ptr(Space::Constant)))
    });
    true
}

/// Lets work-items that lie outside the launch return at once, and gives the kernel a single end.
fn guard(function: &mut Function, inputs: &mut Vec<Input>, mapping: &Mapping) {
    let [body, end] = [(); 2].map(|()| function.add_block());
    function[body].insts = std::mem::take(&mut function[Function::ENTRY].insts);
    function[body].span = function[Function::ENTRY].span;
    function[body].terminator = std::mem::take(&mut function[Function::ENTRY].terminator);
    let mut place = Place::new(function, Function::ENTRY, inputs);
    let inside = mapping.is_inside(&mut place);
    match place.builder.function.as_const(inside) {
        Some(_) => place.builder.jump(body),
        None => place.builder.branch(inside, body, end),
    }
    for block in reverse_postorder(function) {
        if function[block].terminator.edges().is_empty() {
            function[block].terminator = Terminator::Jump(end.into());
        }
    }
    function[end].terminator = Terminator::Return(Default::default());
}

/// Removes the parameters of a kernel that it never uses.
pub fn drop_unused(function: &mut Function, inputs: &mut Vec<Input>) {
    let counts = use_counts(function, &reverse_postorder(function));
    let mut params = function.params().iter();
    inputs.retain(|_| params.next().is_some_and(|&param| counts[param] > 0));
    function[Function::ENTRY].params.retain(|&param| counts[param] > 0);
}
