//! Assignments, stores, calls and control flow.

use fastrand::Rng;
use weft_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Edge, Flags, FuncId, IntCond, Memory, Op, Ordering, Query, Scope, Sync, Type,
};

use super::{GENERIC, Generator, SHARE};

impl Generator<'_> {
    pub(super) fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..5) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        let (variable, ty) = self.pick(&self.assignable.clone());
        let size = self.rng.u32(0..4);
        match self.rng.u32(0..if depth == 0 { 12 } else { 22 }) {
            0..3 => {
                let base = self.base();
                let (pointer, value) = (self.address(base, ty, 1), self.integer(ty, size));
                self.builder.store(pointer, value, Memory::aligned(1));
            }
            3 | 7 if self.helpers > 0 => {
                let [p, q] = [(); 2].map(|()| {
                    let object = self.object();
                    self.builder.cast(CastOp::Space, object, GENERIC)
                });
                let args = [p, q, self.integer(Type::I32, 1), self.leaf(Type::I64), self.table];
                let result =
                    self.builder.call(FuncId::from_u32(self.rng.u32(1..=self.helpers as u32)), &args, &[Type::I32])[0];
                let result = self.builder.resize(result, ty, true);
                self.write(variable, result);
            }
            4 if self.rng.bool() => self.move_cursor(),
            4 => {
                let argument = if self.rng.bool() { self.builder.function.params()[2] } else { self.leaf(Type::I32) };
                let result = self.builder.call(FuncId::from_u32(0), &[argument], &[Type::I32])[0];
                let result = self.builder.resize(result, ty, true);
                self.write(variable, result);
            }
            5 if self.rng.u32(0..16) == 0 => self.retry(),
            5 if self.rng.u32(0..4) == 0 => {
                let (sync, value) =
                    (Sync { ordering: Ordering::Relaxed, scope: Scope::Device }, self.integer(Type::I32, 1));
                self.builder.inst(Op::Atomic(AtomicOp::Add, sync), Type::I32, &[self.objects[1], value]);
            }
            6 if !self.exits.is_empty() => {
                let (condition, exit, [next]) = (self.condition(1), self.pick(&self.exits.clone()), self.blocks());
                self.builder.branch(condition, exit, next);
                self.enter(next);
            }
            12..16 => self.choice(depth - 1),
            16..20 => self.counted_loop(depth - 1),
            20 if self.is_kernel() => self.walk(),
            21 if self.rng.bool() => self.tangle(depth - 1),
            21 => self.flag(depth - 1),
            _ => {
                let value = self.integer(ty, size);
                self.write(variable, value);
            }
        }
    }

    fn choice(&mut self, depth: u32) {
        let ([then, otherwise, join], same_place) = (self.blocks(), self.rng.bool().then(|| self.rng.u64(..)));
        for _ in 0..self.rng.u32(0..2) {
            let (condition, early, [next]) = (self.condition(1), self.pick(&[then, otherwise]), self.blocks());
            self.builder.branch(condition, early, next);
            self.enter(next);
        }
        let condition = self.condition(1);
        self.builder.branch(condition, then, otherwise);
        for arm in [then, otherwise] {
            self.enter(arm);
            for _ in 0..self.rng.u32(0..3) {
                self.statement(depth);
            }
            if let Some(seed) = same_place {
                // One seed gives both arms the same address.
                let own = std::mem::replace(self.rng, Rng::with_seed(seed));
                self.recent.clear();
                let pointer = self.address(self.objects[0], Type::I16, 1);
                *self.rng = own;
                let value = self.integer(Type::I16, 2);
                self.builder.store(pointer, value, Memory::aligned(1));
            }
            self.builder.jump(join);
        }
        self.enter(join);
    }

    /// Arms that set a flag, and a test of it where they meet.
    fn flag(&mut self, depth: u32) {
        let ([then, otherwise, test, flagged, end], condition) = (self.blocks(), self.condition(1));
        let flag = self.builder.function.add_param(test, Type::I32);
        self.builder.branch(condition, then, otherwise);
        for arm in [then, otherwise] {
            self.enter(arm);
            let (pointer, value) = (self.address(self.objects[0], Type::I32, 0), self.operand(Type::I32, 0));
            self.builder.store(pointer, value, Memory::aligned(1));
            self.builder.jump(Edge::new(test, &[value]));
        }
        self.enter(test);
        let is_set = self.builder.icmp_with(IntCond::SGt, flag, 1);
        self.builder.branch(is_set, flagged, end);
        self.enter(flagged);
        self.statement(depth);
        self.builder.jump(end);
        self.enter(end);
    }

    fn counted_loop(&mut self, depth: u32) {
        let [first, span] = [4, 7].map(|most| match self.rng.u32(0..3) {
            0 => {
                let any = self.integer(Type::I32, 1);
                self.builder.binary_with(BinaryOp::SRem, any, most)
            }
            _ => self.builder.int(Type::I32, self.rng.i64(0..most)),
        });
        let flags = self.pick(&[Flags::empty(), Flags::NO_SIGNED_WRAP]);
        let end = self.builder.flagged(Op::Binary(BinaryOp::Add), Type::I32, &[first, span], flags);
        let (first, end, step, cond) = match self.rng.i64(-2..3) {
            step @ ..0 => (end, first, step, self.pick(&[IntCond::SGt, IntCond::SGe])),
            step => (first, end, step.max(1), self.pick(&[IntCond::SLt, IntCond::SLe])),
        };
        let (counter, tests_first, [head, body, latch, exit]) =
            (self.declare(first), self.rng.u32(0..4) != 0, self.blocks());
        self.builder.jump(if tests_first { head } else { body });
        self.enter(head);
        let now = self.read(counter);
        let more = self.builder.icmp(cond, now, end);
        self.builder.branch(more, body, exit);
        self.enter(body);
        self.counters.push(counter);
        self.exits.extend([latch, exit]);
        self.statements(depth);
        self.exits.truncate(self.exits.len() - 2);
        self.counters.pop();
        self.builder.jump(latch);
        self.enter(latch);
        let (now, step) = (self.read(counter), self.builder.int(Type::I32, step));
        let next = self.builder.flagged(Op::Binary(BinaryOp::Add), Type::I32, &[now, step], flags);
        self.write(counter, next);
        self.builder.jump(head);
        self.enter(exit);
    }

    /// Changes a float through a loop around a compare-and-swap.
    fn retry(&mut self) {
        let sync = Sync { ordering: Ordering::Relaxed, scope: Scope::Device };
        let (pointer, any) = (self.objects[1], self.integer(Type::I32, 1));
        let (op, [again, exit]) =
            (self.pick(&[BinaryOp::FAdd, BinaryOp::FSub, BinaryOp::FMin, BinaryOp::FMax]), self.blocks());
        let operand = self.builder.cast(CastOp::SignedToFloat, any, Type::F32);
        // Any other bytes could be a NaN, whose bits passes need not keep.
        let one = self.builder.int(Type::I32, 1f32.to_bits().into());
        self.builder.store(pointer, one, Memory::aligned(1));
        self.builder.jump(again);
        self.enter(again);
        let seen = self.builder.inst(Op::Atomic(AtomicOp::Load, sync), Type::I32, &[pointer]);
        let old = self.builder.cast(CastOp::Bitcast, seen, Type::F32);
        let new = self.builder.binary(op, old, operand);
        let new = self.builder.cast(CastOp::Bitcast, new, Type::I32);
        let found = self.builder.inst(Op::Atomic(AtomicOp::CompareExchange, sync), Type::I32, &[pointer, seen, new]);
        let failed = self.builder.icmp(IntCond::Ne, found, seen);
        self.builder.branch(failed, again, exit);
        self.enter(exit);
    }

    /// Sums a run of a work-item's own bytes, through an index or a pointer. The length is the same for all.
    fn walk(&mut self) {
        let (ty, given) = (self.pick(&[Type::I8, Type::I16, Type::I32]), self.builder.function.params()[2]);
        let (bytes, (total, total_ty)) = (i64::from(ty.bytes()), self.pick(&self.assignable.clone()));
        let length = self.builder.binary_with(BinaryOp::URem, given, SHARE / bytes - 1);
        let length = self.builder.binary_with(BinaryOp::Add, length, 1);
        let (id, by_pointer) = (self.builder.query(Query::GlobalId, 0), self.rng.bool());
        let exact = |builder: &mut Builder, a, b| {
            builder.flagged(Op::Binary(BinaryOp::Add), Type::I32, &[a, b], Flags::NO_SIGNED_WRAP)
        };
        let element = |builder: &mut Builder, base, index| {
            let wide = builder.resize(index, Type::I64, true);
            let offset = builder.binary_with(BinaryOp::Mul, wide, bytes);
            builder.ptr_add(base, offset)
        };
        let (first, end) = if by_pointer {
            (self.objects[1], element(&mut self.builder, self.objects[1], length))
        } else {
            let narrow = self.builder.resize(id, Type::I32, true);
            let first = self.builder.binary_with(BinaryOp::Mul, narrow, SHARE / bytes);
            (first, exact(&mut self.builder, first, length))
        };
        let (place, [body, exit]) = (self.declare(first), self.blocks());
        self.builder.jump(body);
        self.enter(body);
        let (now, one, buffer) = (self.read(place), self.builder.int(Type::I32, 1), self.builder.function.params()[1]);
        let (pointer, next, cond) = match by_pointer {
            true => (now, self.builder.ptr_offset(now, bytes), self.pick(&[IntCond::Ne, IntCond::ULt])),
            false => (element(&mut self.builder, buffer, now), exact(&mut self.builder, now, one), IntCond::SLt),
        };
        let (loaded, old) = (self.builder.load(ty, pointer, Memory::aligned(1)), self.read(total));
        let (loaded, old) =
            (self.builder.resize(loaded, total_ty, false), self.builder.binary_with(BinaryOp::Mul, old, 3));
        let (sum, more) = (self.builder.binary(BinaryOp::Add, old, loaded), self.builder.icmp(cond, next, end));
        self.write(total, sum);
        self.write(place, next);
        self.builder.branch(more, body, exit);
        self.enter(exit);
    }

    /// Blocks that jump among each other at random, until their fuel runs out.
    fn tangle(&mut self, depth: u32) {
        let (states, [exit]) = (self.blocks::<3>(), self.blocks());
        let fuel = self.builder.int(Type::I32, 5);
        let fuel = self.declare(fuel);
        for state in states.map(Some).into_iter().chain([None]) {
            let (condition, a, b) = (self.condition(1), self.pick(&states), self.pick(&states));
            self.builder.branch(condition, a, b);
            let Some(state) = state else { break };
            self.enter(state);
            self.statement(depth);
            let (left, [onward]) = (self.read(fuel), self.blocks());
            let left = self.builder.binary_with(BinaryOp::Sub, left, 1);
            self.write(fuel, left);
            let more = self.builder.icmp_with(IntCond::SGt, left, 0);
            self.builder.branch(more, onward, exit);
            self.enter(onward);
        }
        self.enter(exit);
    }
}
