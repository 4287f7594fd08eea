//! What each parser must do with any input at all, and ways to damage an input that get past its first checks.
//!
//! libFuzzer drives these through `main.rs`, and `kernel-test mutate` from seeds. docs/fuzzing.md is the manual.

#![forbid(unsafe_code)]

mod binary;
mod source;
mod spirv;

use fastrand::Rng;
use weft_ir::{Module, link, verify};

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Parser {
    Source,
    Spirv,
    Binary,
}

impl Parser {
    /// Inputs made from the source of a test.
    pub fn examples(self, test: &str) -> Vec<Vec<u8>> {
        let options = test.lines().find_map(|line| line.strip_prefix("// options: ")).unwrap_or_default();
        let code: String = test.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect();
        match self {
            Self::Source => vec![source::join(options.as_bytes(), code.as_bytes())],
            Self::Spirv => spirv::examples(options, &code),
            Self::Binary => binary::examples(options, &code),
        }
    }

    /// A damaged form of `input`, perhaps with a part of `donor`.
    pub fn mutate(self, rng: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
        match self {
            Self::Source => source::mutate(rng, input, donor),
            Self::Spirv => spirv::mutate(rng, input, donor),
            Self::Binary => binary::mutate(rng, input, donor),
        }
    }

    /// The kernels of `input` that can run, each with all that it reaches, or nothing if it is refused.
    ///
    /// # Panics
    /// If the parser does, or accepts what the verifier does not.
    pub fn check(self, input: &[u8]) -> Option<Vec<Module>> {
        let program = match self {
            Self::Source => source::parse(input),
            Self::Spirv => spirv::parse(input),
            Self::Binary => binary::parse(input),
        }?;
        assert_eq!(verify::module(&program), Ok(()));
        let complete = program.kernels.iter().filter_map(|kernel| {
            let mut module = link::extract(&program, kernel).module;
            weft_builtins::link(&mut module).ok()?;
            let is_complete = link::imports(&module).next().is_none();
            is_complete.then_some(module)
        });
        Some(complete.collect())
    }
}

/// How many changes to make to one input.
fn changes(rng: &mut Rng) -> usize {
    [1, 1, 1, 2, 2, 3, 8][rng.usize(..7)]
}
