#include "../example.h"

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    cl_float values[] = {1, 2, 3, 4};
    cl_mem buffer = upload(values, sizeof values);
    cl_program program = program_of("square.cl");
    if (fixed) {
        cl_int status = clBuildProgram(program, 0, NULL, "-I . -D POWER=2", NULL, NULL);
        print_log(program);
        check(status, "build the program");
    } else {
        clBuildProgram(program, 0, NULL, "-I .", NULL, NULL);
    }
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    size_t items = 4;
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    download(values, buffer, sizeof values);
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    if (kernel) clReleaseKernel(kernel);
    clReleaseProgram(program);
}
