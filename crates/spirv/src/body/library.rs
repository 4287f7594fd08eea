//! Calls of the built-in library, written as expressions of OpenCL C.
//!
//! In an expression, `$0` is the first argument and `$*` is all of them. Lines before the last are statements. `signs`
//! has an `s` or `u` for each argument, to say whether its integers are signed; the last letter goes for the rest too.

use weft_ir::Args;

use super::{Body, Job, Outcome, Val};
use crate::types::{Kind, Type};
use crate::wrappers::Wrapper;
use crate::{Result, ensure, error};

/// Only the sizes of an enqueued kernel's local memory make a list long.
pub const MOST_ARGS: usize = 256;

impl Body<'_, '_> {
    fn c_type(&self, ty: &Type, is_signed: bool) -> Result<String> {
        Ok(match &ty.kind {
            Kind::Void => "void".into(),
            Kind::Lanes(..) => ty.c_name(is_signed).unwrap_or_default(),
            Kind::Pointer(space, _) => {
                format!("{space} {} *", self.unit.target(ty)?.c_name(is_signed).unwrap_or_else(|| "void".into()))
            }
            Kind::Image(kind, access) => format!("{access} {kind}"),
            Kind::Sampler => "sampler_t".into(),
            Kind::Pipe(access) => format!("{access} pipe uchar"),
            Kind::Queue => "queue_t".into(),
            Kind::Token(name) => (*name).into(),
            Kind::Array(..) | Kind::Struct(_) | Kind::SampledImage(_) => {
                return Err(error!("no built-in takes a composite"));
            }
        })
    }

    /// The types in OpenCL C of `args`.
    pub(super) fn c_types(&self, signs: &str, args: &[Val]) -> Result<Vec<String>> {
        let sign = |index: usize| signs.as_bytes()[index.min(signs.len() - 1)] == b's';
        args.iter().enumerate().map(|(index, arg)| self.c_type(&arg.ty, sign(index))).collect()
    }

    /// Like [`Self::library`], with the arguments' types given.
    pub(super) fn library_typed(
        &mut self,
        result: &Type,
        expression: &str,
        types: &[String],
        args: &[Val],
    ) -> Result<Args> {
        ensure!(args.len() <= MOST_ARGS, "no built-in takes {} operands", args.len());
        // Built-ins take conditions as `int`.
        let name = |index: usize| format!("{}a{index}", if types[index] == "bool" { "(int)" } else { "" });
        let names: Vec<String> = (0..args.len()).map(name).collect();
        let mut expression = expression.replace("$*", &names.join(", "));
        for (index, name) in names.iter().enumerate().rev() {
            expression = expression.replace(&format!("${index}"), name);
        }
        ensure!(!expression.contains('$'), "an operand is missing");
        let returns = self.c_type(result, false)?;
        let (statements, expression) = expression.split_at(expression.rfind('\n').map_or(0, |end| end + 1));
        let body = match result.kind {
            Kind::Void => format!("{statements}{expression}"),
            // Vectors that differ in sign do not convert.
            Kind::Lanes(_, 2..) => format!("{statements}return as_{returns}({expression})"),
            _ => format!("{statements}return {expression}"),
        };
        let params: Vec<String> = types.iter().enumerate().map(|(index, ty)| format!("{ty} a{index}")).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let values: Args = args.iter().flat_map(|arg| arg.parts.iter().copied()).collect();
        let (taken, given) = (Vec::from_iter(values.iter().map(|&value| self.b.ty(value))), result.leaf_types()?);
        let callee =
            self.unit.wrappers.import(&mut self.unit.module, Wrapper { returns, params, body }, &taken, &given);
        Ok(self.b.call(callee, &values, &given))
    }

    pub(super) fn library(&mut self, result: &Type, expression: &str, signs: &str, args: &[Val]) -> Result<Args> {
        self.library_typed(result, expression, &self.c_types(signs, args)?, args)
    }

    /// Applies `expression` to all operands that are left.
    pub(super) fn library_on_rest(&mut self, job: &mut Job, expression: &str, signs: &str) -> Outcome {
        let args = self.rest(job.i)?;
        self.library(&job.ty, expression, signs, &args).map(Some)
    }

    /// Applies `expression` to each lane. A scalar argument stands in every lane.
    pub(super) fn library_each(&mut self, result: &Type, expression: &str, signs: &str, args: &[Val]) -> Result<Args> {
        let (each, mut parts) = (Type::lanes_of(result.lane()?, 1), Args::new());
        for lane in 0..result.lanes() {
            let args: Vec<Val> = args.iter().map(|arg| arg.lane(lane)).collect();
            parts.extend(self.library(&each, expression, signs, &args)?);
        }
        Ok(parts)
    }
}

impl Val {
    /// One lane of a vector, or all of anything else.
    pub(super) fn lane(&self, lane: u8) -> Self {
        match self.ty.kind {
            Kind::Lanes(ty, count @ 2..) => {
                Self { ty: Type::lanes_of(ty, 1), parts: Args::from_slice(&[self.parts[usize::from(lane % count)]]) }
            }
            _ => self.clone(),
        }
    }
}
