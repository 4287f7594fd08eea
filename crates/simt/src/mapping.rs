//! A work-item's ids and sizes, from those of its thread and block.

use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, Flags, IntCond, Op, Query, Type, Value};

use crate::environment::Place;
use crate::interface::Shape;
use crate::{Input, MOST_THREADS, Plan, Traits, Usage, WARP};

pub struct Mapping<'a> {
    traits: &'a Traits,
    plan: &'a Plan,
    /// Blocks are tiles of the whole range, and not groups.
    is_free: bool,
    /// The type that ids are computed in.
    ty: Type,
}

impl<'a> Mapping<'a> {
    pub fn new(usage: &Usage, traits: &'a Traits, plan: &'a Plan) -> Self {
        let is_free = !usage.needs_groups() && (!usage.group_ids || traits.facts.local_size.is_some());
        Self { traits, plan, is_free, ty: if traits.facts.small_ids { Type::I32 } else { Type::I64 } }
    }

    /// Whether the kernel and its launches allow the plan.
    pub fn is_valid(&self, usage: &Usage) -> bool {
        let Plan { items, groups, .. } = *self.plan;
        let divides = |size: [u32; 3]| size[0].is_multiple_of(items[0]) && size[1].is_multiple_of(items[1]);
        let fits = |[x, y, z]: [u32; 3]| {
            x * y * z * groups <= MOST_THREADS[0] * items[0] * items[1] && z * groups <= MOST_THREADS[2]
        };
        match self.is_free {
            _ if items == [1, 1] && groups == 1 => true,
            true => groups == 1 && !usage.needs_threads(),
            false => {
                self.traits.facts.local_size.is_some_and(|size| divides(size) && fits(size)) && !usage.needs_threads()
            }
        }
    }

    pub fn shape(&self) -> Shape {
        let Plan { items, threads, groups, .. } = *self.plan;
        if self.is_free { Shape::Tiles { items, threads } } else { Shape::Groups { items, groups } }
    }

    /// The groups of one block.
    pub fn groups(&self) -> u32 {
        self.plan.groups
    }

    fn items(&self, dim: usize) -> u32 {
        self.plan.items.get(dim).copied().unwrap_or(1)
    }

    /// The threads of one group or tile, if all launches have the same.
    fn threads(&self) -> Option<[u32; 3]> {
        match self.is_free {
            true => self.plan.threads.map(|[width, height]| [width, height, 1]),
            false => self.traits.facts.local_size.map(|size| [0, 1, 2].map(|dim| size[dim] / self.items(dim))),
        }
    }

    /// Whether a group's threads are all in one warp.
    pub fn is_within_warp(&self) -> bool {
        let count = self.threads().map(|threads| threads.into_iter().product::<u32>());
        count.is_some_and(|count| count <= WARP && (self.plan.groups == 1 || count.is_power_of_two()))
    }

    /// What holds for launches of the lowered kernel.
    pub fn physical_facts(&self) -> Facts {
        let local_size = self.threads().map(|[x, y, z]| [x, y, z * self.plan.groups]);
        Facts { local_size, zero_offset: true, small_ids: self.traits.facts.small_ids, ..Facts::default() }
    }

    fn number(&self, place: &mut Place, number: u32) -> Value {
        place.builder.int(self.ty, number.into())
    }

