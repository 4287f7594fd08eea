//! Tells the histories of maps and unmaps when they run.

use super::history::with_history;
use super::{is_on, uses};
use crate::memory::View;
use crate::{Command, Context, Queue, Result};

/// It goes with a map, whose view it holds, or with an unmap, for which the view's first byte is enough.
pub struct MapChange {
    pub view: View,
    pub writes: bool,
}

impl Command for MapChange {
    fn is_short(&self, _: &Queue) -> bool {
        true
    }

    fn run(&self, queue: &Queue) -> Result {
        uses::note_view(&queue.context, &self.view, self.writes);
        Ok(())
    }
}

/// `clSVMAlloc` has returned `address`.
pub fn note_shared_memory(context: &Context, address: usize, is_fine_grained: bool) {
    if let Some(allocation) = is_on().then(|| context.shared_memory.find(address)).flatten() {
        with_history(&(allocation as uses::Owner), |history| history.is_fine_grained = is_fine_grained);
    }
}
