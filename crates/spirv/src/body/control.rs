//! Functions, their blocks, and the ways between them.

use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Attribute, Op};
use weft_ir::{Args, Block, Edge, FuncId, Function, Inlining, KernelParam, Linkage, ParamKind, Terminator};

use super::memory::Place;
use super::{Body, Job, Outcome};
use crate::binary::{Id, Instruction};
use crate::types::Ty;
use crate::unit::Unit;
use crate::{Result, ensure, error};

/// The function that `header` begins. `inside` is all that stands before its end.
pub fn translate(unit: &mut Unit, header: Instruction, mut inside: &[Instruction]) -> Result<(Id, Function)> {
    let (id, mut function) = header.with(|i| {
        let (returns, id, control) = (unit.ty(i.word()?)?, i.word()?, FunctionControl::from_bits_truncate(i.word()?));
        let (name, linkage) = unit.symbol(id)?;
        ensure!(!unit.params.contains_key(&id), "%{id} is defined twice");
        unit.spend(returns.weight)?;
        let mut function = Function::new(name, linkage, &[], &returns.leaf_types()?);
        // DontInline is only a hint, which compilers put on everything that they did not optimise.
        if control.contains(FunctionControl::INLINE) {
            function.inlining = Inlining::Always;
        }
        Ok((id, function))
    })?;
    let is_import = function.linkage == Linkage::Import;
    let (mut body, mut params) = (Body::new(unit, &mut function), Vec::new());
    while let [first, rest @ ..] = inside
        && first.op != Op::Label
    {
        first.with(|i| match i.op {
            Op::FunctionParameter => body.add_params(Function::ENTRY, i).map(|param| params.push(param)),
            _ => body.instruction(i),
        })?;
        inside = rest;
    }
    header.with(|_| {
        ensure!(inside.is_empty() == is_import, "a function is either imported or has blocks");
        Ok(())
    })?;
    if !is_import {
        params.iter().try_for_each(|(id, ty)| body.copy_if_by_value(*id, ty))?;
        body.blocks(inside)?;
        unit.params.insert(id, params);
    }
    Ok((id, function))
}

/// A function that reads a kernel's vectors and structs where the host put them, and calls the kernel's own.
pub fn entry_with_bytes(
    unit: &mut Unit,
    name: &str,
    callee: FuncId,
    declared: &[(Id, Ty)],
    params: &[KernelParam],
) -> Result<Function> {
    let types: Vec<_> = params.iter().map(|param| param.kind.ty()).collect();
    let mut function = Function::new(format!("{name}.entry"), Linkage::Internal, &types, &[]);
    let (incoming, mut args) = (function.params().to_vec(), Args::new());
    let mut body = Body::new(unit, &mut function);
    for (((id, ty), param), value) in declared.iter().zip(params).zip(incoming) {
        match param.kind {
            ParamKind::Bytes { align, .. } if body.unit.annotations.has_attribute(*id, Attribute::ByVal) => {
                args.push(body.private_copy(*id, ty, value, align)?)
            }
            ParamKind::Bytes { align, .. } => args.extend(body.load(ty, Place::new(value, align))?),
            _ => args.push(value),
        }
    }
    body.b.call(callee, &args, &[]);
    body.b.ret(&[]);
    Ok(function)
}

impl Body<'_, '_> {
    /// Makes the result of a function's parameter or a phi from new parameters of `block`.
    fn add_params(&mut self, block: Block, i: &mut Instruction) -> Result<(Id, Ty)> {
        let (ty, id) = (self.unit.ty(i.word()?)?, i.word()?);
        let parts = ty.leaf_types()?.into_iter().map(|leaf| self.b.function.add_param(block, leaf)).collect();
        self.define(id, ty.clone(), parts).map(|()| (id, ty))
    }

    fn copy_if_by_value(&mut self, id: Id, pointer: &Ty) -> Result<()> {
        if self.unit.annotations.has_attribute(id, Attribute::ByVal) {
            let natural = self.unit.target(pointer)?.align;
            let align = self.unit.annotations.number(id, Decoration::Alignment).unwrap_or(natural);
            let original = *self.value(id)?.parts.first().ok_or_else(|| error!("%{id} is defined twice"))?;
            let copy = self.private_copy(id, pointer, original, align)?;
            self.define(id, pointer.clone(), Args::from_slice(&[copy]))?;
        }
        Ok(())
    }

