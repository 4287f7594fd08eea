//! The cards and their programs.

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{self, CUdevice, CUresult};
use weft_ir::Module;
use weft_ir::storage::Storage;
use weft_runtime::accelerator::{self, Accelerator, Card, DeviceMemory, Outcome, Stream as _};
use weft_runtime::device::{AffinityDomain, CodeOptions, Device, DeviceInfo, DeviceKernel, DeviceProgram};
use weft_runtime::error::log;
use weft_simt::{Input, Interface, MOST_THREADS, WARP};

use crate::compile::{self, Subject};
use crate::context::Context;
use crate::driver::{self, cuda};
use crate::kernel::Kernel;
use crate::memory::{Block, Kind};
use crate::stream::Stream;

/// Volta, the first whose threads have the memory model and the progress that OpenCL C needs.
const OLDEST_CAPABILITY: u32 = 70;
const NVIDIA: u32 = 0x10de;
/// What the driver needs for itself, for code, and for the private memory of kernels.
const RESERVED_BYTES: u64 = 1 << 30;

/// Every card that we can use. `host` is the processor. Nothing is opened until it has work.
pub fn devices(host: &Arc<dyn Device>) -> Vec<Arc<dyn Device>> {
    cards(host).into_iter().map(|gpu| Arc::new(Shared(gpu)) as Arc<dyn Device>).collect()
}

pub fn cards(host: &Arc<dyn Device>) -> Vec<Arc<Gpu>> {
    if let Err(reason) = driver::start() {
        reason.inspect(|reason| log(format_args!("there is no GPU device: {reason}")));
        return Vec::new();
    }
    let mut count = 0;
    // SAFETY: `count` is writable.
    let _ = unsafe { sys::cuDeviceGetCount(&mut count) };
    let gpu = |card| Some(Arc::new(Gpu { card, info: describe(card)?, host: host.clone(), context: OnceLock::new() }));
    (0..count).filter_map(gpu).collect()
}

pub fn attribute(card: CUdevice, name: sys::CUdevice_attribute) -> u32 {
    let mut value = 0;
    // SAFETY: `value` is writable.
    let _ = unsafe { sys::cuDeviceGetAttribute(&mut value, name, card) };
    value as u32
}

