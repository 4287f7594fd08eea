//! Operations that move values between lanes.

use llvm_sys::LLVMIntPredicate::LLVMIntNE;
use llvm_sys::LLVMOpcode::{LLVMAdd, LLVMAnd, LLVMMul};
use weft_ir::{BinaryOp, IntCond, Memory, Scalar, Space, Type};

use super::Emitter;
use super::gather::Addresses;
use super::registers::{Parts, Val, tree};
use crate::Isa;
use crate::builder::Node;

/// A table that takes more permutations than this for each register of indices is read from memory.
const MOST_PERMUTATIONS: u32 = 8;

impl Emitter<'_> {
    /// A scalar as the lanes of a vector with this unit hold it.
    fn to_lane(&self, scalar: &Val, vector: Type, unit: u32) -> Node {
        match scalar.ty.scalar {
            Scalar::Bool => self.b.resize(scalar.only(), self.part_type(vector, unit).lane(), true),
            Scalar::Ptr(_) if vector.is_vector() => self.bitcast(scalar, Type::I64).only(),
            _ => scalar.only(),
        }
    }

    /// The scalar of type `ty` that a lane holds.
    pub(super) fn lane_to_scalar(&self, lane: Node, ty: Type) -> Val {
        match ty.scalar {
            Scalar::Bool => Val::scalar(ty, self.b.icmp(LLVMIntNE, lane, lane.ty().zero())),
            _ => self.bitcast(&Val::scalar(ty, lane), ty),
        }
    }

    pub(super) fn splat(&self, scalar: &Val, lanes: u16, unit: u32) -> Val {
        let ty = scalar.ty.with_lanes(lanes);
        let part = self.slice(self.to_lane(scalar, ty, unit), 0, self.lanes_per_part(ty, unit));
        self.build(ty, unit, |_, _| part)
    }

    pub(super) fn extract(&self, vector: &Val, lane: u32) -> Val {
        self.lane_to_scalar(self.lane(vector, lane % vector.lanes()), vector.ty.lane())
    }

    /// Stores a vector in new memory on the stack, for [`Self::extract_spilled`].
    pub(super) fn spill(&self, vector: &Val) -> Node {
        self.spill_to(self.spill_area(vector), vector)
    }

    pub(super) fn spill_area(&self, vector: &Val) -> Node {
        self.stack((vector.lanes().next_power_of_two() * vector.unit / 8).into(), Self::STACK_ALIGN)
    }

    pub(super) fn spill_to(&self, area: Node, vector: &Val) -> Node {
        let vector = if vector.ty.is_bool() { self.mask_to_ints(vector) } else { vector.clone() };
        let size = vector.part_lanes() * vector.unit / 8;
        for (index, &part) in (0..).zip(&vector.parts) {
            self.b.store(self.b.address(area, self.b.i32(index), size), part, size);
        }
        area
    }

    pub(super) fn extract_spilled(&self, vector: &Val, area: Node, lane: &Val) -> Val {
        let (b, bytes) = (self.b, vector.unit / 8);
        let lane = self.binary_with(BinaryOp::And, lane, u64::from(vector.lanes().next_power_of_two()) - 1);
        let ty = if vector.ty.is_bool() { b.int(vector.unit) } else { vector.parts[0].ty().lane() };
        self.lane_to_scalar(b.load(ty, b.address(area, lane.only(), bytes), bytes), vector.ty.lane())
    }

    pub(super) fn insert(&self, vector: &Val, scalar: &Val, lane: u32) -> Val {
        if !vector.ty.is_vector() {
            return scalar.clone();
        }
        let (mut result, lane, size) = (vector.clone(), lane % vector.lanes(), vector.part_lanes());
        let part = &mut result.parts[(lane / size) as usize];
        *part = self.b.insert(*part, self.to_lane(scalar, vector.ty, vector.unit), self.b.i32(lane % size));
        result
    }

    pub(super) fn insert_anywhere(&self, vector: &Val, scalar: &Val, lane: &Val) -> Val {
        let (lanes, unit) = (vector.ty.lanes, vector.unit);
        let lane = self.splat(&self.resize(lane, unit, false), lanes, unit);
        let chosen = self.icmp(IntCond::Eq, &lane, &self.constant_lanes(lane.ty, unit, u64::from));
        self.select(&chosen, &self.splat(scalar, lanes, unit), vector)
    }

    /// The listed lanes of `a` and then `b`. A number past both means any value.
    pub(super) fn shuffle(&self, a: &Val, b: &Val, list: &[u64]) -> Val {
        let ty = a.ty.with_lanes(list.len() as u16);
        let source = |number: u64| match u32::try_from(number).ok()? {
            lane if lane < a.lanes() => Some((0, lane)),
            lane => Some((1, lane - a.lanes())).filter(|&(_, lane)| lane < b.lanes()),
        };
        if let &[only] = list {
            let (operand, lane) = source(only).unwrap_or_default();
            return self.extract([a, b][operand], lane);
        }
        if ty.is_bool() {
            // A lane that holds any value must still be true or false.
            let list: Vec<_> = list.iter().map(|&number| source(number).map_or(0, |_| number)).collect();
            return self.ints_to_mask(&self.shuffle(&self.mask_to_ints(a), &self.mask_to_ints(b), &list));
        }
        let vectors = [a, b].map(|v| if v.ty.is_vector() { v.clone() } else { self.splat(v, 2, v.unit) });
        let size = vectors[0].part_lanes().max(vectors[1].part_lanes());
        let parts = vectors.map(|vector| self.split(&vector, size));
        self.build(ty, a.unit, |part, first| {
            let pick = |lane: u32| {
                let (operand, lane) = source(*list.get(lane as usize)?)?;
                Some((parts[operand][(lane / size) as usize], lane % size))
            };
            self.combine(&(first..first + part.lanes()).map(pick).collect::<Vec<_>>()).unwrap_or(part.zero())
        })
    }

    /// One register from the given lanes of any number of others, unless no lane is given.
    fn combine(&self, picks: &[Option<(Node, u32)>]) -> Option<Node> {
        let mut sources = Parts::new();
        for &(source, _) in picks.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let size = sources.first()?.lanes();
        let place = |source| sources.iter().position(|&known| known == source).unwrap_or_default();
        let from_pair = |(index, pair): (usize, &[Node])| {
            let own = |pick: &Option<(Node, u32)>| {
                pick.filter(|&(source, _)| place(source) / 2 == index)
                    .map(|(source, lane)| lane + place(source) as u32 % 2 * size)
            };
            self.b.shuffle(pair[0], pair[pair.len() - 1], picks.iter().map(own))
        };
        let merged: Parts = sources.chunks(2).enumerate().map(from_pair).collect();
        if let &[only] = &merged[..] {
            return Some(only);
        }
        let in_place = (0..).zip(picks).map(|(lane, pick)| pick.map(|(source, _)| (merged[place(source) / 2], lane)));
        self.combine(&in_place.collect::<Vec<_>>())
    }

    pub(super) fn permute(&self, table: &Val, indices: &Val) -> Val {
        use BinaryOp::*;
        let (ty, bits) = (table.ty.with_lanes(indices.ty.lanes), table.unit);
        let words = Type::I32.with_lanes((table.lanes() * bits / 32) as u16);
        if !table.ty.is_vector() {
            return self.splat(table, ty.lanes, bits);
        } else if !ty.is_vector() {
            return self.extract_spilled(table, self.spill(table), indices);
        } else if ty.is_bool() {
            return self.ints_to_mask(&self.permute(&self.mask_to_ints(table), indices));
        } else if words.lanes < 2 {
            return self.resize_as(&self.permute(&self.resize(table, 32, false), indices), ty);
        }
        let reach = self.target.register_bits() / 32 * if self.target.has_mask_registers() { 2 } else { 1 };
        if u32::from(words.lanes) > MOST_PERMUTATIONS * reach {
            let addresses = Addresses {
                base: self.spill(table),
                indices: &self.binary_with(And, indices, u64::from(table.lanes()) - 1),
                scale: bits / 8,
                memory: Memory::aligned(bits as u16 / 8),
            };
            return self.gather(ty, &addresses, None);
        }
        let table = self.bitcast(table, words);
        match bits {
            32 => self.bitcast(&self.permute_words(&table, indices, reach), ty),
            64 => {
                let low = self.binary(Add, indices, indices);
                let pairs: Vec<_> = (0..2 * u64::from(ty.lanes)).map(|i| i / 2 + i % 2 * u64::from(ty.lanes)).collect();
                let both = self.shuffle(&low, &self.binary_with(Or, &low, 1), &pairs);
                self.bitcast(&self.permute_words(&table, &both, reach), ty)
            }
            _ => {
                let words =
                    self.permute_words(&table, &self.binary_with(LShr, indices, (32 / bits).ilog2().into()), reach);
                self.resize_as(&self.binary(LShr, &words, &self.binary_with(Shl, indices, bits.ilog2().into())), ty)
            }
        }
    }

    /// The low bits of each integer, as lanes of `ty`.
    pub(super) fn resize_as(&self, ints: &Val, ty: Type) -> Val {
        self.bitcast(&self.resize(ints, ty.bits(), false), ty)
    }

    /// Permutes 32-bit integers with instructions that each choose among `reach` lanes.
    fn permute_words(&self, table: &Val, indices: &Val, reach: u32) -> Val {
        let (b, lanes) = (self.b, self.target.register_bits() / 32);
        let table = table.map(|part| self.slice(part, 0, lanes));
        indices.map(|part| {
            let indices = self.slice(part, 0, lanes);
            let each = |bits: u32| indices.ty().constant(bits.into());
            let look_up = |registers: &[Node]| match (self.target.isa(), registers) {
                (Some(Isa::Avx512), &[low, high]) => {
                    b.intrinsic("llvm.x86.avx512.vpermi2var.d.512", &[], &[low, indices, high])
                }
                (Some(Isa::Avx512), _) => b.intrinsic("llvm.x86.avx512.permvar.si.512", &[], &[registers[0], indices]),
                (Some(Isa::Avx2), _) => b.intrinsic("llvm.x86.avx2.permd", &[], &[registers[0], indices]),
                (isa, _) => {
                    let firsts = b.binary(LLVMMul, b.binary(LLVMAnd, indices, each(3)), each(0x0404_0404));
                    let bytes = [registers[0], b.binary(LLVMAdd, firsts, each(0x0302_0100))];
                    let bytes = bytes.map(|words| b.bitcast(words, b.int(8).vector(16)));
                    let chosen = match isa {
                        Some(Isa::Neon) => b.intrinsic("llvm.aarch64.neon.tbl1", &[bytes[0].ty()], &bytes),
                        _ => b.intrinsic("llvm.x86.ssse3.pshuf.b.128", &[], &bytes),
                    };
                    b.bitcast(chosen, indices.ty())
                }
            };
            let choose = |&low: &Node, &high: &Node, level: u32| {
                b.select(b.icmp(LLVMIntNE, b.binary(LLVMAnd, indices, each(reach << level)), each(0)), high, low)
            };
            self.slice(tree(table.parts.chunks((reach / lanes) as usize).map(look_up), choose), 0, part.lanes())
        })
    }

    pub(super) fn reduce(&self, op: BinaryOp, vector: &Val) -> Val {
        let (ty, size) = (vector.ty.lane(), vector.part_lanes());
        if !vector.ty.is_vector() {
            return vector.clone();
        } else if ty.is_bool() {
            return Val::scalar(ty, self.reduce_mask(op, vector));
        }
        let whole = if vector.lanes().is_multiple_of(size) {
            let parts = vector.parts.iter().map(|&part| Val::scalar(ty.with_lanes(size as u16), part));
            tree(parts, |a, b, _| self.binary(op, a, b)).only()
        } else {
            self.slice(self.split(vector, vector.lanes().next_power_of_two())[0], 0, vector.lanes())
        };
        Val::scalar(ty, self.b.intrinsic(&format!("llvm.vector.reduce.{op}"), &[whole.ty()], &[whole]))
    }

    pub(super) fn ptr_add(&self, pointer: &Val, bytes: &Val) -> Val {
        match pointer.ty.is_vector() {
            true => self.binary(BinaryOp::Add, pointer, bytes),
            false => pointer.zip(bytes, |pointer, bytes| self.b.address(pointer, bytes, 1)),
        }
    }

    /// A pointer as a value of the IR.
    pub(super) fn pointer(node: Node) -> Val {
        Val::scalar(Type::ptr(Space::Generic), node)
    }
}
