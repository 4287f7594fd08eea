//! Constants, specialisation constants, and the variables of a module.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::{BuiltIn, Decoration, Op, SamplerAddressingMode, SamplerFilterMode};
use weft_ir::image::sampler;
use weft_ir::{self as ir, Global, GlobalId, Linkage, Relocation, Space};

use crate::annotations::Annotations;
use crate::binary::{Id, Instruction};
use crate::types::{Kind, Ty, Type};
use crate::unit::Unit;
use crate::{Result, body, ensure, error};

/// One scalar: its bits, plus the address of a variable if it has a base.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u64,
    pub base: Option<GlobalId>,
}

pub enum Content {
    /// It also stands for an undefined value.
    Null,
    /// One for each leaf of the type.
    Words(SmallVec<[Word; 1]>),
    /// One for each part of the type, and like it.
    Parts(Vec<Rc<Constant>>),
}

pub struct Constant {
    pub ty: Ty,
    pub content: Content,
}

impl Constant {
    /// Adds a word for each leaf. The type is small enough for a value.
    pub fn add_words(&self, words: &mut Vec<Word>) {
        match &self.content {
            Content::Null => words.resize(words.len() + self.ty.leaf_count as usize, Word::default()),
            Content::Words(own) => words.extend(own),
            Content::Parts(parts) => parts.iter().for_each(|part| part.add_words(words)),
        }
    }
}

/// The size of each specialisation constant that has an id. A boolean takes one byte.
pub fn spec_sizes(instructions: &[Instruction], annotations: &Annotations) -> Result<BTreeMap<u32, usize>> {
    let (mut widths, mut sizes) = (FxHashMap::default(), BTreeMap::new());
    for instruction in instructions {
        instruction.with(|i| {
            if matches!(i.op, Op::TypeInt | Op::TypeFloat) {
                widths.insert(i.word()?, i.word()? as usize / 8);
            } else if matches!(i.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) {
                let size = widths.get(&i.word()?).map_or(1, |&size| size.min(8));
                sizes.extend(annotations.number(i.word()?, Decoration::SpecId).map(|id| (id, size)));
            }
            Ok(())
        })?;
    }
    Ok(sizes)
}

fn sampler_bits(i: &mut Instruction) -> Result<u64> {
    let addressing = match i.choice(SamplerAddressingMode::from_u32)? {
        SamplerAddressingMode::None => sampler::ADDRESS_NONE,
        SamplerAddressingMode::ClampToEdge => sampler::ADDRESS_CLAMP_TO_EDGE,
        SamplerAddressingMode::Clamp => sampler::ADDRESS_CLAMP,
        SamplerAddressingMode::Repeat => sampler::ADDRESS_REPEAT,
        SamplerAddressingMode::RepeatMirrored => sampler::ADDRESS_MIRRORED_REPEAT,
    };
    let normalized = if i.word()? != 0 { sampler::NORMALIZED_COORDS } else { 0 };
    let filter = match i.choice(SamplerFilterMode::from_u32)? {
        SamplerFilterMode::Nearest => sampler::FILTER_NEAREST,
        SamplerFilterMode::Linear => sampler::FILTER_LINEAR,
    };
    Ok((addressing | normalized | filter).into())
}

