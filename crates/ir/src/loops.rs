//! The forest of natural loops.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::Block;
use crate::cfg::Cfg;
use crate::dominators::Dominators;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// A header, and the blocks that reach a back edge to it without passing it.
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// An outermost loop has depth 1.
    pub depth: u32,
    /// The sources of the back edges.
    pub latches: Vec<Block>,
    /// All its blocks, those of inner loops too, in reverse postorder.
    pub blocks: Vec<Block>,
}

/// The natural loops of a function. A cycle with several entries is none of them.
pub struct Loops {
    /// Inner loops come before those around them.
    pub all: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, Option<LoopId>>,
    /// The numbers that each loop and those within it have, in an order that puts a loop right before them.
    nests: SecondaryMap<LoopId, Range<u32>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self { all: PrimaryMap::new(), innermost: SecondaryMap::new(), nests: SecondaryMap::new() };
        for &header in cfg.order().iter().rev() {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&from| dominators.dominates(header, from));
            latches.dedup();
            if !latches.is_empty() {
                loops.discover(cfg, header, latches);
            }
        }
        for id in loops.all.keys().rev() {
            loops.all[id].depth = loops.all[id].parent.map_or(1, |parent| loops.all[parent].depth + 1);
        }
        loops.number();
        for &block in cfg.order() {
            let mut around = loops.innermost[block];
            while let Some(id) = around {
                loops.all[id].blocks.push(block);
                around = loops.all[id].parent;
            }
        }
        loops
    }

    fn number(&mut self) {
        let mut sizes = SecondaryMap::with_default(1);
        for (id, data) in &self.all {
            data.parent.into_iter().for_each(|parent| sizes[parent] += sizes[id]);
        }
        // Each range grows as the loops within it are numbered.
        let mut outermost = 0..0;
        for (id, data) in self.all.iter().rev() {
            let around = data.parent.map_or(&mut outermost, |parent| &mut self.nests[parent]);
            let start = around.end;
            around.end += sizes[id];
            self.nests[id] = start..start + 1;
        }
    }

    fn discover(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let mut pending = latches.clone();
        let id = self.all.push(Loop { header, parent: None, depth: 0, latches, blocks: Vec::new() });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.all[inner].parent = Some(id);
                    pending.extend(cfg.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the innermost outwards.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.innermost[block].is_some_and(|inner| self.nests[id].contains(&self.nests[inner].start))
    }

    /// The number of loops that hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }
}
