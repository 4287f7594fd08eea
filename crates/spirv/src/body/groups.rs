//! What work-groups and sub-groups do together.

use spirv::{GroupOperation, Op};
use weft_ir::{Args, Scope};

use super::{Body, Job, Outcome};
use crate::binary::Instruction;
use crate::types::Type;
use crate::{Result, error};

/// For a reduction or scan: the operator's name in OpenCL C, its sign, and whether the whole group takes part.
fn operator(op: Op) -> Option<(&'static str, &'static str, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd => ("add", "u", true),
        Op::GroupUMin | Op::GroupFMin => ("min", "u", true),
        Op::GroupUMax | Op::GroupFMax => ("max", "u", true),
        Op::GroupSMin => ("min", "s", true),
        Op::GroupSMax => ("max", "s", true),
        Op::GroupIMulKHR | Op::GroupFMulKHR => ("mul", "u", true),
        Op::GroupBitwiseAndKHR => ("and", "u", true),
        Op::GroupBitwiseOrKHR => ("or", "u", true),
        Op::GroupBitwiseXorKHR => ("xor", "u", true),
        Op::GroupLogicalAndKHR => ("logical_and", "u", true),
        Op::GroupLogicalOrKHR => ("logical_or", "u", true),
        Op::GroupLogicalXorKHR => ("logical_xor", "u", true),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", "u", false),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", "u", false),
        Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => ("min", "u", false),
        Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => ("max", "u", false),
        Op::GroupNonUniformSMin => ("min", "su", false),
        Op::GroupNonUniformSMax => ("max", "su", false),
        Op::GroupNonUniformBitwiseAnd => ("and", "u", false),
        Op::GroupNonUniformBitwiseOr => ("or", "u", false),
        Op::GroupNonUniformBitwiseXor => ("xor", "u", false),
        Op::GroupNonUniformLogicalAnd => ("logical_and", "u", false),
        Op::GroupNonUniformLogicalOr => ("logical_or", "u", false),
        Op::GroupNonUniformLogicalXor => ("logical_xor", "u", false),
        _ => return None,
    })
}

