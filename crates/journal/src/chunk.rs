//! One file of a journal.
//!
//! It is a row of records, and then zeros. A record is a header, a count of its repetitions, and a padded body, in words
//! of 32 bits.
//!
//! A writer claims its place by setting the header to the record's length, and adds [`WRITTEN`] when the body is there.
//! With no lock and no cursor to share, a forked child goes on in its parent's chunk, and a writer that is killed
//! loses only its own record.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::{io, iter, mem, slice};

use memmap2::{MmapRaw, UncheckedAdvice};

const WORD: usize = size_of::<u32>();
/// Where the body starts.
const BODY: usize = 2 * WORD;
const WRITTEN: u32 = 1;

pub const PREFIX: &str = "chunk-";

/// The bytes that a record with a body of this size takes.
pub fn footprint(body: usize) -> usize {
    BODY + body.next_multiple_of(WORD)
}

fn length(header: u32) -> usize {
    (header & !WRITTEN) as usize
}

pub struct Chunk {
    map: MmapRaw,
    /// The start of a record or of the zeros, before which there is no room.
    hint: AtomicUsize,
}

impl Chunk {
    /// The names of chunks sort by age.
    pub fn create(folder: &Path, size: usize) -> io::Result<Self> {
        // SAFETY: both are plain data, and are writable.
        let (now, limit) = unsafe {
            let (mut now, mut limit) = mem::zeroed::<(libc::timespec, libc::rlimit)>();
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
            (now, limit)
        };
        // Trying would end the program with SIGXFSZ.
        if size as u64 > limit.rlim_cur {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let prefix = format!("{PREFIX}{:012}{:09}-", now.tv_sec, now.tv_nsec);
        let file = tempfile::Builder::new().prefix(&prefix).tempfile_in(folder)?;
        // A full disk must show now, and not as a SIGBUS when a page is first written.
        // SAFETY: the file is open.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, size as libc::off_t) } {
            0 => Ok(Self { map: MmapRaw::map_raw(&file.keep()?.0)?, hint: 0.into() }),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    pub fn size(&self) -> usize {
        self.map.len()
    }

    /// Adds a record whose body `fill` writes, if there is room, and gives the count of its repetitions.
    pub fn add(&self, body: usize, fill: impl FnOnce(&mut [u8])) -> Option<&AtomicU32> {
        let (size, mut at) = (footprint(body), self.hint.load(Ordering::Relaxed));
        while at + size <= self.size() {
            // SAFETY: the place is aligned and in the mapping. It starts a record or the zeros, so it is no one's body.
            let header = unsafe { AtomicU32::from_ptr(self.map.as_mut_ptr().add(at).cast()) };
            if let Err(other) = header.compare_exchange(0, size as u32, Ordering::Relaxed, Ordering::Relaxed) {
                at += length(other);
                continue;
            }
            self.hint.store(at + size, Ordering::Relaxed);
            // SAFETY: the body is in the mapping, and the header has made it this thread's alone.
            fill(unsafe { slice::from_raw_parts_mut(self.map.as_mut_ptr().add(at + BODY), body) });
            header.store(size as u32 | WRITTEN, Ordering::Release);
            // SAFETY: likewise for the word after the header, which is only used as an atomic.
            return Some(unsafe { AtomicU32::from_ptr(self.map.as_mut_ptr().add(at + WORD).cast()) });
        }
        None
    }

    /// Takes the pages out of the process's memory. The mapping stays, for any thread that is still writing.
    pub fn retire(&self) {
        // SAFETY: the mapping is shared with the file, so its content stays as it is.
        let _ = unsafe { self.map.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

/// The padded bodies of the finished records in a chunk's content, each with its repetitions.
pub fn bodies(mut content: &[u8]) -> impl Iterator<Item = (&[u8], u32)> {
    let next = move || {
        let header = u32::from_ne_bytes(*content.first_chunk()?);
        let (repetitions, body) = content.get(WORD..length(header))?.split_first_chunk()?;
        content = &content[length(header)..];
        Some((header & WRITTEN != 0).then_some((body, u32::from_ne_bytes(*repetitions))))
    };
    iter::from_fn(next).flatten()
}
