//! The ways to spread work-items over threads and blocks, and which of them are worth trying.

use serde::{Deserialize, Serialize};
use weft_ir::launch::{Facts, NdRange};
use weft_ir::{Module, Op, Space};
use weft_opt::analysis::structure::{Structure, size};

use crate::interface::block_for;
use crate::{MOST_THREADS, Usage, WARP};

/// What is known about every launch that will use one compiled form of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Traits {
    pub facts: Facts,
    /// Every pointer argument is a multiple of 16.
    pub aligned: bool,
    /// Each dimension's global size is a multiple of two to this power.
    pub whole: [u8; 3],
}

/// One way to run a kernel. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// The work-items of one thread along dimensions 0 and 1: powers of two.
    pub items: [u32; 2],
    /// Along the last dimension that has several, they lie as far apart as there are threads, and not side by side.
    pub apart: bool,
    /// The threads of a block along dimensions 0 and 1, if the kernel needs no groups. Otherwise each launch decides.
    pub threads: Option<[u32; 2]>,
    /// The groups of one block, if the kernel needs groups.
    pub groups: u32,
    /// The size of a block's own copy of each buffer that the kernel only updates with atomics, or 0 for none.
    pub table_bytes: u32,
    /// Small private arrays with variable indices stay in memory, where otherwise they may become chains of selects.
    pub keeps_arrays: bool,
    /// Whether to spend time on more than the plain form.
    pub tuned: bool,
}

impl Plan {
    /// A thread for each work-item, and a block for each group.
    pub const PLAIN: Self = Self {
        items: [1, 1],
        apart: false,
        threads: None,
        groups: 1,
        table_bytes: 0,
        keeps_arrays: false,
        tuned: false,
    };

    pub fn items_per_thread(&self) -> u32 {
        self.items[0] * self.items[1]
    }
}

/// The instructions that a thread's work-items may have together. The driver's compile time grows with them.
const MOST_INSTRUCTIONS: usize = 5000;
/// With fewer threads than this, a large card idles.
const FEWEST_THREADS: u64 = 16 << 10;
/// The local memory that a block of several groups may have, so that several such blocks run side by side.
const MOST_PACKED_BYTES: u64 = 24 << 10;
/// Of those with several work-items in a thread.
const MOST_PLANS: usize = 7;

/// What decides how much a kernel gains from several work-items in a thread.
struct Profile {
    size: usize,
    has_loops: bool,
    /// A loop loads, so rows and columns may share what it loads.
    loads_in_loop: bool,
    /// The bytes of the narrowest access to memory that is not private.
    narrowest: u32,
    atomics: bool,
}

impl Profile {
    fn of(module: &Module) -> Self {
        let function = &module.functions[module.kernels[0].function];
        let Structure { cfg, loops, .. } = Structure::new(function);
        let mut profile = Self {
            size: size(function, cfg.order()),
            has_loops: !loops.all.is_empty(),
            loads_in_loop: false,
            narrowest: 16,
            atomics: false,
        };
        for &block in cfg.order() {
            for inst in function[block].insts.iter().map(|&value| &function[value]) {
                profile.atomics |= matches!(inst.op, Op::Atomic(..));
                if matches!(inst.op, Op::Load(_) | Op::Store(_))
                    && function[inst.args[0]].ty.space() != Some(Space::Private)
                {
                    let ty = inst.args.get(1).map_or(inst.ty, |&stored| function[stored].ty);
                    profile.narrowest = profile.narrowest.min(ty.bytes());
                    profile.loads_in_loop |= !inst.ty.is_void() && loops.depth(block) > 0;
                }
            }
        }
        profile
    }

    /// Numbers of work-items, each with whether they lie apart, for a launch with one dimension or with more.
    fn arrangements(&self, is_line: bool) -> Vec<([u32; 2], bool)> {
        let wide = (16 / self.narrowest).max(4);
        let mut all = match (is_line, self.loads_in_loop) {
            (true, false) => vec![([wide, 1], false), ([4, 1], true), ([8, 1], false), ([2, 1], false), ([2, 1], true)],
            (true, true) => vec![([4, 1], true), ([2, 1], true), ([wide, 1], false), ([4, 1], false), ([8, 1], true)],
            (false, false) => {
                vec![([4, 4], false), ([wide, 2], false), ([wide, 1], false), ([1, 4], false), ([2, 2], false)]
            }
            (false, true) => {
                vec![
                    ([4, 4], false),
                    ([4, 8], false),
                    ([8, 8], false),
                    ([2, 2], false),
                    ([4, 2], false),
                    ([1, 4], false),
                ]
            }
        };
        if self.atomics && is_line {
            all.insert(0, ([16, 1], false));
        }
        all.push(([1, 1], false));
        all
    }
}

