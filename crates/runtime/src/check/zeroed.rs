//! Memory for shadows.

use std::io;
use std::sync::atomic::{AtomicU8, AtomicU64};

use memmap2::{Advice, MmapOptions, MmapRaw};

const HUGE_PAGE: usize = 2 << 20;

/// Zeros that threads share. Much of a large block may never be used, and then takes no memory.
pub struct Zeroed {
    start: usize,
    length: usize,
    _map: MmapRaw,
}

impl Zeroed {
    /// A fault for each small page would take longer than all the work on it.
    pub fn new(length: usize) -> io::Result<Self> {
        let (mut options, is_small) = (MmapOptions::new(), length < HUGE_PAGE / 8);
        if is_small {
            options.len(length.max(1)).populate();
        } else {
            options.len(length.next_multiple_of(HUGE_PAGE) + HUGE_PAGE).no_reserve_swap();
        }
        let map = MmapRaw::from(options.map_anon()?);
        let start = (map.as_ptr() as usize).next_multiple_of(if is_small { 1 } else { HUGE_PAGE });
        if !is_small {
            // A system without huge pages is only slower.
            let _ = map.advise(Advice::HugePage);
        }
        Ok(Self { start, length, _map: map })
    }

    #[inline]
    pub fn bytes(&self) -> &[AtomicU8] {
        // SAFETY: the mapping has these bytes and lives as long as `self`, and any bytes are valid atomics.
        unsafe { std::slice::from_raw_parts(self.start as _, self.length) }
    }

    #[inline]
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: likewise, and it starts on a page.
        unsafe { std::slice::from_raw_parts(self.start as _, self.length / size_of::<u64>()) }
    }
}
