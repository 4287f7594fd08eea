//! Kernel objects, their arguments, and the queries about them.

use std::ffi::c_char;

use std::sync::Arc;

use opencl_sys::*;
use weft_ir::{Access, ParamKind, Qualifiers, Space};
use weft_runtime::kernel::ArgValue;
use weft_runtime::program::Origin;
use weft_runtime::{Kernel, LogicalDevice, Program, Result, ensure, error};

use crate::entry::{call, create, give_all, reference_counting};
use crate::ffi::{Handle, In, Out};
use crate::info::*;

pub extern "C" fn clCreateKernel(program: Handle<Program>, name: In<c_char>, code: Out<cl_int>) -> Handle<Kernel> {
    create(program, code, |program| {
        Kernel::named(program, &name.text().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is null"))?)
    })
}

pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(program, |program| give_all(Kernel::all(program)?, room, kernels, count))
}

pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, code: Out<cl_int>) -> Handle<Kernel> {
    create(kernel, code, |kernel| kernel.duplicate())
}

reference_counting!(Kernel, clRetainKernel, clReleaseKernel);

fn set(kernel: &Kernel, index: cl_uint, value: Result<ArgValue>) -> Result {
    value.map(|value| kernel.args()[index as usize] = value)
}

pub extern "C" fn clSetKernelArg(kernel: Handle<Kernel>, index: cl_uint, size: usize, value: In<u8>) -> cl_int {
    call(kernel, |kernel| set(kernel, index, kernel.arg_value(index as usize, size, |length| value.slice(length))))
}

pub extern "C" fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    call(kernel, |kernel| set(kernel, index, kernel.pointer_value(index as usize, address, CL_INVALID_ARG_VALUE)))
}

pub extern "C" fn clSetKernelArgDevicePointerEXT(kernel: Handle<Kernel>, index: cl_uint, address: usize) -> cl_int {
    call(kernel, |kernel| set(kernel, index, kernel.pointer_value(index as usize, address, CL_INVALID_ARG_INDEX)))
}

/// Kernels can reach all of the host's memory, so only the checker needs to know that they may.
pub fn check_exec_info(name: cl_kernel_exec_info, size: usize, value: In<u8>) -> Result {
    let fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => size.is_multiple_of(size_of::<usize>()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => size == size_of::<cl_bool>(),
        _ => return Err(unknown(name)),
    };
    ensure!(fits, CL_INVALID_VALUE, "the value of {name:#x} cannot have {size} bytes");
    ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is null");
    if name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value.cast::<cl_bool>().at(0) != Some(CL_FALSE) {
        weft_runtime::check::allow_system_pointers();
    }
    Ok(())
}

pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    call(kernel, |_| check_exec_info(name, size, value))
}

query! { clGetKernelInfo, kernel_info(Kernel, name: cl_kernel_info) }

fn kernel_info(kernel: &Arc<Kernel>, name: cl_kernel_info) -> Result<Value> {
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => text(&kernel.signature().name),
        CL_KERNEL_NUM_ARGS => uint(kernel.signature().params.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => references(kernel),
        CL_KERNEL_CONTEXT => object(&kernel.program.context),
        CL_KERNEL_PROGRAM => object(&kernel.program),
        CL_KERNEL_ATTRIBUTES => match kernel.program.origin {
            Origin::Source(_) | Origin::Link => text(&kernel.signature().attributes.text),
            Origin::SpirV(..) | Origin::Binaries(_) => text(""),
        },
        _ => return Err(unknown(name)),
    })
}

query! { clGetKernelArgInfo, kernel_arg_info(Kernel, index: cl_uint, name: cl_kernel_arg_info) }

fn kernel_arg_info(kernel: &Kernel, index: cl_uint, name: cl_kernel_arg_info) -> Result<Value> {
    let param = kernel.param(index as usize)?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => text(&param.name),
        CL_KERNEL_ARG_TYPE_NAME => text(&param.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => uint(match param.kind {
            ParamKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Pointer(_) | ParamKind::Image(..) | ParamKind::Pipe(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => uint(match param.kind {
            ParamKind::Image(_, access) | ParamKind::Pipe(access) => match access {
                Access::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Access::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let has = |qualifier| param.qualifiers.contains(qualifier);
            let bits = [
                (has(Qualifiers::CONST) || param.kind == ParamKind::Pointer(Space::Constant), CL_KERNEL_ARG_TYPE_CONST),
                (has(Qualifiers::RESTRICT), CL_KERNEL_ARG_TYPE_RESTRICT),
                (has(Qualifiers::VOLATILE), CL_KERNEL_ARG_TYPE_VOLATILE),
                (matches!(param.kind, ParamKind::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
            ];
            ulong(bits.iter().filter(|(applies, _)| *applies).map(|&(_, bit)| u64::from(bit)).sum())
        }
        _ => return Err(unknown(name)),
    })
}

query! {
    clGetKernelWorkGroupInfo,
    kernel_work_group_info(Kernel, device: Handle<LogicalDevice>, name: cl_kernel_work_group_info)
}

fn kernel_work_group_info(
    kernel: &Kernel,
    device: Handle<LogicalDevice>,
    name: cl_kernel_work_group_info,
) -> Result<Value> {
    let (attributes, info) = kernel.on_device(device.optional()?)?;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => ulong(info.max_group_size),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => ulongs(attributes.required_group_size.unwrap_or_default().map(u64::from)),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            ulong(info.local_memory.saturating_add(kernel.local_argument_bytes(&kernel.args())))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => ulong(info.preferred_group_multiple),
        CL_KERNEL_PRIVATE_MEM_SIZE => ulong(info.private_memory),
        _ => return Err(unknown(name)),
    })
}

pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<LogicalDevice>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<u64>,
    room: usize,
    value: Out<u8>,
    size_out: Out<usize>,
) -> cl_int {
    // A local size has as many dimensions as there is room for.
    let dims = if value.is_null() { 3 } else { (room / size_of::<usize>()).clamp(1, 3) };
    Reply(room, value, size_out).query(kernel, |kernel| sub_group_info(kernel, device, name, input_size, input, dims))
}

fn sub_group_info(
    kernel: &Kernel,
    device: Handle<LogicalDevice>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<u64>,
    dims: usize,
) -> Result<Value> {
    let (attributes, info) = kernel.on_device(device.optional()?)?;
    let required = attributes.required_sub_groups.map(u64::from);
    let (width, word) = (u64::from(info.sub_group_size), size_of::<usize>());
    let product = |most_words: usize| {
        let fits = input_size.is_multiple_of(word) && (1..=most_words).contains(&(input_size / word));
        ensure!(fits, CL_INVALID_VALUE, "input_value_size is {input_size}, not that of 1 to {most_words} sizes");
        input.read("input_value")?;
        Ok((0..input_size / word).filter_map(|dim| input.at(dim)).fold(1, u64::saturating_mul))
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3).map(|_| ulong(width))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => ulong(product(3)?.div_ceil(width)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = product(1)?;
            let local = match attributes.required_group_size {
                Some(required) => required.map(u64::from),
                None => [count.saturating_mul(width), 1, 1],
            };
            let items: u64 = local.iter().product();
            let allowed = count > 0 && required.is_none_or(|required| required == count);
            let possible = allowed && items <= info.max_group_size && items.div_ceil(width) == count;
            ulongs(if possible { local } else { [0; 3] }.into_iter().take(dims))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => ulong(required.unwrap_or(info.max_group_size.div_ceil(width))),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => ulong(required.unwrap_or(0)),
        _ => return Err(unknown(name)),
    })
}
