//! Copies code for inlining, unrolling and rotation. It simplifies on the way, and leaves out what proves unreachable.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use weft_ir::{Args, Block, Edge, Function, Op, Span, Terminator, Type, Value};

use crate::simplify::editor::Editor;

/// Edges of the copy whose target does not exist yet, each as its source and its place in the terminator.
type Arrivals = SmallVec<[(Block, usize); 2]>;

/// Blocks in reverse postorder, of which the first dominates the rest. Their cycles are natural loops.
pub struct Region {
    blocks: Vec<Block>,
    places: FxHashMap<Block, usize>,
    headers: FxHashSet<Block>,
}

impl Region {
    pub fn new(source: &Function, blocks: Vec<Block>) -> Self {
        let places: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let targets =
            |(place, &block): (usize, &Block)| source[block].terminator.successors().map(move |to| (place, to));
        let back_edges = blocks
            .iter()
            .enumerate()
            .flat_map(targets)
            .filter(|(from, to)| places.get(to).is_some_and(|to| to <= from));
        let headers = back_edges.map(|(_, to)| to).collect();
        Self { blocks, places, headers }
    }
}

pub struct Copier<'e, 'a> {
    editor: &'e mut Editor<'a>,
    /// The function to copy from, unless it is the editor's.
    callee: Option<&'e Function>,
    values: FxHashMap<Value, Value>,
    /// A block whose branch is known to take this edge.
    pub forced: Option<(Block, usize)>,
    /// The place of code that has none of its own.
    pub site: Span,
}

impl<'e, 'a> Copier<'e, 'a> {
    pub fn new(editor: &'e mut Editor<'a>, callee: Option<&'e Function>) -> Self {
        let values =
            FxHashMap::with_capacity_and_hasher(callee.map_or(0, |callee| callee.values.len()), Default::default());
        Self { editor, callee, values, forced: None, site: Span::default() }
    }

    fn source(&self) -> &Function {
        self.callee.unwrap_or(self.editor.function)
    }

    /// Appends a copy of `region`, entered with `args`, to the editor's block.
    ///
    /// Returns and edges back to the region's start lead on to where the editor is left, and their values are given.
    /// If none is reached, there are no values. Edges out of the region keep their targets.
    pub fn copy(&mut self, region: &Region, args: &[Value]) -> Option<Args> {
        let cold = self.editor.function[self.editor.block].cold;
        let mut arrivals = vec![Arrivals::new(); region.blocks.len()];
        let mut made: FxHashMap<Block, Block> = FxHashMap::default();
        for (place, &block) in region.blocks.iter().enumerate() {
            let is_header = place > 0 && region.headers.contains(&block);
            let args = match place {
                0 => Args::from_slice(args),
                _ if arrivals[place].is_empty() => continue,
                _ => self.gather(&arrivals[place], is_header, cold || self.source()[block].cold),
            };
            if is_header {
                made.insert(block, self.editor.block);
                self.editor.function[self.editor.block].unroll = self.source()[block].unroll;
            }
            for (index, arg) in args.into_iter().enumerate() {
                self.values.insert(self.source()[block].params[index], arg);
            }
            self.copy_block(block);
            let here = self.editor.block;
            let terminator = &mut self.editor.function[here].terminator;
            if let Terminator::Return(values) = terminator {
                *terminator = Terminator::Jump(Edge { to: region.blocks[0], args: std::mem::take(values) });
            }
            for (side, edge) in terminator.edges_mut().iter_mut().enumerate() {
                match (made.get(&edge.to), region.places.get(&edge.to)) {
                    (Some(&header), _) => edge.to = header,
                    (None, Some(&target)) => arrivals[target].push((here, side)),
                    (None, None) => {}
                }
            }
        }
        (!arrivals[0].is_empty()).then(|| self.gather(&arrivals[0], false, cold))
    }

    fn place(&self, own: Span) -> Span {
        if own.is_known() { own } else { self.site }
    }

    fn copy_block(&mut self, block: Block) {
        for index in 0..self.source()[block].insts.len() {
            let value = self.source()[block].insts[index];
            let mut inst = self.source()[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = self.map(*arg));
            (inst.op, inst.span) = (self.import(inst.op), self.place(inst.span));
            let copy = self.editor.append(inst);
            self.values.insert(value, copy);
        }
        let (mut terminator, span) = (self.source()[block].terminator.clone(), self.place(self.source()[block].span));
        terminator.uses_mut().for_each(|value| *value = self.map(*value));
        if let Terminator::Branch(condition, edges) = &terminator {
            let forced = self.forced.filter(|&(at, _)| at == block).map(|(_, side)| side);
            if let Some(side) = forced.or(self.editor.constant(*condition).map(|bits| usize::from(bits == 0))) {
                terminator = Terminator::Jump(edges[side].clone());
            }
        }
        let data = &mut self.editor.function[self.editor.block];
        (data.terminator, data.span) = (terminator, span);
    }

    /// Moves the editor to where `arrivals` meet, and gives the values that they bring.
    fn gather(&mut self, arrivals: &Arrivals, is_header: bool, cold: bool) -> Args {
        let function = &mut *self.editor.function;
        let (first, first_side) = arrivals[0];
        let mut values = function[first].terminator.edges()[first_side].args.clone();
        if arrivals.len() == 1 && !is_header && matches!(function[first].terminator, Terminator::Jump(_)) {
            self.editor.block = first;
            function[first].terminator = Terminator::Unreachable;
            return values;
        }
        let block = function.add_block();
        (self.editor.block, function[block].cold) = (block, cold);
        let differs = |(index, &value): (usize, &Value)| {
            is_header
                || arrivals.iter().any(|&(from, side)| function[from].terminator.edges()[side].args[index] != value)
        };
        let needed: SmallVec<[bool; 16]> = values.iter().enumerate().map(differs).collect();
        for (value, _) in values.iter_mut().zip(&needed).filter(|&(_, &needed)| needed) {
            let ty: Type = function[*value].ty;
            *value = function.add_param(block, ty);
        }
        for &(from, side) in arrivals {
            let (edge, mut needed) = (&mut function[from].terminator.edges_mut()[side], needed.iter());
            edge.to = block;
            edge.args.retain(|_| needed.next() == Some(&true));
        }
        values
    }

    /// The copy's value for one of the source.
    pub fn map(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.values.get(&value) {
            return copy;
        }
        let Some(callee) = self.callee else { return value };
        let op = self.import(callee[value].op);
        let copy = self.editor.function.constant(op, callee[value].ty);
        self.values.insert(value, copy);
        copy
    }

    /// Gives the editor's function its own copy of the slot or list that a callee's operation names.
    fn import(&mut self, op: Op) -> Op {
        let function = &mut *self.editor.function;
        match (op, self.callee) {
            (Op::Slot(slot), Some(callee)) => Op::Slot(function.slots.push(callee.slots[slot].clone())),
            (Op::Lanes(list), Some(callee)) => Op::Lanes(function.list(&callee.lists[list])),
            (Op::Shuffle(list), Some(callee)) => Op::Shuffle(function.list(&callee.lists[list])),
            _ => op,
        }
    }
}
