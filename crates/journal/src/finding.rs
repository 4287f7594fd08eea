//! The records of `weftcl check`.

use serde::{Deserialize, Serialize};

/// The environment variable by which the command passes on `--as-gpu`.
pub const POSE_AS_GPU: &str = "WEFTCL_JOURNAL_AS_GPU";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CheckRecord {
    Finding(Box<Finding>),
    /// So many more launches have been checked.
    Launches(u64),
}

/// Some occurrences of one fault. Records with the same [`Fault`] make one report, with the words of the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// A sentence with no capital and no full stop. Names from the program stand in backquotes.
    pub headline: String,
    pub kernel: Option<String>,
    pub variable: Option<String>,
    /// Where it happens, and then any place that it conflicts with.
    pub sites: Vec<Site>,
    /// Tells apart faults that the other fields do not, such as two failed calls of a program without line numbers.
    pub distinction: String,
    pub count: u64,
    /// The usual fix, as a sentence like the headline.
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    Misaligned,
    NullAccess,
    ReadOnlyWrite,
    Race,
    DivergentBarrier,
    Uninitialised,
    DivisionByZero,
    FailedCall,
    MappedBuffer,
    UnorderedCommands,
    Leak,
    FailedQuery,
}

impl Kind {
    /// Whether correct programs do it too, so that it does not fail a run.
    pub fn is_note(self) -> bool {
        matches!(self, Self::Leak | Self::FailedQuery)
    }
}

/// A place in a kernel's or the host program's source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Site {
    pub file: String,
    /// Counted from 1, as is the column, which is in bytes. Either is 0 if it is not known.
    pub line: u32,
    pub column: u32,
    /// The whole line, or nothing if the source is not at hand.
    pub text: String,
    /// What happens there, such as "work-item (3,0,0) writes here".
    pub label: String,
}

/// What all occurrences of one fault have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fault {
    kind: Kind,
    kernel: Option<String>,
    variable: Option<String>,
    /// Sorted, since either side of a race may come first. The text tells apart programs that have no file name.
    places: Vec<(String, u32, u32, String)>,
    distinction: String,
}

impl Finding {
    /// One occurrence, with no place.
    pub fn new(kind: Kind, headline: impl Into<String>, fix: impl Into<String>) -> Self {
        let (kernel, variable, sites, distinction) = Default::default();
        Self { kind, headline: headline.into(), kernel, variable, sites, distinction, count: 1, fix: fix.into() }
    }

    pub fn fault(&self) -> Fault {
        let place = |site: &Site| (site.file.clone(), site.line, site.column, site.text.clone());
        let mut places: Vec<_> = self.sites.iter().map(place).collect();
        places.sort();
        let (kernel, variable, distinction) = (self.kernel.clone(), self.variable.clone(), self.distinction.clone());
        Fault { kind: self.kind, kernel, variable, places, distinction }
    }
}
