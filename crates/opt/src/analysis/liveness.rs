//! Which values are still needed at a place.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::{Block, Function, SecondaryMap, Value};

/// The values that are needed from the start of each of `blocks` on, its parameters included.
pub fn live_at(function: &Function, cfg: &Cfg, blocks: &[Block]) -> SecondaryMap<Block, Vec<Value>> {
    let mut definitions = SecondaryMap::<Value, Option<Block>>::new();
    let mut uses = Vec::new();
    for &block in cfg.order() {
        let data = &function[block];
        data.params.iter().chain(&data.insts).for_each(|&value| definitions[value] = Some(block));
        let used =
            data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied()).chain(data.terminator.uses());
        uses.extend(
            used.filter(|&value| definitions[value].is_some_and(|home| home != block)).map(|value| (value, block)),
        );
    }
    uses.sort_unstable();
    let mut live = SecondaryMap::<Block, Vec<Value>>::new();
    blocks.iter().for_each(|&block| live[block] = function[block].params.clone());
    let wanted: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut marked = SecondaryMap::<Block, Option<Value>>::new();
    while let Some((value, block)) = uses.pop() {
        if definitions[value] != Some(block) && marked[block].replace(value) != Some(value) {
            live[block].extend(wanted.contains(&block).then_some(value));
            uses.extend(cfg.predecessors(block).iter().map(|&from| (value, from)));
        }
    }
    live
}
