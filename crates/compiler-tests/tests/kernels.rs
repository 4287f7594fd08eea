use std::io::Write;
use std::process::{Command, Stdio};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/kernels");

fn kernel_test(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kernel-test"));
    command.args(arguments);
    command
}

fn passes(arguments: &[&str]) {
    let output = kernel_test(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn text_tests() {
    passes(&["run", KERNELS]);
}

#[test]
fn random_kernels() {
    passes(&["random", "0..200", "--budget", "1500"]);
}

#[test]
fn random_kernels_for_a_gpu() {
    passes(&["random", "0..100", "--only", "gpu"]);
}

#[test]
fn damaged_source() {
    passes(&["mutate", "source", "0..3000", KERNELS]);
}

#[test]
fn damaged_spirv() {
    passes(&["mutate", "spirv", "0..3000", KERNELS]);
}

#[test]
fn damaged_binaries() {
    passes(&["mutate", "binary", "0..3000", KERNELS]);
}

#[test]
fn a_faulty_test_fails() {
    for (body, complaint) in [
        ("out[get_global_id(0)] = 1;", "out[0] is 1, not 0"),
        ("out[get_global_id(0) + 1] = 1;", "outside `out`"),
        ("out[1] = get_global_id(0);", "order of work-items"),
    ] {
        let source =
            format!("// launch: global 2\n// expect: out = 0 1\nkernel void test(global int *out) {{ {body} }}");
        let mut child = kernel_test(&["one", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(complaint), "{message}");
    }
}
