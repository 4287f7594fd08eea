//! Commands for the user to paste.

use std::path::Path;

pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}

/// What goes before a command that changes the system.
pub fn sudo() -> &'static str {
    // SAFETY: the call takes nothing and cannot fail.
    if unsafe { libc::geteuid() } == 0 { "" } else { "sudo " }
}

pub fn apt_install(packages: &str) -> String {
    format!("{}apt install {packages}", sudo())
}
