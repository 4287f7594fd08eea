//! The grammar, by recursive descent. Each construct goes to the checker as soon as it is read.

mod attributes;
mod declarations;
mod declarators;
mod expressions;
mod keywords;
mod pragmas;
mod specifiers;
mod statements;

use std::collections::VecDeque;

use weft_preprocess::{Loc, Symbol, Token, TokenKind};

pub use keywords::{intern_keywords, is_keyword};

use crate::check::Checker;
use crate::tree::Stmt;
use crate::{limits, stack};
use keywords::Keyword;

/// A syntax error that is reported already. It ends the statement or declaration that holds it.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    check: Checker<'a>,
    /// Without the pragmas. The last is an `End`.
    tokens: Vec<Token>,
    position: usize,
    /// The words of each pragma that is yet to take effect, after the position of the token that it precedes.
    pragmas: VecDeque<(usize, Vec<Token>)>,
    /// The copies that a pragma or an attribute asks for, after the position of the loop that it must precede.
    unroll: Option<(usize, u32)>,
    nesting: u32,
    /// The statements of all open bodies, innermost last.
    statements: Vec<Stmt<'a>>,
    /// How many labels were defined so far.
    labels: usize,
    last_error: Option<usize>,
}

pub fn translation_unit<'a>(all: &[Token], check: Checker<'a>) -> Checker<'a> {
    let (mut tokens, mut pragmas) = (Vec::with_capacity(all.len()), VecDeque::new());
    // A pragma that a limit has cut short must not take the end with it.
    let (&end, all) = all.split_last().expect("the preprocessor gives an end");
    let mut rest = all.iter().copied();
    while let Some(token) = rest.next() {
        match token.kind {
            TokenKind::Pragma => {
                pragmas.push_back((
                    tokens.len(),
                    rest.by_ref().take_while(|word| word.kind != TokenKind::PragmaEnd).collect(),
                ));
            }
            _ => tokens.push(token),
        }
    }
    tokens.push(end);
    let (position, unroll, nesting, statements, labels, last_error) = Default::default();
    let mut parser = Parser { check, tokens, position, pragmas, unroll, nesting, statements, labels, last_error };
    while !parser.at(TokenKind::End) {
        parser.recovering(Parser::external_declaration);
    }
    parser.check
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn loc(&self) -> Loc {
        self.peek().loc
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.peek().kind == kind
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.skip_if(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        self.skip_if(self.at(kind))
    }

    /// This has to branch: Rust 1.95 miscompiles adding a comparison's result that the caller also branches on.
    fn skip_if(&mut self, is_there: bool) -> bool {
        if is_there {
            self.position += 1;
        }
        is_there
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) {
            return Ok(());
        }
        // What is missing belongs after the last token, which may be lines away from the next.
        let after = self.tokens[self.position.saturating_sub(1)].loc;
        let loc = if kind == TokenKind::Semicolon { after } else { self.loc() };
        let wanted =
            format!("`{}`{}", kind.spelling().unwrap_or_default(), if loc == after { " after this" } else { "" });
        Err(self.expected_at(&wanted, loc))
    }

    fn keyword(&self) -> Option<Keyword> {
        self.keyword_of(self.peek())
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.skip_if(self.keyword() == Some(keyword))
    }

    fn at_name(&self) -> bool {
        self.at(TokenKind::Identifier) && self.keyword().is_none()
    }

    fn name(&mut self) -> Parsed<(Symbol, Loc)> {
        if !self.at_name() {
            // In `int local = 1`, the word that was meant as the name has been taken as a qualifier.
            let last = self.tokens[self.position.saturating_sub(1)];
            let is_reserved =
                |keyword| matches!(keyword, Keyword::Space(_) | Keyword::Access(_) | Keyword::Kernel | Keyword::Pipe);
            return Err(match self.keyword_of(last).is_some_and(is_reserved) {
                true => self.expected_at(&format!("a name after `{}`, which is a keyword", self.text(last)), last.loc),
                false => self.expected("a name"),
            });
        }
        let token = self.advance();
        Ok((token.symbol, token.loc))
    }

    fn text(&self, token: Token) -> &'a str {
        token.text(self.check.symbols)
    }

    fn expected(&mut self, what: &str) -> Reported {
        self.expected_at(what, self.loc())
    }

    fn expected_at(&mut self, what: &str, loc: Loc) -> Reported {
        let found = match self.peek() {
            token if token.kind == TokenKind::End => "the end of the source".into(),
            token if self.keyword().is_some() => format!("the keyword `{}`", self.text(token)),
            token => format!("`{}`", self.text(token)),
        };
        if self.last_error.replace(self.position) != Some(self.position) {
            self.check.error(loc, format!("expected {what}, but found {found}"));
        }
        Reported
    }

    /// Items with commas between them, and then `close`.
    fn separated(&mut self, close: TokenKind, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let mut has_more = !self.at(close);
        while has_more {
            item(self)?;
            has_more = self.eat(TokenKind::Comma) && !(close == TokenKind::RBrace && self.at(close));
        }
        self.expect(close)
    }

    fn parenthesised<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(TokenKind::LParen)?;
        let result = inner(self)?;
        self.expect(TokenKind::RParen).map(|()| result)
    }

    /// Parses something that can hold more of its own kind.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == limits::NESTING {
            let message =
                format!("brackets, statements and operators nest more than {} levels deep here", limits::NESTING);
            self.check.error(self.peek().loc, message);
            self.give_up();
            return Err(Reported);
        }
        self.nesting += 1;
        let result = stack::deeper(|| inner(self));
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.check.scopes.open();
        let result = inner(self);
        self.check.scopes.close();
        result
    }

    fn give_up(&mut self) {
        self.position = self.tokens.len() - 1;
        self.last_error = Some(self.position);
    }

    /// Parses a statement or declaration. After a syntax error, goes on behind it.
    fn recovering(&mut self, item: impl FnOnce(&mut Self) -> Parsed<()>) {
        let start = self.position;
        self.apply_pragmas();
        let result = item(self);
        if self.check.diagnostics.is_full() {
            return self.give_up();
        }
        if result.is_ok() || self.at(TokenKind::End) {
            return;
        }
        let failed = std::mem::replace(&mut self.position, start);
        let mut depth = 0u32;
        loop {
            match self.peek().kind {
                TokenKind::End => return self.give_up(),
                TokenKind::RBrace if depth == 0 && self.position > start => return,
                TokenKind::LBrace => depth += 1,
                TokenKind::RBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
            let ends = matches!(self.advance().kind, TokenKind::Semicolon | TokenKind::RBrace);
            let goes_on =
                self.keyword() == Some(Keyword::Else) || (self.at_name() && self.ahead(1).kind == TokenKind::Semicolon);
            if ends && depth == 0 && self.position > failed && !goes_on && !self.at_end_of_for(start) {
                return;
            }
        }
    }

    /// Whether the last `;` was one of those within the head of the `for` statement that begins at `start`.
    fn at_end_of_for(&self, start: usize) -> bool {
        let read = &self.tokens[start..self.position];
        let count = |kind| read.iter().filter(|token| token.kind == kind).count();
        self.keyword_of(read[0]) == Some(Keyword::For)
            && count(TokenKind::Semicolon) <= 2
            && count(TokenKind::LBrace) == 0
    }

    /// Steps over a bracket and all up to the one that closes it.
    fn skip_balanced(&mut self, open: TokenKind, close: TokenKind) -> Parsed<()> {
        self.expect(open)?;
        let mut depth = 1;
        while depth > 1 || !(self.at(close) || self.at(TokenKind::End)) {
            match self.advance().kind {
                TokenKind::End => break,
                kind => depth += i64::from(kind == open) - i64::from(kind == close),
            }
        }
        self.expect(close)
    }
}
