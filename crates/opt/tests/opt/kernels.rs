//! What whole kernels become. Each kernel in `kernels/` says so in the comment before it.
//!
//! `// best: 2 load, 0 loop` counts things in the optimised module: operations by their name and perhaps their type
//! (`umin`, `add:i16`), and `loop`, `branch`, `slot` and `function`. With `in-loop` before it, only what is in a loop
//! counts. A parameter whose name starts with `same` may overlap others.

use std::collections::HashMap;
use std::path::Path;

use weft_ir::launch::{ArgFact, Facts};
use weft_ir::{Kernel, Module, ParamKind, Terminator, link, verify};
use weft_opt::Effort;
use weft_opt::analysis::structure::Structure;

fn optimised(program: &Module, kernel: &Kernel, effort: Effort) -> Module {
    let mut module = link::extract(program, kernel).module;
    weft_builtins::link(&mut module).unwrap();
    let rgba_bytes: Vec<u8> = [0x10B5u32, 0x10D2].iter().flat_map(|word| word.to_le_bytes()).collect();
    let args = kernel.params.iter().map(|param| match param.kind {
        ParamKind::Pointer(_) if !param.name.starts_with("same") => ArgFact::Disjoint,
        ParamKind::Image(..) => ArgFact::Leading(rgba_bytes.clone()),
        _ => ArgFact::Unknown,
    });
    let (local_size, flat, args) = (Some([64, 2, 1]), [false, false, true], args.collect());
    let facts =
        Facts { local_size, flat, zero_offset: true, small_ids: true, small_objects: true, args, ..Facts::default() };
    weft_opt::specialise(&mut module, &facts, &weft_interp::Settings::default().machine);
    weft_opt::optimise_watched(&mut module, &facts, effort, &mut |pass, module, id| {
        verify::function(&module.functions[id]).unwrap_or_else(|error| panic!("after {pass}: {error}"));
    });
    verify::module(&module).unwrap();
    module
}

fn census(module: &Module) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for function in module.functions.values() {
        let structure = Structure::new(function);
        let mut count = |name: &str, times: usize| *counts.entry(name.to_owned()).or_default() += times;
        count("function", 1);
        count("slot", function.slots.len());
        count("loop", structure.loops.all.len());
        for &block in structure.cfg.order() {
            count("branch", matches!(function[block].terminator, Terminator::Branch(..)).into());
            for inst in function[block].insts.iter().map(|&value| &function[value]) {
                let mnemonic = inst.op.to_string();
                let name = mnemonic.split(['.', ' ']).next().unwrap();
                count(name, 1);
                count(&format!("{name}:{}", inst.ty), 1);
                count(&format!("in-loop {name}"), (structure.loops.depth(block) > 0).into());
            }
        }
    }
    counts
}

/// Describes each claim of a file that does not hold.
fn broken_claims(path: &Path) -> String {
    let source = std::fs::read_to_string(path).unwrap();
    let options = weft_preprocess::Options::parse("-cl-std=CL2.0 -cl-uniform-work-group-size").unwrap();
    let includes = weft_preprocess::FileSystem::default();
    let compilation = weft_front::compile("test.cl", source.as_bytes(), &options, &includes, weft_builtins::library());
    let program = compilation.module.unwrap_or_else(|| panic!("{}", compilation.log));
    let (mut claims, mut report) = (Vec::new(), String::new());
    for line in source.lines() {
        claims.extend(line.strip_prefix("// best: ").map(|claim| (Effort::Best, claim)));
        claims.extend(line.strip_prefix("// quick: ").map(|claim| (Effort::Quick, claim)));
        let Some((name, _)) = line.strip_prefix("kernel void ").and_then(|rest| rest.split_once('(')) else { continue };
        assert!(!claims.is_empty(), "`{name}` claims nothing");
        for (effort, claim) in claims.drain(..) {
            let module = optimised(&program, program.kernel(name).unwrap(), effort);
            let counts = census(&module);
            let things = claim.split(", ").map(|part| part.split_once(' ').unwrap().1);
            let actual: Vec<_> = things.map(|thing| format!("{} {thing}", counts.get(thing).unwrap_or(&0))).collect();
            if actual.join(", ") != claim {
                report += &format!("`{name}` at {effort:?} has {}, not {claim}\n", actual.join(", "));
                report.extend(module.functions.values().map(ToString::to_string));
            }
        }
    }
    report
}

#[test]
fn kernels_become_what_they_claim() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/kernels")).unwrap();
    let report: String = files.map(|file| broken_claims(&file.unwrap().path())).collect();
    assert!(report.is_empty(), "{report}");
}
