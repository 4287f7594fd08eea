//! The application's threads may round in any direction, flush denormals or trap. Our results must not depend on that.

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

/// Holds the caller's mode, with its exception flags.
struct DefaultFloatMode(u64);

impl DefaultFloatMode {
    fn enter() -> Self {
        let saved = register::read();
        if saved & !register::FLAGS != register::DEFAULT {
            register::write(register::DEFAULT);
        }
        Self(saved)
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if register::read() != self.0 {
            register::write(self.0);
        }
    }
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// To nearest, with denormals, and no traps.
    pub const DEFAULT: u64 = 0x1f80;
    pub const FLAGS: u64 = 0x3f;

    pub fn read() -> u64 {
        let mut mode = 0_u32;
        // SAFETY: this writes four bytes to `mode`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode.into()
    }

    pub fn write(mode: u64) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the caller had.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
    }
}

/// FPCR in the high half, and FPSR in the low.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = u32::MAX as u64;

    pub fn read() -> u64 {
        let (control, status): (u64, u64);
        // SAFETY: this only reads the two registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        control << 32 | status
    }

    pub fn write(mode: u64) {
        // SAFETY: the mode is the one that Rust assumes, or the one that the caller had.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) mode >> 32, in(reg) mode & FLAGS, options(nostack)) };
    }
}
