//! Declarations, function definitions and initialisers.

use weft_preprocess::{Symbol, TokenKind};

use super::declarators::Naming;
use super::{Keyword, Parsed, Parser};
use crate::check::{Declared, Designator, Initialiser, Mode, Specifiers, Storage};
use crate::tree::{Kind, Variable};
use crate::types::{Qualified, Signature, Type};

impl<'a> Parser<'a> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.empty_declaration()? { Ok(()) } else { self.declaration() }
    }

    /// A stray `;` or a static assertion, if one comes next.
    pub(super) fn empty_declaration(&mut self) -> Parsed<bool> {
        if !self.eat_keyword(Keyword::StaticAssert) {
            return Ok(self.eat(TokenKind::Semicolon));
        }
        self.expect(TokenKind::LParen)?;
        let (loc, value) = (self.loc(), self.constant("an assertion")?);
        let reason = match self.eat(TokenKind::Comma).then(|| self.string()).transpose()?.map(|text| text.kind) {
            Some(Kind::String(text)) => format!(": {}", String::from_utf8_lossy(&text.bytes[..text.bytes.len() - 1])),
            _ => String::new(),
        };
        if value == Some(0) {
            self.check.error(loc, format!("this static assertion fails{reason}"));
        }
        self.expect(TokenKind::RParen)?;
        self.expect(TokenKind::Semicolon).map(|()| true)
    }

    pub(super) fn declaration(&mut self) -> Parsed<()> {
        let specifiers = self.any_specifiers()?;
        if specifiers.is_inferred {
            return self.separated(TokenKind::Semicolon, |parser| parser.inferred_variable(specifiers));
        }
        let mut is_first = true;
        while !(is_first && self.at(TokenKind::Semicolon)) {
            let declared = self.declared(&specifiers, Naming::Required)?;
            let name = declared.name.expect("this declarator has a name");
            match declared.ty.ty {
                _ if specifiers.storage == Some(Storage::Typedef) => self.check.declare_typedef(name, &declared),
                Type::Function(signature) if is_first && self.at(TokenKind::LBrace) => {
                    return self.definition(name, &declared, signature);
                }
                Type::Function(signature) => _ = self.check.declare_function(name, &declared, signature),
                _ => self.variable(name, &declared)?,
            }
            is_first = false;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::Semicolon)
    }

    fn variable(&mut self, name: Symbol, declared: &Declared<'a>) -> Parsed<()> {
        let variable = self.check.declare_variable(name, declared);
        let initialiser = self.eat(TokenKind::Eq).then(|| self.initialiser()).transpose()?;
        self.define(variable, declared, initialiser.as_ref());
        Ok(())
    }

    /// `name = value`, after `__auto_type`.
    fn inferred_variable(&mut self, specifiers: Specifiers<'a>) -> Parsed<()> {
        let (name, loc) = self.name()?;
        self.expect(TokenKind::Eq)?;
        let value = self.assignment()?;
        let value = self.check.value(value);
        let declared = Declared { name: Some(name), loc, ty: Qualified { ty: value.ty, ..specifiers.ty }, specifiers };
        let variable = self.check.declare_variable(name, &declared);
        self.define(variable, &declared, Some(&Initialiser::Value(value)));
        Ok(())
    }

    fn define(&mut self, variable: &'a Variable<'a>, declared: &Declared<'a>, initialiser: Option<&Initialiser<'a>>) {
        let statement = self.check.define_variable(variable, declared.specifiers.storage, initialiser, declared.loc);
        self.statements.extend(statement);
    }

    fn definition(&mut self, name: Symbol, declared: &Declared<'a>, signature: &'a Signature<'a>) -> Parsed<()> {
        if self.check.is_in_function() {
            let help = "move it to program scope, or look for a missing `}` above";
            self.check.reject_with(declared.loc, "a function cannot be defined inside another", help);
        }
        let function = self.check.declare_function(name, declared, signature);
        self.check.begin_body(
            function.name,
            function.traits.get().is_kernel,
            Some(signature.returns),
            signature.params,
        );
        let body = match self.check.mode {
            Mode::Signatures => self.skip_balanced(TokenKind::LBrace, TokenKind::RBrace).map(|()| &[][..]),
            _ => self.collecting(|parser| parser.nested(Self::braces)),
        };
        self.check.end_function(function, body.as_deref().unwrap_or_default(), declared.loc);
        body.map(drop)
    }

    pub(super) fn initialiser(&mut self) -> Parsed<Initialiser<'a>> {
        let loc = self.loc();
        if !self.eat(TokenKind::LBrace) {
            return self.assignment().map(Initialiser::Value);
        }
        let mut items = Vec::new();
        self.nested(|parser| {
            parser.separated(TokenKind::RBrace, |parser| {
                items.push((parser.designators()?, parser.initialiser()?));
                Ok(())
            })
        })?;
        Ok(Initialiser::List(self.check.arena.alloc_slice_copy(&items), loc))
    }

    fn designators(&mut self) -> Parsed<&'a [(Designator<'a>, weft_preprocess::Loc)]> {
        let mut found = Vec::new();
        // GNU C's older forms are `member: value` and `[index] value`.
        if self.at_name() && self.ahead(1).kind == TokenKind::Colon {
            let (name, _) = (self.advance(), self.advance());
            return Ok(self.check.arena.alloc([(Designator::Member(self.text(name)), name.loc)]));
        }
        loop {
            let loc = self.loc();
            if self.eat(TokenKind::Dot) {
                let (name, loc) = self.name()?;
                found.push((Designator::Member(self.check.text(name)), loc));
            } else if self.eat(TokenKind::LBracket) {
                let (first, last) = self.constant_range("an index in a designator")?.unwrap_or_default();
                self.expect(TokenKind::RBracket)?;
                found.push((Designator::Elements(first, last), loc));
            } else if found.is_empty() {
                return Ok(&[]);
            } else {
                if self.at(TokenKind::Eq) || !matches!(found[..], [(Designator::Elements(..), _)]) {
                    self.expect(TokenKind::Eq)?;
                }
                return Ok(self.check.arena.alloc_slice_copy(&found));
            }
        }
    }
}
