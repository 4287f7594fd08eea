//! The recent uses and the open maps of each memory object, and the conflicts between them.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use weft_journal::finding::{Finding, Kind};

use super::caller::Caller;
use super::clock::{Clock, Tick};
use super::report;
use super::uses::{Access, Owner, Use};
use crate::process::{PerProcess, lock};

/// How many uses of one object are remembered, and how many runs of bytes in all but the latest.
const MOST_USES: usize = 64;
const MOST_RUNS: usize = 1 << 18;

static HISTORIES: PerProcess<Mutex<Histories>> = PerProcess::new(Mutex::default);

/// By the owner's address, which the weak reference keeps from being used again.
type Histories = HashMap<usize, (Weak<dyn Any + Send + Sync>, History)>;

/// A command that has run.
pub struct Step {
    pub tick: Tick,
    pub command_type: cl_command_type,
    pub caller: Caller,
}

#[derive(Default)]
pub struct History {
    uses: VecDeque<(Arc<Step>, Access)>,
    /// The maps that have run, and whose unmaps have not.
    maps: Vec<(Arc<Step>, Access)>,
    /// Fine-grained memory may stay mapped while kernels use it.
    pub is_fine_grained: bool,
}

pub fn with_history<T>(owner: &Owner, work: impl FnOnce(&mut History) -> T) -> T {
    let mut histories = lock(HISTORIES.get());
    if histories.len() == histories.capacity() {
        histories.retain(|_, (owner, _)| owner.strong_count() > 0);
        let alive = histories.len();
        histories.reserve(alive + 1);
    }
    let entry = histories.entry(Arc::as_ptr(owner).addr());
    work(&mut entry.or_insert_with(|| (Arc::downgrade(owner), History::default())).1)
}

/// How many owners of this type that have a history are still alive.
pub fn count_alive<T: Any>() -> usize {
    let owners: Vec<Owner> = lock(HISTORIES.get()).values().filter_map(|(owner, _)| owner.upgrade()).collect();
    owners.iter().filter(|owner| owner.is::<T>()).count()
}

/// Reports what a use conflicts with, and remembers it. `clock` is its command's.
pub fn add(step: &Arc<Step>, clock: &Clock, (owner, access): Use) {
    with_history(&owner, |history| match Role::of(step.command_type) {
        Role::Map | Role::Unmap if history.is_fine_grained => {}
        Role::Map => {
            history.maps.push((step.clone(), access.clone()));
            history.compare_and_keep(step, clock, access);
        }
        Role::Unmap => {
            // The host has had the bytes until now, so what follows the map must follow the unmap too.
            if let Some(at) = history.maps.iter().rposition(|map| map.1.runs.start() == access.runs.start()) {
                let (_, mapped) = history.maps.remove(at);
                history.keep(step, clock, mapped);
            }
        }
        Role::Other => match history.maps.iter().find_map(|(step, map)| Some((step, map, conflict(&access, map)?))) {
            Some((map_step, map, bytes)) => report(while_mapped([Side(step, &access), Side(map_step, map)], bytes)),
            None => history.compare_and_keep(step, clock, access),
        },
    });
}

enum Role {
    Map,
    Unmap,
    Other,
}

impl Role {
    fn of(command_type: cl_command_type) -> Self {
        match command_type {
            CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP => Self::Map,
            CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP => Self::Unmap,
            _ => Self::Other,
        }
    }
}

fn conflict(a: &Access, b: &Access) -> Option<Range<usize>> {
    (a.writes || b.writes).then(|| a.runs.overlap(&b.runs))?
}

impl History {
    fn compare_and_keep(&mut self, step: &Arc<Step>, clock: &Clock, access: Access) {
        let mut unordered = self.uses.iter().rev().filter(|(other, _)| !clock.covers(other.tick));
        if let Some((earlier, bytes)) = unordered.find_map(|it| Some((Side(&it.0, &it.1), conflict(&access, &it.1)?))) {
            report(without_order([Side(step, &access), earlier], bytes));
        }
        self.keep(step, clock, access);
    }

