//! An object as one thread sees it during a launch.

use std::ops::Range;
use std::sync::Arc;

use weft_ir::Space;
use weft_runtime::check::Written;

use super::shadow::Shadow;
use crate::report::Named;
use crate::sites::Subject;

#[derive(Clone)]
pub struct Target {
    pub named: Named,
    /// Where its shadows count from. For local memory that is 0, wherever the thread has it.
    pub start: u64,
    pub size: u64,
    pub is_read_only: bool,
    /// Present if accesses to it may race.
    pub shadow: Option<Arc<Shadow>>,
    /// Present if some of it may be uninitialised.
    pub written: Option<Arc<Written>>,
    /// Where the last uninitialised value that it was given came from, if that is another object.
    pub stain: Option<Subject>,
    /// The offsets from the first to the last that have been read, and written.
    pub touched: [Range<u64>; 2],
}

impl Target {
    /// The size of an object whose bounds are not known.
    pub const ANY_SIZE: u64 = u64::MAX;

    pub fn new(named: Named, start: u64, size: u64) -> Self {
        let touched = [(); 2].map(|()| Range { start: u64::MAX, end: 0 });
        Self {
            is_read_only: named.space == Space::Constant,
            named,
            start,
            size,
            shadow: None,
            written: None,
            stain: None,
            touched,
        }
    }

    pub fn is_global(&self) -> bool {
        self.named.space != Space::Local
    }

    #[inline]
    pub fn holds(&self, offset: u64, bytes: u64) -> bool {
        offset < self.size.saturating_sub(bytes - 1) || self.size == Self::ANY_SIZE
    }

    #[inline]
    pub fn touch(&mut self, offset: u64, bytes: u64, writes: bool) {
        let hull = &mut self.touched[usize::from(writes)];
        *hull = hull.start.min(offset)..hull.end.max(offset + bytes);
    }

    /// The uninitialised bits of a value.
    #[inline]
    pub fn unset(&self, offset: u64, bytes: u64) -> u64 {
        let start = self.start.wrapping_add(offset) as usize;
        self.written.as_ref().map_or(0, |written| written.bits().unset(start, bytes as usize))
    }

    #[inline]
    pub fn set_unset(&self, offset: u64, bytes: u64, unset: u64) {
        let start = self.start.wrapping_add(offset) as usize;
        self.written.iter().for_each(|written| written.bits().set_unset(start, bytes as usize, unset));
    }
}
