//! A kernel launch: its checked index space, and its arguments as they were when it was enqueued.

use std::hash::Hash;
use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;
use weft_ir::image::Descriptor;
use weft_ir::launch::NdRange;
use weft_ir::{Access, ParamKind, Space};

use crate::accelerator::DeviceMemory;
use crate::device::{Arg, DeviceKernel, Extent, Launch};
use crate::kernel::ArgValue;
use crate::lane::device_error;
use crate::memory::{MemoryKind, Place, Use};
use crate::profile::{self, Described};
use crate::program::Executable;
use crate::{Command, Kernel, Memory, Queue, Result, Site, check, ensure, error, fail};

/// An index space as the application gave it. Dimensions past `dims` have size 1 and offset 0.
#[derive(Clone, Copy)]
pub struct RangeRequest {
    pub dims: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl RangeRequest {
    fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    /// Whether the request makes the last groups smaller.
    pub fn has_partial_groups(&self) -> bool {
        self.local.is_some_and(|local| (0..3).any(|dim| !self.global[dim].is_multiple_of(local[dim])))
    }

    /// Checks the request, and settles the group size.
    fn resolve(&self, kernel: &weft_ir::Kernel, code: &dyn DeviceKernel, side_limits: [u64; 3]) -> Result<NdRange> {
        let Self { dims, offset, global, local } = *self;
        let (name, invalid) = (&kernel.name, CL_INVALID_WORK_GROUP_SIZE);
        let show = |sizes: [u64; 3]| sizes[..dims as usize].to_vec();
        let fits = (0..3).all(|dim| offset[dim].checked_add(global[dim]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "the offset {:?} plus the global size overflows", show(offset));
        let items = global.into_iter().try_fold(1u64, u64::checked_mul);
        ensure!(items.is_some(), CL_INVALID_GLOBAL_WORK_SIZE, "the global size {:?} overflows", show(global));
        let required = kernel.attributes.required_group_size.map(|size| size.map(u64::from));
        let (sub_groups, width) = (kernel.attributes.required_sub_groups, u64::from(code.info().sub_group_size));
        let Some(local) = local.or(required).or(sub_groups.map(|count| [u64::from(count) * width, 1, 1])) else {
            let local = if self.is_empty() { [1; 3] } else { code.choose_local_size(dims, global) };
            return Ok(NdRange { dims, offset, global, local });
        };
        if let Some(required) = required {
            let matches = local == required && required[dims as usize..].iter().all(|&side| side == 1);
            ensure!(matches, invalid, "`{name}` requires the local size {required:?}, not {:?}", show(local));
        }
        let (size, limit) = (local.into_iter().fold(1, u64::saturating_mul), code.info().max_group_size);
        ensure!(size > 0, invalid, "the local size {:?} has no work-items", show(local));
        if let Some(count) = sub_groups {
            let matches = size.div_ceil(width) == count.into();
            ensure!(matches, invalid, "`{name}` requires {count} sub-groups of {width} work-items, not {size} items");
        }
        let fits = (0..3).all(|dim| local[dim] <= side_limits[dim]);
        ensure!(
            fits,
            CL_INVALID_WORK_ITEM_SIZE,
            "the local size {:?} is more than the {side_limits:?} allowed",
            show(local)
        );
        ensure!(
            size <= limit,
            invalid,
            "the local size {:?} is more than the {limit} that `{name}` allows",
            show(local)
        );
        let range = NdRange { dims, offset, global, local };
        ensure!(
            kernel.attributes.non_uniform_groups || range.is_uniform(),
            invalid,
            "the local size {:?} does not divide the global size {:?}, as it must unless `{name}` is built with \
             -cl-std=CL2.0 or later and without -cl-uniform-work-group-size",
            show(local),
            show(global),
        );
        Ok(range)
    }
}

pub struct KernelLaunch {
    executable: Arc<Executable>,
    index: usize,
    pub range: NdRange,
    args: SmallVec<[Arg; 12]>,
    /// What `args` points into, and the memory objects' places among them.
    memory: SmallVec<[(Arc<Memory>, usize); 8]>,
    bytes: SmallVec<[Arc<[u8]>; 2]>,
}

impl KernelLaunch {
    /// Checks all but the arguments, so it must not be run.
    pub(crate) fn unbound(queue: &Queue, kernel: &Kernel, request: &RangeRequest) -> Result<Self> {
        queue.context.ensure_owns(kernel)?;
        let (executable, index) = kernel.executable(queue.device_index)?;
        let limit = queue.backend().info().max_group_sides;
        let range = request.resolve(&executable.module.kernels[index], executable.kernel(index)?, limit)?;
        let (args, memory, bytes) = Default::default();
        Ok(Self { executable: executable.clone(), index, range, args, memory, bytes })
    }

    pub fn new(queue: &Queue, kernel: &Kernel, request: &RangeRequest, values: &[ArgValue]) -> Result<Self> {
        let mut launch = Self::unbound(queue, kernel, request)?;
        for (index, value) in values.iter().enumerate() {
            launch.bind(value).map_err(|cause| error!(cause.code(), "{}, {cause}", kernel.subject(index)))?;
        }
        let info = launch.executable.kernel(launch.index)?.info();
        let (needed, limit) = (
            info.local_memory.saturating_add(kernel.local_argument_bytes(values)),
            queue.backend().info().local_memory,
        );
        let name = &kernel.signature().name;
        ensure!(
            needed <= limit,
            CL_OUT_OF_RESOURCES,
            "`{name}` needs {needed} bytes of local memory, but there are {limit}"
        );
        if let Some(card) = &queue.backend().info().card {
            let (needed, limit) = (info.private_memory, card.private_memory);
            let code = CL_OUT_OF_RESOURCES;
            ensure!(needed <= limit, code, "`{name}` needs {needed} bytes of private memory, but the GPU has {limit}");
            let roots = || launch.memory.iter().map(|(memory, _)| memory.root());
            let is_first =
                |&(at, root): &(usize, &Arc<Memory>)| !roots().take(at).any(|other| Arc::ptr_eq(other, root));
            let (needed, limit) =
                (roots().enumerate().filter(is_first).map(|(_, root)| root.size as u64).sum::<u64>(), card.memory);
            let code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
            ensure!(
                needed <= limit,
                code,
                "the memory objects of `{name}` have {needed} bytes, but the GPU has {limit}"
            );
            if !launch.is_empty() {
                launch.executable.kernel(launch.index)?.expect(&launch.launch(0));
            }
        }
        Ok(launch)
    }

    fn bind(&mut self, value: &ArgValue) -> Result {
        self.args.push(match value {
            ArgValue::Unset => fail!(CL_INVALID_KERNEL_ARGS, "which has not been set"),
            ArgValue::Plain(arg) => *arg,
            ArgValue::Bytes(bytes, start) => {
                self.bytes.push(bytes.clone());
                Arg { word: bytes[*start..].as_ptr() as u64, object: Extent::default() }
            }
            ArgValue::Memory(memory) => {
                let Some(memory) = memory.upgrade() else {
                    fail!(CL_INVALID_KERNEL_ARGS, "whose memory object has been released since it was set");
                };
                let object = memory.extent();
                let word = if let MemoryKind::Image(image) = &memory.kind {
                    image.levels.as_ptr() as u64
                } else {
                    object.start
                };
                self.memory.push((memory, self.args.len()));
                Arg { word, object }
            }
        });
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.range.global.contains(&0)
    }

    fn launch(&self, default_queue: u64) -> Launch<'_> {
        Launch { range: self.range, args: &self.args, default_queue, stream: None }
    }

    fn is_at(&self, place: Place) -> bool {
        self.memory.iter().all(|(memory, _)| memory.is_at(place, memory.extent().addresses()))
    }

    /// Brings a memory object to `place`, as [`Memory::acquire`] does.
    fn acquire(
        &self,
        (memory, index): &(Arc<Memory>, usize),
        place: Place,
    ) -> Result<(usize, Option<Arc<dyn DeviceMemory>>)> {
        // A kernel may cast `const` away.
        let kind = self.executable.module.kernels[self.index].params[*index].kind;
        let only_reads = matches!(kind, ParamKind::Pointer(Space::Constant) | ParamKind::Image(_, Access::ReadOnly));
        memory.acquire(place, memory.extent().addresses(), if only_reads { Use::Read } else { Use::Modify })
    }

    fn acquire_all(&self, queue: &Queue) -> Result {
        let is_needed = !queue.context.accelerators.is_empty();
        self.memory.iter().filter(|_| is_needed).try_for_each(|bound| self.acquire(bound, queue.place()).map(drop))
    }

    fn start(&self, launch: &Launch) -> Result {
        // SAFETY: `self` keeps alive the memory objects and values; the application vouches for its own pointers.
        let result = unsafe { self.executable.kernel(self.index)?.run(launch) };
        result.map_err(|failure| device_error(format!("`{}`: {failure}", self.name())))
    }

    pub(crate) fn name(&self) -> &str {
        &self.executable.module.kernels[self.index].name
    }

    /// It decides [`Self::record`].
    pub(crate) fn likeness(&self) -> impl Hash {
        let memory =
            self.memory.iter().fold(0u64, |all, (memory, _)| all.rotate_left(7) ^ u64::from(memory.profile_id()));
        (self.name(), self.range.dims, self.range.global, self.range.local, memory)
    }

    /// What a profile keeps of it, once it has run.
    pub(crate) fn record(&self) -> profile::Launch<'_> {
        let NdRange { dims, global, local, .. } = self.range;
        let lanes = self.executable.kernel(self.index).ok().and_then(|kernel| {
            let width = kernel.info().preferred_group_multiple;
            let is_ragged = |items: &u64| !items.is_multiple_of(width);
            Some(local.iter().product()).filter(|items| is_ragged(items) && !self.is_empty())?;
            Some([kernel.items_together(&self.launch(0)).filter(is_ragged)? as u32, width as u32])
        });
        let sizes = profile::Sizes { dims: dims as u8, global, local: local.map(|size| size as u32) };
        let memory = self.memory.iter().map(|(memory, _)| memory.profile_id()).collect();
        profile::Launch { kernel: self.name().into(), sizes, memory, lanes, counts: None }
    }
}

