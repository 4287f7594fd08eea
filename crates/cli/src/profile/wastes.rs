//! Finds the common ways to lose time, and says what to do about each.

use rustc_hash::FxHashMap;
use weft_journal::profile::*;

use super::summary::{DeviceSummary, Kernel, Summary, Total};
use super::text::{sizes, total_time};
use crate::table::{bytes, percent, time};

/// So many transfers make a pattern.
const REPEATED_TRANSFERS: u64 = 8;
const REPEATED_BUILDS: u64 = 3;
/// A few variants of one source are usual.
const VARIED_BUILDS: u64 = 16;
const MANY_LAUNCHES: u64 = 1000;
/// The reads that wait for their bytes to come back. Beyond so many, all are forgotten.
const MOST_READS: usize = 4096;

pub struct Waste {
    pub what: String,
    pub advice: String,
    /// The time of what was wasteful.
    pub nanos: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Repetition {
    /// Bytes were read, and then written as they were.
    RoundTrip,
    /// One object was copied over another, and kernels had used both since the last time.
    Copy,
    /// An object went to a GPU, after it had come from one.
    Move,
}

/// The builds of one process that have something in common.
struct Builds {
    program: String,
    total: Total,
    first_nanos: u64,
}

/// What is followed from record to record. Each key starts with its process.
#[derive(Default)]
pub struct Patterns {
    /// By size and content, the reads that no write has answered.
    reads: FxHashMap<(u32, u64, u32), (Span, u8)>,
    /// For the objects that have been part of a whole copy: whether a kernel has used each since.
    copied: FxHashMap<(u32, MemoryId), bool>,
    /// The latest move of each object, if it was to the host.
    fetched: FxHashMap<(u32, MemoryId), Span>,
    /// By size, and then for each way: to the device, and to the host.
    repetitions: FxHashMap<(Repetition, u64), [Total; 2]>,
    /// By all that decides their result.
    same_builds: FxHashMap<(u32, u64), Builds>,
    /// The first builds with each result, by their source.
    varied_builds: FxHashMap<(u32, u64), Builds>,
}

impl Patterns {
    pub fn launch(&mut self, span: Span, launch: &Launch) {
        for &memory in &launch.memory {
            self.copied.entry((span.thread.process, memory)).and_modify(|is_used| *is_used = true);
        }
    }

    pub fn transfer(&mut self, span: Span, weight: u8, transfer: &Transfer) {
        let (Transfer { route, bytes, to, from, content }, process) = (*transfer, span.thread.process);
        let (repetition, earlier) = match (route, content) {
            (Route::Read, Some(content)) => {
                if self.reads.len() == MOST_READS {
                    self.reads.clear();
                }
                self.reads.insert((process, bytes, content), (span, weight));
                return;
            }
            (Route::Write | Route::Initial, Some(content)) => match self.reads.remove(&(process, bytes, content)) {
                None => return,
                read => (Repetition::RoundTrip, read),
            },
            (Route::Copy, Some(_)) => match [to, from].map(|memory| self.copied.insert((process, memory), false)) {
                [Some(true), Some(true)] => (Repetition::Copy, None),
                _ => return,
            },
            (Route::ToHost, _) => {
                self.fetched.insert((process, to), span);
                return;
            }
            (Route::ToGpu, _) => match self.fetched.remove(&(process, to)) {
                None => return,
                fetch => (Repetition::Move, fetch.map(|span| (span, 1))),
            },
            _ => return,
        };
        let [there, back] = self.repetitions.entry((repetition, bytes)).or_default();
        there.add(span, weight);
        earlier.into_iter().for_each(|(span, weight)| back.add(span, weight));
    }

    pub fn build(&mut self, span: Span, build: &Build) {
        let Some([given, result]) = build.hashes else { return };
        let add = |all: &mut FxHashMap<_, Builds>, hash| {
            let new = || Builds { program: program(build), total: Total::default(), first_nanos: span.nanos };
            let builds = all.entry((span.thread.process, hash)).or_insert_with(new);
            builds.total.add(span, 1);
            builds.total.count
        };
        if add(&mut self.same_builds, result) == 1 {
            add(&mut self.varied_builds, given);
        }
    }