    fn exact(&self, place: &mut Place, op: BinaryOp, a: Value, b: Value) -> Value {
        let flags = if self.ty == Type::I32 { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        place.builder.flagged(Op::Binary(op), self.ty, &[a, b], flags)
    }

    /// `a * factor + b`
    fn scaled_sum(&self, place: &mut Place, a: Value, factor: Value, b: Value) -> Value {
        let product = self.exact(place, BinaryOp::Mul, a, factor);
        self.exact(place, BinaryOp::Add, product, b)
    }

    fn physical(&self, place: &mut Place, query: Query, dim: usize) -> Value {
        let wide = place.builder.query(query, dim as u8);
        place.builder.resize(wide, self.ty, true)
    }

    fn block(&self, place: &mut Place, dim: usize) -> Value {
        let (own, first) = (self.physical(place, Query::GroupId, dim), place.input(Input::FirstBlock(dim), self.ty));
        self.exact(place, BinaryOp::Add, own, first)
    }

    /// The threads of a group or tile along `dim`.
    fn width(&self, place: &mut Place, dim: usize) -> Value {
        match self.threads() {
            Some(threads) => self.number(place, threads[dim]),
            None => self.physical(place, Query::LocalSize, dim),
        }
    }

    /// Splits the thread's id in dimension 2 into its group's place in the block, or else its own place in that group.
    fn depth(&self, place: &mut Place, op: BinaryOp) -> Value {
        let (id, width) = (self.physical(place, Query::LocalId, 2), self.width(place, 2));
        place.builder.binary(op, id, width)
    }

    /// Which of the block's groups the thread is in, as an `i64`, if it has several.
    pub fn group_in_block(&self, place: &mut Place) -> Option<Value> {
        let group = (self.plan.groups > 1).then(|| self.depth(place, BinaryOp::UDiv))?;
        Some(place.builder.resize(group, Type::I64, true))
    }

    /// The work-item's place in its group or tile.
    fn within(&self, place: &mut Place, dim: usize) -> Value {
        let thread = match dim {
            2 if self.plan.groups > 1 => self.depth(place, BinaryOp::URem),
            _ => self.physical(place, Query::LocalId, dim),
        };
        if self.items(dim) == 1 {
            return thread;
        }
        let item = place.input(Input::Item(dim), self.ty);
        if self.plan.apart && (dim == 1 || self.items(1) == 1) {
            let width = self.width(place, dim);
            return self.scaled_sum(place, item, width, thread);
        }
        let items = self.number(place, self.items(dim));
        self.scaled_sum(place, thread, items, item)
    }

    /// The number of the work-item's group or tile.
    fn group(&self, place: &mut Place, dim: usize) -> Value {
        let block = self.block(place, dim);
        if dim > 0 || self.plan.groups == 1 {
            return block;
        }
        let (groups, own) = (self.number(place, self.plan.groups), self.depth(place, BinaryOp::UDiv));
        self.scaled_sum(place, block, groups, own)
    }

    /// The global id without the offset.
    fn position(&self, place: &mut Place, dim: usize) -> Value {
        let size = match self.threads() {
            Some(threads) => self.number(place, threads[dim] * self.items(dim)),
            None if self.is_free => {
                let (width, items) = (self.width(place, dim), self.number(place, self.items(dim)));
                self.exact(place, BinaryOp::Mul, width, items)
            }
            None => place.input(Input::EnqueuedLocalSize(dim), self.ty),
        };
        let (group, within) = (self.group(place, dim), self.within(place, dim));
        self.scaled_sum(place, group, size, within)
    }

    /// What `query` gives the work-item.
    pub fn answer(&self, place: &mut Place, query: Query, dim: usize) -> Value {
        let facts = &self.traits.facts;
        let group_size = facts.local_size.map(|size| self.number(place, size[dim]));
        let narrow = match (query, group_size) {
            (Query::GlobalId, _) if facts.zero_offset => self.position(place, dim),
            (Query::GlobalId, _) => {
                let (position, offset) = (self.position(place, dim), place.input(Input::Offset(dim), self.ty));
                self.exact(place, BinaryOp::Add, position, offset)
            }
            (Query::LocalId | Query::GroupId, Some(size)) if self.is_free => {
                let (position, op) =
                    (self.position(place, dim), if query == Query::LocalId { BinaryOp::URem } else { BinaryOp::UDiv });
                place.builder.binary(op, position, size)
            }
            (Query::LocalId, _) => self.within(place, dim),
            (Query::GroupId, _) => self.group(place, dim),
            (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => size,
            (Query::LocalSize, None) => self.physical(place, query, dim),
            (Query::EnqueuedLocalSize, None) => place.input(Input::EnqueuedLocalSize(dim), self.ty),
            (Query::GlobalSize, _) => place.input(Input::GlobalSize(dim), self.ty),
            (Query::NumGroups, _) => place.input(Input::NumGroups(dim), self.ty),
            (Query::GlobalOffset, _) => place.input(Input::Offset(dim), self.ty),
            (Query::WorkDim, _) => place.input(Input::WorkDim, self.ty),
            (Query::MaxSubGroupSize, _) => self.number(place, WARP),
        };
        place.builder.resize(narrow, Type::I64, true)
    }

    /// Whether the work-item exists. Blocks at the far edges of a launch may reach past it.
    pub fn is_inside(&self, place: &mut Place) -> Value {
        let Traits { facts, whole, .. } = self.traits;
        let mut inside = place.builder.bool(true);
        for dim in 0..if self.is_free { 3 } else { 1 } {
            let threads = self.threads().map(|threads| threads[dim]);
            let covered = threads.map(|threads| threads * self.items(dim) * self.plan.groups);
            let divides = covered.is_some_and(|covered| covered.trailing_zeros() <= whole[dim].into());
            let (id, count) = match self.is_free {
                _ if divides => continue,
                true if !(facts.flat[dim] && threads.is_none() && self.items(dim) == 1) => {
                    (self.position(place, dim), Input::GlobalSize(dim))
                }
                false if self.plan.groups > 1 => (self.group(place, dim), Input::NumGroups(dim)),
                _ => continue,
            };
            let count = place.input(count, self.ty);
            let below = place.builder.icmp(IntCond::ULt, id, count);
            inside = place.builder.binary(BinaryOp::And, below, inside);
        }
        inside
    }
}
