//! Frees a kernel from groups too small to fill a vector, so that lanes can run across several of them.

use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, Module, Op, Query};

use super::Unit;
use super::usage::Usage;

/// Derives local and group ids from the global id, if groups are narrower than `lanes` and share nothing. Says whether.
pub fn ungroup(module: &mut Module, usage: &Usage, facts: &Facts, lanes: u32) -> bool {
    let Some(sizes) = facts.local_size.filter(|sizes| sizes.iter().all(|&size| size < lanes)) else { return false };
    if !usage.groups || usage.checked || usage.local_memory || usage.sub_groups || usage.barriers && sizes != [1; 3] {
        return false;
    }
    for function in module.functions.values_mut() {
        let mut unit = Unit::new(function.clone(), Vec::new());
        unit.rewrite(|place, value| {
            let mut build = place.build();
            let (query, dim) = match build.function[value].op {
                Op::Barrier(_) => return Some(build.function.undef(weft_ir::Type::VOID)),
                Op::Query(query, dim) => (query, dim),
                _ => return None,
            };
            let size = u64::from(sizes[usize::from(dim)]);
            let whole = match query {
                Query::LocalSize | Query::EnqueuedLocalSize => return Some(build.int(weft_ir::Type::I64, size as i64)),
                Query::NumGroups => build.query(Query::GlobalSize, dim),
                Query::LocalId | Query::GroupId if facts.zero_offset => build.query(Query::GlobalId, dim),
                Query::LocalId | Query::GroupId => {
                    let [id, offset] = [Query::GlobalId, Query::GlobalOffset].map(|query| build.query(query, dim));
                    build.binary(BinaryOp::Sub, id, offset)
                }
                _ => return None,
            };
            let (op, by) = match (query == Query::LocalId, size.is_power_of_two()) {
                (false, _) if size == 1 => return Some(whole),
                (false, true) => (BinaryOp::LShr, size.ilog2().into()),
                (false, false) => (BinaryOp::UDiv, size),
                (true, true) => (BinaryOp::And, size - 1),
                (true, false) => (BinaryOp::URem, size),
            };
            Some(build.binary_with(op, whole, by as i64))
        });
        *function = unit.function;
    }
    true
}
