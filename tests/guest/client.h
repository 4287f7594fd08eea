/* The least that an application does, for the programs in this folder. A failed check ends the process with 1. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: %s\n", __LINE__, #condition); _exit(1); } } while (0)
#define OK(call) CHECK((call) == CL_SUCCESS)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

enum { SMALL_STACK = 128 << 10 };

static inline void on_thread(void *(*body)(void *), void *argument, size_t stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack));
    CHECK(!pthread_create(&thread, &attributes, body, argument) && !pthread_join(thread, NULL));
}

static inline void open_device(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
}

static inline void close_device(void) {
    OK(clReleaseContext(context));
    OK(clReleaseCommandQueue(queue));
}

static inline cl_kernel build(const char *source, const char *options) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    return kernel;
}

static inline cl_int read_first(cl_mem buffer, int *first) {
    return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof *first, first, 0, NULL, NULL);
}

/* Each number gives another kernel. */
static inline void build_and_run(int number, size_t items) {
    char options[32];
    int first = 0;
    sprintf(options, "-DNUMBER=%d", number);
    cl_kernel kernel = build("kernel void k(global int *p) { int i = get_global_id(0); p[i] = NUMBER + sqrt(49.0f + i); }", options);
    cl_mem buffer = clCreateBuffer(context, 0, items * sizeof first, NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(read_first(buffer, &first));
    CHECK(first == number + 7);
    OK(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
}
