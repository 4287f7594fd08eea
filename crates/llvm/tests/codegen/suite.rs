//! Builds one function out of many small cases, and runs it on awkward operands.

use fastrand::Rng;
use weft_ir::{
    Builder, CastOp, FuncId, Function, IntCond, Linkage, Memory, Module, Op, Scalar, Space, Type, Value, eval,
};
use weft_llvm::{Code, Effort, Isa};

pub const INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
pub const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];
pub const POINTER: Type = Type::ptr(Space::Global);
pub const UNALIGNED: Memory = Memory::aligned(1);

/// The types that memory can hold.
pub fn stored_types() -> impl Iterator<Item = Type> {
    INTS.into_iter().chain(FLOATS).chain([POINTER])
}

/// The bits that each lane must have, where they are defined.
pub type Expected = Vec<Option<u64>>;

type Oracle = dyn Fn(&[Vec<u64>]) -> Expected;

struct Case {
    name: String,
    /// The operands and then the result, each with its offset.
    places: Vec<(Type, usize)>,
    expect: Box<Oracle>,
}

pub struct Suite {
    pub isa: Isa,
    effort: Effort,
    pub module: Module,
    pub rng: Rng,
    function: Function,
    block: weft_ir::Block,
    cases: Vec<Case>,
    size: usize,
}

/// Runs the cases that `describe` adds, for every instruction set and effort.
pub fn check(describe: impl Fn(&mut Suite)) {
    for isa in Isa::available() {
        for effort in [Effort::Quick, Effort::Best] {
            let function = Function::new("cases", Linkage::Export, &[POINTER], &[]);
            let rng = Rng::with_seed(isa as u64 * 2 + effort as u64);
            let mut suite = Suite {
                isa,
                effort,
                module: Module::default(),
                rng,
                function,
                block: Function::ENTRY,
                cases: Vec::new(),
                size: 0,
            };
            describe(&mut suite);
            suite.run();
        }
    }
}

/// Compiles a function that takes one pointer, and gives a way to call it.
pub fn compile(module: &Module, entry: FuncId, isa: Isa, effort: Effort) -> impl Fn(*mut u8) + use<> {
    extern "C" fn difference(a: u64, b: u64) -> u64 {
        a.wrapping_sub(b)
    }
    let code = Code::load(&weft_llvm::object(module, entry, isa, effort).unwrap(), |_| difference as _).unwrap();
    // SAFETY: the function has this type, and each test passes the memory that it describes.
    move |memory| unsafe { std::mem::transmute::<*const (), extern "C" fn(*mut u8)>(code.entry())(memory) }
}

/// Conditions are kept in memory as bytes.
fn lane_bytes(ty: Type) -> usize {
    ty.bits().div_ceil(8) as usize
}

fn awkward(rng: &mut Rng, ty: Type) -> u64 {
    let top = 1 << (ty.bits() - 1);
    let bits = match rng.u8(..6) {
        0 => rng.choice([0, 1, u64::MAX, top, top - 1, top + 1]).unwrap(),
        1 if ty.is_float() => eval::from_f64(ty, rng.choice([f64::NAN, f64::INFINITY, -0.0, 0.5, -2.5, 1.0]).unwrap()),
        2 | 3 if ty.is_float() => eval::from_f64(ty, (rng.f64() - 0.3) * 2f64.powi(rng.i32(-4..66))),
        // Just past a tie between two halves.
        4 if ty.is_float() => eval::from_f64(ty, f64::from(rng.u16(1024..2048)) + 0.5) + rng.u64(..2),
        1 | 2 => rng.u64(..) >> rng.u32(..64),
        3 => rng.i64(-70..70) as u64,
        _ => rng.u64(..),
    };
    bits & ty.ones()
}

impl Suite {
    /// The numbers of lanes to try for lanes of `ty`: one, part of a register or an odd number, and several registers.
    pub fn widths(&mut self, ty: Type) -> Vec<Type> {
        let register = (self.isa.register_bits() / ty.bits().max(16)) as u16;
        let some = self.rng.choice([2, 3, 4, 8, register, register + 1, 64]).unwrap();
        let lanes =
            if self.effort == Effort::Quick { [1, some] } else { [self.rng.choice([1, some]).unwrap(), 2 * register] };
        lanes.map(|lanes| ty.with_lanes(lanes)).to_vec()
    }

