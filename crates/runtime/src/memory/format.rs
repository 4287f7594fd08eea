//! Image formats: the tables of channel orders and data types, and how a colour becomes a pixel.

use opencl_sys::*;
use smallvec::{SmallVec, smallvec};

use crate::float_mode::in_default_mode;
use crate::{Result, ensure, error};

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Float,
    /// Normalised channels in one word: the width and the position of each.
    Packed([(u32, u32); 4]),
}

struct DataType {
    code: cl_channel_type,
    /// The size of a channel, or of the whole pixel if it is packed.
    bytes: usize,
    encoding: Encoding,
}

const fn data_type(code: cl_channel_type, bytes: usize, encoding: Encoding) -> DataType {
    DataType { code, bytes, encoding }
}

const DATA_TYPES: &[DataType] = &[
    data_type(CL_SNORM_INT8, 1, Encoding::Snorm),
    data_type(CL_SNORM_INT16, 2, Encoding::Snorm),
    data_type(CL_UNORM_INT8, 1, Encoding::Unorm),
    data_type(CL_UNORM_INT16, 2, Encoding::Unorm),
    data_type(CL_SIGNED_INT8, 1, Encoding::Signed),
    data_type(CL_SIGNED_INT16, 2, Encoding::Signed),
    data_type(CL_SIGNED_INT32, 4, Encoding::Signed),
    data_type(CL_UNSIGNED_INT8, 1, Encoding::Unsigned),
    data_type(CL_UNSIGNED_INT16, 2, Encoding::Unsigned),
    data_type(CL_UNSIGNED_INT32, 4, Encoding::Unsigned),
    data_type(CL_HALF_FLOAT, 2, Encoding::Float),
    data_type(CL_FLOAT, 4, Encoding::Float),
    data_type(CL_UNORM_SHORT_565, 2, Encoding::Packed([(5, 11), (6, 5), (5, 0), (0, 0)])),
    data_type(CL_UNORM_SHORT_555, 2, Encoding::Packed([(5, 10), (5, 5), (5, 0), (0, 0)])),
    data_type(CL_UNORM_INT_101010, 4, Encoding::Packed([(10, 20), (10, 10), (10, 0), (0, 0)])),
    data_type(CL_UNORM_INT_101010_2, 4, Encoding::Packed([(10, 22), (10, 12), (10, 2), (2, 0)])),
    data_type(CL_UNORM_INT_2_101010_EXT, 4, Encoding::Packed([(2, 30), (10, 20), (10, 10), (10, 0)])),
];

struct Order {
    code: cl_channel_order,
    /// The components in memory. An `x` takes no room in most orders, and holds alpha in `CL_sRGBx`.
    channels: &'static str,
    takes: fn(&DataType) -> bool,
    /// Orders with the same family can view each other's pixels.
    family: cl_channel_order,
    srgb: bool,
}

const fn order(code: cl_channel_order, channels: &'static str, takes: fn(&DataType) -> bool) -> Order {
    Order { code, channels, takes, family: code, srgb: false }
}

const fn srgb(code: cl_channel_order, channels: &'static str, family: cl_channel_order) -> Order {
    Order { code, channels, takes: |data| data.code == CL_UNORM_INT8, family, srgb: true }
}

const PLAIN: fn(&DataType) -> bool = |data| !matches!(data.encoding, Encoding::Packed(_));
const REAL: fn(&DataType) -> bool = |data| matches!(data.encoding, Encoding::Unorm | Encoding::Snorm | Encoding::Float);
const BYTES: fn(&DataType) -> bool = |data| data.bytes == 1;
const PACKED_COLOUR: fn(&DataType) -> bool = |data| matches!(data.encoding, Encoding::Packed([.., (0, _)]));

