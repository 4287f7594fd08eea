//! Private variables, addresses, loads, stores and copies.

use spirv::{MemoryAccess, Op};
use weft_ir::{self as ir, Args, BinaryOp, Flags, IntCond, Memory, Space, Value};

use super::{Body, Job, Outcome};
use crate::binary::{Id, Instruction};
use crate::constants::Content;
use crate::types::{Kind, Ty, Type};
use crate::{Result, ensure, error};

/// A constant with more scalars than this is copied from memory instead of stored piece by piece.
const MOST_STORES: u64 = 64;
/// No access gains from knowing more than this of its alignment.
const MOST_ALIGN: u32 = 128;

#[derive(Clone, Copy)]
pub struct Place {
    pointer: Value,
    align: u32,
    volatile: bool,
}

impl Place {
    pub fn new(pointer: Value, align: u32) -> Self {
        Self { pointer, align, volatile: false }
    }
}

impl Body<'_, '_> {
    /// A pointer operand, and the type that it points to.
    pub(super) fn pointer(&mut self, i: &mut Instruction) -> Result<(Value, Ty)> {
        let pointer = self.operand(i)?;
        self.unit.target(&pointer.ty).map(|target| (pointer.parts[0], target))
    }

    /// Reads an instruction's memory operands, if it has any.
    fn place(&self, pointer: Value, ty: &Type, i: &mut Instruction) -> Result<Place> {
        let access = MemoryAccess::from_bits_truncate(i.optional().unwrap_or(0));
        // A pointer's type does not tell whether it leads into a packed struct.
        let natural = if self.unit.has_packed_structs { 1 } else { ty.align };
        let align = if access.contains(MemoryAccess::ALIGNED) { i.word()?.max(1) } else { natural };
        Ok(Place { pointer, align, volatile: access.contains(MemoryAccess::VOLATILE) })
    }

    fn at(&mut self, place: Place, offset: u64) -> (Value, Memory) {
        let align = 1 << (offset | u64::from(place.align | MOST_ALIGN)).trailing_zeros();
        (self.b.ptr_offset(place.pointer, offset as i64), Memory { align, volatile: place.volatile })
    }

    pub(super) fn load(&mut self, ty: &Type, place: Place) -> Result<Args> {
        self.unit.spend(ty.weight)?;
        let leaves = ty.leaves()?.into_iter().map(|leaf| {
            let (pointer, memory) = self.at(place, leaf.offset);
            let value = self.b.load(if leaf.ty.is_bool() { ir::Type::I8 } else { leaf.ty }, pointer, memory);
            if leaf.ty.is_bool() { self.b.icmp_with(IntCond::Ne, value, 0) } else { value }
        });
        Ok(leaves.collect())
    }

    pub(super) fn store(&mut self, ty: &Type, parts: &[Value], place: Place) -> Result<()> {
        for (leaf, &part) in ty.leaves()?.into_iter().zip(parts) {
            let (pointer, memory) = self.at(place, leaf.offset);
            let value = if leaf.ty.is_bool() { self.b.resize(part, ir::Type::I8, false) } else { part };
            self.b.store(pointer, value, memory);
        }
        Ok(())
    }

    fn store_id(&mut self, id: Id, place: Place) -> Result<()> {
        let Some(constant) =
            self.unit.constants.get(&id).filter(|constant| constant.ty.leaf_count > MOST_STORES).cloned()
        else {
            let value = self.value(id)?;
            return self.store(&value.ty, &value.parts, place);
        };
        let source = match constant.content {
            Content::Null => None,
            _ => Some(self.b.global(self.unit.place_in_memory(&constant)?, Space::Constant)),
        };
        self.b.copy_memory(place.pointer, source, constant.ty.size, place.align.min(constant.ty.align));
        Ok(())
    }

    pub(super) fn store_instruction(&mut self, i: &mut Instruction) -> Result<()> {
        let ((pointer, ty), value) = (self.pointer(i)?, i.word()?);
        self.store_id(value, self.place(pointer, &ty, i)?)
    }

    fn slot(&mut self, name: &str, size: u64, align: u32) -> Place {
        let slot = self.b.function.add_slot(name, size, align);
        Place::new(self.b.function.slot_address(slot), align)
    }

    fn variable(&mut self, id: Id, ty: &Type) -> Result<Place> {
        let (name, _) = self.unit.symbol(id)?;
        Ok(self.slot(&name, ty.size, self.unit.alignment(id, ty)))
    }

    /// The address of a new variable that starts with `parts`.
    pub(super) fn spill(&mut self, ty: &Type, parts: &[Value]) -> Result<Value> {
        let place = self.slot("", ty.size, ty.align);
        self.store(ty, parts, place).map(|()| place.pointer)
    }

    /// A copy of what the parameter `id` points to, as a pointer of the same type.
    pub(super) fn private_copy(&mut self, id: Id, pointer: &Type, original: Value, align: u32) -> Result<Value> {
        let ty = self.unit.target(pointer)?;
        let copy = self.variable(id, &ty)?;
        self.b.copy_memory(copy.pointer, Some(original), ty.size, align.min(copy.align));
        self.reinterpret(copy.pointer, pointer.lane()?)
    }

