//! Implicit conversions and casts.

use std::fmt::{self, Display, Formatter};

use weft_ir::Space;
use weft_preprocess::Loc;

use super::{Checker, Designator, Initialiser};
use crate::tree::{Ex, Kind, Reach};
use crate::types::{Opaque, Qualified, Scalar, Type};

/// Why a value is converted, for diagnostics.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Assignment,
    Initialiser,
    Element,
    Result,
    /// Counted from 0.
    Argument(usize, &'a str),
}

impl Display for Purpose<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Assignment => f.write_str("this assignment"),
            Self::Initialiser => f.write_str("this initialiser"),
            Self::Element => f.write_str("this part of a vector"),
            Self::Result => f.write_str("the function's result"),
            Self::Argument(index, function) => write!(f, "argument {} of `{function}`", index + 1),
        }
    }
}

/// How well a value fits a type, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    MoreQualified,
    Promotion,
    Conversion,
    Splat,
    /// This and the rest are pointers that C does not convert, but Clang does.
    LessQualified,
    OtherSign,
    OtherTarget,
}

fn scalar_fit(from: Scalar, to: Scalar) -> Fit {
    match (from, to) {
        _ if from == to => Fit::Exact,
        (Scalar::Float, Scalar::Double) | (Scalar::Half, Scalar::Float) => Fit::Promotion,
        (_, Scalar::Int) if from < to => Fit::Promotion,
        _ => Fit::Conversion,
    }
}

/// Whether every address in the space `inner` is also one in `outer`.
pub fn encloses(outer: Space, inner: Space) -> bool {
    outer == inner || (outer == Space::Generic && inner != Space::Constant)
}

fn pointer_fit<'a>(from: &Qualified<'a>, to: &Qualified<'a>) -> Option<Fit> {
    let (old, new) = (from.quals, to.quals);
    if !encloses(new.space(), old.space()) {
        return None;
    }
    let target = match (from.ty, to.ty) {
        _ if from.ty.is_compatible(to.ty) => Fit::Exact,
        (Type::Void, _) | (_, Type::Void) => Fit::Conversion,
        (Type::Pointer(a), Type::Pointer(b)) if a.quals.space != b.quals.space => return None,
        (Type::Scalar(a), Type::Scalar(b)) if !a.is_float() && !b.is_float() && a.size() == b.size() => Fit::OtherSign,
        _ => Fit::OtherTarget,
    };
    let qualifiers = match () {
        _ if (old.is_const && !new.is_read_only()) || (old.is_volatile && !new.is_volatile) => Fit::LessQualified,
        _ if old.space != new.space => Fit::Promotion,
        _ if old != new => Fit::MoreQualified,
        _ => Fit::Exact,
    };
    Some(target.max(qualifiers))
}

impl<'a> Checker<'a> {
    /// `e` as an operand: an array becomes a pointer to its first element.
    pub fn value(&mut self, e: Ex<'a>) -> Ex<'a> {
        match (e.kind, e.ty) {
            (Kind::Callee(name, _), _) => self.function_as_value(name, e.loc),
            (_, Type::Array(array)) => self.address_as(e, array.element),
            (Kind::Deref(_), Type::Scalar(Scalar::Half)) => {
                self.check_half(e.ty, e.loc);
                e
            }
            (_, Type::Record(record)) if record.layout().is_none() => {
                self.reject(e.loc, format!("`{}` is used as a value, but is not defined", e.ty))
            }
            (_, Type::Atomic(_)) if !self.is_library() => {
                let help = "use `atomic_load`, `atomic_store` and the other atomic functions";
                self.reject_with(e.loc, format!("an `{}` cannot be read or changed directly", e.ty), help)
            }
            _ => e,
        }
    }

    /// A pointer to the object `e`, as one to a `target`.
    pub(super) fn address_as(&mut self, e: Ex<'a>, target: Qualified<'a>) -> Ex<'a> {
        if let Some(variable) = e.root() {
            variable.is_address_taken.set(true);
        }
        let mut quals = e.object.unwrap_or_default();
        quals.space = Some(quals.space());
        let ty = self.pointer_to(Qualified { quals, ..target });
        self.node(Kind::Address(e), ty, e.loc)
    }

