//! Masked and indexed accesses, and atomics.

use strum::IntoEnumIterator;
use weft_ir::{
    AtomicOp, BinaryOp, Builder, Flags, Function, Linkage, Memory, Module, Op, Ordering, Scope, Sync, Type, Value, eval,
};
use weft_llvm::{Effort, Isa};

use crate::suite::{FLOATS, INTS, POINTER, UNALIGNED, check, compile, stored_types};

/// A copy of `value` in private memory, at an offset from an aligned address.
fn in_memory(b: &mut Builder, value: Value, offset: u32) -> Value {
    let slot = b.function.add_slot("", (b.ty(value).bytes() + offset).into(), 64);
    let start = b.function.slot_address(slot);
    let pointer = b.ptr_offset(start, offset.into());
    b.store(pointer, value, UNALIGNED);
    pointer
}

#[test]
fn consecutive_lanes() {
    check(|suite| {
        for scalar in stored_types() {
            for ty in suite.widths(scalar).into_iter().chain([scalar.with_lanes(suite.rng.u16(5..70))]) {
                let mask = Type::BOOL.with_lanes(ty.lanes);
                let load = |b: &mut Builder, args: &[Value]| {
                    let pointer = in_memory(b, args[0], 0);
                    b.inst(Op::Load(UNALIGNED), ty, &[pointer, args[1]])
                };
                suite.case("load", &[ty, mask], load, |a| {
                    a[0].iter().zip(&a[1]).map(|(&v, &on)| (on == 1).then_some(v)).collect()
                });
                let store = |b: &mut Builder, args: &[Value]| {
                    let pointer = in_memory(b, args[0], 0);
                    b.inst(Op::Store(UNALIGNED), Type::VOID, &[pointer, args[1], args[2]]);
                    b.load(ty, pointer, UNALIGNED)
                };
                suite.case("store", &[ty, ty, mask], store, |a| {
                    (0..a[0].len()).map(|n| Some(a[a[2][n] as usize][n])).collect()
                });
            }
            let (ty, offset) = (scalar.with_lanes(64), suite.rng.choice([0, 8]).unwrap());
            let stream = |b: &mut Builder, args: &[Value]| {
                let pointer = in_memory(b, args[0], offset);
                b.flagged(Op::Store(Memory::aligned(8)), Type::VOID, &[pointer, args[1]], Flags::STREAMING);
                b.load(ty, pointer, Memory { volatile: true, ..UNALIGNED })
            };
            suite.case("streaming", &[ty, ty], stream, |args| args[1].iter().copied().map(Some).collect());
        }
    });
}

#[test]
fn lanes_that_are_off_touch_no_memory() {
    check(|suite| {
        for scalar in stored_types() {
            let ty = scalar.with_lanes(16);
            // Null is never mapped, and the mask is always off, though LLVM cannot tell.
            let build = |b: &mut Builder, args: &[Value]| {
                let zeros = b.int(Type::I32.with_lanes(16), 0);
                let stored = in_memory(b, zeros, 0);
                let indices = b.load(b.ty(zeros), stored, Memory { volatile: true, ..UNALIGNED });
                let (off, null) = (b.icmp_with(weft_ir::IntCond::Ne, indices, 0), b.int(POINTER, 0));
                let (memory, scale) = (Memory::aligned(scalar.bytes() as u16), scalar.bytes() as u8);
                let loaded = b.inst(Op::Load(memory), ty, &[null, off]);
                b.inst(Op::Scatter { memory, scale }, Type::VOID, &[null, indices, loaded, off]);
                let gathered = b.inst(Op::Gather { memory, scale }, ty, &[null, indices, off]);
                b.inst(Op::Store(memory), Type::VOID, &[null, gathered, off]);
                args[0]
            };
            suite.case("off", &[Type::I8], build, |args| vec![Some(args[0][0])]);
        }
    });
}

#[test]
fn indexed_lanes() {
    const TABLE: u16 = 32;
    check(|suite| {
        for (scalar, index) in stored_types().flat_map(|ty| [(ty, Type::I32), (ty, Type::I64)]) {
            for ty in suite.widths(scalar) {
                let (size, stride, masked) = (scalar.bytes(), suite.rng.u32(1..=4), suite.rng.u8(..3) > 0);
                let (memory, scale, skew) =
                    (Memory::aligned(size as u16), (size * stride) as u8, size * suite.rng.u32(..4));
                let operands =
                    [scalar.with_lanes(TABLE), index.with_lanes(ty.lanes), Type::BOOL.with_lanes(ty.lanes), ty];
                // Indices run from -4 to 3, around the middle of the table.
                let prepare = |b: &mut Builder, args: &[Value]| {
                    let table = in_memory(b, args[0], skew);
                    let middle = b.ptr_offset(table, (size * u32::from(TABLE) / 2).into());
                    let indices = b.binary_with(BinaryOp::AShr, args[1], i64::from(index.bits()) - 3);
                    [table, middle, indices, if masked { args[2] } else { b.int(operands[2], 1) }]
                };
                let places = move |args: &[Vec<u64>]| -> Vec<Option<usize>> {
                    let place =
                        |bits| (index.signed(bits) >> (index.bits() - 3)) * i64::from(stride) + i64::from(TABLE / 2);
                    args[1]
                        .iter()
                        .zip(&args[2])
                        .map(|(&bits, &on)| (on == 1 || !masked).then(|| place(bits) as usize))
                        .collect()
                };
                let gather = |b: &mut Builder, args: &[Value]| {
                    let [_, middle, indices, mask] = prepare(b, args);
                    b.inst(Op::Gather { memory, scale }, ty, &[middle, indices, mask])
                };
                suite.case(("gather", scale, masked), &operands, gather, move |args| {
                    places(args).into_iter().map(|place| Some(args[0][place?])).collect()
                });
                let scatter = |b: &mut Builder, args: &[Value]| {
                    let [table, middle, indices, mask] = prepare(b, args);
                    b.inst(Op::Scatter { memory, scale }, Type::VOID, &[middle, indices, args[3], mask]);
                    b.load(operands[0], table, UNALIGNED)
                };
                suite.case(("scatter", scale, masked), &operands, scatter, move |args| {
                    let mut table: Vec<_> = args[0].iter().copied().map(Some).collect();
                    for (place, &value) in places(args).into_iter().zip(&args[3]) {
                        place.into_iter().for_each(|place| table[place] = Some(value));
                    }
                    table
                });
            }
        }
    });
}

