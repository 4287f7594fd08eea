//! How the device calls a lowered kernel.
//!
//! The entry is `extern "C" fn(&Launch, &Worker, first: u64, end: u64)`. It runs the tiles from `first` up to a greater
//! `end`, numbered with dimension 0 changing fastest. A tile is a work-group, unless the kernel cannot tell.

use serde::{Deserialize, Serialize};
use weft_ir::launch::NdRange;

/// The name of the entry function.
pub const ENTRY: &str = "weft_run";

/// Bytes that must be readable and writable on both sides of a worker's local and private memory.
///
/// Only one thread uses that memory, so partly masked accesses to it are done whole.
pub const PADDING: usize = 4096;

/// The alignment of a worker's local and private memory.
pub const ALIGN: u64 = 128;

/// What all workers of a launch share.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// The address of one word for each parameter: a scalar's bits, or a pointer. A local pointer is an offset into
    /// the memory that follows [`Footprint::local`].
    pub args: u64,
    /// The address of one word for each of the kernel module's variables. It holds the address of each that is not
    /// local, apart from constants without relocations, which the code carries itself.
    pub variables: u64,
    pub dims: u64,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub tile: [u64; 3],
    pub tiles: [u64; 3],
}

impl Launch {
    /// Splits `range` as suits a kernel with this footprint and so many `workers`.
    ///
    /// Every more optimised form of the same kernel can run the result too.
    pub fn new(range: &NdRange, footprint: &Footprint, workers: usize, args: u64, variables: u64) -> Self {
        let tile = footprint.tiling.map_or(range.local, |tiling| tiling.fit(range.global, workers as u64));
        let tiles = [0, 1, 2].map(|dim| range.global[dim].div_ceil(tile[dim]));
        Self { args, variables, dims: range.dims.into(), offset: range.offset, global: range.global, tile, tiles }
    }

    pub fn tile_count(&self) -> u64 {
        self.tiles.iter().product()
    }
}

/// What belongs to one thread. Each [`weft_ir::Op::Service`] but a check gets this struct's address as a new first operand.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Worker {
    pub local: u64,
    pub local_bytes: u64,
    pub private: u64,
    pub private_bytes: u64,
    /// For the device's own use in services.
    pub context: u64,
}

/// What a lowered kernel needs from the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// The bytes of the kernel's own local variables, a multiple of [`ALIGN`].
    pub local: u64,
    /// Bytes of private memory, whatever the group size.
    pub private: u64,
    /// More bytes of private memory for each work-item of a group.
    pub private_per_item: u64,
    /// Each call ends by adding tables of private counters to shared ones, so calls should be long.
    pub has_tallies: bool,
    /// Present if the kernel cannot tell how its work-items are grouped.
    pub tiling: Option<Tiling>,
}

impl Footprint {
    /// Adds `bytes` to the private memory that does not grow with the group, and gives their offset.
    pub(crate) fn reserve(&mut self, bytes: u64) -> u64 {
        let start = self.private;
        self.private = (start + bytes).next_multiple_of(ALIGN);
        start
    }

    /// The least [`Worker::private_bytes`] for a launch.
    pub fn private_bytes(&self, launch: &Launch) -> u64 {
        self.bytes_for(launch.tile.iter().product())
    }

    pub(crate) fn bytes_for(&self, items: u64) -> u64 {
        self.private_per_item.saturating_mul(items.next_multiple_of(ITEM_ROUNDING)).saturating_add(self.private)
    }
}

/// Per-item arrays have room for a multiple of this many work-items, so that each starts on a cache line.
pub(crate) const ITEM_ROUNDING: u64 = 16;

/// The tiles that a kernel without groups runs best in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tiling {
    /// The work-items that run at once. A tile is a multiple of this, unless it spans the whole dimension.
    pub step: [u64; 3],
    /// The tile for a large launch.
    pub largest: [u64; 3],
}

impl Tiling {
    /// The largest tile that still leaves each worker enough of them to even out the load.
    fn fit(&self, global: [u64; 3], workers: u64) -> [u64; 3] {
        const TILES_PER_WORKER: u64 = 8;
        let mut tile = [0, 1, 2].map(|dim| self.largest[dim].min(global[dim]).max(1));
        while (0..3).map(|dim| global[dim].div_ceil(tile[dim])).product::<u64>() < workers * TILES_PER_WORKER {
            let Some(dim) = (0..3).rev().find(|&dim| tile[dim] > self.step[dim]) else { break };
            tile[dim] = (tile[dim] / 2).next_multiple_of(self.step[dim]);
        }
        tile
    }
}
