//! The work that an event stands for.

use crate::{Queue, Result};

/// A checked command, which keeps alive all that it uses.
pub trait Command: Send + Sync + 'static {
    /// Whether it ends within some tens of microseconds and never calls or waits for the application. Then running it
    /// at once costs an enqueue less than handing it to another thread would.
    fn is_short(&self, queue: &Queue) -> bool;

    /// Does ahead of [`Self::run`] what should not count as the command's time.
    fn prepare(&self, _queue: &Queue) -> Result {
        Ok(())
    }

    fn run(&self, queue: &Queue) -> Result;
}

/// A command that only takes its place in the order, such as a marker, or a map of memory that the host shares.
pub struct Nothing;

impl Command for Nothing {
    fn is_short(&self, _: &Queue) -> bool {
        true
    }

    fn run(&self, _: &Queue) -> Result {
        Ok(())
    }
}

/// A command that may call the application.
pub struct Call<F>(pub F);

impl<F: Fn() + Send + Sync + 'static> Command for Call<F> {
    fn is_short(&self, _: &Queue) -> bool {
        false
    }

    fn run(&self, _: &Queue) -> Result {
        self.0();
        Ok(())
    }
}
