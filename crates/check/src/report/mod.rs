//! Makes one finding of each fault, however many work-items, accesses and launches show it.

mod wording;

use std::sync::{Arc, Mutex};

use weft_ir::launch::NdRange;
use weft_ir::{FileId, Module, Space, Span};
use weft_journal::finding::{Finding, Kind};
use weft_runtime::process::lock;

use crate::sites::{Decision, Object, Tables};

/// An object as a report speaks of it.
#[derive(Clone)]
pub struct Named {
    pub name: Option<Arc<str>>,
    /// What stands for a name.
    noun: &'static str,
    pub space: Space,
    pub image_sizes: Option<Arc<[u32]>>,
}

impl Named {
    pub fn new(object: &Object) -> Self {
        let noun = if object.space == Space::Private { "a temporary value" } else { "memory" };
        let name = Some(Arc::from(&*object.name)).filter(|_| !object.name.is_empty());
        Self { name, noun, space: object.space, image_sizes: None }
    }

    /// An allocation that only a pointer in memory leads to.
    pub fn found(noun: &'static str) -> Self {
        Self { name: None, noun, space: Space::Global, image_sizes: None }
    }
}

#[derive(Clone, Copy)]
pub struct WorkItem {
    dims: usize,
    global_id: [u64; 3],
    group_id: [u64; 3],
    pub group_size: [u64; 3],
}

/// The ids along each dimension for a linear one.
fn spread(linear: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [linear % x, linear / x % y, linear / x / y]
}

impl WorkItem {
    pub fn new(range: &NdRange, group: u64, place: u64) -> Self {
        let group_id = spread(group, range.groups());
        let origin = [0, 1, 2].map(|dim| group_id[dim] * range.local[dim]);
        let group_size = [0, 1, 2].map(|dim| range.local[dim].min(range.global[dim] - origin[dim]));
        let global_id = [0, 1, 2].map(|dim| range.offset[dim] + origin[dim] + spread(place, group_size)[dim]);
        Self { dims: range.dims as usize, global_id, group_id, group_size }
    }
}

/// Offsets are in bytes from the object's start.
#[derive(Clone, Copy)]
pub enum Event {
    Outside {
        offset: i64,
        size: u64,
    },
    OutsideImage([i32; 3]),
    /// With the address.
    Wild(u64),
    Null(u64),
    Misaligned(u64),
    ReadOnly,
    Race(Race),
    Absence(Absence),
    /// The occurrence's object is the one that the value was read from.
    Unset {
        read_at: usize,
        decision: Decision,
    },
    DivisionByZero,
}

#[derive(Clone, Copy)]
pub struct Race {
    pub offset: u64,
    pub other_site: usize,
    pub other_item: Option<WorkItem>,
    pub between_groups: bool,
    /// A barrier lies between the accesses, so it lacks the fence.
    pub passed_barrier: bool,
}

/// A work-item that is not at a meeting, and the other one that it is at.
#[derive(Clone, Copy)]
pub struct Absence {
    pub item: WorkItem,
    pub other_site: Option<usize>,
}

/// The first of some events of one kind at one site.
pub struct Occurrence {
    pub site: usize,
    pub object: Named,
    pub item: WorkItem,
    pub event: Event,
    pub count: u64,
}

impl Occurrence {
    fn kind(&self) -> Kind {
        match self.event {
            Event::Outside { .. } | Event::OutsideImage(_) | Event::Wild(_) => Kind::OutOfBounds,
            Event::Null(_) => Kind::NullAccess,
            Event::Misaligned(_) => Kind::Misaligned,
            Event::ReadOnly => Kind::ReadOnlyWrite,
            Event::Race(_) => Kind::Race,
            Event::Absence(_) => Kind::DivergentBarrier,
            Event::Unset { .. } => Kind::Uninitialised,
            Event::DivisionByZero => Kind::DivisionByZero,
        }
    }

