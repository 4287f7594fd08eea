//! The scalar types of OpenCL C, and their values as bytes.

use strum::{Display, EnumIter, EnumString};
use weft_ir::{Type, eval};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    fn ir(self) -> Type {
        match self {
            Self::Half => Type::F16,
            Self::Float => Type::F32,
            Self::Double => Type::F64,
            integer => Type::int(8 << (integer as u32 / 2)),
        }
    }

    pub fn bits(self) -> u32 {
        self.ir().bits()
    }

    pub fn size(self) -> usize {
        self.ir().bytes() as usize
    }

    pub fn is_float(self) -> bool {
        self.ir().is_float()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The integer type of the same size.
    pub fn integer(self, signed: bool) -> Self {
        use Scalar::*;
        [[Uchar, Char], [Ushort, Short], [Uint, Int], [Ulong, Long]][self.size().ilog2() as usize][usize::from(signed)]
    }

    /// The bits of a number in decimal or hexadecimal.
    pub fn parse(self, text: &str) -> Option<u64> {
        if self.is_float() {
            return text.parse().ok().map(|value| eval::from_f64(self.ir(), value));
        }
        let value = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        value.ok().map(|value| value as u64 & self.ir().ones())
    }

    pub fn show(self, bits: u64) -> String {
        match self {
            _ if self.is_float() => format!("{:?}", eval::to_f64(self.ir(), bits)),
            _ if self.is_signed() => self.ir().signed(bits).to_string(),
            _ => bits.to_string(),
        }
    }

    pub fn encode(self, values: impl Iterator<Item = u64>) -> Vec<u8> {
        values.flat_map(|bits| bits.to_le_bytes().into_iter().take(self.size())).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks(self.size()).map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// Whether two values have the same bits, are both NaNs, or differ by no more than a relative `tolerance`.
    pub fn agree(self, a: u64, b: u64, tolerance: f64) -> bool {
        if a == b || !self.is_float() {
            return a == b;
        }
        let (a, b) = (eval::to_f64(self.ir(), a), eval::to_f64(self.ir(), b));
        (a.is_nan() && b.is_nan()) || (a - b).abs() < tolerance * a.abs().min(b.abs()).max(1.0)
    }
}
