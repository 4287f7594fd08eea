//! Rewrites of the scalar functions, after which they depend on the work-item only through their parameters.

pub mod deferred_atomics;
pub mod environment;
pub mod grid_strides;
mod homes;
pub mod inner_loops;
mod private;
pub mod regions;
mod spinning;
mod ungroup;
pub mod usage;

use rustc_hash::FxHashMap;
use weft_ir::launch::Facts;
use weft_ir::{Builder, EntityRef, Function, GlobalId, Module, Space, Type, Value};

use crate::Target;
use crate::analysis::shape::Shape;
use usage::Usage;

/// Frees the kernel from groups that it has no use for, and finds what else limits how it may be run.
pub fn survey(module: &mut Module, facts: &Facts, target: &Target) -> Usage {
    let usage = Usage::of(module);
    if ungroup::ungroup(module, &usage, facts, target.register_bits / 32) { Usage::of(module) } else { usage }
}

/// A variable of the whole entry function, which lives in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub id: usize,
    pub ty: Type,
}

/// A value that the loops over work-items supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The kernel's argument with this number.
    Argument(usize, Type),
    /// The word at this offset in the [`crate::abi::Launch`].
    Launch(usize),
    /// The address of the [`crate::abi::Worker`].
    Worker,
    /// The word at this offset in the worker.
    WorkerWord(usize, Type),
    /// The address of a program-scope variable.
    Variable(GlobalId, Space),
    /// Where the per-item arrays start in private memory.
    Arrays,
    /// The length of an array with a place for each work-item of the group.
    Items,
    /// The work-item's place in such an array.
    Item,
    /// Its place among the work-items that run together.
    Lane,
    LocalId(usize),
    GlobalId(usize),
    GroupId(usize),
    LocalSize(usize),
    /// What a cell held when the region began.
    Saved(Cell),
    /// The address of a cell, for stores and for atomics whose result is unused.
    Cell(Cell),
}

impl Input {
    pub const LOCAL: Self = Self::WorkerWord(std::mem::offset_of!(crate::abi::Worker, local), Type::ptr(Space::Local));
    pub const PRIVATE: Self =
        Self::WorkerWord(std::mem::offset_of!(crate::abi::Worker, private), Type::ptr(Space::Private));

    pub fn ty(self) -> Type {
        match self {
            Self::Argument(_, ty) | Self::WorkerWord(_, ty) | Self::Saved(Cell { ty, .. }) => ty,
            Self::Variable(_, space) => Type::ptr(space),
            Self::Worker | Self::Cell(_) => Type::ptr(Space::Private),
            _ => Type::I64,
        }
    }
}

/// A function whose last parameters are inputs. Those of a kernel all are.
#[derive(Clone)]
pub struct Unit {
    pub function: Function,
    pub inputs: Vec<Input>,
    /// See [`crate::analysis::Seeds::hints`].
    pub hints: FxHashMap<Value, Shape>,
    /// A load that mostly gives all work-items the same value.
    pub coherent: Option<Value>,
    /// Present if the function stands for a loop.
    pub across: Option<inner_loops::Across>,
}

impl Unit {
    pub fn new(function: Function, inputs: Vec<Input>) -> Self {
        Self { function, inputs, hints: FxHashMap::default(), coherent: None, across: None }
    }

    /// The parameter for `input`, if there is one.
    pub fn find(&self, input: Input) -> Option<Value> {
        let params = self.function.params();
        self.inputs.iter().position(|&known| known == input).map(|at| params[params.len() - self.inputs.len() + at])
    }

    /// The parameter for `input`, added at first need.
    pub fn input(&mut self, input: Input) -> Value {
        self.find(input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.function.add_param(Function::ENTRY, input.ty())
        })
    }

    /// Lets `rewrite` add instructions in front of each one, change it, or give a value to stand for it.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Place, Value) -> Option<Value>) {
        for block in weft_ir::cfg::reverse_postorder(&self.function) {
            for value in std::mem::take(&mut self.function[block].insts) {
                match rewrite(&mut Place { unit: self, block }, value) {
                    Some(new) => self.function.replace(value, new),
                    None => self.function[block].insts.push(value),
                }
            }
        }
        self.function.resolve_aliases();
    }

    /// Gives each constant for which `compute` has a value that meaning instead, from the start of the function on.
    pub fn replace_constants(&mut self, mut compute: impl FnMut(&mut Place, Value) -> Option<Value>) {
        let rest = std::mem::take(&mut self.function[Function::ENTRY].insts);
        for value in (0..self.function.values.len()).map(Value::new) {
            if self.function[value].op.is_constant()
                && let Some(new) = compute(&mut Place { unit: self, block: Function::ENTRY }, value)
            {
                self.function[value].op = weft_ir::Op::Param;
                self.function.replace(value, new);
            }
        }
        self.function[Function::ENTRY].insts.extend(rest);
        self.function.map_ops(|op| op);
        self.function.resolve_aliases();
    }

    /// Brings the control flow into the form that [`crate::analysis`] needs.
    pub fn canonicalise(&mut self) {
        weft_opt::make_reducible(&mut self.function);
        weft_opt::canonicalise_loops(&mut self.function);
    }
}

/// The end of a block of a unit.
pub struct Place<'u> {
    pub unit: &'u mut Unit,
    pub block: weft_ir::Block,
}

impl Place<'_> {
    pub fn build(&mut self) -> Builder<'_> {
        Builder::new(&mut self.unit.function, self.block)
    }

    /// The address of the work-item's element in a per-item array, after arrays with `before` bytes for each item.
    pub fn per_item(&mut self, before: u64, size: u64) -> Value {
        let [private, start, items, item] =
            [Input::PRIVATE, Input::Arrays, Input::Items, Input::Item].map(|input| self.unit.input(input));
        let mut build = self.build();
        let arrays = build.ptr_add(private, start);
        let skipped = build.binary_with(weft_ir::BinaryOp::Mul, items, before as i64);
        let array = build.ptr_add(arrays, skipped);
        let offset = build.binary_with(weft_ir::BinaryOp::Mul, item, size as i64);
        build.ptr_add(array, offset)
    }
}
