//! Statements.

use weft_ir::{Args, Block};

use super::Lowerer;
use super::places::Place;
use crate::stack;
use crate::tree::{Ex, If, Label, Loop, Stmt, Switch};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        stack::deeper(|| statements.iter().for_each(|&statement| self.statement(statement)));
    }

    fn statement(&mut self, statement: Stmt<'a>) {
        match statement {
            Stmt::Expr(e) => _ = self.values(e),
            Stmt::Declare(variable, init) => self.declare(variable, init),
            Stmt::If(chain) => self.if_chain(chain),
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Label(label) => {
                let block = self.label(label);
                self.fall_into(block);
            }
            Stmt::Goto(label, loc) => {
                let block = self.label(label);
                self.at(loc);
                self.b.jump(block);
                self.b.block = self.block();
            }
            Stmt::Return(value, loc) => {
                let values = value.map(|value| self.result_values(value)).unwrap_or_default();
                self.at(loc);
                self.b.ret(&values);
                self.b.block = self.block();
            }
        }
    }

    fn result_values(&mut self, value: Ex<'a>) -> Args {
        let Some(result) = self.result else { return self.values(value) };
        let source = self.place(value);
        self.assign(&Place::Memory(result), &source, value.ty);
        Args::new()
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.function.add_block())
    }

    fn if_chain(&mut self, chain: &'a If<'a>) {
        let join = self.block();
        for (index, &(condition, body)) in chain.arms.iter().enumerate() {
            let is_last = index + 1 == chain.arms.len() && chain.otherwise.is_empty();
            let (then, otherwise) = (self.block(), if is_last { join } else { self.block() });
            self.branch_on(condition, then, otherwise);
            self.b.function[join].cold = false;
            // An arm that is never taken may call functions that nobody defines.
            if chain.has_labels || self.entered.contains(then) {
                self.b.block = then;
                self.statements(body);
                self.b.jump(join);
            }
            if is_last || !(chain.has_labels || self.entered.contains(otherwise)) {
                self.b.block = join;
                return;
            }
            self.b.block = otherwise;
        }
        self.statements(chain.otherwise);
        self.fall_into(join);
    }

    /// Tests at the bottom wherever it can, which leaves one branch in each turn and a place to hoist code to.
    fn repeat(&mut self, repeat: &'a Loop<'a>) {
        let (body, exit) = (self.block(), self.label(repeat.exit));
        let head = repeat.test.filter(|test| repeat.tests_first && !test.is_small()).map(|_| self.block());
        self.b.function[head.unwrap_or(body)].unroll = repeat.unroll;
        head.into_iter().for_each(|head| self.fall_into(head));
        match repeat.test.filter(|_| repeat.tests_first) {
            Some(test) => self.branch_on(test, body, exit),
            None => self.b.jump(body),
        }
        self.b.block = body;
        self.statements(repeat.body);
        if let Some(&next) = self.labels.get(&repeat.next) {
            self.fall_into(next);
        }
        if let Some(step) = repeat.step {
            self.values(step);
        }
        match (head, repeat.test) {
            (None, Some(test)) => self.branch_on(test, body, exit),
            _ => self.b.jump(head.unwrap_or(body)),
        }
        self.b.function[exit].cold = false;
        self.b.block = exit;
    }

    fn switch(&mut self, switch: &'a Switch<'a>) {
        let value = self.scalar(switch.value);
        let mut cases: Vec<_> = switch.cases.iter().map(|&(bits, label)| (bits, self.label(label))).collect();
        let (default, exit) = (self.label(switch.default), self.label(switch.exit));
        self.at(switch.value.loc);
        match self.b.function.as_const(value) {
            Some(bits) => self.b.jump(cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1)),
            None => self.b.switch(value, &mut cases, default),
        }
        self.b.block = self.block();
        self.statements(switch.body);
        self.fall_into(exit);
    }
}