/// Plans whose blocks are large enough to pay for their copies of small histograms.
fn with_tables(module: &Module, range: &NdRange, sizes: &[u64]) -> Vec<Plan> {
    /// For all of a block's copies. A card that has less passes over the plan.
    const MOST_BYTES: u64 = 96 << 10;
    let tables = crate::counters::tables::candidates(module);
    let largest = tables.iter().map(|&index| sizes[index]).max();
    let Some(bytes) = largest.filter(|&bytes| bytes <= MOST_BYTES / tables.len() as u64) else { return Vec::new() };
    let shapes = match range.global[1] {
        1 => [([16, 1], [512, 1]), ([4, 1], [256, 1]), ([1, 1], [1024, 1])],
        _ => [([4, 4], [32, 16]), ([4, 1], [32, 8]), ([1, 1], [32, 32])],
    };
    let table_bytes = bytes.next_multiple_of(4) as u32;
    let plan = |(items, threads)| Plan { items, threads: Some(threads), table_bytes, tuned: true, ..Plan::PLAIN };
    let size = Profile::of(module).size;
    let fits = |plan: &Plan| size * plan.items_per_thread() as usize <= MOST_INSTRUCTIONS;
    shapes.into_iter().map(plan).filter(fits).collect()
}

/// A warp takes every path of its threads in turn, and a block holds its place until its slowest warp has ended. So loops
/// whose lengths differ gain from small blocks, and from part-filled warps while the card has more warps than it needs.
fn in_small_blocks(items: u64) -> impl Iterator<Item = Plan> {
    /// About so many blocks run at once on a large card.
    const BLOCKS: u64 = 4096;
    let fewest = items.div_ceil(BLOCKS).next_power_of_two().min(2 * u64::from(WARP)) as u32;
    let widths = [fewest].into_iter().chain((4 * fewest < WARP).then_some(4 * fewest));
    widths.map(|width| Plan { threads: Some([width, 1]), keeps_arrays: true, tuned: true, ..Plan::PLAIN })
}

/// The tuned plans worth trying for an optimised kernel and launches like `range`, the likeliest best first.
///
/// A group has `local_bytes` of local memory, and the objects of the arguments have `sizes`.
pub fn plans(module: &Module, traits: &Traits, range: &NdRange, local_bytes: u64, sizes: &[u64]) -> Vec<Plan> {
    let (usage, profile) = (Usage::of(module), Profile::of(module));
    let single = Plan { tuned: true, ..Plan::PLAIN };
    let group = traits.facts.local_size;
    if usage.needs_threads() || group.is_none() && (usage.needs_groups() || usage.group_ids) {
        return vec![single];
    }
    let group = group.filter(|_| usage.needs_groups());
    let extent = group.map_or(range.global, |group| group.map(u64::from));
    let mut arrangements = profile.arrangements(extent[1] == 1);
    if let Some([width, 1, 1]) = group {
        // In one warp, a group needs no barriers.
        arrangements.splice(0..0, [true, false].map(|apart| ([(width / WARP).clamp(1, 16), 1], apart)));
    }
    if group.is_some() && extent[1] > 1 && profile.loads_in_loop {
        // Neighbouring threads then reach neighbouring rows of a tile, which lie in different banks.
        arrangements.splice(0..0, [([4, 4], true), ([4, 8], true)]);
    }
    let all_items: u64 = range.global.iter().product();
    let mut plans = if usage.takes_tables() { with_tables(module, range, sizes) } else { Vec::new() };
    for (items, apart) in arrangements {
        let count = items[0] * items[1];
        let mut plan = Plan { items, apart: apart && count > 1, ..single };
        let fits = |dim: usize| {
            let items = u64::from(items[dim]);
            items.is_power_of_two()
                && if group.is_some() { extent[dim].is_multiple_of(items) } else { extent[dim] >= items }
        };
        let pays = profile.size * count as usize <= MOST_INSTRUCTIONS && all_items / u64::from(count) >= FEWEST_THREADS;
        if !(fits(0) && fits(1) && (pays || count == 1)) {
            continue;
        }
        let mut variations = Vec::new();
        if let Some([width, height, depth]) = group {
            let threads = width * height * depth / count;
            let most =
                (128 / threads).min(MOST_THREADS[2] / depth).min((MOST_PACKED_BYTES / local_bytes.max(1)) as u32);
            plan.groups = 1 << most.max(1).ilog2();
        } else {
            let threads = [0, 1, 2].map(|dim| range.global[dim].div_ceil(items.get(dim).map_or(1, |&n| n.into())));
            let [width, height, _] = block_for(threads);
            plan.threads = Some([width, height]);
            // A squarer block suits transposed accesses, and shares more of both operands of a product.
            if width == WARP && items[1] >= 4 && items[0] >= 4 {
                variations.push(Plan { threads: Some([if profile.loads_in_loop { 16 } else { 8 }, 16]), ..plan });
            }
            // Work-items that lie close together take the same branches, and read the same lines of a picture.
            if width == WARP && count == 1 && extent[1] > 1 {
                variations.push(Plan { threads: Some([8, 16]), ..plan });
            }
        }
        for plan in variations.into_iter().chain([plan]).take(if count > 16 { 1 } else { 2 }) {
            if !plans.contains(&plan) {
                plans.push(plan);
            }
        }
    }
    if profile.has_loops && group.is_none() {
        plans.extend(in_small_blocks(all_items).filter(|plan| !plans.contains(plan)).collect::<Vec<_>>());
    }
    // Those with one work-item always work.
    let mut room = MOST_PLANS;
    plans.retain(|plan| plan.items_per_thread() == 1 || room.checked_sub(1).map(|left| room = left).is_some());
    plans
}
