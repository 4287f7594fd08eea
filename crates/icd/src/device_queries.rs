//! The table of device queries.

use std::sync::Arc;

use opencl_sys::*;
use weft_preprocess::{Extension, Version};
use weft_runtime::LogicalDevice;
use weft_runtime::capabilities::*;
use weft_spirv::support;

use crate::device::{device_type, partition_properties};
use crate::ffi::{Handle, Out};
use crate::info::*;
use crate::platform::{self, NAME, PLATFORM, PROFILE, RELEASE};
use crate::queue::HOST_PROPERTIES;
use crate::{command_buffer, mutable_dispatch};

const IEEE: u64 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
const ATOMICS: u64 = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// The first and last query of cl_ext_float_atomics, which `opencl-sys` lacks.
const FLOAT_ATOMICS_OF_SINGLE: cl_device_info = 0x4231;
const FLOAT_ATOMICS_OF_HALF: cl_device_info = 0x4233;
/// Load and store, add, and minimum and maximum, in global and then in local memory.
const ALL_FLOAT_ATOMICS: u64 = 0b111 | 0b111 << 16;

pub extern "C" fn clGetDeviceInfo(
    device: Handle<LogicalDevice>,
    name: cl_device_info,
    room: usize,
    value: Out<u8>,
    size_out: Out<usize>,
) -> cl_int {
    Reply(room, value, size_out).query(device, |device| {
        let tables = [identity, language, spirv, work, memory, images, queues, partitions, extensions, card];
        tables.into_iter().find_map(|table| table(device, name)).ok_or_else(|| unknown(name))
    })
}

fn uuid(of: &str) -> Value {
    bytes(&blake3::hash(of.as_bytes()).as_bytes()[..CL_UUID_SIZE_KHR])
}

fn identity(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_TYPE => ulong(device_type(device)),
        CL_DEVICE_NAME => text(&info.name),
        // Programs choose other compilers' private features by the vendor's name, so it is ours.
        CL_DEVICE_VENDOR => text(NAME),
        CL_DEVICE_VENDOR_ID => uint(info.vendor_id),
        CL_DEVICE_PLATFORM => object(&*PLATFORM),
        CL_DEVICE_PROFILE => text(PROFILE),
        CL_DEVICE_VERSION => platform::version(),
        CL_DEVICE_NUMERIC_VERSION => platform::numeric_version(),
        CL_DRIVER_VERSION => text(RELEASE),
        // The form that the specification gives a device which has not been certified.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => platform::extension_names(device.extensions),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::with_versions(device.extensions, false),
        CL_DEVICE_UUID => {
            info.card.as_ref().map_or_else(|| uuid(&format!("{NAME} {}", info.name)), |card| bytes(&card.uuid))
        }
        CL_DRIVER_UUID => uuid(&format!("{NAME} {RELEASE}")),
        CL_DEVICE_LUID_VALID => flag(false),
        CL_DEVICE_LUID => bytes(&[0; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK => uint(0),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => flag(true),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(info.clock_mhz),
        CL_DEVICE_ADDRESS_BITS => uint(64),
        _ => return None,
    })
}

fn language(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let has = |extension| device.extensions.contains(extension);
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => flag(true),
        // The highest version that is fully backwards compatible, which 3.0 and later are not.
        CL_DEVICE_OPENCL_C_VERSION => text(format!("OpenCL C 1.2 {NAME}")),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            // OpenCL C 2.0 has no optional features.
            let complete = |version: &Version| *version != Version::Cl20 || has(Extension::__opencl_c_device_enqueue);
            let versions = Version::ALL.into_iter().filter(complete).map(|version| (version.major(), version.minor()));
            versioned(
                versions.filter(|&version| version <= VERSION).map(|(major, minor)| ("OpenCL C", (major, minor, 0))),
            )
        }
        CL_DEVICE_OPENCL_C_FEATURES => platform::with_versions(device.extensions, true),
        CL_DEVICE_BUILT_IN_KERNELS => text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Value::default(),
        CL_DEVICE_HALF_FP_CONFIG => ulong(IEEE),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let fused = if device.info().fused_multiply_add { CL_FP_FMA } else { 0 };
            ulong(IEEE | fused | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        // The specification demands CL_FP_FMA here, whatever the hardware.
        CL_DEVICE_DOUBLE_FP_CONFIG => ulong(IEEE | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF),
        // Work-items fill the lanes, so a kernel gains nothing from vectors of its own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => uint(1),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ulong(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => ulong(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => flag(has(Extension::__opencl_c_generic_address_space)),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            flag(has(Extension::__opencl_c_work_group_collective_functions))
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(16 << 20),
        _ => return None,
    })
}

fn spirv(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            text(support::VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => versioned(support::VERSIONS.map(|(major, minor)| ("SPIR-V", (major, minor, 0)))),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => lasting_texts(support::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => lasting_texts(support::extensions(device.extensions)),
        CL_DEVICE_SPIRV_CAPABILITIES => uints(support::capabilities(device.extensions)),
        _ => return None,
    })
}

fn work(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let info = device.info();
    let sub_group_size = |size: Option<&u32>| size.map_or(1, |&size| size as usize);
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => uint(info.compute_units),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => ulong(info.max_group_size),
        CL_DEVICE_MAX_WORK_GROUP_SIZES => ulongs(info.max_group_sides),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(sub_group_size(info.sub_group_sizes.last())),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => flag(true),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            uint((info.max_group_size as usize / sub_group_size(info.sub_group_sizes.first())) as u32)
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => flag(false),
        CL_DEVICE_EXECUTION_CAPABILITIES if device.is_gpu() => ulong(CL_EXEC_KERNEL),
        CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_MAX_PARAMETER_SIZE => size(4096),
        _ => return None,
    })
}

