//! Appends instructions to a block in their simplest form, and only if no equal one is at hand.

use rustc_hash::FxHashMap;
use weft_ir::dominators::Dominators;
use weft_ir::{BinaryOp, Block, CastOp, Flags, Function, Inst, IntCond, Op, Span, Type, Value, eval};

use crate::analysis::range::Range;
use crate::analysis::ranges::Ranges;
use crate::context::Context;

pub const WRAP_FLAGS: Flags = Flags::NO_SIGNED_WRAP.union(Flags::NO_UNSIGNED_WRAP);

/// Rules that apply rules stop at this depth, so that a long chain of instructions cannot exhaust the stack.
const DEEPEST_RULE: u32 = 32;

/// A pure instruction that may not exist yet. Operands past `count` mean nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: [Value; 3],
    count: u8,
}

impl Node {
    pub fn new(op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Self {
        let mut args = [Value::default(); 3];
        args[..operands.len()].copy_from_slice(operands);
        Self { op, ty, flags, args, count: operands.len() as u8 }
    }

    pub fn operands(&self) -> &[Value] {
        &self.args[..self.count.into()]
    }
}

/// Every rule gives its result through the editor again, so rules need only know the simplest forms of their operands.
pub struct Editor<'a> {
    pub function: &'a mut Function,
    pub context: Context<'a>,
    pub ranges: Ranges,
    pub block: Block,
    pub span: Span,
    /// Without them, only instructions of one block are shared.
    dominators: Option<&'a Dominators>,
    numbers: FxHashMap<Node, (Value, Block)>,
    /// The rules that are under way.
    depth: u32,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, context: Context<'a>, dominators: Option<&'a Dominators>) -> Self {
        let expected = if dominators.is_some() { function.values.len() / 2 } else { 0 };
        let numbers = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        Self {
            function,
            context,
            ranges: Ranges::default(),
            block: Function::ENTRY,
            span: Span::default(),
            dominators,
            numbers,
            depth: 0,
        }
    }

    /// Appends an instruction that has been taken out of its block, or makes it an alias of what it equals.
    pub fn place(&mut self, value: Value) {
        let inst = &self.function[value];
        self.span = inst.span;
        let equal = match inst.op.is_pure() {
            true => self.pure(Node::new(inst.op, inst.ty, inst.flags, &inst.args), Some(value)),
            false => self.impure(value),
        };
        if equal != value {
            self.function.replace(value, equal);
        }
    }

    /// Appends any instruction, and gives its value.
    pub fn append(&mut self, inst: Inst) -> Value {
        self.span = inst.span;
        if inst.op.is_pure() {
            return self.pure(Node::new(inst.op, inst.ty, inst.flags, &inst.args), None);
        }
        let value = self.function.values.push(inst);
        self.impure(value)
    }

    fn impure(&mut self, value: Value) -> Value {
        self.access(value).unwrap_or_else(|| {
            self.function[self.block].insts.push(value);
            value
        })
    }

    fn pure(&mut self, mut node: Node, existing: Option<Value>) -> Value {
        if let Some(bits) = eval::fold(self.function, node.op, node.ty, node.operands()) {
            return self.int(node.ty, bits);
        }
        self.order_operands(&mut node);
        node.flags |= self.proven_flags(&node);
        let range =
            self.ranges.result(self.function, self.context.facts, node.op, node.ty, node.flags, node.operands());
        if let Some(bits) = range.and_then(|range| range.constant(node.ty)) {
            return self.int(node.ty, bits);
        }
        self.depth += 1;
        let simpler = if self.depth <= DEEPEST_RULE { self.rewrite(node) } else { None };
        self.depth -= 1;
        if let Some(simpler) = simpler {
            return simpler;
        }
        // An instruction that promises more cannot stand in: ranges have been derived from its promises.
        let key = Node { flags: node.flags - WRAP_FLAGS, ..node };
        if let Some(&(equal, home)) = self.numbers.get(&key)
            && (home == self.block || self.dominators.is_some_and(|tree| tree.dominates(home, self.block)))
            && node.flags.contains(self.function[equal].flags)
        {
            return equal;
        }
        let inst = Inst { op: node.op, ty: node.ty, flags: node.flags, args: node.operands().into(), span: self.span };
        let value = match existing {
            Some(value) => {
                self.function[value] = inst;
                value
            }
            None => self.function.values.push(inst),
        };
        self.function[self.block].insts.push(value);
        self.ranges.define(value, range);
        self.numbers.insert(key, (value, self.block));
        value
    }

    /// Puts constants last, and other operands that may swap in one order.
    fn order_operands(&self, node: &mut Node) {
        let [a, b, _] = node.args;
        let rank = |value: Value| (matches!(self.op(value), Op::Const(_) | Op::Lanes(_)), value);
        match node.op {
            Op::Binary(op) if op.is_commutative() && rank(a) > rank(b) => node.args.swap(0, 1),
            Op::Fma if rank(a) > rank(b) => node.args.swap(0, 1),
            Op::ICmp(cond) if rank(a).0 && !rank(b).0 => {
                node.op = Op::ICmp(cond.swapped());
                node.args.swap(0, 1);
            }
            _ => {}
        }
    }

    fn proven_flags(&self, node: &Node) -> Flags {
        let [a, b, _] = node.args;
        match node.op {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)) => {
                Range::wrap_flags(op, node.ty, self.range(a), self.range(b))
            }
            Op::Cast(CastOp::Trunc) if self.range(a).fits(node.ty) => {
                if self.range(a).is_non_negative() {
                    WRAP_FLAGS
                } else {
                    Flags::NO_SIGNED_WRAP
                }
            }
            _ => Flags::empty(),
        }
    }

    fn rewrite(&mut self, node: Node) -> Option<Value> {
        let [a, b, c] = node.args;
        if !matches!(node.op, Op::Select | Op::Insert | Op::Shuffle(_) | Op::Splat)
            && let Some(index) = node.operands().iter().position(|&arg| self.op(arg) == Op::Undef)
        {
            let mut node = node;
            node.args[index] = self.int(self.ty(node.args[index]), 0);
            return Some(self.node(node));
        }
        if node.ty.is_vector()
            && let Some(simpler) = self.across_lanes(node)
        {
            return Some(simpler);
        }
        match node.op {
            Op::Binary(op) if op.is_float() => self.float_binary(op, node),
            Op::Binary(op) => self.global_id(node).or_else(|| self.integer_binary(op, node)),
            Op::Query(..) => self.global_id(node),
            Op::Unary(op) => self.unary(op, a),
            Op::Fma => self.fma(node),
            Op::ICmp(cond) => self.compare(cond, node),
            Op::FCmp(cond) => self.float_compare(cond, node),
            Op::Select => self.choose(a, b, c),
            Op::Cast(op) => self.convert(op, node),
            Op::PtrAdd => self.advance(a, b),
            Op::InSpace(space) => self.in_space(space, node),
            _ => self.move_lanes(node),
        }
    }

    pub fn node(&mut self, node: Node) -> Value {
        self.pure(node, None)
    }

    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.node(Node::new(op, ty, Flags::empty(), args))
    }

    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.function.bits(ty, bits)
    }

    pub fn flagged(&mut self, op: BinaryOp, a: Value, b: Value, flags: Flags) -> Value {
        self.node(Node::new(Op::Binary(op), self.ty(a), flags, &[a, b]))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.flagged(op, a, b, Flags::empty())
    }

    pub fn flagged_with(&mut self, op: BinaryOp, a: Value, bits: u64, flags: Flags) -> Value {
        let b = self.int(self.ty(a), bits);
        self.flagged(op, a, b, flags)
    }

    pub fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        self.flagged_with(op, a, bits, Flags::empty())
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(BinaryOp::Xor, a, u64::MAX)
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.inst(Op::ICmp(cond), Type::BOOL.with_lanes(self.ty(a).lanes), &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.inst(Op::Select, self.ty(a), &[condition, a, b])
    }

    /// A cast, or `a` itself if it has the type already.
    pub fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.inst(Op::Cast(op), to, &[a]) }
    }

    /// Truncates `a`, or widens it with `extension`.
    pub fn resize(&mut self, extension: CastOp, a: Value, to: Type) -> Value {
        self.cast(if to.bits() < self.ty(a).bits() { CastOp::Trunc } else { extension }, a, to)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.inst(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.ty(pointer).as_int(), bytes as u64);
        self.ptr_add(pointer, bytes)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn op(&self, value: Value) -> Op {
        self.function[value].op
    }

    pub fn flags(&self, value: Value) -> Flags {
        self.function[value].flags
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        self.function.as_const(value)
    }

    pub fn range(&self, value: Value) -> Range {
        self.ranges.of(self.function, value)
    }

    /// The first operands of `value`, if its operation is `op`.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self.function[value];
        if inst.op == op { inst.args.first_chunk().copied() } else { None }
    }

    pub fn as_binary(&self, value: Value, op: BinaryOp) -> Option<[Value; 2]> {
        self.operands(value, Op::Binary(op))
    }

    /// The first operand and the constant second one.
    pub fn as_binary_with(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        let [a, b] = self.as_binary(value, op)?;
        Some((a, self.constant(b)?))
    }

    /// The operand of a commutative operation whose other one is `known`.
    pub fn partner(&self, value: Value, op: BinaryOp, known: Value) -> Option<Value> {
        let [a, b] = self.as_binary(value, op)?;
        (a == known).then_some(b).or((b == known).then_some(a))
    }

    pub fn as_cast(&self, value: Value, op: CastOp) -> Option<Value> {
        self.operands(value, Op::Cast(op)).map(|[a]| a)
    }

    pub fn as_extension(&self, value: Value) -> Option<(CastOp, Value)> {
        [CastOp::ZExt, CastOp::SExt].into_iter().find_map(|op| Some((op, self.as_cast(value, op)?)))
    }

    pub fn as_not(&self, value: Value) -> Option<Value> {
        self.as_binary_with(value, BinaryOp::Xor).filter(|&(_, bits)| bits == self.ty(value).ones()).map(|(a, _)| a)
    }

    /// A value as another plus a constant, and the wrap flags of that sum.
    pub fn as_offset(&self, value: Value) -> (Value, i64, Flags) {
        match self.as_binary_with(value, BinaryOp::Add) {
            Some((base, bits)) => (base, self.ty(value).signed(bits), self.flags(value)),
            None => (value, 0, WRAP_FLAGS),
        }
    }

    /// A product with a constant, or a left shift by one, as the other operand and the factor.
    pub fn as_scaled(&self, value: Value) -> Option<(Value, i64)> {
        scaled(self.function, value)
    }
}

/// See [`Editor::as_scaled`].
pub fn scaled(function: &Function, value: Value) -> Option<(Value, i64)> {
    let inst = &function[value];
    let bits = function.as_const(*inst.args.get(1)?)?;
    match inst.op {
        Op::Binary(BinaryOp::Mul) => Some((inst.args[0], inst.ty.signed(bits))),
        Op::Binary(BinaryOp::Shl) if bits < u64::from(inst.ty.bits() - 1) => Some((inst.args[0], 1 << bits)),
        _ => None,
    }
}
