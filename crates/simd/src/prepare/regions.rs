//! Splits a kernel at its barriers into regions, each of which all work-items run before any starts the next.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{
    Args, AtomicOp, Block, CastOp, Edge, Function, Inst, IntCond, Linkage, Memory, Op, Ordering, Scope, SecondaryMap,
    Sync, Terminator, Type, Value,
};

use super::homes::{self, Home, stored_type};
use super::{Cell, Input, Place, Unit};
use crate::abi::Footprint;
use crate::analysis::Analysis;
use crate::analysis::order::{Node, Order};

/// The number that names no region: the group, or the work-item, is done.
pub const DONE: u32 = u32::MAX;

pub struct Region {
    pub unit: Unit,
    /// The regions that may come next, and [`DONE`].
    pub successors: Vec<u32>,
}

pub struct Regions {
    /// The first one starts the kernel.
    pub all: Vec<Region>,
    /// Holds the next region after each that has several successors. It must be [`DONE`] before.
    pub next: Cell,
}

/// Ends a block at each work-group barrier, and gives the blocks that start after them.
pub fn split_at_barriers(function: &mut Function) -> Vec<Block> {
    let mut starts = Vec::new();
    for mut block in weft_ir::cfg::reverse_postorder(function) {
        for value in std::mem::take(&mut function[block].insts) {
            if matches!(function[value].op, Op::Barrier(scope) if scope > Scope::SubGroup) {
                // The barrier is the edge into its own block, which later passes leave as it is.
                let [start, rest] = [function.add_block(), function.add_block()];
                function[rest].span = function[block].span;
                function[rest].terminator =
                    std::mem::replace(&mut function[block].terminator, Terminator::Jump(start.into()));
                function[start].terminator = Terminator::Jump(rest.into());
                starts.push(start);
                block = rest;
            } else {
                function[block].insts.push(value);
            }
        }
    }
    starts
}

/// What the analyses say of the whole kernel.
pub struct Survey<'a> {
    pub order: &'a Order,
    /// Across a whole group.
    pub group: &'a Analysis,
    /// Across the work-items that run together.
    pub together: &'a Analysis,
}

/// Makes the regions that begin at the entry and at `barriers`. Cells are numbered from `first_cell`.
pub fn split(
    kernel: &Unit,
    barriers: &[Block],
    survey: &Survey,
    first_cell: usize,
    footprint: &mut Footprint,
) -> Regions {
    let cfg = Cfg::new(&kernel.function);
    let starts = region_starts(&cfg, barriers, survey);
    let live = weft_opt::analysis::liveness::live_at(&kernel.function, &cfg, &starts[1..]);
    let homes = homes::assign(&kernel.function, &cfg, &live, survey.group, first_cell + 1, footprint);
    let apart = barriers.iter().any(|&block| !survey.group.route(Node::Block(block)).full);
    let splitter = Splitter {
        kernel,
        survey,
        numbers: starts.iter().copied().zip(0..).collect(),
        live,
        pointer_cells: homes.values().any(|home| matches!(home, Home::Cell(cell) if cell.ty.is_ptr())),
        homes,
        next: Cell { id: first_cell, ty: Type::I32 },
        resume: apart.then(|| homes::new_array(footprint, 4)),
    };
    Regions { all: starts.iter().map(|&start| splitter.region(start, &cfg)).collect(), next: splitter.next }
}

/// The entry, the barriers, and the joins that would otherwise be copied into many regions, in the order of the route.
fn region_starts(cfg: &Cfg, barriers: &[Block], survey: &Survey) -> Vec<Block> {
    const MOST_COPIES: usize = 3;
    let barriers: FxHashSet<Block> = barriers.iter().copied().collect();
    let mut sources = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
    let mut starts = Vec::new();
    for &block in cfg.order() {
        let mut reaching: SmallVec<[Block; 4]> =
            cfg.predecessors(block).iter().flat_map(|&from| sources[from].clone()).collect();
        reaching.sort_unstable();
        reaching.dedup();
        let crowded = reaching.len() > MOST_COPIES
            && survey.order.node(block) == Node::Block(block)
            && survey.group.route(Node::Block(block)).full;
        if block == Function::ENTRY || barriers.contains(&block) || crowded {
            starts.push(block);
            reaching = SmallVec::from_slice(&[block]);
        }
        reaching.truncate(MOST_COPIES + 1);
        sources[block] = reaching;
    }
    starts.sort_by_key(|&block| survey.order.position(Node::Block(block)));
    starts
}

fn natural(ty: Type) -> Memory {
    Memory::aligned(ty.bytes().max(1) as u16)
}

struct Splitter<'a> {
    kernel: &'a Unit,
    survey: &'a Survey<'a>,
    numbers: FxHashMap<Block, u32>,
    live: SecondaryMap<Block, Vec<Value>>,
    homes: FxHashMap<Value, Home>,
    next: Cell,
    /// If work-items may part ways, the array that holds the region where each goes on. The earliest one runs next.
    resume: Option<u64>,
    pointer_cells: bool,
}

