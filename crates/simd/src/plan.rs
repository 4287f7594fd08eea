//! Chooses how many work-items run together, and in what arrangement.

use serde::{Deserialize, Serialize};
use weft_ir::Module;
use weft_ir::launch::Facts;

use crate::Target;

/// One way to run a kernel. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// Neighbouring work-items in one vector: a power of two up to 64.
    pub lanes: u16,
    /// Vectors side by side, whose instructions are interleaved: a power of two.
    pub columns: u8,
    /// Rows of such vectors, which also share what is the same between them.
    pub rows: u8,
    /// The dimension that lanes follow.
    pub dim: u8,
    /// Whether to add a copy of the code for whole vectors away from all edges. Several columns or rows need it.
    pub speculate: bool,
}

impl Plan {
    pub const ONE_LANE: Self = Self { lanes: 1, columns: 1, rows: 1, dim: 0, speculate: false };

    pub const fn new(lanes: u16, columns: u8, rows: u8) -> Self {
        Self { lanes, columns, rows, dim: 0, speculate: true }
    }
}

/// The plans worth trying for an optimised kernel, the likeliest best first.
pub fn plans(_module: &Module, _facts: &Facts, target: &Target) -> Vec<Plan> {
    vec![Plan::new((target.register_bits / 32) as u16, 1, 1)]
}
