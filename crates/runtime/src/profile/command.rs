//! Times commands.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use opencl_sys::{CL_COMMAND_NATIVE_KERNEL, cl_command_type};
use weft_journal::profile::{self, Counts, Enqueue, QueueId, Record, Route, Span, Work};
use weft_journal::{Written, append_repeatable};

use super::repetitions::Likeness;
use super::sampling::Series;
use super::{CALL, Tally, is_tracing, since, this_thread};
use crate::accelerator::Mark;
use crate::lane::device_error;
use crate::launch::KernelLaunch;
use crate::memory::{Fill, Transfer};
use crate::process::nanoseconds;
use crate::{Command, Queue, Result, Site};

/// Two marks cost a GPU some microseconds, so it times every command only if they take this long.
const WORTH_MARKS_NANOS: u64 = 400_000;
/// Likewise for a record, on the CPU.
const WORTH_RECORDING_NANOS: u64 = 30_000;
/// Likewise for reading the counters of each thread twice.
const WORTH_COUNTING_NANOS: u64 = 1_000_000;

/// What a command is, as far as a profile cares.
pub enum Described<'a> {
    Launch(&'a KernelLaunch),
    Transfer(&'a Transfer),
    Fill(&'a Fill),
    Several(&'a [Arc<dyn Command>]),
    Other,
}

/// A command that records itself.
pub struct Profiled<C: Command> {
    command: C,
    context: Context,
    /// It was found to need no preparation.
    is_short: AtomicBool,
    flight: OnceLock<Flight>,
}

struct Context {
    queue: QueueId,
    command_type: cl_command_type,
    enqueue: Option<Enqueue<'static>>,
}

/// A command that an accelerator has been given.
struct Flight {
    work: Work<'static>,
    series: Series,
    weight: u8,
    marks: Option<[Arc<dyn Mark>; 2]>,
}

impl<C: Command> Profiled<C> {
    pub fn new(command: C, queue: &Queue, command_type: cl_command_type) -> Self {
        let enqueue =
            is_tracing().then(|| Enqueue { call: CALL.get().into(), thread: this_thread(), time: nanoseconds() });
        let context = Context { queue: queue.profile_id, command_type, enqueue };
        Self { command, context, is_short: false.into(), flight: OnceLock::new() }
    }
}

impl Described<'_> {
    /// Commands that are likely to take the same time.
    fn series(&self, queue: &Queue) -> Series {
        match self {
            Self::Launch(launch) => Series::of((queue.device_index, launch.name(), launch.range.global)),
            Self::Transfer(transfer) => Series::of((queue.device_index, transfer.route(), transfer.bytes())),
            Self::Fill(fill) => Series::of((queue.device_index, fill.record().bytes)),
            Self::Several(commands) => Series::of(commands.as_ptr()),
            Self::Other => Series::of(()),
        }
    }

    /// Present if the record of a command that is like it could stand for it.
    fn likeness(&self, queue: QueueId) -> Option<Likeness> {
        match self {
            Self::Launch(launch) => Some(Likeness::of((queue, launch.likeness()))),
            Self::Transfer(transfer) if transfer.is_anonymous() => {
                Some(Likeness::of((queue, transfer.route(), transfer.bytes())))
            }
            Self::Fill(fill) => Some(Likeness::of((queue, fill.record().bytes))),
            _ => None,
        }
    }
}

impl Context {
    /// What a command has just done, if that is worth a record.
    fn work<'a>(&self, command: Described<'a>, queue: &Queue, counts: Option<Counts>) -> Option<Work<'a>> {
        Some(match command {
            Described::Launch(launch) => Work::Launch(profile::Launch { counts, ..launch.record() }),
            Described::Transfer(transfer) => Work::Transfer(transfer.record(&queue.context)),
            Described::Fill(fill) => Work::Transfer(fill.record()),
            Described::Several(_) => Work::CommandBuffer,
            Described::Other if self.command_type == CL_COMMAND_NATIVE_KERNEL => Work::NativeKernel,
            Described::Other => is_tracing().then_some(Work::Other)?,
        })
    }

    fn record(&self, span: Span, weight: u8, work: Work) -> Option<Written> {
        if matches!(work, Work::Transfer(profile::Transfer { route: Route::Copy, .. })) {
            // The command wants to see which objects are used between two copies.
            Likeness::forget_all();
        }
        let (queue, enqueue) = (self.queue, self.enqueue.clone());
        append_repeatable(&Record::Command(profile::Command { queue, enqueue, span, weight, work }))
    }

    fn run(&self, command: &dyn Command, queue: &Queue, is_short: bool) -> Result {
        let described = command.describe();
        if let Described::Several(parts) = described {
            return parts.iter().try_for_each(|part| self.run(&**part, queue, is_short));
        }
        if !is_short {
            command.prepare(queue)?;
        } else if !is_tracing()
            && let Some(likeness) = described.likeness(self.queue)
        {
            return self.run_short(command, queue, likeness);
        }
        let is_countable = !is_short && matches!(described, Described::Launch(_)) && Tally::is_possible();
        let series = is_countable.then(|| described.series(queue));
        let weight = series.map_or(0, |series| series.draw(WORTH_COUNTING_NANOS));
        let (tally, start) = ((weight > 0).then(Tally::open), nanoseconds());
        let result = command.run(queue);
        let span = since(start);
        let counts = tally.map(|tally| tally.close().map(|count| count * u64::from(weight)));
        series.inspect(|series| series.note(span.nanos));
        result?;
        self.work(described, queue, counts).and_then(|work| self.record(span, 1, work));
        Ok(())
    }

    /// A record may cost more than such a command, so most are only counted in an earlier one.
    fn run_short(&self, command: &dyn Command, queue: &Queue, likeness: Likeness) -> Result {
        let series = Series::of(likeness);
        let weight = series.draw(WORTH_RECORDING_NANOS);
        if let Some(earlier) = likeness.latest().filter(|_| weight == 0) {
            return command.run(queue).map(|()| earlier.repeat());
        }
        let start = nanoseconds();
        command.run(queue)?;
        let span = since(start);
        series.note(span.nanos);
        likeness.remember(self.work(command.describe(), queue, None).and_then(|work| self.record(span, weight, work)));
        Ok(())
    }
}

