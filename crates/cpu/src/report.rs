//! The CPU's part of a report on a kernel.

use weft_ir::launch::Facts;
use weft_ir::report::CpuReport;
use weft_jit::Source;
use weft_llvm::Effort;

use crate::compile::Optimised;
use crate::settings::SETTINGS;

/// The best tier's first plan for launches with these facts.
pub fn report(source: &Source, facts: &Facts) -> CpuReport {
    let isa = SETTINGS.isa.expect("a program has been built for the device");
    weft_jit::compiling(|| Optimised::new(source.module.clone(), facts, isa, Effort::Best).report())
}
