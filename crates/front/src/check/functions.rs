//! Declarations of functions.

use weft_ir::Inlining;
use weft_preprocess::Symbol;

use super::{Checker, Declared, Meaning, Storage};
use crate::tree::{Function, KernelHints, Traits};
use crate::types::{Signature, Type};

impl<'a> Checker<'a> {
    pub fn declare_function(
        &mut self,
        symbol: Symbol,
        declared: &Declared<'a>,
        signature: &'a Signature<'a>,
    ) -> &'a Function<'a> {
        let (name, loc, specifiers) = (self.text(symbol), declared.loc, &declared.specifiers);
        let (attributes, is_static) = (&specifiers.attributes, specifiers.storage == Some(Storage::Static));
        let traits = Traits {
            is_kernel: specifiers.is_kernel,
            is_static,
            is_inline: specifiers.is_inline,
            is_wanted_outside: !specifiers.is_inline || specifiers.storage == Some(Storage::Extern),
            is_overloadable: attributes.is_overloadable || self.is_library(),
            is_builtin: self.is_library() && !is_static,
            is_block: false,
            inlining: attributes.inlining,
            shape: attributes.shape,
            since: attributes.since,
        };
        let new = &*self.arena.alloc(Function::new(name, loc, signature, traits));
        new.hints.set(attributes.hints);
        if name == "main" {
            self.forbid(loc, "no function in OpenCL C can be called `main`", "give it another name");
        }
        if traits.is_kernel {
            self.check_kernel(name, signature, loc);
            if is_static {
                self.forbid(
                    loc,
                    "a kernel cannot be `static`",
                    "remove `static`, or `kernel` if the host does not launch it",
                );
            }
        }
        if attributes.hints != KernelHints::default() && !traits.is_kernel && !self.externals.contains_key(&symbol) {
            self.forbid(
                loc,
                format!("`{name}` has an attribute that only kernels can have"),
                "add `kernel`, or remove the attribute",
            );
        }
        if traits.is_builtin {
            return new;
        }
        let mut overloads = match self.externals.get(&symbol) {
            Some(Meaning::Functions(overloads)) => overloads.to_vec(),
            Some(&Meaning::Variable(variable)) => {
                self.redeclared(symbol, loc, variable.loc, "is already declared as a variable");
                return new;
            }
            _ => Vec::new(),
        };
        let is_same = |old: &&Function<'a>| {
            let (old_params, is_plain) = (old.signature.get().params, !old.traits.get().is_overloadable);
            (is_plain && !traits.is_overloadable) || old_params == signature.params
        };
        let function = match overloads.iter().copied().find(is_same) {
            Some(old) if self.merge(symbol, old, new) => old,
            Some(_) => return new,
            None => overloads.push_mut(new),
        };
        let meaning = Meaning::Functions(self.list(&overloads));
        self.externals.insert(symbol, meaning);
        match self.scopes.own(symbol) {
            Some((Meaning::Functions(_), _)) => self.scopes.bind(symbol, meaning, loc),
            _ => self.bind_new(symbol, meaning, loc),
        }
        function
    }

    /// Adds a `new` declaration to the `old` one of the same function, if they agree.
    fn merge(&mut self, symbol: Symbol, old: &'a Function<'a>, new: &'a Function<'a>) -> bool {
        let types = |function: &Function<'a>| {
            let signature = function.signature.get();
            signature.params.iter().map(|param| param.ty.ty).chain([signature.returns]).collect::<Vec<Type>>()
        };
        let (before, now) = (types(old), types(new));
        if before.len() != now.len() || before.iter().zip(now).any(|(a, b)| !a.is_compatible(b)) {
            let fault = format!("is already declared with another type, `{}`", Type::Function(old.signature.get()));
            self.redeclared(symbol, new.loc.get(), old.loc.get(), &fault);
            return false;
        }
        let (first, next) = (old.traits.get(), new.traits.get());
        old.traits.set(Traits {
            is_kernel: first.is_kernel || next.is_kernel,
            is_static: first.is_static || next.is_static,
            is_inline: first.is_inline || next.is_inline,
            inlining: if next.inlining == Inlining::Free { first.inlining } else { next.inlining },
            is_wanted_outside: first.is_wanted_outside || next.is_wanted_outside,
            ..first
        });
        old.hints.set(new.hints.get().or(old.hints.get()));
        true
    }
}
