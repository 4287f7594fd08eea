//! Kernels that kernels enqueue, and their events.
//!
//! All that a host's launch leads to is one family. A command starts once the kernel that enqueued it has ended, which
//! satisfies every enqueue flag, and on-device queues impose no order of their own. So it does not matter which queue a
//! command names. Each enqueued block is a hidden kernel of the program, whose first parameter holds its captures.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use weft_ir::ParamKind;
use weft_ir::launch::NdRange;
use weft_runtime::device::{Arg, DeviceKernel, Failure, Launch};
use weft_runtime::process::{lock, nanoseconds};

use crate::kernel::Kernel;

/// `CLK_ENQUEUE_FAILURE`
pub const FAILURE: i64 = -101;
/// The most commands and events that a family can have at a time.
const MOST_EVENTS: usize = 1 << 20;

/// The first operand of [`weft_ir::Service::DeviceQueue`], with the words that the second points to. The front end
/// makes the first five, and the built-in library the rest.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u64)]
pub enum Request {
    /// queue, flags, range, number of events, events, new event, block, captures, a size for each local pointer
    EnqueueKernel,
    /// block
    MaxGroupSize,
    /// block
    PreferredGroupMultiple,
    /// block, range
    SubGroupCount,
    /// block, range
    MaxSubGroupSize,
    DefaultQueue,
    /// queue, number of events, events, new event
    EnqueueMarker,
    CreateUserEvent,
    /// event; likewise the next two
    Retain,
    Release,
    IsValid,
    /// event, status
    SetStatus,
    /// event, the address for two times
    CaptureTimes,
}

/// An `ndrange_t`. Its local sizes are 0 if they are left to the device.
#[repr(C)]
#[derive(Clone, Copy)]
struct RawRange {
    dims: u64,
    offset: [u64; 3],
    global: [u64; 3],
    local: [u64; 3],
}

/// Aligned for every type of the language.
#[repr(C, align(128))]
#[derive(Clone, Copy)]
struct Captures([u8; 128]);

struct Child {
    kernel: Arc<Kernel>,
    range: NdRange,
    args: Vec<Arg>,
    /// What the first argument points to.
    _captures: Vec<Captures>,
}

/// The handle of an event, which is never used again. 0 stands for the host's launch.
pub type EventId = u64;

#[derive(Default)]
struct Event {
    /// Those that kernels hold.
    references: u32,
    /// The command that enqueued this one. A user event has none.
    parent: Option<EventId>,
    child: Option<Child>,
    /// The events that it waits for before it starts.
    blockers: usize,
    /// Its own run, if that has not ended, and its children that are not complete.
    unfinished: usize,
    failed: bool,
    dependants: Vec<EventId>,
    /// When it started, ended and completed.
    times: [u64; 3],
    times_target: u64,
}

impl Event {
    /// # Safety
    /// `times_target` is 0, or the address of two words.
    unsafe fn write_times(&self) {
        let [started, ended, completed] = self.times;
        if self.times_target != 0 && self.unfinished == 0 {
            // SAFETY: the caller vouches for the address.
            unsafe { (self.times_target as *mut [u64; 2]).write_unaligned([ended - started, completed - started]) };
        }
    }
}

#[derive(Default)]
struct Events {
    all: FxHashMap<EventId, Event>,
    /// The latest runs first, so that a tree of launches needs memory only for its depth.
    ready: Vec<EventId>,
    /// The commands of the host's launch that are not complete.
    unfinished: usize,
    failed: bool,
}

