//! Moves a loop's test from its top to its bottom.

use rustc_hash::FxHashMap;
use weft_ir::loops::LoopId;
use weft_ir::{Block, Function, Terminator, Value};

use super::canonical::canonicalise_loops;
use crate::analysis::structure::{Structure, uses};
use crate::context::Context;
use crate::copy::{Copier, Region};
use crate::edit::{map_uses, pass_along};
use crate::simplify::editor::Editor;

/// The largest header that is worth copying.
const LARGEST_HEADER: usize = 24;

/// Copies each loop's test into its preheader, and says whether it changed anything.
///
/// The body is then certain to run once the loop is entered, so its loads and stores can move out.
pub fn rotate_loops(function: &mut Function, context: Context) -> bool {
    let before = Structure::new(function);
    if before.loops.all.keys().all(|id| body_after_test(function, &before, id).is_none()) {
        return false;
    }
    let structure = canonicalise_loops(function);
    let chosen: Vec<(LoopId, Block)> =
        structure.loops.all.keys().filter_map(|id| Some((id, body_after_test(function, &structure, id)?))).collect();
    // Preheaders are about to change, so all uses are renamed first.
    chosen.iter().for_each(|&(id, body)| pass_to_body(function, &structure.loops.all[id].blocks, body));
    let mut editor = Editor::new(function, context, None);
    for &(id, body) in &chosen {
        editor.function[body].unroll = editor.function[structure.loops.all[id].header].unroll.take();
        let region = Region::new(editor.function, vec![structure.loops.all[id].header]);
        editor.block = structure.preheader(id);
        let args = editor.function[editor.block].terminator.edges()[0].args.clone();
        Copier::new(&mut editor, None).copy(&region, &args);
    }
    true
}

/// The block that follows the header, if the loop should rotate.
fn body_after_test(function: &Function, structure: &Structure, id: LoopId) -> Option<Block> {
    let Structure { cfg, loops, .. } = structure;
    let (header, latch) = (loops.all[id].header, loops.all[id].latches[0]);
    let Terminator::Branch(_, [a, b]) = &function[header].terminator else { return None };
    let body = match (loops.contains(id, a.to), loops.contains(id, b.to)) {
        (true, false) => a.to,
        (false, true) => b.to,
        _ => return None,
    };
    let insts = &function[header].insts;
    let is_light = insts.len() <= LARGEST_HEADER
        && insts.iter().all(|&value| {
            let op = function[value].op;
            !op.has_effect() && !op.is_convergent()
        });
    // A loop that tests after all its work is rotated already.
    let ends_in_test = matches!(function[latch].terminator, Terminator::Branch(..))
        || latch == body && function[latch].insts.is_empty();
    (is_light && !ends_in_test && cfg.predecessors(body).len() == 1).then_some(body)
}

/// Makes the loop's other blocks get the header's values through parameters of `body`.
fn pass_to_body(function: &mut Function, blocks: &[Block], body: Block) {
    let (header, rest) = (blocks[0], &blocks[1..]);
    let own = function[header].params.iter().chain(&function[header].insts);
    let mut renamed: FxHashMap<Value, Value> = own.map(|&value| (value, value)).collect();
    let used: Vec<Value> =
        rest.iter().flat_map(|&block| uses(function, block)).filter(|value| renamed.contains_key(value)).collect();
    for value in used {
        if renamed[&value] == value {
            renamed.insert(value, pass_along(function, &[header], body, value));
        }
    }
    for &block in rest {
        map_uses(function, block, |value| renamed.get(&value).copied().unwrap_or(value));
    }
}
