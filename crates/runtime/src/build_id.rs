//! Tells this build of WeftCL from every other, for data that only its writer may read.

use std::ffi::{c_int, c_void};
use std::slice;
use std::sync::LazyLock;

const NT_GNU_BUILD_ID: usize = 3;

/// The hash that the linker recorded in the library. It is read from memory, since the file may have been replaced.
pub fn build_id() -> Option<&'static [u8]> {
    static ID: LazyLock<Option<&'static [u8]>> = LazyLock::new(|| {
        let mut id: Option<&'static [u8]> = None;
        // SAFETY: `visit` takes its last argument for this type.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut id).cast()) };
        id
    });
    *ID
}

unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, id: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker describes a loaded object. Only our own object's notes are kept, and it stays loaded.
    unsafe {
        let object = &*object;
        let segments = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
        let start = |segment: &libc::Elf64_Phdr| object.dlpi_addr.wrapping_add(segment.p_vaddr);
        let here = visit as *const () as u64;
        if !segments.iter().any(|segment| here.wrapping_sub(start(segment)) < segment.p_memsz) {
            return 0;
        }
        *id.cast() = segments
            .iter()
            .filter(|segment| segment.p_type == libc::PT_NOTE)
            .find_map(|segment| find_id(slice::from_raw_parts(start(segment) as *const u8, segment.p_memsz as usize)));
    }
    1
}

fn find_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let (header, rest) = notes.split_first_chunk::<12>()?;
        let [name_size, size, kind] = [0, 1, 2].map(|word| u32::from_ne_bytes(header.as_chunks().0[word]) as usize);
        let (name, rest) = rest.split_at_checked(name_size.next_multiple_of(4))?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return rest.get(..size);
        }
        notes = rest.get(size.next_multiple_of(4)..)?;
    }
}
