//! The small functions that stand for accesses and tests. As calls they leave the user's blocks whole, and the inliner
//! decides where a copy pays.

use rustc_hash::FxHashMap;
use weft_ir::{
    Args, AtomicOp, BinaryOp, Builder, CastOp, FuncId, Function, Inlining, IntCond, Linkage, Memory, Module, Op,
    Service, Space, Sync, Type, Value,
};

use super::provenance::Provenance;
use crate::sites::{MAY_RUN, OLD_IS_UNSET, Subject};

/// But for the first, each takes the work-item, a [`Provenance`] whose object has the site added, and its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guard {
    /// \[condition, six words\] Makes a request if the condition holds.
    RequestIf,
    /// \[the site of [`crate::sites::Action::Rest`]\] Gives the value and its unset bits.
    Load(Type, Space, Memory),
    /// \[value, unset bits\]
    Store(Type, Space, Memory),
    /// \[unset bits of the operands, operands…\] Gives the old value and its unset bits, unless it only stores.
    Atomic(Type, Space, AtomicOp, Sync),
}

pub struct Guards {
    known: FxHashMap<Guard, FuncId>,
    pub requester: Requester,
}

impl Guards {
    pub fn new(module: &mut Module) -> Self {
        let mut function = Function::new("check.request", Linkage::Internal, &[Type::I64; 6], &[Type::I64]);
        function.inlining = Inlining::Never;
        let (words, mut build) = (function.params().to_vec(), Builder::new(&mut function, Function::ENTRY));
        let answer = build.inst(Op::Service(Service::Check), Type::I64, &words);
        build.ret(&[answer]);
        Self { known: FxHashMap::default(), requester: Requester(module.functions.push(function)) }
    }

    pub fn call(&mut self, module: &mut Module, build: &mut Builder, guard: Guard, args: &[Value]) -> Args {
        let id = *self.known.entry(guard).or_insert_with(|| {
            let params: Vec<_> = args.iter().map(|&arg| build.ty(arg)).collect();
            module.functions.push(guard.function(&params, self.requester))
        });
        build.call(id, args, &module.functions[id].returns)
    }
}

/// The one function that makes requests. Vector code needs a loop over its lanes for that, which is slow to compile.
#[derive(Clone, Copy)]
pub struct Requester(FuncId);

impl Requester {
    /// Makes a request with these words, and zeros for the rest.
    pub fn request(self, build: &mut Builder, words: &[Value]) -> Value {
        let mut words = Args::from_slice(words);
        words.resize(6, build.int(Type::I64, 0));
        build.call(self.0, &words, &[Type::I64])[0]
    }
}

/// The bits of any value.
pub fn to_word(build: &mut Builder, value: Value) -> Value {
    let bits =
        if build.ty(value).is_bool() { value } else { build.cast(CastOp::Bitcast, value, build.ty(value).as_int()) };
    build.resize(bits, Type::I64, false)
}

fn from_word(build: &mut Builder, word: Value, ty: Type) -> Value {
    let bits = build.resize(word, ty.as_int(), false);
    build.cast(CastOp::Bitcast, bits, ty)
}

pub fn has_flag(build: &mut Builder, word: Value, flag: u64) -> Value {
    let bit = build.binary_with(BinaryOp::And, word, flag as i64);
    build.icmp_with(IntCond::Ne, bit, 0)
}

/// Goes on where `condition` holds. Where it does not, the function returns what `otherwise` gives.
fn unless(build: &mut Builder, condition: Value, otherwise: impl FnOnce(&mut Builder) -> Args) {
    let [yes, no] = [(); 2].map(|()| build.function.add_block());
    build.branch(condition, yes, no);
    build.block = no;
    let results = otherwise(build);
    build.ret(&results);
    build.block = yes;
}

impl Guard {
    fn function(self, params: &[Type], requester: Requester) -> Function {
        let (name, returns) = match self {
            Self::RequestIf => ("check", vec![]),
            Self::Load(ty, ..) => ("check.load", vec![ty, ty.as_int()]),
            Self::Store(..) | Self::Atomic(_, _, AtomicOp::Store, _) => ("check.store", vec![]),
            Self::Atomic(ty, ..) => ("check.atomic", vec![ty, ty.as_int()]),
        };
        let mut function = Function::new(name, Linkage::Internal, params, &returns);
        let params = Args::from_slice(function.params());
        let build = &mut Builder::new(&mut function, Function::ENTRY);
        let access = |ty, space| {
            let mut rest = params[1..].iter().copied();
            (
                Guarded { requester, item: params[0], at: Provenance::take(space, &mut rest), ty, space },
                rest.collect::<Args>(),
            )
        };
        let results = match self {
            Self::RequestIf => {
                unless(build, params[0], |_| Args::new());
                build.function[build.block].cold = true;
                requester.request(build, &params[1..]);
                Args::new()
            }
            Self::Load(ty, space, memory) => {
                let (access, operands) = access(ty, space);
                access.load(build, memory, operands[0])
            }
            Self::Store(ty, space, memory) => {
                let (access, operands) = access(ty, space);
                access.store(build, memory, operands[0], operands[1])
            }
            Self::Atomic(ty, space, op, sync) => {
                let (access, operands) = access(ty, space);
                access.atomic(build, op, sync, operands[0], &operands[1..])
            }
        };
        build.ret(&results);
        function
    }
}

