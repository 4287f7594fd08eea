//! Runs a test's kernel on a device of any OpenCL implementation, through the system's loader.

use std::ffi::{CString, c_void};
use std::io::{Read, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use weft_ir::{Kernel, ParamKind};

use crate::arguments::{Argument, Arguments};
use crate::case::Launch;
use crate::results::Results;

static LOADER: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the loader has no initialisers with preconditions.
    unsafe { Library::new("libOpenCL.so.1") }.expect("an OpenCL loader is installed")
});

/// Calls the entry point that a function type of the headers is named after. It needs an `unsafe` block.
macro_rules! call {
    ($type:ident, $($arg:expr),*) => {
        LOADER.get::<$type>(stringify!($type).trim_end_matches("_t")).ok().and_then(|entry| *entry)
            .expect("the loader has every core entry point")($($arg),*)
    };
}

macro_rules! checked {
    ($type:ident, $($arg:expr),*) => {{
        let status = call!($type, $($arg),*);
        ensure!(status == CL_SUCCESS, "{} gave {status}", stringify!($type).trim_end_matches("_t"));
    }};
}

macro_rules! create {
    ($type:ident, $release:ident, $($arg:expr),*) => {{
        let mut status = CL_SUCCESS;
        let id = call!($type, $($arg,)* &mut status);
        ensure!(status == CL_SUCCESS, "{} gave {status}", stringify!($type).trim_end_matches("_t"));
        Object { id, release: |id| call!($release, id) }
    }};
}

struct Object {
    id: *mut c_void,
    release: fn(*mut c_void) -> cl_int,
}

impl Drop for Object {
    fn drop(&mut self) {
        (self.release)(self.id);
    }
}

pub struct Device {
    id: cl_device_id,
    queue: Object,
    context: Object,
}

impl Device {
    /// The first device of the type that `CL_DEVICE_TYPE` names, or else the first of all.
    pub fn open() -> Result<Self> {
        let kind = match std::env::var("CL_DEVICE_TYPE").as_deref() {
            Err(_) => CL_DEVICE_TYPE_ALL,
            Ok("cpu") => CL_DEVICE_TYPE_CPU,
            Ok("gpu") => CL_DEVICE_TYPE_GPU,
            Ok(other) => bail!("CL_DEVICE_TYPE is `{other}`, not `cpu` or `gpu`"),
        };
        let (mut platforms, mut id) = ([null_mut(); 16], null_mut());
        // SAFETY: each pointer has room for the number of items that is passed with it.
        unsafe {
            checked!(clGetPlatformIDs_t, platforms.len() as u32, platforms.as_mut_ptr(), null_mut());
            let mut platforms = platforms.into_iter().filter(|platform| !platform.is_null());
            let found = platforms.any(|one| call!(clGetDeviceIDs_t, one, kind, 1, &mut id, null_mut()) == CL_SUCCESS);
            ensure!(found, "no platform has such a device");
            let context = create!(clCreateContext_t, clReleaseContext_t, null(), 1, &id, None, null_mut());
            let queue = create!(clCreateCommandQueue_t, clReleaseCommandQueue_t, context.id, id, 0);
            Ok(Self { id, queue, context })
        }
    }

    pub fn build<'d>(&'d self, source: &str, options: &str, kernel: &'d Kernel) -> Result<Built<'d>> {
        let (source, options) = (CString::new(source)?, CString::new(format!("{options} -w"))?);
        let (name, mut start) = (CString::new(&*kernel.name)?, source.as_ptr());
        // SAFETY: the strings are terminated, and the log is given the room that is stated.
        unsafe {
            let context = self.context.id;
            let program = create!(clCreateProgramWithSource_t, clReleaseProgram_t, context, 1, &mut start, null());
            if call!(clBuildProgram_t, program.id, 0, null(), options.as_ptr(), None, null_mut()) != CL_SUCCESS {
                let mut log = vec![0_u8; 1 << 20];
                let (query, to) = (CL_PROGRAM_BUILD_LOG, log.as_mut_ptr().cast());
                checked!(clGetProgramBuildInfo_t, program.id, self.id, query, log.len(), to, null_mut());
                bail!("the device cannot build it\n{}", String::from_utf8_lossy(&log).trim_end_matches('\0'));
            }
            let object = create!(clCreateKernel_t, clReleaseKernel_t, program.id, name.as_ptr());
            Ok(Built { device: self, kernel, object })
        }
    }
}

