//! The form of the code that kernels get. What that code computes is tested in `tests/kernels`.

use weft_ir::launch::{Facts, Machine};
use weft_ir::{Inst, Module, Op, text, verify};
use weft_simd::{Lowered, Plan, Target, lower, plans};

const TARGET: Target = Target {
    machine: Machine { fused_mul_add: true, fine_estimates: true, special_functions: false, sub_group_size: 16 },
    register_bits: 512,
    mask_registers: true,
    fast_gather: true,
    fast_scatter: true,
};
const ONE_VECTOR: Plan = Plan::new(16, 1, 1);

fn facts(local: [u32; 3]) -> Facts {
    let flat = local.map(|size| size == 1);
    Facts { local_size: Some(local), flat, zero_offset: true, small_ids: true, small_objects: true, ..Facts::default() }
}

/// A kernel that has `a`, `b`, `n` and its global ids `x` and `y`.
fn kernel(body: &str) -> Module {
    let source = format!(
        "var @tile internal local size 1024 align 4
        fn @k export (a: global* noalias, b: global* noalias, n: i64) {{
            x: i64 = globalid.0
            y: i64 = globalid.1
            {body}
            return
        }}
        kernel \"k\" @k"
    );
    text::parse(&source).unwrap()
}

/// Copies `b[index]` to `a[x]`, where `index` is defined by `lines`.
fn copy_from(lines: &str) -> Module {
    kernel(&format!(
        "{lines}
        bytes: i64 = shl index, i64 2
        from: global* = ptradd b, bytes
        value: f32 = load.a4 from
        own: i64 = shl x, i64 2
        to: global* = ptradd a, own
        store.a4 to, value"
    ))
}

fn lowered(module: Module, local: [u32; 3], plan: Plan) -> Lowered {
    let lowered = lower(module, &facts(local), &TARGET, plan);
    verify::module(&lowered.module).unwrap();
    lowered
}

fn count(lowered: &Lowered, wanted: impl Fn(&Inst) -> bool) -> usize {
    let in_function =
        |function: &weft_ir::Function| function.reachable_insts().filter(|&v| wanted(&function[v])).count();
    lowered.module.functions.values().map(in_function).sum()
}

fn is_whole_vector_load(inst: &Inst) -> bool {
    matches!(inst.op, Op::Load(_)) && inst.ty.is_vector() && inst.args.len() == 1
}

fn is_gather(inst: &Inst) -> bool {
    matches!(inst.op, Op::Gather { .. })
}

#[test]
fn regular_indices_get_whole_vector_loads() {
    let indices = [
        ("index: i64 = add x, n", 1),
        ("index: i64 = sub n, x", 1),
        ("index: i64 = mul x, i64 3", 3),
        ("index: i64 = lshr x, i64 1", 1),
        ("index: i64 = xor x, n", 1),
        ("index: i64 = smin x, n", 1),
        ("index: i64 = urem x, n", 1),
    ];
    for (index, loads) in indices {
        // The local id ties the kernel to its groups, which are whole vectors.
        let module = copy_from(&format!("lid: i64 = localid.0\n{index}\nstore.a8 @tile, lid"));
        assert!(count(&lowered(module, [64, 1, 1], ONE_VECTOR), is_whole_vector_load) >= loads, "{index}");
    }
    let scattered = copy_from("index: i64 = mul x, x");
    let scattered = lowered(scattered, [64, 1, 1], ONE_VECTOR);
    assert_eq!((count(&scattered, is_whole_vector_load), count(&scattered, is_gather)), (0, 2));
}

#[test]
fn a_guard_on_the_id_leaves_a_copy_without_masks() {
    let guarded = "inside: bool = icmp.slt x, n
        branch inside, work, done
        work:
        own: i64 = shl x, i64 2
        to: global* = ptradd a, own
        store.a4 to, f32 1.0
        jump done
        done:";
    let code = lowered(kernel(guarded), [64, 1, 1], ONE_VECTOR);
    let stores = |operands| count(&code, |inst| matches!(inst.op, Op::Store(_)) && inst.args.len() == operands);
    assert_eq!((stores(2), stores(3)), (1, 1));
    assert!(code.footprint.tiling.is_some());
}

