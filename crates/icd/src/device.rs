//! Finding and dividing devices, and their timers.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::platform::{AFFINITY_DOMAINS, Partition};
use weft_runtime::process::nanoseconds;
use weft_runtime::{LogicalDevice, Platform, Result, check, ensure, error, fail};

use crate::entry::{call, give_all, not_retained, release, retain};
use crate::ffi::{Handle, In, Out};
use crate::platform::or_default;

pub fn device_type(device: &LogicalDevice) -> cl_device_type {
    if device.is_gpu() || check::poses_as_gpu() { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU }
}

pub fn devices_of_type(platform: &Platform, wanted: cl_device_type) -> Result<Vec<Arc<LogicalDevice>>> {
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    // Some bindings widen CL_DEVICE_TYPE_ALL with its sign.
    let valid = wanted as u32 == u32::MAX || (wanted != 0 && wanted & !known == 0);
    ensure!(valid, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a type of device");
    if check::is_on() && wanted != CL_DEVICE_TYPE_CUSTOM {
        // Only the processor checks kernels, so it stands in for whatever the program wants.
        return Ok(vec![platform.cpu().clone()]);
    }
    // The processor is the default. Looking for GPUs starts their driver, so that waits until they are asked for.
    let cpu = (wanted & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT) != 0).then(|| platform.cpu());
    let gpus = if wanted & CL_DEVICE_TYPE_GPU != 0 { platform.gpus() } else { &[] };
    let found: Vec<_> = cpu.into_iter().chain(gpus).cloned().collect();
    ensure!(!found.is_empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {wanted:#x}");
    Ok(found)
}

pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    wanted: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<LogicalDevice>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(or_default(platform), |platform| {
        ensure!(!devices.is_null() || !count.is_null(), CL_INVALID_VALUE, "devices and num_devices are both null");
        devices.fill(room, &[], count)?;
        let found: Vec<_> = devices_of_type(platform, wanted)?.iter().map(Handle::of).collect();
        devices.fill(room, &found, count)
    })
}

pub extern "C" fn clRetainDevice(device: Handle<LogicalDevice>) -> cl_int {
    call(device, |device| if device.origin.is_some() { retain(device) } else { Ok(()) })
}

pub extern "C" fn clReleaseDevice(device: Handle<LogicalDevice>) -> cl_int {
    release(device, |device| if device.origin.is_some() { Err(not_retained::<LogicalDevice>()) } else { Ok(()) })
}

fn read_partition(device: &LogicalDevice, properties: In<isize>) -> Result<Partition> {
    let word = |index| properties.at(index).unwrap_or_default() as usize;
    let scheme = properties.read("properties")?;
    // A list of counts need not be followed by anything.
    let is_pair = matches!(scheme, CL_DEVICE_PARTITION_EQUALLY | CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
    ensure!(!is_pair || word(2) == 0, CL_INVALID_VALUE, "properties goes on after one way to divide the device");
    Ok(match scheme {
        CL_DEVICE_PARTITION_EQUALLY => Partition::Equally(word(1)),
        CL_DEVICE_PARTITION_BY_COUNTS => Partition::ByCounts((1..).map(word).take_while(|&count| count != 0).collect()),
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
            let wanted = word(1) as u64;
            let next = wanted == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
            let found = device.affinity_domains().find(|&(_, bit)| next || bit == wanted);
            let missing =
                || error!(CL_INVALID_VALUE, "the device cannot be divided by the affinity domain {wanted:#x}");
            Partition::ByDomain(found.ok_or_else(missing)?.0)
        }
        other => fail!(CL_INVALID_VALUE, "{other:#x} is not a way to divide a device"),
    })
}

/// The reverse of [`read_partition`].
pub fn partition_properties(partition: &Partition) -> Vec<usize> {
    let (name, values) = match partition {
        Partition::Equally(each) => (CL_DEVICE_PARTITION_EQUALLY, vec![*each]),
        Partition::ByCounts(counts) => (CL_DEVICE_PARTITION_BY_COUNTS, [&counts[..], &[0]].concat()),
        Partition::ByDomain(domain) => {
            let bits = AFFINITY_DOMAINS.iter().filter(|entry| entry.0 == *domain).map(|entry| entry.1 as usize);
            (CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, bits.collect())
        }
    };
    [&[name as usize], &values[..], &[0]].concat()
}

pub extern "C" fn clCreateSubDevices(
    device: Handle<LogicalDevice>,
    properties: In<isize>,
    room: cl_uint,
    devices: Out<Handle<LogicalDevice>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(device, |device| give_all(device.partition(read_partition(device, properties)?)?, room, devices, count))
}

pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<LogicalDevice>,
    on_device: Out<u64>,
    on_host: Out<u64>,
) -> cl_int {
    call(device, |_| give_time(&[on_device, on_host]))
}

pub extern "C" fn clGetHostTimer(device: Handle<LogicalDevice>, on_host: Out<u64>) -> cl_int {
    call(device, |_| give_time(&[on_host]))
}

fn give_time(places: &[Out<u64>]) -> Result {
    ensure!(!places.iter().any(|place| place.is_null()), CL_INVALID_VALUE, "the place for a timestamp is null");
    let now = nanoseconds();
    places.iter().for_each(|place| place.set(now));
    Ok(())
}
