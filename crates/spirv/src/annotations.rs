//! What a module says about its ids before it defines them.

use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};
use weft_ir::Linkage;

use crate::binary::{Id, Instruction};
use crate::{Result, ensure};

/// Far more than can apply to one id. It keeps groups of decorations from multiplying.
const MOST_DECORATIONS: usize = 32;

#[derive(Default)]
pub struct Annotations<'w> {
    pub names: FxHashMap<Id, String>,
    pub strings: FxHashMap<Id, String>,
    /// Each is the instruction from its decoration on.
    decorations: FxHashMap<Id, Vec<Instruction<'w>>>,
    /// Each is the instruction from its mode on.
    pub modes: FxHashMap<Id, Vec<Instruction<'w>>>,
    pub param_counts: FxHashMap<Id, usize>,
    pub entry_points: Vec<Instruction<'w>>,
}

impl<'w> Annotations<'w> {
    pub fn read(instructions: &[Instruction<'w>]) -> Result<Self> {
        let mut annotations = Self::default();
        let mut preamble = instructions.iter().take_while(|instruction| instruction.op != Op::Function);
        preamble.try_for_each(|instruction| instruction.with(|instruction| annotations.note(instruction)))?;
        let mut function = 0;
        for instruction in instructions {
            match instruction.op {
                Op::Function => function = instruction.operands.get(1).copied().unwrap_or(0),
                Op::FunctionParameter => *annotations.param_counts.entry(function).or_default() += 1,
                _ => {}
            }
        }
        Ok(annotations)
    }

    fn note(&mut self, i: &mut Instruction<'w>) -> Result<()> {
        match i.op {
            Op::Name => _ = self.names.insert(i.word()?, i.string()?),
            Op::String => _ = self.strings.insert(i.word()?, i.string()?),
            Op::EntryPoint => self.entry_points.push(*i),
            Op::ExecutionMode | Op::ExecutionModeId => add(self.modes.entry(i.word()?).or_default(), &[*i])?,
            Op::Decorate | Op::DecorateId => {
                let target = i.word()?;
                if i.operands.first() != Some(&(Decoration::UserSemantic as u32)) {
                    add(self.decorations.entry(target).or_default(), &[*i])?;
                }
            }
            Op::GroupDecorate => {
                let group = self.decorations.get(&i.word()?).cloned().unwrap_or_default();
                i.operands.iter().try_for_each(|&target| add(self.decorations.entry(target).or_default(), &group))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The operands of each decoration of this kind.
    fn all(&self, id: Id, kind: Decoration) -> impl Iterator<Item = Instruction<'w>> {
        let decorations = self.decorations.get(&id).into_iter().flatten().copied();
        decorations.filter_map(move |mut rest| (rest.optional() == Some(kind as u32)).then_some(rest))
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.all(id, kind).next().is_some()
    }

    /// The operand of a decoration that has one.
    pub fn number(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.all(id, kind).next()?.optional()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(id, Decoration::FuncParamAttr).any(|rest| rest.operands == [attribute as u32])
    }

    pub fn name(&self, id: Id) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
    }

    /// The name and linkage of a function or variable.
    pub fn symbol(&self, id: Id) -> Result<(String, Linkage)> {
        let Some(mut rest) = self.all(id, Decoration::LinkageAttributes).next() else {
            return Ok((self.name(id), Linkage::Internal));
        };
        let name = rest.string()?;
        Ok(match rest.choice(LinkageType::from_u32)? {
            LinkageType::Export => (name, Linkage::Export),
            LinkageType::Import => (name, Linkage::Import),
            LinkageType::LinkOnceODR => (name, Linkage::Shared),
        })
    }
}

fn add<'w>(list: &mut Vec<Instruction<'w>>, more: &[Instruction<'w>]) -> Result<()> {
    list.extend(more);
    ensure!(list.len() <= MOST_DECORATIONS, "an id has more than {MOST_DECORATIONS} decorations or modes");
    Ok(())
}
