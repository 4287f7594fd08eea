/* A host program that tests no code. Its argument says what it does wrong, and it exits with the status 7. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_context context;
static cl_command_queue queues[2];
static cl_mem buffer;

/* Registered before the library is loaded, so that it runs late. */
static void release(void) {
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queues[0]);
    clReleaseCommandQueue(queues[1]);
    clReleaseContext(context);
}

int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    atexit(release);
    cl_platform_id platform;
    cl_device_id device;
    cl_device_type type;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    puts(type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU");
    fflush(stdout);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++) queues[i] = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    int data[16] = {0};
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);

    if (!strcmp(fault, "loop") || !strcmp(fault, "fork") || !strcmp(fault, "crash")) {
        int child = !strcmp(fault, "fork") ? fork() : -1;
        for (size_t i = 1; i <= 5000; i++)
            clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, i, sizeof data, data, 0, NULL, NULL);
        if (child == 0) exit(0);
        wait(NULL);
    }
    if (!strcmp(fault, "crash") || !strcmp(fault, "abort")) abort();
    if (!strcmp(fault, "unordered")) {
        clEnqueueFillBuffer(queues[0], buffer, data, 4, 8, 16, 0, NULL, NULL);
        clEnqueueReadBuffer(queues[1], buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);
        clFinish(queues[0]);
    }
    if (!strcmp(fault, "notes")) {
        clGetDeviceInfo(device, 0x4321, 0, NULL, NULL);
        for (int i = 0; i < 3; i++) clCreateUserEvent(context, NULL);
        clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
    }
    return 7;
}
