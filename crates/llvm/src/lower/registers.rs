//! Values as lists of registers.

use llvm_sys::LLVMOpcode::LLVMIntToPtr;
use smallvec::{SmallVec, smallvec};
use weft_ir::{Scalar, Type, eval};

use super::Emitter;
use crate::builder::{Node, Ty};

pub type Parts = SmallVec<[Node; 4]>;

/// A value of the IR in equal parts, each of a power of two of lanes and at most a register in size. Lanes past the
/// type's own hold anything. Halves, and pointers in vectors, are held as integers.
#[derive(Clone)]
pub struct Val {
    pub ty: Type,
    /// The width of a lane. A vector of conditions is split like the values of this width that it goes with.
    pub unit: u32,
    pub parts: Parts,
}

/// The unit of conditions, where nothing speaks for another.
pub const USUAL_UNIT: u32 = 32;

pub fn usual_unit(ty: Type) -> u32 {
    if ty.is_bool() { USUAL_UNIT } else { ty.bits() }
}

impl Val {
    pub fn new(ty: Type, parts: Parts) -> Self {
        Self { ty, unit: usual_unit(ty), parts }
    }

    pub fn scalar(ty: Type, node: Node) -> Self {
        Self::new(ty, smallvec![node])
    }

    pub fn only(&self) -> Node {
        debug_assert_eq!(self.parts.len(), 1);
        self.parts[0]
    }

    pub fn lanes(&self) -> u32 {
        self.ty.lanes.into()
    }

    pub fn part_lanes(&self) -> u32 {
        self.parts[0].lanes()
    }

    pub fn with_parts(&self, parts: impl IntoIterator<Item = Node>) -> Self {
        Self { ty: self.ty, unit: self.unit, parts: parts.into_iter().collect() }
    }

    pub fn map(&self, change: impl FnMut(Node) -> Node) -> Self {
        self.with_parts(self.parts.iter().copied().map(change))
    }

    pub fn zip(&self, other: &Self, mut combine: impl FnMut(Node, Node) -> Node) -> Self {
        self.with_parts(self.parts.iter().zip(&other.parts).map(|(&a, &b)| combine(a, b)))
    }
}

impl Emitter<'_> {
    pub(super) fn lanes_per_part(&self, ty: Type, unit: u32) -> u32 {
        u32::from(ty.lanes).next_power_of_two().min(self.target.register_bits() / unit)
    }

    pub(super) fn part_type(&self, ty: Type, unit: u32) -> Ty {
        let lane = match ty.scalar {
            Scalar::Bool if !ty.is_vector() || self.target.has_mask_registers() => self.b.int(1),
            Scalar::F32 | Scalar::F64 => self.b.float(unit),
            Scalar::Ptr(_) if !ty.is_vector() => self.b.pointer(),
            _ => self.b.int(unit),
        };
        lane.vector(self.lanes_per_part(ty, unit))
    }

    /// The parts in which a value is passed to or from a function.
    pub(super) fn part_types(&self, ty: Type) -> impl Iterator<Item = Ty> {
        let part = self.part_type(ty, usual_unit(ty));
        std::iter::repeat_n(part, u32::from(ty.lanes).div_ceil(part.lanes()) as usize)
    }

    /// A value whose parts are made from their type and the number of their first lane.
    pub(super) fn build(&self, ty: Type, unit: u32, mut make: impl FnMut(Ty, u32) -> Node) -> Val {
        let part = self.part_type(ty, unit);
        let firsts = (0..ty.lanes.into()).step_by(part.lanes() as usize);
        Val { ty, unit, parts: firsts.map(|first| make(part, first)).collect() }
    }

    /// A constant with the given bits in each lane.
    pub(super) fn constant_lanes(&self, ty: Type, unit: u32, bits: impl Fn(u32) -> u64) -> Val {
        self.build(ty, unit, |part, first| {
            let int = self.b.int(ty.bits());
            let lane = |lane: u32| int.constant(bits(lane.min(u32::from(ty.lanes) - 1)) & ty.ones());
            let ints = Node::vector(&(first..first + part.lanes()).map(lane).collect::<Vec<_>>());
            match ty.scalar {
                Scalar::Bool => self.b.resize(ints, part, true),
                Scalar::Ptr(_) => self.b.cast(LLVMIntToPtr, ints, part),
                _ => self.b.bitcast(ints, part),
            }
        })
    }

    pub(super) fn constant(&self, ty: Type, bits: u64) -> Val {
        self.constant_lanes(ty, usual_unit(ty), |_| bits)
    }

    pub(super) fn float(&self, ty: Type, value: f64) -> Val {
        self.constant(ty, eval::from_f64(ty, value))
    }

    /// `count` lanes of a vector from `first` on. Past its end they repeat.
    pub(super) fn slice(&self, vector: Node, first: u32, count: u32) -> Node {
        match (vector.lanes(), count) {
            (lanes, _) if lanes == count && first == 0 => vector,
            (1, _) => self.broadcast(vector, count),
            (_, 1) => self.b.extract(vector, self.b.i32(first)),
            (lanes, _) => self.b.shuffle(vector, vector, (first..first + count).map(|lane| Some(lane % lanes))),
        }
    }

    pub(super) fn broadcast(&self, scalar: Node, lanes: u32) -> Node {
        let undef = scalar.ty().vector(lanes).undef();
        self.b.shuffle(self.b.insert(undef, scalar, self.b.i32(0)), undef, (0..lanes).map(|_| Some(0)))
    }

    /// The first `lanes` lanes of `parts`, in parts of `size` lanes.
    pub(super) fn regroup(&self, parts: &[Node], lanes: u32, size: u32) -> Parts {
        let old = parts[0].lanes();
        if size <= old {
            let firsts = (0..lanes).step_by(size as usize);
            return firsts.map(|first| self.slice(parts[(first / old) as usize], first % old, size)).collect();
        }
        let join = |pair: &[Node]| {
            self.b.shuffle(pair[0], pair.get(1).copied().unwrap_or(pair[0].ty().zero()), (0..2 * old).map(Some))
        };
        self.regroup(&parts.chunks(2).map(join).collect::<Parts>(), lanes, size)
    }

    /// The parts of `value` with `size` lanes each.
    pub(super) fn split(&self, value: &Val, size: u32) -> Parts {
        self.regroup(&value.parts, value.lanes(), size)
    }

    /// A value from parts of any size.
    pub(super) fn assemble(&self, ty: Type, unit: u32, parts: &[Node]) -> Val {
        Val { ty, unit, parts: self.regroup(parts, ty.lanes.into(), self.lanes_per_part(ty, unit)) }
    }

    /// One lane as the parts hold it.
    pub(super) fn lane(&self, value: &Val, lane: u32) -> Node {
        let size = value.part_lanes();
        self.slice(value.parts[(lane / size) as usize], lane % size, 1)
    }
}

/// Combines items pairwise, in order, so that the depth is least. `combine` also gets the level.
pub fn tree<T: Clone>(items: impl IntoIterator<Item = T>, combine: impl Fn(&T, &T, u32) -> T) -> T {
    let mut items: Vec<T> = items.into_iter().collect();
    let mut level = 0;
    while items.len() > 1 {
        items =
            items.chunks(2).map(|pair| pair.get(1).map_or(pair[0].clone(), |b| combine(&pair[0], b, level))).collect();
        level += 1;
    }
    items.pop().expect("there is at least one item")
}
