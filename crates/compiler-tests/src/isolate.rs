//! Runs each test in a process of its own, since wrong code may crash or never end.

use std::fmt;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::check::FORM;

/// Processor time rather than time on the clock, so that a busy machine fails no test.
const SECONDS: u64 = 20;

pub struct Failure {
    /// The form that was running.
    pub form: String,
    pub hung: bool,
    ending: String,
    message: String,
}

impl Failure {
    /// Whether both seem to have one cause, whatever the numbers and names in their messages.
    pub fn is_like(&self, other: &Self) -> bool {
        let gist = |failure: &Self| {
            let lines = failure.message.lines().filter(|line| !line.contains(" is ") || !line.contains(", not "));
            lines
                .flat_map(str::split_whitespace)
                .filter(|word| word.bytes().all(|c| c.is_ascii_alphabetic()))
                .take(12)
                .collect::<String>()
        };
        (&self.form, &self.ending, gist(self)) == (&other.form, &other.ending, gist(other))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}\n{}", self.ending, self.form, self.message.trim_end())
    }
}

/// What a child does first.
pub fn limit_this_process() {
    for (resource, most) in [(libc::RLIMIT_CPU, SECONDS), (libc::RLIMIT_DATA, 4 << 30), (libc::RLIMIT_CORE, 0)] {
        // SAFETY: the limit outlives the call.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most + 1 }) };
    }
}

/// Runs this program again with `arguments`, and with `input` on its standard input.
pub fn run(arguments: &[&str], input: &[u8]) -> Result<Option<Failure>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env("RUST_BACKTRACE", "0");
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().expect("it is piped").write_all(input)?;
    let output = child.wait_with_output()?;
    let ending = match (output.status.code(), output.status.signal()) {
        (Some(0), _) => return Ok(None),
        (Some(1), _) => "error".into(),
        (Some(_), _) => "panic".into(),
        (_, Some(libc::SIGXCPU)) => format!("no end after {SECONDS} seconds"),
        _ => output.status.to_string(),
    };
    let progress = String::from_utf8_lossy(&output.stdout);
    let form = progress.lines().rev().find_map(|line| line.strip_prefix(FORM)).unwrap_or_default().into();
    Ok(Some(Failure {
        form,
        hung: output.status.signal() == Some(libc::SIGXCPU),
        ending,
        message: String::from_utf8_lossy(&output.stderr).into(),
    }))
}
