//! Changing the launches in a command buffer.

use std::collections::HashMap;
use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::command_buffer::{CommandBuffer, Dispatch, RecordedLaunch};
use weft_runtime::{Result, ensure};

use crate::entry::call;
use crate::ffi::{Handle, In};
use crate::info::*;
use crate::kernel::check_exec_info;
use crate::launch::per_dimension;

/// All of them can be updated.
pub const FIELDS: u64 = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// A `cl_mutable_dispatch_arg_khr` or a `cl_mutable_dispatch_exec_info_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Setting {
    which: cl_uint,
    size: usize,
    value: In<u8>,
}

/// A `cl_mutable_dispatch_config_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Config {
    command: Handle<RecordedLaunch>,
    arg_count: cl_uint,
    pointer_count: cl_uint,
    exec_info_count: cl_uint,
    dims: cl_uint,
    args: In<Setting>,
    pointers: In<Setting>,
    exec_infos: In<Setting>,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
}

impl Config {
    fn apply(&self, launch: &RecordedLaunch, Dispatch { range, args }: &mut Dispatch) -> Result {
        let (kernel, dims) = (&launch.kernel, range.dims);
        ensure!([0, dims].contains(&self.dims), CL_INVALID_OPERATION, "work_dim is {}, but was {dims}", self.dims);
        for (changes, field, name) in [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (self.arg_count > 0 || self.pointer_count > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (self.exec_info_count > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution info"),
        ] {
            let allowed = launch.settings.updatable & field != 0;
            ensure!(allowed || !changes, CL_INVALID_OPERATION, "the launch was recorded with its {name} fixed");
        }
        for &Setting { which, size, value } in self.args.list(self.arg_count, "arg_list")? {
            args[which as usize] = kernel.arg_value(which as usize, size, |length| value.slice(length))?;
        }
        for &Setting { which, value, .. } in self.pointers.list(self.pointer_count, "arg_svm_list")? {
            args[which as usize] = kernel.pointer_value(which as usize, value.address(), CL_INVALID_ARG_VALUE)?;
        }
        for &Setting { which, size, value } in self.exec_infos.list(self.exec_info_count, "exec_info_list")? {
            check_exec_info(which, size, value)?;
        }
        range.offset = per_dimension(self.offset, dims, 0).unwrap_or(range.offset);
        range.global = per_dimension(self.global, dims, 1).unwrap_or(range.global);
        range.local = per_dimension(self.local, dims, 1).or(range.local);
        Ok(())
    }
}

pub extern "C" fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    types: In<cl_uint>,
    configs: In<In<Config>>,
) -> cl_int {
    call(buffer, |buffer| {
        buffer.check_updatable()?;
        let mut changes = HashMap::new();
        for (&ty, config) in types.list(count, "config_types")?.iter().zip(configs.list(count, "configs")?) {
            ensure!(
                ty == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
                CL_INVALID_VALUE,
                "{ty} is not a type of update"
            );
            let config = config.read("one of configs")?;
            let launch = config.command.get()?;
            let ours = launch.buffer.as_ptr() == Arc::as_ptr(buffer);
            ensure!(ours, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is in another command buffer");
            let (_, dispatch) = changes.entry(config.command.0).or_insert_with(|| (launch.clone(), launch.dispatch()));
            config.apply(&launch, dispatch)?;
        }
        buffer.update(changes.into_values().collect())
    })
}

query! { clGetMutableCommandInfoKHR, mutable_command_info(RecordedLaunch, name: cl_mutable_command_info_khr) }

fn mutable_command_info(launch: &RecordedLaunch, name: cl_mutable_command_info_khr) -> Result<Value> {
    let range = launch.dispatch().range;
    let per_dimension = |numbers: [u64; 3]| ulongs(numbers.into_iter().take(range.dims as usize));
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => object(&launch.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => object(launch.buffer.upgrade().as_ref()),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => properties(&launch.settings.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => object(&launch.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => uint(range.dims),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => per_dimension(range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => per_dimension(range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => per_dimension(range.local.unwrap_or_default()),
        _ => return Err(unknown(name)),
    })
}
