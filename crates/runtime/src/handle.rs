//! The names by which an application knows objects, and its reference counts.
//!
//! A handle is the address of a slot. The loader reads a slot's first word before we can check anything, so slots are
//! never freed, and they are reused oldest first so that a stale handle stays invalid for long. The application's
//! count is kept apart from `Arc`'s: together its references are one owner among the runtime's own.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::process::{PerProcess, lock};
use crate::{Context, Result, ensure, error};

/// Something that has a handle.
pub trait Object: Any + Send + Sync {
    /// What it is called in a sentence.
    const NOUN: &'static str;
    /// The code for a handle that is not of this kind.
    const INVALID: i32;

    fn identity(&self) -> &Identity;

    /// The context whose callback hears of errors in calls on this object.
    fn context(&self) -> Option<&Context>;
}

type AnyObject = dyn Any + Send + Sync;

#[repr(C, align(64))]
struct Slot {
    dispatch: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    object: Option<Weak<AnyObject>>,
    /// Present while `references` is above zero.
    owner: Option<Arc<AnyObject>>,
    references: u32,
}

/// Chunk `n` has `FIRST_CHUNK << n` slots.
static CHUNKS: [OnceLock<Box<[Slot]>>; 32] = [const { OnceLock::new() }; 32];
const FIRST_CHUNK: usize = 256;
static SLOTS_USED: AtomicUsize = AtomicUsize::new(0);
static FREE: PerProcess<Mutex<VecDeque<&'static Slot>>> = PerProcess::new(Mutex::default);
/// A slot is reused only after this many others have been freed.
const QUARANTINE: usize = 1024;
static DISPATCH: AtomicUsize = AtomicUsize::new(0);

/// Sets the first word of every handle. It must come before the first handle is made.
pub fn set_dispatch_table(address: usize) {
    DISPATCH.store(address, Ordering::Release);
}

impl Slot {
    fn allocate() -> &'static Self {
        let mut free = lock(FREE.get());
        let reused = if free.len() > QUARANTINE { free.pop_front() } else { None };
        reused.unwrap_or_else(|| {
            let position = SLOTS_USED.fetch_add(1, Ordering::Relaxed) + FIRST_CHUNK;
            let chunk = (position / FIRST_CHUNK).ilog2() as usize;
            let length = FIRST_CHUNK << chunk;
            let vacant = |_| Self { dispatch: DISPATCH.load(Ordering::Acquire), state: Mutex::default() };
            &CHUNKS[chunk].get_or_init(|| (0..length).map(vacant).collect())[position - length]
        })
    }

    fn free(&'static self) {
        lock(FREE.get()).push_back(self);
    }

    /// Never reads through `handle`, which may be any number.
    fn at(handle: usize) -> Option<&'static Self> {
        let mut chunks = CHUNKS.iter().map_while(OnceLock::get);
        let slot = chunks.find_map(|chunk| chunk.get(handle.wrapping_sub(chunk.as_ptr().addr()) / size_of::<Self>()));
        slot.filter(|slot| slot.handle() == handle)
    }

    fn handle(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }
}

/// An object's handle, which it gets when the application first sees it.
#[derive(Default)]
pub struct Identity(AtomicUsize);

impl Identity {
    /// The handle, or 0 if there is none yet.
    pub fn get(&self) -> usize {
        self.0.load(Ordering::Acquire)
    }

    fn slot(&self) -> Option<&'static Slot> {
        // SAFETY: a handle is the address of a slot, and slots are never freed.
        unsafe { std::ptr::with_exposed_provenance::<Slot>(self.get()).as_ref() }
    }

    /// The application's reference count.
    pub fn references(&self) -> u32 {
        self.slot().map_or(0, |slot| lock(&slot.state).references)
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        if let Some(slot) = self.slot() {
            lock(&slot.state).object = None;
            slot.free();
        }
    }
}

/// The slot of `object`, which gets one if it has none, and its locked state.
fn slot_of<T: Object>(object: &Arc<T>) -> (&'static Slot, MutexGuard<'static, State>) {
    let identity = object.identity();
    loop {
        if let Some(slot) = identity.slot() {
            return (slot, lock(&slot.state));
        }
        let slot = Slot::allocate();
        let mut state = lock(&slot.state);
        if identity.0.compare_exchange(0, slot.handle(), Ordering::AcqRel, Ordering::Acquire).is_ok() {
            state.object = Some(Arc::<T>::downgrade(object));
            return (slot, state);
        }
        drop(state);
        slot.free();
    }
}

/// The handle of `object`, with no reference for the application.
pub fn of<T: Object>(object: &Arc<T>) -> usize {
    object.identity().slot().unwrap_or_else(|| slot_of(object).0).handle()
}

/// Gives the application a reference to `object`, and returns its handle.
pub fn retain<T: Object>(object: Arc<T>) -> usize {
    let (slot, mut state) = slot_of(&object);
    state.references += 1;
    state.owner.get_or_insert(object);
    slot.handle()
}

/// Takes back a reference, and says whether `handle` is a `T` to which the application had one.
pub fn release<T: Object>(handle: usize) -> bool {
    let Some(mut state) = Slot::at(handle).map(|slot| lock(&slot.state)) else { return false };
    if !state.owner.as_deref().is_some_and(<AnyObject>::is::<T>) {
        return false;
    }
    state.references -= 1;
    let last = if state.references == 0 { state.owner.take() } else { None };
    // Destroying the object takes this lock, and may call the application.
    drop(state);
    drop(last);
    true
}

/// How many objects of this kind the application has references to.
pub(crate) fn count_retained<T: Object>() -> usize {
    let slots = CHUNKS.iter().map_while(OnceLock::get).flatten();
    slots.filter(|slot| lock(&slot.state).owner.as_deref().is_some_and(<AnyObject>::is::<T>)).count()
}

/// The object behind `handle`. One that the application has released stays valid while others still use it.
pub fn lookup<T: Object>(handle: usize) -> Result<Arc<T>> {
    let (noun, invalid) = (T::NOUN, T::INVALID);
    ensure!(handle != 0, invalid, "the {noun} is null");
    let slot = Slot::at(handle).ok_or_else(|| error!(invalid, "the {noun} {handle:#x} is not a handle of WeftCL's"))?;
    let object = lock(&slot.state).object.as_ref().and_then(Weak::upgrade);
    let object = object.ok_or_else(|| error!(invalid, "the {noun} {handle:#x} has been released"))?;
    object.downcast().map_err(|_| error!(invalid, "the {noun} {handle:#x} is another kind of object"))
}

/// Callbacks that run, the latest first, when their owner is destroyed.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..).rev().for_each(|callback| callback());
    }
}

/// Implements [`Object`] for a struct with an `identity` field.
macro_rules! object {
    ($type:ty, $noun:literal, $invalid:expr, |$this:pat_param| $context:expr) => {
        impl $crate::handle::Object for $type {
            const NOUN: &'static str = $noun;
            const INVALID: i32 = $invalid;

            fn identity(&self) -> &$crate::handle::Identity {
                &self.identity
            }

            fn context(&self) -> Option<&$crate::Context> {
                let $this = self;
                $context
            }
        }
    };
}
pub(crate) use object;
