//! How many of a kernel's warps a GPU holds at once, and what limits them.

use std::fmt::Write as _;
use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use weft_ir::report::{GpuForm, GpuReport, Multiprocessor, ThreadResources};

use crate::table::{Table, bytes, percent, printable};

const WARP: u32 = 32;
/// A warp gets its registers in units of this many, all from one of the multiprocessor's equal parts.
const REGISTER_UNIT: u32 = 256;
const PARTS: u32 = 4;

/// What a report assumes where there is no card.
fn hopper() -> Multiprocessor {
    Multiprocessor {
        card: "no card; compute capability 9.0".into(),
        capability: 90,
        threads: 2048,
        blocks: 32,
        registers: 64 << 10,
        shared_bytes: 228 << 10,
        reserved_bytes: 1 << 10,
    }
}

pub fn write(gpu: &GpuReport, out: &mut String) -> Result<()> {
    let card = gpu.card.clone().unwrap_or_else(hopper);
    let blocks = if gpu.has_groups { "a block for each group" } else { "blocks of its own size, whatever the groups" };
    writeln!(out, "GPU ({}): {blocks}", printable(&card.card))?;
    let mut table = Table::new(&["threads", "registers", "private memory", "occupancy", "limited by "]);
    let mut is_unknown = false;
    for form in &gpu.forms {
        let resources = form.resources.map_or_else(|| assemble(&form.ptx, card.capability), |known| Ok(Some(known)))?;
        let (warps, limits) = occupancy(&card, form, resources.map_or(0, |it| it.registers));
        let (threads, share) = (form.threads.to_string(), percent(warps.into(), (card.threads / WARP).into()));
        is_unknown |= resources.is_none();
        table.row(match resources {
            Some(it) => [threads, it.registers.to_string(), bytes(it.stack_bytes.into()), share, limits],
            None => [threads, String::new(), String::new(), format!("at most {share}"), limits],
        });
    }
    if is_unknown {
        writeln!(out, "Its registers are unknown: they take a card, or NVIDIA's ptxas on the PATH.")?;
    }
    table.write(out);
    Ok(())
}

/// The warps that a multiprocessor holds, and the reasons why it holds no more.
fn occupancy(card: &Multiprocessor, form: &GpuForm, registers: u32) -> (u32, String) {
    let warps = form.threads.div_ceil(WARP);
    let shared_unit = if card.capability < 80 { 256 } else { 128 };
    let shared = (form.shared_bytes + u64::from(card.reserved_bytes)).next_multiple_of(shared_unit);
    let per_warp = (registers * WARP).next_multiple_of(REGISTER_UNIT);
    let limits = [
        ("registers", (card.registers / PARTS).checked_div(per_warp).map(|each| each * PARTS / warps)),
        ("local memory", u64::from(card.shared_bytes).checked_div(shared).map(|blocks| blocks as u32)),
        ("the number of blocks", Some(card.blocks)),
    ];
    let by_threads = card.threads / WARP / warps;
    let blocks = limits.iter().filter_map(|&(_, blocks)| blocks).fold(by_threads, u32::min);
    let reasons: Vec<_> = limits.iter().filter(|(_, most)| *most == Some(blocks)).map(|(name, _)| *name).collect();
    let reasons = match blocks == by_threads {
        true if blocks * warps * WARP == card.threads => String::new(),
        true => "the group size".into(),
        false => reasons.join(" and "),
    };
    (blocks * warps, reasons)
}

/// Asks `ptxas`, if there is one.
fn assemble(ptx: &str, capability: u32) -> Result<Option<ThreadResources>> {
    let mut file = tempfile::Builder::new().suffix(".ptx").tempfile()?;
    file.write_all(ptx.as_bytes())?;
    let arguments = ["-v", &format!("-arch=sm_{capability}"), "-o", "/dev/null"];
    let Ok(output) = Command::new("ptxas").args(arguments).arg(file.path()).output() else { return Ok(None) };
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "ptxas failed: {}", log.trim_end());
    let most = |unit: &str| {
        let before = log.match_indices(unit).map(|(at, _)| &log[..at]);
        before.filter_map(|text| text.rsplit(' ').next()?.parse::<u32>().ok()).max()
    };
    let registers = most(" registers").with_context(|| format!("ptxas names no registers: {}", log.trim_end()))?;
    let stack_bytes = most(" bytes cumulative stack size").or(most(" bytes stack frame")).unwrap_or(0);
    Ok(Some(ThreadResources { registers, stack_bytes }))
}