struct Guarded {
    requester: Requester,
    item: Value,
    at: Provenance,
    ty: Type,
    space: Space,
}

impl Guarded {
    /// Whether the access is aligned, and within the limit.
    fn fits(&self, build: &mut Builder, align: u16) -> Value {
        let starts = build.binary_with(BinaryOp::USubSat, self.at.limit, i64::from(self.ty.bytes()) - 1);
        let is_inside = build.icmp(IntCond::ULt, self.at.offset, starts);
        let is_odd = has_flag(build, self.at.offset, u64::from(align) - 1);
        let is_aligned = build.not(is_odd);
        build.binary(BinaryOp::And, is_inside, is_aligned)
    }

    fn is_private(&self, build: &mut Builder) -> Value {
        match self.space {
            Space::Generic => has_flag(build, self.at.object, Subject::PRIVATE),
            space => build.bool(space == Space::Private),
        }
    }

    /// A private address stays out of the request: a variable whose address gets away cannot be laid out for lanes.
    fn request(&self, build: &mut Builder, operands: &[Value]) -> Value {
        let (is_private, none) = (self.is_private(build), build.int(Type::I64, 0));
        let base = if self.space == Space::Private { none } else { to_word(build, self.at.base) };
        let mut words = vec![self.item, self.at.object, build.select(is_private, none, base), self.at.offset];
        words.extend(operands.iter().map(|&operand| to_word(build, operand)));
        self.requester.request(build, &words)
    }

    /// Goes on with the access's place in the twin, if there is one. Otherwise the function returns `results`.
    fn in_twin(&self, build: &mut Builder, results: &[Value]) -> Option<Value> {
        let twin = self.at.twin?;
        let is_twinned = has_flag(build, self.at.object, Subject::TWINNED);
        unless(build, is_twinned, |_| results.into());
        Some(build.ptr_add(twin, self.at.offset))
    }

    fn load(&self, build: &mut Builder, memory: Memory, rest: Value) -> Args {
        let (ty, fits) = (self.ty, self.fits(build, memory.align));
        unless(build, fits, |build| {
            let word = self.request(build, &[]);
            let unset = match ty.bits() {
                64 => self.requester.request(build, &[self.item, rest]),
                _ => build.binary_with(BinaryOp::LShr, word, 32),
            };
            [from_word(build, word, ty), from_word(build, unset, ty.as_int())][..].into()
        });
        let address = build.ptr_add(self.at.base, self.at.offset);
        let mut results = [build.load(ty, address, memory), build.int(ty.as_int(), 0)];
        if let Some(twin) = self.in_twin(build, &results) {
            let set = build.load(ty.as_int(), twin, Memory::aligned(memory.align));
            results[1] = build.not(set);
        }
        results[..].into()
    }

    fn store(&self, build: &mut Builder, memory: Memory, value: Value, unset: Value) -> Args {
        let (fits, is_private) = (self.fits(build, memory.align), self.is_private(build));
        let is_own = build.binary(BinaryOp::And, fits, is_private);
        unless(build, is_own, |build| (self.request(build, &[value, unset]), Args::new()).1);
        let address = build.ptr_add(self.at.base, self.at.offset);
        build.store(address, value, memory);
        if let Some(twin) = self.in_twin(build, &[]) {
            let set = build.not(unset);
            build.store(twin, set, Memory::aligned(memory.align));
        }
        Args::new()
    }

    fn atomic(&self, build: &mut Builder, op: AtomicOp, sync: Sync, unset: Value, operands: &[Value]) -> Args {
        let (returns, none) = (build.function.returns.clone(), build.int(Type::I64, 0));
        let answer = self.request(build, &[none, unset]);
        let may_run = has_flag(build, answer, MAY_RUN);
        unless(build, may_run, |build| returns.iter().map(|&ty| build.int(ty, 0)).collect());
        let mut args = vec![build.ptr_add(self.at.base, self.at.offset)];
        args.extend(operands);
        let old = build.inst(Op::Atomic(op, sync), returns.first().copied().unwrap_or(Type::VOID), &args);
        let is_unset = has_flag(build, answer, OLD_IS_UNSET);
        [old, build.cast(CastOp::SExt, is_unset, self.ty.as_int())][..returns.len()].into()
    }
}
