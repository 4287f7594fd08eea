//! The function or block whose body is being checked: its labels, its jumps and what it captures.

use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};
use weft_preprocess::{Loc, Symbol};

use super::conversions::Purpose;
use super::{Checker, Meaning};
use crate::tree::{Body, Captures, Ex, Function, Kind, Label, Stmt, Switch, Traits, Variable};
use crate::types::{Param, Scalar, Signature, Type};

#[derive(Default)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// The depth of its outermost scope.
    pub depth: u32,
    /// A block that does not say has the type of its first `return`.
    returns: Option<Type<'a>>,
    params: Vec<&'a Variable<'a>>,
    labels: FxHashMap<Symbol, NamedLabel>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    switches: Vec<Cases<'a>>,
    calls: Vec<(&'a Function<'a>, Loc)>,
    captures: Vec<&'a Variable<'a>>,
    captured: FxHashSet<u32>,
    /// The gotos, each with a label's number that dates it.
    gotos: Vec<(Symbol, Label, Loc)>,
    /// The numbers of the labels made within each statement expression. No jump from outside may enter one.
    expressions: Vec<Range<u32>>,
    /// The index of the innermost one that is open.
    expression: Option<usize>,
}

struct NamedLabel {
    label: Label,
    /// Where it is defined, and within which statement expression.
    definition: Option<(Loc, Option<usize>)>,
}

struct Cases<'a> {
    value: Ex<'a>,
    cases: Vec<(u64, Label)>,
    places: FxHashMap<u64, Loc>,
    default: Option<Label>,
    expression: Option<usize>,
}

const ENTERS_EXPRESSION: &str = "a jump cannot enter a statement expression";