pub struct Built<'d> {
    device: &'d Device,
    kernel: &'d Kernel,
    object: Object,
}

impl Built<'_> {
    /// Nothing if the device has no sub-groups.
    pub fn sub_group_size(&self) -> Option<u32> {
        let (query, group, mut size) = (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 64_usize, 0_usize);
        let (from, to, word) = ((&raw const group).cast(), (&raw mut size).cast(), size_of::<usize>());
        // SAFETY: the question and the answer are a word each.
        unsafe {
            call!(clGetKernelSubGroupInfo_t, self.object.id, self.device.id, query, word, from, word, to, null_mut())
        };
        size.is_power_of_two().then_some(size as u32)
    }

    /// A pointer into the middle of a buffer is passed as its start.
    pub fn run(&self, launch: &Launch, arguments: &Arguments) -> Result<Results> {
        let (kernel, context, queue) = (self.object.id, self.device.context.id, self.device.queue.id);
        let mut objects: Vec<Vec<u8>> = arguments.objects.iter().map(|object| object.bytes.clone()).collect();
        let range = launch.range;
        let [offset, global, local] = [range.offset, range.global, range.local].map(|sizes| sizes.map(|n| n as usize));
        let local = if launch.has_local_size { local.as_ptr() } else { null() };
        // SAFETY: each pointer is passed with its size, and the interpreter has found that the kernel stays in bounds.
        unsafe {
            let mut buffers = Vec::new();
            for bytes in &mut objects {
                let (flags, from) = (CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
                buffers.push(create!(clCreateBuffer_t, clReleaseMemObject_t, context, flags, bytes.len(), from));
            }
            for (index, (argument, param)) in arguments.each.iter().zip(&self.kernel.params).enumerate() {
                let (size, value): (usize, *const c_void) = match (argument, param.kind) {
                    (Argument::Bits(bits), kind) => (kind.ty().bytes() as usize, (&raw const *bits).cast()),
                    (&Argument::Local { bytes }, _) => (bytes, null()),
                    (&Argument::Pointer { object, .. }, ParamKind::Bytes { size, .. }) => {
                        (size as usize, objects[object].as_ptr().cast())
                    }
                    (&Argument::Pointer { object, .. }, _) => {
                        (size_of::<cl_mem>(), (&raw const buffers[object].id).cast())
                    }
                };
                checked!(clSetKernelArg_t, kernel, index as u32, size, value);
            }
            let printed = output_of(|| {
                let (dims, offset, global) = (range.dims, offset.as_ptr(), global.as_ptr());
                checked!(clEnqueueNDRangeKernel_t, queue, kernel, dims, offset, global, local, 0, null(), null_mut());
                checked!(clFinish_t, queue);
                Ok(())
            })?;
            for (buffer, bytes) in buffers.iter().zip(&mut objects) {
                let (size, to) = (bytes.len(), bytes.as_mut_ptr().cast());
                checked!(clEnqueueReadBuffer_t, queue, buffer.id, CL_TRUE, 0, size, to, 0, null(), null_mut());
            }
            Ok(Results { objects, printed })
        }
    }
}

/// What `body` writes to standard output.
fn output_of(body: impl FnOnce() -> Result<()>) -> Result<Vec<u8>> {
    let (mut file, before) = (tempfile::tempfile()?, std::io::stdout().as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open, and a null stream stands for all.
    let redirect = |to| unsafe { (libc::fflush(null_mut()), libc::dup2(to, libc::STDOUT_FILENO)) };
    redirect(file.as_raw_fd());
    let result = body();
    redirect(before.as_raw_fd());
    result?;
    let mut printed = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut printed)).context("in what the kernel printed")?;
    Ok(printed)
}
