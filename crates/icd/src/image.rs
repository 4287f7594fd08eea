//! Creating images, and the queries about them.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::memory::format::Format;
use weft_runtime::memory::{ImageShape, ImageType, MemoryFlags, Pitches};
use weft_runtime::{Context, Memory, Result, ensure, error};

use crate::entry::{call, create};
use crate::ffi::{Handle, HostPtr, In, Out};
use crate::info::*;
use crate::memory::request;

/// A `cl_image_format`: the channel order and the data type.
type FormatIn = In<[u32; 2]>;

fn read_format(format: FormatIn) -> Result<Option<Format>> {
    format.at(0).map(|[order, data]| Format::new(order, data)).transpose()
}

fn shape(format: Format, desc: &cl_image_desc) -> Result<ImageShape> {
    let ty = ImageType::find(desc.image_type, CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure!(desc.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples is {}, not 0", desc.num_samples);
    let given =
        [desc.image_width, desc.image_height, if ty.layered { desc.image_array_size } else { desc.image_depth }];
    let size = [0, 1, 2].map(|axis| if ty.limits[axis] > 1 { given[axis] } else { 1 });
    Ok(ImageShape { ty, format, size, mip_levels: desc.num_mip_levels })
}

fn pitches(desc: &cl_image_desc) -> Pitches {
    Pitches { row: desc.image_row_pitch, slice: desc.image_slice_pitch }
}

fn new_image(
    context: &Arc<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    format: FormatIn,
    desc: Option<cl_image_desc>,
    host: HostPtr,
) -> Result<Arc<Memory>> {
    let properties = properties.properties(CL_INVALID_PROPERTY, |_, _| Ok(false))?;
    let request = request(context, flags, properties, host.optional())?;
    let format =
        read_format(format)?.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
    let desc = desc.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?;
    let shape = shape(format, &desc)?;
    let parent = Handle::<Memory>::from_raw(desc.buffer as usize).optional();
    match parent.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))? {
        Some(parent) => {
            context.ensure_owns(&*parent)?;
            request.image_of(parent, shape, pitches(&desc))
        }
        // SAFETY: the specification asks just that of `host_ptr`.
        None => unsafe { request.image(shape, pitches(&desc)) },
    }
}

pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    format: FormatIn,
    desc: In<cl_image_desc>,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| new_image(context, properties, flags, format, desc.at(0), host))
}

pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: FormatIn,
    desc: In<cl_image_desc>,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| new_image(context, In::NULL, flags, format, desc.at(0), host))
}

/// The older calls have no descriptor, and so no code for a bad one.
fn older_image(
    context: &Arc<Context>,
    flags: cl_mem_flags,
    format: FormatIn,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    pitches: Pitches,
    host: HostPtr,
) -> Result<Arc<Memory>> {
    let desc = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch: pitches.row,
        image_slice_pitch: pitches.slice,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    new_image(context, In::NULL, flags, format, Some(desc), host).map_err(|error| match error.code() {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: FormatIn,
    width: usize,
    height: usize,
    row: usize,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| {
        older_image(context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], Pitches { row, slice: 0 }, host)
    })
}

pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: FormatIn,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| {
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, but must be more than 1");
        older_image(context, flags, format, CL_MEM_OBJECT_IMAGE3D, [width, height, depth], Pitches { row, slice }, host)
    })
}

pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    room: cl_uint,
    formats: Out<[u32; 2]>,
    count: Out<cl_uint>,
) -> cl_int {
    call(context, |_| {
        MemoryFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let ty = ImageType::find(image_type, CL_INVALID_VALUE)?;
        let supported: Vec<_> = Format::all().filter(|&format| ty.supports(format)).map(Format::codes).collect();
        formats.fill(room, &supported, count)
    })
}

query! { clGetImageInfo, image_info(Memory, name: cl_image_info) }

fn image_info(memory: &Memory, name: cl_image_info) -> Result<Value> {
    let image = memory.image()?;
    let ImageShape { ty, format, size: [width, height, depth], mip_levels } = image.shape;
    let size_if = |applies: bool, value| size(if applies { value } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => uints(format.codes()),
        CL_IMAGE_ELEMENT_SIZE => size(format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => size(image.stated_pitches.row),
        CL_IMAGE_SLICE_PITCH => size_if(ty.has_slices(), image.stated_pitches.slice),
        CL_IMAGE_WIDTH => size(width),
        CL_IMAGE_HEIGHT => size_if(ty.dims > 1, height),
        CL_IMAGE_DEPTH => size_if(ty.dims > 2, depth),
        CL_IMAGE_ARRAY_SIZE => size_if(ty.layered, depth),
        CL_IMAGE_BUFFER => object(memory.parent()),
        CL_IMAGE_NUM_MIP_LEVELS => uint(mip_levels),
        CL_IMAGE_NUM_SAMPLES => uint(0),
        _ => return Err(unknown(name)),
    })
}

query! {
    clGetImageRequirementsInfoEXT,
    image_requirements_info(
        Context, properties: In<u64>, flags: cl_mem_flags, format: FormatIn, desc: In<cl_image_desc>, name: cl_uint
    )
}

fn image_requirements_info(
    _: &Context,
    properties: In<u64>,
    flags: cl_mem_flags,
    format: FormatIn,
    desc: In<cl_image_desc>,
    name: cl_uint,
) -> Result<Value> {
    properties.properties(CL_INVALID_PROPERTY, |_, _| Ok(false))?;
    MemoryFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let (format, desc) = (read_format(format)?, desc.at(0));
    let ty = desc
        .filter(|desc| desc.image_type != 0)
        .map(|desc| ImageType::find(desc.image_type, CL_INVALID_IMAGE_DESCRIPTOR));
    let ty = ty.transpose()?;
    // What is left out stands for all of its values.
    let limit = |axis: usize, applies: fn(&ImageType) -> bool| {
        let types = ImageType::all().filter(|other| ty.is_none_or(|ty| ty.code == other.code) && applies(other));
        let lowest = types.map(|ty| ty.limits[axis] as u32).min();
        lowest.map(uint).ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "the type of image has no such dimension"))
    };
    match name {
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT | CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT => {
            let has_width = ty.and(desc).is_none_or(|desc| desc.image_width > 0);
            ensure!(has_width, CL_INVALID_IMAGE_DESCRIPTOR, "image_width is 0");
            let formats = format.map_or_else(|| Format::all().collect(), |format| vec![format]);
            Ok(size(formats.into_iter().map(Format::alignment).fold(1, usize::max)))
        }
        CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT => Ok(size(1)),
        CL_IMAGE_REQUIREMENTS_SIZE_EXT => {
            let missing = || error!(CL_INVALID_VALUE, "the size needs both image_format and image_desc");
            let (format, desc) = format.zip(desc).ok_or_else(missing)?;
            let shape = shape(format, &desc)?;
            Ok(size(shape.lay_out(shape.checked_pitches(pitches(&desc), CL_INVALID_IMAGE_DESCRIPTOR)?).1))
        }
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT => limit(0, |_| true),
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT => limit(1, |ty| ty.dims > 1),
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => limit(2, |ty| ty.dims > 2),
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => limit(2, |ty| ty.layered),
        _ => Err(unknown(name)),
    }
}
