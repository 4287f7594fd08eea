//! The function being written, with shorthands for vectors, masks and small control flow.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{BinaryOp, Block, Builder, CastOp, Edge, Function, IntCond, Op, Type, UnaryOp, Value, eval};

use crate::prepare::Cell;

/// In a shuffle, a lane whose value does not matter.
pub const ANY: u64 = u64::MAX;

/// The bits that `op` leaves any others unchanged with.
pub fn identity(op: BinaryOp, ty: Type) -> u64 {
    let candidates = [0, ty.ones(), ty.ones() >> 1, !(ty.ones() >> 1) & ty.ones()];
    let neutral = |&bits: &u64| candidates.iter().all(|&other| eval::binary(op, ty, other, bits) == other);
    candidates.into_iter().find(neutral).expect("every combining operation has one")
}

pub struct Output<'f> {
    builder: Builder<'f>,
    variables: Variables,
    cells: FxHashMap<Cell, Variable>,
}

impl<'f> Deref for Output<'f> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        &self.builder
    }
}

impl DerefMut for Output<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'f> Output<'f> {
    pub fn new(function: &'f mut Function) -> Self {
        Self {
            builder: Builder::new(function, Function::ENTRY),
            variables: Variables::default(),
            cells: FxHashMap::default(),
        }
    }

    pub fn finish(self) {
        self.variables.finish(self.builder.function);
        weft_opt::clean_up(self.builder.function);
    }

