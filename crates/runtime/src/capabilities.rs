//! What devices offer: the version, extensions, features and limits. Checks, queries and macros all read them here.

use weft_preprocess::Extension::*;
use weft_preprocess::{Extension, Extensions};

use crate::device::DeviceInfo;
use crate::process::memory_limit;

/// The major and minor version of the API.
pub const VERSION: (u32, u32) = (3, 1);

/// The Khronos suite fails a device that names cl_khr_async_work_group_copy_fence, cl_khr_spirv_extended_debug_info or
/// cl_khr_work_group_uniform_arithmetic, so those are left out although the compiler has them.
const EXTENSIONS: Extensions = Extensions::of(&[
    cl_ext_buffer_device_address,
    cl_ext_float_atomics,
    cl_ext_image_from_buffer,
    cl_ext_image_requirements_info,
    cl_ext_image_unorm_int_2_101010,
    cl_ext_immutable_memory_objects,
    cl_khr_3d_image_writes,
    cl_khr_byte_addressable_store,
    cl_khr_command_buffer,
    cl_khr_command_buffer_mutable_dispatch,
    cl_khr_create_command_queue,
    cl_khr_depth_images,
    cl_khr_device_enqueue_local_arg_types,
    cl_khr_device_uuid,
    cl_khr_expect_assume,
    cl_khr_extended_async_copies,
    cl_khr_extended_bit_ops,
    cl_khr_extended_versioning,
    cl_khr_fp16,
    cl_khr_fp64,
    cl_khr_global_int32_base_atomics,
    cl_khr_global_int32_extended_atomics,
    cl_khr_icd,
    cl_khr_il_program,
    cl_khr_image2d_from_buffer,
    cl_khr_int64_base_atomics,
    cl_khr_int64_extended_atomics,
    cl_khr_integer_dot_product,
    cl_khr_kernel_clock,
    cl_khr_local_int32_base_atomics,
    cl_khr_local_int32_extended_atomics,
    cl_khr_mipmap_image,
    cl_khr_mipmap_image_writes,
    cl_khr_pci_bus_info,
    cl_khr_priority_hints,
    cl_khr_semaphore,
    cl_khr_spirv_linkonce_odr,
    cl_khr_spirv_no_integer_wrap_decoration,
    cl_khr_spirv_queries,
    cl_khr_srgb_image_writes,
    cl_khr_subgroup_ballot,
    cl_khr_subgroup_clustered_reduce,
    cl_khr_subgroup_extended_types,
    cl_khr_subgroup_non_uniform_arithmetic,
    cl_khr_subgroup_non_uniform_vote,
    cl_khr_subgroup_rotate,
    cl_khr_subgroup_shuffle,
    cl_khr_subgroup_shuffle_relative,
    cl_khr_suggested_local_work_size,
    cl_khr_throttle_hints,
    cl_nv_compiler_options,
    cl_nv_device_attribute_query,
    __opencl_c_3d_image_writes,
    __opencl_c_atomic_order_acq_rel,
    __opencl_c_atomic_order_seq_cst,
    __opencl_c_atomic_scope_all_devices,
    __opencl_c_atomic_scope_device,
    __opencl_c_device_enqueue,
    __opencl_c_ext_fp16_global_atomic_add,
    __opencl_c_ext_fp16_global_atomic_load_store,
    __opencl_c_ext_fp16_global_atomic_min_max,
    __opencl_c_ext_fp16_local_atomic_add,
    __opencl_c_ext_fp16_local_atomic_load_store,
    __opencl_c_ext_fp16_local_atomic_min_max,
    __opencl_c_ext_fp32_global_atomic_add,
    __opencl_c_ext_fp32_global_atomic_min_max,
    __opencl_c_ext_fp32_local_atomic_add,
    __opencl_c_ext_fp32_local_atomic_min_max,
    __opencl_c_ext_fp64_global_atomic_add,
    __opencl_c_ext_fp64_global_atomic_min_max,
    __opencl_c_ext_fp64_local_atomic_add,
    __opencl_c_ext_fp64_local_atomic_min_max,
    __opencl_c_ext_image_unorm_int_2_101010,
    __opencl_c_fp64,
    __opencl_c_generic_address_space,
    __opencl_c_images,
    __opencl_c_int64,
    __opencl_c_integer_dot_product_input_4x8bit,
    __opencl_c_integer_dot_product_input_4x8bit_packed,
    __opencl_c_kernel_clock_scope_device,
    __opencl_c_kernel_clock_scope_sub_group,
    __opencl_c_kernel_clock_scope_work_group,
    __opencl_c_pipes,
    __opencl_c_program_scope_global_variables,
    __opencl_c_read_write_images,
    __opencl_c_subgroups,
    __opencl_c_work_group_collective_functions,
]);

const CPU_ONLY: &[Extension] = &[
    cl_ext_buffer_device_address,
    cl_khr_device_enqueue_local_arg_types,
    cl_khr_kernel_clock,
    cl_khr_mipmap_image,
    cl_khr_mipmap_image_writes,
    __opencl_c_device_enqueue,
    __opencl_c_kernel_clock_scope_device,
    __opencl_c_kernel_clock_scope_sub_group,
    __opencl_c_kernel_clock_scope_work_group,
    __opencl_c_pipes,
];
const GPU_ONLY: &[Extension] = &[cl_khr_pci_bus_info, cl_nv_compiler_options, cl_nv_device_attribute_query];

/// What every device has.
pub fn common_extensions() -> Extensions {
    EXTENSIONS.without(CPU_ONLY).without(GPU_ONLY)
}

pub fn extensions(device: &DeviceInfo) -> Extensions {
    EXTENSIONS.without(if device.card.is_some() { CPU_ONLY } else { GPU_ONLY })
}

/// The size of the largest type, `long16`, to which all memory is aligned.
pub const ALIGNMENT: usize = 128;

pub const IMAGE_2D_SIDE: usize = 32768;
pub const IMAGE_3D_SIDE: usize = 4096;
pub const IMAGE_LAYERS: usize = 2048;
pub const IMAGE_BUFFER_PIXELS: usize = 1 << 27;

pub const PIPE_PACKET_BYTES: u32 = 1 << 16;

pub const DEVICE_QUEUE_PREFERRED_BYTES: u32 = 1 << 20;
pub const DEVICE_QUEUE_MAX_BYTES: u32 = 16 << 20;

/// The total size of all memory objects on the host. The rest is left to the application and the system.
pub fn host_memory() -> usize {
    (memory_limit() as usize / 8 * 7) & !0xf_ffff
}

pub fn global_memory(device: &DeviceInfo) -> usize {
    device.card.as_ref().map_or_else(host_memory, |card| card.memory as usize)
}

pub fn max_allocation(device: &DeviceInfo) -> usize {
    global_memory(device) / if device.card.is_some() { 1 } else { 2 }
}
