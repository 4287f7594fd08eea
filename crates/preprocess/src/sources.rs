//! The text of every file read, and the way from a [`Loc`] back into it.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

/// A place in source, possibly inside a macro's expansion. The default is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc(pub(crate) u32);

/// Locations from here up belong to expansions, those below to files.
const FIRST_EXPANDED: u32 = 1 << 29;

impl Loc {
    pub const NONE: Self = Self(0);
}

/// A place as the user counts it, after `#line`. Lines and columns count from 1; line 0 means no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// An index into [`Sources::file_names`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// Source after C's first two phases of translation: no trigraphs or splices, and every line ends in a line feed.
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// Where splices were removed. A line of the user's starts at each.
    splices: Vec<u32>,
    line_starts: OnceLock<Vec<u32>>,
}

fn trigraph(bytes: &[u8]) -> Option<u8> {
    let [b'?', b'?', last, ..] = bytes else { return None };
    b"=(/)'<!>-".iter().position(|c| c == last).map(|index| b"#[\\]^{|}~"[index])
}

fn line_end_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\r', b'\n', ..] => Some(2),
        [b'\r' | b'\n', ..] => Some(1),
        _ => None,
    }
}

impl Text {
    pub fn new(source: &[u8]) -> Self {
        let mut rest = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source);
        let mut bytes = Vec::with_capacity(rest.len() + 1);
        let mut splices = Vec::new();
        while let Some(at) = memchr::memchr3(b'\\', b'\r', b'?', rest) {
            bytes.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
            let (byte, length) = match (line_end_length(rest), trigraph(rest)) {
                (Some(length), _) => (b'\n', length),
                (_, Some(byte)) => (byte, 3),
                _ => (rest[0], 1),
            };
            rest = &rest[length..];
            if byte == b'\\' {
                // Editors leave blanks after the backslash, and every C compiler forgives them.
                let blanks = rest.iter().take_while(|c| matches!(c, b' ' | b'\t')).count();
                if let Some(length) = line_end_length(&rest[blanks..]) {
                    rest = &rest[blanks + length..];
                    splices.push(bytes.len() as u32);
                    continue;
                }
            }
            bytes.push(byte);
        }
        bytes.extend_from_slice(rest);
        bytes.push(b'\n');
        Self { bytes, splices, line_starts: OnceLock::new() }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let mut starts = vec![0];
            starts.extend(memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1));
            starts.extend(&self.splices);
            starts.sort();
            starts
        })
    }

    /// The index of the line that holds `offset`, and the offset within it.
    fn position(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, offset - starts[line])
    }
}

/// From the line with index `from` on, the file goes by `name` and counts from `number`.
#[derive(Clone, Copy)]
struct Numbering {
    from: u32,
    number: u32,
    name: u32,
}

/// One reading of a file.
struct File {
    start: u32,
    text: Arc<Text>,
    numberings: Vec<Numbering>,
}

/// One use of a macro, whose locations mirror those of the macro's body.
struct Expansion {
    start: u32,
    body: Loc,
    /// The place in a file that set off this expansion.
    site: Loc,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    names: Vec<String>,
    name_indexes: FxHashMap<String, u32>,
    expansions: Vec<Expansion>,
    file_bytes: u32,
    expanded_bytes: u32,
}

impl Sources {
    /// Where `loc` is. A token from a macro's body is where the outermost macro was used.
    pub fn place(&self, loc: Loc) -> Place {
        let Some((file, offset)) = self.file(self.site(loc)) else { return Place::default() };
        let (line, column) = file.text.position(offset);
        let numbering = file.numberings[file.numberings.partition_point(|numbering| numbering.from <= line) - 1];
        Place { file: numbering.name, line: numbering.number.saturating_add(line - numbering.from), column: column + 1 }
    }

    /// The line that [`Self::place`] gives for `loc`.
    pub fn line_text(&self, loc: Loc) -> String {
        self.line(self.site(loc)).map_or_else(String::new, |(line, _)| String::from_utf8_lossy(line).trim_end().into())
    }

    /// The name of every file, the main one first.
    pub fn file_names(&self) -> &[String] {
        &self.names
    }

    /// Bytes of text added so far.
    pub(crate) fn size(&self) -> usize {
        self.file_bytes as usize
    }

    /// Adds one reading of `text`, and gives the location of its first byte.
    pub(crate) fn add_file(&mut self, name: &str, text: Arc<Text>) -> Loc {
        let start = self.file_bytes + 1;
        self.file_bytes = start + text.bytes.len() as u32;
        let numberings = vec![Numbering { from: 0, number: 1, name: self.name_index(name) }];
        self.files.push(File { start, text, numberings });
        Loc(start)
    }

    /// Gives the line after the one that holds `loc` a new number, as `#line` does.
    pub(crate) fn renumber(&mut self, loc: Loc, number: u32, name: Option<&str>) {
        let name = match name {
            Some(name) => self.name_index(name),
            None => self.place(loc).file,
        };
        let index = self.files.partition_point(|file| file.start <= loc.0) - 1;
        let file = &mut self.files[index];
        let from = file.text.position(loc.0 - file.start).0 + 1;
        file.numberings.push(Numbering { from, number, name });
    }

    /// Makes locations for a use at `site` of the macro body that spans `length` bytes from `body`, and gives the
    /// first. Gives nothing once locations run out.
    #[inline]
    pub(crate) fn add_expansion(&mut self, body: Loc, length: u32, site: Loc) -> Option<Loc> {
        let start = FIRST_EXPANDED + self.expanded_bytes;
        start.checked_add(length)?;
        self.expanded_bytes += length;
        self.expansions.push(Expansion { start, body, site });
        Some(Loc(start))
    }

    /// The place in a file that `loc` stands for.
    #[inline]
    pub(crate) fn site(&self, loc: Loc) -> Loc {
        self.expansion(loc).map_or(loc, |expansion| expansion.site)
    }

    /// Where in a macro's body the token at `loc` is written, if it came from one.
    pub(crate) fn in_macro(&self, loc: Loc) -> Option<Loc> {
        self.expansion(loc).map(|expansion| Loc(expansion.body.0 + (loc.0 - expansion.start)))
    }

    /// The line that holds `loc`, a place in a file, and the offset of `loc` in it.
    pub(crate) fn line(&self, loc: Loc) -> Option<(&[u8], usize)> {
        let (file, offset) = self.file(loc)?;
        let (line, column) = file.text.position(offset);
        let end = file.text.line_starts().get(line as usize + 1).map_or(offset, |&end| end);
        Some((&file.text.bytes[(offset - column) as usize..end as usize], column as usize))
    }

    #[inline]
    fn expansion(&self, loc: Loc) -> Option<&Expansion> {
        if loc.0 < FIRST_EXPANDED {
            return None;
        }
        Some(&self.expansions[self.expansions.partition_point(|expansion| expansion.start <= loc.0) - 1])
    }

    fn file(&self, loc: Loc) -> Option<(&File, u32)> {
        let file = &self.files[self.files.partition_point(|file| file.start <= loc.0).checked_sub(1)?];
        Some((file, loc.0 - file.start))
    }

    fn name_index(&mut self, name: &str) -> u32 {
        *self.name_indexes.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() as u32 - 1
        })
    }
}
