//! Answers the requests of a running kernel.
//!
//! A launch is [`Watched`]. Each thread has a [`group::Group`] for the work-group that it is running, so that only the
//! shadows of global memory are shared.

mod accesses;
mod group;
mod lanes;
mod meetings;
mod races;
mod shadow;
mod tags;
mod target;

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use weft_ir::image::Descriptor;
use weft_ir::launch::NdRange;
use weft_ir::{Access, Space};
use weft_runtime::check::{self, Allocation};
use weft_runtime::device::{Arg, Extent, Failure, Launch};
use weft_runtime::process::lock;

use crate::Checker;
use crate::report::Named;
use crate::sites::{ENTER, Home, Object, Subject, Usage, words};
use group::Group;
use lanes::{Lanes, each};
use shadow::Shadow;
use tags::Layout;
use target::Target;

pub struct Watched<'a> {
    checker: &'a Checker,
    /// Tells it from earlier launches at the same address.
    serial: u64,
    range: NdRange,
    args: &'a [Arg],
    layout: Layout,
    /// What the kernel does to each allocation that an argument or a variable lies in, by its start.
    usages: FxHashMap<u64, Usage>,
    shadows: Mutex<FxHashMap<u64, Arc<Shadow>>>,
    /// One for each of the kernel's objects. Each thread starts with a copy.
    targets: Vec<Target>,
    /// Pointers into the application's own memory are no fault.
    allows_wild: bool,
    /// Every read goes by a request, since the runtime wants to know just which bytes were read.
    is_exact: bool,
    groups: Mutex<Vec<NonNull<Group<'a>>>>,
    failure: OnceLock<Failure>,
}

/// Where an argument or a stored variable lies, and the allocation around it.
fn locate(object: &Object, args: &[Arg]) -> Option<(Extent, Option<Arc<Allocation>>)> {
    let (extent, address) = match object.home {
        Home::Argument(index) if object.space != Space::Local => (args[index].object, args[index].word),
        Home::Stored(start, size) => (Extent { start, end: start + size }, start),
        _ => return None,
    };
    let allocation = check::allocation_at(address);
    let known = allocation.as_ref().filter(|_| extent == Extent::UNKNOWN).map(|allocation| allocation.extent);
    Some((known.unwrap_or(extent), allocation))
}

