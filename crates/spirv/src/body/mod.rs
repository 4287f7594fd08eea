//! The instructions inside a function.

mod arithmetic;
mod atomics;
mod composites;
mod control;
mod conversions;
mod enqueue;
mod extended;
mod groups;
mod images;
mod library;
mod memory;
mod pipes;
mod work_items;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;
use weft_ir::{self as ir, Args, BinaryOp, Block, Builder, CastOp, Function, Linkage, Span, Value};

pub use control::{entry_with_bytes, translate};

use crate::binary::{Id, Instruction};
use crate::constants::Word;
use crate::types::Ty;
use crate::unit::Unit;
use crate::{Result, ensure, error};

/// A value of SPIR-V: one value of the IR for each leaf of its type, with that leaf's type.
#[derive(Clone)]
struct Val {
    ty: Ty,
    parts: Args,
}

/// An instruction that has a result, after its type and id.
struct Job<'i, 'w> {
    ty: Ty,
    id: Id,
    i: &'i mut Instruction<'w>,
}

/// The parts of an instruction's result, or nothing if the instruction is of another family.
type Outcome = Result<Option<Args>>;

struct Body<'u, 'a> {
    unit: &'u mut Unit<'a>,
    b: Builder<'u>,
    values: FxHashMap<Id, Val>,
    blocks: FxHashMap<Id, Block>,
    /// The values that go from the first block to the phis of the second.
    incoming: FxHashMap<(Id, Id), Vec<Id>>,
    /// The block that has begun and not ended.
    label: Option<Id>,
}

