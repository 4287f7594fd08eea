//! Follows the route: branches, masks, and the values that edges carry.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weft_ir::loops::LoopId;
use weft_ir::variables::Variable;
use weft_ir::{Args, BinaryOp, Block, Edge, Op, Terminator, Type, Value};

use super::Emitter;
use crate::analysis::Next;
use crate::analysis::order::{Level, Node};

type Parts = SmallVec<[Variable; 4]>;

/// Emits the whole function, and gives its results.
pub(super) fn function(emitter: &mut Emitter) -> Args {
    let returns =
        emitter.source.returns.iter().map(|ty| emitter.out.variable(ty.with_lanes(emitter.layout.lanes))).collect();
    let (entries, ends, params, wanted, masks) = Default::default();
    let mut control = Control { emitter, entries, ends, params, wanted, masks, returns };
    let (first, end) =
        (control.target(None, Next::Node(control.emitter.order.nodes(None)[0])), control.target(None, Next::End));
    control.emitter.out.jump(first);
    let mask = control.emitter.mask.clone();
    control.level(None, mask);
    control.emitter.out.block = end;
    control.returns.iter().map(|&result| control.emitter.out.get(result)).collect()
}

struct Control<'e, 'a, 'f, 'c> {
    emitter: &'e mut Emitter<'a, 'f, 'c>,
    entries: FxHashMap<Node, Block>,
    ends: FxHashMap<Level, Block>,
    params: FxHashMap<Value, Parts>,
    /// The lanes that have taken an edge to each block with a mask of its own.
    wanted: FxHashMap<Block, Parts>,
    masks: FxHashMap<Node, Option<Args>>,
    returns: Parts,
}

impl Control<'_, '_, '_, '_> {
    /// The output block that `next` means within `level`.
    fn target(&mut self, level: Level, next: Next) -> Block {
        let out = &mut *self.emitter.out;
        match next {
            Next::Node(node) => *self.entries.entry(node).or_insert_with(|| out.new_block()),
            Next::End => *self.ends.entry(level).or_insert_with(|| out.new_block()),
            Next::Leave(exit) => {
                let (id, order) = (level.expect("only loops are left"), self.emitter.order);
                let way = order.exits(id).iter().position(|&known| known == exit).expect("an exit of this loop");
                self.target(order.level(Node::Loop(id)), self.emitter.analysis.route(Node::Loop(id)).ways[way].next)
            }
        }
    }

    fn level(&mut self, level: Level, first_mask: Option<Args>) {
        let (order, analysis) = (self.emitter.order, self.emitter.analysis);
        for &node in order.nodes(level) {
            self.emitter.out.block = self.target(level, Next::Node(node));
            let mask = match (analysis.route(node).skip, order.above(node)) {
                (Some(skip), _) => Some(self.own_mask(node, skip)),
                (None, Some(above)) => self.masks[&above].clone(),
                (None, None) => first_mask.clone(),
            };
            self.masks.insert(node, mask.clone());
            self.emitter.mask = mask;
            order.below(node).iter().for_each(|&below| self.prepare(below));
            match node {
                Node::Block(block) => self.block(level, block),
                Node::Loop(id) => self.repeat(id),
            }
        }
    }

    /// Reads the lanes that want `node`, and goes on to `skip` if there are none.
    fn own_mask(&mut self, node: Node, skip: Next) -> Args {
        let (order, source) = (self.emitter.order, self.emitter.source);
        let mask = self.read_mask(order.first_block(node));
        let cheaper_than_a_test = |block: Block| {
            let data = &source[block];
            let cheap = |&inst: &Value| source[inst].op.is_pure() && !crate::cost::is_slow(source[inst].op);
            data.insts.len() <= 4
                && data.insts.iter().all(cheap)
                && !data.cold
                && matches!(data.terminator, Terminator::Jump(_))
        };
        let harmless = |block| {
            let onward = self.emitter.analysis.route(node).ways[0].next;
            order.below(node).is_empty() && cheaper_than_a_test(block) && onward == skip
        };
        if !matches!(node, Node::Block(block) if harmless(block)) {
            let skip = self.target(order.level(node), skip);
            let out = &mut *self.emitter.out;
            let (wanted, run) = (out.any(&mask), out.new_block());
            out.branch(wanted, run, skip);
            out.block = run;
        }
        mask
    }

    fn read_mask(&mut self, block: Block) -> Args {
        self.wanted[&block].iter().map(|&part| self.emitter.out.get(part)).collect()
    }

    /// Forgets what an earlier round of a loop left for `node`. Nothing wants it yet.
    fn prepare(&mut self, node: Node) {
        let block = self.emitter.order.first_block(node);
        if self.emitter.analysis.route(node).skip.is_some() {
            self.want_none(block);
        }
        self.forget_params(block);
    }

    fn want_none(&mut self, block: Block) {
        let (ty, parts) = (Type::BOOL.with_lanes(self.emitter.layout.lanes), self.emitter.parts());
        let out = &mut *self.emitter.out;
        let variables = self.wanted.entry(block).or_insert_with(|| parts.iter().map(|_| out.variable(ty)).collect());
        variables.iter().for_each(|&part| out.reset(part, Op::Const(0)));
    }

    fn forget_params(&mut self, block: Block) {
        for &param in &self.emitter.source[block].params {
            self.param(param).into_iter().for_each(|part| self.emitter.out.reset(part, Op::Undef));
        }
    }

    fn param(&mut self, param: Value) -> Parts {
        let emitter = &mut *self.emitter;
        let variables = self.params.entry(param).or_insert_with(|| {
            let shape = emitter.shape(param);
            let ty = emitter.source[param].ty.with_lanes(if shape.lane.is_some() { 1 } else { emitter.layout.lanes });
            emitter.stored(shape).iter().map(|_| emitter.out.variable(ty)).collect()
        });
        variables.clone()
    }

