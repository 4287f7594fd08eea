//! Computes on elements in their order in memory, where a work-item does the same to each of its neighbouring ones.
//!
//! `out[i] = a[i] + b[i]` on `float4` would deal each operand out to four vectors, and weave the sums together again.
//! The order of the lanes does not matter to the addition, so all those shuffles can go.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::{Args, CastOp, Memory, Op, Type, Value};
use weft_opt::analysis::alias::split_offset;

use super::accesses::Group;
use super::{Emitter, Part};
use crate::analysis::likeness::{is_lanewise, operand_tuples};

/// Bounds the time spent on one group of stores: the instructions before its last, and the tuples that it comes from.
const REACH: usize = 1024;
const MOST_STEPS: usize = 96;

/// How to get a tuple of values, one for each field, with each work-item's fields side by side.
enum Step {
    /// Each work-item has as many elements from `start` on as there are fields, and each field is one of them.
    Load { base: Value, start: i64, picks: Vec<u64>, ty: Type },
    /// The same operation on every field of earlier steps.
    Compute { op: Op, ty: Type, operands: Vec<usize> },
    /// From the values' own vectors.
    Shuffle(Args),
}

struct Weave<'e, 'a, 'f, 'c> {
    emitter: &'e Emitter<'a, 'f, 'c>,
    /// The instructions that can be done again at the last store, and the places that their loads read.
    movable: FxHashSet<Value>,
    places: FxHashSet<(Value, i64, u32)>,
    steps: Vec<Step>,
    known: FxHashMap<Args, usize>,
    /// The instructions that the steps stand for.
    replaced: FxHashSet<Value>,
    /// In shuffles for each vector.
    gain: f64,
}

impl Emitter<'_, '_, '_> {
    /// Stores `group`, whose last member follows the instructions `before`, if that is better done so. Says whether.
    pub(super) fn store_woven(&mut self, before: &[Value], group: &Group) -> bool {
        let mut members = group.members.clone();
        members.sort_by_key(|member| member.1);
        let (count, start) = (members.len() as i64, members[0].1);
        let fills = (0..).zip(&members).all(|(index, member)| member.1 == start + index * group.size());
        if count < 2 || !fills || self.address_shape(group.base).lane != Some(count * group.size()) {
            return false;
        }
        let stored = members.iter().map(|member| self.source[member.0].args[1]).collect();
        let Some(steps) = Weave::new(self, before, group).plan(stored, group) else { return false };
        for part in self.parts() {
            let masks = self.mask_of(part).map(|mask| self.woven(&vec![mask; members.len()]));
            let mask = |chunk: usize| masks.as_ref().map(|masks| masks[chunk]);
            let mut results: Vec<Args> = Vec::new();
            for step in &steps {
                let chunks = self.take_step(step, &results, part, masks.as_deref(), members.len());
                results.push(chunks);
            }
            let first = self.first_lane(group.base, part, self.mask_of(part));
            for (chunk, vector) in results.pop().into_iter().flatten().enumerate() {
                let address =
                    self.out.ptr_offset(first, start + chunk as i64 * i64::from(self.layout.lanes) * group.size());
                let vector = self.out.cast(CastOp::Bitcast, vector, group.element.with_lanes(self.layout.lanes));
                self.store_consecutive(group, address, vector, mask(chunk), false);
            }
        }
        true
    }

    fn take_step(&mut self, step: &Step, earlier: &[Args], part: Part, masks: Option<&[Value]>, count: usize) -> Args {
        let lanes = self.layout.lanes;
        match *step {
            Step::Load { base, start, ref picks, ty } => {
                let (first, ty) = (self.first_lane(base, part, self.mask_of(part)), ty.with_lanes(lanes));
                let load = |chunk: usize| {
                    let address = self.out.ptr_offset(first, start + chunk as i64 * i64::from(ty.bytes()));
                    let args: Args = [address].into_iter().chain(masks.map(|masks| masks[chunk])).collect();
                    self.out.inst(Op::Load(Memory::aligned(1)), ty, &args)
                };
                let chunks: Args = (0..count).map(load).collect();
                let source = |element: u64| element - element % count as u64 + picks[element as usize % count];
                (0..count as u64)
                    .map(|at| self.out.pick(&chunks, |lane| source(at * u64::from(lanes) + lane)))
                    .collect()
            }
            Step::Compute { op, ty, ref operands } => {
                let compute = |chunk: usize| {
                    let args: Args = operands.iter().map(|&operand| earlier[operand][chunk]).collect();
                    self.out.inst(op, ty.with_lanes(lanes), &args)
                };
                (0..count).map(compute).collect()
            }
            Step::Shuffle(ref values) => {
                let vectors: Args = values.iter().map(|&value| self.vector(value, part)).collect();
                if values.iter().all(|&value| self.shape(value).lane == Some(0)) {
                    return self.repeated(&vectors);
                }
                self.woven(&vectors)
            }
        }
    }

    fn woven(&mut self, fields: &[Value]) -> Args {
        let (count, lanes) = (fields.len() as u64, u64::from(self.layout.lanes));
        let firsts: Vec<u64> =
            fields.iter().map(|field| fields.iter().take_while(|&other| other != field).count() as u64).collect();
        let source = |element: u64| firsts[(element % count) as usize] * lanes + element / count;
        (0..count).map(|chunk| self.out.pick(fields, |lane| source(chunk * lanes + lane))).collect()
    }

    /// [`Self::woven`] for fields that are the same in all lanes, so that most chunks come out alike.
    fn repeated(&mut self, fields: &[Value]) -> Args {
        let (count, lanes) = (fields.len() as u64, u64::from(self.layout.lanes));
        if fields.iter().all(|&field| field == fields[0]) {
            return fields.into();
        }
        (0..count).map(|chunk| self.out.pick(fields, |lane| (chunk * lanes + lane) % count * lanes + lane)).collect()
    }
}

