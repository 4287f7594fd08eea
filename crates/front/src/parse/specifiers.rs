//! The specifiers and qualifiers that start a declaration, with the bodies of structs and enums.

use weft_ir::Space;
use weft_preprocess::{Extension, Symbol, Token, TokenKind};

use super::declarators::Naming;
use super::{Keyword, Parsed, Parser};
use crate::check::{Attributes, Declared, Meaning, Specifiers};
use crate::types::{Qualified, Quals, Scalar, Type};

/// The words that make up a basic type, such as `unsigned long int`.
#[derive(Default)]
struct Words<'a> {
    base: Option<Qualified<'a>>,
    /// `short` or `long`.
    size: Option<Scalar>,
    is_unsigned: Option<bool>,
    is_inferred: bool,
    is_invalid: bool,
}

impl<'a> Words<'a> {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.size.is_none() && self.is_unsigned.is_none()
    }

    fn set_base(&mut self, ty: impl Into<Qualified<'a>>) {
        self.is_invalid |= self.base.replace(ty.into()).is_some();
    }

    fn ty(&self) -> Option<Qualified<'a>> {
        let scalar = match (self.base, self.size) {
            _ if self.is_invalid => return None,
            (Some(base), None) if self.is_unsigned.is_none() => return Some(base),
            (Some(base), _) if base.alias.is_some() => return None,
            (None | Some(Qualified { ty: Type::INT, .. }), size) => size.unwrap_or(Scalar::Int),
            (Some(Qualified { ty: Type::CHAR, .. }), None) => Scalar::Char,
            _ => return None,
        };
        Some(Type::Scalar(if self.is_unsigned == Some(true) { scalar.unsigned() } else { scalar }).into())
    }
}

impl<'a> Parser<'a> {
    pub(super) fn starts_type(&mut self, token: Token) -> bool {
        match self.keyword_of(token) {
            Some(keyword) => keyword.starts_type(),
            None => token.kind == TokenKind::Identifier && matches!(self.check.meaning(token.symbol), Meaning::Type(_)),
        }
    }

    pub(super) fn at_type(&mut self) -> bool {
        self.starts_type(self.peek())
    }

    /// Whether a declaration comes next. Two names in a row can be nothing else, even if the first is unknown.
    pub(super) fn at_declaration(&mut self) -> bool {
        match self.keyword() {
            Some(keyword) => keyword.starts_declaration(),
            None => self.at_type() || (self.at_unknown_name() && self.ahead(1).kind == TokenKind::Identifier),
        }
    }

    fn at_unknown_name(&mut self) -> bool {
        self.at_name() && matches!(self.check.meaning(self.peek().symbol), Meaning::Nothing | Meaning::Error)
    }

    /// Adds the next token to `quals`, if it is a qualifier.
    pub(super) fn qualifier(&mut self, quals: &mut Quals) -> bool {
        match self.keyword() {
            Some(Keyword::Const) => quals.is_const = true,
            Some(Keyword::Volatile) => quals.is_volatile = true,
            Some(Keyword::Restrict) => quals.is_restrict = true,
            Some(Keyword::Space(space)) => self.set_space(quals, space),
            _ => return false,
        }
        self.advance();
        true
    }

    fn set_space(&mut self, quals: &mut Quals, space: Space) {
        let loc = self.loc();
        if let Some(other) = quals.space.replace(space).filter(|&other| other != space) {
            self.check.error(loc, format!("a type cannot be both `{other}` and `{space}`"));
        }
        if space == Space::Generic && !self.check.has(Extension::__opencl_c_generic_address_space) {
            self.check.error(loc, "the generic address space needs OpenCL C 2.0 or later");
        }
    }

