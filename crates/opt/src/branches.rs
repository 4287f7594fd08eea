//! Removes blocks and branches that do nothing.

use weft_ir::cfg::Cfg;
use weft_ir::{Args, Block, Builder, Edge, Function, SecondaryMap, Terminator, Value};

use crate::analysis::structure::{is_header, use_counts};

/// Skips empty blocks, turns branches with one target into selects, and joins blocks that always run together.
///
/// Says whether it removed a branch, which leaves more to simplify.
pub fn simplify_branches(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    if cfg.order().len() == 1 {
        return false;
    }
    let mut graph = Graph::new(function, &cfg);
    let mut removed = false;
    let is_empty = |block: Block| function[block].insts.is_empty() && !function[block].params.is_empty();
    let uses = cfg.order()[1..].iter().any(|&block| is_empty(block)).then(|| use_counts(function, cfg.order()));
    let mut skippable = SecondaryMap::<Block, bool>::new();
    for &block in cfg.order() {
        // Loops keep their headers, since lanes that have parted meet again there.
        skippable[block] = !is_header(&cfg, block) && only_forwards(function, block, uses.as_ref());
    }
    for &block in cfg.order().iter().rev() {
        for side in 0..function[block].terminator.edges().len() {
            let edge = &function[block].terminator.edges()[side];
            if skippable[edge.to] && function[edge.to].insts.is_empty() {
                let Terminator::Jump(onward) = &function[edge.to].terminator else { continue };
                let onward = Edge { to: onward.to, args: substituted(function, edge, &onward.args) };
                graph.redirect(function, block, side, onward);
            }
        }
        if let Terminator::Branch(condition, [a, b]) = &function[block].terminator
            && a.to == b.to
        {
            let (condition, arms) = (*condition, [a.clone(), b.clone()]);
            graph.join_arms(function, block, condition, arms);
            removed = true;
        }
    }
    for &block in cfg.order() {
        while graph.absorb_successor(function, block) {}
    }
    graph.finish(function);
    removed
}

/// Whether a block does nothing but jump on, and no other uses its parameters.
fn only_forwards(function: &Function, block: Block, uses: Option<&SecondaryMap<Value, u32>>) -> bool {
    let data = &function[block];
    let Terminator::Jump(edge) = &data.terminator else { return false };
    if !data.insts.is_empty() || data.cold && !function[edge.to].cold {
        return false;
    }
    let own_uses = edge.args.iter().filter(|arg| data.params.contains(arg)).count() as u32;
    data.params.is_empty()
        || uses.is_some_and(|uses| data.params.iter().map(|&param| uses[param]).sum::<u32>() == own_uses)
}

/// `values` as they are when the block that holds them is entered by `edge`.
pub fn substituted(function: &Function, edge: &Edge, values: &[Value]) -> Args {
    let params = &function[edge.to].params;
    let argument = |value| params.iter().position(|&param| param == value).map_or(value, |index| edge.args[index]);
    values.iter().copied().map(argument).collect()
}

/// Counts the edges into each block while they change.
pub struct Graph {
    entries: SecondaryMap<Block, u32>,
    has_aliases: bool,
}

impl Graph {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut entries = SecondaryMap::with_capacity(function.blocks.len());
        cfg.order().iter().for_each(|&block| entries[block] = cfg.predecessors(block).len() as u32);
        Self { entries, has_aliases: false }
    }

    pub fn entries(&self, block: Block) -> u32 {
        self.entries[block]
    }

    /// Gives `block` a new terminator.
    pub fn terminate(&mut self, function: &mut Function, block: Block, terminator: Terminator) {
        terminator.successors().for_each(|to| self.entries[to] += 1);
        let mut dropped = vec![std::mem::replace(&mut function[block].terminator, terminator)];
        while let Some(terminator) = dropped.pop() {
            for to in terminator.successors() {
                self.entries[to] -= 1;
                if self.entries[to] == 0 {
                    dropped.push(std::mem::take(&mut function[to]).terminator);
                }
            }
        }
    }

    pub fn redirect(&mut self, function: &mut Function, block: Block, side: usize, edge: Edge) {
        let mut terminator = function[block].terminator.clone();
        terminator.edges_mut()[side] = edge;
        self.terminate(function, block, terminator);
    }

    /// Ends `block` with a jump to the one target of `arms`, selecting between their arguments.
    pub fn join_arms(&mut self, function: &mut Function, block: Block, condition: Value, arms: [Edge; 2]) {
        let edge = select_edge(function, block, condition, &arms);
        self.terminate(function, block, Terminator::Jump(edge));
    }

    /// Moves the code of the block that `block` jumps to into it, if nothing else leads there.
    pub fn absorb_successor(&mut self, function: &mut Function, block: Block) -> bool {
        let Terminator::Jump(edge) = &function[block].terminator else { return false };
        if self.entries[edge.to] != 1 || edge.to == block {
            return false;
        }
        let edge = edge.clone();
        let next = std::mem::take(&mut function[edge.to]);
        self.entries[edge.to] = 0;
        self.has_aliases |= !next.params.is_empty();
        next.params.iter().zip(edge.args).for_each(|(&param, arg)| function.replace(param, arg));
        let data = &mut function[block];
        data.insts.extend(next.insts);
        (data.terminator, data.span) = (next.terminator, next.span);
        true
    }

    pub fn finish(self, function: &mut Function) {
        if self.has_aliases {
            function.resolve_aliases();
        }
    }
}

/// One edge for two with the same target. The selects that it needs are added to `block`.
pub fn select_edge(function: &mut Function, block: Block, condition: Value, [a, b]: &[Edge; 2]) -> Edge {
    let mut builder = Builder { span: function[block].span, function, block };
    let choose = |(&a, &b): (&Value, &Value)| if a == b { a } else { builder.select(condition, a, b) };
    Edge { to: a.to, args: a.args.iter().zip(&b.args).map(choose).collect() }
}
