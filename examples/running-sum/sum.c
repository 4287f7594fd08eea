#include "../example.h"

enum { GROUP = 64, MOST = 1 << 20 };

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    int count = argc > 1 ? atoi(argv[1]) : 0;
    if (count < GROUP || count > MOST || count % GROUP != 0) {
        fprintf(stderr, "usage: %s COUNT [fixed], with a multiple of %d up to %d\n", argv[0], GROUP, MOST);
        return 2;
    }
    static cl_int values[MOST], total;
    for (int i = 0; i < count; i++) values[i] = 1;
    cl_mem total_buffer = upload(&total, sizeof total), values_buffer = upload(values, sizeof values);
    cl_kernel kernel = load_kernel("sum.cl", fixed ? "sum_fixed" : "sum");
    SET_ARG(kernel, 0, total_buffer);
    SET_ARG(kernel, 1, values_buffer);
    launch(kernel, count, GROUP);
    download(&total, total_buffer, sizeof total);
    printf("%d ones add up to %d\n", count, total);
}
