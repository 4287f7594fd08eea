//! Sums up global counters privately, and updates each once for a whole run of work-groups.
//!
//! Cores that all update the same counters spend their time passing cache lines around. If the kernel never looks
//! at a buffer and orders nothing, no work-item can tell when its updates arrive.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_ir::{AtomicOp, BinaryOp, Builder, EntitySet, Flags, Function, Inst, IntCond, Op, Space, Sync, Type, Value};
use weft_opt::analysis::structure::Structure;

use super::{Cell, Input, Unit};
use crate::abi::Footprint;

/// Updates that the entry function owes to a kernel argument.
pub struct Deferred {
    pub argument: Input,
    pub op: AtomicOp,
    pub sync: Sync,
    pub ty: Type,
    pub tally: Tally,
    /// The kernel has loops, so a work-item may make many updates.
    pub is_repeated: bool,
}

pub enum Tally {
    /// One counter, at `offset` in the argument.
    Register { cell: Cell, offset: i64 },
    /// The argument's first counters, at `start` in private memory. `bytes` holds how many of them are in use.
    Table { bytes: Cell, start: u64 },
}

/// The most bytes that a table may use.
pub const TABLE_BYTES: u64 = 1 << 18;
/// Each counter takes a register or a place on the stack.
const MOST_REGISTERS: usize = 32;

/// A place in an argument: `offset`, plus some multiple of `stride`. A stride of 0 leaves only the offset.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: i64,
    stride: u64,
}

impl Place {
    fn plus(self, function: &Function, bytes: Value) -> Self {
        let inst = &function[bytes];
        let stride = match (inst.op, inst.args.get(1).and_then(|&arg| function.as_const(arg))) {
            (Op::Const(bytes), _) => return Self { offset: self.offset.wrapping_add(bytes as i64), ..self },
            (Op::Binary(BinaryOp::Shl), Some(count @ ..32)) => 1 << count,
            (Op::Binary(BinaryOp::Mul), Some(factor @ 1..0x1_0000_0000)) => factor,
            _ => 1,
        };
        Self { stride: common_divisor(self.stride, stride), ..self }
    }

