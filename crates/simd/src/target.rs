//! What the vectoriser needs to know about a CPU.

use serde::{Deserialize, Serialize};
use weft_ir::Type;
use weft_ir::launch::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub machine: Machine,
    pub register_bits: u32,
    /// Masks have registers of their own, and every load and store takes one at no cost.
    pub mask_registers: bool,
    /// A gather instruction beats a load for each lane.
    pub fast_gather: bool,
    /// Likewise for stores.
    pub fast_scatter: bool,
}

impl Target {
    pub(crate) fn registers(&self) -> usize {
        if self.mask_registers { 32 } else { 16 }
    }

    pub(crate) fn masks_loads(&self, element: Type) -> bool {
        self.mask_registers || self.register_bits >= 256 && element.bits() >= 32
    }

    pub(crate) fn gathers(&self, element: Type) -> bool {
        self.fast_gather && self.register_bits >= 256 && element.bits() >= 32
    }

    /// Under a mask, a store for each lane needs so much work on its address that even a slow instruction wins.
    pub(crate) fn scatters(&self, element: Type, is_masked: bool) -> bool {
        (self.fast_scatter || is_masked) && self.mask_registers && self.gathers(element)
    }

    /// The size of the largest table that is quicker to permute in registers than to gather from.
    pub(crate) fn table_bytes(&self, element: Type) -> u64 {
        match (self.register_bits, element.bits()) {
            (512, 64) => 256,
            (512, _) => 1024,
            (256, _) => 64,
            (_, 8) => 16,
            _ => 0,
        }
    }
}