    fn blocks(&mut self, instructions: &[Instruction]) -> Result<()> {
        let mut current = (0, Function::ENTRY);
        for instruction in instructions.iter().filter(|i| matches!(i.op, Op::Label | Op::Phi)) {
            instruction.with(|i| {
                if i.op == Op::Label {
                    current = (i.word()?, self.b.function.add_block());
                    ensure!(self.blocks.insert(current.0, current.1).is_none(), "%{} is defined twice", current.0);
                    return Ok(());
                }
                self.add_params(current.1, i)?;
                // A switch with several ways to one block may be listed once for each.
                let sources: FxHashMap<Id, Id> =
                    i.operands.as_chunks().0.iter().map(|&[value, from]| (from, value)).collect();
                sources
                    .into_iter()
                    .for_each(|(from, value)| self.incoming.entry((from, current.0)).or_default().push(value));
                Ok(())
            })?;
        }
        let first = self.block(instructions[0].with(Instruction::word)?)?;
        self.b.jump(first);
        instructions.iter().try_for_each(|instruction| instruction.with(|i| self.instruction(i)))?;
        self.label.map_or(Ok(()), |label| Err(error!("the block %{label} does not end")))
    }

    fn block(&self, label: Id) -> Result<Block> {
        self.blocks.get(&label).copied().ok_or_else(|| error!("%{label} is no block of this function"))
    }

    pub(super) fn begin(&mut self, label: Id) -> Result<()> {
        ensure!(self.label.replace(label).is_none(), "the block before this one does not end");
        self.b.block = self.block(label)?;
        Ok(())
    }

    fn edge(&mut self, to: Id) -> Result<Edge> {
        let mut edge = Edge::from(self.block(to)?);
        for id in self.label.and_then(|from| self.incoming.get(&(from, to))).cloned().unwrap_or_default() {
            edge.args.extend(self.value(id)?.parts);
        }
        Ok(edge)
    }

    /// Translates an instruction that ends a block, and tells whether it was one.
    pub(super) fn terminator(&mut self, i: &mut Instruction) -> Result<bool> {
        let terminator = match i.op {
            Op::Branch => Terminator::Jump(self.edge(i.word()?)?),
            Op::BranchConditional => {
                Terminator::Branch(self.scalar(i)?, [self.edge(i.word()?)?, self.edge(i.word()?)?])
            }
            Op::Return => Terminator::Return(Args::new()),
            Op::ReturnValue => Terminator::Return(self.operand(i)?.parts),
            Op::Unreachable => Terminator::Unreachable,
            Op::Switch => return self.switch(i).map(|()| true),
            _ => return Ok(false),
        };
        self.b.terminate(terminator);
        self.label = None;
        Ok(true)
    }

    fn switch(&mut self, i: &mut Instruction) -> Result<()> {
        let (selector, mut landings) = (self.scalar(i)?, FxHashMap::default());
        // The search takes blocks without arguments.
        let mut landing = |body: &mut Self, label: Id| -> Result<Block> {
            if let Some(&block) = landings.get(&label) {
                return Ok(block);
            }
            let block = body.b.function.add_block();
            body.b.function[block].terminator = Terminator::Jump(body.edge(label)?);
            landings.insert(label, block);
            Ok(block)
        };
        let (default, mut cases) = (landing(self, i.word()?)?, Vec::new());
        while !i.operands.is_empty() {
            cases.push((i.number(self.b.ty(selector).bits())?, landing(self, i.word()?)?));
        }
        self.b.switch(selector, &mut cases, default);
        self.label = None;
        Ok(())
    }

    pub(super) fn call(&mut self, job: &mut Job) -> Outcome {
        if job.i.op != Op::FunctionCall {
            return Ok(None);
        }
        let callee = self.unit.function(job.i.word()?);
        let args: Args = self.rest(job.i)?.into_iter().flat_map(|arg| arg.parts).collect();
        Ok(Some(self.b.call(callee, &args, &job.ty.leaf_types()?)))
    }
}
