//! Passes over loops.

pub mod canonical;
pub mod hoist;
pub mod partial;
pub mod promote;
pub mod rebase;
pub mod recurring;
pub mod reducible;
pub mod retries;
pub mod rotate;
pub mod stepping;
mod trips;
pub mod unroll;
pub mod widen;
