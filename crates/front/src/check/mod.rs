//! The meaning of each construct, and every rule beyond the grammar.
//!
//! A construct that breaks a rule is reported and becomes [`Type::Error`], which silences what is built on it.

mod access;
mod calls;
mod clang_builtins;
mod conversions;
mod declarators;
mod frames;
mod functions;
mod initialisers;
mod intrinsics;
mod literals;
mod names;
mod operators;
mod overloads;
mod predefined;
mod recursion;
mod restrictions;
mod scopes;
mod services;
mod special_calls;
mod tags;
mod variables;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use weft_ir::{Module, Space};
use weft_preprocess::{Diagnostic, Diagnostics, Extension, Loc, Options, Session, Symbol, Symbols, Version};

pub use clang_builtins::Builtin;
pub use declarators::{Attributes, Declared, Derivation, Specifiers, Storage};
pub use initialisers::{Designator, Initialiser};
pub use operators::Operator;
pub use scopes::{Meaning, Tag};

use crate::lower::Unit;
use crate::tree::{Ex, Expr, Function, Kind};
use crate::types::{Qualified, Quals, Scalar, Type};
use crate::{Library, limits};
use frames::Frame;
use scopes::Scopes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Program,
    /// The first pass over the built-in library, which skips the bodies of functions.
    Signatures,
    Library,
}

pub struct Checker<'a> {
    pub arena: &'a Bump,
    pub symbols: &'a Symbols,
    pub diagnostics: &'a mut Diagnostics,
    pub options: &'a Options,
    pub mode: Mode,
    /// The functions with bodies, in the order of the source.
    pub definitions: Vec<&'a Function<'a>>,
    /// Whether `a * b + c` may be rounded once, here.
    pub contracts: bool,
    /// Whether `half` may be computed with, here.
    pub computes_halves: bool,
    pub scopes: Scopes<'a>,
    unit: Unit<'a>,
    library: Library<'a>,
    builtins: FxHashMap<&'a str, &'a [&'a Function<'a>]>,
    /// The functions and variables that a declaration in any scope can refer to.
    externals: FxHashMap<Symbol, Meaning<'a>>,
    /// The function being checked, and the blocks within it.
    frames: Vec<Frame<'a>>,
    ndrange: Option<Type<'a>>,
    variables: u32,
    labels: u32,
    initialised_bytes: u64,
    spanned_by_ranges: u64,
}

impl<'a> Checker<'a> {
    pub fn new(
        arena: &'a Bump,
        session: &'a mut Session,
        options: &'a Options,
        mode: Mode,
        library: Library<'a>,
    ) -> Self {
        let Session { symbols, sources, diagnostics } = session;
        let is_program = mode == Mode::Program;
        Self {
            arena,
            scopes: Scopes::new(symbols.len()),
            symbols,
            diagnostics,
            options,
            mode,
            definitions: Vec::new(),
            contracts: is_program,
            computes_halves: !is_program,
            unit: Unit::new(is_program.then_some(sources), options),
            library,
            builtins: FxHashMap::default(),
            externals: FxHashMap::default(),
            frames: Vec::new(),
            ndrange: None,
            variables: 0,
            labels: 0,
            initialised_bytes: 0,
            spanned_by_ranges: 0,
        }
    }

    /// Checks what only the whole unit shows.
    pub fn end_unit(&mut self) {
        self.check_calls();
    }

    pub fn lower(self) -> Module {
        self.unit.finish(&self.definitions, self.diagnostics)
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.symbols.text(symbol)
    }

    pub fn error(&mut self, loc: Loc, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.error(loc, message)
    }

    /// Whether the selected version has a feature that came with OpenCL C 2.0, and is optional since 3.0.
    pub fn has(&self, feature: Extension) -> bool {
        self.options.version >= Version::Cl20 && self.options.extensions.contains(feature)
    }

    fn is_library(&self) -> bool {
        self.mode != Mode::Program
    }

    /// Where a pointer points unless it says.
    fn default_space(&self) -> Space {
        if self.has(Extension::__opencl_c_generic_address_space) { Space::Generic } else { Space::Private }
    }

    pub fn node(&self, kind: Kind<'a>, ty: Type<'a>, loc: Loc) -> Ex<'a> {
        self.arena.alloc(Expr::new(kind, ty, None, loc))
    }

    fn object(&self, kind: Kind<'a>, ty: Type<'a>, quals: Option<Quals>, loc: Loc) -> Ex<'a> {
        self.arena.alloc(Expr::new(kind, ty, quals, loc))
    }

    pub fn literal(&self, bits: u64, ty: Type<'a>, loc: Loc) -> Ex<'a> {
        self.node(Kind::Literal(bits), ty, loc)
    }

    /// Stands for an expression whose error is reported.
    pub fn invalid(&self, loc: Loc) -> Ex<'a> {
        self.literal(0, Type::Error, loc)
    }

    pub fn reject(&mut self, loc: Loc, message: impl Into<String>) -> Ex<'a> {
        self.error(loc, message);
        self.invalid(loc)
    }

    pub fn reject_with(&mut self, loc: Loc, message: impl Into<String>, help: impl Into<String>) -> Ex<'a> {
        self.error(loc, message).help(help);
        self.invalid(loc)
    }

    fn pointer_to(&self, target: Qualified<'a>) -> Type<'a> {
        Type::Pointer(self.arena.alloc(target))
    }

    fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// The value of an integer constant expression. `what` names it in a diagnostic.
    pub fn integer(&mut self, e: Ex<'a>, what: &str) -> Option<i128> {
        let e = self.value(e);
        let value = self.try_integer(e);
        if value.is_none() && !e.ty.is_error() {
            let fault = if e.ty.is_integer() { "is not a constant".into() } else { format!("has the type `{}`", e.ty) };
            self.error(e.loc, format!("{what} must be an integer constant, but this {fault}"));
        }
        value
    }

    fn try_integer(&mut self, e: Ex<'a>) -> Option<i128> {
        let scalar: Scalar = e.ty.element().filter(|_| e.ty.is_integer())?;
        Some(scalar.value(self.unit.evaluate(e)?[0]))
    }

    /// The values of `low ... high`, if they are not too many.
    pub fn range(&mut self, low: i128, high: i128, loc: Loc) -> Option<std::ops::RangeInclusive<i128>> {
        let extra = u64::try_from((high - low).max(0)).unwrap_or(u64::MAX);
        self.spend_on_ranges(extra, loc).then_some(low..=high)
    }

    /// Counts `values` more that ranges stand for, and tells whether they are within the limit.
    fn spend_on_ranges(&mut self, values: u64, loc: Loc) -> bool {
        self.spanned_by_ranges = self.spanned_by_ranges.saturating_add(values);
        let is_within = values == 0 || self.spanned_by_ranges <= limits::RANGES;
        if !is_within {
            self.error(loc, format!("the program's ranges stand for more than {} values", limits::RANGES));
        }
        is_within
    }
}
