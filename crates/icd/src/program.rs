//! Programs.

use std::ffi::c_char;
use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::context::report;
use weft_runtime::program::{Binary, BinaryType, Build, Job, Origin, named_kernels};
use weft_runtime::{Context, LogicalDevice, Program, Result, ensure, error, fail};

use crate::entry::{call, create, reference_counting};
use crate::ffi::{Handle, In, Out, UserData, objects, required};
use crate::info::*;

type Devices = In<Handle<LogicalDevice>>;
type Callback = Option<extern "C" fn(Handle<Program>, UserData)>;

/// The listed devices, which must be in the context, or else all of the context's.
fn context_devices(context: &Context, listed: &[Handle<LogicalDevice>]) -> Result<Vec<Arc<LogicalDevice>>> {
    let devices: Vec<_> = objects(listed)?;
    devices.iter().try_for_each(|device| context.device_index(device).map(drop))?;
    Ok(if devices.is_empty() { context.devices.clone() } else { devices })
}

pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(context, code, |context| {
        let mut source = Vec::new();
        for (index, string) in strings.non_empty(count, "strings")?.iter().enumerate() {
            let piece = match lengths.at(index).unwrap_or(0) {
                0 => string.bytes(),
                length => string.cast().slice(length),
            };
            let piece = piece.ok_or_else(|| error!(CL_INVALID_VALUE, "string {index} is null"))?;
            // Lengths often count the terminator.
            piece.split(|&byte| byte == 0).for_each(|text| source.extend_from_slice(text));
        }
        Ok(Program::new(context.clone(), context.devices.clone(), Origin::Source(source)))
    })
}

pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: In<u8>,
    length: usize,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(context, code, |context| {
        let bytes = il.slice(length).unwrap_or_default();
        ensure!(!bytes.is_empty(), CL_INVALID_VALUE, "il is null or its length is 0");
        Program::from_spirv(context.clone(), bytes)
    })
}

pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: Devices,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(context, code, |context| {
        let devices = context_devices(context, devices.non_empty(count, "device_list")?)?;
        let (lengths, binaries) = (lengths.list(count, "lengths")?, binaries.list(count, "binaries")?);
        let load = |index: usize| {
            let bytes = binaries[index].slice(lengths[index]).unwrap_or_default();
            ensure!(!bytes.is_empty(), CL_INVALID_VALUE, "binary {index} is null or its length is 0");
            Binary::load(bytes, devices[index].extensions)
        };
        let loaded: Vec<_> = (0..devices.len()).map(load).collect();
        for (index, result) in loaded.iter().enumerate() {
            statuses.set_at(index, result.as_ref().map_or_else(|error| error.code(), |_| CL_SUCCESS));
        }
        Ok(Program::new(context.clone(), devices, Origin::Binaries(loaded.into_iter().collect::<Result<_>>()?)))
    })
}

pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: Devices,
    _names: In<c_char>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(context, code, |context| {
        context_devices(context, devices.non_empty(count, "device_list")?)?;
        fail!(CL_INVALID_VALUE, "no device has built-in kernels")
    })
}

reference_counting!(Program, clRetainProgram, clReleaseProgram);

pub extern "C" fn clSetProgramReleaseCallback(program: Handle<Program>, callback: Callback, _: UserData) -> cl_int {
    call(program, |_| {
        required(callback)?;
        fail!(CL_INVALID_OPERATION, "no device has destructors for program-scope variables")
    })
}

pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    call(program, |program| program.set_constant(id, value.slice(size).unwrap_or_default()))
}

/// Waits for `job`, unless there is a callback to tell of its end.
fn conclude(program: &Arc<Program>, job: Job, callback: Callback, data: UserData) -> Result {
    let Some(callback) = callback else { return job.wait() };
    let program = program.clone();
    job.then(move |result| {
        if let Err(error) = result {
            report(Some(&program.context), "a build failed", &error);
        }
        callback(Handle::of(&program), data);
    });
    Ok(())
}

/// Begins `step` for the indices of the listed devices, or of all.
fn build_step(
    program: &Arc<Program>,
    (count, devices): (cl_uint, Devices),
    (callback, data): (Callback, UserData),
    step: impl FnOnce(Vec<usize>) -> Result<Job>,
) -> Result {
    let indices = program.device_indices(&objects::<_, Vec<_>>(devices.list(count, "device_list")?)?)?;
    data.check(callback)?;
    conclude(program, step(indices)?, callback, data)
}

pub extern "C" fn clBuildProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: Devices,
    options: In<c_char>,
    callback: Callback,
    data: UserData,
) -> cl_int {
    let options = options.text().unwrap_or_default();
    call(program, |program| {
        build_step(program, (count, devices), (callback, data), |indices| program.build(indices, &options))
    })
}

