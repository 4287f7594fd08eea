//! The table of extensions and OpenCL C features. Predefined macros and device queries both come from it.

use serde::{Deserialize, Serialize};

macro_rules! extensions {
    ($($name:ident $version:expr,)*) => {
        /// An extension or an optional feature of OpenCL C, under the name that programs know it by.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Extension {
            $($name,)*
        }

        impl Extension {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub const fn name(self) -> &'static str {
                [$(stringify!($name),)*][self as usize]
            }

            /// Major, minor and patch.
            pub const fn version(self) -> (u32, u32, u32) {
                [$($version,)*][self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

extensions! {
    cl_ext_buffer_device_address (1, 0, 2),
    cl_ext_float_atomics (1, 0, 0),
    cl_ext_image_from_buffer (1, 0, 0),
    cl_ext_image_raw10_raw12 (1, 0, 0),
    cl_ext_image_requirements_info (0, 5, 0),
    cl_ext_image_unorm_int_2_101010 (1, 0, 0),
    cl_ext_image_unsigned_10x6_12x4_14x2 (1, 0, 0),
    cl_ext_immutable_memory_objects (1, 0, 0),
    cl_ext_migrate_memobject (1, 0, 0),
    cl_khr_3d_image_writes (1, 0, 0),
    cl_khr_async_work_group_copy_fence (1, 0, 0),
    cl_khr_byte_addressable_store (1, 0, 0),
    cl_khr_command_buffer (0, 9, 8),
    cl_khr_command_buffer_multi_device (0, 9, 2),
    cl_khr_command_buffer_mutable_dispatch (0, 9, 5),
    cl_khr_create_command_queue (1, 0, 0),
    cl_khr_depth_images (1, 0, 0),
    cl_khr_device_enqueue_local_arg_types (1, 0, 0),
    cl_khr_device_uuid (1, 0, 0),
    cl_khr_expect_assume (1, 0, 0),
    cl_khr_extended_async_copies (1, 0, 0),
    cl_khr_extended_bit_ops (1, 0, 0),
    cl_khr_extended_versioning (1, 0, 0),
    cl_khr_external_memory (1, 0, 1),
    cl_khr_external_memory_android_hardware_buffer (0, 9, 2),
    cl_khr_external_memory_dma_buf (1, 0, 0),
    cl_khr_external_memory_opaque_fd (1, 0, 0),
    cl_khr_external_semaphore (1, 0, 1),
    cl_khr_external_semaphore_dx_fence (0, 9, 0),
    cl_khr_external_semaphore_opaque_fd (1, 0, 0),
    cl_khr_external_semaphore_sync_fd (1, 0, 0),
    cl_khr_fp16 (1, 0, 0),
    cl_khr_fp64 (1, 0, 0),
    cl_khr_global_int32_base_atomics (1, 0, 0),
    cl_khr_global_int32_extended_atomics (1, 0, 0),
    cl_khr_icd (2, 0, 1),
    cl_khr_icd_unloadable (1, 0, 0),
    cl_khr_il_program (1, 0, 0),
    cl_khr_image2d_from_buffer (1, 0, 0),
    cl_khr_initialize_memory (1, 0, 0),
    cl_khr_int64_base_atomics (1, 0, 0),
    cl_khr_int64_extended_atomics (1, 0, 0),
    cl_khr_integer_dot_product (2, 0, 0),
    cl_khr_kernel_clock (1, 0, 0),
    cl_khr_local_int32_base_atomics (1, 0, 0),
    cl_khr_local_int32_extended_atomics (1, 0, 0),
    cl_khr_mipmap_image (1, 0, 0),
    cl_khr_mipmap_image_writes (1, 0, 0),
    cl_khr_pci_bus_info (1, 0, 0),
    cl_khr_priority_hints (1, 0, 0),
    cl_khr_semaphore (1, 0, 0),
    cl_khr_spirv_extended_debug_info (1, 0, 0),
    cl_khr_spirv_linkonce_odr (1, 0, 0),
    cl_khr_spirv_no_integer_wrap_decoration (1, 0, 0),
    cl_khr_spirv_queries (1, 0, 0),
    cl_khr_srgb_image_writes (1, 0, 0),
    cl_khr_subgroup_ballot (1, 0, 0),
    cl_khr_subgroup_clustered_reduce (1, 0, 0),
    cl_khr_subgroup_extended_types (1, 0, 0),
    cl_khr_subgroup_named_barrier (1, 0, 0),
    cl_khr_subgroup_non_uniform_arithmetic (1, 0, 0),
    cl_khr_subgroup_non_uniform_vote (1, 0, 0),
    cl_khr_subgroup_rotate (1, 0, 0),
    cl_khr_subgroup_shuffle (1, 0, 0),
    cl_khr_subgroup_shuffle_relative (1, 0, 0),
    cl_khr_subgroups (1, 0, 0),
    cl_khr_suggested_local_work_size (1, 0, 0),
    cl_khr_terminate_context (1, 0, 0),
    cl_khr_throttle_hints (1, 0, 0),
    cl_khr_unified_svm (0, 9, 0),
    cl_khr_work_group_uniform_arithmetic (1, 0, 0),
    cl_nv_compiler_options (1, 0, 0),
    cl_nv_device_attribute_query (1, 0, 0),
    __opencl_c_3d_image_writes (3, 0, 0),
    __opencl_c_atomic_order_acq_rel (3, 0, 0),
    __opencl_c_atomic_order_seq_cst (3, 0, 0),
    __opencl_c_atomic_scope_all_devices (3, 0, 0),
    __opencl_c_atomic_scope_device (3, 0, 0),
    __opencl_c_device_enqueue (3, 0, 0),
    __opencl_c_ext_fp16_global_atomic_add (3, 0, 0),
    __opencl_c_ext_fp16_global_atomic_load_store (3, 0, 0),
    __opencl_c_ext_fp16_global_atomic_min_max (3, 0, 0),
    __opencl_c_ext_fp16_local_atomic_add (3, 0, 0),
    __opencl_c_ext_fp16_local_atomic_load_store (3, 0, 0),
    __opencl_c_ext_fp16_local_atomic_min_max (3, 0, 0),
    __opencl_c_ext_fp32_global_atomic_add (3, 0, 0),
    __opencl_c_ext_fp32_global_atomic_min_max (3, 0, 0),
    __opencl_c_ext_fp32_local_atomic_add (3, 0, 0),
    __opencl_c_ext_fp32_local_atomic_min_max (3, 0, 0),
    __opencl_c_ext_fp64_global_atomic_add (3, 0, 0),
    __opencl_c_ext_fp64_global_atomic_min_max (3, 0, 0),
    __opencl_c_ext_fp64_local_atomic_add (3, 0, 0),
    __opencl_c_ext_fp64_local_atomic_min_max (3, 0, 0),
    __opencl_c_ext_image_raw10_raw12 (3, 0, 0),
    __opencl_c_ext_image_unorm_int_2_101010 (3, 0, 0),
    __opencl_c_ext_image_unsigned_10x6_12x4_14x2 (3, 0, 0),
    __opencl_c_fp64 (3, 0, 0),
    __opencl_c_generic_address_space (3, 0, 0),
    __opencl_c_images (3, 0, 0),
    __opencl_c_int64 (3, 0, 0),
    __opencl_c_integer_dot_product_input_4x8bit (3, 0, 0),
    __opencl_c_integer_dot_product_input_4x8bit_packed (3, 0, 0),
    __opencl_c_kernel_clock_scope_device (3, 0, 0),
    __opencl_c_kernel_clock_scope_sub_group (3, 0, 0),
    __opencl_c_kernel_clock_scope_work_group (3, 0, 0),
    __opencl_c_pipes (3, 0, 0),
    __opencl_c_program_scope_global_variables (3, 0, 0),
    __opencl_c_read_write_images (3, 0, 0),
    __opencl_c_subgroups (3, 0, 0),
    __opencl_c_work_group_collective_functions (3, 0, 0),
}

impl Extension {
    /// Whether it belongs in `CL_DEVICE_OPENCL_C_FEATURES` rather than `CL_DEVICE_EXTENSIONS`.
    pub fn is_feature(self) -> bool {
        self.name().starts_with("__opencl_c_")
    }
}

/// The extensions and features that a device supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Extensions(u128);

impl Default for Extensions {
    fn default() -> Self {
        Self::ALL
    }
}

impl Extensions {
    pub const ALL: Self = Self::of(Extension::ALL);

    pub const fn of(list: &[Extension]) -> Self {
        match list {
            [] => Self(0),
            [first, rest @ ..] => {
                let (low, high) = rest.split_at(rest.len() / 2);
                Self(1 << *first as u32 | Self::of(low).0 | Self::of(high).0)
            }
        }
    }

    pub const fn contains(self, extension: Extension) -> bool {
        self.0 >> extension as u32 & 1 != 0
    }

    pub const fn without(self, list: &[Extension]) -> Self {
        Self(self.0 & !Self::of(list).0)
    }

    pub fn iter(self) -> impl Iterator<Item = Extension> {
        Extension::ALL.iter().copied().filter(move |&extension| self.contains(extension))
    }
}
