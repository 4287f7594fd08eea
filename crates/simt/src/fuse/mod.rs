//! Makes one thread run several work-items.
//!
//! Their instructions are interleaved, and what they have in common is done once. Where they may go different ways,
//! each in turn runs a copy of its own until they meet again. If they mostly agree, as at the edge of an image or the
//! end of a loop over a buffer, that happens only when they do not.

mod sharing;

use rustc_hash::FxHashMap;
pub use sharing::Sharing;
use sharing::{Region, Shape};
use weft_ir::cfg::Cfg;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{
    Args, BinaryOp, Block, Builder, Edge, EntitySet, Function, Inst, Module, Op, SecondaryMap, Slot, Space, Terminator,
    Value,
};
use weft_opt::analysis::structure::{Homes, Structure, homes};

use crate::Input;
use crate::alignment::Zeros;

/// The most instructions in the result.
const LARGEST: usize = 40_000;

/// A work-item's place among those of its thread.
type Item = [u32; 2];

/// The parameters that number a thread's work-items along each axis.
pub fn item_numbers(function: &Function, inputs: &[Input]) -> [Option<Value>; 2] {
    [0, 1].map(|axis| Some(function.params()[inputs.iter().position(|&input| input == Input::Item(axis))?]))
}

/// The kernel's function for `counts` work-items, which its [`Input::Item`] parameters number, unless a barrier is in
/// the way or it grows too large. `zeros` are those of its parameters.
pub fn fuse(
    module: &Module,
    inputs: &[Input],
    zeros: &[u32],
    counts: [u32; 2],
    small_objects: bool,
) -> Option<Function> {
    let source = &module.functions[module.kernels[0].function];
    let structure = Structure::new(source);
    let cfg = &structure.cfg;
    let numbers = item_numbers(source, inputs);
    let zeros = Zeros::new(source, cfg, &module.globals, zeros);
    let sharing = Sharing::new(source, cfg, &zeros, numbers, counts)?;
    let has_barrier = |&block: &Block| source[block].insts.iter().any(|&value| source[value].op.is_convergent());
    if sharing.regions.values().flat_map(|region| &region.blocks).any(has_barrier) {
        return None;
    }

    let mut function = Function::new(&source.name, source.linkage, &source.param_types(), &[]);
    for (index, &param) in source.params().iter().enumerate() {
        let new = function.params()[index];
        function[new].flags = source[param].flags;
    }
    let mut fuser = Fuser {
        source,
        structure: &structure,
        homes: homes(source, cfg.order()),
        untouched: if cfg.order().iter().any(has_barrier) { EntitySet::new() } else { untouched_blocks(source, cfg) },
        sharing: &sharing,
        items: (0..counts[1]).flat_map(|y| (0..counts[0]).map(move |x| [x, y])).collect(),
        numbers,
        small_objects,
        function,
        variables: Variables::default(),
        together: FxHashMap::default(),
        blocks: SecondaryMap::new(),
        pending: vec![(Function::ENTRY, Function::ENTRY)],
        slots: FxHashMap::default(),
        restart: None,
    };
    while let Some((old, block)) = fuser.pending.pop() {
        fuser.block(old, block);
        if fuser.function.values.len() > LARGEST {
            return None;
        }
    }
    let Fuser { mut function, variables, .. } = fuser;
    variables.finish(&mut function);
    Some(function)
}

/// The blocks at whose end nothing can have happened yet that others would see.
fn untouched_blocks(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let shows = |&value: &Value| match &function[value] {
        Inst { op: Op::Store(_), args, .. } => function[args[0]].ty.space() != Some(Space::Private),
        inst => inst.op.has_effect(),
    };
    let mut pending: Vec<Block> =
        cfg.order().iter().copied().filter(|&it| function[it].insts.iter().any(shows)).collect();
    let mut untouched = EntitySet::new();
    untouched.extend(cfg.order().iter().copied());
    while let Some(block) = pending.pop() {
        if untouched.remove(block) {
            pending.extend(function[block].terminator.successors());
        }
    }
    untouched
}

struct Fuser<'a> {
    source: &'a Function,
    structure: &'a Structure,
    homes: Homes,
    untouched: EntitySet<Block>,
    sharing: &'a Sharing<'a>,
    items: Vec<Item>,
    numbers: [Option<Value>; 2],
    small_objects: bool,

    function: Function,
    variables: Variables,
    /// What each value is for each work-item while they run together. Those that share it use the first one's.
    together: FxHashMap<(Value, Item), Variable>,
    /// The copy of each block that they run together.
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Those that are yet to be filled.
    pending: Vec<(Block, Block)>,
    slots: FxHashMap<(Slot, Item), Slot>,
    /// A loop that runs each work-item from the kernel's start.
    restart: Option<Block>,
}

