//! Checks the shapes that [`crate::analysis::shape::guess`] gave.

use weft_ir::{Args, BinaryOp, CastOp, IntCond, Memory, Op, Type, Value};

use super::Emitter;

impl Emitter<'_, '_, '_> {
    /// Leaves for the general code unless `value` has its guessed shape.
    pub(super) fn check_guess(&mut self, value: Value) {
        let inst = &self.source[value];
        let holds = if inst.op == Op::Select {
            let condition = self.scalar(inst.args[0], 0);
            if self.shape(inst.args[1]).is_uniform() { self.out.not(condition) } else { condition }
        } else if let Op::Load(memory) = inst.op {
            self.elements_agree(inst.args[0], inst.ty, memory)
        } else {
            self.ends_agree(value)
        };
        let right = self.out.new_block();
        self.out.branch(holds, right, self.bail.expect("guessing needs somewhere to bail out to"));
        self.out.block = right;
    }

    /// Whether all work-items have the same element at `pointer`, which is consecutive.
    fn elements_agree(&mut self, pointer: Value, ty: Type, memory: Memory) -> Value {
        let (first, lanes) = (self.scalar(pointer, 0), self.layout.lanes);
        let first = self.out.load(ty, first, memory);
        let (first, parts) = (self.out.splat(first, lanes), self.parts());
        let same = |part| {
            let address = self.first_lane(pointer, part, None);
            let elements = self.out.load(ty.with_lanes(lanes), address, memory);
            self.out.icmp(IntCond::Eq, elements, first)
        };
        let same: Args = parts.into_iter().map(same).collect();
        let everywhere = self.out.fold(BinaryOp::And, &same);
        self.out.reduce(BinaryOp::And, everywhere)
    }

    /// Between two ends that do not wrap round, each of these operations is monotonic or has monotonic pieces, so it
    /// has the shape throughout if its results at the ends are as far apart as the shape says.
    fn ends_agree(&mut self, value: Value) -> Value {
        use BinaryOp::{AShr, And, SDiv, SMax, SMin, SRem, Sub};
        let inst = &self.source[value];
        let at = usize::from(self.shape(inst.args[0]).is_uniform());
        let operand = self.shape(inst.args[at]);
        let (low, high) = self.layout.reach(operand).expect("a guess has a known reach");
        let (first, other) = (self.scalar(inst.args[at], 0), inst.args.get(1 - at).map(|&arg| self.scalar(arg, 0)));
        let uniform = self.shape(value).is_uniform();
        let out = &mut *self.out;
        let ends = [out.plus(first, low), out.plus(first, high)];
        let signed = match inst.op {
            Op::ICmp(cond) => cond.is_signed(),
            op => matches!(op, Op::Cast(CastOp::SExt) | Op::Binary(SMin | SMax | SDiv | SRem | AShr)),
        };
        let in_order = match operand.small {
            true => out.bool(true),
            false => out.icmp(if signed { IntCond::SLt } else { IntCond::ULt }, ends[0], ends[1]),
        };
        match (inst.op, other) {
            (Op::ICmp(IntCond::Eq | IntCond::Ne), Some(other)) => {
                let distance = out.binary(Sub, other, ends[0]);
                out.icmp_with(IntCond::UGt, distance, high - low)
            }
            (_, Some(other)) => {
                let [a, b] =
                    ends.map(|end| out.inst(inst.op, inst.ty, &if at == 0 { [end, other] } else { [other, end] }));
                let alike = if inst.ty.is_bool() {
                    let differ = out.binary(BinaryOp::Xor, a, b);
                    out.not(differ)
                } else {
                    let distance = out.binary(Sub, b, a);
                    out.icmp_with(IntCond::Eq, distance, if uniform { 0 } else { high - low })
                };
                out.binary(And, in_order, alike)
            }
            (_, None) => in_order,
        }
    }
}
