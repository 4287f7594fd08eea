use weft_interp::{Argument, FaultKind, Memory, Settings, run};
use weft_ir::launch::NdRange;
use weft_ir::{Space, text, verify};

/// Runs a group of four work-items. The body finds its own byte of a four-byte buffer at `v2`, and its id in `v1`.
fn launch(body: &str) -> Result<Vec<u8>, FaultKind> {
    let source = format!(
        "var @tile internal local size 4 align 4
         fn @k export (v0: global*) {{
             v1: i64 = localid.0
             v2: global* = ptradd v0, v1
             {body}
         }}
         kernel \"k\" @k {{\n\"out\" \"char*\" global*\n}}"
    );
    let module = text::parse(&source).unwrap();
    verify::module(&module).unwrap();
    let mut memory = Memory::default();
    let out = memory.add("out", Space::Global, vec![0; 4]);
    let range = NdRange { dims: 1, offset: [0; 3], global: [4, 1, 1], local: [4, 1, 1] };
    let settings = Settings { step_limit: 1000, ..Settings::default() };
    run(&module, &module.kernels[0], &range, &[Argument::Word(out)], &mut memory, &settings)
        .map_err(|fault| fault.kind)?;
    Ok(memory.bytes(out).to_vec())
}

#[test]
fn work_items_meet_at_a_barrier() {
    let body = "v3: local* = ptradd @tile, v1
                v4: i8 = trunc v1
                store.a1 v3, v4
                barrier.workgroup
                v5: i64 = xor v1, i64 3
                v6: local* = ptradd @tile, v5
                v7: i8 = load.a1 v6
                store.a1 v2, v7
                return";
    assert_eq!(launch(body), Ok(vec![3, 2, 1, 0]));
}

#[test]
fn a_ballot_counts_those_in_the_same_round_of_a_loop() {
    // Work-item n goes round n + 1 times, and keeps the last ballot.
    let body = "jump b1(i64 0)
                b1(v3: i64):
                v4: i64 = subgroupballot bool true
                v5: i64 = add v3, i64 1
                v6: bool = icmp.ult v3, v1
                branch v6, b1(v5), b2
                b2:
                v7: i8 = trunc v4
                store.a1 v2, v7
                return";
    assert_eq!(launch(body), Ok(vec![0b1111, 0b1110, 0b1100, 0b1000]));
}

#[test]
fn faults_stop_the_launch() {
    let outside = |offset| Err(FaultKind::OutOfBounds { object: "out".into(), offset, size: 1, length: 4 });
    assert_eq!(launch("v3: global* = ptradd v2, i64 1\nstore.a1 v3, i8 0\nreturn"), outside(4));
    assert_eq!(launch("v3: global* = ptradd v2, i64 -1\nv4: i8 = load.a1 v3\nreturn"), outside(-1));
    assert!(matches!(launch("store.a2 v2, i16 0\nreturn"), Err(FaultKind::Misaligned { offset: 1, .. })));
    assert_eq!(launch("jump b1\nb1:\njump b1"), Err(FaultKind::StepLimit(1000)));
}