    pub fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Runs `build` at the end of an earlier block.
    pub fn within<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.block, block);
        let result = build(self);
        self.block = current;
        result
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        let undef = self.function.undef(ty);
        self.variables.declare(undef)
    }

    pub fn cell(&mut self, cell: Cell) -> Variable {
        *self.cells.entry(cell).or_insert_with(|| self.variables.declare(self.builder.function.undef(cell.ty)))
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.variables.read(self.builder.function, self.builder.block, variable)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.variables.write(self.builder.block, variable, value);
    }

    /// Sets a variable to a constant, such as [`Op::Undef`] to end the life of its value.
    pub fn reset(&mut self, variable: Variable, constant: Op) {
        let ty = self.variables.ty(self.builder.function, variable);
        let value = self.function.constant(constant, ty);
        self.set(variable, value);
    }

    pub fn plus(&mut self, value: Value, amount: i64) -> Value {
        match self.ty(value).is_ptr() {
            true => self.ptr_offset(value, amount),
            false if amount == 0 => value,
            false => self.binary_with(BinaryOp::Add, value, amount),
        }
    }

    pub fn times(&mut self, value: Value, factor: i64) -> Value {
        if factor == 1 { value } else { self.binary_with(BinaryOp::Mul, value, factor) }
    }

    /// `pointer + index * size`, for a signed index of any width.
    pub fn element_address(&mut self, pointer: Value, index: Value, size: i64) -> Value {
        let index = self.cast(CastOp::SExt, index, Type::I64);
        let bytes = self.times(index, size);
        self.ptr_add(pointer, bytes)
    }

    pub fn splat(&mut self, scalar: Value, lanes: u16) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        match self.function[scalar].op {
            _ if lanes == 1 => scalar,
            Op::Undef => self.function.undef(ty),
            _ => self.inst(Op::Splat, ty, &[scalar]),
        }
    }

    /// The constant vector with `lane(index)` in each lane.
    pub fn lanes(&mut self, ty: Type, lane: impl Fn(u64) -> u64) -> Value {
        let numbers: SmallVec<[u64; 16]> = (0..ty.lanes.into()).map(|index| lane(index) & ty.ones()).collect();
        let list = self.function.list(&numbers);
        self.function.constant(Op::Lanes(list), ty)
    }

    /// A vector of `lanes` lanes, each the `source(index)`th of `a` and then `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, lanes: u16, source: impl Fn(u64) -> u64) -> Value {
        let sources: SmallVec<[u64; 16]> = (0..lanes.into()).map(source).collect();
        let (list, ty) = (self.function.list(&sources), self.ty(a).with_lanes(lanes));
        self.inst(Op::Shuffle(list), ty, &[a, b])
    }

    /// One lane, by an `i32`; a scalar is its own only lane.
    pub fn extract_at(&mut self, vector: Value, lane: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.inst(Op::Extract, ty.lane(), &[vector, lane]) } else { vector }
    }

    pub fn extract(&mut self, vector: Value, lane: usize) -> Value {
        let lane = self.int(Type::I32, lane as i64);
        self.extract_at(vector, lane)
    }

    pub fn insert_at(&mut self, vector: Value, scalar: Value, lane: Value) -> Value {
        let ty = self.ty(vector);
        self.inst(Op::Insert, ty, &[vector, scalar, lane])
    }

    pub fn reduce(&mut self, op: BinaryOp, vector: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.inst(Op::Reduce(op), ty.lane(), &[vector]) } else { vector }
    }

    /// Combines one or more values in turn.
    pub fn fold(&mut self, op: BinaryOp, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |sum, &value| self.binary(op, sum, value))
    }

    pub fn any(&mut self, masks: &[Value]) -> Value {
        let either = self.fold(BinaryOp::Or, masks);
        self.reduce(BinaryOp::Or, either)
    }

    /// A mask as an `i64` with a bit for each lane.
    pub fn bits_of(&mut self, mask: Value) -> Value {
        let lanes = self.ty(mask).lanes;
        if lanes == 1 {
            return self.cast(CastOp::ZExt, mask, Type::I64);
        }
        let whole_bytes = if lanes < 8 {
            let (ty, lanes) = (self.ty(mask), u64::from(lanes));
            let off = self.int(ty, 0);
            self.shuffle(mask, off, 8, |lane| lane.min(lanes))
        } else {
            mask
        };
        let bits = self.inst(Op::Cast(CastOp::Bitcast), Type::int(lanes.max(8).into()), &[whole_bytes]);
        self.cast(CastOp::ZExt, bits, Type::I64)
    }

    /// The number of the lowest set bit, as an `i32`.
    pub fn lowest(&mut self, bits: Value) -> Value {
        let zeros = self.unary(UnaryOp::Ctz, bits);
        self.cast(CastOp::Trunc, zeros, Type::I32)
    }

    pub fn identity(&mut self, op: BinaryOp, ty: Type) -> Value {
        self.function.bits(ty, identity(op, ty))
    }

    /// Runs `body` for each `step` from `start` up to a greater `end`, for a `writer` that has an output.
    pub fn count<W>(
        writer: &mut W,
        output: fn(&mut W) -> &mut Self,
        start: Value,
        end: Value,
        step: usize,
        body: impl FnOnce(&mut W, Value),
    ) {
        let out = output(writer);
        let [first, last] = [start, end].map(|bound| out.function.as_const(bound));
        if first.zip(last).is_some_and(|(first, last)| last - first <= step as u64) {
            return body(writer, start);
        }
        let [head, after] = [out.new_block(), out.new_block()];
        let index = out.function.add_param(head, Type::I64);
        out.jump(Edge::new(head, &[start]));
        out.block = head;
        body(writer, index);
        let out = output(writer);
        let next = out.plus(index, step as i64);
        let more = out.icmp(IntCond::SLt, next, end);
        out.branch(more, Edge::new(head, &[next]), after);
        out.block = after;
    }

    /// Runs `body` for each lane of `lanes` that is on in `mask`, in order, and gathers the `result` that it gives.
    pub fn for_each_lane(
        &mut self,
        lanes: u16,
        mask: Option<Value>,
        result: Type,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Option<Value> {
        let (left, results) =
            (self.variable(Type::I64), (!result.is_void()).then(|| self.variable(result.with_lanes(lanes))));
        let bits = match mask {
            Some(mask) => self.bits_of(mask),
            None => self.function.bits(Type::I64, u64::MAX >> (64 - lanes)),
        };
        self.set(left, bits);
        results.inspect(|&results| self.reset(results, Op::Undef));
        let [head, after] = [self.new_block(), self.new_block()];
        let some = self.icmp_with(IntCond::Ne, bits, 0);
        self.branch(some, head, after);

        self.block = head;
        let bits = self.get(left);
        let lane = self.lowest(bits);
        let scalar = body(self, lane);
        if let Some(results) = results {
            let so_far = self.get(results);
            let so_far = self.insert_at(so_far, scalar, lane);
            self.set(results, so_far);
        }
        let below = self.plus(bits, -1);
        let bits = self.binary(BinaryOp::And, bits, below);
        self.set(left, bits);
        let more = self.icmp_with(IntCond::Ne, bits, 0);
        self.branch(more, head, after);
        self.block = after;
        results.map(|results| self.get(results))
    }
}
