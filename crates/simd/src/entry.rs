//! The entry function: loops over tiles, over the regions of each, and over the work-items of each region.

use std::mem::offset_of;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use weft_ir::launch::Facts;
use weft_ir::{
    Args, BinaryOp, Block, CastOp, Edge, EntityRef, Function, IntCond, Linkage, Memory, Op, Space, Type, Value,
};

use crate::abi::{self, Footprint, Launch};
use crate::analysis::order::Order;
use crate::analysis::shape::{Layout, Shape};
use crate::analysis::{Analysis, Mode, Seeds};
use crate::emit::output::Output;
use crate::emit::{self, Body, Context};
use crate::grid::Grid;
use crate::prepare::deferred_atomics::Deferred;
use crate::prepare::regions::{DONE, Regions};
use crate::prepare::{Input, Unit};
use crate::tallies;

const WORD: Memory = Memory::aligned(8);

pub struct Kernel<'a> {
    pub regions: &'a Regions,
    pub deferred: &'a [Deferred],
    pub grid: &'a Grid<'a>,
    pub footprint: &'a Footprint,
    /// Whether to write a second copy of each region, without masks and with guessed shapes.
    pub fast_copy: bool,
}

pub fn function(kernel: &Kernel, context: &mut Context) -> Function {
    let pointer = Type::ptr(Space::Private);
    let mut function = Function::new(abi::ENTRY, Linkage::Export, &[pointer, pointer, Type::I64, Type::I64], &[]);
    let &[launch, worker, first, end] = function.params() else { unreachable!("the entry has four parameters") };
    let mut out = Output::new(&mut function);
    let tile_start = out.new_block();
    let [number, tile @ ..] = [(); 4].map(|()| out.function.add_param(tile_start, Type::I64));
    let (facts, known) = (kernel.grid.facts, FxHashMap::default());
    let mut entry = Entry { out, context, kernel, facts, launch, worker, tile, tile_start, known };

    for deferred in kernel.deferred {
        let [private, items] = [Input::PRIVATE, Input::Items].map(|input| entry.steady(input));
        let tiles = entry.out.binary(BinaryOp::Sub, end, first);
        let items = entry.out.binary(BinaryOp::Mul, tiles, items);
        tallies::open(&mut entry.out, deferred, private, items);
    }
    let [x, y, z] = entry.tile_ids(first);
    entry.out.jump(Edge::new(tile_start, &[first, x, y, z]));
    entry.out.block = tile_start;
    entry.regions();
    let (next, [x, y, z], after) = (entry.out.plus(number, 1), entry.next_tile_ids(), entry.out.new_block());
    let more = entry.out.icmp(IntCond::ULt, next, end);
    entry.out.branch(more, Edge::new(tile_start, &[next, x, y, z]), after);
    entry.out.block = after;
    for deferred in kernel.deferred {
        let [private, buffer] = [Input::PRIVATE, deferred.argument].map(|input| entry.steady(input));
        tallies::close(&mut entry.out, deferred, private, buffer);
    }
    entry.out.ret(&[]);
    entry.out.finish();
    function
}

struct Entry<'a, 'f, 'c> {
    out: Output<'f>,
    context: &'a mut Context<'c>,
    kernel: &'a Kernel<'a>,
    facts: &'a Facts,
    launch: Value,
    worker: Value,
    /// The ids of the running tile.
    tile: [Value; 3],
    tile_start: Block,
    /// The inputs that are the same throughout a tile.
    known: FxHashMap<Input, Value>,
}

/// A region, with what all copies of it share.
struct Prepared<'a> {
    unit: &'a Unit,
    order: Order,
    saved: FxHashMap<Input, Value>,
}

