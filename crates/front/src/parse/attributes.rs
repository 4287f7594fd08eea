//! `__attribute__((...))`. Those that change nothing here are skipped.

use weft_ir::Inlining;
use weft_preprocess::TokenKind;

use super::{Keyword, Parsed, Parser};
use crate::check::{Attributes, Mode};
use crate::library::Shape;
use crate::limits;

/// What a bare `aligned` means: the alignment of the largest built-in type.
const LARGEST_ALIGNMENT: u32 = 128;

impl<'a> Parser<'a> {
    /// Adds any attributes that come next to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes<'a>) -> Parsed<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.parenthesised(|parser| {
                parser.expect(TokenKind::LParen)?;
                parser.separated(TokenKind::RParen, |parser| parser.nested(|parser| parser.attribute(attributes)))
            })?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Parsed<()> {
        while self.skip_standard_attribute()? || self.keyword() == Some(Keyword::Attribute) {
            if self.eat_keyword(Keyword::Attribute) {
                self.skip_balanced(TokenKind::LParen, TokenKind::RParen)?;
            }
        }
        Ok(())
    }

    /// Steps over a `[[...]]`, if one comes next. All that C defines are hints.
    pub(super) fn skip_standard_attribute(&mut self) -> Parsed<bool> {
        let is_there = self.at(TokenKind::LBracket) && self.ahead(1).kind == TokenKind::LBracket;
        if is_there {
            self.skip_balanced(TokenKind::LBracket, TokenKind::RBracket)?;
        }
        Ok(is_there)
    }

    fn attribute(&mut self, attributes: &mut Attributes<'a>) -> Parsed<()> {
        if !self.at(TokenKind::Identifier) {
            return Ok(());
        }
        let token = self.advance();
        let (name, hints) = (self.text(token).trim_matches('_'), &mut attributes.hints);
        let is_library = self.check.mode != Mode::Program;
        match name {
            "packed" => attributes.packing.packed = true,
            "aligned" if self.at(TokenKind::LParen) => {
                let align = self.parenthesised(Self::alignment)?;
                attributes.packing.aligned = attributes.packing.aligned.max(align);
            }
            "aligned" => attributes.packing.aligned = attributes.packing.aligned.max(Some(LARGEST_ALIGNMENT)),
            "overloadable" => attributes.is_overloadable = true,
            "always_inline" => attributes.inlining = Inlining::Always,
            "noinline" => attributes.inlining = Inlining::Never,
            "ext_vector_type" => attributes.lanes = self.counts(name)?.map(|[lanes]| lanes),
            "vector_size" => attributes.vector_bytes = self.counts(name)?.map(|[bytes]| bytes),
            "reqd_work_group_size" => hints.required_group_size = self.counts(name)?,
            "work_group_size_hint" => hints.group_size_hint = self.counts(name)?,
            "intel_reqd_sub_group_size" => hints.required_sub_group_size = self.counts(name)?.map(|[size]| size),
            "vec_type_hint" => hints.vector_type = Some(self.parenthesised(Self::type_name)?.ty),
            "mode" | "address_space" => {
                self.check
                    .error(token.loc, format!("the attribute `{name}` is not supported"))
                    .help("use the types and qualifiers of OpenCL C");
                self.skip_balanced(TokenKind::LParen, TokenKind::RParen)?;
            }
            "elementwise" if is_library => attributes.shape = Shape::Elementwise,
            "relational" if is_library => attributes.shape = Shape::Relational,
            "or_scalar" if is_library => attributes.or_scalar = true,
            "since" if is_library => attributes.since = self.counts(name)?.map_or(0, |[version]| version),
            _ if self.at(TokenKind::LParen) => self.skip_balanced(TokenKind::LParen, TokenKind::RParen)?,
            _ => {}
        }
        Ok(())
    }

    /// The argument of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self) -> Parsed<Option<u32>> {
        if self.at_type() {
            return Ok(Some(self.type_name()?.align()));
        }
        let loc = self.loc();
        let Some(value) = self.constant("an alignment")? else { return Ok(None) };
        let align = u64::try_from(value).ok().filter(|&align| align.is_power_of_two() && align <= limits::ALIGNMENT);
        if align.is_none() {
            self.check.error(
                loc,
                format!("an alignment must be a power of two up to {}, but this is {value}", limits::ALIGNMENT),
            );
        }
        Ok(align.map(|align| align as u32))
    }

    /// The arguments of an attribute that takes `N` positive numbers.
    fn counts<const N: usize>(&mut self, name: &str) -> Parsed<Option<[u32; N]>> {
        let (loc, mut values) = (self.loc(), Vec::new());
        self.expect(TokenKind::LParen)?;
        self.separated(TokenKind::RParen, |parser| {
            parser.constant("an attribute's argument").map(|value| values.push(value))
        })?;
        let Some(values) = values.into_iter().collect::<Option<Vec<i128>>>() else { return Ok(None) };
        let counts: Option<Vec<u32>> =
            values.into_iter().map(|value| u32::try_from(value).ok().filter(|&count| count > 0)).collect();
        let counts = counts.and_then(|counts| counts.try_into().ok());
        if counts.is_none() {
            self.check
                .error(loc, format!("`{name}` takes {N} {} above zero", if N == 1 { "number" } else { "numbers" }));
        }
        Ok(counts)
    }
}
