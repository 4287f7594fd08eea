//! Assignable variables for code that builds or rewrites a function, turned into SSA values when it is done.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::dominators::Dominators;
use crate::{Block, Function, Inst, Op, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// Records reads and writes. Those in one block must come in their order; blocks and edges may come in any.
#[derive(Default)]
pub struct Variables {
    all: PrimaryMap<Variable, Uses>,
    /// What a variable holds at the end of a block, as far as the block is built.
    current: FxHashMap<(Variable, Block), Value>,
}

struct Uses {
    /// The value before the first write.
    initial: Value,
    writes: Vec<Block>,
    /// Stand-ins for what the variable holds at the start of these blocks.
    reads: Vec<(Block, Value)>,
}

impl Variables {
    /// A variable that starts as `initial`: a constant, such as [`Op::Undef`], or a parameter of the function.
    pub fn declare(&mut self, initial: Value) -> Variable {
        self.all.push(Uses { initial, writes: Vec::new(), reads: Vec::new() })
    }

    pub fn ty(&self, function: &Function, variable: Variable) -> Type {
        function[self.all[variable].initial].ty
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.current.insert((variable, block), value);
        let writes = &mut self.all[variable].writes;
        if writes.last() != Some(&block) {
            writes.push(block);
        }
    }

    pub fn read(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let uses = &mut self.all[variable];
        *self.current.entry((variable, block)).or_insert_with(|| {
            let stand_in = function.values.push(Inst::new(Op::Param, function[uses.initial].ty, &[]));
            uses.reads.push((block, stand_in));
            stand_in
        })
    }

    /// Gives every read its value, with block parameters only where different writes meet and are read later.
    ///
    /// The function's edges must be complete. Its aliases are resolved too.
    pub fn finish(self, function: &mut Function) {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut solver = Solver {
            frontiers: frontiers(&cfg, &dominators),
            cfg: &cfg,
            dominators: &dominators,
            at_end: &self.current,
            states: vec![State::default(); function.blocks.len()],
        };
        for (variable, uses) in self.all.iter().filter(|(_, uses)| !uses.reads.is_empty()) {
            solver.solve(function, variable, uses);
        }
        function.resolve_aliases();
    }
}

type Frontiers = SecondaryMap<Block, SmallVec<[Block; 2]>>;

/// For each block, the joins where its dominance ends.
fn frontiers(cfg: &Cfg, dominators: &Dominators) -> Frontiers {
    let mut frontiers = Frontiers::new();
    for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        for &from in cfg.predecessors(join) {
            let mut at = from;
            while Some(at) != dominators.parent(join) && frontiers[at].last() != Some(&join) {
                frontiers[at].push(join);
                at = dominators.parent(at).expect("a join's dominator is above its predecessors");
            }
        }
    }
    frontiers
}

/// What is known of one block for the variable in `owner`, so that nothing is cleared between variables.
#[derive(Clone, Copy, Default)]
struct State {
    owner: Option<Variable>,
    writes: bool,
    merges: bool,
    at_start: Option<Value>,
}

struct Solver<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: Frontiers,
    at_end: &'a FxHashMap<(Variable, Block), Value>,
    states: Vec<State>,
}

impl Solver<'_> {
    fn state(&mut self, variable: Variable, block: Block) -> &mut State {
        let state = &mut self.states[block.index()];
        if state.owner != Some(variable) {
            *state = State { owner: Some(variable), ..State::default() };
        }
        state
    }

    fn solve(&mut self, function: &mut Function, variable: Variable, uses: &Uses) {
        let mut pending = uses.writes.clone();
        pending.iter().for_each(|&block| self.state(variable, block).writes = true);
        while let Some(block) = pending.pop() {
            for join in self.frontiers[block].clone() {
                if !std::mem::replace(&mut self.state(variable, join).merges, true) {
                    pending.push(join);
                }
            }
        }
        for &(block, stand_in) in &uses.reads {
            let value = self.at_start(function, variable, uses, block, &mut pending);
            function.replace(stand_in, value);
        }
        while let Some(join) = pending.pop() {
            let cfg = self.cfg;
            for same_source in cfg.predecessors(join).chunk_by(|a, b| a == b) {
                let from = same_source[0];
                let value = match self.state(variable, from).writes {
                    true => self.at_end[&(variable, from)],
                    false => self.at_start(function, variable, uses, from, &mut pending),
                };
                let edges = function[from].terminator.edges_mut();
                edges.iter_mut().filter(|edge| edge.to == join).for_each(|edge| edge.args.push(value));
            }
        }
    }

    /// The value on entry to `block`. A join that gets a new parameter for it is added to `joins`.
    fn at_start(
        &mut self,
        function: &mut Function,
        variable: Variable,
        uses: &Uses,
        block: Block,
        joins: &mut Vec<Block>,
    ) -> Value {
        let mut climbed = SmallVec::<[Block; 8]>::new();
        let mut at = block;
        let value = loop {
            let state = *self.state(variable, at);
            if let Some(value) = state.at_start {
                break value;
            }
            climbed.push(at);
            if state.merges {
                joins.push(at);
                break function.add_param(at, function[uses.initial].ty);
            }
            match self.dominators.parent(at) {
                None => break uses.initial,
                Some(above) if self.state(variable, above).writes => break self.at_end[&(variable, above)],
                Some(above) => at = above,
            }
        };
        climbed.into_iter().for_each(|block| self.state(variable, block).at_start = Some(value));
        value
    }
}
