//! The closed set of operations. [`crate::eval`] defines the results of the arithmetic ones.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use crate::{FuncId, GlobalId, List, Slot, Space};

/// What an instruction does. Operands are listed in brackets. Arithmetic works lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// These bits, zero-extended, in every lane. Like the next four, it stands in no block and dominates everything.
    Const(u64),
    /// A constant with the listed bits in its lanes.
    Lanes(List),
    /// Any value; each use may see another.
    Undef,
    /// The address of a private variable of this function.
    Slot(Slot),
    /// The address of a variable of the module.
    Global(GlobalId),

    /// A parameter of a block. Those of the entry block are the function's.
    Param,
    /// \[value\] Stands for its operand until [`crate::Function::resolve_aliases`].
    Alias,

    /// \[a\]
    Unary(UnaryOp),
    /// \[a, b\] Both of the result's type.
    Binary(BinaryOp),
    /// \[a, b, c\] `a * b + c`, rounded once.
    Fma,
    /// \[a, b, c\] `Fma` on a target with [`Feature::FusedMulAdd`], otherwise a product and a sum.
    MulAdd,
    /// \[a, b\] Compares integers or pointers.
    ICmp(IntCond),
    /// \[a, b\]
    FCmp(FloatCond),
    /// \[condition, if true, if false\] The condition has one lane or as many as the result.
    Select,
    /// \[a\]
    Cast(CastOp),
    /// \[pointer, `i64` bytes\] The result points into the same object.
    PtrAdd,
    /// \[generic pointer\] Whether it points into this space. Constant memory counts as global.
    InSpace(Space),

    /// \[pointer\], or \[pointer, mask\] for a vector: lanes that are off touch no memory and hold any value.
    Load(Memory),
    /// \[pointer, value\], or \[pointer, value, mask\] for a vector.
    Store(Memory),
    /// \[pointer, operands…\] Gives the value that was in memory before; `Store` gives nothing.
    Atomic(AtomicOp, Sync),
    Fence(Sync),
    /// \[pointer\] A hint, which never faults.
    Prefetch,

    /// \[arguments…\] Has no value itself: [`Op::Result`] picks each of the callee's results.
    Call(FuncId),
    /// \[call\] Follows its call, with only other results between them.
    Result(u32),
    /// \[`i64`s and pointers…\] Asks the device's runtime, for one work-item at a time. Gives an `i64`.
    Service(Service),

    /// A fact about the running work-item, as an `i64`. The number is the dimension, from 0 to 2, or 0 where none applies.
    Query(Query, u8),
    /// Whether the target has a feature. Specialisation makes it a constant.
    Has(Feature),
    /// Waits for the rest of the work-group or sub-group, and orders all their memory accesses.
    Barrier(Scope),
    /// \[value, `i32` sub-group local id\] The value that this other work-item gives; any value if it takes no part.
    SubGroupShuffle,
    /// \[condition\] An `i64` with a bit for each work-item of the sub-group that takes part and gives true.
    SubGroupBallot,

    /// \[scalar\] The same value in every lane.
    Splat,
    /// \[vector, `i32` lane\]
    Extract,
    /// \[vector, scalar, `i32` lane\]
    Insert,
    /// \[a, b\] The listed lanes of both operands, numbered through `a` and then `b`. `u64::MAX` means any value.
    Shuffle(List),
    /// \[table, `i32` indices\] For each index, that lane of the table, modulo its lanes (a power of two).
    Permute,
    /// \[vector\] Combines all lanes with `Add`, `And`, `Or`, `Xor` or an integer minimum or maximum.
    Reduce(BinaryOp),
    /// \[pointer, indices, mask\] Loads each lane from `pointer + index * scale`. Indices are signed `i32` or `i64`.
    Gather {
        memory: Memory,
        scale: u8,
    },
    /// \[pointer, indices, value, mask\] Stores in the order of the lanes, addressed as in `Gather`.
    Scatter {
        memory: Memory,
        scale: u8,
    },
}

impl Op {
    /// Whether it stands outside all blocks.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Lanes(_) | Self::Undef | Self::Slot(_) | Self::Global(_))
    }

    /// Whether its result depends on its operands and the work-item alone, so that it may run anywhere or not at all.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !self.is_convergent()
            && !matches!(self, Self::Param | Self::Result(_) | Self::Load(_) | Self::Gather { .. })
    }

    /// Whether it must run even if its result is unused.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(memory) | Self::Gather { memory, .. } => memory.volatile,
            Self::Store(_) | Self::Scatter { .. } | Self::Atomic(..) | Self::Fence(_) | Self::Prefetch => true,
            Self::Call(_) | Self::Service(_) | Self::Barrier(_) => true,
            _ => false,
        }
    }

    /// Whether work-items take part in it together, so that it must stay under the same conditions.
    pub fn is_convergent(self) -> bool {
        matches!(self, Self::Barrier(_) | Self::SubGroupShuffle | Self::SubGroupBallot)
    }
}

