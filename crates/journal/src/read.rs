//! The command's side.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;

use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::{COMPLETE, Tool, VARIABLE, chunk};

/// A private folder for one run's records, which is removed when this is dropped.
pub struct Journal {
    tool: Tool,
    folder: TempDir,
}

impl Journal {
    pub fn new(tool: Tool) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("weftcl-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        File::create(folder.path().join(COMPLETE))?;
        Ok(Self { tool, folder })
    }

    /// The environment variable, and its value, that make a program write here.
    pub fn variable(&self) -> (&'static str, OsString) {
        let mut value = OsString::from(self.tool.prefix());
        value.push(self.folder.path());
        (VARIABLE, value)
    }

    /// Whether no process had to drop a record.
    pub fn is_complete(&self) -> bool {
        self.folder.path().join(COMPLETE).exists()
    }

    /// Visits every record with its repetitions, holding only a few megabytes at a time. Those of one thread come in their order.
    pub fn read<T: DeserializeOwned>(&self, mut visit: impl FnMut(T, u32)) -> io::Result<()> {
        let mut names =
            fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| name.as_encoded_bytes().starts_with(chunk::PREFIX.as_bytes()));
        names.sort();
        for name in names {
            for (body, repetitions) in chunk::bodies(&fs::read(self.folder.path().join(name))?) {
                visit(postcard::from_bytes(body).map_err(io::Error::other)?, repetitions);
            }
        }
        Ok(())
    }
}
