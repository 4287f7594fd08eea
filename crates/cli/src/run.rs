//! `weftcl run`

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::{driver, places};

/// Becomes `command`, so that its signals and exit status are its own. It returns only if that fails.
pub fn run(command: &[OsString]) -> Result<ExitCode> {
    let error = program(command)?.exec();
    Ok(ExitCode::from(cannot_run(command, &error)))
}

/// `command`, set up to find WeftCL and no other platform.
pub fn program(command: &[OsString]) -> Result<Command> {
    // The empty part adds the final slash that some loaders need.
    let vendors = vendors_folder(&driver::library_path()?)?.join("");
    let mut program = Command::new(&command[0]);
    program.args(&command[1..]).env("OCL_ICD_VENDORS", vendors).env_remove("OCL_ICD_FILENAMES");
    Ok(program)
}

/// Says why `command` did not start, and returns the status that a shell gives.
pub fn cannot_run(command: &[OsString], error: &io::Error) -> u8 {
    eprintln!("weftcl: cannot run `{}`: {error}", command[0].display());
    if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
}

/// A folder that names only `library`: the one way to choose a driver that every loader understands.
///
/// Nothing is left to remove it, so each user has one for each library, and uses it again.
fn vendors_folder(library: &Path) -> Result<PathBuf> {
    // SAFETY: the call takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let folder = std::path::absolute(std::env::temp_dir())?.join(format!("weftcl-{user}-{:016x}", hasher.finish()));
    let write = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let found = fs::symlink_metadata(&folder)?;
        // Whoever can write there chooses the code that the program loads.
        ensure!(found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0, "others can write to it");
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(library.as_os_str().as_bytes())?;
        file.persist(folder.join(places::VENDOR_FILE))?;
        Ok(())
    };
    write().with_context(|| format!("cannot use the folder {} (TMPDIR chooses another place)", folder.display()))?;
    Ok(folder)
}
