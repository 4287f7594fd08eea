//! Command queues, markers and barriers.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::capabilities::{DEVICE_QUEUE_MAX_BYTES, DEVICE_QUEUE_PREFERRED_BYTES};
use weft_runtime::command::Nothing;
use weft_runtime::{Context, Level, LogicalDevice, Queue, QueueSettings, Result, ensure, fail};

use crate::entry::{Enqueue, EventList, EventOut, call, create, reference_counting};
use crate::event::event_list;
use crate::ffi::{Handle, In, Out};
use crate::info::*;

pub const HOST_PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

fn check_flags(flags: u64, known: u64) -> Result {
    let has = |flag| flags & flag != 0;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "the queue's properties have the unknown bits {:#x}",
        flags & !known
    );
    let (on_device, out_of_order) = (has(CL_QUEUE_ON_DEVICE), has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    ensure!(out_of_order || !on_device, CL_INVALID_VALUE, "an on-device queue must be out of order");
    ensure!(on_device || !has(CL_QUEUE_ON_DEVICE_DEFAULT), CL_INVALID_VALUE, "a default queue must be on the device");
    Ok(())
}

/// Priorities and throttles have the same three values.
fn level(value: u64) -> Result<Level> {
    Ok(match u32::try_from(value) {
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Level::High,
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Level::Medium,
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Level::Low,
        _ => fail!(CL_INVALID_VALUE, "a queue's priority or throttle is {value:#x}, not high, medium or low"),
    })
}

pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<LogicalDevice>,
    flags: cl_command_queue_properties,
    code: Out<cl_int>,
) -> Handle<Queue> {
    create(context, code, |context| {
        let index = context.device_index(&device.get()?)?;
        check_flags(flags, HOST_PROPERTIES)?;
        Ok(Queue::new(context.clone(), index, QueueSettings { flags, ..QueueSettings::default() }))
    })
}

pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<LogicalDevice>,
    properties: In<u64>,
    code: Out<cl_int>,
) -> Handle<Queue> {
    create(context, code, |context| {
        let index = context.device_index(&device.get()?)?;
        let (mut flags, mut size, mut priority, mut throttle) = (0, None, None, None);
        let properties = properties.properties(CL_INVALID_VALUE, |name, value| {
            match u32::try_from(name) {
                Ok(CL_QUEUE_PROPERTIES) => flags = value,
                Ok(CL_QUEUE_SIZE) => size = Some(value),
                _ if name == CL_QUEUE_PRIORITY_KHR => priority = Some(level(value)?),
                _ if name == CL_QUEUE_THROTTLE_KHR => throttle = Some(level(value)?),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        check_flags(flags, HOST_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)?;
        let hinted = priority.or(throttle).is_some();
        let (priority, throttle) = (priority.unwrap_or_default(), throttle.unwrap_or_default());
        let settings = QueueSettings { flags, size: None, priority, throttle, properties };
        if flags & CL_QUEUE_ON_DEVICE != 0 {
            ensure!(!hinted, CL_INVALID_QUEUE_PROPERTIES, "an on-device queue has no priority or throttle");
            return device_queue(context, index, settings, size.unwrap_or(DEVICE_QUEUE_PREFERRED_BYTES.into()));
        }
        ensure!(size.is_none(), CL_INVALID_VALUE, "only an on-device queue has a size");
        Ok(Queue::new(context.clone(), index, settings))
    })
}

fn device_queue(context: &Arc<Context>, index: usize, settings: QueueSettings, size: u64) -> Result<Arc<Queue>> {
    let supported = !context.devices[index].is_gpu();
    ensure!(supported, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
    let limit = DEVICE_QUEUE_MAX_BYTES;
    ensure!(size <= limit.into(), CL_INVALID_VALUE, "CL_QUEUE_SIZE is {size}, but the limit is {limit}");
    let is_default = settings.flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
    if let Some(existing) = context.default_queue(index).filter(|_| is_default) {
        return Ok(existing);
    }
    let queue = Queue::new(context.clone(), index, QueueSettings { size: Some(size as u32), ..settings });
    if is_default {
        context.set_default_queue(&queue);
    }
    Ok(queue)
}

pub extern "C" fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<LogicalDevice>,
    queue: Handle<Queue>,
) -> cl_int {
    call(context, |context| {
        let index = context.device_index(&device.get()?)?;
        ensure!(!context.devices[index].is_gpu(), CL_INVALID_OPERATION, "the device has no on-device queues");
        let queue = queue.get()?;
        let fits = queue.is_on_device() && Arc::ptr_eq(&queue.context, context) && queue.device_index == index;
        ensure!(fits, CL_INVALID_COMMAND_QUEUE, "the queue is not an on-device queue of this context and device");
        context.set_default_queue(&queue);
        Ok(())
    })
}

reference_counting!(Queue, clRetainCommandQueue, clReleaseCommandQueue);

query! { clGetCommandQueueInfo, command_queue_info(Queue, name: cl_command_queue_info) }

fn command_queue_info(queue: &Arc<Queue>, name: cl_command_queue_info) -> Result<Value> {
    Ok(match name {
        CL_QUEUE_CONTEXT => object(&queue.context),
        CL_QUEUE_DEVICE => object(queue.device()),
        CL_QUEUE_REFERENCE_COUNT => references(queue),
        CL_QUEUE_PROPERTIES => ulong(queue.settings.flags),
        CL_QUEUE_PROPERTIES_ARRAY => properties(&queue.settings.properties),
        CL_QUEUE_SIZE => match queue.settings.size {
            Some(size) => uint(size),
            None => fail!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"),
        },
        CL_QUEUE_DEVICE_DEFAULT => size(queue.context.default_queue_handle(queue.device_index)),
        _ => return Err(unknown(name)),
    })
}

pub extern "C" fn clSetCommandQueueProperty(queue: Handle<Queue>, flags: u64, _: cl_bool, _: Out<u64>) -> cl_int {
    call(queue, |_| {
        check_flags(flags, HOST_PROPERTIES)?;
        fail!(CL_INVALID_OPERATION, "a queue's properties cannot be changed")
    })
}

/// Every command is issued when it is enqueued.
pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    call(queue, |queue| queue.ensure_on_host())
}

pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    call(queue, |queue| queue.finish())
}

pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_MARKER, count, list, event).call(queue, |_| Ok(Nothing))
}

pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_BARRIER, count, list, event).call(queue, |_| Ok(Nothing))
}

pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: EventOut) -> cl_int {
    Enqueue::new(CL_COMMAND_MARKER, 0, In::NULL, event).call(queue, |_| {
        ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
        Ok(Nothing)
    })
}

pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    Enqueue::new(CL_COMMAND_BARRIER, 0, In::NULL, Out::NULL).call(queue, |_| Ok(Nothing))
}

pub extern "C" fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: cl_uint, list: EventList) -> cl_int {
    Enqueue::new(CL_COMMAND_BARRIER, count, list, Out::NULL).call(queue, |_| event_list(count, list).map(|_| Nothing))
}
