//! Errors and warnings, and their text in a build log.

use std::ops::Range;

use codespan_reporting::diagnostic as report;
use codespan_reporting::files::{Error, Files, Location};
use codespan_reporting::term::{self, Chars, Config};

use crate::{Loc, Options, Place, Sources, limits};

/// Bytes of a long line shown on each side of the caret.
const CONTEXT: usize = 100;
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
        let config = Config { chars: Chars::ascii(), ..Config::default() };
        let mut log = String::new();
        for diagnostic in &self.kept {
            let mut excerpts = Excerpts { sources, excerpts: Vec::new() };
            let mut labels = Vec::new();
            labels.extend(excerpts.label(report::LabelStyle::Primary, diagnostic.loc, ""));
            let in_macro = sources.in_macro(diagnostic.loc).map(|loc| (loc, "in this macro"));
            for (loc, text) in in_macro.into_iter().chain(diagnostic.labels.iter().map(|(loc, text)| (*loc, &**text))) {
                labels.extend(excerpts.label(report::LabelStyle::Secondary, loc, text));
            }
            let severity = match diagnostic.severity {
                Severity::Warning => report::Severity::Warning,
                Severity::Error => report::Severity::Error,
            };
            let message = diagnostic.message.clone();
            let report = report::Diagnostic { severity, code: None, message, labels, notes: diagnostic.notes.clone() };
            term::emit_to_string(&mut log, &config, &excerpts, &report).expect("labels lie within their excerpts");
        }
        if self.is_full() {
            log.push_str(&format!("note: only the first {} errors are shown\n", limits::DIAGNOSTICS));
        }
        log
    }
}

/// The printable part of one line around a caret.
struct Excerpt {
    place: Place,
    text: String,
}

/// Presents each excerpt as a file of one line, since real lines can be megabytes long and in any encoding.
struct Excerpts<'a> {
    sources: &'a Sources,
    excerpts: Vec<Excerpt>,
}

fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', " ")
}

impl Excerpts<'_> {
    fn label(&mut self, style: report::LabelStyle, loc: Loc, message: &str) -> Option<report::Label<usize>> {
        let (line, caret) = self.sources.line(self.sources.site(loc))?;
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let (before, after) = line.split_at(caret.min(line.len()));
        let mut text = String::from(if before.len() > CONTEXT { "..." } else { "" });
        text += &printable(&before[before.len().saturating_sub(CONTEXT)..]);
        let start = text.len();
        text += &printable(&after[..after.len().min(CONTEXT)]);
        let word = text[start..].bytes().take_while(|&c| c.is_ascii_alphanumeric() || c == b'_').count();
        text += if after.len() > CONTEXT { "..." } else { "" };
        self.excerpts.push(Excerpt { place: self.sources.place(loc), text });
        Some(report::Label::new(style, self.excerpts.len() - 1, start..start + word).with_message(message))
    }
}

impl<'a> Files<'a> for Excerpts<'_> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.sources.file_names()[self.excerpts[id].place.file as usize])
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.excerpts[id].text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, Error> {
        // `#line 0` is common in generated code, but lines are drawn from 1.
        Ok(self.excerpts[id].place.line.max(1) as usize)
    }

    fn location(&'a self, id: usize, _: usize) -> Result<Location, Error> {
        let place = self.excerpts[id].place;
        Ok(Location { line_number: place.line.max(1) as usize, column_number: place.column as usize })
    }

    fn line_range(&'a self, id: usize, line: usize) -> Result<Range<usize>, Error> {
        match line {
            0 => Ok(0..self.excerpts[id].text.len()),
            given => Err(Error::LineTooLarge { given, max: 0 }),
        }
    }
}
