//! Turns variable indices into small private arrays into chains of selects.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, Builder, CastOp, EntitySet, Function, IntCond, Memory, Op, Slot, Type, Value};

use super::uses::{Access, slot_uses};
use crate::analysis::ranges::Ranges;
use crate::analysis::structure::{Homes, homes, incoming};
use crate::analysis::variance::{Variance, Variances};
use crate::context::Context;
use crate::edit::interpose;
use crate::simplify::editor::scaled;

/// The most places that one access may choose among.
pub const MOST_PLACES: i64 = 16;

/// What accesses cost across lanes, in selects.
const GATHER_COST: usize = 12;
const SCATTER_COST: usize = 24;
const PLAIN_COST: usize = 1;

/// The places that an access may touch: `index * stride + offset` for each index from `first` to `last`.
struct Choice {
    slot: Slot,
    access: Access,
    /// The index is the sum of these values times these factors.
    terms: Vec<(Value, i64)>,
    stride: i64,
    first: i64,
    last: i64,
}

/// Makes all accesses to a slot constant, where that is cheaper than leaving it in memory. Says whether it did for any.
///
/// An index that work-items share costs nothing in memory. One that differs makes a gather or scatter, unless
/// they run one at a time.
pub fn expand_indices(function: &mut Function, context: Context) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::new(function);
    let uses = slot_uses(function, cfg.order());
    let mut indexed =
        uses.iter().filter(|(_, uses)| !uses.escapes && uses.accesses.iter().any(|a| a.is_indexed)).peekable();
    if indexed.peek().is_none() {
        return false;
    }
    let (ranges, variances) = (Ranges::new(function, context.facts), Variances::new(function, &cfg, context));
    let mut chosen: FxHashMap<Value, Choice> = FxHashMap::default();
    for (slot, uses) in indexed {
        let choices =
            uses.accesses.iter().filter(|access| access.is_indexed).map(|a| choice(function, &ranges, slot, *a));
        let Some(choices) = choices.collect::<Option<Vec<Choice>>>() else { continue };
        let in_memory = |access: &Access| match &function[access.inst] {
            _ if context.facts.few_items => PLAIN_COST,
            inst if !access.is_indexed || variances.of(inst.args[0]) < Variance::Linear => PLAIN_COST,
            inst if inst.ty.is_void() => SCATTER_COST,
            _ => GATHER_COST,
        };
        let selects: i64 = choices.iter().map(|choice| choice.last - choice.first).sum();
        if selects as usize <= uses.accesses.iter().map(in_memory).sum() {
            chosen.extend(choices.into_iter().map(|choice| (choice.access.inst, choice)));
        }
    }
    let mut early: Vec<&Choice> = chosen.values().filter(|choice| choice.access.leads_block).collect();
    early.sort_unstable_by_key(|choice| choice.access.inst);
    let mut taken = EntitySet::new();
    early.retain(|choice| taken.insert(choice.access.block));
    let homes = homes(function, cfg.order());
    let mut moved = EntitySet::new();
    moved.extend(
        early
            .into_iter()
            .filter(|choice| store_on_edges(function, &cfg, &homes, choice))
            .map(|choice| choice.access.inst),
    );
    let mut blocks: Vec<_> = chosen.values().map(|choice| choice.access.block).collect();
    blocks.sort_unstable();
    blocks.dedup();
    for &block in &blocks {
        for value in std::mem::take(&mut function[block].insts) {
            match chosen.get(&value) {
                Some(_) if moved.contains(value) => {}
                Some(choice) => expand(&mut Builder { span: function[value].span, function, block }, choice),
                None => function[block].insts.push(value),
            }
        }
    }
    function.resolve_aliases();
    !blocks.is_empty()
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn choice(function: &Function, ranges: &Ranges, slot: Slot, access: Access) -> Option<Choice> {
    let (mut terms, mut low, mut high) = (Vec::new(), 0i64, 0i64);
    let mut pointer = function[access.inst].args[0];
    while let [base, bytes] = function[pointer].args[..] {
        if function.as_const(bytes).is_none() {
            let range = ranges.of(function, bytes);
            (low, high) = (low.saturating_add(range.min), high.saturating_add(range.max));
            terms.push(
                scaled(function, bytes).filter(|(_, factor)| (1..1 << 20).contains(factor)).unwrap_or((bytes, 1)),
            );
        }
        pointer = base;
    }
    let stride = terms.iter().fold(0, |stride, &(_, factor)| gcd(stride, factor));
    terms.iter_mut().for_each(|(_, factor)| *factor /= stride);
    let room = i64::try_from(function.slots[slot].size).ok()? - i64::from(access.ty.bytes());
    let first = (low.max(-access.offset).checked_add(stride - 1)?).div_euclid(stride);
    let last = high.min(room.checked_sub(access.offset)?).div_euclid(stride);
    (0..MOST_PLACES).contains(&last.checked_sub(first)?).then_some(Choice { slot, access, terms, stride, first, last })
}

/// Copies a store whose index is a constant on each edge into its block to those edges. Says whether it could.
///
/// Such stores follow an unrolled search, and each edge then changes one element without any comparison.
fn store_on_edges(function: &mut Function, cfg: &Cfg, homes: &Homes, choice: &Choice) -> bool {
    let Access { block, inst, offset, .. } = choice.access;
    let (&[(term, _)], &[_, stored]) = (&choice.terms[..], &function[inst].args[..]) else { return false };
    let index = if function[term].op == Op::Cast(CastOp::SExt) { function[term].args[0] } else { term };
    let Some(nth) = function[block].params.iter().position(|&param| param == index) else { return false };
    let sources = cfg.predecessors(block);
    let places: Option<Vec<u64>> = incoming(function, sources, block, nth).map(|arg| function.as_const(arg)).collect();
    let Some(places) = places.filter(|places| places.len() == sources.len() && homes[stored] != block) else {
        return false;
    };
    for (&from, bits) in sources.iter().zip(places) {
        let place = function[index].ty.signed(bits).wrapping_mul(choice.stride).wrapping_add(offset);
        let (between, base) = (interpose(function, &[from], block), function.slot_address(choice.slot));
        let mut builder = Builder { span: function[inst].span, function, block: between };
        let pointer = builder.ptr_offset(base, place);
        builder.store(pointer, stored, Memory::aligned(1));
    }
    true
}

fn expand(builder: &mut Builder, choice: &Choice) {
    let Access { inst, ty, offset, .. } = choice.access;
    let mut index = builder.int(Type::I32, 0);
    for &(term, factor) in &choice.terms {
        let narrow = builder.cast(CastOp::Trunc, term, Type::I32);
        let scaled = builder.binary_with(BinaryOp::Mul, narrow, factor);
        index = builder.binary(BinaryOp::Add, index, scaled);
    }
    let (base, memory) = (builder.function.slot_address(choice.slot), Memory::aligned(1));
    let stored = builder.function[inst].args.get(1).copied();
    let mut loaded = builder.function.undef(ty);
    for place in choice.first..=choice.last {
        let pointer = builder.ptr_offset(base, place * choice.stride + offset);
        let (is_here, old) = (builder.icmp_with(IntCond::Eq, index, place), builder.load(ty, pointer, memory));
        match stored {
            Some(stored) => {
                let new = builder.select(is_here, stored, old);
                builder.store(pointer, new, memory);
            }
            None => loaded = builder.select(is_here, old, loaded),
        }
    }
    builder.function.replace(inst, loaded);
}
