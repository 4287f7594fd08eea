//! Writes the body of a scalar function out for several work-items at once, as its analysis directs.
//!
//! A value with a known step along its row is one scalar, that of the first lane. Any other is one vector for each
//! *part*: a column of a row. A block runs only if some lane wants it, so what is uniform in it needs no mask.

mod accesses;
mod addresses;
mod atomics;
pub mod calls;
mod checks;
mod control;
mod guesses;
mod loads;
pub mod output;
mod remarks;
mod shuffles;
mod spreads;
mod stores;
mod sub_groups;
mod tables;
mod weaves;
mod windows;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use weft_ir::{Args, BinaryOp, Block, Edge, Function, Global, GlobalId, Op, PrimaryMap, SecondaryMap, Service, Value};
use weft_opt::analysis::alias::Aliases;
use weft_opt::analysis::ranges::Ranges;
use weft_opt::analysis::structure::use_counts;

use crate::Target;
use crate::analysis::Analysis;
use crate::analysis::order::Order;
use crate::analysis::shape::{Layout, Shape};
use crate::prepare::{Cell, Input, Unit};
pub use accesses::runs;
use calls::Callees;
use output::Output;

/// The start of private memory is scratch: it turns vectors into scalars, and takes the accesses of lanes that are off.
pub const SPILL_BYTES: u64 = 1152;

/// What all functions of a kernel share.
pub struct Context<'a> {
    pub target: &'a Target,
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    /// See [`weft_ir::launch::Facts::small_objects`].
    pub small_objects: bool,
    pub callees: Callees,
    /// Present for a report.
    pub observed: Option<&'a mut crate::report::Observed>,
}

/// One copy of a unit's body.
pub struct Body<'a> {
    pub unit: &'a Unit,
    pub order: &'a Order,
    pub analysis: &'a Analysis,
    /// The stored form of each parameter that is not a cell's address.
    pub params: Vec<Args>,
    /// A mask for each part, of which at least one lane is on; or nothing if all are.
    pub mask: Option<Args>,
    /// Where a wrong guess leads.
    pub bail: Option<Block>,
}

/// Emits `body` at the output's place, and gives its results as vectors.
pub fn emit(out: &mut Output, context: &mut Context, body: Body) -> Args {
    let source = &body.unit.function;
    let cfg = weft_ir::cfg::Cfg::new(source);
    let mut emitter = Emitter {
        source,
        layout: body.analysis.layout,
        order: body.order,
        analysis: body.analysis,
        aliases: Aliases::new(source, &cfg, false),
        ranges: OnceCell::new(),
        start: out.block,
        out,
        context,
        mask: body.mask,
        bail: body.bail,
        private: body.unit.find(Input::PRIVATE).expect("every unit has private memory"),
        cells: FxHashMap::default(),
        uses: use_counts(source, cfg.order()),
        forms: SecondaryMap::new(),
        derived: FxHashMap::default(),
        results: FxHashMap::default(),
    };
    for (&param, parts) in source.params().iter().zip(body.params) {
        emitter.define(param, parts);
    }
    for (&param, &input) in source.params().iter().rev().zip(body.unit.inputs.iter().rev()) {
        if let Input::Cell(cell) = input {
            emitter.cells.insert(param, cell);
        }
    }
    control::function(&mut emitter)
}

/// One vector's worth of work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Part {
    row: usize,
    column: usize,
}

impl Part {
    const FIRST: Self = Self { row: 0, column: 0 };
}

/// How a source value is held.
#[derive(Clone, Default)]
struct Form {
    /// One for each of [`Emitter::stored`].
    parts: Args,
    /// Where they were computed. Other forms of the value are added there, so that they serve all its uses.
    home: Block,
}

struct Emitter<'a, 'f, 'c> {
    source: &'a Function,
    layout: Layout,
    order: &'a Order,
    analysis: &'a Analysis,
    aliases: Aliases,
    ranges: OnceCell<Ranges>,
    out: &'a mut Output<'f>,
    context: &'a mut Context<'c>,
    start: Block,
    /// The mask of the block being written.
    mask: Option<Args>,
    bail: Option<Block>,
    private: Value,
    cells: FxHashMap<Value, Cell>,
    uses: SecondaryMap<Value, u32>,
    forms: SecondaryMap<Value, Form>,
    /// The scalars and vectors made from values that are not stored so.
    derived: FxHashMap<(Value, Part, bool), Value>,
    /// For each call, its results in each part.
    results: FxHashMap<Value, Vec<Args>>,
}

