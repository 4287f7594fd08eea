//! Folding, algebraic rules, value numbering and constant branches, all in one walk down the dominator tree.

mod arithmetic;
mod bits;
mod casts;
pub mod compare;
pub mod editor;
mod float;
mod ids;
mod pointers;
mod select;
mod vectors;

use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::{Block, BlockData, EntitySet, Function, Op, SecondaryMap, Terminator, Value};

use self::editor::Editor;
use crate::analysis::ranges::dominator_order;
use crate::analysis::structure::{incoming, is_backward};
use crate::branches::simplify_branches;
use crate::context::Context;
use crate::dead_code::remove_dead_code;

/// Later rounds find only what a changed graph reveals, which is soon nothing.
const ROUNDS: usize = 4;

/// Simplifies instructions and branches, and removes dead code. The function may hold aliases before, and has none after.
pub fn simplify(function: &mut Function, context: Context) {
    for round in 1..=ROUNDS {
        let decided = sweep(function, context, |editor, value| editor.place(value));
        let again = decided | tidy(function, context);
        if !again || round == ROUNDS {
            break;
        }
    }
}

/// Removes what a sweep leaves behind. Says whether another would find more to do.
pub fn tidy(function: &mut Function, context: Context) -> bool {
    remove_dead_code(function, context);
    simplify_branches(function)
}

/// Takes each instruction out of its block, and lets `visit` place it. Says whether a branch was decided.
///
/// Replaced parameters stay listed, unused, until [`tidy`].
pub fn sweep(function: &mut Function, context: Context, mut visit: impl FnMut(&mut Editor, Value)) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut walk = Walk {
        editor: Editor::new(function, context, Some(&dominators)),
        cfg: &cfg,
        dominators: &dominators,
        live: EntitySet::new(),
        homes: SecondaryMap::new(),
    };
    walk.live.insert(Function::ENTRY);
    let (order, mut decided) = (dominator_order(&cfg, &dominators), false);
    for &block in &order {
        // In a cycle with several entries, a block may be reached from later ones only.
        let is_stray = |&from: &Block| is_backward(&cfg, from, block) && !dominators.dominates(block, from);
        if walk.live.contains(block) || cfg.predecessors(block).iter().any(is_stray) {
            decided |= walk.block(block, &mut visit);
        } else {
            walk.editor.function[block] = BlockData::default();
        }
    }
    decided
}

struct Walk<'a> {
    editor: Editor<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    live: EntitySet<Block>,
    /// The blocks of the values seen so far.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, visit: &mut impl FnMut(&mut Editor, Value)) -> bool {
        // With only back edges left, a parameter would become a value that is made from it.
        if block != Function::ENTRY && self.live.contains(block) {
            self.settle_params(block);
        }
        let editor = &mut self.editor;
        editor.block = block;
        editor.ranges.enter(editor.function, self.cfg, self.dominators, block);
        let insts = std::mem::take(&mut editor.function[block].insts);
        editor.function[block].insts.reserve(insts.len());
        for value in insts {
            for index in 0..editor.function[value].args.len() {
                editor.function[value].args[index] = current(editor, editor.function[value].args[index]);
            }
            if editor.op(value) != Op::Alias {
                visit(editor, value);
            }
        }
        let decided = terminate(editor, block);
        editor.ranges.leave(editor.function, self.cfg, block);
        let data = &editor.function[block];
        self.live.extend(data.terminator.successors());
        data.params.iter().chain(&data.insts).for_each(|&value| self.homes[value] = Some(block));
        decided
    }

    /// Replaces parameters that get one value only.
    fn settle_params(&mut self, block: Block) {
        let function = &mut *self.editor.function;
        for index in 0..function[block].params.len() {
            let param = function[block].params[index];
            let args = incoming(function, self.cfg.predecessors(block), block, index).filter(|&arg| arg != param);
            let is_undefined = |arg: Value| function[arg].op == Op::Undef;
            let Some(only) = args.clone().find(|&arg| !is_undefined(arg)).or(args.clone().next()) else { continue };
            let is_above = self.homes[only].is_some_and(|home| self.dominators.dominates(home, block));
            let at_hand = is_above || function[only].op.is_constant();
            if { args }.all(|arg| arg == only || at_hand && is_undefined(arg)) {
                function.replace(param, only);
            }
        }
    }
}

/// What an operand means at the editor's place.
fn current(editor: &mut Editor, value: Value) -> Value {
    let value = editor.function.resolve(value);
    editor.ranges.pinned(editor.function, value).map_or(value, |bits| editor.int(editor.ty(value), bits))
}

fn terminate(editor: &mut Editor, block: Block) -> bool {
    let mut terminator = std::mem::take(&mut editor.function[block].terminator);
    terminator.uses_mut().for_each(|value| *value = editor.function.resolve(*value));
    let mut decided = false;
    if let Terminator::Branch(condition, edges) = &mut terminator {
        if let Some(inverse) = editor.as_not(*condition) {
            *condition = inverse;
            edges.swap(0, 1);
        }
        let known = current(editor, *condition);
        if let Some(bits) = editor.constant(known).or((editor.op(known) == Op::Undef).then_some(0)) {
            terminator = Terminator::Jump(edges[usize::from(bits == 0)].clone());
            decided = true;
        }
    }
    editor.function[block].terminator = terminator;
    decided
}
