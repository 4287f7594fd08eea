//! For kernels that run one work-item at a time, runs the rounds of an inner loop across lanes instead.
//!
//! A suitable loop is copied into a function whose lanes take turns at the rounds, which the vectoriser then treats
//! as it would work-items. The loop itself runs the rounds that are left, at least one, so its results stay as they are.

use rustc_hash::FxHashMap;
use weft_ir::loops::LoopId;
use weft_ir::{
    Args, BinaryOp, Block, Builder, CastOp, Edge, EntitySet, Flags, FuncId, Function, Inst, IntCond, Linkage, Op,
    Terminator, Type, Value,
};
use weft_opt::analysis::alias::{Aliases, Location, Object};
use weft_opt::analysis::inductions::Induction;
use weft_opt::analysis::structure::{Structure, uses};

use super::{Input, Unit};
use crate::analysis::order::Order;
use crate::analysis::shape::{Layout, Shape};
use crate::analysis::{Analysis, Mode, Seeds};
use crate::emit::output::identity;

/// How a function that stands for a loop is run: with its last own parameter the lane's number, and each result
/// combined across lanes.
#[derive(Clone)]
pub struct Across {
    pub lanes: u16,
    pub combine: Vec<BinaryOp>,
}

impl Across {
    pub fn shapes(&self, function: &Function) -> Vec<Shape> {
        let mut shapes = vec![Shape::UNIFORM; function.params().len()];
        let lane = shapes.len() - 2;
        shapes[lane] = Shape { lane: Some(1), small: true, ..Shape::UNIFORM };
        shapes
    }
}

/// What a loop carries from one round to the next.
#[derive(Clone, Copy)]
enum Carried {
    /// Grows by this constant.
    Induction(i64),
    /// Takes in a value in each round, and is not otherwise looked at. The order does not matter.
    Reduction(BinaryOp),
}

/// A loop that goes on while an induction, plus `ahead`, stands in `cond` to a bound.
struct Counted {
    blocks: Vec<Block>,
    preheader: Block,
    latch: Block,
    carried: Vec<Carried>,
    counter: usize,
    ahead: i64,
    cond: IntCond,
    bound: Value,
}

/// Moves the suitable loops of `kernel` into new units, whose ids count up from `first`.
pub fn outline(kernel: &mut Unit, first: usize, register_bits: u32, small_objects: bool) -> Vec<(FuncId, Unit)> {
    kernel.canonicalise();
    let structure = Structure::new(&kernel.function);
    let aliases = Aliases::new(&kernel.function, &structure.cfg, false);
    let found: Vec<_> = structure.loops.all.keys().filter_map(|id| counted(&kernel.function, &structure, id)).collect();
    let mut units = Vec::new();
    for counted in found {
        let function = &kernel.function;
        let insts = || counted.blocks.iter().flat_map(|&block| function[block].insts.iter().copied());
        let accesses: Vec<_> = insts().filter_map(|value| Some((value, aliases.location(function, value)?))).collect();
        let Some(narrowest) = accesses.iter().filter_map(|(_, location)| location.size).min() else { continue };
        let lanes = (register_bits / 8 / narrowest.clamp(2, 4)) as u16;
        let (mut unit, outside, copies) = copy(function, &counted, lanes);
        mark_lone_pointers(&mut unit.function, &[&outside[..], &function[counted.blocks[0]].params].concat(), &aliases);
        if are_independent(function, &unit, &copies, &accesses, &aliases, small_objects) {
            let id = weft_ir::EntityRef::new(first + units.len());
            call(kernel, &counted, id, &unit, outside);
            units.push((id, unit));
        }
    }
    units
}

