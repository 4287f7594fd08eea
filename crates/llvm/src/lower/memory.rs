//! Loads and stores of consecutive lanes.

use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE, LLVMIntULE};
use llvm_sys::LLVMOpcode::{LLVMAnd, LLVMOr, LLVMPtrToInt, LLVMSub};
use smallvec::smallvec;
use weft_ir::{Memory, Type};

use super::registers::{Parts, Val};
use super::{Emitter, nothing};
use crate::builder::{Node, Ty};

/// Memory is protected in aligned runs of at least this size.
const PAGE: u64 = 4096;

/// The memory of one part of a vector.
struct Place {
    pointer: Node,
    align: u32,
    lane_bits: u32,
    lanes: Lanes,
}

/// Which lanes of a part are accessed.
enum Lanes {
    First(u32),
    Where(Node),
}

impl Emitter<'_> {
    /// Gives the place of each part of a value of type `ty` at `pointer`, from the number of its first lane.
    fn places(&self, ty: Type, pointer: Node, mask: Option<&Val>, memory: Memory) -> impl Fn(u32) -> Place {
        let (b, lane_bits) = (self.b, ty.bits());
        let size = self.lanes_per_part(ty, lane_bits);
        let conditions = mask.map(|mask| self.conditions(mask, lane_bits));
        move |first| {
            let (count, offset) = (size.min(u32::from(ty.lanes) - first), first * lane_bits / 8);
            let lanes = match &conditions {
                Some(conditions) if count == size => Lanes::Where(conditions[(first / size) as usize]),
                Some(all) => Lanes::Where(b.binary(LLVMAnd, all[all.len() - 1], self.first_lanes(count, size))),
                None if count.is_power_of_two() || !self.target.has_mask_registers() => Lanes::First(count),
                None => Lanes::Where(self.first_lanes(count, size)),
            };
            let pointer = if first == 0 { pointer } else { b.address(pointer, b.i32(offset), 1) };
            Place { pointer, align: 1 << (offset | u32::from(memory.align)).trailing_zeros(), lane_bits, lanes }
        }
    }

    /// Single bits, of which the first `count` are set.
    pub(super) fn first_lanes(&self, count: u32, size: u32) -> Node {
        Node::vector(&(0..size).map(|lane| self.b.int(1).constant((lane < count).into())).collect::<Vec<_>>())
    }

    pub(super) fn load(&self, ty: Type, pointer: Node, mask: Option<&Val>, memory: Memory) -> Val {
        let (b, places) = (self.b, self.places(ty, pointer, mask, memory));
        self.build(ty, ty.bits(), |part, first| {
            let place = places(first);
            match place.lanes {
                Lanes::First(count) => {
                    let loaded =
                        b.load(part.lane().vector(count), place.pointer, place.align).volatile(memory.volatile);
                    self.slice(loaded, 0, part.lanes())
                }
                Lanes::Where(on) if ty.is_vector() && self.target.has_masked_access(place.lane_bits) => {
                    b.intrinsic("llvm.masked.load", &[part, b.pointer()], &[place.pointer, on, part.zero()])
                }
                Lanes::Where(on) => self.load_where(part, &place, self.pack(on)),
            }
        })
    }

    /// A masked load without an instruction for it. Lanes that are off are read too, where that cannot fault.
    fn load_where(&self, part: Ty, place: &Place, on: Node) -> Node {
        let b = self.b;
        let word = |bits| b.int(64).constant(bits);
        let in_page = b.binary(LLVMAnd, b.cast(LLVMPtrToInt, place.pointer, b.int(64)), word(PAGE - 1));
        let one_page = b.icmp(LLVMIntULE, in_page, word(PAGE - u64::from(part.lanes() * place.lane_bits / 8)));
        let touched = b.binary(LLVMAnd, one_page, b.icmp(LLVMIntNE, on, on.ty().zero()));
        let whole = |pointer| -> Parts { smallvec![b.load(part, pointer, 1).volatile(true)] };
        let in_turn = || {
            self.copy_lanes(on, place.lane_bits, place.pointer, self.scratch(0));
            whole(self.scratch(0))
        };
        self.either(b.binary(LLVMOr, touched, self.all_set(on)), || whole(place.pointer), in_turn)[0]
    }

    /// A store that bypasses the caches, which needs an address that is aligned to its registers.
    pub(super) fn stream(&self, pointer: Node, value: &Val, memory: Memory) {
        let (b, align) = (self.b, value.part_lanes() * value.unit / 8);
        let skew = b.binary(LLVMAnd, b.cast(LLVMPtrToInt, pointer, b.int(64)), b.int(64).constant((align - 1).into()));
        let store = |memory, streaming| {
            self.store(pointer, value, None, memory, streaming);
            nothing()
        };
        self.either(
            b.icmp(LLVMIntEQ, skew, skew.ty().zero()),
            || store(Memory { align: align as u16, ..memory }, true),
            || store(memory, false),
        );
    }

    pub(super) fn store(&self, pointer: Node, value: &Val, mask: Option<&Val>, memory: Memory, streaming: bool) {
        let (b, places) = (self.b, self.places(value.ty, pointer, mask, memory));
        for (first, &part) in (0..).step_by(value.part_lanes() as usize).zip(&value.parts) {
            let place = places(first);
            let plain = |lanes| b.store(place.pointer, lanes, place.align).volatile(memory.volatile);
            match place.lanes {
                Lanes::First(count) => {
                    let store = plain(self.slice(part, 0, count));
                    if streaming {
                        b.annotate(store, "nontemporal", None, &[b.i32(1)]);
                    }
                }
                Lanes::Where(on) if value.ty.is_vector() && self.target.has_masked_access(place.lane_bits) => {
                    // LLVM 22 stores too many bytes if it folds a truncation into a store of one known lane.
                    let on = match self.target.has_mask_registers() && !value.ty.is_float() && place.lane_bits < 64 {
                        true => self.slice(
                            b.opaque_mask(self.slice(on, 0, on.lanes().next_power_of_two().max(8))),
                            0,
                            on.lanes(),
                        ),
                        false => on,
                    };
                    b.intrinsic("llvm.masked.store", &[part.ty(), b.pointer()], &[part, place.pointer, on]);
                }
                Lanes::Where(on) => {
                    let on = self.pack(on);
                    let whole = || {
                        plain(part);
                        nothing()
                    };
                    self.either(self.all_set(on), whole, || {
                        b.store(self.scratch(0), part, 1);
                        self.copy_lanes(on, place.lane_bits, self.scratch(0), place.pointer);
                        nothing()
                    });
                }
            }
        }
    }

    /// Copies the lanes that have a bit in the integer `on`.
    fn copy_lanes(&self, on: Node, lane_bits: u32, from: Node, to: Node) {
        let b = self.b;
        let on = b.resize(on, b.int(32), false);
        let copy = || {
            self.repeat(on, |left| {
                let lane = b.intrinsic("llvm.cttz", &[left.ty()], &[left, b.int(1).constant(1)]);
                let [from, to] = [from, to].map(|pointer| b.address(pointer, lane, lane_bits / 8));
                b.store(to, b.load(b.int(lane_bits), from, 1), 1);
                let rest = b.binary(LLVMAnd, left, b.binary(LLVMSub, left, b.i32(1)));
                (rest, b.icmp(LLVMIntEQ, rest, b.i32(0)))
            });
            nothing()
        };
        self.either(b.icmp(LLVMIntNE, on, b.i32(0)), copy, nothing);
    }

    pub(super) fn prefetch(&self, pointers: &Val) {
        let b = self.b;
        let [read, keep_close, data] = [0, 3, 1].map(|choice| b.i32(choice));
        b.intrinsic("llvm.prefetch", &[b.pointer()], &[self.extract(pointers, 0).only(), read, keep_close, data]);
    }
}
