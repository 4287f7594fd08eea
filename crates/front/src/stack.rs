//! Stacks of a known size, since the caller's may be tiny and a chain of operators may be very long.

const SEGMENT: usize = 4 << 20;

/// Enough for the work between two calls of [`deeper`], such as a walk down the deepest type allowed.
const RESERVE: usize = 1 << 20;

pub fn fresh<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(SEGMENT, work)
}

/// Runs one level of a recursion whose depth the source decides.
#[inline]
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE, SEGMENT, work)
}
