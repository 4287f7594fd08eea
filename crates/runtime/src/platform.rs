//! The platform, and devices as the application sees them.

use std::sync::{Arc, OnceLock};

use opencl_sys::*;
use weft_preprocess::Extensions;

use crate::device::{AffinityDomain, Device, DeviceInfo};
use crate::handle::{Identity, object};
use crate::memory::Residents;
use crate::{Result, capabilities, ensure, error};

/// A word has a bit for each of them, and one for the host.
const MOST_ACCELERATORS: usize = 63;

type FindCpu = fn() -> Arc<dyn Device>;
/// Finds the GPUs, given the processor.
type FindGpus = fn(&Arc<dyn Device>) -> Vec<Arc<dyn Device>>;

pub struct Platform {
    identity: Identity,
    cpu: (FindCpu, OnceLock<Arc<LogicalDevice>>),
    gpus: (FindGpus, OnceLock<Vec<Arc<LogicalDevice>>>),
}
object!(Platform, "platform", CL_INVALID_PLATFORM, |_| None);

impl Platform {
    /// Loaders open every platform in every process, so each function is called only once its devices are asked for.
    pub fn new(find_cpu: FindCpu, find_gpus: FindGpus) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            cpu: (find_cpu, OnceLock::new()),
            gpus: (find_gpus, OnceLock::new()),
        })
    }

    pub fn cpu(&self) -> &Arc<LogicalDevice> {
        self.cpu.1.get_or_init(|| LogicalDevice::new(self.cpu.0(), None))
    }

    pub fn gpus(&self) -> &[Arc<LogicalDevice>] {
        let find = || self.gpus.0(&self.cpu().backend).into_iter().take(MOST_ACCELERATORS);
        self.gpus.1.get_or_init(|| find().map(|gpu| LogicalDevice::new(gpu, None)).collect())
    }
}

/// A root device or a sub-device.
pub struct LogicalDevice {
    identity: Identity,
    pub backend: Arc<dyn Device>,
    pub extensions: Extensions,
    pub(crate) residents: Residents,
    /// The device that this one is a part of, and how that was divided.
    pub origin: Option<(Arc<LogicalDevice>, Partition)>,
}
object!(LogicalDevice, "device", CL_INVALID_DEVICE, |_| None);

#[derive(Clone, Debug)]
pub enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
    ByDomain(AffinityDomain),
}

/// From the widest to the narrowest, each with its bit in the API.
pub const AFFINITY_DOMAINS: [(AffinityDomain, u64); 5] = [
    (AffinityDomain::Numa, CL_DEVICE_AFFINITY_DOMAIN_NUMA),
    (AffinityDomain::Cache(4), CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE),
    (AffinityDomain::Cache(3), CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE),
    (AffinityDomain::Cache(2), CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE),
    (AffinityDomain::Cache(1), CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE),
];

impl LogicalDevice {
    fn new(backend: Arc<dyn Device>, origin: Option<(Arc<Self>, Partition)>) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            extensions: capabilities::extensions(backend.info()),
            residents: Residents::default(),
            backend,
            origin,
        })
    }

    pub fn is_gpu(&self) -> bool {
        self.info().card.is_some()
    }

    pub fn is_divisible(&self) -> bool {
        !self.is_gpu() && self.info().compute_units > 1
    }

    pub fn info(&self) -> &DeviceInfo {
        self.backend.info()
    }

    /// This device, and then those that it was divided from, up to the root.
    pub fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |device| device.origin.as_ref().map(|(parent, _)| parent))
    }

    pub fn is_within(self: &Arc<Self>, whole: &Arc<Self>) -> bool {
        self.lineage().any(|device| Arc::ptr_eq(device, whole))
    }

    /// The domains along which the device falls into several parts, widest first.
    pub fn affinity_domains(&self) -> impl Iterator<Item = (AffinityDomain, u64)> {
        AFFINITY_DOMAINS.into_iter().filter(|&(domain, _)| self.backend.units_sharing(domain).len() > 1)
    }

    pub fn partition(self: &Arc<Self>, partition: Partition) -> Result<Vec<Arc<Self>>> {
        let units = self.info().compute_units as usize;
        ensure!(self.is_divisible(), CL_INVALID_VALUE, "a GPU, or a device with one compute unit, cannot be divided");
        let all: Vec<u32> = (0..units as u32).collect();
        let parts = match partition {
            Partition::Equally(each) => {
                ensure!(each > 0, CL_INVALID_VALUE, "a sub-device cannot have 0 compute units");
                let code = if each == units { CL_DEVICE_PARTITION_FAILED } else { CL_INVALID_DEVICE_PARTITION_COUNT };
                ensure!(each < units, code, "{units} compute units cannot be divided into parts of {each}");
                all.chunks_exact(each).map(Vec::from).collect()
            }
            Partition::ByCounts(ref counts) => {
                let mut rest = &all[..];
                let parts: Option<Vec<_>> =
                    counts.iter().map(|&count| rest.split_off(..count).map(Vec::from)).collect();
                parts.filter(|parts| !parts.is_empty()).ok_or_else(|| {
                    error!(CL_INVALID_DEVICE_PARTITION_COUNT, "{units} compute units cannot be divided into {counts:?}")
                })?
            }
            Partition::ByDomain(domain) => self.backend.units_sharing(domain),
        };
        let part =
            |units: Vec<u32>| Self::new(self.backend.sub_device(&units), Some((self.clone(), partition.clone())));
        Ok(parts.into_iter().map(part).collect())
    }
}