/// One work-item on its own.
struct Alone {
    item: Item,
    /// What it computes itself.
    own: FxHashMap<Value, Variable>,
    /// What it brings to each parameter of the join. In a loop, it also reads what they were before.
    brought: Vec<Variable>,
}

impl Fuser<'_> {
    /// The first work-item that has the same value, where `is_same` says along which axes that is so.
    fn first(item: Item, is_same: impl Fn(usize) -> bool) -> Item {
        [0, 1].map(|axis| if is_same(axis) { 0 } else { item[axis] })
    }

    fn owner(&self, value: Value, item: Item) -> Item {
        Self::first(item, |axis| self.sharing.of(value).is_shared_along(axis))
    }

    /// The first work-item whose value this one's is a constant away from, and that constant.
    fn leader(shape: Shape, item: Item, may_wrap: bool) -> (Item, i64) {
        let steps = shape.steps.map(|step| step.filter(|step| step.exact || may_wrap));
        let distance = |axis: usize| steps[axis].map_or(0, |step| step.by.wrapping_mul(item[axis].into()));
        (Self::first(item, |axis| steps[axis].is_some()), distance(0).wrapping_add(distance(1)))
    }

    /// Only leaders pass a block parameter, so that a loop keeps one counter and shows the distances.
    fn param_leader(&self, param: Value, item: Item) -> (Item, i64) {
        Self::leader(self.sharing.of(param), item, self.source[param].ty.bits() <= 32)
    }

    fn declare(&mut self, value: Value) -> Variable {
        let initial = self.function.undef(self.source[value].ty);
        self.variables.declare(initial)
    }

    fn variable(&mut self, value: Value, item: Item) -> Variable {
        let key = (value, self.owner(value, item));
        if !self.together.contains_key(&key) {
            let variable = self.declare(value);
            self.together.insert(key, variable);
        }
        self.together[&key]
    }

    fn write(&mut self, block: Block, value: Value, item: Item, new: Value) {
        let variable = self.variable(value, item);
        self.variables.write(block, variable, new);
    }

    fn read(&mut self, block: Block, value: Value, item: Item) -> Value {
        let (source, inst) = (self.source, &self.source[value]);
        if let Op::Slot(slot) = inst.op {
            let own =
                *self.slots.entry((slot, item)).or_insert_with(|| self.function.slots.push(source.slots[slot].clone()));
            return self.function.slot_address(own);
        } else if inst.op.is_constant() {
            return self.function.constant(inst.op, inst.ty);
        } else if let Some(axis) = self.numbers.iter().position(|&number| number == Some(value)) {
            return self.function.bits(inst.ty, item[axis].into());
        } else if inst.op == Op::Param && self.homes[value] == Function::ENTRY {
            let index = source.params().iter().position(|&param| param == value).expect("it is the function's");
            return self.function.params()[index];
        }
        let variable = self.variable(value, item);
        self.variables.read(&mut self.function, block, variable)
    }

    fn add_block(&mut self, cold: bool) -> Block {
        let block = self.function.add_block();
        self.function[block].cold = cold;
        block
    }

    fn at(&mut self, block: Block) -> Builder<'_> {
        Builder::new(&mut self.function, block)
    }

    fn block(&mut self, old: Block, block: Block) {
        let (source, items) = (self.source, self.items.clone());
        for &param in source[old].params.iter().filter(|_| old != Function::ENTRY) {
            for &item in &items {
                let (leader, distance) = self.param_leader(param, item);
                if leader != item && self.owner(param, item) == item {
                    let first = self.read(block, param, leader);
                    let own = match source[param].ty.is_ptr() {
                        true => self.at(block).ptr_offset(first, distance),
                        false => self.at(block).binary_with(BinaryOp::Add, first, distance),
                    };
                    self.write(block, param, item, own);
                }
            }
        }
        // A call stays together with its results.
        for run in source[old].insts.chunk_by(|_, &next| matches!(source[next].op, Op::Result(_))) {
            for &item in &items {
                if self.owner(run[0], item) == item {
                    run.iter().for_each(|&value| self.instruction(block, value, item));
                }
            }
        }
        self.function[block].span = source[old].span;
        self.function[block].terminator = match &source[old].terminator {
            Terminator::Jump(edge) => Terminator::Jump(self.edge(edge).into()),
            Terminator::Branch(condition, edges) => match self.sharing.regions.get(&old) {
                Some(region) => return self.part(old, block, *condition, edges, region),
                None => Terminator::Branch(
                    self.read(block, *condition, [0, 0]),
                    edges.each_ref().map(|it| self.edge(it).into()),
                ),
            },
            end => end.clone(),
        };
    }

    fn instruction(&mut self, block: Block, value: Value, item: Item) {
        let inst = &self.source[value];
        let mut args: Args = inst.args.iter().map(|&arg| self.read(block, arg, item)).collect();
        if matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            // All the addresses are used, so in a small object they cannot be 2^32 further apart than their steps say.
            let is_small = self.small_objects || self.source[inst.args[0]].ty.space() == Some(Space::Local);
            let shape = self.sharing.of(inst.args[0]);
            let is_near = shape.steps.iter().flatten().all(|step| step.by.unsigned_abs() < 1 << 24);
            let (leader, distance) = Self::leader(shape, item, is_small && is_near);
            let first = self.read(block, inst.args[0], leader);
            args[0] = self.at(block).ptr_offset(first, distance);
        }
        let new = self.function.append(block, Inst { args, ..inst.clone() });
        self.write(block, value, item, new);
    }

    /// The copy of a block that all work-items run together.
    fn target(&mut self, old: Block) -> Block {
        let block = self.blocks[old].unwrap_or_else(|| {
            let block = self.add_block(self.source[old].cold);
            self.pending.push_mut((old, block)).1
        });
        *self.blocks[old].insert(block)
    }

    /// A new block that takes all work-items along an edge.
    fn edge(&mut self, edge: &Edge) -> Block {
        let (block, mut passed) = (self.add_block(self.source[edge.to].cold), Vec::new());
        for (&param, &arg) in self.source[edge.to].params.iter().zip(&edge.args) {
            for item in self.items.clone() {
                if self.param_leader(param, item).0 == item {
                    passed.push((param, item, self.read(block, arg, item)));
                }
            }
        }
        passed.into_iter().for_each(|(param, item, new)| self.write(block, param, item, new));
        let target = self.target(edge.to);
        self.at(block).jump(target);
        block
    }

    /// Ends `block` with a branch on which the work-items may disagree.
    fn part(&mut self, old: Block, mut block: Block, condition: Value, edges: &[Edge; 2], region: &Region) {
        let (source, items) = (self.source, self.items.clone());
        let mut insts = region.blocks.iter().flat_map(|&inside| &source[inside].insts);
        let gains = insts.any(|&value| matches!(source[value].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)))
            || region.blocks.iter().any(|&inside| self.structure.loops.headed_by(inside).is_some());
        let is_coherent = gains && self.sharing.of(condition).from_ids;
        let is_rare = edges.each_ref().map(|edge| source[edge.to].cold && !source[old].cold);
        let mut agree = false;
        for side in (0..2).filter(|&side| !is_rare[side] && (is_coherent || is_rare[1 - side])) {
            let conditions: Vec<Value> = items.iter().map(|&item| self.read(block, condition, item)).collect();
            let op = [BinaryOp::And, BinaryOp::Or][side];
            let combined =
                conditions.into_iter().reduce(|a, b| self.at(block).binary(op, a, b)).expect("there are some");
            let mut ways = [self.edge(&edges[side]), self.add_block(false)];
            let rest = ways[1];
            ways.rotate_left(side);
            self.at(block).branch(combined, ways[0], ways[1]);
            (block, agree) = (rest, true);
        }
        let join = &source[region.join];
        if agree && self.untouched.contains(old) && join.insts.is_empty() && join.terminator.edges().is_empty() {
            let restart = self.restart();
            return self.at(block).jump(restart);
        }

        // What one work-item leaves behind must not reach the next, so it waits until all are through.
        let mut results = Vec::new();
        for item in items {
            let (mut alone, after) = (self.alone(item, &region.blocks), self.add_block(source[old].cold));
            for &inside in region.blocks.iter().filter(|&&inside| self.structure.dominators.dominates(inside, old)) {
                for &value in
                    source[inside].params.iter().chain(&source[inside].insts).filter(|&&it| !source[it].ty.is_void())
                {
                    let so_far = self.read(block, value, item);
                    self.variables.write(block, alone.own[&value], so_far);
                }
            }
            alone.brought = join.params.iter().map(|&param| self.declare(param)).collect();
            let copies = self.copy(&alone, &region.blocks, Some((region.join, after)));
            self.terminate(&alone, old, block, &copies, Some(region.join));
            for (&param, &brought) in join.params.iter().zip(&alone.brought) {
                if self.param_leader(param, item).0 == item {
                    results.push((param, item, brought));
                }
            }
            results.extend(region.leaving.iter().map(|&value| (value, item, alone.own[&value])));
            block = after;
        }
        for (value, item, variable) in results {
            let result = self.variables.read(&mut self.function, block, variable);
            self.write(block, value, item, result);
        }
        let target = self.target(region.join);
        self.at(block).jump(target);
    }

    fn alone(&mut self, item: Item, blocks: &[Block]) -> Alone {
        let source = self.source;
        let params = blocks.iter().filter(|&&block| block != Function::ENTRY).flat_map(|&block| &source[block].params);
        let values = params.chain(blocks.iter().flat_map(|&block| &source[block].insts));
        Alone { item, own: values.map(|&value| (value, self.declare(value))).collect(), brought: Vec::new() }
    }

    fn read_alone(&mut self, alone: &Alone, block: Block, value: Value) -> Value {
        match alone.own.get(&value) {
            Some(&variable) => self.variables.read(&mut self.function, block, variable),
            None => self.read(block, value, alone.item),
        }
    }

    /// Copies blocks for one work-item. Edges to the first block of `exit` lead to the second.
    fn copy(&mut self, alone: &Alone, blocks: &[Block], exit: Option<(Block, Block)>) -> FxHashMap<Block, Block> {
        let source = self.source;
        let copies: FxHashMap<Block, Block> =
            blocks.iter().map(|&old| (old, self.add_block(source[old].cold))).chain(exit).collect();
        for &old in blocks {
            let block = copies[&old];
            for &value in &source[old].insts {
                let args = source[value].args.iter().map(|&arg| self.read_alone(alone, block, arg)).collect();
                let new = self.function.append(block, Inst { args, ..source[value].clone() });
                self.variables.write(block, alone.own[&value], new);
            }
            self.terminate(alone, old, block, &copies, exit.map(|(join, _)| join));
        }
        copies
    }

    fn terminate(
        &mut self,
        alone: &Alone,
        old: Block,
        block: Block,
        copies: &FxHashMap<Block, Block>,
        join: Option<Block>,
    ) {
        let source = self.source;
        let mut terminator = source[old].terminator.clone();
        for edge in terminator.edges_mut() {
            let between = self.add_block(source[edge.to].cold);
            let args: Args = edge.args.iter().map(|&arg| self.read_alone(alone, between, arg)).collect();
            for (index, (param, arg)) in source[edge.to].params.iter().zip(args).enumerate() {
                let variable = if Some(edge.to) == join { alone.brought[index] } else { alone.own[param] };
                self.variables.write(between, variable, arg);
            }
            self.at(between).jump(copies[&edge.to]);
            *edge = between.into();
        }
        if let Terminator::Branch(condition, _) = &mut terminator {
            *condition = self.read_alone(alone, block, *condition);
        }
        self.function[block].terminator = terminator;
    }

    fn restart(&mut self) -> Block {
        if let Some(start) = self.restart {
            return start;
        }
        let (order, start) = (self.structure.cfg.order(), self.add_block(true));
        let (head, after) = (self.add_block(true), self.add_block(true));
        let (mut alone, width) = (self.alone([0, 0], order), self.items[self.items.len() - 1][0] + 1);
        let (count, ty) = (self.items.len() as i64, weft_ir::Type::I32);
        let (index, zero) = (self.function.add_param(head, ty), self.function.bits(ty, 0));
        self.at(start).jump(Edge::new(head, &[zero]));
        for (number, op) in self.numbers.into_iter().zip([BinaryOp::URem, BinaryOp::UDiv]) {
            let Some(number) = number else { continue };
            let (variable, wanted) = (self.declare(number), self.source[number].ty);
            let narrow = self.at(head).binary_with(op, index, width.into());
            let own = self.at(head).resize(narrow, wanted, false);
            self.variables.write(head, variable, own);
            alone.own.insert(number, variable);
        }
        let copies = self.copy(&alone, order, None);
        self.at(head).jump(copies[&Function::ENTRY]);
        let source = self.source;
        for old in order.iter().filter(|&&old| source[old].terminator.edges().is_empty()) {
            let mut builder = self.at(copies[old]);
            let next = builder.binary_with(BinaryOp::Add, index, 1);
            let more = builder.icmp_with(weft_ir::IntCond::ULt, next, count);
            builder.branch(more, Edge::new(head, &[next]), after);
        }
        self.at(after).ret(&[]);
        *self.restart.insert(start)
    }
}