impl<C: Command> Command for Profiled<C> {
    fn is_short(&self, queue: &Queue) -> bool {
        let is_short = self.command.is_short(queue);
        self.is_short.store(is_short, Ordering::Relaxed);
        is_short
    }

    fn prepare(&self, queue: &Queue) -> Result {
        self.command.prepare(queue)
    }

    fn run(&self, queue: &Queue) -> Result {
        self.context.run(&self.command, queue, self.is_short.load(Ordering::Relaxed))
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        self.command.can_issue(queue)
    }

    fn issue(&self, site: &Site) -> Result {
        let described = self.command.describe();
        let series = described.series(site.queue);
        let weight = match described {
            _ if is_tracing() => 1,
            Described::Other => u8::from(self.context.command_type == CL_COMMAND_NATIVE_KERNEL),
            _ => series.draw(WORTH_MARKS_NANOS),
        };
        let mark = || (weight > 0).then(|| site.stream.mark(true)).transpose().map_err(device_error);
        if weight > 0 {
            // Any failure here comes again when the command is issued.
            let _ = self.command.prepare(site.queue);
        }
        let start = mark()?;
        self.command.issue(site)?;
        let marks = start.zip(mark()?).map(Into::into);
        if let Some(work) = self.context.work(described, site.queue, None) {
            let _ = self.flight.set(Flight { work: work.into_owned(), series, weight, marks });
        }
        Ok(())
    }

    fn describe(&self) -> Described<'_> {
        self.command.describe()
    }
}

/// A command that was in flight is dropped as it lands.
impl<C: Command> Drop for Profiled<C> {
    fn drop(&mut self) {
        let Some(Flight { work, series, weight, marks }) = self.flight.take() else { return };
        let times = marks.and_then(|[start, end]| Some((start.nanoseconds().ok()?, end.nanoseconds().ok()?)));
        let (start, end) = times.unwrap_or_default();
        let span = Span { thread: this_thread(), start, nanos: end.saturating_sub(start) };
        times.inspect(|_| series.note(span.nanos));
        self.context.record(span, times.map_or(0, |_| weight), work);
    }
}