fn counted(function: &Function, structure: &Structure, id: LoopId) -> Option<Counted> {
    const MOST_INSTRUCTIONS: usize = 400;
    let data = &structure.loops.all[id];
    let (blocks, latch, header) = (data.blocks.clone(), data.latches[0], &function[data.header]);
    let insts: Vec<Value> = blocks.iter().flat_map(|&block| function[block].insts.iter().copied()).collect();
    let plain = |&value: &Value| match function[value].op {
        Op::Load(memory) | Op::Store(memory) => !memory.volatile,
        op => op.is_pure(),
    };
    let innermost = blocks.iter().all(|&block| structure.loops.innermost(block) == Some(id));
    let Terminator::Branch(condition, edges) = &function[latch].terminator else { return None };
    if !innermost
        || insts.len() > MOST_INSTRUCTIONS
        || !insts.iter().all(plain)
        || structure.exits(function, id).len() != 1
    {
        return None;
    }
    let back = edges
        .iter()
        .position(|edge| edge.to == data.header)
        .filter(|_| edges.iter().any(|edge| !blocks.contains(&edge.to)))?;
    let inductions: Vec<_> = Induction::all(function, data).collect();
    let step = |param| inductions.iter().find(|induction| induction.param == param)?.constant_step(function);
    let kind = |(&param, &next): (&Value, &Value)| match step(param).or((next == param).then_some(0)) {
        Some(step) => (step.unsigned_abs() < 1 << 20).then_some(Carried::Induction(step)),
        None => reduction(function, &blocks, latch, param, next).map(Carried::Reduction),
    };
    let carried: Vec<_> = header.params.iter().zip(&edges[back].args).map(kind).collect::<Option<_>>()?;

    let Op::ICmp(cond) = function[*condition].op else { return None };
    let cond = if back == 0 { cond } else { cond.negated() };
    let inside = |value| insts.contains(&value) || blocks.iter().any(|&block| function[block].params.contains(&value));
    let (a, b) = (function[*condition].args[0], function[*condition].args[1]);
    let (tested, bound, cond) = if inside(a) { (a, b, cond) } else { (b, a, cond.swapped()) };
    let rises = |at: usize| matches!(carried[at], Carried::Induction(step) if step > 0);
    let (base, ahead) = match (function[tested].op, &function[tested].args[..]) {
        (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[base, by]) => (base, function[by].ty.signed(function.as_const(by)?)),
        _ => (tested, 0),
    };
    let counter = header.params.iter().position(|&param| param == base).filter(|&at| rises(at))?;
    let upwards = matches!(cond, IntCond::Ne | IntCond::SLt | IntCond::SLe | IntCond::ULt | IntCond::ULe);
    let preheader = structure.preheader(id);
    (upwards && !inside(bound)).then_some(Counted { blocks, preheader, latch, carried, counter, ahead, cond, bound })
}

/// The integer operation that leads from `param` to `next`, if nothing else in the loop sees the running value.
fn reduction(function: &Function, blocks: &[Block], latch: Block, param: Value, next: Value) -> Option<BinaryOp> {
    use BinaryOp::*;
    let (mut running, mut found) = (vec![param], None);
    for &block in blocks {
        for &value in &function[block].insts {
            let inst = &function[value];
            let seen: Args = inst.args.iter().copied().filter(|arg| running.contains(arg)).collect();
            match (inst.op, &seen[..]) {
                (_, []) => continue,
                (Op::Select, [_, _]) if !running.contains(&inst.args[0]) => {}
                (Op::Binary(op @ (Add | And | Or | Xor | UMin | UMax | SMin | SMax)), [_])
                    if *found.get_or_insert(op) == op => {}
                _ => return None,
            }
            running.push(value);
        }
        let passed = function[block]
            .terminator
            .edges()
            .iter()
            .filter(|edge| blocks.contains(&edge.to))
            .flat_map(|edge| &edge.args);
        if passed.filter(|arg| running.contains(arg)).count() != usize::from(block == latch) {
            return None;
        }
    }
    found.filter(|_| running.contains(&next) && function[param].ty.is_int())
}

/// Copies of a loop's body in another function.
struct Copier<'a> {
    source: &'a Function,
    counted: &'a Counted,
    function: Function,
    /// The values from outside the loop, each with the parameter that stands for it.
    outside: Vec<Value>,
    inputs: FxHashMap<Value, Value>,
}

/// One copy. Its latch has yet to be ended.
struct Round {
    head: Block,
    latch: Block,
    /// What the next round would get.
    next: Args,
    copies: FxHashMap<Value, Value>,
}

impl Copier<'_> {
    fn round(&mut self) -> Round {
        let Self { source, counted, function, outside, inputs } = self;
        let blocks: FxHashMap<Block, Block> =
            counted.blocks.iter().map(|&block| (block, function.add_block())).collect();
        let mut copies = FxHashMap::default();
        for &block in &counted.blocks {
            copies.extend(
                source[block].params.iter().map(|&param| (param, function.add_param(blocks[&block], source[param].ty))),
            );
            for value in uses(source, block).filter(|value| !source[block].insts.contains(value)) {
                let input = || match &source[value] {
                    inst if inst.op.is_constant() => function.constant(inst.op, inst.ty),
                    inst => {
                        outside.push(value);
                        function.add_param(Function::ENTRY, inst.ty)
                    }
                };
                copies.entry(value).or_insert_with(|| *inputs.entry(value).or_insert_with(input));
            }
            for &value in &source[block].insts {
                let args = source[value].args.iter().map(|arg| copies[arg]).collect();
                copies.insert(value, function.append(blocks[&block], Inst { args, ..source[value].clone() }));
            }
            let mut terminator = source[block].terminator.clone();
            terminator.uses_mut().for_each(|value| *value = copies[value]);
            terminator
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.to = blocks.get(&edge.to).copied().unwrap_or(Function::ENTRY));
            function[blocks[&block]].terminator = terminator;
        }
        let (head, latch) = (blocks[&counted.blocks[0]], blocks[&counted.latch]);
        let back = function[latch].terminator.edges().iter().find(|edge| edge.to == head).expect("a back edge");
        Round { head, latch, next: back.args.clone(), copies }
    }
}

