//! Loads a driver or a loader in a process of its own, since it may crash, hang or print.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::Result;
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

use crate::driver::{info, number, text};

#[derive(clap::Args)]
pub struct Request {
    library: PathBuf,
    answer: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    /// Each name, and whether that device is a GPU.
    pub devices: Vec<(String, bool)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    Driver(Vec<Platform>),
    /// It has `clGetPlatformIDs` and is no driver. This is the file that was loaded.
    Loader(PathBuf),
    Other,
    /// With the dynamic linker's reason.
    NotLoaded(String),
    /// With how the process ended.
    Crashed(String),
    Hung,
}

#[derive(Clone)]
pub struct Probe {
    pub outcome: Outcome,
    /// What it wrote to standard error.
    pub messages: String,
}

impl Probe {
    /// Loads `library`, which also finds what it needs in the folder `beside`.
    pub fn of(library: &Path, beside: Option<&Path>, timeout: Duration) -> Result<Self> {
        let (answer, messages) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["probe", "--"]).args([library, answer.path()]).env("WEFTCL_LOG", "errors");
        if let Some(folder) = beside {
            let others = std::env::var_os("LD_LIBRARY_PATH");
            let folders = others.iter().flat_map(std::env::split_paths).chain([folder.into()]);
            command.env("LD_LIBRARY_PATH", std::env::join_paths(folders)?);
        }
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(messages.reopen()?).spawn()?;
        let outcome = match child.wait_timeout(timeout)? {
            Some(status) => {
                postcard::from_bytes(&fs::read(&answer)?).unwrap_or_else(|_| Outcome::Crashed(status.to_string()))
            }
            // A process that is stuck in a GPU's kernel module may never end, so nothing waits for it.
            None => child.kill().map(|()| Outcome::Hung)?,
        };
        Ok(Self { outcome, messages: String::from_utf8_lossy(&fs::read(&messages)?).into() })
    }

    pub fn platforms(&self) -> &[Platform] {
        if let Outcome::Driver(platforms) = &self.outcome { platforms } else { &[] }
    }

    pub fn has_gpu(&self) -> bool {
        self.platforms().iter().flat_map(|platform| &platform.devices).any(|&(_, is_gpu)| is_gpu)
    }
}

/// What the process of a probe does.
pub fn serve(request: &Request) -> Result<()> {
    // SAFETY: the limit outlives the call. A driver's crash is an answer, and needs no core dump.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    // SAFETY: a foreign library can harm only this process, which exists for that.
    let outcome = unsafe { examine(&request.library) };
    fs::write(&request.answer, postcard::to_stdvec(&outcome)?)?;
    // SAFETY: nothing is left to do, and the driver's exit handlers are not in question.
    unsafe { libc::_exit(0) }
}

/// The first entries of the table that each of a driver's objects starts with.
#[repr(C)]
struct Dispatch {
    _platform_ids: clGetPlatformIDs_t,
    platform_info: clGetPlatformInfo_t,
    device_ids: clGetDeviceIDs_t,
    device_info: clGetDeviceInfo_t,
}

/// # Safety
/// This runs the library's code, and trusts it to follow `cl_khr_icd`.
unsafe fn examine(path: &Path) -> Outcome {
    type Find = unsafe extern "C" fn(*const c_char) -> *mut c_void;
    // SAFETY: these are the types that the headers give, and the library stays loaded.
    unsafe {
        let library = match Library::new(path) {
            Ok(library) => ManuallyDrop::new(library),
            Err(error) => return Outcome::NotLoaded(anyhow::Error::new(error).root_cause().to_string()),
        };
        let symbol = |name: &CStr| library.get::<*mut c_void>(name).ok().map(|symbol| *symbol);
        let name = path.file_name().unwrap_or_default().as_bytes();
        // Asked for a function, a loader would load every driver.
        if let Some(function) = symbol(c"clGetPlatformIDs").filter(|_| name.starts_with(b"libOpenCL")) {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(function, &mut found);
            return Outcome::Loader(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into());
        }
        let Ok(find) = library.get::<Find>(c"clGetExtensionFunctionAddress") else { return Outcome::Other };
        let entry = c"clIcdGetPlatformIDsKHR";
        let list = Some(find(entry.as_ptr())).filter(|list| !list.is_null()).or_else(|| symbol(entry));
        let Some(list) = list.and_then(|list| std::mem::transmute::<*mut c_void, clGetPlatformIDs_t>(list)) else {
            return Outcome::Other;
        };
        Outcome::Driver(
            ids(|room, to, count| list(room, to, count)).into_iter().filter_map(|id| describe(id)).collect(),
        )
    }
}

/// # Safety
/// The platform must be a driver's.
unsafe fn describe(platform: cl_platform_id) -> Option<Platform> {
    // SAFETY: it starts with its table, and each buffer has the size that is passed with it.
    unsafe {
        let table = &**platform.cast::<*const Dispatch>();
        let (platform_info, device_ids, device_info) = (table.platform_info?, table.device_ids?, table.device_info?);
        let device = |id| {
            let ask = |name| info(|size, to, needed| device_info(id, name, size, to, needed)).ok();
            Some((text(ask(CL_DEVICE_NAME)?), number(ask(CL_DEVICE_TYPE)?) & CL_DEVICE_TYPE_GPU != 0))
        };
        let devices = ids(|room, to, count| device_ids(platform, CL_DEVICE_TYPE_ALL, room, to, count));
        Some(Platform {
            name: text(info(|size, to, needed| platform_info(platform, CL_PLATFORM_NAME, size, to, needed)).ok()?),
            devices: devices.into_iter().filter_map(device).collect(),
        })
    }
}

/// The handles that `list` gives, which takes a number, room for so many, and a place for the number that there are.
fn ids(list: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let mut count = 0;
    if list(0, null_mut(), &mut count) != CL_SUCCESS {
        return Vec::new();
    }
    let mut ids = vec![null_mut(); count as usize];
    if list(count, ids.as_mut_ptr(), null_mut()) == CL_SUCCESS { ids } else { Vec::new() }
}
