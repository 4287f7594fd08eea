//! A program or a part of one: functions, variables and kernels.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::{FileId, Function, Kernel, Space};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FuncId(u32);
entity_impl!(FuncId, "f");

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "g");

/// What a name means to other modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    /// Nothing: the name is only for people.
    Internal,
    /// Defined here, and nowhere else.
    Export,
    /// Defined here; other modules may define it too, with the same meaning.
    Shared,
    /// Defined elsewhere.
    Import,
}

/// A variable in global, constant or local memory. A local one exists once for each work-group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// Its first bytes; the rest are zero. Local variables have none, and start with any content.
    pub data: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl Global {
    /// Whether each compiled form of a kernel can carry its own copy. Other variables need storage at run time.
    pub fn is_embeddable(&self) -> bool {
        const MOST_BYTES: u64 = 16 << 10;
        self.space == Space::Constant && self.relocations.is_empty() && self.size <= MOST_BYTES
    }
}

/// A pointer in a variable's initial content: the address of `target` is added to the eight bytes at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    /// The names of the source files that spans refer to.
    pub files: PrimaryMap<FileId, String>,
    /// The text of the lines that spans refer to, by file and number. Only a build for the checker, or with `-g`, keeps it.
    pub lines: BTreeMap<(FileId, u32), String>,
}

impl Module {
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// A form that only this build of WeftCL reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every module can be serialised")
    }

    /// Reads what [`Self::to_bytes`] wrote. Bytes from outside the process also need [`crate::verify::module`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, postcard::Error> {
        postcard::from_bytes(bytes)
    }
}
