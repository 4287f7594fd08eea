//! Reads and writes of images.

use std::mem::offset_of;

use weft_ir::image::{Descriptor, sampler};
use weft_ir::{BinaryOp, CastOp, FloatCond, FuncId, ImageKind, IntCond, Memory, Type, Value};

use super::function::Rewriter;
use super::unset;
use crate::sites::{Action, Decision};

/// Where the descriptor has the size along each coordinate, and whether the last coordinate is a layer.
fn axes(kind: ImageKind) -> (&'static [usize], bool) {
    const WIDTH: usize = offset_of!(Descriptor, width);
    const HEIGHT: usize = offset_of!(Descriptor, height);
    const DEPTH: usize = offset_of!(Descriptor, depth);
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => (&[WIDTH], false),
        ImageKind::D1Array => (&[WIDTH, DEPTH], true),
        ImageKind::D2 | ImageKind::D2Depth => (&[WIDTH, HEIGHT], false),
        ImageKind::D2Array | ImageKind::D2ArrayDepth => (&[WIDTH, HEIGHT, DEPTH], true),
        ImageKind::D3 => (&[WIDTH, HEIGHT, DEPTH], false),
    }
}

/// The size of an image along each coordinate.
pub fn sizes(kind: ImageKind, image: &Descriptor) -> Vec<u32> {
    let all = [image.width, image.height, image.depth];
    axes(kind).0.iter().map(|offset| all[(offset - offset_of!(Descriptor, width)) / size_of::<u32>()]).collect()
}

impl Rewriter<'_, '_> {
    /// Checks a call whose name is like `read_imagef(read_only image2d_t, sampler_t, int2)`.
    pub fn image_access(&mut self, callee: FuncId, args: &[Value], writes: bool) {
        let function = &self.shared.module.functions[callee];
        let Some(kind) = function.name.split([' ', ',', '(']).find_map(|word| word.parse().ok()) else { return };
        let (image, is_sampled) = (args[0], function.name.contains("sampler_t"));
        let (mut sizes, has_layers) = axes(kind);
        let coordinates = &args[1 + usize::from(is_sampled)..][..sizes.len()];

        let unset: Vec<_> = coordinates.iter().map(|&it| self.unset[it]).collect();
        let unset = unset::of_all(&mut self.build, Type::BOOL, &unset);
        self.demand(unset, Decision::Address);
        if writes {
            // The image may have no other channel than the first.
            let is_depth = matches!(kind, ImageKind::D2Depth | ImageKind::D2ArrayDepth);
            self.demand(self.unset[args[args.len() - if is_depth { 1 } else { 4 }]], Decision::Output);
        }

        // Every mode of addressing but "none" gives each coordinate a meaning, and a read clamps its layer.
        let mut is_strict = self.build.bool(true);
        if is_sampled {
            let modes = sampler::ADDRESS_CLAMP_TO_EDGE | sampler::ADDRESS_CLAMP | sampler::ADDRESS_MIRRORED_REPEAT;
            let mode = self.build.binary_with(BinaryOp::And, args[1], modes.into());
            is_strict = self.build.icmp_with(IntCond::Eq, mode, sampler::ADDRESS_NONE.into());
            sizes = &sizes[..sizes.len() - usize::from(has_layers)];
        }
        let (mut is_outside, mut shown) = (self.build.bool(false), Vec::new());
        for (&coordinate, &offset) in coordinates.iter().zip(sizes) {
            let address = self.build.ptr_offset(image, offset as i64);
            let size = self.build.load(Type::I32, address, Memory::aligned(4));
            let pixel =
                if self.build.ty(coordinate).is_float() { self.pixel(coordinate, size, args[1]) } else { coordinate };
            let is_past = self.build.icmp(IntCond::UGe, pixel, size);
            is_outside = self.build.binary(BinaryOp::Or, is_outside, is_past);
            shown.push(pixel);
        }
        let (is_stray, object) =
            (self.build.binary(BinaryOp::And, is_strict, is_outside), self.provenance(image).object);
        self.request_if(is_stray, Action::MissImage { writes }, Some(object), &shown);
    }

    /// The pixel that a float coordinate lies in. The far edge counts as the last pixel's.
    fn pixel(&mut self, coordinate: Value, size: Value, sampler: Value) -> Value {
        let build = &mut self.build;
        let is_normalised = super::guards::has_flag(build, sampler, sampler::NORMALIZED_COORDS.into());
        let edge = build.cast(CastOp::SignedToFloat, size, Type::F32);
        let scaled = build.binary(BinaryOp::FMul, coordinate, edge);
        let at = build.select(is_normalised, scaled, coordinate);
        let (is_edge, zero) = (build.fcmp(FloatCond::OEq, at, edge), build.float(Type::F32, 0.0));
        let at = build.select(is_edge, zero, at);
        let [least, most] = [-1e9, 1e9].map(|bound| build.float(Type::F32, bound));
        let at = build.binary(BinaryOp::FMax, at, least);
        let at = build.binary(BinaryOp::FMin, at, most);
        let whole = build.unary(weft_ir::UnaryOp::Floor, at);
        build.cast(CastOp::FloatToSigned, whole, Type::I32)
    }
}
