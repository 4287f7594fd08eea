//! Turns stores to one address on several paths into one store where the paths meet.
//!
//! Across lanes, that is one whole store in place of several masked ones.

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;

use weft_ir::{Block, Function, Inst, Op, Terminator, Value};

use crate::analysis::equality::are_equal;
use crate::analysis::structure::is_header;
use crate::edit::interpose;

/// The most paths that are compared with each other.
const MOST_PATHS: usize = 16;

/// Says whether it merged any.
pub fn merge_stores(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    if cfg.order().len() < 3 {
        return false;
    }
    let mut merger = Merger { function };
    let mut changed = false;
    for &join in cfg.order().iter().filter(|&&block| !is_header(&cfg, block)) {
        changed |= match *cfg.predecessors(join) {
            [head, arm] if cfg.predecessors(arm) == [head] => merger.overwrite(head, arm, join),
            ref sources => merger.merge(sources, Some(join)),
        };
    }
    let returns = |&block: &Block| merger.function[block].terminator == Terminator::Return(Default::default());
    let ends: Vec<Block> = cfg.order().iter().copied().filter(returns).collect();
    changed | merger.merge(&ends, None)
}

struct Merger<'a> {
    function: &'a mut Function,
}

impl Merger<'_> {
    /// The place of a plain store in a block that only pure instructions follow.
    fn last_store(&self, block: Block) -> Option<usize> {
        let insts = &self.function[block].insts;
        let index = insts.iter().rposition(|&value| !self.function[value].op.is_pure())?;
        matches!(self.function[insts[index]].op, Op::Store(memory) if !memory.volatile).then_some(index)
    }

    fn end_alike(&self, a: Block, b: Block) -> bool {
        let function = &*self.function;
        let store = |block: Block| Some(&function[function[block].insts[self.last_store(block)?]]);
        store(a).zip(store(b)).is_some_and(|(a, b)| {
            a.op == b.op
                && function[a.args[1]].ty == function[b.args[1]].ty
                && are_equal(function, a.args[0], b.args[0])
        })
    }

    /// Handles `p[i] = a; if (c) p[i] = b;`, where the first store matters only if the arm is skipped.
    fn overwrite(&mut self, head: Block, arm: Block, join: Block) -> bool {
        let is_only_store =
            self.function[arm].insts.iter().filter(|&&value| !self.function[value].op.is_pure()).count() == 1;
        if !is_only_store || !matches!(self.function[arm].terminator, Terminator::Jump(_)) || !self.end_alike(head, arm)
        {
            return false;
        }
        let index = self.last_store(head).expect("the head ends with a store");
        let (store, other) = (self.function[head].insts.remove(index), interpose(self.function, &[head], join));
        self.function[other].insts.push(store);
        self.sink(&[other, arm], Some(join));
        true
    }

    /// Merges the last stores of those `sources` that agree. They jump to `join`, or else return.
    fn merge(&mut self, sources: &[Block], join: Option<Block>) -> bool {
        let ends_in_store =
            |&from: &Block| self.function[from].terminator.edges().len() < 2 && self.last_store(from).is_some();
        let candidates: SmallVec<[Block; 4]> = sources.iter().copied().filter(ends_in_store).take(MOST_PATHS).collect();
        let like = |first: Block| candidates.iter().copied().filter(|&other| self.end_alike(first, other)).collect();
        let Some(group) = candidates.iter().map(|&first| like(first)).find(|group: &Vec<Block>| group.len() > 1) else {
            return false;
        };
        self.sink(&group, join);
        true
    }

    /// Moves the stores that end all of `group` to a new block after them.
    fn sink(&mut self, group: &[Block], join: Option<Block>) {
        let meeting = match join {
            Some(join) => interpose(self.function, group, join),
            None => {
                let end = self.function.add_block();
                group.iter().for_each(|&from| self.function[from].terminator = Terminator::Jump(end.into()));
                self.function[end].terminator = Terminator::Return(Default::default());
                end
            }
        };
        let mut merged = Vec::new();
        while group[1..].iter().all(|&other| self.end_alike(group[0], other)) {
            let mut stores = SmallVec::<[Inst; 4]>::new();
            for &from in group {
                let index = self.last_store(from).expect("each block ends with a store");
                let store = self.function[from].insts.remove(index);
                stores.push(self.function[store].clone());
                self.function[from].terminator.edges_mut()[0].args.push(stores[stores.len() - 1].args[1]);
            }
            let addresses: SmallVec<[Value; 4]> = stores.iter().map(|store| store.args[0]).collect();
            let value = self.function.add_param(meeting, self.function[stores[0].args[1]].ty);
            let address = self.recompute(&addresses, meeting);
            merged.push(Inst { args: [address, value][..].into(), ..stores[0] });
        }
        for store in merged.into_iter().rev() {
            self.function.append(meeting, store);
        }
    }

    /// One value in `block` for equal ones on each path.
    fn recompute(&mut self, values: &[Value], block: Block) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let mut inst = self.function[values[0]].clone();
        values.iter().for_each(|&value| inst.flags &= self.function[value].flags);
        for index in 0..inst.args.len() {
            let twin = |&value: &Value| {
                let args = &self.function[value].args;
                let mut matching = [index, args.len() - 1 - index].into_iter().map(|index| args[index]);
                matching.find(|&arg| are_equal(self.function, inst.args[index], arg)).unwrap_or(args[index])
            };
            let operands: SmallVec<[Value; 4]> = values.iter().map(twin).collect();
            inst.args[index] = self.recompute(&operands, block);
        }
        self.function.append(block, inst)
    }
}
