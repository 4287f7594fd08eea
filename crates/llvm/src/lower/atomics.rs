//! Atomic operations and fences.

use llvm_sys::LLVMAtomicOrdering::{self, *};
use llvm_sys::LLVMAtomicRMWBinOp::*;
use weft_ir::{AtomicOp, Ordering, Scope, Sync, Type};

use super::Emitter;
use super::registers::Val;
use crate::builder::Node;

fn ordering(ordering: Ordering) -> LLVMAtomicOrdering {
    match ordering {
        Ordering::Relaxed => LLVMAtomicOrderingMonotonic,
        Ordering::Acquire => LLVMAtomicOrderingAcquire,
        Ordering::Release => LLVMAtomicOrderingRelease,
        Ordering::AcqRel => LLVMAtomicOrderingAcquireRelease,
        Ordering::SeqCst => LLVMAtomicOrderingSequentiallyConsistent,
    }
}

/// The ordering of a load or a store, which can only be ordered on one `side`.
fn one_sided(wanted: Ordering, side: Ordering) -> LLVMAtomicOrdering {
    ordering(if matches!(wanted, Ordering::Relaxed | Ordering::SeqCst) { wanted } else { side })
}

impl Emitter<'_> {
    /// Gives the value of type `ty` that was in memory; a store gives its operand.
    pub(super) fn atomic(&self, op: AtomicOp, sync: Sync, ty: Type, pointer: Node, operands: &[Val]) -> Val {
        let (b, int) = (self.b, ty.as_int());
        let bits = |value: &Val| self.bitcast(value, int).only();
        let typed = |bits| self.bitcast(&Val::scalar(int, bits), ty);
        let load = |ordering| b.load(b.int(ty.bits()), pointer, ty.bytes()).ordered(ordering);
        let modify = |op| b.modify(op, pointer, bits(&operands[0]), ordering(sync.ordering));
        typed(match op {
            AtomicOp::Load => load(one_sided(sync.ordering, Ordering::Acquire)),
            AtomicOp::Store => {
                let new = bits(&operands[0]);
                b.store(pointer, new, ty.bytes()).ordered(one_sided(sync.ordering, Ordering::Release));
                new
            }
            AtomicOp::CompareExchange => b.compare_exchange(pointer, bits(&operands[0]), bits(&operands[1]))[0],
            AtomicOp::Exchange => modify(LLVMAtomicRMWBinOpXchg),
            AtomicOp::Add => modify(LLVMAtomicRMWBinOpAdd),
            AtomicOp::Sub => modify(LLVMAtomicRMWBinOpSub),
            AtomicOp::And => modify(LLVMAtomicRMWBinOpAnd),
            AtomicOp::Or => modify(LLVMAtomicRMWBinOpOr),
            AtomicOp::Xor => modify(LLVMAtomicRMWBinOpXor),
            AtomicOp::UMin => modify(LLVMAtomicRMWBinOpUMin),
            AtomicOp::UMax => modify(LLVMAtomicRMWBinOpUMax),
            AtomicOp::SMin => modify(LLVMAtomicRMWBinOpMin),
            AtomicOp::SMax => modify(LLVMAtomicRMWBinOpMax),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => self.repeat(load(LLVMAtomicOrderingMonotonic), |old| {
                let new = self.binary(op.combiner().expect("these three combine"), &typed(old), &operands[0]);
                b.compare_exchange(pointer, old, bits(&new)).into()
            }),
        })
    }

    pub(super) fn fence(&self, sync: Sync) {
        match sync.ordering {
            Ordering::Relaxed => {}
            _ if self.target.is_ptx() => self.gpu_fence(sync),
            // One thread runs a whole work-group.
            wanted => self.b.fence(ordering(wanted), sync.scope <= Scope::WorkGroup),
        }
    }
}
