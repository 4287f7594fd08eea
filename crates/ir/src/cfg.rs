//! The control-flow graph of a function.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Function};

/// The reachable blocks and the edges into them, as they were when it was made.
pub struct Cfg {
    order: Vec<Block>,
    /// One more than the place in `order`, or 0 for a block that is not reached.
    rank: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let mut rank = SecondaryMap::with_capacity(function.blocks.len());
        let mut predecessors: SecondaryMap<_, SmallVec<_>> = SecondaryMap::with_capacity(function.blocks.len());
        for (place, &block) in (1..).zip(&order) {
            rank[block] = place;
            function[block].terminator.successors().for_each(|successor| predecessors[successor].push(block));
        }
        Self { order, rank, predecessors }
    }

    /// The reachable blocks in reverse postorder: only an edge that closes a cycle leads backwards.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != 0
    }

    /// The place of a reachable block in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.rank[block] as usize - 1
    }

    /// The source of each edge into `block`, in [`Self::order`]. A branch with both edges there counts twice.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}

/// The reachable blocks, with a branch's first edge leading before its second.
pub fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = vec![false; function.blocks.len()];
    let mut path = vec![(Function::ENTRY, function[Function::ENTRY].terminator.successors())];
    seen[Function::ENTRY.index()] = true;
    while let Some((block, successors)) = path.last_mut() {
        match successors.next_back() {
            Some(next) if !std::mem::replace(&mut seen[next.index()], true) => {
                path.push((next, function[next].terminator.successors()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
