//! Command queues, which add the edges that their order implies to the graph of events.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use opencl_sys::*;

use crate::check::{self, QueueClocks};
use crate::context::{position, report};
use crate::device::Device;
use crate::handle::{Identity, object};
use crate::lane::{Lane, device_error};
use crate::memory::Place;
use crate::process::{lock, nanoseconds};
use crate::profile::{self, Profiled, Wait};
use crate::{Command, Context, Error, Event, Events, LogicalDevice, Result, ensure, executor};

pub struct Queue {
    identity: Identity,
    pub context: Arc<Context>,
    /// The place of its device in the context.
    pub device_index: usize,
    pub settings: QueueSettings,
    pub(crate) profile_id: profile::QueueId,
    order: Mutex<Order>,
    pub(crate) clocks: QueueClocks,
    /// An accelerator's streams, made at first need, and how many independent commands they have been given.
    lanes: Box<[OnceLock<Result<Arc<Lane>>>]>,
    turn: AtomicUsize,
    /// Why a command failed after its enqueue had returned. It may have had no event, so the next wait tells of it.
    failure: Mutex<Option<Error>>,
}
object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE, |queue| Some(&queue.context));

#[derive(Default)]
pub struct QueueSettings {
    pub flags: cl_command_queue_properties,
    /// The size of an on-device queue.
    pub size: Option<u32>,
    /// When commands outnumber the executor's threads, those of a higher priority start first.
    pub priority: Level,
    /// At a low throttle, a thread that waits goes to sleep at once.
    pub throttle: Level,
    /// As the application gave them.
    pub properties: Vec<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Level {
    High,
    #[default]
    Medium,
    Low,
}

/// The commands that may not have ended yet.
#[derive(Default)]
struct Order {
    /// The last command that all later ones wait for. In an in-order queue that is every command.
    barrier: Option<Weak<Event>>,
    since_barrier: Vec<Weak<Event>>,
}

impl Order {
    /// Forgets the commands that have ended, so one that failed does not doom the queue for ever, and gives the rest:
    /// all of them, or only the barrier.
    fn pending(&mut self, all: bool) -> Events {
        let mut pending = Events::new();
        let mut keep = |event: &Weak<Event>| unfinished(event).map(|event| pending.push(event)).is_some();
        self.barrier.take_if(|barrier| !keep(barrier));
        if all {
            self.since_barrier.retain(keep);
        }
        pending
    }

    fn add(&mut self, event: &Arc<Event>, is_barrier: bool, follows_all: bool) {
        if follows_all {
            self.since_barrier.clear();
        }
        if is_barrier {
            self.barrier = Some(Arc::downgrade(event));
            return;
        }
        if self.since_barrier.len() == self.since_barrier.capacity() {
            self.since_barrier.retain(|earlier| unfinished(earlier).is_some());
            self.since_barrier.reserve(self.since_barrier.len());
        }
        self.since_barrier.push(Arc::downgrade(event));
    }
}

fn unfinished(event: &Weak<Event>) -> Option<Arc<Event>> {
    event.upgrade().filter(|event| !event.has_ended())
}

/// How a command joins a queue.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub command_type: cl_command_type,
    pub wait_list: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

impl Submission<'_> {
    /// Whether it waits for every command before it, even in an out-of-order queue.
    pub(crate) fn follows_all(&self) -> bool {
        self.wait_list.is_empty() && matches!(self.command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER)
    }
}

impl Queue {
    pub fn new(context: Arc<Context>, device_index: usize, settings: QueueSettings) -> Arc<Self> {
        /// So many independent commands of an out-of-order queue overlap.
        const LANES: usize = 4;
        let (order, turn, failure) = Default::default();
        let is_in_order = settings.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let (count, clocks) = (if is_in_order { 1 } else { LANES }, QueueClocks::new(is_in_order));
        let lanes =
            (0..if context.devices[device_index].is_gpu() { count } else { 0 }).map(|_| OnceLock::new()).collect();
        let profile_id = profile::queue(&context.devices[device_index]);
        Arc::new(Self {
            identity: Identity::default(),
            context,
            device_index,
            settings,
            profile_id,
            order,
            clocks,
            lanes,
            turn,
            failure,
        })
    }

    /// Where its device keeps memory objects.
    pub(crate) fn place(&self) -> Place {
        position(&self.context.accelerators, self.device()).map_or(Place::HOST, |index| Place(index + 1))
    }

