//! Finds accesses that nothing orders.
//!
//! Barriers order exactly. Atomics order generously: once a work-item has used the result of one in a kernel that can
//! hand accesses over, all earlier accesses count as handed to it. So locks and flags give no false finding.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::accesses::At;
use super::group::Group;
use super::shadow::Shadow;
use super::tags::{Distance, Tag};
use crate::report::{Event, Race};
use crate::sites::{Access, Manner, Subject};

pub const fn bit(distance: Distance) -> u8 {
    1 << distance as u8
}

/// The bit of a grain in [`super::group::Item::written`].
pub fn filter_bit(at: At) -> u64 {
    1 << ((at.base + at.offset).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

impl Group<'_> {
    /// The tag of an access that is about to be made.
    #[inline(always)]
    fn begin(&mut self, at: At, access: Access, writes: bool) -> Tag {
        let tag = self.layout.at(self.items[at.place].clock.now, at.subject.site());
        let tag = if access.manner == Manner::Plain {
            tag
        } else {
            self.in_manner(tag, at.place, at.subject, access.manner, writes)
        };
        if !tag.has(Tag::ATOMIC) {
            self.targets[at.subject.object()].touch(at.offset, access.bytes.into(), writes);
        }
        tag
    }

    #[inline(never)]
    fn in_manner(&mut self, tag: Tag, place: usize, subject: Subject, manner: Manner, writes: bool) -> Tag {
        let (releases, is_global) = (self.launch.checker.tables.releases, self.targets[subject.object()].is_global());
        // Before OpenCL C had atomic loads and stores, a flag was volatile and came with a fence.
        let is_flag = if writes { releases.by_fence && is_global } else { releases.by_item };
        let acquires = match manner {
            Manner::ByGroup => return tag.spread_to(Distance::Group),
            Manner::Volatile if is_flag => !writes,
            Manner::Plain | Manner::Volatile => return tag,
            Manner::Atomic => false,
            Manner::Acquiring => true,
        };
        let trusts = &mut self.items[place].trusts;
        if acquires && releases.by_item {
            *trusts |= bit(Distance::SubGroup) | bit(Distance::Group);
        }
        if acquires && is_global && (releases.by_item || releases.by_group) {
            *trusts |= bit(Distance::Launch);
        }
        Tag(tag.0 | Tag::ATOMIC)
    }

    #[inline(always)]
    pub fn record_read(&mut self, at: At, access: Access) {
        let (now, mut rival) = (self.begin(at, access, false), None);
        let (target, item) = (&self.targets[at.subject.object()], &self.items[at.place]);
        let unordered = |earlier| item.clock.unordered(&self.layout, earlier, now, target.is_global());
        let Some(shadow) = target.shadow.as_deref().map(Shadow::tags) else { return };
        shadow.for_each(
            target.start + at.offset,
            access.bytes,
            #[inline(always)]
            |write, read| {
                let written = Tag(write.load(Acquire));
                if let Some(distance) = unordered(written)
                    && !(written.has(Tag::AGREED) && item.written & filter_bit(at) != 0)
                {
                    rival = conflict(write, written, now, distance).or(rival);
                }
                let Some(read) = read else { return };
                let earlier = Tag(read.load(Relaxed));
                update(
                    read,
                    unordered(earlier).map_or(now, |distance| self.displaced.join(read, earlier, now, distance)),
                );
            },
        );
        if let Some(rival) = rival {
            self.race(at.place, at.subject, at.offset, now, rival);
        }
    }

    /// `store` makes the access. `is_same` tells whether it would leave memory as it is.
    #[inline(always)]
    pub fn record_write(&mut self, at: At, access: Access, is_same: impl Fn() -> bool, store: impl FnOnce()) {
        let (now, mut rival) = (self.begin(at, access, true), None);
        self.items[at.place].written |= filter_bit(at);
        let (target, item) = (&self.targets[at.subject.object()], &self.items[at.place]);
        let unordered = |earlier| item.clock.unordered(&self.layout, earlier, now, target.is_global());
        let Some(shadow) = target.shadow.as_deref().map(Shadow::tags) else { return store() };
        let (address, mut new) = (target.start + at.offset, now);
        shadow.for_each(
            address,
            access.bytes,
            #[inline(always)]
            |write, read| {
                let written = Tag(write.load(Acquire));
                if let Some(distance) = unordered(written) {
                    if !written.has(Tag::ATOMIC) && is_same() {
                        new = Tag(self.displaced.join(write, written, now, distance).0 | Tag::AGREED);
                        return;
                    }
                    match conflict(write, written, now, distance) {
                        None => new = self.displaced.join(write, written, now, distance),
                        found => rival = found,
                    }
                }
                let Some(read) = read else { return };
                let earlier = Tag(read.load(Relaxed));
                rival = rival.or_else(|| conflict(read, earlier, now, unordered(earlier)?));
                // The atomics of others must still meet the plain write that this one hides.
                if now.has(Tag::ATOMIC) && written.0 != 0 && !written.has(Tag::ATOMIC) {
                    update(read, written);
                }
            },
        );
        // A thread that sees the tag must see the value too, to compare its own with.
        store();
        shadow.for_each(address, access.bytes, |write, _| update(write, new));
        if let Some(rival) = rival {
            self.race(at.place, at.subject, at.offset, now, rival);
        }
    }

    #[cold]
    fn race(&mut self, place: usize, subject: Subject, offset: u64, now: Tag, Rival { cell, tag, distance }: Rival) {
        let (item, layout) = (&self.items[place], self.layout);
        if item.trusts & bit(distance) != 0 || distance == Distance::Launch && item.rounds >= self.trusting_from {
            return;
        }
        // A tag for several work-items may name one that is ordered.
        let is_witness = |tag: &Tag| layout.distance(*tag, now) == distance;
        let witness = [Some(tag), self.displaced.of(cell)].into_iter().flatten().find(is_witness);
        let (earlier, is_witness) = (witness.unwrap_or(tag), witness.is_some());
        let race = Race {
            offset,
            other_site: layout.site(earlier),
            other_item: is_witness.then(|| self.work_item(earlier)),
            between_groups: distance == Distance::Launch,
            passed_barrier: layout.are_in_different_rounds(earlier, now),
        };
        let variety = [is_witness, race.between_groups]
            .into_iter()
            .fold(race.other_site as u64, |all, it| 2 * all + u64::from(it));
        self.note(place, subject, variety, Event::Race(race));
    }
}

/// An earlier access that is not ordered, and the address that its tag had in the shadow.
#[derive(Clone, Copy)]
struct Rival {
    cell: usize,
    tag: Tag,
    distance: Distance,
}

fn conflict(cell: &AtomicU64, tag: Tag, now: Tag, distance: Distance) -> Option<Rival> {
    (!(tag.has(Tag::ATOMIC) && now.has(Tag::ATOMIC))).then_some(Rival { cell: cell.as_ptr() as usize, tag, distance })
}

/// Recent tags that have made way for one that stands for them too. If the work-item that this names then races with
/// the rest, its report can name another.
pub struct Displaced(Box<[Cell<(usize, Tag)>]>);

impl Default for Displaced {
    fn default() -> Self {
        Self(vec![Cell::default(); Self::COUNT].into())
    }
}

impl Displaced {
    const COUNT: usize = 4093;

    /// [`Tag::and`], for the tag in `cell`.
    #[inline(always)]
    pub fn join(&self, cell: &AtomicU64, earlier: Tag, now: Tag, distance: Distance) -> Tag {
        let (both, cell) = (earlier.and(now, distance), cell.as_ptr() as usize);
        if both != earlier {
            self.0[cell % Self::COUNT].set((cell, earlier));
        }
        both
    }

    fn of(&self, cell: usize) -> Option<Tag> {
        Some(self.0[cell % Self::COUNT].get()).filter(|&(from, _)| from == cell).map(|(_, tag)| tag)
    }
}

/// Threads that share a table or a counter must not fight over its shadow, so a tag that stays is not stored.
#[inline]
pub fn update(place: &AtomicU64, tag: Tag) {
    if place.load(Relaxed) != tag.0 {
        place.store(tag.0, Release);
    }
}