fn memory(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let (info, has_pipes) = (device.info(), device.extensions.contains(Extension::__opencl_c_pipes));
    let of_pipes = |limit| uint(if has_pipes { limit } else { 0 });
    let fine_grained = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => size(global_memory(info)),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => size(max_allocation(info)),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(ALIGNMENT as u32 * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(ALIGNMENT as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(info.cache_line_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(info.cache_bytes),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => size(4 << 20),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(128),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => size(4 << 20),
        CL_DEVICE_LOCAL_MEM_TYPE => uint(if device.is_gpu() { CL_LOCAL } else { CL_GLOBAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(info.local_memory),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => flag(info.card.as_ref().is_some_and(|card| card.corrects_errors)),
        CL_DEVICE_HOST_UNIFIED_MEMORY => flag(!device.is_gpu()),
        CL_DEVICE_SVM_CAPABILITIES => ulong(match &info.card {
            None => fine_grained | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
            Some(card) if card.shares_memory => fine_grained,
            Some(_) => 0,
        }),
        CL_DEVICE_PIPE_SUPPORT => flag(has_pipes),
        CL_DEVICE_MAX_PIPE_ARGS => of_pipes(128),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => of_pipes(1),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => of_pipes(PIPE_PACKET_BYTES),
        _ => return None,
    })
}

fn images(_: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            uint(128)
        }
        CL_DEVICE_MAX_SAMPLERS => uint(128),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(IMAGE_2D_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => size(IMAGE_3D_SIDE),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(IMAGE_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(IMAGE_LAYERS),
        // In pixels.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => uint(1),
        _ => return None,
    })
}

fn queues(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let on_device =
        |value: u32| if device.extensions.contains(Extension::__opencl_c_device_enqueue) { value } else { 0 };
    Some(match name {
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(HOST_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => size(1),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            ulong(on_device((CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT) as u32).into())
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => ulong(on_device(HOST_PROPERTIES as u32).into()),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => uint(on_device(DEVICE_QUEUE_PREFERRED_BYTES)),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => uint(on_device(DEVICE_QUEUE_MAX_BYTES)),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => uint(on_device(16)),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => uint(on_device(1024)),
        _ => return None,
    })
}

fn partitions(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let units = if device.is_divisible() { device.info().compute_units } else { 1 };
    let domains =
        || device.affinity_domains().fold(0, |all, (_, bit)| all | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE);
    Some(match name {
        CL_DEVICE_PARENT_DEVICE => object(device.origin.as_ref().map(|(parent, _)| parent)),
        CL_DEVICE_REFERENCE_COUNT if device.origin.is_some() => references(device),
        CL_DEVICE_REFERENCE_COUNT => uint(1),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => uint(if units > 1 { units } else { 0 }),
        CL_DEVICE_PARTITION_PROPERTIES if units == 1 => size(0),
        CL_DEVICE_PARTITION_PROPERTIES => {
            let by_domain = (domains() != 0).then_some(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
            let ways = [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(by_domain);
            sizes(ways.map(|way| way as usize))
        }
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => ulong(domains()),
        CL_DEVICE_PARTITION_TYPE => sizes(device.origin.iter().flat_map(|(_, how)| partition_properties(how))),
        _ => return None,
    })
}

fn extensions(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    let with = |extension, value| device.extensions.contains(extension).then_some(value);
    let dot_product = |value| with(Extension::cl_khr_integer_dot_product, value);
    Some(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => ulong(command_buffer::capabilities(device.info())),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => ulong(HOST_PROPERTIES),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => ulong(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => ulong(mutable_dispatch::FIELDS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => dot_product(ulong(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ))?,
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => dot_product(uints([CL_FALSE; 6]))?,
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => with(
            Extension::cl_khr_kernel_clock,
            ulong(
                CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                    | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                    | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
            ),
        )?,
        FLOAT_ATOMICS_OF_SINGLE..=FLOAT_ATOMICS_OF_HALF => {
            with(Extension::cl_ext_float_atomics, ulong(ALL_FLOAT_ATOMICS))?
        }
        _ => return None,
    })
}

fn card(device: &Arc<LogicalDevice>, name: cl_device_info) -> Option<Value> {
    /// The queries of cl_nv_device_attribute_query that `opencl-sys` lacks.
    const ASYNC_ENGINE_COUNT_NV: cl_device_info = 0x4007;
    const PCI_DOMAIN_ID_NV: cl_device_info = 0x400a;
    let (info, card) = (device.info(), device.info().card.as_ref()?);
    let [domain, bus, slot] = card.pci;
    Some(match name {
        CL_DEVICE_PCI_BUS_INFO_KHR => uints([domain, bus, slot, 0]),
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => uint(card.capability[0]),
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => uint(card.capability[1]),
        CL_DEVICE_REGISTERS_PER_BLOCK_NV => uint(card.registers_per_block),
        CL_DEVICE_WARP_SIZE_NV => uint(info.sub_group_sizes[0]),
        CL_DEVICE_GPU_OVERLAP_NV => flag(card.copy_engines > 0),
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => flag(card.times_out),
        CL_DEVICE_INTEGRATED_MEMORY_NV => flag(card.integrated),
        ASYNC_ENGINE_COUNT_NV => uint(card.copy_engines),
        CL_DEVICE_PCI_BUS_ID_NV => uint(bus),
        // The function's number is in the lowest three bits.
        CL_DEVICE_PCI_SLOT_ID_NV => uint(slot << 3),
        PCI_DOMAIN_ID_NV => uint(domain),
        _ => return None,
    })
}
