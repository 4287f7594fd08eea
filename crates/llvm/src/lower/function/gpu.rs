//! The operations that PTX lowers in a way of its own.

use smallvec::SmallVec;
use weft_ir::{BinaryOp, Block, CastOp, Flags, Function, Op, Scope, Type, UnaryOp, Value};

use super::Lowering;
use crate::Error;
use crate::builder::Node;
use crate::lower::nothing;
use crate::lower::registers::Val;

impl Lowering<'_, '_> {
    /// The threads of the warp that take part in the sub-group operations of `block`.
    fn members(&mut self, block: Block) -> Node {
        let (e, leader) = (self.e, self.meetings[block].expect("the block has a sub-group operation"));
        let start = self.label(leader);
        *self.members[leader].get_or_insert_with(|| match leader {
            Function::ENTRY => e.b.i32(u32::MAX),
            _ => e.b.prepend_to(start, || e.active_threads()),
        })
    }

    /// Lowers an operation in the way of PTX, unless it has none of its own.
    pub(super) fn for_gpu(&mut self, value: Value, block: Block) -> Result<Option<Val>, Error> {
        use BinaryOp::{SMax, SMin, UMax, UMin};
        let (e, inst) = (self.e, &self.function[value]);
        let args = inst.args.iter().map(|&arg| self.value(arg)).collect::<Result<SmallVec<[_; 3]>, _>>()?;
        match inst.op {
            Op::Barrier(scope) if scope > Scope::SubGroup => e.block_barrier(),
            Op::Barrier(_) => e.warp_barrier(),
            // Other warps run while one waits for memory.
            Op::Prefetch => {}
            Op::Query(query, dim) => return Ok(e.query(query, dim)),
            Op::InSpace(space) => return Ok(Some(e.is_in_space(&args[0], space))),
            Op::SubGroupShuffle => return Ok(Some(e.exchange(self.members(block), &args[0], &args[1]))),
            Op::SubGroupBallot => return Ok(Some(e.ballot(self.members(block), &args[0]))),
            Op::Load(memory) if inst.flags.contains(Flags::INVARIANT) => {
                return Ok(Some(e.load_invariant(inst.ty, args[0].only(), memory)));
            }
            Op::Cast(CastOp::Trunc)
                if !inst.ty.is_vector() && !matches!(self.function[inst.args[0]].op, Op::Query(..)) =>
            {
                return Ok(Some(e.narrow_register(&e.resize(&args[0], inst.ty.bits(), false))));
            }
            Op::Binary(BinaryOp::Sub) if inst.ty == Type::I16 && self.function.as_const(inst.args[0]) == Some(0) => {
                return Ok(Some(e.in_whole_registers("neg", true, &args[1..])));
            }
            Op::Unary(UnaryOp::Abs) if inst.ty == Type::I16 => {
                return Ok(Some(e.in_whole_registers("abs", true, &args)));
            }
            Op::Binary(op @ (UMin | UMax | SMin | SMax)) if matches!(inst.ty, Type::I8 | Type::I16) => {
                let name = if matches!(op, UMin | SMin) { "min" } else { "max" };
                return Ok(Some(e.in_whole_registers(name, matches!(op, SMin | SMax), &args)));
            }
            Op::Unary(op) if inst.flags.contains(Flags::NORMAL_OPERAND) => {
                return Ok(Some(args[0].map(|part| e.special_function(op, part, true))));
            }
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)) if inst.ty == Type::I64 => {
                let (left, bits) = (&self.function[inst.args[0]], self.function.as_const(inst.args[1]));
                let factor = bits.map(|bits| if op == BinaryOp::Shl { 1 << (bits % 64) } else { bits });
                if let Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)) = left.op
                    && let Some(factor) = factor.and_then(|factor| i32::try_from(factor).ok())
                    && self.function[left.args[0]].ty == Type::I32
                {
                    let narrow = self.value(left.args[0])?;
                    return Ok(Some(e.wide_product(&narrow, factor, cast == CastOp::SExt)));
                }
                return Ok(None);
            }
            Op::Atomic(op, sync) => {
                let ty = args.get(1).map_or(inst.ty, |operand| operand.ty);
                return Ok(Some(e.gpu_atomic(op, sync, ty, &args[0], &args[1..])));
            }
            _ => return Ok(None),
        }
        Ok(Some(Val::new(Type::VOID, nothing())))
    }
}
