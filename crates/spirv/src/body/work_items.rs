//! The built-in variables, which tell a work-item where it is, and the clock.

use spirv::{BuiltIn, Op};
use weft_ir::{Args, Query};

use super::{Body, Job, Outcome, Val};
use crate::types::Ty;
use crate::{Result, ensure, error};

enum Source {
    Query(Query),
    Call(&'static str),
}

fn source(built_in: BuiltIn) -> Option<Source> {
    Some(match built_in {
        BuiltIn::GlobalInvocationId => Source::Query(Query::GlobalId),
        BuiltIn::LocalInvocationId => Source::Query(Query::LocalId),
        BuiltIn::WorkgroupId => Source::Query(Query::GroupId),
        BuiltIn::GlobalSize => Source::Query(Query::GlobalSize),
        BuiltIn::WorkgroupSize => Source::Query(Query::LocalSize),
        BuiltIn::EnqueuedWorkgroupSize => Source::Query(Query::EnqueuedLocalSize),
        BuiltIn::NumWorkgroups => Source::Query(Query::NumGroups),
        BuiltIn::GlobalOffset => Source::Query(Query::GlobalOffset),
        BuiltIn::WorkDim => Source::Query(Query::WorkDim),
        BuiltIn::SubgroupMaxSize => Source::Query(Query::MaxSubGroupSize),
        BuiltIn::GlobalLinearId => Source::Call("get_global_linear_id()"),
        BuiltIn::LocalInvocationIndex => Source::Call("get_local_linear_id()"),
        BuiltIn::SubgroupSize => Source::Call("get_sub_group_size()"),
        BuiltIn::NumSubgroups => Source::Call("get_num_sub_groups()"),
        BuiltIn::NumEnqueuedSubgroups => Source::Call("get_enqueued_num_sub_groups()"),
        BuiltIn::SubgroupId => Source::Call("get_sub_group_id()"),
        BuiltIn::SubgroupLocalInvocationId => Source::Call("get_sub_group_local_id()"),
        BuiltIn::SubgroupEqMask => Source::Call("get_sub_group_eq_mask()"),
        BuiltIn::SubgroupGeMask => Source::Call("get_sub_group_ge_mask()"),
        BuiltIn::SubgroupGtMask => Source::Call("get_sub_group_gt_mask()"),
        BuiltIn::SubgroupLeMask => Source::Call("get_sub_group_le_mask()"),
        BuiltIn::SubgroupLtMask => Source::Call("get_sub_group_lt_mask()"),
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Every scope has the same clock.
    pub(super) fn clock(&mut self, job: &mut Job) -> Outcome {
        if job.i.op != Op::ReadClockKHR {
            return Ok(None);
        }
        let expression = if job.ty.lanes() == 2 { "clock_read_hilo_device()" } else { "clock_read_device()" };
        self.library(&job.ty, expression, "u", &[]).map(Some)
    }

    /// A pointer to a private copy of the variable, which the optimiser turns back into values.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, pointer: Ty) -> Result<Val> {
        let ty = self.unit.target(&pointer)?;
        let lane = ty.lane()?;
        let parts: Args =
            match source(built_in).ok_or_else(|| error!("OpenCL has no built-in variable {built_in:?}"))? {
                Source::Query(query) => {
                    ensure!(lane.is_int() && ty.lanes() <= 3, "{built_in:?} has a wrong type");
                    let answers: Args = (0..ty.lanes()).map(|dim| self.b.query(query, dim)).collect();
                    answers.into_iter().map(|answer| self.b.resize(answer, lane, false)).collect()
                }
                Source::Call(expression) => self.library(&ty, expression, "u", &[])?,
            };
        let address = self.spill(&ty, &parts)?;
        Ok(Val { parts: Args::from_slice(&[self.reinterpret(address, pointer.lane()?)?]), ty: pointer })
    }
}
