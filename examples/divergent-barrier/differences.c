#include "../example.h"

enum { COUNT = 100, GROUP = 64 };

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    cl_int values[COUNT], count = COUNT;
    for (int i = 0; i < COUNT; i++) values[i] = i;
    cl_mem buffer = upload(values, sizeof values);
    cl_kernel kernel = load_kernel("differences.cl", fixed ? "differences_fixed" : "differences");
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, count);
    launch(kernel, (COUNT + GROUP - 1) / GROUP * GROUP, GROUP);
    download(values, buffer, sizeof values);
    printf("the last difference is %d\n", values[COUNT - 1]);
}
