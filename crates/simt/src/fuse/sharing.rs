//! How each value differs between the work-items of one thread, and where they may go different ways.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::post_dominators::PostDominators;
use weft_ir::{BinaryOp, Block, CastOp, EntitySet, Flags, Function, Op, SecondaryMap, Space, Terminator, Type, Value};
use weft_opt::analysis::liveness::live_at;
use weft_opt::analysis::structure::homes;

use crate::alignment::Zeros;

/// What is added from one work-item to the next along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub by: i64,
    /// Without this, a 64-bit value steps only modulo 2^32, and a narrower one may wrap as a signed number.
    pub exact: bool,
}

const SAME: Option<Step> = Some(Step { by: 0, exact: true });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub steps: [Option<Step>; 2],
    /// It differs only through ids, and not through data, so neighbours mostly agree on how it compares.
    pub from_ids: bool,
}

impl Shape {
    const SHARED: Self = Self { steps: [SAME; 2], from_ids: true };

    pub fn is_shared_along(&self, axis: usize) -> bool {
        self.steps[axis] == SAME
    }

    pub fn is_shared(&self) -> bool {
        self.steps == [SAME; 2]
    }

    fn join(self, other: Self) -> Self {
        let step = |axis: usize| {
            let (a, b) = self.steps[axis].zip(other.steps[axis]).filter(|(a, b)| a.by == b.by)?;
            Some(Step { exact: a.exact && b.exact, ..a })
        };
        Self { steps: [step(0), step(1)], from_ids: self.from_ids && other.from_ids }
    }
}

/// The blocks between a branch at which work-items may part and the place where they all meet again.
pub struct Region {
    pub blocks: Vec<Block>,
    pub join: Block,
    /// The values from those blocks that are needed after the join, other than through its parameters.
    pub leaving: Vec<Value>,
}

pub struct Sharing<'a> {
    function: &'a Function,
    zeros: &'a Zeros,
    counts: [u32; 2],
    shapes: SecondaryMap<Value, Option<Shape>>,
    /// Values that different paths through a region have made, with the axes on which that spoils their steps.
    parted: SecondaryMap<Value, [bool; 2]>,
    /// By the block that ends in the branch.
    pub regions: FxHashMap<Block, Region>,
}

