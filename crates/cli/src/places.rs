//! Where loaders look for vendor files, each of which names one driver's library.

use std::env::var_os;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const VENDOR_FILE: &str = "weftcl.icd";
const VENDORS: &str = "etc/OpenCL/vendors";
const FIND_PYOPENCL: &str = "import importlib.util, os, sys
sys.stdout.buffer.write(os.fsencode(os.path.dirname(importlib.util.find_spec('pyopencl').origin)))";

/// The three kinds of loader. A program uses one of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    System,
    Conda,
    /// The one inside PyOpenCL's wheel. It reads the system's vendor files too.
    Python,
}

impl Scope {
    pub fn option(self) -> &'static str {
        ["--system", "--conda", "--python"][self as usize]
    }

    pub fn loader_name(self) -> &'static str {
        ["The system's loader", "The conda environment's loader", "PyOpenCL's own loader"][self as usize]
    }
}

#[derive(clap::Args)]
pub struct Machine {
    /// The folder that holds the system's `etc` and `sys`
    #[arg(long, hide = true, default_value = "/")]
    pub root: PathBuf,
    /// The system's loader
    #[arg(long, hide = true, default_value = "libOpenCL.so.1")]
    loader: PathBuf,
}

pub struct Place {
    pub scope: Scope,
    /// The loader's library, which need not exist.
    pub loader: PathBuf,
    pub vendors: PathBuf,
}

impl Machine {
    /// Nothing if no such environment is active.
    pub fn place(&self, scope: Scope) -> Option<Place> {
        let (loader, vendors) = match scope {
            Scope::System => (self.loader.clone(), self.root.join(VENDORS)),
            Scope::Conda => variable("CONDA_PREFIX").map(|it| (it.join("lib/libOpenCL.so.1"), it.join(VENDORS)))?,
            Scope::Python => {
                let folder = pyopencl()?.join(".libs");
                let is_loader = |path: &PathBuf| {
                    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libOpenCL"))
                };
                (entries(&folder).into_iter().find(is_loader)?, folder)
            }
        };
        Some(Place { scope, loader, vendors })
    }
}

/// Loaders take an empty variable as unset.
pub fn variable(name: &str) -> Option<PathBuf> {
    var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// What is in a folder, in order of name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The folder of the PyOpenCL that the active Python would import. The wheel's launcher names its own Python.
fn pyopencl() -> Option<PathBuf> {
    let python = variable("WEFTCL_PYTHON").unwrap_or_else(|| "python3".into());
    let output =
        Command::new(python).args(["-c", FIND_PYOPENCL]).current_dir("/").stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| std::ffi::OsString::from_vec(output.stdout).into())
}

/// The library that a line of a vendor file names, for a loader at `loader`.
pub fn library_named(line: &Path, loader: &Path) -> PathBuf {
    line.strip_prefix("$ORIGIN").map_or_else(|_| line.into(), |rest| loader.with_file_name(rest))
}

/// The first line of a vendor file, which is all that a loader reads.
pub fn read_vendor_file(file: &Path) -> std::io::Result<PathBuf> {
    let mut bytes = fs::read(file)?;
    bytes.truncate(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
    Ok(std::ffi::OsString::from_vec(bytes).into())
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
