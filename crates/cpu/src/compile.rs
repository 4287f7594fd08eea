//! From a kernel's IR to callable code.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use weft_ir::Module;
use weft_ir::launch::{Facts, Machine};
use weft_llvm::{Code, Effort, Isa};
use weft_runtime::device::Failure;
use weft_runtime::profile;
use weft_simd::abi::{self, Footprint};
use weft_simd::{Plan, Target};

use crate::host::{Description, thread_nanos};
use crate::settings::SETTINGS;
use crate::{services, streaming};
use weft_jit::Survey;

/// How code for `isa` is planned on this processor.
pub fn target(isa: Isa) -> Target {
    const ZEN_3: u32 = 0x19;
    /// The family of a processor that is not Intel's.
    static OTHER_FAMILY: LazyLock<Option<u32>> = LazyLock::new(|| {
        let description = Description::read();
        let family = description.field("cpu family").and_then(|family| family.parse().ok());
        family.filter(|_| description.field("vendor_id") != Some("GenuineIntel"))
    });
    Target {
        machine: Machine {
            fused_mul_add: isa.has_fused_mul_add(),
            fine_estimates: isa.has_fine_estimates(),
            special_functions: false,
            sub_group_size: isa.register_bits() / 32,
        },
        register_bits: isa.register_bits(),
        mask_registers: isa == Isa::Avx512,
        fast_gather: isa >= Isa::Avx2 && OTHER_FAMILY.is_none_or(|family| family >= ZEN_3),
        fast_scatter: OTHER_FAMILY.is_none(),
    }
}

/// One of the ways to compile a kernel, which all give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub plan: Plan,
    /// Output bypasses the caches.
    pub streaming: bool,
}

impl From<Plan> for Recipe {
    fn from(plan: Plan) -> Self {
        Self { plan, streaming: false }
    }
}

/// Machine code in the form that the disk cache keeps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Compiled {
    object: Vec<u8>,
    pub footprint: Footprint,
    pub survey: Survey,
    pub recipe: Recipe,
    pub compile_nanos: u64,
}

/// Machine code that is ready to run.
pub struct Binary {
    pub compiled: Compiled,
    code: Code,
}

impl Binary {
    pub fn load(compiled: Compiled) -> Result<Self, Failure> {
        let code = Code::load(&compiled.object, services::function).map_err(|error| error.to_string())?;
        Ok(Self { compiled, code })
    }

    /// Runs the tiles from `first` up to `end`.
    ///
    /// # Safety
    /// The launch fits the facts that the code was made for, and the worker has the memory that its footprint asks for.
    pub unsafe fn run(&self, launch: &abi::Launch, worker: &abi::Worker, first: u64, end: u64) {
        type Entry = unsafe extern "C" fn(&abi::Launch, &abi::Worker, u64, u64);
        // SAFETY: the entry has this type, and the caller vouches for its arguments.
        unsafe { std::mem::transmute::<*const (), Entry>(self.code.entry())(launch, worker, first, end) }
    }
}

/// A module with one kernel, specialised and optimised.
pub struct Optimised<'f> {
    module: Module,
    facts: &'f Facts,
    isa: Isa,
    target: Target,
    pub survey: Survey,
    started: u64,
}

impl<'f> Optimised<'f> {
    /// Optimises a module that has its built-ins.
    pub fn new(mut module: Module, facts: &'f Facts, isa: Isa, tier: Effort) -> Self {
        let started = thread_nanos();
        let _timer = profile::compilation(&module.kernels[0].name, "optimise");
        let target = kernel_target(&module, isa);
        weft_opt::specialise(&mut module, facts, &target.machine);
        let effort = if tier == Effort::Quick { weft_opt::Effort::Quick } else { weft_opt::Effort::Best };
        weft_opt::optimise(&mut module, facts, effort);
        Self { started, ..Self::ready(module, facts, isa, target) }
    }

    /// Takes a module that is optimised already.
    pub fn ready(module: Module, facts: &'f Facts, isa: Isa, target: Target) -> Self {
        let survey = Survey::new(&module);
        Self { module, facts, isa, target, survey, started: thread_nanos() }
    }

