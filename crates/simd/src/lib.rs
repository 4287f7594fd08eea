//! From the function of one work-item to that of many work-groups, across vector lanes.
//!
//! 1. [`prepare`] rewrites the scalar code until it depends on the work-item only through parameters, and splits the
//!    kernel into the regions between its barriers.
//! 2. [`analysis`] finds how each value differs between work-items, and a route that serves diverging ones together.
//! 3. [`emit`] writes each region out for several work-items at once, inside the loops of [`entry`].

#![forbid(unsafe_code)]

pub mod abi;
mod analysis;
mod cost;
mod emit;
mod entry;
mod grid;
mod packs;
mod plan;
mod prepare;
mod report;
mod tallies;
mod target;

pub use plan::{Plan, plans};
pub use report::report;
pub use target::Target;
use weft_ir::launch::Facts;
use weft_ir::{EntitySet, FuncId, Module, Space};

use abi::Footprint;
use analysis::order::Order;
use analysis::shape::{Layout, Shape};
use analysis::{Analysis, Mode, Seeds};
use grid::Grid;
use prepare::regions::{self, Region, Regions, Survey};
use prepare::{Cell, Input, Unit, deferred_atomics, environment, grid_strides, inner_loops};
use report::Observed;

pub struct Lowered {
    /// Exports [`abi::ENTRY`], and has nothing left that refers to a work-item.
    pub module: Module,
    pub footprint: Footprint,
}

/// Lowers the one kernel of a specialised module, in which only the kernel's own function has barriers.
///
/// A kernel that cannot run under `plan` gets the nearest one that it can.
pub fn lower(module: Module, facts: &Facts, target: &Target, plan: Plan) -> Lowered {
    lower_observed(module, facts, target, plan, None)
}

fn lower_observed(
    mut module: Module,
    facts: &Facts,
    target: &Target,
    plan: Plan,
    mut observed: Option<&mut Observed>,
) -> Lowered {
    let usage = prepare::survey(&mut module, facts, target);
    let grid = Grid::new(plan, &usage, facts, target);
    observed.iter_mut().for_each(|observed| observed.arrange(&grid));
    let mut footprint = Footprint { tiling: (!usage.groups).then(|| grid.tiling()), ..Footprint::default() };
    let functions = module.functions.len();
    let (mut kernel, mut units) =
        environment::units(&mut module, &usage, grid.layout.items(), grid.flattened, &mut footprint);
    let deferred = if usage.ordered { Vec::new() } else { deferred_atomics::defer(&mut kernel, &mut footprint) };
    if plan.interchange && usage.takes_barriers() {
        grid_strides::interchange(&mut kernel);
    } else if grid.layout.lanes == 1 && plan.speculate {
        units.extend(inner_loops::outline(&mut kernel, functions, target.register_bits, facts.small_objects));
    }
    if grid.layout.lanes == 1 && !usage.barriers && !plan.interchange {
        weft_opt::widen_counters(&mut kernel.function);
    }
    if grid.layout.lanes == 1 {
        weft_opt::join_bounds(&mut kernel.function);
    }
    let regions = split(kernel, &grid, &usage.pure, deferred.len(), &mut footprint);

    let most_items = (0..3).map(|dim| grid.size(dim)).product::<Option<u64>>().unwrap_or(u16::MAX.into());
    let small_private = footprint.bytes_for(most_items) < Facts::SMALL_OBJECTS;
    let callees = emit::calls::Callees::new(units, usage.pure);
    let mut context = emit::Context {
        target,
        globals: &module.globals,
        small_objects: facts.small_objects && small_private,
        callees,
        observed,
    };
    let fast_copy = grid.layout.lanes > 1 && (plan.speculate || grid.layout != Layout::vector(grid.layout.lanes));
    let kernel =
        entry::Kernel { regions: &regions, deferred: &deferred, grid: &grid, footprint: &footprint, fast_copy };
    let mut entry = entry::function(&kernel, &mut context);
    if grid.layout.lanes == 1 && plan.speculate && packs::pack(&mut entry) {
        weft_opt::clean_up(&mut entry);
    }
    let functions = [entry].into_iter().chain(emit::calls::functions(&mut context)).collect();

    // Ids stay as they are, so the variables that the code no longer names shrink to nothing.
    for global in module.globals.values_mut().filter(|global| !global.is_embeddable()) {
        (global.space, global.size, global.data, global.relocations) = (Space::Constant, 0, Vec::new(), Vec::new());
    }
    Lowered { module: Module { functions, kernels: Vec::new(), ..module }, footprint }
}

fn split(mut kernel: Unit, grid: &Grid, pure: &EntitySet<FuncId>, cells: usize, footprint: &mut Footprint) -> Regions {
    let barriers = regions::split_at_barriers(&mut kernel.function);
    kernel.canonicalise();
    if barriers.is_empty() {
        let only = Region { unit: kernel, successors: vec![regions::DONE] };
        return Regions { all: vec![only], next: Cell { id: cells, ty: weft_ir::Type::I32 } };
    }
    let order = Order::new(&kernel.function);
    let analyse = |layout, params: &[Shape], mode| {
        Analysis::new(
            &kernel.function,
            &order,
            &Seeds { layout, params, hints: &kernel.hints, coherent: None, pure, mode },
        )
    };
    let any_two = Layout::vector(2);
    let across_group = |input: &Input| match *input {
        Input::LocalId(dim) | Input::GlobalId(dim) if grid.size(dim) == Some(1) => Shape::UNIFORM,
        Input::LocalId(_) | Input::GlobalId(_) | Input::Item | Input::Lane => any_two.varying(),
        _ => Shape::UNIFORM,
    };
    let group = analyse(any_two, &kernel.inputs.iter().map(across_group).collect::<Vec<_>>(), Mode::Group);
    let together = analyse(grid.layout, &grid.shapes(&kernel.inputs, grid.layout), Mode::Lockstep);
    regions::split(&kernel, &barriers, &Survey { order: &order, group: &group, together: &together }, cells, footprint)
}
