//! Memory objects: buffers, images and pipes.

mod allocation;
mod flags;
pub mod format;
mod image;
mod residence;
mod shared;
mod transfer;

use std::ops::Range;
use std::sync::{Arc, Mutex};

pub use allocation::{Allocation, Allocator};
pub use flags::MemoryFlags;
pub use image::{Image, ImageShape, ImageType, Pitches};
use opencl_sys::*;
use residence::Residence;
pub(crate) use residence::Residents;
pub use residence::{Migration, Place, Use};
pub use shared::SharedMemory;
pub use transfer::{Fill, Transfer, View, copy_bytes};

use crate::capabilities::{ALIGNMENT, PIPE_PACKET_BYTES};
use crate::device::Extent;
use crate::handle::{Destructors, Identity, object};
use crate::process::lock;
use crate::{Context, Result, check, ensure, error};

/// A pipe starts with its packet size and capacity, as `u32`s, and then zeros that the built-in library counts in.
const PIPE_HEADER_BYTES: usize = 256;

pub struct Memory {
    pub destructors: Destructors,
    identity: Identity,
    pub kind: MemoryKind,
    pub flags: MemoryFlags,
    /// As the application gave them.
    pub properties: Vec<u64>,
    pub size: usize,
    /// Where the content is when the host has it.
    address: usize,
    /// It ends before the memory is freed.
    _registration: Option<Box<check::Registration>>,
    backing: Backing,
    /// Present if it owns memory that accelerators keep copies of.
    residence: Option<Box<Residence>>,
    /// The pointers that maps have returned and no unmap has taken back, each with the bytes that it may change.
    mappings: Mutex<Vec<(usize, Range<usize>)>>,
    pub context: Arc<Context>,
}
object!(Memory, "memory object", CL_INVALID_MEM_OBJECT, |memory| Some(&memory.context));

pub enum MemoryKind {
    Buffer,
    Image(Image),
    Pipe { packet_size: u32, capacity: u32 },
}

impl MemoryKind {
    /// What it is called in a sentence.
    fn noun(&self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Image(_) => "an image",
            Self::Pipe { .. } => "a pipe",
        }
    }
}

enum Backing {
    Own(Allocation),
    /// The application's, which may have come from `clSVMAlloc`.
    Host(Option<Arc<Allocation>>),
    Parent(Arc<Memory>),
}

/// What every call that creates a memory object gives.
pub struct MemoryRequest {
    pub context: Arc<Context>,
    pub flags: MemoryFlags,
    pub properties: Vec<u64>,
    /// The application's memory, to use or to copy.
    pub host: Option<usize>,
}

impl MemoryRequest {
    fn back(&self, size: usize, too_large: i32) -> Result<(usize, Backing)> {
        let limit = self.context.max_allocation();
        ensure!(size <= limit, too_large, "{size} bytes were asked for, but the limit for one object is {limit}");
        if let Some(host) = self.host.filter(|_| self.flags.any(CL_MEM_USE_HOST_PTR)) {
            return Ok((host, Backing::Host(self.context.shared_memory.find(host))));
        }
        let allocation = self.context.allocator.allocate(size, ALIGNMENT, self.context.accelerators.is_empty())?;
        Ok((allocation.address, Backing::Own(allocation)))
    }

    fn finish(self, kind: MemoryKind, size: usize, (address, backing): (usize, Backing)) -> Arc<Memory> {
        let Self { context, flags, properties, .. } = self;
        let (destructors, identity, mappings) = Default::default();
        let residence = match backing {
            // Only the processor has pipes.
            _ if context.accelerators.is_empty() || matches!(kind, MemoryKind::Pipe { .. }) => None,
            Backing::Own(_) => Some(Residence::new(&context, 0)),
            Backing::Host(None) => Some(Residence::new(&context, size)),
            Backing::Host(Some(_)) | Backing::Parent(_) => None,
        };
        let origin = match (&backing, &kind) {
            (Backing::Parent(_), _) => check::Origin::Parent,
            (Backing::Own(_), MemoryKind::Buffer) => check::Origin::Empty,
            _ => check::Origin::Filled,
        };
        let extent = Extent { start: address as u64, end: (address + size) as u64 };
        Arc::new(Memory {
            _registration: check::register(extent, kind.noun(), origin, flags.kernel_may_write()),
            destructors,
            identity,
            kind,
            flags,
            properties,
            size,
            address,
            backing,
            residence,
            mappings,
            context,
        })
    }

