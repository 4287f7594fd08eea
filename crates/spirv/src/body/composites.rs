//! Building and taking apart vectors, arrays and structs. Only a variable index costs any instruction.

use std::ops::Range;

use spirv::Op;
use weft_ir::{Args, IntCond};

use super::{Body, Job, Outcome};
use crate::types::{Kind, Ty};
use crate::{Result, ensure, error};

/// Which of a value's parts the nested `indices` pick.
fn picked(mut ty: Ty, indices: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in indices {
        let (part, _) = ty.part(index.into())?;
        start += match &ty.kind {
            Kind::Struct(members) => members[..index as usize].iter().map(|(member, _)| member.leaf_count).sum(),
            _ => u64::from(index) * part.leaf_count,
        };
        ty = part;
    }
    Ok(start as usize..(start + ty.leaf_count) as usize)
}

impl Body<'_, '_> {
    pub(super) fn composite(&mut self, job: &mut Job) -> Outcome {
        let i = &mut *job.i;
        Ok(Some(match i.op {
            Op::Undef => job.ty.leaf_types()?.into_iter().map(|ty| self.b.function.undef(ty)).collect(),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.operand(i)?.parts,
            Op::CompositeConstruct | Op::SampledImage => {
                self.rest(i)?.into_iter().flat_map(|part| part.parts).collect()
            }
            Op::Image => self.operand(i)?.parts.into_iter().take(1).collect(),
            Op::CompositeExtract => {
                let whole = self.operand(i)?;
                whole.parts[picked(whole.ty, i.operands)?].into()
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (self.operand(i)?, self.operand(i)?);
                let place = &mut whole.parts[picked(whole.ty, i.operands)?];
                ensure!(place.len() == part.parts.len(), "the part has a wrong type");
                place.copy_from_slice(&part.parts);
                whole.parts
            }
            Op::VectorShuffle => {
                let (mut lanes, any) = (self.operand(i)?.parts, self.b.function.undef(job.ty.lane()?));
                lanes.extend(self.operand(i)?.parts);
                let pick = |&lane: &u32| if lane == u32::MAX { Some(any) } else { lanes.get(lane as usize).copied() };
                i.operands
                    .iter()
                    .map(pick)
                    .collect::<Option<_>>()
                    .ok_or_else(|| error!("a lane is outside the vectors"))?
            }
            Op::VectorExtractDynamic => {
                let (lanes, index) = (self.operand(i)?.parts, self.scalar(i)?);
                let choose = |(_, chosen), (place, lane)| {
                    let is_here = self.b.icmp_with(IntCond::Eq, index, place);
                    (place, self.b.select(is_here, lane, chosen))
                };
                (0..).zip(lanes).reduce(choose).map(|(_, chosen)| chosen).into_iter().collect()
            }
            Op::VectorInsertDynamic => {
                let (lanes, new, index) = (self.operand(i)?.parts, self.scalar(i)?, self.scalar(i)?);
                let replace = |(place, lane)| {
                    let is_here = self.b.icmp_with(IntCond::Eq, index, place);
                    self.b.select(is_here, new, lane)
                };
                (0..).zip(lanes).map(replace).collect::<Args>()
            }
            _ => return Ok(None),
        }))
    }
}
