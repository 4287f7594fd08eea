//! What code is made for.

use crate::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Cpu(Isa),
    /// With the compute capability times ten. Its only vectors are those of loads and stores.
    Ptx(u32),
}

impl Target {
    pub fn isa(self) -> Option<Isa> {
        if let Self::Cpu(isa) = self { Some(isa) } else { None }
    }

    pub fn is_ptx(self) -> bool {
        self.isa().is_none()
    }

    pub fn register_bits(self) -> u32 {
        self.isa().map_or(128, Isa::register_bits)
    }

    pub fn has_fused_mul_add(self) -> bool {
        self.isa().is_none_or(Isa::has_fused_mul_add)
    }

    /// Whether conditions have registers of their own, and every load and store takes one.
    pub fn has_mask_registers(self) -> bool {
        self == Self::Cpu(Isa::Avx512)
    }

    /// Whether one instruction loads or stores lanes of this width under a mask.
    pub fn has_masked_access(self, bits: u32) -> bool {
        self.has_mask_registers() || (self == Self::Cpu(Isa::Avx2) && bits >= 32)
    }

    pub fn has_gather(self) -> bool {
        self.isa() >= Some(Isa::Avx2)
    }

    pub fn has_scatter(self) -> bool {
        self == Self::Cpu(Isa::Avx512)
    }
}
