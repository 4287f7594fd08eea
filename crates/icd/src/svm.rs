//! Shared virtual memory. The host and all devices use it at once, so all of it is fine-grained.

use opencl_sys::*;
use weft_runtime::check::{MapChange, note_shared_memory};
use weft_runtime::command::{Call, Nothing};
use weft_runtime::memory::{Fill, MemoryFlags, Transfer};
use weft_runtime::{Context, Queue, Result, ensure};

use crate::buffer::patterned;
use crate::command_buffer::recordable;
use crate::entry::{Enqueue, EventList, EventOut, call, produce};
use crate::ffi::{Handle, HostPtr, In, Out, UserData};
use crate::memory::{check_map_flags, check_migration_flags};

const MAX_ALIGNMENT: cl_uint = 4096;

pub extern "C" fn clSVMAlloc(context: Handle<Context>, flags: cl_svm_mem_flags, size: usize, align: cl_uint) -> usize {
    produce(context, Out::NULL, |context| {
        let (code, limit) = (CL_INVALID_VALUE, context.max_allocation());
        let (access, grain) = (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY, CL_MEM_SVM_FINE_GRAIN_BUFFER);
        let unknown = flags & !(access | grain | CL_MEM_SVM_ATOMICS);
        ensure!(unknown == 0, code, "flags has the unknown bits {unknown:#x}");
        MemoryFlags::new(flags & access)?;
        ensure!(flags & (grain | CL_MEM_SVM_ATOMICS) != CL_MEM_SVM_ATOMICS, code, "atomics need fine-grained memory");
        ensure!((1..=limit).contains(&size), code, "{size} bytes were asked for, which is not from 1 to {limit}");
        let valid = align.count_ones() <= 1 && align <= MAX_ALIGNMENT;
        ensure!(valid, code, "the alignment {align} is not a power of two up to {MAX_ALIGNMENT}");
        let address = context.shared_memory.insert(context.allocate_shared(size, align as usize)?);
        note_shared_memory(context, address, flags & grain != 0);
        Ok(address)
    })
}

pub extern "C" fn clSVMFree(context: Handle<Context>, address: usize) {
    call(context, |context| {
        let known = address == 0 || context.shared_memory.free(address);
        ensure!(known, CL_INVALID_VALUE, "{address:#x} is not an allocation from clSVMAlloc in this context");
        Ok(())
    });
}

pub extern "C" fn clEnqueueSVMFree(
    handle: Handle<Queue>,
    pointer_count: cl_uint,
    pointers: In<usize>,
    callback: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>,
    data: UserData,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_SVM_FREE, count, list, event).call(handle, |queue| {
        let (pointers, context) = (pointers.list(pointer_count, "svm_pointers")?.to_vec(), queue.context.clone());
        Ok(Call(move || match callback {
            Some(callback) => callback(handle, pointer_count, pointers.clone().as_mut_ptr(), data),
            None => pointers.iter().for_each(|&address| _ = context.shared_memory.free(address)),
        }))
    })
}

fn copy(_: &Queue, to: HostPtr, from: HostPtr, size: usize) -> Result<Transfer> {
    Transfer::new(to.range("dst_ptr", size)?, from.range("src_ptr", size)?)
}

pub extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    to: HostPtr,
    from: HostPtr,
    size: usize,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_SVM_MEMCPY, count, list, event)
        .blocking(blocking)
        .call(queue, |queue| copy(queue, to, from, size))
}

recordable! { clCommandSVMMemcpyKHR, copy(to: HostPtr, from: HostPtr, size: usize) }

recordable! {
    clEnqueueSVMMemFill as CL_COMMAND_SVM_MEMFILL, clCommandSVMMemFillKHR,
    fill(to: HostPtr, pattern: In<u8>, pattern_size: usize, size: usize)
}

fn fill(_: &Queue, to: HostPtr, pattern: In<u8>, pattern_size: usize, size: usize) -> Result<Fill> {
    patterned(to.range("svm_ptr", size)?, to.address("svm_ptr")?, pattern, pattern_size)
}

pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: HostPtr,
    size: usize,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    let enqueue = Enqueue::new(CL_COMMAND_SVM_MAP, count, list, event).blocking(blocking);
    call(queue, |queue| {
        pointer.address("svm_ptr")?;
        ensure!(size > 0, CL_INVALID_VALUE, "the size to map is 0");
        check_map_flags(flags)?;
        let change = || Ok(MapChange { view: pointer.range("svm_ptr", size)?, writes: flags != CL_MAP_READ });
        enqueue.submit_mapping(queue, Nothing, &enqueue.wait_list(queue)?, change)
    })
}

pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: HostPtr,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    let enqueue = Enqueue::new(CL_COMMAND_SVM_UNMAP, count, list, event);
    call(queue, |queue| {
        let change = MapChange { view: pointer.range("svm_ptr", 1)?, writes: false };
        enqueue.submit_mapping(queue, Nothing, &enqueue.wait_list(queue)?, || Ok(change))
    })
}

pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    pointer_count: cl_uint,
    pointers: In<HostPtr>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_SVM_MIGRATE_MEM, count, list, event).call(queue, |queue| {
        for (index, pointer) in pointers.non_empty(pointer_count, "svm_pointers")?.iter().enumerate() {
            let (address, size) = (pointer.address("one of svm_pointers")?, sizes.at(index).unwrap_or(0));
            let room = queue.context.shared_memory.find(address).map_or(0, |allocation| allocation.end() - address);
            ensure!(size <= room, CL_INVALID_VALUE, "{size} bytes at {address:#x} are not within one SVM allocation");
        }
        check_migration_flags(flags).map(|()| Nothing)
    })
}
