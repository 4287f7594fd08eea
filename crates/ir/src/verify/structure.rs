//! The ids, blocks and dominance of one function.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Check, ensure, operands};
use crate::cfg::Cfg;
use crate::dominators::Dominators;
use crate::text::Printer;
use crate::{Block, Function, Linkage, Module, Op, Terminator, Type, Value};

/// After this check, the function can be indexed by any id in it, and printed.
pub fn ids(function: &Function) -> Check {
    ensure!(function.blocks.is_valid(Function::ENTRY), "there is no entry block");
    let exists = |value: Value| function.values.is_valid(value);
    for (value, inst) in &function.values {
        ensure!(inst.args.iter().copied().all(exists), "an operand of {value} does not exist");
        match inst.op {
            Op::Slot(slot) => {
                ensure!(function.slots.is_valid(slot), "there is no slot {slot}");
            }
            Op::Lanes(list) | Op::Shuffle(list) => {
                ensure!(function.lists.is_valid(list), "there is no {list}");
            }
            Op::Alias => {
                ensure!(inst.args.len() == 1, "the alias {value} needs one operand");
            }
            _ => {}
        }
    }
    for (block, data) in &function.blocks {
        let mut values = data.params.iter().chain(&data.insts).copied().chain(data.terminator.uses());
        ensure!(values.all(exists), "a value in {block} does not exist");
        ensure!(data.terminator.successors().all(|to| function.blocks.is_valid(to)), "{block} leads to no block");
    }
    aliases_end(function)
}

fn aliases_end(function: &Function) -> Check {
    let mut reached_from = SecondaryMap::<Value, Option<Value>>::new();
    for start in function.values.keys() {
        let mut at = start;
        while function[at].op == Op::Alias && reached_from[at].is_none() {
            reached_from[at] = Some(start);
            at = function[at].args[0];
        }
        ensure!(reached_from[at] != Some(start), "the alias {at} stands for itself");
    }
    Ok(())
}

pub fn code(function: &Function, module: Option<&Module>) -> Check {
    ensure!(function.returns.iter().all(|&ty| operands::is_value(ty)), "a result has no proper type");
    ensure!(function.slots.values().all(|slot| slot.align.is_power_of_two()), "a slot's alignment is no power of two");
    let entry = &function[Function::ENTRY];
    let is_empty = entry.insts.is_empty() && entry.terminator == Terminator::Unreachable;
    ensure!(function.linkage != Linkage::Import || is_empty, "a declaration has no code");

    let cfg = Cfg::new(function);
    let mut checker = Checker {
        function,
        module,
        dominators: Dominators::new(&cfg),
        homes: SecondaryMap::with_capacity(function.values.len()),
        constants: EntitySet::new(),
    };
    // In this order, a definition is met before all the uses that it dominates.
    cfg.order().iter().try_for_each(|&block| checker.block(block))
}

struct Checker<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    dominators: Dominators,
    /// The block of each value that has been met.
    homes: SecondaryMap<Value, Option<Block>>,
    /// The constants that have been checked.
    constants: EntitySet<Value>,
}

impl Checker<'_> {
    fn block(&mut self, block: Block) -> Check {
        let (function, printer) = (self.function, Printer::new(self.function));
        for &param in &function[block].params {
            let inst = &function[param];
            ensure!(inst.op == Op::Param && inst.args.is_empty(), "{param} of {block} is `{}`, no parameter", inst.op);
            ensure!(operands::is_value(inst.ty), "parameter {param} of {block} has type {}", inst.ty);
            self.define(block, param)?;
        }
        let mut call = None;
        for &value in &function[block].insts {
            let checked = self.inst(block, value, call);
            checked.map_err(|problem| format!("`{}` in {block}: {problem}", printer.inst(value)))?;
            match function[value].op {
                Op::Call(_) => call = Some(value),
                Op::Result(_) => {}
                _ => call = None,
            }
        }
        self.terminator(block).map_err(|problem| format!("`{}` in {block}: {problem}", printer.terminator(block)))
    }

    fn define(&mut self, block: Block, value: Value) -> Check {
        ensure!(self.homes[value].replace(block).is_none(), "{value} is listed twice");
        Ok(())
    }

    fn operand(&mut self, block: Block, value: Value) -> Check {
        let inst = &self.function[value];
        if inst.op.is_constant() {
            if self.constants.insert(value) {
                let checked = operands::check(self.function, self.module, inst);
                checked.map_err(|problem| format!("the constant {value}: {problem}"))?;
            }
            return Ok(());
        }
        ensure!(inst.op != Op::Alias, "{value} is an alias that was never resolved");
        let dominates = self.homes[value].is_some_and(|home| self.dominators.dominates(home, block));
        ensure!(dominates, "no definition of {value} dominates this use");
        Ok(())
    }

    /// `call` is the call whose results may stand here.
    fn inst(&mut self, block: Block, value: Value, call: Option<Value>) -> Check {
        let inst = &self.function[value];
        ensure!(!inst.op.is_constant() && !matches!(inst.op, Op::Param | Op::Alias), "it is no instruction");
        inst.args.iter().try_for_each(|&arg| self.operand(block, arg))?;
        ensure!(!matches!(inst.op, Op::Result(_)) || *inst.args == *call.as_slice(), "it does not follow its call");
        operands::check(self.function, self.module, inst)?;
        self.define(block, value)
    }

    fn terminator(&mut self, block: Block) -> Check {
        let function = self.function;
        let terminator = &function[block].terminator;
        terminator.uses().try_for_each(|value| self.operand(block, value))?;
        let ty = |value: &Value| function[*value].ty;
        match terminator {
            Terminator::Branch(condition, _) => {
                ensure!(ty(condition) == Type::BOOL, "the condition has type {}", ty(condition));
            }
            Terminator::Return(values) => {
                let agree = values.iter().map(ty).eq(function.returns.iter().copied());
                ensure!(agree, "the function returns ({})", operands::list(function.returns.iter().copied()));
            }
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        for edge in terminator.edges() {
            ensure!(edge.to != Function::ENTRY, "an edge leads to the entry");
            let (given, taken) = (edge.args.iter().map(ty), function[edge.to].params.iter().map(ty));

            ensure!(given.eq(taken.clone()), "{} takes ({})", edge.to, operands::list(taken));
        }
        Ok(())
    }
}
