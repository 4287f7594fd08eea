//! The instruction sets that code is made for.

use std::arch::x86_64::{_mm_cvtss_f32, _mm_rcp_ps, _mm_rcp14_ps, _mm_rsqrt_ps, _mm_rsqrt14_ps, _mm_set1_ps};

use strum::{Display, EnumIter, EnumString, IntoEnumIterator};
use weft_ir::UnaryOp;

/// A level of x86-64. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Isa {
    #[strum(serialize = "sse4.2")]
    Sse42,
    Avx2,
    Avx512,
}

/// Each named feature, with whether this processor has it. Rust and LLVM spell these alike.
macro_rules! detect {
    ($($name:tt)*) => { [$(($name, is_x86_feature_detected!($name))),*] };
}

impl Isa {
    /// The levels that this processor runs, lowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::iter().take_while(|isa| {
            let added: &[_] = match isa {
                Self::Sse42 => &detect!("sse4.2" "popcnt"),
                Self::Avx2 => &detect!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe"),
                Self::Avx512 => &detect!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
            };
            added.iter().all(|&(_, present)| present)
        })
    }

    pub fn register_bits(self) -> u32 {
        128 << self as u32
    }

    pub fn has_fused_mul_add(self) -> bool {
        self >= Self::Avx2
    }

    pub fn has_fine_estimates(self) -> bool {
        self == Self::Avx512
    }

    /// What [`UnaryOp::RecipEstimate`] or [`UnaryOp::RsqrtEstimate`] gives on this processor, which must run `self`.
    pub fn estimate(self, op: UnaryOp, operand: f32) -> f32 {
        assert!(Self::available().any(|isa| isa == self), "this processor lacks {self}");
        // SAFETY: the processor has the instructions.
        unsafe {
            let operand = _mm_set1_ps(operand);
            _mm_cvtss_f32(match (op, self.has_fine_estimates()) {
                (UnaryOp::RecipEstimate, true) => _mm_rcp14_ps(operand),
                (UnaryOp::RecipEstimate, false) => _mm_rcp_ps(operand),
                (UnaryOp::RsqrtEstimate, true) => _mm_rsqrt14_ps(operand),
                (UnaryOp::RsqrtEstimate, false) => _mm_rsqrt_ps(operand),
                _ => panic!("{op} is no estimate"),
            })
        }
    }

    /// What code for this level uses on this processor, and how it is tuned. An object suits only the same string.
    pub fn features(self) -> String {
        let mut features = String::from(match self {
            Self::Sse42 => "-slow-unaligned-mem-16",
            Self::Avx2 => "+fast-gather,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle",
            Self::Avx512 => "-prefer-256-bit,-idivq-to-divl",
        });
        if self == Self::Avx512 {
            let extras = detect!("avx512vbmi" "avx512vbmi2" "avx512vpopcntdq" "avx512bitalg" "avx512vnni" "gfni");
            features.extend(extras.iter().filter(|(_, present)| *present).flat_map(|(name, _)| [",+", name]));
        }
        features
    }

    pub(crate) fn cpu(self) -> &'static std::ffi::CStr {
        [c"x86-64-v2", c"x86-64-v3", c"x86-64-v4"][self as usize]
    }
}
