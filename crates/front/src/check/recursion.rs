//! The rules about the call graph.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::tree::Function;

impl<'a> Checker<'a> {
    /// Reports recursion, and calls of `static` functions that have no definition.
    pub(super) fn check_calls(&mut self) {
        // For each function that was reached, whether it is on the path.
        let mut is_open = FxHashMap::<*const Function, bool>::default();
        for root in self.definitions.clone() {
            let mut path: Vec<(&Function, usize)> = Vec::new();
            is_open.entry(root).or_insert_with(|| {
                path.push((root, 0));
                true
            });
            while let Some((caller, next)) = path.last_mut().filter(|_| !self.diagnostics.is_full()) {
                let Some(&(callee, loc)) = caller.body.get().and_then(|body| body.calls.get(*next)) else {
                    is_open.insert(*caller, false);
                    path.pop();
                    continue;
                };
                *next += 1;
                match is_open.get(&std::ptr::from_ref(callee)) {
                    Some(false) => {}
                    Some(true) => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|&step| !std::ptr::eq(step, callee));
                        let names: Vec<_> = cycle.chain([callee]).map(|step| format!("`{}`", step.name)).collect();
                        self.error(loc, "recursion is not allowed in OpenCL C")
                            .note(format!("this call closes the cycle {}", names.join(" -> ")))
                            .help("use a loop, with an array for a stack if one is needed");
                    }
                    None => {
                        if callee.body.get().is_none() && callee.traits.get().is_static {
                            let message = format!("the `static` function `{}` is never defined", callee.name);
                            self.diagnostics.warning(loc, message).label(callee.loc.get(), "declared here");
                        }
                        is_open.insert(callee, true);
                        path.push((callee, 0));
                    }
                }
            }
        }
    }
}
