//! Does 64-bit arithmetic in 32 bits where the values fit. A GPU has no 64-bit integer unit.

use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, Builder, CastOp, Function, Op, Type, Value};
use weft_opt::analysis::ranges::Ranges;

pub fn narrow(function: &mut Function, facts: &Facts) {
    use BinaryOp::*;
    let ranges = Ranges::new(function, facts);
    let fits: Vec<bool> = function
        .values
        .iter()
        .map(|(value, inst)| inst.ty == Type::I64 && ranges.of(function, value).fits(Type::I32))
        .collect();
    let fits = |value: &Value| fits[weft_ir::EntityRef::index(*value)];
    let low_half = |builder: &mut Builder, value: Value| {
        let value = builder.function.resolve(value);
        match (builder.function[value].op, builder.function[value].args.first()) {
            (Op::Cast(CastOp::SExt | CastOp::ZExt), Some(&inner)) if builder.ty(inner) == Type::I32 => inner,
            _ => builder.cast(CastOp::Trunc, value, Type::I32),
        }
    };
    let natural: Vec<bool> = (function.values.iter())
        .map(|(value, inst)| inst.ty == Type::I64 && ranges.of(function, value).is_non_negative())
        .collect();
    weft_opt::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let are_natural = inst.args.iter().all(|&arg| natural[weft_ir::EntityRef::index(arg)]);
        let narrows = match inst.op {
            _ if inst.args.is_empty() || !inst.args.iter().all(fits) => false,
            // Both orders of the integers survive the extension of a sign.
            Op::ICmp(_) | Op::Cast(CastOp::SignedToFloat) => true,
            Op::Binary(UDiv | URem | SDiv | SRem) | Op::Cast(CastOp::UnsignedToFloat) => are_natural,
            Op::Binary(Add | Sub | Mul | SMin | SMax | UMin | UMax) => fits(&value),
            _ => false,
        };
        let args: Vec<Value> = inst.args.iter().filter(|_| narrows).map(|&arg| low_half(builder, arg)).collect();
        narrows.then(|| {
            let result = builder.inst(inst.op, if inst.ty == Type::I64 { Type::I32 } else { inst.ty }, &args);
            builder.cast(CastOp::SExt, result, inst.ty)
        })
    });
}
