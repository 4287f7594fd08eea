//! Moves a run of bytes on the host, past the caches where they would overflow.

use std::ptr;

use super::SHORT_BYTES;
use crate::device::Device;

/// Copies bytes on the host. If `streaming`, the destination will not be read soon.
///
/// # Safety
/// As for [`ptr::copy`].
pub unsafe fn copy_bytes(to: usize, from: usize, length: usize, streaming: bool) {
    // SAFETY: the caller vouches for both.
    unsafe { Stores { streaming }.copy(to as *mut u8, from as *const u8, length) }
}

pub fn overflows_cache(device: &dyn Device, bytes: usize) -> bool {
    bytes as u64 > device.info().cache_bytes.max(SHORT_BYTES as u64)
}

/// Streaming stores bypass the caches, and so never read the destination first. Other threads see them once this is
/// dropped.
pub struct Stores {
    pub streaming: bool,
}

impl Stores {
    /// # Safety
    /// As for [`ptr::copy`].
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, length: usize) {
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if self.streaming && length >= 4096 {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            const LINE: usize = 64;
            done = to.align_offset(LINE);
            // SAFETY: every access lies within `length`, each streaming store is aligned, and `drop` fences them.
            unsafe {
                ptr::copy(from, to, done);
                while done + LINE <= length {
                    for at in [done, done + 16, done + 32, done + 48] {
                        _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
                    }
                    done += LINE;
                }
            }
        }
        // SAFETY: this is the rest of the caller's range.
        unsafe { ptr::copy(from.add(done), to.add(done), length - done) }
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        if self.streaming {
            crate::process::order_streaming_stores();
        }
    }
}
