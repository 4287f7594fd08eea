//! Calls of the program's functions, of built-ins and of blocks.

use smallvec::SmallVec;
use weft_preprocess::{Loc, MathOptions};

use super::conversions::Purpose;
use super::overloads::Form;
use super::{Checker, special_calls};
use crate::library::Shape;
use crate::tree::{Ex, Function, Kind};
use crate::types::{Scalar, Type};

pub type Arguments<'a> = SmallVec<[Ex<'a>; 4]>;

impl<'a> Checker<'a> {
    /// Whether `name` can be called without a declaration.
    pub(super) fn is_callable(&mut self, name: &'a str) -> bool {
        special_calls::find(name, self).is_some() || !self.builtins(name).is_empty()
    }

    pub fn call(&mut self, callee: Ex<'a>, args: &[Ex<'a>]) -> Ex<'a> {
        let (args, loc): (Arguments, _) = (args.iter().map(|arg| self.value(arg)).collect(), callee.loc);
        if callee.ty.is_error() || args.iter().any(|arg| arg.ty.is_error()) {
            return self.invalid(loc);
        }
        match (callee.kind, callee.ty) {
            (Kind::Callee(name, []), _) if let Some(special) = special_calls::find(name, self) => {
                self.special_call(special, name, &args, loc)
            }
            (Kind::Callee(name, own), _) => self.call_by_name(name, own, &args, loc),
            (_, Type::Block(_)) => match self.block_function(callee) {
                Some(function) => self.apply(Form { function, lanes: 1 }, Some(callee), &args, loc),
                None => self.invalid(loc),
            },
            (_, ty) => self.reject(loc, format!("only functions and blocks can be called, but this is `{ty}`")),
        }
    }

    pub(super) fn call_by_name(
        &mut self,
        name: &'a str,
        own: &[&'a Function<'a>],
        args: &[Ex<'a>],
        loc: Loc,
    ) -> Ex<'a> {
        let builtins = self.builtins(name);
        let form = match (own, builtins) {
            (&[function], []) | ([], &[function]) if function.traits.get().shape == Shape::AsWritten => {
                Some(Form { function, lanes: 1 })
            }
            _ => self.resolve(name, own, builtins, args, loc),
        };
        match form {
            Some(form) => {
                let function = self.relaxed(form.function);
                self.apply(Form { function, ..form }, None, args, loc)
            }
            None => self.invalid(loc),
        }
    }

    /// The quicker version of a built-in, if there is one and the options allow it.
    fn relaxed(&mut self, function: &'a Function<'a>) -> &'a Function<'a> {
        let is_allowed = match function.name {
            "sqrt" => !self.options.math.contains(MathOptions::CORRECTLY_ROUNDED_DIVIDE_SQRT),
            _ => self.options.math.contains(MathOptions::UNSAFE_MATH),
        };
        if !function.traits.get().is_builtin || !is_allowed {
            return function;
        }
        let name = self.arena.alloc_str(&format!("__relaxed_{}", function.name));
        let is_like = |other: &&Function<'a>| {
            other.signature.get() == function.signature.get() && other.traits.get().shape == function.traits.get().shape
        };
        self.builtins(name).iter().copied().find(is_like).unwrap_or(function)
    }

    /// The function that the expression `block` is known to stand for.
    pub(super) fn block_function(&mut self, block: Ex<'a>) -> Option<&'a Function<'a>> {
        match block.kind {
            Kind::Block(function) => return Some(function),
            Kind::Variable(variable) if variable.block.get().is_some() => return variable.block.get(),
            _ if block.ty.is_error() => {}
            _ => {
                _ = self
                    .error(block.loc, "which block this is must be known when compiling")
                    .help("use a block literal, or a variable that is initialised with one")
            }
        }
        None
    }

    /// Whether `name` got the number of arguments that it takes.
    pub(super) fn check_count(&mut self, name: &str, wanted: usize, given: usize, loc: Loc, declared: Loc) -> bool {
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            self.error(loc, format!("`{name}` takes {wanted} argument{plural}, but gets {given}"))
                .label(declared, "declared here");
        }
        wanted == given
    }

    fn apply(&mut self, form: Form<'a>, block: Option<Ex<'a>>, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        let (function, signature) = (form.function, form.function.signature.get());
        if !self.check_count(function.name, signature.params.len(), args.len(), loc, function.loc.get()) {
            return self.invalid(loc);
        }
        let mut converted: Arguments = block.into_iter().collect();
        for (index, (param, &arg)) in signature.params.iter().zip(args).enumerate() {
            // Each call for one lane takes a scalar as it is, and a pointer to that lane.
            let is_shared = form.lanes > 1 && matches!(arg.ty, Type::Scalar(_));
            let ty = if is_shared { param.ty.ty } else { self.param_type(form, param, arg) };
            let arg = self.coerce(arg, ty, Purpose::Argument(index, function.name));
            converted.push(if ty.pointee().is_some() { self.convert(arg, param.ty.ty) } else { arg });
        }
        if signature.returns.is_aggregate() && signature.returns.size().is_none() {
            return self
                .reject(loc, format!("`{}` returns `{}`, which is not defined", function.name, signature.returns));
        }
        self.note_call(function, loc);
        let args = self.list(&converted);
        if form.lanes == 1 {
            return self.node(Kind::Call(function, args), signature.returns, loc);
        }
        let element = match function.traits.get().shape {
            Shape::Relational => signature.params[0].ty.ty.element().map(Scalar::signed),
            _ => signature.returns.element(),
        };
        let ty = element.map_or(Type::Void, |element| Type::Vector(element, form.lanes));
        self.node(Kind::CallEach(function, args, form.lanes), ty, loc)
    }
}
