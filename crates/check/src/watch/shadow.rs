//! Shadow memory: who last wrote and who has read each grain of an object.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapOptions, MmapRaw};

use super::tags::Tag;
use crate::sites::Usage;

/// Two arrays of tags. Pages that no access reaches take no memory, so an object that is only written has only one.
pub struct Shadow {
    /// The address of the first grain.
    start: u64,
    grain_shift: u32,
    count: usize,
    pub is_read: bool,
    tags: MmapRaw,
}

impl Shadow {
    pub fn new(addresses: Range<u64>, usage: Usage) -> io::Result<Self> {
        let (start, grain_shift) = (addresses.start & !7, usage.grain.ilog2());
        let count = (addresses.end - start).div_ceil(usage.grain.into()) as usize;
        let tags = MmapOptions::new().len(2 * count.max(1) * size_of::<Tag>()).no_reserve_swap().map_anon()?.into();
        Ok(Self { start, grain_shift, count, is_read: usage.reads, tags })
    }

    /// The tags of the writes to `bytes` at `address`, and those of the reads.
    #[inline]
    pub fn at(&self, address: u64, bytes: u64) -> [&[AtomicU64]; 2] {
        // SAFETY: the mapping has this length and lives as long as `self`, and any bytes are valid atomics.
        let all = unsafe { std::slice::from_raw_parts(self.tags.as_ptr().cast(), 2 * self.count) };
        let grains = [address, address + bytes].map(|address| ((address - self.start) >> self.grain_shift) as usize);
        let (writes, reads) = all.split_at(self.count);
        [&writes[grains[0]..grains[1]], &reads[grains[0]..grains[1]]]
    }

    /// The runs among `addresses` that have been written, or else read, other than by atomics.
    pub fn runs(&self, addresses: Range<u64>, writes: bool) -> impl Iterator<Item = Range<u64>> {
        let tags = self.at(addresses.start, addresses.end - addresses.start)[usize::from(!writes)];
        let is_plain =
            |tag: &AtomicU64| Some(Tag(tag.load(Relaxed))).is_some_and(|tag| tag.0 != 0 && !tag.has(Tag::ATOMIC));
        let mut next = addresses.start;
        tags.chunk_by(move |a, b| is_plain(a) == is_plain(b)).filter_map(move |run| {
            let start = next;
            next += (run.len() as u64) << self.grain_shift;
            is_plain(&run[0]).then_some(start..next)
        })
    }
}
