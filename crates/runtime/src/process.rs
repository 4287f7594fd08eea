//! Living in someone else's process: threads, `fork`, the clock and the memory limit.

use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockWriteGuard};
use std::{fs, io, mem, ptr, thread};

/// How many forks lie between this process and the one that loaded the library.
static FORKS: AtomicU64 = AtomicU64::new(0);

extern "C" fn count_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// A number that is 0 in the process that loaded the library, and greater in a child than in its parent.
pub fn generation() -> u64 {
    FORKS.load(Ordering::Relaxed)
}

static GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

extern "C" fn close_gate() {
    let _ = FORKING.try_with(|guard| guard.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
}

extern "C" fn open_gate() {
    let _ = FORKING.try_with(Cell::take);
}

/// Runs `body`, which a child could not finish if it were forked halfway. Calls do not nest, and run no callback.
pub fn delaying_forks<R>(body: impl FnOnce() -> R) -> R {
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the handlers only take and release the gate, and the library is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(open_gate)) });
    let _no_fork = GATE.read().unwrap_or_else(PoisonError::into_inner);
    body()
}

/// A static that starts afresh in a forked child, where the parent's threads are gone and its locks may be held.
pub struct PerProcess<T> {
    current: AtomicPtr<(u64, T)>,
    create: fn() -> T,
}

impl<T: Send + Sync> PerProcess<T> {
    pub const fn new(create: fn() -> T) -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), create }
    }

    pub fn get(&'static self) -> &'static T {
        loop {
            let current = self.current.load(Ordering::Acquire);
            // SAFETY: the pointer is null or comes from a box that is never freed.
            match unsafe { current.as_ref() } {
                Some((forks, value)) if *forks == generation() => return value,
                _ => self.replace(current),
            }
        }
    }

    #[cold]
    fn replace(&self, stale: *mut (u64, T)) {
        static WATCH_FORKS: Once = Once::new();
        // SAFETY: the handler only counts, and the library is never unloaded.
        WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        let fresh = Box::into_raw(Box::new((generation(), (self.create)())));
        if self.current.compare_exchange(stale, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
            // SAFETY: another thread was first, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

/// Starts a thread on which the application's handlers for asynchronous signals never run.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    /// Callbacks and native kernels expect the stack of an ordinary thread.
    const STACK_BYTES: usize = 8 << 20;
    // SAFETY: both sets are plain data, and the calling thread gets its own mask back.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let thread = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        thread
    }
}

/// Locks `mutex`. A panic is reported where it is caught, and must not disable the object as well.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The clock of profiling and of the host and device timers.
pub fn nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The bytes of memory that the process can use before the system ends it.
pub fn memory_limit() -> u64 {
    static LIMIT: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no preconditions.
        let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        groups.lines().filter_map(cgroup_memory_limit).fold(physical as u64, u64::min)
    });
    *LIMIT
}

/// The lowest limit of the group in a line of `/proc/self/cgroup` and of the groups above it.
fn cgroup_memory_limit(line: &str) -> Option<u64> {
    let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
        ("", group) => ("/sys/fs/cgroup", "memory.max", group),
        ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
        _ => return None,
    };
    let limit = |group| fs::read_to_string(Path::new(root).join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group).ancestors().filter_map(limit).min()
}

/// Puts this thread's streaming stores before its later ones. On AArch64 the usual barriers do that.
pub fn order_streaming_stores() {
    // SAFETY: every x86-64 processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
