//! How the host launches a lowered kernel.

use serde::{Deserialize, Serialize};
use weft_ir::launch::NdRange;
use weft_ir::{KernelParam, ParamKind, Space, Type};

use crate::{MOST_THREADS, Traits, WARP};

/// A parameter of a lowered kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// The scalar, sampler or pointer argument with this number.
    Argument(usize),
    /// The value at this offset in a by-value argument, or in an image's descriptor.
    Piece(usize, u32, Type),
    /// Where a local argument starts in the block's memory, and how far it is from one group to the next, in units of 16 bytes.
    LocalStart(usize),
    LocalStride(usize),
    /// The address of the program's variables.
    Variables(Space),
    /// The address of the buffer that [`crate::printing`] describes.
    Printed,
    Offset(usize),
    GlobalSize(usize),
    EnqueuedLocalSize(usize),
    NumGroups(usize),
    WorkDim,
    /// The number of the grid's first block, among all those of the launch.
    FirstBlock(usize),
    /// Which of a thread's work-items runs. No lowered kernel has it.
    Item(usize),
}

impl Input {
    /// The low bits that are known to be zero.
    pub(crate) fn zeros(&self, traits: &Traits, params: &[KernelParam]) -> u32 {
        match *self {
            Self::Argument(index) => match params[index].kind {
                ParamKind::Pointer(space) if traits.aligned || space == Space::Local => 4,
                _ => 0,
            },
            Self::Piece(index, _, ty)
                if traits.aligned && ty.is_ptr() && matches!(params[index].kind, ParamKind::Image(..)) =>
            {
                4
            }
            Self::Variables(_) => 4,
            Self::GlobalSize(dim) => traits.whole[dim].into(),
            Self::Item(_) => u64::BITS,
            _ => 0,
        }
    }
}

/// How blocks cover a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// Each block runs `groups` whole groups.
    Groups { items: [u32; 2], groups: u32 },
    /// Groups are ignored.
    Tiles { items: [u32; 2], threads: Option<[u32; 2]> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub inputs: Vec<Input>,
    /// The bytes of a block's local variables. Local arguments come after them.
    pub local_bytes: u64,
    pub(crate) shape: Shape,
}

/// One launch of a lowered kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    first: [u64; 3],
}

const MOST_BLOCKS: [u64; 3] = [i32::MAX as u64, 65535, 65535];
/// The size of a block, where that is ours to choose.
pub const FREE_THREADS: u32 = 256;

/// A block for a launch of so many threads that needs no groups.
pub(crate) fn block_for(threads: [u64; 3]) -> [u32; 3] {
    /// Small launches get small blocks, so that they reach every multiprocessor of a large card.
    const WANTED_BLOCKS: u64 = 256;
    let all = threads.into_iter().fold(1, u64::saturating_mul);
    let size = 1 << (all / WANTED_BLOCKS).clamp(WARP.into(), FREE_THREADS.into()).ilog2();
    let [x, y, z] = threads.map(|count| count.min(size.into()).next_power_of_two() as u32);
    let height = y.min(size / x.min(WARP));
    let width = x.min(size / height);
    [width, height, z.min(size / width / height).min(MOST_THREADS[2])]
}

impl Interface {
    /// The most threads that a block of `grids` can have, if launches have groups of this size.
    pub fn most_threads(&self, group: Option<[u32; 3]>) -> u32 {
        match self.shape {
            Shape::Tiles { threads, .. } => threads.map_or(FREE_THREADS, |[width, height]| width * height),
            Shape::Groups { items, groups } => {
                group.map_or(MOST_THREADS[0], |[x, y, z]| x / items[0] * (y / items[1]) * z * groups)
            }
        }
    }

