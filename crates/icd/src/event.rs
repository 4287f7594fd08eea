//! Events.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::profile::{self, Wait};
use weft_runtime::{Context, Event, Events, Result, ensure, fail};

use crate::entry::{EventList, call, call_alone, create, reference_counting};
use crate::ffi::{Handle, Out, UserData, objects, required};
use crate::info::*;

/// One or more events of one context.
pub fn event_list(count: cl_uint, list: EventList) -> Result<Events> {
    let events: Events = objects(list.non_empty(count, "event_list")?)?;
    events.iter().try_for_each(|event| events[0].owner().ensure_owns(&**event))?;
    Ok(events)
}

pub extern "C" fn clWaitForEvents(count: cl_uint, list: EventList) -> cl_int {
    let wait = || {
        let _timer = profile::wait(Wait::Events);
        let statuses = event_list(count, list)?.into_iter().map(|event| event.wait());
        match statuses.enumerate().min_by_key(|&(_, status)| status) {
            Some((index, status @ ..0)) => {
                fail!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "event {index} failed with the status {status}")
            }
            _ => Ok(()),
        }
    };
    match list.at(0).filter(|_| count > 0) {
        Some(first) => call(first, |_| wait()),
        None => call_alone(wait),
    }
}

pub extern "C" fn clCreateUserEvent(context: Handle<Context>, code: Out<cl_int>) -> Handle<Event> {
    create(context, code, |context| Ok(Event::user(context.clone())))
}

pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> cl_int {
    call(event, |event| event.set_status(status))
}

reference_counting!(Event, clRetainEvent, clReleaseEvent);

pub extern "C" fn clSetEventCallback(
    handle: Handle<Event>,
    status: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> cl_int {
    call(handle, |event| {
        let (callback, known) = (required(callback)?, matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE));
        ensure!(known, CL_INVALID_VALUE, "the status {status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
        event.on_status(status, move |status| callback(handle, status, data));
        Ok(())
    })
}

query! { clGetEventInfo, event_info(Event, name: cl_event_info) }

fn event_info(event: &Arc<Event>, name: cl_event_info) -> Result<Value> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => object(event.queue()),
        CL_EVENT_CONTEXT => object(event.owner()),
        CL_EVENT_COMMAND_TYPE => uint(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => int(event.latest_status()),
        CL_EVENT_REFERENCE_COUNT => references(event),
        _ => return Err(unknown(name)),
    })
}

query! { clGetEventProfilingInfo, event_profiling_info(Event, name: cl_profiling_info) }

fn event_profiling_info(event: &Event, name: cl_profiling_info) -> Result<Value> {
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(unknown(name)),
    };
    event.time(status).map(ulong)
}