    /// # Safety
    /// The host pointer has `size` bytes, for as long as the flags say.
    pub unsafe fn buffer(self, size: usize) -> Result<Arc<Memory>> {
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a buffer's size cannot be 0");
        self.flags.check_host_pointer(self.host.is_some())?;
        if let Some(room) = self.host.and_then(|host| Some(self.context.shared_memory.find(host)?.end() - host)) {
            ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "size is {size}, but host_ptr has {room} bytes of SVM");
        }
        let (backing, host) = (self.back(size, CL_INVALID_BUFFER_SIZE)?, self.host);
        let buffer = self.finish(MemoryKind::Buffer, size, backing);
        if let Some(host) = host {
            // SAFETY: the caller vouches for it.
            buffer.initialise(buffer.range(0, size)?, unsafe { View::host(host, [size, 1, 1], Pitches::default()) })?;
        }
        Ok(buffer)
    }

    pub fn sub_buffer(mut self, parent: Arc<Memory>, origin: usize, size: usize) -> Result<Arc<Memory>> {
        ensure!(parent.parent().is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
        let address = parent.range(origin, size)?.address();
        self.flags = self.flags.within(parent.flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer's size cannot be 0");
        ensure!(
            origin.is_multiple_of(ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "a sub-buffer's origin must be a multiple of {ALIGNMENT}, and {origin} is not"
        );
        Ok(self.finish(MemoryKind::Buffer, size, (address, Backing::Parent(parent))))
    }

    pub fn pipe(mut self, packet_size: u32, capacity: u32) -> Result<Arc<Memory>> {
        let code = CL_INVALID_PIPE_SIZE;
        let fits = (1..=PIPE_PACKET_BYTES).contains(&packet_size);
        ensure!(fits, code, "pipe_packet_size is {packet_size}, not from 1 to {PIPE_PACKET_BYTES}");
        ensure!(capacity > 0, code, "pipe_max_packets is 0");
        let size = PIPE_HEADER_BYTES + packet_size as usize * capacity as usize;
        self.host = None;
        let backing = self.back(size, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let mut header = [0; PIPE_HEADER_BYTES / 4];
        header[..2].copy_from_slice(&[packet_size, capacity]);
        // SAFETY: the memory is new, aligned, and larger than the header.
        unsafe { std::ptr::write(backing.0 as *mut _, header) };
        Ok(self.finish(MemoryKind::Pipe { packet_size, capacity }, size, backing))
    }
}

impl Memory {
    /// Copies the application's data in, if the flags ask for that.
    fn initialise(&self, whole: View, host: View) -> Result {
        let copies = self.flags.any(CL_MEM_COPY_HOST_PTR);
        if copies { Transfer::unchecked(whole, host).run_in(&self.context) } else { Ok(()) }
    }

    pub fn extent(&self) -> Extent {
        Extent { start: self.address as u64, end: (self.address + self.size) as u64 }
    }

    /// The object whose memory this one shares.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        match &self.backing {
            Backing::Parent(parent) => Some(parent),
            _ => None,
        }
    }

    /// Where a sub-buffer starts in its parent.
    pub fn offset(&self) -> usize {
        self.parent().map_or(0, |parent| self.address - parent.address)
    }

    /// The application's memory that the object uses, or 0.
    pub fn host_pointer(&self) -> usize {
        let is_view = self.parent().is_some() && matches!(self.kind, MemoryKind::Image(_));
        if self.flags.any(CL_MEM_USE_HOST_PTR) && !is_view { self.address } else { 0 }
    }

    pub fn uses_shared_memory(&self) -> bool {
        match &self.backing {
            _ if !matches!(self.kind, MemoryKind::Buffer) => false,
            Backing::Own(_) => false,
            Backing::Host(shared) => shared.is_some(),
            Backing::Parent(parent) => parent.uses_shared_memory(),
        }
    }

    pub fn noun(&self) -> &'static str {
        self.kind.noun()
    }

    pub fn ensure_buffer(&self) -> Result {
        let is_buffer = matches!(self.kind, MemoryKind::Buffer);
        ensure!(is_buffer, CL_INVALID_MEM_OBJECT, "a buffer is needed, but {} was given", self.noun());
        Ok(())
    }

    pub fn image(&self) -> Result<&Image> {
        match &self.kind {
            MemoryKind::Image(image) => Ok(image),
            _ => Err(error!(CL_INVALID_MEM_OBJECT, "an image is needed, but {} was given", self.noun())),
        }
    }

    pub fn ensure_host_may_read(&self) -> Result {
        ensure!(
            self.flags.host_may_read(),
            CL_INVALID_OPERATION,
            "the memory object's flags forbid the host to read it"
        );
        Ok(())
    }

    pub fn ensure_host_may_write(&self) -> Result {
        let allowed = self.flags.host_may_write();
        ensure!(allowed, CL_INVALID_OPERATION, "the memory object's flags forbid the host to write it");
        self.ensure_mutable()
    }

    pub fn ensure_mutable(&self) -> Result {
        ensure!(!self.flags.any(CL_MEM_IMMUTABLE_EXT), CL_INVALID_OPERATION, "the memory object is immutable");
        Ok(())
    }

    /// A run of a buffer's bytes.
    pub fn range(self: &Arc<Self>, offset: usize, size: usize) -> Result<View> {
        self.ensure_buffer()?;
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
            "{size} bytes at offset {offset} reach past the end of a buffer of {} bytes",
            self.size
        );
        Ok(View::of(self, self.address + offset, [size, 1, 1], Pitches::default()))
    }

    /// A box of a buffer's bytes.
    pub fn rectangle(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3], pitches: Pitches) -> Result<View> {
        let span = pitches.span(origin, region)?;
        let address = self.range(span.start, span.len())?.address();
        Ok(View::of(self, address, region, pitches))
    }

    /// All its bytes, whatever it is.
    pub fn whole(self: &Arc<Self>) -> View {
        View::of(self, self.address, [self.size, 1, 1], Pitches::default())
    }

    pub fn add_mapping(&self, view: &View, writes: bool) {
        lock(&self.mappings).push((view.address(), if writes { view.span() } else { 0..0 }));
    }

    /// Returns what the host may have written.
    pub fn remove_mapping(self: &Arc<Self>, address: usize) -> Result<Option<View>> {
        let mut mappings = lock(&self.mappings);
        let at = mappings.iter().rposition(|mapping| mapping.0 == address);
        let at = at.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not a mapping of the memory object"))?;
        let written = Some(mappings.remove(at).1).filter(|written| !written.is_empty());
        Ok(written.map(|written| View::of(self, written.start, [written.len(), 1, 1], Pitches::default())))
    }

    /// The first byte of a mapping.
    pub fn mapped_byte(self: &Arc<Self>, address: usize) -> View {
        View::of(self, address, [1; 3], Pitches::default())
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mappings).len()
    }
}
