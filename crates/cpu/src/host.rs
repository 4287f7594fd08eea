//! What the system says about its processors.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::mem;
use std::path::Path;

use weft_runtime::device::AffinityDomain;

use crate::settings::SETTINGS;
use crate::share::Rank;

/// The number by which the system knows a hardware thread.
pub type CpuId = usize;

/// The hardware threads in the affinity mask of `process`, which is 0 for the caller.
pub fn allowed_cpus(process: libc::pid_t) -> Vec<CpuId> {
    // SAFETY: the set is plain data, and is passed with its size.
    unsafe {
        let mut set = mem::zeroed();
        if libc::sched_getaffinity(process, size_of_val(&set), &mut set) != 0 {
            return (0..libc::sysconf(libc::_SC_NPROCESSORS_ONLN).clamp(1, libc::CPU_SETSIZE.into()) as usize)
                .collect();
        }
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

/// One hardware thread for each that the affinity mask, the cgroup's quota and other ranks let the process keep busy.
pub fn usable_cpus() -> Vec<CpuId> {
    let (allowed, rank) = (allowed_cpus(0), Rank::of_this_process());
    let paid = std::thread::available_parallelism().map_or(1, usize::from).min(allowed.len());
    let share = rank.as_ref().map_or(paid, |rank| rank.threads(allowed.len(), paid));
    let count = SETTINGS.threads.map_or(share, |wanted| wanted.get().min(allowed.len()));
    // Sub-devices pin their threads, so ranks with one mask take different parts of it.
    let first = rank.map_or(0, |rank| rank.index % allowed.len() * count % allowed.len());
    allowed.into_iter().cycle().skip(first).take(count).collect()
}

/// Keeps the calling thread on `cpu`, if the system still allows it there.
pub fn pin_to(cpu: CpuId) {
    // SAFETY: as in `allowed_cpus`, which gives only numbers that fit in a set.
    unsafe {
        let mut set = mem::zeroed();
        libc::CPU_SET(cpu, &mut set);
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

/// The time for which the calling thread has run, which other work on the machine does not add to.
pub fn thread_nanos() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The fields of the first processor in `/proc/cpuinfo`.
pub struct Description(Vec<String>);

impl Description {
    pub fn read() -> Self {
        let lines =
            File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::with_capacity(1024, file).lines());
        Self(lines.map_while(Result::ok).take_while(|line| !line.is_empty() && !line.starts_with("flags")).collect())
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        let mut fields = self.0.iter().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    }
}

/// The size of one instance of the last level of cache. The C library gives the sum of them all on some processors.
pub fn last_cache_bytes() -> u64 {
    const UNKNOWN: u64 = 8 << 20;
    let size = |index| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok();
    let kibibytes = [3, 2].into_iter().find_map(|index| size(index)?.trim().strip_suffix('K')?.parse::<u64>().ok());
    kibibytes.map_or(UNKNOWN, |kibibytes| kibibytes << 10)
}

/// A name for the instance of `domain` that `cpu` belongs to.
pub fn domain_of(cpu: CpuId, domain: AffinityDomain) -> Option<String> {
    let folder = format!("/sys/devices/system/cpu/cpu{cpu}");
    match domain {
        AffinityDomain::Numa => {
            let mut names =
                fs::read_dir(folder).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
            names.find(|name| name.starts_with("node"))
        }
        AffinityDomain::Cache(level) => {
            fs::read_dir(Path::new(&folder).join("cache")).ok()?.flatten().find_map(|cache| {
                let read = |name| fs::read_to_string(cache.path().join(name)).ok();
                let wanted = read("level")?.trim().parse() == Ok(level) && read("type")?.trim() != "Instruction";
                read("shared_cpu_list").filter(|_| wanted)
            })
        }
    }
}
