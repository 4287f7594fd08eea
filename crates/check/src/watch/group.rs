//! The work-group that one thread is running.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use weft_ir::Space;
use weft_runtime::check::{self, Written};
use weft_runtime::process::nanoseconds;

use super::Watched;
use super::accesses::At;
use super::meetings::Round;
use super::races::Displaced;
use super::shadow::Shadow;
use super::tags::{Clock, Layout, Tag};
use super::target::Target;
use crate::report::{Event, Named, Occurrence, WorkItem};
use crate::sites::{Access, Action, NULL, Site, Subject, UNCHECKED, WILD};

#[derive(Clone, Copy, Default)]
pub struct Item {
    pub clock: Clock,
    /// The meetings of the group that it has reached.
    pub rounds: u64,
    /// A bit for each [`super::tags::Distance`] from which it may have been handed accesses through atomics.
    pub trusts: u8,
    /// A Bloom filter of what it has written.
    pub written: u64,
    /// The answer to its next [`Action::Rest`], which comes after the requests of other lanes.
    pub rest: u64,
}

impl Item {
    /// The first answer to an [`Action::Read`].
    #[inline(always)]
    pub fn answer_read(&mut self, value: u64, unset: u64, access: Access) -> u64 {
        if access.bytes < 8 {
            return value | unset << 32;
        }
        self.rest = unset;
        value
    }
}

pub struct Group<'a> {
    pub launch: &'a Watched<'a>,
    pub sites: &'a [Site],
    pub layout: Layout,
    /// Its linear id, or none before the first.
    id: Option<u64>,
    pub items: Vec<Item>,
    pub round: Round,
    /// The round from which on all its work-items trust other groups, as one of them does.
    pub trusting_from: u64,
    pub displaced: Displaced,
    /// The kernel's objects, and then the allocations that pointers from memory have led to.
    pub targets: Vec<Target>,
    /// The objects that such pointers can point into, by their addresses.
    findable: BTreeMap<u64, usize>,
    occurrences: FxHashMap<(Subject, u64, Discriminant<Event>), Occurrence>,
    reported_at: u64,
}

impl<'a> Group<'a> {
    pub fn new(launch: &'a Watched<'a>) -> Self {
        let mut targets = launch.targets.clone();
        for (target, object) in targets.iter_mut().zip(&launch.checker.tables.objects) {
            if object.space == Space::Local && (object.usage.reads || object.usage.writes) && target.size > 0 {
                target.shadow = launch.allocated(Shadow::new(0..target.size, object.usage));
                target.written = launch.allocated(Written::new(0..target.size as usize));
            }
        }
        let (id, items, round, trusting_from, displaced, findable, occurrences) = Default::default();
        let (sites, layout) = (&launch.checker.tables.sites, launch.layout);
        Self {
            launch,
            sites,
            layout,
            id,
            items,
            round,
            trusting_from,
            displaced,
            targets,
            findable,
            occurrences,
            reported_at: nanoseconds(),
        }
    }

    #[inline]
    pub fn enter(&mut self, group: u64, place: usize) {
        if self.id != Some(group) {
            self.start(group);
        }
        self.items[place] = Item { clock: Clock::new(self.layout.first(group, place)), ..Item::default() };
    }

    #[inline(never)]
    fn start(&mut self, group: u64) {
        self.end_round();
        self.report_if_late();
        (self.id, self.round, self.trusting_from) = (Some(group), Round::default(), u64::MAX);
        let sizes = WorkItem::new(&self.launch.range, group, 0).group_size;
        self.items.resize(sizes.iter().product::<u64>() as usize, Item::default());
        let locals = self.targets[..self.launch.targets.len()].iter().filter(|target| !target.is_global());
        locals.flat_map(|target| &target.written).for_each(|written| written.clear());
    }

