//! Chooses how many work-items run together, and in what arrangement.

use serde::{Deserialize, Serialize};
use weft_ir::Module;
use weft_ir::launch::Facts;

use crate::Target;
use crate::abi::Footprint;
use crate::analysis::order::Order;
use crate::analysis::{Analysis, Mode, Seeds};
use crate::cost::{self, Estimate};
use crate::grid::Grid;
use crate::prepare::{self, environment, grid_strides, inner_loops};

/// One way to run a kernel. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// Neighbouring work-items in one vector: a power of two up to 64.
    pub lanes: u16,
    /// Vectors side by side, whose instructions are interleaved: a power of two.
    pub columns: u8,
    /// Rows of such vectors, which also share what is the same between them.
    pub rows: u8,
    /// The dimension that lanes follow.
    pub dim: u8,
    /// Whether to add a copy of the code for whole vectors away from all edges. Several columns or rows need it.
    /// With one lane, vectors hold the rounds of inner loops, or like operations on neighbouring elements.
    pub speculate: bool,
    /// Whether all work-items of a tile take each round of a grid-stride loop together.
    pub interchange: bool,
}

impl Plan {
    pub const ONE_LANE: Self = Self { lanes: 1, columns: 1, rows: 1, dim: 0, speculate: false, interchange: false };

    pub const fn new(lanes: u16, columns: u8, rows: u8) -> Self {
        Self { lanes, columns, rows, dim: 0, speculate: true, interchange: false }
    }
}

/// The instructions that the unmasked copy of a kernel may grow to. Code generation takes most of a build's time.
const MOST_INSTRUCTIONS: usize = 4000;
/// The same for a rival of up to four vectors, which only a kernel that stays in use gets.
const MOST_RIVAL_INSTRUCTIONS: usize = 10_000;
/// A plan with twice the vectors must save this much, since it takes longer to compile and suits fewer launches.
const DOUBLING_COST: f64 = 1.06;

