//! The lines of source that have remarks, with those of both devices under each.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use weft_ir::report::{AccessKind, Divergence, KernelReport, Pattern, Remark};
use weft_ir::{Space, Span};

use crate::table::{bytes, printable};

/// A longer line is cut.
const LONGEST_LINE: usize = 200;
/// Local memory on a GPU has so many banks, of words of so many bytes.
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

pub fn write(kernel: &KernelReport, out: &mut String) -> fmt::Result {
    // For each place and subject, what the CPU and the GPU make of it.
    let mut all = BTreeMap::<(Span, String), [Vec<String>; 2]>::new();
    let gpu = kernel.gpu.iter().flat_map(|gpu| &gpu.remarks).map(|remark| (true, remark));
    for (is_gpu, (span, remark)) in kernel.cpu.remarks.iter().map(|remark| (false, remark)).chain(gpu) {
        let verdicts = &mut all.entry((*span, subject(remark))).or_default()[usize::from(is_gpu)];
        let verdict = verdict(remark, is_gpu);
        // Of the copies of a branch, the worst comes last and stands for all.
        verdicts.retain(|earlier| *earlier != verdict && !matches!(remark, Remark::Branch(_)));
        verdicts.push(verdict);
    }
    let (width, mut last) = (all.keys().map(|(span, _)| span.line.to_string().len()).max().unwrap_or(0), None::<Span>);
    for ((span, subject), verdicts) in &all {
        let text = kernel.lines.get(&(span.file, span.line)).map_or("", |text| text);
        if last.is_none_or(|last| last.file != span.file) {
            writeln!(out, "{:width$} --> {}", "", printable(kernel.files.get(span.file).map_or("", |name| name)))?;
        }
        if last.replace(*span).is_none_or(|last| (last.file, last.line) != (span.file, span.line)) {
            let shown: String = text.chars().take(LONGEST_LINE).collect();
            let cut = if shown.len() < text.len() { "..." } else { "" };
            writeln!(out, "{}", format!(" {:width$} | {}{cut}", span.line, printable(&shown)).trim_end())?;
        }
        // A column counts the file's bytes, and what was no UTF-8 there has been replaced.
        let sizes = text.chars().map(|it| if it == char::REPLACEMENT_CHARACTER { 1 } else { it.len_utf8() as u32 });
        let before = sizes.flat_map(|size| (1..=size).map(move |byte| byte == size));
        let before = before.take(span.column.saturating_sub(1) as usize).filter(|&ends_char| ends_char).count();
        let mark = match before {
            _ if text.is_empty() || before >= LONGEST_LINE => format!("column {},", span.column),
            _ => format!("{:before$}^", ""),
        };
        let said = match verdicts.each_ref().map(|verdicts| verdicts.join(" or ")) {
            [cpu, gpu] if cpu == gpu => cpu,
            [cpu, gpu] if gpu.is_empty() => format!("CPU {cpu}"),
            [cpu, gpu] if cpu.is_empty() => format!("GPU {gpu}"),
            [cpu, gpu] => format!("CPU {cpu}; GPU {gpu}"),
        };
        writeln!(out, " {:width$} | {mark} {}: {said}", "", printable(subject))?;
    }
    if all.is_empty() { Ok(()) } else { writeln!(out) }
}

fn subject(remark: &Remark) -> String {
    match remark {
        Remark::Access(kind, space, _) => {
            let kind = match kind {
                AccessKind::Read => "read",
                AccessKind::Write => "write",
                AccessKind::Atomic => "atomic",
            };
            if matches!(space, Space::Local | Space::Private) { format!("{space} {kind}") } else { kind.into() }
        }
        Remark::Branch(_) => "branch".into(),
        Remark::InMemory { name, bytes: size, .. } => format!("`{name}` ({})", bytes(*size)),
        Remark::Call => "call".into(),
    }
}

fn verdict(remark: &Remark, is_gpu: bool) -> String {
    match *remark {
        Remark::Access(_, Space::Local, pattern) if is_gpu => in_banks(pattern),
        Remark::Access(_, _, pattern) if is_gpu => in_warp(pattern),
        Remark::Access(kind, _, pattern) => in_vector(kind, pattern),
        Remark::Branch(Divergence::Never) => "uniform".into(),
        Remark::Branch(Divergence::AtEdge) => "diverges only at an edge".into(),
        Remark::Branch(Divergence::Possible) => "diverges".into(),
        Remark::InMemory { is_indexed: true, .. } => "in memory, since this index is no constant".into(),
        Remark::InMemory { .. } => "in memory, since its address is used or it is too large".into(),
        Remark::Call => "not inlined, so not analysed".into(),
    }
}

fn in_vector(kind: AccessKind, pattern: Pattern) -> String {
    let lane_by_lane = if kind == AccessKind::Read { "gathered" } else { "scattered" };
    match pattern {
        Pattern::Uniform => "uniform".into(),
        Pattern::Consecutive => "consecutive".into(),
        Pattern::Nearby => "nearly consecutive".into(),
        Pattern::Strided { step, is_filled: true, .. } => format!("strided by {step} B, with no gaps left"),
        Pattern::Strided { step, .. } => format!("strided by {step} B"),
        Pattern::UnknownStride => "strided by a variable".into(),
        Pattern::Scattered => lane_by_lane.into(),
    }
}

fn in_warp(pattern: Pattern) -> String {
    match pattern {
        Pattern::Uniform => "uniform",
        Pattern::Consecutive | Pattern::Nearby => "coalesced",
        Pattern::Strided { is_filled: true, .. } => "coalesced with its neighbours",
        Pattern::Strided { .. } | Pattern::UnknownStride => "not coalesced",
        Pattern::Scattered => "not known to be coalesced",
    }
    .into()
}

/// Threads wait for each other if they want different words of one bank.
fn in_banks(pattern: Pattern) -> String {
    let ways = match pattern {
        Pattern::Uniform => return "uniform".into(),
        Pattern::UnknownStride | Pattern::Scattered => return "may have bank conflicts".into(),
        Pattern::Consecutive | Pattern::Nearby => 1,
        Pattern::Strided { step, size, .. } => {
            // Wide elements are served for a part of the warp at a time.
            let unit = u64::from(size.next_power_of_two()).clamp(BANK_BYTES, 16);
            let units = BANKS * BANK_BYTES / unit;
            let mut wanted: Vec<_> = (0..units).map(|thread| thread.wrapping_mul(step.unsigned_abs()) / unit).collect();
            wanted.dedup();
            (0..units).map(|bank| wanted.iter().filter(|&&word| word % units == bank).count()).max().unwrap_or(1)
        }
    };
    if ways > 1 { format!("{ways}-way bank conflict") } else { "free of bank conflicts".into() }
}
