//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::context::Notify;
use weft_runtime::{Context, LogicalDevice, Platform, Result};

use crate::device::devices_of_type;
use crate::entry::{create, destructor_callbacks, entry_point_of, reference_counting};
use crate::ffi::{Handle, In, Out, UserData, check_boolean, objects};
use crate::info::*;
use crate::platform::PLATFORM;

type Callback = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

fn read_properties(properties: In<u64>) -> Result<Vec<u64>> {
    properties.properties(CL_INVALID_PROPERTY, |name, value| match name as cl_context_properties {
        CL_CONTEXT_PLATFORM => Handle::<Platform>::from_raw(value as usize).get().map(|_| true),
        CL_CONTEXT_INTEROP_USER_SYNC => check_boolean(name, value),
        _ => Ok(false),
    })
}

/// The callback also hears why the context could not be made.
fn new_context<F: FnOnce() -> Result<Vec<Arc<LogicalDevice>>>>(
    properties: In<u64>,
    callback: Callback,
    data: UserData,
    devices: F,
) -> Result<Arc<Context>> {
    data.check(callback)?;
    let notify = callback.map(|callback| -> Notify {
        Box::new(move |line| {
            let line = CString::new(line.replace('\0', "")).unwrap_or_default();
            callback(line.as_ptr(), std::ptr::null(), 0, data);
        })
    });
    let (properties, devices) =
        read_properties(properties).and_then(|properties| Ok((properties, devices()?))).inspect_err(|error| {
            notify.iter().for_each(|notify| notify(&format!("{}: {error}", entry_point_of::<F>())));
        })?;
    Ok(Context::new(&devices, properties, notify))
}

pub extern "C" fn clCreateContext(
    properties: In<u64>,
    count: cl_uint,
    devices: In<Handle<LogicalDevice>>,
    callback: Callback,
    data: UserData,
    code: Out<cl_int>,
) -> Handle<Context> {
    create(Handle::of(&PLATFORM), code, |_| {
        new_context(properties, callback, data, || objects(devices.non_empty(count, "devices")?))
    })
}

pub extern "C" fn clCreateContextFromType(
    properties: In<u64>,
    wanted: cl_device_type,
    callback: Callback,
    data: UserData,
    code: Out<cl_int>,
) -> Handle<Context> {
    create(Handle::of(&PLATFORM), code, |platform| {
        new_context(properties, callback, data, || devices_of_type(platform, wanted))
    })
}

reference_counting!(Context, clRetainContext, clReleaseContext);
destructor_callbacks!(Context, clSetContextDestructorCallback);

query! { clGetContextInfo, context_info(Context, name: cl_context_info) }

fn context_info(context: &Arc<Context>, name: cl_context_info) -> Result<Value> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => references(context),
        CL_CONTEXT_NUM_DEVICES => uint(context.devices.len() as u32),
        CL_CONTEXT_DEVICES => handles(&context.devices),
        CL_CONTEXT_PROPERTIES => properties(&context.properties),
        _ => return Err(unknown(name)),
    })
}
