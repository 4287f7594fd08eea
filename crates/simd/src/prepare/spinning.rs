//! Finds loops that may wait for another work-item. A lane cannot: the one that it waits for may be in its own vector.

use rustc_hash::FxHashSet;
use weft_ir::loops::{LoopId, Loops};
use weft_ir::{AtomicOp, Block, EntitySet, FuncId, Function, Inst, Op, Terminator, Value};
use weft_opt::analysis::alias::{Aliases, Location, split_offset};
use weft_opt::analysis::retry::Retry;

/// Whether an instruction reads what another work-item may be about to write. Taking a ticket does not wait.
pub fn polls(function: &Function, value: Value, polling: &EntitySet<FuncId>) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Atomic(AtomicOp::Add | AtomicOp::Sub, _) => {
            let place = |access: &Inst| split_offset(function, access.args[0]);
            // A semaphore gives back what it could not take.
            let undoes = |(other, undo): (Value, &Inst)| {
                other != value && matches!(undo.op, Op::Atomic(..)) && place(undo) == place(inst)
            };
            function.as_const(inst.args[1]).is_some_and(|amount| amount == 0 || function.values.iter().any(undoes))
        }
        Op::Atomic(AtomicOp::UMin | AtomicOp::UMax | AtomicOp::SMin | AtomicOp::SMax, _) => {
            function.as_const(inst.args[1]).is_some()
        }
        Op::Atomic(op, _) => !matches!(op, AtomicOp::Store | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax),
        Op::Load(memory) => memory.volatile,
        Op::Call(callee) => polling.contains(callee),
        _ => false,
    }
}

/// Whether something that a loop polls decides when it ends, other than to retry an update.
pub fn spins(function: &Function, polling: &EntitySet<FuncId>) -> bool {
    let mut function = function.clone();
    weft_opt::make_reducible(&mut function);
    let structure = weft_opt::canonicalise_loops(&mut function);
    let (function, aliases) = (&function, &Aliases::new(&function, &structure.cfg, false));
    structure.loops.all.iter().any(|(id, data)| {
        // At a barrier every lane gets its turn.
        let pauses = |&block: &Block| {
            structure.dominators.dominates(block, data.latches[0])
                && function[block].insts.iter().any(|&value| matches!(function[value].op, Op::Barrier(_)))
        };
        let (polled, written) = Default::default();
        let mut influence = Influence { function, loops: &structure.loops, aliases, polling, id, polled, written };
        !data.blocks.iter().any(pauses) && influence.reaches_an_exit()
    })
}

/// What the values that one loop polls have a say in.
struct Influence<'a> {
    function: &'a Function,
    loops: &'a Loops,
    aliases: &'a Aliases,
    polling: &'a EntitySet<FuncId>,
    id: LoopId,
    polled: FxHashSet<Value>,
    /// The objects whose contents they have a say in.
    written: FxHashSet<Location>,
}

impl Influence<'_> {
    fn reaches_an_exit(&mut self) -> bool {
        loop {
            let known = self.polled.len() + self.written.len();
            if self.spread() {
                return true;
            } else if self.polled.len() + self.written.len() == known {
                return false;
            }
        }
    }

    /// Goes through the loop once, and says whether it met an exit that polling decides.
    fn spread(&mut self) -> bool {
        let (function, loops) = (self.function, self.loops);
        // The blocks that the two sides of polled branches are yet to reach. Where only one is left, they meet.
        let (mut open, mut decided) = (FxHashSet::default(), FxHashSet::default());
        for &block in &loops.all[self.id].blocks {
            if open.remove(&block) {
                self.polled.extend(&function[block].params);
                decided.extend((!open.is_empty()).then_some(block));
            }
            if !loops.innermost(block).is_some_and(|id| retries(function, loops, id, block)) {
                function[block].insts.iter().for_each(|&value| self.visit(value, decided.contains(&block)));
            }
            let terminator = &function[block].terminator;
            let parts = decided.contains(&block)
                || matches!(terminator, Terminator::Branch(condition, _) if self.polled.contains(condition));
            for edge in terminator.edges() {
                let goes_back = loops.headed_by(edge.to).is_some_and(|id| loops.contains(id, block));
                if parts && (!loops.contains(self.id, edge.to) || goes_back && !decided.contains(&edge.to)) {
                    return true;
                }
                open.extend((parts && !goes_back).then_some(edge.to));
                for (&param, arg) in function[edge.to].params.iter().zip(&edge.args) {
                    if self.polled.contains(arg) {
                        self.polled.insert(param);
                    }
                }
            }
        }
        false
    }

    fn visit(&mut self, value: Value, is_decided: bool) {
        let (function, inst) = (self.function, &self.function[value]);
        let objects = || {
            inst.args.iter().filter_map(|&arg| {
                let (object, space) = (self.aliases.object(arg), function[arg].ty.space()?);
                Some(Location { object, space, base: Value::default(), offset: 0, size: None })
            })
        };
        let is_changed = |object| self.written.iter().any(|other| self.aliases.may_share_object(&object, other));
        let is_polled = polls(function, value, self.polling)
            || inst.args.iter().any(|arg| self.polled.contains(arg))
            || matches!(inst.op, Op::Load(_) | Op::Call(_)) && objects().any(is_changed);
        if (is_polled || is_decided) && matches!(inst.op, Op::Store(_) | Op::Atomic(..) | Op::Call(_)) {
            self.written.extend(objects());
        }
        self.polled.extend(is_polled.then_some(value));
    }
}

/// Whether `block` is a whole [`Retry`] loop. What it saw must not decide anything in a loop around it, where it could be
/// the state of a lock.
fn retries(function: &Function, loops: &Loops, id: LoopId, block: Block) -> bool {
    loops.all[id].blocks == [block]
        && Retry::of(function, block).is_some()
        && (loops.all[id].parent.is_none() || !escapes(function, block))
}

/// Whether anything that `block` computes is used elsewhere.
fn escapes(function: &Function, block: Block) -> bool {
    let own = |value: Value| function[block].insts.contains(&value) || function[block].params.contains(&value);
    let mut leaving =
        function[block].terminator.edges().iter().filter(|edge| edge.to != block).flat_map(|edge| &edge.args);
    let mut others = weft_ir::cfg::reverse_postorder(function)
        .into_iter()
        .filter(|&other| other != block)
        .map(|other| &function[other]);
    leaving.any(|&arg| own(arg))
        || others.any(|data| {
            data.insts
                .iter()
                .flat_map(|&inst| function[inst].args.iter().copied())
                .chain(data.terminator.uses())
                .any(own)
        })
}
