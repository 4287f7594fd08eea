//! The flags of memory objects.

use opencl_sys::*;

use crate::{Result, ensure};

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// At most one flag of each set may be given.
const EXCLUSIVE: [(u64, &str); 6] = [
    (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY, "CL_MEM_READ_WRITE, _WRITE_ONLY and _READ_ONLY"),
    (HOST_ACCESS, "CL_MEM_HOST_WRITE_ONLY, _HOST_READ_ONLY and _HOST_NO_ACCESS"),
    (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, "CL_MEM_USE_HOST_PTR and _ALLOC_HOST_PTR"),
    (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, "CL_MEM_USE_HOST_PTR and _COPY_HOST_PTR"),
    (CL_MEM_IMMUTABLE_EXT | CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY, "CL_MEM_IMMUTABLE_EXT, _READ_WRITE and _WRITE_ONLY"),
    (CL_MEM_IMMUTABLE_EXT | CL_MEM_HOST_WRITE_ONLY, "CL_MEM_IMMUTABLE_EXT and _HOST_WRITE_ONLY"),
];

/// A valid combination of `cl_mem_flags`.
#[derive(Clone, Copy, Debug)]
pub struct MemoryFlags(u64);

impl MemoryFlags {
    pub fn new(bits: u64) -> Result<Self> {
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER);
        ensure!(unknown == 0, CL_INVALID_VALUE, "flags has the unknown bits {unknown:#x}");
        for (set, names) in EXCLUSIVE {
            ensure!((bits & set).count_ones() <= 1, CL_INVALID_VALUE, "flags may have only one of {names}");
        }
        Ok(Self(bits))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn any(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    pub fn kernel_may_read(self) -> bool {
        !self.any(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_may_write(self) -> bool {
        !self.any(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)
    }

    pub fn host_may_read(self) -> bool {
        !self.any(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    pub fn host_may_write(self) -> bool {
        !self.any(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    /// Checks that a host pointer is given exactly if the flags ask for one.
    pub fn check_host_pointer(self, given: bool) -> Result {
        let (wanted, names) =
            (self.any(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), "CL_MEM_USE_HOST_PTR or _COPY_HOST_PTR");
        ensure!(wanted || !self.any(CL_MEM_IMMUTABLE_EXT), CL_INVALID_VALUE, "CL_MEM_IMMUTABLE_EXT needs {names}");
        ensure!(given || !wanted, CL_INVALID_HOST_PTR, "host_ptr is null, but flags has {names}");
        ensure!(wanted || !given, CL_INVALID_HOST_PTR, "host_ptr is given, but flags lacks {names}");
        Ok(())
    }

    /// The flags of an object that shares the memory of one with the flags `parent`. It may not allow more.
    pub fn within(self, parent: Self) -> Result<Self> {
        let code = CL_INVALID_VALUE;
        ensure!(!self.any(HOST_POINTER), code, "an object made from another cannot have host-pointer flags of its own");
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER, CL_MEM_IMMUTABLE_EXT];
        let inherited = inherited.into_iter().filter(|&set| !self.any(set)).fold(0, |all, set| all | set);
        let flags = Self(self.0 | parent.0 & inherited);
        let writes = self.any(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY);
        for (allowed, parent_allows, what) in [
            (flags.kernel_may_read(), parent.kernel_may_read(), "kernels read"),
            (writes, parent.kernel_may_write(), "kernels write"),
            (flags.host_may_read(), parent.host_may_read(), "the host read"),
            (flags.host_may_write(), parent.host_may_write(), "the host write"),
            (self.any(CL_MEM_HOST_WRITE_ONLY), !parent.any(CL_MEM_IMMUTABLE_EXT), "the host write"),
        ] {
            ensure!(parent_allows || !allowed, code, "flags lets {what}, which the parent's flags forbid");
        }
        Ok(flags)
    }
}
