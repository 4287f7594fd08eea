//! What is particular to AArch64.

use std::arch::is_aarch64_feature_detected;
use std::ffi::CStr;

use llvm_sys::target::*;
use object::elf::*;

use crate::Isa;
use crate::loader::{Fault, Fixup};

pub const ARCHITECTURE: &CStr = c"aarch64";
pub const TRIPLE: &CStr = c"aarch64-unknown-linux-gnu";
pub const INITIALISERS: [unsafe extern "C" fn(); 4] = [
    LLVMInitializeAArch64TargetInfo,
    LLVMInitializeAArch64Target,
    LLVMInitializeAArch64TargetMC,
    LLVMInitializeAArch64AsmPrinter,
];
/// GlobalISel would give the quick tier a second instruction selector, which starts again at any vector that it lacks.
pub const OPTIONS: &[&CStr] = &[c"-aarch64-enable-global-isel-at-O=-1"];
/// `ldr x16, .+8` and `br x16`.
pub const JUMP: [u8; 8] = [0x50, 0, 0, 0x58, 0, 0x02, 0x1f, 0xd6];

macro_rules! return_zero {
    () => {
        "mov w0, #0; ret"
    };
}
pub(crate) use return_zero;

pub fn runs(isa: Isa) -> bool {
    isa == Isa::Neon
}

/// The features beyond `_isa` that its code uses if this processor has them.
pub fn extras(_isa: Isa) -> impl Iterator<Item = &'static str> {
    is_aarch64_feature_detected!("lse").then_some("lse").into_iter()
}

/// The estimate of `1 / operand`, or of its `root`. NEON's own have only 8 bits, so code divides.
pub fn estimate(_isa: Isa, root: bool, operand: f32) -> f32 {
    1.0 / if root { operand.sqrt() } else { operand }
}

/// The four bytes that take the place of `word`. The code starts on a page, so offsets serve as addresses.
pub fn relocate(fixup: &Fixup, word: u32) -> Result<u32, Fault> {
    let fitted = |value: i64, bits: u32| match value >> (bits - 1) {
        0 | -1 => Ok(value as u32 & (u32::MAX >> (32 - bits))),
        _ => Err(Fault::from("a relocation is out of range")),
    };
    let page = |target: i64| fitted((target >> 12) - (fixup.at >> 12), 21).map(|n| (n & 3) << 29 | (n >> 2) << 5);
    let within_page = |target: i64, shift: u32| (target as u32 & 0xfff) >> shift << 10;
    let field = match fixup.kind {
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => fitted((fixup.target - fixup.at) >> 2, 26)?,
        R_AARCH64_PREL32 => fitted(fixup.target - fixup.at, 32)?,
        R_AARCH64_ADR_PREL_PG_HI21 => page(fixup.target)?,
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => within_page(fixup.target, 0),
        R_AARCH64_LDST16_ABS_LO12_NC => within_page(fixup.target, 1),
        R_AARCH64_LDST32_ABS_LO12_NC => within_page(fixup.target, 2),
        R_AARCH64_LDST64_ABS_LO12_NC => within_page(fixup.target, 3),
        R_AARCH64_LDST128_ABS_LO12_NC => within_page(fixup.target, 4),
        R_AARCH64_ADR_GOT_PAGE => page(fixup.address_slot()?)?,
        R_AARCH64_LD64_GOT_LO12_NC => within_page(fixup.address_slot()?, 3),
        _ => return Err(fixup.unknown()),
    };
    Ok(word | field)
}

/// Makes the instruction caches see code that has just been written.
pub fn publish(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped, and the call changes none of it.
    unsafe { __clear_cache(range.start, range.end) };
}
