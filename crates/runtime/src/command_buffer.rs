//! Command buffers (cl_khr_command_buffer), whose launches may be changed later (its mutable dispatch).
//!
//! A command can only wait for earlier ones, so the order of recording meets every dependency. A replay is one command
//! in its queue, with no event and no check for the commands within.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;

use crate::command::Nothing;
use crate::handle::{Identity, object};
use crate::kernel::ArgValue;
use crate::lane::device_error;
use crate::launch::{KernelLaunch, RangeRequest};
use crate::process::lock;
use crate::profile::Described;
use crate::{Command, Kernel, Queue, Result, Site, ensure};

pub struct CommandBuffer {
    identity: Identity,
    pub queue: Arc<Queue>,
    pub settings: CommandBufferSettings,
    state: Mutex<State>,
}
object!(CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR, |buffer| Some(&buffer.queue.context));

#[derive(Default)]
pub struct CommandBufferSettings {
    pub flags: cl_command_buffer_flags_khr,
    pub asserts: u64,
    /// As the application gave them.
    pub properties: Vec<u64>,
}

#[derive(Default)]
struct State {
    /// Replays share the list; an update copies it, and so leaves those in flight as they were.
    commands: Arc<Vec<Arc<dyn Command>>>,
    launches: Vec<Arc<RecordedLaunch>>,
    /// The launches that still lack an argument.
    incomplete: usize,
    finalised: bool,
    batch: Batch,
}

/// A launch in a command buffer.
pub struct RecordedLaunch {
    identity: Identity,
    pub buffer: Weak<CommandBuffer>,
    pub queue: Arc<Queue>,
    pub kernel: Arc<Kernel>,
    pub settings: LaunchSettings,
    position: usize,
    dispatch: Mutex<Dispatch>,
}
object!(RecordedLaunch, "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR, |launch| Some(&launch.queue.context));

pub struct LaunchSettings {
    pub updatable: cl_mutable_dispatch_fields_khr,
    /// As the application gave them.
    pub properties: Vec<u64>,
}

/// What an update can change.
#[derive(Clone)]
pub struct Dispatch {
    pub range: RangeRequest,
    pub args: Vec<ArgValue>,
}

impl Dispatch {
    fn is_incomplete(&self) -> bool {
        self.args.iter().any(|arg| matches!(arg, ArgValue::Unset))
    }
}

impl RecordedLaunch {
    pub fn dispatch(&self) -> Dispatch {
        lock(&self.dispatch).clone()
    }

    fn command(&self, dispatch: &Dispatch) -> Result<Arc<dyn Command>> {
        if dispatch.is_incomplete() && self.settings.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0 {
            KernelLaunch::unbound(&self.queue, &self.kernel, &dispatch.range)?;
            return Ok(Arc::new(Nothing));
        }
        Ok(Arc::new(KernelLaunch::new(&self.queue, &self.kernel, &dispatch.range, &dispatch.args)?))
    }
}

impl State {
    fn ensure_recording(&self) -> Result {
        ensure!(!self.finalised, CL_INVALID_OPERATION, "the command buffer has been finalised");
        Ok(())
    }

    /// Returns the command's sync point, which is never 0.
    fn push(&mut self, command: Arc<dyn Command>) -> u32 {
        Arc::make_mut(&mut self.commands).push(command);
        self.commands.len() as u32
    }
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, settings: CommandBufferSettings) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), queue, settings, state: Mutex::default() })
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        match *lock(&self.state) {
            State { finalised: false, .. } => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            State { incomplete: 0, .. } => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            _ => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Checks that a command which waits for `sync_points` can be recorded.
    pub fn check_recording(&self, sync_points: &[u32]) -> Result {
        let state = lock(&self.state);
        state.ensure_recording()?;
        for &point in sync_points {
            let known = (1..=state.commands.len()).contains(&(point as usize));
            ensure!(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "{point} is not a sync point of the command buffer");
        }
        Ok(())
    }

    /// Returns the command's sync point.
    pub fn record(&self, command: impl Command) -> u32 {
        lock(&self.state).push(Arc::new(command))
    }

    pub fn record_launch(
        self: &Arc<Self>,
        kernel: Arc<Kernel>,
        range: RangeRequest,
        settings: LaunchSettings,
    ) -> Result<(u32, Arc<RecordedLaunch>)> {
        let mut state = lock(&self.state);
        let dispatch = Dispatch { range, args: kernel.args().clone() };
        let launch = Arc::new(RecordedLaunch {
            identity: Identity::default(),
            buffer: Arc::downgrade(self),
            queue: self.queue.clone(),
            kernel,
            settings,
            position: state.commands.len(),
            dispatch: Mutex::new(dispatch.clone()),
        });
        let sync_point = state.push(launch.command(&dispatch)?);
        state.incomplete += usize::from(dispatch.is_incomplete());
        state.launches.push(launch.clone());
        Ok((sync_point, launch))
    }

    pub fn finalise(&self) -> Result {
        let mut state = lock(&self.state);
        state.ensure_recording()?;
        state.finalised = true;
        Ok(())
    }

    pub fn check_updatable(&self) -> Result {
        let code = CL_INVALID_OPERATION;
        ensure!(lock(&self.state).finalised, code, "the command buffer has not been finalised");
        let mutable = self.settings.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
        ensure!(mutable, code, "the command buffer was created without CL_COMMAND_BUFFER_MUTABLE_KHR");
        Ok(())
    }

    /// Changes all of these launches of the buffer, or none.
    pub fn update(&self, changes: Vec<(Arc<RecordedLaunch>, Dispatch)>) -> Result {
        let mut commands = changes.iter().map(|(launch, to)| launch.command(to)).collect::<Result<Vec<_>>>()?;
        for (launch, to) in &changes {
            let same = lock(&launch.dispatch).range.has_partial_groups() == to.range.has_partial_groups();
            ensure!(same, CL_INVALID_OPERATION, "an update cannot change whether the local size divides the global");
        }
        let mut state = lock(&self.state);
        state.batch = Batch::default();
        for ((launch, dispatch), command) in changes.into_iter().zip(&mut commands) {
            // The old command is dropped after the lock, since that may run destructor callbacks.
            std::mem::swap(&mut Arc::make_mut(&mut state.commands)[launch.position], command);
            state.incomplete += usize::from(dispatch.is_incomplete());
            state.incomplete -= usize::from(std::mem::replace(&mut *lock(&launch.dispatch), dispatch).is_incomplete());
        }
        Ok(())
    }

    pub fn replay(self: &Arc<Self>) -> Result<Replay> {
        let (state, code) = (lock(&self.state), CL_INVALID_OPERATION);
        ensure!(state.finalised, code, "the command buffer has not been finalised");
        ensure!(state.incomplete == 0, code, "{} launches in the command buffer lack arguments", state.incomplete);
        Ok(Replay(state.commands.clone(), state.batch.clone()))
    }
}

