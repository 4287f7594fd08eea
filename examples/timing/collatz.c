#include "../example.h"

enum { COUNT = 1 << 19 };

static double ms_of(cl_event event, cl_profiling_info moment) {
    cl_ulong nanoseconds;
    check(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL), "get a time");
    return nanoseconds / 1e6;
}

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    static cl_int lengths[COUNT];
    cl_mem buffer = upload(lengths, sizeof lengths);
    cl_kernel kernel = load_kernel("collatz.cl", "collatz");
    SET_ARG(kernel, 0, buffer);
    size_t items = COUNT;
    for (int round = 1; round <= 3; round++) {
        cl_event event;
        double before = now_ms();
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event), "launch");
        double took = now_ms() - before;
        if (fixed) {
            check(clWaitForEvents(1, &event), "wait");
            took = ms_of(event, CL_PROFILING_COMMAND_END) - ms_of(event, CL_PROFILING_COMMAND_START);
        }
        printf("launch %d took %.3f ms\n", round, took);
        clReleaseEvent(event);
    }
    download(lengths, buffer, sizeof lengths);
    printf("27 takes %d steps\n", lengths[26]);
}
