//! The record of an access in one word, and whether it is ordered before another.

use weft_ir::launch::NdRange;

use crate::sites::{Action, Tables};

/// How far apart two work-items are, which decides what can order their accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Same,
    SubGroup,
    Group,
    Launch,
}

/// From the top: a spread, two flags, the site, the time, the group, and the place in the group. Zero is no access.
///
/// One tag may stand for the accesses of several work-items. It then names one of them, and its spread says how far
/// apart they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag(pub u64);

impl Tag {
    const SPREAD_SHIFT: u32 = 62;
    pub const ATOMIC: u64 = 1 << 61;
    /// Its work-items have stored the same value.
    pub const AGREED: u64 = 1 << 60;
    const FIELD_BITS: u32 = 60;

    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    pub fn spread(self) -> Distance {
        match self.0 >> Self::SPREAD_SHIFT {
            0 => Distance::Same,
            1 => Distance::SubGroup,
            2 => Distance::Group,
            _ => Distance::Launch,
        }
    }

    pub fn spread_to(self, spread: Distance) -> Self {
        Self(self.0 & !(3 << Self::SPREAD_SHIFT) | (spread as u64) << Self::SPREAD_SHIFT)
    }

    /// The tag for both this access and a later one of its kind, which is `distance` away and not ordered after it.
    pub fn and(self, later: Self, distance: Distance) -> Self {
        // A plain access conflicts with all that an atomic one does.
        match (self.has(Self::ATOMIC), later.has(Self::ATOMIC)) {
            (true, false) => later,
            (false, true) => self,
            _ if distance > self.spread() => later.spread_to(distance),
            _ => self,
        }
    }
}

/// Where the fields of a tag lie in one launch. The time gets the bits that sites and ids leave.
#[derive(Clone, Copy)]
pub struct Layout {
    sub_group_size: u64,
    place_bits: u32,
    time_shift: u32,
    /// A time counts the group's barriers, and in these low bits those of the sub-group since the last.
    minor_bits: u32,
    site_shift: u32,
    id_mask: u64,
    time_mask: u64,
    /// The ids of one group differ by less.
    group_span: u64,
}

fn bits_for(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}

impl Layout {
    /// Gives nothing if too few bits are left for the time.
    pub fn new(tables: &Tables, range: &NdRange) -> Option<Self> {
        const LEAST_TIME_BITS: u32 = 8;
        let sub_group_size = tables.sub_group_size.into();
        let place_bits = bits_for(range.local.iter().product::<u64>().max(sub_group_size));
        let time_shift = place_bits + bits_for(range.groups().iter().product());
        let site_shift = Tag::FIELD_BITS - bits_for(tables.sites.len() as u64);
        let time_bits = site_shift.checked_sub(time_shift).filter(|&bits| bits >= LEAST_TIME_BITS)?;
        let has_minor = tables.sites.iter().any(|site| matches!(site.action, Action::MeetSubGroup(_)));
        let minor_bits = if has_minor { time_bits / 2 } else { 0 };
        let (id_mask, time_mask, group_span) =
            ((1 << time_shift) - 1, (1 << site_shift) - (1 << time_shift), 1 << place_bits);
        Some(Self { sub_group_size, place_bits, time_shift, minor_bits, site_shift, id_mask, time_mask, group_span })
    }

    /// The tag of a work-item at its start, without a site.
    pub fn first(&self, group: u64, place: usize) -> Tag {
        Tag(group << self.place_bits | place as u64)
    }

    pub fn at(&self, tag: Tag, site: usize) -> Tag {
        Tag(tag.0 | (site as u64) << self.site_shift)
    }

    pub fn site(&self, tag: Tag) -> usize {
        ((tag.0 & (Tag::AGREED - 1)) >> self.site_shift) as usize
    }

    /// The group's linear id, and the place in it.
    pub fn ids(&self, tag: Tag) -> (u64, u64) {
        ((tag.0 & self.id_mask) >> self.place_bits, tag.0 & (self.group_span - 1))
    }

    /// In the place that it has in the tag.
    fn time(&self, tag: Tag) -> u64 {
        tag.0 & self.time_mask
    }

    pub fn distance(&self, a: Tag, b: Tag) -> Distance {
        match (a.0 ^ b.0) & self.id_mask {
            0 => Distance::Same,
            different if different < self.sub_group_size => Distance::SubGroup,
            different if different < self.group_span => Distance::Group,
            _ => Distance::Launch,
        }
    }

    /// Whether a barrier of the group lies between two accesses in it.
    pub fn are_in_different_rounds(&self, a: Tag, b: Tag) -> bool {
        (self.time(a) ^ self.time(b)) >> (self.time_shift + self.minor_bits) != 0
    }
}

/// A work-item's view of time.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// Without a site.
    pub now: Tag,
    /// For local and for global memory, and for its sub-group and its group: the time before which accesses are ordered.
    fenced: [[u64; 2]; 2],
}

impl Clock {
    pub fn new(now: Tag) -> Self {
        Self { now, ..Self::default() }
    }

    /// Passes a barrier for the work-items within `reach`. Once time runs out, all of their accesses count as ordered.
    pub fn pass(&mut self, layout: Layout, reach: Distance, fences: [bool; 2]) {
        let (time, round) = (layout.time(self.now), 1 << (layout.time_shift + layout.minor_bits));
        let (next, end) = match reach {
            Distance::SubGroup => (time + (1 << layout.time_shift), (time | (round - 1)) + 1),
            _ => ((time | (round - 1)) + 1, 1 << layout.site_shift),
        };
        if next < end {
            self.now.0 += next - time;
        }
        for (fenced, _) in self.fenced.iter_mut().zip(fences).filter(|&(_, fences)| fences) {
            fenced[..reach as usize].fill(next);
        }
    }

    /// How far away the access `earlier` is, unless it is ordered before one that is made `now`.
    #[inline(always)]
    pub fn unordered(&self, layout: &Layout, earlier: Tag, now: Tag, is_global: bool) -> Option<Distance> {
        if earlier.0 == 0 {
            return None;
        }
        let (different, spread) = ((earlier.0 ^ now.0) & layout.id_mask, earlier.spread());
        if different >= layout.group_span || spread == Distance::Launch {
            // Local memory holds the tags of the groups that had it before.
            return is_global.then_some(Distance::Launch);
        }
        let (time, [in_sub_group, in_group]) = (layout.time(earlier), self.fenced[usize::from(is_global)]);
        if time < in_group {
            None
        } else if spread == Distance::Group || different >= layout.sub_group_size || now.spread() == Distance::Group {
            Some(Distance::Group)
        } else {
            ((different != 0 || spread == Distance::SubGroup) && time >= in_sub_group).then_some(Distance::SubGroup)
        }
    }
}
