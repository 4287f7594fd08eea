//! Conversions and reinterpretations of values.

use weft_ir::{self as ir, Args, BinaryOp, CastOp, FloatCond, IntCond, Value};

use super::Lowerer;
use crate::types::Type;

impl Lowerer<'_, '_> {
    pub(super) fn convert(&mut self, values: &[Value], from: Type, to: Type) -> Args {
        let Some(lane) = to.lane() else { return Args::new() };
        if to.is_vector() && !from.is_vector() {
            // True fills a vector with -1.
            let value = match from {
                Type::BOOL => self.b.cast(CastOp::SExt, values[0], ir::Type::I32),
                _ => values[0],
            };
            let value = self.convert_lane(value, from.has_signed() || from == Type::BOOL, lane, to.has_signed());
            return Args::from_elem(value, to.lanes().into());
        }
        values.iter().map(|&value| self.convert_lane(value, from.has_signed(), lane, to.has_signed())).collect()
    }

    fn convert_lane(&mut self, value: Value, from_signed: bool, to: ir::Type, to_signed: bool) -> Value {
        let from = self.b.ty(value);
        let op = match () {
            _ if from == to => return value,
            _ if to.is_bool() => return self.is_true(value),
            _ if from.is_ptr() && to.is_ptr() => return self.cast_pointer(value, to),
            _ if from.is_ptr() => {
                let address = self.b.cast(CastOp::Bitcast, value, ir::Type::I64);
                return self.b.resize(address, to, false);
            }
            _ if to.is_ptr() => {
                let address = self.b.resize(value, ir::Type::I64, from_signed);
                return self.b.cast(CastOp::Bitcast, address, to);
            }
            _ if from.is_bool() && to.is_float() => {
                let (one, zero) = (self.b.float(to, 1.0), self.b.float(to, 0.0));
                return self.b.select(value, one, zero);
            }
            _ if from.is_float() && to.is_float() => CastOp::FloatToFloat,
            // C leaves a negative value undefined here, yet programs count on it wrapping as it does through `int`.
            _ if from.is_float() && to.bits() < 32 => {
                let wide = self.b.cast(CastOp::FloatToSigned, value, ir::Type::I32);
                return self.b.resize(wide, to, true);
            }
            _ if from.is_float() && to_signed => CastOp::FloatToSigned,
            _ if from.is_float() => CastOp::FloatToUnsigned,
            _ if to.is_float() && from_signed => CastOp::SignedToFloat,
            _ if to.is_float() => CastOp::UnsignedToFloat,
            _ => return self.b.resize(value, to, from_signed),
        };
        self.b.cast(op, value, to)
    }

    fn cast_pointer(&mut self, pointer: Value, to: ir::Type) -> Value {
        let generic = ir::Type::ptr(ir::Space::Generic);
        let pointer = self.b.cast(CastOp::Space, pointer, generic);
        self.b.cast(CastOp::Space, pointer, to)
    }

    /// Whether a scalar differs from zero.
    pub(super) fn is_true(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let zero = self.b.int(ty, 0);
        match () {
            _ if ty.is_bool() => value,
            _ if ty.is_float() => self.b.fcmp(FloatCond::UNe, value, zero),
            _ => self.b.icmp(IntCond::Ne, value, zero),
        }
    }

    /// The same bytes as `to`, lowest lane first.
    pub(super) fn reinterpret(&mut self, values: &[Value], to: Type) -> Args {
        let (from, lane) = (self.b.ty(values[0]), to.lane().expect("only scalars and vectors are reinterpreted"));
        let (zero, wanted) = (self.b.int(lane, 0), usize::from(to.lanes()));
        let mut lanes = Args::new();
        if from.bits() == lane.bits() && !(from.is_ptr() || lane.is_ptr()) {
            lanes.extend(values.iter().map(|&value| self.b.cast(CastOp::Bitcast, value, lane)));
            lanes.resize(wanted, zero);
            return lanes;
        }
        let parts: Args = values.iter().map(|&value| self.b.cast(CastOp::Bitcast, value, from.as_int())).collect();
        if from.bits() > lane.bits() {
            for (part, shift) in
                parts.iter().flat_map(|&p| (0..from.bits()).step_by(lane.bits() as usize).map(move |s| (p, s)))
            {
                let moved = if shift == 0 { part } else { self.b.binary_with(BinaryOp::LShr, part, shift.into()) };
                lanes.push(self.b.resize(moved, lane.as_int(), false));
            }
        } else {
            for group in parts.chunks((lane.bits() / from.bits()) as usize) {
                let mut whole = self.b.resize(group[0], lane.as_int(), false);
                for (index, &part) in (1..).zip(&group[1..]) {
                    let wide = self.b.resize(part, lane.as_int(), false);
                    let moved = self.b.binary_with(BinaryOp::Shl, wide, index * i64::from(from.bits()));
                    whole = self.b.binary(BinaryOp::Or, whole, moved);
                }
                lanes.push(whole);
            }
        }
        lanes.truncate(wanted);
        lanes.iter_mut().for_each(|value| *value = self.b.cast(CastOp::Bitcast, *value, lane));
        lanes.resize(wanted, zero);
        lanes
    }
}
