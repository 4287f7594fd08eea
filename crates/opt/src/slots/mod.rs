//! Moves private variables out of memory.

pub mod indexing;
pub mod split;
pub mod uses;
