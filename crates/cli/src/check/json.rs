//! The report for programs.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use weft_journal::finding::Finding;

use super::Summary;
use crate::watch::Run;

pub fn write(file: File, summary: &Summary, run: &Run) -> io::Result<()> {
    let report = json!({
        "findings": Value::from_iter(summary.findings.iter().map(finding)),
        "notes": Value::from_iter(summary.notes.iter().map(finding)),
        "launches": summary.launches,
        "complete": run.is_complete(),
        "status": run.status.code(),
        "signal": run.status.signal(),
    });
    let mut file = BufWriter::new(file);
    writeln!(file, "{report:#}")?;
    file.flush()
}

fn finding(finding: &Finding) -> Value {
    let Finding { kind, headline, kernel, variable, sites, count, fix, distinction: _ } = finding;
    json!({
        "kind": kind,
        "headline": headline,
        "kernel": kernel,
        "variable": variable,
        "sites": sites,
        "count": count,
        "fix": fix,
    })
}
