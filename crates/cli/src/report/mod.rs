//! `weftcl build --report`

mod occupancy;
mod remarks;

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use weft_ir::report::{Assumptions, CpuReport, KernelReport, Question};

use crate::driver::Program;
use crate::table::{bytes, printable};

/// The most that a work-group has along any dimension, on any device.
const LONGEST_SIDE: u32 = 8192;

#[derive(clap::Args)]
#[group(id = "Report")]
pub struct Request {
    /// Write how each kernel runs on the CPU and on a GPU, line by line
    #[arg(long = "report", conflicts_with = "emit")]
    pub is_wanted: bool,
    /// The local size that the report assumes
    #[arg(long, requires = "is_wanted", value_name = "X[xY[xZ]]", value_parser = local_size)]
    local: Option<[u32; 3]>,
    /// An integer argument that the report assumes, or the bytes of a local one
    #[arg(long = "arg", requires = "is_wanted", value_name = "NAME=VALUE", value_parser = argument)]
    args: Vec<(String, i128)>,
}

fn local_size(text: &str) -> Result<[u32; 3]> {
    let sides = text.split(['x', ',']).map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    ensure!(sides.len() <= 3, "there are at most three dimensions");
    let items = sides.iter().fold(1, |items, &side| side.saturating_mul(items));
    ensure!((1..=LONGEST_SIDE).contains(&items), "a group has from 1 to {LONGEST_SIDE} work-items");
    Ok([0, 1, 2].map(|dim| sides.get(dim).copied().unwrap_or(1)))
}

fn argument(text: &str) -> Result<(String, i128)> {
    let (name, value) = text.split_once('=').context("it has no `=`")?;
    Ok((name.into(), value.parse()?))
}

pub fn report(program: &Program, request: &Request) -> Result<String> {
    let assumptions = Assumptions { local_size: request.local, args: request.args.iter().cloned().collect() };
    let kernels: Vec<KernelReport> = postcard::from_bytes(&program.inspect(&Question::Report(assumptions))?)?;
    let mut out = String::from(if kernels.is_empty() { "The program has no kernels.\n" } else { "" });
    for kernel in &kernels {
        writeln!(out, "kernel {}", printable(&kernel.name))?;
        let arguments: String =
            kernel.unsized_arguments.iter().map(|name| format!(" + `{}`", printable(name))).collect();
        writeln!(out, "Local memory: {}{arguments}", bytes(kernel.local_bytes))?;
        writeln!(out, "CPU: {}; private memory {}", arrangement(&kernel.cpu), bytes(kernel.cpu.private_bytes))?;
        match &kernel.gpu {
            Ok(gpu) => occupancy::write(gpu, &mut out)?,
            Err(reason) => writeln!(out, "GPU: {}\n", printable(reason))?,
        }
        remarks::write(kernel, &mut out)?;
    }
    Ok(out.trim_end().to_owned() + "\n")
}

fn arrangement(cpu: &CpuReport) -> String {
    let along = |lanes| format!("vectors of {lanes} work-items along dimension {}", cpu.dim);
    match cpu.layout {
        [1, ..] if cpu.has_vector_loops => "one work-item at a time, with the rounds of its loops in vectors".into(),
        [1, ..] => "one work-item at a time".into(),
        [lanes, 1, 1] => along(lanes),
        [lanes, columns, rows] => format!("{}, {} such at a time", along(lanes), columns * rows),
    }
}
