//! Samplers.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::{Context, Result, Sampler, SamplerSettings};

use crate::entry::{create, reference_counting};
use crate::ffi::{Handle, In, Out};
use crate::info::*;

pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    code: Out<cl_int>,
) -> Handle<Sampler> {
    let settings = SamplerSettings { normalized, addressing, filter, ..SamplerSettings::default() };
    create(context, code, |context| Sampler::new(context.clone(), settings))
}

pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    code: Out<cl_int>,
) -> Handle<Sampler> {
    create(context, code, |context| {
        let mut settings = SamplerSettings::default();
        settings.properties = properties.properties(CL_INVALID_VALUE, |name, value| {
            let value = u32::try_from(value).unwrap_or(u32::MAX);
            match u32::try_from(name) {
                Ok(CL_SAMPLER_NORMALIZED_COORDS) => settings.normalized = value,
                Ok(CL_SAMPLER_ADDRESSING_MODE) => settings.addressing = value,
                Ok(CL_SAMPLER_FILTER_MODE) => settings.filter = value,
                Ok(CL_SAMPLER_MIP_FILTER_MODE) => settings.mip_filter = value,
                Ok(CL_SAMPLER_LOD_MIN) => settings.detail[0] = f32::from_bits(value),
                Ok(CL_SAMPLER_LOD_MAX) => settings.detail[1] = f32::from_bits(value),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Sampler::new(context.clone(), settings)
    })
}

reference_counting!(Sampler, clRetainSampler, clReleaseSampler);

query! { clGetSamplerInfo, sampler_info(Sampler, name: cl_sampler_info) }

fn sampler_info(sampler: &Arc<Sampler>, name: cl_sampler_info) -> Result<Value> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => references(sampler),
        CL_SAMPLER_CONTEXT => object(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => uint(sampler.settings.normalized),
        CL_SAMPLER_ADDRESSING_MODE => uint(sampler.settings.addressing),
        CL_SAMPLER_FILTER_MODE => uint(sampler.settings.filter),
        CL_SAMPLER_MIP_FILTER_MODE => uint(sampler.settings.mip_filter),
        CL_SAMPLER_LOD_MIN => uint(sampler.settings.detail[0].to_bits()),
        CL_SAMPLER_LOD_MAX => uint(sampler.settings.detail[1].to_bits()),
        CL_SAMPLER_PROPERTIES => properties(&sampler.settings.properties),
        _ => return Err(unknown(name)),
    })
}