/// Declares an enum of plain names, which the text form prints and parses.
macro_rules! names {
    ($(#[$meta:meta])* $name:ident { $($body:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(Display, EnumString, EnumIter)]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { $($body)* }
    };
}

names! {
    /// An operation whose result has its operand's type.
    UnaryOp {
        /// The magnitude of a signed integer, as an unsigned one.
        Abs,
        /// Leading zeros; all the bits for zero. Likewise `Ctz`.
        Clz,
        Ctz,
        Popcount,
        BitReverse,
        FNeg,
        FAbs,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        /// To the nearest integer, ties to even.
        Rint,
        /// The target's quick `1 / a` for `f32`, good to 11 bits for normal operands and results. Never folded.
        RecipEstimate,
        /// The target's quick `1 / sqrt(a)`, with the same terms.
        RsqrtEstimate,
        /// For `f32`, to 2 ulp. These two and the next three need [`Feature::SpecialFunctions`], and are never folded.
        SqrtEstimate,
        Exp2Estimate,
        /// These are within 2^-20 of the result, if that is near 0 and the angle is at most pi.
        Log2Estimate,
        SinEstimate,
        CosEstimate,
    }
}

names! {
    /// An operation on two operands of the result's type.
    ///
    /// Division never traps: a divisor of zero, or of -1 under the lowest signed value, counts as 1.
    /// Shift and rotation counts are taken modulo the width.
    BinaryOp {
        Add, Sub, Mul, UDiv, SDiv, URem, SRem,
        And, Or, Xor, Shl, LShr, AShr, RotL,
        UMin, UMax, SMin, SMax,
        UMulHi, SMulHi,
        UAddSat, SAddSat, USubSat, SSubSat,
        FAdd, FSub, FMul, FDiv,
        /// `b < a || isnan(a) ? b : a`: a NaN loses, and of two zeros the first wins.
        FMin,
        /// `b > a || isnan(a) ? b : a`
        FMax,
        CopySign,
    }
}

impl UnaryOp {
    pub fn is_float(self) -> bool {
        self >= Self::FNeg
    }

    /// Whether its result is the target's to choose.
    pub fn is_estimate(self) -> bool {
        self >= Self::RecipEstimate
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | UMulHi | SMulHi | UAddSat | SAddSat)
            || matches!(self, FAdd | FMul)
    }
}

names! { IntCond { Eq, Ne, ULt, ULe, UGt, UGe, SLt, SLe, SGt, SGe } }

impl IntCond {
    /// The condition that holds when this one does not.
    pub fn negated(self) -> Self {
        use IntCond::*;
        [Ne, Eq, UGe, UGt, ULe, ULt, SGe, SGt, SLe, SLt][self as usize]
    }

    /// The same condition with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntCond::*;
        [Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self >= Self::SLt
    }
}

names! {
    /// Conditions that start with `O` are false if an operand is a NaN, and those with `U` are true.
    FloatCond { OEq, ONe, OLt, OLe, OGt, OGe, Ord, UNe, UEq, UGe, UGt, ULe, ULt, Uno }
}

impl FloatCond {
    /// The condition that holds when this one does not.
    pub fn negated(self) -> Self {
        use FloatCond::*;
        [UNe, UEq, UGe, UGt, ULe, ULt, Uno, OEq, ONe, OLt, OLe, OGt, OGe, Ord][self as usize]
    }
}

names! {
    CastOp {
        /// To a narrower integer. A `Bool` comes from a comparison instead.
        Trunc,
        /// To a wider integer, also from `Bool`. Likewise `SExt`.
        ZExt,
        SExt,
        /// Between float types, to nearest.
        FloatToFloat,
        /// Towards zero. Out of range, the result is any value. Likewise `FloatToUnsigned`.
        FloatToSigned,
        FloatToUnsigned,
        /// To nearest. Likewise `UnsignedToFloat`.
        SignedToFloat,
        UnsignedToFloat,
        /// The same bits as another type of the same total size; also between a pointer and `i64`.
        Bitcast,
        /// A pointer to or from the generic space.
        Space,
    }
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    /// The address is a multiple of this power of two.
    pub align: u16,
    pub volatile: bool,
}

impl Memory {
    pub const fn aligned(align: u16) -> Self {
        Self { align, volatile: false }
    }
}

names! {
    /// `Load` takes no operand, `CompareExchange` takes the expected value and the new one, and the rest take one.
    AtomicOp {
        Load, Store, Exchange, CompareExchange,
        Add, Sub, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd, FMin, FMax,
    }
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand.
    pub fn combiner(self) -> Option<BinaryOp> {
        use BinaryOp::*;
        let index = (self as usize).checked_sub(Self::Add as usize)?;
        Some([Add, Sub, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd, FMin, FMax][index])
    }
}

names! { Ordering { Relaxed, Acquire, Release, AcqRel, SeqCst } }

names! { Scope { WorkItem, SubGroup, WorkGroup, Device, System } }

/// How an atomic operation or fence is ordered, and who must see it so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sync {
    pub ordering: Ordering,
    pub scope: Scope,
}

names! {
    /// Dimensions past the launch's own have size 1 and id 0.
    ///
    /// Sub-groups are runs of `MaxSubGroupSize` work-items in the order of their linear local ids. The built-in library
    /// derives all other facts about them.
    Query {
        GlobalId, LocalId, GroupId,
        GlobalSize, LocalSize, EnqueuedLocalSize, NumGroups, GlobalOffset,
        WorkDim, MaxSubGroupSize,
    }
}

names! {
    Feature {
        /// `Fma` is as quick as a product.
        FusedMulAdd,
        /// The estimates are good to 14 bits, for denormal operands and results too.
        FineEstimates,
        /// All the estimates exist, and those of reciprocals are good to 2 ulp.
        SpecialFunctions,
    }
}

names! {
    Service {
        /// \[format, arguments\] Gives 0, or -1 on failure. The arguments are 8-byte words in private memory, one
        /// for each scalar or vector element: integers extended by their sign, floats as `f64`, and pointers.
        Printf,
        /// \[request, words\] A call to the on-device queue, which the device and the built-in library define.
        DeviceQueue,
        /// \[\] The device's timer, in nanoseconds.
        Clock,
        /// \[six words\] A request of a checked kernel, which the checker defines. A device makes those of all lanes at
        /// once, as \[the address of a row for each word, lanes, mask\], and finds the answers in the first row.
        Check,
    }
}