impl<'a> Checker<'a> {
    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("statements stand in functions")
    }

    pub fn is_in_function(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Opens the body of a function or block, and the scope of its parameters.
    pub fn begin_body(&mut self, name: &'a str, is_kernel: bool, returns: Option<Type<'a>>, params: &[Param<'a>]) {
        self.scopes.open();
        self.frames.push(Frame { name, is_kernel, depth: self.scopes.depth(), returns, ..Frame::default() });
        for param in params {
            let name = param.name.map_or("", |name| self.text(name));
            let is_complete = self.check_complete(param.ty.ty, format_args!("the parameter `{name}`"), param.loc);
            let variable =
                self.new_variable(name, if is_complete { param.ty } else { Type::Error.into() }, 1, None, param.loc);
            self.frame().params.push(variable);
            param.name.inspect(|&name| self.bind_new(name, Meaning::Variable(variable), param.loc));
        }
    }

    /// Closes the body, and gives it with the type of its result.
    fn end_body(&mut self, statements: &[Stmt<'a>]) -> (&'a Body<'a>, Type<'a>) {
        self.scopes.close();
        let frame = self.frames.pop().expect("a body is open");
        for &(name, date, loc) in &frame.gotos {
            match frame.labels[&name].definition {
                None => _ = self.error(loc, format!("this function has no label `{}`", self.symbols.text(name))),
                Some((_, Some(index))) if !frame.expressions[index].contains(&date.0) => {
                    _ = self.error(loc, ENTERS_EXPRESSION)
                }
                Some(_) => {}
            }
        }
        let (mut size, mut align) = (0u64, 1);
        let variables = self.arena.alloc_slice_fill_iter(frame.captures.iter().map(|&variable| {
            let ty = variable.ty.get().ty;
            let offset = size.next_multiple_of(ty.align().into());
            (size, align) = (offset + ty.size().unwrap_or(0), align.max(ty.align()));
            (variable, offset)
        }));
        let captures = Captures { variables, size: size.max(1).next_multiple_of(align.into()), align };
        let (params, statements, calls) = (self.list(&frame.params), self.list(statements), self.list(&frame.calls));
        (self.arena.alloc(Body { params, statements, calls, captures }), frame.returns.unwrap_or(Type::Void))
    }

    pub fn end_function(&mut self, function: &'a Function<'a>, statements: &[Stmt<'a>], loc: Loc) {
        let (body, returns) = self.end_body(statements);
        if !returns.is_void() {
            self.check_complete(returns, format_args!("the result of `{}`", function.name), loc);
        }
        if function.body.replace(Some(body)).is_some() {
            self.error(loc, format!("`{}` is already defined", function.name))
                .label(function.loc.get(), "the earlier definition");
        }
        function.loc.set(loc);
        self.definitions.push(function);
    }

    pub fn end_block(&mut self, params: &'a [Param<'a>], statements: &[Stmt<'a>], loc: Loc) -> Ex<'a> {
        let (body, returns) = self.end_body(statements);
        let signature = &*self.arena.alloc(Signature { returns, params });
        let name = self.arena.alloc_str(&format!(
            "{}.block{}",
            self.frames.first().map_or("", |frame| frame.name),
            self.definitions.len()
        ));
        let traits = Traits { is_static: true, is_block: true, ..Traits::default() };
        let function = &*self.arena.alloc(Function::new(name, loc, signature, traits));
        function.body.set(Some(body));
        self.definitions.push(function);
        self.node(Kind::Block(function), Type::Block(signature), loc)
    }

    /// Has every block between here and the declaration of `variable` keep a copy of it.
    pub(super) fn capture(&mut self, variable: &'a Variable<'a>) {
        for frame in &mut self.frames[variable.level as usize..] {
            if frame.captured.insert(variable.number) {
                frame.captures.push(variable);
            }
        }
    }

    pub(super) fn note_call(&mut self, callee: &'a Function<'a>, loc: Loc) {
        if let Some(frame) = self.frames.last_mut().filter(|_| !callee.traits.get().is_builtin) {
            frame.calls.push((callee, loc));
        }
    }

    pub fn result(&mut self, value: Option<Ex<'a>>, loc: Loc) -> Stmt<'a> {
        let value = value.map(|value| self.value(value));
        let given = value.map_or(Type::Void, |value| value.ty);
        let (name, returns) = (self.frame().name, *self.frame().returns.get_or_insert(given));
        let value = match (value, returns) {
            (None, Type::Void | Type::Error) => None,
            (Some(value), Type::Void) if given.is_void() || given.is_error() => Some(value),
            (Some(value), Type::Void) => {
                Some(self.reject(value.loc, format!("`{name}` returns `void`, so `return` takes no value")))
            }
            (None, _) => Some(self.reject(loc, format!("`{name}` returns `{returns}`, so `return` needs a value"))),
            (Some(value), _) => Some(self.coerce(value, returns, Purpose::Result)),
        };
        Stmt::Return(value, loc)
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        let label = self.new_label();
        self.frame().labels.entry(name).or_insert(NamedLabel { label, definition: None })
    }

    pub fn goto(&mut self, name: Symbol, loc: Loc) -> Stmt<'a> {
        let date = self.new_label();
        self.frame().gotos.push((name, date, loc));
        Stmt::Goto(self.named_label(name).label, loc)
    }

    pub fn label(&mut self, name: Symbol, loc: Loc) -> Stmt<'a> {
        let expression = self.frame().expression;
        if let Some((earlier, _)) = self.named_label(name).definition.replace((loc, expression)) {
            self.redeclared(name, loc, earlier, "is already a label in this function");
        }
        Stmt::Label(self.named_label(name).label)
    }

    /// Opens a statement expression, and gives what [`Self::end_expression`] needs.
    pub fn begin_expression(&mut self) -> Option<usize> {
        let (start, frame) = (self.new_label().0, self.frame());
        frame.expressions.push(start..start);
        frame.expression.replace(frame.expressions.len() - 1)
    }

    pub fn end_expression(&mut self, outer: Option<usize>) {
        let (end, frame) = (self.new_label().0, self.frame());
        let index = std::mem::replace(&mut frame.expression, outer).expect("a statement expression is open");
        frame.expressions[index].end = end;
    }

    pub fn begin_loop(&mut self) {
        let (next, exit) = (self.new_label(), self.new_label());
        self.frame().continues.push(next);
        self.frame().breaks.push(exit);
    }

    /// Gives the targets of the loop's `continue` and `break`.
    pub fn end_loop(&mut self) -> (Label, Label) {
        self.frame().continues.pop().zip(self.frame().breaks.pop()).expect("a loop is open")
    }

    /// `break`, or else `continue`.
    pub fn leave(&mut self, is_break: bool, loc: Loc) -> Stmt<'a> {
        let frame = self.frame();
        match if is_break { frame.breaks.last() } else { frame.continues.last() } {
            Some(&label) => Stmt::Goto(label, loc),
            None if is_break => Stmt::Expr(self.reject(loc, "`break` must be inside a loop or a `switch`")),
            None => Stmt::Expr(self.reject(loc, "`continue` must be inside a loop")),
        }
    }

    pub fn begin_switch(&mut self, value: Ex<'a>) {
        let value = match self.value(value) {
            value if value.ty.is_error() => value,
            value if value.ty.is_integer() => {
                self.convert(value, Type::Scalar(value.ty.element().map_or(Scalar::Int, Scalar::promoted)))
            }
            value => self.reject(value.loc, format!("`switch` needs an integer, but this is `{}`", value.ty)),
        };
        let (exit, expression) = (self.new_label(), self.frame().expression);
        self.frame().breaks.push(exit);
        self.frame().switches.push(Cases {
            expression,
            value,
            cases: Vec::new(),
            places: FxHashMap::default(),
            default: None,
        });
    }

    pub fn end_switch(&mut self, body: &'a [Stmt<'a>]) -> Stmt<'a> {
        let (open, exit) = self.frame().switches.pop().zip(self.frame().breaks.pop()).expect("a switch is open");
        let (cases, default) = (self.list(&open.cases), open.default.unwrap_or(exit));
        Stmt::Switch(self.arena.alloc(Switch { value: open.value, cases, default, body, exit }))
    }

    /// The label for these `values` of the innermost `switch`, or else its `default`.
    pub fn case(&mut self, values: Option<RangeInclusive<i128>>, loc: Loc) -> Stmt<'a> {
        let (label, expression) = (self.new_label(), self.frame().expression);
        let Some(open) = self.frames.last_mut().and_then(|frame| frame.switches.last_mut()) else {
            return Stmt::Expr(self.reject(loc, "`case` and `default` must be inside a `switch`"));
        };
        if open.expression != expression {
            self.diagnostics.error(loc, ENTERS_EXPRESSION);
        }
        if values.is_none() && open.default.replace(label).is_some() {
            self.diagnostics.error(loc, "this `switch` already has a `default`");
        }
        for value in values.into_iter().flatten() {
            let bits = value as u64 & open.value.ty.lane().map_or(u64::MAX, |lane| lane.ones());
            if let Some(earlier) = open.places.insert(bits, loc) {
                self.diagnostics
                    .error(loc, format!("this `switch` already has a case for {value}"))
                    .label(earlier, "the earlier case");
                break;
            }
            open.cases.push((bits, label));
        }
        Stmt::Label(label)
    }
}