#[test]
fn rows_share_a_load_that_ignores_their_id() {
    let code = lowered(copy_from("index: i64 = add x, n"), [16, 16, 1], Plan::new(16, 1, 8));
    assert_eq!(count(&code, is_whole_vector_load), 1);
}

#[test]
fn lanes_follow_the_dimension_that_is_consecutive() {
    let by_columns = "row: i64 = mul x, i64 4000
        column: i64 = shl y, i64 2
        bytes: i64 = add row, column
        to: global* = ptradd a, bytes
        store.a4 to, f32 1.0";
    assert_eq!(plans(&kernel(by_columns), &facts([16, 16, 1]), &TARGET)[0].dim, 1);
}

#[test]
fn no_plan_is_wider_than_the_group() {
    let module = copy_from("index: i64 = add x, n\nstore.a8 @tile, n\nbarrier.workgroup");
    assert!(plans(&module, &facts([8, 8, 1]), &TARGET).iter().all(|plan| plan.lanes * u16::from(plan.columns) <= 8));
}

#[test]
fn a_lock_runs_on_one_lane_and_a_retry_does_not() {
    let has_vectors = |expected: &str| {
        let body = format!(
            "jump again(i32 0)
            again(guess: i32):
            id: i32 = trunc x
            new: i32 = add guess, id
            seen: i32 = atomic.compareexchange.relaxed.device a, {expected}, new
            failed: bool = icmp.ne seen, {expected}
            branch failed, again(seen), done
            done:"
        );
        count(&lowered(kernel(&body), [64, 1, 1], ONE_VECTOR), |inst| inst.ty.is_vector()) > 0
    };
    assert_eq!((has_vectors("i32 0"), has_vectors("guess")), (false, true));
}

#[test]
fn a_loop_runs_on_one_lane_only_if_what_it_polls_can_end_it() {
    let has_vectors = |start: &str, when_free: &str, end: &str| {
        let body = format!(
            "jump again(i64 0)
            again(round: i64):
            {start}
            id: i32 = trunc x
            seen: i32 = atomic.exchange.relaxed.device a, id
            free: bool = icmp.eq seen, i32 0
            branch free, taken, onward
            taken:
            {when_free}
            onward:
            next: i64 = add round, i64 1
            flag: i64 = load.a8 b
            more: bool = icmp.slt next, {end}
            branch more, again(next), done
            done:"
        );
        count(&lowered(kernel(&body), [64, 1, 1], ONE_VECTOR), |inst| inst.ty.is_vector()) > 0
    };
    let note = "store.a8 b, x\njump onward";
    assert!(has_vectors("", note, "n"));
    assert!(!has_vectors("", note, "flag"), "the end depends on what the winner stores");
    assert!(!has_vectors("", "jump done", "n"), "the winner leaves");
    assert!(has_vectors("barrier.workgroup", note, "flag"));
}

#[test]
fn conditional_barriers_grow_the_code_linearly() {
    let size = |steps: usize| {
        let step = |at: usize| {
            format!(
                "wanted{at}: bool = icmp.ugt n, i64 {at}
                branch wanted{at}, sync{at}, after{at}
                sync{at}:
                barrier.workgroup
                jump after{at}
                after{at}:
                store.a8 @tile, i64 {at}\n"
            )
        };
        count(&lowered(kernel(&(0..steps).map(step).collect::<String>()), [64, 1, 1], ONE_VECTOR), |_| true)
    };
    assert!(size(200) < 12 * size(20));
}

