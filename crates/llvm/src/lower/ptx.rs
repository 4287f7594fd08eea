//! What only PTX has: address spaces, threads and warps.
//!
//! A pointer is held as the bits of an address in its own space, and gets that space where it is used. Global and
//! constant addresses are generic ones too. A work-item is a thread, a group is a block, and a sub-group is a warp.

use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::LLVMOpcode::{LLVMAddrSpaceCast, LLVMIntToPtr, LLVMPtrToInt};
use weft_ir::{AtomicOp, BinaryOp, IntCond, Memory, Ordering, Query, Scope, Space, Sync, Type, UnaryOp};

use super::Emitter;
use super::registers::Val;
use crate::builder::Node;

/// Adds `$2` to the float at `$1`. The card's own sum flushes subnormal numbers, which shows only if `$2` is below 2^-100.
const SUBNORMAL_SUM: &str = "{
    .reg .pred p; .reg .b32 sum, seen;
    abs.f32 sum, $2; setp.geu.f32 p, sum, 0f0D800000;
    @p atom.PLACE.add.f32 $0, [$1], $2; @p bra done;
    ld.PLACE.b32 seen, [$1];
again:
    mov.b32 $0, seen; add.rn.f32 sum, seen, $2; setp.eq.b32 p, sum, seen; @p bra done;
    atom.PLACE.cas.b32 seen, [$1], $0, sum; setp.ne.b32 p, seen, $0; @p bra again;
done:
}";

/// LLVM's number for a space, and PTX's suffix.
pub fn address_space(space: Space) -> (u32, &'static str) {
    match space {
        Space::Generic | Space::Constant => (0, ""),
        Space::Global => (1, ".global"),
        Space::Local => (3, ".shared"),
        Space::Private => (5, ".local"),
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::System => "sys",
        Scope::Device => "gpu",
        _ => "cta",
    }
}

