//! Follows uninitialised bits through arithmetic.

use weft_ir::cfg::reverse_postorder;
use weft_ir::{BinaryOp, Builder, CastOp, EntitySet, Function, Inst, IntCond, Op, Type, UnaryOp, Value};

/// What is known about a value that may be uninitialised.
#[derive(Clone, Copy)]
pub struct Unset {
    /// The bits that are, as a value of [`bits_type`].
    pub bits: Value,
    /// The [`crate::sites::Subject`] of the access that read them.
    pub origin: Value,
}

pub fn bits_type(ty: Type) -> Type {
    if ty.is_bool() { ty } else { ty.as_int() }
}

impl Unset {
    /// That of a value of type `ty` that is initialised.
    pub fn none(function: &mut Function, ty: Type) -> Self {
        Self { bits: function.bits(bits_type(ty), 0), origin: function.bits(Type::I64, 0) }
    }

    /// Whether any bit is uninitialised.
    pub fn any(self, build: &mut Builder) -> Value {
        if build.ty(self.bits).is_bool() { self.bits } else { build.icmp_with(IntCond::Ne, self.bits, 0) }
    }

    /// That of a value of type `ty`, all of which depends on all of this one.
    pub fn smeared(self, build: &mut Builder, ty: Type) -> Self {
        let any = self.any(build);
        Self { bits: build.cast(CastOp::SExt, any, bits_type(ty)), ..self }
    }

    /// That of a value with the uninitialised bits of both.
    pub fn or(self, build: &mut Builder, other: Self) -> Self {
        let first = self.any(build);
        Self {
            bits: build.binary(BinaryOp::Or, self.bits, other.bits),
            origin: build.select(first, self.origin, other.origin),
        }
    }
}

/// The values that may be uninitialised, given that the parameters may be unless it `is_kernel`.
pub fn suspects(function: &Function, is_kernel: bool) -> EntitySet<Value> {
    let (mut suspects, blocks) = (EntitySet::new(), reverse_postorder(function));
    suspects.extend(function.params().iter().copied().filter(|_| !is_kernel));
    loop {
        let mut has_grown = false;
        for &block in &blocks {
            for &value in &function[block].insts {
                let is_source = matches!(function[value].op, Op::Load(_) | Op::Atomic(..) | Op::Call(_));
                if is_source || function[value].args.iter().any(|&arg| suspects.contains(arg)) {
                    suspects.insert(value);
                }
            }
            for edge in function[block].terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
                    has_grown |= suspects.contains(arg) && suspects.insert(param);
                }
            }
        }
        if !has_grown {
            return suspects;
        }
    }
}

/// What follows for a value of type `ty` that depends on all of `operands`.
pub fn of_all(build: &mut Builder, ty: Type, operands: &[Option<Unset>]) -> Option<Unset> {
    let any: Vec<_> = operands.iter().flatten().map(|unset| unset.smeared(build, Type::BOOL)).collect();
    Some(any.into_iter().reduce(|all, next| all.or(build, next))?.smeared(build, ty))
}

/// What follows for the result of a pure instruction.
pub fn of_arithmetic(build: &mut Builder, inst: &Inst, operands: &[Option<Unset>]) -> Option<Unset> {
    use BinaryOp::*;
    operands.iter().flatten().next()?;
    let either = |build: &mut Builder, a: Option<Unset>, b: Option<Unset>| match (a, b) {
        (Some(a), Some(b)) => Some(a.or(build, b)),
        _ => a.or(b),
    };
    match (inst.op, operands) {
        (Op::Cast(CastOp::Bitcast | CastOp::Space) | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs), &[only]) => only,
        (Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)), &[Some(only)]) => {
            Some(Unset { bits: build.cast(op, only.bits, inst.ty), ..only })
        }
        (Op::Binary(Xor), &[a, b]) => either(build, a, b),
        (Op::Binary(op @ (And | Or)), &[a, b]) => {
            // A bit of one operand counts unless the other's is initialised and decides the result.
            let mut counting = |own: Option<Unset>, other: Value, others: Option<Unset>| {
                let (own, open) = (own?, if op == And { other } else { build.not(other) });
                let open = others.map_or(open, |others| build.binary(Or, open, others.bits));
                Some(Unset { bits: build.binary(And, own.bits, open), ..own })
            };
            let (a, b) = (counting(a, inst.args[1], b), counting(b, inst.args[0], a));
            either(build, a, b)
        }
        (Op::Binary(Add | Sub | Mul) | Op::PtrAdd, &[a, b]) => {
            // Carries only go up.
            let (both, zero) = (either(build, a, b)?, build.int(bits_type(inst.ty), 0));
            let above = build.binary(Sub, zero, both.bits);
            Some(Unset { bits: build.binary(Or, both.bits, above), ..both })
        }
        (Op::Binary(op @ (Shl | LShr | AShr | RotL)), &[value, count]) => {
            let value = value.map(|value| Unset { bits: build.binary(op, value.bits, inst.args[1]), ..value });
            let count = count.map(|count| count.smeared(build, inst.ty));
            either(build, value, count)
        }
        (Op::Select, &[condition, a, b]) => {
            let chosen = a.or(b).map(|some| {
                let none = Unset { bits: build.int(bits_type(inst.ty), 0), ..some };
                let (a, b) = (a.unwrap_or(none), b.unwrap_or(none));
                Unset {
                    bits: build.select(inst.args[0], a.bits, b.bits),
                    origin: build.select(inst.args[0], a.origin, b.origin),
                }
            });
            let condition = condition.map(|condition| condition.smeared(build, inst.ty));
            either(build, condition, chosen)
        }
        // The test of a sign, as a vector's `select` makes it, needs one bit.
        (Op::ICmp(IntCond::SLt), &[Some(only), None]) if build.function.as_const(inst.args[1]) == Some(0) => {
            Some(Unset { bits: build.icmp_with(IntCond::SLt, only.bits, 0), ..only })
        }
        _ => of_all(build, inst.ty, operands),
    }
}
