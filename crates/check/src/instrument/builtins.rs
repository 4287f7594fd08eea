//! What becomes of the calls of built-in functions.

use std::ops::Range;

use weft_ir::calls::{bottom_up, callees, flattened_sizes};
use weft_ir::{EntitySet, FuncId, Function, Inst, Module, Op, Scope, SecondaryMap, Type};

use crate::sites::Meeting;

#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// It is checked as part of its caller.
    Inline,
    /// The same, but its accesses are the group's.
    Copy,
    /// It stays as it is, and its results are uninitialised if an argument is.
    Arithmetic,
    /// All of a group or sub-group must call it. A barrier's first argument has its fences.
    Meets(Scope, Meeting, Operands),
    /// A function of those work-items of a sub-group that call it.
    Shares(Operands),
    Image {
        writes: bool,
    },
}

/// What a collective does with the values of the work-items.
#[derive(Clone, Copy, PartialEq)]
pub enum Operands {
    Combines,
    /// It takes only some, so the rest may be uninitialised.
    Picks,
}

/// By the start of the name. The first that fits counts.
const TREATMENTS: &[(&[&str], Treatment)] = {
    use {Meeting::*, Operands::*, Scope::*, Treatment::*};
    &[
        (&["barrier(", "work_group_barrier(", "async_work_group_copy_fence("], Meets(WorkGroup, Barrier, Combines)),
        (&["sub_group_barrier("], Meets(SubGroup, Barrier, Combines)),
        (&["async_work_group_"], Copy),
        (&["work_group_broadcast"], Meets(WorkGroup, Collective, Picks)),
        (
            &["work_group_reduce", "work_group_scan", "work_group_any", "work_group_all"],
            Meets(WorkGroup, Collective, Combines),
        ),
        (&["sub_group_broadcast("], Meets(SubGroup, Collective, Picks)),
        (
            &["sub_group_reduce", "sub_group_scan", "sub_group_any", "sub_group_all"],
            Meets(SubGroup, Collective, Combines),
        ),
        (&["sub_group_shuffle", "sub_group_broadcast", "sub_group_non_uniform_broadcast"], Shares(Picks)),
        (&["sub_group_rotate", "sub_group_clustered_rotate"], Shares(Picks)),
        (&["sub_group_non_uniform", "sub_group_clustered", "sub_group_ballot("], Shares(Combines)),
        (&["read_image"], Image { writes: false }),
        (&["write_image"], Image { writes: true }),
        (&["get_image"], Arithmetic),
        // These use only some bits of their arguments, or are fences.
        (&["select(", "bitselect(", "shuffle", "upsample(", "cross(", "convert_"], Inline),
        (&["mem_fence(", "read_mem_fence(", "write_mem_fence(", "atomic_work_item_fence("], Inline),
    ]
};

/// The treatment of each function that is a built-in.
pub fn treatments(module: &Module) -> SecondaryMap<FuncId, Option<Treatment>> {
    let treat = |function: &Function| {
        let has_place = function.blocks.values().any(|block| block.span.is_known());
        (!has_place && weft_builtins::is_defined(&function.name)).then(|| {
            let fits = |starts: &[&str]| starts.iter().any(|start| function.name.starts_with(start));
            let takes_pointer = function.param_types().iter().any(|ty| ty.is_ptr());
            let otherwise = if takes_pointer { Treatment::Inline } else { Treatment::Arithmetic };
            TREATMENTS.iter().find(|(starts, _)| fits(starts)).map_or(otherwise, |&(_, treatment)| treatment)
        })
    };
    module.functions.iter().map(|(id, function)| (id, treat(function))).collect()
}

/// One of the user's functions, and where its values come from.
pub struct Expanded {
    pub id: FuncId,
    /// The values of asynchronous copies. Those before are the user's own, and those after of other built-ins.
    pub copies: Range<usize>,
}

/// Inlines what is checked as part of its caller, and gives the user's functions that are left, callees first.
pub fn expand(module: &mut Module, treatments: &SecondaryMap<FuncId, Option<Treatment>>) -> Vec<Expanded> {
    // Two calls of a function with a barrier are two barriers.
    let kernel = module.kernels[0].function;
    let convergent = flattened_sizes(module, [kernel].into_iter(), |_| None);
    weft_opt::inline_plainly(module, kernel, |id, _| treatments[id].is_none() && convergent[id].is_some());

    let mut own = bottom_up(module, [kernel].into_iter());
    own.retain(|&id| treatments[id].is_none());
    let expand = |id: FuncId| {
        let start = module.functions[id].values.len();
        meet_before_copies(&mut module.functions[id], treatments);
        let is_part = |callee, _: &Function| treatments[callee] == Some(Treatment::Inline);
        let mut copied = EntitySet::new();
        let copies = callees(&module.functions[id]).filter(|&callee| treatments[callee] == Some(Treatment::Copy));
        copied.extend(bottom_up(module, copies));
        weft_opt::inline_plainly(module, id, |callee, _| copied.contains(callee));
        let copies = start..module.functions[id].values.len();
        weft_opt::inline_plainly(module, id, is_part);
        Expanded { id, copies }
    };
    own.into_iter().map(expand).collect()
}

/// All of a group must reach a copy, which a barrier shows.
fn meet_before_copies(function: &mut Function, treatments: &SecondaryMap<FuncId, Option<Treatment>>) {
    weft_opt::rewrite(function, |build, value| {
        if matches!(build.function[value].op, Op::Call(callee) if treatments[callee] == Some(Treatment::Copy)) {
            let barrier = Inst { span: build.span, ..Inst::new(Op::Barrier(Scope::WorkGroup), Type::VOID, &[]) };
            build.function.append(build.block, barrier);
        }
        None
    });
}