impl Entry<'_, '_, '_> {
    fn regions(&mut self) {
        let regions = self.kernel.regions;
        let starts: Vec<Block> = regions.all.iter().map(|_| self.out.new_block()).collect();
        let (done, next) = (self.out.new_block(), self.out.cell(regions.next));
        let start_of = |number: u32| if number == DONE { done } else { starts[number as usize] };
        self.out.jump(starts[0]);
        for (region, &start) in regions.all.iter().zip(&starts) {
            self.out.block = start;
            self.out.reset(next, Op::Const(DONE.into()));
            self.region(&region.unit);
            let (&last, others) = region.successors.split_last().unwrap_or((&DONE, &[]));
            let mut cases: Vec<_> = others.iter().map(|&number| (number.into(), start_of(number))).collect();
            let wanted = self.out.get(next);
            self.out.switch(wanted, &mut cases, start_of(last));
        }
        self.out.block = done;
    }

    /// Runs a region for all work-items of the tile.
    fn region(&mut self, unit: &Unit) {
        let saved = |&input: &Input| match input {
            Input::Saved(cell) => {
                let cell = self.out.cell(cell);
                Some((input, self.out.get(cell)))
            }
            _ => None,
        };
        let region =
            Prepared { unit, order: Order::new(&unit.function), saved: unit.inputs.iter().filter_map(saved).collect() };
        let (grid, extents) = (self.kernel.grid, self.extents());
        let (layout, zero) = (grid.layout, self.out.int(Type::I64, 0));
        let single = Layout::vector(layout.lanes);
        let mode = Mode::Guessing { small_objects: self.context.small_objects };
        let fast = self.kernel.fast_copy.then(|| self.analyse(&region, layout, mode));
        let fast = fast.filter(|fast| layout != single || !fast.guesses.is_empty() || !grid.divides(single));
        let [lead, single_lead] = [layout, single].map(|layout| self.lead(layout));
        let general = |entry: &mut Self, start: [Value; 3], ends: [Value; 2]| {
            let analysis = entry.analyse(&region, single, Mode::Lockstep);
            entry.count(start[1], ends[1], 1, |entry, y| {
                entry.count(start[0], ends[0], single.width(), |entry, x| {
                    let mask = (!grid.divides(single)).then(|| entry.lanes_within(extents[0], x));
                    entry.body(&region, &analysis, [x, y, start[2]], mask, None);
                });
            });
        };
        self.count(zero, extents[2], 1, |entry, z| {
            let Some(fast) = &fast else { return general(entry, [single_lead, zero, z], [extents[0], extents[1]]) };
            entry.count(zero, extents[1], layout.rows, |entry, y| {
                entry.count(lead, extents[0], layout.width(), |entry, x| {
                    if grid.divides(layout) && fast.guesses.is_empty() {
                        return entry.body(&region, fast, [x, y, z], None, None);
                    }
                    let out = &mut entry.out;
                    let [whole, partial, after] = [out.new_block(), out.new_block(), out.new_block()];
                    out.function[partial].cold = true;
                    let ends = [out.plus(x, layout.width() as i64), out.plus(y, layout.rows as i64)];
                    let fits = [0, 1].map(|axis| match grid.divides(layout) || axis == 1 && layout.rows == 1 {
                        true => out.bool(true),
                        false => out.icmp(IntCond::SLe, ends[axis], extents[axis]),
                    });
                    let inside = if grid.grouped { out.bool(true) } else { out.icmp_with(IntCond::SGe, x, 0) };
                    let fits = out.fold(BinaryOp::And, &[fits[0], fits[1], inside]);
                    out.branch(fits, whole, partial);
                    out.block = whole;
                    entry.body(&region, fast, [x, y, z], None, Some(partial));
                    entry.out.jump(after);

                    entry.out.block = partial;
                    let ends = [0, 1].map(|axis| entry.out.binary(BinaryOp::SMin, ends[axis], extents[axis]));
                    let x = entry.out.binary(BinaryOp::SMax, x, single_lead);
                    general(entry, [x, y, z], ends);
                    entry.out.jump(after);
                    entry.out.block = after;
                });
            });
        });
    }

    fn count(&mut self, start: Value, end: Value, step: usize, body: impl FnOnce(&mut Self, Value)) {
        Output::count(self, |entry| &mut entry.out, start, end, step, body);
    }

    /// Where the first vectors of a row start. Without groups, that is the round global id at or before the tile's.
    fn lead(&mut self, layout: Layout) -> Value {
        if self.kernel.grid.grouped || layout.lanes == 1 {
            return self.out.int(Type::I64, 0);
        }
        let origin = self.steady(Input::GlobalId(self.kernel.grid.dims[0]));
        let past = self.out.binary_with(BinaryOp::And, origin, layout.width() as i64 - 1);
        self.out.times(past, -1)
    }

    /// The mask of the lanes, from `first` on, that are at least 0 and below `end`.
    fn lanes_within(&mut self, end: Value, first: Value) -> Value {
        let (out, lanes) = (&mut self.out, self.kernel.grid.layout.lanes);
        let [end, first] = [end, first].map(|place| {
            let place = out.cast(CastOp::Trunc, place, Type::I32);
            out.splat(place, lanes)
        });
        let numbers = out.lanes(Type::I32.with_lanes(lanes), |lane| lane);
        let places = out.binary(BinaryOp::Add, first, numbers);
        out.icmp(IntCond::ULt, places, end)
    }

    fn analyse(&self, region: &Prepared, layout: Layout, mode: Mode) -> Analysis {
        let (unit, grid) = (region.unit, self.kernel.grid);
        let params = grid.shapes(&unit.inputs, layout);
        let narrowed = |shape: Shape| Shape {
            zeros: 0,
            moves: shape.moves,
            small: shape.small,
            ..layout.shape(shape.lane, shape.row)
        };
        let hints = unit.hints.iter().map(|(&load, &shape)| (load, narrowed(shape))).collect();
        let seeds = Seeds {
            layout,
            params: &params,
            hints: &hints,
            coherent: unit.coherent,
            pure: &self.context.callees.pure,
            mode,
        };
        Analysis::new(&unit.function, &region.order, &seeds)
    }

    /// Emits a region for the work-items that start at `place`, counted along lanes, rows and the third dimension.
    fn body(
        &mut self,
        region: &Prepared,
        analysis: &Analysis,
        place: [Value; 3],
        mask: Option<Value>,
        bail: Option<Block>,
    ) {
        let unit = region.unit;
        let bind = |(&input, &param): (&Input, &Value)| -> Args {
            let first = match input {
                Input::Cell(_) => return Args::new(),
                Input::Saved(_) => region.saved[&input],
                _ => self.of_item(input, place),
            };
            if analysis.shape(param).row.is_some() {
                return smallvec![first];
            }
            let row = |row| {
                let place = [place[0], self.out.plus(place[1], row as i64), place[2]];
                self.of_item(input, place)
            };
            (0..analysis.layout.rows).map(row).collect()
        };
        let params = unit.inputs.iter().zip(unit.function.params()).map(bind).collect();
        let mask = mask.map(|mask| smallvec![mask]);
        emit::emit(&mut self.out, self.context, Body { unit, order: &region.order, analysis, params, mask, bail });
    }

    /// An input for the work-item at `place`.
    fn of_item(&mut self, input: Input, place: [Value; 3]) -> Value {
        let along = |dim| place[self.kernel.grid.axis_of(dim)];
        match input {
            Input::Lane => self.out.int(Type::I64, 0),
            Input::LocalId(dim) => along(dim),
            Input::GlobalId(dim) => {
                let (id, origin) = (along(dim), self.steady(input));
                self.out.binary(BinaryOp::Add, origin, id)
            }
            Input::Item => {
                let extents = self.extents();
                [1, 0].into_iter().fold(place[2], |outer, axis| {
                    let skipped = self.out.binary(BinaryOp::Mul, outer, extents[axis]);
                    self.out.binary(BinaryOp::Add, skipped, place[axis])
                })
            }
            _ => self.steady(input),
        }
    }

    /// The tile's size along lanes, rows and the third dimension.
    fn extents(&mut self) -> [Value; 3] {
        let sizes = self.kernel.grid.dims.map(|dim| self.steady(Input::LocalSize(dim)));
        if !self.kernel.grid.flattened {
            return sizes;
        }
        let one = self.out.int(Type::I64, 1);
        [self.out.fold(BinaryOp::Mul, &sizes), one, one]
    }

    /// An input that is the same throughout a tile. For a global id, it is that of the tile's first work-item.
    fn steady(&mut self, input: Input) -> Value {
        if let Some(&value) = self.known.get(&input) {
            return value;
        }
        let per_tile = matches!(input, Input::GroupId(_) | Input::GlobalId(_) | Input::LocalSize(_));
        let current = std::mem::replace(&mut self.out.block, if per_tile { self.tile_start } else { Function::ENTRY });
        let value = self.compute(input);
        self.out.block = current;
        self.known.insert(input, value);
        value
    }

    fn launch_word(&mut self, field: usize, dim: usize) -> Value {
        self.steady(Input::Launch(field + 8 * dim))
    }

    /// The size of a whole tile.
    fn tile_size(&mut self, dim: usize) -> Value {
        match self.kernel.grid.size(dim) {
            Some(size) => self.out.int(Type::I64, size as i64),
            None => self.launch_word(offset_of!(Launch, tile), dim),
        }
    }

    /// The word with this number in a table that the launch points to.
    fn table_word(&mut self, table: usize, number: usize, ty: Type) -> Value {
        let table = self.launch_word(table, 0);
        let table = self.out.cast(CastOp::Bitcast, table, Type::ptr(Space::Private));
        let address = self.out.ptr_offset(table, 8 * number as i64);
        self.out.load(ty, address, WORD)
    }

    fn compute(&mut self, input: Input) -> Value {
        match input {
            Input::Worker => self.worker,
            Input::Launch(offset) | Input::WorkerWord(offset, _) => {
                let address = self
                    .out
                    .ptr_offset(if input == Input::Launch(offset) { self.launch } else { self.worker }, offset as i64);
                self.out.load(input.ty(), address, WORD)
            }
            Input::Argument(index, ty) if ty.space() == Some(Space::Local) => {
                let (offset, local) =
                    (self.table_word(offset_of!(Launch, args), index, Type::I64), self.steady(Input::LOCAL));
                let free = self.out.ptr_offset(local, self.kernel.footprint.local as i64);
                self.out.ptr_add(free, offset)
            }
            Input::Argument(index, ty) => self.table_word(offset_of!(Launch, args), index, ty),
            Input::Variable(id, _) => self.table_word(offset_of!(Launch, variables), id.index(), input.ty()),
            Input::Arrays => self.out.int(Type::I64, self.kernel.footprint.private as i64),
            Input::Items => {
                let sizes = [0, 1, 2].map(|dim| self.tile_size(dim));
                let items = self.out.fold(BinaryOp::Mul, &sizes);
                let beyond = self.out.plus(items, abi::ITEM_ROUNDING as i64 - 1);
                self.out.binary_with(BinaryOp::And, beyond, -(abi::ITEM_ROUNDING as i64))
            }
            Input::GroupId(dim) if self.facts.flat[dim] => self.out.int(Type::I64, 0),
            Input::GroupId(dim) => self.tile[dim],
            Input::GlobalId(dim) => {
                let skipped = self.skipped(dim);
                if self.facts.zero_offset {
                    return skipped;
                }
                let offset = self.launch_word(offset_of!(Launch, offset), dim);
                self.out.binary(BinaryOp::Add, skipped, offset)
            }
            Input::LocalSize(dim) if self.kernel.grid.size(dim).is_some() => self.tile_size(dim),
            Input::LocalSize(dim) => {
                let (all, skipped, whole) =
                    (self.launch_word(offset_of!(Launch, global), dim), self.skipped(dim), self.tile_size(dim));
                let left = self.out.binary(BinaryOp::Sub, all, skipped);
                self.out.binary(BinaryOp::UMin, whole, left)
            }
            Input::Item | Input::Lane | Input::LocalId(_) | Input::Saved(_) | Input::Cell(_) => {
                unreachable!("{input:?} is not steady")
            }
        }
    }

    /// The work-items before the tile along `dim`.
    fn skipped(&mut self, dim: usize) -> Value {
        let (id, size) = (self.steady(Input::GroupId(dim)), self.tile_size(dim));
        self.out.binary(BinaryOp::Mul, id, size)
    }

    /// The ids of the tile with this number.
    fn tile_ids(&mut self, mut number: Value) -> [Value; 3] {
        let flat = self.facts.flat;
        [0, 1, 2].map(|dim| {
            if flat[dim] {
                return self.out.int(Type::I64, 0);
            } else if !flat[dim + 1..].contains(&false) {
                return number;
            }
            let tiles = self.launch_word(offset_of!(Launch, tiles), dim);
            let id = self.out.binary(BinaryOp::URem, number, tiles);
            number = self.out.binary(BinaryOp::UDiv, number, tiles);
            id
        })
    }

    /// The ids of the next tile, found without dividing.
    fn next_tile_ids(&mut self) -> [Value; 3] {
        let (flat, mut carry) = (self.facts.flat, self.out.int(Type::I64, 1));
        [0, 1, 2].map(|dim| {
            if flat[dim] {
                return self.out.int(Type::I64, 0);
            }
            let next = self.out.binary(BinaryOp::Add, self.tile[dim], carry);
            if !flat[dim + 1..].contains(&false) {
                return next;
            }
            let (tiles, zero) = (self.launch_word(offset_of!(Launch, tiles), dim), self.out.int(Type::I64, 0));
            let wraps = self.out.icmp(IntCond::Eq, next, tiles);
            carry = self.out.cast(CastOp::ZExt, wraps, Type::I64);
            self.out.select(wraps, zero, next)
        })
    }
}
