//! `weftcl check`

mod json;
mod text;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use weft_journal::Tool;
use weft_journal::finding::{CheckRecord, Finding, POSE_AS_GPU};

use crate::watch::{Run, watch};

#[derive(clap::Args)]
pub struct Request {
    /// Also write the findings there, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Have the device call itself a GPU, so that the program chooses the kernels that it would for one
    #[arg(long)]
    as_gpu: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// All that a run has found, with one entry for each fault, in the order in which they first showed.
struct Summary {
    findings: Vec<Finding>,
    notes: Vec<Finding>,
    launches: u64,
}

pub fn check(request: &Request) -> Result<ExitCode> {
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    // A bad path should not cost a long run, and an earlier run's file should not pass for this one's.
    let create = |path| File::create(path).map(|file| (path, file)).with_context(|| cannot_write(path));
    let json = request.json.as_deref().map(create).transpose()?;
    if request.as_gpu {
        // SAFETY: the command has one thread.
        unsafe { std::env::set_var(POSE_AS_GPU, "1") };
    }
    let run = match watch(Tool::Check, &request.command)? {
        Ok(run) => run,
        Err(code) => return Ok(code),
    };
    let summary = Summary::of(&run)?;
    // The status must not depend on whether anyone reads the text.
    let _ = io::stderr().write_all(text::render(&summary).as_bytes());
    if let Some((path, file)) = json {
        json::write(file, &summary, &run).map_err(|error| anyhow::anyhow!("{}: {error}", cannot_write(path)))?;
    }
    Ok(if summary.findings.is_empty() { run.exit() } else { ExitCode::FAILURE })
}

impl Summary {
    fn of(run: &Run) -> Result<Self> {
        let (mut all, mut places, mut launches) = (Vec::<Finding>::new(), HashMap::new(), 0);
        run.records(|record| match record {
            CheckRecord::Launches(count) => launches += count,
            CheckRecord::Finding(finding) => match places.entry(finding.fault()) {
                Entry::Vacant(place) => {
                    place.insert(all.len());
                    all.push(*finding);
                }
                Entry::Occupied(place) => {
                    let count = &mut all[*place.get()].count;
                    *count = count.saturating_add(finding.count);
                }
            },
        })?;
        // Debugging information has whole paths, which are long, and differ from one machine to the next.
        let folder = std::env::current_dir().unwrap_or_default();
        for site in all.iter_mut().flat_map(|finding| &mut finding.sites) {
            let path = Path::new(&site.file);
            if let Ok(rest) = path.strip_prefix(&folder).or_else(|_| path.strip_prefix(".")) {
                site.file = rest.to_string_lossy().into();
            }
        }
        let (notes, findings) = all.into_iter().partition(|finding| finding.kind.is_note());
        Ok(Self { findings, notes, launches })
    }
}
