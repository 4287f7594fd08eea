//! Comparisons, and the operators that choose what to evaluate.

use weft_ir::{Args, BinaryOp, Block, CastOp, Edge, FloatCond, IntCond, Value};

use super::places::Place;
use super::{Lowerer, lanes};
use crate::stack;
use crate::tree::{Ex, Kind};
use crate::types::Type;

impl<'a> Lowerer<'a, '_> {
    /// Whether the scalar `e` is true.
    pub(super) fn condition(&mut self, e: Ex<'a>) -> Value {
        stack::deeper(|| match e.kind {
            Kind::Convert(inner) if e.ty == Type::BOOL => self.condition(inner),
            Kind::Expect(inner, _) => self.condition(inner),
            Kind::Compare(cond, a, b) => {
                let (left, right) = (self.scalar(a), self.scalar(b));
                self.at(e.loc);
                self.compare(cond, a.ty, left, right)
            }
            Kind::Not(inner) => {
                let value = self.condition(inner);
                self.b.not(value)
            }
            Kind::And(a, b) => self.logical(BinaryOp::And, a, b),
            Kind::Or(a, b) => self.logical(BinaryOp::Or, a, b),
            _ => {
                let value = self.scalar(e);
                self.is_true(value)
            }
        })
    }

    fn logical(&mut self, op: BinaryOp, a: Ex<'a>, b: Ex<'a>) -> Value {
        let (left, deciding) = (self.condition(a), op == BinaryOp::Or);
        if let Some(bits) = self.b.function.as_const(left) {
            return if (bits != 0) == deciding { left } else { self.condition(b) };
        }
        if b.is_cheap() {
            let right = self.condition(b);
            return self.b.binary(op, left, right);
        }
        let (rest, join) = (self.block(), self.block());
        let decided = Edge::new(join, &[self.b.bool(deciding)]);
        if deciding {
            self.b.branch(left, decided, rest)
        } else {
            self.b.branch(left, rest, decided)
        }
        self.b.block = rest;
        let right = self.condition(b);
        self.b.jump(Edge::new(join, &[right]));
        self.b.block = join;
        self.b.function.add_param(join, weft_ir::Type::BOOL)
    }

    pub(super) fn compare(&mut self, cond: IntCond, ty: Type, a: Value, b: Value) -> Value {
        let (unsigned, float) = match cond {
            IntCond::SLt => (IntCond::ULt, FloatCond::OLt),
            IntCond::SLe => (IntCond::ULe, FloatCond::OLe),
            IntCond::SGt => (IntCond::UGt, FloatCond::OGt),
            IntCond::SGe => (IntCond::UGe, FloatCond::OGe),
            IntCond::Eq => (cond, FloatCond::OEq),
            _ => (cond, FloatCond::UNe),
        };
        match ty.has_floats() {
            true => self.b.fcmp(float, a, b),
            false => self.b.icmp(if ty.has_signed() { cond } else { unsigned }, a, b),
        }
    }

    /// Ends the block with a choice between two others, and notes in `entered` which of them it can take.
    pub(super) fn branch_on(&mut self, e: Ex<'a>, then: Block, otherwise: Block) {
        stack::deeper(|| match e.kind {
            Kind::Convert(inner) if e.ty == Type::BOOL => self.branch_on(inner, then, otherwise),
            Kind::Not(inner) => self.branch_on(inner, otherwise, then),
            Kind::Expect(inner, is_likely) => {
                self.b.function[if is_likely { otherwise } else { then }].cold = true;
                self.branch_on(inner, then, otherwise);
            }
            Kind::And(a, b) | Kind::Or(a, b) if !b.is_cheap() => {
                let rest = self.block();
                match e.kind {
                    Kind::And(..) => self.branch_on(a, rest, otherwise),
                    _ => self.branch_on(a, then, rest),
                }
                if self.entered.contains(rest) {
                    self.b.block = rest;
                    self.branch_on(b, then, otherwise);
                }
            }
            _ => {
                let condition = self.condition(e);
                let known = self.b.function.as_const(condition).map(|bits| if bits == 0 { otherwise } else { then });
                match known {
                    Some(taken) => self.b.jump(taken),
                    None => self.b.branch(condition, then, otherwise),
                }
                self.entered.insert(known.unwrap_or(then));
                self.entered.insert(known.unwrap_or(otherwise));
            }
        });
    }

    /// The value of `condition ? a : b`. A struct goes to `aggregate` instead.
    pub(super) fn conditional(&mut self, [condition, a, b]: [Ex<'a>; 3], aggregate: Option<&Place>) -> Args {
        let evaluate = |lowerer: &mut Self, e: Ex<'a>| match aggregate {
            Some(target) => {
                let source = lowerer.place(e);
                lowerer.assign(target, &source, e.ty);
                Args::new()
            }
            None => lowerer.values(e),
        };
        let test = self.condition(condition);
        if let Some(bits) = self.b.function.as_const(test) {
            return evaluate(self, if bits == 0 { b } else { a });
        }
        if a.is_cheap() && b.is_cheap() {
            let (a, b) = (self.values(a), self.values(b));
            return a.into_iter().zip(b).map(|(a, b)| self.b.select(test, a, b)).collect();
        }
        let (then, otherwise, join) = (self.block(), self.block(), self.block());
        self.b.branch(test, then, otherwise);
        if let Kind::Convert(inner) = condition.kind
            && let Kind::Expect(_, is_likely) = inner.kind
        {
            self.b.function[if is_likely { otherwise } else { then }].cold = true;
        }
        for (block, e) in [(then, a), (otherwise, b)] {
            self.b.block = block;
            let values = evaluate(self, e);
            self.b.jump(Edge::new(join, &values));
        }
        self.b.block = join;
        lanes(a.ty).into_iter().map(|lane| self.b.function.add_param(join, lane)).collect()
    }

    /// Whether the top bit of a lane of a vector condition is set.
    pub(super) fn is_negative(&mut self, value: Value) -> Value {
        let inst = &self.b.function[value];
        match inst.op {
            weft_ir::Op::Cast(CastOp::SExt) if self.b.ty(inst.args[0]).is_bool() => inst.args[0],
            _ => self.b.icmp_with(IntCond::SLt, value, 0),
        }
    }
}
