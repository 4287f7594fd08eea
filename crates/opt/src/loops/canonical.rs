//! The form of loops that loop passes and the vectoriser rely on.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weft_ir::loops::LoopId;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{Block, Function, Terminator, Value};

use crate::analysis::structure::{Structure, homes, uses};
use crate::edit::{interpose, map_uses, pass_along};

/// Puts every natural loop in canonical form, and gives the function's structure as it is then.
///
/// - The header has two predecessors: a preheader that ends in a jump, and a latch that is in no inner loop.
/// - The predecessors of a block that the loop exits to all have the same innermost loop, and it is no header.
/// - A value defined in the loop is used outside only through the parameters of those blocks.
pub fn canonicalise_loops(function: &mut Function) -> Structure {
    let structure = shape_loops(function);
    while close_values(function, &structure) {}
    structure
}

/// The part of [`canonicalise_loops`] that concerns blocks.
pub(crate) fn shape_loops(function: &mut Function) -> Structure {
    let mut structure = Structure::new(function);
    for step in [split_headers, dedicate_exits] {
        let blocks = function.blocks.len();
        step(function, &structure);
        if function.blocks.len() != blocks {
            structure = Structure::new(function);
        }
    }
    structure
}

fn split_headers(function: &mut Function, structure: &Structure) {
    for (id, data) in structure.loops.all.iter() {
        let sources = structure.cfg.predecessors(data.header).iter();
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            sources.partition(|&&from| structure.loops.contains(id, from));
        if !matches!(outside[..], [from] if matches!(function[from].terminator, Terminator::Jump(_))) {
            interpose(function, &outside, data.header);
        }
        if !matches!(inside[..], [from] if structure.loops.innermost(from) == Some(id)) {
            interpose(function, &inside, data.header);
        }
    }
}

fn dedicate_exits(function: &mut Function, Structure { cfg, loops, .. }: &Structure) {
    for &block in cfg.order() {
        let sources = cfg.predecessors(block);
        let left = |from: Block| loops.innermost(from).filter(|&id| !loops.contains(id, block));
        let mut exits: SmallVec<[(LoopId, Block); 4]> =
            sources.iter().filter_map(|&from| Some((left(from)?, from))).collect();
        exits.sort_unstable();
        for group in exits.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() < sources.len()) {
            interpose(function, &group.iter().map(|&(_, from)| from).collect::<Vec<_>>(), block);
        }
    }
}

/// What stands for a value outside its loop.
#[derive(Clone, Copy)]
enum Outside {
    Param(Value),
    /// It leaves by several exits.
    Merged(Variable),
}

/// Passes values out of their innermost loops. Says whether they may need passing out of more.
fn close_values(function: &mut Function, structure: &Structure) -> bool {
    let Structure { cfg, dominators, loops } = structure;
    if loops.all.is_empty() {
        return false;
    }
    let homes = homes(function, cfg.order());
    let mut exits: FxHashMap<LoopId, SmallVec<[Block; 4]>> = FxHashMap::default();
    let mut outside: FxHashMap<Value, Outside> = FxHashMap::default();
    let (mut variables, mut merged, mut nested) = (Variables::default(), false, false);
    for &block in cfg.order() {
        let left = |value: Value| loops.innermost(homes[value]).filter(|&id| !loops.contains(id, block));
        let escaped: Vec<(Value, LoopId)> =
            uses(function, block).filter_map(|used| Some((used, left(used)?))).collect();
        let mut here: FxHashMap<Value, Value> = FxHashMap::default();
        for (value, id) in escaped {
            nested |= loops.all[id].parent.is_some();
            let stand_in = *outside.entry(value).or_insert_with(|| {
                let exits = exits.entry(id).or_insert_with(|| structure.exit_blocks(function, id));
                let params: Vec<(Block, Value)> = (exits.iter().copied())
                    .filter(|&exit| dominators.dominates(homes[value], exit))
                    .map(|exit| (exit, pass_along(function, cfg.predecessors(exit), exit, value)))
                    .collect();
                if let [(_, param)] = params[..] {
                    return Outside::Param(param);
                }
                let variable = variables.declare(function.undef(function[value].ty));
                params.into_iter().for_each(|(exit, param)| variables.write(exit, variable, param));
                merged = true;
                Outside::Merged(variable)
            });
            let stand_in = match stand_in {
                Outside::Param(param) => param,
                Outside::Merged(variable) => variables.read(function, block, variable),
            };
            here.insert(value, stand_in);
        }
        if !here.is_empty() {
            map_uses(function, block, |value| here.get(&value).copied().unwrap_or(value));
        }
    }
    if merged {
        variables.finish(function);
    }
    merged || nested
}
