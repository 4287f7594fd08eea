//! A launch's index space, and the facts about a launch that a kernel can be specialised on.

use serde::{Deserialize, Serialize};

use crate::Feature;

/// An index space. Dimensions past `dims` have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dims: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// The last group of a dimension is smaller if this does not divide the global size.
    pub local: [u64; 3],
}

impl NdRange {
    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|dim| self.global[dim].div_ceil(self.local[dim]))
    }

    pub fn is_uniform(&self) -> bool {
        (0..3).all(|dim| self.global[dim].is_multiple_of(self.local[dim]))
    }
}

/// What is known about every launch that will use one compiled form of a kernel. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// The size of every work-group; so no group is smaller than the rest.
    pub local_size: Option<[u32; 3]>,
    /// Dimensions in which the global size is 1 and the offset is 0.
    pub flat: [bool; 3],
    pub zero_offset: bool,
    /// In each dimension, the offset plus the global size is at most [`Self::SMALL_IDS`].
    pub small_ids: bool,
    /// Every object that the kernel can reach is smaller than [`Self::SMALL_OBJECTS`].
    pub small_objects: bool,
    /// The launch goes through more memory than the caches hold. No result depends on this.
    pub exceeds_caches: bool,
    /// There are too few work-items to fill a vector for each thread. It guides choices only.
    pub few_items: bool,
    /// The likely global size in each dimension, or 0. It guides choices only, and other launches may use the form.
    pub likely_size: [u32; 3],
    /// One for each parameter, or none at all.
    pub args: Vec<ArgFact>,
}

impl Facts {
    /// Leaves room to add one id or size to another without leaving `int`.
    pub const SMALL_IDS: u64 = 1 << 30;
    /// Leaves room to add one offset in an object to another without leaving `int`.
    pub const SMALL_OBJECTS: u64 = 1_000_000_000;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgFact {
    #[default]
    Unknown,
    /// A scalar, sampler or null pointer with these bits.
    Bits(u64),
    /// A constant pointer to memory that starts with these bytes: a by-value argument, or an image's format.
    Leading(Vec<u8>),
    /// A pointer into an object that no other argument points into. Image pixels count as objects.
    Disjoint,
}

/// What a target's arithmetic is like. With the kernel, it decides every bit of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Machine {
    pub fused_mul_add: bool,
    pub fine_estimates: bool,
    pub special_functions: bool,
    /// The value of [`crate::Query::MaxSubGroupSize`], a power of two up to 64.
    pub sub_group_size: u32,
}

impl Machine {
    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::FusedMulAdd => self.fused_mul_add,
            Feature::FineEstimates => self.fine_estimates,
            Feature::SpecialFunctions => self.special_functions,
        }
    }
}
