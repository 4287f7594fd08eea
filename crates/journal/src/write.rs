//! The library's side.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::{fs, io, ptr};

use postcard::ser_flavors::Size;
use serde::Serialize;

use crate::chunk::{Chunk, footprint};
use crate::{COMPLETE, REQUEST};

/// Chunks double in size between these, so that a short process takes little room and a long one few files.
const SMALLEST_CHUNK: usize = 64 << 10;
const LARGEST_CHUNK: usize = 4 << 20;

static CURRENT: AtomicPtr<Chunk> = AtomicPtr::new(ptr::null_mut());
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Hands a record to the command, if the process runs under one. It takes no lock, and any thread may call it.
///
/// The format does not describe itself, so the record's type cannot be untagged or flattened, or skip fields at times.
pub fn append(record: &impl Serialize) {
    append_repeatable(record);
}

/// A record in the journal.
#[derive(Clone, Copy)]
pub struct Written(&'static AtomicU32);

impl Written {
    /// Counts it once more, which is much quicker than another record.
    pub fn repeat(self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// [`append`], for a record that may be repeated.
pub fn append_repeatable(record: &impl Serialize) -> Option<Written> {
    let (_, folder) = REQUEST.as_ref().filter(|_| !HAS_FAILED.load(Ordering::Relaxed))?;
    let give_up = |_: &io::Error| {
        HAS_FAILED.store(true, Ordering::Relaxed);
        let _ = fs::remove_file(folder.join(COMPLETE));
    };
    write(folder, record).inspect_err(give_up).ok()
}

fn write(folder: &Path, record: &impl Serialize) -> io::Result<Written> {
    let size: usize = postcard::serialize_with_flavor(record, Size::default()).map_err(io::Error::other)?;
    u32::try_from(footprint(size)).map_err(io::Error::other)?;
    loop {
        let current = CURRENT.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a box that is never freed.
        let chunk = unsafe { current.as_ref() };
        if let Some(repetitions) = chunk.and_then(|chunk| chunk.add(size, |body| _ = postcard::to_slice(record, body)))
        {
            return Ok(Written(repetitions));
        }
        let usual = chunk.map_or(SMALLEST_CHUNK, |full| LARGEST_CHUNK.min(2 * full.size()));
        let fresh = Box::into_raw(Box::new(Chunk::create(folder, usual.max(footprint(size)))?));
        match CURRENT.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => chunk.into_iter().for_each(Chunk::retire),
            // SAFETY: another thread was first, so nothing else has seen this box.
            Err(_) => drop(unsafe { Box::from_raw(fresh) }),
        }
    }
}
