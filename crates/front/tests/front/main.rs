//! What the front end accepts, refuses and says. What accepted programs compute is tested in `tests/kernels`.

mod cases;
mod limits;
mod modules;

use weft_front::Compilation;
use weft_ir::Module;
use weft_preprocess::{NoIncludes, Options};

fn compile(source: &str, options: &str) -> Compilation {
    let options = Options::parse(options).unwrap();
    weft_front::compile("test.cl", source.as_bytes(), &options, &NoIncludes, weft_builtins::library())
}

/// The verified module of a program that compiles in silence.
fn module(source: &str, options: &str) -> Module {
    let compiled = compile(source, options);
    assert_eq!(compiled.log, "");
    let module = compiled.module.unwrap();
    weft_ir::verify::module(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    module
}
