//! `#include` and `#include_next`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Preprocessor;
use crate::sources::Text;
use crate::{Loc, Symbol, Token, TokenKind, limits};

#[derive(Clone)]
pub(super) struct Header {
    text: Arc<Text>,
    /// While this macro is defined, the header yields nothing.
    pub guard: Option<Symbol>,
}

const C_LIBRARY: &[&str] = &[
    "assert.h",
    "complex.h",
    "ctype.h",
    "errno.h",
    "fenv.h",
    "float.h",
    "inttypes.h",
    "iso646.h",
    "limits.h",
    "locale.h",
    "math.h",
    "setjmp.h",
    "signal.h",
    "stdarg.h",
    "stdatomic.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "tgmath.h",
    "time.h",
    "wchar.h",
    "wctype.h",
];

/// Where to look for a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    All,
    /// In the `-I` folders after the one that the current file was found in.
    Next,
}

struct HeaderName {
    text: String,
    quoted: bool,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Loc, tokens: &[Token], search: Search) {
        let loc = tokens.first().map_or(directive, |first| first.loc);
        let found = self.header_name(tokens).and_then(|name| Ok((self.find(&name, search)?, name.text)));
        let (path, folders_passed) = match found {
            Ok((Some(place), _)) => place,
            Ok((None, name)) if C_LIBRARY.contains(&&*name) => {
                self.error(loc, format!("`{name}` belongs to the C library, which OpenCL C does not have"))
                    .help("remove this line: `printf`, the math functions and the limits of types are built in");
                return;
            }
            Ok((None, name)) => {
                self.error(loc, format!("cannot find the header `{name}`"))
                    .help("name its folder with the `-I` option");
                self.stopped = true;
                return;
            }
            Err(message) => return self.stop(loc, message),
        };
        let Header { text, guard } = self.headers[&path].clone();
        // Comparing contents sees through every way of spelling a path.
        let same = |other: &Arc<Text>| Arc::ptr_eq(other, &text) || other.bytes == text.bytes;
        if guard.is_some_and(|guard| self.is_defined(guard)) || self.read_once.iter().any(same) {
            return;
        }
        if self.outer_files.len() >= limits::INCLUDE_DEPTH {
            self.stop(loc, format!("headers are nested deeper than the limit of {}", limits::INCLUDE_DEPTH));
        }
        self.enter(path, text, folders_passed, loc);
    }

    pub(super) fn has_include(&mut self, tokens: &[Token], search: Search) -> Result<bool, String> {
        let name = self.header_name(tokens)?;
        Ok(self.find(&name, search)?.is_some())
    }

    fn header_name(&mut self, tokens: &[Token]) -> Result<HeaderName, String> {
        let tokens = match tokens.first() {
            Some(first) if first.kind == TokenKind::Identifier => &self.expand_all(tokens),
            _ => tokens,
        };
        let close = tokens.iter().position(|token| token.kind == TokenKind::Gt);
        match (tokens.first().map(|&first| (first.kind, self.text(first))), close) {
            (Some((TokenKind::String, text)), _) => {
                Ok(HeaderName { text: text.trim_matches('"').into(), quoted: true })
            }
            (Some((TokenKind::Lt, _)), Some(close)) => {
                Ok(HeaderName { text: self.join(&tokens[1..close]), quoted: false })
            }
            _ => Err("a header is named as \"name\" or <name>".into()),
        }
    }

    /// Loads the header, and gives its key in `headers` and how many `-I` folders the search has passed.
    fn find(&mut self, name: &HeaderName, search: Search) -> Result<Option<(PathBuf, usize)>, String> {
        self.spent.includes += 1;
        if self.spent.includes > limits::INCLUDES {
            return Err(format!("the program includes more than the limit of {} headers", limits::INCLUDES));
        }
        let (includes, plain) = (self.includes, Path::new(name.text.strip_prefix("./").unwrap_or(&name.text)));
        // A program's own source is in no folder, so it must not put the working folder ahead of `-I`.
        let in_folder = |folder: &&Path| !folder.as_os_str().is_empty() || !self.outer_files.is_empty();
        let (is_first, passed) = (search == Search::All, self.file.folders_passed);
        let beside = self.file.path.parent().filter(in_folder).filter(|_| name.quoted && is_first);
        let beside = beside.map(|folder| folder.join(plain));
        for path in beside.iter().map(PathBuf::as_path).chain(is_first.then_some(plain)) {
            if let Some(bytes) = includes.embedded(&path.to_string_lossy()) {
                let load = || Header { text: Arc::new(Text::new(bytes)), guard: None };
                self.headers.entry(path.into()).or_insert_with(load);
                return Ok(Some((path.into(), 0)));
            }
        }
        let in_folders = self.options.include_folders.iter().map(|folder| folder.join(plain)).chain([plain.into()]);
        let in_folders = in_folders.zip(1..).skip(if is_first { 0 } else { passed });
        for (path, passed) in beside.map(|path| (path, passed)).into_iter().chain(in_folders) {
            if !self.headers.contains_key(&path) {
                let bytes = match includes.read(&path) {
                    Ok(bytes) => bytes,
                    Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                        continue;
                    }
                    Err(error) => return Err(format!("cannot read the header `{}`: {error}", path.display())),
                };
                self.spent.header_bytes += bytes.len();
                if self.spent.header_bytes > limits::SOURCE_BYTES {
                    return Err(format!("the headers are larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
                }
                self.headers.insert(path.clone(), Header { text: Arc::new(Text::new(&bytes)), guard: None });
            }
            return Ok(Some((path, passed)));
        }
        Ok(None)
    }
}
