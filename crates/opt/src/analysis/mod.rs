//! Facts about a function that passes ask for. None changes it.

pub mod alias;
pub(crate) mod effects;
pub(crate) mod equality;
pub(crate) mod flow;
pub mod inductions;
pub mod liveness;
pub mod range;
pub mod ranges;
pub mod remarks;
pub mod retry;
pub mod structure;
pub(crate) mod variance;
