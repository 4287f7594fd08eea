//! Loads: one for all lanes, wide ones dealt out by shuffles, from a table in registers, or lane by lane.

use smallvec::smallvec;
use weft_ir::{Args, BinaryOp, CastOp, Memory, Op, Type, Value};

use super::accesses::{Chunks, Group, is_even, runs};
use super::addresses::Indexed;
use super::{Emitter, Part};
use crate::analysis::shape::Shape;
use crate::analysis::spread::Spread;

impl Emitter<'_, '_, '_> {
    pub(super) fn load(&mut self, value: Value, group: &mut Group) -> Args {
        let (ty, shape, address) = (self.source[value].ty, self.shape(value), self.address_shape(group.base));
        let offset = group.members.iter().find(|member| member.0 == value).expect("a member of its group").1;
        let (parts, row_step) = (self.stored(shape), self.merged_rows(address));
        let load = |part: Part| {
            let mask = self.mask_for(shape, part);
            let (part, offset) =
                row_step.map_or((part, offset), |step| (Part { row: 0, ..part }, offset + step * part.row as i64));
            let missing = !group.loaded.contains_key(&(part, offset));
            if missing && (shape.lane.is_some() || address.lane == Some(0)) {
                let scalar = self.load_scalar(group, shape, part, offset, mask);
                group.loaded.insert((part, offset), scalar);
            } else if missing {
                let spread = self.spread(group, mask);
                let fields = self.fields_with(group, &spread, row_step, offset);
                let vectors = self.load_fields(group, &spread, part, &fields, mask);
                group.loaded.extend(fields.into_iter().map(|offset| (part, offset)).zip(vectors));
            }
            let loaded = group.loaded[&(part, offset)];
            let lanes = self.out.ty(loaded).lanes;
            let loaded = self.out.cast(CastOp::Bitcast, loaded, ty.with_lanes(lanes));
            if shape.lane.is_none() && lanes == 1 { self.out.splat(loaded, self.layout.lanes) } else { loaded }
        };
        parts.into_iter().map(load).collect()
    }

    fn load_scalar(&mut self, group: &Group, shape: Shape, part: Part, offset: i64, mask: Option<Value>) -> Value {
        let first = self.first_lane(group.base, part, mask);
        let mut address = self.out.ptr_offset(first, offset);
        if let Some(mask) = mask.filter(|_| !shape.is_uniform()) {
            let (wanted, scratch) = (self.out.any(&[mask]), self.scratch(self.source[group.base].ty));
            address = self.out.select(wanted, address, scratch);
        }
        self.out.load(group.element, address, group.memory)
    }

    /// The offsets in the group that are best loaded together with `offset`.
    fn fields_with(&self, group: &Group, spread: &Spread, row_step: Option<i64>, offset: i64) -> Vec<i64> {
        let (size, rows) = (group.size(), row_step.map_or(1, |_| self.layout.rows as i64));
        let stride = spread.stride();
        if stride.unsigned_abs() == size as u64 {
            return vec![offset];
        }
        let in_rows = |&(_, offset): &(Value, i64)| (0..rows).map(move |row| offset + row * row_step.unwrap_or(0));
        let mut offsets: Vec<i64> =
            group.members.iter().flat_map(in_rows).filter(|other| (other - offset) % size == 0).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let mut rest = &offsets[..];
        loop {
            let count = if stride > 0 && stride <= size * self.most_chunks(size, offsets.len()) as i64 {
                rest.partition_point(|&other| other < rest[0] + stride)
            } else {
                let run = || runs(rest, size, self.longest_run(size)).next().map_or(1, <[i64]>::len);
                self.network_size(stride, size, rest).unwrap_or_else(run)
            };
            let (fields, later) = rest.split_at(count);
            if fields.contains(&offset) {
                return fields.to_vec();
            }
            rest = later;
        }
    }

    /// A vector for each of `fields`, the offsets of elements from each lane's address.
    fn load_fields(&mut self, group: &Group, spread: &Spread, part: Part, fields: &[i64], mask: Option<Value>) -> Args {
        let consecutive = self.is_consecutive(group, spread, part);
        if !consecutive && let Some(found) = fields.iter().map(|&field| self.look_up(group, part, field)).collect() {
            return found;
        }
        let gather =
            |emitter: &mut Self| fields.iter().map(|&field| emitter.gather(group, part, field, mask)).collect();
        match *spread {
            Spread::Fixed { ref offsets, .. } => {
                let (first, offsets) = (self.first_lane(group.base, part, mask), self.offsets_in(offsets, part));
                match mask.filter(|_| !self.may_overshoot(group.base, spread)) {
                    Some(mask) if !consecutive => {
                        let all = self.out.reduce(BinaryOp::And, mask);
                        let some = |emitter: &mut Self| match emitter.maskable_chunks(group, &offsets, fields) {
                            Some(chunks) => emitter.load_chunks(group, first, &offsets, fields, &chunks, Some(mask)),
                            None => gather(emitter),
                        };
                        self.mostly(all, |emitter| emitter.load_fixed(group, first, &offsets, fields, None), some)
                    }
                    mask => self.load_fixed(group, first, &offsets, fields, mask),
                }
            }
            Spread::Xor { with, .. } => {
                let (first, lanes) = self.xor_window(group, with, part);
                let mask =
                    mask.filter(|_| !self.may_overshoot(group.base, spread)).map(|mask| self.out.permute(mask, lanes));
                let address = self.out.ptr_offset(first, fields[0]);
                let vector = self.load_consecutive(group, address, mask);
                smallvec![self.out.permute(vector, lanes)]
            }
            Spread::Likely(step) => {
                let (holds, first) = self.test_step(group.base, step, part, mask, consecutive);
                let (offsets, mask) = (self.offsets_in(&self.analysis.steps(step), part), mask.filter(|_| consecutive));
                self.mostly(holds, |emitter| emitter.load_fixed(group, first, &offsets, fields, mask), gather)
            }
            Spread::Scattered => self.load_in_window(group, part, fields, mask, |emitter| {
                if fields.len() == 1 {
                    return gather(emitter);
                }
                let addresses = emitter.lane_addresses(group.base, fields[0], part, mask);
                emitter.load_runs(group, &addresses, fields.len())
            }),
        }
    }

    /// Loads for lanes at constant `offsets` from `first`. Only consecutive lanes can have a mask.
    fn load_fixed(
        &mut self,
        group: &Group,
        first: Value,
        offsets: &[i64],
        fields: &[i64],
        mask: Option<Value>,
    ) -> Args {
        let (size, lanes) = (group.size(), self.layout.lanes);
        if mask.is_some() {
            let address = self.out.ptr_offset(first, fields[0]);
            return smallvec![self.load_consecutive(group, address, mask)];
        }
        if is_even(offsets) && self.network_size(offsets[1], size, fields) == Some(fields.len()) {
            let load = |chunk: i64| {
                let address = self.out.ptr_offset(first, fields[0] + chunk * size * i64::from(lanes));
                self.out.load(group.element.with_lanes(lanes), address, group.memory)
            };
            let chunks = (0..fields.len() as i64).map(load).collect();
            return self.out.deinterleave(chunks).into();
        }
        let longest = self.longest_run(size);
        let Some(chunks) = Chunks::new(offsets, fields, size, self.most_chunks(size, fields.len())) else {
            let run = |run: &[i64]| {
                let addresses: Vec<_> =
                    offsets.iter().map(|offset| self.out.ptr_offset(first, offset.wrapping_add(run[0]))).collect();
                self.load_runs(group, &addresses, run.len())
            };
            return runs(fields, size, longest).flat_map(run).collect();
        };
        self.load_chunks(group, first, offsets, fields, &chunks, None)
    }

    /// The wide loads that serve lanes at constant `offsets`, if they are few and can leave out the lanes that are off.
    fn maskable_chunks(&self, group: &Group, offsets: &[i64], fields: &[i64]) -> Option<Chunks> {
        let chunks = Chunks::new(offsets, fields, group.size(), self.most_chunks(group.size(), 1).max(fields.len()))?;
        let distinct = chunks.elements == offsets.len() * fields.len();
        (distinct && fields.len() <= 8 && self.context.target.masks_loads(group.element)).then_some(chunks)
    }

    /// With a mask, the chunks must be [`Self::maskable_chunks`].
    fn load_chunks(
        &mut self,
        group: &Group,
        first: Value,
        offsets: &[i64],
        fields: &[i64],
        chunks: &Chunks,
        mask: Option<Value>,
    ) -> Args {
        let (lanes, sources) = (self.layout.lanes, mask.map(|_| chunks.sources(offsets, fields)));
        let load = |(index, &start): (usize, &i64)| {
            let mask = sources.as_ref().and_then(|sources| self.chunk_mask(&sources[index], mask));
            let args: Args = [self.out.ptr_offset(first, start)].into_iter().chain(mask).collect();
            let chunk = self.out.inst(Op::Load(group.memory), group.element.with_lanes(chunks.length), &args);
            self.out.resized(chunk, lanes)
        };
        let vectors: Args = chunks.starts.iter().enumerate().map(load).collect();
        let field = |field: &i64| {
            self.out.pick(&vectors, |lane| {
                let (chunk, element) = chunks.find(offsets[lane as usize] + field);
                (chunk * usize::from(lanes) + element) as u64
            })
        };
        fields.iter().map(field).collect()
    }

    fn load_consecutive(&mut self, group: &Group, address: Value, mask: Option<Value>) -> Value {
        let ty = group.element.with_lanes(self.layout.lanes);
        let whole = |emitter: &mut Self| Args::from_slice(&[emitter.out.load(ty, address, group.memory)]);
        let Some(mask) = mask else { return whole(self)[0] };
        if self.context.target.masks_loads(group.element) {
            return self.out.inst(Op::Load(group.memory), ty, &[address, mask]);
        }
        let all = self.out.reduce(BinaryOp::And, mask);
        let each = |emitter: &mut Self| {
            let loaded = emitter.out.for_each_lane(ty.lanes, Some(mask), group.element, |out, lane| {
                let address = out.element_address(address, lane, group.size());
                out.load(group.element, address, group.memory)
            });
            loaded.into_iter().collect()
        };
        self.mostly(all, whole, each)[0]
    }

    /// Loads `length` consecutive elements from each lane's address, and gives a vector for each element.
    fn load_runs(&mut self, group: &Group, addresses: &[Value], length: usize) -> Args {
        let (out, ty) = (&mut *self.out, group.element.with_lanes(self.layout.lanes));
        let row = |first: usize| {
            let load = |&address: &Value| out.load(group.run_type(length), address, group.memory);
            let runs: Vec<_> = addresses[first..].iter().step_by(length).map(load).collect();
            let joined = out.concatenate(&runs);
            out.cast(CastOp::Bitcast, joined, ty)
        };
        let rows = (0..length).map(row).collect();
        out.transpose(rows).into()
    }

    /// Loads one element for each lane, wherever they are.
    pub(super) fn gather(&mut self, group: &Group, part: Part, offset: i64, mask: Option<Value>) -> Value {
        let (lanes, size) = (self.layout.lanes, group.size());
        let narrow = size < 4 && i64::from(group.memory.align) == size && self.is_small(group.base);
        if !self.context.target.gathers(if narrow { Type::I32 } else { group.element }) {
            let addresses = self.lane_addresses(group.base, offset, part, mask);
            return self.load_runs(group, &addresses, 1)[0];
        }
        let Indexed { base, index, scale } =
            if narrow { self.indexed_from_start(group.base, part) } else { self.indexed(group.base, part) };
        let (base, mask, out) = (self.out.ptr_offset(base, offset), self.mask_or_all(mask), &mut *self.out);
        if size >= 4 {
            return out.inst(
                Op::Gather { memory: group.memory, scale },
                group.element.with_lanes(lanes),
                &[base, index, mask],
            );
        }
        // The aligned word around an element is in the same page, so reading it cannot fault.
        let (words, wide) = (Type::I32.with_lanes(lanes), out.ty(index));
        let address = out.cast(CastOp::Bitcast, base, Type::I64);
        let past = out.binary_with(BinaryOp::And, address, 3);
        let back = out.times(past, -1);
        let (base, past) = (out.ptr_add(base, back), out.cast(CastOp::Trunc, past, wide.lane()));
        let (bytes, past) = (out.times(index, scale.into()), out.splat(past, lanes));
        let bytes = out.binary(BinaryOp::Add, bytes, past);
        let index = out.binary_with(BinaryOp::And, bytes, -4);
        let loaded =
            out.inst(Op::Gather { memory: Memory { align: 4, ..group.memory }, scale: 1 }, words, &[base, index, mask]);
        let bytes = out.cast(CastOp::Trunc, bytes, words);
        let bits = out.binary_with(BinaryOp::Shl, bytes, 3);
        let shifted = out.binary(BinaryOp::LShr, loaded, bits);
        let element = out.cast(CastOp::Trunc, shifted, group.element.as_int().with_lanes(lanes));
        out.cast(CastOp::Bitcast, element, group.element.with_lanes(lanes))
    }
}
