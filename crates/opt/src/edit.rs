//! Small changes to a function that several passes make.

use weft_ir::loops::LoopId;
use weft_ir::{Args, Block, Builder, Edge, Function, Terminator, Value};

use crate::analysis::structure::{Structure, incoming};

/// Makes the edges from `sources` to `target` lead to a new block, which jumps on to `target`.
///
/// The new block has parameters only for the arguments in which the edges differ.
pub fn interpose(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let between = function.add_block();
    let (mut args, mut differing) = (Args::new(), Vec::new());
    for index in 0..function[target].params.len() {
        let given: Args = incoming(function, sources, target, index).collect();
        if given.iter().all(|&arg| arg == given[0]) {
            args.push(given[0]);
        } else {
            args.push(function.add_param(between, function[given[0]].ty));
            differing.push(index);
        }
    }
    function[between].terminator = Terminator::Jump(Edge { to: target, args });
    function[between].span = function[sources[0]].span;
    function[between].cold = function[target].cold;
    for &from in sources {
        for edge in edges_to(function, from, target) {
            *edge = Edge { to: between, args: differing.iter().map(|&index| edge.args[index]).collect() };
        }
    }
    between
}

pub fn edges_to(function: &mut Function, from: Block, to: Block) -> impl Iterator<Item = &mut Edge> {
    function[from].terminator.edges_mut().iter_mut().filter(move |edge| edge.to == to)
}

/// Adds a parameter to `block` that is `value` on the edges from `sources`, which must be all that lead there.
pub fn pass_along(function: &mut Function, sources: &[Block], block: Block, value: Value) -> Value {
    for same in sources.chunk_by(|a, b| a == b) {
        edges_to(function, same[0], block).for_each(|edge| edge.args.push(value));
    }
    function.add_param(block, function[value].ty)
}

/// Adds a parameter to a canonical loop's header. `next` gives its value for the next round.
pub fn carry(
    function: &mut Function,
    structure: &Structure,
    id: LoopId,
    first: Value,
    next: impl FnOnce(&mut Function, Value) -> Value,
) -> Value {
    let data = &structure.loops.all[id];
    let param = function.add_param(data.header, function[first].ty);
    for (from, value) in [(structure.preheader(id), first), (data.latches[0], next(function, param))] {
        edges_to(function, from, data.header).for_each(|edge| edge.args.push(value));
    }
    param
}

/// Lets `visit` add instructions in front of each one, change it, or give a value to stand for it.
pub fn rewrite(function: &mut Function, mut visit: impl FnMut(&mut Builder, Value) -> Option<Value>) {
    for block in weft_ir::cfg::reverse_postorder(function) {
        for value in std::mem::take(&mut function[block].insts) {
            match visit(&mut Builder { span: function[value].span, function, block }, value) {
                Some(new) => function.replace(value, new),
                None => function[block].insts.push(value),
            }
        }
    }
    function.resolve_aliases();
}

/// Changes every operand of a block's instructions and terminator.
pub fn map_uses(function: &mut Function, block: Block, mut change: impl FnMut(Value) -> Value) {
    let data = &mut function.blocks[block];
    for &value in &data.insts {
        function.values[value].args.iter_mut().for_each(|arg| *arg = change(*arg));
    }
    data.terminator.uses_mut().for_each(|arg| *arg = change(*arg));
}
