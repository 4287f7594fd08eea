//! Kernels that enqueue kernels, and their events.
//!
//! The function to launch is called from a block of OpenCL C, so the front end makes its kernel and the request.

use spirv::Op;
use weft_ir::{self as ir, Args, Space};

use super::library::MOST_ARGS;
use super::{Body, Job, Outcome, Val};
use crate::binary::Instruction;
use crate::types::{Kind, Type};
use crate::{Result, ensure, error};

/// Makes `range` from the argument `$n`. SPIR-V's struct has padding where the library's first member goes on.
fn range_from(n: usize) -> String {
    format!("ndrange_t range = *(generic ndrange_t *)${n};\nrange.dimensions = (uint)range.dimensions;\n")
}

impl Body<'_, '_> {
    /// A pointer to a range. Some producers pass one already.
    fn range(&mut self, i: &mut Instruction) -> Result<Val> {
        let range = self.operand(i)?;
        if matches!(range.ty.kind, Kind::Pointer(..)) {
            return Ok(range);
        }
        let address = self.spill(&range.ty, &range.parts)?;
        Ok(Val { ty: Type::pointer_to_anything(Space::Private), parts: Args::from_slice(&[address]) })
    }

    /// Reads a function and its captures, which join `args`. Gives a statement that copies them, and the block.
    fn launched(&mut self, i: &mut Instruction, args: &mut Vec<Val>) -> Result<(String, String)> {
        let (function, place) = (i.word()?, args.len());
        args.push(self.operand(i)?);
        let (size, align) = (self.unit.number(i.word()?)?, self.unit.number(i.word()?)?);
        let count = self.unit.annotations.param_counts.get(&function).and_then(|count| count.checked_sub(1));
        let locals = 0..count.ok_or_else(|| error!("%{function} is no function that takes captures"))?;
        ensure!(locals.end <= MOST_ARGS, "an enqueued function takes at most {MOST_ARGS} local pointers");
        let callee = self.unit.function(function);
        let name = self.unit.wrappers.export(&mut self.unit.module, callee, locals.len());
        let packet = self.unit.wrappers.packet(size.max(1), align.max(1));
        let content = if size == 0 { "{0}".into() } else { format!("*(generic {packet} *)${place}") };
        let params: Vec<String> = locals.clone().map(|n| format!("local void *p{n}")).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let passed: String = locals.map(|n| format!(", p{n}")).collect();
        Ok((format!("{packet} captures = {content};\n"), format!("^({params}) {{ {name}(&captures{passed}); }}")))
    }

    fn enqueue_kernel(&mut self, job: &mut Job) -> Result<Args> {
        let i = &mut *job.i;
        let mut args = vec![self.operand(i)?, self.operand(i)?, self.range(i)?];
        args.extend([self.operand(i)?, self.operand(i)?, self.operand(i)?]);
        let ((captures, block), mut sizes) = (self.launched(i, &mut args)?, String::new());
        for size in self.rest(i)? {
            // Some producers pass a size's address.
            sizes += &format!(", {}${}", if matches!(size.ty.kind, Kind::Pointer(..)) { "*" } else { "" }, args.len());
            args.push(size);
        }
        let events = "$3, (generic clk_event_t *)$4, (generic clk_event_t *)$5";
        let code = format!("{}{captures}enqueue_kernel($0, $1, range, {events}, {block}{sizes})", range_from(2));
        self.library(&job.ty, &code, "u", &args)
    }

    fn ask_about_kernel(&mut self, job: &mut Job, name: &str) -> Result<Args> {
        let has_range = name.ends_with("ndrange");
        let mut args = if has_range { vec![self.range(job.i)?] } else { Vec::new() };
        let (captures, block) = self.launched(job.i, &mut args)?;
        let code = match has_range {
            true => format!("{}{captures}get_kernel_{name}(range, {block})", range_from(0)),
            false => format!("{captures}get_kernel_{name}({block})"),
        };
        self.library(&job.ty, &code, "u", &args)
    }

    /// Computes `answer` from the kernel's `most` work-items in a group and the `width` of its sub-groups. `args` are
    /// the operands before the kernel.
    fn ask_about_sub_groups(&mut self, job: &mut Job, mut args: Vec<Val>, answer: &str) -> Result<Args> {
        let (captures, block) = self.launched(job.i, &mut args)?;
        let code = format!(
            "{captures}uint most = get_kernel_work_group_size({block});\n\
             uint width = get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(1), {block});\n{answer}"
        );
        self.library(&job.ty, &code, "u", &args)
    }

    fn build_range(&mut self, i: &mut Instruction) -> Result<Args> {
        let (global, local, offset) = (self.operand(i)?.parts, self.operand(i)?.parts, self.operand(i)?.parts);
        ensure!(global.len() <= 3, "a range has at most three dimensions");
        let mut parts = Args::from_slice(&[self.b.int(ir::Type::I32, global.len() as i64)]);
        for mut sizes in [offset, global, local] {
            sizes.resize(3, self.b.int(ir::Type::I64, 0));
            parts.extend(sizes);
        }
        Ok(parts)
    }

    pub(super) fn enqueue(&mut self, job: &mut Job) -> Outcome {
        let expression = match job.i.op {
            Op::EnqueueKernel => return self.enqueue_kernel(job).map(Some),
            Op::BuildNDRange => return self.build_range(job.i).map(Some),
            Op::GetKernelMaxNumSubgroups => {
                return self.ask_about_sub_groups(job, Vec::new(), "(most + width - 1) / width").map(Some);
            }
            Op::GetKernelLocalSizeForSubgroupCount => {
                let count = self.operand(job.i)?;
                return self.ask_about_sub_groups(job, vec![count], "$0 <= most / width ? $0 * width : 0").map(Some);
            }
            Op::GetDefaultQueue => "get_default_queue()",
            Op::EnqueueMarker => "enqueue_marker($0, $1, (generic clk_event_t *)$2, (generic clk_event_t *)$3)",
            Op::CreateUserEvent => "create_user_event()",
            Op::IsValidEvent => "is_valid_event($0)",
            op => {
                let name = match op {
                    Op::GetKernelWorkGroupSize => "work_group_size",
                    Op::GetKernelPreferredWorkGroupSizeMultiple => "preferred_work_group_size_multiple",
                    Op::GetKernelNDrangeSubGroupCount => "sub_group_count_for_ndrange",
                    Op::GetKernelNDrangeMaxSubGroupSize => "max_sub_group_size_for_ndrange",
                    _ => return Ok(None),
                };
                return self.ask_about_kernel(job, name).map(Some);
            }
        };
        self.library_on_rest(job, expression, "u")
    }

    /// Translates an instruction on an event that has no result, and tells whether it was one.
    pub(super) fn event_statement(&mut self, i: &mut Instruction) -> Result<bool> {
        let statement = match i.op {
            Op::RetainEvent => "retain_event($0)",
            Op::ReleaseEvent => "release_event($0)",
            Op::SetUserEventStatus => "set_user_event_status($*)",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info($*)",
            _ => return Ok(false),
        };
        let args = self.rest(i)?;
        self.library(&Type::void(), statement, "s", &args).map(|_| true)
    }
}
