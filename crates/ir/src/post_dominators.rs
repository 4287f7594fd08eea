//! Where the paths from a block meet again.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::dominators::immediate;
use crate::{Block, Function};

/// For each block, the first other one that lies on every path from it to the function's end.
pub struct PostDominators(SecondaryMap<Block, Option<Block>>);

impl PostDominators {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let ends: Vec<Block> =
            cfg.order().iter().copied().filter(|&block| function[block].terminator.edges().is_empty()).collect();
        // The graph is walked backwards, from a root that stands for the end.
        let (mut order, mut seen) = (Vec::new(), SecondaryMap::<Block, bool>::new());
        let mut path = vec![(None, ends.iter())];
        while let Some((node, earlier)) = path.last_mut() {
            match earlier.next() {
                Some(&block) if !std::mem::replace(&mut seen[block], true) => {
                    path.push((Some(block), cfg.predecessors(block).iter()));
                }
                Some(_) => {}
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order.reverse();
        let mut numbers = SecondaryMap::<Block, usize>::new();
        order.iter().flatten().zip(1..).for_each(|(&block, number)| numbers[block] = number);
        let parents = immediate(order.len(), |node| {
            let terminator = &function[order[node].expect("only the root is no block")].terminator;
            let later = terminator.successors().filter(|&to| seen[to]).map(|to| numbers[to]);
            later.chain(terminator.edges().is_empty().then_some(0))
        });
        let mut meetings = SecondaryMap::new();
        order.iter().flatten().for_each(|&block| meetings[block] = order[parents[numbers[block]]]);
        Self(meetings)
    }

    /// Nothing if the paths meet only at the end, or if none leads there.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0[block]
    }
}
