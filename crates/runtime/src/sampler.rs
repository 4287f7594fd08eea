//! Samplers.

use std::sync::Arc;

use opencl_sys::*;
use weft_ir::image::sampler::*;

use crate::handle::{Identity, object};
use crate::{Context, Result, ensure, fail};

/// Above its flags, a sampler's bits hold the limits on the level of detail, in steps of this fraction of a level. The
/// upper one is counted from the top, so that a sampler in a kernel's source has none.
const DETAIL_STEPS: f32 = 256.0;
const DETAIL_MASK: u32 = 0xfff;

pub struct Sampler {
    identity: Identity,
    pub context: Arc<Context>,
    pub settings: SamplerSettings,
    /// What a kernel is given.
    pub bits: u32,
}
object!(Sampler, "sampler", CL_INVALID_SAMPLER, |sampler| Some(&sampler.context));

pub struct SamplerSettings {
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub mip_filter: cl_filter_mode,
    /// The lowest and the highest mipmap level that is sampled.
    pub detail: [f32; 2],
    /// As the application gave them.
    pub properties: Vec<u64>,
}

impl Default for SamplerSettings {
    fn default() -> Self {
        let filter = CL_FILTER_NEAREST;
        Self {
            normalized: CL_TRUE,
            addressing: CL_ADDRESS_CLAMP,
            filter,
            mip_filter: filter,
            detail: [0.0, f32::MAX],
            properties: Vec::new(),
        }
    }
}

impl Sampler {
    pub fn new(context: Arc<Context>, settings: SamplerSettings) -> Result<Arc<Self>> {
        let SamplerSettings { normalized, addressing, filter, mip_filter, detail, .. } = settings;
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is {normalized}, not CL_TRUE or CL_FALSE");
        let mut bits = normalized * NORMALIZED_COORDS;
        bits |= match addressing {
            CL_ADDRESS_NONE => ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => ADDRESS_MIRRORED_REPEAT,
            _ => fail!(CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode"),
        };
        for (mode, nearest, linear) in [(filter, FILTER_NEAREST, FILTER_LINEAR), (mip_filter, 0, MIP_FILTER_LINEAR)] {
            bits |= match mode {
                CL_FILTER_NEAREST => nearest,
                CL_FILTER_LINEAR => linear,
                _ => fail!(CL_INVALID_VALUE, "{mode:#x} is not a filter mode"),
            };
        }
        let [lowest, highest] = detail.map(|level| ((level * DETAIL_STEPS) as u32).min(DETAIL_MASK));
        bits |= lowest << 8 | (DETAIL_MASK - highest) << 20;
        Ok(Arc::new(Self { identity: Identity::default(), context, settings, bits }))
    }
}
