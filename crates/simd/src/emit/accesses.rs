//! Groups the loads and stores of a block that are a constant apart, so that they can share wide accesses.

use rustc_hash::FxHashMap;
use weft_ir::{Block, Memory, Op, Type, Value};
use weft_opt::analysis::alias::Location;

use super::output::ANY;
use super::{Emitter, Part};
use crate::analysis::shape::Shape;

/// Loads that see the same memory, or stores that may all wait for the last. Their elements have one size.
pub(super) struct Group {
    pub base: Value,
    /// Each instruction with its offset from the base.
    pub members: Vec<(Value, i64)>,
    /// The type that the elements are moved in.
    pub element: Type,
    pub memory: Memory,
    /// The vectors loaded so far, by part and offset.
    pub loaded: FxHashMap<(Part, i64), Value>,
}

impl Group {
    pub fn size(&self) -> i64 {
        self.element.bytes().into()
    }

    /// The type that moves `length` consecutive elements at once. A short run is one integer.
    pub fn run_type(&self, length: usize) -> Type {
        let bits = self.element.bits() * length as u32;
        if length > 1 && bits <= 64 { Type::int(bits) } else { self.element.with_lanes(length as u16) }
    }
}

pub(super) struct Accesses {
    groups: Vec<Group>,
    group_of: FxHashMap<Value, usize>,
}

/// A group that can still take members.
struct Open {
    group: usize,
    /// Whether it stores, the size of its elements, and the shape of what it loads.
    kind: (bool, u32, Option<Shape>),
    locations: Vec<Location>,
}

impl Accesses {
    /// Bounds the time spent on one access, and the values that are kept waiting.
    const MOST_OPEN: usize = 16;
    const MOST_MEMBERS: usize = 64;
    const MOST_OFFSET: u64 = 1 << 27;

    pub fn new(emitter: &Emitter, block: Block) -> Self {
        let source = emitter.source;
        let mut accesses = Self { groups: Vec::new(), group_of: FxHashMap::default() };
        let mut open = Vec::<Open>::new();
        for &value in &source[block].insts {
            let inst = &source[value];
            let (Op::Load(memory) | Op::Store(memory)) = inst.op else {
                if crate::analysis::is_effect(inst.op, &emitter.context.callees.pure) || matches!(inst.op, Op::Call(_))
                {
                    open.clear();
                }
                continue;
            };
            let stores = inst.ty.is_void();
            let element = if stores { source[inst.args[1]].ty } else { inst.ty };
            let mut location = emitter.aliases.location(source, value).expect("a load or store has a location");
            // What is known of addresses in small objects holds only for a base that is near its object.
            if location.offset.unsigned_abs() > Self::MOST_OFFSET {
                (location.base, location.offset) = (inst.args[0], 0);
            }
            let kind = (stores, element.bytes(), (!stores).then(|| emitter.shape(value)));
            let apart = |other: &Location| !emitter.aliases.may_overlap(other, &location);
            // A later load in a group would miss this store, wherever in the object that load turns out to be.
            let unseen = |other: &Location| !emitter.aliases.may_share_object(other, &location);
            open.retain(|other| match (other.kind.0, stores) {
                _ if memory.volatile || other.locations.len() >= Self::MOST_MEMBERS => false,
                (false, false) => true,
                (false, true) => unseen(&other.locations[0]),
                (true, _) => other.locations.iter().all(apart),
            });
            let at = open.iter().position(|other| other.kind == kind && other.locations[0].base == location.base);
            let at = at.unwrap_or_else(|| {
                let (base, members, loaded) = (location.base, Vec::new(), FxHashMap::default());
                open.push(Open { group: accesses.groups.len(), kind, locations: Vec::new() });
                accesses.groups.push(Group { base, members, element, memory, loaded });
                open.len() - 1
            });
            open[at].locations.push(location);
            accesses.group_of.insert(value, open[at].group);
            let group = &mut accesses.groups[open[at].group];
            group.members.push((value, location.offset));
            group.memory.align = group.memory.align.min(memory.align).min(element.bytes() as u16);
            if group.element != element {
                group.element = element.as_int();
            }
            if memory.volatile || emitter.layout.lanes == 1 {
                open.clear();
            } else if open.len() > Self::MOST_OPEN {
                open.remove(0);
            }
        }
        accesses
    }

    pub fn group_of(&mut self, access: Value) -> &mut Group {
        &mut self.groups[self.group_of[&access]]
    }
}

/// Splits sorted `offsets` into runs of consecutive elements: a power of two of them, up to `longest`.
pub fn runs(mut offsets: &[i64], size: i64, longest: usize) -> impl Iterator<Item = &[i64]> {
    std::iter::from_fn(move || {
        let first = *offsets.first()?;
        let consecutive = (0..).zip(offsets).take_while(|&(index, &offset)| offset == first + index * size).count();
        offsets.split_off(..1 << consecutive.min(longest).ilog2())
    })
}

/// Whether `offsets`, which start at 0, are all the same distance apart.
pub(super) fn is_even(offsets: &[i64]) -> bool {
    (0..).zip(offsets).all(|(lane, &offset)| offset == offsets[1].wrapping_mul(lane))
}

/// Equal stretches of memory that cover some elements, and nothing before the first or after the last.
pub(super) struct Chunks {
    /// In bytes.
    pub starts: Vec<i64>,
    /// In elements: a power of two, up to the number of lanes.
    pub length: u16,
    /// How many different elements they are for.
    pub elements: usize,
    size: i64,
}

impl Chunks {
    /// Covers the `fields` of lanes at `offsets`, if `most` chunks are enough.
    pub fn new(offsets: &[i64], fields: &[i64], size: i64, most: usize) -> Option<Self> {
        let near = offsets.iter().all(|offset| offset.unsigned_abs() < 1 << 32 && offset % size == 0);
        let mut wanted: Vec<i64> =
            fields.iter().flat_map(|&field| offsets.iter().map(move |offset| offset.wrapping_add(field))).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let end = near.then(|| wanted[wanted.len() - 1] + size)?;
        let length = 1i64 << ((end - wanted[0]) / size).min(offsets.len() as i64).ilog2();
        let mut starts = Vec::new();
        for &element in &wanted {
            if starts.last().is_none_or(|start| element >= start + length * size) {
                starts.push(element.min(end - length * size));
            }
        }
        (starts.len() <= most).then_some(Self { starts, length: length as u16, elements: wanted.len(), size })
    }

    /// For each place of each chunk, which lane of which field it belongs to, counted through all fields, or [`ANY`].
    pub fn sources(&self, offsets: &[i64], fields: &[i64]) -> Vec<Vec<u64>> {
        let mut sources = vec![vec![ANY; offsets.len()]; self.starts.len()];
        for (source, offset) in (0..).zip(fields.iter().flat_map(|field| offsets.iter().map(move |lane| field + lane)))
        {
            let (chunk, element) = self.find(offset);
            sources[chunk][element] = source;
        }
        sources
    }

    /// The first chunk that holds the element at `offset`, and its place there.
    pub fn find(&self, offset: i64) -> (usize, usize) {
        let chunk = self.starts.partition_point(|start| start + i64::from(self.length) * self.size <= offset);
        (chunk, ((offset - self.starts[chunk]) / self.size) as usize)
    }
}
