//! The commands on images.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::memory::{Fill, Pitches, Transfer, View};
use weft_runtime::{Memory, Queue, Result, ensure};

use crate::buffer::{Direction, Triple};
use crate::command_buffer::recordable;
use crate::entry::{Enqueue, EventList, EventOut, owned, produce};
use crate::ffi::{Handle, HostPtr, In, Out};
use crate::memory::{check_map_access, map};

/// The origin in a mipmapped image has the level after its coordinates, which may make it four numbers.
fn pixels(memory: &Arc<Memory>, origin: Triple, region: Triple) -> Result<View> {
    let image = memory.image()?;
    let (mut start, mut level, after) = (origin.read("the origin")?, 0, image.shape.ty.coordinates());
    if image.levels.len() > 1 {
        level = origin.cast().at(after).unwrap_or_default();
        start.iter_mut().skip(after).take(1).for_each(|number| *number = 0);
    }
    memory.pixels(start, region.read("region")?, level)
}

/// Defines the entry point that reads or writes an image.
macro_rules! host_transfer {
    ($direction:expr, $name:ident as $command_type:ident) => {
        pub extern "C" fn $name(
            queue: Handle<Queue>,
            image: Handle<Memory>,
            blocking: cl_bool,
            origin: Triple,
            region: Triple,
            row: usize,
            slice: usize,
            host: HostPtr,
            count: cl_uint,
            list: EventList,
            event: EventOut,
        ) -> cl_int {
            Enqueue::new($command_type, count, list, event).blocking(blocking).call(queue, |queue| {
                let image = owned(queue, image)?;
                let object = pixels(&image, origin, region)?;
                let host = host_pixels(&image, host, object.size(), Pitches { row, slice })?;
                $direction.transfer(&image, object, host)
            })
        }
    };
}

host_transfer!(Direction::Read, clEnqueueReadImage as CL_COMMAND_READ_IMAGE);
host_transfer!(Direction::Write, clEnqueueWriteImage as CL_COMMAND_WRITE_IMAGE);

fn host_pixels(image: &Memory, host: HostPtr, size: [usize; 3], pitches: Pitches) -> Result<View> {
    let allowed = pitches.slice == 0 || image.image()?.shape.ty.has_slices();
    ensure!(allowed, CL_INVALID_VALUE, "the slice pitch is {}, but must be 0 for a 1D or 2D image", pitches.slice);
    host.view("ptr", 0, size, pitches.checked(size, CL_INVALID_VALUE)?)
}

recordable! {
    clEnqueueCopyImage as CL_COMMAND_COPY_IMAGE, clCommandCopyImageKHR,
    copy(from: Handle<Memory>, to: Handle<Memory>, from_origin: Triple, to_origin: Triple, region: Triple)
}

fn copy(
    queue: &Queue,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    region: Triple,
) -> Result<Transfer> {
    let (from, to) = (owned(queue, from)?, owned(queue, to)?);
    let formats = [from.image()?.shape.format.codes(), to.image()?.shape.format.codes()];
    ensure!(formats[0] == formats[1], CL_IMAGE_FORMAT_MISMATCH, "the images have the formats {formats:x?}");
    let from = pixels(&from, from_origin, region)?;
    Transfer::new(pixels(&to, to_origin, region)?, from)
}

/// A region of an image, and the same pixels without gaps in a buffer.
fn with_buffer(
    queue: &Queue,
    image: Handle<Memory>,
    origin: Triple,
    region: Triple,
    buffer: Handle<Memory>,
    offset: usize,
) -> Result<(View, View)> {
    let (image, buffer) = (owned(queue, image)?, owned(queue, buffer)?);
    buffer.ensure_buffer()?;
    let related = image.image()?.shape.ty.code == CL_MEM_OBJECT_IMAGE1D_BUFFER
        && image.parent().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
    ensure!(!related, CL_INVALID_MEM_OBJECT, "the image is made from the very buffer");
    let pixels = pixels(&image, origin, region)?;
    let packed = buffer.rectangle([offset, 0, 0], pixels.size(), Pitches::default())?;
    Ok((pixels, packed))
}

recordable! {
    clEnqueueCopyImageToBuffer as CL_COMMAND_COPY_IMAGE_TO_BUFFER, clCommandCopyImageToBufferKHR,
    to_buffer(image: Handle<Memory>, buffer: Handle<Memory>, origin: Triple, region: Triple, offset: usize)
}

fn to_buffer(
    queue: &Queue,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Transfer> {
    with_buffer(queue, image, origin, region, buffer, offset).and_then(|(pixels, packed)| Transfer::new(packed, pixels))
}

recordable! {
    clEnqueueCopyBufferToImage as CL_COMMAND_COPY_BUFFER_TO_IMAGE, clCommandCopyBufferToImageKHR,
    from_buffer(buffer: Handle<Memory>, image: Handle<Memory>, offset: usize, origin: Triple, region: Triple)
}

fn from_buffer(
    queue: &Queue,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Transfer> {
    with_buffer(queue, image, origin, region, buffer, offset).and_then(|(pixels, packed)| Transfer::new(pixels, packed))
}

recordable! {
    clEnqueueFillImage as CL_COMMAND_FILL_IMAGE, clCommandFillImageKHR,
    fill(image: Handle<Memory>, colour: In<u32>, origin: Triple, region: Triple)
}

fn fill(queue: &Queue, image: Handle<Memory>, colour: In<u32>, origin: Triple, region: Triple) -> Result<Fill> {
    let image = owned(queue, image)?;
    let format = image.image()?.shape.format;
    let colour = if format.is_depth() { [colour.read("fill_color")?; 4] } else { colour.cast().read("fill_color")? };
    Fill::new(pixels(&image, origin, region)?, &format.encode(colour))
}

pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row: Out<usize>,
    slice: Out<usize>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
    code: Out<cl_int>,
) -> usize {
    produce(queue, code, |queue| {
        let image = owned(queue, image)?;
        let (view, has_slices) = (pixels(&image, origin, region)?, image.image()?.shape.ty.has_slices());
        check_map_access(&image, flags)?;
        ensure!(!row.is_null(), CL_INVALID_VALUE, "image_row_pitch is null");
        ensure!(
            !slice.is_null() || !has_slices,
            CL_INVALID_VALUE,
            "image_slice_pitch is null for an image with slices"
        );
        row.set(view.pitches().row);
        slice.set(if has_slices { view.pitches().slice } else { 0 });
        map(Enqueue::new(CL_COMMAND_MAP_IMAGE, count, list, event).blocking(blocking), queue, &image, view, flags)
    })
}
