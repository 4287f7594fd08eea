//! The card's memory.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::sys::{self, CUmemPoolHandle_st, CUresult};
use weft_runtime::accelerator::{DeviceMemory, Outcome, Stream as _};

use crate::context::Context;
use crate::driver::{Handle, cuda, describe};

/// Real kernels reach a little past either end of a buffer.
const PADDING: u64 = 256;

pub struct Pool {
    handle: OnceLock<Outcome<Handle<CUmemPoolHandle_st>>>,
    capacity: u64,
    used: AtomicU64,
}

impl Pool {
    pub fn new(capacity: u64) -> Self {
        Self { handle: OnceLock::new(), capacity, used: 0.into() }
    }

    /// The driver's own pool, which reuses what was freed without waiting for the card.
    fn handle(&self, context: &Context) -> Outcome<Handle<CUmemPoolHandle_st>> {
        let create = || {
            let properties = sys::CUmemPoolProps {
                allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
                handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
                location: sys::CUmemLocation {
                    type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                    id: context.card,
                },
                win32SecurityAttributes: std::ptr::null_mut(),
                maxSize: 0,
                usage: 0,
                reserved: [0; _],
            };
            let (mut pool, mut kept) = (Handle::NULL, self.capacity / 16);
            cuda!(context, cuMemPoolCreate(&mut pool.0, &properties))?;
            let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            cuda!(context, cuMemPoolSetAttribute(pool.0, attribute, (&raw mut kept).cast())).map(|()| pool)
        };
        self.handle.get_or_init(create).clone()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Own,
    /// The host can use it too, and the driver moves its pages.
    Shared,
    /// For the device's own needs, so it does not count against the capacity.
    Internal,
}

pub struct Block {
    context: &'static Context,
    start: u64,
    padding: u64,
    counted: u64,
    kind: Kind,
}

impl Block {
    /// Nothing if there is no room.
    pub fn new(context: &'static Context, size: u64, kind: Kind) -> Outcome<Option<Self>> {
        let (pool, counted) = (&context.pool, if kind == Kind::Internal { 0 } else { size });
        let count = |used: u64| used.checked_add(counted).filter(|&total| total <= pool.capacity);
        if pool.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, count).is_err() {
            return Ok(None);
        }
        // From here on, dropping it takes back the count.
        let padding = if kind == Kind::Shared { 0 } else { PADDING };
        let mut block = Self { context, start: 0, padding, counted, kind };
        let (handle, stream, bytes) = (
            pool.handle(context)?,
            context.own_stream()?,
            (size.next_multiple_of(PADDING) + padding + PADDING) as usize,
        );
        let start = &raw mut block.start;
        // SAFETY: `start` is writable, and the handles are live.
        let allocate = || unsafe {
            match kind {
                Kind::Shared => {
                    sys::cuMemAllocManaged(start, bytes, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32)
                }
                _ => sys::cuMemAllocFromPoolAsync(start, bytes, handle.0, stream.handle()),
            }
        };
        let mut result = context.attempt(allocate)?;
        if result == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            stream.issued();
            stream.wait()?;
            cuda!(context, cuMemPoolTrimTo(handle.0, 0))?;
            result = context.attempt(allocate)?;
        }
        match result {
            // Other streams may use it only once this one has got so far.
            CUresult::CUDA_SUCCESS => cuda!(context, cuStreamSynchronize(stream.handle())).map(|()| Some(block)),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            failure => Err(format!("{size} bytes could not be allocated on the GPU: {}", describe(failure))),
        }
    }

    pub fn internal(context: &'static Context, size: u64, purpose: &str) -> Outcome<Self> {
        Self::new(context, size, Kind::Internal)?
            .ok_or_else(|| format!("the GPU has no room for the {size} bytes of {purpose}"))
    }
}

impl DeviceMemory for Block {
    fn address(&self) -> usize {
        (self.start + self.padding) as usize
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // If the context has failed, its memory goes with the process.
        let _ = match (self.start, self.kind) {
            (0, _) => Ok(()),
            (start, Kind::Shared) => cuda!(self.context, cuMemFree_v2(start)),
            (start, _) => {
                self.context.own_stream().and_then(|own| cuda!(self.context, cuMemFreeAsync(start, own.handle())))
            }
        };
        self.context.pool.used.fetch_sub(self.counted, Ordering::Relaxed);
    }
}