impl<'a> Sharing<'a> {
    /// `items` are the parameters that number the work-items. The function has a single end, or else there is no result.
    pub fn new(
        function: &'a Function,
        cfg: &Cfg,
        zeros: &'a Zeros,
        items: [Option<Value>; 2],
        counts: [u32; 2],
    ) -> Option<Self> {
        let (shapes, parted, regions) = Default::default();
        let mut sharing = Self { function, zeros, counts, shapes, parted, regions };
        for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_constant()) {
            sharing.shapes[value] =
                Some(if matches!(inst.op, Op::Slot(_)) { sharing.varying() } else { Shape::SHARED });
        }
        for &param in function.params() {
            let steps = items.map(|item| Some(Step { by: (item == Some(param)).into(), exact: true }));
            sharing.shapes[param] = Some(Shape { steps, from_ids: true });
        }
        let after = PostDominators::new(function, cfg);
        let joins: Vec<Block> = cfg.order().iter().filter_map(|&block| after.parent(block)).collect();
        let (live, homes) = (live_at(function, cfg, &joins), homes(function, cfg.order()));
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in cfg.order() {
                for &value in &function[block].insts {
                    again |= sharing.include(value, sharing.result(value));
                }
                for edge in function[block].terminator.edges() {
                    for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                        again |= sharing.include(param, sharing.of(arg));
                    }
                }
                let Terminator::Branch(condition, _) = function[block].terminator else { continue };
                let shape = sharing.of(condition);
                if shape.is_shared() {
                    continue;
                }
                let join = after.parent(block)?;
                let region = sharing.regions.entry(block).or_insert_with(|| {
                    let inside = between(function, block, join);
                    let is_made_inside = |&value: &Value| inside.contains(homes[value]);
                    let leaving = live[join].iter().copied().filter(is_made_inside).collect();
                    Region {
                        blocks: cfg.order().iter().copied().filter(|&it| inside.contains(it)).collect(),
                        join,
                        leaving,
                    }
                });
                for &param in &function[join].params {
                    let parted = [0, 1].map(|axis| sharing.parted[param][axis] || !shape.is_shared_along(axis));
                    again |= std::mem::replace(&mut sharing.parted[param], parted) != parted;
                }
                for &value in &region.leaving {
                    let parted = counts.map(|count| count > 1);
                    again |= std::mem::replace(&mut sharing.parted[value], parted) != parted;
                }
            }
        }
        Some(sharing)
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].expect("a definition comes before its uses")
    }

    fn varying(&self) -> Shape {
        Shape { steps: self.counts.map(|count| SAME.filter(|_| count == 1)), from_ids: false }
    }

    /// Lets `value` have this shape too, and says whether that is news.
    fn include(&mut self, value: Value, mut shape: Shape) -> bool {
        for axis in (0..2).filter(|&axis| self.parted[value][axis]) {
            (shape.steps[axis], shape.from_ids) = (None, false);
        }
        let joined = Some(self.shapes[value].map_or(shape, |old| old.join(shape)));
        std::mem::replace(&mut self.shapes[value], joined) != joined
    }

    fn result(&self, value: Value) -> Shape {
        let (function, inst) = (self.function, &self.function[value]);
        let shapes = || inst.args.iter().map(|&arg| self.of(arg));
        match inst.op {
            Op::Load(_) | Op::Store(_) if function[inst.args[0]].ty.space() == Some(Space::Private) => self.varying(),
            Op::Load(_) | Op::Store(_) | Op::Barrier(_) | Op::Prefetch => {
                let steps = [0, 1].map(|axis| SAME.filter(|_| shapes().all(|shape| shape.is_shared_along(axis))));
                Shape { steps, from_ids: steps == [SAME; 2] }
            }
            op if op.is_pure() => {
                let steps = [0, 1].map(|axis| self.step(value, axis));
                Shape { steps, from_ids: steps == [SAME; 2] || !inst.ty.is_float() && shapes().all(|it| it.from_ids) }
            }
            _ => self.varying(),
        }
    }

    fn step(&self, value: Value, axis: usize) -> Option<Step> {
        use BinaryOp::*;
        let (function, inst) = (self.function, &self.function[value]);
        if inst.args.iter().all(|&arg| self.of(arg).is_shared_along(axis)) {
            return SAME;
        }
        let of = |index: usize| self.of(inst.args[index]).steps[axis];
        let constant = inst.args.get(1).and_then(|&arg| Some(function[arg].ty.signed(function.as_const(arg)?)));
        let keeps = inst.ty.bits() == 64 || inst.flags.contains(Flags::NO_SIGNED_WRAP);
        let (by, exact) = match inst.op {
            Op::Binary(Add) | Op::PtrAdd => (of(0)?.by.wrapping_add(of(1)?.by), keeps && of(0)?.exact && of(1)?.exact),
            Op::Binary(Sub) => (of(0)?.by.wrapping_sub(of(1)?.by), keeps && of(0)?.exact && of(1)?.exact),
            Op::Binary(Mul) => (of(0)?.by.wrapping_mul(constant?), keeps && of(0)?.exact),
            Op::Binary(Shl) => (of(0)?.by << (constant? as u32 % inst.ty.bits()), keeps && of(0)?.exact),
            Op::Cast(CastOp::Trunc) => (of(0)?.by, keeps && of(0)?.exact),
            Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)) if function[inst.args[0]].ty == Type::I32 => {
                (of(0)?.by, op == CastOp::SExt && of(0)?.exact || self.span(inst.args[0], axis).is_some())
            }
            // Work-items that start on a multiple of their span have the same high bits.
            Op::Binary(op @ (And | LShr | AShr | UDiv | URem)) => {
                let (span, constant) = (self.span(inst.args[0], axis)?, constant?);
                let low = (1 << span) - 1;
                let by = match op {
                    And if constant & low == low => of(0)?.by,
                    LShr | AShr if constant as u32 % inst.ty.bits() >= span => 0,
                    And | UDiv if constant & low == 0 && constant != 0 => 0,
                    URem if constant & low == 0 && constant != 0 => of(0)?.by,
                    _ => return None,
                };
                (by, true)
            }
            _ => return None,
        };
        let narrowed = inst.ty.signed(by as u64);
        Some(Step { by: narrowed, exact: exact && narrowed == by || narrowed == 0 && inst.ty.bits() <= 32 })
    }

    /// How many low bits of `value` differ along an axis, if no carry can leave them.
    fn span(&self, value: Value, axis: usize) -> Option<u32> {
        let shape = self.of(value);
        let step = shape.steps[axis].filter(|step| step.exact || self.function[value].ty.bits() <= 32)?;
        let reach = u32::try_from(step.by).ok()?.checked_mul(self.counts[axis] - 1)?;
        let bits = u32::BITS - reach.leading_zeros();
        let aligned = bits <= self.zeros.of(value) && bits <= shape.steps[1 - axis]?.by.trailing_zeros();
        (aligned && bits < self.function[value].ty.bits().min(32) - 1).then_some(bits)
    }
}

/// The blocks that the edges of `branch` reach before `join`.
fn between(function: &Function, branch: Block, join: Block) -> EntitySet<Block> {
    let (mut inside, mut pending) = (EntitySet::new(), vec![branch]);
    while let Some(block) = pending.pop() {
        pending.extend(function[block].terminator.successors().filter(|&to| to != join && inside.insert(to)));
    }
    inside
}
