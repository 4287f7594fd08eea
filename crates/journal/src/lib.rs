//! How the library, inside a user's program and all of its child processes, hands records to the `weftcl` command.
//!
//! The command makes a [`Journal`], a private folder, and names it in the program's environment. The library then finds
//! a [`tool`], and [`append`]s records to files in the folder, which it maps into memory. So a record costs no system
//! call, and outlasts `_exit`, a crash or a kill. Each tool has one type of record.

mod chunk;
pub mod finding;
pub mod profile;
mod read;
mod write;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use read::Journal;
pub use write::{Written, append, append_repeatable};

/// It holds the tool's prefix and the folder. It is no setting: both sides are of one build.
const VARIABLE: &str = "WEFTCL_JOURNAL";

/// A file that a process removes when it has to drop a record. That works on a full disk too.
const COMPLETE: &str = "complete";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Check,
    Profile,
    /// A profile with all that a timeline needs.
    Trace,
}

impl Tool {
    fn prefix(self) -> &'static str {
        match self {
            Self::Check => "check:",
            Self::Profile => "profile:",
            Self::Trace => "trace:",
        }
    }
}

static REQUEST: LazyLock<Option<(Tool, PathBuf)>> = LazyLock::new(|| {
    let value = std::env::var_os(VARIABLE)?;
    [Tool::Check, Tool::Profile, Tool::Trace].into_iter().find_map(|tool| {
        let folder = value.as_bytes().strip_prefix(tool.prefix().as_bytes())?;
        Some((tool, OsStr::from_bytes(folder).into()))
    })
});

/// The tool that this process runs under.
#[inline]
pub fn tool() -> Option<Tool> {
    REQUEST.as_ref().map(|(tool, _)| *tool)
}
