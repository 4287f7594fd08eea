//! From a kernel to one for a GPU's threads.
//!
//! The result is a kernel again, whose work-items are threads and whose groups are blocks, so the interpreter runs it
//! too. A [`Plan`] says how many of the program's work-items each thread runs, and how threads form blocks.
//!
//! 1. [`environment`] replaces all that the code asks of its launch by parameters, and [`mapping`] derives its ids.
//! 2. [`fuse`] makes one thread run several work-items, which then share their control flow, arithmetic and loads.
//! 3. [`counters`] combines atomics, and [`wide`] joins neighbouring accesses.
//! 4. [`local`] lays out local memory. The [`Interface`] tells the host how to launch the result.

#![forbid(unsafe_code)]

mod alignment;
mod counters;
mod environment;
mod fuse;
mod interface;
mod invariant;
mod local;
mod mapping;
mod narrowing;
mod packed;
mod plan;
pub mod printing;
mod report;
mod subnormals;
mod usage;
mod wide;

use counters::{tables, tallies};
pub use interface::{FREE_THREADS, Grid, Input, Interface};
pub use plan::{Plan, Traits, plans};
pub use report::remarks;
pub use usage::Usage;
use weft_ir::launch::{Facts, Machine};
use weft_ir::{GlobalId, KernelParam, Module, ParamKind, SecondaryMap};
use weft_opt::Walks;

/// The threads of a warp.
pub const WARP: u32 = 32;
/// The most threads in a block, and along each of its dimensions.
pub const MOST_THREADS: [u32; 3] = [1024, 1024, 64];

pub const MACHINE: Machine =
    Machine { fused_mul_add: true, fine_estimates: true, special_functions: true, sub_group_size: WARP };

/// Where the program keeps a variable, from the start of its storage. The others become part of the code.
pub type Offsets = SecondaryMap<GlobalId, Option<u64>>;

pub struct Lowered {
    /// Its one kernel has a parameter for each of the interface's inputs, and at most one local variable.
    pub module: Module,
    pub interface: Interface,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it {0}, which a GPU cannot do")]
    Unsupported(&'static str),
    #[error("the plan does not suit it")]
    Unsuited,
}

/// Specialises and optimises a module that holds one kernel with its built-ins, for any of its plans.
pub fn optimise(module: &mut Module, facts: &Facts, plan: &Plan) {
    /// The instructions of an unrolled loop, for all the work-items of a thread.
    const ROOM: usize = 2400;
    let items = plan.items_per_thread() as usize;
    let facts = &Facts { few_items: plan.keeps_arrays, ..facts.clone() };
    weft_opt::specialise(module, facts, &MACHINE);
    // The driver unrolls plain loops itself, and quicker than it would compile them unrolled.
    let room = if plan.tuned { (ROOM / items).clamp(100, 400) } else { 0 };
    weft_opt::optimise_for_threads(module, facts, Walks { run: if items > 4 { 16 } else { 64 }, room, shared: true });
}

/// Lowers a module that [`optimise`] has seen.
pub fn lower(mut module: Module, traits: &Traits, plan: &Plan, offsets: &Offsets) -> Result<Lowered, Error> {
    let (usage, id) = (Usage::of(&module), module.kernels[0].function);
    let mapping = mapping::Mapping::new(&usage, traits, plan);
    if !mapping.is_valid(&usage) {
        return Err(Error::Unsuited);
    }
    let params = module.kernels[0].params.clone();
    local::replicate(&mut module, plan.groups);
    let environment::Kernel { mut inputs, copies_constants } = environment::supply(&mut module, &mapping, offsets)?;
    let facts = mapping.physical_facts();
    let alignment = |inputs: &[Input]| alignments(inputs, traits, &params);

    if plan.items_per_thread() > 1 {
        let fused = fuse::fuse(&module, &inputs, &alignment(&inputs), plan.items, traits.facts.small_objects);
        module.functions[id] = fused.ok_or(Error::Unsuited)?;
    }
    describe_params(&mut module);
    weft_opt::optimise_again(&mut module, &facts);
    if plan.tuned && !usage.ordered {
        let has_tables =
            plan.table_bytes > 0 && usage.takes_tables() && tables::privatise(&mut module, plan.table_bytes);
        if tallies::combine(&mut module, !usage.local_memory && !usage.barriers) || has_tables {
            weft_opt::optimise_again(&mut module, &facts);
        }
    }
    invariant::mark(&mut module, copies_constants);
    wide::join(&mut module, &alignment(&inputs));
    weft_opt::step_all_pointers(&mut module, &facts);
    for function in module.functions.values_mut() {
        narrowing::narrow(function, &facts);
        subnormals::mark(function);
    }
    let local_bytes = local::lay_out(&mut module, &mut inputs);
    environment::drop_unused(&mut module.functions[id], &mut inputs);
    describe_params(&mut module);
    Ok(Lowered { module, interface: Interface { inputs, local_bytes, shape: mapping.shape() } })
}

/// The low bits of each input that are known to be zero.
fn alignments(inputs: &[Input], traits: &Traits, params: &[KernelParam]) -> Vec<u32> {
    inputs.iter().map(|input| input.zeros(traits, params)).collect()
}

/// Makes the kernel's description agree with its function.
fn describe_params(module: &mut Module) {
    let kernel = &mut module.kernels[0];
    let describe = |ty: weft_ir::Type| KernelParam {
        name: String::new(),
        type_name: String::new(),
        qualifiers: Default::default(),
        kind: ty.space().map_or(ParamKind::Scalar(ty), ParamKind::Pointer),
    };
    kernel.params = module.functions[kernel.function].param_types().into_iter().map(describe).collect();
    kernel.attributes = Default::default();
}
