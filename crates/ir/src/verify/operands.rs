//! The types that each operation takes and gives.

use smallvec::SmallVec;

use super::{Check, ensure};
use crate::{AtomicOp, BinaryOp, CastOp, Function, Inst, Memory, Module, Op, Query, Scalar, Service, Space, Type};

/// Whether a value can have this type.
pub fn is_value(ty: Type) -> bool {
    !ty.is_void() && ty.lanes != 0
}

pub fn list(types: impl Iterator<Item = Type>) -> String {
    types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}

fn mask(ty: Type) -> Type {
    Type::BOOL.with_lanes(ty.lanes)
}

fn is_address(ty: Type) -> bool {
    ty.is_ptr() && ty.lanes == 1
}

pub fn check(function: &Function, module: Option<&Module>, inst: &Inst) -> Check {
    let args: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| function[arg].ty).collect();
    ensure!(matches!(inst.op, Op::Result(_)) || args.iter().all(|&arg| is_value(arg)), "an operand has no value");
    ensure!(is_value(inst.ty) || inst.ty == Type::VOID, "no result has type {}", inst.ty);
    ensure!(fits(function, inst.op, inst.ty, &args), "it cannot make {} from ({})", inst.ty, list(args.into_iter()));
    let Some(module) = module else { return Ok(()) };
    match inst.op {
        Op::Global(id) => {
            let global = &module.globals[id];
            ensure!(inst.ty == Type::ptr(global.space), "`{}` is {}", global.name, global.space);
        }
        Op::Call(id) => {
            let callee = &module.functions[id];
            let taken = callee.params().iter().map(|&param| callee[param].ty);
            ensure!(taken.clone().eq(args), "`{}` takes ({})", callee.name, list(taken));
        }
        Op::Result(index) => {
            let Op::Call(id) = function[inst.args[0]].op else { return Err("its operand is no call".into()) };
            let callee = &module.functions[id];
            let agrees = callee.returns.get(index as usize) == Some(&inst.ty);
            ensure!(agrees, "`{}` returns ({})", callee.name, list(callee.returns.iter().copied()));
        }
        _ => {}
    }
    Ok(())
}

fn fits(function: &Function, op: Op, ty: Type, args: &[Type]) -> bool {
    let same = args.iter().all(|&arg| arg == ty);
    match (op, args) {
        (Op::Const(bits), []) => is_value(ty) && bits <= ty.ones(),
        (Op::Lanes(list), []) => {
            let lanes = &function.lists[list];
            is_value(ty) && lanes.len() == ty.lanes.into() && lanes.iter().all(|&bits| bits <= ty.ones())
        }
        (Op::Undef, []) | (Op::Result(_), [_]) => is_value(ty),
        (Op::Slot(_), []) => ty == Type::ptr(Space::Private),
        (Op::Global(_), []) => is_address(ty),

        (Op::Unary(op), [_]) if op.is_estimate() => same && ty.scalar == Scalar::F32,
        (Op::Unary(op), [_]) => same && if op.is_float() { ty.is_float() } else { ty.is_int() },
        (Op::Binary(op), [_, _]) => same && takes(op, ty),
        (Op::Fma | Op::MulAdd, [_, _, _]) => same && ty.is_float(),
        (Op::ICmp(_), &[a, b]) => a == b && (a.is_int() || a.is_ptr()) && ty == mask(a),
        (Op::FCmp(_), &[a, b]) => a == b && a.is_float() && ty == mask(a),
        (Op::Select, &[condition, a, b]) => a == ty && b == ty && [Type::BOOL, mask(ty)].contains(&condition),
        (Op::Cast(op), &[from]) => casts(op, from, ty),
        (Op::PtrAdd, &[pointer, bytes]) => ty.is_ptr() && pointer == ty && bytes == ty.as_int(),
        (Op::InSpace(space), &[pointer]) => {
            space != Space::Generic && pointer.space() == Some(Space::Generic) && ty == mask(pointer)
        }

        (Op::Load(memory), [pointer, rest @ ..]) => accesses(memory, *pointer, ty) && may_mask(rest, ty),
        (Op::Store(memory), [pointer, value, rest @ ..]) => {
            ty.is_void() && accesses(memory, *pointer, *value) && may_mask(rest, *value)
        }
        (Op::Gather { memory, .. }, &[pointer, indices, on]) => accesses(memory, pointer, ty) && picks(indices, on, ty),
        (Op::Scatter { memory, .. }, &[pointer, indices, value, on]) => {
            ty.is_void() && accesses(memory, pointer, value) && picks(indices, on, value)
        }
        (Op::Atomic(op, _), [pointer, operands @ ..]) => is_address(*pointer) && is_atomic(op, ty, operands),
        (Op::Prefetch, &[pointer]) => ty.is_void() && is_address(pointer),
        (Op::Fence(_) | Op::Barrier(_), []) | (Op::Call(_), _) => ty.is_void(),
        (Op::Service(service), _) => {
            let count = match service {
                Service::Clock => 0,
                Service::Printf | Service::DeviceQueue => 2,
                Service::Check if args.len() == 3 => 3,
                Service::Check => 6,
            };
            // A device may put one of its own in front.
            let is_complete = args.len() == count || args.len() == count + 1;
            is_complete && ty == Type::I64 && args.iter().all(|&arg| arg == Type::I64 || is_address(arg))
        }

        (Op::Query(Query::WorkDim | Query::MaxSubGroupSize, dim), []) => ty == Type::I64 && dim == 0,
        (Op::Query(_, dim), []) => ty == Type::I64 && dim < 3,
        (Op::Has(_), []) => ty == Type::BOOL,
        (Op::SubGroupShuffle, &[value, Type::I32]) => value == ty && ty.lanes == 1,
        (Op::SubGroupBallot, [Type::BOOL]) => ty == Type::I64,

        (Op::Splat, &[scalar]) => scalar == ty.lane(),
        (Op::Extract, &[vector, Type::I32]) => ty == vector.lane(),
        (Op::Insert, &[vector, scalar, Type::I32]) => vector == ty && scalar == ty.lane(),
        (Op::Shuffle(list), &[a, b]) => {
            let lanes = &function.lists[list];
            let in_range = lanes.iter().all(|&lane| lane == u64::MAX || lane < 2 * u64::from(a.lanes));
            a == b && a.scalar == ty.scalar && lanes.len() == ty.lanes.into() && in_range
        }
        (Op::Permute, &[table, indices]) => {
            table.scalar == ty.scalar && table.lanes.is_power_of_two() && indices == Type::I32.with_lanes(ty.lanes)
        }
        (Op::Reduce(op), &[vector]) => {
            use BinaryOp::*;
            matches!(op, Add | And | Or | Xor | UMin | UMax | SMin | SMax) && takes(op, ty) && ty == vector.lane()
        }
        _ => false,
    }
}

