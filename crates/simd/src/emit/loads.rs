//! Loads: one for all lanes, consecutive, strided through shuffles, from a table in registers, or lane by lane.

use smallvec::smallvec;
use weft_ir::{Args, BinaryOp, CastOp, Op, Space, Type, Value};

use super::accesses::{Group, run_length};
use super::addresses::Indexed;
use super::{Emitter, Part};
use crate::abi::PADDING;
use crate::analysis::shape::Shape;

/// Vectors of elements, each with its offset from the group's base.
type Fields = Vec<(i64, Value)>;

impl Emitter<'_, '_, '_> {
    pub(super) fn load(&mut self, value: Value, group: &mut Group) -> Args {
        let (ty, shape, address) = (self.source[value].ty, self.shape(value), self.address_shape(group.base));
        let offset = group.members.iter().find(|member| member.0 == value).expect("a member of its group").1;
        let (parts, row_step) = (self.stored(shape), self.merged_rows(address));
        let load = |part: Part| {
            let mask = self.mask_for(shape, part);
            let (part, offset) =
                row_step.map_or((part, offset), |step| (Part { row: 0, ..part }, offset + step * part.row as i64));
            if !group.loaded.contains_key(&(part, offset)) {
                let fields = match shape.lane.is_some() || address.lane == Some(0) {
                    true => vec![(offset, self.load_first_lane(group, shape, part, offset, mask))],
                    false => self.load_fields(group, address, part, offset, mask),
                };
                group.loaded.extend(fields.into_iter().map(|(offset, vector)| ((part, offset), vector)));
            }
            let loaded = group.loaded[&(part, offset)];
            let lanes = self.out.ty(loaded).lanes;
            let loaded = self.out.cast(CastOp::Bitcast, loaded, ty.with_lanes(lanes));
            if shape.lane.is_none() && lanes == 1 { self.out.splat(loaded, self.layout.lanes) } else { loaded }
        };
        parts.into_iter().map(load).collect()
    }

    /// The step between rows, if they can be treated as further members of the first row's group.
    pub(super) fn merged_rows(&self, address: Shape) -> Option<i64> {
        address.row.filter(|step| self.mask.is_none() && step.unsigned_abs() < 1 << 40)
    }

    fn load_first_lane(&mut self, group: &Group, shape: Shape, part: Part, offset: i64, mask: Option<Value>) -> Value {
        let first = self.first_address(group.base, part, mask);
        let mut address = self.out.ptr_offset(first, offset);
        if let Some(mask) = mask.filter(|_| !shape.is_uniform()) {
            let (wanted, scratch) = (self.out.any(&[mask]), self.scratch(self.source[group.base].ty));
            address = self.out.select(wanted, address, scratch);
        }
        self.out.load(group.element, address, group.memory)
    }

    /// Loads the elements at `offset`, and those of the group that come with them.
    fn load_fields(&mut self, group: &Group, address: Shape, part: Part, offset: i64, mask: Option<Value>) -> Fields {
        let (size, lanes) = (group.size(), self.layout.lanes);
        if let Some(step) = address.lane.filter(|step| step.unsigned_abs() == size as u64) {
            let first = self.first_address(group.base, part, mask);
            let lowest = self.out.ptr_offset(first, offset + step.min(0) * i64::from(lanes - 1));
            let mask = mask.map(|mask| self.in_memory_order(mask, step));
            let vector = self.load_consecutive(group, lowest, mask);
            return vec![(offset, self.in_memory_order(vector, step))];
        }
        if let Some(vector) = self.look_up(group, part, offset) {
            return vec![(offset, vector)];
        }
        let rows = self.merged_rows(address).map_or(0..1, |_| 0..self.layout.rows as i64);
        let in_rows =
            |&(_, offset): &(Value, i64)| rows.clone().map(move |row| offset + row * address.row.unwrap_or(0));
        let mut offsets: Vec<i64> =
            group.members.iter().flat_map(in_rows).filter(|other| (other - offset) % size == 0).collect();
        offsets.sort_unstable();
        offsets.dedup();

        let stride = address.lane.filter(|&step| self.is_dense(step, size, offsets.len()));
        let mut rest = &offsets[..];
        let cluster = loop {
            let count = stride.map_or(run_length(rest, size, lanes), |stride| {
                rest.partition_point(|&other| other < rest[0] + stride)
            });
            let (cluster, later) = rest.split_at(count);
            if cluster.contains(&offset) {
                break cluster;
            }
            rest = later;
        };
        let load = |emitter: &mut Self, mask: Option<Value>| match stride {
            Some(stride) if mask.is_none() => emitter.load_strided(group, part, cluster, stride),
            Some(_) => cluster.iter().flat_map(|&offset| emitter.load_runs(group, part, offset, 1, mask)).collect(),
            None => emitter.load_runs(group, part, cluster[0], cluster.len(), mask),
        };
        let vectors = match (mask, address.lane) {
            (Some(_), Some(step)) if self.may_overshoot(group.base, step) => load(self, None),
            (Some(mask), Some(_)) => self.unless_all(mask, load),
            _ => load(self, mask),
        };
        cluster.iter().copied().zip(vectors).collect()
    }

    /// Whether wide accesses and shuffles beat one access for each lane, for so many `fields` at this stride.
    pub(super) fn is_dense(&self, step: i64, size: i64, fields: usize) -> bool {
        let most = match size {
            1 | 2 => 8,
            _ if fields >= 16 / size as usize && step > 3 * size => 0,
            _ if self.context.target.mask_registers => i64::from(self.layout.lanes) / 2,
            _ => 4,
        };
        step > size && step % size == 0 && step / size <= most.min(self.layout.lanes.into())
    }

    /// Whether lanes that are off may access memory too, because all are near one that is on in owned memory.
    pub(super) fn may_overshoot(&self, pointer: Value, step: i64) -> bool {
        let shape = self.shape(pointer);
        let near = |(low, high): (i64, i64)| high - low + step.abs() <= PADDING as i64;
        // Rows that are no constant apart are each near a lane of their own, which may be off.
        self.is_owned(pointer) && self.layout.reach(shape).is_some_and(near)
    }

    /// Runs `access` without its mask if all lanes are on.
    pub(super) fn unless_all(&mut self, mask: Value, access: impl Fn(&mut Self, Option<Value>) -> Args) -> Args {
        let all = self.out.reduce(BinaryOp::And, mask);
        self.either(all, |emitter, all| access(emitter, (!all).then_some(mask)))
    }

    pub(super) fn in_memory_order(&mut self, vector: Value, step: i64) -> Value {
        let lanes = self.layout.lanes;
        if step > 0 { vector } else { self.out.shuffle(vector, vector, lanes, |lane| u64::from(lanes) - 1 - lane) }
    }

    fn load_consecutive(&mut self, group: &Group, address: Value, mask: Option<Value>) -> Value {
        let (op, ty, target) =
            (Op::Load(group.memory), group.element.with_lanes(self.layout.lanes), self.context.target);
        let load = |emitter: &mut Self, mask: Option<Value>| {
            let args: Args = [address].into_iter().chain(mask).collect();
            smallvec![emitter.out.inst(op, ty, &args)]
        };
        match mask {
            Some(_) if self.may_overshoot(group.base, group.size()) => load(self, None)[0],
            Some(mask) if !target.masks_loads(group.element) => self.unless_all(mask, load)[0],
            _ => load(self, mask)[0],
        }
    }

    /// Loads everything from the first lane's first field to the last lane's last, and deals it out.
    fn load_strided(&mut self, group: &Group, part: Part, offsets: &[i64], stride: i64) -> Args {
        let (size, width) = (group.size(), i64::from(self.layout.lanes));
        let (period, ty) = (stride / size, group.element.with_lanes(self.layout.lanes));
        let unread = period - 1 - (offsets[offsets.len() - 1] - offsets[0]) / size;
        let first = self.first_address(group.base, part, None);
        let chunk = |chunk: i64| {
            let start = chunk * width - if chunk == period - 1 { unread } else { 0 };
            let address = self.out.ptr_offset(first, offsets[0] + start * size);
            self.out.load(ty, address, group.memory)
        };
        let chunks: Args = (0..period).map(chunk).collect();
        let field = |offset: &i64| {
            self.out.pick(&chunks, |lane| {
                let element = lane as i64 * period + (offset - offsets[0]) / size;
                (element + if element >= (period - 1) * width { unread } else { 0 }) as u64
            })
        };
        offsets.iter().map(field).collect()
    }

    /// Loads `length` consecutive elements from `offset` on for each lane, and gives a vector for each element.
    fn load_runs(&mut self, group: &Group, part: Part, offset: i64, length: usize, mask: Option<Value>) -> Args {
        let lanes = self.layout.lanes;
        let stepless = mask.is_some() || self.address_shape(group.base).lane.is_none();
        if length == 1 && stepless && self.context.target.gathers(group.element) {
            let Indexed { base, index, scale } = self.indexed(group.base, part);
            let (base, mask) = (self.out.ptr_offset(base, offset), self.mask_or_all(mask));
            let gather = Op::Gather { memory: group.memory, scale };
            return smallvec![self.out.inst(gather, group.element.with_lanes(lanes), &[base, index, mask])];
        }
        let addresses = self.lane_addresses(group.base, offset, part, mask);
        let out = &mut *self.out;
        // A run shorter than a register lane moves as one integer.
        let (bits, ty) = (group.element.bits() * length as u32, group.element.with_lanes(length as u16));
        let run = if length > 1 && bits <= 64 { Type::int(bits) } else { ty };
        let row = |first: usize| {
            let runs: Vec<_> = addresses[first..]
                .iter()
                .step_by(length)
                .map(|&address| out.load(run, address, group.memory))
                .collect();
            let joined = out.concatenate(&runs);
            out.cast(CastOp::Bitcast, joined, group.element.with_lanes(lanes))
        };
        let rows = (0..length).map(row).collect();
        out.transpose(rows).into()
    }

    pub(super) fn mask_or_all(&mut self, mask: Option<Value>) -> Value {
        mask.unwrap_or_else(|| self.out.int(Type::BOOL.with_lanes(self.layout.lanes), 1))
    }

    /// Reads a small constant table from registers.
    fn look_up(&mut self, group: &Group, part: Part, offset: i64) -> Option<Value> {
        let Op::Global(id) = self.source[self.sum(group.base).root].op else { return None };
        let (table, size, lanes) = (&self.context.globals[id], group.size(), self.layout.lanes);
        let entries = table.size.div_ceil(size as u64).next_power_of_two();
        let aligned = i64::from(group.memory.align) == size && i64::from(table.align) >= size && offset % size == 0;
        if table.space != Space::Constant
            || !aligned
            || entries < 2
            || entries * size as u64 > self.context.target.table_bytes(group.element)
        {
            return None;
        }
        let entry = |index: u64| {
            let bytes = table.data.iter().skip((index * size as u64) as usize).take(size as usize);
            bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let entries = self.out.lanes(group.element.as_int().with_lanes(entries as u16), entry);

        let start = self.out.global(id, Space::Constant);
        let Indexed { base, index, scale } = self.indexed(group.base, part);
        let out = &mut *self.out;
        let index = out.cast(CastOp::Trunc, index, Type::I32.with_lanes(lanes));
        let mut bytes = out.times(index, scale.into());
        if base != start {
            let [base, start] = [base, start].map(|pointer| out.cast(CastOp::Bitcast, pointer, Type::I64));
            let skipped = out.binary(BinaryOp::Sub, base, start);
            let skipped = out.cast(CastOp::Trunc, skipped, Type::I32);
            let skipped = out.splat(skipped, lanes);
            bytes = out.binary(BinaryOp::Add, bytes, skipped);
        }
        let index = match base == start && i64::from(scale) == size {
            true => index,
            false => out.binary_with(BinaryOp::LShr, bytes, size.ilog2().into()),
        };
        let index = out.plus(index, offset / size);
        let found = out.inst(Op::Permute, group.element.as_int().with_lanes(lanes), &[entries, index]);
        Some(out.cast(CastOp::Bitcast, found, group.element.with_lanes(lanes)))
    }
}
