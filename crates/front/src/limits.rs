//! Bounds on what the front end takes, each far above what real programs need.

/// Brackets, statements and unary operators within each other.
pub const NESTING: u32 = 2048;

/// Pointers, arrays and structs within each other in one type.
pub const TYPE_DEPTH: u32 = 256;

/// The size of any type.
pub const TYPE_BYTES: u64 = 1 << 40;

/// The bytes of variables' initial content in one unit, up to the last one that each initialiser gives.
pub const INITIALISED_BYTES: u64 = 1 << 30;

/// The largest `aligned` attribute.
pub const ALIGNMENT: u64 = 1 << 15;

/// The values that every `case low ... high` and `[low ... high]` in one unit stand for.
pub const RANGES: u64 = 1 << 20;
