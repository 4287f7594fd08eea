//! The expression of an `#if`.

use super::Preprocessor;
use super::predefined::Special;
use crate::literal::{self, Number};
use crate::{Loc, Symbol, Symbols, Token, TokenKind, limits};

type Fault = (Loc, String);

impl Preprocessor<'_> {
    /// Whether the expression is true. One with a fault is false.
    pub(super) fn condition(&mut self, directive: Loc, tokens: &[Token]) -> bool {
        self.fence(tokens);
        let mut expanded = Vec::new();
        let mut fault = None;
        while self.pending.len() > 1 {
            let token = self.next_expanded();
            if token.kind == TokenKind::End {
                self.pending.push(token);
                break;
            }
            match self.ask(token) {
                Ok(None) => expanded.push(token),
                Ok(Some(answer)) => {
                    let symbol = self.session.symbols.intern(if answer { "1" } else { "0" });
                    expanded.push(Token::new(TokenKind::Number, symbol, token.loc));
                }
                Err(message) => fault = fault.or(Some((token.loc, message))),
            }
        }
        self.pending.clear();
        self.leave_finished_macros();
        if self.stopped {
            return false;
        }
        expanded.push(Token::new(TokenKind::End, Symbol::default(), tokens.last().map_or(directive, |last| last.loc)));
        let mut parser = Parser { tokens: &expanded, symbols: &self.session.symbols, depth: 0 };
        fault.map_or_else(|| parser.whole(), Err).unwrap_or_else(|(loc, message)| {
            self.error(loc, message);
            false
        })
    }

    /// Answers `defined`, `__has_include` and their kin, taking their operands.
    fn ask(&mut self, operator: Token) -> Result<Option<bool>, String> {
        let special = self.special(operator);
        if !matches!(special, Some(Special::HasInclude(_) | Special::HasBuiltin | Special::Has(_)))
            && self.text(operator) != "defined"
        {
            return Ok(None);
        }
        let mut take = || self.pending.pop_if(|token| token.kind != TokenKind::End);
        let operand: Vec<Token> = match take() {
            Some(open) if open.kind == TokenKind::LParen => {
                let mut inside = Vec::new();
                let mut depth = 1;
                loop {
                    let token = take().ok_or("this operator's `(` has no `)`")?;
                    depth += i32::from(token.kind == TokenKind::LParen) - i32::from(token.kind == TokenKind::RParen);
                    if depth == 0 {
                        break inside;
                    }
                    inside.push(token);
                }
            }
            other => other.into_iter().collect(),
        };
        Ok(Some(match (special, &operand[..]) {
            (Some(Special::HasInclude(search)), _) => self.has_include(&operand, search)?,
            (Some(Special::HasBuiltin), _) => (self.has_builtin)(&self.join(&operand)),
            (Some(Special::Has(names)), _) => names.contains(&self.join(&operand).trim_matches('_')),
            (_, [name]) if name.kind == TokenKind::Identifier => self.is_defined(name.symbol),
            _ => return Err("`defined` must be followed by a macro's name".into()),
        }))
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

fn precedence(kind: TokenKind) -> Option<u8> {
    use TokenKind::*;
    Some(match kind {
        Comma => 0,
        Question => 1,
        PipePipe => 2,
        AmpAmp => 3,
        Pipe => 4,
        Caret => 5,
        Amp => 6,
        EqEq | Ne => 7,
        Lt | Gt | Le | Ge => 8,
        Shl | Shr => 9,
        Plus | Minus => 10,
        Star | Slash | Percent => 11,
        _ => return None,
    })
}

/// Gives nothing for a division by zero.
fn apply(operator: TokenKind, left: Value, right: Value) -> Option<Value> {
    use TokenKind::*;
    let unsigned = left.unsigned || (right.unsigned && !matches!(operator, Shl | Shr));
    let widen = |value: Value| if unsigned { i128::from(value.bits) } else { i128::from(value.bits as i64) };
    let (a, b) = (widen(left), widen(right));
    let exact = match operator {
        Comma => return Some(right),
        PipePipe => return Some((a != 0 || b != 0).into()),
        AmpAmp => return Some((a != 0 && b != 0).into()),
        EqEq => return Some((a == b).into()),
        Ne => return Some((a != b).into()),
        Lt => return Some((a < b).into()),
        Gt => return Some((a > b).into()),
        Le => return Some((a <= b).into()),
        Ge => return Some((a >= b).into()),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Shl => a << right.bits.min(64),
        Shr => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value { bits: exact as u64, unsigned })
}

/// Evaluates as it parses. `live` is false in an operand that is not evaluated.
struct Parser<'a> {
    /// Ends in `End`.
    tokens: &'a [Token],
    symbols: &'a Symbols,
    depth: usize,
}