/// For the rest: the call after its `work_group` or `sub_group`, and whether it is made for each lane.
fn plain(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupAll => ("_all($0)", false),
        Op::GroupAny => ("_any($0)", false),
        Op::GroupNonUniformElect => ("_elect()", false),
        Op::GroupNonUniformAll => ("_non_uniform_all($0)", false),
        Op::GroupNonUniformAny => ("_non_uniform_any($0)", false),
        Op::GroupNonUniformBallot => ("_ballot($0)", false),
        Op::GroupNonUniformInverseBallot => ("_inverse_ballot($0)", false),
        Op::GroupNonUniformBallotBitExtract => ("_ballot_bit_extract($0, (uint)$1)", false),
        Op::GroupNonUniformBallotFindLSB => ("_ballot_find_lsb($0)", false),
        Op::GroupNonUniformBallotFindMSB => ("_ballot_find_msb($0)", false),
        Op::GroupNonUniformBroadcast => ("_non_uniform_broadcast($0, (uint)$1)", true),
        Op::GroupNonUniformBroadcastFirst => ("_broadcast_first($0)", true),
        Op::GroupNonUniformShuffle => ("_shuffle($0, (uint)$1)", true),
        Op::GroupNonUniformShuffleXor => ("_shuffle_xor($0, (uint)$1)", true),
        Op::GroupNonUniformShuffleUp => ("_shuffle_up($0, (uint)$1)", true),
        Op::GroupNonUniformShuffleDown => ("_shuffle_down($0, (uint)$1)", true),
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Reads a scope, and gives the start of the names of its built-ins.
    pub(super) fn group_name(&mut self, i: &mut Instruction) -> Result<&'static str> {
        Ok(if self.execution_scope(i)? == Scope::WorkGroup { "work_group" } else { "sub_group" })
    }

    pub(super) fn group(&mut self, job: &mut Job) -> Outcome {
        let op = job.i.op;
        if let Some((call, is_per_lane)) = plain(op) {
            let (expression, args) = (format!("{}{call}", self.group_name(job.i)?), self.rest(job.i)?);
            let library = if is_per_lane { Self::library_each } else { Self::library };
            return library(self, &job.ty, &expression, "u", &args).map(Some);
        }
        if let Some((name, signs, is_uniform)) = operator(op) {
            let (group, who) = (self.group_name(job.i)?, if is_uniform { "" } else { "_non_uniform" });
            let expression = match job.i.choice(GroupOperation::from_u32)? {
                GroupOperation::Reduce => format!("{group}{who}_reduce_{name}($0)"),
                GroupOperation::InclusiveScan => format!("{group}{who}_scan_inclusive_{name}($0)"),
                GroupOperation::ExclusiveScan => format!("{group}{who}_scan_exclusive_{name}($0)"),
                GroupOperation::ClusteredReduce => format!("{group}_clustered_reduce_{name}($0, (uint)$1)"),
                other => return Err(error!("{other:?} is not supported")),
            };
            let args = self.rest(job.i)?;
            return self.library_each(&job.ty, &expression, signs, &args).map(Some);
        }
        let special = match op {
            Op::GroupBroadcast => Self::broadcast,
            Op::GroupNonUniformAllEqual => Self::all_equal,
            Op::GroupNonUniformBallotBitCount => Self::ballot_count,
            Op::GroupNonUniformRotateKHR => Self::rotate,
            Op::GroupAsyncCopy => Self::async_copy,
            _ => return Ok(None),
        };
        let group = self.group_name(job.i)?;
        special(self, job, group).map(Some)
    }

    fn broadcast(&mut self, job: &mut Job, group: &str) -> Result<Args> {
        let (value, id) = (self.operand(job.i)?, self.operand(job.i)?);
        let args: Vec<_> = std::iter::once(value).chain((0..id.ty.lanes()).map(|dim| id.lane(dim))).collect();
        let ids = ["(uint)$1", "(uint)$2", "(uint)$3"][..id.ty.lanes().min(3).into()].join(", ");
        self.library_each(&job.ty, &format!("{group}_broadcast($0, {ids})"), "u", &args)
    }

    fn all_equal(&mut self, job: &mut Job, group: &str) -> Result<Args> {
        let value = self.operand(job.i)?;
        let lanes = Type::lanes_of(job.ty.lane()?, value.ty.lanes());
        let each = self.library_each(&lanes, &format!("{group}_non_uniform_all_equal($0)"), "u", &[value])?;
        Ok(each.into_iter().reduce(|a, b| self.b.binary(weft_ir::BinaryOp::And, a, b)).into_iter().collect())
    }

    fn ballot_count(&mut self, job: &mut Job, group: &str) -> Result<Args> {
        let name = match job.i.choice(GroupOperation::from_u32)? {
            GroupOperation::InclusiveScan => "inclusive_scan",
            GroupOperation::ExclusiveScan => "exclusive_scan",
            _ => "bit_count",
        };
        let args = self.rest(job.i)?;
        self.library(&job.ty, &format!("{group}_ballot_{name}($0)"), "u", &args)
    }

    fn rotate(&mut self, job: &mut Job, group: &str) -> Result<Args> {
        let args = self.rest(job.i)?;
        let call = if args.len() > 2 { "clustered_rotate($0, (int)$1, (uint)$2)" } else { "rotate($0, (int)$1)" };
        self.library_each(&job.ty, &format!("{group}_{call}"), "u", &args)
    }

    fn async_copy(&mut self, job: &mut Job, group: &str) -> Result<Args> {
        let args = self.rest(job.i)?;
        let is_dense = args.get(3).and_then(|stride| self.b.function.as_const(*stride.parts.first()?)) == Some(1);
        let call = if is_dense { "copy($0, $1, $2, $4)" } else { "strided_copy($*)" };
        self.library(&job.ty, &format!("async_{group}_{call}"), "u", &args)
    }
}
