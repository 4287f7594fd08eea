/* `launch FILE` builds source or SPIR-V on a thread with a small stack, and runs its kernel `k` in one group of 64, with a
   buffer of zeros. It prints the buffer's first int, or else why it could not. */
#include "client.h"
#include <sys/mman.h>

static void on_error(const char *message, const void *data, size_t size, void *unused) {
    puts(message);
    exit(0);
}

static void *launch(void *path) {
    enum { BYTES = 1 << 20 };
    FILE *file = fopen(path, "r");
    CHECK(file && !fseek(file, 0, SEEK_END));
    size_t size = ftell(file), items = 64;
    const char *input = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    CHECK(input != MAP_FAILED);
    open_device();
    context = clCreateContext(NULL, 1, &device, on_error, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = strstr(path, ".spv") ? clCreateProgramWithIL(context, input, size, NULL)
                                              : clCreateProgramWithSource(context, 1, &input, &size, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, calloc(1, BYTES), NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL));
    int first;
    OK(read_first(buffer, &first));
    printf("%d\n", first);
    return NULL;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    on_thread(launch, arguments[1], SMALL_STACK);
    return 0;
}
