//! How images and samplers reach a kernel.

/// Describes an image to the built-in library, which declares the same struct.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// The `cl_channel_order`. A launch specialises the kernel on this and the next field.
    pub channel_order: u32,
    /// The `cl_channel_type`.
    pub channel_type: u32,
    /// The address of the first pixel.
    pub pixels: u64,
    /// Sizes that an image type lacks are 1.
    pub width: u32,
    pub height: u32,
    /// The depth, or the number of layers of an array.
    pub depth: u32,
    /// Level `n` of a mipmapped image has its own descriptor, `n` places after this one.
    pub levels: u32,
    pub row_pitch: u64,
    /// The bytes from one slice or layer to the next.
    pub slice_pitch: u64,
}

impl Descriptor {
    /// The leading bytes that hold the format.
    pub const FORMAT_BYTES: usize = 8;
}

/// The bits of a sampler, which are those of the `CLK_` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 1;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
    /// Blend between mipmap levels.
    pub const MIP_FILTER_LINEAR: u32 = 0x40;
}
