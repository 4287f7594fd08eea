//! Semaphores.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::semaphore::{Semaphore, Signal, Wait};
use weft_runtime::{Context, Events, LogicalDevice, Queue, Result, ensure, fail};

use crate::entry::{Enqueue, EventList, EventOut, call, create, owned, reference_counting};
use crate::ffi::{Handle, In, Out};
use crate::info::*;

pub extern "C" fn clCreateSemaphoreWithPropertiesKHR(
    context: Handle<Context>,
    list: In<u64>,
    code: Out<cl_int>,
) -> Handle<Semaphore> {
    create(context, code, |context| {
        list.read("sema_props")?;
        let word = |index| list.at(index).unwrap_or_default();
        let (mut typed, mut device, mut end) = (false, None, 0);
        // The devices are a list within the list, so this is not made of pairs.
        while word(end) != 0 {
            let (name, value) = (word(end), word(end + 1));
            end += 2;
            match u32::try_from(name) {
                Ok(CL_SEMAPHORE_TYPE_KHR) if !typed && value == CL_SEMAPHORE_TYPE_BINARY_KHR.into() => typed = true,
                Ok(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) if device.is_none() => {
                    ensure!(value != 0 && word(end) == 0, CL_INVALID_DEVICE, "a semaphore has exactly one device");
                    device = Some(context.device_index(&Handle::<LogicalDevice>::from_raw(value as usize).get()?)?);
                    end += 1;
                }
                _ => fail!(CL_INVALID_PROPERTY, "the property {name:#x} is unknown, repeated or cannot be {value:#x}"),
            }
        }
        ensure!(typed, CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
        let settled = device.is_some() || context.devices.len() == 1;
        ensure!(settled, CL_INVALID_PROPERTY, "the context has several devices, but sema_props names none");
        let device = context.devices[device.unwrap_or(0)].clone();
        Ok(Semaphore::new(context.clone(), device, (0..=end).map(word).collect()))
    })
}

reference_counting!(Semaphore, clRetainSemaphoreKHR, clReleaseSemaphoreKHR);

fn semaphores(queue: &Queue, count: cl_uint, handles: In<Handle<Semaphore>>) -> Result<Vec<Arc<Semaphore>>> {
    let usable = |&handle| {
        let semaphore: Arc<Semaphore> = owned(queue, handle)?;
        let same = Arc::ptr_eq(&semaphore.device, queue.device());
        ensure!(same, CL_INVALID_COMMAND_QUEUE, "the semaphore is for another device than the queue");
        Ok(semaphore)
    };
    handles.non_empty(count, "sema_objects")?.iter().map(usable).collect()
}

/// Defines an entry point that enqueues what `$make` builds from the semaphores. It may add to the wait list.
macro_rules! semaphore_command {
    ($entry:ident as $command_type:ident, $make:expr) => {
        pub extern "C" fn $entry(
            queue: Handle<Queue>,
            semaphore_count: cl_uint,
            handles: In<Handle<Semaphore>>,
            _payloads: In<u64>,
            count: cl_uint,
            list: EventList,
            event: EventOut,
        ) -> cl_int {
            let enqueue = Enqueue::new($command_type, count, list, event);
            call(queue, |queue| {
                queue.ensure_on_host()?;
                let semaphores = semaphores(queue, semaphore_count, handles)?;
                let mut wait_list = enqueue.wait_list(queue)?;
                // Unlike other commands, these are refused if an event in their list has failed.
                let sound = wait_list.iter().all(|event| event.status() >= CL_COMPLETE);
                ensure!(sound, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in event_wait_list has failed");
                enqueue.submit_after(queue, $make(semaphores, &mut wait_list), &wait_list)
            })
        }
    };
}

semaphore_command!(clEnqueueSignalSemaphoresKHR as CL_COMMAND_SEMAPHORE_SIGNAL_KHR, |semaphores, _| Signal(semaphores));
semaphore_command!(clEnqueueWaitSemaphoresKHR as CL_COMMAND_SEMAPHORE_WAIT_KHR, wait);

fn wait(semaphores: Vec<Arc<Semaphore>>, wait_list: &mut Events) -> Wait {
    wait_list.extend(semaphores.iter().filter_map(|semaphore| semaphore.take_signal()));
    Wait(semaphores)
}

/// Programs look for this beside the others, although no type of handle can be exported.
pub extern "C" fn clGetSemaphoreHandleForTypeKHR(
    semaphore: Handle<Semaphore>,
    device: Handle<LogicalDevice>,
    handle_type: cl_uint,
    _room: usize,
    _value: Out<u8>,
    _size_out: Out<usize>,
) -> cl_int {
    call(semaphore, |semaphore| {
        semaphore.context.device_index(&device.get()?)?;
        fail!(CL_INVALID_VALUE, "the semaphore cannot be exported as a handle of type {handle_type:#x}")
    })
}

query! { clGetSemaphoreInfoKHR, semaphore_info(Semaphore, name: cl_semaphore_info_khr) }

fn semaphore_info(semaphore: &Arc<Semaphore>, name: cl_semaphore_info_khr) -> Result<Value> {
    Ok(match name {
        CL_SEMAPHORE_CONTEXT_KHR => object(&semaphore.context),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => references(semaphore),
        CL_SEMAPHORE_PROPERTIES_KHR => properties(&semaphore.properties),
        CL_SEMAPHORE_TYPE_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => ulong(semaphore.is_signalled().into()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => object(&semaphore.device),
        _ => return Err(unknown(name)),
    })
}