impl Emitter<'_, '_, '_> {
    fn shape(&self, value: Value) -> Shape {
        self.analysis.shape(value)
    }

    fn parts(&self) -> SmallVec<[Part; 8]> {
        self.stored(self.layout.varying())
    }

    /// The parts that a value of this shape is stored for; the rest follow from them.
    fn stored(&self, shape: Shape) -> SmallVec<[Part; 8]> {
        let rows = if shape.row.is_some() { 1 } else { self.layout.rows };
        let columns = if shape.lane.is_some() { 1 } else { self.layout.columns };
        (0..rows).flat_map(|row| (0..columns).map(move |column| Part { row, column })).collect()
    }

    fn index(&self, part: Part) -> usize {
        part.row * self.layout.columns + part.column
    }

    fn mask_of(&self, part: Part) -> Option<Value> {
        self.mask.as_ref().map(|masks| masks[self.index(part)])
    }

    /// The lanes that want any of the parts for which a value of `shape` is stored in `part`.
    fn mask_for(&mut self, shape: Shape, part: Part) -> Option<Value> {
        let masks = self.mask.clone()?;
        let shares = |other: &Part| {
            (shape.row.is_some() || other.row == part.row) && (shape.lane.is_some() || other.column == part.column)
        };
        let sharing: Args = self.parts().into_iter().filter(shares).map(|other| masks[self.index(other)]).collect();
        Some(self.out.fold(BinaryOp::Or, &sharing))
    }

    fn define(&mut self, value: Value, parts: Args) {
        self.forms[value] = Form { parts, home: self.out.block };
    }

    fn home(&self, value: Value) -> Block {
        if self.source[value].op.is_constant() { self.start } else { self.forms[value].home }
    }

    /// The first lane in `row` of a value with a known step along it.
    fn scalar(&mut self, value: Value, row: usize) -> Value {
        let inst = &self.source[value];
        if inst.op.is_constant() {
            return self.out.function.constant(inst.op, inst.ty);
        }
        let Some(step) = self.shape(value).row else { return self.forms[value].parts[row] };
        let (first, key) = (self.forms[value].parts[0], (value, Part { row, column: 0 }, false));
        if step == 0 || row == 0 {
            return first;
        }
        let home = self.home(value);
        *self
            .derived
            .entry(key)
            .or_insert_with(|| self.out.within(home, |out| out.plus(first, step.wrapping_mul(row as i64))))
    }

    fn vector(&mut self, value: Value, part: Part) -> Value {
        let shape = self.shape(value);
        let row = if shape.row == Some(0) { 0 } else { part.row };
        let Some(step) = shape.lane else { return self.forms[value].parts[self.index(Part { row, ..part })] };
        let part = Part { row, column: if step == 0 { 0 } else { part.column } };
        if let Some(&known) = self.derived.get(&(value, part, true)) {
            return known;
        }
        let (home, lanes) = (self.home(value), self.layout.lanes);
        let vector = if part.column == 0 {
            let first = self.scalar(value, row);
            self.out.within(home, |out| {
                let splat = out.splat(first, lanes);
                if step == 0 {
                    return splat;
                }
                let ty = out.ty(splat);
                let steps = out.lanes(ty.as_int(), |lane| lane.wrapping_mul(step as u64));
                if ty.is_ptr() { out.ptr_add(splat, steps) } else { out.binary(BinaryOp::Add, splat, steps) }
            })
        } else {
            let first = self.vector(value, Part { column: 0, ..part });
            self.out.within(home, |out| out.plus(first, step.wrapping_mul(part.column as i64 * i64::from(lanes))))
        };
        self.derived.insert((value, part, true), vector);
        vector
    }

    /// A scalar if the value is the same along its row, otherwise a vector.
    fn narrowest(&mut self, value: Value, part: Part) -> Value {
        if self.shape(value).lane == Some(0) { self.scalar(value, part.row) } else { self.vector(value, part) }
    }

    /// A value in the stored form of `shape`, which is its own or a more general one.
    fn as_shape(&mut self, value: Value, shape: Shape) -> Args {
        let parts = self.stored(shape);
        let form =
            |part: Part| if shape.lane.is_some() { self.scalar(value, part.row) } else { self.vector(value, part) };
        parts.into_iter().map(form).collect()
    }

    /// Branches on a scalar that is mostly true, and gives the values of the side that ran.
    fn mostly(
        &mut self,
        condition: Value,
        usual: impl FnOnce(&mut Self) -> Args,
        rare: impl FnOnce(&mut Self) -> Args,
    ) -> Args {
        let [yes, no, after] = [(); 3].map(|()| self.out.new_block());
        self.out.function[no].cold = true;
        self.out.branch(condition, yes, no);
        self.out.block = yes;
        let values = usual(self);
        self.out.jump(Edge::new(after, &values));
        self.out.block = no;
        let mut others = rare(self);
        let function = &mut *self.out.function;
        others.extend(values[others.len()..].iter().map(|&value| function.undef(function[value].ty)));
        let params = values.iter().map(|&value| function.add_param(after, function[value].ty)).collect();
        self.out.jump(Edge::new(after, &others));
        self.out.block = after;
        params
    }

    /// Runs `body` if `mask`, which is some of the block's own, has a lane on. Otherwise its results are any values.
    fn if_wanted(&mut self, mask: Option<Value>, body: impl FnOnce(&mut Self) -> Args) -> Args {
        let Some(mask) = mask.filter(|_| self.layout.columns * self.layout.rows > 1) else { return body(self) };
        let wanted = self.out.any(&[mask]);
        self.mostly(wanted, body, |_| Args::new())
    }

    fn instructions(&mut self, block: Block) {
        let mut accesses = accesses::Accesses::new(self, block);
        self.observe(block, &mut accesses);
        let insts = &self.source[block].insts;
        for (position, &value) in insts.iter().enumerate() {
            let inst = &self.source[value];
            if self.analysis.guesses.contains(&value) {
                self.check_guess(value);
            }
            let parts = match inst.op {
                Op::Load(_) => self.load(value, accesses.group_of(value)),
                Op::Store(_) => self.store(value, &insts[..position], accesses.group_of(value)),
                Op::Atomic(op, sync) => self.atomic(value, op, sync),
                Op::Fence(sync) if sync.scope > weft_ir::Scope::WorkGroup => {
                    smallvec![self.out.inst(inst.op, inst.ty, &[])]
                }
                // One thread runs a group, a sub-group runs in lockstep, and the hardware prefetches better.
                Op::Fence(_) | Op::Barrier(_) | Op::Prefetch => continue,
                Op::Call(callee) => self.call(value, callee),
                Op::Result(index) => {
                    self.results[&inst.args[0]].iter().map(|results| results[index as usize]).collect()
                }
                Op::Service(Service::Check) => self.check(value),
                Op::Service(_) => self.one_by_one(value),
                Op::SubGroupShuffle => smallvec![self.sub_group_shuffle(value)],
                Op::SubGroupBallot => smallvec![self.ballot(value)],
                _ => self.arithmetic(value),
            };
            self.define(value, parts);
        }
    }

    fn arithmetic(&mut self, value: Value) -> Args {
        let (inst, shape) = (&self.source[value], self.shape(value));
        let parts = self.stored(shape);
        let compute = |part: Part| {
            if shape.lane.is_some() && shape.zeros == 64 {
                return self.out.int(inst.ty, 0);
            }
            let operand = |(index, &arg): (usize, &Value)| match shape.lane {
                Some(_) => self.first_lane(arg, part, None),
                None if inst.op == Op::Select && index == 0 => self.narrowest(arg, part),
                None => self.vector(arg, part),
            };
            let args: Args = inst.args.iter().enumerate().map(operand).collect();
            self.out.inst(inst.op, inst.ty.with_lanes(if shape.lane.is_some() { 1 } else { self.layout.lanes }), &args)
        };
        parts.into_iter().map(compute).collect()
    }

    /// Runs an instruction as it is, for each lane that is on.
    fn one_by_one(&mut self, value: Value) -> Args {
        let inst = &self.source[value];
        self.lane_by_lane(value, |out, args| out.inst(inst.op, inst.ty, args))
    }

    /// Runs `scalar` on the operands of `value` in each lane that is on, and gathers the results if they are used.
    fn lane_by_lane(&mut self, value: Value, scalar: impl Fn(&mut Output, &[Value]) -> Value) -> Args {
        let (inst, lanes) = (&self.source[value], self.layout.lanes);
        let result = if self.uses[value] > 0 { inst.ty } else { weft_ir::Type::VOID };
        let mut results = Args::new();
        for part in self.parts() {
            let args: Args = inst.args.iter().map(|&arg| self.narrowest(arg, part)).collect();
            if lanes == 1 {
                results.push(scalar(self.out, &args));
                continue;
            }
            results.extend(self.out.for_each_lane(lanes, self.mask_of(part), result, |out, lane| {
                let args: Args = args.iter().map(|&arg| out.extract_at(arg, lane)).collect();
                scalar(out, &args)
            }));
        }
        results
    }
}
