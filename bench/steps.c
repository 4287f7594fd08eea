/* An iteration over ITEMS values that reads one of them after every tenth step.
 *     steps cpu|gpu ITEMS STEPS
 */
#include "host.h"

int main(int argc, char **argv) {
    const char *source = "kernel void relax(global float *to, global const float *from) {"
                         "    size_t i = get_global_id(0);"
                         "    to[i + 1] = 1 + (from[i] + from[i + 2]) / 2;"
                         "}";
    if (argc != 4) return 2;
    size_t items = atol(argv[2]), bytes = (items + 2) * sizeof(float);
    float value = 0;
    cl_mem buffers[2];
    connect_to(argv[1]);
    cl_kernel kernel = kernel_of(build(source, ""), "relax");
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        OK(clEnqueueFillBuffer(queue, buffers[i], &value, sizeof value, 0, bytes, 0, NULL, NULL));
    }
    for (long step = 1, steps = atol(argv[3]); step <= steps; step++) {
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[step % 2]));
        OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - step % 2]));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        if (step % 10 == 0) OK(clEnqueueReadBuffer(queue, *buffers, CL_TRUE, 4, sizeof value, &value, 0, NULL, NULL));
    }
    return value < 1;
}
