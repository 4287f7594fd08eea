//! A rough measure of a kernel before it has run.

use serde::{Deserialize, Serialize};
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::{FuncId, Module, Op, SecondaryMap, Service};

/// How often a loop is taken to run.
const TRIPS: f64 = 16.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The number of instructions, which decides the time to compile them.
    pub size: u64,
    /// The instructions that a work-item is likely to run.
    pub work: f64,
    /// Without loops, a work-item's time hardly depends on its data.
    pub has_loops: bool,
    /// It can see memory change under it, so a loop could be waiting for the host.
    pub watches_memory: bool,
    /// It may start other kernels.
    pub enqueues: bool,
}

impl Survey {
    /// Surveys the only kernel of `module`.
    pub fn new(module: &Module) -> Self {
        let mut survey = Self::default();
        survey.work = survey.add(module, module.kernels[0].function, &mut SecondaryMap::new());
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
        let mut total = 0.0;
        for &block in cfg.order() {
            let mut work = 1.0;
            for &value in &function[block].insts {
                match function[value].op {
                    Op::Call(callee) => work += self.add(module, callee, known),
                    Op::Service(Service::DeviceQueue) => self.enqueues = true,
                    Op::Atomic(..) => self.watches_memory = true,
                    Op::Load(memory) => self.watches_memory |= memory.volatile,
                    _ => {}
                }
                work += 1.0;
            }
            self.size += function[block].insts.len() as u64 + 1;
            if !function[block].cold {
                total += work * TRIPS.powi(loops.depth(block).min(4) as i32);
            }
        }
        known[id] = Some(total);
        total
    }

    /// About how long the best tier takes to compile.
    pub fn price_nanos(&self) -> u64 {
        3_000_000 + 60_000 * self.size
    }
}