    /// Whether elements of these sizes at the two places can never share a byte.
    fn avoids(self, size: u32, other: Self, other_size: u32) -> bool {
        let (distance, period) =
            (i128::from(other.offset) - i128::from(self.offset), common_divisor(self.stride, other.stride));
        let period = if period == 0 { 1 << 64 } else { i128::from(period) };
        (size.into()..=period - i128::from(other_size)).contains(&distance.rem_euclid(period))
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

struct Update {
    inst: Value,
    place: Place,
    op: AtomicOp,
    sync: Sync,
    ty: Type,
}

/// Redirects the kernel's suitable atomics. Each result has one cell, numbered as it is.
pub fn defer(kernel: &mut Unit, footprint: &mut Footprint) -> Vec<Deferred> {
    let mut deferred = Vec::<Deferred>::new();
    for (param, updates) in unwatched_updates(&kernel.function) {
        let argument = kernel.inputs[param];
        // Updates commute only with others of their own kind and width.
        let commute = |a: &Update, b: &Update| {
            (a.op, a.ty) == (b.op, b.ty) || a.place.avoids(a.ty.bytes(), b.place, b.ty.bytes())
        };
        if updates.len() > 8 * MOST_REGISTERS || !updates.iter().all(|a| updates.iter().all(|b| commute(a, b))) {
            continue;
        }
        let (mut places, is_repeated) = (FxHashMap::default(), !Structure::new(&kernel.function).loops.all.is_empty());
        for Update { inst, place, op, sync, ty } in updates {
            let offset = (place.stride == 0).then_some(place.offset);
            let id = *places.entry((offset, op, ty)).or_insert(deferred.len());
            if id >= MOST_REGISTERS {
                continue;
            }
            if id == deferred.len() {
                let tally = match offset {
                    Some(offset) => Tally::Register { cell: Cell { id, ty }, offset },
                    None => Tally::Table { bytes: Cell { id, ty: Type::I64 }, start: footprint.reserve(TABLE_BYTES) },
                };
                footprint.has_tallies |= offset.is_none();
                deferred.push(Deferred { argument, op, sync, ty, tally, is_repeated });
            }
            match deferred[id].tally {
                Tally::Register { cell, .. } => kernel.function[inst].args[0] = kernel.input(Input::Cell(cell)),
                Tally::Table { bytes, start } => redirect(kernel, inst, argument, bytes, start),
            }
        }
    }
    deferred
}

/// By parameter, the atomics on each buffer that the kernel does nothing else with, and whose results it ignores.
fn unwatched_updates(function: &Function) -> BTreeMap<usize, Vec<Update>> {
    let blocks = weft_ir::cfg::reverse_postorder(function);
    let insts = || blocks.iter().flat_map(|&block| function[block].insts.iter().copied());
    let mut updates = BTreeMap::<usize, Vec<Update>>::new();
    if !insts().any(|value| matches!(function[value].op, Op::Atomic(..))) {
        return updates;
    }
    let leaving = || blocks.iter().flat_map(|&block| function[block].terminator.uses());
    let mut used = EntitySet::new();
    used.extend(insts().flat_map(|value| function[value].args.iter().copied()).chain(leaving()));

    let buffers = function.params().iter().enumerate().filter(|&(_, &param)| {
        function[param].flags.contains(Flags::NO_ALIAS) && function[param].ty.space() == Some(Space::Global)
    });
    let mut places: FxHashMap<Value, (usize, Place)> =
        buffers.map(|(index, &param)| (param, (index, Place::default()))).collect();
    let mut watched = Vec::new();
    for value in insts() {
        let inst = &function[value];
        for (position, arg) in inst.args.iter().enumerate() {
            let Some(&(param, place)) = places.get(arg) else { continue };
            match inst.op {
                Op::PtrAdd => drop(places.insert(value, (param, place.plus(function, inst.args[1])))),
                Op::Atomic(op, sync)
                    if position == 0 && !used.contains(value) && inst.ty.is_int() && op.combiner().is_some() =>
                {
                    updates.entry(param).or_default().push(Update { inst: value, place, op, sync, ty: inst.ty });
                }
                _ => watched.push(param),
            }
        }
    }
    watched.extend(leaving().filter_map(|value| Some(places.get(&value)?.0)));
    updates.retain(|param, _| !watched.contains(param));
    updates
}

/// Sends an update to the table if its counter is there, and otherwise leaves it as it is.
fn redirect(kernel: &mut Unit, update: Value, argument: Input, bytes: Cell, start: u64) {
    let [buffer, private, bytes] = [argument, Input::PRIVATE, Input::Saved(bytes)].map(|input| kernel.input(input));
    let function = &mut kernel.function;
    let place =
        |(block, data): (_, &weft_ir::BlockData)| Some((block, data.insts.iter().position(|&inst| inst == update)?));
    let (block, at) = function.blocks.iter().find_map(place).expect("the update is in a block");
    let [near, far, after] = [(); 3].map(|()| function.add_block());
    function[after].insts = function[block].insts.split_off(at + 1);
    function[after].span = function[block].span;
    function[after].terminator = std::mem::take(&mut function[block].terminator);
    function[far].insts = function[block].insts.split_off(at);

    let mut build = Builder::new(function, block);
    let (mut offset, mut pointer) = (build.int(Type::I64, 0), build.function[update].args[0]);
    while pointer != buffer {
        let (inner, step) = (build.function[pointer].args[0], build.function[pointer].args[1]);
        offset =
            if build.function.as_const(offset) == Some(0) { step } else { build.binary(BinaryOp::Add, offset, step) };
        pointer = inner;
    }
    let inside = build.icmp(IntCond::ULt, offset, bytes);
    build.branch(inside, near, far);
    build.block = near;
    let table = build.ptr_offset(private, start as i64);
    let address = build.ptr_add(table, offset);
    let mut args = build.function[update].args.clone();
    args[0] = address;
    // A tally of subtractions holds their sum.
    let op = match build.function[update].op {
        Op::Atomic(AtomicOp::Sub, sync) => Op::Atomic(AtomicOp::Add, sync),
        op => op,
    };
    build.function.append(near, Inst { op, args, ..build.function[update].clone() });
    for side in [near, far] {
        build.block = side;
        build.jump(after);
    }
}
