//! Small changes to a function that several passes make.

use weft_ir::{Args, Block, Edge, Function, Terminator, Value};

/// Makes the edges from `sources` to `target` lead to a new block, which jumps on to `target`.
pub fn interpose(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let between = function.add_block();
    let params = function[target].params.clone();
    let args: Args = params.iter().map(|&param| function.add_param(between, function[param].ty)).collect();
    function[between].terminator = Terminator::Jump(Edge { to: target, args });
    function[between].span = function[sources[0]].span;
    function[between].cold = function[target].cold;
    for &from in sources {
        edges_to(function, from, target).for_each(|edge| edge.to = between);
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

/// Changes every operand of a block's instructions and terminator.
pub fn map_uses(function: &mut Function, block: Block, mut change: impl FnMut(Value) -> Value) {
    let data = &mut function.blocks[block];
    for &value in &data.insts {
        function.values[value].args.iter_mut().for_each(|arg| *arg = change(*arg));
    }
    data.terminator.uses_mut().for_each(|arg| *arg = change(*arg));
}
