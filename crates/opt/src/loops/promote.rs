//! Keeps a place that a loop updates in a value, and stores it once afterwards.

use weft_ir::loops::LoopId;
use weft_ir::variables::Variables;
use weft_ir::{Block, EntitySet, Function, Inst, Op, Type, Value};

use super::hoist::{is_invariant, last_certain_block};
use crate::analysis::alias::{Aliases, Location};
use crate::analysis::effects::plain_access;
use crate::analysis::structure::{Structure, homes};
use crate::context::Context;

/// Loops with more accesses are left alone, since each is compared with all.
const MOST_ACCESSES: usize = 256;

#[derive(Clone, Copy)]
struct Access {
    block: Block,
    inst: Value,
    location: Location,
    ty: Type,
}

/// Needs canonical blocks and hoisted addresses. Says whether it promoted anything.
///
/// Only a place that the loop is certain to write is promoted, so no store is made that the program would not make.
pub fn promote(function: &mut Function, structure: &Structure, aliases: &Aliases, context: Context) -> bool {
    let homes = homes(function, structure.cfg.order());
    let (mut done, mut plans) = (EntitySet::new(), Vec::new());
    for id in structure.loops.all.keys().rev() {
        let Some(accesses) = accesses(function, &structure.loops.all[id].blocks, aliases, context) else { continue };
        let certain = last_certain_block(function, structure, id);
        for store in accesses.iter().filter(|access| function[access.inst].ty.is_void()) {
            if done.contains(store.inst)
                || !is_invariant(structure, &homes, id, function[store.inst].args[0])
                || !structure.dominators.dominates(store.block, certain)
            {
                continue;
            }
            let overlapping = accesses.iter().filter(|other| aliases.may_overlap(&other.location, &store.location));
            if overlapping.clone().all(|other| other.location == store.location && other.ty == store.ty) {
                done.extend(overlapping.clone().map(|access| access.inst));
                plans.push((id, *store, overlapping.copied().collect::<Vec<_>>()));
            }
        }
    }
    if plans.is_empty() {
        return false;
    }
    let mut variables = Variables::default();
    for (id, store, group) in plans {
        rewrite(function, structure, &mut variables, id, store, &group);
    }
    variables.finish(function);
    true
}

/// The loads and stores of a loop that does nothing else to memory.
fn accesses(function: &Function, blocks: &[Block], aliases: &Aliases, context: Context) -> Option<Vec<Access>> {
    let mut accesses = Vec::new();
    for (block, inst) in blocks.iter().flat_map(|&block| function[block].insts.iter().map(move |&inst| (block, inst))) {
        let data = &function[inst];
        match plain_access(function, aliases, inst) {
            Some(location) if accesses.len() < MOST_ACCESSES => {
                let ty = data.args.get(1).map_or(data.ty, |&stored| function[stored].ty);
                accesses.push(Access { block, inst, location, ty });
            }
            _ if context.has_effect(data.op) || matches!(data.op, Op::Load(_) | Op::Gather { .. }) => return None,
            _ => {}
        }
    }
    Some(accesses)
}

fn rewrite(
    function: &mut Function,
    structure: &Structure,
    variables: &mut Variables,
    id: LoopId,
    store: Access,
    group: &[Access],
) {
    let model = function[store.inst].clone();
    let Op::Store(memory) = model.op else { unreachable!("promotion starts from a store") };
    let (pointer, preheader) = (model.args[0], structure.preheader(id));
    let variable = variables.declare(function.undef(store.ty));
    let first =
        function.append(preheader, Inst { span: model.span, ..Inst::new(Op::Load(memory), store.ty, &[pointer]) });
    variables.write(preheader, variable, first);
    for access in group {
        let value = match function[access.inst].args.get(1) {
            Some(&stored) => {
                variables.write(access.block, variable, stored);
                stored
            }
            None => variables.read(function, access.block, variable),
        };
        function.replace(access.inst, value);
    }
    for exit in structure.exit_blocks(function, id) {
        let last = variables.read(function, exit, variable);
        let store = function.values.push(Inst { args: [pointer, last][..].into(), ..model });
        function[exit].insts.insert(0, store);
    }
}
