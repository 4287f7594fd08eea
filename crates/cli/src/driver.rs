//! The few OpenCL calls that the command makes. Its objects live until the process ends.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use weft_ir::report::Question;

/// WeftCL's own entry point, which gives its answer to a callback.
#[allow(non_camel_case_types, reason = "it is named like those of the headers")]
type clInspectProgramWEFTCL_t =
    Option<unsafe extern "C" fn(cl_program, *const u8, usize, Answer, &mut Vec<u8>) -> cl_int>;
type Answer = unsafe extern "C" fn(*const u8, usize, &mut Vec<u8>);

/// The sentence that the driver last gave the context's callback.
static LAST_MESSAGE: Mutex<Option<String>> = Mutex::new(None);

/// Calls the entry point that a function type of the headers is named after. It needs an `unsafe` block.
macro_rules! call {
    ($driver:expr, $type:ident, $($arg:expr),*) => {{
        let name = CString::new(stringify!($type).trim_end_matches("_t")).expect("a type's name has no NUL");
        let entry = std::mem::transmute::<*mut c_void, $type>(($driver.find)(name.as_ptr()));
        entry.expect("the driver has every entry point that we use")($($arg),*)
    }};
}

pub fn library_path() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find the command's own folder")?.with_file_name("libweftcl.so");
    ensure!(path.is_file(), "{} is missing; keep the command and the library in one folder", path.display());
    Ok(path)
}

fn check(status: cl_int) -> Result<()> {
    let message = LAST_MESSAGE.lock().ok().and_then(|mut message| message.take());
    match status {
        CL_SUCCESS => Ok(()),
        _ => Err(anyhow!(message.unwrap_or_else(|| format!("the driver gave error {status}")))),
    }
}

unsafe extern "C" fn remember(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: OpenCL passes a terminated string.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    if let Ok(mut last) = LAST_MESSAGE.lock() {
        *last = Some(message);
    }
}

/// The answer of an info call, which `ask` makes with a size, a buffer of that size, and a place for the size needed.
pub fn info(ask: impl Fn(usize, *mut c_void, &mut usize) -> cl_int) -> Result<Vec<u8>> {
    let mut size = 0;
    check(ask(0, null_mut(), &mut size))?;
    let mut bytes = vec![0; size];
    check(ask(size, bytes.as_mut_ptr().cast(), &mut size)).map(|()| bytes)
}

pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').into()
}

pub fn number(bytes: Vec<u8>) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
pub struct Driver {
    find: unsafe extern "C" fn(*const c_char) -> *mut c_void,
}

impl Driver {
    pub fn load() -> Result<Self> {
        // SAFETY: the library is our own and is never unloaded, and this is the function's type in the headers.
        unsafe {
            let library = ManuallyDrop::new(Library::new(library_path()?)?);
            Ok(Self { find: *library.get(c"clGetExtensionFunctionAddress")? })
        }
    }

    pub fn devices(self, kinds: cl_device_type) -> Result<Vec<Device>> {
        let (mut platform, mut count) = (null_mut(), 0);
        // SAFETY: each pointer has room for the number of items that is passed with it.
        unsafe {
            check(call!(self, clGetPlatformIDs_t, 1, &mut platform, null_mut()))?;
            let list = |room, ids, count| call!(self, clGetDeviceIDs_t, platform, kinds, room, ids, count);
            check(list(0, null_mut(), &mut count))?;
            let mut ids = vec![null_mut(); count as usize];
            check(list(count, ids.as_mut_ptr(), null_mut()))?;
            Ok(ids.into_iter().map(|id| Device { driver: self, id }).collect())
        }
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    driver: Driver,
    id: cl_device_id,
}

pub enum Input {
    Source(Vec<u8>),
    SpirV(Vec<u8>),
}

impl Device {
    fn info(self, name: cl_device_info) -> Result<Vec<u8>> {
        // SAFETY: the device is the driver's own, and `info` passes a buffer of the size that it states.
        info(|size, to, needed| unsafe { call!(self.driver, clGetDeviceInfo_t, self.id, name, size, to, needed) })
    }

    pub fn text(self, name: cl_device_info) -> Result<String> {
        self.info(name).map(text)
    }

    pub fn number(self, name: cl_device_info) -> Result<u64> {
        self.info(name).map(number)
    }

    pub fn program(self, input: &Input) -> Result<Program> {
        let (driver, mut status) = (self.driver, CL_SUCCESS);
        // SAFETY: one device is passed, and each input with its length.
        let id = unsafe {
            let context =
                call!(driver, clCreateContext_t, null(), 1, &self.id, Some(remember), null_mut(), &mut status);
            check(status)?;
            match input {
                Input::Source(bytes) => {
                    let (mut start, length) = (bytes.as_ptr().cast(), bytes.len());
                    call!(driver, clCreateProgramWithSource_t, context, 1, &mut start, &length, &mut status)
                }
                Input::SpirV(bytes) => {
                    let (start, length) = (bytes.as_ptr().cast(), bytes.len());
                    call!(driver, clCreateProgramWithIL_t, context, start, length, &mut status)
                }
            }
        };
        check(status).map(|()| Program { device: self, id })
    }
}

pub struct Program {
    device: Device,
    id: cl_program,
}

impl Program {
    /// Tells whether it built. If not, the log says why.
    pub fn build(&self, options: &str) -> Result<bool> {
        let (driver, options) = (self.device.driver, CString::new(options)?);
        // SAFETY: the program is the driver's own, and the options are terminated.
        let status = unsafe { call!(driver, clBuildProgram_t, self.id, 0, null(), options.as_ptr(), None, null_mut()) };
        if status == CL_BUILD_PROGRAM_FAILURE { Ok(false) } else { check(status).map(|()| true) }
    }

    pub fn text(&self, name: cl_program_build_info) -> Result<String> {
        let Device { driver, id: device } = self.device;
        // SAFETY: both objects are the driver's own, and `info` passes a buffer of the size that it states.
        let answer = info(|size, to, needed| unsafe {
            call!(driver, clGetProgramBuildInfo_t, self.id, device, name, size, to, needed)
        });
        answer.map(text)
    }

    pub fn inspect(&self, question: &Question) -> Result<Vec<u8>> {
        unsafe extern "C" fn keep(start: *const u8, size: usize, answer: &mut Vec<u8>) {
            // SAFETY: the driver passes a slice.
            answer.extend(unsafe { std::slice::from_raw_parts(start, size) });
        }
        let (driver, question, mut answer) = (self.device.driver, postcard::to_stdvec(question)?, Vec::new());
        // SAFETY: the program is the driver's own, and the question has its size with it.
        let status = unsafe {
            call!(driver, clInspectProgramWEFTCL_t, self.id, question.as_ptr(), question.len(), keep, &mut answer)
        };
        check(status)
            .map(|()| answer)
            .map_err(|error| anyhow!(error.to_string().replacen("clInspectProgramWEFTCL: ", "", 1)))
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let get = |name, to: *mut c_void| {
            // SAFETY: the program has one device, so each answer is one word, and the binary has the room it asked for.
            check(unsafe {
                call!(self.device.driver, clGetProgramInfo_t, self.id, name, size_of::<usize>(), to, null_mut())
            })
        };
        let mut size = 0_usize;
        get(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut bytes = vec![0_u8; size];
        get(CL_PROGRAM_BINARIES, [bytes.as_mut_ptr()].as_mut_ptr().cast()).map(|()| bytes)
    }
}
