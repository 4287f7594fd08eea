/* Renders the Mandelbrot set to a PNG on the first OpenCL device. Nothing here is particular to WeftCL.
 *     cc -O2 mandelbrot.c -lOpenCL -lpng -o mandelbrot && weftcl run -- ./mandelbrot mandelbrot.cl picture.png
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 1920, HEIGHT = 1280, STEPS = 1000, LAUNCHES = 5, MOST_SOURCE = 1 << 16 };

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", what, status);
    exit(1);
}

static void CL_CALLBACK explain(const char *message, const void *info, size_t size, void *user) {
    (void)info, (void)size, (void)user;
    fprintf(stderr, "%s\n", message);
}

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static const char *read_source(const char *path) {
    static char source[MOST_SOURCE];
    FILE *file = fopen(path, "r");
    if (!file || !fread(source, 1, sizeof source - 1, file)) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return source;
}

static cl_kernel build(cl_context context, cl_device_id device, const char *source) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        static char log[MOST_SOURCE];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    check(status, "build the program");
    cl_kernel kernel = clCreateKernel(program, "mandelbrot", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return kernel;
}

/* Gives the milliseconds from the launch until it is done. */
static double launch(cl_command_queue queue, cl_kernel kernel) {
    double start = now_ms();
    size_t size[] = {WIDTH, HEIGHT};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL), "launch the kernel");
    check(clFinish(queue), "finish the kernel");
    return now_ms() - start;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s KERNEL.cl PICTURE.png\n", argv[0]);
        return 2;
    }
    const char *source = read_source(argv[1]);
    cl_platform_id platform;
    cl_device_id device;
    char platform_name[256], device_name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL), "get a name");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL), "get a name");
    printf("device        %s: %s\n", platform_name, device_name);

    static cl_uchar4 pixels[HEIGHT][WIDTH];
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, explain, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof pixels, NULL, &status);
    check(status, "create the buffer");

    double start = now_ms();
    cl_kernel kernel = build(context, device, source);
    printf("build         %.1f ms\n", now_ms() - start);

    cl_float2 centre = {{-0.7f, 0.0f}};
    cl_float pixel_size = 3.4f / WIDTH;
    cl_int steps = STEPS;
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "pass the buffer");
    check(clSetKernelArg(kernel, 1, sizeof centre, &centre), "pass the centre");
    check(clSetKernelArg(kernel, 2, sizeof pixel_size, &pixel_size), "pass the pixel size");
    check(clSetKernelArg(kernel, 3, sizeof steps, &steps), "pass the number of steps");
    double best = launch(queue, kernel);
    printf("first launch  %.1f ms, with code generation\n", best);
    for (int i = 1; i < LAUNCHES; i++) {
        double took = launch(queue, kernel);
        best = took < best ? took : best;
    }
    printf("kernel        %.1f ms for %d x %d pixels, best of %d\n", best, WIDTH, HEIGHT, LAUNCHES);

    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL), "read the pixels");
    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    png_image image = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    if (!png_image_write_to_file(&image, argv[2], 0, pixels, 0, NULL)) {
        fprintf(stderr, "cannot write %s: %s\n", argv[2], image.message);
        return 1;
    }
    printf("picture       %s\n", argv[2]);
    return 0;
}