fn describe(card: CUdevice) -> Option<DeviceInfo> {
    let number = |name| attribute(card, name);
    let (mut name, mut uuid, mut total) = ([0u8; 256], sys::CUuuid { bytes: [0; 16] }, 0);
    // SAFETY: each place is writable, and the name's size is given.
    let results = unsafe {
        [
            sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, card),
            sys::cuDeviceGetUuid_v2(&mut uuid, card),
            sys::cuDeviceTotalMem_v2(&mut total, card),
        ]
    };
    let name = CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned();
    let capability =
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR].map(number);
    let is_usable = results == [CUresult::CUDA_SUCCESS; 3]
        && in_tenths(capability) >= OLDEST_CAPABILITY
        && number(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
    if !is_usable {
        log(format_args!("{name} is left out: it needs compute capability 7.0, and the driver's memory pools"));
        return None;
    }
    let usable = total as u64 - RESERVED_BYTES.min(total as u64 / 4);
    let cap = std::env::var("WEFTCL_GPU_MEMORY").ok().and_then(|mebibytes| mebibytes.parse::<u64>().ok());
    let skipped = weft_llvm::skipped_local_bytes(in_tenths(capability));
    let card = Card {
        memory: cap.map_or(usable, |mebibytes| usable.min(mebibytes.max(1).saturating_mul(1 << 20))) & !0xf_ffff,
        private_memory: 511 << 10,
        uuid: uuid.bytes.map(|byte| byte as u8),
        pci: [CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID]
            .map(number),
        capability,
        registers_per_block: number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
        copy_engines: number(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
        times_out: number(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
        integrated: number(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
        corrects_errors: number(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
        shares_memory: number(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0,
    };
    Some(DeviceInfo {
        card: Some(card),
        name,
        vendor_id: NVIDIA,
        compute_units: number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        clock_mhz: number(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
        fused_multiply_add: true,
        cache_bytes: number(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE).into(),
        cache_line_bytes: 128,
        max_group_size: MOST_THREADS[0].into(),
        max_group_sides: MOST_THREADS.map(u64::from),
        local_memory: number(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN).saturating_sub(skipped).into(),
        sub_group_sizes: vec![WARP],
    })
}

pub struct Gpu {
    pub card: CUdevice,
    pub info: DeviceInfo,
    host: Arc<dyn Device>,
    context: OnceLock<Outcome<&'static Context>>,
}

impl Gpu {
    fn card(&self) -> &Card {
        self.info.card.as_ref().expect("a GPU is a card")
    }

    pub fn capability(&self) -> u32 {
        in_tenths(self.card().capability)
    }

    pub fn context(&self) -> Outcome<&'static Context> {
        self.context.get_or_init(|| Context::new(self.card, self.host.clone(), self.card().memory)).clone()
    }
}

struct Shared(Arc<Gpu>);

impl Device for Shared {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Both options only permit slower or less exact code, and every form is to give the same bits.
    fn load(&self, module: Arc<Module>, _: CodeOptions) -> Outcome<Arc<dyn DeviceProgram>> {
        let storage = compile::storage(&module);
        Ok(Arc::new(Loaded(Arc::new(Program { gpu: self.0.clone(), module, storage, variables: OnceLock::new() }))))
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.0.host.parallel(count, task);
    }

    fn sub_device(&self, _: &[u32]) -> Arc<dyn Device> {
        unreachable!("a card is never divided")
    }

    fn units_sharing(&self, _: AffinityDomain) -> Vec<Vec<u32>> {
        Vec::new()
    }

    fn accelerator(&self) -> Option<&dyn Accelerator> {
        Some(&*self.0)
    }
}

impl Accelerator for Gpu {
    fn allocate(&self, size: usize, shared: bool) -> Outcome<Option<Arc<dyn DeviceMemory>>> {
        let block = Block::new(self.context()?, size as u64, if shared { Kind::Shared } else { Kind::Own })?;
        Ok(block.map(|block| Arc::new(block) as _))
    }

    fn new_stream(&self) -> Outcome<Box<dyn accelerator::Stream>> {
        Ok(Box::new(Stream::new(self.context()?)?))
    }

    fn own_stream(&self) -> Outcome<&dyn accelerator::Stream> {
        Ok(self.context()?.own_stream()?)
    }

    fn wait_for_all(&self) -> Outcome {
        cuda!(self.context()?, cuCtxSynchronize())
    }
}

/// What the kernels of a program share.
pub struct Program {
    pub gpu: Arc<Gpu>,
    module: Arc<Module>,
    storage: Storage,
    variables: OnceLock<Outcome<(Block, u64)>>,
}

impl Program {
    /// The address of the program's variables, which get their first values when code first needs them.
    pub fn variables(&self, interface: &Interface) -> Outcome<u64> {
        if !interface.inputs.iter().any(|input| matches!(input, Input::Variables(_))) {
            return Ok(0);
        }
        let upload = || {
            let (context, Storage { offsets, size, align }) = (self.gpu.context()?, &self.storage);
            let block = Block::internal(context, size.saturating_add(*align), "the program's variables")?;
            let (start, mut bytes) = ((block.address() as u64).next_multiple_of(*align), vec![0; *size as usize + 1]);
            self.storage.initialise(&self.module, &mut bytes, |id| offsets[id].map_or(0, |offset| start + offset));
            let stream = context.own_stream()?;
            // SAFETY: both have that many bytes.
            unsafe { stream.copy_run(start as usize, bytes.as_ptr() as usize, bytes.len(), true) }?;
            stream.wait().map(|()| (block, start))
        };
        self.variables.get_or_init(upload).as_ref().map(|&(_, start)| start).map_err(Clone::clone)
    }
}

struct Loaded(Arc<Program>);

impl DeviceProgram for Loaded {
    fn kernel(&self, index: usize) -> Outcome<Arc<dyn DeviceKernel>> {
        let (program, capability) = (&self.0, self.0.gpu.capability());
        let subject = weft_jit::in_known_state(|| Subject::new(&program.module, &program.storage, index, capability))?;
        Ok(Kernel::new(program.clone(), subject))
    }
}

/// A compute capability as PTX numbers it.
fn in_tenths([major, minor]: [u32; 2]) -> u32 {
    10 * major + minor
}
