//! The words of each finding.

use std::fmt::{self, Display};

use weft_ir::{AtomicOp, Space};
use weft_journal::finding::{self, Finding};

use super::{Absence, Event, Named, Occurrence, Race, Reporter, WorkItem};
use crate::sites::{Access, Action, Decision, Manner, Meeting, Tables};

impl Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}`"),
            None => f.write_str(self.noun),
        }
    }
}

fn joined<T: ToString>(numbers: &[T], between: &str) -> String {
    numbers.iter().map(T::to_string).collect::<Vec<_>>().join(between)
}

/// One number, or several in parentheses.
fn tuple<T: ToString>(numbers: &[T]) -> String {
    if let [only] = numbers { only.to_string() } else { format!("({})", joined(numbers, ", ")) }
}

/// The alternate form names the group too.
impl Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "work-item {}", tuple(&self.global_id[..self.dims]))?;
        if f.alternate() { write!(f, ", in group {},", tuple(&self.group_id[..self.dims])) } else { Ok(()) }
    }
}

impl Action {
    fn access(self) -> Option<Access> {
        match self {
            Self::Read(access) | Self::Write(access) | Self::Atomic(access, _) => Some(access),
            _ => None,
        }
    }

    pub fn writes(self) -> bool {
        match self {
            Self::Atomic(_, op) => op != AtomicOp::Load,
            _ => matches!(self, Self::Write(_) | Self::MissImage { writes: true }),
        }
    }

    fn is_copy(self) -> bool {
        self.access().is_some_and(|access| access.manner == Manner::ByGroup)
    }

    fn noun(self) -> &'static str {
        if self.writes() { "write" } else { "read" }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Atomic(..) if self.writes() => "atomically updates",
            _ if self.writes() => "writes",
            _ => "reads",
        }
    }

    /// Such as "bytes 4 to 7".
    fn bytes(self, first: i64) -> String {
        match self.access().map_or(1, |access| access.bytes) {
            1 => format!("byte {first}"),
            bytes => format!("bytes {first} to {}", first.wrapping_add(i64::from(bytes) - 1)),
        }
    }
}

/// A headline, the label at the occurrence's site, any other site with its label, and the fix.
struct Words {
    headline: String,
    label: String,
    other: Option<(usize, String)>,
    fix: String,
}

fn words(headline: String, label: String, fix: &str) -> Words {
    Words { headline, label, other: None, fix: fix.into() }
}

impl Reporter {
    pub(super) fn finding(&self, tables: &Tables, occurrence: &Occurrence) -> Finding {
        let Words { headline, label, other, fix } = occurrence.words(tables);
        let site = |(site, label): (usize, String)| {
            let span = tables.sites[site].span;
            let file = self.source.files.get(span.file).filter(|_| span.is_known()).cloned().unwrap_or_default();
            let text = self.source.lines.get(&(span.file, span.line)).cloned().unwrap_or_default();
            finding::Site { file, line: span.line, column: span.column, text, label }
        };
        Finding {
            kernel: Some(self.kernel.clone()),
            variable: occurrence.object.name.as_deref().map(String::from),
            sites: [(occurrence.site, label)].into_iter().chain(other).map(site).collect(),
            ..Finding::new(occurrence.kind(), headline, fix)
        }
    }
}

impl Occurrence {
    fn words(&self, tables: &Tables) -> Words {
        let (Self { object, item, .. }, action) = (self, tables.sites[self.site].action);
        let (noun, verb) = (action.noun(), action.verb());
        match self.event {
            Event::Outside { offset, size } => words(
                format!("{noun} {} of {object}", if offset < 0 { "before the start" } else { "past the end" }),
                format!("{item} {verb} {}, and {object} has {size} bytes", action.bytes(offset)),
                match object.space {
                    _ if offset < 0 => "keep the index from going below zero, as it may at an edge",
                    Space::Global => {
                        "test the index against the number of elements, or allocate more: sizes are in bytes"
                    }
                    Space::Local => "size the local memory, in bytes, for the whole work-group, or test the index",
                    _ => "keep the index below the number of elements",
                },
            ),
            Event::OutsideImage(at) => {
                let sizes = object.image_sizes.as_deref().unwrap_or(&[0]);
                words(
                    format!("{noun} outside the image {object}"),
                    format!(
                        "{item} {verb} pixel {}, and the size is {}",
                        tuple(&at[..sizes.len()]),
                        joined(sizes, " x ")
                    ),
                    match action.writes() {
                        true => "test the coordinates against the image's size",
                        false => {
                            "test the coordinates against the image's size, or read with a sampler that clamps them"
                        }
                    },
                )
            }
            Event::Wild(address) => words(
                format!("{noun} through a pointer into no buffer and no shared virtual memory"),
                format!("{item} {verb} the address {address:#x}"),
                "a pointer that is copied from the host means nothing on a device: store an index, or use `clSVMAlloc`",
            ),
            Event::Null(offset) => words(
                match object.name {
                    Some(_) => format!("{noun} through {object}, which is null"),
                    None => format!("{noun} through a null pointer"),
                },
                format!("{item} {verb} the address {offset:#x}"),
                "give the pointer an object, or test it first",
            ),
            Event::Misaligned(offset) => {
                let align = action.access().map_or(1, |access| access.align);
                let is_start = offset.is_multiple_of(align.into());
                words(
                    format!("misaligned {noun} of {object}"),
                    format!(
                        "{item} {verb} at byte {offset}, and the type needs an address that is a multiple of {align}"
                    ),
                    match is_start {
                        true => "align the object's own memory for the type",
                        false => {
                            "use `vloadn` and `vstoren`, which need only an element's alignment, or align the offset"
                        }
                    },
                )
            }
            Event::ReadOnly => words(
                format!("write to {object}, which is read-only"),
                format!("{item} {verb} here"),
                match object.space {
                    Space::Constant => "keep what changes in global memory",
                    _ => "create the buffer with `CL_MEM_READ_WRITE`",
                },
            ),
            Event::Race(race) => self.race(tables, race),
            Event::Absence(absence) => self.absence(absence, action),
            Event::Unset { read_at, decision } => self.unset(tables, read_at, decision),
            Event::DivisionByZero => {
                words("integer division by zero".into(), format!("{item} divides by zero"), "test the divisor first")
            }
        }
    }

    fn race(&self, tables: &Tables, race: Race) -> Words {
        let [(own, here), (other, there)] =
            [self.site, race.other_site].map(|site| (tables.sites[site].action, tables.sites[site].span));
        let who = |item: Option<WorkItem>, action: Action| match item {
            _ if action.is_copy() => "an asynchronous copy".into(),
            Some(item) if race.between_groups => format!("{item:#}"),
            Some(item) => item.to_string(),
            None if race.between_groups => "a work-item of another group".into(),
            None => "another work-item".to_string(),
        };
        let (object, fence) = (&self.object, if self.object.space == Space::Local { "LOCAL" } else { "GLOBAL" });
        let fence = format!("CLK_{fence}_MEM_FENCE");
        let is_atomic = |action| matches!(action, Action::Atomic(..));
        let fix = match () {
            () if race.between_groups => {
                "no barrier orders work-groups: give each work-item its own element, use an atomic, or split the kernel in two".into()
            }
            () if other.is_copy() => "call `wait_group_events` before the memory is used again".into(),
            () if race.passed_barrier => format!("the barrier between them needs `{fence}`"),
            () if here == there => "use an atomic such as `atomic_add`, or give each work-item its own element".into(),
            () if own.writes() && other.writes() && !is_atomic(own) && !is_atomic(other) && !own.is_copy() => {
                format!("give each work-item its own element, use an atomic, or put `barrier({fence})` between them")
            }
            () => format!("put `barrier({fence})` between them, or use an atomic if they update one element"),
        };
        Words {
            headline: format!("data race on {object}{}", if race.between_groups { " between work-groups" } else { "" }),
            label: format!("{} {} {}", who(Some(self.item), own), own.verb(), own.bytes(race.offset as i64)),
            other: Some((
                race.other_site,
                format!("{} {} there too, in no order", who(race.other_item, other), other.verb()),
            )),
            fix,
        }
    }

    fn absence(&self, Absence { item: absent, other_site }: Absence, action: Action) -> Words {
        let (group, meeting) = match action {
            Action::MeetSubGroup(meeting) => ("sub-group", meeting),
            Action::Meet(meeting) => ("work-group", meeting),
            _ => unreachable!("only a meeting misses work-items"),
        };
        let (meeting, item) = (if meeting == Meeting::Barrier { "barrier" } else { "collective function" }, self.item);
        Words {
            headline: format!("only part of a {group} reaches a {meeting}"),
            label: match other_site {
                Some(_) => format!("{item} waits here"),
                None => format!("{item} waits here, and {absent} does not come"),
            },
            other: other_site.map(|site| (site, format!("{absent} waits here"))),
            fix: format!(
                "let the whole {group} reach it equally often: keep it out of conditions and loops that depend on an id, and return only after it"
            ),
        }
    }

    fn unset(&self, tables: &Tables, read_at: usize, decision: Decision) -> Words {
        let (object, item) = (&self.object, self.item);
        let (decided, done) = match decision {
            Decision::Branch => ("a branch", "branches on it"),
            Decision::Address => ("an address", "uses it in an address"),
            Decision::Output => ("an output", "writes it out"),
            Decision::Collective => ("a collective function", "hands it to its group"),
        };
        let is_apart = tables.sites[read_at].span.line != tables.sites[self.site].span.line;
        Words {
            headline: format!("an uninitialised value from {object} decides {decided}"),
            label: format!("{item} {done}"),
            other: is_apart.then(|| (read_at, "it is read here".into())),
            fix: match object.space {
                Space::Private => "give it a value on every path before it is read",
                Space::Local => "local memory starts with no values: write every element that is read, also in a group's spare work-items",
                _ => "a new buffer holds no values: write or fill every element that is read",
            }
            .into(),
        }
    }
}
