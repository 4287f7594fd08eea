//! Steps a pointer in each round, where a loop would compute it anew from a counter.

use weft_ir::loops::LoopId;
use weft_ir::{BinaryOp, CastOp, Flags, Function, Inst, Op, Space, Type, Value};

use super::canonical::shape_loops;
use super::hoist::is_invariant;
use crate::analysis::alias::split_offset;
use crate::analysis::inductions::Induction;
use crate::analysis::structure::{Homes, Structure, homes};
use crate::context::Context;
use crate::edit::carry;
use crate::simplify::editor::Editor;

/// Each pointer takes two registers for as long as the loop runs.
const MOST_POINTERS: usize = 8;
/// The most instructions that an address is followed through.
const FUEL: u32 = 32;

/// Needs canonical addresses, and hides how they relate, so it comes last.
///
/// This suits a GPU, whose addresses take several instructions to compute, but any constant offset for nothing.
pub fn step_pointers(function: &mut Function, context: Context) {
    let structure = shape_loops(function);
    let homes = homes(function, structure.cfg.order());
    let mut stepped = Vec::new();
    for (id, data) in structure.loops.all.iter() {
        if data.blocks.iter().any(|&block| structure.loops.innermost(block) != Some(id)) {
            continue;
        }
        let insts = data.blocks.iter().flat_map(|&block| &function[block].insts).map(|&value| &function[value]);
        let accesses = insts.filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
        let mut bases: Vec<Value> = accesses.map(|access| split_offset(function, access.args[0]).0).collect();
        bases.retain(|&base| {
            let is_far = !matches!(function[base].ty.space(), Some(Space::Private | Space::Local));
            is_far && function[base].op == Op::PtrAdd && !is_invariant(&structure, &homes, id, base)
        });
        bases.sort_unstable();
        bases.dedup();
        let inductions = Induction::all(function, data).collect();
        let mut editor = Editor::new(function, context, None);
        editor.block = structure.preheader(id);
        let mut tracer = Tracer { editor, structure: &structure, homes: &homes, id, inductions };
        let lines: Vec<_> =
            bases.into_iter().filter_map(|base| Some((id, base, tracer.line(base, &mut { FUEL })?))).collect();
        if lines.len() <= MOST_POINTERS {
            stepped.extend(lines);
        }
    }
    for &(id, base, Line { first, step }) in &stepped {
        let (ty, latch) = (function[base].ty, structure.loops.all[id].latches[0]);
        let pointer = carry(function, &structure, id, first, |function, pointer| {
            function.append(latch, Inst::new(Op::PtrAdd, ty, &[pointer, step]))
        });
        function[homes[base]].insts.retain(|&value| value != base);
        function.replace(base, pointer);
    }
    function.resolve_aliases();
}

/// A value in a loop's first round, and what each round adds to it. Integers have 64 bits here.
#[derive(Clone, Copy)]
struct Line {
    first: Value,
    step: Value,
}

struct Tracer<'a> {
    editor: Editor<'a>,
    structure: &'a Structure,
    homes: &'a Homes,
    id: LoopId,
    inductions: Vec<Induction>,
}

impl Tracer<'_> {
    fn line(&mut self, value: Value, fuel: &mut u32) -> Option<Line> {
        use BinaryOp::*;
        *fuel = fuel.checked_sub(1)?;
        if let Some(first) = self.invariant(value) {
            return Some(Line { first, step: self.editor.int(Type::I64, 0) });
        }
        if let Some(&induction) = self.inductions.iter().find(|induction| induction.param == value) {
            let [first, _] = self.structure.steps(self.editor.function, self.id, value)?;
            let line = Line { first: self.invariant(first)?, step: self.invariant(induction.step)? };
            return (self.is_exact(induction.next) && self.editor.ty(line.step).is_int()).then_some(line);
        }
        let Inst { op, args, .. } = self.editor.function[value].clone();
        match op {
            Op::Cast(CastOp::SExt) => self.line(args[0], fuel),
            _ if !self.is_exact(value) => None,
            Op::PtrAdd | Op::Binary(Add | Sub) => {
                let (a, b) = (self.line(args[0], fuel)?, self.line(args[1], fuel)?);
                let first = self.editor.inst(op, self.editor.ty(a.first), &[a.first, b.first]);
                Some(Line {
                    first,
                    step: self.editor.binary(if op == Op::Binary(Sub) { Sub } else { Add }, a.step, b.step),
                })
            }
            Op::Binary(Mul | Shl) => {
                let (moving, factor) = match self.editor.as_scaled(value) {
                    Some((moving, factor)) => (moving, self.editor.int(Type::I64, factor as u64)),
                    None if op == Op::Binary(Shl) => return None,
                    None => (0..2).find_map(|side| Some((args[1 - side], self.invariant(args[side])?)))?,
                };
                let Line { first, step } = self.line(moving, fuel)?;
                Some(Line {
                    first: self.editor.binary(Mul, first, factor),
                    step: self.editor.binary(Mul, step, factor),
                })
            }
            _ => None,
        }
    }

    /// Whether the operation gives the same in 64 bits.
    fn is_exact(&self, value: Value) -> bool {
        self.editor.ty(value).bits() == 64 || self.editor.flags(value).contains(Flags::NO_SIGNED_WRAP)
    }

    fn invariant(&mut self, value: Value) -> Option<Value> {
        is_invariant(self.structure, self.homes, self.id, value).then(|| {
            if self.editor.ty(value).is_ptr() { value } else { self.editor.resize(CastOp::SExt, value, Type::I64) }
        })
    }
}
