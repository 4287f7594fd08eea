//! Random, well-defined IR, biased towards the shapes that rules and passes look for.

use fastrand::Rng;
use strum::IntoEnumIterator;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{
    AtomicOp, BinaryOp, Block, Builder, CastOp, Flags, FloatCond, FuncId, Function, Global, GlobalId, Inlining,
    IntCond, Kernel, KernelParam, Linkage, Memory, Module, Op, Ordering, ParamKind, Query, Scope, Space, Sync, Type,
    UnaryOp, Value,
};

/// The bytes of each buffer that belong to one work-item.
pub const SHARE: i64 = 128;
pub const SLOT_SIZE: i64 = 32;
const INTEGERS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64];
const GENERIC: Type = Type::ptr(Space::Generic);
const HELPER_PARAMS: [Type; 5] = [GENERIC, GENERIC, Type::I32, Type::I64, Type::ptr(Space::Constant)];

/// A module whose kernel takes two buffers, an `i32`, an `i64`, and a struct by value.
pub fn module(seed: u64) -> Module {
    let (mut rng, mut module) = (Rng::with_seed(seed), Module::default());
    module.globals.push(Global {
        name: "table".into(),
        linkage: Linkage::Internal,
        space: Space::Constant,
        size: 2 * SLOT_SIZE as u64,
        align: 8,
        data: (0..SLOT_SIZE + 8).map(|_| rng.u8(..)).collect(),
        relocations: Vec::new(),
    });
    for index in 0..rng.usize(0..4) {
        let mut helper = Function::new(format!("helper{index}"), Linkage::Internal, &HELPER_PARAMS, &[Type::I32]);
        Generator::fill(&mut helper, &mut rng, index);
        helper.inlining = if rng.bool() { Inlining::Never } else { Inlining::Free };
        module.functions.push(helper);
    }
    let kinds = [Space::Global; 2]
        .map(ParamKind::Pointer)
        .into_iter()
        .chain([Type::I32, Type::I64].map(ParamKind::Scalar))
        .chain([ParamKind::Bytes { size: SLOT_SIZE as u32, align: 8 }]);
    let param = |kind| KernelParam { name: "p".into(), type_name: "t".into(), qualifiers: Default::default(), kind };
    let params: Vec<KernelParam> = kinds.map(param).collect();
    let types: Vec<Type> = params.iter().map(|param| param.kind.ty()).collect();
    let mut body = Function::new("k", Linkage::Export, &types, &[]);
    Generator::fill(&mut body, &mut rng, module.functions.len());
    let function = module.functions.push(body);
    module.kernels.push(Kernel { name: "k".into(), function, params, attributes: Default::default() });
    module
}

struct Generator<'a> {
    builder: Builder<'a>,
    rng: &'a mut Rng,
    variables: Variables,
    assignable: Vec<(Variable, Type)>,
    counters: Vec<Variable>,
    /// Values of the current block, to use again.
    recent: Vec<Value>,
    /// Each has at least `SLOT_SIZE` bytes.
    objects: Vec<Value>,
    cursor: Variable,
    table: Value,
    exits: Vec<Block>,
    helpers: usize,
}

impl<'a> Generator<'a> {
    fn fill(function: &'a mut Function, rng: &'a mut Rng, helpers: usize) {
        let (params, is_kernel) = (function.params().to_vec(), function.returns.is_empty());
        let mut variables = Variables::default();
        let cursor = variables.declare(function.undef(GENERIC));
        let mut builder = Builder::new(function, Function::ENTRY);
        let table = if rng.bool() { params[4] } else { builder.global(GlobalId::default(), Space::Constant) };
        let (assignable, counters, recent, objects, exits) = Default::default();
        let mut this =
            Self { builder, rng, variables, assignable, counters, recent, objects, cursor, table, exits, helpers };
        let id = this.builder.query(Query::GlobalId, 0);
        let own = this.builder.binary_with(BinaryOp::Mul, id, if is_kernel { SHARE } else { 0 });
        this.objects = params[..2].iter().map(|&buffer| this.builder.ptr_add(buffer, own)).collect();
        for _ in 0..2 {
            let slot = this.builder.function.add_slot("", SLOT_SIZE as u64, 8);
            let address = this.builder.function.slot_address(slot);
            this.builder.copy_memory(address, this.rng.bool().then_some(this.objects[0]), SLOT_SIZE as u64, 4);
            this.objects.push(address);
        }
        this.move_cursor();
        this.recent = vec![id, params[2], params[3]];
        for ty in INTEGERS {
            let source = this.recent[this.rng.usize(0..3)];
            let first = this.builder.resize(source, ty, this.rng.bool());
            let variable = this.declare(first);
            this.assignable.push((variable, ty));
        }
        this.statements(if is_kernel { 3 } else { 1 });
        let result = this.integer(Type::I32, 2);
        if !is_kernel {
            this.builder.ret(&[result]);
        } else {
            for (index, (variable, _)) in (8..).zip(this.assignable.clone()) {
                let (value, pointer) = (this.read(variable), this.builder.ptr_offset(this.objects[0], 8 * index));
                this.builder.store(pointer, value, Memory::aligned(1));
            }
            this.builder.ret(&[]);
        }
        this.variables.finish(this.builder.function);
    }

    fn is_kernel(&self) -> bool {
        self.builder.function.returns.is_empty()
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn any<T: IntoEnumIterator + Copy>(&mut self, wanted: impl Fn(&T) -> bool) -> T {
        self.pick(&T::iter().filter(wanted).collect::<Vec<_>>())
    }

    fn declare(&mut self, first: Value) -> Variable {
        let variable = self.variables.declare(self.builder.function.undef(self.builder.ty(first)));
        self.write(variable, first);
        variable
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(self.builder.function, self.builder.block, variable)
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.variables.write(self.builder.block, variable, value);
    }

    fn enter(&mut self, block: Block) {
        self.builder.block = block;
        self.recent.clear();
    }

    fn blocks<const N: usize>(&mut self) -> [Block; N] {
        [(); N].map(|()| self.builder.function.add_block())
    }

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

    fn leaf(&mut self, ty: Type) -> Value {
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

    fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let value = if depth == 0 { self.leaf(ty) } else { self.operation(ty, depth - 1) };
        self.recent.push(value);
        value
    }

    fn operand(&mut self, ty: Type, depth: u32) -> Value {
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

    fn condition(&mut self, depth: u32) -> Value {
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

    fn object(&mut self) -> Value {
        self.objects[self.rng.usize(..self.objects.len())]
    }

    fn move_cursor(&mut self) {
        let object = self.object();
        let generic = self.builder.cast(CastOp::Space, object, GENERIC);
        self.write(self.cursor, generic);
    }

    fn base(&mut self) -> Value {
        match self.rng.u32(0..24) {
            0 => self.read(self.cursor),
            1 => {
                let condition = self.condition(0);
                self.builder.select(condition, self.objects[2], self.objects[3])
            }
            _ => self.object(),
        }
    }

    fn address(&mut self, base: Value, ty: Type, depth: u32) -> Value {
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

    fn statements(&mut self, depth: u32) {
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
                    self.builder.call(FuncId::from_u32(self.rng.u32(..self.helpers as u32)), &args, &[Type::I32])[0];
                let result = self.builder.resize(result, ty, true);
                self.write(variable, result);
            }
            4 if self.rng.bool() => self.move_cursor(),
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
            self.builder.jump(weft_ir::Edge::new(test, &[value]));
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
