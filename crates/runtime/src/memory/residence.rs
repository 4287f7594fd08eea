//! Which copies of a memory object are up to date, in a context that has accelerators.
//!
//! Each run of bytes has its own holders, so that devices can work on different sub-buffers at once. A command first
//! fetches what it needs to its own place. When an accelerator is full, the objects that it used longest ago move to the host.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use rangemap::RangeMap;
use smallvec::SmallVec;

use super::{Backing, Memory, Pitches, View};
use crate::accelerator::{Area, DeviceMemory};
use crate::lane::{Site, device_error};
use crate::process::lock;
use crate::{Command, Context, LogicalDevice, Queue, Result, error, profile};

/// The host, or one more than an index in [`Context::accelerators`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place(pub(crate) usize);

impl Place {
    pub const HOST: Self = Self(0);

    fn bit(self) -> u64 {
        1 << self.0
    }
}

/// What a command does with bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Modify,
    /// It sets them all.
    Replace,
}

pub(super) struct Residence {
    state: Mutex<State>,
    last_used: AtomicU64,
}

struct State {
    /// By offset, a bit for each place that has the content. Bytes that were never set have no entry.
    holders: RangeMap<usize, u64>,
    /// The memory on each accelerator. While a command has a clone, it stays.
    replicas: SmallVec<[Option<Arc<dyn DeviceMemory>>; 1]>,
}

/// The objects that have had memory on one accelerator.
#[derive(Default)]
pub struct Residents(Mutex<Vec<Weak<Memory>>>);

impl Residence {
    /// The first `on_host` bytes have their content there.
    pub(super) fn new(context: &Context, on_host: usize) -> Box<Self> {
        let holders = (on_host > 0).then_some((0..on_host, Place::HOST.bit())).into_iter().collect();
        let state = State { holders, replicas: context.accelerators.iter().map(|_| None).collect() };
        Box::new(Self { state: Mutex::new(state), last_used: 0.into() })
    }
}

impl State {
    fn is_ready(&self, range: &Range<usize>, place: Place) -> bool {
        let has_memory = place == Place::HOST || self.replicas[place.0 - 1].is_some();
        has_memory && self.holders.overlapping(range).all(|(_, holders)| holders & place.bit() != 0)
    }
}

