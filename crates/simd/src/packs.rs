//! For code that runs one work-item at a time, packs like operations on neighbouring elements into vectors.
//!
//! This gives `float4` and its kin their registers back. A pack grows from consecutive stores, or from values that a loop
//! carries, towards their operands. Its vector stands after its last member, and the scalars that it leaves unused die.

use rustc_hash::FxHashMap;
use weft_ir::{Args, Block, Function, Inst, Memory, Op, SecondaryMap, Type, Value};
use weft_opt::analysis::alias::split_offset;
use weft_opt::analysis::structure::{Homes, Structure, homes, uses};

use crate::analysis::likeness::{is_lanewise, operand_tuples};
use crate::emit::runs;

const MOST_LANES: usize = 16;
/// Bounds the time spent on one seed.
const MOST_PACKS: usize = 128;

/// Leaves the function for [`weft_opt::clean_up`] if it says that anything was packed.
pub fn pack(function: &mut Function) -> bool {
    let structure = Structure::new(function);
    let mut packer = Packer::new(function, &structure);
    let stores = structure.cfg.order().iter().flat_map(|&block| store_runs(packer.function, block));
    let carried = structure.loops.all.values().flat_map(|data| like_params(packer.function, data.header));
    for seed in stores.chain(carried).collect::<Vec<_>>() {
        let mut tree = Tree::default();
        if packer.grow(&mut tree, seed).is_some() && packer.gain(&tree) > 0.0 {
            packer.commit(&tree);
        }
    }
    packer.finish()
}

/// The stores to consecutive elements that no other access comes between.
fn store_runs(function: &Function, block: Block) -> Vec<Args> {
    let place = |&value: &Value| match (function[value].op, &function[value].args[..]) {
        (Op::Store(memory), &[pointer, stored]) if !memory.volatile && !function[stored].ty.is_vector() => {
            let (base, offset) = split_offset(function, pointer);
            (Some((base, function[stored].ty)), offset, value)
        }
        _ => (None, 0, value),
    };
    let mut accesses: Vec<_> =
        function[block].insts.iter().filter(|&&inst| !function[inst].op.is_pure()).map(place).collect();
    let mut found = Vec::new();
    for together in accesses.chunk_by_mut(|a, b| a.0 == b.0) {
        let Some((_, ty)) = together[0].0 else { continue };
        together.sort_by_key(|access| access.1);
        let (offsets, size): (Vec<i64>, _) = (together.iter().map(|access| access.1).collect(), i64::from(ty.bytes()));
        let is_near = offsets.iter().all(|offset| offset.unsigned_abs() < 1 << 32);
        if is_near && offsets.windows(2).all(|pair| pair[1] - pair[0] >= size) {
            let mut stores = together.iter().map(|access| access.2);
            found.extend(runs(&offsets, size, MOST_LANES).map(|run| stores.by_ref().take(run.len()).collect::<Args>()));
        }
    }
    found.retain(|run| run.len() > 1);
    found
}

fn like_params(function: &Function, header: Block) -> Vec<Args> {
    let mut found = Vec::new();
    for mut alike in function[header].params.chunk_by(|&a, &b| function[a].ty == function[b].ty) {
        while alike.len() >= 4 {
            found.extend(alike.split_off(..1 << alike.len().min(MOST_LANES).ilog2()).map(Args::from_slice));
        }
    }
    found
}

/// Tuples that could become vectors, each with the tuples of its operands, or of its edges' arguments.
#[derive(Default)]
struct Tree {
    packs: Vec<(Args, Vec<Args>)>,
    places: FxHashMap<Args, usize>,
    members: FxHashMap<Value, usize>,
}

/// Where a value is computed in its block. Parameters come first.
#[derive(Clone, Copy, Default)]
struct Position {
    index: usize,
    /// The instructions before it that may write memory.
    effects: usize,
}

struct Packer<'a> {
    function: &'a mut Function,
    structure: &'a Structure,
    homes: Homes,
    positions: SecondaryMap<Value, Position>,
    /// How often each value is likely to be used.
    demand: SecondaryMap<Value, f64>,
    vectors: FxHashMap<Args, Value>,
    /// For each packed scalar, the index of its vector in its block, and the instruction that takes it out again.
    extracts: FxHashMap<Value, (usize, Value)>,
    /// New instructions, each with the index of the one that it follows.
    added: FxHashMap<Block, Vec<(usize, Value)>>,
    stored: Vec<Value>,
}

