//! How a kernel is vectorised, as the emitter saw it.

use std::collections::BTreeSet;

use weft_ir::launch::Facts;
use weft_ir::report::{CpuReport, Divergence, Remark, Remarks};
use weft_ir::{Module, Span};
use weft_opt::analysis::remarks::private_memory;

use crate::grid::Grid;
use crate::{Plan, Target, lower_observed};

/// What is noted while a kernel is lowered.
#[derive(Default)]
pub struct Observed {
    layout: [u32; 3],
    dim: u8,
    /// On the copies that guess, which run most work-items, and on the others.
    guessing: Remarks,
    general: Remarks,
}

impl Observed {
    pub fn arrange(&mut self, grid: &Grid) {
        self.layout = [grid.layout.lanes.into(), grid.layout.columns as u32, grid.layout.rows as u32];
        self.dim = grid.dims[0] as u8;
    }

    pub fn add(&mut self, is_guessing: bool, found: Vec<(Span, Remark)>) {
        if is_guessing { &mut self.guessing } else { &mut self.general }.extend(found);
    }

    /// A general copy counts only where no other was written, and to tell that a branch is uniform by a guess.
    fn remarks(self) -> Remarks {
        let covered: BTreeSet<_> = self.guessing.iter().map(|&(span, _)| span).collect();
        let guessed = self.guessing.into_iter().map(|(span, remark)| match remark {
            Remark::Branch(Divergence::Never)
                if self.general.contains(&(span, Remark::Branch(Divergence::Possible))) =>
            {
                (span, Remark::Branch(Divergence::AtEdge))
            }
            _ => (span, remark),
        });
        guessed.chain(self.general.iter().filter(|(span, _)| !covered.contains(span)).cloned()).collect()
    }
}

/// Reports on the one kernel of an optimised module under `plan`.
///
/// Where that has one lane, the remarks are on vectors of work-items all the same, since they show why those lost.
pub fn report(module: &Module, facts: &Facts, target: &Target, plan: Plan) -> CpuReport {
    let observe = |plan| {
        let mut observed = Observed::default();
        lower_observed(module.clone(), facts, target, plan, Some(&mut observed));
        observed
    };
    let chosen = observe(plan);
    let (layout, dim) = (chosen.layout, chosen.dim);
    let has_vector_loops = layout[0] == 1 && !chosen.general.is_empty();
    let vectors = Plan { dim, ..Plan::new((target.register_bits / 32) as u16, 1, 1) };
    let (private_bytes, mut remarks) = private_memory(module);
    remarks.extend(if layout[0] == 1 { observe(vectors) } else { chosen }.remarks());
    CpuReport { layout, dim, has_vector_loops, private_bytes, remarks }
}
