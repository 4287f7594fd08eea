//! Notes what the analysis says of each block as it is written out, for a report.

use weft_ir::report::{Divergence, Remark};
use weft_ir::{Block, Op, Terminator};
use weft_opt::analysis::remarks;

use super::Emitter;
use super::accesses::Accesses;

impl Emitter<'_, '_, '_> {
    pub(super) fn observe(&mut self, block: Block, accesses: &mut Accesses) {
        let source = self.source;
        if self.context.observed.is_none() || self.layout.lanes == 1 {
            return;
        }
        let step =
            |value| if source.values[value].ty.is_ptr() { self.address_shape(value) } else { self.shape(value) }.lane;
        let mask = self.mask.as_ref().map(|masks| masks[0]);
        let is_nearby = |access| {
            let is_grouped = !matches!(source.values[access].op, Op::Atomic(..));
            is_grouped && self.spread(accesses.group_of(access), mask).is_dense()
        };
        let mut found = remarks::accesses(source, block, step, is_nearby);
        if let Terminator::Branch(condition, _) = source[block].terminator {
            let divergence =
                if self.shape(condition).lane == Some(0) { Divergence::Never } else { Divergence::Possible };
            found.push((source[block].span, Remark::Branch(divergence)));
        }
        if let Some(observed) = &mut self.context.observed {
            observed.add(self.bail.is_some(), found);
        }
    }
}
