//! Finding the CUDA driver, and putting its results into words.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUresult};

/// The first version that takes the PTX which we write.
const OLDEST: i32 = 12010;

/// Loads and initialises the driver. Without one there is nothing to say, but a reason if it does not work.
pub fn start() -> Result<(), Option<String>> {
    // SAFETY: the library is made to be loaded into any process.
    let library = unsafe { libloading::Library::new("libcuda.so.1") }.map_err(|_| None)?;
    // It starts threads, so it stays loaded.
    std::mem::forget(library);
    let mut version = 0;
    // SAFETY: every version of the driver has both functions, and `version` is writable.
    match unsafe { (sys::cuDriverGetVersion(&mut version), sys::cuInit(0)) } {
        (_, CUresult::CUDA_ERROR_NO_DEVICE) => Err(None),
        (_, CUresult::CUDA_SUCCESS) if version >= OLDEST => Ok(()),
        (_, CUresult::CUDA_SUCCESS) => {
            Err(Some(format!("NVIDIA's driver is for CUDA {}, but 12.1 is needed", version / 1000)))
        }
        (_, failure) => Err(Some(format!("NVIDIA's driver did not start: {}", describe(failure)))),
    }
}

pub fn describe(result: CUresult) -> String {
    let mut text = std::ptr::null();
    // SAFETY: the driver gives a static C string or null.
    unsafe {
        let _ = sys::cuGetErrorString(result, &mut text);
        if text.is_null() { format!("error {}", result as u32) } else { CStr::from_ptr(text).to_string_lossy().into() }
    }
}

/// Whether the context can do nothing more after this result.
pub fn is_fault(result: CUresult) -> bool {
    use CUresult::*;
    matches!(
        result,
        CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_LAUNCH_FAILED
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_ECC_UNCORRECTABLE
    )
}

/// Something that the driver has made, which any thread may use.
pub struct Handle<T>(pub *mut T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Handle<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

// SAFETY: the driver's interface is thread-safe, and only the driver reads through the pointer.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Handle<T> {}

/// Calls a function of the driver in a [`crate::context::Context`], and turns its result into a sentence.
///
/// Each caller passes live handles of that context, and pointers that are valid for what the function does.
macro_rules! cuda {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: see above.
        $context.call(stringify!($function), || unsafe { cudarc::driver::sys::$function($($argument),*) })
    };
}
pub(crate) use cuda;
