//! The tables of a profile.

use std::collections::{BTreeMap, BTreeSet};

use weft_journal::profile::{Origin, Route, Sizes, Wait};

use super::summary::{DeviceSummary, Kernel, Summary, Total};
use super::wastes;
use crate::table::{Table, bandwidth, bytes, percent, printable, time};

/// The rest get one line together.
const MOST_KERNELS: usize = 30;
const MOST_WASTES: usize = 10;

pub fn route(route: Route) -> &'static str {
    match route {
        Route::Write => "write",
        Route::Read => "read",
        Route::Copy => "copy",
        Route::Fill => "fill",
        Route::Initial => "copy at creation",
        Route::ToGpu => "move to a GPU",
        Route::ToHost => "move from a GPU",
    }
}

pub fn wait(wait: Wait) -> &'static str {
    match wait {
        Wait::Finish => "clFinish",
        Wait::Events => "clWaitForEvents",
        Wait::BlockingCommand => "blocking commands",
    }
}

pub fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Source => "from source",
        Origin::SpirV => "from SPIR-V",
        Origin::Binary => "from a binary",
        Origin::Link => "by linking",
    }
}

/// The global size and the local.
pub fn sizes(sizes: &Sizes) -> [String; 2] {
    let sides = |all: [u64; 3]| all.iter().take(sizes.dims.into()).map(u64::to_string).collect::<Vec<_>>().join("x");
    [sizes.global, sizes.local.map(u64::from)].map(sides)
}

pub fn device_name(summary: &Summary, index: usize) -> String {
    let device = &summary.devices[index].device;
    let has_twin = summary.devices.iter().filter(|other| other.device.name == device.name).count() > 1;
    match device.card.filter(|_| has_twin) {
        Some([domain, bus, slot]) => format!("{} at {domain:04x}:{bus:02x}:{slot:02x}", device.name),
        None => device.name.to_string(),
    }
}

pub fn total_time(total: &Total) -> String {
    format!("{}{}", if total.is_estimate { "~" } else { "" }, time(total.nanos()))
}

/// The report on a run that took `nanos`.
pub fn report(summary: &Summary, nanos: u64) -> String {
    let processes = summary.threads.keys().map(|thread| thread.process).collect::<BTreeSet<_>>().len();
    let mut out = format!("\nweftcl profile: the run took {}", time(nanos));
    match processes {
        0 => return out + ", and built and enqueued nothing on WeftCL\n",
        1 => out += "\n\n",
        _ => out += &format!(", and {processes} processes used WeftCL\n\n"),
    }
    for (index, device) in summary.devices.iter().enumerate().filter(|(_, device)| !device.kernels.is_empty()) {
        out += &format!("On {}:\n", printable(&device_name(summary, index)));
        kernels(device).write(&mut out);
    }
    [builds(summary), transfers(summary), waits(summary, nanos)].iter().for_each(|table| table.write(&mut out));
    let wastes = wastes::find(summary);
    for waste in wastes.iter().take(MOST_WASTES) {
        out += &format!("waste: {}\n       {}\n", printable(&waste.what), waste.advice);
    }
    if wastes.len() > MOST_WASTES {
        out += &format!("and {} smaller wastes\n", wastes.len() - MOST_WASTES);
    }
    out.trim_end().to_owned() + "\n"
}

fn kernels(device: &DeviceSummary) -> Table {
    let titles = ["kernel ", "launches", "time", "share", "mean", "global ", "local ", "IPC", "cache", "branch"];
    let mut table = Table::new(&titles);
    let mut kernels: Vec<_> = device.kernels.iter().map(|(name, kernel)| (kernel.total(), name, kernel)).collect();
    kernels.sort_by_key(|(total, name, _)| (std::cmp::Reverse(total.nanos()), *name));
    let all = Total::of(kernels.iter().map(|(total, ..)| total)).nanos();
    let times = |name: String, total: &Total| {
        let nanos = total.nanos();
        [name, total.count.to_string(), total_time(total), percent(nanos, all), time(nanos / total.count)]
    };
    let (shown, rest) = kernels.split_at(kernels.len().min(MOST_KERNELS));
    for (total, name, kernel) in shown {
        table.row(times(name.to_string(), total).into_iter().chain(usual_sizes(kernel)).chain(ratios(kernel)));
    }
    if !rest.is_empty() {
        table.row(times(format!("({} more)", rest.len()), &Total::of(rest.iter().map(|(total, ..)| total))));
    }
    table
}

/// The sizes that took the most time, and how many others there were.
fn usual_sizes(kernel: &Kernel) -> [String; 2] {
    let longest = kernel.launches.iter().max_by_key(|&(sizes, launches)| (launches.total.nanos(), sizes));
    let [global, local] = longest.and_then(|(shape, _)| shape.as_ref()).map(sizes).unwrap_or_default();
    match kernel.launches.len() - 1 {
        0 => [global, local],
        others => [format!("{global} (+{others})"), local],
    }
}

/// Instructions for each cycle, and the misses for each thousand of them.
fn ratios(kernel: &Kernel) -> [String; 3] {
    let [cycles, instructions, cache, branch] = kernel.counts.map(|count| count as f64);
    let ratios = [instructions / cycles, 1000.0 * cache / instructions, 1000.0 * branch / instructions];
    ratios.map(|ratio| if ratio.is_finite() { format!("{ratio:.2}") } else { String::new() })
}

fn builds(summary: &Summary) -> Table {
    let mut table = Table::new(&["builds ", "count", "time", "most for "]);
    for (&(from, failed), total) in &summary.builds {
        let name = format!("{}{}", origin(from), if failed { ", failed" } else { "" });
        table.row([name, total.count.to_string(), total_time(total)]);
    }
    for (place, name) in ["code generation", "code generation in the background"].into_iter().enumerate() {
        let kernels = summary.compilations.iter().map(|(kernel, nanos)| (nanos[place], kernel));
        let kernels: Vec<_> = kernels.filter(|&(nanos, _)| nanos > 0).collect();
        let Some((_, longest)) = kernels.iter().max() else { continue };
        let nanos = kernels.iter().map(|(nanos, _)| nanos).sum();
        table.row([name.into(), kernels.len().to_string(), time(nanos), longest.to_string()]);
    }
    table
}

fn transfers(summary: &Summary) -> Table {
    let mut routes = BTreeMap::<Route, (Total, u64)>::new();
    for (&(route, size), part) in &summary.transfers {
        let (total, sum) = routes.entry(route).or_default();
        (*total, *sum) = (Total::of([&*total, part]), *sum + size * part.count);
    }
    let mut table = Table::new(&["transfers ", "count", "time", "size", "bandwidth"]);
    for (way, (total, size)) in routes {
        let count = total.count.to_string();
        table.row([route(way).into(), count, total_time(&total), bytes(size), bandwidth(size, total.nanos())]);
    }
    table
}

fn waits(summary: &Summary, nanos: u64) -> Table {
    let mut table = Table::new(&["waiting in ", "count", "time", "of the run"]);
    for (&kind, total) in &summary.waits {
        table.row([wait(kind).into(), total.count.to_string(), total_time(total), percent(total.nanos(), nanos)]);
    }
    table
}
