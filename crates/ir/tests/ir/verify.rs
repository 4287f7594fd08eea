use weft_ir::{FuncId, Function, Module, text, verify};

use crate::module;
use crate::text::EVERYTHING;

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let error = verify::module(&text::parse(text).unwrap()).expect_err(text).to_string();
    assert!(error.contains(cause), "{text}\ngave: {error}");
}

/// Statements are separated by `|`.
fn function_with(body: &str) -> String {
    let head = "fn @g import (x: i32) -> i32\nfn @f export (p: global*, i: i32, x: f32, c: bool, v: i32x4, m: boolx4)";
    format!("{head} {{\n{}\n}}", body.replace('|', "\n"))
}

#[test]
fn operations_refuse_wrong_types() {
    for inst in [
        "i32 = add i, i64 1",
        "i32 = add i",
        "f32 = add x, x",
        "i32 = fadd i, i",
        "bool = add c, c",
        "f64 = recipestimate f64 1",
        "bool = icmp.eq c, c",
        "bool = icmp.eq v, v",
        "bool = fcmp.oeq i, i",
        "i32 = select m, i, i",
        "bool = trunc i",
        "i32 = zext i",
        "i64 = sext v",
        "i64 = bitcast x",
        "f64 = bitcast p",
        "local* = space p",
        "global* = ptradd p, i",
        "bool = inspace.local p",
        "bool = load.a1 p",
        "i32 = load.a3 p",
        "i32 = load.a4 p, c",
        "i32 = store.a4 p, i",
        "f32 = atomic.add.relaxed.device p, x",
        "i32 = atomic.compareexchange.relaxed.device p, i",
        "i64 = globalid.3",
        "i32 = localid.0",
        "f32x4 = splat i",
        "i32 = extract v, i64 0",
        "i32x2 = shuffle [0, 8] v, v",
        "i32x3 = shuffle [0, 1] v, v",
        "i32x4 = permute i32x3 0, v",
        "i32 = reduce.mul v",
        "i32x8 = gather.a4.x4 p, v, m",
        "void = scatter.a4.x4 p, v, v, c",
    ] {
        assert_refused(&function_with(&format!("y: {inst}|return")), "it cannot make");
    }
}

#[test]
fn broken_structure_is_refused() {
    for (body, cause) in [
        ("y: i32 = add y, i|return", "no definition of v6 dominates"),
        ("y: i32 = abs z|z: i32 = abs i|return", "dominates"),
        ("branch c, a, b|a:|y: i32 = abs i|jump b|b:|store.a4 p, y|return", "dominates"),
        ("jump a|lost:|y: i32 = abs i|jump a|a:|store.a4 p, y|return", "dominates"),
        ("jump a(x)|a(y: i32):|return", "b1 takes (i32)"),
        ("jump a|a(y: i32):|return", "b1 takes (i32)"),
        ("branch i, a, a|a:|return", "the condition has type i32"),
        ("return i", "the function returns ()"),
        ("y: i32 = alias i|return", "no instruction"),
        ("y: i32 = alias y|return", "stands for itself"),
        ("y: i32x4 = abs i32x4 [1, 2]|return", "the constant"),
        ("call @g x|return", "`g` takes (i32)"),
        ("k: void = call @g i|y: f32 = result.0 k|return", "`g` returns (i32)"),
        ("k: void = call @g i|y: i32 = result.1 k|return", "`g` returns (i32)"),
        ("k: void = call @g i|prefetch p|y: i32 = result.0 k|return", "does not follow its call"),
        ("k: void = call @g i|store.a4 p, k|return", "an operand has no value"),
        ("prefetch p ! 0 1 1|return", "there is no file0"),
    ] {
        assert_refused(&function_with(body), cause);
    }
}

#[test]
fn broken_modules_are_refused() {
    let empty = "fn @f export (x: i32) {\nreturn\n}\n";
    for (text, cause) in [
        ("fn @a export () {\ncall @b\nreturn\n}\nfn @b export () {\ncall @a\nreturn\n}", "reaches itself"),
        ("fn @a import ()\nfn @a#1 import (x: i32)", "a second function"),
        ("fn @a import () {\nreturn\n}", "a declaration has no code"),
        ("var @a export private size 4 align 4", "cannot be private"),
        ("var @a export global size 1 align 1 data \"0000\"", "do not fit"),
        ("var @a export global size 8 align 8 pointer 1 @a", "does not fit"),
        ("var @a export local size 8 align 8 data \"00\"", "has no content"),
        ("fn @f import ()\nkernel \"k\" @f", "not defined"),
        ("fn @f export () -> i32 {\nreturn i32 0\n}\nkernel \"k\" @f", "returns nothing"),
        ("fn @f export (p: private*) {\nreturn\n}\nkernel \"k\" @f", "cannot pass"),
        (&format!("{empty}kernel \"k\" @f {{\n}}"), "not those of its function"),
        (&format!("{empty}kernel \"k\" @f group 1 0 1"), "size is zero"),
        (&format!("{empty}kernel \"k\" @f\nkernel \"k\" @f"), "a second kernel"),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn a_replaced_value_must_be_resolved() {
    let mut module = module("fn @f export (x: i32) -> i32 {\ny: i32 = abs x\nreturn y\n}");
    let function = &mut module.functions[FuncId::default()];
    function.replace(function[Function::ENTRY].insts[0], function.params()[0]);
    assert!(verify::function(function).is_err());
    function.resolve_aliases();
    assert_eq!(verify::function(function), Ok(()));
}

#[test]
fn damaged_modules_are_refused_or_safe_to_use() {
    let bytes = module(EVERYTHING).to_bytes();
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut refused, mut accepted) = (0, 0);
    for _ in 0..10_000 {
        let mut damaged = bytes.clone();
        damaged[rng.usize(..bytes.len())] = rng.u8(..40);
        let Ok(module) = Module::from_bytes(&damaged) else { continue };
        if verify::module(&module).is_err() {
            refused += 1;
            continue;
        }
        accepted += 1;
        let linked = weft_ir::link::link(std::slice::from_ref(&module));
        assert!(!module.to_string().is_empty());
        if let Ok(linked) = linked {
            assert_eq!(verify::module(&linked), Ok(()));
        }
    }
    assert!(refused > 1000 && accepted > 1000, "{refused} refused, {accepted} accepted");
}
