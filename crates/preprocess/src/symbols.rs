//! Interned spellings.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// A spelling in [`Symbols`]. They are numbered from 0 in order of first appearance, so they can index side tables,
/// and a parser that interns its keywords first knows their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    end: u32,
    hash: u32,
}

#[derive(Clone)]
pub struct Symbols {
    text: String,
    entries: Vec<Entry>,
    table: HashTable<Symbol>,
}

impl Default for Symbols {
    fn default() -> Self {
        Self {
            text: String::with_capacity(4096),
            entries: Vec::with_capacity(448),
            table: HashTable::with_capacity(448),
        }
    }
}

#[inline]
fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish() as u32
}

/// The table takes its bucket from the low bits and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Symbols {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.intern_bytes(text.as_bytes())
    }

    /// Bytes that are not UTF-8 are replaced.
    #[inline]
    pub(crate) fn intern_bytes(&mut self, bytes: &[u8]) -> Symbol {
        let hash = hash(bytes);
        self.find(bytes, hash).unwrap_or_else(|| self.insert(bytes, hash))
    }

    /// The symbol for `text`, if it has been interned.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.find(text.as_bytes(), hash(text.as_bytes()))
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        let entry = self.entries[symbol.index()];
        &self.text[entry.start as usize..entry.end as usize]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    fn find(&self, bytes: &[u8], hash: u32) -> Option<Symbol> {
        let matches = |symbol: &Symbol| {
            let entry = self.entries[symbol.index()];
            &self.text.as_bytes()[entry.start as usize..entry.end as usize] == bytes
        };
        self.table.find(widen(hash), matches).copied()
    }

    fn insert(&mut self, bytes: &[u8], hash: u32) -> Symbol {
        let Ok(text) = str::from_utf8(bytes) else { return self.intern(&String::from_utf8_lossy(bytes)) };
        let symbol = Symbol::from_index(self.entries.len());
        let start = self.text.len() as u32;
        self.text.push_str(text);
        self.entries.push(Entry { start, end: self.text.len() as u32, hash });
        self.table.insert_unique(widen(hash), symbol, |symbol| widen(self.entries[symbol.index()].hash));
        symbol
    }
}
