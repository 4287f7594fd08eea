//! Sums up the records. Its size follows the number of different kernels, sizes and objects, not that of commands.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_journal::profile::*;

use super::wastes::Patterns;

/// Things that took time, of which perhaps only a sample was timed.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    /// The sums of the weights, and of the times with their weights.
    weights: u64,
    weighted_nanos: u64,
    pub is_estimate: bool,
}

impl Total {
    pub fn add(&mut self, span: Span, weight: u8) {
        self.count += 1;
        self.weights += u64::from(weight);
        self.weighted_nanos += span.nanos * u64::from(weight);
        self.is_estimate |= weight != 1;
    }

    fn add_untimed(&mut self, count: u32) {
        self.count += u64::from(count);
        self.is_estimate |= count > 0;
    }

    /// Turns a sum over the sample, with its weights, into one over all.
    pub fn scale(&self, weighted: u64) -> u64 {
        (u128::from(weighted) * u128::from(self.count) / u128::from(self.weights.max(1))) as u64
    }

    pub fn nanos(&self) -> u64 {
        self.scale(self.weighted_nanos)
    }

    /// The totals of different things as one.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |sum, part| Self {
            count: sum.count + part.count,
            weights: sum.count + part.count,
            weighted_nanos: sum.weighted_nanos + part.nanos(),
            is_estimate: sum.is_estimate || part.is_estimate,
        })
    }
}

/// The launches of one kernel with the same sizes.
#[derive(Default)]
pub struct Launches {
    pub total: Total,
    /// The weights of those that were over before they had paid for their start.
    pub brief: u64,
    /// As the latest found them, since it ran the best code.
    pub lanes: Option<[u32; 2]>,
}

/// The kernels of one name on one device.
#[derive(Default)]
pub struct Kernel {
    /// A native kernel or a command buffer has no sizes.
    pub launches: FxHashMap<Option<Sizes>, Launches>,
    pub counts: Counts,
}

impl Kernel {
    pub fn total(&self) -> Total {
        Total::of(self.launches.values().map(|launches| &launches.total))
    }
}

pub struct DeviceSummary {
    pub device: Device<'static>,
    pub kernels: FxHashMap<String, Kernel>,
}

impl DeviceSummary {
    /// A launch that is over sooner cannot be spread over the device, and costs about as much to start as to run.
    pub fn brief_nanos(&self) -> u64 {
        if self.device.card.is_some() { 10_000 } else { 5_000 }
    }
}

#[derive(Default)]
pub struct Summary {
    /// The name of each thread, and that of its program.
    pub threads: FxHashMap<Thread, [String; 2]>,
    pub devices: Vec<DeviceSummary>,
    /// The index of each queue's device.
    pub queues: FxHashMap<QueueId, usize>,
    /// By origin, and by whether they failed.
    pub builds: BTreeMap<(Origin, bool), Total>,
    /// The time of code generation for each kernel's name: while launches waited for it, and in the background.
    pub compilations: FxHashMap<String, [u64; 2]>,
    /// By route and size.
    pub transfers: FxHashMap<(Route, u64), Total>,
    pub waits: BTreeMap<Wait, Total>,
    pub patterns: Patterns,
    /// The start of the first call, if they were recorded.
    pub start: Option<u64>,
}

impl Summary {
    pub fn add(&mut self, record: Record<'static>, repetitions: u32) {
        match record {
            Record::Thread { thread, name, program } => _ = self.threads.insert(thread, [name.into(), program.into()]),
            Record::Queue(id, device) => {
                let index = self.devices.iter().position(|known| known.device == device).unwrap_or_else(|| {
                    self.devices.push(DeviceSummary { device, kernels: FxHashMap::default() });
                    self.devices.len() - 1
                });
                self.queues.insert(id, index);
            }
            Record::Call(span, _) => self.start = Some(self.start.map_or(span.start, |first| first.min(span.start))),
            Record::Wait(span, wait) => self.waits.entry(wait).or_default().add(span, 1),
            Record::Build(span, build) => {
                self.builds.entry((build.origin, build.hashes.is_none())).or_default().add(span, 1);
                self.patterns.build(span, &build);
            }
            Record::Compilation { span, kernel, .. } => {
                let in_background = self.threads.get(&span.thread).is_some_and(|[name, _]| name == COMPILER_THREAD);
                self.compilations.entry(kernel.into()).or_default()[usize::from(in_background)] += span.nanos;
            }
            Record::Command(command) => self.command(command, repetitions),
            Record::Transfer(span, transfer) => self.transfer(span, 1, 0, &transfer),
        }
    }

    fn transfer(&mut self, span: Span, weight: u8, repetitions: u32, transfer: &Transfer) {
        let total = self.transfers.entry((transfer.route, transfer.bytes)).or_default();
        total.add(span, weight);
        total.add_untimed(repetitions);
        self.patterns.transfer(span, weight, transfer);
    }

    fn command(&mut self, Command { queue, span, weight, work, .. }: Command, repetitions: u32) {
        let (name, launch) = match &work {
            Work::Transfer(transfer) => return self.transfer(span, weight, repetitions, transfer),
            Work::Launch(launch) => (&*launch.kernel, Some(launch)),
            Work::NativeKernel => ("(native kernels)", None),
            Work::CommandBuffer => ("(command buffers)", None),
            Work::Other => return,
        };
        let Some(device) = self.queues.get(&queue).map(|&index| &mut self.devices[index]) else { return };
        let is_brief = span.nanos < device.brief_nanos();
        let kernel = match device.kernels.get_mut(name) {
            Some(known) => known,
            None => device.kernels.entry(name.into()).or_default(),
        };
        let launches = kernel.launches.entry(launch.map(|launch| launch.sizes)).or_default();
        launches.total.add(span, weight);
        launches.total.add_untimed(repetitions);
        let Some(launch) = launch else { return };
        launches.brief += if is_brief { weight.into() } else { 0 };
        launches.lanes = launch.lanes;
        kernel.counts.iter_mut().zip(launch.counts.unwrap_or_default()).for_each(|(sum, count)| *sum += count);
        self.patterns.launch(span, launch);
    }
}
