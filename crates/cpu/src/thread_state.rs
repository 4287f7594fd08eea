//! The scratch memory that a thread needs before it runs generated code.

use std::cell::Cell;

use memmap2::{MmapMut, MmapOptions};
use weft_runtime::device::Failure;
use weft_simd::abi::{ALIGN, PADDING, Worker};

/// The most private memory for the work-items that a thread has in flight.
const MOST_PRIVATE: u64 = 4 << 30;
/// A thread keeps scratch memory up to this size for its next launch.
const MOST_KEPT: usize = 32 << 20;

thread_local! {
    static SCRATCH: Cell<Option<MmapMut>> = const { Cell::new(None) };
}

/// Gives `body` this thread's local and private memory, of these sizes.
pub fn with_scratch<R>(local: u64, private: u64, context: u64, body: impl FnOnce(&Worker) -> R) -> Result<R, Failure> {
    if private > MOST_PRIVATE {
        return Err(format!("a work-group needs {private} bytes of private memory, and the limit is {MOST_PRIVATE}"));
    }
    let padding = PADDING as u64;
    let private_offset = (local + 2 * padding).next_multiple_of(ALIGN);
    let size = (private_offset + private + padding) as usize;
    let mut memory = match SCRATCH.try_with(Cell::take) {
        Ok(Some(kept)) if kept.len() >= size => kept,
        _ => MmapOptions::new()
            .len(size.next_power_of_two())
            .no_reserve_swap()
            .map_anon()
            .map_err(|error| format!("{size} bytes of local and private memory could not be allocated: {error}"))?,
    };
    // A masked access whose other lanes lie in a page that was never touched takes hundreds of cycles.
    for (offset, bytes) in [(padding, local), (private_offset, private)].into_iter().filter(|&(_, bytes)| bytes > 0) {
        memory[offset as usize - 1] = 0;
        memory[(offset + bytes + padding) as usize - 1] = 0;
    }
    let start = memory.as_mut_ptr() as u64;
    let result = body(&Worker {
        local: start + padding,
        local_bytes: local,
        private: start + private_offset,
        private_bytes: private,
        context,
    });
    if memory.len() <= MOST_KEPT {
        // A thread that is ending keeps nothing.
        let _ = SCRATCH.try_with(|scratch| scratch.set(Some(memory)));
    }
    Ok(result)
}
