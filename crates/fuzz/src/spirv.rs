//! SPIR-V modules.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use weft_ir::Module;
use weft_preprocess::Options;

const HEADER_WORDS: usize = 5;
/// The opcodes of the Kernel execution model lie below this, apart from those of extensions.
const CORE_OPCODES: u32 = 410;

/// What Clang makes of `code`, which is nothing if it uses what Clang's back end lacks.
pub fn examples(options: &str, code: &str) -> Vec<Vec<u8>> {
    let mut command = Command::new("clang-22");
    command.args(["--target=spirv64", "-O1", "-fno-crash-diagnostics", "-c", "-o", "-", "-x", "cl", "-"]);
    command.args(options.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut clang = command.spawn().expect("clang-22 makes the examples of SPIR-V");
    // Clang reads nothing if it refuses an option.
    let _ = clang.stdin.take().expect("it is piped").write_all(code.as_bytes());
    let output = clang.wait_with_output().expect("it was started");
    Vec::from_iter(output.status.success().then_some(output.stdout))
}

/// The header, and each instruction after it.
fn instructions(bytes: &[u8]) -> (Vec<u32>, Vec<Vec<u32>>) {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let next = || Some(rest.split_off(..(*rest.first()? as usize >> 16).clamp(1, rest.len()))?.to_vec());
    (header.into(), std::iter::from_fn(next).collect())
}

/// Keeps each instruction's length true, since a wrong one ends the translation before it starts.
pub fn mutate(rng: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let ((header, mut all), (_, donor)) = (instructions(input), instructions(donor));
    for _ in 0..crate::changes(rng) {
        if all.is_empty() {
            break;
        }
        let [at, other] = [(); 2].map(|()| rng.usize(..all.len()));
        let near = all[at.saturating_sub(rng.usize(..8))].clone();
        let word = match rng.u32(..8) {
            0..=2 => near[rng.usize(..near.len())],
            3 | 4 => all[other][rng.usize(..all[other].len().min(3))],
            5 => rng.u32(..200),
            _ => (1_u32 << rng.u32(..32)).wrapping_sub(rng.u32(..3)),
        };
        let place = rng.usize(..all[at].len()).max(1);
        match rng.u32(..16) {
            0 => drop(all.remove(at)),
            1 => all.swap(at, other),
            2 => all.insert(at, near),
            3 => all.insert(at, rng.choice(&donor).cloned().unwrap_or(near)),
            4 => all[at].truncate(place),
            5 => all[at].insert(place, word),
            6 | 7 => all[at][0] = rng.u32(..CORE_OPCODES),
            8 => all[at][0] = all[at][0].wrapping_add_signed(rng.i32(-4..=4)),
            _ => all[at].iter_mut().skip(place).take(1).for_each(|old| *old = word),
        }
    }
    all.iter_mut().for_each(|words| words[0] = (words.len() as u32) << 16 | words[0] & 0xFFFF);
    header.into_iter().chain(all.concat()).flat_map(u32::to_le_bytes).collect()
}

pub fn parse(input: &[u8]) -> Option<Module> {
    let sizes = weft_spirv::spec_constants(input).ok()?;
    // Every other specialisation constant keeps its default.
    let constants: Vec<_> = sizes.keys().step_by(2).map(|&id| (id, u64::from(id) & 0xFF)).collect();
    weft_spirv::translate(input, &constants, &Options::default(), weft_builtins::library()).ok()
}