impl Emitter<'_> {
    /// The same bits as a pointer into `space`.
    pub(super) fn relabel(&self, pointer: Node, space: Space) -> Node {
        let ty = self.b.pointer_in(address_space(space).0);
        if pointer.ty() == ty {
            return pointer;
        }
        self.b.cast(LLVMIntToPtr, self.b.cast(LLVMPtrToInt, pointer, self.b.int(64)), ty)
    }

    /// The address in `to` of the place that `pointer` names in `from`.
    pub(super) fn translate(&self, pointer: Node, from: Space, to: Space) -> Node {
        let moved = self.b.cast(LLVMAddrSpaceCast, self.relabel(pointer, from), self.b.pointer_in(address_space(to).0));
        self.relabel(moved, Space::Generic)
    }

    pub(super) fn change_space(&self, pointer: &Val, to: Type) -> Val {
        let spaces = [pointer.ty, to].map(|ty| ty.space().expect("both are pointers"));
        let (b, old) = (self.b, pointer.only());
        if !spaces.iter().any(|space| matches!(space, Space::Local | Space::Private)) {
            return Val::scalar(to, old);
        }
        let is_null = b.icmp(LLVMIntEQ, old, old.ty().zero());
        Val::scalar(to, b.select(is_null, old, self.translate(old, spaces[0], spaces[1])))
    }

    pub(super) fn is_in_space(&self, pointer: &Val, space: Space) -> Val {
        let suffix = address_space(if space == Space::Constant { Space::Global } else { space }).1;
        Val::scalar(Type::BOOL, self.b.intrinsic(&format!("llvm.nvvm.isspacep{suffix}"), &[], &[pointer.only()]))
    }

    /// A load from memory that nothing writes while the kernel runs, through the cache that relies on that.
    pub(super) fn load_invariant(&self, ty: Type, pointer: Node, memory: Memory) -> Val {
        self.build(ty, ty.bits(), |part, _| {
            let load = self.b.load(part, self.relabel(pointer, Space::Global), memory.align.into());
            self.b.annotate(load, "invariant.load", None, &[]);
            load
        })
    }

    /// The launch has no offset, and its groups are alike.
    pub(super) fn query(&self, query: Query, dim: u8) -> Option<Val> {
        let register = |name| {
            let name = format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][usize::from(dim)]);
            self.resize(&Val::scalar(Type::I32, self.b.intrinsic(&name, &[], &[])), 64, false)
        };
        let items_of = |blocks| self.binary(BinaryOp::Mul, &register(blocks), &register("ntid"));
        Some(match query {
            Query::LocalId => register("tid"),
            Query::GroupId => register("ctaid"),
            Query::LocalSize | Query::EnqueuedLocalSize => register("ntid"),
            Query::NumGroups => register("nctaid"),
            Query::GlobalId => self.binary(BinaryOp::Add, &items_of("ctaid"), &register("tid")),
            Query::GlobalSize => items_of("nctaid"),
            Query::GlobalOffset => self.constant(Type::I64, 0),
            Query::WorkDim | Query::MaxSubGroupSize => return None,
        })
    }

    pub(super) fn block_barrier(&self) {
        self.b.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[], &[self.b.i32(0)]);
    }

    /// A bit for each thread of the warp that runs this instruction now.
    pub(super) fn active_threads(&self) -> Node {
        self.b.intrinsic("llvm.nvvm.activemask", &[], &[])
    }

    /// Threads that have ended count as arrived, and all such barriers as one.
    pub(super) fn warp_barrier(&self) {
        self.b.intrinsic("llvm.nvvm.bar.warp.sync", &[], &[self.b.i32(u32::MAX)]);
    }

    pub(super) fn ballot(&self, members: Node, condition: &Val) -> Val {
        let votes = self.b.intrinsic("llvm.nvvm.vote.ballot.sync", &[], &[members, condition.only()]);
        self.resize(&Val::scalar(Type::I32, votes), 64, false)
    }

    pub(super) fn exchange(&self, members: Node, value: &Val, lane: &Val) -> Val {
        use BinaryOp::*;
        let word = |bits: &Val| {
            let args = [members, self.resize(bits, 32, false).only(), lane.only(), self.b.i32(31)];
            Val::scalar(Type::I32, self.b.intrinsic("llvm.nvvm.shfl.sync.idx.i32", &[], &args))
        };
        if value.ty.is_bool() {
            return self.icmp_with(IntCond::Ne, &word(value), 0);
        }
        let bits = self.bitcast(value, value.ty.as_int());
        let mut result = self.resize(&word(&bits), bits.unit, false);
        if bits.unit == 64 {
            let high = self.resize(&word(&self.binary_with(LShr, &bits, 32)), 64, false);
            result = self.binary(Or, &result, &self.binary_with(Shl, &high, 32));
        }
        self.bitcast(&result, value.ty)
    }

    /// An estimate from the special function unit, which itself `flushes` subnormal numbers to zero.
    pub(super) fn special_function(&self, op: UnaryOp, a: Node, flushes: bool) -> Node {
        let name = match op {
            UnaryOp::RecipEstimate => "rcp",
            UnaryOp::RsqrtEstimate => "rsqrt",
            UnaryOp::SqrtEstimate => "sqrt",
            UnaryOp::Exp2Estimate => "ex2",
            UnaryOp::Log2Estimate => "lg2",
            UnaryOp::SinEstimate => "sin",
            _ => "cos",
        };
        let mode = if flushes { ".ftz" } else { "" };
        self.b.assembly(&format!("{name}.approx{mode}.f32 $0, $1;"), "=f,f", a.ty(), &[a])
    }

    /// An integer in a register of its own width. LLVM would store or pass the low part of a wider register, and if that
    /// holds the bits of a float, NVIDIA's compiler takes its value instead.
    pub(super) fn narrow_register(&self, value: &Val) -> Val {
        let (width, rules) = if value.unit == 32 { (32, "=r,r") } else { (16, "=h,h") };
        let held = self.resize(value, width, false);
        let moved = held.map(|part| self.b.assembly(&format!("mov.u{width} $0, $1;"), rules, part.ty(), &[part]));
        self.resize(&moved, value.unit, false)
    }

    /// An operation on narrow integers, in 32 bits. In 16, NVIDIA's compiler lets -32768 become 32768, and compares the
    /// result of a minimum wrongly.
    pub(super) fn in_whole_registers(&self, name: &str, is_signed: bool, operands: &[Val]) -> Val {
        let (sign, places) = (if is_signed { 's' } else { 'u' }, 1..=operands.len());
        let widened: String = places.clone().map(|at| format!("cvt.{sign}32.{sign}16 t{at}, ${at}; ")).collect();
        let list: String = places.map(|at| format!(", t{at}")).collect();
        let text = format!("{{ .reg .b32 t<3>; {widened}{name}.{sign}32 t0{list}; cvt.u16.u32 $0, t0; }}");
        let nodes: Vec<Node> = operands.iter().map(|operand| self.resize(operand, 16, is_signed).only()).collect();
        let result = self.b.assembly(&text, &format!("=h{}", ",h".repeat(nodes.len())), self.b.int(16), &nodes);
        self.resize(&Val::scalar(Type::I16, result), operands[0].unit, false)
    }

    /// A -0 that NVIDIA's compiler cannot see. It takes that constant for +0 in magnitudes and maxima.
    pub(super) fn negative_zero(&self, ty: Type) -> Node {
        let size =
            Val::scalar(Type::I32, self.b.assembly("mov.u32 $0, %dynamic_smem_size;", "=r", self.b.int(32), &[]));
        let zero = self.resize(&self.binary_with(BinaryOp::LShr, &size, 31), ty.bits(), false);
        self.bitcast(&self.binary_with(BinaryOp::Or, &zero, 1 << (ty.bits() - 1)), ty).only()
    }

    /// The whole product of 32-bit integers. The driver joins it with a sum into one instruction.
    pub(super) fn wide_product(&self, a: &Val, factor: i32, is_signed: bool) -> Val {
        let text = format!("mul.wide.{}32 $0, $1, {factor};", if is_signed { 's' } else { 'u' });
        Val::scalar(Type::I64, self.b.assembly(&text, "=l,r", self.b.int(64), &[a.only()]))
    }

    pub(super) fn gpu_fence(&self, sync: Sync) {
        let kind = if sync.ordering == Ordering::SeqCst { "sc" } else { "acq_rel" };
        let text = format!("fence.{kind}.{};", scope_name(sync.scope));
        self.b.assembly(&text, "~{memory}", self.b.returned(&[]), &[]);
    }

    /// As [`Self::atomic`]. LLVM's own atomics would lose the scope.
    pub(super) fn gpu_atomic(&self, op: AtomicOp, mut sync: Sync, ty: Type, pointer: &Val, operands: &[Val]) -> Val {
        let (b, int, space) = (self.b, ty.as_int(), pointer.ty.space().expect("it is a pointer"));
        let bits = |value: &Val| self.bitcast(value, int).only();
        let typed = |bits| self.bitcast(&Val::scalar(int, bits), ty);
        let combined = |old: &Val| op.combiner().map_or(operands[0].clone(), |op| self.binary(op, old, &operands[0]));
        if space == Space::Private {
            let (place, memory) = (self.relabel(pointer.only(), space), Memory::aligned(ty.bytes() as u16));
            let old = self.load(ty, place, None, memory);
            let new = match op {
                AtomicOp::Load => return old,
                AtomicOp::CompareExchange => {
                    let matches = Val::scalar(Type::BOOL, b.icmp(LLVMIntEQ, bits(&old), bits(&operands[0])));
                    self.select(&matches, &operands[1], &old)
                }
                _ => combined(&old),
            };
            self.store(place, &new, None, memory, false);
            return old;
        }
        if space == Space::Local {
            sync.scope = Scope::WorkGroup;
        }
        if sync.ordering == Ordering::SeqCst {
            self.gpu_fence(sync);
        }
        let (width, address) = (ty.bits(), self.bitcast(pointer, Type::I64).only());
        let register = ["h", "r", "l"][(width / 32) as usize];
        let place = |order| {
            let order = if sync.ordering == Ordering::Relaxed { "relaxed" } else { order };
            format!("{order}.{}{}", scope_name(sync.scope), address_space(space).1)
        };
        let answering = |head: String, values: &[Node]| {
            let list: String = (2..2 + values.len()).map(|index| format!(", ${index}")).collect();
            let constraints = format!("={register},l{},~{{memory}}", format!(",{register}").repeat(values.len()));
            b.assembly(
                &format!("{head}{width} $0, [$1]{list};"),
                &constraints,
                b.int(width),
                &[&[address], values].concat(),
            )
        };
        let load = || answering(format!("ld.{}.b", place("acquire")), &[]);
        let modify = |name: &str, values: &[Node]| answering(format!("atom.{}.{name}", place("acq_rel")), values);
        let flushes = op == AtomicOp::FAdd && ty == Type::F32 && space != Space::Local;
        let name = match op {
            AtomicOp::Load => return typed(load()),
            AtomicOp::Store => {
                let (text, new) = (format!("st.{}.b{width} [$0], $1;", place("release")), bits(&operands[0]));
                b.assembly(&text, &format!("l,{register},~{{memory}}"), b.returned(&[]), &[address, new]);
                return typed(new);
            }
            AtomicOp::CompareExchange => return typed(modify("cas.b", &[bits(&operands[0]), bits(&operands[1])])),
            AtomicOp::FAdd if flushes && sync.ordering == Ordering::Relaxed => {
                let text = SUBNORMAL_SUM.replace("PLACE", &place(""));
                return typed(b.assembly(&text, "=r,l,r,~{memory}", b.int(32), &[address, bits(&operands[0])]));
            }
            _ if width < 32 || flushes || matches!(op, AtomicOp::FMin | AtomicOp::FMax) => {
                return typed(self.repeat(load(), |old| {
                    let seen = modify("cas.b", &[old, bits(&combined(&typed(old)))]);
                    (seen, b.icmp(LLVMIntEQ, seen, old))
                }));
            }
            AtomicOp::Sub => {
                return typed(modify(
                    "add.u",
                    &[self.binary(BinaryOp::Sub, &self.constant(ty, 0), &operands[0]).only()],
                ));
            }
            AtomicOp::Exchange => "exch.b",
            AtomicOp::Add => "add.u",
            AtomicOp::And => "and.b",
            AtomicOp::Or => "or.b",
            AtomicOp::Xor => "xor.b",
            AtomicOp::UMin => "min.u",
            AtomicOp::UMax => "max.u",
            AtomicOp::SMin => "min.s",
            AtomicOp::SMax => "max.s",
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => "add.f",
        };
        typed(modify(name, &[bits(&operands[0])]))
    }
}
