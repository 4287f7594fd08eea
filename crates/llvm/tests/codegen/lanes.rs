//! Operations that move values between lanes.

use weft_ir::{BinaryOp, CastOp, Op, Type, eval};

use crate::suite::{INTS, POINTER, Suite, check, stored_types};

fn vectors(suite: &mut Suite) -> Vec<Type> {
    let all = stored_types().chain([Type::BOOL]);
    all.flat_map(|ty| [suite.rng.u32(1..4), suite.rng.u32(4..7)].map(|power| ty.with_lanes(1 << power))).collect()
}

#[test]
fn single_lanes() {
    check(|suite| {
        for ty in vectors(suite) {
            suite.evaluated(Op::Splat, ty, &[ty.lane()]);
            for fixed in [None, Some(suite.rng.u64(..u64::from(ty.lanes)))] {
                let last = u64::from(ty.lanes) - 1;
                let lane = |b: &mut weft_ir::Builder, any| match fixed {
                    Some(lane) => b.int(Type::I32, lane as i64),
                    None => b.binary_with(BinaryOp::And, any, last as i64),
                };
                let number = move |any: &[u64]| fixed.unwrap_or(any[0] & last) as usize;
                let extract = |b: &mut weft_ir::Builder, args: &[_]| {
                    let lane = lane(b, args[1]);
                    b.inst(Op::Extract, ty.lane(), &[args[0], lane])
                };
                suite.case(("extract", fixed), &[ty, Type::I32], extract, move |a| vec![Some(a[0][number(&a[1])])]);
                let insert = |b: &mut weft_ir::Builder, args: &[_]| {
                    let lane = lane(b, args[2]);
                    b.inst(Op::Insert, ty, &[args[0], args[1], lane])
                };
                suite.case(("insert", fixed), &[ty, ty.lane(), Type::I32], insert, move |args| {
                    let mut lanes: Vec<_> = args[0].iter().copied().map(Some).collect();
                    lanes[number(&args[2])] = Some(args[1][0]);
                    lanes
                });
            }
        }
    });
}

#[test]
fn shuffles() {
    check(|suite| {
        for scalar in stored_types().chain([Type::BOOL]) {
            for (from, to) in
                [(1, 2), (4, 1), (suite.rng.u16(2..20), suite.rng.u16(2..20)), (suite.rng.u16(20..=256), 24)]
            {
                let (ty, lanes) = (scalar.with_lanes(from), 2 * u64::from(from));
                let pick = |_| if suite.rng.u8(..8) == 0 { u64::MAX } else { suite.rng.u64(..lanes) };
                let list: Vec<_> = (0..to).map(pick).collect();
                let picks = list.clone();
                let build = |b: &mut weft_ir::Builder, args: &[_]| {
                    let list = b.function.list(&list);
                    b.inst(Op::Shuffle(list), ty.with_lanes(to), args)
                };
                let expect =
                    move |args: &[Vec<u64>]| picks.iter().map(|&n| args.concat().get(n as usize).copied()).collect();
                suite.case(("shuffle", &list), &[ty, ty], build, expect);
            }
        }
    });
}

#[test]
fn permutations() {
    check(|suite| {
        for table in vectors(suite).into_iter().chain([Type::I8.with_lanes(2), Type::F32]) {
            let indices = suite.rng.choice([1, 2, 4, 8, 16, 32]).unwrap();
            let operands = [table, Type::I32.with_lanes(indices)];
            let expect =
                |args: &[Vec<u64>]| args[1].iter().map(|&n| Some(args[0][n as usize % args[0].len()])).collect();
            suite.case("permute", &operands, |b, args| b.inst(Op::Permute, table.with_lanes(indices), args), expect);
        }
    });
}

#[test]
fn reductions() {
    use BinaryOp::*;
    check(|suite| {
        let on_ints = [Add, And, Or, Xor, UMin, UMax, SMin, SMax].into_iter().flat_map(|op| INTS.map(|ty| (op, ty)));
        for (op, scalar) in on_ints.chain([And, Or, Xor].repeat(4).into_iter().map(|op| (op, Type::BOOL))) {
            let ty = scalar.with_lanes(suite.rng.choice([2, 4, 7, 8, 16, 24, 32, 64]).unwrap());
            let expect =
                move |args: &[Vec<u64>]| vec![args[0].iter().copied().reduce(|a, b| eval::binary(op, ty, a, b))];
            suite.case(("reduce", op), &[ty], |b, args| b.inst(Op::Reduce(op), scalar, args), expect);
        }
    });
}

#[test]
fn bitcasts_that_change_the_lanes() {
    check(|suite| {
        let mut pairs = vec![
            (Type::I8.with_lanes(4), Type::F32),
            (Type::I16.with_lanes(6), Type::I32.with_lanes(3)),
            (Type::F16.with_lanes(64), POINTER.with_lanes(16)),
            (Type::I32.with_lanes(2), POINTER),
        ];
        pairs.extend(INTS.map(|int| (Type::BOOL.with_lanes(int.bits() as u16), int)));
        for (from, to) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
            suite.case(
                ("bitcast", to),
                &[from],
                |b, args| b.cast(CastOp::Bitcast, args[0], to),
                move |args| {
                    let bits: Vec<_> =
                        args[0].iter().flat_map(|lane| (0..from.bits()).map(move |n| lane >> n & 1)).collect();
                    bits.chunks(to.bits() as usize)
                        .map(|bits| Some(bits.iter().rfold(0, |lane, bit| lane << 1 | bit)))
                        .collect()
                },
            );
        }
    });
}
