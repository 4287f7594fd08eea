//! Cuts text into preprocessing tokens.

use crate::{Loc, Symbol, Symbols, Token, TokenKind};

/// A position in text that ends in a line feed. That line feed stops every scan.
#[derive(Clone, Copy)]
pub(crate) struct Lexer {
    /// The location of the first byte.
    start: Loc,
    at: usize,
    /// Where a comment that never ends was opened.
    pub open_comment: Option<Loc>,
}

const fn is_word_byte(c: u8) -> bool {
    c.is_ascii_alphanumeric() || c == b'_' || c == b'$'
}

static WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut c = 0;
    while c < 256 {
        table[c] = is_word_byte(c as u8);
        c += 1;
    }
    table
};

/// The character at the start of `bytes`, if they start with valid UTF-8.
#[cold]
fn first_char(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The end of the name or number that goes on at `at`.
#[inline(always)]
fn word_end(text: &[u8], mut at: usize) -> usize {
    loop {
        while WORD_BYTES[text[at] as usize] {
            at += 1;
        }
        if text[at].is_ascii() {
            return at;
        }
        match first_char(&text[at..]) {
            Some(c) if c.is_alphanumeric() => at += c.len_utf8(),
            _ => return at,
        }
    }
}

fn number_end(text: &[u8], mut at: usize) -> usize {
    loop {
        at = word_end(text, at);
        match (text[at - 1], text[at]) {
            (_, b'.') | (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => at += 1,
            _ => return at,
        }
    }
}

/// The end of the literal whose quote is at `at`, or of the line if it is not closed.
fn quoted_end(text: &[u8], mut at: usize) -> Result<usize, usize> {
    let quote = text[at];
    loop {
        at += 1;
        match text[at] {
            b'\n' => return Err(at),
            b'\\' if text[at + 1] != b'\n' => at += 1,
            c if c == quote => return Ok(at + 1),
            _ => {}
        }
    }
}

/// Spellings are UTF-8, so bytes of another encoding become escapes with the same value.
fn intern_quoted(bytes: &[u8], symbols: &mut Symbols) -> Symbol {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    symbols.intern(&text)
}

#[inline(always)]
fn punctuator(rest: &[u8]) -> Option<(TokenKind, usize)> {
    use TokenKind::*;
    Some(match rest {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b'>', ..] => (RBracket, 2),
        [b':', ..] => (Colon, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEq, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEq, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEq, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEq, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b'=', ..] => (PercentEq, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEq, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEq, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretEq, 2),
        [b'^', ..] => (Caret, 1),
        [b'!', b'=', ..] => (Ne, 2),
        [b'!', ..] => (Bang, 1),
        [b'=', b'=', ..] => (EqEq, 2),
        [b'=', ..] => (Eq, 1),
        [b'<', b'<', b'=', ..] => (ShlEq, 3),
        [b'<', b'<', ..] => (Shl, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'<', b':', ..] => (LBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'<', ..] => (Lt, 1),
        [b'>', b'>', b'=', ..] => (ShrEq, 3),
        [b'>', b'>', ..] => (Shr, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'>', ..] => (Gt, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        _ => return None,
    })
}

impl Lexer {
    pub fn new(start: Loc) -> Self {
        Self { start, at: 0, open_comment: None }
    }

    /// The tokens of one line of text that is in no file. They all get the location `loc`.
    pub fn tokens(text: &str, loc: Loc, symbols: &mut Symbols) -> Vec<Token> {
        let text = [text.as_bytes(), b"\n"].concat();
        let mut lexer = Self::new(Loc::NONE);
        let next = || Some(Token { loc, ..lexer.next::<false>(&text, symbols) });
        std::iter::from_fn(next).take_while(|token| token.kind != TokenKind::End).collect()
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.start.0 + self.at as u32)
    }

    /// The next token, or `End` at the end of the text. Unless `ACROSS_LINES`, the end of the line gives `End` too.
    #[inline(always)]
    pub fn next<const ACROSS_LINES: bool>(&mut self, text: &[u8], symbols: &mut Symbols) -> Token {
        let flags = self.skip_blanks::<ACROSS_LINES>(text);
        let (start, loc) = (self.at, self.loc());
        let rest = &text[start..];
        let (kind, end) = match rest {
            [] | [b'\n', ..] => return Token::new(TokenKind::End, Symbol::default(), loc),
            [b'L', b'"' | b'\'', ..] => return self.quoted(text, start + 1, flags, symbols),
            [b'"' | b'\'', ..] => return self.quoted(text, start, flags, symbols),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_end(text, start + 1)),
            [first, ..] if WORD_BYTES[*first as usize] => (TokenKind::Identifier, word_end(text, start + 1)),
            _ => match punctuator(rest) {
                Some((kind, length)) => {
                    self.at += length;
                    return Token { kind, flags, symbol: Symbol::default(), loc };
                }
                None => match first_char(rest) {
                    Some(c) if c.is_alphabetic() => (TokenKind::Identifier, word_end(text, start)),
                    other => (TokenKind::Other, start + other.map_or(1, char::len_utf8)),
                },
            },
        };
        self.at = end;
        Token { kind, flags, symbol: symbols.intern_bytes(&text[start..end]), loc }
    }

    fn quoted(&mut self, text: &[u8], quote: usize, flags: u8, symbols: &mut Symbols) -> Token {
        let (kind, end) = match quoted_end(text, quote) {
            Ok(end) if text[quote] == b'"' => (TokenKind::String, end),
            Ok(end) => (TokenKind::Char, end),
            Err(end) => (TokenKind::Other, end),
        };
        let token = Token { kind, flags, symbol: intern_quoted(&text[self.at..end], symbols), loc: self.loc() };
        self.at = end;
        token
    }

    /// Passes white space and comments, and gives the flags of the token after them.
    #[inline(always)]
    fn skip_blanks<const ACROSS_LINES: bool>(&mut self, text: &[u8]) -> u8 {
        let mut flags = if self.at == 0 { Token::STARTS_LINE } else { 0 };
        while let Some(&c) = text.get(self.at) {
            match c {
                // Hosts often count a string's final zero in its length.
                b' ' | b'\t' | 0 | 0x0B | 0x0C | 0x1A => self.at += 1,
                b'\n' if ACROSS_LINES => {
                    self.at += 1;
                    flags |= Token::STARTS_LINE;
                }
                b'/' if matches!(text[self.at + 1], b'/' | b'*') => self.skip_comment(text),
                0x80.. => match first_char(&text[self.at..]) {
                    Some(c) if c.is_whitespace() || c == '\u{FEFF}' => self.at += c.len_utf8(),
                    _ => break,
                },
                _ => break,
            }
            flags |= Token::AFTER_SPACE;
        }
        flags
    }

    fn skip_comment(&mut self, text: &[u8]) {
        let body = &text[self.at + 2..];
        let length = if text[self.at + 1] == b'/' {
            memchr::memchr(b'\n', body)
        } else {
            memchr::memchr_iter(b'/', body).find(|&at| at > 0 && body[at - 1] == b'*').map(|at| at + 1)
        };
        if length.is_none() {
            self.open_comment = Some(self.loc());
        }
        self.at += 2 + length.unwrap_or(body.len() - 1);
    }

    /// The first byte and the location of the next token.
    pub fn peek(mut self, text: &[u8]) -> Option<(u8, Loc)> {
        self.skip_blanks::<true>(text);
        text.get(self.at).map(|&c| (c, self.loc()))
    }

    /// Goes to the end of the line without making tokens, and gives what it passed.
    pub fn skip_line<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        let start = self.at;
        while let Some(&c) = text.get(self.at) {
            match c {
                b'\n' => break,
                b'/' if matches!(text[self.at + 1], b'/' | b'*') => self.skip_comment(text),
                b'"' | b'\'' => self.at = quoted_end(text, self.at).unwrap_or_else(|end| end),
                _ => self.at += 1,
            }
        }
        &text[start..self.at]
    }

    /// Goes past the `#` of the next directive on a later line, if there is one.
    pub fn skip_to_directive(&mut self, text: &[u8]) -> bool {
        while self.at < text.len() {
            self.skip_line(text);
            self.skip_blanks::<true>(text);
            if let Some((TokenKind::Hash, length)) = punctuator(&text[self.at..]) {
                self.at += length;
                return true;
            }
        }
        false
    }
}
