//! Errors and warnings, and their text in a build log.

use crate::excerpt::{Excerpt, render};
use crate::{Loc, Options, Place, Sources, limits};

/// Messages quote names, which may be of any length.
const MESSAGE_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub loc: Loc,
    pub message: String,
    labels: Vec<(Loc, String)>,
    notes: Vec<String>,
}

impl Diagnostic {
    /// Shows another place that bears on this one.
    pub fn label(&mut self, loc: Loc, text: impl Into<String>) -> &mut Self {
        self.labels.push((loc, shorten(text.into())));
        self
    }

    /// Adds a fact, such as the rule that was broken.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.notes.push(format!("note: {}", shorten(text.into())));
        self
    }

    /// Says what to write instead.
    pub fn help(&mut self, text: impl Into<String>) -> &mut Self {
        self.notes.push(format!("help: {}", shorten(text.into())));
        self
    }
}

fn shorten(mut text: String) -> String {
    if text.len() > MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MESSAGE_BYTES));
        text.push_str("...");
    }
    // A log is a C string.
    text.replace('\0', "\\0")
}

/// Collects the first [`limits::DIAGNOSTICS`] errors and as many warnings.
#[derive(Default)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    /// The latest one that was not kept, so that callers can add to it all the same.
    dropped: Option<Diagnostic>,
    errors: usize,
    warnings: usize,
    no_warnings: bool,
    warnings_are_errors: bool,
}

impl Diagnostics {
    /// Takes on `-w` and `-Werror`. Preprocessing does this.
    pub fn follow(&mut self, options: &Options) {
        self.no_warnings = options.no_warnings;
        self.warnings_are_errors = options.warnings_are_errors;
    }

    pub fn error(&mut self, loc: Loc, message: impl Into<String>) -> &mut Diagnostic {
        self.errors += 1;
        self.add(Severity::Error, loc, message.into(), self.errors <= limits::DIAGNOSTICS)
    }

    pub fn warning(&mut self, loc: Loc, message: impl Into<String>) -> &mut Diagnostic {
        if self.warnings_are_errors && !self.no_warnings {
            return self.error(loc, message).note("`-Werror` makes this warning an error");
        }
        self.warnings += 1;
        self.add(Severity::Warning, loc, message.into(), !self.no_warnings && self.warnings <= limits::DIAGNOSTICS)
    }

    fn add(&mut self, severity: Severity, loc: Loc, message: String, keep: bool) -> &mut Diagnostic {
        let diagnostic = Diagnostic { severity, loc, message: shorten(message), labels: Vec::new(), notes: Vec::new() };
        if keep { self.kept.push_mut(diagnostic) } else { self.dropped.insert(diagnostic) }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether further errors would be dropped, so that work may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors > limits::DIAGNOSTICS
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.kept.iter()
    }

    /// The build log, which is empty when there is nothing to say.
    pub fn render(&self, sources: &Sources) -> String {
        let mut log = String::new();
        for Diagnostic { severity, loc, message, labels, notes } in &self.kept {
            let excerpt = |loc, label, is_primary| {
                let ((text, caret), Place { file, line, column }) =
                    (sources.line(sources.site(loc))?, sources.place(loc));
                let file = &sources.file_names()[file as usize];
                Some(Excerpt { file, line, column, text, caret, label, is_primary })
            };
            let in_macro = sources.in_macro(*loc).map(|loc| (loc, "in this macro"));
            let others = in_macro.into_iter().chain(labels.iter().map(|(loc, text)| (*loc, &**text)));
            let mut excerpts = Vec::from_iter(excerpt(*loc, "", true));
            excerpts.extend(others.filter_map(|(loc, label)| excerpt(loc, label, false)));
            log += &render(*severity == Severity::Error, None, message.clone(), &excerpts, notes.clone());
        }
        if self.is_full() {
            log.push_str(&format!("note: only the first {} errors are shown\n", limits::DIAGNOSTICS));
        }
        log
    }
}