fn takes(op: BinaryOp, ty: Type) -> bool {
    match op {
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => ty.is_int() || ty.is_bool(),
        _ if op.is_float() => ty.is_float(),
        _ => ty.is_int(),
    }
}

fn casts(op: CastOp, from: Type, to: Type) -> bool {
    let size = |ty: Type| ty.bits() * u32::from(ty.lanes);
    let lane_by_lane = match op {
        CastOp::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        CastOp::ZExt | CastOp::SExt => (from.is_int() || from.is_bool()) && to.is_int() && to.bits() > from.bits(),
        CastOp::FloatToFloat => from.is_float() && to.is_float() && from != to,
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_int(),
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_int() && to.is_float(),
        CastOp::Bitcast if !from.is_ptr() && !to.is_ptr() => return size(from) == size(to),
        CastOp::Bitcast => from.scalar == Scalar::I64 || to.scalar == Scalar::I64,
        CastOp::Space => from.is_ptr() && to.is_ptr() && [from.space(), to.space()].contains(&Some(Space::Generic)),
    };
    lane_by_lane && from.lanes == to.lanes
}

fn accesses(memory: Memory, pointer: Type, value: Type) -> bool {
    memory.align.is_power_of_two() && is_address(pointer) && is_value(value) && !value.is_bool()
}

/// Whether `rest` is nothing, or the mask of a vector.
fn may_mask(rest: &[Type], value: Type) -> bool {
    rest.is_empty() || value.is_vector() && rest == [mask(value)]
}

fn picks(indices: Type, on: Type, value: Type) -> bool {
    matches!(indices.scalar, Scalar::I32 | Scalar::I64) && indices.lanes == value.lanes && on == mask(value)
}

fn is_atomic(op: AtomicOp, ty: Type, operands: &[Type]) -> bool {
    let (value, fitting) = match (op, operands) {
        (AtomicOp::Store, &[value]) => (value, ty.is_void()),
        (AtomicOp::Load, []) => (ty, true),
        (AtomicOp::CompareExchange, &[expected, new]) => (ty, expected == ty && new == ty),
        (AtomicOp::Exchange, &[new]) => (ty, new == ty),
        (_, &[operand]) => (ty, operand == ty && op.combiner().is_some_and(|op| takes(op, ty))),
        _ => return false,
    };
    fitting && value.lanes == 1 && value.bits() >= 8
}
