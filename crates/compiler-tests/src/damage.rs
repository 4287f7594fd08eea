//! Takes what a parser accepts of a damaged input through the rest of the compiler.

use anyhow::{Result, anyhow};
use weft_cpu::{Effort, Executable, Isa};
use weft_fuzz::Parser;
use weft_ir::launch::Facts;
use weft_ir::verify;

use crate::isolate::FORM;

pub fn check(parser: Parser, input: &[u8], to_machine_code: bool) -> Result<()> {
    println!("{FORM}{parser}");
    for mut module in parser.check(input).unwrap_or_default() {
        println!("{FORM}{parser}/compiled");
        let (facts, isa) = (Facts::default(), Isa::available().rfind(|&isa| isa <= Isa::Avx2).unwrap_or(Isa::BASELINE));
        let target = weft_cpu::kernel_target(&module, isa);
        weft_opt::specialise(&mut module, &facts, &target.machine);
        weft_opt::optimise(&mut module, &facts, weft_opt::Effort::Best);
        let plan = weft_simd::plans(&module, &facts, &target)[0];
        verify::module(&weft_simd::lower(module.clone(), &facts, &target, plan).module)?;
        if to_machine_code {
            Executable::new(module, &facts, isa, &target, plan, Effort::Quick).map_err(|failure| anyhow!(failure))?;
        }
    }
    Ok(())
}
