//! Passes over loops.

pub mod canonical;
pub mod reducible;
