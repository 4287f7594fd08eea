//! Counts the repeats of each fault, so that a loop does not fill the journal.

use std::collections::HashMap;
use std::sync::Mutex;

use weft_journal::finding::{CheckRecord, Fault, Finding};

use crate::process::{PerProcess, lock};

static TALLY: PerProcess<Mutex<Tally>> = PerProcess::new(Mutex::default);

#[derive(Default)]
struct Tally {
    faults: HashMap<Fault, (Finding, Counter)>,
    launches: Counter,
}

#[derive(Default)]
struct Counter {
    written: u64,
    held: u64,
}

impl Counter {
    /// Gives the number to write now, if it is time. A process that is killed loses at most a 64th of its count.
    fn add(&mut self, count: u64) -> Option<u64> {
        self.held = self.held.saturating_add(count);
        (self.held > self.written / 64).then(|| self.take())?
    }

    fn take(&mut self) -> Option<u64> {
        self.written = self.written.saturating_add(self.held);
        Some(std::mem::take(&mut self.held)).filter(|&count| count > 0)
    }
}

fn write(finding: &Finding, count: Option<u64>) {
    if let Some(count) = count {
        weft_journal::append(&CheckRecord::Finding(Box::new(Finding { count, ..finding.clone() })));
    }
}

fn write_launches(count: Option<u64>) {
    count.into_iter().for_each(|count| weft_journal::append(&CheckRecord::Launches(count)));
}

/// Hands a finding to the command. The first of each fault is written at once.
pub fn report(finding: Finding) {
    let (mut tally, count) = (lock(TALLY.get()), finding.count);
    let (first, counter) = tally.faults.entry(finding.fault()).or_insert((finding, Counter::default()));
    write(first, counter.add(count));
}

pub(super) fn count_launch() {
    write_launches(lock(TALLY.get()).launches.add(1));
}

pub(super) fn flush() {
    let mut tally = lock(TALLY.get());
    tally.faults.values_mut().for_each(|(first, counter)| write(first, counter.take()));
    write_launches(tally.launches.take());
}
