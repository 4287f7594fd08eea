//! Links LLVM's code generator and its C++ runtime statically, so that the host needs neither and may hold others.

use std::path::Path;
use std::process::Command;

const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn llvm_config(args: &[&str]) -> String {
    let prefix = std::env::var(PREFIX).unwrap_or_else(|_| panic!("set {PREFIX} to the folder that holds LLVM 22"));
    let program = Path::new(&prefix).join("bin/llvm-config");
    let output = Command::new(&program).args(args).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("llvm-config prints text")
}

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX}");
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]).trim());
    let is_aarch64 = std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|name| name == "aarch64");
    let native = if is_aarch64 { "aarch64codegen" } else { "x86codegen" };
    let flags = llvm_config(&["--link-static", "--libs", native, "nvptxcodegen"]);
    let components = flags.split_whitespace().map(|flag| flag.trim_start_matches("-l"));
    for library in components.chain(["z", "zstd", "stdc++"]) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
