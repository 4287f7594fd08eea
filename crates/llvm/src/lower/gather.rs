//! Loads and stores with an address for each lane.

use llvm_sys::LLVMOpcode::{LLVMAnd, LLVMIntToPtr};
use weft_ir::{BinaryOp, Memory, Type};

use super::Emitter;
use super::registers::{Parts, Val};
use crate::builder::Node;

/// `base + index * scale` for each signed index.
pub struct Addresses<'v> {
    pub base: Node,
    pub indices: &'v Val,
    pub scale: u32,
    pub memory: Memory,
}

impl Emitter<'_> {
    /// The pointers and conditions of each instruction that accesses lanes of this width.
    fn runs(&self, addresses: &Addresses, mask: Option<&Val>, bits: u32) -> Vec<[Node; 2]> {
        let (b, indices) = (self.b, addresses.indices);
        let unit = bits.max(indices.unit);
        let size = self.lanes_per_part(indices.ty, unit);
        // Without mask registers, the instruction takes a mask as wide as its data.
        let conditions = mask.map(|mask| self.regroup(&self.conditions(mask, bits), indices.lanes(), size));
        let run = |(index, part): (usize, Node)| {
            let count = indices.lanes() - index as u32 * size;
            let on = match &conditions {
                Some(conditions) if count >= size => conditions[index],
                Some(conditions) => b.binary(LLVMAnd, conditions[index], self.first_lanes(count, size)),
                None => self.first_lanes(count, size),
            };
            [b.address(addresses.base, part, addresses.scale), on]
        };
        self.split(indices, size).into_iter().enumerate().map(run).collect()
    }

    /// Gives the pointer of a lane. Lanes that are off point to the stack, which saves a branch for each.
    fn lane_pointers(&self, addresses: &Addresses, mask: Option<&Val>) -> impl Fn(u32) -> Node {
        let (b, &Addresses { base, indices, scale, .. }) = (self.b, addresses);
        let redirected = mask.map(|mask| {
            let each = |pointer| self.splat(&self.bitcast(&Self::pointer(pointer), Type::I64), indices.ty.lanes, 64);
            let offsets = self.binary_with(BinaryOp::Mul, &self.resize(indices, 64, true), scale.into());
            self.select(mask, &self.binary(BinaryOp::Add, &each(base), &offsets), &each(self.scratch(0)))
        });
        move |lane| match &redirected {
            Some(pointers) => b.cast(LLVMIntToPtr, self.lane(pointers, lane), b.pointer()),
            None => b.address(base, self.lane(indices, lane), scale),
        }
    }

    pub(super) fn gather(&self, ty: Type, addresses: &Addresses, mask: Option<&Val>) -> Val {
        let (b, bits, memory) = (self.b, ty.bits(), addresses.memory);
        if self.target.has_gather() && ty.lanes >= 4 && !memory.volatile {
            if bits >= 32 {
                let gather = |[pointers, on]: [Node; 2]| {
                    let result = self.part_type(ty, bits).lane().vector(on.lanes());
                    b.intrinsic("llvm.masked.gather", &[result, pointers.ty()], &[pointers, on, result.zero()])
                };
                return self.assemble(
                    ty,
                    bits,
                    &self.runs(addresses, mask, bits).into_iter().map(gather).collect::<Parts>(),
                );
            }
            if u32::from(memory.align) >= bits / 8 && addresses.scale.is_power_of_two() {
                return self.gather_from_words(ty, addresses, mask);
            }
        }
        let pointer = self.lane_pointers(addresses, mask);
        self.build(ty, bits, |part, first| {
            let load = |lane| b.load(part.lane(), pointer(first + lane), memory.align.into()).volatile(memory.volatile);
            if !ty.is_vector() {
                return load(0);
            }
            let lanes = 0..part.lanes().min(u32::from(ty.lanes) - first);
            lanes.fold(part.undef(), |vector, lane| b.insert(vector, load(lane), b.i32(lane)))
        })
    }

    /// Gathers narrow lanes out of the aligned 32-bit words that hold them, which lie in the same pages.
    fn gather_from_words(&self, ty: Type, addresses: &Addresses, mask: Option<&Val>) -> Val {
        use BinaryOp::*;
        let &Addresses { base, indices, scale, .. } = addresses;
        let address = self.bitcast(&Self::pointer(base), Type::I64);
        let base = self.bitcast(&self.binary_with(And, &address, !3), Self::pointer(base).ty).only();
        let skew = self.resize(&self.binary_with(And, &address, 3), indices.unit, false);
        let (mut words, mut bytes) = (indices.clone(), self.splat(&skew, ty.lanes, indices.unit));
        if scale < 4 {
            bytes = self.binary(Add, &bytes, &self.binary_with(And, &self.binary_with(Mul, indices, scale.into()), 3));
            let whole = self.binary_with(AShr, indices, (4 / scale).ilog2().into());
            words = self.binary(Add, &whole, &self.binary_with(LShr, &bytes, 2));
        }
        let addresses = Addresses { base, indices: &words, scale: scale.max(4), memory: Memory::aligned(4) };
        let words = self.gather(Type::I32.with_lanes(ty.lanes), &addresses, mask);
        self.resize_as(&self.binary(LShr, &words, &self.binary_with(Shl, &self.resize(&bytes, 32, false), 3)), ty)
    }

    pub(super) fn scatter(&self, value: &Val, addresses: &Addresses, mask: Option<&Val>) {
        let (b, memory) = (self.b, addresses.memory);
        if self.target.has_scatter() && value.unit >= 32 && value.lanes() >= 4 {
            let runs = self.runs(addresses, mask, value.unit);
            for (part, &[pointers, on]) in self.split(value, runs[0][1].lanes()).into_iter().zip(&runs) {
                b.intrinsic("llvm.masked.scatter", &[part.ty(), pointers.ty()], &[part, pointers, on]);
            }
            return;
        }
        let pointer = self.lane_pointers(addresses, mask);
        for lane in 0..value.lanes() {
            b.store(pointer(lane), self.lane(value, lane), memory.align.into()).volatile(memory.volatile);
        }
    }
}
