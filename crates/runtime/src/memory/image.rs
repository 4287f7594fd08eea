//! Images: their shapes, their layout in memory, and the boxes of bytes that their regions are.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;
use weft_ir::ImageKind;
use weft_ir::image::Descriptor;

use super::format::Format;
use super::{Backing, Memory, MemoryFlags, MemoryKind, MemoryRequest, View};
use crate::capabilities::{IMAGE_2D_SIDE, IMAGE_3D_SIDE, IMAGE_BUFFER_PIXELS, IMAGE_LAYERS};
use crate::{Result, ensure, error};

/// The bytes from one row, and from one slice or layer, to the next. Zero asks for no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

impl Pitches {
    pub fn or_tight(self, size: [usize; 3]) -> Self {
        let row = if self.row == 0 { size[0] } else { self.row };
        Self { row, slice: if self.slice == 0 { row.saturating_mul(size[1]) } else { self.slice } }
    }

    /// Checks that rows and slices of `size` do not run into each other.
    pub fn checked(self, size: [usize; 3], code: i32) -> Result<Self> {
        let Self { row, slice } = self.or_tight(size);
        ensure!(row >= size[0], code, "the row pitch is {row}, but a row takes {} bytes", size[0]);
        let rows = row.saturating_mul(size[1]);
        ensure!(slice >= rows, code, "the slice pitch is {slice}, but a slice takes {rows} bytes");
        Ok(Self { row, slice })
    }

    /// The offsets from the first byte of a rectangular region to its last.
    pub fn span(self, origin: [usize; 3], region: [usize; 3]) -> Result<Range<usize>> {
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
        let Self { row, slice } = self.checked(region, CL_INVALID_VALUE)?;
        let whole_rows = slice.is_multiple_of(row);
        ensure!(whole_rows, CL_INVALID_VALUE, "the slice pitch {slice} is not a multiple of the row pitch {row}");
        let offset = |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
        let span =
            || Some(offset(origin)?..offset(origin)?.checked_add(offset([region[0], region[1] - 1, region[2] - 1])?)?);
        span().ok_or_else(|| error!(CL_INVALID_VALUE, "the region {region:?} at {origin:?} lies outside any memory"))
    }
}

/// A type of image. Inside the runtime its axes are always x, y, and z or the layer.
pub struct ImageType {
    pub code: cl_mem_object_type,
    /// The dimensions of one layer.
    pub dims: usize,
    pub layered: bool,
    /// The largest size along each axis; 1 where there is no such axis.
    pub limits: [usize; 3],
    kind: ImageKind,
    /// Its kind with the order `CL_DEPTH`, if it can have that.
    pub depth_kind: Option<ImageKind>,
}

const fn image_type(code: cl_mem_object_type, kind: ImageKind, dims: usize, limits: [usize; 3]) -> ImageType {
    ImageType { code, dims, layered: dims < 3 && limits[2] > 1, limits, kind, depth_kind: None }
}

const IMAGE_TYPES: &[ImageType] = &[
    image_type(CL_MEM_OBJECT_IMAGE1D, ImageKind::D1, 1, [IMAGE_2D_SIDE, 1, 1]),
    image_type(CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer, 1, [IMAGE_BUFFER_PIXELS, 1, 1]),
    image_type(CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array, 1, [IMAGE_2D_SIDE, 1, IMAGE_LAYERS]),
    ImageType {
        depth_kind: Some(ImageKind::D2Depth),
        ..image_type(CL_MEM_OBJECT_IMAGE2D, ImageKind::D2, 2, [IMAGE_2D_SIDE, IMAGE_2D_SIDE, 1])
    },
    ImageType {
        depth_kind: Some(ImageKind::D2ArrayDepth),
        ..image_type(CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array, 2, [IMAGE_2D_SIDE, IMAGE_2D_SIDE, IMAGE_LAYERS])
    },
    image_type(CL_MEM_OBJECT_IMAGE3D, ImageKind::D3, 3, [IMAGE_3D_SIDE; 3]),
];

impl ImageType {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        IMAGE_TYPES.iter()
    }

    pub fn find(code: cl_mem_object_type, invalid: i32) -> Result<&'static Self> {
        Self::all().find(|ty| ty.code == code).ok_or_else(|| error!(invalid, "{code:#x} is not a type of image"))
    }

    pub fn has_slices(&self) -> bool {
        self.limits[2] > 1
    }

    /// How many numbers of an origin are coordinates. A mipmap level comes next.
    pub fn coordinates(&self) -> usize {
        self.dims + usize::from(self.layered)
    }

    pub fn supports(&self, format: Format) -> bool {
        !format.is_depth() || self.depth_kind.is_some()
    }

    /// The API gives the layer of a 1D array second.
    fn axes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self.layered && self.dims == 1 { [x, z, y] } else { [x, y, z] }
    }
}

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub ty: &'static ImageType,
    pub format: Format,
    /// In pixels.
    pub size: [usize; 3],
    /// As the application gave it: 0 and 1 both mean that there is no mipmap.
    pub mip_levels: u32,
}

