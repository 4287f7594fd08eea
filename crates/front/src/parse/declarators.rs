//! Declarators, parameter lists and the names of types.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weft_preprocess::{Loc, Symbol, TokenKind};

use super::{Keyword, Parsed, Parser};
use crate::check::{Attributes, Declared, Derivation, Specifiers, Storage};
use crate::types::{Param, Qualified, Quals};

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    Optional,
    Absent,
}

/// The steps lead from the name outwards to the specified type.
struct Declarator<'a> {
    name: Option<Symbol>,
    loc: Loc,
    steps: SmallVec<[(Derivation<'a>, Loc); 3]>,
}

impl<'a> Parser<'a> {
    pub(super) fn declared(&mut self, specifiers: &Specifiers<'a>, naming: Naming) -> Parsed<Declared<'a>> {
        self.declared_with_step(*specifiers, naming).map(|(declared, _)| declared)
    }

    /// Also gives the step that made its type.
    fn declared_with_step(
        &mut self,
        mut specifiers: Specifiers<'a>,
        naming: Naming,
    ) -> Parsed<(Declared<'a>, Option<Derivation<'a>>)> {
        let mut declarator = Declarator { name: None, loc: specifiers.loc, steps: SmallVec::new() };
        self.declarator(&mut declarator, &mut specifiers.attributes, naming)?;
        self.attributes(&mut specifiers.attributes)?;
        let Declarator { name, loc, steps } = declarator;
        let ty = self.check.derive(&specifiers, &steps);
        Ok((Declared { name, loc, ty, specifiers }, steps.first().map(|step| step.0)))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Qualified<'a>> {
        let specifiers = self.specifiers()?;
        Ok(self.declared(&specifiers, Naming::Absent)?.ty)
    }

    fn qualifiers(&mut self, attributes: &mut Attributes<'a>) -> Parsed<Quals> {
        let mut quals = Quals::default();
        self.attributes(attributes)?;
        while self.qualifier(&mut quals) {
            self.attributes(attributes)?;
        }
        Ok(quals)
    }

    fn declarator(
        &mut self,
        found: &mut Declarator<'a>,
        attributes: &mut Attributes<'a>,
        naming: Naming,
    ) -> Parsed<()> {
        self.attributes(attributes)?;
        if self.at(TokenKind::Star) || self.at(TokenKind::Caret) {
            let (token, quals) = (self.advance(), self.qualifiers(attributes)?);
            self.nested(|parser| parser.declarator(found, attributes, naming))?;
            let step =
                if token.kind == TokenKind::Star { Derivation::Pointer(quals) } else { Derivation::Block(quals) };
            found.steps.push((step, token.loc));
            return Ok(());
        }
        let starts_params = |parser: &mut Self| {
            matches!(parser.ahead(1).kind, TokenKind::RParen | TokenKind::Ellipsis)
                || parser.starts_type(parser.ahead(1))
        };
        if self.at(TokenKind::LParen) && (naming == Naming::Required || !starts_params(self)) {
            self.parenthesised(|parser| parser.nested(|parser| parser.declarator(found, attributes, naming)))?;
        } else if naming == Naming::Required || (naming == Naming::Optional && self.at_name()) {
            let (name, loc) = self.name()?;
            (found.name, found.loc) = (Some(name), loc);
        }
        loop {
            let loc = self.loc();
            let step = match self.peek().kind {
                TokenKind::LBracket => self.nested(Self::array_suffix)?,
                TokenKind::LParen => Derivation::Function(self.nested(Self::parameters)?),
                _ => return Ok(()),
            };
            found.steps.push((step, loc));
        }
    }

    fn array_suffix(&mut self) -> Parsed<Derivation<'a>> {
        self.expect(TokenKind::LBracket)?;
        let mut quals = Quals::default();
        while self.qualifier(&mut quals) || self.eat_keyword(Keyword::Storage(Some(Storage::Static))) {}
        let length = if self.at(TokenKind::RBracket) { None } else { Some(self.assignment()?) };
        self.expect(TokenKind::RBracket)?;
        Ok(Derivation::Array(length, quals))
    }

    pub(super) fn parameters(&mut self) -> Parsed<&'a [Param<'a>]> {
        self.expect(TokenKind::LParen)?;
        if self.at_parameter_names() {
            return self.old_style_parameters();
        }
        let mut params = SmallVec::<[Param; 8]>::new();
        self.separated(TokenKind::RParen, |parser| {
            if parser.at(TokenKind::Ellipsis) {
                let dots = parser.advance();
                parser.check.forbid_variadic(dots.loc);
                return Ok(());
            }
            let specifiers = parser.specifiers()?;
            let (declared, step) = parser.declared_with_step(specifiers, Naming::Optional)?;
            let means_none = declared.ty.ty.is_void()
                && declared.name.is_none()
                && params.is_empty()
                && parser.at(TokenKind::RParen);
            if !means_none {
                params.push(parser.check.parameter(&declared, step));
            }
            Ok(())
        })?;
        Ok(self.check.arena.alloc_slice_copy(&params))
    }

    /// Whether the rest of `f(a, b) int a, b;` comes next.
    fn at_parameter_names(&mut self) -> bool {
        let is_name = |at: usize| self.ahead(at).kind == TokenKind::Identifier;
        let mut last = 0;
        while is_name(last) && self.ahead(last + 1).kind == TokenKind::Comma {
            last += 2;
        }
        let (is_list, after) = (is_name(last) && self.ahead(last + 1).kind == TokenKind::RParen, self.ahead(last + 2));
        is_list && !self.at_type() && self.keyword_of(after) != Some(Keyword::Attribute) && self.starts_type(after)
    }

    /// The names of an old-style definition's parameters, and the declarations that follow them.
    fn old_style_parameters(&mut self) -> Parsed<&'a [Param<'a>]> {
        let (mut names, mut types) = (Vec::new(), FxHashMap::default());
        self.separated(TokenKind::RParen, |parser| parser.name().map(|name| names.push(name)))?;
        while !self.at(TokenKind::LBrace) {
            let specifiers = self.specifiers()?;
            self.separated(TokenKind::Semicolon, |parser| {
                let (declared, step) = parser.declared_with_step(specifiers, Naming::Required)?;
                if types.insert(declared.name, parser.check.parameter(&declared, step)).is_some() {
                    parser.check.error(declared.loc, "this parameter is declared twice");
                }
                Ok(())
            })?;
        }
        let params = self.check.arena.alloc_slice_fill_iter(names.into_iter().map(|(name, loc)| {
            types.remove(&Some(name)).unwrap_or_else(|| {
                let help = "declare it before the function's `{`";
                Param::from(self.check.reject_with(loc, "this parameter has no type", help).ty)
            })
        }));
        if let Some(stray) = types.values().min_by_key(|param| param.name.map(|name| name.index())) {
            self.check.error(stray.loc, "this name is not among the function's parameters");
        }
        Ok(params)
    }
}