    /// The launches that together run `range`. It takes several if the last groups are smaller, or a grid too large.
    pub fn grids(&self, range: &NdRange) -> impl Iterator<Item = Grid> + use<> {
        let per_thread = |items: [u32; 2], dim: usize| u64::from(items.get(dim).copied().unwrap_or(1));
        // For each dimension: how many blocks are alike and their threads, then the threads of a smaller last one.
        let runs = match self.shape {
            Shape::Tiles { items, threads } => {
                let needed = [0, 1, 2].map(|dim| range.global[dim].div_ceil(per_thread(items, dim)));
                let block = threads.map_or_else(|| block_for(needed), |[width, height]| [width, height, 1]);
                [0, 1, 2].map(|dim| ((needed[dim].div_ceil(block[dim].into()), block[dim]), 0))
            }
            Shape::Groups { items, groups } => [0, 1, 2].map(|dim| {
                let (whole, rest) = (range.global[dim] / range.local[dim], range.global[dim] % range.local[dim]);
                let threads = (range.local[dim] / per_thread(items, dim)) as u32 * if dim == 2 { groups } else { 1 };
                ((whole.div_ceil(if dim == 0 { groups.into() } else { 1 }), threads), rest as u32)
            }),
        };
        let counts = [0, 1, 2].map(|dim| {
            let (whole, rest) = runs[dim];
            whole.0.div_ceil(MOST_BLOCKS[dim]) + u64::from(rest > 0)
        });
        (0..counts.into_iter().fold(1, u64::saturating_mul)).map(move |mut index| {
            let mut grid = Grid { first: [0; 3], blocks: [1; 3], threads: [1; 3] };
            for (dim, &((blocks, threads), rest)) in runs.iter().enumerate() {
                let first = blocks.min(index % counts[dim] * MOST_BLOCKS[dim]);
                (grid.first[dim], index) = (first, index / counts[dim]);
                grid.blocks[dim] = (blocks - first).clamp(1, MOST_BLOCKS[dim]) as u32;
                grid.threads[dim] = if first < blocks { threads } else { rest };
            }
            grid
        })
    }

    /// Where each local argument starts in a block's memory, and where it ends. `size` gives those of the arguments.
    fn local_arguments(&self, size: impl Fn(usize) -> u64) -> impl Iterator<Item = (usize, u64, u64)> {
        let groups = if let Shape::Groups { groups, .. } = self.shape { groups.into() } else { 1 };
        let mut end = self.local_bytes;
        self.inputs.iter().filter_map(move |&input| {
            let Input::LocalStart(index) = input else { return None };
            let stride = size(index).next_multiple_of(16);
            // A type's alignment divides its size.
            let start = end.next_multiple_of(1 << stride.trailing_zeros().min(7));
            end = start + stride * groups;
            Some((index, start, end))
        })
    }

    /// The local memory that a block needs, where `size` gives that of each local argument.
    pub fn block_bytes(&self, size: impl Fn(usize) -> u64) -> u64 {
        self.local_arguments(size).last().map_or(self.local_bytes, |(.., end)| end)
    }

    /// The bits of each input. `argument` gives those of a piece, of the two addresses, and of an argument, which for
    /// local memory are its size.
    pub fn words(&self, range: &NdRange, grid: &Grid, argument: impl Fn(Input) -> u64) -> impl Iterator<Item = u64> {
        self.inputs.iter().map(move |&input| match input {
            Input::LocalStart(index) => {
                let mut places = self.local_arguments(|index| argument(Input::Argument(index)));
                places.find(|place| place.0 == index).map_or(0, |(_, start, _)| start / 16)
            }
            Input::LocalStride(index) => argument(Input::Argument(index)).div_ceil(16),
            Input::Offset(dim) => range.offset[dim],
            Input::GlobalSize(dim) => range.global[dim],
            Input::EnqueuedLocalSize(dim) => range.local[dim],
            Input::NumGroups(dim) => range.groups()[dim],
            Input::WorkDim => range.dims.into(),
            Input::FirstBlock(dim) => grid.first[dim],
            _ => argument(input),
        })
    }
}
