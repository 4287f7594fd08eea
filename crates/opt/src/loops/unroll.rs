//! Removes loops: those that run a known few times, by copying their bodies, and those that do nothing.

use weft_ir::loops::LoopId;
use weft_ir::{Block, CastOp, Edge, EntitySet, Flags, Function, Op, SecondaryMap, Terminator, Type, Value};

use super::canonical::canonicalise_loops;
use super::trips::{Counter, Trips};
use crate::analysis::flow::{Origin, origins};
use crate::analysis::ranges::Ranges;
use crate::analysis::structure::{Homes, Structure, homes, is_header, size};
use crate::context::Context;
use crate::copy::{Copier, Region};
use crate::driver::Goal;
use crate::simplify::editor::{Editor, scaled};
use crate::slots::indexing::MOST_PLACES;
use crate::slots::uses::slot_uses;

/// The sizes, in instructions, up to which a loop is unrolled.
struct Budget {
    plain: usize,
    /// Indices into a constant table become constants, or the program asks for it.
    table: usize,
    /// Indices into a private array become constants, so that it can leave memory.
    array: usize,
    /// An array that only counters index is cheap in a CPU's memory, so there long loops are not worth their code.
    array_trips: usize,
    /// The loop has a barrier, and each copy makes more regions for the vectoriser.
    barrier: usize,
}

const BEST: Budget = Budget { plain: 320, table: 1200, array: 6000, array_trips: MOST_PLAIN_TRIPS, barrier: 400 };
const GPU: Budget = Budget { array_trips: 129, ..BEST };
const QUICK: Budget = Budget { plain: 24, table: 32, array: 48, array_trips: MOST_PLAIN_TRIPS, barrier: 0 };
const MOST_PLAIN_TRIPS: usize = 33;
const MOST_ASKED_TRIPS: usize = 257;
const MOST_BARRIER_TRIPS: usize = 11;
const BULKY: u64 = 320;
/// What an atomic operation counts for, since the vectoriser writes it out for each lane.
const ATOMIC_SIZE: usize = 16;
/// A function of this size grows no more.
const LARGEST_FUNCTION: usize = 40_000;

/// Unrolls the innermost loops that deserve it, and says whether there were any.
pub fn unroll_loops(function: &mut Function, context: Context, goal: Goal) -> bool {
    let structure = canonicalise_loops(function);
    let Structure { cfg, loops, .. } = &structure;
    if loops.all.is_empty() {
        return false;
    }
    let (homes, ranges) =
        (homes(function, cfg.order()), Ranges::with_graph(function, context.facts, cfg, &structure.dominators));
    let planner = Planner {
        indices: Indices::new(function, &structure),
        budget: match goal {
            _ if context.is_gpu => &GPU,
            Goal::Best => &BEST,
            _ => &QUICK,
        },
        cold: structure.cold_blocks(function),
        function,
        structure: &structure,
        homes: &homes,
    };
    let mut room = LARGEST_FUNCTION.saturating_sub(size(function, cfg.order()));
    let (mut plans, mut idle, mut waiting) = (Vec::new(), Vec::new(), EntitySet::<LoopId>::new());
    for (id, data) in loops.all.iter() {
        if !waiting.contains(id) {
            let counter = Counter { function, structure: &structure, homes: &homes, ranges: &ranges, id };
            if let Some(exit) = idle_exit(function, &structure, context, id) {
                idle.push((id, exit));
            } else if let Some(trips) = planner.plan(&counter, &mut room) {
                plans.push((id, trips));
            } else {
                continue;
            }
        }
        waiting.extend(data.parent);
    }
    for &(id, exit) in &idle {
        function[structure.preheader(id)].terminator = Terminator::Jump(Edge::from(exit));
    }
    let mut editor = Editor::new(function, context, None);
    plans.iter().for_each(|&(id, trips)| unroll(&mut editor, &structure, id, trips));
    !plans.is_empty() || !idle.is_empty()
}

fn is_addressing(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let is_index = inst.op == Op::Cast(CastOp::SExt)
        || inst.flags.contains(Flags::NO_SIGNED_WRAP) && scaled(function, value).is_some();
    inst.op == Op::PtrAdd || inst.ty == Type::I64 && is_index
}