    fn repeat(&mut self, id: LoopId) {
        let (order, route) = (self.emitter.order, self.emitter.analysis.route(Node::Loop(id)));
        let header = order.loops.all[id].header;
        let [body, end] = [Next::Node(Node::Block(header)), Next::End].map(|next| self.target(Some(id), next));
        let mut mask = self.emitter.mask.clone();
        if !route.divergent {
            // The lanes that the loop's own test let in are all that its back edge could add.
            self.wanted.remove(&header);
            self.emitter.out.jump(body);
            self.emitter.out.within(end, |out| out.jump(body));
            return self.level(Some(id), mask);
        }

        self.want_none(header);
        self.want(header, mask.as_deref(), false);
        let round = self.emitter.out.new_block();
        self.emitter.out.jump(round);
        self.emitter.out.block = round;
        mask = Some(self.read_mask(header));
        self.want_none(header);
        self.emitter.out.jump(body);
        self.level(Some(id), mask);

        self.emitter.out.block = end;
        let again = self.read_mask(header);
        let again = self.emitter.out.any(&again);
        let after = self.target(order.level(Node::Loop(id)), route.ways[0].next);
        self.emitter.out.branch(again, round, after);
    }

    fn block(&mut self, level: Level, block: Block) {
        let (source, route) = (self.emitter.source, self.emitter.analysis.route(Node::Block(block)));
        let here = self.emitter.out.block;
        self.emitter.out.function[here].cold |= source[block].cold;
        if block != weft_ir::Function::ENTRY {
            for &param in &source[block].params {
                let parts = self.param(param).into_iter().map(|part| self.emitter.out.get(part)).collect();
                self.emitter.define(param, parts);
            }
            self.forget_params(block);
        }
        self.emitter.instructions(block);

        let mask = self.emitter.mask.clone();
        let targets: SmallVec<[Block; 2]> = route.ways.iter().map(|way| self.target(level, way.next)).collect();
        match &source[block].terminator {
            Terminator::Jump(edge) => self.take(edge, mask.as_deref(), route.ways[0].blend, true),
            Terminator::Branch(condition, edges) if route.divergent => {
                for (index, (edge, way)) in edges.iter().zip(&route.ways).enumerate() {
                    let lanes = self.lanes_where(*condition, index == 0);
                    self.take(edge, Some(&lanes), way.blend, edges[0].to != edges[1].to);
                }
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.emitter.scalar(*condition, 0);
                let sides = [self.emitter.out.new_block(), self.emitter.out.new_block()];
                self.emitter.out.branch(condition, sides[0], sides[1]);
                for index in 0..2 {
                    self.emitter.out.block = sides[index];
                    self.take(&edges[index], mask.as_deref(), route.ways[index].blend, true);
                    self.emitter.out.jump(targets[index]);
                }
                return;
            }
            Terminator::Return(values) => {
                for (index, &value) in values.iter().enumerate() {
                    let vector = self.emitter.vector(value, super::Part::FIRST);
                    self.assign(&[self.returns[index]], &[vector], mask.as_deref().filter(|_| route.ways[0].blend));
                }
            }
            Terminator::Unreachable => {}
        }
        self.emitter.out.jump(targets[0]);
    }

    /// The lanes of the current block in which `condition` is `wanted`.
    fn lanes_where(&mut self, condition: Value, wanted: bool) -> Args {
        let (parts, emitter) = (self.emitter.parts(), &mut *self.emitter);
        let lanes = |part| {
            let holds = emitter.vector(condition, part);
            let holds = if wanted { holds } else { emitter.out.not(holds) };
            emitter.mask_of(part).map_or(holds, |mask| emitter.out.binary(BinaryOp::And, mask, holds))
        };
        parts.into_iter().map(lanes).collect()
    }

    /// Sends `lanes` along an edge. If it is the block's `only` edge to its target, the block's other lanes may get
    /// the arguments too: they are not waiting there, and this keeps the condition out of the blend.
    fn take(&mut self, edge: &Edge, lanes: Option<&[Value]>, blend: bool, only: bool) {
        let keep = if only { self.emitter.mask.clone() } else { lanes.map(Args::from_slice) };
        for (&param, &arg) in self.emitter.source[edge.to].params.iter().zip(&edge.args) {
            let (variables, parts) = (self.param(param), self.emitter.as_shape(arg, self.emitter.shape(param)));
            self.assign(&variables, &parts, keep.as_deref().filter(|_| blend));
        }
        self.want(edge.to, lanes, blend);
    }

    fn assign(&mut self, variables: &[Variable], parts: &[Value], only_in: Option<&[Value]>) {
        let out = &mut *self.emitter.out;
        for (index, (&variable, &part)) in variables.iter().zip(parts).enumerate() {
            let value = only_in.map_or(part, |masks| {
                let old = out.get(variable);
                out.select(masks[index], part, old)
            });
            out.set(variable, value);
        }
    }

    fn want(&mut self, block: Block, lanes: Option<&[Value]>, add: bool) {
        let out = &mut *self.emitter.out;
        for (index, &variable) in self.wanted.get(&block).into_iter().flatten().enumerate() {
            let Some(lanes) = lanes else {
                out.reset(variable, Op::Const(1));
                continue;
            };
            let earlier = add.then(|| out.get(variable));
            let value = earlier.map_or(lanes[index], |earlier| out.binary(BinaryOp::Or, earlier, lanes[index]));
            out.set(variable, value);
        }
    }
}
