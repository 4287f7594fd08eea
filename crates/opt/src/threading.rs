//! Jump threading: sends an edge past a block whose branch it decides.

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::{Block, Edge, Function, Op, SecondaryMap, Terminator, Value, eval};

use crate::analysis::structure::{is_header, use_counts, uses};
use crate::branches::{Graph, substituted};

/// Skips blocks that only test a parameter, as the results of inlined predicates do. Says whether it skipped any.
///
/// No instruction is copied. Headers are neither skipped nor given new entries, so loops stay as they are.
pub fn thread_jumps(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut graph = Graph::new(function, &cfg);
    let (mut counts, mut changed) = (None, false);
    let tests: Vec<Block> = (cfg.order()[1..].iter().copied())
        .filter(|&block| is_test(function, block) && !is_header(&cfg, block))
        .filter(|&block| {
            keeps_its_values(function, block, counts.get_or_insert_with(|| use_counts(function, cfg.order())))
        })
        .collect();
    for block in tests {
        for &from in cfg.predecessors(block) {
            for side in 0..function[from].terminator.edges().len() {
                let edge = &function[from].terminator.edges()[side];
                if let Some(onward) = (edge.to == block).then(|| decided(function, edge)).flatten() {
                    graph.redirect(function, from, side, onward);
                    changed = true;
                }
            }
        }
    }
    changed
}

fn is_test(function: &Function, block: Block) -> bool {
    let data = &function[block];
    let Terminator::Branch(condition, _) = data.terminator else { return false };
    match data.insts[..] {
        [] => data.params.contains(&condition),
        [only] => only == condition && matches!(function[only].op, Op::ICmp(_)) && !data.params.is_empty(),
        _ => false,
    }
}

/// Whether no other block uses a value of this one, and its edges pass on none of its instructions.
fn keeps_its_values(function: &Function, block: Block, counts: &SecondaryMap<Value, u32>) -> bool {
    let data = &function[block];
    let own_uses = uses(function, block).filter(|value| data.params.contains(value)).count() as u32;
    data.insts.iter().all(|&value| counts[value] == 1)
        && data.params.iter().map(|&param| counts[param]).sum::<u32>() == own_uses
}

/// The edge that control takes next after it has entered a test by `edge`.
fn decided(function: &Function, edge: &Edge) -> Option<Edge> {
    let Terminator::Branch(condition, edges) = &function[edge.to].terminator else { return None };
    let bits = match function[edge.to].insts.is_empty() {
        true => function.as_const(substituted(function, edge, &[*condition])[0])?,
        false => {
            let inst = &function[*condition];
            let args: SmallVec<_> = substituted(function, edge, &inst.args);
            eval::fold(function, inst.op, inst.ty, &args)?
        }
    };
    let taken = &edges[usize::from(bits == 0)];
    Some(Edge { to: taken.to, args: substituted(function, edge, &taken.args) })
}
