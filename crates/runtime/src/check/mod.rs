//! The host's side of `weftcl check`: failed calls, mapped memory, commands without an order, and leaks. It also
//! tells a device that checks kernels what memory there is, and how much of it has been written.

mod allocations;
mod caller;
mod clock;
mod failed_calls;
mod history;
mod leaks;
mod mapping;
mod order;
mod tally;
mod uses;
mod written;
mod zeroed;

pub use allocations::{
    Allocation, Origin, Registration, allocation_at, allow_system_pointers, are_system_pointers_allowed, is_read_only,
    note_written, register,
};
pub(crate) use failed_calls::note_failure;
pub use mapping::{MapChange, note_shared_memory};
pub use order::wants_exact_runs;
pub(crate) use order::{QueueClocks, Stamp, enqueue};
pub use tally::report;
pub use uses::touched;
pub(crate) use uses::{note_launch, note_view};
use weft_journal::Tool;
pub use written::Written;
pub use zeroed::Zeroed;

/// Whether the process runs under `weftcl check`.
#[inline]
pub fn is_on() -> bool {
    weft_journal::tool() == Some(Tool::Check)
}

/// Whether the processor is to call itself a GPU, so that libraries choose the kernels that they would for one.
pub fn poses_as_gpu() -> bool {
    is_on() && std::env::var_os(weft_journal::finding::POSE_AS_GPU).is_some()
}

/// The loader runs this after the program's own exit handlers and static destructors, which may release objects.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        if is_on() {
            let _ = std::panic::catch_unwind(|| {
                leaks::report_all();
                tally::flush();
            });
        }
    }
    at_exit
};
