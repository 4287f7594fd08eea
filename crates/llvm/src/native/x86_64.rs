//! What is particular to x86-64.

use std::arch::x86_64::{_mm_cvtss_f32, _mm_rcp_ps, _mm_rcp14_ps, _mm_rsqrt_ps, _mm_rsqrt14_ps, _mm_set1_ps};
use std::ffi::CStr;

use llvm_sys::target::*;
use object::elf::*;

use crate::Isa;
use crate::loader::{Fault, Fixup};

pub const ARCHITECTURE: &CStr = c"x86-64";
pub const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
pub const INITIALISERS: [unsafe extern "C" fn(); 4] =
    [LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter];
/// The combiner takes quadratic time on large kernels, and makes them no faster.
pub const OPTIONS: &[&CStr] = &[c"-x86-asm-syntax=intel", c"-x86-machine-combiner=false"];
/// `jmp [rip + 2]` and padding.
pub const JUMP: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc];

macro_rules! return_zero {
    () => {
        "xor eax, eax; ret"
    };
}
pub(crate) use return_zero;

/// Each named feature, with whether this processor has it. Rust and LLVM spell these alike.
macro_rules! detect {
    ($($name:tt)*) => { [$(($name, is_x86_feature_detected!($name))),*] };
}

pub fn runs(isa: Isa) -> bool {
    let (below, added): (_, &[_]) = match isa {
        Isa::Neon => return false,
        Isa::Sse42 => (None, &detect!("sse4.2" "popcnt")),
        Isa::Avx2 => (Some(Isa::Sse42), &detect!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe")),
        Isa::Avx512 => (Some(Isa::Avx2), &detect!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
    };
    below.is_none_or(runs) && added.iter().all(|&(_, present)| present)
}

/// The features beyond `isa` that its code uses if this processor has them.
pub fn extras(isa: Isa) -> impl Iterator<Item = &'static str> {
    let extras = detect!("avx512vbmi" "avx512vbmi2" "avx512vpopcntdq" "avx512bitalg" "avx512vnni" "gfni");
    extras.into_iter().filter_map(move |(name, present)| (present && isa == Isa::Avx512).then_some(name))
}

/// The estimate of `1 / operand`, or of its `root`.
pub fn estimate(isa: Isa, root: bool, operand: f32) -> f32 {
    assert!(runs(isa), "this processor lacks {isa}");
    // SAFETY: the processor has the instructions.
    unsafe {
        let operand = _mm_set1_ps(operand);
        _mm_cvtss_f32(match (root, isa.has_fine_estimates()) {
            (false, true) => _mm_rcp14_ps(operand),
            (false, false) => _mm_rcp_ps(operand),
            (true, true) => _mm_rsqrt14_ps(operand),
            (true, false) => _mm_rsqrt_ps(operand),
        })
    }
}

/// The four bytes that take the place of `_word`.
pub fn relocate(fixup: &Fixup, _word: u32) -> Result<u32, Fault> {
    let target = match fixup.kind {
        R_X86_64_PC32 | R_X86_64_PLT32 => fixup.target,
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => fixup.address_slot()?,
        _ => return Err(fixup.unknown()),
    };
    Ok(i32::try_from(target - fixup.at)?.cast_unsigned())
}

/// The instruction cache follows stores by itself.
pub fn publish(_code: &[u8]) {}
