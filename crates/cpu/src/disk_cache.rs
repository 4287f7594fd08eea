//! A kernel's machine code on disk. One entry holds all its variants, so a new process reads one file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weft_ir::Module;
use weft_ir::launch::Facts;
use weft_llvm::{Effort, Isa};
use weft_runtime::cache;

use crate::compile::{Binary, Compiled, target};
use crate::settings::SETTINGS;
use crate::variants::{Rival, Variant};
use weft_jit::background;

/// Code that took longer than this to make is on disk before it runs, in case the process ends soon.
const PRECIOUS_NANOS: u64 = 100_000_000;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    facts: Facts,
    is_best: bool,
    compiled: Compiled,
    rivals: Vec<Rival>,
}

impl Saved {
    pub fn new(variant: &Variant) -> Self {
        Self {
            facts: variant.facts.clone(),
            is_best: variant.tier == Effort::Best,
            compiled: variant.binary.compiled.clone(),
            rivals: variant.rivals.clone(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Entry(blake3::Hash);

impl Entry {
    /// The entry for the only kernel of `module` on this processor, unless the settings bypass the cache.
    pub fn new(module: &Module, isa: Isa) -> Option<Self> {
        SETTINGS.allow_disk_cache().then(|| {
            let machine = format!("{isa} {} {:?}", isa.features(), target(isa));
            Self(blake3::Hasher::new().update(machine.as_bytes()).update(&module.to_bytes()).finalize())
        })
    }

    pub fn read(self) -> impl Iterator<Item = Variant> {
        let saved = cache::get(self.0.as_bytes()).and_then(|bytes| postcard::from_bytes::<Vec<Saved>>(&bytes).ok());
        saved.into_iter().flatten().filter_map(|Saved { facts, is_best, compiled, rivals }| {
            let tier = if is_best { Effort::Best } else { Effort::Quick };
            Some(Variant::new(facts, tier, Arc::new(Binary::load(compiled).ok()?), rivals))
        })
    }

    /// Replaces the entry, after `compile_nanos` were spent on a new variant.
    pub fn write(self, variants: Vec<Saved>, compile_nanos: u64) {
        let write = move || {
            if let Ok(bytes) = postcard::to_stdvec(&variants) {
                cache::put(self.0.as_bytes(), &bytes);
            }
        };
        if compile_nanos > PRECIOUS_NANOS { write() } else { background::submit(write) }
    }
}
