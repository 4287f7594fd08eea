//! Removes instructions and block parameters that no effect depends on.

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::{Block, BlockData, EntityRef, Function, Op, Terminator, Value};

use crate::context::Context;

/// Marks from the effects backwards, so that dead cycles through parameters go too. Unreachable blocks are emptied.
pub fn remove_dead_code(function: &mut Function, context: Context) {
    let cfg = Cfg::new(function);
    let live = mark(function, &cfg, context);
    let is_live = |value: &Value| live[value.index()];
    for block in function.blocks.keys().skip(1) {
        if !cfg.is_reachable(block) {
            function[block] = BlockData::default();
        } else if !function[block].params.iter().all(is_live) {
            let kept: SmallVec<[bool; 16]> = function[block].params.iter().map(is_live).collect();
            function[block].params.retain(is_live);
            for same in cfg.predecessors(block).chunk_by(|a, b| a == b) {
                for edge in crate::edit::edges_to(function, same[0], block) {
                    let mut kept = kept.iter();
                    edge.args.retain(|_| kept.next() == Some(&true));
                }
            }
        }
    }
    cfg.order().iter().for_each(|&block| function[block].insts.retain(is_live));
}

fn mark(function: &Function, cfg: &Cfg, context: Context) -> Vec<bool> {
    let mut places = vec![(Function::ENTRY, 0u32); function.values.len()];
    let mut pending = Vec::with_capacity(64);
    for &block in cfg.order() {
        let data = &function[block];
        (0..).zip(&data.params).for_each(|(index, param)| places[param.index()] = (block, index));
        pending.extend(data.insts.iter().filter(|&&value| context.has_effect(function[value].op)));
        match &data.terminator {
            Terminator::Branch(condition, _) => pending.push(*condition),
            Terminator::Return(values) => pending.extend_from_slice(values),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
    }
    let mut live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        pending.extend(function[value].args.iter().filter(|arg| !live[arg.index()]));
        if function[value].op == Op::Param {
            let (block, index): (Block, u32) = places[value.index()];
            pending.extend(crate::analysis::structure::incoming(
                function,
                cfg.predecessors(block),
                block,
                index as usize,
            ));
        }
    }
    live
}
