//! `weftcl doctor`: follows each loader's way to its drivers, and says where it ends.

mod drivers;
mod gpus;
mod loaders;
pub mod probe;

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::places::Machine;
use probe::Probe;

#[derive(clap::Args)]
pub struct Request {
    /// How long a driver may take to list its devices
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    machine: Machine,
}

struct Doctor<'r> {
    request: &'r Request,
    probes: HashMap<(PathBuf, Option<PathBuf>), Probe>,
    /// The fix of each problem, so that one which two loaders meet counts once.
    problems: HashSet<String>,
    /// Whether the programs in question have a GPU device.
    gpu_is_seen: bool,
}

pub fn examine(request: &Request) -> Result<ExitCode> {
    let mut doctor = Doctor { request, probes: HashMap::new(), problems: HashSet::new(), gpu_is_seen: false };
    doctor.examine_loaders()?;
    doctor.examine_gpus()?;
    let count = doctor.problems.len();
    doctor.say(&match count {
        0 => "\nNo problem found.".into(),
        1 => "\n1 problem found.".into(),
        _ => format!("\n{count} problems found."),
    })?;
    Ok(ExitCode::from(u8::from(count > 0)))
}

impl Doctor<'_> {
    fn probe(&mut self, library: &Path, beside: Option<&Path>) -> Result<Probe> {
        let key = (library.into(), beside.map(Into::into));
        if !self.probes.contains_key(&key) {
            let probe = Probe::of(library, beside, Duration::from_secs(self.request.timeout.into()));
            self.probes.insert(key.clone(), probe.with_context(|| format!("cannot try {}", library.display()))?);
        }
        Ok(self.probes[&key].clone())
    }

    /// Foreign names and paths may hold anything, so control characters are shown and not sent.
    fn say(&self, text: &str) -> Result<()> {
        let mut shown = String::new();
        for c in text.chars() {
            if c.is_control() && c != '\n' { write!(shown, "{}", c.escape_default())? } else { shown.push(c) }
        }
        Ok(writeln!(io::stdout(), "{shown}")?)
    }

    /// What is not a problem is a note, which does not change the exit status.
    fn find(&mut self, is_problem: bool, what: &str, fix: &str) -> Result<()> {
        if is_problem {
            self.problems.insert(fix.into());
        }
        self.say(&format!("  {}: {what}\n    fix: {fix}", if is_problem { "problem" } else { "note" }))
    }
}
