//! The `OpenCL.std` instructions, which are nearly all named as in OpenCL C.

use spirv::{Op, OpenclStd100Op as Std};
use weft_ir::{self as ir, Args, CastOp, Memory, Service};

use super::conversions::rounding_suffix;
use super::{Body, Job, Outcome};
use crate::types::Type;
use crate::{Result, ensure, error};

impl Body<'_, '_> {
    pub(super) fn extended(&mut self, job: &mut Job) -> Outcome {
        if job.i.op != Op::ExtInst {
            return Ok(None);
        }
        let (set, op) = (job.i.word()?, job.i.choice(Std::from_u32)?);
        ensure!(self.unit.sets.contains_key(&set), "%{set} is no set of instructions");
        let spelling = format!("{op:?}");
        let (name, signs) = match op {
            Std::printf => return self.printf(job).map(Some),
            Std::fclamp => ("clamp", "s"),
            Std::fmax_common => ("max", "s"),
            Std::fmin_common => ("min", "s"),
            Std::s_upsample => ("upsample", "su"),
            Std::nan | Std::shuffle | Std::shuffle2 | Std::prefetch => (&*spelling, "u"),
            _ if spelling.starts_with("vload") || spelling.starts_with("vstore") => {
                return self.vector_memory(job, &spelling).map(Some);
            }
            _ => match spelling.split_once('_') {
                Some((sign @ ("s" | "u"), name)) => (name, sign),
                _ => (&*spelling, "s"),
            },
        };
        self.library_on_rest(job, &format!("{name}($*)"), signs)
    }

    /// The width and rounding mode, which are operands here, are part of the name in OpenCL C.
    fn vector_memory(&mut self, job: &mut Job, spelling: &str) -> Result<Args> {
        let is_store = spelling.starts_with("vstore");
        let args = (0..2 + u8::from(is_store)).map(|_| self.operand(job.i)).collect::<Result<Vec<_>>>()?;
        let (name, rounding) = match spelling.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(job.i.word()?)?),
            None => (spelling, ""),
        };
        let (data, pointer) = (if is_store { &args[0].ty } else { &job.ty }, args.len() - 1);
        let width = if data.lanes() > 1 { data.lanes().to_string() } else { String::new() };
        // There is no aligned form for one element, as it would mean the same.
        let name = if data.lanes() > 1 { name.into() } else { name.replace("a_half", "_half") };
        // Clang passes a pointer to a whole array where it means the first element.
        let element = Type::lanes_of(if name.contains("half") { ir::Type::F16 } else { data.lane()? }, 1);
        let (space, mut types) = (args[pointer].ty.lane()?.space(), self.c_types("u", &args)?);
        let (space, element) = space.zip(element.c_name(false)).ok_or_else(|| error!("a pointer is needed"))?;
        types[pointer] = format!("{space} {element} *");
        self.library_typed(&job.ty, &format!("{}{width}{rounding}($*)", name.trim_end_matches('n')), &types, &args)
    }

    fn printf(&mut self, job: &mut Job) -> Result<Args> {
        let format = self.scalar(job.i)?;
        let values: Args = self.rest(job.i)?.into_iter().flat_map(|arg| arg.parts).collect();
        let slot = self.b.function.add_slot("", 8 * values.len() as u64, 8);
        let words = self.b.function.slot_address(slot);
        for (index, value) in (0..).zip(values) {
            let word = match self.b.ty(value) {
                ty if ty.is_ptr() => value,
                ty if ty.is_float() => self.b.cast(CastOp::FloatToFloat, value, ir::Type::F64),
                // The format gives each integer's width and sign.
                ty => self.b.resize(value, ir::Type::I64, !ty.is_bool()),
            };
            let pointer = self.b.ptr_offset(words, 8 * index);
            self.b.store(pointer, word, Memory::aligned(8));
        }
        let status = self.b.inst(ir::Op::Service(Service::Printf), ir::Type::I64, &[format, words]);
        Ok(Args::from_slice(&[self.b.resize(status, job.ty.lane()?, true)]))
    }
}