    /// On an accelerator, the lane for a command. It follows one that it waits for, so that it can be issued at once.
    fn lane_for(&self, wait_list: &[Arc<Event>]) -> Result<Option<Arc<Lane>>> {
        let lane = match &*self.lanes {
            [] => return Ok(None),
            [only] => only,
            all => {
                let is_own = |event: &&Arc<Event>| {
                    !event.has_ended() && event.queue().is_some_and(|it| std::ptr::eq(&**it, self))
                };
                if let Some(earlier) = wait_list.iter().find(is_own) {
                    return Ok(earlier.lane.clone());
                }
                &all[self.turn.fetch_add(1, Ordering::Relaxed) % all.len()]
            }
        };
        let accelerator = self.backend().accelerator().expect("only an accelerator has lanes");
        lane.get_or_init(|| accelerator.new_stream().map(Lane::new).map_err(device_error)).clone().map(Some)
    }

    pub fn device(&self) -> &Arc<LogicalDevice> {
        &self.context.devices[self.device_index]
    }

    pub fn backend(&self) -> &dyn Device {
        &*self.device().backend
    }

    pub fn profiles(&self) -> bool {
        self.settings.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub fn is_on_device(&self) -> bool {
        self.settings.flags & CL_QUEUE_ON_DEVICE != 0
    }

    pub(crate) fn is_in_order(&self) -> bool {
        self.settings.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn ensure_on_host(&self) -> Result {
        ensure!(!self.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only kernels can use an on-device queue");
        Ok(())
    }

    /// Returns the command's event if one is wanted.
    #[inline]
    pub fn enqueue(self: &Arc<Self>, command: impl Command, submission: Submission) -> Result<Option<Arc<Event>>> {
        if check::is_on() {
            check::enqueue(self, Box::new(command), submission)
        } else if profile::is_on() {
            self.submit(Profiled::new(command, self, submission.command_type), submission)
        } else {
            self.submit(command, submission)
        }
    }

    /// A short command that has nothing to wait for runs here and now, with no allocation unless an event is wanted.
    /// Likewise an accelerator is given a command here if it has all those that it waits for.
    pub(crate) fn submit(
        self: &Arc<Self>,
        command: impl Command,
        submission: Submission,
    ) -> Result<Option<Arc<Event>>> {
        let Submission { command_type, wait_list, blocking, wants_event } = submission;
        self.ensure_on_host()?;
        let follows_all = submission.follows_all();
        let lane = self.lane_for(wait_list)?;
        let is_issuable = lane.is_some() && !blocking && command.can_issue(self);
        let unhindered =
            lane.is_none() && wait_list.iter().all(|event| event.status() == CL_COMPLETE) && command.is_short(self);
        let mut order = lock(&self.order);
        let earlier = order.pending(follows_all);
        if unhindered && earlier.is_empty() {
            let start = if wants_event && self.profiles() { nanoseconds() } else { 0 };
            // The lock is held so that another thread's command cannot overtake this one.
            command.run(self)?;
            drop(order);
            if blocking {
                self.take_earlier_failure()?;
            }
            return Ok(wants_event.then(|| Event::completed(self, command_type, start)));
        }
        let event = Event::pending(self, command_type, Box::new(command), lane, wants_event);
        earlier.iter().chain(wait_list).for_each(|earlier| event.depend_on(earlier));
        order.add(&event, self.is_in_order() || command_type == CL_COMMAND_BARRIER, follows_all);
        drop(order);
        earlier.iter().chain(wait_list).for_each(Event::tend_after_fork);
        let is_ready = event.unblock();
        if blocking {
            let _timer = profile::wait(Wait::BlockingCommand);
            let status = event.wait();
            let is_blameless = matches!(status, CL_COMPLETE | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            if is_blameless { self.take_earlier_failure() } else { self.take_failure() }?;
            ensure!(status == CL_COMPLETE, status, "the command did not run, since an event that it waited for failed");
        } else if is_ready && is_issuable {
            event.try_run().into_iter().flatten().for_each(executor::submit);
            if event.status() < 0 {
                self.take_failure()?;
            }
        } else if is_ready {
            executor::submit(event.clone());
        }
        Ok(wants_event.then_some(event))
    }

    pub fn finish(&self) -> Result {
        self.ensure_on_host()?;
        let pending = lock(&self.order).pending(true);
        let _timer = (!pending.is_empty()).then(|| profile::wait(Wait::Finish));
        for event in pending {
            event.wait();
        }
        // A command that failed has ended before those in flight ahead of it.
        self.lanes.iter().filter_map(|lane| lane.get()?.as_ref().ok()).for_each(|lane| lane.land(u64::MAX));
        self.clocks.show_host();
        self.take_failure()
    }

    /// Returns the status of the failed command's event.
    pub(crate) fn note_failure(&self, error: Error) -> i32 {
        report(Some(&self.context), "a command failed", &error);
        lock(&self.failure).insert(error).code()
    }

    /// With its own code, a lack of resources would make PyOpenCL repeat the call, and take stale data for a result.
    fn take_earlier_failure(&self) -> Result {
        self.take_failure().map_err(|error| error.with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
    }

    fn take_failure(&self) -> Result {
        lock(&self.failure).take().map_or(Ok(()), Err)
    }
}
