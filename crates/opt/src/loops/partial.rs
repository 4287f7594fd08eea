//! Partly unrolls loops in which each work-item walks along memory of its own.

use weft_ir::loops::LoopId;
use weft_ir::{Args, BinaryOp, Block, CastOp, Edge, Function, IntCond, Op, Query, Space, Terminator, Type, Value};

use super::canonical::canonicalise_loops;
use super::hoist::is_invariant;
use super::trips::Repeat;
use crate::analysis::structure::{Homes, Structure, homes, size};
use crate::analysis::variance::{Variance, Variances};
use crate::context::Context;
use crate::copy::{Copier, Region};
use crate::simplify::editor::{Editor, scaled};

/// The bytes of a wide access.
const RUN: i64 = 16;
/// The most instructions that an address is followed through.
const FUEL: u32 = 64;

/// Which walks to unroll, and how far.
#[derive(Clone, Copy)]
pub struct Walks {
    /// The bytes that the copies of one access should cover together.
    pub run: i64,
    /// The most instructions in an unrolled loop.
    pub room: usize,
    /// Any loop that loads counts, since a GPU's thread waits once for all the loads that it has begun together.
    pub shared: bool,
}

impl Walks {
    pub const IN_LANES: Self = Self { run: RUN, room: 400, shared: false };
}

struct Plan {
    id: LoopId,
    repeat: Repeat,
    step: i64,
    copies: i64,
}

/// Puts an unrolled loop before each such loop, which then does only the remainder. Says whether there was any.
///
/// One element from each work-item is a gather. A run of them from each is a few wide loads and a transpose.
pub fn unroll_walks(function: &mut Function, context: Context, walks: Walks) -> bool {
    let structure = canonicalise_loops(function);
    let (homes, variances) =
        (homes(function, structure.cfg.order()), Variances::new(function, &structure.cfg, context));
    let survey = Survey { function, structure: &structure, homes: &homes, variances: &variances, walks };
    let plans: Vec<Plan> = structure.loops.all.keys().filter_map(|id| survey.plan(id)).collect();
    let mut editor = Editor::new(function, context, None);
    plans.iter().for_each(|plan| unroll(&mut editor, &structure, plan));
    !plans.is_empty()
}

struct Survey<'a> {
    function: &'a Function,
    structure: &'a Structure,
    homes: &'a Homes,
    variances: &'a Variances,
    walks: Walks,
}

