//! What a running kernel can ask of the device.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use weft_ir::Service;
use weft_jit::write_out;
use weft_runtime::process::{lock, nanoseconds};
use weft_simd::abi::Worker;

use crate::device_queue::{self, EventId, Family, Request};

/// A launch writes what it has printed when it ends, and whenever it has this much.
const PRINT_BUFFER: usize = 1 << 16;

/// The state behind one launch's services. [`Worker::context`] is its address.
#[derive(Default)]
pub struct Services<'a> {
    /// The launch's family, and its own place in it.
    family: Option<(&'a Family<'a>, EventId)>,
    printed: Mutex<Vec<u8>>,
    /// Text is kept for [`Self::into_printed`], and not written.
    capture: bool,
}

impl<'a> Services<'a> {
    pub fn new(family: &'a Family<'a>, command: EventId) -> Self {
        Self { family: Some((family, command)), ..Self::default() }
    }

    pub fn capturing() -> Self {
        Self { capture: true, ..Self::default() }
    }

    pub fn into_printed(self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.printed))
    }

    /// Writes what is left of the launch's text.
    pub fn finish(mut self) {
        if let Ok(text) = self.printed.get_mut() {
            write_out(text);
        }
    }

    /// # Safety
    /// `worker` is the one that generated code was called with.
    unsafe fn of(worker: &Worker) -> &Self {
        // SAFETY: a launch's services outlive its workers.
        unsafe { &*(worker.context as *const Self) }
    }
}

/// The C function that answers `service`.
pub fn function(service: Service) -> *const () {
    match service {
        Service::Printf => printf as _,
        Service::DeviceQueue => device_queue as _,
        Service::Clock => clock as _,
        Service::Check => weft_check::answer as _,
    }
}

struct Words(*const u64);

impl weft_printf::Arguments for Words {
    fn word(&mut self) -> Option<u64> {
        // SAFETY: as in C, a call passes what its format asks for.
        let word = (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })?;
        self.0 = self.0.wrapping_add(1);
        Some(word)
    }

    fn byte(&self, address: u64) -> Option<u8> {
        // SAFETY: likewise.
        (address != 0).then(|| unsafe { *(address as *const u8) })
    }
}

unsafe extern "C" fn printf(worker: &Worker, format: *const c_char, words: *const u64) -> i64 {
    if format.is_null() {
        return -1;
    }
    // SAFETY: generated code passes its worker and a C string.
    let (services, format) = unsafe { (Services::of(worker), CStr::from_ptr(format)) };
    let mut printed = lock(&services.printed);
    let result = weft_printf::format(format.to_bytes(), &mut Words(words), &mut printed);
    if printed.len() >= PRINT_BUFFER && !services.capture {
        write_out(&mut printed);
    }
    result.map_or(-1, |()| 0)
}

extern "C" fn clock(_: &Worker) -> u64 {
    nanoseconds()
}

unsafe extern "C" fn device_queue(worker: &Worker, request: u64, words: *const u64) -> i64 {
    // SAFETY: generated code passes its worker, and the words of its request.
    let answer = || unsafe {
        let (family, command) = Services::of(worker).family?;
        family.answer(command, Request::from_repr(request)?, words)
    };
    catch_unwind(AssertUnwindSafe(answer)).ok().flatten().unwrap_or(device_queue::FAILURE)
}
