//! The application's threads may round in any direction, flush denormals or trap. Our results must not depend on that.

use std::arch::asm;

/// Runs `body` in the default floating-point mode, and leaves the caller's mode as it was.
pub fn in_default_mode<R>(body: impl FnOnce() -> R) -> R {
    /// Keeps the compiler from moving arithmetic across a change of mode.
    #[inline(never)]
    fn apart<R>(body: impl FnOnce() -> R) -> R {
        std::hint::black_box(std::hint::black_box(body)())
    }
    let _mode = DefaultFloatMode::enter();
    apart(body)
}

/// Holds the caller's MXCSR, with its exception flags.
struct DefaultFloatMode(u32);

impl DefaultFloatMode {
    /// To nearest, with denormals, and no traps.
    const DEFAULT: u32 = 0x1f80;
    const FLAGS: u32 = 0x3f;

    fn enter() -> Self {
        let saved = Self::read();
        if saved & !Self::FLAGS != Self::DEFAULT {
            Self::write(Self::DEFAULT);
        }
        Self(saved)
    }

    fn read() -> u32 {
        let mut mode = 0;
        // SAFETY: this writes four bytes to `mode`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode
    }

    fn write(mode: u32) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the caller had.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if Self::read() != self.0 {
            Self::write(self.0);
        }
    }
}