impl<'e, 'a, 'f, 'c> Weave<'e, 'a, 'f, 'c> {
    fn new(emitter: &'e Emitter<'a, 'f, 'c>, before: &[Value], group: &Group) -> Self {
        let source = emitter.source;
        let (mut movable, mut places, mut written) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for &value in before.iter().rev().take(REACH) {
            let (inst, location) = (&source[value], emitter.aliases.location(source, value));
            match (inst.op, location) {
                // The group's own stores all wait for the last.
                _ if group.members.iter().any(|member| member.0 == value) => {}
                (Op::Load(memory), Some(read)) if !memory.volatile => {
                    if !written.iter().any(|write| emitter.aliases.may_share_object(write, &read)) {
                        movable.insert(value);
                        places.insert((read.base, read.offset, inst.ty.bytes()));
                    }
                }
                (Op::Store(_), Some(write)) if written.len() < MOST_STEPS => written.push(write),
                (op, _) if is_lanewise(op) => drop(movable.insert(value)),
                (op, _) if op.is_pure() => {}
                _ => break,
            }
        }
        let (steps, known, replaced) = Default::default();
        Self { emitter, movable, places, steps, known, replaced, gain: 0.0 }
    }

    /// The steps that end in `stored`, if they save shuffles and leave nothing to be done twice.
    fn plan(mut self, stored: Args, group: &Group) -> Option<Vec<Step>> {
        let (emitter, source) = (self.emitter, self.emitter.source);
        let is_masked = |ty: Type| emitter.mask.is_none() || emitter.context.target.masks_loads(ty);
        self.step(stored)?;
        let mut inside = FxHashMap::<Value, u32>::default();
        let users = self.replaced.iter().copied().chain(group.members.iter().map(|member| member.0));
        users.flat_map(|user| &source[user].args).for_each(|&arg| *inside.entry(arg).or_default() += 1);
        let suits = |step: &Step| match step {
            Step::Load { ty, .. } => is_masked(*ty),
            Step::Compute { .. } => true,
            Step::Shuffle(values) => !values.iter().any(|value| self.replaced.contains(value)),
        };
        let is_closed = self.replaced.iter().all(|value| inside.get(value) == Some(&emitter.uses[*value]));
        (self.gain > 0.0 && is_closed && is_masked(group.element) && self.steps.iter().all(suits)).then_some(self.steps)
    }

    fn step(&mut self, values: Args) -> Option<usize> {
        if let Some(&known) = self.known.get(&values) {
            return Some(known);
        }
        let (source, count) = (self.emitter.source, values.len() as f64);
        let (first, distinct) = (&source[values[0]], values.iter().collect::<FxHashSet<_>>().len() as f64);
        if self.known.len() + self.replaced.len() / values.len() > 2 * MOST_STEPS
            || first.ty.is_ptr()
            || values.iter().any(|&value| source[value].ty != first.ty)
        {
            return None;
        }
        let lane = |value: &Value| self.emitter.shape(*value).lane;
        let alike = |value: &Value| {
            let inst = &source[*value];
            let same_op = inst.op == first.op || matches!((inst.op, first.op), (Op::Load(_), Op::Load(_)));
            same_op && self.movable.contains(value) && lane(value).is_none()
        };
        let (is_uniform, is_alike) = (values.iter().all(|value| lane(value) == Some(0)), values.iter().all(alike));
        let step = if is_alike && let Some(load) = self.load(&values) {
            self.gain += count.log2();
            self.replaced.extend(values.iter().copied());
            load
        } else if is_alike && distinct > 1.0 && !matches!(first.op, Op::Load(_)) {
            self.gain -= 1.0 - distinct / count;
            self.replaced.extend(values.iter().copied());
            let operands = operand_tuples(source, &values).into_iter().map(|tuple| self.step(tuple));
            Step::Compute { op: first.op, ty: first.ty, operands: operands.collect::<Option<_>>()? }
        } else {
            self.gain -= if is_uniform { 0.0 } else { (distinct - 1.0).max(0.5) };
            Step::Shuffle(values.clone())
        };
        self.steps.push(step);
        self.known.insert(values, self.steps.len() - 1);
        Some(self.steps.len() - 1)
    }

    /// The step for `values`, if they are loads from a stretch that the work-item reads whole and its neighbour follows.
    fn load(&self, values: &[Value]) -> Option<Step> {
        let (source, count) = (self.emitter.source, values.len() as i64);
        let Op::Load(_) = source[values[0]].op else { return None };
        let places: Vec<_> = values.iter().map(|&value| split_offset(source, source[value].args[0])).collect();
        let (base, ty) = (places[0].0, source[values[0]].ty);
        let size = i64::from(ty.bytes());
        let is_near = places.iter().all(|&(other, offset)| other == base && offset.unsigned_abs() < 1 << 27);
        if !is_near || self.emitter.address_shape(base).lane != Some(count * size) {
            return None;
        }
        let from = |start: i64| {
            let stretch = || (0..count).map(|index| start + index * size);
            let pick = |place: &(Value, i64)| stretch().position(|offset| offset == place.1).map(|at| at as u64);
            let picks = places.iter().map(pick).collect::<Option<_>>()?;
            let is_read = stretch().all(|offset| self.places.contains(&(base, offset, ty.bytes())));
            is_read.then_some(Step::Load { base, start, picks, ty })
        };
        (0..count).find_map(|before| from(places[0].1 - before * size))
    }
}
