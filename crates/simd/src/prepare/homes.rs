//! Where the values that live across a barrier wait.
//!
//! One is computed again if it follows cheaply from the ids, kept once in a cell if it is the same for the whole
//! group, and otherwise kept in an array with a place for each work-item.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, Block, EntitySet, Function, Op, SecondaryMap, Type, Value};

use super::Cell;
use crate::abi::Footprint;
use crate::analysis::Analysis;

/// Where a value waits at a barrier.
#[derive(Clone, Copy)]
pub enum Home {
    Recomputed,
    Cell(Cell),
    /// A per-item array, after others with this many bytes for each item.
    Array(u64),
}

/// Adds a per-item array with elements of `size` bytes, and gives the bytes for each item before it.
pub fn new_array(footprint: &mut Footprint, size: u32) -> u64 {
    let before = footprint.private_per_item.next_multiple_of(4);
    footprint.private_per_item = before + u64::from(size);
    before
}

struct Array {
    before: u64,
    size: u32,
    /// The region starts at which it holds a value.
    busy: EntitySet<Block>,
}

/// Gives each `live` value a home. Cells are numbered from `first_cell`.
///
/// Values that never wait at the same barrier share an array. The successive values of one variable get the same one
/// where they can, so that a region which leaves the variable alone need not copy it.
pub fn assign(
    function: &Function,
    cfg: &Cfg,
    live: &SecondaryMap<Block, Vec<Value>>,
    group: &Analysis,
    first_cell: usize,
    footprint: &mut Footprint,
) -> FxHashMap<Value, Home> {
    /// Keeps the search linear.
    const MOST_TRIED: usize = 64;
    let (costs, variable_of) = (recomputation_costs(function, cfg), variables(function, cfg));
    let (mut homes, mut variables) = (FxHashMap::default(), BTreeMap::<Value, BTreeMap<Value, Vec<Block>>>::new());
    for (start, &value) in live.iter().flat_map(|(start, values)| values.iter().map(move |value| (start, value))) {
        let cell = Cell { id: first_cell + homes.len(), ty: function[value].ty };
        if costs[value].is_some() {
            homes.insert(value, Home::Recomputed);
        } else if group.shape(value).is_uniform() {
            homes.entry(value).or_insert(Home::Cell(cell));
        } else {
            variables.entry(variable_of(value)).or_default().entry(value).or_default().push(start);
        }
    }
    let mut arrays = Vec::<Array>::new();
    for (variable, values) in variables {
        let (size, mut own) = (stored_type(function[variable].ty).bytes(), Vec::<usize>::new());
        let everywhere: Vec<Block> = values.values().flatten().copied().collect();
        for (value, starts) in values {
            let free = |at: usize, starts: &[Block]| {
                arrays[at].size == size && !starts.iter().any(|&start| arrays[at].busy.contains(start))
            };
            let other = || (0..arrays.len()).rev().take(MOST_TRIED).find(|&at| free(at, &everywhere));
            let at = own.iter().copied().find(|&at| free(at, &starts)).or_else(other).unwrap_or_else(|| {
                arrays.push(Array { before: new_array(footprint, size), size, busy: EntitySet::new() });
                arrays.len() - 1
            });
            own.extend((!own.contains(&at)).then_some(at));
            arrays[at].busy.extend(starts);
            homes.insert(value, Home::Array(arrays[at].before));
        }
    }
    homes
}

/// Maps the values that block parameters connect to one of them.
fn variables(function: &Function, cfg: &Cfg) -> impl Fn(Value) -> Value {
    let mut leaders = SecondaryMap::<Value, Option<Value>>::new();
    let leader = |leaders: &SecondaryMap<_, _>, value| {
        std::iter::successors(Some(value), |&at| leaders[at]).last().unwrap_or(value)
    };
    for edge in cfg.order().iter().flat_map(|&block| function[block].terminator.edges()) {
        for (&param, &arg) in
            function[edge.to].params.iter().zip(&edge.args).filter(|&(_, &arg)| !function[arg].op.is_constant())
        {
            let (new, old) = (leader(&leaders, param), leader(&leaders, arg));
            if new != old {
                leaders[new] = Some(old);
            }
        }
    }
    move |value| leader(&leaders, value)
}

/// The number of instructions behind each value that follows from the inputs by a few cheap ones.
fn recomputation_costs(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Option<u32>> {
    const MOST: u32 = 24;
    let mut costs = SecondaryMap::new();
    function.params().iter().for_each(|&param| costs[param] = Some(0));
    for &value in cfg.order().iter().flat_map(|&block| &function[block].insts) {
        let inst = &function[value];
        let own = match inst.op {
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => MOST / 3,
            op if op.is_pure() && !inst.ty.is_float() => 1,
            _ => continue,
        };
        let operands = inst.args.iter().map(|&arg| if function[arg].op.is_constant() { Some(0) } else { costs[arg] });
        costs[value] = operands.sum::<Option<u32>>().map(|sum| sum + own).filter(|&cost| cost <= MOST);
    }
    costs
}

pub fn stored_type(ty: Type) -> Type {
    if ty.is_bool() { Type::I32 } else { ty }
}
