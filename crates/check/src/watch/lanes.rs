//! The requests of the work-items in one vector, which come together.
//!
//! Nearly all are plain accesses that raise no question. Those are answered in one loop that looks their object up once.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::PLACE_SHIFT;
use super::accesses::At;
use super::group::Group;
use super::races::{filter_bit, update};
use super::tags::Tag;
use crate::sites::{Access, Action, Manner, Subject};

/// A row for each word of a request, with a column for each lane. Answers take the place of the first row.
pub struct Lanes<'a> {
    pub words: &'a mut [u64],
    pub count: usize,
}

/// The lanes of a mask.
pub fn each(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}

impl Lanes<'_> {
    #[inline(always)]
    pub fn request(&self, lane: usize) -> [u64; 6] {
        std::array::from_fn(|row| self.words[row * self.count + lane])
    }

    /// The access of a lane, and the value and the unset bits that it may store.
    #[inline(always)]
    pub fn access(&self, lane: usize) -> (At, [u64; 2]) {
        let [item, subject, base, offset, value, unset] = self.request(lane);
        (At { place: (item >> PLACE_SHIFT) as usize, subject: Subject(subject), base, offset }, [value, unset])
    }
}

impl Group<'_> {
    /// Answers those lanes of `mask` that make a quiet access with this subject, and gives the rest.
    ///
    /// # Safety
    /// As for [`super::answer`].
    #[inline(always)]
    pub unsafe fn answer_quiet(&mut self, lanes: &mut Lanes, mask: u64, subject: Subject) -> u64 {
        let is_usual = |access: Access| access.manner == Manner::Plain && subject.0 & Subject::PRIVATE == 0;
        // SAFETY: the caller vouches for the requests.
        unsafe {
            match self.sites[subject.site()].action {
                // The usual size gets straight code.
                Action::Read(access @ Access { bytes: 4, .. }) if is_usual(access) => {
                    self.quiet::<false>(lanes, mask, subject, Access { bytes: 4, ..access })
                }
                Action::Write(access @ Access { bytes: 4, .. }) if is_usual(access) => {
                    self.quiet::<true>(lanes, mask, subject, Access { bytes: 4, ..access })
                }
                Action::Read(access) if is_usual(access) => self.quiet::<false>(lanes, mask, subject, access),
                Action::Write(access) if is_usual(access) => self.quiet::<true>(lanes, mask, subject, access),
                _ => mask,
            }
        }
    }

    /// An access is quiet if it is sound, covers one grain, and is ordered after all that it could conflict with.
    ///
    /// # Safety
    /// As for [`super::answer`].
    #[inline(always)]
    unsafe fn quiet<const WRITES: bool>(
        &mut self,
        lanes: &mut Lanes,
        mask: u64,
        subject: Subject,
        access: Access,
    ) -> u64 {
        let (target, layout, bytes) = (&self.targets[subject.object()], self.layout, u64::from(access.bytes));
        let shadow = target.shadow.as_deref().map(|shadow| shadow.tags()).filter(|tags| tags.grain() == bytes);
        let Some(tags) = shadow.filter(|_| !(WRITES && target.is_read_only)) else { return mask };
        let (start, starts, is_global) = (target.start, target.size.saturating_sub(bytes - 1), target.is_global());
        let (written, site) =
            (target.written.as_deref().map(|written| written.bits()), layout.at(Tag(0), subject.site()));
        let (mut left, mut first, mut last) = (0, u64::MAX, 0);
        for lane in each(mask) {
            let (at, [value, unset]) = lanes.access(lane);
            if at.subject != subject || at.offset >= starts || !at.is_aligned(access) {
                left |= 1 << lane;
                continue;
            }
            let (item, address) = (&mut self.items[at.place], start + at.offset);
            let (now, (write, read)) = (Tag(item.clock.now.0 | site.0), tags.at(address));
            let unordered = |tag| item.clock.unordered(&layout, Tag(tag), now, is_global);
            let earlier = read.map_or(0, |read| read.load(Relaxed));
            let distance = unordered(earlier);
            if unordered(write.load(Acquire)).is_some() || WRITES && distance.is_some() {
                left |= 1 << lane;
                continue;
            }
            (first, last) = (first.min(at.offset), last.max(at.offset));
            if WRITES {
                // SAFETY: the bytes lie in the object, which is not read-only.
                unsafe { at.store(access.bytes, value) };
                update(write, now);
                item.written |= filter_bit(at);
                written.inspect(|written| written.set_unset(address as usize, bytes as usize, unset));
            } else {
                read.inspect(|read| {
                    update(read, distance.map_or(now, |far| self.displaced.join(read, Tag(earlier), now, far)))
                });
                let unset = written.map_or(0, |written| written.unset(address as usize, bytes as usize));
                // SAFETY: the bytes lie in the object.
                lanes.words[lane] = item.answer_read(unsafe { at.load(access.bytes) }, unset, access);
            }
        }
        if left != mask {
            self.targets[subject.object()].touch(first, last - first + bytes, WRITES);
        }
        left
    }
}
