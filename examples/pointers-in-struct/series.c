#include "../example.h"

enum { COUNT = 5 };

struct series {
    cl_float *samples;
    cl_int count;
};

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    cl_float own[COUNT] = {1, 2, 3, 4, 5}, mean = 0;
    struct series series = {own, COUNT};
    cl_kernel kernel = load_kernel("series.cl", "mean");
    if (fixed) {
        series.samples = clSVMAlloc(context, CL_MEM_READ_ONLY, sizeof own, 0);
        check(clEnqueueSVMMemcpy(queue, CL_TRUE, series.samples, own, sizeof own, 0, NULL, NULL), "copy the samples");
        check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof series.samples, &series.samples),
              "name the memory that no argument points to");
    }
    cl_mem mean_buffer = upload(&mean, sizeof mean), series_buffer = upload(&series, sizeof series);
    SET_ARG(kernel, 0, mean_buffer);
    SET_ARG(kernel, 1, series_buffer);
    launch(kernel, 1, 0);
    download(&mean, mean_buffer, sizeof mean);
    printf("the mean is %g\n", mean);
    if (fixed) clSVMFree(context, series.samples);
}