/// Where a loop leads that has no effect and no result. As in C, such a loop is taken to end.
fn idle_exit(function: &Function, structure: &Structure, context: Context, id: LoopId) -> Option<Block> {
    let mut insts = structure.loops.all[id].blocks.iter().flat_map(|&block| &function[block].insts);
    if insts.any(|&value| context.has_effect(function[value].op)) {
        return None;
    }
    let [exit] = structure.exit_blocks(function, id)[..] else { return None };
    function[exit].params.is_empty().then_some(exit)
}

fn unroll(editor: &mut Editor, structure: &Structure, id: LoopId, trips: Trips) {
    let region = Region::new(editor.function, structure.loops.all[id].blocks.clone());
    editor.block = structure.preheader(id);
    let mut args = editor.function[editor.block].terminator.edges()[0].args.clone();
    let mut copier = Copier::new(editor, None);
    for trip in 1..=trips.count {
        let side = if trip == trips.count { Some(trips.side) } else { trips.is_exact.then_some(1 - trips.side) };
        copier.forced = side.map(|side| (trips.block, side));
        let Some(next) = copier.copy(&region, &args) else { break };
        args = next;
    }
}

/// The accesses that would gain from constant counters.
struct Indices {
    /// Those to private arrays that could then leave memory.
    arrays: EntitySet<Value>,
    /// Those to arrays that a GPU's registers would not hold.
    bulky: EntitySet<Value>,
    /// Set for values that depend on more than constants and counters.
    is_data: SecondaryMap<Value, Option<bool>>,
}

impl Indices {
    fn new(function: &Function, structure: &Structure) -> Self {
        let is_data = origins(function, &structure.cfg, true, |value| match &function[value] {
            inst if inst.op.is_constant() => Origin::None,
            inst if inst.op.is_pure() && !inst.args.is_empty() => Origin::From(&inst.args),
            inst if matches!(inst.op, Op::Load(_))
                && function[inst.args[0]].ty.space() == Some(weft_ir::Space::Constant) =>
            {
                Origin::From(&inst.args)
            }
            _ => Origin::Is(true),
        });
        let (mut arrays, mut bulky) = (EntitySet::new(), EntitySet::new());
        if !function.slots.is_empty() {
            let mut joins = EntitySet::new();
            for (id, _) in structure.loops.all.iter().filter(|&(id, _)| structure.exits(function, id).len() > 1) {
                let after = |exit: Block| function[exit].terminator.successors().chain([exit]);
                let blocks = structure.exit_blocks(function, id).into_iter().flat_map(after);
                let is_join =
                    |&block: &Block| structure.cfg.predecessors(block).len() > 1 && !is_header(&structure.cfg, block);
                joins.extend(blocks.filter(is_join).flat_map(|block| function[block].params.iter().copied()));
            }
            for (slot, uses) in slot_uses(function, structure.cfg.order()).iter().filter(|(_, uses)| !uses.escapes) {
                let is_counted = |inst: Value| is_data[function[inst].args[0]].is_none();
                let is_small = |bytes: u32| function.slots[slot].size <= MOST_PLACES as u64 * u64::from(bytes);
                let is_known =
                    |inst: Value| is_counted(inst) && !is_chosen(function, &joins, function[inst].args[0], 6);
                if uses.accesses.iter().all(|access| is_known(access.inst) || is_small(access.ty.bytes())) {
                    arrays.extend(uses.accesses.iter().filter(|a| a.is_indexed && is_counted(a.inst)).map(|a| a.inst));
                }
                bulky.extend(uses.accesses.iter().filter(|_| function.slots[slot].size > BULKY).map(|a| a.inst));
            }
        }
        Self { arrays, bulky, is_data }
    }
}

/// Whether `value` is computed from one of `joins`, which tell where a loop stopped. Unrolling leaves that open.
fn is_chosen(function: &Function, joins: &EntitySet<Value>, value: Value, depth: u32) -> bool {
    joins.contains(value)
        || depth > 0 && function[value].args.iter().any(|&arg| is_chosen(function, joins, arg, depth - 1))
}

struct Planner<'a> {
    function: &'a Function,
    structure: &'a Structure,
    homes: &'a Homes,
    indices: Indices,
    budget: &'a Budget,
    cold: EntitySet<Block>,
}

