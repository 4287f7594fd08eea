//! What a profile keeps of a transfer.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::{Fill, Transfer, View};
use crate::profile::{self, MemoryId, Route};
use crate::{Context, Memory};

/// Content is known by this many bytes at each of some places: one for so many bytes, within these bounds.
const SAMPLE_BYTES: usize = 32;
const LEAST_SAMPLED: usize = SAMPLE_BYTES * SAMPLES[0];
const BYTES_PER_SAMPLE: usize = 4096;
const SAMPLES: [usize; 2] = [4, 64];

impl Memory {
    pub(crate) fn profile_id(&self) -> MemoryId {
        FxBuildHasher.hash_one((self.address, self.size)) as MemoryId | 1
    }

    pub(in crate::memory) fn record_move(&self, bytes: usize, to_gpu: bool) -> profile::Transfer {
        let (route, id) = (if to_gpu { Route::ToGpu } else { Route::ToHost }, self.profile_id());
        profile::Transfer { route, bytes: bytes as u64, to: id, from: id, content: None }
    }
}

impl View {
    fn profile_id(&self) -> MemoryId {
        self.memory.as_deref().map_or(0, Memory::profile_id)
    }

    fn is_whole(&self) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.size == self.bytes())
    }

    /// A hash of some of the bytes, if they are the application's and it is worth the look.
    fn sample(&self, context: &Context) -> Option<u32> {
        let ([width, ..], bytes) = (self.size(), self.bytes());
        if width < LEAST_SAMPLED || self.is_for_device(context) {
            return None;
        }
        let count = (bytes / BYTES_PER_SAMPLE).clamp(SAMPLES[0], SAMPLES[1]);
        let read = |number: usize| {
            // Squares keep the places out of step with the rows of a grid.
            let at = (bytes / count * number + number * number * SAMPLE_BYTES) % bytes;
            let address = self.row(at / width) + (at % width).min(width - SAMPLE_BYTES) / 8 * 8;
            // SAFETY: the bytes lie in a row, and the command that uses the view has not ended.
            unsafe { (address as *const [u8; SAMPLE_BYTES]).read() }
        };
        let (first, mut hasher, mut is_plain) = (read(0), FxHasher::default(), true);
        for sample in (0..count).map(read) {
            is_plain &= sample == first;
            hasher.write(&sample);
        }
        // Zeros look like any other zeros, so then it must be the same memory too.
        hasher.write_usize(if is_plain { self.address() } else { 0 });
        Some(hasher.finish() as u32)
    }
}

impl Transfer {
    pub(crate) fn bytes(&self) -> u64 {
        self.to.bytes() as u64
    }

    pub(crate) fn route(&self) -> Route {
        match (&self.to.memory, &self.from.memory) {
            (Some(_), None) => Route::Write,
            (None, Some(_)) => Route::Read,
            _ => Route::Copy,
        }
    }

    /// Whether its record says nothing of its content.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.route() != Route::Copy && self.to.bytes() < LEAST_SAMPLED
    }

    /// A read must have been done.
    pub(crate) fn record(&self, context: &Context) -> profile::Transfer {
        let (Self { to, from }, route) = (self, self.route());
        let content = match route {
            Route::Write => from.sample(context),
            Route::Read => to.sample(context),
            _ => (to.is_whole() && from.is_whole()).then_some(0),
        };
        profile::Transfer { route, bytes: self.bytes(), to: to.profile_id(), from: from.profile_id(), content }
    }
}

impl Fill {
    pub(crate) fn record(&self) -> profile::Transfer {
        let (bytes, to) = (self.to.bytes() as u64, self.to.profile_id());
        profile::Transfer { route: Route::Fill, bytes, to, from: 0, content: None }
    }
}
