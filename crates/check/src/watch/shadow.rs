//! Shadow memory: who last wrote and who has read each grain of an object.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use weft_runtime::check::Zeroed;

use super::tags::Tag;
use crate::sites::Usage;

pub struct Shadow {
    start: u64,
    usage: Usage,
    words: Zeroed,
}

/// A shadow, in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Tags<'a> {
    /// The address of the first grain.
    start: u64,
    grain_shift: u32,
    /// A tag for each grain's writes, and then, if the kernel reads the object, one for its reads.
    words: &'a [AtomicU64],
    is_read: bool,
}

impl Shadow {
    pub fn new(addresses: Range<u64>, usage: Usage) -> io::Result<Self> {
        let start = addresses.start & !7;
        let count = (addresses.end - start).div_ceil(usage.grain.into()) as usize;
        Ok(Self { start, usage, words: Zeroed::new((count * size_of::<Tag>()) << u8::from(usage.reads))? })
    }

    #[inline(always)]
    pub fn tags(&self) -> Tags<'_> {
        let Usage { grain, reads, .. } = self.usage;
        Tags { start: self.start, grain_shift: grain.trailing_zeros(), words: self.words.words(), is_read: reads }
    }
}

impl<'a> Tags<'a> {
    pub fn grain(self) -> u64 {
        1 << self.grain_shift
    }

    /// The tag of the writes to the grain at `address`, and that of the reads if there is one.
    #[inline(always)]
    pub fn at(self, address: u64) -> (&'a AtomicU64, Option<&'a AtomicU64>) {
        let index = ((address - self.start) >> self.grain_shift << u8::from(self.is_read)) as usize;
        (&self.words[index], self.words.get(index + 1).filter(|_| self.is_read))
    }

    /// Visits the tags of each grain of an access.
    #[inline(always)]
    pub fn for_each(self, mut address: u64, bytes: u8, mut visit: impl FnMut(&AtomicU64, Option<&AtomicU64>)) {
        let end = address + u64::from(bytes);
        loop {
            let (write, read) = self.at(address);
            visit(write, read);
            address += self.grain();
            if address >= end {
                break;
            }
        }
    }

    /// The runs among `addresses` that have been written, or else read, other than by atomics.
    pub fn runs(self, addresses: Range<u64>, writes: bool) -> impl Iterator<Item = Range<u64>> {
        let is_touched = move |&address: &u64| {
            let (write, read) = self.at(address);
            let tag = Tag(if writes { Some(write) } else { read }.map_or(0, |tag| tag.load(Relaxed)));
            tag.0 != 0 && !tag.has(Tag::ATOMIC)
        };
        let (end, mut grains) = (addresses.end, addresses.step_by(1 << self.grain_shift));
        std::iter::from_fn(move || Some(grains.find(is_touched)?..grains.find(|it| !is_touched(it)).unwrap_or(end)))
    }
}
