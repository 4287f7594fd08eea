//! Appends instructions to a function.

use crate::{
    Args, BinaryOp, Block, CastOp, Edge, Flags, FloatCond, FuncId, Function, GlobalId, Inst, IntCond, Memory, Op,
    Query, Scalar, Space, Span, Terminator, Type, UnaryOp, Value, eval,
};

/// A place at the end of a block, and the span that new instructions get.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub span: Span,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, span: Span::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// Appends any instruction. Arithmetic on constants gives a constant instead.
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.flagged(op, ty, args, Flags::empty())
    }

    pub fn flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        match eval::fold(self.function, op, ty, args) {
            Some(bits) => self.function.bits(ty, bits),
            None => self.function.append(self.block, Inst { flags, span: self.span, ..Inst::new(op, ty, args) }),
        }
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.bits(ty, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.function.bits(Type::BOOL, value.into())
    }

    /// `value` rounded to the float type `ty`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.function.bits(ty, eval::from_f64(ty, value))
    }

    pub fn global(&mut self, global: GlobalId, space: Space) -> Value {
        self.function.constant(Op::Global(global), Type::ptr(space))
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.inst(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.inst(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// An integer operation whose second operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// Flips every bit of an integer or condition.
    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(BinaryOp::Xor, a, -1)
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.inst(Op::ICmp(cond), Type { scalar: Scalar::Bool, ..self.ty(a) }, &[a, b])
    }

    pub fn icmp_with(&mut self, cond: IntCond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(cond, a, b)
    }

    pub fn fcmp(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        self.inst(Op::FCmp(cond), Type { scalar: Scalar::Bool, ..self.ty(a) }, &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match self.function.as_const(condition) {
            Some(0) => b,
            Some(_) => a,
            None => self.inst(Op::Select, self.ty(a), &[condition, a, b]),
        }
    }

    /// A cast, or `a` itself if it has the type already.
    pub fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.inst(Op::Cast(op), to, &[a]) }
    }

    /// Truncates or extends an integer or condition.
    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(if to.bits() < self.ty(a).bits() { CastOp::Trunc } else { extend }, a, to)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        match self.function.as_const(bytes) {
            Some(0) => pointer,
            _ => self.inst(Op::PtrAdd, self.ty(pointer), &[pointer, bytes]),
        }
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(Type::I64.with_lanes(self.ty(pointer).lanes), bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, memory: Memory) -> Value {
        self.inst(Op::Load(memory), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, memory: Memory) -> Value {
        self.inst(Op::Store(memory), Type::VOID, &[pointer, value])
    }

    pub fn query(&mut self, query: Query, dim: u8) -> Value {
        self.inst(Op::Query(query, dim), Type::I64, &[])
    }

    /// Calls a function whose results have the types `returns`, and gives them.
    pub fn call(&mut self, callee: FuncId, args: &[Value], returns: &[Type]) -> Args {
        let call = self.inst(Op::Call(callee), Type::VOID, args);
        (0..).zip(returns).map(|(index, &ty)| self.inst(Op::Result(index), ty, &[call])).collect()
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function[self.block];
        (block.terminator, block.span) = (terminator, self.span);
    }

    pub fn jump(&mut self, to: impl Into<Edge>) {
        self.terminate(Terminator::Jump(to.into()));
    }

    pub fn branch(&mut self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [then.into(), otherwise.into()]));
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.terminate(Terminator::Return(Args::from_slice(values)));
    }

    /// Ends the block with a search for `value` among distinct `cases`, whose blocks take no arguments.
    pub fn switch(&mut self, value: Value, cases: &mut [(u64, Block)], default: Block) {
        /// A chain this short is quicker than a search, and keeps each case under one condition.
        const CHAIN: usize = 8;
        cases.sort_unstable();
        if cases.len() > CHAIN {
            let (low, high) = cases.split_at_mut(cases.len() / 2);
            let below = self.icmp_with(IntCond::ULt, value, high[0].0 as i64);
            let blocks = [self.function.add_block(), self.function.add_block()];
            self.branch(below, blocks[0], blocks[1]);
            for (half, block) in [low, high].into_iter().zip(blocks) {
                self.block = block;
                self.switch(value, half, default);
            }
            return;
        }
        for &(case, block) in &*cases {
            let (matches, next) = (self.icmp_with(IntCond::Eq, value, case as i64), self.function.add_block());
            self.branch(matches, block, next);
            self.block = next;
        }
        self.jump(default);
    }

    /// Runs `body` with each `i64` from 0 up to a `count` of at least 1, and goes on after the loop.
    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let (head, after) = (self.function.add_block(), self.function.add_block());
        let (index, zero, one) =
            (self.function.add_param(head, Type::I64), self.int(Type::I64, 0), self.int(Type::I64, 1));
        self.jump(Edge::new(head, &[zero]));
        self.block = head;
        body(self, index);
        let exact = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        let next = self.flagged(Op::Binary(BinaryOp::Add), Type::I64, &[index, one], exact);
        let more = self.icmp(IntCond::SLt, next, count);
        self.branch(more, Edge::new(head, &[next]), after);
        self.block = after;
    }

    /// Copies `size` bytes from `source`, or zeros if there is none, in words that suit `align`.
    pub fn copy_memory(&mut self, target: Value, source: Option<Value>, size: u64, align: u32) {
        /// Copies of more words than this are loops.
        const STRAIGHT: u64 = 16;
        let word = 1 << (size | u64::from(align) | 8).trailing_zeros();
        let (ty, memory) = (Type::int(word * 8), Memory::aligned(word as u16));
        let copy_word = |builder: &mut Self, index: Value| {
            let offset = builder.binary_with(BinaryOp::Mul, index, word.into());
            let value = match source {
                Some(source) => {
                    let from = builder.ptr_add(source, offset);
                    builder.load(ty, from, memory)
                }
                None => builder.int(ty, 0),
            };
            let to = builder.ptr_add(target, offset);
            builder.store(to, value, memory);
        };
        let words = size / u64::from(word);
        if words > STRAIGHT {
            let count = self.int(Type::I64, words as i64);
            return self.repeat(count, copy_word);
        }
        for index in 0..words {
            let index = self.int(Type::I64, index as i64);
            copy_word(self, index);
        }
    }
}
