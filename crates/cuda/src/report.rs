//! The GPU's part of a report on a kernel. It needs no card, but asks the first if there is one.

use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::CUfunction_attribute::{self, *};
use weft_ir::Module;
use weft_ir::launch::Facts;
use weft_ir::report::{Assumptions, GpuForm, GpuReport, Multiprocessor, ThreadResources};
use weft_ir::storage::Storage;
use weft_runtime::accelerator::Outcome;
use weft_runtime::device::Device;
use weft_simt::{MOST_THREADS, Plan, Traits};

use crate::code::Code;
use crate::compile::{Compiled, Subject, storage};
use crate::device::{Gpu, attribute, cards};
use crate::driver::cuda;

/// That of a report without a card.
const CAPABILITY: u32 = 90;
/// What a hot kernel gets, unless several work-items in a thread prove faster.
const PLAN: Plan = Plan { tuned: true, ..Plan::PLAIN };
const GROUP_SIZES: [u32; 6] = [32, 64, 128, 256, 512, MOST_THREADS[0]];

pub struct Reporter<'a> {
    program: &'a Module,
    storage: Storage,
    gpu: Option<Arc<Gpu>>,
}

impl<'a> Reporter<'a> {
    /// `host` is the processor.
    pub fn new(program: &'a Module, host: &Arc<dyn Device>) -> Self {
        Self { program, storage: storage(program), gpu: cards(host).into_iter().next() }
    }

    pub fn report(&self, index: usize, facts: &Facts, assumptions: &Assumptions) -> Outcome<GpuReport> {
        let card = self.gpu.as_deref().map(multiprocessor);
        let capability = card.as_ref().map_or(CAPABILITY, |card| card.capability);
        let subject = Subject::new(self.program, &self.storage, index, capability)?;
        let given = facts.local_size.map(|size| size.iter().product::<u32>());
        if let Some(items) = given.filter(|&items| items > MOST_THREADS[0]) {
            return Err(format!("its groups have {items} work-items, but a GPU's have at most {}", MOST_THREADS[0]));
        }
        let (usage, params) = (subject.usage, &subject.source.module.kernels[0].params);
        let local_size = facts.local_size.filter(|_| usage.group_ids || usage.needs_groups());
        let traits = Traits { facts: Facts { local_size, ..facts.clone() }, aligned: true, whole: [0; 3] };
        let (remarks, sizes) = weft_jit::compiling(|| {
            let module = subject.optimise(&traits.facts, &PLAN);
            let remarks = weft_simt::remarks(module.clone(), &traits, &subject.offsets).map_err(|it| it.to_string())?;
            let survey = weft_jit::Survey::new(&module);
            let lowered = weft_simt::lower(module, &traits, &PLAN, &subject.offsets).map_err(|it| it.to_string())?;
            // A launch would tell the size of its groups, and the assembler fits the registers to that.
            let is_open = usage.needs_groups() && given.is_none();
            let own = if usage.needs_groups() { given } else { Some(weft_simt::FREE_THREADS) };
            let sizes = own.into_iter().chain(GROUP_SIZES.into_iter().filter(|_| is_open));
            let compile = |threads| Ok((threads, subject.generate(&lowered, threads, PLAN, survey)?));
            Ok::<_, String>((remarks, sizes.map(compile).collect::<Outcome<Vec<_>>>()?))
        })?;
        let form = |(threads, compiled): (u32, Compiled)| {
            let argument = |index: usize| weft_jit::report::local_size(&params[index], assumptions).unwrap_or(0);
            let skipped = weft_llvm::skipped_local_bytes(capability);
            let shared_bytes = compiled.interface.block_bytes(argument) + u64::from(skipped);
            let ptx = compiled.ptx.clone();
            let ask = |gpu: &Gpu| resources(gpu, &Code::new(compiled, &subject.name().into(), gpu));
            Ok(GpuForm { threads, shared_bytes, ptx, resources: self.gpu.as_deref().map(ask).transpose()? })
        };
        let forms = sizes.into_iter().map(form).collect::<Outcome<_>>()?;
        Ok(GpuReport { card, has_groups: usage.needs_groups(), forms, remarks })
    }
}

fn resources(gpu: &Gpu, code: &Code) -> Outcome<ThreadResources> {
    let context = gpu.context()?;
    let function = code.load(context)?;
    let number = |attribute: CUfunction_attribute| {
        let mut value = 0;
        cuda!(context, cuFuncGetAttribute(&mut value, attribute, function.0)).map(|()| value as u32)
    };
    let registers = number(CU_FUNC_ATTRIBUTE_NUM_REGS)?;
    Ok(ThreadResources { registers, stack_bytes: number(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? })
}

fn multiprocessor(gpu: &Gpu) -> Multiprocessor {
    let number = |name| attribute(gpu.card, name);
    Multiprocessor {
        card: gpu.info.name.clone(),
        capability: gpu.capability(),
        threads: number(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        blocks: number(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        registers: number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        shared_bytes: number(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        reserved_bytes: number(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
    }
}
