//! Host memory for memory objects and shared virtual memory.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use crate::accelerator::DeviceMemory;
use crate::capabilities::{ALIGNMENT, host_memory};
use crate::process::lock;
use crate::{LogicalDevice, Result, error};

/// Real kernels reach a little past either end of a buffer, since GPUs forgive it.
const PADDING: usize = 256;
const PAGE: usize = 4096;
/// Some AArch64 systems map and unmap only in multiples of this.
const LARGEST_PAGE: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Large blocks start at different multiples of this past a huge page. Otherwise the elements with one index in several
/// buffers would compete for one set of each cache, and their loads and stores would seem to the processor to alias.
const STAGGER: usize = PAGE + 3 * ALIGNMENT;
const STAGGERS: usize = 32;
/// Array libraries free and allocate a temporary for each operation, and fresh pages cost more than a kernel's pass
/// over them, so a context keeps this much of what was freed.
const SPARE_BYTES: usize = 256 << 20;

/// The size of all live allocations. The system grants more than it has, and kills whoever then touches it.
static COMMITTED: AtomicUsize = AtomicUsize::new(0);
static LARGE_BLOCKS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Allocator {
    /// The most recently freed is last.
    spare: Mutex<Vec<Pages>>,
}

pub struct Allocation {
    pub address: usize,
    pub size: usize,
    block: Option<Block>,
    /// It counts in [`COMMITTED`].
    is_committed: AtomicBool,
}

enum Block {
    Heap(usize, Layout),
    Pages(Pages, Arc<Allocator>),
    Shared { _memory: Arc<dyn DeviceMemory> },
}

/// A mapping that asks for huge pages.
struct Pages {
    start: usize,
    length: usize,
}

impl Allocation {
    /// Memory that an accelerator shares with the host.
    pub(crate) fn shared(device: &LogicalDevice, size: usize, align: usize) -> Result<Self> {
        let align = align.max(ALIGNMENT);
        let memory = super::residence::allocate(device, size + align, true)?;
        let (address, block) = (memory.address().next_multiple_of(align), Some(Block::Shared { _memory: memory }));
        Ok(Self { address, size, block, is_committed: false.into() })
    }

    /// Makes sure that the host has room for all its pages. Calls do not overlap.
    pub(super) fn commit(&self) -> Result {
        if !self.is_committed.load(Ordering::Relaxed) {
            let (code, size, limit) = (CL_MEM_OBJECT_ALLOCATION_FAILURE, self.size, host_memory());
            let commit = |used: usize| used.checked_add(size).filter(|&total| total <= limit);
            COMMITTED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, commit).map_err(|used| {
                error!(code, "{size} bytes were asked for, but {used} of the host's {limit} are in use")
            })?;
            self.is_committed.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Allocator {
    /// `size` bytes with any content, aligned to `align` and to [`ALIGNMENT`].
    ///
    /// Unless `at_once`, they must be committed before they are touched. An accelerator's objects may never be.
    pub fn allocate(self: &Arc<Self>, size: usize, align: usize, at_once: bool) -> Result<Allocation> {
        let code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        let mut allocation = Allocation { address: 0, size, block: None, is_committed: false.into() };
        if at_once {
            allocation.commit()?;
        }
        let align = align.max(ALIGNMENT);
        let block = if size < HUGE_PAGE { from_heap(size, align) } else { self.in_pages(size, align) };
        let (address, block) = block.ok_or_else(|| error!(code, "the system refused to allocate {size} bytes"))?;
        (allocation.address, allocation.block) = (address, Some(block));
        Ok(allocation)
    }

    fn in_pages(self: &Arc<Self>, size: usize, align: usize) -> Option<(usize, Block)> {
        let length = (size + STAGGER * STAGGERS + align + PADDING).next_multiple_of(LARGEST_PAGE);
        let mut spare = lock(&self.spare);
        let fitting = spare.iter().rposition(|pages| (length..length + length / 8).contains(&pages.length));
        let reused = fitting.map(|at| spare.remove(at));
        drop(spare);
        let pages = reused.or_else(|| Pages::map(length))?;
        let offset = STAGGER * (1 + LARGE_BLOCKS.fetch_add(1, Ordering::Relaxed) % STAGGERS);
        Some(((pages.start + offset).next_multiple_of(align), Block::Pages(pages, self.clone())))
    }

    fn keep(&self, pages: Pages) {
        if pages.length > SPARE_BYTES {
            return;
        }
        let mut spare = lock(&self.spare);
        spare.push(pages);
        while spare.iter().map(|pages| pages.length).sum::<usize>() > SPARE_BYTES.min(host_memory() / 16) {
            spare.remove(0);
        }
    }
}

fn from_heap(size: usize, align: usize) -> Option<(usize, Block)> {
    // Aligning within a plain block is much quicker than the C library's aligned allocation.
    let layout = Layout::array::<u8>(size + align + 2 * PADDING).ok()?;
    // SAFETY: the layout is not empty.
    let start = unsafe { alloc::alloc(layout) } as usize;
    (start != 0).then(|| ((start + PADDING).next_multiple_of(align), Block::Heap(start, layout)))
}

impl Pages {
    fn map(length: usize) -> Option<Self> {
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
        // SAFETY: the mapping is new, and only its own ends are trimmed to align it.
        unsafe {
            let mapped = libc::mmap(ptr::null_mut(), length + HUGE_PAGE, access, flags, -1, 0);
            if mapped == libc::MAP_FAILED {
                return None;
            }
            let start = (mapped as usize).next_multiple_of(HUGE_PAGE);
            let lead = start - mapped as usize;
            libc::munmap(mapped, lead);
            libc::munmap((start + length) as _, HUGE_PAGE - lead);
            libc::madvise(start as _, length, libc::MADV_HUGEPAGE);
            Some(Self { start, length })
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this owns the mapping.
        unsafe { libc::munmap(self.start as _, self.length) };
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if *self.is_committed.get_mut() {
            COMMITTED.fetch_sub(self.size, Ordering::Relaxed);
        }
        match self.block.take() {
            // SAFETY: `from_heap` allocated it with this layout.
            Some(Block::Heap(start, layout)) => unsafe { alloc::dealloc(start as _, layout) },
            Some(Block::Pages(pages, allocator)) => allocator.keep(pages),
            Some(Block::Shared { .. }) | None => {}
        }
    }
}
