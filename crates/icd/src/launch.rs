//! Launching kernels and native functions.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::command::{Both, Call};
use weft_runtime::launch::{KernelLaunch, RangeRequest};
use weft_runtime::memory::{Migration, Use};
use weft_runtime::{Kernel, Memory, Queue, Result, ensure, error};

use crate::entry::{Enqueue, EventList, EventOut, call, owned};
use crate::ffi::{Handle, In, Out, required};

/// The first `dims` numbers, and `rest` for the other dimensions.
pub fn per_dimension(numbers: In<u64>, dims: cl_uint, rest: u64) -> Option<[u64; 3]> {
    (!numbers.is_null())
        .then(|| [0, 1, 2].map(|dim| if dim < dims { numbers.at(dim as usize) } else { None }.unwrap_or(rest)))
}

pub fn range(dims: cl_uint, offset: In<u64>, global: In<u64>, local: In<u64>) -> Result<RangeRequest> {
    ensure!((1..=3).contains(&dims), CL_INVALID_WORK_DIMENSION, "work_dim is {dims}, not 1, 2 or 3");
    Ok(RangeRequest {
        dims,
        offset: per_dimension(offset, dims, 0).unwrap_or_default(),
        global: per_dimension(global, dims, 1).unwrap_or_default(),
        local: per_dimension(local, dims, 1),
    })
}

fn launch(queue: &Queue, kernel: &Kernel, range: &RangeRequest) -> Result<KernelLaunch> {
    KernelLaunch::new(queue, kernel, range, &kernel.args())
}

pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_NDRANGE_KERNEL, count, list, event)
        .call(queue, |queue| launch(queue, &*kernel.get()?, &range(dims, offset, global, local)?))
}

pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    let one = RangeRequest { dims: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    Enqueue::new(CL_COMMAND_TASK, count, list, event).call(queue, |queue| launch(queue, &*kernel.get()?, &one))
}

pub extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: Out<u64>,
) -> cl_int {
    call(queue, |queue| {
        let (kernel, range) = (kernel.get()?, range(dims, offset, global, In::NULL)?);
        let chosen = launch(queue, &kernel, &range)?.range.local;
        ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a 0");
        ensure!(!local.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        local.set_all(&chosen[..dims as usize]);
        Ok(())
    })
}

pub extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(*mut u8)>,
    args: In<u8>,
    size: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<Memory>>,
    places: In<usize>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_NATIVE_KERNEL, count, list, event).call(queue, |queue| {
        let function = required(function)?;
        ensure!(!queue.device().is_gpu(), CL_INVALID_OPERATION, "a GPU runs no native kernels");
        ensure!(args.is_null() == (size == 0), CL_INVALID_VALUE, "args must be null exactly if cb_args is 0");
        let mut block = args.slice(size).unwrap_or_default().to_vec();
        let mut held: Vec<Arc<Memory>> = Vec::new();
        for (&buffer, place) in
            buffers.list(buffer_count, "mem_list")?.iter().zip(places.list(buffer_count, "args_mem_loc")?)
        {
            let buffer = (buffer.0 != 0).then(|| owned(queue, buffer)).transpose()?;
            buffer.iter().try_for_each(|buffer| buffer.ensure_buffer())?;
            let slot = block.get_mut(place.wrapping_sub(args.address())..).and_then(|rest| rest.first_chunk_mut());
            let outside = || error!(CL_INVALID_VALUE, "one of args_mem_loc does not point into args");
            *slot.ok_or_else(outside)? = buffer.as_ref().map_or(0, |buffer| buffer.extent().start).to_ne_bytes();
            held.extend(buffer);
        }
        let views = held.iter().map(|buffer| (buffer.whole(), Use::Modify)).collect();
        let call = Call(move || {
            let mut writable = block.clone();
            function(if writable.is_empty() { std::ptr::null_mut() } else { writable.as_mut_ptr() });
        });
        Ok(Both(Migration { views, to_host: true }, call))
    })
}
