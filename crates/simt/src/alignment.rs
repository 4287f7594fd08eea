//! How many low bits of each integer and pointer are known to be zero.

use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, CastOp, Function, Global, GlobalId, Op, PrimaryMap, SecondaryMap, Value};

pub struct Zeros(SecondaryMap<Value, u8>);

impl Zeros {
    /// `params` has the count for the function's first parameters.
    pub fn new(function: &Function, cfg: &Cfg, globals: &PrimaryMap<GlobalId, Global>, params: &[u32]) -> Self {
        // Block parameters start with all bits clear, and lose those that an edge does not keep.
        let mut zeros = Self(SecondaryMap::with_default(64));
        for (value, inst) in function.values.iter().filter(|(_, inst)| inst.op.is_constant()) {
            zeros.0[value] = match inst.op {
                Op::Const(bits) => bits.trailing_zeros() as u8,
                Op::Global(id) => globals[id].align.trailing_zeros() as u8,
                _ => 0,
            };
        }
        for (index, &param) in function.params().iter().enumerate() {
            zeros.0[param] = params.get(index).map_or(0, |&count| count as u8);
        }
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in cfg.order() {
                function[block]
                    .insts
                    .iter()
                    .for_each(|&value| zeros.0[value] = zeros.result(function, value).min(64) as u8);
                for edge in function[block].terminator.edges() {
                    for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                        if zeros.0[arg] < zeros.0[param] {
                            // Going down a few bits at a time would take many rounds, for counts that nobody needs.
                            zeros.0[param] = zeros.0[arg].min(8);
                            again |= cfg.position(edge.to) <= cfg.position(block);
                        }
                    }
                }
            }
        }
        zeros
    }

    pub fn of(&self, value: Value) -> u32 {
        self.0[value].into()
    }

    fn result(&self, function: &Function, value: Value) -> u32 {
        use BinaryOp::*;
        let inst = &function[value];
        let of = |index: usize| self.of(inst.args[index]);
        let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
        let count = constant.map(|bits| bits as u32 % inst.ty.bits().max(1));
        match (inst.op, count) {
            (Op::Binary(Add | Sub | Or | Xor | UMin | UMax | SMin | SMax | URem | SRem) | Op::PtrAdd, _) => {
                of(0).min(of(1))
            }
            (Op::Binary(And), _) => of(0).max(of(1)),
            (Op::Binary(Mul), _) => of(0) + of(1),
            (Op::Binary(Shl), _) => of(0) + count.unwrap_or(0),
            (Op::Binary(LShr | AShr), Some(count)) => of(0).saturating_sub(count),
            (Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt), _) => of(0),
            (Op::Select, _) => of(1).min(of(2)),
            _ => 0,
        }
    }
}
