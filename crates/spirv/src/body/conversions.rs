//! Conversions of numbers and pointers.

use spirv::{Decoration, MemorySemantics, Op};
use weft_ir::{self as ir, Args, BinaryOp, CastOp, Space, Value};

use super::{Body, Job, Outcome};
use crate::types::space;
use crate::{Result, ensure, error};

/// The suffix in OpenCL C of an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| error!("{mode} is no rounding mode"))
}

impl Body<'_, '_> {
    pub(super) fn conversion(&mut self, job: &mut Job) -> Outcome {
        // The plain cast, unless it is a resize; and whether the operand and the result have signs.
        let (cast, from_signed, to_signed) = match job.i.op {
            Op::ConvertFToU => (Some(CastOp::FloatToUnsigned), false, false),
            Op::ConvertFToS => (Some(CastOp::FloatToSigned), false, true),
            Op::ConvertSToF => (Some(CastOp::SignedToFloat), true, false),
            Op::ConvertUToF => (Some(CastOp::UnsignedToFloat), false, false),
            Op::FConvert => (Some(CastOp::FloatToFloat), false, false),
            Op::UConvert => (None, false, false),
            Op::SConvert => (None, true, true),
            Op::SatConvertSToU => (None, true, false),
            Op::SatConvertUToS => (None, false, true),
            _ => return self.reinterpretation(job),
        };
        let (annotations, to) = (&self.unit.annotations, job.ty.lane()?);
        let saturates =
            annotations.has(job.id, Decoration::SaturatedConversion) || cast.is_none() && from_signed != to_signed;
        let rounding = annotations.number(job.id, Decoration::FPRoundingMode).map_or(Ok(""), rounding_suffix)?;
        if saturates || !rounding.is_empty() {
            let name = job.ty.c_name(to_signed).ok_or_else(|| error!("a number is needed"))?;
            let expression =
                format!("convert_{name}{}{rounding}($0)", if saturates && to.is_int() { "_sat" } else { "" });
            return self.library_on_rest(job, &expression, if from_signed { "s" } else { "u" });
        }
        self.lanewise(job, |body, [a]| {
            Ok(match cast {
                Some(op) => body.b.cast(op, a, to),
                None => body.b.resize(a, to, from_signed),
            })
        })
    }

    fn reinterpretation(&mut self, job: &mut Job) -> Outcome {
        let to = job.ty.clone();
        match job.i.op {
            Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.lanewise(job, |body, [a]| body.reinterpret(a, to.lane()?))
            }
            Op::ConvertPtrToU => self.lanewise(job, |body, [pointer]| {
                let address = body.reinterpret(pointer, ir::Type::I64)?;
                Ok(body.b.resize(address, to.lane()?, false))
            }),
            Op::ConvertUToPtr => self.lanewise(job, |body, [number]| {
                let address = body.b.resize(number, ir::Type::I64, false);
                body.reinterpret(address, to.lane()?)
            }),
            Op::GenericCastToPtrExplicit => {
                let (pointer, space) = (self.scalar(job.i)?, space(job.i)?);
                let is_inside = self.b.inst(ir::Op::InSpace(space), ir::Type::BOOL, &[pointer]);
                let (cast, null) = (self.reinterpret(pointer, to.lane()?)?, self.b.int(to.lane()?, 0));
                Ok(Some(Args::from_slice(&[self.b.select(is_inside, cast, null)])))
            }
            Op::GenericPtrMemSemantics => self.lanewise(job, |body, [pointer]| {
                let is_local = body.b.inst(ir::Op::InSpace(Space::Local), ir::Type::BOOL, &[pointer]);
                let [local, global] = [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                    .map(|semantics| body.b.int(ir::Type::I32, semantics.bits().into()));
                Ok(body.b.select(is_local, local, global))
            }),
            Op::Bitcast => {
                let from = self.operand(job.i)?;
                self.regroup(&from.parts, from.ty.lane()?, to.lane()?).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The same bits as another scalar type of the same size.
    pub(super) fn reinterpret(&mut self, value: Value, to: ir::Type) -> Result<Value> {
        let from = self.b.ty(value);
        ensure!(from.bits() == to.bits(), "{from} and {to} have different sizes");
        if from == to {
            return Ok(value);
        }
        if from.is_ptr() && to.is_ptr() && [from.space(), to.space()].contains(&Some(Space::Generic)) {
            return Ok(self.b.cast(CastOp::Space, value, to));
        }
        let bits = self.b.cast(CastOp::Bitcast, value, from.as_int());
        Ok(self.b.cast(CastOp::Bitcast, bits, to))
    }

    /// The bits of all `lanes` in lanes of another type. Earlier lanes hold lower bits.
    fn regroup(&mut self, lanes: &[Value], from: ir::Type, to: ir::Type) -> Result<Args> {
        ensure!(!from.is_bool() && !to.is_bool(), "a boolean has no bits");
        if from.bits() == to.bits() {
            return lanes.iter().map(|&lane| self.reinterpret(lane, to)).collect();
        }
        ensure!((from.bits() * lanes.len() as u32).is_multiple_of(to.bits()), "the types have different sizes");
        let (words, mut grouped) = (self.regroup(lanes, from, from.as_int())?, Args::new());
        if to.bits() < from.bits() {
            for word in words {
                for shift in (0..from.bits()).step_by(to.bits() as usize) {
                    let piece = self.b.binary_with(BinaryOp::LShr, word, shift.into());
                    grouped.push(self.b.resize(piece, to.as_int(), false));
                }
            }
        } else {
            for pieces in words.chunks((to.bits() / from.bits()) as usize) {
                let mut word = self.b.resize(pieces[0], to.as_int(), false);
                for (place, &piece) in (1..).zip(&pieces[1..]) {
                    let wide = self.b.resize(piece, to.as_int(), false);
                    let placed = self.b.binary_with(BinaryOp::Shl, wide, place * i64::from(from.bits()));
                    word = self.b.binary(BinaryOp::Or, word, placed);
                }
                grouped.push(word);
            }
        }
        self.regroup(&grouped, to.as_int(), to)
    }
}
