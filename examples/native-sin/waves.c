#include <math.h>

#include "../example.h"

enum { COUNT = 1 << 18, LAUNCHES = 20 };

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s with_sin|with_native_sin FIRST_ANGLE\n", argv[0]);
        return 2;
    }
    start(argc, argv);
    static cl_float wave[COUNT];
    cl_float first = atof(argv[2]);
    cl_mem buffer = upload(wave, sizeof wave);
    cl_kernel kernel = load_kernel("waves.cl", argv[1]);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, first);
    for (int i = 0; i < LAUNCHES; i++) launch(kernel, COUNT, 0);
    download(wave, buffer, sizeof wave);

    double error = 0;
    for (int i = 0; i < COUNT; i += 61) {
        float x = first + i / 65536.0f;
        double sum = 0;
        for (int k = 1; k < 64; k += 2) sum += sin(k * x) / k;
        error = fmax(error, fabs(wave[i] - sum));
    }
    printf("the error is up to %.7f\n", error);
}
