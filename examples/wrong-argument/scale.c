#include "../example.h"

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    cl_float values[] = {1, 2, 3, 4};
    cl_mem buffer = upload(values, sizeof values);
    cl_kernel kernel = load_kernel("scale.cl", "scale");
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (fixed) {
        cl_float factor = 10;
        clSetKernelArg(kernel, 1, sizeof factor, &factor);
    } else {
        double factor = 10;
        clSetKernelArg(kernel, 1, sizeof factor, &factor);
    }
    size_t items = 4;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    download(values, buffer, sizeof values);
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}
