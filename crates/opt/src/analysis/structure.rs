//! A function's control flow, dominators and loops, computed together.

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::{LoopId, Loops};
use weft_ir::{Block, EntitySet, Function, SecondaryMap, Value};

pub struct Structure {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Structure {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Self { cfg, dominators, loops }
    }

    /// The blocks that rarely run: those marked cold, and those that only such blocks lead to.
    pub fn cold_blocks(&self, function: &Function) -> EntitySet<Block> {
        let mut cold = EntitySet::new();
        for &block in &self.cfg.order()[1..] {
            let is_cold = |&from: &Block| cold.contains(from) || self.dominators.dominates(block, from);
            if function[block].cold || self.cfg.predecessors(block).iter().all(is_cold) {
                cold.insert(block);
            }
        }
        cold
    }

    /// The one block that enters a canonical loop.
    pub fn preheader(&self, id: LoopId) -> Block {
        self.dominators.parent(self.loops.all[id].header).expect("no edge leads to the entry")
    }

    /// The first and the next value of `param`, if it is a parameter of a canonical loop's header.
    pub fn steps(&self, function: &Function, id: LoopId, param: Value) -> Option<[Value; 2]> {
        let data = &self.loops.all[id];
        let index = function[data.header].params.iter().position(|&other| other == param)?;
        let from = |block: Block| incoming(function, &[block], data.header, index).next();
        Some([from(self.preheader(id))?, from(data.latches[0])?])
    }

    /// The source and target of each edge that leaves a loop.
    pub fn exits(&self, function: &Function, id: LoopId) -> SmallVec<[(Block, Block); 4]> {
        let blocks = self.loops.all[id].blocks.iter();
        let edges = blocks.flat_map(|&from| function[from].terminator.successors().map(move |to| (from, to)));
        edges.filter(|&(_, to)| !self.loops.contains(id, to)).collect()
    }

    /// The distinct blocks that a loop leaves to.
    pub fn exit_blocks(&self, function: &Function, id: LoopId) -> SmallVec<[Block; 4]> {
        let mut blocks: SmallVec<[Block; 4]> = self.exits(function, id).iter().map(|&(_, to)| to).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }
}

/// The block that defines each value. Constants count as the entry's.
pub type Homes = SecondaryMap<Value, Block>;

pub fn homes(function: &Function, blocks: &[Block]) -> Homes {
    let mut homes = Homes::new();
    homes.resize(function.values.len());
    for &block in blocks {
        function[block].params.iter().chain(&function[block].insts).for_each(|&value| homes[value] = block);
    }
    homes
}

/// Every operand of a block's instructions and terminator.
pub fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> + '_ {
    let operands = function[block].insts.iter().flat_map(|&value| function[value].args.iter().copied());
    operands.chain(function[block].terminator.uses())
}

/// How often the given blocks use each value.
pub fn use_counts(function: &Function, blocks: &[Block]) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::new();
    counts.resize(function.values.len());
    blocks.iter().flat_map(|&block| uses(function, block)).for_each(|value| counts[value] += 1);
    counts
}

/// What each edge from `sources` gives to parameter `index` of `block`.
pub fn incoming<'f>(
    function: &'f Function,
    sources: &'f [Block],
    block: Block,
    index: usize,
) -> impl Iterator<Item = Value> + Clone + 'f {
    let edges = sources.iter().flat_map(move |&from| function[from].terminator.edges());
    edges.filter(move |edge| edge.to == block).map(move |edge| function.resolve(edge.args[index]))
}

/// The instructions and branches of these blocks.
pub fn size(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| function[block].insts.len() + function[block].terminator.edges().len() / 2).sum()
}

/// Whether an edge that closes a cycle leads to `block`.
pub(crate) fn is_header(cfg: &Cfg, block: Block) -> bool {
    cfg.predecessors(block).last().is_some_and(|&from| is_backward(cfg, from, block))
}

/// Whether an edge closes a cycle.
pub(crate) fn is_backward(cfg: &Cfg, from: Block, to: Block) -> bool {
    cfg.position(from) >= cfg.position(to)
}
