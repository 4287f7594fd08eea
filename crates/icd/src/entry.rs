//! What entry points have in common: finding their object, catching panics, reporting errors, and enqueuing.

use std::any::type_name;
use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::check::{self, MapChange};
use weft_runtime::command::Both;
use weft_runtime::context::report;
use weft_runtime::error::catch_panic;
use weft_runtime::handle::{self, Object};
use weft_runtime::{Command, Context, Error, Event, Events, Queue, Result, Submission, ensure, error, profile};

use crate::ffi::{Handle, In, Out, objects};

/// The name of the entry point that the closure `F` is written in.
pub fn entry_point_of<F>() -> &'static str {
    let mut words = type_name::<F>().split(|c: char| !c.is_alphanumeric());
    let name = words.find(|word| word.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase)));
    name.unwrap_or("OpenCL")
}

#[cold]
fn failed<F>(context: Option<&Context>, error: &Error) -> cl_int {
    report(context, entry_point_of::<F>(), error);
    error.code()
}

/// An entry point that starts from no one object.
pub fn call_alone<F: FnOnce() -> Result>(body: F) -> cl_int {
    let _timer = profile::call(entry_point_of::<F>);
    catch_panic(body).map_or_else(|error| failed::<F>(None, &error), |()| CL_SUCCESS)
}

/// An entry point that works on the object behind `handle`, whose context hears of any error.
pub fn call<T: Object, F: FnOnce(&Arc<T>) -> Result>(handle: Handle<T>, body: F) -> cl_int {
    let _timer = profile::call(entry_point_of::<F>);
    match handle.get() {
        Ok(object) => {
            catch_panic(|| body(&object)).map_or_else(|error| failed::<F>(object.context(), &error), |()| CL_SUCCESS)
        }
        Err(error) => failed::<F>(None, &error),
    }
}

/// An entry point that returns a pointer, or null, and gives its code through `code`.
pub fn produce<T: Object>(handle: Handle<T>, code: Out<cl_int>, body: impl FnOnce(&Arc<T>) -> Result<usize>) -> usize {
    let mut result = 0;
    code.set(call(handle, |object| body(object).map(|pointer| result = pointer)));
    result
}

/// An entry point that returns a new object.
pub fn create<T: Object, U: Object>(
    handle: Handle<T>,
    code: Out<cl_int>,
    body: impl FnOnce(&Arc<T>) -> Result<Arc<U>>,
) -> Handle<U> {
    Handle::from_raw(produce(handle, code, |object| body(object).map(handle::retain)))
}

/// Gives the application all of these new objects, or only their number if `list` is null.
pub fn give_all<T: Object>(objects: Vec<Arc<T>>, room: cl_uint, list: Out<Handle<T>>, count: Out<cl_uint>) -> Result {
    let found = objects.len() as cl_uint;
    if !list.is_null() {
        ensure!(room >= found, CL_INVALID_VALUE, "there are {found} of them, but the list has room for {room}");
        list.set_all(&objects.into_iter().map(Handle::retained).collect::<Vec<_>>());
    }
    count.set(found);
    Ok(())
}

pub fn retain<T: Object>(object: &Arc<T>) -> Result {
    handle::retain(object.clone());
    Ok(())
}

/// Takes back a reference. If there is none, but the object lives, `otherwise` is the entry point.
pub fn release<T: Object, F: FnOnce(&Arc<T>) -> Result>(handle: Handle<T>, otherwise: F) -> cl_int {
    let _timer = profile::call(entry_point_of::<F>);
    match catch_panic(|| Ok(handle::release::<T>(handle.0))) {
        Ok(true) => CL_SUCCESS,
        Ok(false) => call(handle, otherwise),
        Err(panic) => panic.code(),
    }
}

pub fn not_retained<T: Object>() -> Error {
    error!(T::INVALID, "the {} has been released more often than retained", T::NOUN)
}

/// Defines the entry points that retain and release one kind of object.
macro_rules! reference_counting {
    ($type:ty, $retain:ident, $release:ident) => {
        pub extern "C" fn $retain(handle: $crate::ffi::Handle<$type>) -> cl_int {
            #[allow(clippy::redundant_closure, reason = "errors take their name from the closure")]
            $crate::entry::call(handle, |object| $crate::entry::retain(object))
        }

        pub extern "C" fn $release(handle: $crate::ffi::Handle<$type>) -> cl_int {
            $crate::entry::release(handle, |_| Err($crate::entry::not_retained::<$type>()))
        }
    };
}
pub(crate) use reference_counting;

/// Defines the entry point that adds to the `destructors` of one kind of object.
macro_rules! destructor_callbacks {
    ($type:ty, $entry:ident) => {
        pub extern "C" fn $entry(
            handle: Handle<$type>,
            callback: Option<extern "C" fn(Handle<$type>, $crate::ffi::UserData)>,
            data: $crate::ffi::UserData,
        ) -> cl_int {
            $crate::entry::call(handle, |object| {
                $crate::ffi::required(callback).map(|callback| object.destructors.add(move || callback(handle, data)))
            })
        }
    };
}
pub(crate) use destructor_callbacks;

pub type EventList = In<Handle<Event>>;
pub type EventOut = Out<Handle<Event>>;

/// The arguments that place a command in its queue.
#[derive(Clone, Copy)]
pub struct Enqueue {
    command_type: cl_command_type,
    blocking: bool,
    count: cl_uint,
    list: EventList,
    event: EventOut,
}

impl Enqueue {
    pub fn new(command_type: cl_command_type, count: cl_uint, list: EventList, event: EventOut) -> Self {
        Self { command_type, blocking: false, count, list, event }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    /// The whole of an entry point that enqueues the command which `make` checks and builds.
    pub fn call<C: Command>(self, queue: Handle<Queue>, make: impl FnOnce(&Queue) -> Result<C>) -> cl_int {
        call(queue, |queue| self.submit(queue, make(queue)?))
    }

    pub fn submit(self, queue: &Arc<Queue>, command: impl Command) -> Result {
        self.submit_after(queue, command, &self.wait_list(queue)?)
    }

    /// Submits a map or an unmap, which the checker has to know about.
    pub fn submit_mapping(
        self,
        queue: &Arc<Queue>,
        command: impl Command,
        wait_list: &[Arc<Event>],
        change: impl FnOnce() -> Result<MapChange>,
    ) -> Result {
        match check::is_on() {
            true => self.submit_after(queue, Both(command, change()?), wait_list),
            false => self.submit_after(queue, command, wait_list),
        }
    }

    pub fn wait_list(self, queue: &Queue) -> Result<Events> {
        let events = self.list.list(self.count, "event_wait_list").and_then(objects::<_, Events>);
        let events = events.map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
        events.iter().try_for_each(|event| queue.context.ensure_owns(&**event))?;
        Ok(events)
    }

    pub fn submit_after(self, queue: &Arc<Queue>, command: impl Command, wait_list: &[Arc<Event>]) -> Result {
        let Self { command_type, blocking, event, .. } = self;
        let submission = Submission { command_type, wait_list, blocking, wants_event: !event.is_null() };
        if let Some(made) = queue.enqueue(command, submission)? {
            event.set(Handle::retained(made));
        }
        Ok(())
    }
}

/// The object behind `handle`, which must be in the queue's context.
pub fn owned<T: Object>(queue: &Queue, handle: Handle<T>) -> Result<Arc<T>> {
    let object = handle.get()?;
    queue.context.ensure_owns(&*object)?;
    Ok(object)
}
