//! Loads, stores and atomics, and the pointers that come from memory.

use weft_ir::{
    Args, AtomicOp, BinaryOp, CastOp, EntityRef, EntitySet, Function, IntCond, Memory, Op, Space, Sync, Type, Value,
};

use super::classes::{Pointer, accessed};
use super::function::Rewriter;
use super::guards::{self, Guard};
use super::provenance::Provenance;
use super::unset::{self, Unset};
use crate::sites::{Access, Action, Decision, Manner, Subject, UNCHECKED};

/// The offset of a pointer into an object of unknown size, which leaves room on both sides.
const MIDDLE: u64 = 1 << 28;

/// The pointer that `pointer` is derived from.
fn root(function: &Function, mut pointer: Value) -> Value {
    while matches!(function[pointer].op, Op::Cast(CastOp::Space) | Op::PtrAdd) {
        pointer = function[pointer].args[0];
    }
    pointer
}

/// The loads that look at memory before an atomic changes it, as a loop around an exchange does. They are no races.
pub fn first_looks(function: &Function) -> EntitySet<Value> {
    use AtomicOp::*;
    let (mut looks, mut changed) = (EntitySet::new(), EntitySet::new());
    for value in function.reachable_insts().collect::<Vec<_>>().into_iter().rev() {
        let inst = &function[value];
        match inst.op {
            Op::Atomic(Add | Sub | Xor | FAdd | Load | Store, _) => {}
            Op::Atomic(..) => _ = changed.insert(root(function, inst.args[0])),
            Op::Load(_) if changed.contains(root(function, inst.args[0])) => _ = looks.insert(value),
            _ => {}
        }
    }
    looks
}

/// An access that is being rewritten.
struct Target {
    ty: Type,
    space: Space,
    /// Its object has the site added.
    at: Provenance,
}

impl Rewriter<'_, '_> {
    fn target(&mut self, value: Value, manner: Manner, action: impl FnOnce(Access) -> Action) -> Target {
        let (ty, align) = accessed(self.build.function, value).expect("it is an access");
        let pointer = self.build.function[value].args[0];
        self.demand(self.unset[pointer], Decision::Address);
        let (mut at, site) =
            (self.provenance(pointer), self.site(action(Access { bytes: ty.bytes() as u8, align, manner })));
        at.object = self.build.binary(BinaryOp::Or, at.object, site);
        Target { ty, space: self.build.ty(pointer).space().expect("it takes a pointer"), at }
    }

    fn guarded(&mut self, guard: Guard, target: &Target, operands: &[Value]) -> Args {
        self.guard(guard, &[&[self.item], &target.at.values()[..], operands].concat())
    }

    /// The places of an access in a private variable and in its twin, if it is sure to be inside.
    fn surely_inside(&mut self, Target { ty, at, .. }: &Target, align: u16) -> Option<[Value; 2]> {
        let known = |value| self.build.function.as_const(value);
        let (offset, limit, object) = (known(at.offset)?, known(at.limit)?, known(at.object)?);
        let fits = offset.checked_add(ty.bytes().into())? <= limit && offset.is_multiple_of(align.into());
        let twin = at.twin.filter(|_| fits && object & Subject::TWINNED != 0)?;
        Some([at.base, twin].map(|start| self.build.ptr_add(start, at.offset)))
    }

    fn manner(&self, value: Value, memory: Memory) -> Manner {
        match memory.volatile {
            _ if self.expanded.copies.contains(&value.index()) => Manner::ByGroup,
            true if self.first_looks.contains(value) => Manner::Acquiring,
            false if self.first_looks.contains(value) => Manner::Atomic,
            true => Manner::Volatile,
            false => Manner::Plain,
        }
    }

    pub fn load(&mut self, value: Value, memory: Memory) {
        let target = self.target(value, self.manner(value, memory), Action::Read);
        let (loaded, bits) = if let Some([address, twin]) = self.surely_inside(&target, memory.align) {
            let set = self.build.load(target.ty.as_int(), twin, memory);
            (self.build.load(target.ty, address, memory), self.build.not(set))
        } else {
            let rest = self.site(Action::Rest);
            let results = self.guarded(Guard::Load(target.ty, target.space, memory), &target, &[rest]);
            (results[0], results[1])
        };
        self.unset[value] = Some(Unset { bits, origin: target.at.object });
        self.loads.insert(value);
        self.build.function.replace(value, loaded);
    }

    /// Rewrites the store at `at` among the instructions of a block.
    pub fn store(&mut self, body: &[Value], at: usize, memory: Memory) {
        let value = body[at];
        let target = self.target(value, self.manner(value, memory), Action::Write);
        let mut stored = self.build.function[value].args[1];
        let mut bits = self.output(body, at, &target).unwrap_or_else(|| self.build.int(target.ty.as_int(), 0));
        if let Some(Unset { origin, .. }) = self.unset[stored] {
            let (any, none) = (Unset { bits, origin }.any(&mut self.build), self.build.int(Type::I64, 0));
            let object = self.provenance(self.build.function[value].args[0]).object;
            self.request_if(any, Action::Stain, Some(object), &[none, none, origin]);
        }
        // This is how the front end unsets a variable.
        if self.build.function[stored].op == Op::Undef && target.space == Space::Private {
            (stored, bits) = (self.build.int(target.ty, 0), self.build.int(target.ty.as_int(), -1));
        }
        if let Some([address, twin]) = self.surely_inside(&target, memory.align) {
            let set = self.build.not(bits);
            self.build.store(address, stored, memory);
            self.build.store(twin, set, memory);
        } else {
            self.guarded(Guard::Store(target.ty, target.space, memory), &target, &[stored, bits]);
        }
    }

