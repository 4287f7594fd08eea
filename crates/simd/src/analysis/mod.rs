//! Finds the shape of each value, and with it the route through the blocks that serves all lanes at once.
//!
//! The route is a partial linearisation (Moll and Hack, PLDI 2018). A uniform branch stays a branch. At a divergent
//! one, control goes to the earliest node that any lane wants, and the others are deferred. What is deferred at a node
//! also tells whether it needs a mask of its own, and whether lanes meet there from different edges.

pub mod likeness;
pub mod order;
pub mod shape;
pub mod spread;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use weft_ir::loops::LoopId;
use weft_ir::{Block, CastOp, EntitySet, FuncId, Function, Op, SecondaryMap, Terminator, Value};

use order::{Level, Node, Order};
use shape::{Layout, Shape};

/// Where control goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Node(Node),
    /// The end of the level: the function's return, or a loop's next round.
    End,
    /// Out of a uniform loop, all lanes together.
    Leave(Block),
}

#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Where to go if no lane wants this node. Without it, the node has the lanes of its dominator.
    pub skip: Option<Next>,
    /// Every work-item that entered the function gets here together.
    pub full: bool,
    pub divergent: bool,
    /// For each edge of a block or exit of a loop; a return counts as one edge.
    pub ways: SmallVec<[Way; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub next: Next,
    /// Other lanes may be waiting at the edge's target, and their values must be kept.
    pub blend: bool,
}

/// What an analysis starts from.
pub struct Seeds<'a> {
    pub layout: Layout,
    pub params: &'a [Shape],
    /// Loads whose shape is known better than their address tells.
    pub hints: &'a FxHashMap<Value, Shape>,
    /// See [`crate::prepare::Unit::coherent`].
    pub coherent: Option<Value>,
    /// Functions with no effect that their caller could see.
    pub pure: &'a EntitySet<FuncId>,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The layout's work-items run in lockstep.
    Lockstep,
    /// Also guess shapes, wherever a wrong guess can still start the work-items again.
    Guessing { small_objects: bool },
    /// Uniform means the same for a whole work-group, whose items run one after another.
    Group,
}

pub struct Analysis {
    pub layout: Layout,
    shapes: SecondaryMap<Value, Option<Shape>>,
    routes: FxHashMap<Node, Route>,
    /// Values whose shape must be checked as they are computed.
    pub guesses: FxHashSet<Value>,
}

impl Analysis {
    /// `function` needs canonical loops, which values leave only through the parameters of exit blocks.
    pub fn new(function: &Function, order: &Order, seeds: &Seeds) -> Self {
        let (shapes, routes, guesses) = (SecondaryMap::new(), FxHashMap::default(), FxHashSet::default());
        let mut result = Self { layout: seeds.layout, shapes, routes, guesses };
        for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_constant()) {
            result.shapes[value] = Some(Shape::of_constant(inst.op));
        }
        for (&param, &shape) in function.params().iter().zip(seeds.params) {
            result.shapes[param] = Some(shape);
        }
        let (arrivals, divergent_loops, in_loop) = Default::default();
        let mut walk = Walk { function, order, seeds, result, arrivals, divergent_loops, in_loop };
        walk.level(None, true, false);
        walk.result
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.shapes[value].expect("a definition comes before its uses")
    }

    pub fn route(&self, node: Node) -> &Route {
        &self.routes[&node]
    }
}

/// Whether running `op` twice would differ from running it once.
pub fn is_effect(op: Op, pure: &EntitySet<FuncId>) -> bool {
    match op {
        Op::Call(callee) => !pure.contains(callee),
        Op::Prefetch => false,
        _ => op.has_effect(),
    }
}

/// What is known on arrival at a node.
#[derive(Clone, Default)]
struct Arrival {
    /// Places that other lanes wait for, each with the latest position that deferred it.
    deferred: SmallVec<[(Next, u32); 4]>,
    /// Something may have been written by now.
    dirty: bool,
}

impl Arrival {
    fn defer(&mut self, target: Next, origin: u32) {
        match self.deferred.iter_mut().find(|(waiting, _)| *waiting == target) {
            Some((_, latest)) => *latest = origin.max(*latest),
            None => self.deferred.push((target, origin)),
        }
    }

    fn awaits(&self, target: Next) -> bool {
        self.deferred.iter().any(|&(waiting, _)| waiting == target)
    }
}

struct Walk<'a> {
    function: &'a Function,
    order: &'a Order,
    seeds: &'a Seeds<'a>,
    result: Analysis,
    arrivals: FxHashMap<Node, Arrival>,
    divergent_loops: EntitySet<LoopId>,
    in_loop: EntitySet<Value>,
}

