//! Moves the members of packed structs in the widest pieces that their addresses allow. A GPU faults on any wider.

use weft_ir::{BinaryOp, CastOp, Function, Op, Type};

use crate::alignment::Zeros;

/// LLVM splits loads itself. Its pieces of a store would share one wide register, which NVIDIA's compiler gets wrong.
pub fn align_accesses(function: &mut Function, zeros: &Zeros) {
    weft_opt::rewrite(function, |builder, value| {
        let inst = &mut builder.function[value];
        let (Op::Load(memory) | Op::Store(memory)) = &mut inst.op else { return None };
        memory.align = memory.align.max(1 << zeros.of(inst.args[0]).min(3));
        let (memory, &[pointer, stored]) = (*memory, &inst.args[..]) else { return None };
        let (ty, step) = (builder.ty(stored), u32::from(memory.align));
        if ty.bytes() > step && !ty.is_vector() {
            let bits = builder.cast(CastOp::Bitcast, stored, ty.as_int());
            for start in (step..ty.bytes()).step_by(step as usize) {
                let high = builder.binary_with(BinaryOp::LShr, bits, (8 * start).into());
                let (place, piece) =
                    (builder.ptr_offset(pointer, start.into()), builder.resize(high, Type::int(8 * step), false));
                builder.store(place, piece, memory);
            }
            builder.function[value].args[1] = builder.resize(bits, Type::int(8 * step), false);
        }
        None
    });
}
