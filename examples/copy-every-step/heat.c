#include "../example.h"

enum { CELLS = 1 << 20, STEPS = 200 };

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    static cl_float heat[CELLS];
    heat[CELLS / 2] = 1000;
    cl_mem now = upload(heat, sizeof heat), next = upload(heat, sizeof heat);
    cl_kernel kernel = load_kernel("heat.cl", "diffuse");
    for (int step = 0; step < STEPS; step++) {
        SET_ARG(kernel, 0, next);
        SET_ARG(kernel, 1, now);
        launch(kernel, CELLS, 0);
        if (fixed) {
            cl_mem spare = now;
            now = next, next = spare;
        } else {
            download(heat, next, sizeof heat);
            check(clEnqueueWriteBuffer(queue, now, CL_TRUE, 0, sizeof heat, heat, 0, NULL, NULL), "write a buffer");
        }
    }
    download(heat, now, sizeof heat);
    printf("the middle has cooled to %.1f\n", heat[CELLS / 2]);
}
