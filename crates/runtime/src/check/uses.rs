//! Gathers the bytes that the command on this thread really reads and writes.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{is_on, tally};
use crate::device::{Arg, Extent};
use crate::memory::View;
use crate::{Context, Memory};

/// A memory object with no parent, or an allocation of shared virtual memory. Addresses alone would not do, since a
/// new object may get those of one that the application has released without waiting.
pub type Owner = Arc<dyn Any + Send + Sync>;

/// Ranges of addresses that ascend and do not meet.
#[derive(Clone, Default, PartialEq)]
pub struct Runs(Vec<Range<usize>>);

impl FromIterator<Range<usize>> for Runs {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut runs: Vec<_> = ranges.into_iter().filter(|run| !run.is_empty()).collect();
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| (next.start <= run.end).then(|| run.end = run.end.max(next.end)).is_some());
        Self(runs)
    }
}

impl Runs {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The lowest address, which for a map is its pointer.
    pub fn start(&self) -> usize {
        self.0.first().map_or(0, |run| run.start)
    }

    /// The first run of bytes that are in both.
    pub fn overlap(&self, other: &Self) -> Option<Range<usize>> {
        let (few, many) = if self.count() < other.count() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        few.iter().find_map(|run| {
            let near = many.get(many.partition_point(|it| it.end <= run.start))?;
            (near.start < run.end).then(|| run.start.max(near.start)..run.end.min(near.end))
        })
    }
}

/// Some bytes of one owner that a command reads or writes.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub runs: Runs,
    pub writes: bool,
    /// The address from which the application counts these bytes.
    pub origin: usize,
    pub kernel: Option<String>,
    pub variable: Option<String>,
}

pub type Use = (Owner, Access);

#[derive(Default)]
struct Gathered {
    /// What the device has told of the launch that is running.
    touched: Vec<(Range<usize>, bool)>,
    uses: Vec<Use>,
}

thread_local! {
    static GATHERED: RefCell<Option<Gathered>> = const { RefCell::new(None) };
}

fn gather<T: Default>(change: impl FnOnce(&mut Gathered) -> T) -> T {
    GATHERED.try_with(|gathered| gathered.borrow_mut().as_mut().map(change)).ok().flatten().unwrap_or_default()
}

/// Runs a command, which may run others within it, and gives its uses.
pub fn collect<T>(command: impl FnOnce() -> T) -> (T, Vec<Use>) {
    // A static destructor may enqueue after the thread's variables are gone.
    let swap = |gathered| GATHERED.try_with(|current| current.replace(gathered)).ok().flatten();
    let outer = swap(Some(Gathered::default()));
    let result = command();
    (result, swap(outer).unwrap_or_default().uses)
}

pub fn add(used: Use) {
    gather(|gathered| gathered.uses.push(used));
}

/// A device calls this within `DeviceKernel::run`, on the same thread, for what the launch has read or written other
/// than by atomics.
pub fn touched(addresses: Range<usize>, writes: bool) {
    gather(|gathered| gathered.touched.push((addresses, writes)));
}

/// The owner of the bytes at `address`, and where the application's object starts. The host's own memory has none.
pub fn owner(context: &Context, memory: Option<&Arc<Memory>>, address: usize) -> Option<(Owner, usize)> {
    match memory {
        Some(memory) => Some((memory.root().clone(), memory.extent().addresses().start)),
        None => context.shared_memory.find(address).map(|found| (found.clone() as Owner, found.address)),
    }
}

pub fn of_view(context: &Context, view: &View, writes: bool) -> Option<Use> {
    let (owner, origin) = owner(context, view.memory(), view.address())?;
    Some((owner, Access { runs: view.runs().collect(), writes, origin, kernel: None, variable: None }))
}

/// The running command has read or written all of `view`.
#[inline]
pub fn note_view(context: &Context, view: &View, writes: bool) {
    if is_on() {
        of_view(context, view, writes).into_iter().for_each(add);
    }
}

/// Deals what a launch has [`touched`] to its arguments. `memory` has those that are memory objects, by their indices.
#[cold]
pub fn note_launch(context: &Context, kernel: &weft_ir::Kernel, args: &[Arg], memory: &[(Arc<Memory>, usize)]) {
    tally::count_launch();
    let argument_at = |address: usize| {
        let holds = |arg: &Arg| arg.object != Extent::UNKNOWN && arg.object.addresses().contains(&address);
        args.iter().position(holds)
    };
    let mut parts = BTreeMap::<_, (Owner, Vec<_>)>::new();
    for (mut rest, writes) in gather(|gathered| std::mem::take(&mut gathered.touched)) {
        // A run may go on from one sub-buffer into the next.
        while !rest.is_empty() {
            let (index, start) = (argument_at(rest.start), rest.start);
            rest.start = index.map_or(rest.end, |index| rest.end.min(args[index].object.addresses().end));
            let object = memory.iter().find(|bound| Some(bound.1) == index).map(|bound| &bound.0);
            if let Some((owner, origin)) = owner(context, object, start) {
                parts.entry((index, origin, !writes)).or_insert((owner, Vec::new())).1.push(start..rest.start);
            }
        }
    }
    for ((index, origin, only_reads), (owner, runs)) in parts {
        let (variable, kernel) = (index.map(|index| kernel.params[index].name.clone()), Some(kernel.name.clone()));
        add((owner, Access { runs: runs.into_iter().collect(), writes: !only_reads, origin, kernel, variable }));
    }
}