    /// Specifiers that name a type.
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers<'a>> {
        let specifiers = self.any_specifiers()?;
        if specifiers.is_inferred {
            self.check.error(specifiers.loc, "only a variable with an initialiser can have `__auto_type`");
        }
        Ok(specifiers)
    }

    pub(super) fn any_specifiers(&mut self) -> Parsed<Specifiers<'a>> {
        let (loc, mut words, mut quals) = (self.loc(), Words::default(), Quals::default());
        let (storage, is_inline, is_kernel, is_pipe, is_inferred, access, attributes) = Default::default();
        let ty = Type::Error.into();
        let mut found = Specifiers { ty, storage, is_inline, is_kernel, is_pipe, is_inferred, access, attributes, loc };
        while self.qualifier(&mut quals) || self.type_word(&mut words)? || self.other_specifier(&mut found)? {}
        if words.is_empty() {
            return Err(self.expected("a type"));
        }
        let ty = words.ty().unwrap_or_else(|| self.check.reject(loc, "these words do not make a type").ty.into());
        ty.quals.space.inspect(|&space| self.set_space(&mut quals, space));
        if quals.is_restrict && !matches!(ty.ty.innermost(), Type::Pointer(_) | Type::Error) {
            self.check.error(loc, "only a pointer can be `restrict`").help("write `restrict` after the `*`");
        }
        Ok(Specifiers { ty: ty.with(quals), is_inferred: words.is_inferred, ..found })
    }

    fn other_specifier(&mut self, found: &mut Specifiers<'a>) -> Parsed<bool> {
        let token = self.peek();
        match self.keyword() {
            Some(Keyword::Attribute) => return self.attributes(&mut found.attributes).map(|()| true),
            Some(Keyword::AlignAs) => {
                self.advance();
                found.attributes.packing.aligned = self.parenthesised(|parser| parser.nested(Self::alignment))?;
                return Ok(true);
            }
            Some(Keyword::Storage(storage)) => {
                self.check.check_storage_class(self.text(token), token.loc);
                if storage.is_some() && found.storage.is_some_and(|old| Some(old) != storage) {
                    self.check.error(token.loc, "a declaration can have only one of `typedef`, `static` and `extern`");
                }
                found.storage = storage.or(found.storage);
            }
            Some(Keyword::Access(access)) => {
                if let Some(other) = found.access.replace(access).filter(|&other| other != access) {
                    self.check.error(token.loc, format!("a type cannot be both `{other}` and `{access}`"));
                }
            }
            Some(Keyword::Inline) => found.is_inline = true,
            Some(Keyword::Kernel) => found.is_kernel = true,
            Some(Keyword::Pipe) => found.is_pipe = true,
            Some(Keyword::NoReturn | Keyword::Extension) => {}
            _ => return self.skip_standard_attribute(),
        }
        self.advance();
        Ok(true)
    }

    fn type_word(&mut self, words: &mut Words<'a>) -> Parsed<bool> {
        let token = self.peek();
        match self.keyword() {
            Some(keyword @ (Keyword::Struct | Keyword::Union | Keyword::Enum | Keyword::TypeOf)) => {
                self.advance();
                words.set_base(self.nested(|parser| match keyword {
                    Keyword::Enum => parser.enumeration(),
                    Keyword::TypeOf => parser.parenthesised(Self::type_or_expression),
                    _ => parser.record(keyword == Keyword::Union),
                })?);
                return Ok(true);
            }
            Some(Keyword::Void) => words.set_base(Type::Void),
            Some(Keyword::AutoType) => {
                words.set_base(Type::Error);
                words.is_inferred = true;
            }
            // `long long` is reserved, and programs that write it mean 64 bits.
            Some(Keyword::Scalar(size @ (Scalar::Short | Scalar::Long))) => {
                words.is_invalid |= words.size.replace(size).is_some_and(|other| other != size);
            }
            Some(Keyword::Scalar(scalar)) => words.set_base(Type::Scalar(scalar)),
            Some(sign @ (Keyword::Signed | Keyword::Unsigned)) => {
                let is_unsigned = sign == Keyword::Unsigned;
                words.is_invalid |= words.is_unsigned.replace(is_unsigned) == Some(!is_unsigned);
            }
            None if token.kind == TokenKind::Identifier && words.is_empty() => match self.check.meaning(token.symbol) {
                Meaning::Type(&ty) => words.set_base(ty),
                Meaning::Nothing | Meaning::Error
                    if matches!(self.ahead(1).kind, TokenKind::Identifier | TokenKind::Star) =>
                {
                    if let Meaning::Nothing = self.check.meaning(token.symbol) {
                        self.check.undeclared(token.symbol, token.loc, "type");
                    }
                    // Before a real type, it was meant as a qualifier.
                    if !self.starts_type(self.ahead(1)) {
                        words.set_base(Type::Error);
                    }
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        self.advance();
        Ok(true)
    }

    /// A type's name, or an expression that stands for its type.
    pub(super) fn type_or_expression(&mut self) -> Parsed<Qualified<'a>> {
        if self.at_type() {
            return self.type_name();
        }
        let e = self.expression()?;
        Ok(Qualified::from(e.ty).with(Quals { space: None, ..e.object.unwrap_or_default() }))
    }

    /// The attributes and the tag after `struct`, `union` or `enum`.
    fn tag(&mut self) -> Parsed<(Attributes<'a>, Option<Symbol>)> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        Ok((
            attributes,
            if self.at(TokenKind::LBrace) || self.at(TokenKind::Colon) { None } else { Some(self.name()?.0) },
        ))
    }

    fn record(&mut self, is_union: bool) -> Parsed<Qualified<'a>> {
        let loc = self.loc();
        let (mut attributes, tag) = self.tag()?;
        let record = self.check.record(is_union, tag, self.at(TokenKind::LBrace) || self.at(TokenKind::Semicolon), loc);
        if self.eat(TokenKind::LBrace) {
            let mut members = Vec::new();
            while !self.at(TokenKind::RBrace) && !self.at(TokenKind::End) {
                self.recovering(|parser| parser.members(&mut members));
            }
            self.expect(TokenKind::RBrace)?;
            self.attributes(&mut attributes)?;
            self.check.define_record(record, &members, attributes.packing, loc);
        }
        Ok(Type::Record(record).into())
    }

    /// One declaration within a struct or union.
    fn members(&mut self, members: &mut Vec<Declared<'a>>) -> Parsed<()> {
        if self.empty_declaration()? {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        if self.at(TokenKind::Semicolon)
            && matches!(specifiers.ty.ty, Type::Record(record) if record.name.get().is_none())
        {
            members.push(Declared { name: None, loc: specifiers.loc, ty: specifiers.ty, specifiers });
        }
        self.separated(TokenKind::Semicolon, |parser| {
            if !parser.at(TokenKind::Colon) {
                members.push(parser.declared(&specifiers, Naming::Required)?);
            }
            if parser.at(TokenKind::Colon) {
                let colon = parser.advance();
                parser.check.forbid_bit_field(colon.loc);
                parser.conditional()?;
            }
            Ok(())
        })
    }

    fn enumeration(&mut self) -> Parsed<Qualified<'a>> {
        let loc = self.loc();
        let (mut attributes, tag) = self.tag()?;
        let is_fixed = self.at(TokenKind::Colon) && self.starts_type(self.ahead(1));
        let fixed = if is_fixed && self.eat(TokenKind::Colon) { self.underlying_type()? } else { None };
        if let Some(tag) = tag.filter(|_| !is_fixed && !self.at(TokenKind::LBrace)) {
            return Ok(self.check.enum_named(tag, loc));
        }
        self.expect(TokenKind::LBrace)?;
        let (mut next, mut bounds) = (0, [0, 0]);
        self.separated(TokenKind::RBrace, |parser| {
            let (name, loc) = parser.name()?;
            parser.skip_attributes()?;
            let given = if parser.eat(TokenKind::Eq) { parser.constant("an enumerator")? } else { None };
            let value = given.unwrap_or(next);
            parser.check.declare_enumerator(name, value, fixed, loc);
            (next, bounds) = (value + 1, [value.min(bounds[0]), value.max(bounds[1])]);
            Ok(())
        })?;
        self.attributes(&mut attributes)?;
        let scalar = fixed.unwrap_or_else(|| Scalar::of_enum(bounds, attributes.packing.packed));
        Ok(self.check.define_enum(tag, scalar, loc))
    }

    /// The type after the colon in `enum name : type`.
    fn underlying_type(&mut self) -> Parsed<Option<Scalar>> {
        let (loc, ty) = (self.loc(), self.specifiers()?.ty.ty);
        if !ty.is_integer() && !ty.is_error() {
            self.check.error(loc, format!("an enum needs an integer type, but this is `{ty}`"));
        }
        Ok(ty.element().filter(|_| ty.is_integer()))
    }
}