impl Parser<'_> {
    fn whole(&mut self) -> Result<bool, Fault> {
        let value = self.binary(0, true)?;
        self.expect(TokenKind::End, "an operator")?;
        Ok(value.bits != 0)
    }

    fn unexpected(&self, token: Token, wanted: &str) -> Fault {
        match token.kind {
            TokenKind::End => (token.loc, format!("the condition ends where {wanted} should be")),
            _ => (token.loc, format!("the condition has `{}` where {wanted} should be", token.text(self.symbols))),
        }
    }

    fn take(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != TokenKind::End)..];
        token
    }

    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Result<(), Fault> {
        let token = self.take();
        if token.kind == kind { Ok(()) } else { Err(self.unexpected(token, wanted)) }
    }

    fn binary(&mut self, lowest: u8, live: bool) -> Result<Value, Fault> {
        if self.depth == limits::NESTING {
            let message = format!("the condition is nested deeper than the limit of {}", limits::NESTING);
            return Err((self.tokens[0].loc, message));
        }
        self.depth += 1;
        let mut left = self.unary(live)?;
        while let Some(level) = precedence(self.tokens[0].kind).filter(|&level| level >= lowest) {
            let (operator, truth) = (self.take(), left.bits != 0);
            if operator.kind == TokenKind::Question {
                let then = self.binary(0, live && truth)?;
                self.expect(TokenKind::Colon, "`:`")?;
                let otherwise = self.binary(level, live && !truth)?;
                let bits = if truth { then.bits } else { otherwise.bits };
                left = Value { bits, unsigned: then.unsigned || otherwise.unsigned };
                continue;
            }
            let decided = operator.kind == if truth { TokenKind::PipePipe } else { TokenKind::AmpAmp };
            let right = self.binary(level + 1, live && !decided)?;
            left = match apply(operator.kind, left, right) {
                Some(value) => value,
                None if live => return Err((operator.loc, "the condition divides by zero".into())),
                None => left,
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value, Fault> {
        let token = self.take();
        let text = token.text(self.symbols);
        let fault = |message| (token.loc, message);
        Ok(match token.kind {
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let value = self.binary(u8::MAX, live)?;
                match token.kind {
                    TokenKind::Plus => value,
                    TokenKind::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    TokenKind::Tilde => Value { bits: !value.bits, ..value },
                    _ => (value.bits == 0).into(),
                }
            }
            TokenKind::LParen => {
                let value = self.binary(0, live)?;
                self.expect(TokenKind::RParen, "`)`")?;
                value
            }
            TokenKind::Number => match literal::number(text).map_err(fault)? {
                Number::Integer { value, unsigned, .. } => {
                    Value { bits: value, unsigned: unsigned || value >> 63 != 0 }
                }
                Number::Float { .. } => return Err(fault(format!("`#if` works on integers, and `{text}` is not one"))),
            },
            TokenKind::Char => Value { bits: literal::character(text).map_err(fault)? as u64, unsigned: false },
            TokenKind::Identifier if self.tokens[0].kind == TokenKind::LParen => {
                return Err(fault(format!("`{text}` is not a function-like macro")));
            }
            TokenKind::Identifier => (text == "true").into(),
            _ => return Err(self.unexpected(token, "a value")),
        })
    }
}
