//! Removes loads whose values are at hand, and stores that change nothing or are overwritten.

use rustc_hash::FxHashMap;
use weft_ir::{Block, Builder, Function, Op, Scope, Terminator, Value};

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::effects::{Write, plain_access};
use crate::analysis::structure::Structure;
use crate::context::Context;
use crate::slots::split::reinterpret;

/// The most writes that one access looks past, which keeps the pass linear.
const REACH: usize = 192;

/// What a place held in a block, after so many writes of the log.
#[derive(Clone, Copy)]
struct Content {
    value: Value,
    block: Block,
    time: usize,
}

/// Needs a reducible function. Says whether it removed anything.
///
/// Blocks are visited in reverse postorder, with a log of the writes passed. A loop's header logs those of the whole
/// loop. So every write on a path from a dominating access to the current one is in the log between the two.
pub fn forward_memory(function: &mut Function, context: Context) -> bool {
    let Structure { cfg, dominators, loops } = Structure::new(function);
    let aliases = Aliases::new(function, &cfg, context.kernel.is_some());
    let mut contents: FxHashMap<Location, Content> = FxHashMap::default();
    let (mut log, mut changed) = (Vec::<Write>::new(), false);
    for &block in cfg.order() {
        if let Some(id) = loops.headed_by(block) {
            log.extend(Write::all_in(function, &aliases, context, &loops.all[id].blocks));
        }
        for value in std::mem::take(&mut function[block].insts) {
            let Some(location) = plain_access(function, &aliases, value) else {
                log.extend(Write::of(function, &aliases, context, value));
                function[block].insts.push(value);
                continue;
            };
            let held = contents.get_mut(&location).filter(|held| {
                let since = &log[held.time..];
                let is_intact =
                    since.len() <= REACH && !since.iter().any(|write| write.may_change(&aliases, &location));
                dominators.dominates(held.block, block) && is_intact
            });
            let stored = function[value].args.get(1).map(|&stored| function.resolve(stored));
            match (held, stored) {
                (Some(held), None) if function[held.value].ty.lanes == function[value].ty.lanes => {
                    let (ty, span) = (function[value].ty, function[value].span);
                    let equal = reinterpret(&mut Builder { function, block, span }, held.value, ty);
                    function.replace(value, equal);
                    changed = true;
                }
                (Some(held), Some(stored)) if held.value == stored => changed = true,
                _ => {
                    log.extend(stored.map(|_| Write::At(location)));
                    contents.insert(location, Content { value: stored.unwrap_or(value), block, time: log.len() });
                    function[block].insts.push(value);
                }
            }
        }
        changed |=
            remove_overwritten(function, &aliases, context, block) | remove_idle_barriers(function, context, block);
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

/// Removes the stores of a block that a later one repeats before anything can read them.
fn remove_overwritten(function: &mut Function, aliases: &Aliases, context: Context, block: Block) -> bool {
    /// The number of later stores that are remembered.
    const WINDOW: usize = 32;
    let mut insts = std::mem::take(&mut function[block].insts);
    let (mut later, count) = (Vec::<Location>::new(), insts.len());
    insts.reverse();
    insts.retain(|&value| {
        let op = function[value].op;
        match plain_access(function, aliases, value) {
            Some(location) if matches!(op, Op::Load(_)) => later.retain(|other| !aliases.may_overlap(other, &location)),
            Some(location) if later.contains(&location) => return false,
            Some(location) => {
                later.truncate(WINDOW);
                later.insert(0, location);
            }
            None if context.has_effect(op) || matches!(op, Op::Load(_) | Op::Gather { .. }) => later.clear(),
            None => {}
        }
        true
    });
    insts.reverse();
    function[block].insts = insts;
    function[block].insts.len() != count
}

/// Removes the barriers of a block that have no access or other effect between them and the one before, or the start
/// or end of the kernel.
fn remove_idle_barriers(function: &mut Function, context: Context, block: Block) -> bool {
    let mut insts = std::mem::take(&mut function[block].insts);
    let (count, is_kernel) = (insts.len(), context.kernel.is_some());
    let mut waited = (is_kernel && block == Function::ENTRY).then_some(Scope::WorkGroup);
    insts.retain(|&value| match function[value].op {
        Op::Barrier(scope) if Some(scope) == waited => false,
        op => {
            waited = if let Op::Barrier(scope) = op { Some(scope) } else { waited.filter(|_| op.is_pure()) };
            true
        }
    });
    if is_kernel && matches!(function[block].terminator, Terminator::Return(_)) {
        insts.pop_if(|value| matches!(function[*value].op, Op::Barrier(_)));
    }
    function[block].insts = insts;
    function[block].insts.len() != count
}
