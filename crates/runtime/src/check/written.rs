//! Which bits of a buffer have been given a value.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use super::Zeroed;

/// A byte for each of the buffer's, in which the bits with values are set.
pub struct Written {
    addresses: Range<usize>,
    bits: Zeroed,
    /// The bytes before this offset have been seen to be written.
    checked: AtomicUsize,
}

impl Written {
    pub fn new(addresses: Range<usize>) -> io::Result<Self> {
        let bits = Zeroed::new(addresses.len().next_multiple_of(size_of::<u64>()))?;
        Ok(Self { addresses, bits, checked: AtomicUsize::new(0) })
    }

    /// The bytes for those of `addresses` that are in the buffer, which starts no later.
    fn of(&self, addresses: Range<usize>) -> &[AtomicU8] {
        &self.bits.bytes()
            [addresses.start - self.addresses.start..addresses.end.min(self.addresses.end) - self.addresses.start]
    }

    #[inline(always)]
    pub fn bits(&self) -> Bits<'_> {
        Bits { start: self.addresses.start, set: self.bits.bytes() }
    }

    pub fn clear(&self) {
        self.bits.words().iter().for_each(|word| word.store(0, Relaxed));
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

/// The same, in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    start: usize,
    set: &'a [AtomicU8],
}

impl Bits<'_> {
    /// The bits without values of the `bytes` at `address`, which are in the buffer and at most 8.
    #[inline(always)]
    pub fn unset(self, address: usize, bytes: usize) -> u64 {
        let unset = |all: &[AtomicU8]| all.iter().rfold(0, |unset, set| unset << 8 | u64::from(!set.load(Relaxed)));
        // The usual size gets straight code.
        match &self.set[address - self.start..][..bytes] {
            all @ [_, _, _, _] => unset(all),
            all => unset(all),
        }
    }

    /// The reverse of [`Self::unset`].
    #[inline(always)]
    pub fn set_unset(self, address: usize, bytes: usize, unset: u64) {
        let set =
            |all: &[AtomicU8]| all.iter().zip((!unset).to_le_bytes()).for_each(|(at, set)| at.store(set, Relaxed));
        match &self.set[address - self.start..][..bytes] {
            all @ [_, _, _, _] => set(all),
            all => set(all),
        }
    }
}
