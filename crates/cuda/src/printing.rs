//! Turns the records that `printf` leaves on the card into text.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use weft_runtime::accelerator::{DeviceMemory, Outcome};
use weft_simt::printing::{WORDS, text};

use crate::memory::Block;
use crate::stream::Stream;

/// Strings are fetched in aligned runs of this size, which never leave their allocation.
const RUN: usize = 256;

/// Lets `launch` run kernels with the address of an empty buffer, waits for them, and writes what they printed.
pub fn with_buffer(stream: &Stream, launch: impl FnOnce(u64) -> Outcome) -> Outcome {
    let buffer = Block::internal(stream.context(), 8 * (WORDS + 2), "printf's buffer")?;
    let (address, mut count) = (buffer.address(), 0u64);
    // SAFETY: each copy stays within the buffer and within memory of our own.
    let words = unsafe {
        stream.copy_run(address, (&raw const count) as usize, 8, true)?;
        // Whatever fails, the buffer is freed only once nothing can write it.
        launch(address as u64).and(stream.copy_run((&raw mut count) as usize, address, 8, false))?;
        let mut words = vec![0u64; count.min(WORDS + 1) as usize];
        if !words.is_empty() {
            stream.copy_run(words.as_mut_ptr() as usize, address + 8, 8 * words.len(), false)?;
        }
        words
    };
    let strings = RefCell::new(FxHashMap::default());
    let byte = |address: u64| {
        let start = address as usize / RUN * RUN;
        let fetch = || {
            let mut run = [0; RUN];
            // SAFETY: `run` has that size, and the driver refuses an address that is not in an allocation.
            unsafe { stream.copy_run(run.as_mut_ptr() as usize, start, RUN, false) }.ok().map(|()| run)
        };
        Some(strings.borrow_mut().entry(start).or_insert_with(fetch).as_ref()?[address as usize % RUN])
    };
    weft_jit::write_out(&mut text(&words, byte));
    Ok(())
}