impl Planner<'_> {
    fn plan(&self, counter: &Counter, room: &mut usize) -> Option<Trips> {
        let (function, loops) = (self.function, &self.structure.loops);
        let data = &loops.all[counter.id];
        let (mut array, mut table, mut barrier, mut calls) = (false, false, false, false);
        let (mut atomics, mut array_trips) = (0, self.budget.array_trips);
        for &value in data.blocks.iter().flat_map(|&block| &function[block].insts) {
            let inst = &function[value];
            match inst.op {
                Op::Barrier(_) => barrier = true,
                Op::Call(_) => calls = true,
                Op::Atomic(..) => atomics += 1,
                Op::Load(_) | Op::Store(_) if self.indices.is_data[inst.args[0]].is_none() => {
                    let is_table = function[inst.args[0]].ty.space() == Some(weft_ir::Space::Constant);
                    let is_array = self.indices.arrays.contains(value);
                    if (is_table || is_array) && self.follows(inst.args[0], data.header, &mut 32) {
                        (array, table) = (array || is_array, table || is_table);
                        array_trips = if self.indices.bulky.contains(value) { MOST_PLAIN_TRIPS } else { array_trips };
                    }
                }
                _ => {}
            }
        }
        // The counter and its test fold away, and copies mostly share their addresses' arithmetic.
        let insts = data.blocks.iter().flat_map(|&block| &function[block].insts);
        let addressing = insts.filter(|&&value| is_addressing(function, value)).count();
        let each = (size(function, &data.blocks) + atomics * ATOMIC_SIZE).saturating_sub(3 + addressing * 3 / 4).max(1);
        let is_nest = data.blocks.iter().any(|&block| loops.innermost(block) != Some(counter.id));
        let asked = function[data.header].unroll.map(|copies| copies as usize);
        let (budget, most_trips) = match () {
            () if asked == Some(1) => (0, 0),
            () if barrier && !is_nest => (self.budget.barrier, MOST_BARRIER_TRIPS),
            () if barrier => (0, 0),
            () if array => (self.budget.array, array_trips.max(self.budget.plain / each)),
            () if is_nest || self.cold.contains(data.header) => (0, 0),
            () if let Some(copies) = asked => {
                (self.budget.table, (copies + 1).clamp(MOST_PLAIN_TRIPS, MOST_ASKED_TRIPS))
            }
            () if calls => (0, 0),
            () if table => (self.budget.table, 2 * MOST_PLAIN_TRIPS),
            () => (self.budget.plain, MOST_PLAIN_TRIPS),
        };
        // A loop that runs once always goes.
        let tests_first = usize::from(data.latches[0] != data.header && function[data.header].insts.len() <= 3);
        let limit = ((budget.min(*room) / each).max(1) + tests_first).min(most_trips.max(2));
        let trips = counter.trips(limit)?;
        let bodies = trips.count - usize::from(trips.block == data.header && tests_first == 1);
        /// Without a gain in constants, a loop that may stop sooner is unrolled only this far.
        const MOST_DOUBTFUL_TRIPS: usize = 4;
        if bodies > 1
            && (bodies * each > budget.min(*room) || !trips.is_exact && !array && bodies > MOST_DOUBTFUL_TRIPS)
        {
            return None;
        }
        *room = room.saturating_sub(bodies.saturating_sub(1) * each);
        Some(trips)
    }

    /// Whether `value` is computed from a parameter of `header`, perhaps as the start of an inner loop's counter.
    fn follows(&self, value: Value, header: Block, fuel: &mut u32) -> bool {
        let (function, home) = (self.function, self.homes[value]);
        if *fuel == 0 || !self.structure.dominators.dominates(header, home) {
            return false;
        }
        *fuel -= 1;
        match function[home].params.iter().position(|&param| param == value) {
            Some(_) if home == header => true,
            Some(index) => {
                let first = &self.structure.cfg.predecessors(home)[..1];
                crate::analysis::structure::incoming(function, first, home, index)
                    .any(|arg| self.follows(arg, header, fuel))
            }
            None => function[value].args.iter().any(|&arg| self.follows(arg, header, fuel)),
        }
    }
}
