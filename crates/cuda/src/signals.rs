//! Keeps the application's signal handlers. The driver's compiler replaces fifteen of them when it starts.

use std::ffi::CStr;
use std::mem::zeroed;
use std::ptr::{null, null_mut};

/// Runs `body`, and puts back each handler that one of NVIDIA's libraries took the place of meanwhile.
pub fn keeping_handlers<R>(body: impl FnOnce() -> R) -> R {
    let before: [_; 32] = std::array::from_fn(action);
    let result = body();
    for (signal, old) in before.iter().enumerate() {
        let new = action(signal);
        // Another thread may have looked while the driver's were in place.
        if new.sa_sigaction != old.sa_sigaction && is_drivers(&new) && !is_drivers(old) {
            // SAFETY: this was the signal's action.
            unsafe { libc::sigaction(signal as i32, old, null_mut()) };
        }
    }
    result
}

fn action(signal: usize) -> libc::sigaction {
    // SAFETY: zeros are the default action, and the call only writes to it.
    unsafe {
        let mut action = zeroed();
        libc::sigaction(signal as i32, null(), &mut action);
        action
    }
}

fn is_drivers(action: &libc::sigaction) -> bool {
    // SAFETY: any address may be asked about, and the name that is found is a C string.
    let file = unsafe {
        let mut info: libc::Dl_info = zeroed();
        (libc::dladdr(action.sa_sigaction as _, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))
    };
    file.is_some_and(|file| ["libnvidia", "libcuda"].iter().any(|name| file.to_string_lossy().contains(name)))
}