impl<'u, 'a> Body<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, function: &'u mut Function) -> Self {
        let (values, blocks, incoming) = Default::default();
        Self { unit, b: Builder::new(function, Function::ENTRY), values, blocks, incoming, label: None }
    }

    /// Runs `make` at the end of the entry block, which dominates all of the function's own.
    fn in_prologue<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let block = std::mem::replace(&mut self.b.block, Function::ENTRY);
        let made = make(self);
        self.b.block = block;
        made
    }

    fn value(&mut self, id: Id) -> Result<Val> {
        if !self.values.contains_key(&id) {
            let value = self.in_prologue(|body| match body.unit.built_ins.get(&id).cloned() {
                Some((built_in, pointer)) => body.built_in(built_in, pointer),
                None => body.constant(id),
            })?;
            self.define(id, value.ty, value.parts)?;
        }
        let value = self.values[&id].clone();
        self.unit.spend(value.ty.weight).map(|()| value)
    }

    fn constant(&mut self, id: Id) -> Result<Val> {
        let constant = self.unit.constant(id).map_err(|_| error!("%{id} is no value that was defined before"))?;
        let (leaves, mut words) = (constant.ty.leaves()?, Vec::new());
        constant.add_words(&mut words);
        let parts =
            words.into_iter().zip(leaves).map(|(word, leaf)| self.word(word, leaf.ty)).collect::<Result<_>>()?;
        Ok(Val { ty: constant.ty.clone(), parts })
    }

    fn word(&mut self, word: Word, ty: ir::Type) -> Result<Value> {
        let Some(global) = word.base else { return Ok(self.b.function.bits(ty, word.bits)) };
        let base = self.b.global(global, self.unit.module.globals[global].space);
        let address = self.b.ptr_offset(base, word.bits as i64);
        self.reinterpret(address, ty)
    }

    fn operand(&mut self, i: &mut Instruction) -> Result<Val> {
        self.value(i.word()?)
    }

    fn rest(&mut self, i: &mut Instruction) -> Result<Vec<Val>> {
        std::mem::take(&mut i.operands).iter().map(|&id| self.value(id)).collect()
    }

    fn scalar(&mut self, i: &mut Instruction) -> Result<Value> {
        match self.operand(i)?.parts[..] {
            [value] => Ok(value),
            _ => Err(error!("a scalar is needed")),
        }
    }

    /// A scalar integer as an `i64`.
    fn index(&mut self, i: &mut Instruction, is_signed: bool) -> Result<Value> {
        let value = self.scalar(i)?;
        Ok(self.b.resize(value, ir::Type::I64, is_signed))
    }

    fn define(&mut self, id: Id, ty: Ty, parts: Args) -> Result<()> {
        let fits = parts.iter().map(|&part| self.b.ty(part)).eq(ty.leaf_types()?);
        ensure!(fits, "the result does not have its stated type");
        self.unit.spend(ty.weight)?;
        self.values.insert(id, Val { ty, parts });
        Ok(())
    }

    /// Reads `N` operands, and applies `each` to their lanes. A scalar operand stands in every lane.
    fn lanewise<const N: usize>(
        &mut self,
        job: &mut Job,
        mut each: impl FnMut(&mut Self, [Value; N]) -> Result<Value>,
    ) -> Outcome {
        let count = job.ty.leaves()?.len();
        let operands = (0..N).map(|_| self.operand(job.i)).collect::<Result<SmallVec<[Val; 3]>>>()?;
        ensure!(operands.iter().all(|value| [1, count].contains(&value.parts.len())), "the operands' sizes differ");
        let lane = |lane: usize| std::array::from_fn(|index| operands[index].parts[lane % operands[index].parts.len()]);
        (0..count).map(|index| each(self, lane(index))).collect::<Result<_>>().map(Some)
    }

    fn instruction(&mut self, i: &mut Instruction) -> Result<()> {
        let op = i.op;
        match op {
            Op::Line => self.b.span = Span { file: self.unit.file(i.word()?), line: i.word()?, column: i.word()? },
            Op::NoLine => self.b.span = Span::default(),
            Op::Label => self.begin(i.word()?)?,
            Op::ExtInst if i.operands.get(2).and_then(|set| self.unit.sets.get(set)) == Some(&false) => {}
            // Phis have become parameters already. The rest are hints.
            Op::Phi | Op::Nop | Op::LoopMerge | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop => {}
            Op::AssumeTrueKHR => {}
            _ if self.label.is_none() => return Err(error!("it stands outside all blocks")),
            _ if self.terminator(i)? || self.statement(i)? => {}
            _ => {
                let ty = self
                    .unit
                    .ty(i.word().unwrap_or(0))
                    .map_err(|_| error!("it is not supported, or has no result type"))?;
                let mut job = Job { ty, id: i.word()?, i };
                let parts = self.result(&mut job)?;
                self.define(job.id, job.ty, parts)?;
            }
        }
        Ok(())
    }

    /// Translates an instruction without a result, and tells whether it was one.
    fn statement(&mut self, i: &mut Instruction) -> Result<bool> {
        match i.op {
            Op::Store => self.store_instruction(i)?,
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(i)?,
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(i)?,
            Op::ControlBarrier | Op::GroupWaitEvents | Op::MemoryBarrier => self.barrier(i)?,
            Op::ImageWrite => self.image_write(i)?,
            _ => return Ok(self.pipe_statement(i)? || self.event_statement(i)?),
        }
        Ok(true)
    }

    fn result(&mut self, job: &mut Job) -> Result<Args> {
        let families = [
            Self::arithmetic,
            Self::memory,
            Self::composite,
            Self::conversion,
            Self::call,
            Self::extended,
            Self::atomic,
            Self::image,
            Self::group,
            Self::pipe,
            Self::enqueue,
            Self::clock,
        ];
        families
            .into_iter()
            .find_map(|family| family(self, job).transpose())
            .unwrap_or(Err(error!("it is not supported")))
    }
}

/// The value of a specialisation constant's operation: whatever the same instruction folds to in a function.
pub fn evaluate(unit: &mut Unit, ty: &Ty, id: Id, i: &mut Instruction) -> Result<SmallVec<[Word; 1]>> {
    let mut scratch = Function::new("", Linkage::Internal, &[], &[]);
    let mut body = Body::new(unit, &mut scratch);
    let parts = body.result(&mut Job { ty: ty.clone(), id, i })?;
    body.define(id, ty.clone(), parts.clone())?;
    parts.iter().map(|&part| folded(&scratch, part).ok_or_else(|| error!("its value is not constant"))).collect()
}

fn folded(function: &Function, mut value: Value) -> Option<Word> {
    let mut bits = 0_u64;
    loop {
        let inst = &function[value];
        match inst.op {
            ir::Op::Const(own) => return Some(Word { bits: bits.wrapping_add(own), base: None }),
            ir::Op::Undef => return Some(Word::default()),
            ir::Op::Global(global) => return Some(Word { bits, base: Some(global) }),
            ir::Op::Cast(CastOp::Bitcast | CastOp::Space) => {}
            ir::Op::PtrAdd | ir::Op::Binary(BinaryOp::Add) => {
                bits = bits.wrapping_add(function.as_const(inst.args[1])?)
            }
            _ => return None,
        }
        value = inst.args[0];
    }
}
