//! Rules for addresses and single memory accesses.
//!
//! Casts to the generic space move outwards, until they meet an access, which drops them. Constant offsets do too, so
//! that neighbouring addresses share a base.

use weft_ir::{BinaryOp, CastOp, Inst, Op, Space, Type, Value};

use super::editor::{Editor, Node};
use crate::analysis::alias::split_offset;

/// How many selects deep an access follows a choice between private variables.
const CHOICE_DEPTH: u32 = 3;

impl Editor<'_> {
    /// The pointer that a generic one was cast from.
    fn specific(&self, pointer: Value) -> Option<Value> {
        self.as_cast(pointer, CastOp::Space).filter(|_| self.ty(pointer).space() == Some(Space::Generic))
    }

    /// Two generic pointers in the one space that both come from. Null comes from any.
    pub(super) fn specific_pair(&mut self, a: Value, b: Value) -> Option<[Value; 2]> {
        let ty = self.ty(self.specific(a).or(self.specific(b))?);
        let belongs =
            |pointer| self.constant(pointer) == Some(0) || self.specific(pointer).is_some_and(|p| self.ty(p) == ty);
        (belongs(a) && belongs(b)).then(|| [a, b].map(|pointer| self.cast(CastOp::Space, pointer, ty)))
    }

    pub(super) fn advance(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        if self.constant(bytes) == Some(0) {
            return Some(pointer);
        }
        if let Some(specific) = self.specific(pointer) {
            let moved = self.ptr_add(specific, bytes);
            return Some(self.cast(CastOp::Space, moved, self.ty(pointer)));
        }
        let [base, first] = self.operands(pointer, Op::PtrAdd)?;
        let offset = self.constant(first)?;
        Some(match self.constant(bytes) {
            Some(second) => self.ptr_offset(base, offset.wrapping_add(second) as i64),
            None => {
                let moved = self.ptr_add(base, bytes);
                self.ptr_add(moved, first)
            }
        })
    }

    pub(super) fn in_space(&mut self, space: Space, node: Node) -> Option<Value> {
        let known = self.ty(self.specific(node.args[0])?).space()?;
        let holds = known == space || (known, space) == (Space::Constant, Space::Global);
        Some(self.int(node.ty, holds.into()))
    }

    /// The difference of two addresses as integers, where one pointer is the other plus an offset.
    pub(super) fn pointer_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let [a, b] = [a, b].map(|address| self.as_cast(address, CastOp::Bitcast).filter(|&p| self.ty(p).is_ptr()));
        let [a, b] = self.specific_pair(a?, b?).unwrap_or([a?, b?]);
        let ((a, a_offset), (b, b_offset)) = (split_offset(self.function, a), split_offset(self.function, b));
        let bytes = match self.operands(a, Op::PtrAdd) {
            _ if a == b => self.int(self.ty(a).as_int(), 0),
            Some([base, bytes]) if base == b => bytes,
            _ => return None,
        };
        Some(self.binary_with(BinaryOp::Add, bytes, a_offset.wrapping_sub(b_offset) as u64))
    }

    /// Simplifies an instruction that is not pure, in place. Gives what replaces it, if it need not stay.
    pub(super) fn access(&mut self, value: Value) -> Option<Value> {
        let (op, ty) = (self.op(value), self.ty(value));
        let mask = match op {
            Op::Load(_) => 1,
            Op::Store(_) | Op::Gather { .. } => 2,
            Op::Scatter { .. } => 3,
            Op::Atomic(..) | Op::Prefetch => usize::MAX,
            _ => return None,
        };
        let pointer = self.function[value].args[0];
        let pointer = self.specific(pointer).unwrap_or(pointer);
        self.function[value].args[0] = pointer;
        match self.function[value].args.get(mask).and_then(|&mask| self.constant(mask)) {
            Some(0) => return Some(self.nothing(ty)),
            Some(_) if matches!(op, Op::Load(_) | Op::Store(_)) => self.function[value].args.truncate(mask),
            _ => {}
        }
        match op {
            Op::Load(memory) if !memory.volatile => match self.context.constant_at(self.function, pointer, ty) {
                Some(bits) => Some(self.int(ty, bits)),
                None => self.access_either(value, ty),
            },
            Op::Store(memory) if !memory.volatile => self.access_either(value, self.ty(self.function[value].args[1])),
            _ => None,
        }
    }

    /// Stands for an instruction that does nothing. Where that has no result, any constant will do.
    fn nothing(&mut self, ty: Type) -> Value {
        self.function.undef(if ty.is_void() { Type::BOOL } else { ty })
    }

    /// Turns an access through a choice of private variables into accesses to each, so that they can leave memory.
    fn access_either(&mut self, value: Value, ty: Type) -> Option<Value> {
        let (base, offset) = split_offset(self.function, self.function[value].args[0]);
        let [condition, a, b] = self.operands(base, Op::Select)?;
        if ty.is_vector() || !self.is_in_slots(base, offset, ty, CHOICE_DEPTH) {
            return None;
        }
        let inst = self.function[value].clone();
        let (Op::Load(memory) | Op::Store(memory)) = inst.op else { return None };
        let like = |op, ty, args: &[Value]| Inst { span: inst.span, ..Inst::new(op, ty, args) };
        let [a, b] = [a, b].map(|pointer| self.ptr_offset(pointer, offset));
        let Some(&stored) = inst.args.get(1) else {
            let [a, b] = [a, b].map(|pointer| self.append(like(inst.op, ty, &[pointer])));
            return Some(self.select(condition, a, b));
        };
        for (pointer, chosen) in [(a, true), (b, false)] {
            let old = self.append(like(Op::Load(memory), ty, &[pointer]));
            let new = if chosen { self.select(condition, stored, old) } else { self.select(condition, old, stored) };
            self.append(like(inst.op, inst.ty, &[pointer, new]));
        }
        Some(self.nothing(inst.ty))
    }

    fn is_in_slots(&self, pointer: Value, offset: i64, ty: Type, depth: u32) -> bool {
        let (base, own) = split_offset(self.function, pointer);
        let offset = offset.wrapping_add(own);
        match (self.op(base), &self.function[base].args[..]) {
            (Op::Slot(slot), _) => {
                offset >= 0 && offset as u64 + u64::from(ty.bytes()) <= self.function.slots[slot].size
            }
            (Op::Select, [_, arms @ ..]) => {
                depth > 0 && arms.iter().all(|&arm| self.is_in_slots(arm, offset, ty, depth - 1))
            }
            _ => false,
        }
    }
}
