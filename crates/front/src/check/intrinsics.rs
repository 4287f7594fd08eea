//! The `__weft_` functions, through which the built-in library writes operations of the IR.

use weft_ir::{AtomicOp, Op, Ordering, Query, Scope, Service, Space, Sync};
use weft_preprocess::Loc;

use super::Checker;
use super::calls::Arguments;
use super::conversions::Purpose;
use crate::tree::{Ex, Kind};
use crate::types::Type;

const ORDERINGS: [Ordering; 5] =
    [Ordering::Relaxed, Ordering::Acquire, Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];
const SCOPES: [Scope; 5] = [Scope::WorkItem, Scope::SubGroup, Scope::WorkGroup, Scope::Device, Scope::System];

#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// An operation that its name describes in full.
    Plain(Op),
    Query(Query),
    Atomic(AtomicOp),
    Fence,
    Barrier,
    Bits,
}

impl Intrinsic {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.split_once('_') {
            Some(("atomic", op)) => Self::Atomic(op.parse().ok()?),
            Some(("has", feature)) => Self::Plain(Op::Has(feature.parse().ok()?)),
            Some(("inspace", space)) => Self::Plain(Op::InSpace(space.parse().ok()?)),
            _ => match name {
                "fma" => Self::Plain(Op::Fma),
                "muladd" => Self::Plain(Op::MulAdd),
                "prefetch" => Self::Plain(Op::Prefetch),
                "subgroupshuffle" => Self::Plain(Op::SubGroupShuffle),
                "subgroupballot" => Self::Plain(Op::SubGroupBallot),
                "devicequeue" => Self::Plain(Op::Service(Service::DeviceQueue)),
                "clock" => Self::Plain(Op::Service(Service::Clock)),
                "fence" => Self::Fence,
                "barrier" => Self::Barrier,
                "bits" => Self::Bits,
                _ if let Ok(query) = name.parse() => Self::Query(query),
                _ => Self::Plain(name.parse().map(Op::Unary).or_else(|_| name.parse().map(Op::Binary)).ok()?),
            },
        })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, name: &'a str, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        if let (Intrinsic::Bits, &[handle @ &crate::tree::Expr { ty: Type::Opaque(_) | Type::Pipe(..), .. }]) =
            (intrinsic, args)
        {
            return self.convert(handle, Type::ULONG);
        }
        let typed =
            self.intrinsic_op(intrinsic, args).and_then(|(op, args)| Some((op, args, self.operand_types(op, args)?)));
        let Some((op, args, (params, result))) = typed.filter(|(_, args, (params, _))| args.len() == params.len())
        else {
            let types = crate::type_names::type_list(args.iter().map(|arg| arg.ty));
            return self.reject(loc, format!("`{name}` does not take `{types}`, or needs constants there"));
        };
        let coerce = |(index, (&arg, ty))| self.coerce(arg, ty, Purpose::Argument(index, name));
        let args: Arguments = args.iter().zip(params).enumerate().map(coerce).collect();
        self.node(Kind::Op(op, self.list(&args)), result, loc)
    }

    /// The operation, and the arguments that are not part of it.
    fn intrinsic_op<'x>(&mut self, intrinsic: Intrinsic, args: &'x [Ex<'a>]) -> Option<(Op, &'x [Ex<'a>])> {
        Some(match (intrinsic, args) {
            (Intrinsic::Plain(op), _) => (op, args),
            (Intrinsic::Query(query), []) => (Op::Query(query, 0), args),
            (Intrinsic::Query(query), [rest @ .., dimension]) => {
                (Op::Query(query, self.pick(&[0, 1, 2], dimension)?), rest)
            }
            (Intrinsic::Barrier, [rest @ .., scope]) => (Op::Barrier(self.pick(&SCOPES, scope)?), rest),
            (Intrinsic::Atomic(_) | Intrinsic::Fence, [rest @ .., ordering, scope]) => {
                let sync = Sync { ordering: self.pick(&ORDERINGS, ordering)?, scope: self.pick(&SCOPES, scope)? };
                (if let Intrinsic::Atomic(op) = intrinsic { Op::Atomic(op, sync) } else { Op::Fence(sync) }, rest)
            }
            _ => return None,
        })
    }

    fn pick<T: Copy>(&mut self, choices: &[T], index: Ex<'a>) -> Option<T> {
        choices.get(usize::try_from(self.try_integer(index)?).ok()?).copied()
    }

    /// The types of the operands and of the result, as the first argument decides them.
    fn operand_types(&self, op: Op, args: &[Ex<'a>]) -> Option<(Vec<Type<'a>>, Type<'a>)> {
        let first = args.first().map_or(Type::Void, |arg| arg.ty);
        let arithmetic = |count, is_float| {
            let suits = first.element().is_some() && first != Type::BOOL && first.has_floats() == is_float;
            suits.then(|| (vec![first; count], first))
        };
        match op {
            Op::Unary(op) => arithmetic(1, op.is_float()),
            Op::Binary(op) => arithmetic(2, op.is_float()),
            Op::Fma | Op::MulAdd => arithmetic(3, true),
            Op::Has(_) => Some((vec![], Type::BOOL)),
            Op::Query(..) | Op::Service(Service::Clock) => Some((vec![], Type::ULONG)),
            Op::Fence(_) | Op::Barrier(_) => Some((vec![], Type::Void)),
            Op::Prefetch => first.pointee().map(|_| (vec![first], Type::Void)),
            Op::InSpace(_) => (first.pointee()?.quals.space() == Space::Generic).then(|| (vec![first], Type::BOOL)),
            Op::SubGroupShuffle => matches!(first, Type::Scalar(_)).then(|| (vec![first, Type::UINT], first)),
            Op::SubGroupBallot => Some((vec![Type::BOOL], Type::ULONG)),
            Op::Service(_) => Some((vec![Type::LONG, args.get(1)?.ty], Type::LONG)),
            Op::Atomic(op, _) => {
                let (Type::Scalar(scalar) | Type::Atomic(scalar)) = first.pointee()?.ty else { return None };
                let value = Type::Scalar(scalar);
                Some(match op {
                    AtomicOp::Load => (vec![first], value),
                    AtomicOp::Store => (vec![first, value], Type::Void),
                    AtomicOp::CompareExchange => (vec![first, value, value], value),
                    _ => (vec![first, value], value),
                })
            }
            _ => None,
        }
    }

    /// `__weft_opaque(ty, bits)`.
    pub fn opaque(&mut self, ty: Type<'a>, bits: Ex<'a>, loc: Loc) -> Ex<'a> {
        if !matches!(ty, Type::Opaque(_) | Type::Pipe(..)) {
            return self.reject(loc, format!("`{ty}` is not an opaque type"));
        }
        let bits = self.coerce(bits, Type::ULONG, Purpose::Argument(1, "__weft_opaque"));
        self.convert(bits, ty)
    }
}
