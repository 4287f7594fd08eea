//! The order in which a function's blocks run once its divergent branches are gone.

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::{LoopId, Loops};
use weft_ir::{Block, Function, SecondaryMap};

/// A block, or a whole loop as the code around it sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Block(Block),
    Loop(LoopId),
}

/// A loop's body, or the function's if there is no loop.
pub type Level = Option<LoopId>;

/// A topological order in which each loop, and all that a node dominates, has no gaps.
pub struct Order {
    pub loops: Loops,
    top: Vec<Node>,
    bodies: SecondaryMap<LoopId, Vec<Node>>,
    position: SecondaryMap<Block, u32>,
    /// The immediate dominator, within its level, of the node that starts at a block.
    above: SecondaryMap<Block, Option<Node>>,
    below_block: SecondaryMap<Block, SmallVec<[Node; 2]>>,
    below_loop: SecondaryMap<LoopId, SmallVec<[Node; 2]>>,
    exits: SecondaryMap<LoopId, SmallVec<[Block; 2]>>,
}

impl Order {
    /// `function` must be reducible.
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut order = Self {
            loops: Loops::new(&cfg, &dominators),
            top: Vec::new(),
            bodies: SecondaryMap::new(),
            position: SecondaryMap::new(),
            above: SecondaryMap::new(),
            below_block: SecondaryMap::new(),
            below_loop: SecondaryMap::new(),
            exits: SecondaryMap::new(),
        };
        for &block in cfg.order() {
            if let Some(dominator) = dominators.parent(block) {
                order.attach(block, dominator);
            }
            for to in function[block].terminator.successors() {
                for left in order.loops.around(block).take_while(|&id| !order.loops.contains(id, to)) {
                    if !order.exits[left].contains(&to) {
                        order.exits[left].push(to);
                    }
                }
            }
        }
        order.number();
        order
    }

    fn attach(&mut self, block: Block, dominator: Block) {
        let node = self.node(block);
        let level = self.level(node);
        let hiding = self.loops.around(dominator).take_while(|&id| Some(id) != level).last();
        self.above[block] = Some(hiding.map_or(Node::Block(dominator), Node::Loop));
        match hiding {
            Some(id) => self.below_loop[id].push(node),
            None => self.below_block[dominator].push(node),
        }
    }

    fn number(&mut self) {
        let (mut pending, mut next) = (vec![Node::Block(Function::ENTRY)], 0);
        while let Some(node) = pending.pop() {
            match self.level(node) {
                Some(id) => self.bodies[id].push(node),
                None => self.top.push(node),
            }
            pending.extend(self.below(node).iter().rev());
            match node {
                Node::Loop(id) => pending.push(Node::Block(self.loops.all[id].header)),
                Node::Block(block) => (self.position[block], next) = (next, next + 1),
            }
        }
    }

    /// The node that an edge to `block` leads to, unless it is a back edge.
    pub fn node(&self, block: Block) -> Node {
        self.loops.headed_by(block).map_or(Node::Block(block), Node::Loop)
    }

    pub fn first_block(&self, node: Node) -> Block {
        match node {
            Node::Block(block) => block,
            Node::Loop(id) => self.loops.all[id].header,
        }
    }

    pub fn level(&self, node: Node) -> Level {
        match node {
            Node::Block(block) => self.loops.innermost(block),
            Node::Loop(id) => self.loops.all[id].parent,
        }
    }

    pub fn nodes(&self, level: Level) -> &[Node] {
        level.map_or(&self.top, |id| &self.bodies[id])
    }

    pub fn position(&self, node: Node) -> u32 {
        self.position[self.first_block(node)]
    }

    /// The immediate dominator within the level. The first node of a level has none.
    pub fn above(&self, node: Node) -> Option<Node> {
        let block = self.first_block(node);
        self.above[block].filter(|_| self.node(block) == node)
    }

    pub fn below(&self, node: Node) -> &[Node] {
        match node {
            Node::Block(block) => &self.below_block[block],
            Node::Loop(id) => &self.below_loop[id],
        }
    }

    /// The blocks outside a loop that it has edges to.
    pub fn exits(&self, id: LoopId) -> &[Block] {
        &self.exits[id]
    }
}
