"""The parts of SPIR-V that need the runtime: images, pipes, by-value arguments, constants and on-device queues."""

import subprocess

import numpy as np
import pyopencl as cl
import pytest

from raw_api import refused, status

HEADER = """
    OpCapability Addresses
    OpCapability Kernel
    %std = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %ids BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %byte = OpTypeInt 8 0
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %int2 = OpTypeVector %int 2
    %int3 = OpTypeVector %int 3
    %int4 = OpTypeVector %int 4
    %long3 = OpTypeVector %long 3
    %float4 = OpTypeVector %float 4
    %to_ids = OpTypePointer Input %long3
    %to_out = OpTypePointer CrossWorkgroup %int
    %to_int = OpTypePointer Function %int
    %to_any = OpTypePointer Generic %byte
    %ids = OpVariable %to_ids Input
""" + "".join(f"%{n} = OpConstant %int {n}\n%{n}L = OpConstant %long {n}\n" for n in range(17))

ID = "%all = OpLoad %long3 %ids | %wide = OpCompositeExtract %long %all 0 | %id = OpUConvert %int %wide"


def program(context, declarations, params, body):
    """A kernel `k` with `%out` and then `params`, a dict of types by name. `|` also separates instructions."""
    params = {"%out": "%to_out"} | params
    text = f"""{HEADER} {declarations}
        %signature = OpTypeFunction %void {" ".join(params.values())} | %k = OpFunction %void None %signature
        {" ".join(f"{name} = OpFunctionParameter {kind}" for name, kind in params.items())}
        %entry = OpLabel | {body} | OpReturn | OpFunctionEnd""".replace(" | ", "\n")
    command = ["spirv-as", "--target-env", "spv1.4", "-o", "-", "-"]
    module = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout
    return cl.Program(cl._cl._create_program_with_il(context, module))


