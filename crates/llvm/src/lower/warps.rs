//! Which threads of a warp meet at a sub-group operation.
//!
//! Threads that part at a branch need not come together again by themselves, so each operation names its members.

use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::post_dominators::PostDominators;
use weft_ir::{Block, Function, Op, SecondaryMap};

/// A barrier is for the whole warp, but these are for those threads that reach them.
fn involves_warp(op: Op) -> bool {
    matches!(op, Op::SubGroupShuffle | Op::SubGroupBallot)
}

/// For each block with such an operation, the earliest block that runs for the same threads and as often. The members
/// are the threads that begin that block together; for the entry, that is the whole warp.
pub fn meeting_places(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
    let needs_members = |&block: &Block| function[block].insts.iter().any(|&value| involves_warp(function[value].op));
    let mut places = SecondaryMap::new();
    if !cfg.order().iter().any(needs_members) {
        return places;
    }
    let (dominators, after) = (Dominators::new(cfg), PostDominators::new(function, cfg));
    let loops = Loops::new(cfg, &dominators);
    let mut leaders = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.order() {
        let (leader, around) = (*leaders[block].get_or_insert(block), loops.innermost(block));
        places[block] = needs_members(&block).then_some(leader);
        let later = std::iter::successors(after.parent(block), |&at| after.parent(at));
        let mut within = later.take_while(|&at| around.is_none_or(|id| loops.contains(id, at)));
        let in_every_round =
            |at| around.is_none_or(|id| loops.all[id].latches.iter().all(|&end| dominators.dominates(at, end)));
        if let Some(next) = within.find(|&at| loops.innermost(at) == around)
            && dominators.dominates(block, next)
            && in_every_round(next)
        {
            leaders[next].get_or_insert(leader);
        }
    }
    places
}
