//! Choosing among the functions of one name.

use smallvec::SmallVec;
use weft_preprocess::Loc;

use super::conversions::Fit;
use super::{Checker, Meaning, Tag};
use crate::library::{Shape, StoredType};
use crate::tree::{Ex, Function, Traits};
use crate::type_names::type_list;
use crate::types::{Param, Qualified, Signature, Type};

/// One form of a function.
#[derive(Clone, Copy)]
pub struct Form<'a> {
    pub function: &'a Function<'a>,
    /// The vector width that an elementwise built-in is used at, or else 1.
    pub lanes: u8,
}

struct Candidate<'a> {
    form: Form<'a>,
    fits: SmallVec<[Fit; 8]>,
}

impl Candidate<'_> {
    /// How far it bends C's rules for pointers. One that bends them less wins, whatever the other arguments are.
    fn laxity(&self) -> Option<Fit> {
        self.fits.iter().copied().filter(|&fit| fit >= Fit::LessQualified).max()
    }

    fn beats(&self, other: &Self) -> bool {
        // Of two equal fits, the program's own function wins, and then one written for these very types.
        let tie_break = |candidate: &Self| (candidate.form.function.traits.get().is_builtin, candidate.form.lanes);
        match self.laxity() == other.laxity() {
            true if self.fits == other.fits => tie_break(self) < tie_break(other),
            true => self.fits.iter().zip(&other.fits).all(|(own, other)| own <= other),
            false => self.laxity() < other.laxity(),
        }
    }
}

/// The width of the first vector among `args`, or behind them.
pub fn width(args: &[Ex]) -> u8 {
    let lanes = args.iter().map(|arg| arg.ty.pointee().map_or(arg.ty, |target| target.ty).lanes());
    lanes.into_iter().find(|&lanes| lanes > 1).unwrap_or(1)
}

impl<'a> Checker<'a> {
    /// The overloads of the built-in `name` that the selected version has.
    pub(super) fn builtins(&mut self, name: &'a str) -> &'a [&'a Function<'a>] {
        if let Some(found) = self.builtins.get(name) {
            return found;
        }
        let mut found = Vec::new();
        for overload in self.library.overloads(name) {
            if overload.since > self.options.version.number() {
                continue;
            }
            let param = |(ty, or_scalar): &(StoredType, bool)| {
                Some(Param { or_scalar: *or_scalar, ..self.restore(ty)?.into() })
            };
            let params: Option<SmallVec<[Param; 4]>> = overload.params.iter().map(param).collect();
            if let (Some(params), Some(returns)) = (params, self.restore(&overload.returns)) {
                let signature = self.arena.alloc(Signature { returns, params: self.list(&params) });
                let traits =
                    Traits { is_builtin: true, is_overloadable: true, shape: overload.shape, ..Traits::default() };
                found.push(&*self.arena.alloc(Function::new(name, Loc::NONE, signature, traits)));
            }
        }
        let found = self.list(&found);
        self.builtins.insert(name, found);
        found
    }

    fn restore(&mut self, ty: &StoredType) -> Option<Type<'a>> {
        Some(match ty {
            StoredType::Void => Type::Void,
            &StoredType::Lanes(scalar, lanes) => Type::lanes_of(scalar, lanes),
            &StoredType::Atomic(scalar) => Type::Atomic(scalar),
            &StoredType::Opaque(opaque) => Type::Opaque(opaque),
            StoredType::Pointer(target, quals) => {
                let target = Qualified::from(self.restore(target)?);
                self.pointer_to(target.with(*quals))
            }
            StoredType::Pipe(packet, access) => {
                let packet = Qualified::from(self.restore(packet)?);
                Type::Pipe(self.arena.alloc(packet), *access)
            }
            StoredType::Record(name) if name == "ndrange_t" => self.ndrange(),
            StoredType::Record(name) => match name.split_once(' ') {
                Some((_, tag)) if let (Tag::Record(record), _) = self.scopes.tag(self.symbols.get(tag)?)? => {
                    Type::Record(record)
                }
                None if let Meaning::Type(named) = self.meaning(self.symbols.get(name)?) => named.ty,
                _ => return None,
            },
        })
    }

