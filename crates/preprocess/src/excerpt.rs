//! A message with lines of source and carets under them, as build logs and `weftcl check` show it.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle, Severity};
use codespan_reporting::files::{Error, Files, Location};
use codespan_reporting::term::{self, Chars, Config};

/// Bytes of a long line shown on each side of the caret.
const CONTEXT: usize = 100;

/// A line of source, of any length and in any encoding, with a caret.
pub struct Excerpt<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    pub text: &'a [u8],
    /// The byte of `text` that is pointed at.
    pub caret: usize,
    pub label: &'a str,
    /// The fault is here, and not just something that bears on it.
    pub is_primary: bool,
}

/// Text that cannot steer a terminal.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).replace(|c: char| c.is_control() && c != '\t', " ")
}

/// An error, or else a warning. Any `code` stands in brackets before the message.
pub fn render(
    is_error: bool,
    code: Option<String>,
    message: String,
    excerpts: &[Excerpt],
    notes: Vec<String>,
) -> String {
    let (mut lines, mut labels) = (Vec::<Line>::new(), Vec::new());
    for excerpt in excerpts {
        let (text, word) = excerpt.shown();
        // `#line 0` is common in generated code, but lines are drawn from 1.
        let place = Location { line_number: excerpt.line.max(1) as usize, column_number: excerpt.column as usize };
        let line = Line { file: printable(excerpt.file), place, text };
        let id = lines.iter().position(|other| other.looks_like(&line)).unwrap_or_else(|| {
            lines.push(line);
            lines.len() - 1
        });
        let style = if excerpt.is_primary { LabelStyle::Primary } else { LabelStyle::Secondary };
        labels.push(Label::new(style, id, word).with_message(printable(excerpt.label)));
    }
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    let config = Config { chars: Chars::ascii(), ..Config::default() };
    term::emit_into_string(&config, &Lines(lines), &Diagnostic { severity, code, message, labels, notes })
        .expect("labels lie within their lines")
}

impl Excerpt<'_> {
    /// The printable part around the caret, and the word in it that starts there.
    fn shown(&self) -> (String, Range<usize>) {
        let line = self.text.strip_suffix(b"\n").unwrap_or(self.text);
        let (before, after) = line.split_at(self.caret.min(line.len()));
        let mut text = String::from(if before.len() > CONTEXT { "..." } else { "" });
        text += &printable(&before[before.len().saturating_sub(CONTEXT)..]);
        let start = text.len();
        text += &printable(&after[..after.len().min(CONTEXT)]);
        let word = text[start..].bytes().take_while(|&c| c.is_ascii_alphanumeric() || c == b'_').count();
        text += if after.len() > CONTEXT { "..." } else { "" };
        (text, start..start + word)
    }
}

struct Line {
    file: String,
    place: Location,
    text: String,
}

impl Line {
    fn looks_like(&self, other: &Self) -> bool {
        (&self.file, self.place.line_number, &self.text) == (&other.file, other.place.line_number, &other.text)
    }
}

/// Presents each line as a file of its own.
struct Lines(Vec<Line>);

impl<'a> Files<'a> for Lines {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].file)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].place.line_number)
    }

    fn location(&'a self, id: usize, _: usize) -> Result<Location, Error> {
        Ok(self.0[id].place)
    }

    fn line_range(&'a self, id: usize, line: usize) -> Result<Range<usize>, Error> {
        match line {
            0 => Ok(0..self.0[id].text.len()),
            given => Err(Error::LineTooLarge { given, max: 0 }),
        }
    }
}