/// Memory on an accelerator, for which others make room if need be.
pub fn allocate(device: &LogicalDevice, size: usize, shared: bool) -> Result<Arc<dyn DeviceMemory>> {
    let accelerator = device.backend.accelerator().expect("the device is an accelerator");
    let mut residents: Option<Vec<Arc<Memory>>> = None;
    loop {
        if let Some(memory) = accelerator.allocate(size, shared).map_err(device_error)? {
            return Ok(memory);
        }
        let residents = residents.get_or_insert_with(|| {
            let mut all: Vec<_> = lock(&device.residents.0).iter().filter_map(Weak::upgrade).collect();
            let last_used =
                |memory: &Arc<Memory>| memory.residence.as_ref().map(|it| it.last_used.load(Ordering::Relaxed));
            all.sort_by_cached_key(|memory| std::cmp::Reverse(last_used(memory)));
            all
        });
        let Some(oldest) = residents.pop() else {
            let capacity = device.info().card.as_ref().map_or(0, |card| card.memory);
            let name = &device.info().name;
            let sentence = format!("{size} bytes do not fit in the {capacity} of {name} beside those that are in use");
            return Err(error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{sentence}"));
        };
        oldest.evict(device)?;
    }
}

impl Memory {
    /// The object that owns the memory which this one uses.
    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent().map_or(self, Self::root)
    }

    /// Whether accelerators keep copies of it.
    pub(crate) fn moves(self: &Arc<Self>) -> bool {
        self.root().residence.is_some()
    }

    /// Whether the bytes at these host addresses can be used at `place` without being fetched.
    pub(crate) fn is_at(self: &Arc<Self>, place: Place, addresses: Range<usize>) -> bool {
        let root = self.root();
        let range = addresses.start - root.address..addresses.end - root.address;
        root.residence.as_ref().is_none_or(|residence| lock(&residence.state).is_ready(&range, place))
    }

    /// Brings the bytes at these host addresses to `place`. Gives the first one's address there, and the memory that
    /// stays on an accelerator for as long as it is held.
    pub(crate) fn acquire(
        self: &Arc<Self>,
        place: Place,
        addresses: Range<usize>,
        usage: Use,
    ) -> Result<(usize, Option<Arc<dyn DeviceMemory>>)> {
        static CLOCK: AtomicU64 = AtomicU64::new(0);
        let root = self.root();
        let Some(residence) = root.residence.as_ref().filter(|_| !addresses.is_empty()) else {
            return Ok((addresses.start, None));
        };
        let range = addresses.start - root.address..addresses.end - root.address;
        let mut state = lock(&residence.state);
        residence.last_used.store(CLOCK.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
        let replica = if place == Place::HOST {
            root.commit().map(|()| None)
        } else {
            root.replica(&mut state, place).map(Some)
        }?;
        if usage != Use::Replace && !state.is_ready(&range, place) {
            root.fetch(&mut state, range.clone(), place)?;
        }
        let is_alone = state
            .holders
            .get_key_value(&range.start)
            .is_some_and(|(run, &by)| run.end >= range.end && by == place.bit());
        if usage != Use::Read && !is_alone {
            state.holders.insert(range.clone(), place.bit());
        }
        Ok((replica.as_ref().map_or(root.address, |replica| replica.address()) + range.start, replica))
    }

    fn commit(&self) -> Result {
        if let Backing::Own(allocation) = &self.backing { allocation.commit() } else { Ok(()) }
    }

    fn replica(self: &Arc<Self>, state: &mut State, place: Place) -> Result<Arc<dyn DeviceMemory>> {
        let (slot, device) = (&mut state.replicas[place.0 - 1], &self.context.accelerators[place.0 - 1]);
        if let Some(replica) = slot {
            return Ok(replica.clone());
        }
        let replica = slot.insert(allocate(device, self.size, false)?).clone();
        let mut residents = lock(&device.residents.0);
        if residents.len() == residents.capacity() {
            residents.retain(|resident| resident.strong_count() > 0);
            let room = residents.len();
            residents.reserve(room);
        }
        residents.push(Arc::downgrade(self));
        Ok(replica)
    }

    /// Copies to `place` the runs of `range` that it lacks. Between accelerators they pass through the host.
    fn fetch(&self, state: &mut State, range: Range<usize>, place: Place) -> Result {
        let lacking = state.holders.overlapping(&range).filter(|&(_, holders)| holders & place.bit() == 0);
        let lacking: Vec<_> =
            lacking.map(|(run, &by)| (run.start.max(range.start)..run.end.min(range.end), by)).collect();
        for (run, holders) in lacking {
            if holders & Place::HOST.bit() == 0 {
                self.commit()?;
                self.carry(state, &run, Place(holders.trailing_zeros() as usize), false)?;
            }
            if place != Place::HOST {
                self.carry(state, &run, place, true)?;
            }
            state.holders.insert(run, holders | Place::HOST.bit() | place.bit());
        }
        Ok(())
    }

    /// Copies a run between the host and an accelerator.
    fn carry(&self, state: &State, run: &Range<usize>, place: Place, to_device: bool) -> Result {
        let replica = state.replicas[place.0 - 1].as_ref().expect("a holder has memory");
        let area =
            |start: usize, on_device| Area { address: start + run.start, pitches: Pitches::default(), on_device };
        let (host, device) = (area(self.address, false), area(replica.address(), true));
        let (to, from) = if to_device { (device, host) } else { (host, device) };
        let _timer = profile::transfer(|| self.record_move(run.len(), to_device));
        // SAFETY: both copies have the run, and the lock on `state` keeps them.
        unsafe { copy_now(&self.context.accelerators[place.0 - 1], to, from, [run.len(), 1, 1]) }
    }

    /// Frees the object's memory on `device`, unless a command is about to use it.
    fn evict(self: &Arc<Self>, device: &LogicalDevice) -> Result {
        let index = self.context.accelerators.iter().position(|other| std::ptr::eq(&**other, device));
        let state = self.residence.as_ref().and_then(|residence| residence.state.try_lock().ok());
        let (Some(index), Some(mut state)) = (index, state) else { return Ok(()) };
        if state.replicas[index].as_ref().is_none_or(|replica| Arc::strong_count(replica) > 1) {
            return Ok(());
        }
        device.backend.accelerator().expect("it has replicas").wait_for_all().map_err(device_error)?;
        self.fetch(&mut state, 0..self.size, Place::HOST)?;
        state.holders = state.holders.iter().map(|(run, by)| (run.clone(), by & !Place(index + 1).bit())).collect();
        state.replicas[index] = None;
        lock(&device.residents.0).retain(|resident| resident.as_ptr() != Arc::as_ptr(self));
        Ok(())
    }
}

/// A copy that belongs to no queue, and is done on return.
///
/// # Safety
/// Both areas hold the box.
pub(super) unsafe fn copy_now(device: &LogicalDevice, to: Area, from: Area, size: [usize; 3]) -> Result {
    let stream =
        device.backend.accelerator().expect("the device is an accelerator").own_stream().map_err(device_error)?;
    // SAFETY: the caller vouches for them.
    unsafe { stream.copy(to, from, size) }.and_then(|()| stream.wait()).map_err(device_error)
}

/// Brings views to the host or to the queue's device: a map, an unmap or a migration.
pub struct Migration {
    pub views: Vec<(View, Use)>,
    pub to_host: bool,
}

impl Migration {
    fn place(&self, queue: &Queue) -> Place {
        if self.to_host { Place::HOST } else { queue.place() }
    }
}

impl Command for Migration {
    fn is_short(&self, queue: &Queue) -> bool {
        self.views.iter().all(|(view, _)| view.is_at(self.place(queue)))
    }

    fn run(&self, queue: &Queue) -> Result {
        // What the host may write, through a map or in a native kernel, counts as written.
        let lent = self.views.iter().filter(|(_, usage)| self.to_host && *usage != Use::Read);
        lent.for_each(|(view, _)| view.note_written(None));
        self.views.iter().try_for_each(|(view, usage)| view.acquire(self.place(queue), *usage).map(drop))
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        !self.to_host && self.is_short(queue)
    }

    fn issue(&self, site: &Site) -> Result {
        if !self.can_issue(site.queue) {
            site.stream.wait().map_err(device_error)?;
        }
        self.run(site.queue)
    }
}