pub extern "C" fn clCompileProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: Devices,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    names: In<In<c_char>>,
    callback: Callback,
    data: UserData,
) -> cl_int {
    call(program, |program| {
        let header = |(header, name): (&Handle<Program>, &In<c_char>)| {
            let (header, name) =
                (header.get()?, name.text().ok_or_else(|| error!(CL_INVALID_VALUE, "a header's name is null"))?);
            program.context.ensure_owns(&*header)?;
            let Origin::Source(text) = &header.origin else {
                fail!(CL_INVALID_OPERATION, "the header `{name}` is a program without source");
            };
            Ok((name.into_owned(), text.clone()))
        };
        let headers = if matches!(program.origin, Origin::SpirV(..)) {
            Vec::new()
        } else {
            let names = names.list(header_count, "header_include_names")?;
            headers.list(header_count, "input_headers")?.iter().zip(names).map(header).collect::<Result<_>>()?
        };
        let options = options.text().unwrap_or_default();
        build_step(program, (count, devices), (callback, data), |indices| program.compile(indices, &options, headers))
    })
}

pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: Devices,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    callback: Callback,
    data: UserData,
    code: Out<cl_int>,
) -> Handle<Program> {
    let mut handle = Handle::NULL;
    code.set(call(context, |context| {
        let devices = context_devices(context, devices.list(count, "device_list")?)?;
        let inputs: Vec<_> = objects(inputs.non_empty(input_count, "input_programs")?)?;
        inputs.iter().try_for_each(|input| context.ensure_owns(&**input))?;
        data.check(callback)?;
        let (program, job) = Program::link(context.clone(), devices, &options.text().unwrap_or_default(), &inputs)?;
        handle = Handle::retained(program.clone());
        conclude(&program, job, callback, data)
    }));
    handle
}

fn stored(build: &Build) -> &[u8] {
    build.binary.as_deref().map_or(&[], Binary::bytes)
}

/// The answer is a list of places that the application has filled in, with room for each device's binary.
fn give_binaries(program: &Program, reply: Reply) -> Result {
    reply.announce(program.devices.len() * size_of::<usize>())?;
    for (index, build) in program.builds().iter().enumerate() {
        if let Some(place) = reply.1.as_input::<Out<u8>>().at(index) {
            place.set_all(stored(build));
        }
    }
    Ok(())
}

pub extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<u8>,
    size_out: Out<usize>,
) -> cl_int {
    let reply = Reply(room, value, size_out);
    call(program, |program| {
        reply.give(&match (name, &program.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => references(program),
            (CL_PROGRAM_CONTEXT, _) => object(&program.context),
            (CL_PROGRAM_NUM_DEVICES, _) => uint(program.devices.len() as u32),
            (CL_PROGRAM_DEVICES, _) => handles(&program.devices),
            (CL_PROGRAM_SOURCE, Origin::Source(source)) => text(source),
            (CL_PROGRAM_SOURCE, _) => text(""),
            (CL_PROGRAM_IL, Origin::SpirV(il, _)) => bytes(il),
            (CL_PROGRAM_IL, _) => Value::default(),
            (CL_PROGRAM_BINARY_SIZES, _) => sizes(program.builds().iter().map(|build| stored(build).len())),
            (CL_PROGRAM_BINARIES, _) => return give_binaries(program, reply),
            (CL_PROGRAM_NUM_KERNELS, _) => size(named_kernels(&*program.module()?).count()),
            (CL_PROGRAM_KERNEL_NAMES, _) => {
                text(named_kernels(&*program.module()?).map(|(_, name)| name).collect::<Vec<_>>().join(";"))
            }
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
                program.module().map(|_| flag(false))?
            }
            _ => return Err(unknown(name)),
        })
    })
}

query! {
    clGetProgramBuildInfo,
    program_build_info(Program, device: Handle<LogicalDevice>, name: cl_program_build_info)
}

fn program_build_info(program: &Program, device: Handle<LogicalDevice>, name: cl_program_build_info) -> Result<Value> {
    let build = match name {
        CL_PROGRAM_BUILD_STATUS | CL_PROGRAM_BUILD_OPTIONS => program.current_build(device.get()?)?,
        _ => program.finished_build(device.get()?)?,
    };
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => int(build.status),
        CL_PROGRAM_BUILD_OPTIONS => text(build.options),
        CL_PROGRAM_BUILD_LOG => text(build.log),
        CL_PROGRAM_BINARY_TYPE => uint(match build.binary.map(|binary| binary.ty) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryType::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryType::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryType::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            ulong(build.executable.map_or(0, |built| built.variable_bytes()))
        }
        _ => return Err(unknown(name)),
    })
}