    /// `e` as a `to`, which is known to be allowed.
    pub(super) fn convert(&self, e: Ex<'a>, to: Type<'a>) -> Ex<'a> {
        match (e.kind, e.ty, to) {
            _ if e.ty == to || e.ty.is_error() => e,
            (Kind::Literal(bits), Type::Scalar(from), Type::Scalar(scalar))
                if e.ty.is_integer() && to.is_integer() && scalar != Scalar::Bool =>
            {
                self.literal(from.value(bits) as u64 & scalar.ir().ones(), to, e.loc)
            }
            _ => self.node(Kind::Convert(e), to, e.loc),
        }
    }

    /// Whether `e` is a constant zero, perhaps cast to `void *`.
    pub(super) fn is_null(&mut self, e: Ex<'a>) -> bool {
        let is_plain = |target: &Qualified| target.ty.is_void() && target.quals.space() == self.default_space();
        match e.kind {
            Kind::Literal(0) if e.ty.pointee().is_some_and(is_plain) => true,
            _ => e.reach == Reach::Constants && self.try_integer(e) == Some(0),
        }
    }

    /// How well the value `e` converts to `to` without a cast.
    pub(super) fn fit(&mut self, e: Ex<'a>, to: Type<'a>) -> Option<Fit> {
        let if_null = |checker: &mut Self| checker.is_null(e).then_some(Fit::Conversion);
        match (e.ty, to) {
            (Type::Scalar(from), Type::Scalar(to)) => Some(scalar_fit(from, to)),
            (Type::Scalar(_), Type::Vector(..)) => Some(Fit::Splat),
            (Type::Error, _) | (_, Type::Error) => Some(Fit::Exact),
            (Type::Pointer(_), Type::Pointer(_)) if e.ty != to && self.is_null(e) => Some(Fit::Conversion),
            (Type::Pointer(from), Type::Pointer(to)) => pointer_fit(from, to),
            (Type::Pointer(_), Type::Scalar(Scalar::Bool)) => Some(Fit::Conversion),
            (Type::Scalar(_), Type::Opaque(Opaque::Sampler)) => self.try_integer(e).map(|_| Fit::Conversion),
            (Type::Scalar(_), Type::Pointer(_) | Type::Opaque(Opaque::Event | Opaque::Queue)) => if_null(self),
            (Type::Void, _) => None,
            _ => (e.ty == to).then_some(Fit::Exact),
        }
    }

    /// Converts as an assignment does.
    pub(super) fn coerce(&mut self, e: Ex<'a>, to: Type<'a>, purpose: Purpose) -> Ex<'a> {
        let e = self.value(e);
        let mismatch = || format!("{purpose} needs `{to}`, but gets `{}`", e.ty);
        match self.fit(e, to) {
            _ if to.is_error() => return self.invalid(e.loc),
            Some(Fit::LessQualified) => {
                self.diagnostics.warning(e.loc, mismatch()).note("the conversion drops a qualifier");
            }
            Some(Fit::OtherTarget) => {
                self.diagnostics.warning(e.loc, mismatch()).help(format!("if that is meant, cast it: `({to})`"));
            }
            Some(_) => {}
            None => {
                self.refuse_conversion(e, to, mismatch());
                return self.invalid(e.loc);
            }
        }
        self.convert(e, to)
    }

    fn refuse_conversion(&mut self, e: Ex<'a>, to: Type<'a>, message: String) {
        let has_generic = self.default_space() == Space::Generic;
        let error = self.error(e.loc, message);
        match (e.ty, to) {
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (mut from, mut to) = (from, to);
                let mut is_nested = false;
                while let (true, Some(a), Some(b)) =
                    (encloses(to.quals.space(), from.quals.space()), from.ty.pointee(), to.ty.pointee())
                {
                    (from, to, is_nested) = (a, b, true);
                }
                let (from, to) = (from.quals.space(), to.quals.space());
                error.note(format!("a pointer to `{from}` memory cannot become a pointer to `{to}` memory"));
                error.help(match from {
                    Space::Generic if to != Space::Constant && !is_nested => {
                        format!("if it does point there, cast it or call `to_{to}`")
                    }
                    _ if to == Space::Private && !has_generic => {
                        format!("a pointer without an address space means `private`; add `{from}` to its declaration")
                    }
                    _ => format!("declare the receiving pointer as `{from}`, or copy the data to `{to}` memory"),
                });
            }
            (Type::Vector(_, lanes), Type::Vector(_, wanted)) if lanes == wanted => {
                error.help(format!(
                    "convert each element with `convert_{to}(...)`, or keep the bits with `as_{to}(...)`"
                ));
            }
            (Type::Vector(..), Type::Vector(..) | Type::Scalar(_)) => {
                error.help("pick elements with `.x`, `.xy`, `.lo` or the like, or build a vector from parts");
            }
            (Type::Pointer(_), Type::Scalar(_)) => {
                _ = error.help("to get the value that it points to, write `*` before it")
            }
            (Type::Scalar(_), Type::Pointer(_)) => {
                _ = error.help("to get the address of a variable, write `&` before it")
            }
            (Type::Scalar(_), Type::Opaque(Opaque::Sampler)) => {
                _ = error.help("a sampler is a constant made of `CLK_` flags")
            }
            _ => {}
        }
    }

    pub fn cast(&mut self, e: Ex<'a>, to: Type<'a>, loc: Loc) -> Ex<'a> {
        let e = self.value(e);
        let is_allowed = match (e.ty, to) {
            (Type::Error, _) | (_, Type::Error) => return self.invalid(loc),
            (_, Type::Void) => true,
            (from, Type::Record(record))
                if record.is_union
                    && let Some(field) =
                        record.fields().iter().find(|field| field.ty.ty == from && !field.name.is_empty()) =>
            {
                let items = self.list(&[(self.list(&[(Designator::Member(field.name), loc)]), Initialiser::Value(e))]);
                let literal = self.compound_literal(to.into(), &Initialiser::List(items, loc), loc);
                return self.node(Kind::Convert(literal), to, loc);
            }
            (_, Type::Pointer(_)) if self.is_null(e) => return self.literal(0, to, loc),
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (from.quals.space(), to.quals.space());
                encloses(from, to) || encloses(to, from)
            }
            (Type::Pointer(_), integer) | (integer, Type::Pointer(_)) => integer.is_integer(),
            _ => self.fit(e, to).is_some(),
        };
        if !is_allowed {
            self.refuse_conversion(e, to, format!("`{}` cannot be cast to `{to}`", e.ty));
            return self.invalid(loc);
        }
        self.check_half(to, loc);
        match self.convert(e, to) {
            result if result.object.is_some() => self.node(Kind::Convert(e), to, loc),
            result => result,
        }
    }

    /// The bits of `e` as a `to`.
    pub fn reinterpret(&mut self, e: Ex<'a>, to: Type<'a>, loc: Loc) -> Ex<'a> {
        let e = self.value(e);
        let size = |ty: Type| ty.size().filter(|_| ty.lane().is_some_and(|lane| !lane.is_bool()));
        match (size(e.ty), size(to)) {
            _ if e.ty.is_error() || to.is_error() => self.invalid(loc),
            (Some(from), Some(wanted)) if from == wanted => self.node(Kind::Reinterpret(e), to, loc),
            (Some(from), Some(wanted)) => {
                let message =
                    format!("`{}` has {from} bytes, so it cannot be read as `{to}`, which has {wanted}", e.ty);
                self.reject_with(loc, message, format!("to convert its value instead, use `convert_{to}`"))
            }
            _ => self.reject(loc, format!("`{}` cannot be read as `{to}`; only scalars and vectors can", e.ty)),
        }
    }

    /// The scalar `e` as a `bool`.
    pub fn condition(&mut self, e: Ex<'a>) -> Ex<'a> {
        let e = self.value(e);
        match e.ty {
            Type::Scalar(_) | Type::Pointer(_) | Type::Error => self.convert(e, Type::BOOL),
            Type::Vector(..) => {
                let message = format!("a condition must be a scalar, but this is `{}`", e.ty);
                self.reject_with(e.loc, message, "reduce it with `any(...)` or `all(...)`, or choose with `select`")
            }
            ty => self.reject(e.loc, format!("a condition must be a number or a pointer, but this is `{ty}`")),
        }
    }
}
