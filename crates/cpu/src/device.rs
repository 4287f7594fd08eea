//! The device and its programs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use weft_ir::Module;
use weft_llvm::Isa;
use weft_runtime::device::{AffinityDomain, CodeOptions, Device, DeviceInfo, DeviceKernel, DeviceProgram, Failure};

use crate::execute::Threads;
use crate::host::{self, CpuId, Description};
use crate::kernel::Kernel;
use crate::settings::SETTINGS;
use crate::variables::Variables;

pub const MAX_GROUP_SIZE: u64 = 8192;
pub const LOCAL_MEMORY: u64 = 1 << 20;
const PCI_VENDORS: [(&str, u32); 3] = [("GenuineIntel", 0x8086), ("AuthenticAMD", 0x1022), ("HygonGenuine", 0x1d94)];

struct Cpu {
    info: DeviceInfo,
    /// The hardware thread of each compute unit.
    cpus: Vec<CpuId>,
    threads: Arc<Threads>,
}

/// The processor. Nothing is started until it has work.
pub fn device() -> Arc<dyn Device> {
    let (cpus, description) = (host::usable_cpus(), Description::read());
    let vendor = PCI_VENDORS.iter().find(|(name, _)| description.field("vendor_id") == Some(name));
    let info = DeviceInfo {
        card: None,
        name: description.field("model name").unwrap_or(std::env::consts::ARCH).into(),
        vendor_id: vendor.map_or(0, |&(_, id)| id),
        compute_units: cpus.len() as u32,
        clock_mhz: description.field("cpu MHz").and_then(|text| text.parse::<f64>().ok()).map_or(0, |mhz| mhz as u32),
        fused_multiply_add: SETTINGS.isa.is_some_and(Isa::has_fused_mul_add),
        cache_bytes: host::last_cache_bytes(),
        cache_line_bytes: 64,
        max_group_size: MAX_GROUP_SIZE,
        max_group_sides: [MAX_GROUP_SIZE; 3],
        local_memory: LOCAL_MEMORY,
        sub_group_sizes: vec![4, 8, 16, 32],
    };
    Arc::new(Cpu { info, threads: Arc::new(Threads::Anywhere(cpus.len())), cpus })
}

impl Device for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Both options only permit slower or less exact code, and every tier is to give the same bits.
    fn load(&self, module: Arc<Module>, _: CodeOptions) -> Result<Arc<dyn DeviceProgram>, Failure> {
        let isa = SETTINGS.isa.ok_or("this processor lacks SSE4.2, which WeftCL needs")?;
        let variables = Variables::new(&module, |_| None)?;
        Ok(Arc::new(Loaded(Arc::new(Program {
            module,
            variables,
            isa,
            cache_bytes: self.info.cache_bytes,
            threads: self.threads.clone(),
        }))))
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let indices =
            || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count);
        self.threads.run(count as u64, &|_| indices().for_each(task));
    }

    fn sub_device(&self, units: &[u32]) -> Arc<dyn Device> {
        let cpus: Vec<_> = units.iter().map(|&unit| self.cpus[unit as usize]).collect();
        let info = DeviceInfo { compute_units: cpus.len() as u32, ..self.info.clone() };
        Arc::new(Self { info, threads: Arc::new(Threads::On(cpus.clone())), cpus })
    }

    fn units_sharing(&self, domain: AffinityDomain) -> Vec<Vec<u32>> {
        let mut groups: Vec<(String, Vec<u32>)> = Vec::new();
        for (unit, &cpu) in (0..).zip(&self.cpus) {
            let Some(name) = host::domain_of(cpu, domain) else { return Vec::new() };
            match groups.iter_mut().find(|(known, _)| *known == name) {
                Some((_, units)) => units.push(unit),
                None => groups.push((name, vec![unit])),
            }
        }
        groups.into_iter().map(|(_, units)| units).collect()
    }
}

/// What the kernels of a program share.
pub struct Program {
    pub module: Arc<Module>,
    pub variables: Variables,

    pub isa: Isa,
    pub cache_bytes: u64,
    pub threads: Arc<Threads>,
}

struct Loaded(Arc<Program>);

impl DeviceProgram for Loaded {
    fn kernel(&self, index: usize) -> Result<Arc<dyn DeviceKernel>, Failure> {
        Ok(Kernel::new(self.0.clone(), index))
    }
}
