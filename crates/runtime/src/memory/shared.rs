//! Shared virtual memory, and other memory that kernels reach by address.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Allocation;
use crate::check::{Origin, Registration, register};
use crate::device::Extent;
use crate::process::lock;

/// A context's allocations from `clSVMAlloc`, by address.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, Entry>>);

type Entry = (Option<Box<Registration>>, Arc<Allocation>);

impl SharedMemory {
    pub fn insert(&self, allocation: Allocation) -> usize {
        let address = allocation.address;
        let registration = register(allocation.extent(), "shared virtual memory", Origin::Filled, true);
        lock(&self.0).insert(address, (registration, Arc::new(allocation)));
        address
    }

    /// Says whether an allocation started at `address`. It lives on while a buffer uses it.
    pub fn free(&self, address: usize) -> bool {
        lock(&self.0).remove(&address).is_some()
    }

    /// The allocation that `address` points into.
    pub fn find(&self, address: usize) -> Option<Arc<Allocation>> {
        let allocations = lock(&self.0);
        let (_, (_, allocation)) = allocations.range(..=address).next_back()?;
        (address < allocation.end()).then(|| allocation.clone())
    }
}

impl Allocation {
    pub fn end(&self) -> usize {
        self.address + self.size
    }

    pub fn extent(&self) -> Extent {
        Extent { start: self.address as u64, end: self.end() as u64 }
    }
}
