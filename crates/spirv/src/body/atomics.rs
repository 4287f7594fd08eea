//! Atomic operations, fences and barriers.

use spirv::{MemorySemantics as Semantics, Op};
use weft_ir::{self as ir, Args, AtomicOp, IntCond, Ordering, Scope, Sync, Value};

use super::{Body, Job, Outcome};
use crate::binary::Instruction;
use crate::{Result, ensure};

impl Body<'_, '_> {
    /// An operand's value if it is constant. The strongest meaning is right for one that is not.
    fn setting(&mut self, i: &mut Instruction) -> Result<Option<u32>> {
        let value = self.scalar(i)?;
        Ok(self.b.function.as_const(value).map(|bits| bits as u32))
    }

    fn scope(&mut self, i: &mut Instruction) -> Result<Scope> {
        Ok(match self.setting(i)?.and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Invocation) => Scope::WorkItem,
            Some(spirv::Scope::Subgroup) => Scope::SubGroup,
            Some(spirv::Scope::Workgroup) => Scope::WorkGroup,
            Some(spirv::Scope::Device) => Scope::Device,
            _ => Scope::System,
        })
    }

    /// The work-items that run an instruction together.
    pub(super) fn execution_scope(&mut self, i: &mut Instruction) -> Result<Scope> {
        let scope = self.scope(i)?;
        ensure!(matches!(scope, Scope::SubGroup | Scope::WorkGroup), "its scope is neither Workgroup nor Subgroup");
        Ok(scope)
    }

    fn ordering(&mut self, i: &mut Instruction) -> Result<Ordering> {
        let semantics = self.setting(i)?.map_or(Semantics::SEQUENTIALLY_CONSISTENT, Semantics::from_bits_truncate);
        let has = |order| semantics.intersects(order | Semantics::ACQUIRE_RELEASE);
        Ok(match (has(Semantics::ACQUIRE), has(Semantics::RELEASE)) {
            _ if semantics.contains(Semantics::SEQUENTIALLY_CONSISTENT) => Ordering::SeqCst,
            (true, true) => Ordering::AcqRel,
            (true, false) => Ordering::Acquire,
            (false, true) => Ordering::Release,
            (false, false) => Ordering::Relaxed,
        })
    }

    fn sync(&mut self, i: &mut Instruction) -> Result<Sync> {
        Ok(Sync { scope: self.scope(i)?, ordering: self.ordering(i)? })
    }

    fn fence(&mut self, sync: Sync) {
        if sync.ordering != Ordering::Relaxed && sync.scope != Scope::WorkItem {
            self.b.inst(ir::Op::Fence(sync), ir::Type::VOID, &[]);
        }
    }

    pub(super) fn barrier(&mut self, i: &mut Instruction) -> Result<()> {
        if i.op == Op::MemoryBarrier {
            return self.sync(i).map(|sync| self.fence(sync));
        }
        // The library's asynchronous copies are done at once, so to wait for them is to wait for the group.
        let scope = self.execution_scope(i)?;
        let sync = if i.op == Op::ControlBarrier { Some(self.sync(i)?) } else { None };
        // A barrier itself orders memory only among the work-items that meet at it.
        let beyond = sync.filter(|sync| sync.scope > scope);
        beyond.into_iter().for_each(|sync| self.fence(sync));
        self.b.inst(ir::Op::Barrier(scope), ir::Type::VOID, &[]);
        beyond.into_iter().for_each(|sync| self.fence(sync));
        Ok(())
    }

    /// Loads, stores and exchanges move bits, so floats go as integers, as they do in the library.
    fn move_atomically(
        &mut self,
        op: AtomicOp,
        sync: Sync,
        pointer: Value,
        ty: ir::Type,
        operands: &[Value],
    ) -> Result<Value> {
        ensure!(!ty.is_bool(), "a boolean cannot be atomic");
        // Half of an order means nothing to a load or a store.
        let ordering = match (op, sync.ordering) {
            (AtomicOp::Load, Ordering::Release | Ordering::AcqRel) => Ordering::Acquire,
            (AtomicOp::Store, Ordering::Acquire | Ordering::AcqRel) => Ordering::Release,
            (_, ordering) => ordering,
        };
        let bits = operands.iter().map(|&operand| self.reinterpret(operand, ty.as_int()));
        let args: Args = std::iter::once(Ok(pointer)).chain(bits).collect::<Result<_>>()?;
        let inst = ir::Op::Atomic(op, Sync { ordering, ..sync });
        if op == AtomicOp::Store {
            return Ok(self.b.inst(inst, ir::Type::VOID, &args));
        }
        let old = self.b.inst(inst, ty.as_int(), &args);
        self.reinterpret(old, ty)
    }

    pub(super) fn atomic_store(&mut self, i: &mut Instruction) -> Result<()> {
        let (pointer, sync) = (self.scalar(i)?, self.sync(i)?);
        let value = if i.op == Op::AtomicStore { self.scalar(i)? } else { self.b.int(ir::Type::I32, 0) };
        self.move_atomically(AtomicOp::Store, sync, pointer, self.b.ty(value), &[value]).map(drop)
    }

    pub(super) fn atomic(&mut self, job: &mut Job) -> Outcome {
        let i = &mut *job.i;
        let op = match i.op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
            Op::AtomicSMin => AtomicOp::SMin,
            Op::AtomicUMin => AtomicOp::UMin,
            Op::AtomicSMax => AtomicOp::SMax,
            Op::AtomicUMax => AtomicOp::UMax,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            Op::AtomicFAddEXT => AtomicOp::FAdd,
            Op::AtomicFMinEXT => AtomicOp::FMin,
            Op::AtomicFMaxEXT => AtomicOp::FMax,
            _ => return Ok(None),
        };
        let (pointer, sync, ty) = (self.scalar(i)?, self.sync(i)?, job.ty.lane()?);
        let old = match (i.op, op) {
            (Op::AtomicFlagTestAndSet, _) => {
                let set = self.b.int(ir::Type::I32, 1);
                let old = self.move_atomically(op, sync, pointer, ir::Type::I32, &[set])?;
                self.b.icmp_with(IntCond::Ne, old, 0)
            }
            (_, AtomicOp::Load) => self.move_atomically(op, sync, pointer, ty, &[])?,
            (_, AtomicOp::Exchange) => {
                let new = self.scalar(i)?;
                self.move_atomically(op, sync, pointer, ty, &[new])?
            }
            (_, AtomicOp::CompareExchange) => {
                let (on_failure, new, expected) = (self.ordering(i)?, self.scalar(i)?, self.scalar(i)?);
                let ordering = match (sync.ordering, on_failure) {
                    (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                    (on_success, _) => on_success.max(on_failure),
                };
                self.move_atomically(op, Sync { ordering, ..sync }, pointer, ty, &[expected, new])?
            }
            _ => {
                let by_one = matches!(i.op, Op::AtomicIIncrement | Op::AtomicIDecrement);
                let operand = if by_one { self.b.int(ty, 1) } else { self.scalar(i)? };
                self.b.inst(ir::Op::Atomic(op, sync), ty, &[pointer, operand])
            }
        };
        Ok(Some(Args::from_slice(&[old])))
    }
}
