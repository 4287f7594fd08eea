//! Pipes. SPIR-V gives a packet's size and alignment with each instruction, where OpenCL C has a type.

use spirv::Op;
use weft_ir::Args;

use super::{Body, Job, Outcome};
use crate::binary::Instruction;
use crate::types::{Kind, Type};
use crate::{Result, error};

impl Body<'_, '_> {
    /// Calls the built-in `name`. With `by_group`, the first operand is a scope that starts the name.
    fn pipe_call(&mut self, result: &Type, i: &mut Instruction, name: &str, by_group: bool) -> Result<Args> {
        let group = if by_group { format!("{}_", self.group_name(i)?) } else { String::new() };
        let &[ref operands @ .., size, align] = i.operands else { return Err(error!("an operand is missing")) };
        i.operands = operands;
        let args = self.rest(i)?;
        let (size, align) = (self.unit.number(size)?, self.unit.number(align)?);
        let (packet, mut types) = (self.unit.wrappers.packet(size, align), self.c_types("u", &args)?);
        for (arg, name) in args.iter().zip(&mut types) {
            match arg.ty.kind {
                Kind::Pipe(access) => *name = format!("{access} pipe {packet}"),
                Kind::Pointer(space, _) => *name = format!("{space} {packet} *"),
                _ => {}
            }
        }
        self.library_typed(result, &format!("{group}{name}($*)"), &types, &args)
    }

    pub(super) fn pipe(&mut self, job: &mut Job) -> Outcome {
        let (name, by_group) = match job.i.op {
            Op::IsValidReserveId => return self.library_on_rest(job, "is_valid_reserve_id($0)", "u"),
            Op::ReadPipe | Op::ReservedReadPipe => ("read_pipe", false),
            Op::WritePipe | Op::ReservedWritePipe => ("write_pipe", false),
            Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
            Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
            Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
            Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
            Op::GetNumPipePackets => ("get_pipe_num_packets", false),
            Op::GetMaxPipePackets => ("get_pipe_max_packets", false),
            _ => return Ok(None),
        };
        self.pipe_call(&job.ty, job.i, name, by_group).map(Some)
    }

    /// Translates a commit, and tells whether the instruction was one.
    pub(super) fn pipe_statement(&mut self, i: &mut Instruction) -> Result<bool> {
        let (name, by_group) = match i.op {
            Op::CommitReadPipe => ("commit_read_pipe", false),
            Op::CommitWritePipe => ("commit_write_pipe", false),
            Op::GroupCommitReadPipe => ("commit_read_pipe", true),
            Op::GroupCommitWritePipe => ("commit_write_pipe", true),
            _ => return Ok(false),
        };
        self.pipe_call(&Type::void(), i, name, by_group).map(|_| true)
    }
}
