//! From a kernel's IR to PTX.

use serde::{Deserialize, Serialize};
use weft_ir::launch::Facts;
use weft_ir::storage::Storage;
use weft_ir::{Linkage, Module, Space};
use weft_jit::{Source, Survey, dump};
use weft_runtime::accelerator::Outcome;
use weft_runtime::process::nanoseconds;
use weft_simt::{Input, Interface, Lowered, Offsets, Plan, Traits, Usage};

/// The places of a program's variables on the card.
pub fn storage(program: &Module) -> Storage {
    Storage::new(program, |id| program.globals[id].space != Space::Local)
}

/// A kernel, and what all its forms have in common.
pub struct Subject {
    pub source: Source,
    pub usage: Usage,
    pub offsets: Offsets,
    pub capability: u32,
}

/// One form of a kernel, as the disk cache keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Compiled {
    pub ptx: String,
    pub entry: String,
    pub interface: Interface,
    pub plan: Plan,
    pub survey: Survey,
}

impl Compiled {
    pub fn prints(&self) -> bool {
        self.interface.inputs.contains(&Input::Printed)
    }
}

impl Subject {
    pub fn new(program: &Module, storage: &Storage, index: usize, capability: u32) -> Outcome<Self> {
        let source = Source::new(program, index)?;
        if let Some(size) =
            source.module.kernels[0].attributes.required_sub_group_size.filter(|&it| it != weft_simt::WARP)
        {
            return Err(format!("it requires sub-groups of {size} work-items, but the GPU's have {}", weft_simt::WARP));
        }
        let mut offsets = Offsets::new();
        source.origins.iter().for_each(|(id, &origin)| offsets[id] = storage.offsets[origin]);
        Ok(Self { usage: Usage::of(&source.module), source, offsets, capability })
    }

    pub fn name(&self) -> &str {
        &self.source.module.kernels[0].name
    }

    pub fn optimise(&self, facts: &Facts, plan: &Plan) -> Module {
        let mut module = self.source.module.clone();
        weft_simt::optimise(&mut module, facts, plan);
        module
    }

    pub fn compile(&self, traits: &Traits, plan: Plan) -> Outcome<Compiled> {
        let (name, started) = (self.name(), nanoseconds());
        let _timer = weft_runtime::profile::compilation(name, "generate PTX");
        let title = || format!("; `{name}`, {plan:?}, {traits:?}\n");
        let module = self.optimise(&traits.facts, &plan);
        let (survey, optimised) = (Survey::new(&module), nanoseconds());
        dump("ir", || title() + &module.to_string());
        let form = weft_simt::lower(module, traits, &plan, &self.offsets).map_err(|error| error.to_string())?;
        let (module, lowered) = (&form.module, nanoseconds());
        dump("simt", || title() + &module.to_string());
        if cfg!(debug_assertions) {
            weft_ir::verify::module(module).map_err(|error| format!("`{name}` was lowered wrongly: {error}"))?;
        }
        let compiled = self.generate(&form, form.interface.most_threads(traits.facts.local_size), plan, survey)?;
        dump("asm", || title() + &compiled.ptx);
        dump("times", || {
            let stages = [optimised - started, lowered - optimised, nanoseconds() - lowered];
            let [optimise, lower, generate] = stages.map(|nanos| nanos as f64 / 1e6);
            format!("; `{name}`, {plan:?}: optimise {optimise:.2} ms, lower {lower:.2} ms, generate {generate:.2} ms")
        });
        Ok(compiled)
    }

    pub fn generate(&self, form: &Lowered, most_threads: u32, plan: Plan, survey: Survey) -> Outcome<Compiled> {
        let ptx = weft_llvm::ptx(&form.module, self.capability, &[most_threads]).map_err(|error| error.to_string())?;
        let entry = weft_llvm::symbol(&form.module, form.module.kernels[0].function);
        Ok(Compiled { ptx, entry, interface: form.interface.clone(), plan, survey })
    }

    /// The form for a launch about which nothing is known, and the most threads in its blocks.
    fn general(&self) -> Outcome<(Module, u32)> {
        let local_size = self.source.module.kernels[0].attributes.required_group_size;
        let traits = Traits { facts: Facts { local_size, ..Facts::default() }, ..Traits::default() };
        let lowered =
            weft_simt::lower(self.optimise(&traits.facts, &Plan::PLAIN), &traits, &Plan::PLAIN, &self.offsets);
        let Lowered { mut module, interface } = lowered.map_err(|error| format!("`{}`: {error}", self.name()))?;
        // Each kernel has its own copy of what it reaches.
        module.functions.values_mut().for_each(|function| function.linkage = Linkage::Internal);
        module.globals.values_mut().for_each(|global| global.linkage = Linkage::Internal);
        Ok((module, interface.most_threads(local_size)))
    }
}

/// One PTX module with the general forms of these kernels.
pub fn general_ptx<'a>(subjects: impl Iterator<Item = &'a Subject>, capability: u32) -> Outcome<String> {
    weft_jit::compiling(|| {
        let (modules, most_threads): (Vec<_>, Vec<_>) = subjects.map(Subject::general).collect::<Outcome<_>>()?;
        let module = weft_ir::link::link(&modules).map_err(|error| error.to_string())?;
        weft_llvm::ptx(&module, capability, &most_threads).map_err(|error| error.to_string())
    })
}

/// The PTX of a linked program. It needs no GPU.
pub fn ptx_of(program: &Module) -> Outcome<String> {
    /// The driver compiles it for any later card too.
    const OLDEST_CAPABILITY: u32 = 70;
    let storage = storage(program);
    let subject = |(index, _)| Subject::new(program, &storage, index, OLDEST_CAPABILITY);
    let subjects = weft_runtime::program::named_kernels(program).map(subject).collect::<Outcome<Vec<_>>>()?;
    general_ptx(subjects.iter(), OLDEST_CAPABILITY)
}
