use strum::IntoEnumIterator;
use weft_ir::text::parse;
use weft_ir::{BinaryOp, CastOp, FuncId, Module, Op, Query, UnaryOp};

use crate::module;

pub const EVERYTHING: &str = include_str!("everything.ir");

#[test]
fn a_module_prints_as_it_was_written() {
    assert_eq!(format!("{:#}", module(EVERYTHING)), EVERYTHING);
}

#[test]
fn serialising_loses_nothing() {
    let copy = Module::from_bytes(&module(EVERYTHING).to_bytes()).unwrap();
    assert_eq!(format!("{copy:#}"), EVERYTHING);
}

#[test]
fn names_get_numbers_and_unreachable_blocks_are_left_out() {
    let module = module("fn @f internal (x: i32) -> i32 {\njump end(x)\nlost:\nreturn x\nend(y: i32):\nreturn y\n}");
    let expected = "fn @f internal (v0: i32) -> i32 {\n    jump b2(v0)\nb2(v1: i32):\n    return v1\n}\n";
    assert_eq!(module.functions[FuncId::default()].to_string(), expected);
}

#[test]
fn no_two_operations_share_a_spelling() {
    let unary = UnaryOp::iter().map(|op| (Op::Unary(op), "f32"));
    let others = (BinaryOp::iter().map(Op::Binary).chain(CastOp::iter().map(Op::Cast)))
        .chain(Query::iter().map(|query| Op::Query(query, 0)));
    for (op, ty) in unary.chain(others.map(|op| (op, "i32"))) {
        let module = parse(&format!("fn @f internal () {{\nx: {ty} = {op}\nreturn\n}}")).unwrap();
        let function = &module.functions[FuncId::default()];
        assert_eq!(function.reachable_insts().map(|value| function[value].op).collect::<Vec<_>>(), [op]);
    }
}

#[test]
fn errors_give_the_line_and_the_cause() {
    for (body, message) in [
        ("x: i32 = frobnicate\nreturn", "line 2: `frobnicate` is no operation"),
        ("x: i32 = add y, i32 1\nreturn", "line 2: expected a value, found `y`"),
        ("x: i32 = abs i32 1.5\nreturn", "line 2: expected a constant of type i32, found `1.5`"),
        ("x: i64 = workdim.0\nx: i64 = workdim.0\nreturn", "line 3: `x` is defined twice"),
        ("jump nowhere", "line 2: expected a label, found `nowhere`"),
        ("call @g\nreturn", "line 2: there is no function `@g`"),
        ("barrier.workgroup", "line 2: the last block does not end"),
    ] {
        assert_eq!(parse(&format!("fn @f internal () {{\n{body}\n}}")).unwrap_err().to_string(), message);
    }
}
