//! Modules are assembled with `spirv-as`, translated, and run on the interpreter.

mod damage;
mod instructions;
mod modules;

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use weft_interp::{Argument, Memory, Settings};
use weft_ir::launch::NdRange;
use weft_ir::{Module, Space, verify};
use weft_preprocess::Options;

/// The types that every test may use. `%i32_-5` and `%f32_1.5` name constants, which are declared for it.
const TYPES: &str = include_str!("types.spvasm");

fn assemble_whole(text: &str) -> Vec<u8> {
    let mut command = Command::new("spirv-as");
    command.args(["--target-env", "spv1.6", "-o", "-", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("spirv-as comes with spirv-tools");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{text}");
    output.stdout
}

/// A module whose kernel `%test` runs `body` with `%out`, a global pointer. `|` also separates instructions.
fn assemble(declarations: &str, body: &str) -> Vec<u8> {
    let own = format!(
        "{declarations} | %test = OpFunction %void None %kernel | %out = OpFunctionParameter %global_i32
         %entry = OpLabel | {body} | OpReturn | OpFunctionEnd"
    )
    .replace(" | ", "\n");
    let identifier =
        |word: &str| if word.starts_with('%') { word.replace('-', "m").replace('.', "p") } else { word.into() };
    let constant = |word: &str| {
        let (ty, value) = word.split_once('_').filter(|(ty, _)| ty.starts_with("%i") || ty.starts_with("%f"))?;
        let (number, bits) = (value.parse::<f64>().ok()?, ty[2..].parse::<u32>().ok()?);
        let value = if ty.starts_with("%i") {
            (number as i64 as u64 & u64::MAX >> (64 - bits)).to_string()
        } else {
            value.into()
        };
        Some(format!("{} = OpConstant {ty} {value}\n", identifier(word)))
    };
    let constants: BTreeSet<String> = own.split_whitespace().filter_map(constant).collect();
    let own = own.lines().map(|line| line.split_whitespace().map(identifier).collect::<Vec<_>>().join(" ") + "\n");
    assemble_whole(&format!("{TYPES}{}{}", String::from_iter(constants), String::from_iter(own)))
}

fn translate(bytes: &[u8], constants: &[(u32, u64)]) -> Result<Module, weft_spirv::Error> {
    weft_spirv::translate(bytes, constants, &Options::default(), weft_builtins::library())
}

/// Runs one group of `items`, and gives the first 64 words of `%out` and what was printed.
fn run_module(mut module: Module, items: u64) -> (Vec<i32>, String) {
    weft_builtins::link(&mut module).unwrap();
    verify::module(&module).unwrap();
    let mut memory = Memory::default();
    let out = memory.add("out", Space::Global, vec![0; 256]);
    let range = NdRange { dims: 1, offset: [0; 3], global: [items, 1, 1], local: [items, 1, 1] };
    let outcome = weft_interp::run(
        &module,
        &module.kernels[0],
        &range,
        &[Argument::Word(out)],
        &mut memory,
        &Settings::default(),
    );
    let printed = String::from_utf8(outcome.unwrap_or_else(|fault| panic!("{fault}\n{module}")).printed).unwrap();
    (memory.bytes(out).as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect(), printed)
}

#[track_caller]
fn check(declarations: &str, body: &str, items: u64, expected: &[i32]) {
    let module = translate(&assemble(declarations, body), &[]).unwrap_or_else(|error| panic!("{body}\n{error}"));
    assert_eq!(&run_module(module, items).0[..expected.len()], expected, "{body}");
}
