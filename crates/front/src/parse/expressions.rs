//! Expressions.

use smallvec::SmallVec;
use weft_preprocess::{Loc, TokenKind as T, literal};

use super::{Keyword, Parsed, Parser};
use crate::check::Operator;
use crate::stack;
use crate::tree::{Ex, Kind, Stmt};
use crate::types::Type;

/// How tightly a binary operator binds.
fn precedence(kind: T) -> Option<u8> {
    Some(match kind {
        T::Star | T::Slash | T::Percent => 10,
        T::Plus | T::Minus => 9,
        T::Shl | T::Shr => 8,
        T::Lt | T::Gt | T::Le | T::Ge => 7,
        T::EqEq | T::Ne => 6,
        T::Amp => 5,
        T::Caret => 4,
        T::Pipe => 3,
        T::AmpAmp => 2,
        T::PipePipe => 1,
        _ => return None,
    })
}

/// The operator within a compound assignment, an increment or a decrement.
fn updating(kind: T) -> Option<Operator> {
    Some(match kind {
        T::PlusEq | T::PlusPlus => T::Plus,
        T::MinusEq | T::MinusMinus => T::Minus,
        T::StarEq => T::Star,
        T::SlashEq => T::Slash,
        T::PercentEq => T::Percent,
        T::AmpEq => T::Amp,
        T::PipeEq => T::Pipe,
        T::CaretEq => T::Caret,
        T::ShlEq => T::Shl,
        T::ShrEq => T::Shr,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Parsed<Ex<'a>> {
        let mut e = self.assignment()?;
        while self.at(T::Comma) {
            let (comma, next) = (self.advance(), self.assignment()?);
            e = self.check.binary(T::Comma, e, next, comma.loc);
        }
        Ok(e)
    }

    pub(super) fn assignment(&mut self) -> Parsed<Ex<'a>> {
        let (target, token) = (self.conditional()?, self.peek());
        let operator = updating(token.kind);
        if token.kind != T::Eq && operator.is_none() {
            return Ok(target);
        }
        self.advance();
        let value = stack::deeper(|| self.assignment())?;
        Ok(match operator {
            Some(operator) => self.check.update(operator, target, value, false, token.loc),
            None => self.check.assign(target, value, token.loc),
        })
    }

    pub(super) fn conditional(&mut self) -> Parsed<Ex<'a>> {
        let (test, loc) = (self.binary(1)?, self.loc());
        if !self.eat(T::Question) {
            return Ok(test);
        }
        let then = (!self.at(T::Colon)).then(|| self.nested(Self::expression)).transpose()?;
        self.expect(T::Colon)?;
        let otherwise = stack::deeper(|| self.conditional())?;
        Ok(match then {
            Some(then) => self.check.conditional(test, then, otherwise, loc),
            None => {
                let test = self.check.value(test);
                self.check.with_temporary(test, |check, test| check.conditional(test, test, otherwise, loc))
            }
        })
    }

    /// An integer constant expression. Nothing if it is not one, which is reported as `what`.
    pub(super) fn constant(&mut self, what: &str) -> Parsed<Option<i128>> {
        let e = self.conditional()?;
        Ok(self.check.integer(e, what))
    }

    /// One constant, or `low ... high`.
    pub(super) fn constant_range(&mut self, what: &str) -> Parsed<Option<(i128, i128)>> {
        let low = self.constant(what)?;
        Ok(low.zip(if self.eat(T::Ellipsis) { self.constant(what)? } else { low }))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Ex<'a>> {
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.peek().kind).filter(|&level| level >= loosest) {
            let (operator, right) = (self.advance(), self.binary(level + 1)?);
            left = self.check.binary(operator.kind, left, right, operator.loc);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Ex<'a>> {
        let token = self.peek();
        match token.kind {
            T::Plus | T::Minus | T::Tilde | T::Bang | T::Star | T::Amp | T::PlusPlus | T::MinusMinus => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                Ok(match (token.kind, updating(token.kind)) {
                    (_, Some(operator)) => self.check.step(operator, operand, false, token.loc),
                    (T::Star, _) => self.check.deref(operand, token.loc),
                    (T::Amp, _) => self.check.address_of(operand, token.loc),
                    (operator, _) => self.check.unary(operator, operand, token.loc),
                })
            }
            T::LParen if self.starts_type(self.ahead(1)) => self.nested(Self::cast),
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    /// A cast, a vector literal or a compound literal.
    fn cast(&mut self) -> Parsed<Ex<'a>> {
        let (loc, ty) = (self.loc(), self.parenthesised(Self::type_name)?);
        let is_list = self.at(T::LParen) && self.ahead(1).kind != T::LBrace && !self.starts_type(self.ahead(1));
        let literal = if self.at(T::LBrace) {
            let initialiser = self.initialiser()?;
            self.check.compound_literal(ty, &initialiser, loc)
        } else if ty.ty.is_vector() && is_list {
            match self.arguments()?[..] {
                [only] => self.check.cast(only, ty.ty, loc),
                ref parts => self.check.compose(ty.ty, parts, loc),
            }
        } else {
            let operand = self.unary()?;
            return Ok(self.check.cast(operand, ty.ty, loc));
        };
        self.postfix(literal)
    }

    fn arguments(&mut self) -> Parsed<SmallVec<[Ex<'a>; 4]>> {
        let mut args = SmallVec::new();
        self.expect(T::LParen)?;
        self.nested(|parser| parser.separated(T::RParen, |parser| parser.assignment().map(|arg| args.push(arg))))?;
        Ok(args)
    }

    fn postfix(&mut self, mut e: Ex<'a>) -> Parsed<Ex<'a>> {
        loop {
            let token = self.peek();
            e = match token.kind {
                T::LParen => {
                    let args = self.arguments()?;
                    self.check.call(e, &args)
                }
                T::LBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(T::RBracket)?;
                    self.check.subscript(e, index, token.loc)
                }
                T::Dot | T::Arrow => {
                    self.advance();
                    let (name, loc) = self.name()?;
                    let name = self.check.text(name);
                    if token.kind == T::Dot { self.check.member(e, name, loc) } else { self.check.arrow(e, name, loc) }
                }
                T::PlusPlus | T::MinusMinus if let Some(operator) = updating(token.kind) => {
                    self.advance();
                    self.check.step(operator, e, true, token.loc)
                }
                _ => return Ok(e),
            };
        }
    }

    fn primary(&mut self) -> Parsed<Ex<'a>> {
        let token = self.peek();
        let e = match token.kind {
            T::Identifier if let Some(keyword) = self.keyword() => {
                return self.nested(|parser| parser.keyword_expression(keyword));
            }
            T::Identifier => self.check.name(token.symbol, token.loc),
            T::Number => self.check.number(self.text(token), token.loc),
            T::Char => self.check.character(self.text(token), token.loc),
            T::String => return self.string(),
            T::Caret => return self.nested(Self::block_literal),
            T::LParen if self.ahead(1).kind == T::LBrace && self.check.is_in_function() => {
                return self.parenthesised(|parser| parser.nested(Self::statement_expression));
            }
            T::LParen => return self.parenthesised(|parser| parser.nested(Self::expression)),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(e)
    }

    /// Adjacent strings, joined.
    pub(super) fn string(&mut self) -> Parsed<Ex<'a>> {
        if !self.at(T::String) {
            return Err(self.expected("a string"));
        }
        let (loc, mut bytes) = (self.loc(), Vec::new());
        while self.at(T::String) {
            let token = self.advance();
            if let Err(message) = literal::string(self.text(token), &mut bytes) {
                self.check.error(token.loc, message);
            }
        }
        Ok(self.check.string(&bytes, loc))
    }

    fn statement_expression(&mut self) -> Parsed<Ex<'a>> {
        let (loc, outer) = (self.loc(), self.check.begin_expression());
        let statements = self.collecting(|parser| parser.scoped(Self::braces));
        self.check.end_expression(outer);
        let statements = statements?;
        let ends_plainly = self.tokens[self.position - 2].kind == T::Semicolon;
        Ok(match statements {
            [rest @ .., Stmt::Expr(last)] if ends_plainly => {
                self.check.node(Kind::Statements(rest, Some(last)), last.ty, loc)
            }
            _ => self.check.node(Kind::Statements(statements, None), Type::Void, loc),
        })
    }

    fn block_literal(&mut self) -> Parsed<Ex<'a>> {
        let loc = self.advance().loc;
        self.check.check_blocks(loc);
        self.skip_attributes()?;
        let (returns, params) = match self.peek().kind {
            T::LBrace => (None, &[][..]),
            T::LParen => (None, self.parameters()?),
            _ => match self.type_name()?.ty {
                Type::Function(signature) => (Some(signature.returns), signature.params),
                returns => (Some(returns), &[][..]),
            },
        };
        self.check.begin_body("this block", false, returns, params);
        let body = self.collecting(Self::braces);
        let block = self.check.end_block(params, body.as_deref().unwrap_or_default(), loc);
        body.map(|_| block)
    }

    fn keyword_expression(&mut self, keyword: Keyword) -> Parsed<Ex<'a>> {
        use Keyword as K;
        if !keyword.starts_expression() {
            return Err(self.expected("an expression"));
        }
        let loc = self.advance().loc;
        match keyword {
            K::Extension => self.unary(),
            K::Generic => self.parenthesised(|parser| parser.generic_selection(loc)),
            K::OffsetOf => self.parenthesised(|parser| parser.offset_of(loc)),
            K::AsType | K::ConvertVector => self.parenthesised(|parser| {
                let (value, (), ty) = (parser.assignment()?, parser.expect(T::Comma)?, parser.type_name()?);
                Ok(match keyword {
                    K::AsType => parser.check.reinterpret(value, ty.ty, loc),
                    _ => parser.check.convert_vector(value, ty.ty, loc),
                })
            }),
            K::Opaque => self.parenthesised(|parser| {
                let (ty, (), bits) = (parser.type_name()?, parser.expect(T::Comma)?, parser.assignment()?);
                Ok(parser.check.opaque(ty.ty, bits, loc))
            }),
            _ => self.measure(keyword, loc),
        }
    }

    /// The operand and value of `sizeof`, `_Alignof` or `vec_step`.
    fn measure(&mut self, keyword: Keyword, loc: Loc) -> Parsed<Ex<'a>> {
        let (ty, align) = if self.at(T::LParen) && self.starts_type(self.ahead(1)) {
            let mut ty = self.parenthesised(Self::type_name)?;
            if self.at(T::LBrace) {
                let initialiser = self.initialiser()?;
                ty.ty = self.check.compound_literal(ty, &initialiser, loc).ty;
            }
            (ty.ty, ty.align())
        } else {
            match self.unary()? {
                e if let Kind::Variable(variable) = e.kind => (e.ty, variable.align.max(variable.ty.get().align())),
                e => (e.ty, e.ty.align()),
            }
        };
        Ok(match keyword {
            Keyword::SizeOf => self.check.size_of(ty, loc),
            Keyword::VecStep => self.check.step_of(ty, loc),
            _ => self.check.literal(align.into(), Type::ULONG, loc),
        })
    }

    fn offset_of(&mut self, loc: Loc) -> Parsed<Ex<'a>> {
        let (ty, (), (name, name_loc)) = (self.type_name()?, self.expect(T::Comma)?, self.name()?);
        let object = self.check.object_at_zero(ty, loc);
        let member = self.check.member(object, self.check.text(name), name_loc);
        let part = self.postfix(member)?;
        let address = self.check.address_of(part, loc);
        Ok(self.check.cast(address, Type::ULONG, loc))
    }

    fn generic_selection(&mut self, loc: Loc) -> Parsed<Ex<'a>> {
        let subject = self.assignment()?;
        let (ty, mut chosen, mut default) = (self.check.value(subject).ty, None, None);
        while self.eat(T::Comma) {
            let option = (!self.eat_keyword(Keyword::Default)).then(|| self.type_name()).transpose()?;
            self.expect(T::Colon)?;
            let value = Some(self.assignment()?);
            match option {
                Some(option) if option.ty.is_compatible(ty) => chosen = chosen.or(value),
                Some(_) => {}
                None => default = value,
            }
        }
        Ok(chosen
            .or(default)
            .unwrap_or_else(|| self.check.reject(loc, format!("this `_Generic` has no case for `{ty}`"))))
    }
}
