//! Command buffers.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::command::Nothing;
use weft_runtime::command_buffer::{CommandBuffer, CommandBufferSettings, LaunchSettings, RecordedLaunch};
use weft_runtime::device::DeviceInfo;
use weft_runtime::launch::RangeRequest;
use weft_runtime::{Command, Kernel, Queue, Result, ensure, fail};

use crate::entry::{Enqueue, EventList, EventOut, call, call_alone, create, reference_counting};
use crate::ffi::{Handle, In, Out};
use crate::info::*;
use crate::launch::range;
use crate::mutable_dispatch::FIELDS;

/// `opencl-sys` has another number for this than the Khronos headers have.
const BUFFER_ASSERTS: u64 = 0x12b7;

pub fn capabilities(device: &DeviceInfo) -> u64 {
    let enqueue = if device.card.is_none() { CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR } else { 0 };
    CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR | enqueue
}

fn known_bits(value: u64, known: u64) -> Result<u64> {
    ensure!(value & !known == 0, CL_INVALID_VALUE, "a property's value has the unknown bits {:#x}", value & !known);
    Ok(value)
}

fn asserts(value: u64) -> Result<u64> {
    known_bits(value, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR)
}

pub extern "C" fn clCreateCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: In<u64>,
    code: Out<cl_int>,
) -> Handle<CommandBuffer> {
    let Some(&[queue]) = queues.slice(count as usize) else {
        code.set(call_alone(|| fail!(CL_INVALID_VALUE, "queues must be a list of exactly one queue")));
        return Handle::NULL;
    };
    create(queue, code, |queue| {
        queue.ensure_on_host()?;
        let mut settings = CommandBufferSettings::default();
        settings.properties = properties.properties(CL_INVALID_VALUE, |name, value| {
            let flags = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
            match name {
                CL_COMMAND_BUFFER_FLAGS_KHR => settings.flags = known_bits(value, flags)?,
                BUFFER_ASSERTS => settings.asserts = asserts(value)?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(CommandBuffer::new(queue.clone(), settings))
    })
}

reference_counting!(CommandBuffer, clRetainCommandBufferKHR, clReleaseCommandBufferKHR);

pub extern "C" fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    call(buffer, |buffer| buffer.finalise())
}

pub extern "C" fn clEnqueueCommandBufferKHR(
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    call(buffer, |buffer| {
        let replay = buffer.replay()?;
        let queue = match queues.list(queue_count, "queues")? {
            [] => buffer.queue.clone(),
            [queue] => queue.get()?,
            _ => fail!(CL_INVALID_VALUE, "the command buffer has one queue, but {queue_count} were given"),
        };
        buffer.queue.context.ensure_owns(&*queue)?;
        let same = queue.device_index == buffer.queue.device_index;
        ensure!(same, CL_INVALID_DEVICE, "the queue is for another device than the command buffer");
        Enqueue::new(CL_COMMAND_COMMAND_BUFFER_KHR, count, list, event).submit(&queue, replay)
    })
}

query! { clGetCommandBufferInfoKHR, command_buffer_info(CommandBuffer, name: cl_command_buffer_info_khr) }

fn command_buffer_info(buffer: &Arc<CommandBuffer>, name: cl_command_buffer_info_khr) -> Result<Value> {
    Ok(match name {
        CL_COMMAND_BUFFER_QUEUES_KHR => object(&buffer.queue),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => uint(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => references(buffer),
        CL_COMMAND_BUFFER_STATE_KHR => uint(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => properties(&buffer.settings.properties),
        CL_COMMAND_BUFFER_CONTEXT_KHR => object(&buffer.queue.context),
        _ => return Err(unknown(name)),
    })
}

/// The arguments that place a command in its command buffer.
pub struct Record {
    pub queue: Handle<Queue>,
    pub properties: In<u64>,
    pub count: cl_uint,
    pub list: In<u32>,
    pub sync_point: Out<u32>,
    pub mutable: Out<Handle<RecordedLaunch>>,
}

impl Record {
    fn check(&self, buffer: &CommandBuffer) -> Result {
        ensure!(self.queue.0 == 0, CL_INVALID_COMMAND_QUEUE, "command_queue must be null: the buffer has one queue");
        let list = self.list.list(self.count, "sync_point_wait_list");
        buffer.check_recording(list.map_err(|error| error.with_code(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))?)
    }

    /// The whole of an entry point that records the command which `make` checks and builds.
    pub fn call<C: Command>(self, buffer: Handle<CommandBuffer>, make: impl FnOnce(&Queue) -> Result<C>) -> cl_int {
        call(buffer, |buffer| {
            self.check(buffer)?;
            self.properties.properties(CL_INVALID_VALUE, |_, _| Ok(false))?;
            ensure!(self.mutable.is_null(), CL_INVALID_VALUE, "mutable_handle is given, but only launches can change");
            self.sync_point.set(buffer.record(make(&buffer.queue)?));
            Ok(())
        })
    }

    fn launch(self, buffer: &Arc<CommandBuffer>, kernel: Arc<Kernel>, range: RangeRequest) -> Result {
        let (mut updatable, mut asserted) = (FIELDS, buffer.settings.asserts);
        let properties = self.properties.properties(CL_INVALID_VALUE, |name, value| {
            match name {
                CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR => updatable = known_bits(value, FIELDS)?,
                CL_MUTABLE_DISPATCH_ASSERTS_KHR => asserted |= asserts(value)?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        let countable = asserted == 0 || range.local.is_some();
        ensure!(countable, CL_INVALID_VALUE, "a promise of no additional work-groups needs a local size");
        if buffer.settings.flags & CL_COMMAND_BUFFER_MUTABLE_KHR == 0 {
            updatable = 0;
        }
        let (sync_point, launch) = buffer.record_launch(kernel, range, LaunchSettings { updatable, properties })?;
        self.sync_point.set(sync_point);
        if !self.mutable.is_null() {
            self.mutable.set(Handle::of(&launch));
        }
        Ok(())
    }
}

/// Defines the entry points that enqueue and record the command which `$make` builds from a queue and the arguments.
macro_rules! recordable {
    ($enqueue:ident as $command_type:ident, $record:ident, $make:ident($($name:ident: $type:ty),*)) => {
        pub extern "C" fn $enqueue(
            queue: Handle<Queue>,
            $($name: $type,)*
            count: cl_uint,
            list: EventList,
            event: EventOut,
        ) -> cl_int {
            Enqueue::new($command_type, count, list, event).call(queue, |queue| $make(queue, $($name),*))
        }

        $crate::command_buffer::recordable!($record, $make($($name: $type),*));
    };
    ($record:ident, $make:ident($($name:ident: $type:ty),*)) => {
        #[allow(clippy::redundant_closure, reason = "errors take their name from the closure")]
        pub extern "C" fn $record(
            buffer: Handle<weft_runtime::command_buffer::CommandBuffer>,
            queue: Handle<Queue>,
            properties: In<u64>,
            $($name: $type,)*
            count: cl_uint,
            list: In<u32>,
            sync_point: Out<u32>,
            mutable: Out<Handle<weft_runtime::command_buffer::RecordedLaunch>>,
        ) -> cl_int {
            let record = $crate::command_buffer::Record { queue, properties, count, list, sync_point, mutable };
            record.call(buffer, |queue| $make(queue, $($name),*))
        }
    };
}
pub(crate) use recordable;

recordable! { clCommandBarrierWithWaitListKHR, barrier() }

fn barrier(_: &Queue) -> Result<Nothing> {
    Ok(Nothing)
}

pub extern "C" fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<u64>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    count: cl_uint,
    list: In<u32>,
    sync_point: Out<u32>,
    mutable: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    let record = Record { queue, properties, count, list, sync_point, mutable };
    call(buffer, |buffer| {
        record.check(buffer)?;
        record.launch(buffer, kernel.get()?, range(dims, offset, global, local)?)
    })
}
