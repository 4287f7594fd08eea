//! Runs generated code on each instruction set that this processor has, against [`weft_ir::eval`].

mod arithmetic;
mod control;
mod lanes;
mod memory;
mod suite;
