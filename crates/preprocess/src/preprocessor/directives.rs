//! Lines that start with `#`.

use super::Preprocessor;
use super::definition::Meaning;
use super::headers::Search;
use crate::{Loc, Symbol, Token, TokenKind, literal};

/// An `#if` whose `#endif` is yet to come.
pub(super) struct Conditional {
    pub loc: Loc,
    /// Whether one of its groups has been taken.
    taken: bool,
    after_else: bool,
    /// The macro that it tests, while it could be an include guard.
    guard: Option<Symbol>,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Expression,
    Defined,
    Undefined,
}

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    If(Test),
    /// `#else` has no test.
    Else(Option<Test>),
    Endif,
    Define,
    Undef,
    Include(Search),
    Line,
    /// `# 12 "file"`, as preprocessors write.
    Marker,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

impl Preprocessor<'_> {
    fn next_in_line(&mut self) -> Token {
        self.file.lexer.next::<false>(&self.file.text.bytes, &mut self.session.symbols)
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.next_in_line()).take_while(|token| token.kind != TokenKind::End).collect()
    }

    fn skip_line(&mut self) -> &[u8] {
        self.file.lexer.skip_line(&self.file.text.bytes)
    }

    fn directive_name(&mut self) -> (Directive, Token) {
        let name = self.next_in_line();
        let directive = match self.text(name) {
            "if" => Directive::If(Test::Expression),
            "ifdef" => Directive::If(Test::Defined),
            "ifndef" => Directive::If(Test::Undefined),
            "elif" => Directive::Else(Some(Test::Expression)),
            "elifdef" => Directive::Else(Some(Test::Defined)),
            "elifndef" => Directive::Else(Some(Test::Undefined)),
            "else" => Directive::Else(None),
            "endif" => Directive::Endif,
            "define" => Directive::Define,
            "undef" => Directive::Undef,
            "include" => Directive::Include(Search::All),
            "include_next" => Directive::Include(Search::Next),
            "line" => Directive::Line,
            "error" => Directive::Error,
            "warning" => Directive::Warning,
            "pragma" => Directive::Pragma,
            "" | "ident" | "sccs" => Directive::Ignored,
            _ if name.kind == TokenKind::Number => Directive::Marker,
            _ => Directive::Unknown,
        };
        (directive, name)
    }

    /// Obeys the directive whose `#` was just read.
    pub(super) fn directive(&mut self, hash: Loc) {
        let (directive, name) = self.directive_name();
        match directive {
            Directive::If(test) => {
                let tokens = self.rest_of_line();
                let guard = self.guard(test, &tokens).filter(|_| self.file.first_token == Some(hash));
                let taken = self.test(test, name, &tokens);
                self.conditionals.push(Conditional { loc: name.loc, taken, after_else: false, guard });
                if !taken {
                    self.skip_groups();
                }
            }
            Directive::Else(_) | Directive::Endif if self.conditionals.len() == self.file.outer_conditionals => {
                self.error(name.loc, format!("this `#{}` has no `#if` before it", self.text(name)));
                self.skip_line();
            }
            Directive::Else(test) => {
                self.next_group(test, name);
                self.skip_groups();
            }
            Directive::Endif => self.end_conditional(),
            Directive::Define | Directive::Undef => {
                let tokens = self.rest_of_line();
                match self.macro_name(name, &tokens) {
                    Some(defined) if directive == Directive::Define => self.define(defined, &tokens[1..]),
                    Some(undefined) => self.set_meaning(undefined.symbol, Meaning::Nothing),
                    None => {}
                }
            }
            Directive::Include(search) => {
                let tokens = self.rest_of_line();
                self.include(name.loc, &tokens, search);
            }
            Directive::Line => {
                let tokens = self.rest_of_line();
                let tokens = self.expand_all(&tokens);
                self.renumber(name.loc, &tokens);
            }
            Directive::Marker => {
                let tokens = [vec![name], self.rest_of_line()].concat();
                self.renumber(name.loc, &tokens);
            }
            Directive::Error | Directive::Warning => {
                let words = String::from_utf8_lossy(self.skip_line()).trim().to_owned();
                match directive {
                    Directive::Error => self.error(name.loc, format!("#error {words}")),
                    _ => self.session.diagnostics.warning(name.loc, format!("#warning {words}")),
                };
            }
            Directive::Pragma => {
                let tokens = self.rest_of_line();
                self.pragma(hash, tokens);
            }
            Directive::Ignored => _ = self.skip_line(),
            Directive::Unknown => {
                self.error(name.loc, format!("`#{}` is not a preprocessing directive", self.text(name)));
                self.skip_line();
            }
        }
    }

    fn macro_name(&mut self, directive: Token, tokens: &[Token]) -> Option<Token> {
        let name = tokens.first().filter(|name| name.kind == TokenKind::Identifier && self.text(**name) != "defined");
        if name.is_none() {
            let message = format!("`#{}` must be followed by a macro's name", self.text(directive));
            self.error(tokens.first().unwrap_or(&directive).loc, message);
        }
        name.copied()
    }

    fn test(&mut self, test: Test, directive: Token, tokens: &[Token]) -> bool {
        match test {
            Test::Expression => self.condition(directive.loc, tokens),
            _ => self
                .macro_name(directive, tokens)
                .is_some_and(|name| self.is_defined(name.symbol) == (test == Test::Defined)),
        }
    }

    /// The macro whose absence is all that the test asks.
    fn guard(&self, test: Test, tokens: &[Token]) -> Option<Symbol> {
        let is = |token: &Token, text| self.text(*token) == text;
        let name = match (test, tokens) {
            (Test::Undefined, [name]) => name,
            (Test::Expression, [not, defined, operand @ ..]) if is(not, "!") && is(defined, "defined") => match operand
            {
                [name] => name,
                [open, name, close] if is(open, "(") && is(close, ")") => name,
                _ => return None,
            },
            _ => return None,
        };
        (name.kind == TokenKind::Identifier).then_some(name.symbol)
    }

    /// Reads an `#else` or `#elif` of the innermost conditional, and says whether its group is the one to take.
    fn next_group(&mut self, test: Option<Test>, directive: Token) -> bool {
        let tokens = self.rest_of_line();
        let index = self.conditionals.len() - 1;
        let Conditional { taken, after_else, .. } = self.conditionals[index];
        if after_else {
            self.error(directive.loc, format!("this `#{}` comes after the `#else`", self.text(directive)));
        }
        let take = !taken && test.is_none_or(|test| self.test(test, directive, &tokens));
        let open = &mut self.conditionals[index];
        (open.taken, open.after_else, open.guard) = (taken || take, test.is_none(), None);
        take
    }

    fn end_conditional(&mut self) {
        self.skip_line();
        if let Some(Conditional { guard: Some(guard), .. }) = self.conditionals.pop()
            && self.file.lexer.peek(&self.file.text.bytes).is_none()
            && let Some(header) = self.headers.get_mut(&self.file.path)
        {
            header.guard = Some(guard);
        }
    }

    /// Passes over text up to the group to take, or to the end of the innermost conditional.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        while !self.stopped && self.file.lexer.skip_to_directive(&self.file.text.bytes) {
            match self.directive_name() {
                (Directive::If(_), _) => depth += 1,
                (Directive::Endif, _) if depth > 0 => depth -= 1,
                (Directive::Endif, _) => return self.end_conditional(),
                (Directive::Else(test), name) if depth == 0 && self.next_group(test, name) => return,
                _ => {}
            }
        }
    }

    fn renumber(&mut self, loc: Loc, tokens: &[Token]) {
        let Some(number) = tokens.first().and_then(|&number| self.text(number).parse().ok()) else {
            self.error(loc, "`#line` must be followed by a line number");
            return;
        };
        let mut name = None;
        if let Some(&token) = tokens.get(1) {
            let mut bytes = Vec::new();
            if token.kind != TokenKind::String || literal::string(self.text(token), &mut bytes).is_err() {
                self.error(token.loc, "the file's name in `#line` must be a string");
                return;
            }
            self.spend_bytes(bytes.len(), loc);
            name = Some(String::from_utf8_lossy(&bytes).replace('\0', " "));
        }
        self.session.sources.renumber(self.file.lexer.loc(), number, name.as_deref());
    }
}
