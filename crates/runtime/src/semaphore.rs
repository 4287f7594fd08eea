//! Binary semaphores (cl_khr_semaphore).

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use crate::handle::{Identity, object};
use crate::process::lock;
use crate::{Command, Context, Event, LogicalDevice, Queue, Result};

pub struct Semaphore {
    identity: Identity,
    pub context: Arc<Context>,
    pub device: Arc<LogicalDevice>,
    /// As the application gave them.
    pub properties: Vec<u64>,
    state: Mutex<State>,
}
object!(Semaphore, "semaphore", CL_INVALID_SEMAPHORE_KHR, |semaphore| Some(&semaphore.context));

/// Signals and waits pair off in order, so at least one of the two is empty.
#[derive(Default)]
struct State {
    signals: usize,
    waits: VecDeque<Arc<Event>>,
}

impl Semaphore {
    pub fn new(context: Arc<Context>, device: Arc<LogicalDevice>, properties: Vec<u64>) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), context, device, properties, state: Mutex::default() })
    }

    pub fn is_signalled(&self) -> bool {
        lock(&self.state).signals > 0
    }

    /// Takes a signal, and returns an event to wait for if it has not come yet.
    pub fn take_signal(&self) -> Option<Arc<Event>> {
        let mut state = lock(&self.state);
        if state.signals > 0 {
            state.signals -= 1;
            return None;
        }
        state.waits.push_back(Event::user(self.context.clone()));
        state.waits.back().cloned()
    }
}

pub struct Signal(pub Vec<Arc<Semaphore>>);

impl Command for Signal {
    fn is_short(&self, _: &Queue) -> bool {
        true
    }

    fn run(&self, _: &Queue) -> Result {
        for semaphore in &self.0 {
            let mut state = lock(&semaphore.state);
            match state.waits.pop_front() {
                Some(wait) => wait.set_status(CL_COMPLETE)?,
                None => state.signals += 1,
            }
        }
        Ok(())
    }
}

/// Keeps semaphores alive until the wait for them is over.
pub struct Wait(pub Vec<Arc<Semaphore>>);

impl Command for Wait {
    fn is_short(&self, _: &Queue) -> bool {
        true
    }

    fn run(&self, _: &Queue) -> Result {
        Ok(())
    }
}