#[test]
fn atomics() {
    check(|suite| {
        for op in AtomicOp::iter() {
            let types: Vec<_> = match op.combiner() {
                Some(op) if op.is_float() => FLOATS.to_vec(),
                Some(_) => INTS.to_vec(),
                None => stored_types().collect(),
            };
            for ty in types {
                let ordering = suite.rng.choice(Ordering::iter()).unwrap();
                let sync = Sync { ordering, scope: suite.rng.choice(Scope::iter()).unwrap() };
                let count =
                    [(AtomicOp::Load, 0), (AtomicOp::CompareExchange, 2)].iter().find(|c| c.0 == op).map_or(1, |c| c.1);
                // The result holds the old value and the new one.
                let build = |b: &mut Builder, args: &[Value]| {
                    let pointer = in_memory(b, args[0], 0);
                    let result = if op == AtomicOp::Store { Type::VOID } else { ty };
                    let old = b.inst(Op::Atomic(op, sync), result, &[&[pointer], &args[1..=count]].concat());
                    b.inst(Op::Fence(sync), Type::VOID, &[]);
                    b.inst(Op::Prefetch, Type::VOID, &[pointer]);
                    let (new, both) = (b.load(ty, pointer, UNALIGNED), b.function.list(&[0, 1]));
                    b.inst(Op::Shuffle(both), ty.with_lanes(2), &[if result.is_void() { args[0] } else { old }, new])
                };
                suite.case((op, sync), &[ty; 3], build, move |args| {
                    let [old, first, second] = [0, 1, 2].map(|n| args[n][0]);
                    let new = match op {
                        AtomicOp::CompareExchange if old == first => second,
                        AtomicOp::Load | AtomicOp::CompareExchange => old,
                        _ => op.combiner().map_or(first, |op| eval::binary(op, ty, old, first)),
                    };
                    vec![Some(old), Some(new)]
                });
            }
        }
    });
}

#[test]
fn accesses_stop_at_the_end_of_mapped_memory() {
    const PAGE: usize = 4096;
    const USED: u16 = 5;
    let mut pages = memmap2::MmapMut::map_anon(2 * PAGE).unwrap();
    // SAFETY: the second page is ours, and Rust code does not touch it again.
    assert_eq!(unsafe { libc::mprotect(pages[PAGE..].as_mut_ptr().cast(), PAGE, libc::PROT_NONE) }, 0);
    for (isa, scalar) in Isa::available().flat_map(|isa| INTS.map(|scalar| (isa, scalar))) {
        // Doubles the last lanes of the page twice: as an odd vector, and under a mask that depends on them.
        let mut function = Function::new("edge", Linkage::Export, &[POINTER], &[]);
        let (pointer, wide) = (function.params()[0], scalar.with_lanes(16));
        let numbers = function.list(&(0..16).collect::<Vec<_>>());
        let numbers = function.constant(Op::Lanes(numbers), wide);
        let mut b = Builder::new(&mut function, Function::ENTRY);
        let count = b.load(scalar, pointer, UNALIGNED);
        let count = b.inst(Op::Splat, wide, &[count]);
        let on = b.icmp(weft_ir::IntCond::ULt, numbers, count);
        for (ty, mask) in [(scalar.with_lanes(USED), &[][..]), (wide, &[on])] {
            let loaded = b.inst(Op::Load(UNALIGNED), ty, &[&[pointer], mask].concat());
            let doubled = b.binary(BinaryOp::Add, loaded, loaded);
            b.inst(Op::Store(UNALIGNED), Type::VOID, &[&[pointer, doubled], mask].concat());
        }
        let mut module = Module::default();
        let entry = module.functions.push(function);
        let lanes = |value: u64| value.to_le_bytes()[..scalar.bytes() as usize].repeat(USED.into());
        let last = &mut pages[PAGE - lanes(0).len()..PAGE];
        last.copy_from_slice(&lanes(USED.into()));
        compile(&module, entry, isa, Effort::Best)(last.as_mut_ptr());
        assert_eq!(last, lanes(4 * u64::from(USED)), "{scalar:?} on {isa}");
    }
}
