//! Buffers and the commands on them.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::memory::{Fill, Pitches, Transfer, View};
use weft_runtime::{Context, Memory, Queue, Result, ensure};

use crate::command_buffer::recordable;
use crate::entry::{Enqueue, EventList, EventOut, create, owned, produce};
use crate::ffi::{Handle, HostPtr, In, Out, check_boolean};
use crate::memory::{check_map_access, map, request};

pub type Triple = In<[usize; 3]>;

fn new_buffer(
    context: &Arc<Context>,
    properties: In<u64>,
    flags: u64,
    size: usize,
    host: HostPtr,
) -> Result<Arc<Memory>> {
    let properties = properties.properties(CL_INVALID_PROPERTY, |name, value| {
        Ok(name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && check_boolean(name, value)?)
    })?;
    let request = request(context, flags, properties, host.optional())?;
    // SAFETY: the specification asks just that of `host_ptr`.
    unsafe { request.buffer(size) }
}

pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| new_buffer(context, In::NULL, flags, size, host))
}

pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPtr,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| new_buffer(context, properties, flags, size, host))
}

pub extern "C" fn clCreateSubBuffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    how: cl_buffer_create_type,
    region: In<cl_buffer_region>,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(parent, code, |parent| {
        parent.ensure_buffer()?;
        ensure!(how == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "{how:#x} is not a way to create a sub-buffer");
        let cl_buffer_region { origin, size } = region.read("buffer_create_info")?;
        request(&parent.context, flags, Vec::new(), None)?.sub_buffer(parent.clone(), origin, size)
    })
}

/// Which way a command moves data between a memory object and the application's memory.
#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
}

impl Direction {
    pub fn transfer(self, memory: &Memory, object: View, host: View) -> Result<Transfer> {
        match self {
            Self::Read => memory.ensure_host_may_read().map(|()| Transfer::unchecked(host, object)),
            Self::Write => memory.ensure_host_may_write().map(|()| Transfer::unchecked(object, host)),
        }
    }
}

/// Defines the entry points that read and write in one direction.
macro_rules! host_transfers {
    ($direction:expr, $plain:ident as $plain_type:ident, $rect:ident as $rect_type:ident) => {
        pub extern "C" fn $plain(
            queue: Handle<Queue>,
            buffer: Handle<Memory>,
            blocking: cl_bool,
            offset: usize,
            size: usize,
            host: HostPtr,
            count: cl_uint,
            list: EventList,
            event: EventOut,
        ) -> cl_int {
            Enqueue::new($plain_type, count, list, event).blocking(blocking).call(queue, |queue| {
                let buffer = owned(queue, buffer)?;
                $direction.transfer(&buffer, buffer.range(offset, size)?, host.range("ptr", size)?)
            })
        }

        pub extern "C" fn $rect(
            queue: Handle<Queue>,
            buffer: Handle<Memory>,
            blocking: cl_bool,
            buffer_origin: Triple,
            host_origin: Triple,
            region: Triple,
            row: usize,
            slice: usize,
            host_row: usize,
            host_slice: usize,
            host: HostPtr,
            count: cl_uint,
            list: EventList,
            event: EventOut,
        ) -> cl_int {
            Enqueue::new($rect_type, count, list, event).blocking(blocking).call(queue, |queue| {
                let (buffer, region) = (owned(queue, buffer)?, region.read("region")?);
                let object = buffer.rectangle(buffer_origin.read("buffer_origin")?, region, Pitches { row, slice })?;
                let pitches = Pitches { row: host_row, slice: host_slice };
                let start = pitches.span(host_origin.read("host_origin")?, region)?.start;
                $direction.transfer(&buffer, object, host.view("ptr", start, region, pitches)?)
            })
        }
    };
}

host_transfers!(
    Direction::Read,
    clEnqueueReadBuffer as CL_COMMAND_READ_BUFFER,
    clEnqueueReadBufferRect as CL_COMMAND_READ_BUFFER_RECT
);
host_transfers!(
    Direction::Write,
    clEnqueueWriteBuffer as CL_COMMAND_WRITE_BUFFER,
    clEnqueueWriteBufferRect as CL_COMMAND_WRITE_BUFFER_RECT
);

recordable! {
    clEnqueueCopyBuffer as CL_COMMAND_COPY_BUFFER, clCommandCopyBufferKHR,
    copy(from: Handle<Memory>, to: Handle<Memory>, from_offset: usize, to_offset: usize, size: usize)
}

fn copy(
    queue: &Queue,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
) -> Result<Transfer> {
    let (from, to) = (owned(queue, from)?, owned(queue, to)?);
    Transfer::new(to.range(to_offset, size)?, from.range(from_offset, size)?)
}

recordable! {
    clEnqueueCopyBufferRect as CL_COMMAND_COPY_BUFFER_RECT, clCommandCopyBufferRectKHR,
    copy_rect(
        from: Handle<Memory>, to: Handle<Memory>, from_origin: Triple, to_origin: Triple, region: Triple,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    )
}

fn copy_rect(
    queue: &Queue,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    region: Triple,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> Result<Transfer> {
    let (same, from, to, region) = (from.0 == to.0, owned(queue, from)?, owned(queue, to)?, region.read("region")?);
    let from = from.rectangle(from_origin.read("src_origin")?, region, Pitches { row: from_row, slice: from_slice })?;
    let to = to.rectangle(to_origin.read("dst_origin")?, region, Pitches { row: to_row, slice: to_slice })?;
    ensure!(
        !same || from.pitches() == to.pitches(),
        CL_INVALID_VALUE,
        "a copy within one buffer has two sets of pitches"
    );
    Transfer::new(to, from)
}

recordable! {
    clEnqueueFillBuffer as CL_COMMAND_FILL_BUFFER, clCommandFillBufferKHR,
    fill(buffer: Handle<Memory>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
}

fn fill(
    queue: &Queue,
    buffer: Handle<Memory>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Fill> {
    patterned(owned(queue, buffer)?.range(offset, size)?, offset, pattern, pattern_size)
}

/// `start` is the offset or address that the pattern's size must divide.
pub fn patterned(view: View, start: usize, pattern: In<u8>, length: usize) -> Result<Fill> {
    let (code, size) = (CL_INVALID_VALUE, view.bytes());
    ensure!(length.is_power_of_two() && length <= 128, code, "pattern_size is {length}, not a power of two up to 128");
    let aligned = (start | size).is_multiple_of(length);
    ensure!(aligned, code, "the start {start} and the size {size} are not both multiples of pattern_size, {length}");
    pattern.read("pattern")?;
    Fill::new(view, pattern.slice(length).unwrap_or_default())
}

pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    list: EventList,
    event: EventOut,
    code: Out<cl_int>,
) -> usize {
    produce(queue, code, |queue| {
        let buffer = owned(queue, buffer)?;
        let view = buffer.range(offset, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "the size to map is 0");
        check_map_access(&buffer, flags)?;
        map(Enqueue::new(CL_COMMAND_MAP_BUFFER, count, list, event).blocking(blocking), queue, &buffer, view, flags)
    })
}
