#include "../example.h"

enum { SIDE = 1000, LAUNCHES = 100 };

int main(int argc, char **argv) {
    bool fixed = start(argc, argv);
    static cl_float in[SIDE + 2][SIDE + 2], out[SIDE][SIDE];
    cl_float weights[] = {1, 2, 1, 2, 4, 2, 1, 2, 1};
    cl_int side = SIDE;
    in[501][301] = 1;
    cl_mem out_buffer = upload(out, sizeof out), in_buffer = upload(in, sizeof in);
    cl_mem weights_buffer = upload(weights, sizeof weights);
    cl_kernel kernel = load_kernel("blur.cl", fixed ? "blur_fixed" : "blur");
    SET_ARG(kernel, 0, out_buffer);
    SET_ARG(kernel, 1, in_buffer);
    SET_ARG(kernel, 2, weights_buffer);
    SET_ARG(kernel, 3, side);
    size_t items[] = {SIDE, SIDE};
    for (int i = 0; i < LAUNCHES; i++)
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, NULL, 0, NULL, NULL), "launch");
    download(out, out_buffer, sizeof out);
    printf("the dot has spread to %g %g %g\n", out[500][299], out[500][300], out[500][301]);
}
