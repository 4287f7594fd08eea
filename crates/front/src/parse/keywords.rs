//! The reserved words. They are the first symbols of a compilation, so a symbol's number tells whether it is one.

use weft_ir::{Access, Space};
use weft_preprocess::{Extension, Symbols, Token, TokenKind};

use super::Parser;
use crate::check::Storage;
use crate::types::Scalar;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    // These can start a declaration.
    Storage(Option<Storage>),
    Inline,
    NoReturn,
    Kernel,
    AlignAs,
    AutoType,
    // These can start a type's name too.
    Const,
    Volatile,
    Restrict,
    Space(Space),
    Access(Access),
    Pipe,
    Void,
    Scalar(Scalar),
    Signed,
    Unsigned,
    Struct,
    Union,
    Enum,
    TypeOf,
    Attribute,

    If,
    Else,
    While,
    Do,
    For,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Goto,
    Return,
    Asm,
    StaticAssert,

    SizeOf,
    AlignOf,
    VecStep,
    Generic,
    Extension,
    OffsetOf,
    AsType,
    ConvertVector,
    Opaque,
}

use Keyword as K;

const KEYWORDS: &[(&str, Keyword)] = &[
    // Before OpenCL C 2.0, the first two are ordinary names.
    ("generic", K::Space(Space::Generic)),
    ("pipe", K::Pipe),
    ("__generic", K::Space(Space::Generic)),
    ("typedef", K::Storage(Some(Storage::Typedef))),
    ("static", K::Storage(Some(Storage::Static))),
    ("extern", K::Storage(Some(Storage::Extern))),
    ("auto", K::Storage(None)),
    ("register", K::Storage(None)),
    ("inline", K::Inline),
    ("__inline", K::Inline),
    ("__inline__", K::Inline),
    ("_Noreturn", K::NoReturn),
    ("kernel", K::Kernel),
    ("__kernel", K::Kernel),
    ("_Alignas", K::AlignAs),
    ("__auto_type", K::AutoType),
    ("const", K::Const),
    ("__const", K::Const),
    ("__const__", K::Const),
    ("volatile", K::Volatile),
    ("__volatile", K::Volatile),
    ("__volatile__", K::Volatile),
    ("restrict", K::Restrict),
    ("__restrict", K::Restrict),
    ("__restrict__", K::Restrict),
    ("global", K::Space(Space::Global)),
    ("__global", K::Space(Space::Global)),
    ("local", K::Space(Space::Local)),
    ("__local", K::Space(Space::Local)),
    ("constant", K::Space(Space::Constant)),
    ("__constant", K::Space(Space::Constant)),
    ("private", K::Space(Space::Private)),
    ("__private", K::Space(Space::Private)),
    ("read_only", K::Access(Access::ReadOnly)),
    ("__read_only", K::Access(Access::ReadOnly)),
    ("write_only", K::Access(Access::WriteOnly)),
    ("__write_only", K::Access(Access::WriteOnly)),
    ("read_write", K::Access(Access::ReadWrite)),
    ("__read_write", K::Access(Access::ReadWrite)),
    ("void", K::Void),
    ("bool", K::Scalar(Scalar::Bool)),
    ("_Bool", K::Scalar(Scalar::Bool)),
    ("char", K::Scalar(Scalar::Char)),
    ("short", K::Scalar(Scalar::Short)),
    ("int", K::Scalar(Scalar::Int)),
    ("long", K::Scalar(Scalar::Long)),
    ("half", K::Scalar(Scalar::Half)),
    ("float", K::Scalar(Scalar::Float)),
    ("double", K::Scalar(Scalar::Double)),
    ("signed", K::Signed),
    ("__signed", K::Signed),
    ("__signed__", K::Signed),
    ("unsigned", K::Unsigned),
    ("struct", K::Struct),
    ("union", K::Union),
    ("enum", K::Enum),
    ("__typeof", K::TypeOf),
    ("__typeof__", K::TypeOf),
    ("__attribute", K::Attribute),
    ("__attribute__", K::Attribute),
    ("if", K::If),
    ("else", K::Else),
    ("while", K::While),
    ("do", K::Do),
    ("for", K::For),
    ("switch", K::Switch),
    ("case", K::Case),
    ("default", K::Default),
    ("break", K::Break),
    ("continue", K::Continue),
    ("goto", K::Goto),
    ("return", K::Return),
    ("__asm", K::Asm),
    ("__asm__", K::Asm),
    ("_Static_assert", K::StaticAssert),
    ("sizeof", K::SizeOf),
    ("_Alignof", K::AlignOf),
    ("__alignof", K::AlignOf),
    ("__alignof__", K::AlignOf),
    ("vec_step", K::VecStep),
    ("_Generic", K::Generic),
    ("__extension__", K::Extension),
    ("__builtin_offsetof", K::OffsetOf),
    ("__builtin_astype", K::AsType),
    ("__builtin_convertvector", K::ConvertVector),
    ("__weft_opaque", K::Opaque),
];

/// Must come before any other symbol is interned.
pub fn intern_keywords(symbols: &mut Symbols) {
    for (index, (spelling, _)) in KEYWORDS.iter().enumerate() {
        let symbol = symbols.intern(spelling);
        debug_assert_eq!(symbol.index(), index);
    }
}

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.iter().any(|&(spelling, _)| spelling == name)
}

impl Keyword {
    pub fn starts_type(self) -> bool {
        matches!(self, K::Const | K::Volatile | K::Restrict | K::Space(_) | K::Access(_) | K::Pipe | K::Attribute)
            || matches!(
                self,
                K::Void | K::Scalar(_) | K::Signed | K::Unsigned | K::Struct | K::Union | K::Enum | K::TypeOf
            )
    }

    pub fn starts_expression(self) -> bool {
        matches!(self, K::SizeOf | K::AlignOf | K::VecStep | K::Generic | K::Extension)
            || matches!(self, K::OffsetOf | K::AsType | K::ConvertVector | K::Opaque)
    }

    pub fn starts_declaration(self) -> bool {
        self.starts_type()
            || matches!(self, K::Storage(_) | K::Inline | K::NoReturn | K::Kernel | K::AlignAs | K::AutoType)
    }
}

impl Parser<'_> {
    pub(super) fn keyword_of(&self, token: Token) -> Option<Keyword> {
        match token.symbol.index() {
            _ if token.kind != TokenKind::Identifier => None,
            0 if !self.check.has(Extension::__opencl_c_generic_address_space) => None,
            1 if !self.check.has(Extension::__opencl_c_pipes) => None,
            index => KEYWORDS.get(index).map(|entry| entry.1),
        }
    }
}
