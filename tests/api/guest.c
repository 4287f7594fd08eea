/* Ways in which a host process may treat the library. The argument names one; it exits with 0 if all went well. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: %s\n", __LINE__, #condition); _exit(1); } } while (0)
#define OK(call) CHECK((call) == CL_SUCCESS)

static const char *source = "kernel void k(global int *p) { p[get_global_id(0)] = sqrt(49.0f + get_global_id(0)); }";
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void open_device(void) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
}

static void close_device(void) {
    OK(clReleaseContext(context));
    OK(clReleaseCommandQueue(queue));
}

static cl_program build(void) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void *build_and_run(void *unused) {
    size_t items = 1 << 16;
    int first = 0;
    cl_program program = build();
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, items * sizeof first, NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    CHECK(first == 7);
    OK(clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseProgram(program));
    return unused;
}

static void work_at_exit(void) {
    build_and_run(NULL);
    close_device();
}

/* The handler is registered before the library is loaded, so it runs after any of the library's own. */
static void at_exit(void) {
    atexit(work_at_exit);
    open_device();
    build_and_run(NULL);
}

static void small_stack(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    open_device();
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 128 << 10));
    CHECK(!pthread_create(&thread, &attributes, build_and_run, NULL) && !pthread_join(thread, NULL));
}

/* The loader is not called here, since it would keep the library open. */
static void reload(const char *path) {
    cl_platform_id platforms[2];
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library);
        cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *) = dlsym(library, "clIcdGetPlatformIDsKHR");
        OK(get_platforms(1, &platforms[round], NULL));
        CHECK(!dlclose(library) && dlopen(path, RTLD_NOW | RTLD_NOLOAD) == library && !dlclose(library));
    }
    CHECK(platforms[0] == platforms[1]);
}

static void churn(cl_program program, int rounds) {
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
    cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue lasting = clCreateCommandQueueWithProperties(context, device, unordered, NULL);
    for (int round = 0; round < rounds; round++) {
        cl_event gate = clCreateUserEvent(context, NULL), filled;
        cl_mem buffer = clCreateBuffer(context, 0, 256, NULL, NULL);
        OK(clEnqueueFillBuffer(lasting, buffer, "x", 1, 0, 256, 1, &gate, &filled));
        OK(clSetUserEventStatus(gate, CL_COMPLETE) | clWaitForEvents(1, &filled));
        OK(clReleaseEvent(gate) | clReleaseEvent(filled) | clReleaseMemObject(buffer));
        OK(clReleaseMemObject(clCreateImage(context, 0, &format, &desc, NULL, NULL)));
        OK(clReleaseMemObject(clCreatePipe(context, 0, 4, 4, NULL, NULL)));
        OK(clReleaseSampler(clCreateSamplerWithProperties(context, NULL, NULL)));
        OK(clReleaseKernel(clCreateKernel(program, "k", NULL)));
        OK(clReleaseCommandQueue(clCreateCommandQueueWithProperties(context, device, NULL, NULL)));
        OK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
        clSVMFree(context, clSVMAlloc(context, 0, 64, 0));
        if (round % 100 == 0) OK(clReleaseProgram(build()));
    }
    OK(clReleaseCommandQueue(lasting));
}

/* The smallest leak in each round would be 32 bytes. */
static void flat_memory(void) {
    enum { ROUNDS = 20000 };
    open_device();
    cl_program program = build();
    churn(program, 1000);
    struct mallinfo2 before = mallinfo2();
    churn(program, ROUNDS);
    struct mallinfo2 after = mallinfo2();
    CHECK(after.uordblks + after.hblkhd < before.uordblks + before.hblkhd + 8 * ROUNDS);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    if (!strcmp(arguments[1], "at_exit")) at_exit();
    else if (!strcmp(arguments[1], "small_stack")) small_stack();
    else if (!strcmp(arguments[1], "reload")) reload(arguments[2]);
    else if (!strcmp(arguments[1], "flat_memory")) flat_memory();
    else return 2;
    return 0;
}
