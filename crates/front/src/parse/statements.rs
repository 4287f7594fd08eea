//! Statements. Braces leave no trace in the tree: each statement is appended to the innermost open body.

use weft_preprocess::TokenKind;

use super::{Keyword, Parsed, Parser, Reported};
use crate::tree::{Ex, If, Loop, Stmt};

impl<'a> Parser<'a> {
    /// The statements that `inner` parses.
    pub(super) fn collecting(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<&'a [Stmt<'a>]> {
        let start = self.statements.len();
        let result = inner(self);
        let body = &*self.check.arena.alloc_slice_copy(&self.statements[start..]);
        self.statements.truncate(start);
        result.map(|()| body)
    }

    /// `{ ... }`, in the current scope.
    pub(super) fn braces(&mut self) -> Parsed<()> {
        self.expect(TokenKind::LBrace)?;
        let contracts = self.check.contracts;
        while !self.at(TokenKind::RBrace) && !self.at(TokenKind::End) {
            self.recovering(Self::statement);
        }
        self.apply_pragmas();
        self.check.contracts = contracts;
        self.expect(TokenKind::RBrace)
    }

    /// The statement that an `if`, a loop or a `switch` controls.
    fn body(&mut self) -> Parsed<&'a [Stmt<'a>]> {
        if self.keyword() != Some(Keyword::Attribute) && !self.at_assembly() && self.at_declaration() {
            let loc = self.loc();
            self.check.reject_with(
                loc,
                "a declaration cannot be the body of a statement",
                "put braces around it and its uses",
            );
        }
        self.collecting(|parser| parser.scoped(|parser| parser.nested(Self::statement)))
    }

    fn statement(&mut self) -> Parsed<()> {
        let mut is_labelled = false;
        while let Some(label) = self.label()? {
            self.statements.push(label);
            (self.labels, is_labelled) = (self.labels + 1, true);
        }
        // Attributes belong to a declaration if one follows, and otherwise are hints for a statement.
        let start = self.position;
        self.skip_attributes()?;
        if !self.at_assembly() && self.at_declaration() {
            self.position = start;
            return self.declaration();
        }
        self.note_unroll_attribute(start);
        if (is_labelled && self.at(TokenKind::RBrace)) || self.empty_declaration()? {
            return Ok(());
        }
        if self.at(TokenKind::LBrace) {
            return self.scoped(|parser| parser.nested(Self::braces));
        }
        let statement = match self.keyword() {
            Some(Keyword::If) => self.if_chain()?,
            Some(Keyword::While | Keyword::Do) => self.repeat()?,
            Some(Keyword::For) => self.scoped(Self::repeat)?,
            Some(Keyword::Switch) => self.switch()?,
            _ => {
                let statement = self.simple_statement()?;
                self.expect(TokenKind::Semicolon)?;
                statement
            }
        };
        self.statements.push(statement);
        Ok(())
    }

    fn label(&mut self) -> Parsed<Option<Stmt<'a>>> {
        let token = self.peek();
        let label = if self.eat_keyword(Keyword::Case) {
            let values = self.constant_range("a case")?.and_then(|(low, high)| self.check.range(low, high, token.loc));
            match values {
                Some(values) => self.check.case(Some(values), token.loc),
                None => Stmt::Expr(self.check.invalid(token.loc)),
            }
        } else if self.eat_keyword(Keyword::Default) {
            self.check.case(None, token.loc)
        } else if self.at_name() && self.ahead(1).kind == TokenKind::Colon {
            self.advance();
            self.check.label(token.symbol, token.loc)
        } else {
            return Ok(None);
        };
        self.expect(TokenKind::Colon).map(|()| Some(label))
    }

    /// `asm` is an ordinary name unless what follows shows otherwise.
    fn at_assembly(&self) -> bool {
        let is_opened =
            self.ahead(1).kind == TokenKind::LParen || self.keyword_of(self.ahead(1)) == Some(Keyword::Volatile);
        self.keyword() == Some(Keyword::Asm) || (is_opened && self.text(self.peek()) == "asm")
    }

    /// A statement that ends in `;`, without that.
    fn simple_statement(&mut self) -> Parsed<Stmt<'a>> {
        let (keyword, loc) = (self.keyword(), self.loc());
        if self.at_assembly() {
            self.check.reject_with(loc, "inline assembly is not supported", "write it in OpenCL C");
            return Err(Reported);
        }
        if !matches!(keyword, Some(Keyword::Break | Keyword::Continue | Keyword::Goto | Keyword::Return)) {
            return self.discarded().map(Stmt::Expr);
        }
        self.advance();
        Ok(match keyword {
            Some(Keyword::Goto) => {
                let (name, loc) = self.name()?;
                self.check.goto(name, loc)
            }
            Some(Keyword::Return) => {
                let value = (!self.at(TokenKind::Semicolon)).then(|| self.expression()).transpose()?;
                self.check.result(value, loc)
            }
            _ => self.check.leave(keyword == Some(Keyword::Break), loc),
        })
    }

    fn discarded(&mut self) -> Parsed<Ex<'a>> {
        let e = self.expression()?;
        Ok(self.check.value(e))
    }

    fn condition(&mut self) -> Parsed<Ex<'a>> {
        let e = self.expression()?;
        Ok(self.check.condition(e))
    }

    fn if_chain(&mut self) -> Parsed<Stmt<'a>> {
        let (labels, mut arms, mut otherwise) = (self.labels, smallvec::SmallVec::<[_; 2]>::new(), &[][..]);
        while self.eat_keyword(Keyword::If) {
            arms.push((self.parenthesised(Self::condition)?, self.body()?));
            if !self.eat_keyword(Keyword::Else) {
                break;
            }
            if self.keyword() != Some(Keyword::If) {
                otherwise = self.body()?;
                break;
            }
        }
        let arms = self.check.arena.alloc_slice_copy(&arms);
        Ok(Stmt::If(self.check.arena.alloc(If { arms, otherwise, has_labels: self.labels != labels })))
    }

    fn repeat(&mut self) -> Parsed<Stmt<'a>> {
        let (keyword, unroll) = (self.keyword(), self.unroll_hint());
        self.advance();
        let (mut test, step) = match keyword {
            Some(Keyword::While) => (Some(self.parenthesised(Self::condition)?), None),
            Some(Keyword::For) => self.parenthesised(Self::for_head)?,
            _ => (None, None),
        };
        self.check.begin_loop();
        let body = self.body();
        let ((next, exit), body) = (self.check.end_loop(), body?);
        let tests_first = keyword != Some(Keyword::Do);
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("`while` after the body of `do`"));
            }
            test = Some(self.parenthesised(Self::condition)?);
            self.expect(TokenKind::Semicolon)?;
        }
        Ok(Stmt::Loop(self.check.arena.alloc(Loop { test, tests_first, body, step, next, exit, unroll })))
    }

    /// Appends the first clause, and gives the test and the step.
    fn for_head(&mut self) -> Parsed<(Option<Ex<'a>>, Option<Ex<'a>>)> {
        if self.at_declaration() {
            self.declaration()?;
        } else if !self.eat(TokenKind::Semicolon) {
            let first = self.discarded()?;
            self.statements.push(Stmt::Expr(first));
            self.expect(TokenKind::Semicolon)?;
        }
        let test = (!self.at(TokenKind::Semicolon)).then(|| self.condition()).transpose()?;
        self.expect(TokenKind::Semicolon)?;
        Ok((test, (!self.at(TokenKind::RParen)).then(|| self.discarded()).transpose()?))
    }

    fn switch(&mut self) -> Parsed<Stmt<'a>> {
        self.advance();
        let value = self.parenthesised(Self::expression)?;
        self.check.begin_switch(value);
        let body = self.body();
        let statement = self.check.end_switch(body.as_ref().map_or(&[], |body| body));
        body.map(|_| statement)
    }
}
