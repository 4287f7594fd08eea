//! The text form: `Display` for types, functions and modules, and [`parse`] to read it back.
//!
//! ```
//! let module = weft_ir::text::parse(r#"
//! var @table internal constant size 8 align 4 data "0100000002000000"
//!
//! fn @sum export (out: global* noalias, n: i32) {
//!     slot $0 "scratch" size 16 align 4
//!     first: i32 = load.a4 @table
//!     jump head(i32 0, first)
//! head(i: i32, total: i32):
//!     more: i32 = add total, i
//!     next: i32 = add.nsw i, i32 1    ; constants stand inline, after their type
//!     again: bool = icmp.slt next, n
//!     branch again, head(next, more), done
//! done:
//!     store.a4 out, more
//!     return
//! }
//!
//! kernel "sum" @sum
//! "#).unwrap();
//! assert_eq!(module.kernels[0].params.len(), 2);
//! ```
//!
//! An operation is its lowercase name, then its settings and flags after dots: `atomic.add.relaxed.device`,
//! `globalid.0`, `gather.a4.x4`, `load.a4.volatile`. Vector types are written `f32x8` and `global*x8`, and their
//! constants `f32x8 1.5` or `i32x4 [0, 1, 2, 3]`. Values and blocks take any name; `v7` and `b7` keep their number.
//! A kernel without a list of parameters gets them from its function. The format `{:#}` adds source places.

mod body;
mod lexer;
mod mnemonic;
mod parser;
mod printer;

pub use parser::parse;
pub(crate) use printer::Printer;

/// What is wrong with a text, and where.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    pub line: usize,
    pub message: String,
}