/// One region under construction.
struct Copy<'a> {
    from: &'a Splitter<'a>,
    unit: Unit,
    variables: Variables,
    /// The values that wait at some barrier. Each may reach a use from there or from its definition.
    waiting: FxHashMap<Value, Variable>,
    values: FxHashMap<Value, Value>,
    recomputed: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    successors: Vec<u32>,
    /// What was loaded from each array, and the stores to them.
    fetched: FxHashMap<u64, Value>,
    stores: Vec<(Block, Value, u64)>,
}

impl Splitter<'_> {
    fn region(&self, start: Block, cfg: &Cfg) -> Region {
        let source = &self.kernel.function;
        let mut unit = Unit::new(Function::new(&source.name, Linkage::Internal, &[], &[]), Vec::new());
        unit.input(Input::PRIVATE);
        let (waiting, values, recomputed, blocks, variables, successors, fetched, stores) = Default::default();
        let mut copy =
            Copy { from: self, unit, variables, waiting, values, recomputed, blocks, successors, fetched, stores };

        let mut members = vec![start];
        copy.blocks.insert(start, copy.unit.function.add_block());
        for next in 0.. {
            let Some(&block) = members.get(next) else { break };
            for to in source[block].terminator.successors().filter(|to| !self.numbers.contains_key(to)) {
                copy.blocks.entry(to).or_insert_with(|| {
                    members.push(to);
                    copy.unit.function.add_block()
                });
            }
        }
        members.sort_by_key(|&block| cfg.position(block));
        copy.enter(start, &members);
        members.iter().for_each(|&block| copy.block(block));

        let Copy { mut unit, variables, mut successors, fetched, stores, .. } = copy;
        variables.finish(&mut unit.function);
        for (block, store, array) in stores {
            if fetched.get(&array) == Some(&unit.function[store].args[1]) {
                unit.function[block].insts.retain(|&inst| inst != store);
            }
        }
        unit.canonicalise();
        if self.resume.is_some() {
            successors = (1..self.numbers.len() as u32).chain([DONE]).collect();
        }
        successors.sort_unstable();
        successors.dedup();
        Region { unit, successors }
    }
}

