//! The work that an event stands for.

use crate::lane::device_error;
use crate::profile::Described;
use crate::{Queue, Result, Site};

/// A checked command, which keeps alive all that it uses.
pub trait Command: Send + Sync + 'static {
    /// Whether it ends within some tens of microseconds and never calls or waits for the application. Then running it
    /// at once costs an enqueue less than handing it to another thread would.
    fn is_short(&self, queue: &Queue) -> bool;

    /// Does ahead of [`Self::run`] what should not count as the command's time.
    fn prepare(&self, _queue: &Queue) -> Result {
        Ok(())
    }

    /// Does the work on the host, or on a device that is no accelerator.
    fn run(&self, queue: &Queue) -> Result;

    /// Whether [`Self::issue`] takes only microseconds, whatever the stream still has to do.
    fn can_issue(&self, _queue: &Queue) -> bool {
        false
    }

    /// Takes the place of [`Self::run`] in an accelerator's queue. It may return before the stream has done the work.
    fn issue(&self, site: &Site) -> Result {
        site.stream.wait().map_err(device_error)?;
        self.run(site.queue)
    }

    fn describe(&self) -> Described<'_> {
        Described::Other
    }
}

/// A command that only takes its place in the order, such as a marker, or a map of shared virtual memory.
pub struct Nothing;

impl Command for Nothing {
    fn is_short(&self, _: &Queue) -> bool {
        true
    }

    fn run(&self, _: &Queue) -> Result {
        Ok(())
    }

    fn can_issue(&self, _: &Queue) -> bool {
        true
    }

    fn issue(&self, _: &Site) -> Result {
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

/// Two commands on the host that count as one.
pub struct Both<A, B>(pub A, pub B);

impl<A: Command, B: Command> Command for Both<A, B> {
    fn is_short(&self, queue: &Queue) -> bool {
        self.0.is_short(queue) && self.1.is_short(queue)
    }

    fn run(&self, queue: &Queue) -> Result {
        self.0.run(queue).and_then(|()| self.1.run(queue))
    }
}
