//! `weftcl profile`

mod summary;
mod text;
mod trace;
mod wastes;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use weft_journal::Tool;

use crate::watch::watch;
use summary::Summary;

#[derive(clap::Args)]
pub struct Request {
    /// Also write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn profile(request: &Request) -> Result<ExitCode> {
    let cannot_write = || format!("cannot write {}", request.trace.clone().unwrap_or_default().display());
    // A bad path shows before the run, and an earlier trace stays until there is a new one.
    let open = |path| File::options().write(true).create(true).truncate(false).open(path);
    let trace = request.trace.as_ref().map(open).transpose().with_context(cannot_write)?;
    let start = Instant::now();
    let run = match watch(if trace.is_some() { Tool::Trace } else { Tool::Profile }, &request.command)? {
        Ok(run) => run,
        Err(code) => return Ok(code),
    };
    let nanos = start.elapsed().as_nanos() as u64;
    let mut summary = Summary::default();
    run.repeated_records(|record, repetitions| summary.add(record, repetitions))?;
    // The program's status matters more than a reader who has left.
    let _ = io::stderr().write_all(text::report(&summary, nanos).as_bytes());
    if let Some(file) = trace {
        trace::write(&run, &summary, file).with_context(cannot_write)?;
    }
    Ok(run.exit())
}
