//! The line of the application that made a call, where its debugging information gives one.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::path::Path;
use std::sync::Mutex;

use weft_journal::finding::Site;

use crate::process::{PerProcess, lock};

/// Enough to get past our frames, the loader's and those of the C++ bindings.
const MOST_FRAMES: usize = 24;

static SITES: PerProcess<Mutex<HashMap<Caller, Option<Site>>>> = PerProcess::new(Mutex::default);

/// The return addresses on the stack, innermost first. Taking them is cheap, and only a report looks them up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Caller(Vec<usize>);

impl Caller {
    pub fn here() -> Self {
        let mut addresses = Vec::with_capacity(MOST_FRAMES);
        backtrace::trace(|frame| {
            addresses.push(frame.ip() as usize);
            addresses.len() < MOST_FRAMES
        });
        Self(addresses)
    }

    pub fn site(&self, label: impl Into<String>) -> Option<Site> {
        let site = lock(SITES.get()).entry(self.clone()).or_insert_with(|| self.find()).clone()?;
        Some(Site { label: label.into(), ..site })
    }

    fn find(&self) -> Option<Site> {
        let ours = module_at(Self::here as *const () as usize)?;
        let is_opencl =
            |&&address: &&usize| module_at(address).is_some_and(|it| it == ours || it.contains("libOpenCL"));
        for &address in self.0.iter().skip_while(is_opencl) {
            let mut places = Vec::new();
            backtrace::resolve(address as *mut c_void, |symbol| {
                let place = || Some((symbol.filename()?.to_owned(), symbol.lineno()?, symbol.colno().unwrap_or(0)));
                places.extend(place());
            });
            // Past a binding without line numbers there is an interpreter, whose own source would not help.
            places.first()?;
            let is_binding = |file: &Path| file.parent().is_some_and(|folder| folder.ends_with("CL"));
            if let Some((file, line, column)) = places.into_iter().find(|(file, ..)| !is_binding(file)) {
                let source = std::fs::read(&file).ok()?;
                let text = source.split(|&byte| byte == b'\n').nth(line.checked_sub(1)? as usize)?;
                let (file, text) = (file.to_string_lossy().into(), String::from_utf8_lossy(text).into());
                return Some(Site { file, line, column, text, label: String::new() });
            }
        }
        None
    }
}

/// The file name of the executable or library that holds `address`.
fn module_at(address: usize) -> Option<String> {
    // SAFETY: the information is plain data, and its name is null or a C string.
    unsafe {
        let mut information = std::mem::zeroed::<libc::Dl_info>();
        let is_found =
            libc::dladdr(address as *const c_void, &mut information) != 0 && !information.dli_fname.is_null();
        is_found.then(|| CStr::from_ptr(information.dli_fname).to_string_lossy().into())
    }
}
