//! Bounds on what the preprocessor takes, each far above what real programs need.

/// Bytes of source in one compilation, counting a header each time that it is read.
pub const SOURCE_BYTES: usize = 256 << 20;

/// Files open at once.
pub const INCLUDE_DEPTH: usize = 200;

/// Headers read in one compilation.
pub const INCLUDES: usize = 100_000;

/// Macro calls within macro arguments, and operators within operators in `#if`.
pub const NESTING: usize = 256;

/// Tokens in the preprocessed program.
pub const TOKENS: usize = 16 << 20;

/// Tokens that macros may produce or take as arguments in one compilation, counting every intermediate step.
pub const EXPANDED_TOKENS: usize = 64 << 20;

/// The same, for one outermost use of a macro.
pub const TOKENS_PER_USE: usize = 4 << 20;

/// Bytes of text that `#` and `##` may make in one compilation.
pub const MADE_BYTES: usize = 64 << 20;

/// Errors kept for the log. Warnings have the same allowance.
pub const DIAGNOSTICS: usize = 20;