/// The loop as a function of the values that it takes from outside, its inductions' starts, the number of rounds, and
/// the lane. Also gives those outside values, and a copy of each value.
fn copy(source: &Function, counted: &Counted, lanes: u16) -> (Unit, Vec<Value>, FxHashMap<Value, Value>) {
    let types: Vec<Type> = source[counted.blocks[0]].params.iter().map(|&param| source[param].ty).collect();
    let returns: Vec<_> = reductions(counted).map(|(at, _)| types[at]).collect();
    let function = Function::new("loop", Linkage::Internal, &[], &returns);
    let mut copier = Copier { source, counted, function, outside: Vec::new(), inputs: FxHashMap::default() };
    // Whole vectors of rounds repeat the first copy, and the rounds that are over run the second under a mask.
    let (Round { head, latch, mut next, copies }, last) = (copier.round(), copier.round());
    let Copier { mut function, outside, .. } = copier;

    let [over, exit] = [(); 2].map(|()| function.add_block());
    let [starts, reached, results] = [(Function::ENTRY, &types), (over, &types), (exit, &returns)]
        .map(|(block, types)| types.iter().map(|&ty| function.add_param(block, ty)).collect::<Args>());
    let [rounds, lane] = [(); 2].map(|()| function.add_param(Function::ENTRY, Type::I64));
    let left = function.add_param(head, Type::I64);
    let (mut build, mut first) = (Builder::new(&mut function, Function::ENTRY), Args::new());
    for (at, &carried) in counted.carried.iter().enumerate() {
        match carried {
            Carried::Induction(step) => {
                build.block = Function::ENTRY;
                first.push(advanced(&mut build, starts[at], lane, step));
                build.block = latch;
                let (now, all) = (build.function[head].params[at], build.int(Type::I64, lanes.into()));
                next[at] = advanced(&mut build, now, all, step);
            }
            Carried::Reduction(op) => first.push(build.function.bits(types[at], identity(op, types[at]))),
        }
    }
    build.block = Function::ENTRY;
    let vectors = build.binary_with(BinaryOp::LShr, rounds, lanes.ilog2().into());
    build.block = latch;
    let left = build.binary_with(BinaryOp::Add, left, -1);
    for (block, values, left) in [(Function::ENTRY, first, vectors), (latch, next, left)] {
        build.block = block;
        let more = build.icmp_with(IntCond::Ne, left, 0);
        build.branch(more, Edge::new(head, &[&values[..], &[left]].concat()), Edge::new(over, &values));
    }
    let leave = |values: &Args| Edge { to: exit, args: reductions(counted).map(|(at, _)| values[at]).collect() };
    build.block = over;
    let rest = build.binary_with(BinaryOp::And, rounds, i64::from(lanes) - 1);
    let [lane, rest] = [lane, rest].map(|count| build.cast(CastOp::Trunc, count, Type::I32));
    let has_one = build.icmp(IntCond::SLt, lane, rest);
    build.branch(has_one, Edge::new(last.head, &reached), leave(&reached));
    build.block = last.latch;
    build.jump(leave(&last.next));
    build.block = exit;
    build.ret(&results);

    let mut unit = Unit::new(function, Vec::new());
    unit.across = Some(Across { lanes, combine: reductions(counted).map(|(_, op)| op).collect() });
    unit.input(Input::PRIVATE);
    unit.canonicalise();
    (unit, outside, copies)
}

/// Passes on which of the `arguments` for the first parameters of `function` are the only ones to point into a buffer.
fn mark_lone_pointers(function: &mut Function, arguments: &[Value], aliases: &Aliases) {
    let pointers = function.params().iter().zip(arguments).filter(|&(&param, _)| function[param].ty.is_ptr());
    let objects: Vec<_> = pointers.map(|(&param, &argument)| (param, aliases.object(argument))).collect();
    for &(param, object) in &objects {
        let sharing = objects.iter().filter(|&&(_, other)| other == object || other == Object::Unknown);
        if matches!(object, Object::Param { alone: true, .. }) && sharing.count() == 1 {
            function[param].flags |= Flags::NO_ALIAS;
        }
    }
}

