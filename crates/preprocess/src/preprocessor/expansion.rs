//! Macro expansion.
//!
//! A macro's result goes on the stack of pending tokens and is read again. The macro is active until the stack has
//! shrunk back, and its name is painted wherever it is read meanwhile, so that it never expands.

use std::ops::Range;
use std::rc::Rc;

use super::Preprocessor;
use super::definition::{Macro, Meaning, Role};
use super::predefined::Special;
use crate::lexer::Lexer;
use crate::{Loc, Symbol, Token, TokenKind, limits};

/// The arguments of one call, as ranges of one list.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    each: Vec<Argument>,
}

struct Argument {
    raw: Range<usize>,
    expanded: Option<Range<usize>>,
}

/// A macro's result so far.
struct Replacement {
    tokens: Vec<Token>,
    /// Where the `##` is that waits for its right side.
    paste: Option<Loc>,
    /// Whether the latest operand had no tokens.
    left_is_empty: bool,
}

/// A string literal that holds `text`.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
}

impl Preprocessor<'_> {
    #[inline(always)]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            if !self.may_expand(token) || !self.expand(&mut token) {
                return token;
            }
        }
    }

    #[inline(always)]
    fn may_expand(&mut self, token: Token) -> bool {
        token.kind == TokenKind::Identifier && !token.has(Token::PAINTED) && self.is_defined(token.symbol)
    }

    /// Makes `tokens` the next ones read, with an `End` after them.
    pub(super) fn fence(&mut self, tokens: &[Token]) {
        let loc = tokens.last().map_or(Loc::NONE, |last| last.loc);
        self.pending.push(Token::new(TokenKind::End, Symbol::default(), loc));
        self.pending.extend(tokens.iter().rev());
    }

    /// Expands `tokens` on their own.
    pub(super) fn expand_all(&mut self, tokens: &[Token]) -> Vec<Token> {
        let mut expanded = Vec::new();
        self.fence(tokens);
        self.expand_to_fence(&mut expanded);
        expanded
    }

    fn expand_to_fence(&mut self, expanded: &mut Vec<Token>) {
        loop {
            let token = self.next_expanded();
            if token.kind == TokenKind::End {
                return;
            }
            expanded.push(token);
        }
    }

    /// Either takes the name and leaves its expansion pending, or returns false with the token to pass on.
    fn expand(&mut self, name: &mut Token) -> bool {
        let called = match self.meaning(name.symbol).clone() {
            Meaning::Macro(called) => called,
            Meaning::Special(special) => {
                self.expand_special(special, name);
                return false;
            }
            Meaning::Unseen | Meaning::Nothing => return false,
        };
        if called.active.get() {
            name.flags |= Token::PAINTED;
            return false;
        }
        if self.active.is_empty() && self.spent.nesting == 0 {
            self.spent.tokens_before_use = self.spent.tokens;
        }
        let mut arguments = Arguments::default();
        if let Some(count) = called.parameters {
            if !self.parenthesis_is_next() {
                return false;
            }
            arguments.tokens = self.spare_lists.pop().unwrap_or_default();
            if !self.collect_arguments(*name, &mut arguments)
                || !self.check_count(*name, &called, count, &mut arguments)
            {
                return true;
            }
        }
        let mut tokens = self.substitute(*name, &called, &mut arguments);
        if let Some(first) = tokens.first_mut() {
            first.take_spacing(*name);
        }
        if !self.stopped {
            called.active.set(true);
            self.active.push((self.pending.len(), called));
            self.pending.extend(tokens.iter().rev());
        }
        self.recycle(tokens);
        self.recycle(arguments.tokens);
        true
    }

    fn recycle(&mut self, mut list: Vec<Token>) {
        if list.capacity() > 0 {
            list.clear();
            self.spare_lists.push(list);
        }
    }

    fn expand_special(&mut self, special: Special, name: &mut Token) {
        let sources = &self.session.sources;
        let (kind, text) = match special {
            Special::Line => (TokenKind::Number, sources.place(name.loc).line.to_string()),
            Special::File => (TokenKind::String, quote(&sources.file_names()[sources.place(name.loc).file as usize])),
            Special::IncludeLevel => (TokenKind::Number, self.outer_files.len().to_string()),
            Special::Counter => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            Special::Pragma | Special::HasInclude(_) | Special::HasBuiltin | Special::Has(_) => return,
        };
        self.spend_bytes(text.len(), name.loc);
        name.kind = kind;
        name.symbol = self.session.symbols.intern(&text);
    }

    fn parenthesis_is_next(&self) -> bool {
        match self.pending.last() {
            Some(token) => token.kind == TokenKind::LParen,
            None => matches!(self.file.lexer.peek(&self.file.text.bytes), Some((b'(', _))),
        }
    }

    fn collect_arguments(&mut self, name: Token, arguments: &mut Arguments) -> bool {
        let (mut depth, mut start, mut in_pragma) = (0usize, 0, false);
        loop {
            let mut token = self.next_raw();
            match token.kind {
                // A pragma stays whole, whatever its own brackets and commas.
                TokenKind::Pragma | TokenKind::PragmaEnd => in_pragma = token.kind == TokenKind::Pragma,
                TokenKind::LParen | TokenKind::Comma | TokenKind::RParen if in_pragma => {}
                TokenKind::LParen => {
                    depth += 1;
                    if depth == 1 {
                        continue;
                    }
                }
                TokenKind::Comma | TokenKind::RParen if depth == 1 => {
                    arguments.each.push(Argument { raw: start..arguments.tokens.len(), expanded: None });
                    if token.kind == TokenKind::RParen {
                        return self.spend_tokens(arguments.tokens.len() + 1, name);
                    }
                    start = arguments.tokens.len() + 1;
                }
                TokenKind::RParen => depth -= 1,
                TokenKind::End => {
                    if !self.session.diagnostics.has_errors() || !self.stopped {
                        self.error(name.loc, format!("the call of the macro `{}` has no `)`", self.text(name)));
                    }
                    self.stopped = true;
                    self.pending.clear();
                    return false;
                }
                TokenKind::Identifier => {
                    if matches!(self.meaning(token.symbol), Meaning::Macro(named) if named.active.get()) {
                        token.flags |= Token::PAINTED;
                    }
                }
                _ => {}
            }
            arguments.tokens.push(token);
            if arguments.tokens.len() > limits::TOKENS_PER_USE {
                return self.spend_tokens(arguments.tokens.len(), name);
            }
        }
    }

    /// Leaves one argument for each parameter.
    fn check_count(&mut self, name: Token, called: &Macro, wanted: usize, arguments: &mut Arguments) -> bool {
        let (given, end) = (arguments.each.len(), arguments.tokens.len());
        if called.variadic && given + 1 >= wanted {
            let start = arguments.each.get(wanted - 1).map_or(end, |first| first.raw.start);
            arguments.each.truncate(wanted - 1);
            arguments.each.push(Argument { raw: start..end, expanded: None });
        } else if given != wanted && (wanted, end) != (0, 0) {
            let (least, wanted) = if called.variadic { ("at least ", wanted - 1) } else { ("", wanted) };
            let plural = if wanted == 1 { "" } else { "s" };
            let text = self.text(name);
            let message = format!("the macro `{text}` takes {least}{wanted} argument{plural}, but was given {given}");
            self.error(name.loc, message).label(called.name_loc, "defined here");
            return false;
        }
        true
    }

    fn expanded_argument(&mut self, name: Token, arguments: &mut Arguments, index: usize) -> Range<usize> {
        let Arguments { tokens, each } = arguments;
        let Argument { raw, expanded } = &mut each[index];
        let expand = || {
            if !tokens[raw.clone()].iter().any(|&token| self.may_expand(token)) || self.stopped {
                return raw.clone();
            }
            if self.spent.nesting == limits::NESTING {
                self.stop(name.loc, format!("macro calls are nested deeper than the limit of {}", limits::NESTING));
                return raw.clone();
            }
            let start = tokens.len();
            self.spent.nesting += 1;
            self.fence(&tokens[raw.clone()]);
            self.expand_to_fence(tokens);
            self.spent.nesting -= 1;
            start..tokens.len()
        };
        expanded.get_or_insert_with(expand).clone()
    }

    fn substitute(&mut self, name: Token, called: &Rc<Macro>, arguments: &mut Arguments) -> Vec<Token> {
        let tokens = self.spare_lists.pop().unwrap_or_default();
        let mut result = Replacement { tokens, paste: None, left_is_empty: true };
        let (Some(first), Some(last)) = (called.body.first(), called.body.last()) else { return result.tokens };
        let (body_start, site) = (first.token.loc, self.session.sources.site(name.loc));
        let start = match body_start {
            Loc::NONE => None,
            _ => self.session.sources.add_expansion(body_start, last.token.loc.0 - body_start.0 + 1, site),
        };
        let last_argument = arguments.each.len().wrapping_sub(1);
        let mut at = 0;
        self.spend_tokens(called.body.len(), name);
        while let Some(part) = called.body.get(at).filter(|_| !self.stopped) {
            at += 1;
            let loc = start.map_or(site, |start| Loc(start.0 + (part.token.loc.0 - body_start.0)));
            let token = Token { loc, ..part.token };
            match part.role {
                Role::Plain if result.paste.is_none() => {
                    result.tokens.push(token);
                    result.left_is_empty = false;
                }
                Role::Plain => self.append(&mut result, &[token], token),
                Role::Paste => result.paste = Some(loc),
                Role::Quoted(index) => {
                    let string = self.stringify(&arguments.tokens[arguments.each[index as usize].raw.clone()], loc);
                    self.append(&mut result, &[string], token);
                }
                Role::Optional(length) => {
                    if length == 0 || self.expanded_argument(name, arguments, last_argument).is_empty() {
                        at += length as usize;
                        self.append(&mut result, &[], token);
                    }
                }
                Role::Argument(index) => {
                    let index = index as usize;
                    let pasted =
                        result.paste.is_some() || called.body.get(at).is_some_and(|next| next.role == Role::Paste);
                    let range = match pasted {
                        true => arguments.each[index].raw.clone(),
                        false => self.expanded_argument(name, arguments, index),
                    };
                    // In GNU C, `, ## __VA_ARGS__` pastes nothing, and drops the comma when there are no arguments.
                    if called.variadic
                        && index == last_argument
                        && result.paste.is_some()
                        && called.body[at - 3].token.kind == TokenKind::Comma
                    {
                        result.paste = None;
                        result.tokens.pop_if(|_| range.is_empty());
                    }
                    if self.spend_tokens(range.len(), name) {
                        self.append(&mut result, &arguments.tokens[range], token);
                    }
                }
            }
        }
        result.tokens
    }

    /// Adds an operand that stands in the body where `written` does.
    fn append(&mut self, result: &mut Replacement, operand: &[Token], written: Token) {
        let paste = result.paste.take();
        let Some((&first, rest)) = operand.split_first() else {
            result.left_is_empty |= paste.is_none();
            return;
        };
        let pasted = match (paste, result.tokens.last()) {
            (Some(loc), Some(&left)) if !result.left_is_empty => self.paste(left, first, loc),
            _ => None,
        };
        match pasted {
            Some(pasted) => *result.tokens.last_mut().expect("it was pasted to") = pasted,
            None => result.tokens.push_mut(first).take_spacing(written),
        }
        result.tokens.extend_from_slice(rest);
        result.left_is_empty = false;
    }

    fn paste(&mut self, left: Token, right: Token, loc: Loc) -> Option<Token> {
        let text = [self.text(left), self.text(right), "\n"].concat();
        self.spend_bytes(text.len(), loc);
        let mut lexer = Lexer::new(Loc::NONE);
        let mut token = lexer.next::<false>(text.as_bytes(), &mut self.session.symbols);
        if matches!(token.kind, TokenKind::End | TokenKind::Other) || lexer.loc().0 as usize != text.len() - 1 {
            let message =
                format!("`##` joins `{}` and `{}`, which do not make one token", self.text(left), self.text(right));
            self.error(loc, message);
            return None;
        }
        token.take_spacing(left);
        Some(Token { loc, ..token })
    }

    fn stringify(&mut self, tokens: &[Token], loc: Loc) -> Token {
        let mut text = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            if !self.spend_bytes(self.text(token).len() + 1, loc) {
                break;
            }
            if index > 0 && token.has(Token::AFTER_SPACE) {
                text.push(' ');
            }
            match self.text(token) {
                // A backslash outside a literal starts an escape, but must not take the closing quote.
                "\\" if tokens.get(index + 1).is_some_and(|next| next.kind == TokenKind::Identifier) => text.push('\\'),
                spelling => text.push_str(&escape(spelling)),
            }
        }
        text.push('"');
        Token::new(TokenKind::String, self.session.symbols.intern(&text), loc)
    }

    /// Whether to go on.
    #[inline]
    fn spend_tokens(&mut self, count: usize, name: Token) -> bool {
        self.spent.tokens += count;
        if self.spent.tokens - self.spent.tokens_before_use > limits::TOKENS_PER_USE {
            let message =
                format!("expanding this macro takes more than the limit of {} tokens", limits::TOKENS_PER_USE);
            self.stop(self.session.sources.site(name.loc), message);
        } else if self.spent.tokens > limits::EXPANDED_TOKENS {
            self.stop(
                name.loc,
                format!("expanding macros takes more than the limit of {} tokens", limits::EXPANDED_TOKENS),
            );
        }
        !self.stopped
    }

    /// Whether to go on.
    pub(super) fn spend_bytes(&mut self, count: usize, loc: Loc) -> bool {
        self.spent.made_bytes += count;
        if self.spent.made_bytes > limits::MADE_BYTES {
            self.stop(loc, format!("macros make more than the limit of {} MiB of text", limits::MADE_BYTES >> 20));
        }
        !self.stopped
    }
}
