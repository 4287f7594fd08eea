//! What all memory objects share, and pipes.

use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::check::MapChange;
use weft_runtime::memory::{MemoryFlags, MemoryKind, MemoryRequest, Migration, Use, View};
use weft_runtime::{Context, Memory, Queue, Result, ensure, fail};

use crate::entry::{Enqueue, EventList, EventOut, call, create, destructor_callbacks, owned, reference_counting};
use crate::ffi::{Handle, In, Out};
use crate::info::*;

pub fn request(
    context: &Arc<Context>,
    flags: cl_mem_flags,
    properties: Vec<u64>,
    host: Option<usize>,
) -> Result<MemoryRequest> {
    Ok(MemoryRequest { context: context.clone(), flags: MemoryFlags::new(flags)?, properties, host })
}

reference_counting!(Memory, clRetainMemObject, clReleaseMemObject);
destructor_callbacks!(Memory, clSetMemObjectDestructorCallback);

fn has_device_address(memory: &Memory) -> bool {
    let asked =
        memory.properties.chunks_exact(2).any(|pair| pair[0] == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && pair[1] != 0);
    asked || memory.parent().is_some_and(|parent| has_device_address(parent))
}

query! { clGetMemObjectInfo, mem_object_info(Memory, name: cl_mem_info) }

fn mem_object_info(memory: &Arc<Memory>, name: cl_mem_info) -> Result<Value> {
    Ok(match name {
        CL_MEM_TYPE => uint(match &memory.kind {
            MemoryKind::Buffer => CL_MEM_OBJECT_BUFFER,
            MemoryKind::Image(image) => image.shape.ty.code,
            MemoryKind::Pipe { .. } => CL_MEM_OBJECT_PIPE,
        }),
        CL_MEM_FLAGS => ulong(memory.flags.bits()),
        CL_MEM_SIZE => size(memory.size),
        CL_MEM_HOST_PTR => size(memory.host_pointer()),
        CL_MEM_MAP_COUNT => uint(memory.map_count() as u32),
        CL_MEM_REFERENCE_COUNT => references(memory),
        CL_MEM_CONTEXT => object(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => object(memory.parent()),
        CL_MEM_OFFSET => size(memory.offset()),
        CL_MEM_USES_SVM_POINTER => flag(memory.uses_shared_memory()),
        CL_MEM_PROPERTIES => properties(&memory.properties),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            let asked = has_device_address(memory);
            ensure!(asked, CL_INVALID_OPERATION, "the buffer was created without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
            ulongs(memory.context.devices.iter().map(|_| memory.extent().start))
        }
        _ => return Err(unknown(name)),
    })
}

pub fn check_map_flags(flags: cl_map_flags) -> Result {
    let valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(
        valid,
        CL_INVALID_VALUE,
        "map_flags {flags:#x} is not CL_MAP_WRITE_INVALIDATE_REGION or CL_MAP_READ and _WRITE"
    );
    Ok(())
}

pub fn check_map_access(memory: &Memory, flags: cl_map_flags) -> Result {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        memory.ensure_host_may_read()?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.ensure_host_may_write()?;
    }
    Ok(())
}

/// The host works in the object's own memory, so a map only has to bring its content there.
pub fn map(enqueue: Enqueue, queue: &Arc<Queue>, memory: &Memory, view: View, flags: cl_map_flags) -> Result<usize> {
    let usage = match flags {
        CL_MAP_READ => Use::Read,
        CL_MAP_WRITE_INVALIDATE_REGION => Use::Replace,
        _ => Use::Modify,
    };
    let migration = Migration { views: vec![(view.clone(), usage)], to_host: true };
    let change = || Ok(MapChange { view: view.clone(), writes: usage != Use::Read });
    enqueue.submit_mapping(queue, migration, &enqueue.wait_list(queue)?, change)?;
    memory.add_mapping(&view, usage != Use::Read);
    Ok(view.address())
}

pub extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    mapped: usize,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    let enqueue = Enqueue::new(CL_COMMAND_UNMAP_MEM_OBJECT, count, list, event);
    call(queue, |queue| {
        let (memory, wait_list) = (owned(queue, memory)?, enqueue.wait_list(queue)?);
        ensure!(!matches!(memory.kind, MemoryKind::Pipe { .. }), CL_INVALID_MEM_OBJECT, "a pipe is never mapped");
        // A device may have fetched the object since it was mapped, and what the host has written since counts.
        let views: Vec<_> = memory.remove_mapping(mapped)?.map(|view| (view, Use::Replace)).into_iter().collect();
        let change = || Ok(MapChange { view: memory.mapped_byte(mapped), writes: false });
        enqueue.submit_mapping(queue, Migration { to_host: !views.is_empty(), views }, &wait_list, change)
    })
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "flags has the unknown bits {unknown:#x}");
    Ok(())
}

pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    object_count: cl_uint,
    objects: In<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    list: EventList,
    event: EventOut,
) -> cl_int {
    Enqueue::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, count, list, event).call(queue, |queue| {
        let usage = if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0 { Use::Replace } else { Use::Read };
        let whole = |&memory: &Handle<Memory>| Ok((owned(queue, memory)?.whole(), usage));
        let views = objects.non_empty(object_count, "mem_objects")?.iter().map(whole).collect::<Result<_>>()?;
        check_migration_flags(flags).map(|()| Migration { views, to_host: flags & CL_MIGRATE_MEM_OBJECT_HOST != 0 })
    })
}

pub extern "C" fn clCreatePipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    capacity: cl_uint,
    properties: In<u64>,
    code: Out<cl_int>,
) -> Handle<Memory> {
    create(context, code, |context| {
        ensure!(context.devices.iter().any(|device| !device.is_gpu()), CL_INVALID_OPERATION, "a GPU has no pipes");
        let only = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
        ensure!(
            flags & !only == 0,
            CL_INVALID_VALUE,
            "a pipe's flags can only be CL_MEM_READ_WRITE and _HOST_NO_ACCESS"
        );
        let properties = properties.properties(CL_INVALID_VALUE, |_, _| Ok(false))?;
        request(context, if flags == 0 { only } else { flags }, properties, None)?.pipe(packet_size, capacity)
    })
}

query! { clGetPipeInfo, pipe_info(Memory, name: cl_pipe_info) }

fn pipe_info(pipe: &Memory, name: cl_pipe_info) -> Result<Value> {
    let MemoryKind::Pipe { packet_size, capacity } = pipe.kind else {
        fail!(CL_INVALID_MEM_OBJECT, "a pipe is needed, but {} was given", pipe.noun());
    };
    Ok(match name {
        CL_PIPE_PACKET_SIZE => uint(packet_size),
        CL_PIPE_MAX_PACKETS => uint(capacity),
        CL_PIPE_PROPERTIES => properties(&pipe.properties),
        _ => return Err(unknown(name)),
    })
}