    /// The ways to spread the kernel over lanes, likeliest best first.
    pub fn plans(&self) -> Vec<Plan> {
        let _timer = profile::compilation(&self.module.kernels[0].name, "plan");
        SETTINGS.plan.map_or_else(|| weft_simd::plans(&self.module, self.facts, &self.target), |plan| vec![plan])
    }

    /// One lane, unless the kernel is so simple that a vector of it compiles about as quickly.
    pub fn quick_plan(&self, items: f64) -> Plan {
        const SIMPLE: u64 = 24;
        const MANY_ITEMS: f64 = 256.0;
        let Survey { size, has_loops, synchronises, .. } = self.survey;
        let pays = size <= SIMPLE && !has_loops && !synchronises && items >= MANY_ITEMS && !self.facts.flat[0];
        Plan { lanes: if pays { self.target.register_bits as u16 / 32 } else { 1 }, ..Plan::ONE_LANE }
    }

    pub fn report(&self) -> weft_ir::report::CpuReport {
        weft_simd::report(&self.module, self.facts, &self.target, self.plans()[0])
    }

    pub fn assembly(self, plan: Plan) -> Result<String, Failure> {
        let module = weft_simd::lower(self.module, self.facts, &self.target, plan).module;
        weft_llvm::assembly(&module, entry(&module), self.isa, Effort::Best).map_err(|error| error.to_string())
    }

    /// Streams only if that is asked for, safe and possible.
    pub fn generate(self, mut recipe: Recipe, effort: Effort) -> Result<Binary, Failure> {
        let Self { module, facts, isa, target, survey, started } = self;
        let name = module.kernels[0].name.clone();
        let _timer = profile::compilation(&name, "generate");
        let plan = recipe.plan;
        let title = || format!("; `{name}`, {effort:?}, {plan:?}, {facts:?}\n");
        weft_jit::dump("ir", || title() + &module.to_string());
        let optimised = thread_nanos();
        let weft_simd::Lowered { mut module, footprint } = weft_simd::lower(module, facts, &target, plan);
        // Atomics and fences do not order streaming stores.
        recipe.streaming =
            recipe.streaming && !survey.synchronises && streaming::mark(&mut module, isa.register_bits() / 8);
        let (entry, lowered) = (entry(&module), thread_nanos());
        let shown = |text: Result<String, weft_llvm::Error>| title() + &text.unwrap_or_else(|error| error.to_string());
        weft_jit::dump("simd", || title() + &module.to_string());
        if cfg!(debug_assertions) {
            weft_ir::verify::module(&module).map_err(|error| format!("`{name}` was vectorised wrongly: {error}"))?;
        }
        weft_jit::dump("llvm", || shown(weft_llvm::llvm_text(&module, entry, isa)));
        weft_jit::dump("asm", || shown(weft_llvm::assembly(&module, entry, isa, effort)));
        let object = weft_llvm::object(&module, entry, isa, effort).map_err(|error| error.to_string())?;
        let generated = thread_nanos();
        weft_jit::dump("times", || {
            let stages = [optimised - started, lowered - optimised, generated - lowered];
            let [optimise, vectorise, generate] = stages.map(|nanos| nanos as f64 / 1e6);
            let (size, work, bytes) = (survey.size, survey.work, object.len());
            let times = format!("optimise {optimise:.2} ms, vectorise {vectorise:.2} ms, generate {generate:.2} ms");
            format!("{};   {times}: {size} instructions, {work:.0} run, {bytes} bytes", title())
        });
        Binary::load(Compiled { object, footprint, survey, recipe, compile_nanos: generated - started })
    }
}

/// The target for the only kernel of `module`, which may require its own sub-group size.
pub fn kernel_target(module: &Module, isa: Isa) -> Target {
    let mut target = target(isa);
    let required = module.kernels[0].attributes.required_sub_group_size;
    target.machine.sub_group_size = required.unwrap_or(target.machine.sub_group_size);
    target
}

fn entry(lowered: &Module) -> weft_ir::FuncId {
    let mut functions = lowered.functions.iter();
    functions.rfind(|(_, function)| function.name == abi::ENTRY).expect("a lowered module has an entry").0
}
