//! Analyses of the IR, and the passes that suit every target. No pass changes the bits of a result.

#![forbid(unsafe_code)]

mod addresses;
pub mod analysis;
mod bounds;
mod branches;
mod calls;
mod compact;
mod context;
mod copy;
mod dead_code;
mod division;
mod driver;
mod edit;
mod if_conversion;
mod inline;
mod loops;
mod memory;
mod narrowing;
mod pipeline;
mod pure_calls;
mod reassociate;
mod simplify;
mod slots;
mod spaces;
mod specialise;
mod store_merging;
mod threading;
mod variants;

pub use bounds::join_bounds;
pub use driver::Watcher;
pub use edit::{map_uses, rewrite};
pub use inline::inline_plainly;
pub use loops::canonical::canonicalise_loops;
pub use loops::partial::Walks;
pub use loops::reducible::make_reducible;
pub use loops::widen::widen_counters;
pub use pipeline::{
    Effort, clean_up, inline_into, optimise, optimise_again, optimise_for_threads, optimise_library, optimise_watched,
    step_all_pointers,
};
pub use specialise::specialise;