impl Walk<'_> {
    fn level(&mut self, level: Level, full: bool, dirty: bool) {
        for &node in self.order.nodes(level) {
            let mut arrival = self.arrivals.remove(&node).unwrap_or(Arrival { dirty, ..Arrival::default() });
            let mut route = Route { full, ..Route::default() };
            if let Some(above) = self.order.above(node) {
                let lanes_elsewhere = arrival.deferred.iter().any(|&(_, origin)| origin >= self.order.position(above));
                route.skip = lanes_elsewhere.then(|| self.proceed(arrival.clone()));
                route.full = !lanes_elsewhere && self.result.routes[&above].full;
            }
            let targets: SmallVec<[Option<Block>; 2]> = match node {
                Node::Block(block) => {
                    self.instructions(block, &mut arrival.dirty);
                    let terminator = &self.function[block].terminator;
                    route.divergent =
                        matches!(*terminator, Terminator::Branch(on, _) if !self.result.shape(on).is_uniform());
                    terminator.successors().map(Some).chain(terminator.edges().is_empty().then_some(None)).collect()
                }
                Node::Loop(id) => {
                    self.settle(id, route.full, &mut arrival.dirty);
                    route.divergent = self.divergent_loops.contains(id);
                    self.order.exits(id).iter().copied().map(Some).collect()
                }
            };
            route.ways = self.ways(node, &targets, route.divergent, arrival);
            if let Node::Block(block) = node {
                self.pass_arguments(block, &route);
            }
            self.result.routes.insert(node, route);
        }
    }

    /// Walks a loop until what it carries round, and whether it diverges, stop changing.
    fn settle(&mut self, id: LoopId, full: bool, dirty: &mut bool) {
        let (function, this) = (self.function, &self.order.loops.all[id]);
        let mut insts = this.blocks.iter().flat_map(|&block| &function[block].insts);
        *dirty = *dirty || insts.any(|&inst| is_effect(function[inst].op, self.seeds.pure));
        let state = |walk: &Self| {
            let shapes: Vec<_> = function[this.header].params.iter().map(|&param| walk.result.shapes[param]).collect();
            (shapes, walk.divergent_loops.contains(id))
        };
        loop {
            let before = state(self);
            self.level(Some(id), full && !before.1, *dirty);
            if state(self) == before {
                break;
            }
        }
    }

    /// Routes the edges from `node` to `targets`, where no block means a return.
    fn ways(&mut self, node: Node, targets: &[Option<Block>], divergent: bool, arrival: Arrival) -> SmallVec<[Way; 2]> {
        let (level, origin) = (self.order.level(node), self.order.position(node));
        let mut ways = SmallVec::<[Way; 2]>::new();
        let mut all = arrival.clone();
        for &target in targets {
            let goal = self.goal(level, target, divergent || !arrival.deferred.is_empty());
            let (loops, from) = (&self.order.loops, self.order.first_block(node));
            let left = |to| loops.around(from).take_while(move |&id| !loops.contains(id, to));
            let blend = match (target, goal) {
                (Some(to), Next::End | Next::Leave(_)) => left(to).any(|id| self.divergent_loops.contains(id)),
                _ => all.awaits(goal),
            };
            let next = match goal {
                Next::Leave(_) => goal,
                _ if divergent => {
                    all.defer(goal, origin);
                    goal
                }
                _ => {
                    let mut this_way = arrival.clone();
                    this_way.defer(goal, origin);
                    self.proceed(this_way)
                }
            };
            ways.push(Way { next, blend });
        }
        if divergent && !ways.is_empty() {
            let next = self.proceed(all);
            ways.iter_mut().for_each(|way| way.next = next);
        }
        ways
    }

    /// What an edge leads to within `level`. If only some lanes take it out of a loop, the loop is divergent.
    fn goal(&mut self, level: Level, target: Option<Block>, some_lanes: bool) -> Next {
        match (level, target) {
            (_, None) => Next::End,
            (Some(id), Some(to)) if to == self.order.loops.all[id].header => Next::End,
            (Some(id), Some(to)) if !self.order.loops.contains(id, to) => {
                if some_lanes {
                    self.divergent_loops.insert(id);
                }
                if self.divergent_loops.contains(id) { Next::End } else { Next::Leave(to) }
            }
            (_, Some(to)) => Next::Node(self.order.node(to)),
        }
    }

    /// Goes to the earliest of the deferred places, taking the rest along.
    fn proceed(&mut self, mut arrival: Arrival) -> Next {
        let position = |&(target, _): &(Next, u32)| match target {
            Next::Node(node) => self.order.position(node),
            Next::End | Next::Leave(_) => u32::MAX,
        };
        let (earliest, _) =
            arrival.deferred.iter().enumerate().min_by_key(|(_, entry)| position(entry)).expect("a goal");
        let (next, _) = arrival.deferred.swap_remove(earliest);
        if let Next::Node(node) = next {
            let there = self.arrivals.entry(node).or_default();
            there.dirty |= arrival.dirty;
            arrival.deferred.into_iter().for_each(|(target, origin)| there.defer(target, origin));
        }
        next
    }

    fn pass_arguments(&mut self, block: Block, route: &Route) {
        let layout = self.seeds.layout;
        for (edge, way) in self.function[block].terminator.edges().iter().zip(&route.ways) {
            for (&param, &arg) in self.function[edge.to].params.iter().zip(&edge.args) {
                let given = if way.blend { layout.varying() } else { self.result.shape(arg) };
                self.result.shapes[param] =
                    Some(self.result.shapes[param].map_or(given, |old| old.join(given, layout)));
                if self.order.loops.depth(edge.to) > 0 {
                    self.in_loop.insert(param);
                }
            }
        }
    }

    fn instructions(&mut self, block: Block, dirty: &mut bool) {
        let in_loop = self.order.loops.depth(block) > 0;
        for &value in &self.function[block].insts {
            let inst = &self.function[value];
            let args: SmallVec<[Shape; 4]> = inst.args.iter().map(|&arg| self.result.shape(arg)).collect();
            let mut shape = self.shape(value, &args);
            if let Mode::Guessing { small_objects } = self.seeds.mode {
                let worth_it = match inst.op {
                    // An address finds its own way through a change of width, if objects are small.
                    Op::Cast(CastOp::SExt | CastOp::ZExt) => !(in_loop && small_objects),
                    // A bound that a loop moves will cross every row; one on local ids alone crosses most.
                    _ => {
                        args.iter().any(|arg| arg.moves)
                            && !inst
                                .args
                                .iter()
                                .zip(&args)
                                .any(|(&arg, shape)| shape.is_uniform() && self.in_loop.contains(arg))
                    }
                };
                let guess = (worth_it && !*dirty).then(|| shape::guess(self.function, value, &args, self.seeds.layout));
                let guess = guess.flatten().or((self.seeds.coherent == Some(value)).then_some(Shape::UNIFORM));
                self.result.guesses.remove(&value);
                if let Some(guess) = guess.filter(|_| shape.lane.is_none() || shape.row.is_none()) {
                    self.result.guesses.insert(value);
                    shape = guess;
                }
            }
            self.result.shapes[value] = Some(shape);
            *dirty |= is_effect(inst.op, self.seeds.pure);
            if in_loop {
                self.in_loop.insert(value);
            }
        }
    }

    fn shape(&self, value: Value, args: &[Shape]) -> Shape {
        let (op, layout) = (self.function[value].op, self.seeds.layout);
        let like = |args: &[Shape]| {
            let same = |axis: fn(&Shape) -> Option<i64>| args.iter().all(|arg| axis(arg) == Some(0)).then_some(0);
            Shape { moves: args.iter().any(|arg| arg.moves), ..layout.shape(same(|arg| arg.lane), same(|arg| arg.row)) }
        };
        let whole_group = self.seeds.mode == Mode::Group;
        match op {
            Op::Load(memory) if memory.volatile && whole_group => layout.varying(),
            Op::Load(_) => self.seeds.hints.get(&value).copied().unwrap_or_else(|| like(args)),
            Op::Call(callee) if self.seeds.pure.contains(callee) => like(args),
            Op::Result(_) => args[0],
            // What a wider copy of an index does modulo 2^32 is all that is left of it here.
            Op::Cast(CastOp::Trunc) if args[0].lane.is_none() && self.function[value].ty == weft_ir::Type::I32 => {
                Shape { moves: args[0].moves, ..self.result.address_shape(self.function, self.function[value].args[0]) }
            }
            Op::SubGroupShuffle if args[0].is_uniform() => args[0],
            Op::SubGroupShuffle if !whole_group => like(&args[1..]),
            Op::SubGroupBallot if !whole_group => Shape::UNIFORM,
            _ if op.is_pure() => shape::of_arithmetic(self.function, value, args, layout),
            _ => layout.varying(),
        }
    }
}
