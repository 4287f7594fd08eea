//! The types of OpenCL C.

use serde::{Deserialize, Serialize};
use weft_ir::{self as ir, Access, ImageKind, Space};
use weft_preprocess::{Loc, Symbol};

use crate::records::Record;

/// The arithmetic types, in order of rank. An enum is the integer type that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

const SCALARS: [(Scalar, &str, ir::Type); 12] = [
    (Scalar::Bool, "bool", ir::Type::BOOL),
    (Scalar::Char, "char", ir::Type::I8),
    (Scalar::UChar, "uchar", ir::Type::I8),
    (Scalar::Short, "short", ir::Type::I16),
    (Scalar::UShort, "ushort", ir::Type::I16),
    (Scalar::Int, "int", ir::Type::I32),
    (Scalar::UInt, "uint", ir::Type::I32),
    (Scalar::Long, "long", ir::Type::I64),
    (Scalar::ULong, "ulong", ir::Type::I64),
    (Scalar::Half, "half", ir::Type::F16),
    (Scalar::Float, "float", ir::Type::F32),
    (Scalar::Double, "double", ir::Type::F64),
];

pub const VECTOR_WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        SCALARS.iter().map(|entry| entry.1)
    }

    pub fn ir(self) -> ir::Type {
        SCALARS[self as usize].2
    }

    pub fn size(self) -> u64 {
        self.ir().bits().div_ceil(8).into()
    }

    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The type after C's integer promotions.
    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The signed integer type of the same size.
    pub fn signed(self) -> Self {
        [Self::Char, Self::Short, Self::Int, Self::Long][self.size().ilog2() as usize]
    }

    pub fn unsigned(self) -> Self {
        SCALARS[self.signed() as usize + 1].0
    }

    /// The number that `bits` of this integer type stand for.
    pub fn value(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().signed(bits).into() } else { (bits & self.ir().ones()).into() }
    }

    pub fn holds(self, value: i128) -> bool {
        self.value(value as u64) == value
    }

    /// The type of an enum whose values run from `lowest` to `highest`.
    pub fn of_enum([lowest, highest]: [i128; 2], is_packed: bool) -> Self {
        let sizes = &[Self::Char, Self::Short, Self::Int, Self::Long][if is_packed { 0 } else { 2 }..];
        let mut scalars = sizes.iter().map(|&scalar| if lowest < 0 { scalar } else { scalar.unsigned() });
        scalars.find(|scalar| scalar.holds(lowest) && scalar.holds(highest)).unwrap_or(Self::Long)
    }
}

/// A type that only built-in functions look into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Opaque {
    Image(ImageKind, Access),
    Sampler,
    Event,
    Queue,
    DeviceEvent,
    ReserveId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type<'a> {
    /// Something that was reported already, and takes part in no further diagnostic.
    Error,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Atomic(Scalar),
    Opaque(Opaque),
    /// The target has an address space.
    Pointer(&'a Qualified<'a>),
    /// The elements have the qualifiers of the array, and none of their own.
    Array(&'a Array<'a>),
    Record(&'a Record<'a>),
    Function(&'a Signature<'a>),
    Block(&'a Signature<'a>),
    Pipe(&'a Qualified<'a>, Access),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quals {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
}

impl Quals {
    pub fn of(space: Space) -> Self {
        Self { space: Some(space), ..Self::default() }
    }

    /// The qualifiers of both. Of two address spaces, that of `self` counts.
    pub fn with(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            space: self.space.or(other.space),
        }
    }

    pub fn space(self) -> Space {
        self.space.unwrap_or(Space::Private)
    }

    pub fn is_read_only(self) -> bool {
        self.is_const || self.space == Some(Space::Constant)
    }
}

/// What a typedef or an enum adds to the type that it names.
#[derive(Clone, Copy, Default)]
pub struct Alias<'a> {
    pub name: &'a str,
    pub align: Option<u32>,
    /// It is `size_t` or its kin, whose size the host cannot know.
    pub is_device_sized: bool,
}

#[derive(Clone, Copy)]
pub struct Qualified<'a> {
    pub ty: Type<'a>,
    pub quals: Quals,
    pub alias: Option<&'a Alias<'a>>,
}

impl PartialEq for Qualified<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.quals == other.quals
    }
}

impl<'a> From<Type<'a>> for Qualified<'a> {
    fn from(ty: Type<'a>) -> Self {
        Self { ty, quals: Quals::default(), alias: None }
    }
}

impl Qualified<'_> {
    pub fn with(self, quals: Quals) -> Self {
        Self { quals: self.quals.with(quals), ..self }
    }

    pub fn align(self) -> u32 {
        self.alias.and_then(|alias| alias.align).unwrap_or_else(|| self.ty.align())
    }
}

#[derive(PartialEq)]
pub struct Array<'a> {
    pub element: Qualified<'a>,
    pub length: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: Option<Symbol>,
    pub loc: Loc,
    pub ty: Qualified<'a>,
    /// It may stay a scalar in the vector forms of an elementwise built-in.
    pub or_scalar: bool,
}

