/* What the small examples share. Nothing here is particular to WeftCL. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

/* What is released at the end. */
static cl_kernel kernels[8];
static cl_mem buffers[8];
static int kernel_count, buffer_count;

static inline void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", what, status);
    exit(1);
}

static inline void release_all(void) {
    clFinish(queue);
    while (kernel_count > 0) clReleaseKernel(kernels[--kernel_count]);
    while (buffer_count > 0) clReleaseMemObject(buffers[--buffer_count]);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

/* Opens the first device, and says whether the program was asked for its fixed form. */
static inline bool start(int argc, char **argv) {
    cl_platform_id platform;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    queue = clCreateCommandQueueWithProperties(context, device, properties, &status);
    check(status, "create a queue");
    atexit(release_all);
    return strcmp(argv[argc - 1], "fixed") == 0;
}

/* A program that only includes `file`, so that messages show the file's name. Build it with `-I .`. */
static inline cl_program program_of(const char *file) {
    char text[256];
    const char *source = text;
    snprintf(text, sizeof text, "#include \"%s\"\n", file);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    return program;
}

static inline void print_log(cl_program program) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
}

static inline cl_kernel load_kernel(const char *file, const char *name) {
    cl_program program = program_of(file);
    cl_int status = clBuildProgram(program, 0, NULL, "-I .", NULL, NULL);
    print_log(program);
    check(status, "build the program");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return kernels[kernel_count++] = kernel;
}

static inline cl_mem upload(void *data, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, &status);
    check(status, "create a buffer");
    return buffers[buffer_count++] = buffer;
}

static inline void download(void *data, cl_mem buffer, size_t bytes) {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL), "read a buffer");
}

#define SET_ARG(kernel, index, value) check(clSetKernelArg(kernel, index, sizeof(value), &(value)), "set " #value)

/* A group size of 0 leaves the choice to the implementation. */
static inline void launch(cl_kernel kernel, size_t items, size_t group) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL), "launch");
}

static inline double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
