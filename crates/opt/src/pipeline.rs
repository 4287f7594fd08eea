//! The order of the passes.

use weft_ir::launch::Facts;
use weft_ir::{FuncId, Function, Module};

/// How much time to spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    /// Only what brings the first result sooner.
    Quick,
    Best,
}

/// Is told the name of each pass that has run, and the function that it ran on.
pub type Watcher<'a> = dyn FnMut(&'static str, &Module, FuncId) + 'a;

/// Optimises a module that [`crate::specialise`] has seen with the same facts.
pub fn optimise(module: &mut Module, facts: &Facts, effort: Effort) {
    optimise_watched(module, facts, effort, &mut |_, _, _| {});
}

/// [`optimise`], with a look at the code after each pass.
pub fn optimise_watched(module: &mut Module, _facts: &Facts, _effort: Effort, watcher: &mut Watcher) {
    for id in module.functions.keys() {
        crate::make_reducible(&mut module.functions[id]);
        watcher("make-reducible", module, id);
    }
}

/// Optimises every function of a library for any launch and target. Functions keep their ids.
pub fn optimise_library(module: &mut Module) {
    optimise(module, &Facts::default(), Effort::Quick);
}

/// Tidies a function that a device's passes have made.
pub fn clean_up(function: &mut Function) {
    function.resolve_aliases();
}