const ORDERS: &[Order] = &[
    order(CL_R, "r", PLAIN),
    order(CL_A, "a", PLAIN),
    order(CL_RG, "rg", PLAIN),
    order(CL_RA, "ra", PLAIN),
    order(CL_RGB, "rgb", PACKED_COLOUR),
    order(CL_RGBA, "rgba", |data| PLAIN(data) || data.code == CL_UNORM_INT_101010_2),
    order(CL_BGRA, "bgra", BYTES),
    order(CL_ARGB, "argb", BYTES),
    order(CL_ABGR, "abgr", |data| BYTES(data) || data.code == CL_UNORM_INT_2_101010_EXT),
    order(CL_INTENSITY, "r", REAL),
    order(CL_LUMINANCE, "r", REAL),
    order(CL_Rx, "r", PLAIN),
    order(CL_RGx, "rg", PLAIN),
    order(CL_RGBx, "rgb", PACKED_COLOUR),
    Order { family: CL_R, ..order(CL_DEPTH, "r", |data| matches!(data.code, CL_UNORM_INT16 | CL_FLOAT)) },
    srgb(CL_sRGB, "rgb", CL_RGB),
    srgb(CL_sRGBx, "rgba", CL_RGBx),
    srgb(CL_sRGBA, "rgba", CL_RGBA),
    srgb(CL_sBGRA, "bgra", CL_BGRA),
];

/// A valid pair of a channel order and a data type.
#[derive(Clone, Copy)]
pub struct Format {
    order: &'static Order,
    data: &'static DataType,
}

impl Format {
    pub fn new(order: cl_channel_order, data: cl_channel_type) -> Result<Self> {
        let code = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
        let found_order = ORDERS.iter().find(|entry| entry.code == order);
        let found_data = DATA_TYPES.iter().find(|entry| entry.code == data);
        let format = Self {
            order: found_order.ok_or_else(|| error!(code, "{order:#x} is not a channel order"))?,
            data: found_data.ok_or_else(|| error!(code, "{data:#x} is not a channel data type"))?,
        };
        ensure!((format.order.takes)(format.data), code, "the channel order {order:#x} cannot have the type {data:#x}");
        Ok(format)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| {
            DATA_TYPES.iter().filter(|data| (order.takes)(data)).map(move |data| Self { order, data })
        })
    }

    /// The channel order and the data type.
    pub fn codes(self) -> [u32; 2] {
        [self.order.code, self.data.code]
    }

    pub fn pixel_bytes(self) -> usize {
        if PLAIN(self.data) { self.data.bytes * self.order.channels.len() } else { self.data.bytes }
    }

    /// The alignment that kernels need of pixels.
    pub fn alignment(self) -> usize {
        1 << self.pixel_bytes().trailing_zeros()
    }

    pub fn is_depth(self) -> bool {
        self.order.code == CL_DEPTH
    }

    pub fn can_view(self, other: Self) -> bool {
        self.order.family == other.order.family && self.data.code == other.data.code
    }

    /// The pixel for a colour, given as the bits of four floats or integers, converted as `write_image` does.
    pub fn encode(self, colour: [u32; 4]) -> SmallVec<[u8; 16]> {
        in_default_mode(|| self.convert(colour))
    }

    fn convert(self, colour: [u32; 4]) -> SmallVec<[u8; 16]> {
        let unorm = |value: f32, bits: u32| (value.clamp(0.0, 1.0) * ((1 << bits) - 1) as f32).round_ties_even() as u32;
        let bits = self.data.bytes as u32 * 8;
        let largest = u32::MAX >> (32 - bits);
        let largest_signed = (largest / 2) as i32;
        let channel = |(position, name): (usize, char)| {
            let component = "rgb".find(name).unwrap_or(3);
            let (raw, real) = (colour[component], f32::from_bits(colour[component]));
            match self.data.encoding {
                Encoding::Unorm if self.order.srgb && component < 3 => unorm(to_srgb(real), bits),
                Encoding::Unorm => unorm(real, bits),
                Encoding::Snorm => ((real * largest_signed as f32).round_ties_even() as i32)
                    .clamp(!largest_signed, largest_signed) as u32,
                Encoding::Unsigned => raw.min(largest),
                Encoding::Signed => (raw as i32).clamp(!largest_signed, largest_signed) as u32,
                Encoding::Float if bits == 16 => half::f16::from_f32(real).to_bits().into(),
                Encoding::Float => raw,
                Encoding::Packed(fields) => unorm(real, fields[position].0) << fields[position].1,
            }
        };
        let channels = self.order.channels.char_indices().map(channel);
        let words: SmallVec<[u32; 4]> = if PLAIN(self.data) { channels.collect() } else { smallvec![channels.sum()] };
        words.into_iter().flat_map(|word| word.to_le_bytes().into_iter().take(self.data.bytes)).collect()
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { (1.055 * f64::from(linear).powf(1.0 / 2.4) - 0.055) as f32 }
}
