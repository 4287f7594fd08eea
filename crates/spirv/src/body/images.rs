//! Reading, writing and asking about images.

use spirv::{ImageOperands, Op};
use weft_ir::{self as ir, Args, BinaryOp, ImageKind};

use super::{Body, Job, Outcome, Val};
use crate::binary::Instruction;
use crate::types::{Kind, Type};
use crate::{Result, ensure, error};

/// Without an operand that says so, only the image knows whether its integers have signs.
const IS_SIGNED: &str =
    "get_image_channel_data_type($0) >= CLK_SIGNED_INT8 && get_image_channel_data_type($0) <= CLK_SIGNED_INT32";

/// The number of axes that pixels lie along, and whether there are layers too.
fn shape(kind: ImageKind) -> (usize, bool) {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => (1, false),
        ImageKind::D1Array => (1, true),
        ImageKind::D2 | ImageKind::D2Depth => (2, false),
        ImageKind::D2Array | ImageKind::D2ArrayDepth => (2, true),
        ImageKind::D3 => (3, false),
    }
}

fn is_depth(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D2Depth | ImageKind::D2ArrayDepth)
}

fn kind_of(image: &Val) -> Result<ImageKind> {
    match image.ty.kind {
        Kind::Image(kind, _) => Ok(kind),
        _ => Err(error!("an image is needed")),
    }
}

/// What an instruction's image operands say.
struct Extras {
    /// A level, or two gradients, or nothing for the first level.
    detail: Vec<Val>,
    is_signed: Option<bool>,
}

impl Body<'_, '_> {
    /// `value` with as many lanes as OpenCL C has for `used` numbers.
    fn fitted(&mut self, value: &Val, used: usize) -> Result<Val> {
        let (lane, lanes) = (value.ty.lane()?, used.next_power_of_two());
        let mut parts = value.parts.clone();
        parts.resize(lanes, self.b.int(lane, 0));
        Ok(Val { ty: Type::lanes_of(lane, lanes as u8), parts })
    }

    fn coordinate(&mut self, kind: ImageKind, i: &mut Instruction) -> Result<Val> {
        let ((axes, has_layers), value) = (shape(kind), self.operand(i)?);
        self.fitted(&value, axes + usize::from(has_layers))
    }

    fn extras(&mut self, kind: ImageKind, i: &mut Instruction) -> Result<Extras> {
        use ImageOperands as I;
        let mask = I::from_bits_retain(i.optional().unwrap_or(0));
        let unknown = mask - (I::LOD | I::GRAD | I::SIGN_EXTEND | I::ZERO_EXTEND | I::NONTEMPORAL);
        ensure!(unknown.is_empty(), "the image operands {unknown:?} are not supported");
        let mut detail = self.rest(i)?;
        if mask.contains(I::GRAD) {
            detail = detail.iter().map(|gradient| self.fitted(gradient, shape(kind).0)).collect::<Result<_>>()?;
        } else {
            detail.retain(|level| level.parts.iter().any(|&part| self.b.function.as_const(part) != Some(0)));
        }
        let is_signed = mask.intersects(I::SIGN_EXTEND | I::ZERO_EXTEND).then_some(mask.contains(I::SIGN_EXTEND));
        Ok(Extras { detail, is_signed })
    }

    pub(super) fn image(&mut self, job: &mut Job) -> Outcome {
        match job.i.op {
            Op::ImageRead | Op::ImageSampleExplicitLod => self.image_read(job).map(Some),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(job).map(Some),
            Op::ImageQueryFormat => self.library_on_rest(job, "get_image_channel_data_type($0) - CLK_SNORM_INT8", "s"),
            Op::ImageQueryOrder => self.library_on_rest(job, "get_image_channel_order($0) - CLK_R", "s"),
            Op::ImageQueryLevels => self.library_on_rest(job, "get_image_num_mip_levels($0)", "s"),
            _ => Ok(None),
        }
    }

    fn image_read(&mut self, job: &mut Job) -> Result<Args> {
        let source = self.operand(job.i)?;
        let mut args = match &source.ty.kind {
            Kind::SampledImage(image) => {
                let pair = [(image.clone(), source.parts[0]), (Type::sampler(), source.parts[1])];
                pair.map(|(ty, part)| Val { ty, parts: Args::from_slice(&[part]) }).into()
            }
            _ => vec![source],
        };
        let kind = kind_of(&args[0])?;
        args.push(self.coordinate(kind, job.i)?);
        let extras = self.extras(kind, job.i)?;
        args.extend(extras.detail);
        // Both integer forms extend a channel by the sign of its own type.
        let lane = job.ty.lane()?;
        let suffix = if lane.is_int() {
            "i"
        } else if lane == ir::Type::F16 {
            "h"
        } else {
            "f"
        };
        let color =
            Type::lanes_of(if lane.is_int() { ir::Type::I32 } else { lane }, if is_depth(kind) { 1 } else { 4 });
        let channels = self.library(&color, &format!("read_image{suffix}($*)"), "s", &args)?;
        let wanted = channels.iter().cycle().take(job.ty.lanes().into());
        Ok(wanted.map(|&channel| self.b.resize(channel, lane, true)).collect())
    }

    pub(super) fn image_write(&mut self, i: &mut Instruction) -> Result<()> {
        let image = self.operand(i)?;
        let kind = kind_of(&image)?;
        let (coordinate, color, extras) = (self.coordinate(kind, i)?, self.operand(i)?, self.extras(kind, i)?);
        let color = self.fitted(&color, if is_depth(kind) { 1 } else { 4 })?;
        let lane = color.ty.lane()?;
        let args: Vec<Val> = [image, coordinate].into_iter().chain(extras.detail).chain([color]).collect();
        let unsigned = if args.len() == 3 {
            "write_imageui($0, $1, as_uint4($2))"
        } else {
            "write_imageui($0, $1, $2, as_uint4($3))"
        };
        let statement = match extras.is_signed {
            _ if lane == ir::Type::F16 => "write_imageh($*)".into(),
            _ if lane.is_float() => "write_imagef($*)".into(),
            Some(true) => "write_imagei($*)".into(),
            Some(false) => unsigned.into(),
            None => format!("if ({IS_SIGNED}) write_imagei($*); else {unsigned}"),
        };
        self.library(&Type::void(), &statement, "s", &args).map(drop)
    }

    fn image_size(&mut self, job: &mut Job) -> Result<Args> {
        let (image, lane) = ([self.operand(job.i)?], job.ty.lane()?);
        let level = if job.i.op == Op::ImageQuerySizeLod { self.scalar(job.i)? } else { self.b.int(lane, 0) };
        let level = self.b.resize(level, lane, false);
        let ((axes, has_layers), number) = (shape(kind_of(&image[0])?), Type::lanes_of(lane, 1));
        let mut sizes = Args::new();
        for name in &["width", "height", "depth"][..axes] {
            let full = self.library(&number, &format!("get_image_{name}($0)"), "u", &image)?[0];
            let reduced = self.b.binary(BinaryOp::LShr, full, level);
            sizes.push(self.b.binary_with(BinaryOp::UMax, reduced, 1));
        }
        if has_layers {
            sizes.extend(self.library(&number, "get_image_array_size($0)", "u", &image)?);
        }
        Ok(sizes)
    }
}
