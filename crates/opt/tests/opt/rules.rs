//! What single expressions simplify to.

use weft_ir::{BinaryOp, Builder, Function, Linkage, Op, Terminator, Type, Value, text, verify};

const PARAMS: &str = "a: i32, b: i32, w: i64, x: f32, y: f32, c: bool, d: bool, s: i8, t: i8, \
                      p: global*, v: i32x4, m: boolx4, n: boolx4";

/// Instructions, of which the last gives the result, and that result as a tree.
const CASES: &[(&str, &str)] = &[
    ("e: i32 = add.nsw a, i32 1; r: i32 = sub.nsw e, i32 4", "add.nsw(a, -3)"),
    ("e: i32 = add.nsw a, i32 0x7fffffff; r: i32 = add.nsw e, i32 1", "add(a, -2147483648)"),
    ("e: i32 = add a, b; r: i32 = sub e, b", "a"),
    ("e: i32 = mul.nsw a, i32 3; r: i32 = shl.nsw e, i32 2", "mul.nsw(a, 12)"),
    ("e: i32 = mul.nsw a, i32 12; r: i32 = sdiv e, i32 4", "mul.nsw(a, 3)"),
    ("e: i32 = mul a, i32 12; r: i32 = sdiv e, i32 4", "sdiv(mul(a, 12), 4)"),
    ("e: i32 = lshr a, i32 1; r: i32 = sdiv e, i32 8", "lshr(a, 4)"),
    ("e: i32 = zext c; r: i32 = mul e, a", "select(c, a, 0)"),
    ("r: i32 = urem a, i32 16", "and(a, 15)"),
    ("r: i32 = udiv a, i32 7", "udiv(a, 7)"),
    ("e: i64 = zext a; r: i64 = udiv e, i64 7", "sext(udiv(a, 7))"),
    ("e: i32 = shl a, i32 5; f: i32 = lshr a, i32 27; r: i32 = or f, e", "rotl(a, 5)"),
    ("k: i32 = sub i32 32, b; e: i32 = shl a, b; f: i32 = lshr a, k; r: i32 = or f, e", "rotl(a, b)"),
    ("e: i32 = xor a, b; r: i32 = xor a, e", "b"),
    ("e: i32 = zext s; r: i32 = and e, i32 0x1ff", "zext(s)"),
    (
        "e: i64 = zext a; f: i64 = shl e, i64 32; g: i64 = zext b; h: i64 = or f, g; i: i64 = lshr h, i64 32; r: i32 = trunc i",
        "a",
    ),
    ("e: i64 = sext a; f: i64 = mul e, w; r: i32 = trunc f", "mul(a, trunc(w))"),
    ("e: i32 = zext s; f: i32 = zext t; g: bool = icmp.slt e, f; r: i32 = select g, e, f", "zext(umin(s, t))"),
    ("e: i32 = sub i32 0, a; g: bool = icmp.slt a, i32 0; r: i32 = select g, e, a", "abs(a)"),
    ("e: i32 = add.nsw a, i32 1; r: bool = icmp.sgt e, a", "-1"),
    ("e: i32 = add a, i32 1; r: bool = icmp.sgt e, a", "icmp.sgt(add(a, 1), a)"),
    ("e: i32 = zext c; f: i32 = zext d; g: i32 = and e, f; r: bool = icmp.ne g, i32 0", "and(c, d)"),
    ("e: i32 = select c, i32 1, i32 2; f: i32 = select d, e, i32 3; r: bool = icmp.eq f, i32 1", "and(c, d)"),
    ("r: f32 = fdiv x, f32 4.0", "fmul(x, 0.25)"),
    ("r: f32 = fdiv x, f32 3.0", "fdiv(x, 3)"),
    ("r: f32 = fadd x, f32 0.0", "fadd(x, 0)"),
    ("r: f32 = fma x, f32 1.0, y", "fadd(x, y)"),
    ("e: f64 = floattofloat x; f: f64 = fmul e, f64 0.5; r: f32 = floattofloat f", "fmul(x, 0.5)"),
    (
        "e: f64 = floattofloat x; f: f64 = fmul e, f64 0.1; r: f32 = floattofloat f",
        "floattofloat(fmul(floattofloat(x), 0.1))",
    ),
    ("e: generic* = space p; f: generic* = ptradd e, w; r: bool = inspace.local f", "0"),
    ("e: global* = ptradd p, i64 4; r: global* = ptradd e, w", "ptradd(ptradd(p, w), 4)"),
    ("e: i32x4 = splat a; f: i32x4 = add e, i32x4 1; r: i32 = extract f, b", "add(a, 1)"),
    ("e: i32x4 = mul i32x4 [0, 1, 2, 3], i32x4 3; r: i32 = reduce.add e", "18"),
    ("e: i32x4 = insert v, a, i32 1; f: i32x4 = insert e, b, i32 2; r: i32 = extract f, i32 1", "a"),
    ("e: i32x4 = shuffle [4, -1, 6, 7] i32x4 undef, v; r: i32x4 = permute e, i32x4 [4, 1, 2, 3]", "v"),
    ("e: boolx4 = xor n, boolx4 true; f: boolx4 = and m, n; g: boolx4 = and m, e; r: boolx4 = or f, g", "m"),
    ("e: boolx4 = splat c; r: i32x4 = select e, v, i32x4 7", "select(c, v, 7)"),
    ("r: i32x4 = load.a4 p, boolx4 true", "load(p)"),
    ("r: i8 = bitcast boolx8 true", "-1"),
    ("e: boolx8 = splat c; f: i8 = bitcast e; r: bool = icmp.ne f, i8 0", "c"),
];