impl ImageShape {
    fn check(&self) -> Result {
        let Self { ty, size, mip_levels, .. } = *self;
        let fits = (0..3).all(|axis| (1..=ty.limits[axis]).contains(&size[axis]));
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "an {} of {size:?} pixels is not from 1 to {:?}", ty.kind, ty.limits);
        ensure!(ty.supports(self.format), CL_IMAGE_FORMAT_NOT_SUPPORTED, "an {} cannot be a depth image", ty.kind);
        let most = size[..ty.dims].iter().max().map_or(0, |side| side.ilog2()) + 1;
        ensure!(mip_levels <= most, CL_INVALID_IMAGE_DESCRIPTOR, "the image can have {most} levels, not {mip_levels}");
        Ok(())
    }

    /// The size of a box of pixels, with its rows in bytes.
    pub fn in_bytes(&self, [width, height, depth]: [usize; 3]) -> [usize; 3] {
        [width.saturating_mul(self.format.pixel_bytes()), height, depth]
    }

    /// The pitches for an image in the memory of the application or of a buffer.
    pub fn checked_pitches(&self, mut given: Pitches, code: i32) -> Result<Pitches> {
        if !self.ty.has_slices() {
            given.slice = 0;
        }
        let pitches @ Pitches { row, slice } = given.checked(self.in_bytes(self.size), code)?;
        let pixel = self.format.pixel_bytes();
        ensure!(row.is_multiple_of(pixel), code, "the row pitch {row} is not a multiple of a pixel's {pixel} bytes");
        ensure!(slice.is_multiple_of(row), code, "the slice pitch {slice} is not a multiple of the row pitch {row}");
        // Kernels find a pixel within its slice by a 32-bit index.
        let pixels = (row / pixel).saturating_mul(self.size[1]);
        ensure!(
            pixels < 1 << 31,
            code,
            "with the row pitch {row}, a slice spans {pixels} pixels, which is 2^31 or more"
        );
        Ok(pitches)
    }

    /// The levels one after another from address 0, and their total size.
    pub fn lay_out(&self, pitches: Pitches) -> (Vec<Descriptor>, usize) {
        let ([channel_order, channel_type], levels) = (self.format.codes(), self.mip_levels.max(1));
        let mut end = 0usize;
        let level = |level: u32| {
            let size = [0, 1, 2].map(|axis| (self.size[axis] >> if axis < self.ty.dims { level } else { 0 }).max(1));
            let Pitches { row, slice } = pitches.or_tight(self.in_bytes(size));
            let (pixels, [width, height, depth]) = (end as u64, size.map(|side| side as u32));
            end = end.saturating_add(slice.saturating_mul(size[2]));
            let (row_pitch, slice_pitch) = (row as u64, slice as u64);
            Descriptor { channel_order, channel_type, pixels, width, height, depth, levels, row_pitch, slice_pitch }
        };
        ((0..levels).map(level).collect(), end)
    }
}

pub struct Image {
    pub shape: ImageShape,
    /// What a kernel is given.
    pub levels: Vec<Descriptor>,
    /// As the application gave them or left them to be worked out. A copy of its memory has no gaps all the same.
    pub stated_pitches: Pitches,
}

impl Image {
    pub fn kind(&self) -> ImageKind {
        self.shape.ty.depth_kind.filter(|_| self.shape.format.is_depth()).unwrap_or(self.shape.ty.kind)
    }

    pub fn pitches(&self, level: usize) -> Pitches {
        Pitches { row: self.levels[level].row_pitch as usize, slice: self.levels[level].slice_pitch as usize }
    }
}

