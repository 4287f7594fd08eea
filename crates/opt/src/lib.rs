//! Analyses of the IR, and the passes that suit every target. No pass changes the bits of a result.

#![forbid(unsafe_code)]

pub mod analysis;
mod edit;
mod loops;
mod pipeline;
mod specialise;

pub use loops::canonical::canonicalise_loops;
pub use loops::reducible::make_reducible;
pub use pipeline::{Effort, Watcher, clean_up, optimise, optimise_library, optimise_watched};
pub use specialise::specialise;
