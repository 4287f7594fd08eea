//! Expressions.

use smallvec::{SmallVec, smallvec};
use weft_ir::{self as ir, Args, BinaryOp, CastOp, Flags, Op, UnaryOp, Value};

use super::Lowerer;
use super::places::{Address, Place};
use crate::stack;
use crate::tree::{Ex, Kind};
use crate::types::{Scalar, Type};

/// Whether `e` reads the target of its assignment, and does nothing else.
fn is_target(e: Ex) -> bool {
    match e.kind {
        Kind::Convert(inner) => matches!(inner.kind, Kind::Target),
        kind => matches!(kind, Kind::Target),
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The lanes of `e`. A struct or a `void` expression is evaluated, and has none.
    pub(super) fn values(&mut self, e: Ex<'a>) -> Args {
        match e.kind {
            Kind::Literal(bits) => {
                e.ty.lane()
                    .map_or_else(Args::new, |lane| smallvec![self.b.function.bits(lane, bits); e.ty.lanes().into()])
            }
            _ if e.ty.is_aggregate() => {
                self.place(e);
                Args::new()
            }
            _ => stack::deeper(|| self.compute(e)),
        }
    }

    pub(super) fn scalar(&mut self, e: Ex<'a>) -> Value {
        self.values(e)[0]
    }

    fn compute(&mut self, e: Ex<'a>) -> Args {
        match e.kind {
            Kind::Variable(variable) if let (Some(known), Some(lane)) = (variable.known.get(), e.ty.lane()) => {
                known.iter().map(|&bits| self.b.function.bits(lane, bits)).collect()
            }
            Kind::Variable(_) | Kind::Compound(..) | Kind::Target | Kind::Deref(_) | Kind::Element(..) => self.load(e),
            Kind::Member(..) | Kind::Swizzle(..) | Kind::Lane(..) => self.load(e),
            Kind::Literal(_) | Kind::String(_) | Kind::Callee(..) => Args::new(),
            Kind::Address(object) => {
                let address = self.mere_address(object);
                smallvec![self.pointer(address)]
            }
            Kind::Convert(_) if e.ty == Type::BOOL => smallvec![self.condition(e)],
            Kind::Convert(inner) => {
                let values = self.values(inner);
                self.convert(&values, inner.ty, e.ty)
            }
            Kind::Reinterpret(inner) => {
                let values = self.values(inner);
                self.reinterpret(&values, e.ty)
            }
            Kind::Compose(parts) => parts.iter().flat_map(|part| self.values(part)).collect(),
            Kind::Negate(inner) if e.ty.has_floats() => self.lanewise(Op::Unary(UnaryOp::FNeg), e, &[inner]),
            Kind::Negate(inner) => {
                let (zeros, values) = (self.zeros(e.ty), self.values(inner));
                self.apply(Op::Binary(BinaryOp::Sub), e, &[zeros, values])
            }
            Kind::Binary(op, a, b) => {
                let operands = self.operands(a, b);
                self.apply(Op::Binary(op), e, &operands)
            }
            Kind::Op(op, args) => self.lanewise(op, e, args),
            Kind::Compare(cond, a, b) if e.ty.is_vector() => {
                let ([left, right], mask) = (self.operands(a, b), e.ty.lane().unwrap_or(ir::Type::I32));
                self.at(e.loc);
                let lane = |(left, right)| {
                    let holds = self.compare(cond, a.ty, left, right);
                    self.b.cast(CastOp::SExt, holds, mask)
                };
                left.into_iter().zip(right).map(lane).collect()
            }
            Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..) => {
                let holds = self.condition(e);
                smallvec![self.b.cast(CastOp::ZExt, holds, ir::Type::I32)]
            }
            Kind::Offset(pointer, steps, size) => {
                let [pointer, steps] = self.operands(pointer, steps);
                self.at(e.loc);
                smallvec![self.offset(pointer[0], steps[0], size)]
            }
            Kind::Conditional(condition, a, b) => self.conditional([condition, a, b], None),
            Kind::Select(mask, a, b) => {
                let (mask, a, b) = (self.values(mask), self.values(a), self.values(b));
                let lane = |lane: usize| {
                    let first = self.is_negative(mask[lane]);
                    self.b.select(first, a[lane], b[lane])
                };
                (0..mask.len()).map(lane).collect()
            }
            Kind::Expect(inner, _) => self.values(inner),
            Kind::Comma(first, second) => {
                self.values(first);
                self.values(second)
            }
            Kind::Assign(target, value) => {
                // C leaves the order open. Programs that depend on it have met Clang's.
                let (values, place) = (self.values(value), self.place(target));
                self.at(e.loc);
                self.write(&place, target.ty, &values);
                values
            }
            Kind::Update(target, value, gives_old) => self.update(e, target, value, gives_old),
            Kind::Block(function) => smallvec![self.block_literal(function)],
            Kind::KernelName(block) => {
                let name = self.unit.block_kernel(block);
                smallvec![self.b.global(name, ir::Space::Constant)]
            }
            Kind::Call(function, args) => self.call(e, function, args, None),
            Kind::CallEach(function, args, lanes) => self.call_each(e, function, args, lanes),
            Kind::Words(values) => smallvec![self.words(values)],
            Kind::Statements(statements, last) => {
                self.statements(statements);
                last.map(|last| self.values(last)).unwrap_or_default()
            }
        }
    }

    /// Evaluates a struct that is not an lvalue, and tells where it lies.
    pub(super) fn aggregate(&mut self, e: Ex<'a>) -> Address {
        match e.kind {
            Kind::Convert(inner) => self.address(inner),
            Kind::Comma(first, second) => {
                self.values(first);
                self.address(second)
            }
            Kind::Statements(statements, Some(last)) => {
                self.statements(statements);
                self.address(last)
            }
            Kind::Assign(target, value) => {
                let (source, target) = (self.address(value), self.address(target));
                self.at(e.loc);
                self.copy(target, Some(source), e.ty);
                target
            }
            Kind::Conditional(condition, a, b) => {
                let result = self.temporary(e.ty);
                self.conditional([condition, a, b], Some(&Place::Memory(result)));
                result
            }
            Kind::Call(function, args) => {
                let result = self.temporary(e.ty);
                self.call(e, function, args, Some(result));
                result
            }
            _ => unreachable!("no other expression gives a struct"),
        }
    }

    fn load(&mut self, e: Ex<'a>) -> Args {
        let place = self.place(e);
        if !matches!(e.kind, Kind::Variable(_)) || matches!(place, Place::Memory(_)) {
            self.at(e.loc);
        }
        self.read(&place, e.ty)
    }

    fn update(&mut self, e: Ex<'a>, target: Ex<'a>, value: Ex<'a>, gives_old: bool) -> Args {
        let place = self.place(target);
        self.at(e.loc);
        let old = gives_old.then(|| self.read(&place, target.ty));
        self.targets.push(old.as_deref().map_or_else(|| place.clone(), Place::of_values));
        let new = self.values(value);
        self.targets.pop();
        self.at(e.loc);
        self.write(&place, target.ty, &new);
        old.unwrap_or(new)
    }

    /// In `x += f()`, the call may change `x`, and must not come between reading and writing it.
    fn operands(&mut self, a: Ex<'a>, b: Ex<'a>) -> [Args; 2] {
        if is_target(a) {
            let second = self.values(b);
            return [self.values(a), second];
        }
        [self.values(a), self.values(b)]
    }

    fn lanewise(&mut self, op: Op, e: Ex<'a>, args: &[Ex<'a>]) -> Args {
        let operands: SmallVec<[Args; 3]> = args.iter().map(|arg| self.values(arg)).collect();
        self.apply(op, e, &operands)
    }

    fn apply(&mut self, op: Op, e: Ex<'a>, operands: &[Args]) -> Args {
        // A left shift is not among these: OpenCL C defines its result for every operand.
        let flags = match (op, e.ty) {
            (Op::Binary(BinaryOp::FDiv), _) if self.unit.divides_loosely => self.unit.float_flags | Flags::LOOSE,
            (Op::Binary(_) | Op::Unary(_) | Op::MulAdd, ty) if ty.has_floats() => self.unit.float_flags,
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), Type::Scalar(Scalar::Int | Scalar::Long))
                if !matches!(e.kind, Kind::Op(..)) =>
            {
                Flags::NO_SIGNED_WRAP
            }
            _ => Flags::empty(),
        };
        self.at(e.loc);
        let ty = e.ty.lane().unwrap_or(ir::Type::VOID);
        let lane = |lane: usize| {
            let args: Args = operands.iter().map(|operand| operand[lane]).collect();
            self.b.flagged(op, ty, &args, flags)
        };
        let mut results: Args = (0..e.ty.lanes().into()).map(lane).collect();
        results.truncate(if ty.is_void() { 0 } else { results.len() });
        results
    }

    /// `pointer` moved by `steps` of `size` bytes.
    pub(super) fn offset(&mut self, pointer: Value, steps: Value, size: i64) -> Value {
        let bytes = match self.b.int(ir::Type::I64, size) {
            _ if size == 1 => steps,
            size => self.b.flagged(Op::Binary(BinaryOp::Mul), ir::Type::I64, &[steps, size], Flags::NO_SIGNED_WRAP),
        };
        self.b.ptr_add(pointer, bytes)
    }
}
