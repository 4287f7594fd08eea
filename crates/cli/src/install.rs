//! `weftcl install` and `weftcl uninstall`

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::NamedTempFile;

use crate::driver;
use crate::places::{self, Machine, Place, Scope, VENDOR_FILE, variable};
use crate::shell;

#[derive(clap::Args)]
#[command(after_help = "With no option, this acts on the active Python or conda environment, or else on the system.")]
pub struct Request {
    /// The system's loader, for every program and user
    #[arg(long)]
    system: bool,
    /// The loader of the active conda environment
    #[arg(long)]
    conda: bool,
    /// The loader inside the active Python's PyOpenCL, if pip installed that
    #[arg(long)]
    python: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Request {
    fn places(&self) -> Result<Vec<Place>> {
        let asked = [(self.system, Scope::System), (self.conda, Scope::Conda), (self.python, Scope::Python)];
        let mut scopes: Vec<_> = asked.into_iter().filter_map(|(is_asked, scope)| is_asked.then_some(scope)).collect();
        if scopes.is_empty() {
            let has_pips_pyopencl =
                |prefix: &Path| self.machine.place(Scope::Python).is_some_and(|it| it.vendors.starts_with(prefix));
            scopes = match (variable("VIRTUAL_ENV"), variable("CONDA_PREFIX")) {
                (Some(_), _) => vec![Scope::Python],
                (_, Some(prefix)) if has_pips_pyopencl(&prefix) => vec![Scope::Conda, Scope::Python],
                (_, Some(_)) => vec![Scope::Conda],
                _ => vec![Scope::System],
            };
        }
        let absent = |scope| match scope {
            Scope::Python => {
                "the active Python has no PyOpenCL with a loader of its own: run `pip install pyopencl` first, or pass --system"
            }
            _ => "no conda environment is active",
        };
        scopes.into_iter().map(|scope| self.machine.place(scope).context(absent(scope))).collect()
    }
}

pub fn install(request: &Request) -> Result<()> {
    let library = driver::library_path()?;
    ensure!(!library.as_os_str().as_bytes().contains(&b'\n'), "a vendor file cannot name a path with a line break");
    // SAFETY: the call cannot fail. Every user's programs must be able to enter the folders that are made here.
    unsafe { libc::umask(0o022) };
    for place in request.places()? {
        let file = place.vendors.join(VENDOR_FILE);
        let before = places::read_vendor_file(&file).ok().map(|line| places::library_named(&line, &place.loader));
        if before.as_ref().is_some_and(|before| places::is_same_file(before, &library)) {
            writeln!(io::stdout(), "{} already names {}", file.display(), library.display())?;
            continue;
        }
        let write = || {
            fs::create_dir_all(&place.vendors)?;
            let mut new = NamedTempFile::new_in(&place.vendors)?;
            new.write_all(&[library.as_os_str().as_bytes(), b"\n"].concat())?;
            new.as_file().set_permissions(Permissions::from_mode(0o644))?;
            new.persist(&file).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| failure("install", &place, error))?;
        let replaced = before.map_or_else(String::new, |before| format!(", in place of {}", before.display()));
        writeln!(io::stdout(), "{} now names {}{replaced}", file.display(), library.display())?;
    }
    Ok(())
}

pub fn uninstall(request: &Request) -> Result<()> {
    for place in request.places()? {
        let file = place.vendors.join(VENDOR_FILE);
        match fs::remove_file(&file) {
            Ok(()) => writeln!(io::stdout(), "removed {}", file.display())?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                writeln!(io::stdout(), "there is no {}", file.display())?
            }
            Err(error) => return Err(failure("uninstall", &place, error)),
        }
    }
    Ok(())
}

fn failure(verb: &str, place: &Place, error: io::Error) -> anyhow::Error {
    let advice = match (error.kind(), place.scope) {
        (ErrorKind::PermissionDenied, Scope::System) => format!("; run `{}`", command_line(verb, place)),
        _ => String::new(),
    };
    anyhow!("cannot change {}: {}{advice}", place.vendors.display(), error.kind())
}

/// The command that does `verb` for a place.
pub fn command_line(verb: &str, place: &Place) -> String {
    // `sudo` has a search path of its own.
    let command = shell::quoted(&std::env::current_exe().unwrap_or_else(|_| "weftcl".into()));
    let sudo = if place.scope == Scope::System { shell::sudo() } else { "" };
    format!("{sudo}{command} {verb} {}", place.scope.option())
}