fn tree(function: &Function, value: Value) -> String {
    let inst = &function[value];
    let name = match inst.op {
        Op::Const(bits) if inst.ty.is_float() => return weft_ir::eval::to_f64(inst.ty, bits).to_string(),
        Op::Const(bits) => return inst.ty.signed(bits).to_string(),
        Op::Param => {
            let index = function.params().iter().position(|&param| param == value).unwrap();
            return PARAMS.split(',').nth(index).unwrap().trim()[..1].to_owned();
        }
        Op::Load(_) => "load".to_owned(),
        op => op.to_string(),
    };
    let flag = if inst.flags.contains(weft_ir::Flags::NO_SIGNED_WRAP) { ".nsw" } else { "" };
    let args: Vec<String> = inst.args.iter().map(|&arg| tree(function, arg)).collect();
    format!("{name}{flag}({})", args.join(", "))
}

#[test]
fn expressions_simplify() {
    let wrong = CASES.iter().filter_map(|(code, expected)| {
        let ty = code.rsplit_once("r: ").unwrap().1.split(' ').next().unwrap();
        let source = format!("fn @f export ({PARAMS}) -> {ty} {{\n{}\nreturn r\n}}", code.replace(';', "\n"));
        let mut function = text::parse(&source).unwrap().functions.into_iter().next().unwrap().1;
        weft_opt::clean_up(&mut function);
        verify::function(&function).unwrap();
        let Terminator::Return(results) = &function[Function::ENTRY].terminator else { panic!("{function}") };
        let actual = tree(&function, results[0]);
        (actual != *expected).then(|| format!("{code}\n  gives {actual}, not {expected}\n"))
    });
    let report: String = wrong.collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_rule_that_follows_a_long_chain_stops() {
    let mut function = Function::new("f", Linkage::Export, &[Type::I64; 2], &[Type::I32]);
    let (mut chain, other) = (function.params()[0], function.params()[1]);
    let mut builder = Builder::new(&mut function, Function::ENTRY);
    for link in 0..20_000 {
        let sum = builder.binary_with(BinaryOp::Add, other, link);
        let high = builder.binary_with(BinaryOp::Shl, sum, 32);
        chain = builder.binary(BinaryOp::Xor, chain, high);
    }
    let low = builder.resize(chain, Type::I32, false);
    builder.ret(&[low]);
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let tidy = move || {
        weft_opt::clean_up(&mut function);
        verify::function(&function)
    };
    assert_eq!(small_stack.spawn(tidy).unwrap().join().unwrap(), Ok(()));
}
