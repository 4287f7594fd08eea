//! What instructions do to memory, for passes that move or remove accesses.

use weft_ir::{AtomicOp, Block, Function, Op, Ordering, Space, Value};

use super::alias::{Aliases, Location};
use crate::context::Context;

/// The memory that an instruction may change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Write {
    At(Location),
    /// All that other work-items can reach, since their writes become visible.
    Shared,
    Anywhere,
}

impl Write {
    pub fn of(function: &Function, aliases: &Aliases, context: Context, value: Value) -> Option<Self> {
        match function[value].op {
            // Older programs build locks from relaxed exchanges.
            Op::Atomic(AtomicOp::Exchange | AtomicOp::CompareExchange, _) => Some(Self::Anywhere),
            Op::Atomic(_, sync) if sync.ordering != Ordering::Relaxed => Some(Self::Anywhere),
            Op::Store(_) | Op::Scatter { .. } | Op::Atomic(..) => aliases.location(function, value).map(Self::At),
            Op::Barrier(_) | Op::Fence(_) => Some(Self::Shared),
            op @ (Op::Call(_) | Op::Service(_)) if context.has_effect(op) => Some(Self::Anywhere),
            _ => None,
        }
    }

    pub fn may_change(&self, aliases: &Aliases, location: &Location) -> bool {
        match self {
            _ if location.space == Space::Constant => false,
            Self::At(written) => aliases.may_overlap(written, location),
            Self::Shared => location.space != Space::Private,
            Self::Anywhere => true,
        }
    }

    /// The writes of some blocks, as a short list.
    pub fn all_in(function: &Function, aliases: &Aliases, context: Context, blocks: &[Block]) -> Vec<Self> {
        /// Past this many writes, those to one object count as one.
        const DETAILED: usize = 32;
        let insts = blocks.iter().flat_map(|&block| &function[block].insts);
        let mut writes: Vec<Self> = insts.filter_map(|&value| Self::of(function, aliases, context, value)).collect();
        if writes.len() > DETAILED {
            let mut seen = rustc_hash::FxHashSet::default();
            for write in &mut writes {
                if let Self::At(location) = write {
                    *location = Location { base: Value::default(), offset: 0, size: None, ..*location };
                }
            }
            writes.retain(|&write| seen.insert(write));
        }
        if writes.len() > 2 * DETAILED { vec![Self::Anywhere] } else { writes }
    }
}

/// The place of a load or store that is neither volatile nor masked.
pub fn plain_access(function: &Function, aliases: &Aliases, value: Value) -> Option<Location> {
    let inst = &function[value];
    match (inst.op, inst.args.len()) {
        (Op::Load(memory), 1) | (Op::Store(memory), 2) if !memory.volatile => aliases.location(function, value),
        _ => None,
    }
}
