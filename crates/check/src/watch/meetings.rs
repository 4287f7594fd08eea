//! Barriers and collectives: whether everyone comes, and what that orders.
//!
//! The device lets no work-item past a barrier until the rest of its group have reached one or ended. So the arrivals
//! come in rounds, each of which must have all work-items at one site.

use super::group::Group;
use super::races::bit;
use super::tags::Distance;
use crate::report::{Absence, Event};
use crate::sites::{GLOBAL_FENCE, LOCAL_FENCE, Subject};

#[derive(Default)]
pub struct Round {
    /// Counted from 1.
    number: u64,
    site: usize,
    /// The place of the first work-item to come, and the number of all that have.
    first: usize,
    arrived: usize,
    /// The group has parted ways, so later rounds mean nothing.
    is_broken: bool,
}

impl Group<'_> {
    pub fn meet(&mut self, place: usize, site: usize, fences: u64) {
        if self.items[place].rounds == self.round.number {
            self.end_round();
            self.round = Round { number: self.round.number + 1, site, first: place, arrived: 0, ..self.round };
        }
        self.items[place].rounds += 1;
        self.round.arrived += 1;
        if site != self.round.site {
            self.break_round(place, Some(site));
        }
        self.pass(place, Distance::Group, fences);
    }

    pub fn end_round(&mut self) {
        if self.round.arrived < self.items.len()
            && let Some(absent) = self.items.iter().position(|item| item.rounds < self.round.number)
        {
            self.break_round(absent, None);
        }
    }

    #[cold]
    fn break_round(&mut self, absent: usize, other_site: Option<usize>) {
        if !std::mem::replace(&mut self.round.is_broken, true) {
            self.note_absence(self.round.first, self.round.site, absent, other_site);
        }
    }

    /// `present` has a bit for each work-item of the sub-group that is here.
    pub fn meet_sub_group(&mut self, place: usize, site: usize, present: u64, fences: u64) {
        let size = self.launch.checker.tables.sub_group_size as usize;
        let (first, missing) = (place - place % size, present.trailing_ones() as usize);
        if missing < size.min(self.items.len() - first) && place - first == present.trailing_zeros() as usize {
            self.note_absence(place, site, first + missing, None);
        }
        self.pass(place, Distance::SubGroup, fences);
    }

    #[cold]
    fn note_absence(&mut self, place: usize, site: usize, absent: usize, other_site: Option<usize>) {
        // One that has not started yet has no tag.
        let (group, _) = self.layout.ids(self.items[place].clock.now);
        let absence = Absence { item: self.work_item(self.layout.first(group, absent)), other_site };
        self.note(place, Subject::new(site, 0), 0, Event::Absence(absence));
    }

    #[inline]
    fn pass(&mut self, place: usize, reach: Distance, fences: u64) {
        let item = &mut self.items[place];
        item.clock.pass(self.layout, reach, [LOCAL_FENCE, GLOBAL_FENCE].map(|fence| fences & fence != 0));
        if item.trusts & bit(Distance::Launch) != 0 {
            self.trusting_from = self.trusting_from.min(item.rounds);
        }
    }
}
