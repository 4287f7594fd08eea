//! Stores: one for all lanes, wide ones put together by shuffles, or lane by lane. None writes a gap.

use weft_ir::{Args, BinaryOp, CastOp, Memory, Op, Type, UnaryOp, Value};

use super::accesses::{Chunks, Group, is_even};
use super::addresses::Indexed;
use super::{Emitter, Part};
use crate::analysis::spread::Spread;

/// Vectors of elements, and the offset of each from its lane's address.
#[derive(Clone, Copy)]
struct Fields<'a> {
    offsets: &'a [i64],
    vectors: &'a [Value],
}

impl Fields<'_> {
    fn split_at(self, count: usize) -> (Self, Self) {
        let ((offsets, later_offsets), (vectors, later_vectors)) =
            (self.offsets.split_at(count), self.vectors.split_at(count));
        (Self { offsets, vectors }, Self { offsets: later_offsets, vectors: later_vectors })
    }
}

impl Emitter<'_, '_, '_> {
    /// Stores all of `group` if `value` is its last member. It follows the instructions `before` in its block.
    pub(super) fn store(&mut self, value: Value, before: &[Value], group: &mut Group) -> Args {
        if group.members.last().is_some_and(|last| last.0 != value) {
            return Args::new();
        }
        let address = self.address_shape(group.base);
        if address.lane == Some(0) {
            group.members.iter().for_each(|&(member, offset)| self.store_once(group, member, offset));
            return Args::new();
        }
        if self.store_woven(before, group) {
            return Args::new();
        }
        let row_step = self.merged_rows(address).filter(|&step| step % group.size() == 0 && step != 0);
        for part in self.parts().into_iter().filter(|part| row_step.is_none() || part.row == 0) {
            let mut fields = Vec::new();
            for row in row_step.map_or(part.row..part.row + 1, |_| 0..self.layout.rows) {
                for &(member, offset) in &group.members {
                    let vector = self.vector(self.source[member].args[1], Part { row, ..part });
                    let vector = self.out.cast(CastOp::Bitcast, vector, group.element.with_lanes(self.layout.lanes));
                    fields.push((offset + row_step.unwrap_or(0) * row as i64, vector));
                }
            }
            fields.sort_by_key(|field| field.0);
            let (offsets, vectors): (Vec<i64>, Vec<Value>) = fields.into_iter().unzip();
            let (spread, mut rest) =
                (self.spread(group, self.mask_of(part)), Fields { offsets: &offsets, vectors: &vectors });
            while !rest.offsets.is_empty() {
                let (fields, later) = rest.split_at(self.fields_together(group, &spread, rest.offsets));
                self.store_fields(group, &spread, part, fields);
                rest = later;
            }
        }
        Args::new()
    }

    /// Stores to an address that is the same along a row. The last lane that is on wins.
    fn store_once(&mut self, group: &Group, member: Value, offset: i64) {
        let stored = self.source[member].args[1];
        let shape = self.shape(stored).join(self.shape(group.base), self.layout);
        let once = self.layout.shape(shape.lane.filter(|&step| step == 0), shape.row.filter(|&step| step == 0));
        for part in self.stored(once) {
            let mask = self.mask_for(once, part).filter(|_| !once.is_uniform());
            self.if_wanted(mask, |emitter| {
                let value = emitter.narrowest(stored, part);
                let out = &mut *emitter.out;
                let lane = match mask {
                    Some(mask) => {
                        let bits = out.bits_of(mask);
                        let zeros = out.unary(UnaryOp::Clz, bits);
                        let last = out.binary_with(BinaryOp::Xor, zeros, 63);
                        out.cast(CastOp::Trunc, last, Type::I32)
                    }
                    None => out.int(Type::I32, i64::from(emitter.layout.lanes) - 1),
                };
                let value = out.extract_at(value, lane);
                if let Some(&cell) = emitter.cells.get(&group.base) {
                    let cell = out.cell(cell);
                    out.set(cell, value);
                } else {
                    let first = emitter.first_lane(group.base, part, mask);
                    let address = emitter.out.ptr_offset(first, offset);
                    emitter.out.store(address, value, group.memory);
                }
                Args::new()
            });
        }
    }

    /// How many of the sorted `offsets`, from the first on, are best stored together.
    fn fields_together(&self, group: &Group, spread: &Spread, offsets: &[i64]) -> usize {
        let (size, stride) = (group.size(), spread.stride());
        let consecutive =
            (0..64 / size).zip(offsets).take_while(|&(index, &offset)| offset == offsets[0] + index * size).count();
        match stride.unsigned_abs() / size as u64 {
            0 => consecutive,
            period => consecutive.min(period as usize),
        }
    }

    fn store_fields(&mut self, group: &Group, spread: &Spread, part: Part, fields: Fields) {
        let (mask, consecutive) = (self.mask_of(part), self.is_consecutive(group, spread, part));
        let scatter = |emitter: &mut Self| {
            let singles = fields.offsets.iter().zip(fields.vectors);
            singles.for_each(|(&offset, &vector)| emitter.scatter(group, part, offset, vector, mask));
            Args::new()
        };
        let owned = self.may_overshoot(group.base, spread);
        let fixed = |emitter: &mut Self, first, offsets: &[i64], mask| {
            emitter.store_fixed(group, first, offsets, fields, mask, owned);
            Args::new()
        };
        match *spread {
            Spread::Fixed { ref offsets, .. } => {
                let (first, offsets) = (self.first_lane(group.base, part, mask), self.offsets_in(offsets, part));
                match mask {
                    Some(mask) if !consecutive && self.store_chunks(group, &offsets, fields, true, owned).is_none() => {
                        let all = self.out.reduce(BinaryOp::And, mask);
                        self.mostly(all, |emitter| fixed(emitter, first, &offsets, None), scatter)
                    }
                    _ => fixed(self, first, &offsets, mask),
                };
            }
            Spread::Xor { with, .. } => {
                let (first, lanes) = self.xor_window(group, with, part);
                let (vector, mask) =
                    (self.out.permute(fields.vectors[0], lanes), mask.map(|mask| self.out.permute(mask, lanes)));
                let address = self.out.ptr_offset(first, fields.offsets[0]);
                self.store_consecutive(group, address, vector, mask, owned);
            }
            Spread::Likely(step) => {
                let (holds, first) = self.test_step(group.base, step, part, mask, consecutive);
                let (offsets, mask) = (self.offsets_in(&self.analysis.steps(step), part), mask.filter(|_| consecutive));
                self.mostly(holds, |emitter| fixed(emitter, first, &offsets, mask), scatter);
            }
            Spread::Scattered if fields.offsets.len() == 1 => drop(scatter(self)),
            Spread::Scattered => {
                let addresses = self.lane_addresses(group.base, fields.offsets[0], part, mask);
                self.store_runs(group, &addresses, fields.vectors);
            }
        }
    }

    /// The wide stores that serve lanes at constant `offsets`, if they are few and can leave out what they must.
    fn store_chunks(
        &self,
        group: &Group,
        offsets: &[i64],
        fields: Fields,
        masked: bool,
        owned: bool,
    ) -> Option<Chunks> {
        let (size, count) = (group.size(), fields.offsets.len());
        let chunks = Chunks::new(
            offsets,
            fields.offsets,
            size,
            self.most_chunks(size, if count * size as usize > 32 { count } else { 1 }),
        )?;
        let gapless = chunks.starts.len() * usize::from(chunks.length) == chunks.elements && !masked;
        let distinct = chunks.elements == offsets.len() * count;
        let single = chunks.starts.len() == 1 && chunks.elements == offsets.len();
        (distinct && (gapless || single || owned || self.context.target.mask_registers)).then_some(chunks)
    }

    /// Stores for lanes at constant `offsets` from `first`. With a mask, they must have [`Self::store_chunks`].
    fn store_fixed(
        &mut self,
        group: &Group,
        first: Value,
        offsets: &[i64],
        fields: Fields,
        mask: Option<Value>,
        owned: bool,
    ) {
        let (size, lanes) = (group.size(), self.layout.lanes);
        if mask.is_none()
            && is_even(offsets)
            && self.network_size(offsets[1], size, fields.offsets) == Some(fields.offsets.len())
        {
            for (chunk, vector) in (0..).zip(self.out.interleave(fields.vectors.to_vec())) {
                let address = self.out.ptr_offset(first, fields.offsets[0] + chunk * size * i64::from(lanes));
                self.out.store(address, vector, group.memory);
            }
            return;
        }
        let Some(chunks) = self.store_chunks(group, offsets, fields, mask.is_some(), owned) else {
            let addresses: Vec<_> = offsets
                .iter()
                .map(|offset| self.out.ptr_offset(first, offset.wrapping_add(fields.offsets[0])))
                .collect();
            self.store_runs(group, &addresses, fields.vectors);
            return;
        };
        for (sources, &start) in chunks.sources(offsets, fields.offsets).iter().zip(&chunks.starts) {
            let vector = self.out.pick(fields.vectors, |lane| sources[lane as usize]);
            let (mask, address) = (self.chunk_mask(sources, mask), self.out.ptr_offset(first, start));
            self.store_consecutive(group, address, vector, mask, owned);
        }
    }

    pub(super) fn store_consecutive(
        &mut self,
        group: &Group,
        address: Value,
        vector: Value,
        mask: Option<Value>,
        owned: bool,
    ) {
        let Some(mask) = mask else {
            self.out.store(address, vector, group.memory);
            return;
        };
        let ty = self.out.ty(vector);
        if owned {
            // A masked store is slow on many CPUs, and none forwards it to a later load.
            let old = self.out.load(ty, address, Memory { volatile: true, ..group.memory });
            let blended = self.out.select(mask, vector, old);
            self.out.store(address, blended, group.memory);
            return;
        }
        let masked = |emitter: &mut Self| {
            if emitter.context.target.masks_loads(group.element) {
                emitter.out.inst(Op::Store(group.memory), Type::VOID, &[address, vector, mask]);
            } else {
                emitter.out.for_each_lane(ty.lanes, Some(mask), Type::VOID, |out, lane| {
                    let (address, element) =
                        (out.element_address(address, lane, group.size()), out.extract_at(vector, lane));
                    out.store(address, element, group.memory)
                });
            }
            Args::new()
        };
        if self.context.target.mask_registers {
            masked(self);
        } else {
            let all = self.out.reduce(BinaryOp::And, mask);
            let whole = |emitter: &mut Self| {
                emitter.out.store(address, vector, group.memory);
                Args::new()
            };
            self.mostly(all, whole, masked);
        }
    }

    /// Stores the consecutive `fields` of each lane at its address. It finishes one lane, and so its cache line, before
    /// the next.
    fn store_runs(&mut self, group: &Group, addresses: &[Value], mut fields: &[Value]) {
        let (longest, out) = (self.longest_run(group.size()), &mut *self.out);
        let mut runs = Vec::new();
        while let Some(run) = fields.len().min(longest).checked_ilog2().and_then(|bits| fields.split_off(..1 << bits)) {
            runs.push(out.transpose(run.to_vec()));
        }
        for (lane, &address) in addresses.iter().enumerate() {
            let mut offset = 0;
            for rows in &runs {
                let (length, run_type) = (rows.len(), group.run_type(rows.len()));
                let (row, at) = (rows[lane % length], lane / length);
                let run = if run_type.is_vector() {
                    out.shuffle(row, row, length as u16, |element| (at * length) as u64 + element)
                } else {
                    let runs = out.cast(CastOp::Bitcast, row, run_type.with_lanes((addresses.len() / length) as u16));
                    out.extract(runs, at)
                };
                let address = out.ptr_offset(address, offset);
                out.store(address, run, group.memory);
                offset += length as i64 * group.size();
            }
        }
    }

    /// Stores one element for each lane, wherever they are.
    fn scatter(&mut self, group: &Group, part: Part, offset: i64, vector: Value, mask: Option<Value>) {
        if !self.context.target.scatters(group.element, mask.is_some()) {
            let addresses = self.lane_addresses(group.base, offset, part, mask);
            return self.store_runs(group, &addresses, &[vector]);
        }
        let Indexed { base, index, scale } = self.indexed(group.base, part);
        let (base, mask) = (self.out.ptr_offset(base, offset), self.mask_or_all(mask));
        self.out.inst(Op::Scatter { memory: group.memory, scale }, Type::VOID, &[base, index, vector, mask]);
    }
}