pub struct Replay(Arc<Vec<Arc<dyn Command>>>, Batch);

/// What an accelerator keeps from one replay for the next.
type Batch = Arc<Mutex<Option<Box<dyn Any + Send>>>>;

impl Command for Replay {
    /// Enqueued one by one, short commands would all run on the calling thread too.
    fn is_short(&self, queue: &Queue) -> bool {
        self.0.iter().all(|command| command.is_short(queue))
    }

    fn prepare(&self, queue: &Queue) -> Result {
        self.0.iter().try_for_each(|command| command.prepare(queue))
    }

    fn run(&self, queue: &Queue) -> Result {
        self.0.iter().try_for_each(|command| command.run(queue))
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        self.0.iter().all(|command| command.can_issue(queue))
    }

    fn describe(&self) -> Described<'_> {
        Described::Several(&self.0)
    }

    fn issue(&self, site: &Site) -> Result {
        if !self.can_issue(site.queue) {
            // Together they may need more memory than there is.
            return self.0.iter().try_for_each(|command| command.issue(site).map(|()| site.pins.borrow_mut().clear()));
        }
        let mut result = Ok(());
        let mut issue_all = |stream: &dyn crate::accelerator::Stream| {
            result = self.0.iter().try_for_each(|command| command.issue(&Site { stream, ..*site }));
        };
        site.stream.batch(&mut lock(&self.1), &mut issue_all).map_err(device_error).and(result)
    }
}
