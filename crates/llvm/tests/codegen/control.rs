//! Blocks, calls, constants and what is refused.

use weft_ir::{
    BinaryOp, Builder, Edge, Function, Global, Linkage, Memory, Module, Op, Query, Service, Space, Type, Value,
};
use weft_llvm::{Effort, Error, Isa};

use crate::suite::{check, stored_types};

#[test]
fn values_cross_edges() {
    check(|suite| {
        for ty in stored_types().chain([Type::BOOL; 4]).map(|ty| ty.with_lanes(32)) {
            let build = |b: &mut Builder, args: &[Value]| {
                let join = b.function.add_block();
                let chosen = b.function.add_param(join, ty);
                b.branch(args[2], Edge::new(join, &[args[0]]), Edge::new(join, &[args[1]]));
                b.block = join;
                chosen
            };
            suite.case("edges", &[ty, ty, Type::BOOL], build, |a| {
                a[1 - a[2][0] as usize].iter().copied().map(Some).collect()
            });
        }
    });
}

#[test]
fn a_loop_reads_each_lane() {
    check(|suite| {
        let ty = Type::I16.with_lanes(32);
        let build = |b: &mut Builder, args: &[Value]| {
            let (slot, memory) = (b.function.add_slot("", 64, 2), Memory::aligned(2));
            let (reversed, count) = (b.function.slot_address(slot), b.int(Type::I64, 32));
            b.repeat(count, |b, index| {
                let (lane, offset) = (b.resize(index, Type::I32, false), b.binary_with(BinaryOp::Mul, index, -2));
                let (value, last) = (b.inst(Op::Extract, Type::I16, &[args[0], lane]), b.ptr_offset(reversed, 62));
                let pointer = b.ptr_add(last, offset);
                b.store(pointer, value, memory);
            });
            b.load(ty, reversed, memory)
        };
        suite.case("reverse", &[ty], build, |args| args[0].iter().rev().copied().map(Some).collect());
    });
}

#[test]
fn calls_pass_and_return_many_values() {
    check(|suite| {
        let types =
            [Type::F32.with_lanes(64), Type::BOOL.with_lanes(32), Type::BOOL, Type::F16, Type::I8.with_lanes(4)];
        let returns: Vec<_> = types.iter().rev().copied().collect();
        let mut reverse = Function::new("reverse them", Linkage::Internal, &types, &returns);
        let reversed: Vec<_> = reverse.params().iter().rev().copied().collect();
        Builder::new(&mut reverse, Function::ENTRY).ret(&reversed);
        let reverse = suite.module.functions.push(reverse);
        let unfinished = suite.module.functions.push(Function::new("unfinished", Linkage::Internal, &[], &types));
        for index in 0..types.len() {
            let build = |b: &mut Builder, args: &[Value]| {
                b.call(unfinished, &[], &types);
                b.call(reverse, args, &returns)[types.len() - 1 - index]
            };
            suite.case(("call", index), &types, build, move |args| args[index].iter().copied().map(Some).collect());
        }
        suite.lanewise(Op::Service(Service::Printf), Type::I64, &[Type::I64; 2], |args| {
            Some(args[0].wrapping_sub(args[1]))
        });
    });
}

#[test]
fn constant_tables_are_part_of_the_code() {
    check(|suite| {
        let table = suite.module.globals.push(Global {
            name: "squares".into(),
            linkage: Linkage::Internal,
            space: Space::Constant,
            size: 256,
            align: 1,
            data: (0..16).map(|n| n * n).collect(),
            relocations: Vec::new(),
        });
        let build = |b: &mut Builder, args: &[Value]| {
            let (start, index) = (b.global(table, Space::Constant), b.resize(args[0], Type::I64, false));
            let pointer = b.ptr_add(start, index);
            b.load(Type::I8, pointer, Memory::aligned(1))
        };
        suite.case("table", &[Type::I8], build, |args| vec![Some(if args[0][0] < 16 { args[0][0].pow(2) } else { 0 })]);
    });
}

#[test]
fn questions_about_work_items_are_refused() {
    let mut function = Function::new("early", Linkage::Export, &[], &[]);
    Builder::new(&mut function, Function::ENTRY).query(Query::GlobalId, 0);
    let mut module = Module::default();
    let entry = module.functions.push(function);
    assert!(matches!(weft_llvm::object(&module, entry, Isa::BASELINE, Effort::Quick), Err(Error::Unsupported(_))));
}