    fn keep(&mut self, step: &Arc<Step>, clock: &Clock, access: Access) {
        // Whatever conflicts with an earlier round of a loop, and has not run yet, conflicts with this round too.
        self.uses.retain(|(other, used)| !(clock.covers(other.tick) && *used == access));
        let mut runs: usize = self.uses.iter().map(|(_, used)| used.runs.count()).sum();
        while let Some((_, oldest)) = self.uses.front().filter(|_| self.uses.len() >= MOST_USES || runs > MOST_RUNS) {
            runs -= oldest.runs.count();
            self.uses.pop_front();
        }
        self.uses.push_back((step.clone(), access));
    }
}

/// One of two commands in conflict.
#[derive(Clone, Copy)]
struct Side<'a>(&'a Step, &'a Access);

impl Side<'_> {
    fn noun(self) -> String {
        let noun = match self.0.command_type {
            _ if let Some(kernel) = &self.1.kernel => return format!("the kernel `{kernel}`"),
            CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => "a copy to the host",
            CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => "a copy from the host",
            CL_COMMAND_FILL_BUFFER | CL_COMMAND_FILL_IMAGE | CL_COMMAND_SVM_MEMFILL => "a fill",
            CL_COMMAND_COMMAND_BUFFER_KHR => "a command buffer",
            other if matches!(Role::of(other), Role::Other) => "a copy",
            _ => "the host's mapping",
        };
        noun.into()
    }

    fn verb(self) -> &'static str {
        if self.1.writes { "writes" } else { "reads" }
    }

    fn bytes(self, addresses: Range<usize>) -> String {
        let [first, last] = [addresses.start, addresses.end - 1].map(|address| address - self.1.origin);
        let object = self.1.variable.as_ref().map_or("an object".into(), |name| format!("`{name}`"));
        format!("bytes {first} to {last} of {object}")
    }

    /// A finding about this side's kernel and argument.
    fn finding(self, kind: Kind, headline: String, fix: &str) -> Finding {
        Finding {
            kernel: self.1.kernel.clone(),
            variable: self.1.variable.clone(),
            ..Finding::new(kind, headline, fix)
        }
    }
}

fn while_mapped([user, map]: [Side; 2], addresses: Range<usize>) -> Finding {
    let purpose = if map.1.writes { "writing" } else { "reading" };
    let (noun, bytes) = (user.noun(), user.bytes(addresses));
    let headline = format!("{noun} {} {bytes} while they are mapped for {purpose}", user.verb());
    let sites = [user.0.caller.site(format!("{noun} is enqueued here")), map.0.caller.site("mapped here")];
    let fix = "enqueue the unmap first, and have the command wait for it";
    Finding {
        sites: sites.into_iter().flatten().collect(),
        distinction: noun,
        ..user.finding(Kind::MappedBuffer, headline, fix)
    }
}

fn without_order(mut sides: [Side; 2], addresses: Range<usize>) -> Finding {
    // Either may run first, and the report must be the same.
    sides.sort_by_key(|side| (side.1.kernel.is_none(), side.noun(), side.1.variable.clone(), !side.1.writes));
    let [first, second] = sides;
    let headline = format!(
        "{} {} {}, which {} {}, and nothing puts the two in order",
        first.noun(),
        first.verb(),
        first.bytes(addresses),
        second.noun(),
        second.verb(),
    );
    let fix = "put the event of one in the wait list of the other, or enqueue both in one in-order queue";
    let site = |side: Side| side.0.caller.site(format!("{} is enqueued here", side.noun()));
    Finding {
        sites: sides.into_iter().filter_map(site).collect(),
        distinction: format!("{} and {}", first.noun(), second.noun()),
        ..first.finding(Kind::UnorderedCommands, headline, fix)
    }
}