    /// # Safety
    /// As for [`super::answer`].
    #[inline(always)]
    pub unsafe fn answer(&mut self, at: At, [value, unset]: [u64; 2]) -> u64 {
        let At { place, subject, base, offset } = at;
        match self.sites[subject.site()].action {
            // SAFETY: the code has computed the offset from the object at this base.
            Action::Read(access) => return unsafe { self.read(at, access) },
            // SAFETY: likewise.
            Action::Write(access) => unsafe { self.write(at, access, value, unset) },
            Action::Atomic(access, op) => return self.atomic(at, access, op, unset != 0),
            Action::Rest => return self.items[place].rest,
            Action::Find(space) => return self.find(place, base, space),
            Action::Place => _ = self.findable.insert(base, subject.object()),
            Action::Meet(_) => self.meet(place, subject.site(), value),
            Action::MeetSubGroup(_) => self.meet_sub_group(place, subject.site(), offset, value),
            Action::Decide(decision) => self.decide(place, subject.site(), Subject(value), decision),
            Action::Stain => {
                let origin = self.first_origin(Subject(value));
                if origin.object() != subject.object() {
                    self.targets[subject.object()].stain = Some(origin);
                }
            }
            Action::DivideByZero => self.note(place, subject, 0, Event::DivisionByZero),
            Action::MissImage { .. } => {
                self.note(place, subject, 0, Event::OutsideImage([base, offset, value].map(|word| word as i32)));
            }
            Action::Enter => {}
        }
        0
    }

    #[cold]
    pub fn decide(&mut self, place: usize, site: usize, origin: Subject, decision: crate::sites::Decision) {
        let origin = self.first_origin(origin);
        let event = Event::Unset { read_at: origin.site(), decision };
        self.note(place, Subject::new(site, origin.object()), origin.site() as u64, event);
    }

    /// The read that an uninitialised value started from, given one that it has been through.
    fn first_origin(&self, read: Subject) -> Subject {
        self.targets[read.object()].stain.unwrap_or(read)
    }

    /// Gives the half of a subject for the object that `address` points into, or else just past or before.
    #[inline(never)]
    fn find(&mut self, place: usize, address: u64, space: Space) -> u64 {
        /// The allocator leaves more than twice this between its objects.
        const NEAR: u64 = 64;
        let near = [address, address.wrapping_sub(1), address.wrapping_sub(NEAR), address.wrapping_add(NEAR)];
        let (start, object) = match address {
            0 => (0, NULL),
            _ if let Some(found) = near.into_iter().find_map(|address| self.object_at(address)) => found,
            // Small constants are part of the code.
            _ if self.launch.allows_wild || space == Space::Constant => (address, UNCHECKED),
            _ => (address, WILD),
        };
        self.items[place].rest = address.wrapping_sub(start);
        Subject::new(0, object).0 | if self.targets[object].is_global() { Subject::GLOBAL } else { 0 }
    }

    /// The address of the object that holds `address`, and its number.
    fn object_at(&mut self, address: u64) -> Option<(u64, usize)> {
        let known = self.findable.range(..=address).next_back().map(|(&start, &object)| (start, object));
        known.filter(|&(start, object)| address - start < self.targets[object].size).or_else(|| {
            let allocation = check::allocation_at(address)?;
            let extent = allocation.extent;
            let same = self.launch.targets.iter().find(|it| (it.start, it.size) == (extent.start, extent.size()));
            let named = same.map_or_else(|| Named::found(allocation.noun), |same| same.named.clone());
            self.targets.push(self.launch.target(named, extent, &allocation));
            self.findable.insert(extent.start, self.targets.len() - 1);
            Some((extent.start, self.targets.len() - 1))
        })
    }

    pub fn work_item(&self, tag: Tag) -> WorkItem {
        let (group, place) = self.layout.ids(tag);
        WorkItem::new(&self.launch.range, group, place)
    }

    /// Counts an occurrence of a fault. `other` tells apart those with one subject and one kind of event.
    #[cold]
    pub fn note(&mut self, place: usize, subject: Subject, other: u64, event: Event) {
        let key = (subject, other, discriminant(&event));
        let Some(known) = self.occurrences.get_mut(&key) else {
            let (item, object) = (self.work_item(self.items[place].clock.now), &self.targets[subject.object()]);
            let first = Occurrence { site: subject.site(), object: object.named.clone(), item, event, count: 1 };
            self.occurrences.insert(key, first);
            return;
        };
        known.count += 1;
        // A suppressed read may keep a loop from ending.
        if known.count.is_multiple_of(1 << 16) {
            self.report_if_late();
        }
    }

    /// A long launch is reported as it goes, since the user may interrupt it.
    fn report_if_late(&mut self) {
        const MOST_HELD_NANOS: u64 = 2_000_000_000;
        if !self.occurrences.is_empty() && nanoseconds() - self.reported_at > MOST_HELD_NANOS {
            self.reported_at = nanoseconds();
            let checker = self.launch.checker;
            checker.reporter.report(&checker.tables, self.take_occurrences().collect());
        }
    }

    pub fn take_occurrences(&mut self) -> impl Iterator<Item = Occurrence> + use<> {
        std::mem::take(&mut self.occurrences).into_values()
    }
}