/// The plans worth trying for an optimised kernel, the likeliest best first.
pub fn plans(module: &Module, facts: &Facts, target: &Target) -> Vec<Plan> {
    let mut module = module.clone();
    let usage = prepare::survey(&mut module, facts, target);
    let native = (target.register_bits / 32) as u16;
    let plain = Plan { speculate: false, ..Plan::new(native, 1, 1) };
    let dims = (0..3).filter(|&dim| !facts.flat[usize::from(dim)]);
    let rounds_as_lanes = Plan::new(1, 1, 1);
    if usage.spins || dims.clone().count() == 0 {
        return vec![rounds_as_lanes];
    }
    // Most of a checked kernel's time goes to requests, lane by lane, so more code would only take longer to compile.
    if usage.checked {
        let is_narrow = facts.local_size.is_some_and(|size| size[0] < 4);
        return vec![if is_narrow { Plan::ONE_LANE } else { plain }];
    }
    let own = module.functions[module.kernels[0].function].reachable_insts().count();
    if usage.sub_groups || own > 4 * MOST_INSTRUCTIONS {
        return vec![Plan { speculate: own < MOST_INSTRUCTIONS / 2, ..plain }];
    }

    let (mut kernel, units) = environment::units(&mut module, &usage, native.into(), false, &mut Footprint::default());
    kernel.canonicalise();
    let order = Order::new(&kernel.function);
    let judge = |plan: Plan| {
        let grid = Grid::new(plan, &usage, facts, target);
        let (layout, parts) = (grid.layout, usize::from(plan.columns * plan.rows));
        let room = if parts <= 4 { MOST_RIVAL_INSTRUCTIONS } else { MOST_INSTRUCTIONS };
        if layout.columns * layout.rows < parts || parts > 1 && own * parts > room {
            return None;
        }
        // In a group narrower than the layout, the unmasked copy would never run.
        let widest = |size: u64| if parts > 1 { size } else { size.next_power_of_two().max(2) };
        let [along, across] = [0, 1].map(|axis| grid.likely_extent(axis));
        if along.is_some_and(|size| layout.width() as u64 > widest(size))
            || across.is_some_and(|size| layout.rows as u64 > size)
        {
            return None;
        }
        let mode = if plan.speculate { Mode::Guessing { small_objects: facts.small_objects } } else { Mode::Lockstep };
        let params = grid.shapes(&kernel.inputs, layout);
        let seeds = Seeds { layout, params: &params, hints: &kernel.hints, coherent: None, pure: &usage.pure, mode };
        let analysis = Analysis::new(&kernel.function, &order, &seeds);
        let size = |callee| units[&callee].function.values.len();
        let estimate = cost::estimate(&kernel.function, &order, &analysis, target, &size);
        // A line that does not fill its last vector pays for all of it, and for the masks. So does one at an edge.
        let edge = if grid.grouped || analysis.guesses.is_empty() { 0 } else { layout.width() as u64 };
        let paid = |size: u64| size.next_multiple_of(layout.width() as u64) + edge.min(size) / 2;
        let idle = along.map_or(1.0, |size| paid(size) as f64 / size as f64);
        let vectors = parts as f64 * f64::from(plan.lanes.div_ceil(native));
        // Part of a register rarely wins by as much as the model thinks.
        let idle = idle * if (2..native).contains(&plan.lanes) { 1.2 } else { 1.0 };
        Some((plan, Estimate { cycles: estimate.cycles * idle * DOUBLING_COST.powf(vectors.log2()), ..estimate }))
    };
    let best = |plans: &mut dyn Iterator<Item = Plan>| {
        let mut judged: Vec<_> = plans.filter_map(judge).collect();
        judged.sort_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles));
        judged
    };

    let plain = Plan { speculate: own < MOST_INSTRUCTIONS / 2, ..plain };
    // Wider vectors pay only for narrow elements. For the rest, columns do the same with simpler code.
    let types = kernel
        .function
        .reachable_insts()
        .flat_map(|value| &kernel.function[value].args)
        .map(|&arg| kernel.function[arg].ty);
    let narrowest = types.filter(|ty| ty.bits() >= 8).map(|ty| ty.bits()).min().unwrap_or(32).min(32);
    let widths = || (1..=(target.register_bits / narrowest).ilog2()).rev().map(|bits| 1 << bits);
    let singles = best(&mut dims.flat_map(|dim| widths().map(move |lanes| Plan { lanes, dim, ..plain })));
    let dim = singles[0].0.dim;
    let arrangements = |single: Plan| {
        let all = [1, 2, 4].into_iter().flat_map(|columns| [1, 2, 4, 8, 16].map(|rows| (columns, rows)));
        all.filter(|(columns, rows)| columns * rows <= 16).map(move |(columns, rows)| Plan { columns, rows, ..single })
    };
    let along = |dim: u8| {
        let likely = singles.iter().filter(|(plan, _)| plan.dim == dim).take(2).map(|&(plan, _)| plan);
        let mut ranked = best(&mut likely.flat_map(arrangements));
        // The same work-items in narrower vectors would be the same code.
        ranked.retain(|(plan, _)| plan.lanes >= native || plan.columns == 1);
        ranked
    };
    let ranked = along(dim);

    let parts = |plan: &Plan| usize::from(plan.columns * plan.rows);
    let is_modest = |(plan, _): &&(Plan, Estimate)| parts(plan) == 1 || own * parts(plan) <= MOST_INSTRUCTIONS;
    let (first, estimate) = ranked.iter().find(is_modest).unwrap_or(&ranked[0]);
    let mut plans = vec![*first];
    let close = ranked
        .iter()
        .filter(|(plan, other)| plan != first && other.cycles < 1.35 * estimate.cycles)
        .map(|&(plan, _)| plan);
    // The model errs most on registers, so one rival is the best plan with fewer work-items.
    let items = |plan: &Plan| u32::from(plan.lanes) * u32::from(plan.columns * plan.rows);
    let (smaller, larger): (Vec<_>, Vec<_>) = close.partition(|plan| items(plan) < items(first));
    // It overrates spills where one long chain, as in a hash, leaves the processor idle.
    let doubled =
        ranked.iter().map(|(plan, _)| plan).find(|&&plan| parts(first) == 1 && plan == Plan { columns: 2, ..*first });
    plans.extend(smaller.first().into_iter().chain(larger.first().or(doubled.filter(|_| estimate.irregular < 0.3))));
    // It errs on the caches too, so another is a dimension that scatters its accesses less.
    let likeliest = &singles[0].1;
    let is_tidier = |(plan, other): &&(Plan, Estimate)| {
        plan.dim != dim && other.cycles < 5.0 * likeliest.cycles && other.irregular < likeliest.irregular
    };
    if let Some((across, _)) = singles.iter().find(is_tidier) {
        plans.insert(1, along(across.dim)[0].0);
    }
    if let Some((scalar, alone)) = judge(Plan { dim, ..Plan::ONE_LANE }) {
        let walks = !inner_loops::outline(&mut kernel.clone(), 0, target.register_bits, facts.small_objects).is_empty();
        let scalar = Plan { speculate: true, ..scalar };
        // A few work-items are better spread over threads than over lanes.
        if alone.cycles < estimate.cycles || facts.few_items && !usage.groups {
            plans.truncate(2);
            plans.insert(0, scalar);
        } else if estimate.irregular > 0.3 || walks && estimate.irregular > 0.0 {
            plans.insert(if plans.get(1).is_some_and(|plan| plan.dim != dim) { 2 } else { 1 }, scalar);
        }
    }
    if usage.takes_barriers() && (usage.groups || !facts.few_items) && grid_strides::has_any(&kernel) {
        plans.truncate(2);
        plans.insert(0, Plan { interchange: true, ..*first });
    }
    plans
}
