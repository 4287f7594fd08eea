//! Scalar replacement: cuts slots into pieces, and makes each piece an SSA value.

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{BinaryOp, Block, Builder, CastOp, EntitySet, Function, Op, Type, Value};

use super::uses::{Access, slot_uses};

/// Bytes of a slot that live in one value.
#[derive(Clone, Copy)]
struct Piece {
    offset: i64,
    ty: Type,
    variable: Variable,
}

impl Piece {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.ty.bytes())
    }
}

impl Access {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.ty.bytes())
    }
}

/// Removes every slot that is accessed at constant places only, or never read. Says whether there was any.
///
/// Accesses may overlap and differ in type, as those of unions do. They then shift and mask.
pub fn split_slots(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let blocks = reverse_postorder(function);
    let uses = slot_uses(function, &blocks);
    let (mut variables, mut all_pieces) = (Variables::default(), Vec::new());
    let mut rewritten: FxHashMap<Value, (Access, usize)> = FxHashMap::default();
    let mut computed = None;
    for uses in uses.values().filter(|uses| !uses.escapes && !uses.accesses.is_empty()) {
        let pieces = if uses.accesses.iter().all(|access| function[access.inst].ty.is_void()) {
            Vec::new()
        } else if uses.accesses.iter().any(|access| access.is_indexed) {
            continue;
        } else {
            let computed = computed.get_or_insert_with(|| computed_with(function, &blocks));
            let declare = |(offset, ty)| Piece { offset, ty, variable: variables.declare(function.undef(ty)) };
            let is_copy: Vec<bool> = uses.accesses.iter().map(|access| !computed.contains(access.inst)).collect();
            layout(&uses.accesses, &is_copy).into_iter().map(declare).collect()
        };
        rewritten.extend(uses.accesses.iter().map(|access| (access.inst, (*access, all_pieces.len()))));
        all_pieces.push(pieces);
    }
    if rewritten.is_empty() {
        return false;
    }
    for block in blocks {
        for value in std::mem::take(&mut function[block].insts) {
            let Some(&(access, index)) = rewritten.get(&value) else {
                function[block].insts.push(value);
                continue;
            };
            let pieces: &[Piece] = &all_pieces[index];
            let pieces = &pieces[pieces.partition_point(|piece| piece.end() <= access.offset)..];
            let pieces = &pieces[..pieces.partition_point(|piece| piece.offset < access.end())];
            let mut builder = Builder { span: function[value].span, function, block };
            match builder.function[value].args.get(1) {
                Some(&stored) => {
                    pieces.iter().for_each(|piece| write(&mut builder, &mut variables, piece, &access, stored))
                }
                None => {
                    let loaded = read(&mut builder, &mut variables, pieces, &access);
                    function.replace(value, loaded);
                }
            }
        }
    }
    variables.finish(function);
    true
}

/// The loads whose values are used for more than storing, and the stores of values that are not just loaded or constant.
///
/// The rest only copy memory, in words that say nothing about what it holds.
fn computed_with(function: &Function, blocks: &[Block]) -> EntitySet<Value> {
    let mut computed = EntitySet::with_capacity(function.values.len());
    for &block in blocks {
        for &value in &function[block].insts {
            let inst = &function[value];
            match inst.op {
                Op::Store(_) => {
                    let is_copy = matches!(function[inst.args[1]].op, Op::Load(_) | Op::Const(_) | Op::Undef);
                    computed.extend([inst.args[0]].into_iter().chain((!is_copy).then_some(value)));
                }
                _ => computed.extend(inst.args.iter().copied()),
            }
        }
        computed.extend(function[block].terminator.uses());
    }
    computed
}

/// The offset and type of each piece, in order. Only a copy is ever cut in two, unless accesses are staggered.
fn layout(accesses: &[Access], is_copy: &[bool]) -> Vec<(i64, Type)> {
    let mut edges: Vec<(i64, i32, i32)> = Vec::with_capacity(2 * accesses.len());
    let mut types: FxHashMap<(i64, u32), Type> = FxHashMap::default();
    for (access, &is_copy) in accesses.iter().zip(is_copy) {
        let whole = i32::from(!is_copy);
        edges.extend([(access.offset, 1, whole), (access.end(), -1, -whole)]);
        let ty = types.entry((access.offset, access.ty.bytes())).or_insert(access.ty);
        if !access.ty.is_int() {
            *ty = access.ty;
        }
    }
    // Ends sort before starts, so `whole` falls to zero between two neighbours.
    edges.sort_unstable();
    let (mut pieces, mut start, mut open, mut whole) = (Vec::new(), 0, 0, 0);
    for (at, change, whole_change) in edges {
        let is_cut = whole == 0 || whole + whole_change == 0;
        while is_cut && open > 0 && start < at {
            let bytes = 1 << (at - start).min(8).ilog2();
            pieces.push((start, types.get(&(start, bytes)).copied().unwrap_or(Type::int(8 * bytes))));
            start += i64::from(bytes);
        }
        if open == 0 {
            start = at;
        }
        (open, whole) = (open + change, whole + whole_change);
    }
    pieces
}

/// `value` as another type of its size.
pub fn reinterpret(builder: &mut Builder, value: Value, to: Type) -> Value {
    if builder.ty(value) == to {
        return value;
    }
    let bits = builder.cast(CastOp::Bitcast, value, to.as_int());
    builder.cast(CastOp::Bitcast, bits, to)
}

/// The bytes of `value`, which stands at offset `from`, that an integer of type `ty` at offset `to` covers.
fn moved(builder: &mut Builder, value: Value, from: i64, ty: Type, to: i64) -> Value {
    let bits = reinterpret(builder, value, builder.ty(value).as_int());
    let lowered = builder.binary_with(BinaryOp::LShr, bits, 8 * (to - from).max(0));
    let resized = builder.resize(lowered, ty, false);
    builder.binary_with(BinaryOp::Shl, resized, 8 * (from - to).max(0))
}

fn read(builder: &mut Builder, variables: &mut Variables, pieces: &[Piece], access: &Access) -> Value {
    let mut bits = None;
    for piece in pieces {
        let value = variables.read(builder.function, builder.block, piece.variable);
        if (piece.offset, piece.end()) == (access.offset, access.end()) {
            return reinterpret(builder, value, access.ty);
        }
        let part = moved(builder, value, piece.offset, access.ty.as_int(), access.offset);
        bits = Some(bits.map_or(part, |bits| builder.binary(BinaryOp::Or, bits, part)));
    }
    reinterpret(builder, bits.expect("pieces cover every access"), access.ty)
}

fn write(builder: &mut Builder, variables: &mut Variables, piece: &Piece, access: &Access, mut value: Value) {
    if (piece.offset, piece.end()) != (access.offset, access.end()) {
        let ty = piece.ty.as_int();
        value = moved(builder, value, access.offset, ty, piece.offset);
        if access.offset > piece.offset || access.end() < piece.end() {
            let ones = builder.int(access.ty.as_int(), -1);
            let written = moved(builder, ones, access.offset, ty, piece.offset);
            let old = variables.read(builder.function, builder.block, piece.variable);
            let (old, mask) = (reinterpret(builder, old, ty), builder.not(written));
            let kept = builder.binary(BinaryOp::And, old, mask);
            value = builder.binary(BinaryOp::Or, kept, value);
        }
    }
    let value = reinterpret(builder, value, piece.ty);
    variables.write(builder.block, piece.variable, value);
}