def run(queue, source, *args, items=1, words=4):
    out = np.zeros(words, np.int32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    source.build().k(queue, (items,), None, buffer, *args)
    cl.enqueue_copy(queue, out, buffer)
    return out


def store(kind, value):
    """Declarations and instructions that put a value of any type in `%out`."""
    pointer = f"%to_result = OpTypePointer CrossWorkgroup {kind}"
    return pointer, f"%place = OpBitcast %to_result %out | OpStore %place {value}"


def image_of(context, pixels, kind):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    shape = pixels.shape[-2::-1]
    return cl.create_image(context, flags, cl.ImageFormat(cl.channel_order.RGBA, kind), shape, hostbuf=pixels)


def test_a_constant_takes_the_hosts_value(context, queue):
    source = program(context, "OpDecorate %n SpecId 5 | %n = OpSpecConstant %int 1", {}, "OpStore %out %n")
    source._get_prg().set_specialization_constant(5, np.int32(42))
    assert run(queue, source)[0] == 42


def test_vectors_and_structs_arrive_by_value(context, queue):
    declarations = """OpDecorate %record FuncParamAttr ByVal | %fields = OpTypeStruct %byte %int
        %to_fields = OpTypePointer Function %fields"""
    body = """%second = OpAccessChain %to_int %record %1 | %a = OpLoad %int %second
        %b = OpCompositeExtract %int %vector 2 | %sum = OpIAdd %int %a %b | OpStore %out %sum"""
    source = program(context, declarations, {"%record": "%to_fields", "%vector": "%int3"}, body)
    assert run(queue, source, np.array([1, 40], np.int32), np.array([0, 1, 2, 3], np.int32))[0] == 42


def test_a_volume_is_sampled_between_pixels(context, queue):
    pointer, stored = store("%float4", "%colour")
    declarations = f"""{pointer} | %volume = OpTypeImage %void 3D 0 0 0 0 Unknown ReadOnly
        %sampler = OpTypeSampler | %sampled = OpTypeSampledImage %volume
        %linear = OpConstantSampler %sampler ClampToEdge 0 Linear | %level = OpConstant %float 0
        %one = OpConstant %float 1 | %middle = OpConstantComposite %float4 %one %one %one %level"""
    body = f"""%both = OpSampledImage %sampled %image %linear
        %colour = OpImageSampleExplicitLod %float4 %both %middle Lod %level | {stored}"""
    pixels = np.arange(32, dtype=np.float32).reshape(2, 2, 2, 4)
    image = image_of(context, pixels, cl.channel_type.FLOAT)
    got = run(queue, program(context, declarations, {"%image": "%volume"}, body), image)
    assert got.view(np.float32).tolist() == pixels.mean((0, 1, 2)).tolist()


@pytest.mark.parametrize(("kind", "dtype", "doubled"), [
    (cl.channel_type.SIGNED_INT8, np.int8, [-6, 127, -128, 2]),
    (cl.channel_type.UNSIGNED_INT8, np.uint8, [255, 200, 255, 2]),
])
def test_integer_pixels_have_the_sign_of_their_image(context, queue, kind, dtype, doubled):
    pointer, stored = store("%int4", "%colour")
    declarations = f"{pointer} | %plane = OpTypeImage %void 2D 0 0 0 0 Unknown ReadWrite | %at = OpConstantNull %int2"
    body = f"%colour = OpImageRead %int4 %image %at | %twice = OpIAdd %int4 %colour %colour | {stored}"
    source = program(context, declarations, {"%image": "%plane"}, f"{body} | OpImageWrite %image %at %twice")
    pixels = np.array([[[-3, 100, -100, 1]]], np.int8).view(dtype)
    image = image_of(context, pixels, kind)
    assert run(queue, source, image).tolist() == pixels.ravel().tolist()
    cl.enqueue_copy(queue, pixels, image, origin=(0, 0), region=(1, 1))
    assert pixels.ravel().tolist() == doubled


def test_an_image_tells_its_size_and_format(context, queue):
    pointer, stored = store("%int4", "%facts")
    body = f"""%size = OpImageQuerySizeLod %int2 %image %0 | %order = OpImageQueryOrder %int %image
        %format = OpImageQueryFormat %int %image
        %facts = OpCompositeConstruct %int4 %size %order %format | {stored}"""
    declarations = f"{pointer} | %plane = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly"
    image = image_of(context, np.zeros((3, 5, 4), np.float32), cl.channel_type.FLOAT)
    rgba, floats = 5, 14
    source = program(context, declarations, {"%image": "%plane"}, body)
    assert run(queue, source, image).tolist() == [5, 3, rgba, floats]


def test_packets_pass_through_a_pipe(context, queue):
    pipe = cl.Pipe(context, cl.mem_flags.READ_WRITE, 4, 16, ())
    start = f"%own = OpVariable %to_int Function | {ID} | %packet = OpPtrCastToGeneric %to_any %own"
    send = f"""{start} | OpStore %own %id | %room = OpGroupReserveWritePipePackets %reservation %2 %pipe %1 %4 %4
        %status = OpReservedWritePipe %int %pipe %room %0 %packet %4 %4 | OpGroupCommitWritePipe %2 %pipe %room %4 %4
        %again = OpWritePipe %int %pipe %packet %4 %4"""
    declarations = "OpExecutionMode %k LocalSize 1 1 1 | %end = OpTypePipe WriteOnly | %reservation = OpTypeReserveId"
    run(queue, program(context, declarations, {"%pipe": "%end"}, send), pipe, items=3)
    receive = f"""{start} | %status = OpReadPipe %int %pipe %packet %4 %4 | %got = OpLoad %int %own
        %count = OpPtrAccessChain %to_out %out %got | %old = OpAtomicIIncrement %int %count %1 %0"""
    source = program(context, "%end = OpTypePipe ReadOnly", {"%pipe": "%end"}, receive)
    assert run(queue, source, pipe, items=6).tolist() == [2, 2, 2, 0]


def test_a_group_copies_to_and_from_local_memory(context, queue):
    declarations = """%event = OpTypeEvent | %none = OpConstantNull %event | %to_event = OpTypePointer Function %event
        %to_local = OpTypePointer Workgroup %int"""
    body = """%events = OpVariable %to_event Function | OpStore %out %7
        %in = OpGroupAsyncCopy %event %2 %tile %out %2L %1L %none | OpGroupWaitEvents %2 %1 %events
        %later = OpPtrAccessChain %to_out %out %1
        %back = OpGroupAsyncCopy %event %2 %later %tile %2L %2L %none | OpGroupWaitEvents %2 %1 %events"""
    source = program(context, declarations, {"%tile": "%to_local"}, body)
    assert run(queue, source, cl.LocalMemory(8)).tolist() == [7, 7, 0, 0]


def test_a_kernel_enqueues_a_function_with_its_captures(context, queue):
    declarations = f"""OpEntryPoint Kernel %child "child" | %queue = OpTypeQueue | %event = OpTypeDeviceEvent
        %sizes = OpTypeArray %long %3 | %range = OpTypeStruct %int %sizes %sizes %sizes
        %to_events = OpTypePointer Generic %event | %no_events = OpConstantNull %to_events
        %captures = OpTypeStruct %to_out %int | %to_captures = OpTypePointer Function %captures
        %to_shared = OpTypePointer Generic %captures | %to_local = OpTypePointer Workgroup %int
        %takes = OpTypeFunction %void %to_any %to_local | %child = OpFunction %void None %takes
        %given = OpFunctionParameter %to_any | %tile = OpFunctionParameter %to_local | %begin = OpLabel | {ID}
        %typed = OpBitcast %to_shared %given | %kept = OpLoad %captures %typed
        %base = OpCompositeExtract %to_out %kept 0 | %value = OpCompositeExtract %int %kept 1
        OpStore %tile %value | %place = OpPtrAccessChain %to_out %base %id | OpCopyMemory %place %tile
        OpReturn | OpFunctionEnd"""
    body = """%own = OpVariable %to_captures Function | %content = OpCompositeConstruct %captures %out %9
        OpStore %own %content | %shared = OpPtrCastToGeneric %to_any %own
        %default = OpGetDefaultQueue %queue | %two = OpBuildNDRange %range %2L %1L %1L
        %status = OpEnqueueKernel %int %default %1 %two %0 %no_events %no_events %child %shared %16 %8 %4
        %groups = OpGetKernelNDrangeSubGroupCount %int %two %child %shared %16 %8 | OpStore %out %groups"""
    kinds = cl.command_queue_properties
    properties = kinds.ON_DEVICE | kinds.ON_DEVICE_DEFAULT | kinds.OUT_OF_ORDER_EXEC_MODE_ENABLE
    on_device = cl.CommandQueue(context, properties=[cl.queue_properties.PROPERTIES, properties])
    source = program(context, declarations, {}, body)
    assert run(queue, source).tolist() == [1, 9, 9, 0]
    assert (source.kernel_names, on_device.reference_count) == ("k", 1)


def test_a_kernel_asks_about_the_sub_groups_of_another(device, context, queue):
    declarations = """%takes = OpTypeFunction %void %to_any | %none = OpConstantNull %to_any
        %many = OpConstant %int 100000 | %child = OpFunction %void None %takes | %given = OpFunctionParameter %to_any
        %begin = OpLabel | OpReturn | OpFunctionEnd"""
    pointer, storing = store("%int4", "%answers")
    body = f"""%most = OpGetKernelMaxNumSubgroups %int %child %none %0 %1
        %three = OpGetKernelLocalSizeForSubgroupCount %int %3 %child %none %0 %1
        %impossible = OpGetKernelLocalSizeForSubgroupCount %int %many %child %none %0 %1
        %answers = OpCompositeConstruct %int4 %most %three %impossible %0 | {storing}"""
    source = program(context, f"{pointer} | {declarations}", {}, body)
    answers = run(queue, source).tolist()
    width = sub_group_size(device, source.all_kernels()[0])
    assert answers == [device.max_work_group_size // width, 3 * width, 0, 0]


def sub_group_size(device, kernel):
    return kernel.get_sub_group_info(device, cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, (1,))


@pytest.mark.parametrize(
    "mode", ["OpExecutionMode %k SubgroupsPerWorkgroup 3", "OpExecutionModeId %k SubgroupsPerWorkgroupId %3"]
)
def test_a_kernel_requires_a_number_of_sub_groups(device, context, queue, mode):
    declarations = f"""{mode} | OpDecorate %count BuiltIn NumSubgroups
        %to_count = OpTypePointer Input %int | %count = OpVariable %to_count Input"""
    source = program(context, declarations, {}, "%value = OpLoad %int %count | OpStore %out %value")
    assert run(queue, source, items=192)[0] == 3
    (kernel,), info = source.all_kernels(), cl.kernel_sub_group_info
    width = sub_group_size(device, kernel)
    assert kernel.get_sub_group_info(device, info.COMPILE_NUM_SUB_GROUPS) == 3
    sizes = [kernel.get_sub_group_info(device, info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT, count)[0] for count in (2, 3)]
    assert sizes == [0, 3 * width]
    with refused(status.INVALID_WORK_GROUP_SIZE):
        kernel(queue, (192,), (2 * width,), cl.Buffer(context, 0, 4))


@pytest.mark.parametrize("limit", ["OpDecorate %out MaxByteOffset 15", "OpDecorateId %out MaxByteOffsetId %15"])
def test_a_buffer_may_not_pass_its_parameters_last_offset(context, queue, limit):
    source = program(context, limit, {}, "OpStore %out %7")
    assert run(queue, source)[0] == 7
    with refused(status.MAX_SIZE_RESTRICTION_EXCEEDED):
        source.all_kernels()[0].set_arg(0, cl.Buffer(context, 0, 17))


def test_a_kernel_reads_the_clock(device, context, queue):
    for kind in ("%long", "%int2"):
        pointer, storing = store(kind, "%now")
        before = device.host_timer()
        out = run(queue, program(context, pointer, {}, f"%now = OpReadClockKHR {kind} %1 | {storing}"))
        assert before < out.view(np.int64)[0] < device.host_timer()


def test_headers_are_ignored_when_spirv_is_compiled(api, context):
    source = program(context, "", {}, "OpStore %out %1")
    assert api.clCompileProgram(source._get_prg(), 0, None, None, 1, None, None, None, None) == 0
