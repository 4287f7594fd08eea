/* Programs to profile: `profiled cpu|gpu SCENE`. Each scene is a function below. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../bench/host.h"

#include <CL/cl_ext.h>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int), STEPS = 20 };

static const char *source =
    "#line 1 \"we\\\"ird\\\\name.cl\"\n"
    "kernel void advance(global int *to, global int *from) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }\n"
    "kernel void share(global int *to, global int *from) {\n"
    "    local int first;\n"
    "    if (get_local_id(0) == 0) first = from[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    to[get_global_id(0)] = first;\n"
    "}\n";
static cl_kernel kernel;
static cl_program program;
static cl_mem a, b;
static int host[COUNT];

static void bind(cl_mem to, cl_mem from) {
    OK(clSetKernelArg(kernel, 0, sizeof to, &to));
    OK(clSetKernelArg(kernel, 1, sizeof from, &from));
}
static void launch(size_t items, size_t group) {
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL));
}
static void get(cl_mem from) { OK(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); }
static void put(cl_mem to) { OK(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); }
static void copy(cl_mem to, cl_mem from) { OK(clEnqueueCopyBuffer(queue, from, to, 0, 0, BYTES, 0, NULL, NULL)); }
static void repeat(int times, size_t items, size_t group) {
    while (times--) launch(items, group);
    OK(clFinish(queue));
}

static void swapping(void) {
    for (int i = 0; i < STEPS; i++) bind(i % 2 ? a : b, i % 2 ? b : a), launch(COUNT, 64);
    launch(64, 64);
    OK(clEnqueueFillBuffer(queue, b, host, sizeof *host, 0, BYTES / 2, 0, NULL, NULL));
    get(a);
    printf("%d\n", host[0]);
}
static void round_trip(void) {
    for (int i = 0; i < STEPS; i++) launch(COUNT, 0), get(b), put(a);
}
static void streaming(void) {
    for (int i = 0; i < STEPS; i++) {
        for (int at = 0; at < COUNT; at++) host[at] = at * i;
        put(a), launch(COUNT, 0), get(b);
    }
}
static void copying(void) {
    for (int i = 0; i < STEPS; i++) launch(COUNT, 0), copy(a, b);
}
static void restoring(void) {
    bind(a, a);
    for (int i = 0; i < STEPS; i++) launch(COUNT, 0), copy(a, b);
}
static void mapping(void) {
    for (int i = 0; i < STEPS; i++) {
        launch(COUNT, 0);
        void *mapped = clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
        OK(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, NULL));
    }
}
static void rebuilding(void) {
    for (int i = 0; i < 4; i++) build(source, "");
}
static void varying(void) {
    char options[16];
    for (int i = 0; i < STEPS; i++) sprintf(options, "-D STEP=%d", i), build(source, options);
}
static void tiny(void) { repeat(3000, 4, 0); }
static void tiny_steps(void) {
    b = clCreateBuffer(context, 0, 16, NULL, NULL), a = clCreateBuffer(context, 0, 16, NULL, NULL);
    bind(b, a);
    for (int i = 0; i < 3000; i++) {
        launch(4, 0);
        OK(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, sizeof *host, host, 0, NULL, NULL));
        if (i % 10 == 0) OK(clEnqueueCopyBuffer(queue, b, a, 0, 0, 16, 0, NULL, NULL));
    }
}
static void narrow_groups(void) { kernel = kernel_of(program, "share"), bind(b, a), repeat(3, 3000, 3); }
static void narrow_but_free(void) { repeat(3, 3000, 3); }
static void full_groups(void) { kernel = kernel_of(program, "share"), bind(b, a), repeat(3, 4096, 64); }

static void recorded(void) {
#define FOUND(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
    size_t items = COUNT;
    cl_command_buffer_khr buffer = FOUND(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    for (int i = 0; i < 2; i++)
        OK(FOUND(clCommandNDRangeKernelKHR)(buffer, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    OK(FOUND(clFinalizeCommandBufferKHR)(buffer));
    for (int i = 0; i < 3; i++) OK(FOUND(clEnqueueCommandBufferKHR)(0, NULL, buffer, 0, NULL, NULL) || clFinish(queue));
}
static void overlapping(void) {
    cl_queue_properties any_order[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_event marker;
    queue = clCreateCommandQueueWithProperties(context, device, any_order, NULL);
    for (int i = 0; i < STEPS; i++) bind(clCreateBuffer(context, 0, BYTES, NULL, NULL), a), launch(COUNT, 0);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    OK(clWaitForEvents(1, &marker));
}
static void forking(void) {
    repeat(2, COUNT, 0);
    if (fork() == 0) repeat(3, COUNT, 0), _exit(0);
    wait(NULL);
    repeat(4, COUNT, 0);
    raise(SIGKILL);
}
static void endless(void) {
    repeat(2, COUNT, 0);
    print("waiting", 0);
    pause();
}

int main(int argc, char **argv) {
    connect_to(argv[1]);
    kernel = kernel_of(program = build(source, ""), "advance");
    a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL);
    b = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    bind(b, a);
#define SCENE(name) if (!strcmp(argv[2], #name)) return name(), clFinish(queue);
    SCENE(swapping) SCENE(round_trip) SCENE(streaming) SCENE(copying) SCENE(restoring) SCENE(mapping) SCENE(rebuilding)
    SCENE(varying) SCENE(tiny) SCENE(narrow_groups) SCENE(narrow_but_free) SCENE(full_groups) SCENE(recorded)
    SCENE(overlapping) SCENE(tiny_steps) SCENE(forking) SCENE(endless)
    return 2;
}
