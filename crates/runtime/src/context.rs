//! Contexts.

use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;

use crate::handle::{Destructors, Identity, Object, object};
use crate::memory::{Allocation, Allocator, SharedMemory};
use crate::process::lock;
use crate::{Error, LogicalDevice, Queue, Result, capabilities, check, ensure, error};

pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub destructors: Destructors,
    identity: Identity,
    pub devices: Vec<Arc<LogicalDevice>>,
    /// Those of them that have memory of their own.
    pub(crate) accelerators: Vec<Arc<LogicalDevice>>,
    /// As the application gave them.
    pub properties: Vec<u64>,
    pub allocator: Arc<Allocator>,
    pub shared_memory: SharedMemory,
    notify: Option<Notify>,
    /// For each device, its default on-device queue.
    default_queues: Vec<Mutex<Weak<Queue>>>,
}
object!(Context, "context", CL_INVALID_CONTEXT, |context| Some(context));

impl Context {
    /// A device that is listed twice counts once.
    pub fn new(listed: &[Arc<LogicalDevice>], properties: Vec<u64>, notify: Option<Notify>) -> Arc<Self> {
        let first_mentions = listed.iter().enumerate().filter(|&(at, device)| position(listed, device) == Some(at));
        let devices: Vec<_> = first_mentions.map(|(_, device)| device.clone()).collect();
        Arc::new(Self {
            destructors: Destructors::default(),
            identity: Identity::default(),
            default_queues: devices.iter().map(|_| Mutex::default()).collect(),
            accelerators: devices.iter().filter(|device| device.is_gpu()).cloned().collect(),
            devices,
            properties,
            allocator: Arc::default(),
            shared_memory: SharedMemory::default(),
            notify,
        })
    }

    /// The place of `device` in [`Self::devices`].
    pub fn device_index(&self, device: &Arc<LogicalDevice>) -> Result<usize> {
        position(&self.devices, device).ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not in the context"))
    }

    /// The size of the largest object that some device takes.
    pub fn max_allocation(&self) -> usize {
        self.devices.iter().map(|device| capabilities::max_allocation(device.info())).max().unwrap_or(0)
    }

    /// Memory that the host and all devices use at one address.
    pub fn allocate_shared(&self, size: usize, align: usize) -> Result<Allocation> {
        match self.accelerators.first() {
            Some(device) => Allocation::shared(device, size, align),
            None => self.allocator.allocate(size, align, true),
        }
    }

    pub fn ensure_owns<T: Object>(&self, object: &T) -> Result {
        let owned = object.context().is_some_and(|owner| std::ptr::eq(owner, self));
        ensure!(owned, CL_INVALID_CONTEXT, "the {} belongs to another context", T::NOUN);
        Ok(())
    }

    pub fn default_queue(&self, device_index: usize) -> Option<Arc<Queue>> {
        lock(&self.default_queues[device_index]).upgrade()
    }

    /// The handle of the default queue, or 0.
    pub fn default_queue_handle(&self, device_index: usize) -> usize {
        self.default_queue(device_index).map_or(0, |queue| queue.identity().get())
    }

    pub fn set_default_queue(&self, queue: &Arc<Queue>) {
        *lock(&self.default_queues[queue.device_index]) = Arc::downgrade(queue);
    }
}

pub(crate) fn position(devices: &[Arc<LogicalDevice>], device: &Arc<LogicalDevice>) -> Option<usize> {
    devices.iter().position(|other| Arc::ptr_eq(other, device))
}

/// Tells the context's callback and the log that `action` failed.
#[cold]
pub fn report(context: Option<&Context>, action: &str, error: &Error) {
    let line = format!("{action}: {error}");
    error::log(format_args!("{line}"));
    if check::is_on() {
        check::note_failure(action, error);
    }
    if let Some(notify) = context.and_then(|context| context.notify.as_ref()) {
        notify(&line);
    }
}