impl<'a> Watched<'a> {
    /// # Safety
    /// The images among the arguments are alive.
    pub unsafe fn new(checker: &'a Checker, launch: &Launch<'a>) -> Result<Self, Failure> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let (tables, args) = (&checker.tables, launch.args);
        let located: Vec<_> = tables.objects.iter().map(|object| locate(object, args)).collect();
        let mut usages = FxHashMap::default();
        for (object, place) in tables.objects.iter().zip(&located) {
            if let Some((_, Some(allocation))) = place {
                let usage = usages.entry(allocation.extent.start).or_insert(tables.found);
                *usage = object.usage.and(*usage);
            }
        }
        let takes_system_memory = located.iter().flatten().any(|(extent, _)| *extent == Extent::UNKNOWN);
        let mut watched = Self {
            checker,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            range: launch.range,
            args,
            layout: Layout::new(tables, &launch.range).ok_or("the launch has too many work-items to be checked")?,
            usages,
            shadows: Mutex::default(),
            targets: Vec::new(),
            allows_wild: takes_system_memory || check::are_system_pointers_allowed(),
            is_exact: check::wants_exact_runs(),
            groups: Mutex::default(),
            failure: OnceLock::new(),
        };
        for (object, place) in tables.objects.iter().zip(located) {
            let mut named = Named::new(object);
            let target = match (object.home, place) {
                (_, Some((extent, Some(allocation)))) => watched.target(named, extent, &allocation),
                (_, Some((extent, None))) => Target::new(named, extent.start, extent.size()),
                (Home::Argument(index), _) => Target::new(named, 0, args[index].word),
                (Home::Image(index, kind, _), _) => {
                    // SAFETY: an image's word is null or the address of its descriptor, which the caller keeps alive.
                    let image = unsafe { (args[index].word as *const Descriptor).as_ref() };
                    named.image_sizes = image.map(|image| crate::instrument::image_sizes(kind, image).into());
                    Target::new(named, 0, size_of::<Descriptor>() as u64)
                }
                (Home::Variable(size) | Home::Stored(_, size), _) => Target::new(named, 0, size),
            };
            watched.targets.push(target);
        }
        watched.failure.take().map_or(Ok(watched), Err)
    }

    /// The part `extent` of an allocation.
    fn target(&self, named: Named, extent: Extent, allocation: &Allocation) -> Target {
        let Extent { start, end } = allocation.extent;
        let usage = self.usages.get(&start).copied().unwrap_or(self.checker.tables.found);
        let shadow = || {
            let mut shadows = lock(&self.shadows);
            let shadow = shadows.get(&start).cloned().or_else(|| self.allocated(Shadow::new(start..end, usage)))?;
            Some(shadows.entry(start).or_insert(shadow).clone())
        };
        let plain = Target::new(named, extent.start, extent.size());
        let is_inside = start <= extent.start && extent.end <= end;
        Target {
            is_read_only: plain.is_read_only || check::is_read_only(extent),
            shadow: (is_inside && (usage.writes || usage.reads && self.is_exact)).then(shadow).flatten(),
            written: allocation.written().filter(|_| is_inside),
            ..plain
        }
    }

    /// Without its shadows the launch goes on, and then fails.
    fn allocated<T>(&self, result: std::io::Result<T>) -> Option<Arc<T>> {
        let fail = |error| _ = self.failure.set(format!("the checker's shadow memory could not be allocated: {error}"));
        result.map_err(fail).ok().map(Arc::new)
    }

    /// The arguments that point to global or constant memory, each with its object.
    fn pointers(&self) -> impl Iterator<Item = (usize, &Object, &Target)> {
        self.checker.tables.objects.iter().zip(&self.targets).filter_map(|(object, target)| match object.home {
            Home::Argument(index) if object.space != Space::Local => Some((index, object, target)),
            _ => None,
        })
    }

    /// What the kernel's last parameter points to. They hold the address of `self`.
    pub fn words(&self) -> Vec<u64> {
        let mut all = vec![0; words::count(self.checker.tables.params)];
        all[words::LAUNCH] = std::ptr::from_ref(self) as u64;
        for (index, object, target) in self.pointers() {
            let is_plain = target.shadow.is_none() && target.written.is_none();
            let is_aligned = target.start.is_multiple_of(object.usage.align.into());
            all[words::limit(index)] = if is_plain && is_aligned { target.size } else { 0 };
            all[words::offset(index)] =
                if target.size == Target::ANY_SIZE { 0 } else { self.args[index].word - target.start };
        }
        all
    }

    /// The group of the calling thread.
    fn group(&'a self) -> NonNull<Group<'a>> {
        thread_local!(static CURRENT: Cell<(u64, Option<NonNull<()>>)> = const { Cell::new((0, None)) });
        if let (serial, Some(group)) = CURRENT.get()
            && serial == self.serial
        {
            return group.cast();
        }
        let group = NonNull::from(Box::leak(Box::new(Group::new(self))));
        lock(&self.groups).push(group);
        CURRENT.set((self.serial, Some(group.cast())));
        group
    }

    /// Reports what the launch has found, and tells the runtime what it has touched. No thread may be running it.
    pub fn finish(&self) -> Result<(), Failure> {
        let (mut occurrences, mut hulls) = (Vec::new(), FxHashMap::<_, (Range<u64>, _)>::default());
        for group in std::mem::take(&mut *lock(&self.groups)) {
            // SAFETY: `Self::group` leaked it, and its thread will not look for it again.
            let mut group = unsafe { Box::from_raw(group.as_ptr()) };
            group.end_round();
            occurrences.extend(group.take_occurrences());
            for target in group.targets.iter().filter(|target| target.is_global()) {
                for (hull, writes) in target.touched.iter().zip([false, true]).filter(|(hull, _)| !hull.is_empty()) {
                    let hull = target.start + hull.start..target.start + hull.end;
                    let (all, _) = hulls.entry((target.start, writes)).or_insert((hull.clone(), target.shadow.clone()));
                    *all = all.start.min(hull.start)..all.end.max(hull.end);
                }
            }
        }
        let tell = |run: Range<u64>, writes| check::touched(run.start as usize..run.end as usize, writes);
        for ((_, writes), (hull, shadow)) in hulls {
            match shadow.filter(|_| self.is_exact) {
                Some(shadow) => shadow.tags().runs(hull, writes).for_each(|run| tell(run, writes)),
                None => tell(hull, writes),
            }
        }
        self.tell_of_unwatched();
        self.checker.reporter.report(&self.checker.tables, occurrences);
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Images, and buffers that are read with no request, count as touched all over.
    fn tell_of_unwatched(&self) {
        for (_, object, target) in self.pointers() {
            if object.usage.reads && target.shadow.is_none() && target.size != Target::ANY_SIZE {
                check::touched(target.start as usize..(target.start + target.size) as usize, false);
            }
        }
        for object in &self.checker.tables.objects {
            if let Home::Image(index, _, access) = object.home {
                let pixels = self.args[index].object.addresses();
                check::touched(pixels.clone(), access != Access::ReadOnly);
                check::note_written((access != Access::ReadOnly).then_some((pixels, None)).into_iter());
            }
        }
    }
}

/// A work-item's word has its place in the group above the address of the group.
const PLACE_SHIFT: u32 = 48;

/// Answers a [`weft_ir::Service::Check`] for the lanes of `mask`. Each of its words has a row of `count` at `words`, and
/// the answers replace the first.
///
/// # Safety
/// The words are those of a kernel that [`Checker::run`] is running.
pub unsafe extern "C" fn answer(words: *mut u64, count: usize, mask: u64) -> u64 {
    // SAFETY: the first request has the launch's address, and gives the rest that of a group which only this thread uses.
    let answer = |first: usize| unsafe {
        let mut lanes = Lanes { words: std::slice::from_raw_parts_mut(words, 6 * count), count };
        let [item, subject, id, ..] = lanes.request(first);
        if Subject(subject).site() == ENTER {
            let mut group = (*(item as *const Watched)).group();
            for lane in each(mask) {
                let [_, _, _, place, ..] = lanes.request(lane);
                group.as_mut().enter(id, place as usize);
                lanes.words[lane] = group.as_ptr() as u64 | place << PLACE_SHIFT;
            }
            return;
        }
        let group = &mut *((item & ((1 << PLACE_SHIFT) - 1)) as *mut Group);
        for lane in each(group.answer_quiet(&mut lanes, mask, Subject(subject))) {
            let (at, stored) = lanes.access(lane);
            lanes.words[lane] = group.answer(at, stored);
        }
    };
    let _ = catch_unwind(AssertUnwindSafe(|| each(mask).next().map(answer)));
    0
}
