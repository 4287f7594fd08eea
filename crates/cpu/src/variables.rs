//! Storage for the variables of a module.

use memmap2::MmapMut;
use weft_ir::storage::Storage;
use weft_ir::{EntityRef, Global, GlobalId, Module, Space};
use weft_runtime::check::{Origin, Registration, register};
use weft_runtime::device::{Extent, Failure};

/// Kernels read a little past the end of their tables.
const PADDING: u64 = 256;

pub struct Variables {
    /// The address of each variable, or 0 for one that needs no storage here.
    addresses: Vec<u64>,
    /// Under the checker, each variable that has storage here.
    _registrations: Vec<Option<Box<Registration>>>,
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
        let storage = Storage::new(module, |id| stored[id.index()] && shared(id).is_none());
        let mut addresses: Vec<_> = module.globals.keys().map(|id| shared(id).unwrap_or(0)).collect();
        let Storage { ref offsets, size, align } = storage;
        if offsets.values().all(Option::is_none) {
            return Ok(Self { addresses, _registrations: Vec::new(), _memory: None });
        }
        let mut memory = MmapMut::map_anon(size.saturating_add(align + PADDING) as usize)
            .map_err(|error| format!("the {size} bytes of the program's variables could not be allocated: {error}"))?;
        let skipped = memory.as_ptr().align_offset(align as usize);
        let block = &mut memory[skipped..];
        let mut registrations = Vec::new();
        for (id, offset) in offsets.iter().filter_map(|(id, offset)| Some((id, (*offset)?))) {
            let (start, global) = (block.as_ptr() as u64 + offset, &module.globals[id]);
            addresses[id.index()] = start;
            let (extent, is_writable) = (Extent { start, end: start + global.size }, global.space == Space::Global);
            registrations.push(register(extent, "a program-scope variable", Origin::Filled, is_writable));
        }
        storage.initialise(module, block, |id| addresses[id.index()]);
        Ok(Self { addresses, _registrations: registrations, _memory: Some(memory) })
    }

    pub fn address(&self, id: GlobalId) -> Option<u64> {
        Some(self.addresses[id.index()]).filter(|&address| address != 0)
    }

    /// The value of [`weft_simd::abi::Launch::variables`].
    pub fn table(&self) -> u64 {
        self.addresses.as_ptr() as u64
    }
}