impl<'a> From<Type<'a>> for Param<'a> {
    fn from(ty: Type<'a>) -> Self {
        Self { name: None, loc: Loc::NONE, ty: ty.into(), or_scalar: false }
    }
}

impl PartialEq for Param<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ty.ty == other.ty.ty
    }
}

#[derive(PartialEq)]
pub struct Signature<'a> {
    pub returns: Type<'a>,
    pub params: &'a [Param<'a>],
}

impl<'a> Type<'a> {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const CHAR: Self = Self::Scalar(Scalar::Char);
    pub const INT: Self = Self::Scalar(Scalar::Int);
    pub const UINT: Self = Self::Scalar(Scalar::UInt);
    pub const LONG: Self = Self::Scalar(Scalar::Long);
    pub const ULONG: Self = Self::Scalar(Scalar::ULong);

    /// A scalar, or a vector of several.
    pub fn lanes_of(scalar: Scalar, lanes: u8) -> Self {
        if lanes == 1 { Self::Scalar(scalar) } else { Self::Vector(scalar, lanes) }
    }

    /// The type that is called `uint`, `float4` or the like.
    pub fn named(name: &str) -> Option<Self> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let &(scalar, ..) = SCALARS[1..].iter().find(|entry| entry.1 == base)?;
        match &name[base.len()..] {
            "" => Some(Self::Scalar(scalar)),
            digits if digits.starts_with('0') => None,
            digits => digits.parse().ok().filter(|n| VECTOR_WIDTHS.contains(n)).map(|n| Self::Vector(scalar, n)),
        }
    }

    /// A scalar's type, or that of a vector's elements.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    pub fn lanes(self) -> u8 {
        if let Self::Vector(_, lanes) = self { lanes } else { 1 }
    }

    pub fn pointee(self) -> Option<&'a Qualified<'a>> {
        if let Self::Pointer(target) = self { Some(target) } else { None }
    }

    /// The type of what an array holds in its last dimension, or else this one.
    pub fn innermost(self) -> Self {
        if let Self::Array(array) = self { array.element.ty.innermost() } else { self }
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Error)
    }

    pub fn is_void(self) -> bool {
        matches!(self, Self::Void)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Scalar(scalar) if !scalar.is_float())
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn has_floats(self) -> bool {
        self.element().is_some_and(Scalar::is_float)
    }

    pub fn has_signed(self) -> bool {
        self.element().is_some_and(Scalar::is_signed)
    }

    /// Whether its values live in memory only.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// The IR type of each of its values, if it has any.
    pub fn lane(self) -> Option<ir::Type> {
        Some(match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) | Self::Atomic(scalar) => scalar.ir(),
            Self::Pointer(target) => ir::Type::ptr(target.quals.space()),
            Self::Opaque(Opaque::Image(..)) => ir::Type::ptr(Space::Constant),
            Self::Opaque(Opaque::Sampler) => ir::Type::I32,
            Self::Opaque(Opaque::Queue) | Self::Pipe(..) => ir::Type::ptr(Space::Global),
            Self::Opaque(_) => ir::Type::I64,
            Self::Block(_) => ir::Type::ptr(Space::Private),
            Self::Error | Self::Void | Self::Array(_) | Self::Record(_) | Self::Function(_) => return None,
        })
    }

    /// Nothing, if the type is incomplete.
    pub fn size(self) -> Option<u64> {
        match self {
            Self::Error => Some(1),
            Self::Vector(scalar, lanes) => Some(scalar.size() * u64::from(lanes.next_power_of_two())),
            Self::Array(array) => Some(array.length?.saturating_mul(array.element.ty.size()?)),
            Self::Record(record) => Some(record.layout()?.size),
            _ => Some(self.lane()?.bits().div_ceil(8).into()),
        }
    }

    pub fn align(self) -> u32 {
        match self {
            Self::Array(array) => array.element.align(),
            Self::Record(record) => record.layout().map_or(1, |layout| layout.align),
            _ => self.size().unwrap_or(1) as u32,
        }
    }

    /// How far a walk into its parts can go. A walk stops at a struct that it reaches through a pointer.
    pub fn depth(self) -> u32 {
        match self {
            Self::Pointer(Qualified { ty: Self::Record(_), .. }) => 1,
            Self::Pointer(inner) | Self::Pipe(inner, _) | Self::Array(Array { element: inner, .. }) => {
                1 + inner.ty.depth()
            }
            Self::Record(record) => record.layout().map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    /// Whether the two may be the same type once arrays get their lengths.
    pub fn is_compatible(self, other: Self) -> bool {
        match (self, other) {
            (Self::Error, _) | (_, Self::Error) => true,
            (Self::Array(a), Self::Array(b)) => {
                a.length.zip(b.length).is_none_or(|(a, b)| a == b) && a.element.ty.is_compatible(b.element.ty)
            }
            (Self::Pointer(a), Self::Pointer(b)) => a.quals == b.quals && a.ty.is_compatible(b.ty),
            _ => self == other,
        }
    }
}