    fn wastes(&self) -> impl Iterator<Item = Waste> {
        let repetitions = self.repetitions.iter().filter(|(_, [there, _])| there.count >= REPEATED_TRANSFERS);
        let repetitions = repetitions.map(|(&(repetition, size), ways)| {
            let (count, total, size) = (ways[0].count, Total::of(ways), bytes(size));
            let (what, advice) = match repetition {
                Repetition::RoundTrip => (
                    format!("{size} were read and then written back as they were, {count} times"),
                    "Leave the data in its buffer between iterations, and read only what the host needs.",
                ),
                Repetition::Copy => (
                    format!("A buffer of {size} was copied over another between launches that use both, {count} times"),
                    "Swap the two buffers in the kernel's arguments instead.",
                ),
                Repetition::Move => (
                    format!("{size} of an object left a GPU and went back to one, {count} times"),
                    "Map it less often, keep its kernels on one device, and see that the GPU has room for it.",
                ),
            };
            Waste { what: format!("{what} ({}).", total_time(&total)), advice: advice.into(), nanos: total.nanos() }
        });
        let kinds = [
            (&self.same_builds, REPEATED_BUILDS, "in the same way", "Build it once, and keep its kernels."),
            (
                &self.varied_builds,
                VARIED_BUILDS,
                "with different options",
                "Pass a value that changes as an argument: kernels are specialised on those that do not.",
            ),
        ];
        let builds = kinds.into_iter().flat_map(|(all, least, how, advice)| {
            all.values().filter(move |builds| builds.total.count >= least).map(move |builds| {
                let Builds { program, total, first_nanos } = builds;
                let nanos = total.nanos() - first_nanos;
                let what = format!("Built {} times {how}: {program} ({} after the first).", total.count, time(nanos));
                Waste { what, advice: advice.into(), nanos }
            })
        });
        repetitions.chain(builds)
    }
}

/// How the user knows a program.
fn program(build: &Build) -> String {
    match &build.kernels[..] {
        [] => "a program without kernels".into(),
        [only] => format!("the program of `{only}`"),
        [first, ..] => format!("the program of `{first}` and others"),
    }
}

fn small_launches(device: &DeviceSummary, name: &str, kernel: &Kernel) -> Option<Waste> {
    let (total, limit) = (kernel.total(), time(device.brief_nanos()));
    let brief = kernel.launches.values().map(|launches| launches.total.scale(launches.brief)).sum::<u64>();
    (total.count >= MANY_LAUNCHES && 2 * brief > total.count).then(|| Waste {
        what: format!(
            "`{name}` was launched {} times, and {} ran under {limit}.",
            total.count,
            percent(brief, total.count)
        ),
        advice: "Such a launch is too small to pay for itself. Give each more work-items, or join several into one."
            .into(),
        nanos: total.nanos(),
    })
}

fn idle_lanes(name: &str, kernel: &Kernel) -> Option<Waste> {
    let wastes = kernel.launches.iter().filter_map(|(shape, launches)| {
        let (shape, [busy, width]) = (shape.as_ref()?, launches.lanes?.map(u64::from));
        let (all, local) = (busy.next_multiple_of(width), sizes(shape)[1].clone());
        (4 * (all - busy) >= all).then(|| Waste {
            what: format!("The local size {local} leaves {} of the lanes of `{name}` idle.", percent(all - busy, all)),
            advice: format!("Make the size of a group a multiple of {width}."),
            nanos: launches.total.nanos() / all * (all - busy),
        })
    });
    wastes.max_by_key(|waste| waste.nanos)
}

/// The costliest come first.
pub fn find(summary: &Summary) -> Vec<Waste> {
    let kernels = summary.devices.iter().flat_map(|device| device.kernels.iter().map(move |kernel| (device, kernel)));
    let of_kernels =
        kernels.flat_map(|(device, (name, kernel))| [small_launches(device, name, kernel), idle_lanes(name, kernel)]);
    let mut wastes: Vec<_> = of_kernels.flatten().chain(summary.patterns.wastes()).collect();
    wastes.sort_by(|a, b| b.nanos.cmp(&a.nanos).then_with(|| a.what.cmp(&b.what)));
    wastes
}
