//! Storage for the variables of a module.

use memmap2::MmapMut;
use weft_ir::{EntityRef, Global, GlobalId, Linkage, Module, Space};
use weft_runtime::device::Failure;

/// Kernels read a little past the end of their tables.
const PADDING: u64 = 256;

pub struct Variables {
    /// The address of each variable, or 0 for one that needs no storage here.
    addresses: Vec<u64>,
    _memory: Option<MmapMut>,
}

impl Variables {
    /// Gives storage and first values to the variables of `module` for which `shared` has no address.
    pub fn new(module: &Module, shared: impl Fn(GlobalId) -> Option<u64>) -> Result<Self, Failure> {
        let is_stored = |global: &Global| global.space != Space::Local && !global.is_embeddable();
        let mut stored: Vec<_> = module.globals.values().map(is_stored).collect();
        for relocation in module.globals.values().flat_map(|global| &global.relocations) {
            stored[relocation.target.index()] = true;
        }
        let own = || {
            let is_own = |id: GlobalId| stored[id.index()] && shared(id).is_none();
            module.globals.iter().filter(move |&(id, global)| is_own(id) && global.linkage != Linkage::Import)
        };
        let mut addresses: Vec<_> = module.globals.keys().map(|id| shared(id).unwrap_or(0)).collect();
        let size = own()
            .fold(0, |size: u64, (_, global)| size.saturating_add(global.size).saturating_add(global.align.into()));
        if size == 0 {
            return Ok(Self { addresses, _memory: None });
        }
        let mut memory = MmapMut::map_anon(size.saturating_add(PADDING) as usize)
            .map_err(|error| format!("the {size} bytes of the program's variables could not be allocated: {error}"))?;
        let start = memory.as_mut_ptr() as u64;
        let mut end = start;
        for (id, global) in own() {
            addresses[id.index()] = end.next_multiple_of(global.align.into());
            end = addresses[id.index()] + global.size;
        }
        for (id, global) in own() {
            let bytes = &mut memory[(addresses[id.index()] - start) as usize..];
            bytes[..global.data.len()].copy_from_slice(&global.data);
            for relocation in &global.relocations {
                let word = bytes[relocation.offset as usize..].first_chunk_mut().expect("it lies inside its variable");
                *word = u64::from_le_bytes(*word).wrapping_add(addresses[relocation.target.index()]).to_le_bytes();
            }
        }
        Ok(Self { addresses, _memory: Some(memory) })
    }

    pub fn address(&self, id: GlobalId) -> Option<u64> {
        Some(self.addresses[id.index()]).filter(|&address| address != 0)
    }

    /// The value of [`weft_simd::abi::Launch::variables`].
    pub fn table(&self) -> u64 {
        self.addresses.as_ptr() as u64
    }
}
