//! Groups the loads and stores of a block that are a constant apart, so that they can share wide accesses.

use rustc_hash::FxHashMap;
use weft_ir::{Block, Memory, Op, Type, Value};
use weft_opt::analysis::alias::Location;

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
            let location = emitter.aliases.location(source, value).expect("a load or store has a location");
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

/// How many of the sorted `offsets`, from the first on, are consecutive elements that fill 16 bytes at the most.
///
/// It is a power of two, and at most `lanes`.
pub(super) fn run_length(offsets: &[i64], size: i64, lanes: u16) -> usize {
    let consecutive = (0..).zip(offsets).take_while(|&(index, &offset)| offset == offsets[0] + index * size).count();
    1 << consecutive.min((16 / size) as usize).min(lanes.into()).ilog2()
}
