//! What loads and stores share in making use of a [`Spread`].

use weft_ir::{Args, BinaryOp, CastOp, IntCond, Type, Value};

use super::accesses::{Group, is_even};
use super::addresses::Indexed;
use super::output::ANY;
use super::{Emitter, Part};
use crate::abi::PADDING;
use crate::analysis::shape::Shape;
use crate::analysis::spread::Spread;

impl Emitter<'_, '_, '_> {
    /// The spread of a group's addresses, as far as it is of use under `mask`.
    pub(super) fn spread(&self, group: &Group, mask: Option<Value>) -> Spread {
        if !self.is_small(group.base) {
            let fixed = |step| Spread::Fixed { offsets: self.analysis.steps(step), exact: true };
            return self.shape(group.base).lane.map_or(Spread::Scattered, fixed);
        }
        match self.analysis.spread(self.source, group.base) {
            Spread::Fixed { exact: false, .. } if mask.is_some() => Spread::Scattered,
            Spread::Xor { step, .. } if step != group.size() => Spread::Scattered,
            Spread::Likely(step) if step % group.size() != 0 || step.unsigned_abs() > 64 => Spread::Scattered,
            spread => spread,
        }
    }

    /// The step between rows, if they can be treated as further members of the first row's group.
    pub(super) fn merged_rows(&self, address: Shape) -> Option<i64> {
        address.row.filter(|step| self.mask.is_none() && step.unsigned_abs() < 1 << 40)
    }

    /// The offsets of a part's lanes from its first, out of those of a whole row.
    pub(super) fn offsets_in(&self, row: &[i64], part: Part) -> Vec<i64> {
        let offsets = row.chunks(self.layout.lanes.into()).nth(part.column).expect("a column of the row");
        offsets.iter().map(|offset| offset.wrapping_sub(offsets[0])).collect()
    }

    pub(super) fn is_consecutive(&self, group: &Group, spread: &Spread, part: Part) -> bool {
        let even = |offsets: &[i64]| is_even(offsets) && offsets[1] == group.size();
        spread.stride() == group.size()
            && !matches!(spread, Spread::Fixed { offsets, .. } if !even(&self.offsets_in(offsets, part)))
    }

    /// The most elements that one lane's access takes. Only with two-register permutes is it cheap to transpose more
    /// than 16 bytes.
    pub(super) fn longest_run(&self, size: i64) -> usize {
        let bytes = if self.context.target.mask_registers && size >= 4 { 64 } else { 16 };
        (bytes / size as usize).min(self.layout.lanes.into())
    }

    /// How many elements each lane has, if the first of `offsets` fill a `stride` that a shuffle network suits.
    pub(super) fn network_size(&self, stride: i64, size: i64, offsets: &[i64]) -> Option<usize> {
        let count =
            usize::try_from(stride / size).ok().filter(|count| count.is_power_of_two() && stride % size == 0)?;
        let fills = || (0..count).all(|index| offsets.get(index) == Some(&(offsets[0] + index as i64 * size)));
        (self.context.target.mask_registers && size >= 4 && (4..=16).contains(&count) && fills()).then_some(count)
    }

    /// The most wide accesses that, with their shuffles, beat one for each lane for so many `fields`.
    pub(super) fn most_chunks(&self, size: i64, fields: usize) -> usize {
        let lanes = usize::from(self.layout.lanes);
        match size {
            1 | 2 => lanes.min(8),
            _ if fields >= 4 => 3,
            _ if self.context.target.mask_registers => (lanes / 2).max(2),
            _ => lanes.min(4),
        }
    }

    /// Whether lanes that are off may access memory too, because all are near one that is on in owned memory.
    pub(super) fn may_overshoot(&self, pointer: Value, spread: &Spread) -> bool {
        let across = match spread {
            Spread::Fixed { offsets, .. } => offsets.iter().map(|offset| offset.abs_diff(offsets[0])).max(),
            Spread::Xor { step, .. } => Some(self.layout.width() as u64 * step.unsigned_abs()),
            _ => None,
        };
        // Whole parts may be off, so they too must be near each other.
        let (address, single) = (self.address_shape(pointer), self.layout.columns * self.layout.rows == 1);
        let down = address.row.and_then(|step| step.unsigned_abs().checked_mul(self.layout.rows as u64));
        let near = across.zip(down).is_some_and(|(across, down)| across.saturating_add(down) <= PADDING as u64 / 4);
        let anchored = single || self.shape(pointer).lane.is_some() || address.lane.is_none();
        self.is_owned(pointer) && near && anchored
    }

    /// The first of the consecutive elements that a part accesses in another order, and which each lane takes.
    pub(super) fn xor_window(&mut self, group: &Group, with: Value, part: Part) -> (Value, Value) {
        let (first, with, lanes) =
            (self.first_lane(group.base, part, None), self.scalar(with, part.row), self.layout.lanes);
        let out = &mut *self.out;
        let flips = out.binary_with(BinaryOp::And, with, i64::from(lanes) - 1);
        let flips = out.cast(CastOp::Trunc, flips, Type::I32);
        let start = out.element_address(first, flips, -group.size());
        let (flips, numbers) = (out.splat(flips, lanes), out.lanes(Type::I32.with_lanes(lanes), |lane| lane));
        (start, out.binary(BinaryOp::Xor, numbers, flips))
    }

    /// Whether a part's addresses are `step` apart, and the first. If `partly`, lanes that are off do not count;
    /// otherwise there must be none.
    pub(super) fn test_step(
        &mut self,
        pointer: Value,
        step: i64,
        part: Part,
        mask: Option<Value>,
        partly: bool,
    ) -> (Value, Value) {
        let (Indexed { base, index, scale }, lanes) = (self.indexed(pointer, part), self.layout.lanes);
        let (out, scale) = (&mut *self.out, i64::from(scale));
        let (first, steps) = (out.extract(index, 0), out.ty(index));
        let (start, steps) = (out.splat(first, lanes), out.lanes(steps, |lane| (lane as i64 * step / scale) as u64));
        let expected = out.binary(BinaryOp::Add, start, steps);
        let mut right = out.icmp(IntCond::Eq, index, expected);
        if let Some(mask) = mask {
            let (op, mask) = if partly { (BinaryOp::Or, out.not(mask)) } else { (BinaryOp::And, mask) };
            right = out.binary(op, right, mask);
        }
        let holds = if step % scale == 0 { out.reduce(BinaryOp::And, right) } else { out.bool(false) };
        (holds, out.element_address(base, first, scale))
    }

    /// The places of a chunk that have one of the [`super::accesses::Chunks::sources`] whose lane is on, unless all do.
    pub(super) fn chunk_mask(&mut self, sources: &[u64], mask: Option<Value>) -> Option<Value> {
        let (out, lanes) = (&mut *self.out, self.layout.lanes);
        let wanted = sources
            .contains(&ANY)
            .then(|| out.lanes(Type::BOOL.with_lanes(lanes), |lane| (sources[lane as usize] != ANY).into()));
        let moved = mask.map(|mask| out.pick(&[mask], |lane| sources[lane as usize] % u64::from(lanes)));
        let masks: Args = wanted.into_iter().chain(moved).collect();
        (!masks.is_empty()).then(|| out.fold(BinaryOp::And, &masks))
    }

    pub(super) fn mask_or_all(&mut self, mask: Option<Value>) -> Value {
        mask.unwrap_or_else(|| self.out.int(Type::BOOL.with_lanes(self.layout.lanes), 1))
    }
}
