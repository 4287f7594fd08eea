//! The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::{Block, Function};

/// Which reachable blocks lie on every path from the entry to which others.
pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    children: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    /// The range of preorder numbers in a block's subtree.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.order();
        let parents =
            immediate(order.len(), |node| cfg.predecessors(order[node]).iter().rev().map(|&p| cfg.position(p)));
        let mut tree =
            Self { parent: SecondaryMap::new(), children: SecondaryMap::new(), subtree: SecondaryMap::new() };
        let mut sizes = vec![1; order.len()];
        for node in (1..order.len()).rev() {
            sizes[parents[node]] += sizes[node];
        }
        let mut next_free = vec![1; order.len()];
        tree.subtree[Function::ENTRY] = (0, sizes[0]);
        for node in 1..order.len() {
            let (block, parent, first) = (order[node], parents[node], next_free[parents[node]]);
            tree.parent[block] = Some(order[parent]);
            tree.children[order[parent]].push(block);
            tree.subtree[block] = (first, first + sizes[node]);
            (next_free[parent], next_free[node]) = (first + sizes[node], first + 1);
        }
        tree
    }

    /// The immediate dominator; the entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, end) = self.subtree[above];
        (first..end).contains(&self.subtree[below].0)
    }

    /// The lowest block that dominates both.
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = self.parent[a].expect("the entry dominates every block");
        }
        a
    }
}

/// The immediate dominator of each node of any graph whose nodes are numbered in reverse postorder from its root, 0.
///
/// It is quickest if later predecessors come first: those along one chain then cost one step each.
pub fn immediate<I: Iterator<Item = usize>>(nodes: usize, predecessors: impl Fn(usize) -> I) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; nodes];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for node in 1..nodes {
            let meet = predecessors(node).filter(|&from| parents[from] != UNKNOWN).reduce(|mut a, mut b| {
                while a != b {
                    let later = if a > b { &mut a } else { &mut b };
                    *later = parents[*later];
                }
                a
            });
            let parent = meet.expect("a predecessor comes before each node in reverse postorder");
            changed |= std::mem::replace(&mut parents[node], parent) != parent;
        }
    }
    parents
}
