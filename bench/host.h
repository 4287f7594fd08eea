/* What the host-API benchmarks share: one queue, a timer, and the `NAME COST` lines that host.py reads. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OK(call) do { cl_int e = (call); if (e) { fprintf(stderr, "%s: %d\n", #call, e); exit(1); } } while (0)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static int batches = 15;

/* Microseconds. */
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static void connect_to(const char *kind) {
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, strcmp(kind, "gpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    OK(status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    OK(status);
}

static inline cl_program build(const char *source, const char *options) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(status);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    return kernel;
}

static void print(const char *name, double cost) {
    printf("%-28s %12.3f\n", name, cost);
    fflush(stdout);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The time of one `step` in the median batch. Each batch ends when the queue is empty. */
static double median_time(void (*step)(void), int per_batch) {
    double times[batches];
    for (int batch = 0; batch < batches; batch++) {
        double start = now();
        for (int i = 0; i < per_batch; i++) step();
        OK(clFinish(queue));
        times[batch] = (now() - start) / per_batch;
    }
    qsort(times, batches, sizeof *times, ascending);
    return times[batches / 2];
}

static inline void report(const char *name, void (*step)(void), int per_batch) {
    print(name, median_time(step, per_batch));
}
