#include "../example.h"

enum { COUNT = 50, PEAK = 17 };

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    cl_float values[COUNT];
    cl_int count = COUNT, result = -1;
    for (int i = 0; i < COUNT; i++) values[i] = -1 - abs(i - PEAK);
    cl_mem result_buffer = upload(&result, sizeof result), values_buffer = upload(values, sizeof values);
    cl_kernel kernel = load_kernel("argmax.cl", fixed ? "argmax_fixed" : "argmax");
    SET_ARG(kernel, 0, result_buffer);
    SET_ARG(kernel, 1, values_buffer);
    SET_ARG(kernel, 2, count);
    launch(kernel, 64, 64);
    download(&result, result_buffer, sizeof result);
    printf("the largest of %d values is at %d\n", COUNT, result);
}
