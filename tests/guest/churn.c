/* `churn ROUNDS` makes and releases every kind of object so often, builds and runs a new kernel every 100 rounds, and
   fails if the process has grown. */
#define CL_ENABLE_BETA_EXTENSIONS
#include "client.h"
#include <CL/cl_ext.h>
#include <malloc.h>

/* The installed headers may be too old for these extensions. */
typedef void *(*Create)(), *Object;
typedef cl_int (*Call)();
#define EXTENSION(type, name) ((type)clGetExtensionFunctionAddressForPlatform(platform, name))
enum { SEMAPHORE_TYPE = 0x203D, SEMAPHORE_TYPE_BINARY = 1 };

static void memory_objects(void) {
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
    cl_mem buffer = clCreateBuffer(context, 0, 256, NULL, NULL);
    OK(clReleaseMemObject(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8}, NULL)));
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 8, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL) | clReleaseMemObject(buffer));
    OK(clReleaseMemObject(clCreateImage(context, 0, &format, &desc, NULL, NULL)));
    OK(clReleaseMemObject(clCreatePipe(context, 0, 4, 4, NULL, NULL)));
    OK(clReleaseSampler(clCreateSamplerWithProperties(context, NULL, NULL)));
    clSVMFree(context, clSVMAlloc(context, 0, 64, 0));
}

static void commands(cl_command_queue unordered) {
    cl_event gate = clCreateUserEvent(context, NULL), filled;
    cl_mem buffer = clCreateBuffer(context, 0, 256, NULL, NULL);
    OK(clEnqueueFillBuffer(unordered, buffer, "x", 1, 0, 256, 1, &gate, &filled));
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clWaitForEvents(1, &filled));
    OK(clReleaseEvent(gate) | clReleaseEvent(filled) | clReleaseMemObject(buffer));
    Object recorded = EXTENSION(Create, "clCreateCommandBufferKHR")(1, &queue, NULL, NULL);
    OK(EXTENSION(Call, "clReleaseCommandBufferKHR")(recorded));
    cl_ulong binary[] = {SEMAPHORE_TYPE, SEMAPHORE_TYPE_BINARY, 0};
    Object semaphore = EXTENSION(Create, "clCreateSemaphoreWithPropertiesKHR")(context, binary, NULL);
    OK(EXTENSION(Call, "clReleaseSemaphoreKHR")(semaphore));
}

static void containers(cl_kernel kernel) {
    cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part;
    const char *source = "";
    /* A device with one compute unit cannot be divided. */
    if (clCreateSubDevices(device, one_unit, 1, &part, NULL) == CL_SUCCESS) OK(clReleaseDevice(part));
    OK(clReleaseKernel(clCloneKernel(kernel, NULL)));
    OK(clReleaseProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL)));
    OK(clReleaseCommandQueue(clCreateCommandQueueWithProperties(context, device, NULL, NULL)));
    OK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
}

static void churn(int first, int end) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue unordered = clCreateCommandQueueWithProperties(context, device, properties, NULL);
    cl_kernel kernel = build("kernel void k(void) {}", "");
    for (int round = first; round < end; round++) {
        memory_objects();
        commands(unordered);
        containers(kernel);
        if (round % 100 == 0) build_and_run(round, 1 + round % 700);
    }
    OK(clReleaseKernel(kernel) | clReleaseCommandQueue(unordered));
}

static long heap(void) {
    struct mallinfo2 now = mallinfo2();
    return now.uordblks + now.hblkhd;
}

static long resident(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*d %ld", &pages) == 1 && !fclose(file));
    return pages * sysconf(_SC_PAGESIZE);
}

/* The bytes of machine code that are mapped. */
static long code(void) {
    char line[4200], rights[5];
    long start, end, bytes = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "%lx-%lx %4s", &start, &end, rights) == 3 && rights[2] == 'x') bytes += end - start;
    fclose(file);
    return bytes;
}

/* A new thread or a first use of the best tier takes memory once, at no fixed time. A leak shows in every stretch. */
int main(int count, char **arguments) {
    enum { STRETCHES = 5 };
    CHECK(count == 2);
    int rounds = atoi(arguments[1]) / STRETCHES, is_flat = 0;
    open_device();
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        long before[] = {heap(), code(), resident()};
        churn(stretch * rounds, (stretch + 1) * rounds);
        long grown[] = {heap() - before[0], code() - before[1], resident() - before[2]};
        printf("grown by: heap %ld, code %ld, resident %ld bytes\n", grown[0], grown[1], grown[2]);
        is_flat |= grown[0] < 32 << 10 && grown[1] <= 0 && grown[2] < 1 << 20;
    }
    return !is_flat;
}