    pub(super) fn copy_memory(&mut self, i: &mut Instruction) -> Result<()> {
        let ((to, ty), (from, from_ty)) = (self.pointer(i)?, self.pointer(i)?);
        let size =
            if i.op == Op::CopyMemory { self.b.int(ir::Type::I64, ty.size as i64) } else { self.index(i, false)? };
        // One set of memory operands is for both pointers.
        let mut again = *i;
        let to = self.place(to, &ty, i)?;
        let from = self.place(from, &from_ty, if i.operands.is_empty() { &mut again } else { i })?;
        let volatile = to.volatile || from.volatile;
        if let Some(size) = self.b.function.as_const(size).filter(|_| !volatile) {
            self.b.copy_memory(to.pointer, Some(from.pointer), size, to.align | from.align);
            return Ok(());
        }
        let (copy, after) = (self.b.function.add_block(), self.b.function.add_block());
        let is_empty = self.b.icmp_with(IntCond::Eq, size, 0);
        self.b.branch(is_empty, after, copy);
        self.b.block = copy;
        self.b.repeat(size, |b, index| {
            let (source, target) = (b.ptr_add(from.pointer, index), b.ptr_add(to.pointer, index));
            let byte = b.load(ir::Type::I8, source, Memory { align: 1, volatile });
            b.store(target, byte, Memory { align: 1, volatile });
        });
        self.b.jump(after);
        self.b.block = after;
        Ok(())
    }

    pub(super) fn memory(&mut self, job: &mut Job) -> Outcome {
        let i = &mut *job.i;
        let value = match i.op {
            Op::Load => {
                let (pointer, _) = self.pointer(i)?;
                let is_constant = self.b.ty(pointer).space() == Some(ir::Space::Constant);
                let pointer = self.in_private_copy(pointer, if is_constant { 6 } else { 0 }).unwrap_or(pointer);
                return self.load(&job.ty, self.place(pointer, &job.ty, i)?).map(Some);
            }
            Op::Variable => {
                let (_storage, place) = (i.word()?, self.variable(job.id, &*self.unit.target(&job.ty)?)?);
                i.optional().map_or(Ok(()), |initialiser| self.store_id(initialiser, place))?;
                place.pointer
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(i)?
            }
            Op::PtrDiff => {
                let ((a, ty), (b, _)) = (self.pointer(i)?, self.pointer(i)?);
                let (a, b) = (self.reinterpret(a, ir::Type::I64)?, self.reinterpret(b, ir::Type::I64)?);
                let bytes = self.b.binary(BinaryOp::Sub, a, b);
                let elements = self.b.binary_with(BinaryOp::SDiv, bytes, ty.size as i64);
                self.b.resize(elements, job.ty.lane()?, true)
            }
            Op::SizeOf => {
                let (_, ty) = self.pointer(i)?;
                self.b.int(job.ty.lane()?, ty.size as i64)
            }
            _ => return Ok(None),
        };
        Ok(Some(Args::from_slice(&[value])))
    }

    /// Old modules declare built-in variables as constant, but each work-item's copy is private.
    fn in_private_copy(&mut self, pointer: Value, depth: u32) -> Option<Value> {
        let (inst, depth) = (self.b.function[pointer].clone(), depth.checked_sub(1)?);
        match inst.op {
            ir::Op::PtrAdd => self.in_private_copy(inst.args[0], depth).map(|base| self.b.ptr_add(base, inst.args[1])),
            ir::Op::Cast(ir::CastOp::Bitcast) => self.in_private_copy(inst.args[0], depth),
            ir::Op::Slot(_) => Some(pointer),
            _ => None,
        }
    }

    fn access_chain(&mut self, i: &mut Instruction) -> Result<Value> {
        let (mut pointer, mut ty) = self.pointer(i)?;
        let mut steps_over_whole = matches!(i.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        ensure!(!steps_over_whole || !i.operands.is_empty(), "an operand is missing");
        while !i.operands.is_empty() {
            let index = self.index(i, true)?;
            if !std::mem::take(&mut steps_over_whole) {
                if let Kind::Struct(_) = ty.kind {
                    let index =
                        self.b.function.as_const(index).ok_or_else(|| error!("a member's index must be constant"))?;
                    let (member, offset) = ty.part(index)?;
                    (pointer, ty) = (self.b.ptr_offset(pointer, offset as i64), member);
                    continue;
                }
                ty = ty.element()?;
            }
            let size = self.b.int(ir::Type::I64, ty.size as i64);
            let bytes =
                self.b.flagged(ir::Op::Binary(BinaryOp::Mul), ir::Type::I64, &[index, size], Flags::NO_SIGNED_WRAP);
            pointer = self.b.ptr_add(pointer, bytes);
        }
        Ok(pointer)
    }
}
