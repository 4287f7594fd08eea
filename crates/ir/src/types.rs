//! The types of values.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// An address space. Pointers are 64 bits wide in all of them, and null is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

/// What one lane holds. Integers have no sign: operations have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// The type of an instruction without a result.
    Void,
    /// One bit. It never reaches memory, and takes only `And`, `Or`, `Xor`, `Select` and casts.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr(Space),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr(_) => 64,
        }
    }
}

/// A scalar in one or more lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const I8: Self = Self::of(Scalar::I8);
    pub const I16: Self = Self::of(Scalar::I16);
    pub const I32: Self = Self::of(Scalar::I32);
    pub const I64: Self = Self::of(Scalar::I64);
    pub const F16: Self = Self::of(Scalar::F16);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub const fn ptr(space: Space) -> Self {
        Self::of(Scalar::Ptr(space))
    }

    /// The integer type of 8, 16, 32 or 64 bits.
    pub fn int(bits: u32) -> Self {
        match bits {
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            _ => panic!("no integer type has {bits} bits"),
        }
    }

    pub const fn with_lanes(self, lanes: u16) -> Self {
        Self { scalar: self.scalar, lanes }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        Self::of(self.scalar)
    }

    /// The integer type with the same size and lanes.
    pub fn as_int(self) -> Self {
        Self::int(self.bits()).with_lanes(self.lanes)
    }

    /// The width of one lane.
    pub fn bits(self) -> u32 {
        self.scalar.bits()
    }

    /// The size of all lanes in memory.
    pub fn bytes(self) -> u32 {
        self.bits() / 8 * u32::from(self.lanes)
    }

    pub fn is_void(self) -> bool {
        self.scalar == Scalar::Void
    }

    pub fn is_bool(self) -> bool {
        self.scalar == Scalar::Bool
    }

    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    pub fn is_ptr(self) -> bool {
        self.space().is_some()
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// One lane with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// The bits of one lane, read as a signed number.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = (64 - self.bits()) % 64;
        (bits << unused) as i64 >> unused
    }
}
