//! Turns cycles with several entries into natural loops.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::{Args, Block, Builder, Edge, EntitySet, Function, Terminator, Type};

use crate::analysis::structure::is_backward;
use crate::edit::edges_to;

/// Gives every loop a single entry, so that the vectoriser can keep one mask for it. Says whether any needed it.
///
/// All entries go through a new header that dispatches on where control was going. No block is copied, and no value
/// needs repair, since no block of such a cycle dominates one of its entries.
pub fn make_reducible(function: &mut Function) -> bool {
    let mut changed = false;
    loop {
        let cfg = Cfg::new(function);
        let tangles = tangles(function, &cfg);
        if tangles.is_empty() {
            return changed;
        }
        tangles.iter().for_each(|entries| dispatch(function, &cfg, entries));
        changed = true;
    }
}

/// The entries of cycles that have several, as far as the cycles share no block.
fn tangles(function: &Function, cfg: &Cfg) -> Vec<Vec<Block>> {
    let dominators = Dominators::new(cfg);
    let (mut tangles, mut taken) = (Vec::new(), EntitySet::new());
    for &block in cfg.order() {
        let stray = |&from: &Block| is_backward(cfg, from, block) && !dominators.dominates(block, from);
        if taken.contains(block) || !cfg.predecessors(block).iter().any(stray) {
            continue;
        }
        let above = dominators.parent(block).expect("no edge leads to the entry");
        let below = |other: Block| other != above && dominators.dominates(above, other);
        let before = reach(block, |at| cfg.predecessors(at).iter().copied().filter(|&from| below(from)));
        let cycle = reach(block, |at| function[at].terminator.successors().filter(|to| before.contains(to)));
        if cycle.iter().any(|&member| taken.contains(member)) {
            continue;
        }
        taken.extend(cycle.iter().copied());
        let is_entry = |&member: &Block| cfg.predecessors(member).iter().any(|from| !cycle.contains(from));
        let mut entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
        entries.sort_unstable();
        tangles.push(entries);
    }
    tangles
}

fn reach<I: Iterator<Item = Block>>(start: Block, neighbours: impl Fn(Block) -> I) -> FxHashSet<Block> {
    let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(neighbours(block).filter(|&next| seen.insert(next)));
    }
    seen
}

fn dispatch(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = function.add_block();
    let selector = function.add_param(header, Type::I32);
    // The entries share the header's parameters, so that their number does not multiply.
    let mut shared: FxHashMap<(Type, usize), usize> = FxHashMap::default();
    let mut places_of = |entry: Block| -> Vec<usize> {
        let mut seen: FxHashMap<Type, usize> = FxHashMap::default();
        let place = |param| {
            let ty = function.values[param].ty;
            let nth = *seen.entry(ty).and_modify(|count| *count += 1).or_default();
            let next = shared.len() + 1;
            *shared.entry((ty, nth)).or_insert(next)
        };
        function[entry].params.iter().copied().map(place).collect()
    };
    let places: Vec<Vec<usize>> = entries.iter().map(|&entry| places_of(entry)).collect();
    let mut types: Vec<(usize, Type)> = shared.into_iter().map(|((ty, _), place)| (place, ty)).collect();
    types.sort_unstable_by_key(|&(place, _)| place);
    let mut blank = Args::from_slice(&[selector]);
    for (_, ty) in types {
        function.add_param(header, ty);
        blank.push(function.undef(ty));
    }
    let mut cases = Vec::new();
    for (number, (&entry, places)) in (0..).zip(entries.iter().zip(&places)) {
        blank[0] = function.bits(Type::I32, number);
        for &from in cfg.predecessors(entry) {
            for edge in edges_to(function, from, entry) {
                let mut args = blank.clone();
                places.iter().zip(&edge.args).for_each(|(&place, &arg)| args[place] = arg);
                *edge = Edge { to: header, args };
            }
        }
        let (case, args) = (function.add_block(), places.iter().map(|&place| function[header].params[place]).collect());
        function[case].terminator = Terminator::Jump(Edge { to: entry, args });
        cases.push((number, case));
    }
    let (_, last) = cases.pop().expect("a cycle has an entry");
    Builder::new(function, header).switch(selector, &mut cases, last);
}