fn reductions(counted: &Counted) -> impl Iterator<Item = (usize, BinaryOp)> + '_ {
    counted.carried.iter().enumerate().filter_map(|(at, carried)| match *carried {
        Carried::Reduction(op) => Some((at, op)),
        Carried::Induction(_) => None,
    })
}

/// An integer or pointer after so many `steps`, an `i64`.
fn advanced(build: &mut Builder, value: Value, steps: Value, step: i64) -> Value {
    let (distance, ty) = (build.binary_with(BinaryOp::Mul, steps, step), build.ty(value));
    if ty.is_ptr() {
        return build.ptr_add(value, distance);
    }
    let distance = build.cast(CastOp::Trunc, distance, ty);
    build.binary(BinaryOp::Add, value, distance)
}

/// Whether no round touches what another writes, and most accesses are regular enough to gain.
fn are_independent(
    source: &Function,
    unit: &Unit,
    copies: &FxHashMap<Value, Value>,
    accesses: &[(Value, Location)],
    aliases: &Aliases,
    small_objects: bool,
) -> bool {
    let (function, across) = (&unit.function, unit.across.as_ref().expect("a loop's unit"));
    let (layout, params) = (Layout::vector(across.lanes), across.shapes(function));
    let seeds = Seeds {
        layout,
        params: &params,
        hints: &unit.hints,
        coherent: None,
        pure: &EntitySet::new(),
        mode: Mode::Lockstep,
    };
    let analysis = Analysis::new(function, &Order::new(function), &seeds);
    let step = |access: Value| {
        let pointer = function[copies[&access]].args[0];
        if small_objects { analysis.address_shape(function, pointer) } else { analysis.shape(pointer) }.lane
    };
    let stays_in_its_round = |store: Value, a: &Location, b: &Location| {
        let end = |location: &Location| location.offset + i64::from(location.size.unwrap_or(0));
        a.base == b.base
            && step(store).is_some_and(|step| end(a).max(end(b)) - a.offset.min(b.offset) <= step.saturating_abs())
    };
    let mut stores = accesses.iter().filter(|(value, _)| source[*value].ty.is_void());
    let near = accesses.iter().filter(|&&(access, _)| step(access).is_some_and(|step| step.unsigned_abs() <= 64));
    2 * near.count() >= accesses.len()
        && stores.all(|(store, a)| {
            accesses.iter().all(|(_, b)| !aliases.may_share_object(a, b) || stays_in_its_round(*store, a, b))
        })
}

/// Runs as many rounds as are sure to have another round after them, before the loop starts.
fn call(kernel: &mut Unit, counted: &Counted, id: FuncId, unit: &Unit, mut args: Vec<Value>) {
    let (private, lanes) = (kernel.input(Input::PRIVATE), unit.across.as_ref().expect("a loop's unit").lanes);
    let mut build = Builder::new(&mut kernel.function, counted.preheader);
    let entry = build.function[counted.preheader].terminator.edges()[0].clone();
    let Carried::Induction(step) = counted.carried[counted.counter] else {
        unreachable!("the counter is an induction")
    };
    let one = build.int(Type::I64, 1);
    let tested = advanced(&mut build, entry.args[counted.counter], one, counted.ahead);
    let goes_on = build.icmp(counted.cond, tested, counted.bound);
    let [tested, bound] =
        [tested, counted.bound].map(|value| build.cast(CastOp::Bitcast, value, build.ty(value).as_int()));
    let distance = build.binary(BinaryOp::Sub, bound, tested);
    let distance = build.cast(CastOp::ZExt, distance, Type::I64);
    let rounds = build.binary_with(BinaryOp::UDiv, distance, step);
    let some = build.icmp_with(IntCond::UGe, rounds, i64::from(lanes).min(8));
    let (worth_it, wide) = (build.binary(BinaryOp::And, goes_on, some), build.function.add_block());
    build.branch(worth_it, wide, entry.clone());

    build.block = wide;
    args.extend(entry.args.iter().copied().chain([rounds, build.int(Type::I64, 0), private]));
    let mut totals = build.call(id, &args, &unit.function.returns).into_iter();
    let onward = |(&start, &carried): (&Value, &Carried)| match carried {
        Carried::Induction(step) => advanced(&mut build, start, rounds, step),
        Carried::Reduction(op) => build.binary(op, start, totals.next().expect("a result for each reduction")),
    };
    let onward: Args = entry.args.iter().zip(&counted.carried).map(onward).collect();
    build.jump(Edge::new(entry.to, &onward));
}