impl MemoryRequest {
    /// An image in memory of its own or the application's, whose layout `given` describes.
    ///
    /// # Safety
    /// The host pointer has the image's bytes, for as long as the flags say.
    pub unsafe fn image(self, shape: ImageShape, given: Pitches) -> Result<Arc<Memory>> {
        let code = CL_INVALID_IMAGE_DESCRIPTOR;
        self.flags.check_host_pointer(self.host.is_some())?;
        shape.check()?;
        ensure!(shape.ty.kind != ImageKind::D1Buffer, code, "a 1D buffer image needs a buffer");
        ensure!(self.host.is_some() || given == Pitches::default(), code, "pitches are given, but no host_ptr");
        ensure!(self.host.is_none() || shape.mip_levels <= 1, code, "a mipmapped image cannot have a host_ptr");
        let host_pitches = shape.checked_pitches(given, code)?;
        let (levels, size) =
            shape.lay_out(if self.flags.any(CL_MEM_USE_HOST_PTR) { host_pitches } else { Pitches::default() });
        let (backing, host) = (self.back(size, CL_MEM_OBJECT_ALLOCATION_FAILURE)?, self.host);
        let image = self.finish_image(shape, host_pitches, levels, size, backing);
        if let Some(host) = host {
            let whole = image.pixels([0; 3], shape.ty.axes(shape.size), 0)?;
            // SAFETY: the caller vouches for it.
            let host = unsafe { View::host(host, whole.size(), host_pitches) };
            image.initialise(whole, host)?;
        }
        Ok(image)
    }

    /// An image that shares the memory of a buffer, or of an image with another channel order.
    pub fn image_of(mut self, parent: Arc<Memory>, shape: ImageShape, given: Pitches) -> Result<Arc<Memory>> {
        let (code, format_code) = (CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        let is_immutable = |flags: MemoryFlags| flags.any(CL_MEM_IMMUTABLE_EXT);
        let stated = is_immutable(self.flags) || !is_immutable(parent.flags);
        ensure!(stated, CL_INVALID_VALUE, "an image made from an immutable object needs CL_MEM_IMMUTABLE_EXT");
        self.flags = self.flags.within(parent.flags)?;
        ensure!(self.host.is_none(), CL_INVALID_HOST_PTR, "an image made from another object cannot have a host_ptr");
        shape.check()?;
        ensure!(shape.mip_levels <= 1, code, "an image made from another object cannot be mipmapped");
        let pitches = match &parent.kind {
            MemoryKind::Buffer => shape.checked_pitches(given, format_code)?,
            MemoryKind::Image(other) => {
                let flat = [shape.ty.code, other.shape.ty.code] == [CL_MEM_OBJECT_IMAGE2D; 2];
                ensure!(flat, code, "only a 2D image can be made from an image, and only from a 2D one");
                let alike = shape.size == other.shape.size && [0, other.stated_pitches.row].contains(&given.row);
                ensure!(alike, code, "an image made from another must have its size and row pitch");
                let viewable = shape.format.can_view(other.shape.format);
                ensure!(viewable, format_code, "the format cannot view the pixels of the image that it is made from");
                other.pitches(0)
            }
            MemoryKind::Pipe { .. } => return Err(error!(code, "an image cannot be made from a pipe")),
        };
        let (alignment, (levels, size)) = (shape.format.alignment(), shape.lay_out(pitches));
        ensure!(
            parent.address.is_multiple_of(alignment),
            format_code,
            "the buffer is not aligned to {alignment} bytes"
        );
        let room = parent.size;
        ensure!(size <= room, CL_INVALID_IMAGE_SIZE, "the image takes {size} bytes, but its buffer has {room}");
        Ok(self.finish_image(shape, pitches, levels, size, (parent.address, Backing::Parent(parent))))
    }

    fn finish_image(
        self,
        shape: ImageShape,
        stated_pitches: Pitches,
        mut levels: Vec<Descriptor>,
        size: usize,
        at: (usize, Backing),
    ) -> Arc<Memory> {
        levels.iter_mut().for_each(|level| level.pixels += at.0 as u64);
        self.finish(MemoryKind::Image(Image { shape, levels, stated_pitches }), size, at)
    }
}

impl Memory {
    /// A region of one level of an image, with `origin` and `region` in the API's order.
    pub fn pixels(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3], level: usize) -> Result<View> {
        let image @ Image { shape, levels, .. } = self.image()?;
        ensure!(level < levels.len(), CL_INVALID_MIP_LEVEL, "an image of {} levels has no level {level}", levels.len());
        let Descriptor { pixels, width, height, depth, .. } = levels[level];
        let size = shape.ty.axes([width, height, depth].map(|side| side as usize));
        let inside = (0..3).all(|axis| region[axis] > 0 && origin[axis].saturating_add(region[axis]) <= size[axis]);
        ensure!(inside, CL_INVALID_VALUE, "{region:?} pixels at {origin:?} are not a region of an image of {size:?}");
        let ([x, y, z], pitches) = (shape.in_bytes(shape.ty.axes(origin)), image.pitches(level));
        let address = pixels as usize + x + y * pitches.row + z * pitches.slice;
        Ok(View::of(self, address, shape.in_bytes(shape.ty.axes(region)), pitches))
    }
}
