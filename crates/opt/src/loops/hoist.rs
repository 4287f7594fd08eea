//! Moves what is the same in every iteration out of loops.

use weft_ir::loops::LoopId;
use weft_ir::{Block, EntitySet, Function, Op, Space, Value};

use crate::analysis::alias::Aliases;
use crate::analysis::effects::{Write, plain_access};
use crate::analysis::structure::{Homes, Structure, homes};
use crate::context::Context;

/// Hoists pure instructions, and with `aliases` also loads that nothing in the loop can change.
///
/// Loops need preheaders. Code in cold blocks stays there. Says whether anything moved.
pub fn hoist(function: &mut Function, structure: &Structure, aliases: Option<&Aliases>, context: Context) -> bool {
    let Structure { cfg, loops, dominators } = structure;
    let mut homes = homes(function, cfg.order());
    let cold = structure.cold_blocks(function);
    let mut changed = false;
    for (id, data) in loops.all.iter() {
        let preheader = structure.preheader(id);
        let mut writes = None;
        let certain = last_certain_block(function, structure, id);
        let is_own =
            |&&block: &&Block| loops.innermost(block) == Some(id) && cold.contains(block) == cold.contains(preheader);
        for &block in data.blocks.iter().filter(is_own) {
            let (mut insts, mut moved) = (function[block].insts.clone(), Vec::new());
            insts.retain(|&value| {
                let op = function[value].op;
                let mut is_steady_load = |aliases: &Aliases| {
                    let Some(location) = plain_access(function, aliases, value) else { return false };
                    let writes = writes.get_or_insert_with(|| Write::all_in(function, aliases, context, &data.blocks));
                    (dominators.dominates(block, certain) || context.can_speculate(function, value))
                        && !writes.iter().any(|write| write.may_change(aliases, &location))
                };
                let moves = function[value].args.iter().all(|&arg| is_invariant(structure, &homes, id, arg))
                    && (op.is_pure() || matches!(op, Op::Load(_)) && aliases.is_some_and(&mut is_steady_load));
                if moves {
                    homes[value] = preheader;
                    moved.push(value);
                }
                !moves
            });
            changed |= !moved.is_empty();
            function[block].insts = insts;
            function[preheader].insts.extend(moved);
        }
    }
    changed
}

/// Moves loads from images' descriptors and by-value arguments to the entry, with what is computed from them alone.
///
/// Each inlined use of an image brings its own, and there they become one. Says whether any moved.
pub fn hoist_arguments(function: &mut Function, context: Context) -> bool {
    let mut hoisted = EntitySet::new();
    hoisted
        .extend(function.params().iter().copied().filter(|&param| function[param].ty.space() == Some(Space::Constant)));
    if hoisted.is_empty() || context.kernel.is_none() {
        return false;
    }
    let (count, blocks) = (function[Function::ENTRY].insts.len(), weft_ir::cfg::reverse_postorder(function));
    for block in blocks {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let args = &function[value].args;
            let moves = args.iter().any(|&arg| hoisted.contains(arg))
                && args.iter().all(|&arg| hoisted.contains(arg) || function[arg].op.is_constant())
                && context.can_speculate(function, value);
            if moves {
                hoisted.insert(value);
                function[Function::ENTRY].insts.push(value);
            }
            !moves
        });
        function[block].insts.extend(insts);
    }
    function[Function::ENTRY].insts.len() > count
}

pub fn is_invariant(structure: &Structure, homes: &Homes, id: LoopId, value: Value) -> bool {
    !structure.loops.contains(id, homes[value])
}

/// The lowest block that runs whenever the loop is entered, before it repeats or ends.
pub fn last_certain_block(function: &Function, structure: &Structure, id: LoopId) -> Block {
    let exits = structure.exits(function, id).into_iter().map(|(from, _)| from);
    exits.fold(structure.loops.all[id].latches[0], |a, b| structure.dominators.common(a, b))
}
