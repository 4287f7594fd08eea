//! A rough measure of a kernel before it has run.

use serde::{Deserialize, Serialize};
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::{Loop, Loops};
use weft_ir::{
    FuncId, Function, KernelParam, Module, Op, ParamKind, Query, Scope, SecondaryMap, Service, Space, Terminator, Value,
};
use weft_opt::analysis::inductions::Induction;
use weft_runtime::device::{Extent, Launch};

use crate::facts::items;

/// How often a loop is taken to run.
const TRIPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The number of instructions, which decides the time to compile them.
    pub size: u64,
    /// The instructions that a work-item is likely to run.
    pub work: f64,
    /// Without loops, a work-item's time hardly depends on its data.
    pub has_loops: bool,
    /// The instructions in the largest loop, and the largest constant that a loop's exit is decided by.
    loop_size: u64,
    largest_bound: u64,
    /// The same for loops whose rounds all work-items share out between them.
    shared_loop_size: u64,
    /// It has atomics, fences or volatile accesses, so a loop could be waiting for the host.
    pub synchronises: bool,
    /// It may start other kernels.
    pub enqueues: bool,
    /// It stores an address where it can outlast the launch.
    stores_addresses: bool,
    /// Its code holds constants whose addresses can outlast the launch.
    pub lends_constants: bool,
}

impl Survey {
    /// A larger number is a seed or a mask, and no count.
    const MOST_TRIPS: u64 = 1 << 30;

    /// Surveys the only kernel of `module`.
    pub fn new(module: &Module) -> Self {
        let mut survey = Self::default();
        survey.work = survey.add(module, module.kernels[0].function, &mut SecondaryMap::new());
        let has_constants = module.globals.values().any(|global| global.space == Space::Constant);
        survey.lends_constants = has_constants && (survey.enqueues || survey.stores_addresses);
        survey
    }

    /// Gives the work of one call.
    fn add(&mut self, module: &Module, id: FuncId, known: &mut SecondaryMap<FuncId, Option<f64>>) -> f64 {
        if let Some(work) = known[id] {
            return work;
        }
        let function = &module.functions[id];
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        self.has_loops |= !loops.all.is_empty();
        let (mut total, mut loop_sizes) = (0.0, SecondaryMap::<_, f64>::new());
        for &block in cfg.order() {
            let mut work = 1.0;
            for &value in &function[block].insts {
                if let (Op::Store(_) | Op::Atomic(..), &[place, .., stored]) =
                    (function[value].op, &function[value].args[..])
                {
                    let is_private = function[place].ty.space() == Some(Space::Private);
                    self.stores_addresses |= !is_private && function[stored].ty.space() == Some(Space::Constant);
                }
                match function[value].op {
                    Op::Call(callee) => work += self.add(module, callee, known),
                    Op::Service(Service::DeviceQueue) => self.enqueues = true,
                    Op::Fence(sync) => self.synchronises |= sync.scope > Scope::WorkGroup,
                    Op::Atomic(..) => self.synchronises = true,
                    Op::Load(memory) | Op::Store(memory) => self.synchronises |= memory.volatile,
                    _ => {}
                }
                work += 1.0;
            }
            self.size += function[block].insts.len() as u64 + 1;
            if let Some(innermost) = loops.innermost(block) {
                loop_sizes[innermost] += work;
                if let Terminator::Branch(condition, edges) = &function[block].terminator
                    && matches!(function[*condition].op, Op::ICmp(_))
                    && edges.iter().any(|edge| !loops.contains(innermost, edge.to))
                {
                    let bounds = function[*condition].args.iter().filter_map(|&arg| function.as_const(arg));
                    self.largest_bound =
                        bounds.filter(|&bound| bound < Self::MOST_TRIPS).fold(self.largest_bound, u64::max);
                }
            }
            if !function[block].cold {
                total += work * TRIPS.powi(loops.depth(block).min(4) as i32);
            }
        }
        for (id, data) in loops.all.iter() {
            let size =
                if strides_over_launch(function, data) { &mut self.shared_loop_size } else { &mut self.loop_size };
            *size = (*size).max(loop_sizes[id] as u64);
        }
        known[id] = Some(total);
        total
    }

    /// A guess at the time of a launch on the quick tier.
    ///
    /// Better code takes over only between tiles. So where a few groups may loop for long, the guess is a high one.
    pub fn likely_quick_nanos(&self, launch: &Launch, params: &[KernelParam], threads: usize) -> f64 {
        const NANOS_PER_INSTRUCTION: f64 = 0.3;
        const FEW_GROUPS_PER_THREAD: u64 = 16;
        let items = items(&launch.range);
        let mut work = self.work;
        if self.has_loops && launch.range.groups().iter().product::<u64>() < FEW_GROUPS_PER_THREAD * threads as u64 {
            work = work.max(self.most_work(launch, params));
        }
        work * items * NANOS_PER_INSTRUCTION / threads as f64
    }

    /// The instructions of one work-item if the largest loop runs as often as the largest number in sight says, or until
    /// the buffers are used up.
    pub fn most_work(&self, launch: &Launch, params: &[KernelParam]) -> f64 {
        let items = items(&launch.range);
        let (mut number, mut elements) = (self.largest_bound as f64, 0.0f64);
        for (param, arg) in params.iter().zip(launch.args) {
            match param.kind {
                ParamKind::Scalar(ty) if ty.is_int() && arg.word < Self::MOST_TRIPS => {
                    number = number.max(arg.word as f64);
                }
                _ if arg.object == Extent::UNKNOWN => {}
                _ => elements = elements.max(arg.object.size() as f64 / 4.0),
            }
        }
        let (own, shared) = (number.max(elements / items), number.max(elements) / items);
        own * self.loop_size as f64 + shared * self.shared_loop_size as f64
    }

    /// About how long the best tier takes to compile.
    pub fn price_nanos(&self) -> u64 {
        4_000_000 + 80_000 * self.size
    }
}

/// Whether a loop steps something by the size of the launch.
fn strides_over_launch(function: &Function, data: &Loop) -> bool {
    fn follows(function: &Function, value: Value, depth: u32) -> bool {
        let inst = &function[value];
        matches!(inst.op, Op::Query(Query::GlobalSize | Query::NumGroups, _))
            || depth > 0 && inst.op.is_pure() && inst.args.iter().any(|&arg| follows(function, arg, depth - 1))
    }
    Induction::all(function, data).any(|induction| follows(function, induction.step, 4))
}
