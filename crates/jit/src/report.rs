//! What the reports of both devices start from, and how they become one.

use rustc_hash::FxHashSet;
use weft_ir::launch::{ArgFact, Facts, Machine};
use weft_ir::report::{Assumptions, CpuReport, GpuReport, KernelReport, Pattern, Remark, Remarks};
use weft_ir::{KernelParam, Module, Op, ParamKind, Query, Space, Terminator};
use weft_runtime::device::Failure;

use crate::Source;

/// The facts of a usual launch: a large one, with no offset, whose buffers are apart.
pub fn usual_facts(source: &Source, assumptions: &Assumptions) -> Facts {
    let kernel = &source.module.kernels[0];
    let local_size = kernel.attributes.required_group_size.or(assumptions.local_size);
    let fact = |param: &KernelParam| match (param.kind, assumptions.args.get(&param.name)) {
        (ParamKind::Scalar(ty), Some(&value)) if ty.is_int() => {
            ArgFact::Bits(value as u64 & u64::MAX >> (64 - ty.bits()))
        }
        (ParamKind::Pointer(_), _) => ArgFact::Disjoint,
        _ => ArgFact::Unknown,
    };
    let asked = dimensions_asked(&source.module);
    Facts {
        local_size,
        flat: [0, 1, 2].map(|dim| !asked[dim] && local_size.is_none_or(|size| size[dim] == 1)),
        zero_offset: true,
        small_ids: true,
        small_objects: source.reaches_only_arguments,
        args: kernel.params.iter().map(fact).collect(),
        ..Facts::default()
    }
}

/// The dimensions in which a kernel asks for an id. The built-ins that do so ask for all, until they are inlined.
fn dimensions_asked(module: &Module) -> [bool; 3] {
    let (mut module, facts, mut asked) = (module.clone(), Facts::default(), [false; 3]);
    let machine = Machine { fused_mul_add: true, fine_estimates: true, special_functions: false, sub_group_size: 1 };
    weft_opt::specialise(&mut module, &facts, &machine);
    weft_opt::optimise(&mut module, &facts, weft_opt::Effort::Quick);
    for function in module.functions.values() {
        for value in function.reachable_insts() {
            if let Op::Query(Query::GlobalId | Query::LocalId | Query::GroupId, dim) = function[value].op {
                asked[usize::from(dim)] = true;
            }
        }
    }
    asked
}

/// The size of each local argument, if it was given.
pub fn local_size(param: &KernelParam, assumptions: &Assumptions) -> Option<u64> {
    assumptions.args.get(&param.name).filter(|_| is_local(param)).map(|&bytes| bytes as u64)
}

fn is_local(param: &KernelParam) -> bool {
    param.kind == ParamKind::Pointer(Space::Local)
}

/// Refuses a value that no kernel can take, which is likely a slip of the pen.
pub fn check(program: &Module, assumptions: &Assumptions) -> Result<(), Failure> {
    for (name, &value) in &assumptions.args {
        let range = |param: &KernelParam| match param.kind {
            ParamKind::Scalar(ty) if ty.is_int() => Some(-(1 << (ty.bits() - 1))..1 << ty.bits()),
            _ => is_local(param).then_some(1..1 << 32),
        };
        let params = program.kernels.iter().flat_map(|kernel| &kernel.params).filter(|param| param.name == *name);
        match params.filter_map(range).map(|range| range.contains(&value)).min() {
            None => return Err(format!("no kernel has an integer or local parameter `{name}`")),
            Some(false) => return Err(format!("the parameter `{name}` cannot be {value}")),
            Some(true) => {}
        }
    }
    Ok(())
}

pub fn join(
    source: &Source,
    assumptions: &Assumptions,
    mut cpu: CpuReport,
    mut gpu: Result<GpuReport, Failure>,
) -> KernelReport {
    let (module, kernel) = (&source.module, &source.module.kernels[0]);
    for remarks in gpu.iter_mut().map(|gpu| &mut gpu.remarks).chain([&mut cpu.remarks]) {
        keep_the_users(module, remarks);
    }
    if let Some(gpu) = gpu.as_mut().ok().filter(|_| cpu.dim == 0) {
        complete(&mut gpu.remarks, &cpu.remarks);
    }
    let (sized, rest): (Vec<_>, Vec<_>) = kernel
        .params
        .iter()
        .filter(|param| is_local(param))
        .partition(|param| local_size(param, assumptions).is_some());
    KernelReport {
        name: kernel.name.clone(),
        files: module.files.clone(),
        lines: module.lines.clone(),
        local_bytes: source.local_memory + sized.iter().filter_map(|param| local_size(param, assumptions)).sum::<u64>(),
        unsized_arguments: rest.iter().map(|param| param.name.clone()).collect(),
        cpu,
        gpu,
    }
}

/// The vectoriser sees through more, such as an index that is clamped, and its lanes are neighbours as a warp's are.
fn complete(gpu: &mut Remarks, cpu: &Remarks) {
    for (span, remark) in cpu {
        if let Remark::Access(kind, space, pattern) = *remark
            && !cpu.contains(&(*span, Remark::Access(kind, space, Pattern::Scattered)))
            && gpu.remove(&(*span, Remark::Access(kind, space, Pattern::Scattered)))
        {
            // What it finds uniform or consecutive beyond that is so by a guess.
            gpu.insert((*span, Remark::Access(kind, space, pattern.max(Pattern::Nearby))));
        }
    }
}

/// Drops the remarks on the inner workings of built-ins, whose code has the place of their call once it is inlined.
fn keep_the_users(module: &Module, remarks: &mut Remarks) {
    let (mut branches, mut accesses, mut calls) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for function in module.functions.values() {
        let forks = function.blocks.values().filter(|block| matches!(block.terminator, Terminator::Branch(..)));
        branches.extend(forks.map(|block| block.span));
        for inst in function.values.values() {
            match inst.op {
                Op::Load(_) | Op::Store(_) => _ = accesses.insert(inst.span),
                Op::Call(id) if module.functions[id].values.values().any(|inst| inst.span.is_known()) => {
                    calls.insert(inst.span);
                }
                _ => {}
            }
        }
    }
    remarks.retain(|(span, remark)| {
        span.is_known()
            && match remark {
                Remark::Branch(_) => branches.contains(span),
                Remark::Access(_, Space::Private | Space::Constant, _) => accesses.contains(span),
                Remark::Call => calls.contains(span),
                Remark::Access(..) | Remark::InMemory { .. } => true,
            }
    });
}
