//! How the threads of a warp fare in a kernel.
//!
//! They are neighbouring work-items, like those that [`crate::fuse`] puts in one thread, so its analysis serves.

use weft_ir::cfg::Cfg;
use weft_ir::report::{Divergence, Remark, Remarks};
use weft_ir::{BinaryOp, Function, Module, Op, Space, Terminator, Value};
use weft_opt::analysis::remarks::{accesses, private_memory};

use crate::alignment::Zeros;
use crate::fuse::{Sharing, item_numbers};
use crate::mapping::Mapping;
use crate::{Error, Offsets, Plan, Traits, Usage, WARP, alignments, environment};

/// Remarks on a module that [`crate::optimise`] has seen, where each thread has one work-item.
pub fn remarks(mut module: Module, traits: &Traits, offsets: &Offsets) -> Result<Remarks, Error> {
    let (usage, params, (_, mut remarks)) =
        (Usage::of(&module), module.kernels[0].params.clone(), private_memory(&module));
    // In a narrow group, a warp has several rows.
    let items = match traits.facts.local_size.filter(|_| usage.needs_groups()) {
        Some([width, height, _]) if width < WARP && width.is_power_of_two() => {
            [width, (WARP / width).min(1 << height.trailing_zeros())]
        }
        _ => [WARP, 1],
    };
    let (plan, axis) = (Plan { items, ..Plan::PLAIN }, usize::from(items[0] == 1));
    let inputs = environment::supply(&mut module, &Mapping::new(&usage, traits, &plan), offsets)?.inputs;
    let function = &module.functions[module.kernels[0].function];
    let cfg = Cfg::new(function);
    let zeros = Zeros::new(function, &cfg, &module.globals, &alignments(&inputs, traits, &params));
    let Some(sharing) = Sharing::new(function, &cfg, &zeros, item_numbers(function, &inputs), items) else {
        return Ok(remarks);
    };
    for &block in cfg.order() {
        let step = |value| sharing.of(value).steps[axis].map(|step| step.by);
        let is_nearby = |_| false;
        // The hardware interleaves private memory by thread.
        let is_shared = |(_, remark): &(_, Remark)| !matches!(remark, Remark::Access(_, Space::Private, _));
        remarks.extend(accesses(function, block, step, is_nearby).into_iter().filter(is_shared));
        let calls = function[block].insts.iter().filter(|&&value| matches!(function[value].op, Op::Call(_)));
        remarks.extend(calls.map(|&call| (function[call].span, Remark::Call)));
        if let Terminator::Branch(condition, _) = function[block].terminator {
            remarks.insert((function[block].span, Remark::Branch(divergence(function, &sharing, condition, 4))));
        }
    }
    Ok(remarks)
}

fn divergence(function: &Function, sharing: &Sharing, condition: Value, depth: u32) -> Divergence {
    let args = || function[condition].args.iter().copied();
    match function[condition].op {
        _ if sharing.of(condition).is_shared() => Divergence::Never,
        Op::ICmp(_) if args().all(|arg| !sharing.of(arg).steps.contains(&None)) => Divergence::AtEdge,
        Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) if depth > 0 => {
            args().map(|arg| divergence(function, sharing, arg, depth - 1)).fold(Divergence::Never, Ord::max)
        }
        _ => Divergence::Possible,
    }
}
