//! Places in source text.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

/// An entry of [`crate::Module::files`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// Where an instruction came from. Lines and columns count from 1; line 0 means no place in the user's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

impl Span {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}