impl<'a> Packer<'a> {
    fn new(function: &'a mut Function, structure: &'a Structure) -> Self {
        let (positions, demand, vectors, extracts, added, stored) = Default::default();
        let homes = homes(function, structure.cfg.order());
        let mut packer = Self { function, structure, homes, positions, demand, vectors, extracts, added, stored };
        for &block in structure.cfg.order() {
            let (weight, mut effects) = (packer.weight(block), 0);
            uses(packer.function, block).for_each(|value| packer.demand[value] += weight);
            for (index, &value) in (1..).zip(&packer.function[block].insts) {
                packer.positions[value] = Position { index, effects };
                effects += packer.function[value].op.has_effect() as usize;
            }
        }
        packer
    }

    /// How often a block is likely to run.
    fn weight(&self, block: Block) -> f64 {
        8f64.powi(self.structure.loops.depth(block).min(12) as i32)
    }

    /// The edges that lead to `block`.
    fn entries(&self, block: Block) -> Vec<(Block, usize)> {
        let mut sources = self.structure.cfg.predecessors(block).to_vec();
        sources.sort_unstable();
        sources.dedup();
        let sides = |from: Block| self.function[from].terminator.successors().enumerate().map(move |to| (from, to));
        sources.into_iter().flat_map(sides).filter(|(_, to)| to.1 == block).map(|(from, to)| (from, to.0)).collect()
    }

    /// Adds `values` to the tree if one instruction can stand for them all. Gives nothing if the tree is of no use.
    fn grow(&self, tree: &mut Tree, values: Args) -> Option<()> {
        let (function, first) = (&*self.function, &self.function[values[0]]);
        if tree.packs.len() > MOST_PACKS
            || values.iter().any(|&value| function[value].ty != first.ty)
            || first.ty.is_vector()
            || first.ty.is_ptr()
        {
            return None;
        }
        if tree.places.contains_key(&values) || self.vectors.contains_key(&values) {
            return Some(());
        }
        let Some(operands) = self.operands(tree, &values) else { return Some(()) };
        tree.members.extend(values.iter().map(|&value| (value, tree.packs.len())));
        tree.places.insert(values.clone(), tree.packs.len());
        tree.packs.push((values, operands.clone()));
        operands.into_iter().try_for_each(|tuple| self.grow(tree, tuple))
    }

    fn operands(&self, tree: &Tree, values: &Args) -> Option<Vec<Args>> {
        let (function, first) = (&*self.function, &self.function[values[0]]);
        let (block, kind) = (self.homes[values[0]], std::mem::discriminant(&first.op));
        let is_free = |(at, &value): (usize, &Value)| {
            let is_taken = tree.members.contains_key(&value) || self.extracts.contains_key(&value);
            std::mem::discriminant(&function[value].op) == kind
                && self.homes[value] == block
                && !values[..at].contains(&value)
                && (!is_taken || matches!(first.op, Op::Load(_)))
        };
        if !values.iter().enumerate().all(is_free) {
            return None;
        }
        match first.op {
            Op::Store(_) => Some(vec![values.iter().map(|&store| function[store].args[1]).collect()]),
            Op::Load(_) => {
                let (base, start) = split_offset(function, first.args[0]);
                let follows = |(at, &load): (i64, &Value)| {
                    !function[load].op.has_effect()
                        && self.positions[load].effects == self.positions[values[0]].effects
                        && split_offset(function, function[load].args[0])
                            == (base, start.wrapping_add(at * i64::from(first.ty.bytes())))
                };
                (0..).zip(values).all(follows).then(Vec::new)
            }
            Op::Param if block != Function::ENTRY => {
                let place = |value: &Value| function[block].params.iter().position(|param| param == value);
                let places: Vec<usize> = values.iter().map(place).collect::<Option<_>>()?;
                let given = |(from, side): (Block, usize)| {
                    places.iter().map(|&at| function[from].terminator.edges()[side].args[at]).collect()
                };
                Some(self.entries(block).into_iter().map(given).collect())
            }
            op => (is_lanewise(op) && values.iter().all(|&value| function[value].op == op))
                .then(|| operand_tuples(function, values)),
        }
    }

    /// The instructions that a tree saves, less those that move scalars into vectors and out of them.
    fn gain(&self, tree: &Tree) -> f64 {
        let (function, mut gain, mut served) = (&*self.function, 0.0, FxHashMap::<Value, f64>::default());
        for (values, operands) in &tree.packs {
            let (block, is_param) = (self.homes[values[0]], function[values[0]].op == Op::Param);
            let users: Vec<Block> = match is_param {
                true => self.entries(block).into_iter().map(|(from, _)| from).collect(),
                false => vec![block; operands.len()],
            };
            gain += if is_param { 0.0 } else { (values.len() - 1) as f64 * self.weight(block) };
            for (tuple, user) in operands.iter().zip(users) {
                if tree.places.contains_key(tuple) {
                    tuple.iter().for_each(|&value| *served.entry(value).or_default() += self.weight(user));
                } else if !self.vectors.contains_key(tuple) {
                    let moved = if tuple.iter().all(|&value| value == tuple[0]) { &tuple[..1] } else { tuple };
                    let variable = moved.iter().filter(|&&value| !function[value].op.is_constant());
                    gain -= variable.map(|&value| self.weight(self.homes[value]).min(self.weight(user))).sum::<f64>();
                }
            }
        }
        let outside = |&value: &Value| self.demand[value] - served.get(&value).unwrap_or(&0.0);
        gain - tree.members.keys().map(|value| outside(value).min(self.weight(self.homes[*value]))).sum::<f64>()
    }