    /// Reports a store of something uninitialised that is an output. Gives the unset bits that memory is to get.
    ///
    /// A struct or a vector may go out with gaps, so it counts only if none of it is initialised.
    fn output(&mut self, body: &[Value], at: usize, target: &Target) -> Option<Value> {
        let (function, store) = (&*self.build.function, &self.build.function[body[at]]);
        let (unset, span) = (self.unset[store.args[1]]?, store.span);
        let is_printed = self.shared.classes.of(Pointer::of(function, self.expanded.id, store.args[0])).is_printed;
        // A large struct is copied in a loop, word by word, with loads and stores in one place.
        let is_word = self.loads.contains(store.args[1]) && function[store.args[1]].span == span;
        if !is_printed && (is_word || !matches!(target.space, Space::Global | Space::Generic)) {
            return Some(unset.bits);
        }
        let is_part = |value: &&Value| match function[**value].op {
            Op::Store(_) => function[**value].span == span && !is_printed,
            op => matches!(op, Op::PtrAdd | Op::Cast(CastOp::ZExt)),
        };
        let stored = |&value: &Value| matches!(function[value].op, Op::Store(_)).then(|| function[value].args[1]);
        let earlier = body[..at].iter().rev().take_while(is_part).find_map(stored);
        match earlier {
            // A part that is sure to be initialised has kept the whole from being reported.
            Some(earlier) if self.unset[earlier].is_none() => self.reported = self.build.bool(false),
            Some(_) => {}
            None => {
                let later = body[at + 1..].iter().take_while(is_part).filter_map(stored);
                let parts: Vec<_> = [Some(unset)].into_iter().chain(later.map(|part| self.unset[part])).collect();
                let is_global = guards::has_flag(&mut self.build, target.at.object, Subject::GLOBAL);
                self.reported = if is_printed { self.build.bool(true) } else { is_global };
                for part in parts {
                    let is_unset =
                        part.unwrap_or_else(|| Unset::none(self.build.function, Type::BOOL)).any(&mut self.build);
                    self.reported = self.build.binary(BinaryOp::And, self.reported, is_unset);
                }
                self.demand(Some(Unset { bits: self.reported, ..unset }), Decision::Output);
            }
        }
        // What has been reported counts as initialised from here on, so that one fault gives one report.
        let none = self.build.int(target.ty.as_int(), 0);
        Some(self.build.select(self.reported, none, unset.bits))
    }

    pub fn atomic(&mut self, value: Value, op: AtomicOp, sync: Sync) {
        let manner = if self.used.contains(value) { Manner::Acquiring } else { Manner::Atomic };
        let target = self.target(value, manner, |access| Action::Atomic(access, op));
        let operands = self.build.function[value].args[1..].to_vec();
        let unset: Vec<_> = operands.iter().map(|&operand| self.unset[operand]).collect();
        let unset = unset::of_all(&mut self.build, Type::BOOL, &unset)
            .unwrap_or_else(|| Unset::none(self.build.function, Type::BOOL));
        let is_global = guards::has_flag(&mut self.build, target.at.object, Subject::GLOBAL);
        let is_output = self.build.binary(BinaryOp::And, is_global, unset.bits);
        self.demand(Some(Unset { bits: is_output, ..unset }), Decision::Output);
        let kept = self.build.binary(BinaryOp::Xor, unset.bits, is_output);
        let results =
            self.guarded(Guard::Atomic(target.ty, target.space, op, sync), &target, &[&[kept], &operands[..]].concat());
        if let [old, bits] = results[..] {
            self.unset[value] = Some(Unset { bits, origin: target.at.object });
            self.build.function.replace(value, old);
        }
    }

    /// Gives a pointer that has no provenance yet that of the object which it points into.
    pub fn find_provenance(&mut self, pointer: Value, ty: Type) {
        let Some(space) = ty.space().filter(|_| self.provenances[pointer].is_none()) else { return };
        let null = Provenance::null(self.build.function, ty, 0);
        let mut provenance = null;
        if space != Space::Private {
            provenance.object = self.request(Action::Find(space), None, &[pointer]);
            provenance = provenance.at(pointer, self.request(Action::Rest, None, &[]), &mut self.build);
        }
        // Private objects are known to the code alone, so a pointer to one is only told from null.
        let is_private = match space {
            Space::Private => self.build.icmp_with(IntCond::Ne, pointer, 0),
            Space::Generic => self.build.inst(Op::InSpace(Space::Private), Type::BOOL, &[pointer]),
            _ => self.build.bool(false),
        };
        let words = [Subject::new(0, UNCHECKED).0 | Subject::PRIVATE, u64::MAX, MIDDLE];
        let [object, limit, offset] = words.map(|bits| self.build.function.bits(Type::I64, bits));
        let unchecked = Provenance { object, limit, ..null }.at(pointer, offset, &mut self.build);
        self.provenances[pointer] = Some(Provenance::select(&mut self.build, is_private, unchecked, provenance));
    }
}