impl Unit<'_> {
    pub fn constant(&self, id: Id) -> Result<Rc<Constant>> {
        self.constants.get(&id).cloned().ok_or_else(|| error!("%{id} is no constant that was defined before"))
    }

    /// The bits of a scalar constant.
    pub fn number(&self, id: Id) -> Result<u64> {
        let constant = self.constant(id)?;
        match (&constant.ty.kind, &constant.content) {
            (Kind::Lanes(_, 1), Content::Null) => Ok(0),
            (Kind::Lanes(_, 1), Content::Words(words)) if words[0].base.is_none() => Ok(words[0].bits),
            _ => Err(error!("%{id} is no constant number")),
        }
    }

    /// Reads an instruction outside all functions that has a result type.
    pub fn define_constant(&mut self, i: &mut Instruction) -> Result<()> {
        let (ty, id) = (self.ty(i.word()?)?, i.word()?);
        let chosen = self.annotations.number(id, Decoration::SpecId).and_then(|id| self.chosen.get(&id).copied());
        let scalar = |bits: u64| Ok(Content::Words(smallvec![Word { bits: bits & ty.lane()?.ones(), base: None }]));
        let content = match i.op {
            Op::ConstantNull | Op::Undef => Content::Null,
            Op::ConstantTrue | Op::ConstantFalse => scalar((i.op == Op::ConstantTrue).into())?,
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                scalar(chosen.map_or(i.op == Op::SpecConstantTrue, |bits| bits != 0).into())?
            }
            Op::Constant => scalar(i.number(ty.lane()?.bits())?)?,
            Op::SpecConstant => scalar(chosen.unwrap_or(i.number(ty.lane()?.bits())?))?,
            Op::ConstantSampler => scalar(sampler_bits(i)?)?,
            Op::ConstantComposite | Op::SpecConstantComposite => Content::Parts(self.parts(&ty, i.operands)?),
            Op::SpecConstantOp => {
                i.op = i.choice(Op::from_u32)?;
                Content::Words(body::evaluate(self, &ty, id, i)?)
            }
            _ => match self.define_variable(&ty, id, i)? {
                Some(global) => Content::Words(smallvec![Word { bits: 0, base: Some(global) }]),
                None => return Ok(()),
            },
        };
        let fits = !matches!(&content, Content::Words(words) if words.len() as u64 != ty.leaf_count);
        ensure!(fits, "the constant does not have its type");
        self.constants.insert(id, Rc::new(Constant { ty, content }));
        Ok(())
    }

    fn parts(&self, ty: &Type, ids: &[Id]) -> Result<Vec<Rc<Constant>>> {
        let count = ty.part_count();
        ensure!(ids.len() as u64 == count, "the type has {count} parts");
        ensure!(count > 0 || ty.leaf_count == 0, "the type is no composite");
        let part = |(index, &id)| {
            let (part, (wanted, _)) = (self.constant(id)?, ty.part(index)?);
            ensure!(part.ty.is_like(&wanted), "part {index} has a wrong type");
            Ok(part)
        };
        (0..).zip(ids).map(part).collect()
    }

    /// Gives nothing for a built-in variable.
    fn define_variable(&mut self, pointer: &Ty, id: Id, i: &mut Instruction) -> Result<Option<GlobalId>> {
        let (ty, space) = (self.target(pointer)?, pointer.lane()?.space().unwrap_or(Space::Private));
        if let Some(number) = self.annotations.number(id, Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or_else(|| error!("{number} is no built-in variable"))?;
            self.built_ins.insert(id, (built_in, pointer.clone()));
            return Ok(None);
        }
        let (_storage, (name, linkage), align) = (i.word()?, self.symbol(id)?, self.alignment(id, &ty));
        let mut global =
            Global { name, linkage, space, size: ty.size, align, data: Vec::new(), relocations: Vec::new() };
        // Compilers give local variables an undefined initialiser.
        if let Some(initialiser) = i.optional().filter(|_| space != Space::Local) {
            self.write(&*self.constant(initialiser)?, 0, &mut global)?;
        }
        Ok(Some(self.module.globals.push(global)))
    }

    /// The alignment of the variable `id`.
    pub fn alignment(&self, id: Id, ty: &Type) -> u32 {
        self.annotations.number(id, Decoration::Alignment).unwrap_or(1).max(ty.align)
    }

    /// A variable that holds a constant.
    pub fn place_in_memory(&mut self, constant: &Constant) -> Result<GlobalId> {
        let Type { size, align, .. } = *constant.ty;
        let (name, linkage, space) = ("initialiser".into(), Linkage::Internal, Space::Constant);
        let mut global = Global { name, linkage, space, size, align, data: Vec::new(), relocations: Vec::new() };
        self.write(constant, 0, &mut global)?;
        Ok(self.module.globals.push(global))
    }

    fn write(&mut self, constant: &Constant, offset: u64, global: &mut Global) -> Result<()> {
        self.spend(1)?;
        match &constant.content {
            Content::Null => {}
            Content::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    self.write(part, offset + constant.ty.part(index)?.1, global)?;
                }
            }
            Content::Words(words) => {
                self.spend(constant.ty.weight)?;
                for (word, leaf) in words.iter().zip(constant.ty.leaves()?) {
                    self.write_word(*word, leaf.ty, offset + leaf.offset, global)?;
                }
            }
        }
        Ok(())
    }

    fn write_word(&mut self, word: Word, ty: ir::Type, offset: u64, global: &mut Global) -> Result<()> {
        let size = ty.bits().div_ceil(8) as usize;
        if let Some(target) = word.base {
            ensure!(size == 8, "an address does not fit in {size} bytes");
            global.relocations.push(Relocation { offset, target });
        }
        if word.bits != 0 {
            // Words come in order. Zeros between them cost far less than instructions do.
            self.spend(offset.saturating_sub(global.data.len() as u64) / 64)?;
            global.data.resize(offset as usize, 0);
            global.data.extend(&word.bits.to_le_bytes()[..size]);
        }
        Ok(())
    }
}
