//! The instruction sets that code is made for.

use strum::{Display, EnumIter, EnumString, IntoEnumIterator};
use weft_ir::UnaryOp;

use crate::native;

/// AArch64's instruction set, then the levels of x86-64, each of which includes those before it. Code can be made only
/// for the architecture that the crate was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Isa {
    Neon,
    #[strum(serialize = "sse4.2")]
    Sse42,
    Avx2,
    Avx512,
}

impl Isa {
    /// The least that WeftCL needs on this architecture.
    pub const BASELINE: Self = if cfg!(target_arch = "aarch64") { Self::Neon } else { Self::Sse42 };

    /// The levels that this processor runs, lowest first.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> {
        Self::iter().filter(|&isa| native::runs(isa))
    }

    pub fn register_bits(self) -> u32 {
        match self {
            Self::Neon | Self::Sse42 => 128,
            Self::Avx2 => 256,
            Self::Avx512 => 512,
        }
    }

    pub fn has_fused_mul_add(self) -> bool {
        self != Self::Sse42
    }

    pub fn has_fine_estimates(self) -> bool {
        self == Self::Avx512
    }

    /// What [`UnaryOp::RecipEstimate`] or [`UnaryOp::RsqrtEstimate`] gives on this processor, which must run `self`.
    pub fn estimate(self, op: UnaryOp, operand: f32) -> f32 {
        assert!(matches!(op, UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate), "{op} is no estimate");
        native::estimate(self, op == UnaryOp::RsqrtEstimate, operand)
    }

    /// What code for this level uses on this processor, and how it is tuned. An object suits only the same string.
    pub fn features(self) -> String {
        let mut features = String::from(match self {
            Self::Neon => "+neon",
            Self::Sse42 => "-slow-unaligned-mem-16",
            Self::Avx2 => "+fast-gather,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle",
            Self::Avx512 => "-prefer-256-bit,-idivq-to-divl",
        });
        features.extend(native::extras(self).flat_map(|name| [",+", name]));
        features
    }

    pub(crate) fn cpu(self) -> &'static std::ffi::CStr {
        [c"generic", c"x86-64-v2", c"x86-64-v3", c"x86-64-v4"][self as usize]
    }
}