    /// The type that `param` has in this form, when it is given `arg`.
    pub(super) fn param_type(&self, form: Form<'a>, param: &Param<'a>, arg: Ex<'a>) -> Type<'a> {
        match (param.ty.ty, arg.ty) {
            (Type::Pipe(_, wanted), Type::Pipe(_, given))
                if wanted == given && form.function.traits.get().is_builtin =>
            {
                arg.ty
            }
            (ty, _) if form.lanes == 1 || (param.or_scalar && !arg.ty.is_vector()) => ty,
            (Type::Scalar(scalar), _) => Type::Vector(scalar, form.lanes),
            (Type::Pointer(&target @ Qualified { ty: Type::Scalar(scalar), .. }), _) => {
                self.pointer_to(Qualified { ty: Type::Vector(scalar, form.lanes), ..target })
            }
            (ty, _) => ty,
        }
    }

    fn candidate(&mut self, function: &'a Function<'a>, args: &[Ex<'a>], lanes: u8) -> Option<Candidate<'a>> {
        let params = function.signature.get().params;
        if params.len() != args.len() {
            return None;
        }
        let form = Form { function, lanes: if function.traits.get().shape == Shape::AsWritten { 1 } else { lanes } };
        let mut fits = SmallVec::new();
        for (param, arg) in params.iter().zip(args) {
            fits.push(self.fit(arg, self.param_type(form, param, arg))?);
        }
        Some(Candidate { form, fits })
    }

    /// The function that suits the values `args` best. If there is none, that is reported.
    pub(super) fn resolve(
        &mut self,
        name: &str,
        own: &[&'a Function<'a>],
        builtins: &[&'a Function<'a>],
        args: &[Ex<'a>],
        loc: Loc,
    ) -> Option<Form<'a>> {
        let lanes = width(args);
        let mut candidates = SmallVec::<[Candidate; 12]>::new();
        for &function in own.iter().chain(builtins) {
            let candidate = self.candidate(function, args, lanes);
            // A plain function of the program hides the built-ins of its name, unless only they can take the call.
            if candidate.is_some() && !function.traits.get().is_overloadable && own.len() == 1 {
                return Some(Form { function, lanes: 1 });
            }
            candidates.extend(candidate);
        }
        let best = candidates.iter().reduce(|best, next| if next.beats(best) { next } else { best });
        if let Some(best) =
            best.filter(|best| candidates.iter().all(|other| std::ptr::eq(*best, other) || best.beats(other)))
        {
            return Some(best.form);
        }
        let call = format!("{name}{}", type_list(args.iter().map(|arg| arg.ty)));
        if candidates.is_empty() {
            let mut forms: Vec<_> =
                own.iter().chain(builtins).map(|&function| self.nearness(function, args, lanes)).collect();
            forms.sort_by_key(|&(misfits, _)| misfits);
            let forms = self.show_forms(forms.into_iter().map(|(_, form)| form), args);
            self.error(loc, format!("no form of `{name}` takes these arguments: `{call}`"))
                .note(format!("the nearest forms are {forms}"));
        } else {
            let rivals = candidates.iter().filter(|own| !candidates.iter().any(|other| other.beats(own)));
            let forms = self.show_forms(rivals.map(|rival| rival.form), args);
            let help = "cast the arguments to the types of one form; a `float` constant needs an `f`, as in `2.0f`";
            self.error(loc, format!("the call `{call}` is ambiguous"))
                .note(format!("it fits {forms} equally well"))
                .help(help);
        }
        None
    }

    /// How far `function` is from taking `args`, and its nearest form.
    fn nearness(&mut self, function: &'a Function<'a>, args: &[Ex<'a>], lanes: u8) -> (usize, Form<'a>) {
        let params = function.signature.get().params;
        let form = Form { function, lanes: if function.traits.get().shape == Shape::AsWritten { 1 } else { lanes } };
        let distance = |(param, arg): (&Param<'a>, &Ex<'a>)| match self.fit(arg, self.param_type(form, param, arg)) {
            Some(fit) => usize::from(fit > Fit::Promotion),
            None => 3,
        };
        (params.iter().zip(args).map(distance).sum::<usize>() + 8 * params.len().abs_diff(args.len()), form)
    }

    fn show_forms(&self, forms: impl Iterator<Item = Form<'a>>, args: &[Ex<'a>]) -> String {
        const SHOWN: usize = 4;
        let show = |form: Form<'a>| {
            let params = form.function.signature.get().params.iter().enumerate();
            let types = params.map(|(index, param)| match args.get(index).or(args.first()) {
                Some(arg) => self.param_type(form, param, arg),
                None => param.ty.ty,
            });
            format!("`{}{}`", form.function.name, type_list(types))
        };
        forms.take(SHOWN).map(show).collect::<Vec<_>>().join(", ")
    }
}