#[test]
fn a_few_work_items_start_on_one_lane() {
    let first =
        |few_items| plans(&copy_from("index: i64 = add x, n"), &Facts { few_items, ..facts([2, 1, 1]) }, &TARGET)[0];
    assert!(first(true).lanes == 1 && first(false).lanes > 1);
}

#[test]
fn one_lane_counts_in_64_bits() {
    let walk = "first: i32 = trunc x
        jump again(first)
        again(k: i32):
        index: i64 = sext k
        to: global* = ptradd a, index
        store.a1 to, i8 1
        next: i32 = add.nsw k, i32 1
        more: bool = icmp.slt next, i32 1000
        branch more, again(next), done
        done:";
    let code = lowered(kernel(walk), [64, 1, 1], Plan::ONE_LANE);
    let function = code.module.functions.values().next().unwrap();
    assert!(function.blocks.values().flat_map(|block| &block.params).all(|&param| function[param].ty.bits() == 64));
}

/// Sets the four floats at `a[x]` to twice those at `b[index]`, where `index` is defined by `lines`.
fn double_four(lines: &str) -> Module {
    let field = |at: usize| {
        let (bytes, to) = (4 * at, format!("to{at}: global* = ptradd to, i64 {}", 4 * at));
        format!(
            "from{at}: global* = ptradd from, i64 {bytes}\nold{at}: f32 = load.a4 from{at}\nnew{at}: f32 = fmul old{at}, f32 2.0\n{to}\n"
        )
    };
    let store = |at: usize| format!("store.a4 to{at}, new{at}\n");
    kernel(&format!(
        "{lines}
        bytes: i64 = shl index, i64 4
        from: global* = ptradd b, bytes
        own: i64 = shl x, i64 4
        to: global* = ptradd a, own
        {}",
        (0..4).map(field).chain((0..4).map(store)).collect::<String>()
    ))
}

#[test]
fn like_operations_on_neighbouring_elements_need_no_shuffle() {
    let code = lowered(double_four("index: i64 = add x, n"), [64, 1, 1], ONE_VECTOR);
    let moves_floats = |inst: &Inst| matches!(inst.op, Op::Shuffle(_)) && inst.ty.is_float();
    assert_eq!((count(&code, moves_floats), count(&code, is_whole_vector_load)), (0, 4));
}

#[test]
fn one_lane_packs_like_operations() {
    let code = lowered(double_four("index: i64 = mul x, x"), [64, 1, 1], Plan::new(1, 1, 1));
    let floats = |lanes| count(&code, |inst| inst.ty.is_float() && inst.ty.lanes == lanes);
    assert_eq!((floats(4), floats(1)), (2, 0));
}

#[test]
fn a_stride_under_a_mask_needs_no_gather() {
    let code = lowered(copy_from("index: i64 = mul x, i64 3"), [64, 1, 1], Plan { speculate: false, ..ONE_VECTOR });
    assert_eq!(count(&code, is_gather), 0);
}

#[test]
fn indices_that_stay_close_permute_a_window() {
    let permutes =
        |lines: &str| count(&lowered(copy_from(lines), [64, 1, 1], ONE_VECTOR), |inst| inst.op == Op::Permute);
    assert!(permutes("square: i64 = mul x, x\nindex: i64 = and square, i64 63") > 0);
    assert!(
        permutes("real: f32 = signedtofloat x\nless: f32 = fmul real, f32 0.75\nindex: i64 = floattosigned less") > 0
    );
    assert_eq!(permutes("square: i64 = mul x, x\nindex: i64 = and square, i64 4095"), 0);
}

#[test]
fn no_plan_is_much_wider_than_a_short_launch() {
    let facts = Facts { likely_size: [20, 100, 1], ..facts([4, 4, 1]) };
    let plans = plans(&copy_from("index: i64 = add x, n"), &facts, &TARGET);
    assert!(plans.iter().all(|plan| plan.dim != 0 || plan.lanes * u16::from(plan.columns) <= 16));
}
