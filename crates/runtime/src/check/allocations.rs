//! The memory that kernels may reach, by address, for a device that checks them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::is_on;
use super::written::Written;
use crate::device::Extent;
use crate::process::{PerProcess, lock};

static REGISTRY: PerProcess<Mutex<Registry>> = PerProcess::new(Mutex::default);
static SYSTEM_POINTERS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Registry {
    /// By start. Those in the application's own memory may overlap, so the key ends with the entry's address.
    allocations: BTreeMap<(u64, usize), Arc<Allocation>>,
    /// How many objects with each extent kernels may not write, and may.
    access: HashMap<(u64, u64), [usize; 2]>,
}

/// Memory that is no part of a larger object.
pub struct Allocation {
    pub extent: Extent,
    /// What it is called in a sentence.
    pub noun: &'static str,
    /// Only commands write it, so it is known what they have.
    is_followed: bool,
    written: Mutex<Option<Arc<Written>>>,
}

impl Allocation {
    /// Which bytes have been written, unless all have.
    pub fn written(&self) -> Option<Arc<Written>> {
        let mut written = lock(&self.written);
        written.take_if(|written| written.is_complete());
        written.clone()
    }
}

/// Where the system refuses the memory, everything counts as written.
fn unwritten(extent: Extent) -> Option<Arc<Written>> {
    Written::new(extent.addresses()).ok().map(Arc::new)
}

/// How an object comes by its memory.
pub enum Origin {
    /// It has its own, which holds nothing yet.
    Empty,
    /// It has its own, which others than commands may write.
    Filled,
    Parent,
}

/// Keeps an object in the registry.
pub struct Registration {
    extent: Extent,
    is_writable: bool,
    key: Option<(u64, usize)>,
}

/// Makes an object known for as long as the result lives. Outside the checker it does nothing.
#[inline]
pub fn register(extent: Extent, noun: &'static str, origin: Origin, is_writable: bool) -> Option<Box<Registration>> {
    is_on().then(|| {
        let mut registry = lock(REGISTRY.get());
        registry.access.entry((extent.start, extent.end)).or_default()[usize::from(is_writable)] += 1;
        let key = (!matches!(origin, Origin::Parent)).then(|| {
            let is_followed = matches!(origin, Origin::Empty);
            let written = Mutex::new(is_followed.then(|| unwritten(extent)).flatten());
            let allocation = Arc::new(Allocation { extent, noun, is_followed, written });
            let key = (extent.start, Arc::as_ptr(&allocation) as usize);
            registry.allocations.insert(key, allocation);
            key
        });
        Box::new(Registration { extent, is_writable, key })
    })
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (mut registry, extent) = (lock(REGISTRY.get()), (self.extent.start, self.extent.end));
        self.key.and_then(|key| registry.allocations.remove(&key));
        // The child of a fork starts with an empty registry.
        if let Some(counts) = registry.access.get_mut(&extent) {
            counts[usize::from(self.is_writable)] = counts[usize::from(self.is_writable)].saturating_sub(1);
            if *counts == [0; 2] {
                registry.access.remove(&extent);
            }
        }
    }
}

/// The largest allocation that holds `address`.
pub fn allocation_at(address: u64) -> Option<Arc<Allocation>> {
    /// The most allocations within another that are looked past.
    const NESTED: usize = 16;
    let registry = lock(REGISTRY.get());
    let nearest = registry.allocations.range(..=(address, usize::MAX)).rev().take(NESTED).map(|(_, it)| it);
    nearest.filter(|it| address < it.extent.end).max_by_key(|it| it.extent.size()).cloned()
}

/// Whether there are objects with this extent, and kernels may write none of them.
pub fn is_read_only(extent: Extent) -> bool {
    lock(REGISTRY.get()).access.get(&(extent.start, extent.end)).is_some_and(|&[_, writable]| writable == 0)
}

/// The application has said that its kernels follow pointers into its own memory.
pub fn allow_system_pointers() {
    SYSTEM_POINTERS.store(true, Ordering::Relaxed);
}

pub fn are_system_pointers_allowed() -> bool {
    SYSTEM_POINTERS.load(Ordering::Relaxed)
}

/// Notes that the host or a command has written `runs` of one object. Each may be a copy of the bytes at an address.
#[cold]
pub fn note_written(runs: impl Iterator<Item = (Range<usize>, Option<usize>)>) {
    let mut runs = runs.peekable();
    let Some((first, source)) = runs.peek().cloned() else { return };
    let Some(target) = allocation_at(first.start as u64) else { return };
    let source = source.and_then(|address| allocation_at(address as u64)?.written());
    let (mut written, whole) = (lock(&target.written), target.extent.addresses());
    match (&source, &*written) {
        (None, _) if first == whole => *written = None,
        (Some(_), None) if target.is_followed => {
            *written = unwritten(target.extent).inspect(|written| written.mark(whole, None));
        }
        _ => {}
    }
    if let Some(written) = &*written {
        runs.for_each(|(run, from)| written.mark(run, source.as_deref().zip(from)));
    }
}