impl Command for KernelLaunch {
    fn is_short(&self, queue: &Queue) -> bool {
        let is_quick = || self.executable.kernel(self.index).is_ok_and(|kernel| kernel.is_short(&self.launch(0)));
        self.is_empty() || (queue.context.accelerators.is_empty() || self.is_at(queue.place())) && is_quick()
    }

    fn prepare(&self, queue: &Queue) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        self.executable.kernel(self.index)?.prepare(&self.launch(0));
        self.acquire_all(queue)
    }

    fn run(&self, queue: &Queue) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        self.acquire_all(queue)?;
        self.start(&self.launch(queue.context.default_queue_handle(queue.device_index) as u64))?;
        if check::is_on() {
            check::note_launch(&queue.context, &self.executable.module.kernels[self.index], &self.args, &self.memory);
        }
        Ok(())
    }

    fn can_issue(&self, queue: &Queue) -> bool {
        self.is_short(queue)
    }

    fn describe(&self) -> Described<'_> {
        Described::Launch(self)
    }

    fn issue(&self, site: &Site) -> Result {
        if self.is_empty() {
            return Ok(());
        }
        let (mut args, mut images) = (self.args.clone(), Vec::new());
        for bound @ (memory, index) in &self.memory {
            let (address, pin) = self.acquire(bound, site.queue.place())?;
            site.pins.borrow_mut().extend(pin);
            args[*index].word = address as u64;
            if let MemoryKind::Image(image) = &memory.kind {
                images.push((*index, Descriptor { pixels: address as u64, levels: 1, ..image.levels[0] }));
            }
        }
        images.iter().for_each(|(index, descriptor)| args[*index].word = std::ptr::from_ref(descriptor) as u64);
        self.start(&Launch { args: &args, stream: Some(site.stream), ..self.launch(0) })
    }
}