impl Events {
    fn add(&mut self, event: Event) -> Option<EventId> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = (self.all.len() < MOST_EVENTS).then(|| NEXT.fetch_add(1, Ordering::Relaxed))?;
        self.all.insert(id, Event { unfinished: 1, ..event });
        Some(id)
    }

    /// The event of a command that is not complete.
    fn live(&mut self, id: EventId) -> &mut Event {
        self.all.get_mut(&id).expect("an event stays until it is complete")
    }

    fn enqueue(&mut self, parent: EventId, child: Option<Child>, after: &[EventId], held: bool) -> Option<EventId> {
        after.iter().all(|id| self.all.contains_key(id)).then_some(())?;
        let id = self.add(Event { references: held.into(), parent: Some(parent), child, ..Event::default() })?;
        *if parent == 0 { &mut self.unfinished } else { &mut self.live(parent).unfinished } += 1;
        for earlier in after {
            let earlier = self.live(*earlier);
            let (blocks, failed) = (earlier.unfinished > 0, earlier.failed);
            earlier.dependants.extend(blocks.then_some(id));
            self.live(id).blockers += usize::from(blocks);
            self.live(id).failed |= failed;
        }
        if self.live(id).blockers == 0 {
            self.ready.push(id);
        }
        Some(id)
    }

    /// Ends a command's own run, or sets a user event.
    fn finish(&mut self, mut id: EventId, mut failed: bool) {
        self.live(id).times[1] = nanoseconds();
        while id != 0 {
            let event = self.live(id);
            event.failed |= failed;
            event.unfinished -= 1;
            if event.unfinished > 0 {
                return;
            }
            event.times[2] = nanoseconds();
            // SAFETY: a kernel gave the address for this purpose.
            unsafe { event.write_times() };
            let (parent, is_held) = (event.parent, event.references > 0);
            failed = event.failed;
            for dependant in std::mem::take(&mut event.dependants) {
                let event = self.live(dependant);
                event.failed |= failed;
                event.blockers -= 1;
                if event.blockers == 0 {
                    self.ready.push(dependant);
                }
            }
            if !is_held {
                self.all.remove(&id);
            }
            let Some(parent) = parent else { return };
            id = parent;
        }
        self.failed |= failed;
        self.unfinished -= 1;
    }

    /// Answers a request about one event.
    fn about(&mut self, request: Request, id: EventId, operand: impl FnOnce() -> u64) -> i64 {
        let Some(event) = self.all.get_mut(&id).filter(|event| event.references > 0) else { return 0 };
        match request {
            Request::Retain => event.references += 1,
            Request::Release => event.references -= 1,
            Request::CaptureTimes => {
                event.times_target = operand();
                // SAFETY: as in `finish`.
                unsafe { event.write_times() };
            }
            Request::SetStatus if event.parent.is_none() && event.unfinished > 0 => {
                self.finish(id, (operand() as i32) < 0)
            }
            _ => {}
        }
        if self.all.get(&id).is_some_and(|event| event.references == 0 && event.unfinished == 0) {
            self.all.remove(&id);
        }
        1
    }
}

pub struct Family<'k> {
    /// The kernel that the host launched.
    root: &'k Kernel,
    default_queue: u64,
    events: Mutex<Events>,
}

impl<'k> Family<'k> {
    pub fn new(root: &'k Kernel, default_queue: u64) -> Self {
        Self { root, default_queue, events: Mutex::default() }
    }

    /// Runs all that has been enqueued, and all that it enqueues.
    ///
    /// # Safety
    /// The memory that the blocks have captured is alive.
    pub unsafe fn run(&mut self) -> Result<(), Failure> {
        if self.events.get_mut().is_ok_and(|events| events.unfinished == 0) {
            return Ok(());
        }
        let next = || {
            let mut events = lock(&self.events);
            let id = events.ready.pop()?;
            let event = events.live(id);
            event.times[0] = nanoseconds();
            Some((id, event.child.take().filter(|child| !event.failed && !child.range.global.contains(&0))))
        };
        while let Some((id, child)) = next() {
            if let Some(Child { kernel, range, args, .. }) = &child {
                let launch = Launch { range: *range, args, default_queue: self.default_queue, stream: None };
                // SAFETY: the child owns its captures, and the caller vouches for what they point to.
                unsafe { kernel.run_as(&launch, self, id) }?;
            }
            lock(&self.events).finish(id, false);
        }
        match *lock(&self.events) {
            Events { unfinished: 1.., .. } => {
                Err("a command on the device waits for an event that no kernel sets".into())
            }
            Events { failed: true, .. } => {
                Err("a command on the device waited for an event that was set to an error".into())
            }
            _ => Ok(()),
        }
    }