impl Copy<'_> {
    fn at(&mut self, block: Block) -> Place<'_> {
        Place { unit: &mut self.unit, block }
    }

    /// Fills the entry block, which fetches the values that wait at `start`.
    fn enter(&mut self, start: Block, members: &[Block]) {
        let (splitter, source) = (self.from, &self.from.kernel.function);
        let mut block = Function::ENTRY;
        if let Some(resume) = splitter.resume.filter(|_| start != Function::ENTRY) {
            let mut place = self.at(block);
            let address = place.per_item(resume, 4);
            let mut build = place.build();
            let wanted = build.load(Type::I32, address, natural(Type::I32));
            let now = build.icmp_with(IntCond::Eq, wanted, splitter.numbers[&start].into());
            let [run, wait] = [build.function.add_block(), build.function.add_block()];
            build.branch(now, run, wait);
            self.ask_for(wait, wanted);
            self.unit.coherent = Some(wanted);
            block = run;
        }
        for &value in &splitter.live[start] {
            let ty = source[value].ty;
            let fetched = match splitter.homes[&value] {
                Home::Recomputed => self.recompute(block, value),
                Home::Cell(cell) => self.unit.input(Input::Saved(cell)),
                Home::Array(before) => {
                    let mut place = self.at(block);
                    let address = place.per_item(before, stored_type(ty).bytes().into());
                    let loaded = place.build().load(stored_type(ty), address, natural(stored_type(ty)));
                    if splitter.resume.is_none() && !ty.is_bool() {
                        place.unit.hints.insert(loaded, splitter.survey.together.shape(value));
                    }
                    self.fetched.insert(before, loaded);
                    if ty.is_bool() { self.at(block).build().icmp_with(IntCond::Ne, loaded, 0) } else { loaded }
                }
            };
            let variable = self.variable(value);
            self.variables.write(block, variable, fetched);
        }
        let first = self.blocks[&start];
        self.at(block).build().jump(first);
        for &member in members.iter().filter(|&&member| member != start) {
            for &param in &source[member].params {
                let new = self.unit.function.add_param(self.blocks[&member], source[param].ty);
                self.values.insert(param, new);
            }
        }
    }

    fn variable(&mut self, value: Value) -> Variable {
        let ty = self.from.kernel.function[value].ty;
        *self.waiting.entry(value).or_insert_with(|| self.variables.declare(self.unit.function.undef(ty)))
    }

    /// The copy of a constant or an input.
    fn outside(&mut self, value: Value) -> Option<Value> {
        let (kernel, inst) = (self.from.kernel, &self.from.kernel.function[value]);
        if inst.op.is_constant() {
            return Some(self.unit.function.constant(inst.op, inst.ty));
        }
        let index =
            (inst.op == Op::Param).then(|| kernel.function.params().iter().position(|&param| param == value))??;
        let param = self.unit.input(kernel.inputs[index]);
        // A pointer in a cell becomes a parameter too, and may point anywhere.
        if !self.from.pointer_cells {
            self.unit.function[param].flags = inst.flags;
        }
        Some(param)
    }

    fn recompute(&mut self, block: Block, value: Value) -> Value {
        if let Some(known) = self.outside(value).or_else(|| self.recomputed.get(&value).copied()) {
            return known;
        }
        let inst = &self.from.kernel.function[value];
        let args = inst.args.iter().map(|&arg| self.recompute(block, arg)).collect();
        let new = self.unit.function.append(block, Inst { args, ..inst.clone() });
        self.recomputed.insert(value, new);
        new
    }

    fn read(&mut self, block: Block, value: Value) -> Value {
        self.outside(value).unwrap_or_else(|| match self.waiting.get(&value) {
            Some(&variable) => self.variables.read(&mut self.unit.function, block, variable),
            None => self.values[&value],
        })
    }

    fn block(&mut self, old: Block) {
        let (source, block) = (&self.from.kernel.function, self.blocks[&old]);
        let define = |copy: &mut Self, value: Value| {
            if let (Some(&variable), Some(&new)) = (copy.waiting.get(&value), copy.values.get(&value)) {
                copy.variables.write(block, variable, new);
            }
        };
        source[old].params.iter().for_each(|&param| define(self, param));
        for &value in &source[old].insts {
            let args = source[value].args.iter().map(|&arg| self.read(block, arg)).collect();
            let new = self.unit.function.append(block, Inst { args, ..source[value].clone() });
            self.values.insert(value, new);
            define(self, value);
        }
        (self.unit.function[block].cold, self.unit.function[block].span) = (source[old].cold, source[old].span);
        self.unit.function[block].terminator = match &source[old].terminator {
            Terminator::Jump(edge) => Terminator::Jump(self.edge(block, edge)),
            Terminator::Branch(condition, edges) => {
                Terminator::Branch(self.read(block, *condition), edges.each_ref().map(|edge| self.edge(block, edge)))
            }
            Terminator::Return(_) | Terminator::Unreachable => return self.leave(block, DONE),
        };
    }

    /// The copy of an edge. One into another region leads to a block that puts away what has changed.
    fn edge(&mut self, from: Block, edge: &Edge) -> Edge {
        let (splitter, source) = (self.from, &self.from.kernel.function);
        let args: Args = edge.args.iter().map(|&arg| self.read(from, arg)).collect();
        let Some(&number) = splitter.numbers.get(&edge.to) else { return Edge { to: self.blocks[&edge.to], args } };
        let block = self.unit.function.add_block();
        for (index, &value) in splitter.live[edge.to].iter().enumerate() {
            let ty = source[value].ty;
            let new = match args.get(index) {
                Some(&arg) => arg,
                None if self.defines(value) => self.read(from, value),
                None => continue,
            };
            let mut place = self.at(block);
            let (address, new) = match splitter.homes[&value] {
                Home::Recomputed => continue,
                Home::Cell(cell) => (place.unit.input(Input::Cell(cell)), new),
                Home::Array(before) => (
                    place.per_item(before, stored_type(ty).bytes().into()),
                    place.build().cast(CastOp::SExt, new, stored_type(ty)),
                ),
            };
            let store = place.build().store(address, new, natural(stored_type(ty)));
            if let Home::Array(before) = splitter.homes[&value] {
                self.stores.push((block, store, before));
            }
        }
        self.leave(block, number);
        block.into()
    }

    /// Whether the region computes `value`. Its definition dominates the place that asks, so it is copied by now.
    fn defines(&self, value: Value) -> bool {
        self.values.contains_key(&value)
    }

    fn leave(&mut self, block: Block, region: u32) {
        self.successors.push(region);
        let splitter = self.from;
        let mut place = self.at(block);
        let number = place.build().int(Type::I32, region.into());
        if let Some(resume) = splitter.resume {
            let address = place.per_item(resume, 4);
            place.build().store(address, number, natural(Type::I32));
        }
        if region == DONE { place.build().ret(&[]) } else { self.ask_for(block, number) }
    }

    /// Ends `block` with a request that `region` run next, unless an earlier one is wanted too.
    fn ask_for(&mut self, block: Block, region: Value) {
        let (next, apart) = (self.unit.input(Input::Cell(self.from.next)), self.from.resume.is_some());
        let mut place = self.at(block);
        let mut build = place.build();
        if apart {
            let sync = Sync { ordering: Ordering::Relaxed, scope: Scope::WorkGroup };
            build.inst(Op::Atomic(AtomicOp::UMin, sync), Type::I32, &[next, region]);
        } else {
            build.store(next, region, natural(Type::I32));
        }
        build.ret(&[]);
    }
}
