//! What is accepted, for the device's queries and the translation alike.

use spirv::Capability as C;
use weft_preprocess::Extension::{self, *};
use weft_preprocess::Extensions;

/// Major and minor.
pub const VERSIONS: [(u32, u32); 7] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

/// What a device takes if it has an OpenCL extension or feature, or always: SPIR-V extensions and capabilities.
type Row = (Option<Extension>, &'static [&'static str], &'static [C]);

#[rustfmt::skip]
const TABLE: &[Row] = &[
    (None, &[], &[C::Addresses, C::Float16Buffer, C::Int8, C::Int16, C::Int64, C::Kernel, C::Linkage, C::Vector16]),
    (None, &[], &[C::UniformDecoration]),
    (Some(__opencl_c_device_enqueue), &[], &[C::DeviceEnqueue]),
    (Some(__opencl_c_generic_address_space), &[], &[C::GenericPointer]),
    (Some(__opencl_c_images), &[], &[C::ImageBasic, C::LiteralSampler]),
    (Some(__opencl_c_images), &[], &[C::Image1D, C::Sampled1D, C::ImageBuffer, C::SampledBuffer]),
    (Some(__opencl_c_pipes), &[], &[C::Pipes]),
    (Some(__opencl_c_read_write_images), &[], &[C::ImageReadWrite]),
    (Some(__opencl_c_subgroups), &[], &[C::Groups, C::SubgroupDispatch]),
    (Some(cl_ext_float_atomics), &["SPV_EXT_shader_atomic_float16_add"], &[C::AtomicFloat16AddEXT]),
    (Some(cl_ext_float_atomics), &["SPV_EXT_shader_atomic_float_add"], &[C::AtomicFloat32AddEXT]),
    (Some(cl_ext_float_atomics), &[], &[C::AtomicFloat64AddEXT]),
    (Some(cl_ext_float_atomics), &["SPV_EXT_shader_atomic_float_min_max"], &[C::AtomicFloat16MinMaxEXT]),
    (Some(cl_ext_float_atomics), &[], &[C::AtomicFloat32MinMaxEXT, C::AtomicFloat64MinMaxEXT]),
    (Some(cl_khr_expect_assume), &["SPV_KHR_expect_assume"], &[C::ExpectAssumeKHR]),
    (Some(cl_khr_extended_bit_ops), &["SPV_KHR_bit_instructions"], &[C::BitInstructions]),
    (Some(cl_khr_fp16), &[], &[C::Float16]),
    (Some(cl_khr_fp64), &[], &[C::Float64]),
    (Some(cl_khr_int64_base_atomics), &[], &[C::Int64Atomics]),
    (Some(cl_khr_integer_dot_product), &["SPV_KHR_integer_dot_product"], &[C::DotProduct]),
    (Some(cl_khr_integer_dot_product), &[], &[C::DotProductInput4x8Bit, C::DotProductInput4x8BitPacked]),
    (Some(cl_khr_kernel_clock), &["SPV_KHR_shader_clock"], &[C::ShaderClockKHR]),
    (Some(cl_khr_mipmap_image_writes), &[], &[C::ImageMipmap]),
    (Some(cl_khr_spirv_linkonce_odr), &["SPV_KHR_linkonce_odr"], &[]),
    (Some(cl_khr_spirv_no_integer_wrap_decoration), &["SPV_KHR_no_integer_wrap_decoration"], &[]),
    (Some(cl_khr_subgroup_ballot), &[], &[C::GroupNonUniformBallot]),
    (Some(cl_khr_subgroup_clustered_reduce), &[], &[C::GroupNonUniformClustered]),
    (Some(cl_khr_subgroup_non_uniform_arithmetic), &[], &[C::GroupNonUniformArithmetic]),
    (Some(cl_khr_subgroup_non_uniform_vote), &[], &[C::GroupNonUniform, C::GroupNonUniformVote]),
    (Some(cl_khr_subgroup_rotate), &["SPV_KHR_subgroup_rotate"], &[C::GroupNonUniformRotateKHR]),
    (Some(cl_khr_subgroup_shuffle), &[], &[C::GroupNonUniformShuffle]),
    (Some(cl_khr_subgroup_shuffle_relative), &[], &[C::GroupNonUniformShuffleRelative]),
    (Some(cl_khr_work_group_uniform_arithmetic), &["SPV_KHR_uniform_group_instructions"], &[]),
    (Some(cl_khr_work_group_uniform_arithmetic), &[], &[C::GroupUniformArithmeticKHR]),
];

fn rows(device: Extensions) -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(move |(needed, ..)| needed.is_none_or(|extension| device.contains(extension)))
}

/// The numbers of the capabilities.
pub fn capabilities(device: Extensions) -> impl Iterator<Item = u32> {
    rows(device).flat_map(|(_, _, capabilities)| capabilities.iter().map(|&capability| capability as u32))
}

pub fn extensions(device: Extensions) -> impl Iterator<Item = &'static str> {
    rows(device).flat_map(|(_, extensions, _)| extensions.iter().copied())
}

pub(crate) const STANDARD_SET: &str = "OpenCL.std";

/// The extended instruction sets. Debug information is accepted and not used.
pub const INSTRUCTION_SETS: [&str; 2] = [STANDARD_SET, "OpenCL.DebugInfo.100"];
