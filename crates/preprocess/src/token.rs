//! Tokens.

use crate::{Loc, Symbol, Symbols};

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $other:ident,)* ; $($punctuator:ident $spelling:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $($(#[$doc])* $other,)*
            $(#[doc = concat!("`", $spelling, "`")] $punctuator,)*
        }

        impl TokenKind {
            /// How a punctuator is written.
            pub fn spelling(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuator => Some($spelling),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    /// A name or a keyword.
    Identifier,
    /// See [`crate::literal::number`].
    Number,
    /// Spelled with its quotes. See [`crate::literal::character`].
    Char,
    /// Spelled with its quotes, and not yet joined to its neighbours. See [`crate::literal::string`].
    String,
    /// Starts a pragma: its words follow, then a `PragmaEnd`. Only these are passed on: `OPENCL ...`,
    /// `STDC FP_CONTRACT ...`, `clang fp ...`, and, with macros expanded, `unroll`, `nounroll` and `clang loop ...`.
    Pragma,
    PragmaEnd,
    /// A stray character or an unclosed literal. The preprocessor reports these and does not pass them on.
    Other,
    /// The last token.
    End,
    ;
    LParen "(", RParen ")", LBracket "[", RBracket "]", LBrace "{", RBrace "}",
    Dot ".", Arrow "->", Ellipsis "...", Comma ",", Semicolon ";", Colon ":", Question "?",
    Plus "+", Minus "-", Star "*", Slash "/", Percent "%", Amp "&", Pipe "|", Caret "^", Tilde "~", Bang "!",
    PlusPlus "++", MinusMinus "--", Shl "<<", Shr ">>", AmpAmp "&&", PipePipe "||",
    Lt "<", Gt ">", Le "<=", Ge ">=", EqEq "==", Ne "!=",
    Eq "=", PlusEq "+=", MinusEq "-=", StarEq "*=", SlashEq "/=", PercentEq "%=",
    AmpEq "&=", PipeEq "|=", CaretEq "^=", ShlEq "<<=", ShrEq ">>=",
    Hash "#", HashHash "##",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: u8,
    /// The spelling of a name or a literal; meaningless for a punctuator.
    pub symbol: Symbol,
    pub loc: Loc,
}

impl Token {
    pub(crate) const AFTER_SPACE: u8 = 1;
    pub(crate) const STARTS_LINE: u8 = 2;
    /// A name that was met inside its own macro, and never expands.
    pub(crate) const PAINTED: u8 = 4;

    #[inline]
    pub(crate) fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub(crate) fn take_spacing(&mut self, from: Self) {
        self.flags = self.flags & !Self::AFTER_SPACE | from.flags & Self::AFTER_SPACE;
    }

    #[inline]
    pub fn new(kind: TokenKind, symbol: Symbol, loc: Loc) -> Self {
        Self { kind, flags: 0, symbol, loc }
    }

    /// The token as it is written.
    pub fn text(self, symbols: &Symbols) -> &str {
        match self.kind {
            TokenKind::Pragma => "#pragma",
            TokenKind::PragmaEnd | TokenKind::End => "",
            kind => kind.spelling().unwrap_or_else(|| symbols.text(self.symbol)),
        }
    }
}