impl Survey<'_> {
    fn plan(&self, id: LoopId) -> Option<Plan> {
        let (function, loops) = (self.function, &self.structure.loops);
        let (data, repeat) = (&loops.all[id], Repeat::of(function, self.structure, id)?);
        let Repeat { counter, next, cond, limit, .. } = repeat;
        let longest_step = if self.walks.shared { 1 << 20 } else { RUN };
        let step = self.step(id, counter).filter(|step| (1..=longest_step).contains(step))?;
        let is_alike = self.variances.of(next).max(self.variances.of(limit)) < Variance::Linear;
        let is_counted = matches!(cond, IntCond::SLt | IntCond::ULt | IntCond::SLe | IntCond::ULe | IntCond::Ne)
            && is_invariant(self.structure, self.homes, id, limit)
            && matches!(function[counter].ty, Type::I32 | Type::I64)
            && (is_alike || self.walks.shared);
        let mut insts = data.blocks.iter().flat_map(|&block| &function[block].insts);
        let is_plain = data.blocks.iter().all(|&block| loops.innermost(block) == Some(id))
            && function[data.header].unroll != Some(1)
            && self.structure.exits(function, id).len() == 1
            && !insts
                .clone()
                .any(|&value| function[value].op.is_convergent() || matches!(function[value].op, Op::Call(_)));
        if !is_counted || !is_plain {
            return None;
        }
        let is_far_load = |&value: &Value| {
            matches!(function[value].op, Op::Load(_))
                && matches!(function[function[value].args[0]].ty.space(), Some(Space::Global | Space::Constant))
        };
        let advance = match insts.clone().find_map(|&value| self.walk(id, value)).filter(|_| is_alike) {
            None if self.walks.shared && insts.any(is_far_load) => return self.overlap(id, repeat, step),
            advance => advance?,
        };
        let runs = std::iter::successors(Some(self.walks.run), |&run| (run > RUN).then_some(run / 2));
        let fits = |&copies: &i64| copies as usize * size(function, &data.blocks) <= self.walks.room;
        Some(Plan { id, repeat, step, copies: runs.map(|run| run / advance).find(fits)? })
    }

    /// Enough copies to keep several loads in flight. The driver unrolls only the plainest loops itself.
    fn overlap(&self, id: LoopId, repeat: Repeat, step: i64) -> Option<Plan> {
        let each = size(self.function, &self.structure.loops.all[id].blocks);
        // Work-items that stop at different counts leave a remainder each, which runs with most of a warp idle.
        let most = if self.variances.of(repeat.limit) < Variance::Linear { 8 } else { 4 };
        let fits = |&copies: &i64| copies <= most && copies as usize * each <= self.walks.room / 2;
        Some(Plan { id, repeat, step, copies: [8, 4, 2].into_iter().find(fits)? })
    }

    /// The constant that a parameter of the header grows by.
    fn step(&self, id: LoopId, param: Value) -> Option<i64> {
        let next = &self.function[self.structure.steps(self.function, id, param)?[1]];
        let is_step = matches!(next.op, Op::Binary(BinaryOp::Add) | Op::PtrAdd) && next.args[0] == param;
        Some(next.ty.signed(self.function.as_const(next.args.get(1).copied().filter(|_| is_step)?)?))
    }

    /// The few bytes that an access moves on by in each iteration, if work-items are further apart than that.
    fn walk(&self, id: LoopId, access: Value) -> Option<i64> {
        let inst = &self.function[access];
        let pointer = *inst.args.first().filter(|_| matches!(inst.op, Op::Load(_) | Op::Store(_)))?;
        let is_shared = self.variances.of(pointer) < Variance::Linear;
        if is_shared && !self.walks.shared || self.function[pointer].ty.space() == Some(Space::Private) {
            return None;
        }
        let by_round =
            |value| if is_invariant(self.structure, self.homes, id, value) { Some(0) } else { self.step(id, value) };
        let by_item = |value: Value| match self.function[value].op {
            Op::Query(Query::GlobalId | Query::LocalId, 0) => Some(1),
            _ => (self.variances.of(value) < Variance::Linear).then_some(0),
        };
        let advance =
            self.slope(pointer, &by_round, &mut { FUEL }).filter(|advance| (1..=RUN / 2).contains(advance))?;
        self.slope(pointer, &by_item, &mut { FUEL })
            .is_none_or(|apart| self.walks.shared || apart.unsigned_abs() >= RUN as u64)
            .then_some(advance)
    }

    /// How much a linear `value` changes, where `known` gives that for its leaves.
    fn slope(&self, value: Value, known: &impl Fn(Value) -> Option<i64>, fuel: &mut u32) -> Option<i64> {
        *fuel = fuel.checked_sub(1)?;
        let inst = &self.function[value];
        let mut of = |value| self.slope(value, known, fuel);
        match (known(value), inst.op) {
            (Some(slope), _) => Some(slope),
            (_, Op::Binary(BinaryOp::Add) | Op::PtrAdd) => of(inst.args[0])?.checked_add(of(inst.args[1])?),
            (_, Op::Binary(BinaryOp::Sub)) => of(inst.args[0])?.checked_sub(of(inst.args[1])?),
            (_, Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc)) => of(inst.args[0]),
            _ => match scaled(self.function, value) {
                Some((inner, factor)) => of(inner)?.checked_mul(factor),
                None => (inst.op.is_pure() && !inst.args.is_empty() && inst.args.iter().all(|&arg| of(arg) == Some(0)))
                    .then_some(0),
            },
        }
    }
}

fn unroll(editor: &mut Editor, structure: &Structure, plan: &Plan) {
    let data = &structure.loops.all[plan.id];
    let function = &mut *editor.function;
    let region = Region::new(function, data.blocks.clone());
    let (check, body): (Block, Block) = (function.add_block(), function.add_block());
    let old_params = function[data.header].params.clone();
    let params: Args = old_params.iter().map(|&param| function.add_param(check, function[param].ty)).collect();
    let counter =
        params[old_params.iter().position(|&param| param == plan.repeat.counter).expect("the counter is a parameter")];
    function[structure.preheader(plan.id)].terminator.edges_mut()[0].to = check;

    editor.block = check;
    let (is_before, left) = (
        editor.icmp(plan.repeat.cond, counter, plan.repeat.limit),
        editor.binary(BinaryOp::Sub, plan.repeat.limit, counter),
    );
    let needed = editor.int(editor.ty(left), ((plan.copies - 1) * plan.step) as u64);
    let is_strict = !matches!(plan.repeat.cond, IntCond::SLe | IntCond::ULe);
    let has_room = editor.icmp(if is_strict { IntCond::UGt } else { IntCond::UGe }, left, needed);
    let runs = editor.binary(BinaryOp::And, is_before, has_room);
    editor.function[check].terminator = Terminator::Branch(runs, [body.into(), Edge::new(data.header, &params)]);

    editor.block = body;
    let (mut copier, mut args) = (Copier::new(editor, None), params);
    for copy in 1..=plan.copies {
        copier.forced = (copy < plan.copies).then_some((data.latches[0], plan.repeat.side));
        let Some(next) = copier.copy(&region, &args) else { return };
        args = next;
    }
    editor.function[editor.block].terminator = Terminator::Jump(Edge { to: check, args });
}
