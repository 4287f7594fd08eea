/* Creating and releasing each kind of object, replaying command buffers, and passing packets through pipes, in
 * microseconds. What a device lacks is left out.
 */
#include "host.h"

enum { ITEMS = 256, FEW_LAUNCHES = 4, MANY_LAUNCHES = 200, FEW_PACKETS = 256, MANY_PACKETS = 1 << 18 };

static const char *BUMP = "kernel void bump(global int *p) { p[get_global_id(0)] += 1; }";
static const char *PIPES =
    "kernel void send(write_only pipe uint p) { uint id = get_global_id(0); write_pipe(p, &id); }\n"
    "kernel void receive(read_only pipe uint p, global int *seen) { uint id; if (!read_pipe(p, &id)) seen[id]++; }";

static cl_int status;
static cl_program program;
static cl_kernel bump, sender, receiver;
static cl_mem counts;
static size_t amount, expected;

/* Defines a step that makes an object and releases it. */
#define CYCLE(name, type, create, release) \
    static void name(void) { type object = create; OK(status); OK(release(object)); }

static const cl_sampler_properties SMOOTH[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
static const cl_image_format FORMAT = {CL_RGBA, CL_UNORM_INT8};
#define SQUARE &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = amount, .image_height = amount}
#define FIRST_BYTES CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}

CYCLE(cycle_context, cl_context, clCreateContext(NULL, 1, &device, NULL, NULL, &status), clReleaseContext)
CYCLE(cycle_queue, cl_command_queue, clCreateCommandQueueWithProperties(context, device, NULL, &status),
      clReleaseCommandQueue)
CYCLE(cycle_buffer, cl_mem, clCreateBuffer(context, 0, 4 * amount * amount, NULL, &status), clReleaseMemObject)
CYCLE(cycle_sub_buffer, cl_mem, clCreateSubBuffer(counts, 0, FIRST_BYTES, &status), clReleaseMemObject)
CYCLE(cycle_image, cl_mem, clCreateImage(context, 0, &FORMAT, SQUARE, NULL, &status), clReleaseMemObject)
CYCLE(cycle_pipe, cl_mem, clCreatePipe(context, 0, 4, FEW_PACKETS, NULL, &status), clReleaseMemObject)
CYCLE(cycle_sampler, cl_sampler, clCreateSamplerWithProperties(context, SMOOTH, &status), clReleaseSampler)
CYCLE(cycle_program, cl_program, clCreateProgramWithSource(context, 1, &BUMP, NULL, &status), clReleaseProgram)
CYCLE(cycle_kernel, cl_kernel, clCreateKernel(program, "bump", &status), clReleaseKernel)
CYCLE(cycle_clone, cl_kernel, clCloneKernel(bump, &status), clReleaseKernel)

static void cycle_event(void) {
    cl_event event = clCreateUserEvent(context, &status);
    OK(status);
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    OK(clReleaseEvent(event));
}

static void cycle_svm(void) {
    void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * amount * amount, 0);
    OK(memory == NULL);
    clSVMFree(context, memory);
}

static void measure_objects(void) {
    report("create_context", cycle_context, 20);
    report("create_queue", cycle_queue, 20);
    report("create_sub_buffer", cycle_sub_buffer, 200);
    report("create_sampler", cycle_sampler, 200);
    report("create_user_event", cycle_event, 200);
    report("create_program", cycle_program, 200);
    report("create_kernel", cycle_kernel, 200);
    report("clone_kernel", cycle_clone, 200);
    amount = 16;
    report("create_buffer_1KiB", cycle_buffer, 200);
    report("create_image_1KiB", cycle_image, 200);
    report("create_svm_1KiB", cycle_svm, 200);
    amount = 2048;
    report("create_buffer_16MiB", cycle_buffer, 20);
    report("create_image_16MiB", cycle_image, 20);
    report("create_svm_16MiB", cycle_svm, 20);
}

