//! A map from names to bytes that is searched where it lies, so that embedding one costs nothing at start-up.

use std::collections::BTreeMap;

/// A count, the bounds of each name and value in turn, and then those names and values, sorted by name.
#[derive(Clone, Copy)]
pub struct Table<'b>(&'b [u8]);

const WORD: usize = size_of::<u32>();

impl<'b> Table<'b> {
    pub const EMPTY: Self = Self(&[0; WORD]);

    /// The table whose `bytes` came from [`Self::build`].
    pub const fn new(bytes: &'b [u8]) -> Self {
        Self(bytes)
    }

    pub fn build(entries: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
        let parts = || entries.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
        let mut words = vec![entries.len(), (2 * entries.len() + 2) * WORD];
        parts().for_each(|part| words.push(words[words.len() - 1] + part.len()));
        let words = words.into_iter().map(|word| u32::try_from(word).expect("a table is smaller than 4 GiB"));
        let mut bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        parts().for_each(|part| bytes.extend_from_slice(part));
        bytes
    }

    pub fn get(self, name: &str) -> Option<&'b [u8]> {
        let (mut low, mut high) = (0, self.word(0));
        while low < high {
            let middle = low.midpoint(high);
            match self.part(2 * middle).cmp(name.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(self.part(2 * middle + 1)),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub fn names(self) -> impl Iterator<Item = &'b str> {
        (0..self.word(0)).filter_map(move |index| str::from_utf8(self.part(2 * index)).ok())
    }

    fn word(self, index: usize) -> usize {
        u32::from_le_bytes(self.0.as_chunks().0[index]) as usize
    }

    fn part(self, index: usize) -> &'b [u8] {
        &self.0[self.word(index + 1)..self.word(index + 2)]
    }
}