    fn commit(&mut self, tree: &Tree) {
        for (values, _) in &tree.packs {
            let (first, block) = (self.function[values[0]].clone(), self.homes[values[0]]);
            let ty = if first.ty.is_void() { first.ty } else { first.ty.with_lanes(values.len() as u16) };
            let vector = match first.op {
                Op::Param => self.function.add_param(block, ty),
                op => self.function.values.push(Inst { span: first.span, ..Inst::new(op, ty, &[]) }),
            };
            self.vectors.insert(values.clone(), vector);
        }
        for (values, operands) in &tree.packs {
            let (vector, block) = (self.vectors[values], self.homes[values[0]]);
            let index = values.iter().map(|&value| self.positions[value].index).max().unwrap_or(0);
            let first = self.function[values[0]].clone();
            if first.op == Op::Param {
                for (tuple, (from, side)) in operands.iter().zip(self.entries(block)) {
                    let given = self.vector(tuple, from, usize::MAX);
                    self.function[from].terminator.edges_mut()[side].args.push(given);
                }
            } else {
                let mut args: Args = operands.iter().map(|tuple| self.vector(tuple, block, index)).collect();
                if let Op::Load(memory) | Op::Store(memory) = &mut self.function[vector].op {
                    *memory = Memory::aligned(1);
                    args.insert(0, first.args[0]);
                }
                self.function[vector].args = args;
                self.added.entry(block).or_default().push((index, vector));
            }
            match first.op {
                Op::Store(_) => self.stored.extend(values),
                // Loading one element again costs less than taking it out.
                Op::Load(_) => {}
                _ => {
                    for (lane, &value) in (0..).zip(values) {
                        let lane = self.function.bits(Type::I32, lane);
                        let extract = self.add(block, index, Inst::new(Op::Extract, first.ty, &[vector, lane]));
                        self.extracts.insert(value, (index, extract));
                    }
                }
            }
        }
    }

    fn add(&mut self, block: Block, index: usize, inst: Inst) -> Value {
        let value = self.function.values.push(inst);
        self.added.entry(block).or_default().push((index, value));
        value
    }

    /// The pack of `values`, or else a vector that is put together after the instruction at `index` in `block`.
    fn vector(&mut self, values: &Args, block: Block, index: usize) -> Value {
        if let Some(&vector) = self.vectors.get(values) {
            return vector;
        }
        let ty = self.function[values[0]].ty.with_lanes(values.len() as u16);
        if let Some(bits) = values.iter().map(|&value| self.function.as_const(value)).collect::<Option<Vec<_>>>() {
            let list = self.function.list(&bits);
            return self.function.constant(Op::Lanes(list), ty);
        }
        let splat = self.add(block, index, Inst::new(Op::Splat, ty, &values[..1]));
        (0..).zip(values).filter(|&(_, &value)| value != values[0]).fold(splat, |vector, (lane, &value)| {
            let lane = self.function.bits(Type::I32, lane);
            self.add(block, index, Inst::new(Op::Insert, ty, &[vector, value, lane]))
        })
    }

    /// Puts the new instructions in their places, and has later users of a packed scalar take it from its vector.
    fn finish(mut self) -> bool {
        self.stored.sort_unstable();
        for &block in self.structure.cfg.order().iter().filter(|_| !self.vectors.is_empty()) {
            let mut insts: Vec<_> = (1..).zip(std::mem::take(&mut self.function[block].insts)).collect();
            insts.retain(|(_, value)| self.stored.binary_search(value).is_err());
            insts.extend(self.added.remove(&block).unwrap_or_default());
            insts.sort_by_key(|&(index, _)| index);
            let redirect = |arg: &mut Value, index: usize| match self.extracts.get(arg) {
                Some(&(ready, extract)) if self.homes[*arg] != block || ready < index => *arg = extract,
                _ => {}
            };
            for &(index, value) in &insts {
                self.function[value].args.iter_mut().for_each(|arg| redirect(arg, index));
            }
            self.function[block].terminator.uses_mut().for_each(|arg| redirect(arg, usize::MAX));
            self.function[block].insts = insts.into_iter().map(|(_, value)| value).collect();
        }
        !self.vectors.is_empty()
    }
}
