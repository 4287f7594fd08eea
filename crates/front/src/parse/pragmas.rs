//! The pragmas that change what a program means, and hints on unrolling.

use weft_preprocess::Extension;

use super::Parser;
use crate::check::Mode;

impl Parser<'_> {
    /// Lets the pragmas before the next token take effect.
    pub(super) fn apply_pragmas(&mut self) {
        while let Some((position, tokens)) = self.pragmas.pop_front_if(|(position, _)| *position <= self.position) {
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
                ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ..] => self.unroll = Some((position, 1)),
                ["unroll", ref count @ ..] | ["clang", "loop", "unroll" | "unroll_count", ref count @ ..] => {
                    self.unroll = Some((position, copies(count)));
                }
                _ => {}
            }
        }
    }

    /// Looks for `opencl_unroll_hint` in the attributes that run from `start` to the next token.
    pub(super) fn note_unroll_attribute(&mut self, start: usize) {
        let words: Vec<&str> = self.tokens[start..self.position].iter().map(|&token| self.text(token)).collect();
        if let Some(at) = words.iter().position(|word| word.trim_matches('_') == "opencl_unroll_hint") {
            self.unroll = Some((self.position, copies(&words[at + 1..])));
        }
    }

    /// The copies that are asked for of the loop that comes next.
    pub(super) fn unroll_hint(&mut self) -> Option<u32> {
        self.apply_pragmas();
        self.unroll.take().filter(|&(position, _)| position == self.position).map(|(_, copies)| copies)
    }
}

/// The count of an unrolling hint. Anything but a plain number asks for the whole loop, so that no hint is an error.
fn copies(words: &[&str]) -> u32 {
    let mut words = words.iter().filter(|word| !matches!(**word, "(" | ")"));
    let number = words.next().filter(|_| words.next().is_none()).and_then(|word| word.parse::<u32>().ok());
    number.map_or(u32::MAX, |copies| copies.max(1))
}
