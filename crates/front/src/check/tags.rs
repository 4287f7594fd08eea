//! Declarations of structs, unions and enums.

use weft_preprocess::{Loc, Symbol};

use super::{Checker, Declared, Meaning, Tag};
use crate::records::{Field, Packing, Record};
use crate::types::{Alias, Array, Qualified, Scalar, Type};

impl<'a> Checker<'a> {
    /// The struct or union with this tag. One that `is_declared_here` is not looked for in outer scopes.
    pub fn record(&mut self, is_union: bool, tag: Option<Symbol>, is_declared_here: bool, loc: Loc) -> &'a Record<'a> {
        let keyword = if is_union { "union" } else { "struct" };
        let Some(tag) = tag else { return self.arena.alloc(Record::new(is_union, None)) };
        match self.scopes.tag(tag).filter(|&(_, is_own)| is_own || !is_declared_here) {
            Some((Tag::Record(record), _)) if record.is_union == is_union => return record,
            Some(_) => {
                _ = self
                    .error(loc, format!("`{}` is already a tag, but not that of a {keyword}", self.symbols.text(tag)))
            }
            None => {}
        }
        let name = self.arena.alloc_str(&format!("{keyword} {}", self.text(tag)));
        let record = self.arena.alloc(Record::new(is_union, Some(name)));
        self.scopes.bind_tag(tag, Tag::Record(record));
        record
    }

    pub fn define_record(&mut self, record: &'a Record<'a>, members: &[Declared<'a>], packing: Packing, loc: Loc) {
        let ty = Type::Record(record);
        if record.layout().is_some() {
            self.error(loc, format!("`{ty}` is already defined"));
            return;
        }
        let field = |(index, member): (usize, &Declared<'a>)| {
            let name = member.name.map_or("", |name| self.text(name));
            let is_valid = self.check_member(member.ty, member.loc)
                && (self.is_flexible(member, index + 1 == members.len() && !record.is_union)
                    || self.check_complete(member.ty.ty, format_args!("the member `{name}`"), member.loc))
                && member.ty.ty.depth() <= crate::limits::TYPE_DEPTH;
            let ty = if is_valid { member.ty } else { Type::Error.into() };
            (Field { name, loc: member.loc, ty, offset: 0 }, member.specifiers.attributes.packing)
        };
        let fields: Vec<_> = members.iter().enumerate().map(field).collect();
        if let Some((name, field)) =
            record.define(self.arena, &fields, packing).repeated().filter(|(name, _)| !name.is_empty())
        {
            self.error(field.loc, format!("`{ty}` has two members called `{name}`"));
        }
        self.check_extent(ty, loc);
    }

    fn is_flexible(&mut self, member: &Declared<'a>, is_last: bool) -> bool {
        let is_flexible = is_last && matches!(member.ty.ty, Type::Array(Array { length: None, .. }));
        if is_flexible {
            self.diagnostics
                .warning(
                    member.loc,
                    "flexible array members are not part of OpenCL C, so other compilers may refuse this",
                )
                .help("give the array a length, or pass its elements in a buffer of their own");
        }
        is_flexible
    }

    /// Declares an enumerator, of the type that its enum has `fixed`, if any.
    pub fn declare_enumerator(&mut self, name: Symbol, value: i128, fixed: Option<Scalar>, loc: Loc) {
        let fitting = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|scalar| scalar.holds(value));
        let scalar = fixed.or(fitting).unwrap_or(Scalar::ULong);
        if !scalar.holds(value) {
            self.error(loc, format!("the enumerator's value {value} does not fit in `{}`", scalar.name()));
        }
        self.bind_new(name, Meaning::Constant(value as u64 & scalar.ir().ones(), scalar), loc);
    }

    pub fn define_enum(&mut self, tag: Option<Symbol>, scalar: Scalar, loc: Loc) -> Qualified<'a> {
        let Some(tag) = tag else { return Type::Scalar(scalar).into() };
        let name = &*self.arena.alloc_str(&format!("enum {}", self.text(tag)));
        if let Some((_, true)) = self.scopes.tag(tag) {
            self.error(loc, format!("the tag of `{name}` is already declared in this scope"));
        }
        let ty = Qualified {
            alias: Some(self.arena.alloc(Alias { name, ..Alias::default() })),
            ..Type::Scalar(scalar).into()
        };
        self.scopes.bind_tag(tag, Tag::Enum(ty));
        ty
    }

    /// The enum with this tag. Until it is defined, it is what most enums turn out to be.
    pub fn enum_named(&mut self, tag: Symbol, loc: Loc) -> Qualified<'a> {
        match self.scopes.tag(tag) {
            Some((Tag::Enum(ty), _)) => ty,
            Some(_) => {
                self.reject(loc, format!("`{}` is already a tag, but not that of an enum", self.text(tag))).ty.into()
            }
            None => Type::UINT.into(),
        }
    }
}
