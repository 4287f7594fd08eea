//! The pragmas that change what a program means.

use weft_preprocess::Extension;

use super::Parser;
use crate::check::Mode;

impl Parser<'_> {
    /// Lets the pragmas before the next token take effect.
    pub(super) fn apply_pragmas(&mut self) {
        while let Some((_, tokens)) = self.pragmas.pop_front_if(|(position, _)| *position <= self.position) {
            let words: Vec<&str> = tokens.iter().map(|&token| self.text(token)).collect();
            let is_program = self.check.mode == Mode::Program;
            match words[..] {
                ["OPENCL" | "STDC", "FP_CONTRACT", state] => self.check.contracts = state != "OFF" && is_program,
                ["clang", "fp", ..] if let Some(option) = words.windows(3).find(|option| option[0] == "contract") => {
                    self.check.contracts = option[2] != "off" && is_program;
                }
                ["OPENCL", "EXTENSION", "cl_khr_fp16", ":", "enable"] => {
                    self.check.computes_halves = self.check.options.extensions.contains(Extension::cl_khr_fp16);
                }
                ["OPENCL", "EXTENSION", "cl_khr_fp16" | "all", ":", "disable"] => {
                    self.check.computes_halves = !is_program
                }
                _ => {}
            }
        }
    }
}
