//! Values and addresses.

use weft_ir::{BinaryOp, CastOp, Flags, FloatCond, IntCond, Memory, Op, Type, UnaryOp, Value};

use super::{GENERIC, Generator, INTEGERS, SLOT_SIZE};

impl Generator<'_> {
    fn constant(&mut self, ty: Type) -> Value {
        let (bit, small, random) = (1i64 << self.rng.u32(..ty.bits()), self.rng.i64(-2..9), self.rng.i64(..));
        let width = i64::from(ty.bits());
        let bits = self.pick(&[
            small,
            small,
            small,
            small,
            bit,
            bit.wrapping_sub(1),
            bit.wrapping_neg(),
            width - small,
            random,
        ]);
        self.builder.int(ty, bits)
    }

    pub(super) fn leaf(&mut self, ty: Type) -> Value {
        let same: Vec<Value> =
            self.recent.iter().rev().copied().filter(|&v| self.builder.ty(v) == ty).take(4).collect();
        match self.rng.u32(0..8) {
            0..4 if !same.is_empty() => self.pick(&same),
            4 if !self.counters.is_empty() => {
                let counter = self.pick(&self.counters.clone());
                let value = self.read(counter);
                self.builder.resize(value, ty, true)
            }
            5 => self.constant(ty),
            _ => {
                let fitting: Vec<_> = self.assignable.iter().copied().filter(|&(_, own)| own == ty).collect();
                let (variable, _) = self.pick(&fitting);
                self.read(variable)
            }
        }
    }

    pub(super) fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let value = if depth == 0 { self.leaf(ty) } else { self.operation(ty, depth - 1) };
        self.recent.push(value);
        value
    }

    pub(super) fn operand(&mut self, ty: Type, depth: u32) -> Value {
        match self.rng.u32(0..5) {
            0 | 1 => self.constant(ty),
            2 => self.leaf(ty),
            _ => self.integer(ty, depth),
        }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Value {
        use BinaryOp::*;
        match self.rng.u32(0..20) {
            0..10 => {
                let rare = self.any(|op: &BinaryOp| !op.is_float());
                let op = self.pick(&[Add, Add, Sub, Mul, And, Or, Xor, Shl, LShr, rare, rare, rare, rare]);
                let (a, b) = (self.integer(ty, depth), self.operand(ty, depth));
                if self.rng.u32(0..6) == 0 { self.builder.binary(op, b, a) } else { self.builder.binary(op, a, b) }
            }
            10..13 => {
                let from = self.pick(&INTEGERS);
                let value = if self.rng.u32(0..4) == 0 { self.condition(depth) } else { self.integer(from, depth) };
                self.builder.resize(value, ty, self.rng.bool())
            }
            13 | 14 => {
                let (condition, a, b) = (self.condition(depth), self.operand(ty, 0), self.operand(ty, depth));
                self.builder.select(condition, a, b)
            }
            15 => {
                let (op, a) = (self.any(|op: &UnaryOp| !op.is_float()), self.integer(ty, depth));
                self.builder.unary(op, a)
            }
            16 => {
                // Operands this small cannot wrap.
                let [a, b] = [(); 2].map(|()| {
                    let wide = self.operand(ty, depth);
                    self.builder.binary_with(AShr, wide, i64::from(ty.bits() / 2 + 1))
                });
                let op = self.pick(&[Add, Sub, Mul]);
                self.builder.flagged(Op::Binary(op), ty, &[a, b], Flags::NO_SIGNED_WRAP)
            }
            18 if self.rng.bool() => {
                let value = self.promoted(depth + 1);
                self.builder.resize(value, ty, true)
            }
            17 if ty == Type::I32 => {
                let float = self.float(Type::F32, depth + 1);
                let (bits, zero) = (self.builder.cast(CastOp::Bitcast, float, ty), self.builder.int(ty, 0));
                let is_number = self.builder.fcmp(FloatCond::Ord, float, float);
                self.builder.select(is_number, bits, zero)
            }
            _ => {
                let base = if self.rng.u32(0..6) == 0 { self.table } else { self.base() };
                let pointer = self.address(base, ty, depth);
                self.builder.load(ty, pointer, Memory::aligned(1))
            }
        }
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        use BinaryOp::*;
        match if depth == 0 { self.rng.u32(0..2) } else { self.rng.u32(0..9) } {
            0 => {
                let number = self.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 3.0, 0.1, 1e-40, 2f64.powi(127), f64::INFINITY]);
                self.builder.float(ty, number)
            }
            1 => {
                let (from, op) = (self.pick(&INTEGERS), self.pick(&[CastOp::SignedToFloat, CastOp::UnsignedToFloat]));
                let integer = self.integer(from, depth.min(1));
                self.builder.cast(op, integer, ty)
            }
            2 | 3 => {
                let other = self.float(if ty == Type::F32 { Type::F64 } else { Type::F32 }, depth - 1);
                self.builder.cast(CastOp::FloatToFloat, other, ty)
            }
            4 => {
                let op = self.any(|op: &UnaryOp| (UnaryOp::FNeg..=UnaryOp::Rint).contains(op));
                let a = self.float(ty, depth - 1);
                self.builder.unary(op, a)
            }
            5 => {
                let args = [(); 3].map(|()| self.float(ty, depth - 1));
                self.builder.inst(Op::MulAdd, ty, &args)
            }
            _ => {
                let (op, [a, b]) =
                    (self.pick(&[FAdd, FSub, FMul, FDiv, FMin, FMax]), [(); 2].map(|()| self.float(ty, depth - 1)));
                self.builder.binary(op, a, b)
            }
        }
    }

    pub(super) fn condition(&mut self, depth: u32) -> Value {
        let ty = self.pick(&INTEGERS);
        let earlier = self.recent.iter().rev().copied().find(|&value| self.builder.ty(value).is_bool());
        let condition = match (self.rng.u32(0..12), earlier) {
            (0, Some(earlier)) => earlier,
            (1, Some(earlier)) => self.builder.not(earlier),
            (2 | 3, _) if depth > 0 => {
                let op = self.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]);
                let [a, b] = [(); 2].map(|()| self.condition(depth - 1));
                self.builder.binary(op, a, b)
            }
            (4, _) => {
                let ty = self.pick(&[Type::F32, Type::F64]);
                let (cond, [a, b]) = (self.any(|_: &FloatCond| true), [(); 2].map(|()| self.float(ty, depth)));
                self.builder.fcmp(cond, a, b)
            }
            _ => {
                let (cond, a, b) = (self.any(|_: &IntCond| true), self.integer(ty, depth), self.operand(ty, 0));
                self.builder.icmp(cond, a, b)
            }
        };
        self.recent.push(condition);
        condition
    }

    pub(super) fn object(&mut self) -> Value {
        self.objects[self.rng.usize(..self.objects.len())]
    }

    pub(super) fn move_cursor(&mut self) {
        let object = self.object();
        let generic = self.builder.cast(CastOp::Space, object, GENERIC);
        self.write(self.cursor, generic);
    }

    pub(super) fn base(&mut self) -> Value {
        match self.rng.u32(0..24) {
            0 => self.read(self.cursor),
            1 => {
                let condition = self.condition(0);
                self.builder.select(condition, self.objects[2], self.objects[3])
            }
            _ => self.object(),
        }
    }

    pub(super) fn address(&mut self, base: Value, ty: Type, depth: u32) -> Value {
        let bytes = i64::from(ty.bytes());
        if self.rng.u32(0..4) != 0 {
            let step = if self.rng.u32(0..8) == 0 { 1 } else { bytes };
            return self.builder.ptr_offset(base, step * self.rng.i64(0..3));
        }
        if let Some(&counter) = self.counters.last()
            && self.objects[..2].contains(&base)
            && self.is_kernel()
            && self.rng.bool()
        {
            // Counters stay between -16 and 16.
            let now = self.read(counter);
            let index = self.builder.binary_with(BinaryOp::Add, now, 16);
            let wide = self.builder.resize(index, Type::I64, true);
            let offset = self.builder.binary_with(BinaryOp::Mul, wide, bytes.min(3));
            return self.builder.ptr_add(base, offset);
        }
        // The index is small, but is reached through a sum that may wrap.
        let (any, detour) = (self.integer(Type::I32, depth), self.operand(Type::I32, 0));
        let bounded = self.builder.binary_with(BinaryOp::And, any, SLOT_SIZE / bytes / 2 - 1);
        let away = self.builder.binary(BinaryOp::Add, bounded, detour);
        let moved = self.builder.binary_with(BinaryOp::Add, away, self.rng.i64(0..3));
        let index = self.builder.binary(BinaryOp::Sub, moved, detour);
        let index = self.pick(&[bounded, index]);
        let wide = self.builder.resize(index, Type::I64, self.rng.bool());
        let offset = self.builder.binary_with(BinaryOp::Mul, wide, bytes);
        self.builder.ptr_add(base, offset)
    }

    /// Arithmetic on widened bytes and shorts, as C's promotions make it.
    fn promoted(&mut self, depth: u32) -> Value {
        use BinaryOp::*;
        if depth == 0 {
            let ty = self.pick(&[Type::I8, Type::I8, Type::I16]);
            let pointer = self.address(self.objects[1], ty, 0);
            let narrow = self.builder.load(ty, pointer, Memory::aligned(1));
            return self.builder.resize(narrow, Type::I32, self.rng.u32(0..4) == 0);
        }
        let a = self.promoted(depth - 1);
        let b =
            if self.rng.bool() { self.promoted(depth / 2) } else { self.builder.int(Type::I32, self.rng.i64(-1..12)) };
        if self.rng.u32(0..6) == 0 {
            let (cond, other) = (self.any(|_: &IntCond| true), self.promoted(0));
            let condition = self.builder.icmp(cond, a, b);
            return self.builder.select(condition, other, a);
        }
        let op = self.pick(&[Add, Add, Sub, Mul, And, Xor, Shl, LShr, AShr, SDiv, URem, SMin, SMax, UMin]);
        self.builder.binary(op, a, b)
    }
}
