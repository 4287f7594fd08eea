//! Which bits of a buffer have been given a value.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use memmap2::{MmapOptions, MmapRaw};

/// A byte for each of the buffer's, in which the bits with values are set. Its pages cost nothing until they are used.
pub struct Written {
    addresses: Range<usize>,
    bits: MmapRaw,
    /// The bytes before this offset have been seen to be written.
    checked: AtomicUsize,
}

impl Written {
    pub fn new(addresses: Range<usize>) -> io::Result<Self> {
        let bits = MmapOptions::new().len(addresses.len()).no_reserve_swap().map_anon()?.into();
        Ok(Self { addresses, bits, checked: AtomicUsize::new(0) })
    }

    /// The bytes for those of `addresses` that are in the buffer, which starts no later.
    #[inline]
    pub fn of(&self, addresses: Range<usize>) -> &[AtomicU8] {
        // SAFETY: the mapping has this length and lives as long as `self`, and any bytes are valid atomics.
        let all = unsafe { std::slice::from_raw_parts(self.bits.as_ptr().cast(), self.addresses.len()) };
        &all[addresses.start - self.addresses.start..addresses.end.min(self.addresses.end) - self.addresses.start]
    }

    pub fn clear(&self) {
        // SAFETY: the mapping has this length. Only local memory is cleared, which one thread has to itself.
        unsafe { self.bits.as_mut_ptr().write_bytes(0, self.addresses.len()) };
    }

    pub(super) fn is_complete(&self) -> bool {
        let checked = self.checked.load(Relaxed);
        let rest = self.of(self.addresses.start + checked..self.addresses.end);
        let gap = rest.iter().position(|bits| bits.load(Relaxed) != u8::MAX);
        self.checked.store(checked + gap.unwrap_or(rest.len()), Relaxed);
        gap.is_none()
    }

    /// Marks `run` as written, or as far as the bytes at an address of `source` are.
    pub(super) fn mark(&self, run: Range<usize>, source: Option<(&Self, usize)>) {
        let mut copied = source.map_or(&[][..], |(source, from)| source.of(from..from + run.len())).iter();
        if source.is_some() {
            self.checked.fetch_min(run.start - self.addresses.start, Relaxed);
        }
        for bits in self.of(run) {
            bits.store(copied.next().map_or(u8::MAX, |bits| bits.load(Relaxed)), Relaxed);
        }
    }
}