    /// Occurrences of a kind that have any of these in common are one fault.
    fn marks(&self, tables: &Tables) -> Vec<Mark> {
        let is_before = matches!(self.event, Event::Outside { offset: ..0, .. });
        let variable = self.object.name.clone().map(|name| Mark::Variable(name, is_before));
        let other_site = match self.event {
            Event::Absence(absence) => absence.other_site,
            _ => None,
        };
        let line = |site: usize| match tables.sites[site].span {
            Span { line: 0, .. } => Mark::Site(site),
            Span { file, line, .. } => Mark::Line(file, line),
        };
        [self.site].into_iter().chain(other_site).map(line).chain(variable).collect()
    }

    /// Whether this would not have happened but for `cause`.
    fn follows_from(&self, cause: &Self, tables: &Tables) -> bool {
        let same_object = self.object.name == cause.object.name;
        let [line, causes_line] = [self, cause].map(|it| tables.sites[it.site].span).map(|span| (span.file, span.line));
        match (self.event, cause.event) {
            (Event::Race(_) | Event::Unset { .. }, Event::Absence(_)) => true,
            (Event::Unset { .. }, Event::Race(_)) => same_object,
            (Event::Unset { .. }, Event::Outside { .. }) => same_object && tables.sites[cause.site].action.writes(),
            (Event::Outside { .. } | Event::Misaligned(_) | Event::OutsideImage(_), Event::Unset { decision, .. }) => {
                decision == Decision::Address && line == causes_line && !same_object
            }
            (Event::Outside { .. }, Event::Misaligned(_)) => self.site == cause.site,
            // A suppressed read gives zero.
            (Event::DivisionByZero, Event::Outside { .. } | Event::Null(_) | Event::Wild(_)) => line == causes_line,
            _ => false,
        }
    }

    /// The lowest of a fault's occurrences speaks for it.
    fn rank(&self) -> impl Ord + use<> {
        let (is_vague, is_far) = match self.event {
            Event::Race(race) => (race.other_item.is_none(), race.between_groups),
            _ => (false, false),
        };
        let [x, y, z] = self.item.global_id;
        (is_vague, is_far, self.site, [z, y, x])
    }
}

#[derive(PartialEq)]
enum Mark {
    Line(FileId, u32),
    Site(usize),
    /// With whether accesses fall before its start.
    Variable(Arc<str>, bool),
}

struct Fault {
    marks: Vec<Mark>,
    finding: Finding,
}

pub struct Reporter {
    kernel: String,
    /// Only its files and their lines.
    source: Module,
    faults: Mutex<Vec<Fault>>,
}

impl Reporter {
    pub fn new(module: &mut Module) -> Self {
        let source =
            Module { files: module.files.clone(), lines: std::mem::take(&mut module.lines), ..Module::default() };
        Self { kernel: module.kernels[0].name.clone(), source, faults: Mutex::default() }
    }

    /// Reports the occurrences of a launch, where those of several threads may be alike.
    pub fn report(&self, tables: &Tables, mut all: Vec<Occurrence>) {
        all.sort_by_key(Occurrence::rank);
        let mut faults = lock(&self.faults);
        // The accesses of one statement or one vector are hit together, so the site that is hit most gives the count.
        let mut counts = std::collections::BTreeMap::<(usize, usize), u64>::new();
        for occurrence in all.iter().filter(|it| !all.iter().any(|cause| it.follows_from(cause, tables))) {
            let (marks, kind) = (occurrence.marks(tables), occurrence.kind());
            let is_it = |fault: &Fault| fault.finding.kind == kind && fault.marks.iter().any(|it| marks.contains(it));
            let index = faults.iter().position(is_it).unwrap_or_else(|| {
                faults.push(Fault { marks: Vec::new(), finding: self.finding(tables, occurrence) });
                faults.len() - 1
            });
            let known = &mut faults[index].marks;
            known.extend(marks.into_iter().filter(|mark| !known.contains(mark)).collect::<Vec<_>>());
            *counts.entry((index, occurrence.site)).or_default() += occurrence.count;
        }
        for (index, fault) in faults.iter().enumerate() {
            if let Some(&count) = counts.range((index, 0)..(index + 1, 0)).map(|(_, count)| count).max() {
                weft_runtime::check::report(Finding { count, ..fault.finding.clone() });
            }
        }
    }
}