    /// Adds a case: `build` makes a result from operands of these types, and `expect` from their lanes.
    pub fn case(
        &mut self,
        name: impl std::fmt::Debug,
        operands: &[Type],
        build: impl FnOnce(&mut Builder, &[Value]) -> Value,
        expect: impl Fn(&[Vec<u64>]) -> Expected + 'static,
    ) {
        let base = self.function.params()[0];
        let mut b = Builder::new(&mut self.function, self.block);
        let mut places = Vec::new();
        let mut place = |b: &mut Builder, ty: Type| {
            places.push((ty, self.size));
            let pointer = b.ptr_offset(base, self.size as i64);
            self.size += lane_bytes(ty) * usize::from(ty.lanes) + 1;
            pointer
        };
        let bytes = |ty| Type { scalar: Scalar::I8, ..ty };
        let mut values = Vec::new();
        for &ty in operands {
            let pointer = place(&mut b, ty);
            values.push(if ty.is_bool() {
                // Conditions come from comparisons of every width.
                let loaded = b.load(bytes(ty), pointer, UNALIGNED);
                let wide = b.resize(loaded, self.rng.choice(INTS).unwrap().with_lanes(ty.lanes), false);
                b.icmp_with(IntCond::Ne, wide, 0)
            } else {
                b.load(ty, pointer, UNALIGNED)
            });
        }
        let mut result = build(&mut b, &values);
        let ty = b.ty(result);
        let pointer = place(&mut b, ty);
        if ty.is_bool() {
            result = b.cast(CastOp::ZExt, result, bytes(ty));
        }
        b.store(pointer, result, UNALIGNED);
        // A branch that LLVM cannot remove keeps its graphs small.
        let [next, exit] = [(); 2].map(|()| b.function.add_block());
        let volatile = b.load(Type::I8, pointer, Memory { volatile: true, ..UNALIGNED });
        let wide = b.resize(volatile, Type::I64, false);
        let address = b.cast(CastOp::Bitcast, base, Type::I64);
        let go_on = b.icmp(IntCond::ULt, wide, address);
        b.branch(go_on, next, exit);
        self.block = next;
        let name = format!("{name:?} of {operands:?} on {} ({:?})", self.isa, self.effort);
        self.cases.push(Case { name, places, expect: Box::new(expect) });
    }

    /// Adds a case for an operation that works lane by lane, where `lane` gives each.
    pub fn lanewise(&mut self, op: Op, ty: Type, operands: &[Type], lane: impl Fn(&[u64]) -> Option<u64> + 'static) {
        let expect = move |args: &[Vec<u64>]| {
            let at = |index: usize| args.iter().map(|arg| arg[index % arg.len()]).collect::<Vec<_>>();
            (0..ty.lanes.into()).map(|index| lane(&at(index))).collect()
        };
        self.case((op, ty), operands, |b, args| b.inst(op, ty, args), expect);
    }

    /// Adds a case for an operation that [`eval::lane`] defines.
    pub fn evaluated(&mut self, op: Op, ty: Type, operands: &[Type]) {
        let first = operands[0];
        self.lanewise(op, ty, operands, move |args| Some(eval::lane(op, ty, first, args).unwrap()));
    }

    fn run(mut self) {
        const ROUNDS: usize = 60;
        const GAP: u8 = 0xa5;
        let entry = self.module.functions.push(self.function);
        let call = compile(&self.module, entry, self.isa, self.effort);
        for round in 0..ROUNDS {
            let mut memory = vec![GAP; self.size];
            let mut expected = Vec::new();
            for case in &self.cases {
                let mut operands = Vec::new();
                for &(ty, offset) in &case.places[..case.places.len() - 1] {
                    // Some paths are taken only when all lanes agree: all true, all false, or all small.
                    let lane = |_| match round % 6 {
                        0 | 1 if ty.is_bool() => round as u64 % 2,
                        2 if ty.is_int() => awkward(&mut self.rng, ty) >> (ty.bits() / 5),
                        _ => awkward(&mut self.rng, ty),
                    };
                    let lanes: Vec<_> = (0..ty.lanes).map(lane).collect();
                    for (bytes, lane) in memory[offset..].chunks_mut(lane_bytes(ty)).zip(&lanes) {
                        bytes.copy_from_slice(&lane.to_le_bytes()[..bytes.len()]);
                    }
                    operands.push(lanes);
                }
                expected.push(((case.expect)(&operands), operands));
            }
            call(memory.as_mut_ptr());
            for (case, (expected, operands)) in self.cases.iter().zip(expected) {
                let (ty, offset) = case.places[case.places.len() - 1];
                assert_eq!(expected.len(), ty.lanes.into(), "{}", case.name);
                assert_eq!(memory[offset + expected.len() * lane_bytes(ty)], GAP, "{} wrote too much", case.name);
                for (lane, (bytes, want)) in memory[offset..].chunks(lane_bytes(ty)).zip(expected).enumerate() {
                    let got = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                    let is_nan = |bits| ty.is_float() && eval::to_f64(ty, bits).is_nan();
                    let right = want.is_none_or(|want| got == want || (is_nan(got) && is_nan(want)));
                    assert!(right, "{}: lane {lane} is {got:x}, not {want:x?}, for {operands:x?}", case.name);
                }
            }
        }
    }
}
