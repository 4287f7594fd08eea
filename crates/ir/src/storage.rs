//! Lays out variables in one block of memory.

use cranelift_entity::SecondaryMap;

use crate::{GlobalId, Linkage, Module};

pub struct Storage {
    pub offsets: SecondaryMap<GlobalId, Option<u64>>,
    pub size: u64,
    /// The block must start at a multiple of this.
    pub align: u64,
}

impl Storage {
    /// Places the variables that `module` defines and `choose` accepts.
    pub fn new(module: &Module, choose: impl Fn(GlobalId) -> bool) -> Self {
        let mut storage = Self { offsets: SecondaryMap::new(), size: 0, align: 1 };
        for (id, global) in module.globals.iter().filter(|&(id, it)| it.linkage != Linkage::Import && choose(id)) {
            // Wide accesses need no more than this.
            let align = u64::from(global.align).max(if global.size >= 16 { 16 } else { 1 });
            let offset = storage.size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            storage.offsets[id] = Some(offset);
            (storage.size, storage.align) = (offset.saturating_add(global.size), storage.align.max(align));
        }
        storage
    }

    /// Writes the first values into `block`, which is zeroed. `address` gives that of a variable which they point to.
    pub fn initialise(&self, module: &Module, block: &mut [u8], address: impl Fn(GlobalId) -> u64) {
        for (id, global) in &module.globals {
            let Some(offset) = self.offsets[id] else { continue };
            let bytes = &mut block[offset as usize..];
            bytes[..global.data.len()].copy_from_slice(&global.data);
            for relocation in &global.relocations {
                let word = bytes[relocation.offset as usize..].first_chunk_mut().expect("it lies inside its variable");
                *word = u64::from_le_bytes(*word).wrapping_add(address(relocation.target)).to_le_bytes();
            }
        }
    }
}
