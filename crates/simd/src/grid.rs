//! How the work-items of a tile are dealt out to lanes and rows.

use weft_ir::launch::Facts;

use crate::abi::Tiling;
use crate::analysis::shape::{Layout, Shape};
use crate::prepare::Input;
use crate::prepare::usage::Usage;
use crate::{Plan, Target};

pub struct Grid<'a> {
    pub facts: &'a Facts,
    pub layout: Layout,
    /// The dimension along lanes, that along rows, and the other.
    pub dims: [usize; 3],
    /// Tiles are the work-groups.
    pub grouped: bool,
    /// Lanes follow the linear local id, across all dimensions.
    pub flattened: bool,
}

/// The private memory that the work-items which run together may take. A wide plan must not fail where one lane would run.
const MOST_PRIVATE: u64 = 256 << 20;

impl<'a> Grid<'a> {
    /// The arrangement nearest to `plan` that the kernel can run in.
    pub fn new(plan: Plan, usage: &Usage, facts: &'a Facts, target: &Target) -> Self {
        let first = if usage.sub_groups { 0 } else { plan.dim.into() };
        let mut dims = [first, usize::from(first == 0), if first == 2 { 1 } else { 2 }];
        if facts.flat[dims[1]] {
            dims.swap(1, 2);
        }
        let layout = Layout { lanes: plan.lanes, columns: plan.columns.into(), rows: plan.rows.into() };
        let mut grid = Self { facts, layout, dims, grouped: usage.groups, flattened: false };
        if usage.sub_groups {
            grid.layout = Layout::vector(target.machine.sub_group_size as u16);
            grid.flattened = !grid.divides(grid.layout) && (grid.extent(1), grid.extent(2)) != (Some(1), Some(1));
        } else if usage.spins || plan.lanes == 1 || usage.private_bytes > MOST_PRIVATE / layout.items() as u64 {
            grid.layout = Layout::vector(1);
        } else {
            let most = |axis, step: u64| grid.extent(axis).map_or(usize::MAX, |size| 1 << (size / step).max(1).ilog2());
            (grid.layout.columns, grid.layout.rows) =
                (layout.columns.min(most(0, plan.lanes.into())), layout.rows.min(most(1, 1)));
        }
        grid
    }

    /// The tiles to ask for if they need not be the groups.
    pub fn tiling(&self) -> Tiling {
        const ITEMS: u64 = 1 << 14;
        let mut tiling = Tiling { step: [1; 3], largest: [1; 3] };
        let [along, across, _] = self.dims;
        (tiling.step[along], tiling.step[across]) = (self.layout.width() as u64, self.layout.rows as u64);
        tiling.largest[across] = if self.facts.flat[across] { 1 } else { tiling.step[across].max(16) };
        tiling.largest[along] = ITEMS / tiling.largest[across];
        tiling
    }

    pub fn axis_of(&self, dim: usize) -> usize {
        self.dims.iter().position(|&known| known == dim).expect("each dimension has an axis")
    }

    /// The size of every tile along `dim`, if it is known.
    pub fn size(&self, dim: usize) -> Option<u64> {
        match self.facts.local_size {
            _ if self.facts.flat[dim] => Some(1),
            Some(sizes) if self.grouped => Some(sizes[dim].into()),
            _ => None,
        }
    }

    /// The size of every tile along an axis, if it is known.
    pub fn extent(&self, axis: usize) -> Option<u64> {
        match (self.flattened, axis) {
            (false, _) => self.size(self.dims[axis]),
            (true, 0) => (0..3).map(|dim| self.size(dim)).product(),
            (true, _) => Some(1),
        }
    }

    /// The work-items that there are likely to be in a line along an axis, without a break between groups.
    pub fn likely_extent(&self, axis: usize) -> Option<u64> {
        let likely = u64::from(self.facts.likely_size[self.dims[axis]]);
        self.extent(axis).or((likely > 0 && !self.flattened).then_some(likely))
    }

    /// Whether every tile is made of whole layouts.
    pub fn divides(&self, layout: Layout) -> bool {
        let whole =
            |axis, step: usize| step == 1 || self.extent(axis).is_some_and(|size| size.is_multiple_of(step as u64));
        whole(0, layout.width()) && whole(1, layout.rows)
    }

    pub fn shapes(&self, inputs: &[Input], layout: Layout) -> Vec<Shape> {
        inputs.iter().map(|&input| self.shape(input, layout)).collect()
    }

    fn shape(&self, input: Input, layout: Layout) -> Shape {
        let zeros_of = |size: Option<u64>| size.map_or(0, |size| size.trailing_zeros() as u8);
        let aligned = layout.width().ilog2() as u8;
        let local_id = |dim| {
            let axis = self.axis_of(dim);
            let shape = layout.shape(Some((axis == 0).into()), Some((axis == 1).into()));
            Shape { zeros: if axis == 0 { aligned } else { 0 }, small: true, ..shape }
        };
        match input {
            Input::LocalId(dim) => local_id(dim),
            Input::GlobalId(dim) => {
                let origin = match self.size(dim) {
                    // Without groups, vectors start at round global ids, wherever the tile does.
                    _ if !self.grouped => aligned,
                    size if self.facts.zero_offset => zeros_of(size),
                    _ => 0,
                };
                Shape {
                    zeros: local_id(dim).zeros.min(origin),
                    small: self.facts.small_ids,
                    moves: true,
                    ..local_id(dim)
                }
            }
            Input::GroupId(_) => Shape { small: self.facts.small_ids, moves: true, ..Shape::UNIFORM },
            Input::Item => {
                let one_row = self.extent(1) == Some(1) && self.extent(2) == Some(1);
                let zeros = if one_row { aligned } else { aligned.min(zeros_of(self.extent(0))) };
                let (zeros, small) = if self.grouped { (zeros, true) } else { (0, false) };
                Shape { zeros, small, ..layout.shape(Some(1), self.extent(0).map(|size| size as i64)) }
            }
            Input::Lane => Shape { zeros: aligned, small: true, ..layout.shape(Some(1), Some(layout.width() as i64)) },
            _ => Shape::UNIFORM,
        }
    }
}