    /// Answers a work-item of the command `caller`, unless the request is invalid.
    ///
    /// # Safety
    /// `words` and all that they point to are as `request` describes.
    pub unsafe fn answer(&self, caller: EventId, request: Request, words: *const u64) -> Option<i64> {
        // SAFETY: the caller vouches for every address that is used here.
        unsafe {
            let word = |index: usize| words.add(index).read_unaligned();
            let block = |index| self.root.block(CStr::from_ptr(word(index) as _));
            let range =
                |kernel: &Kernel, index| checked_range(kernel, (word(index) as *const RawRange).read_unaligned());
            let enqueue = |child, first: usize| {
                let (count, list, new) =
                    (word(first) as u32, word(first + 1) as *const u64, word(first + 2) as *mut u64);
                (word(0) != 0 && list.is_null() == (count == 0)).then_some(())?;
                let after = if count == 0 { &[] } else { std::slice::from_raw_parts(list, count as usize) };
                let id = lock(&self.events).enqueue(caller, child, after, !new.is_null())?;
                new.as_mut().into_iter().for_each(|new| *new = id);
                Some(0)
            };
            Some(match request {
                Request::EnqueueKernel => {
                    let kernel = block(6)?;
                    let ParamKind::Bytes { size, .. } = kernel.params().first()?.kind else { return None };
                    let mut captures = vec![Captures([0; _]); (size as usize).div_ceil(size_of::<Captures>())];
                    std::ptr::copy_nonoverlapping(word(7) as *const u8, captures.as_mut_ptr().cast(), size as usize);
                    let sizes = || (1..kernel.params().len()).map(|index| u64::from(word(7 + index) as u32));
                    let local = sizes().sum::<u64>().saturating_add(kernel.info().local_memory);
                    (sizes().all(|size| size > 0) && local <= crate::device::LOCAL_MEMORY).then_some(())?;
                    let args = [captures.as_ptr() as u64].into_iter().chain(sizes());
                    let args = args.map(|word| Arg { word, ..Arg::default() }).collect();
                    enqueue(Some(Child { range: range(&kernel, 2)?, kernel, args, _captures: captures }), 3)?
                }
                Request::MaxGroupSize => block(0)?.info().max_group_size as i64,
                Request::PreferredGroupMultiple => block(0)?.info().preferred_group_multiple as i64,
                Request::SubGroupCount | Request::MaxSubGroupSize => {
                    let kernel = block(0)?;
                    let (items, size) =
                        (range(&kernel, 1)?.local.iter().product::<u64>(), kernel.info().sub_group_size.into());
                    (if matches!(request, Request::SubGroupCount) { items.div_ceil(size) } else { size }) as i64
                }
                Request::DefaultQueue => self.default_queue as i64,
                Request::EnqueueMarker => enqueue(None, 1)?,
                Request::CreateUserEvent => {
                    lock(&self.events).add(Event { references: 1, ..Event::default() }).unwrap_or(0) as i64
                }
                _ => lock(&self.events).about(request, word(0), || word(1)),
            })
        }
    }
}

fn checked_range(kernel: &Kernel, raw: RawRange) -> Option<NdRange> {
    let dims = u32::try_from(raw.dims).ok().filter(|dims| (1..=3).contains(dims))?;
    let used =
        |sizes: [u64; 3], otherwise| [0, 1, 2].map(|dim| if dim < dims as usize { sizes[dim] } else { otherwise });
    let (offset, global, mut local) = (used(raw.offset, 0), used(raw.global, 1), used(raw.local, 1));
    if local.contains(&0) {
        local = kernel.choose_local_size(dims, global.map(|size| size.max(1)));
    }
    let range = NdRange { dims, offset, global, local };
    let product = |sizes: [u64; 3]| sizes.into_iter().try_fold(1, u64::checked_mul);
    let fits = product(local)? <= kernel.info().max_group_size && product(global).is_some();
    (fits && (range.is_uniform() || kernel.attributes().non_uniform_groups)).then_some(range)
}
