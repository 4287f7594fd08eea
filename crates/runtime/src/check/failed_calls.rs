//! Calls that return an error, which many programs never look at.

use opencl_sys::*;
use weft_journal::finding::{Finding, Kind};

use super::caller::Caller;
use super::report;
use crate::Error;

macro_rules! names {
    ($($code:ident)*) => { &[$(($code, stringify!($code))),*] };
}

const NAMES: &[(i32, &str)] = names! {
    CL_DEVICE_NOT_FOUND CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_PROFILING_INFO_NOT_AVAILABLE
    CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE
    CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_COMPILE_PROGRAM_FAILURE
    CL_LINK_PROGRAM_FAILURE CL_DEVICE_PARTITION_FAILED CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM
    CL_INVALID_DEVICE CL_INVALID_CONTEXT CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR
    CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME
    CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE
    CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE
    CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE
    CL_INVALID_MIP_LEVEL CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY CL_INVALID_IMAGE_DESCRIPTOR
    CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS CL_INVALID_DEVICE_PARTITION_COUNT CL_INVALID_PIPE_SIZE
    CL_INVALID_DEVICE_QUEUE CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED CL_INVALID_COMMAND_BUFFER_KHR
    CL_INVALID_SYNC_POINT_WAIT_LIST_KHR CL_INVALID_MUTABLE_COMMAND_KHR CL_INVALID_SEMAPHORE_KHR
};

/// The usual fixes for the failures that people meet most.
const FIXES: &[(i32, &str)] = &[
    (CL_BUILD_PROGRAM_FAILURE, "print CL_PROGRAM_BUILD_LOG and stop, or see the errors with `weftcl build FILE`"),
    (CL_INVALID_PROGRAM_EXECUTABLE, "make kernels only after `clBuildProgram` has returned CL_SUCCESS"),
    (CL_INVALID_ARG_SIZE, "pass a variable of the parameter's own type, such as `cl_int`, `cl_float` or `cl_mem`"),
    (CL_INVALID_KERNEL_ARGS, "set every argument, and test the code that each `clSetKernelArg` returns"),
    (CL_INVALID_WORK_GROUP_SIZE, "round the global size up to a multiple of a local size that the kernel allows"),
];

/// `action` is the name of an entry point, or says that a command failed after its call had returned.
#[cold]
pub fn note_failure(action: &str, error: &Error) {
    let find = |table: &[(i32, &'static str)]| table.iter().find(|row| row.0 == error.code()).map(|row| row.1);
    let code = find(NAMES).map_or_else(|| format!("the code {}", error.code()), String::from);
    let (kind, fix) = match action.starts_with("clGet") {
        true => (Kind::FailedQuery, "nothing needs to change if the program is only probing"),
        false => (Kind::FailedCall, find(FIXES).unwrap_or("correct the call, and test the code that it returns")),
    };
    let headline = match action.starts_with("cl") {
        true => format!("`{action}` failed with {code}: {error}"),
        false => format!("{action} with {code}: {error}"),
    };
    let sites = Caller::here().site(format!("returns {code}")).into_iter().collect();
    report(Finding { sites, distinction: without_numbers(&headline), ..Finding::new(kind, headline, fix) });
}

/// Sizes and handles change from one round of a loop to the next.
fn without_numbers(sentence: &str) -> String {
    let words = sentence.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}