/* Times a step that adds to `expected` what it adds to each of the first `items` counts. */
static void report_counted(const char *name, void (*step)(void), int per_batch, size_t items) {
    static int read[MANY_PACKETS];
    OK(clEnqueueFillBuffer(queue, counts, &(int){0}, sizeof(int), 0, sizeof read, 0, NULL, NULL));
    expected = 0;
    double time = median_time(step, per_batch);
    OK(clEnqueueReadBuffer(queue, counts, CL_TRUE, 0, sizeof read, read, 0, NULL, NULL));
    for (size_t i = 0; i < items; i++)
        if (read[i] != (int)expected) return (void)fprintf(stderr, "%s gave a wrong result\n", name);
    print(name, time);
}

static void launch_each(void) {
    for (size_t i = 0; i < amount; i++)
        OK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    expected += amount;
}

/* cl_khr_command_buffer is provisional, so installed headers differ. These calls have been the same in all versions. */
static void *(*create_commands)(cl_uint, const cl_command_queue *, const void *, cl_int *);
static cl_int (*record_launch)(void *, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *,
                               const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void *);
static cl_int (*finalize_commands)(void *);
static cl_int (*enqueue_commands)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
static void *commands;

static void replay(void) {
    OK(enqueue_commands(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(queue));
    expected += amount;
}

static int has_command_buffers(void) {
    static char extensions[1 << 14];
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    create_commands = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    record_launch = clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    finalize_commands = clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    enqueue_commands = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    return strstr(extensions, "cl_khr_command_buffer") != NULL;
}

static void measure_launches(size_t launches, int per_batch) {
    char name[64];
    amount = launches;
    snprintf(name, sizeof name, "enqueue_%zu_launches", launches);
    report_counted(name, launch_each, per_batch, ITEMS);
    if (!has_command_buffers()) return;
    commands = create_commands(1, &queue, NULL, &status);
    OK(status);
    const size_t items = ITEMS;
    for (cl_uint i = 0, last = 0, next; i < launches; i++, last = next)
        OK(record_launch(commands, NULL, NULL, bump, 1, NULL, &items, NULL, i > 0, i ? &last : NULL, &next, NULL));
    OK(finalize_commands(commands));
    snprintf(name, sizeof name, "replay_%zu_launches", launches);
    report_counted(name, replay, per_batch, ITEMS);
}

static void pass_packets(void) {
    OK(clEnqueueNDRangeKernel(queue, sender, 1, NULL, &amount, NULL, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(queue, receiver, 1, NULL, &amount, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    expected++;
}

static void measure_pipes(void) {
    cl_bool has_pipes;
    OK(clGetDeviceInfo(device, CL_DEVICE_PIPE_SUPPORT, sizeof has_pipes, &has_pipes, NULL));
    if (!has_pipes) return;
    report("create_pipe", cycle_pipe, 200);
    cl_program both = build(PIPES, "-cl-std=CL3.0");
    sender = kernel_of(both, "send"), receiver = kernel_of(both, "receive");
    cl_mem pipe = clCreatePipe(context, 0, sizeof(cl_uint), MANY_PACKETS, NULL, &status);
    OK(status);
    OK(clSetKernelArg(sender, 0, sizeof pipe, &pipe));
    OK(clSetKernelArg(receiver, 0, sizeof pipe, &pipe));
    OK(clSetKernelArg(receiver, 1, sizeof counts, &counts));
    amount = FEW_PACKETS;
    report_counted("pipe_256_packets", pass_packets, 50, amount);
    amount = MANY_PACKETS;
    report_counted("pipe_256Ki_packets", pass_packets, 1, amount);
}

int main(int argc, char **argv) {
    connect_to(argc > 1 ? argv[1] : "cpu");
    batches = 9;
    program = build(BUMP, "");
    bump = kernel_of(program, "bump");
    counts = clCreateBuffer(context, 0, MANY_PACKETS * sizeof(int), NULL, &status);
    OK(status);
    OK(clSetKernelArg(bump, 0, sizeof counts, &counts));
    measure_objects();
    measure_launches(FEW_LAUNCHES, 50);
    measure_launches(MANY_LAUNCHES, 2);
    measure_pipes();
    return 0;
}
