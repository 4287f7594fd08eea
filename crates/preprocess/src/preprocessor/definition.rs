//! What names mean to the preprocessor, and `#define`.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::predefined::{self, Special};
use crate::lexer::Lexer;
use crate::{Loc, Symbol, Token, TokenKind};

#[derive(Clone)]
pub(super) enum Meaning {
    /// Not yet looked for among the predefined macros. They are defined at first sight, so unused ones cost nothing.
    Unseen,
    Nothing,
    Macro(Rc<Macro>),
    Special(Special),
}

pub(super) struct Macro {
    /// No place, for a predefined macro.
    pub name_loc: Loc,
    /// Present in a function-like macro.
    pub parameters: Option<usize>,
    /// The last parameter takes all remaining arguments.
    pub variadic: bool,
    pub body: Vec<Part>,
    /// Set while its expansion is rescanned.
    pub active: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub token: Token,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Argument(u32),
    /// `#parameter`
    Quoted(u32),
    /// `##`
    Paste,
    /// `__VA_OPT__`, which governs this many parts after it.
    Optional(u32),
}

impl Macro {
    fn same_as(&self, other: &Self) -> bool {
        let key = |part: &Part| (part.role, part.token.kind, (part.role == Role::Plain).then_some(part.token.symbol));
        (self.parameters, self.variadic) == (other.parameters, other.variadic)
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

type Fault = (Loc, &'static str);

#[derive(Default)]
struct Parameters {
    indexes: FxHashMap<Symbol, u32>,
    variadic: bool,
}

impl Preprocessor<'_> {
    #[inline(always)]
    pub(super) fn meaning(&mut self, name: Symbol) -> &Meaning {
        if matches!(self.meanings.get(name.index()), None | Some(Meaning::Unseen)) {
            self.first_sight(name);
        }
        &self.meanings[name.index()]
    }

    pub(super) fn set_meaning(&mut self, name: Symbol, meaning: Meaning) {
        if name.index() >= self.meanings.len() {
            self.meanings.resize(name.index() + 64, Meaning::Unseen);
        }
        self.meanings[name.index()] = meaning;
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(self.meaning(name), Meaning::Nothing)
    }

    #[inline(always)]
    pub(super) fn special(&self, token: Token) -> Option<Special> {
        match self.meanings.get(token.symbol.index()) {
            Some(Meaning::Special(special)) if token.kind == TokenKind::Identifier => Some(*special),
            _ => None,
        }
    }

    fn first_sight(&mut self, name: Symbol) {
        let text = self.session.symbols.text(name);
        let meaning = if !self.expands {
            Meaning::Nothing
        } else if let Some(special) = Special::named(text) {
            Meaning::Special(special)
        } else if let Some((parameters, body)) = predefined::definition(text, self.options) {
            let tokens = Lexer::tokens(&format!("{parameters} {body}"), Loc::NONE, &mut self.session.symbols);
            Meaning::Macro(Rc::new(self.parse_macro(Loc::NONE, &tokens).expect("predefined macros are well formed")))
        } else {
            Meaning::Nothing
        };
        self.set_meaning(name, meaning);
    }

    /// Obeys a `#define` of `name`, which `tokens` follow.
    pub(super) fn define(&mut self, name: Token, tokens: &[Token]) {
        let new = match self.parse_macro(name.loc, tokens) {
            Ok(new) => new,
            Err((loc, message)) => {
                self.error(loc, message);
                return;
            }
        };
        if let Some(Meaning::Macro(old)) = self.meanings.get(name.symbol.index())
            && old.name_loc != Loc::NONE
            && !old.same_as(&new)
        {
            let message = format!("the macro `{}` is defined again, differently", self.text(name));
            self.session.diagnostics.warning(name.loc, message).label(old.name_loc, "the earlier definition");
        }
        self.set_meaning(name.symbol, Meaning::Macro(Rc::new(new)));
    }

    fn parse_macro(&mut self, name_loc: Loc, mut tokens: &[Token]) -> Result<Macro, Fault> {
        let parameters = match tokens {
            [open, ..] if open.kind == TokenKind::LParen && !open.has(Token::AFTER_SPACE) => {
                Some(self.parse_parameters(&mut tokens)?)
            }
            _ => None,
        };
        Ok(Macro {
            name_loc,
            body: self.parse_body(tokens, parameters.as_ref())?,
            variadic: parameters.as_ref().is_some_and(|parameters| parameters.variadic),
            parameters: parameters.map(|parameters| parameters.indexes.len()),
            active: Cell::new(false),
        })
    }

    fn parse_parameters(&mut self, tokens: &mut &[Token]) -> Result<Parameters, Fault> {
        let open = tokens[0].loc;
        let close = tokens.iter().position(|token| token.kind == TokenKind::RParen);
        let close = close.ok_or((open, "this list of macro parameters has no `)`"))?;
        let list = &tokens[1..close];
        *tokens = &tokens[close + 1..];
        let mut parameters = Parameters::default();
        for words in list.split(|token| token.kind == TokenKind::Comma).filter(|_| !list.is_empty()) {
            let loc = words.first().map_or(open, |first| first.loc);
            if parameters.variadic {
                return Err((loc, "no macro parameter may follow `...`"));
            }
            let dots = words.last().is_some_and(|last| last.kind == TokenKind::Ellipsis);
            let name = match words[..words.len() - usize::from(dots)] {
                [] if dots => self.session.symbols.intern("__VA_ARGS__"),
                [name] if name.kind == TokenKind::Identifier => name.symbol,
                _ => return Err((loc, "macro parameters are names with commas between them")),
            };
            parameters.variadic = dots;
            if parameters.indexes.insert(name, parameters.indexes.len() as u32).is_some() {
                return Err((loc, "two parameters of this macro have the same name"));
            }
        }
        Ok(parameters)
    }

    fn parse_body(&self, tokens: &[Token], parameters: Option<&Parameters>) -> Result<Vec<Part>, Fault> {
        let index = |token: Token| match token.kind {
            TokenKind::Identifier => parameters?.indexes.get(&token.symbol).copied(),
            _ => None,
        };
        let variadic = parameters.is_some_and(|parameters| parameters.variadic);
        let mut body: Vec<Part> = Vec::with_capacity(tokens.len());
        // The part that is an open `__VA_OPT__`, and the parentheses open within it.
        let mut optional: Option<(usize, u32)> = None;
        let mut tokens = tokens.iter().copied();
        while let Some(token) = tokens.next() {
            let role = match (token.kind, &mut optional) {
                (TokenKind::HashHash, _) => Role::Paste,
                (TokenKind::Hash, _) if parameters.is_some() => {
                    let fault = (token.loc, "`#` must be followed by one of the macro's parameters");
                    Role::Quoted(tokens.next().and_then(index).ok_or(fault)?)
                }
                (TokenKind::Identifier, None) if variadic && self.text(token) == "__VA_OPT__" => {
                    let open = tokens.next().filter(|open| open.kind == TokenKind::LParen);
                    open.ok_or((token.loc, "`__VA_OPT__` must be followed by `(`"))?;
                    optional = Some((body.len(), 0));
                    Role::Optional(0)
                }
                (TokenKind::RParen, Some((start, 0))) => {
                    body[*start].role = Role::Optional((body.len() - *start - 1) as u32);
                    optional = None;
                    continue;
                }
                (TokenKind::LParen | TokenKind::RParen, Some((_, depth))) => {
                    *depth = if token.kind == TokenKind::LParen { *depth + 1 } else { *depth - 1 };
                    Role::Plain
                }
                _ => index(token).map_or(Role::Plain, Role::Argument),
            };
            body.push(Part { token, role });
        }
        if let Some((start, _)) = optional {
            return Err((body[start].token.loc, "this `__VA_OPT__` has no `)`"));
        }
        match body.first().into_iter().chain(body.last()).find(|part| part.role == Role::Paste) {
            Some(part) => Err((part.token.loc, "`##` needs a token on each side")),
            None => Ok(body),
        }
    }
}
