/* Copies, fills and maps of buffers, images and shared virtual memory, in microseconds until each is done.
 *
 * Each moves a square of 32-bit pixels, small or large, and its result is checked before its time is printed.
 */
#include "host.h"

enum { SMALL = 16, LARGE = 2048, FILLER = 0x40404040 };

static size_t side, bytes, zero[3], square[3], lines[3];
static cl_uint *host_source, *host_target, *svm_source, *svm_target;
static cl_mem source, target, wide, source_image, target_image;
static const cl_uint filler = FILLER;

#define NO_EVENTS 0, NULL, NULL
/* The buffer `wide` holds the square in the left half of its rows. */
#define WIDE_PITCHES 2 * lines[0], 0

static void write_buffer(void) { OK(clEnqueueWriteBuffer(queue, target, CL_TRUE, 0, bytes, host_source, NO_EVENTS)); }
static void read_buffer(void) { OK(clEnqueueReadBuffer(queue, source, CL_TRUE, 0, bytes, host_target, NO_EVENTS)); }
static void copy_buffer(void) { OK(clEnqueueCopyBuffer(queue, source, target, 0, 0, bytes, NO_EVENTS)); }
static void fill_buffer(void) { OK(clEnqueueFillBuffer(queue, target, &filler, sizeof filler, 0, bytes, NO_EVENTS)); }

static void write_rectangle(void) {
    OK(clEnqueueWriteBufferRect(queue, wide, CL_TRUE, zero, zero, lines, WIDE_PITCHES, 0, 0, host_source, NO_EVENTS));
}
static void read_rectangle(void) {
    OK(clEnqueueReadBufferRect(queue, wide, CL_TRUE, zero, zero, lines, WIDE_PITCHES, 0, 0, host_target, NO_EVENTS));
}
static void copy_rectangle(void) {
    OK(clEnqueueCopyBufferRect(queue, wide, target, zero, zero, lines, WIDE_PITCHES, 0, 0, NO_EVENTS));
}

static void write_image(void) {
    OK(clEnqueueWriteImage(queue, target_image, CL_TRUE, zero, square, 0, 0, host_source, NO_EVENTS));
}
static void read_image(void) {
    OK(clEnqueueReadImage(queue, source_image, CL_TRUE, zero, square, 0, 0, host_target, NO_EVENTS));
}
static void copy_image(void) {
    OK(clEnqueueCopyImage(queue, source_image, target_image, zero, zero, square, NO_EVENTS));
}
static void image_to_buffer(void) {
    OK(clEnqueueCopyImageToBuffer(queue, source_image, target, zero, square, 0, NO_EVENTS));
}
static void buffer_to_image(void) {
    OK(clEnqueueCopyBufferToImage(queue, source, target_image, 0, zero, square, NO_EVENTS));
}
static void fill_image(void) {
    const float level = (FILLER & 255) / 255.0f, color[] = {level, level, level, level};
    OK(clEnqueueFillImage(queue, target_image, color, zero, square, NO_EVENTS));
}

/* The maps write only the first pixel, so that they time the map alone. */
static void map_buffer(void) {
    cl_int status;
    cl_uint *pixels = clEnqueueMapBuffer(queue, target, CL_TRUE, CL_MAP_WRITE, 0, bytes, NO_EVENTS, &status);
    OK(status);
    *pixels = FILLER;
    OK(clEnqueueUnmapMemObject(queue, target, pixels, NO_EVENTS));
}
static void map_image(void) {
    cl_int status;
    size_t pitch;
    cl_uint *pixels =
        clEnqueueMapImage(queue, target_image, CL_TRUE, CL_MAP_WRITE, zero, square, &pitch, NULL, NO_EVENTS, &status);
    OK(status);
    *pixels = FILLER;
    OK(clEnqueueUnmapMemObject(queue, target_image, pixels, NO_EVENTS));
}
static void map_svm(void) {
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm_target, bytes, NO_EVENTS));
    *svm_target = FILLER;
    OK(clEnqueueSVMUnmap(queue, svm_target, NO_EVENTS));
}
static void copy_svm(void) { OK(clEnqueueSVMMemcpy(queue, CL_FALSE, svm_target, svm_source, bytes, NO_EVENTS)); }
static void fill_svm(void) { OK(clEnqueueSVMMemFill(queue, svm_target, &filler, sizeof filler, bytes, NO_EVENTS)); }

typedef enum { HOST, BUFFER, WIDE, IMAGE, SVM } Target;
typedef enum { COPIED, FILLED, TOUCHED } Effect;

/* The rectangle is written before it is read. */
static const struct { const char *name; void (*enqueue)(void); Target target; Effect effect; } TRANSFERS[] = {
    {"write_buffer", write_buffer, BUFFER, COPIED},
    {"read_buffer", read_buffer, HOST, COPIED},
    {"copy_buffer", copy_buffer, BUFFER, COPIED},
    {"fill_buffer", fill_buffer, BUFFER, FILLED},
    {"map_buffer", map_buffer, BUFFER, TOUCHED},
    {"write_rectangle", write_rectangle, WIDE, COPIED},
    {"read_rectangle", read_rectangle, HOST, COPIED},
    {"copy_rectangle", copy_rectangle, BUFFER, COPIED},
    {"write_image", write_image, IMAGE, COPIED},
    {"read_image", read_image, HOST, COPIED},
    {"copy_image", copy_image, IMAGE, COPIED},
    {"fill_image", fill_image, IMAGE, FILLED},
    {"map_image", map_image, IMAGE, TOUCHED},
    {"image_to_buffer", image_to_buffer, BUFFER, COPIED},
    {"buffer_to_image", buffer_to_image, IMAGE, COPIED},
    {"copy_svm", copy_svm, SVM, COPIED},
    {"fill_svm", fill_svm, SVM, FILLED},
    {"map_svm", map_svm, SVM, TOUCHED},
};

static void clear_targets(void) {
    memset(host_target, 0, bytes);
    OK(clEnqueueWriteBuffer(queue, target, CL_TRUE, 0, bytes, host_target, NO_EVENTS));
    OK(clEnqueueWriteImage(queue, target_image, CL_TRUE, zero, square, 0, 0, host_target, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, svm_target, host_target, bytes, NO_EVENTS));
}

static int is_right(Target place, Effect effect) {
    if (place == BUFFER) OK(clEnqueueReadBuffer(queue, target, CL_TRUE, 0, bytes, host_target, NO_EVENTS));
    if (place == WIDE) read_rectangle();
    if (place == IMAGE)
        OK(clEnqueueReadImage(queue, target_image, CL_TRUE, zero, square, 0, 0, host_target, NO_EVENTS));
    if (place == SVM) OK(clEnqueueSVMMemcpy(queue, CL_TRUE, host_target, svm_target, bytes, NO_EVENTS));
    for (size_t i = 0; i < side * side; i++) {
        cl_uint expected = effect == COPIED ? host_source[i] : effect == FILLED || i == 0 ? FILLER : 0;
        if (host_target[i] != expected) return 0;
    }
    return 1;
}

static cl_mem buffer_of(size_t size, void *content) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, content ? CL_MEM_COPY_HOST_PTR : 0, size, content, &status);
    OK(status);
    return buffer;
}

static cl_mem image_of(void *content) {
    cl_int status;
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    cl_mem image = clCreateImage(context, content ? CL_MEM_COPY_HOST_PTR : 0, &format, &shape, content, &status);
    OK(status);
    return image;
}

static void allocate(size_t new_side) {
    side = square[0] = square[1] = lines[1] = new_side;
    square[2] = lines[2] = 1;
    lines[0] = side * sizeof(cl_uint);
    bytes = side * lines[0];
    host_source = malloc(bytes), host_target = malloc(bytes);
    for (size_t i = 0; i < side * side; i++) host_source[i] = i + 1;
    source = buffer_of(bytes, host_source), target = buffer_of(bytes, NULL), wide = buffer_of(2 * bytes, NULL);
    source_image = image_of(host_source), target_image = image_of(NULL);
    svm_source = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    svm_target = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, svm_source, host_source, bytes, NO_EVENTS));
}

static void (*enqueue)(void);
static void enqueue_and_wait(void) {
    enqueue();
    OK(clFinish(queue));
}

static void measure(size_t new_side, const char *size, int per_batch) {
    allocate(new_side);
    for (size_t i = 0; i < sizeof TRANSFERS / sizeof *TRANSFERS; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s", TRANSFERS[i].name, size);
        clear_targets();
        enqueue = TRANSFERS[i].enqueue;
        double time = median_time(enqueue_and_wait, per_batch);
        if (is_right(TRANSFERS[i].target, TRANSFERS[i].effect)) print(name, time);
        else fprintf(stderr, "%s gave a wrong result\n", name);
    }
}

int main(int argc, char **argv) {
    connect_to(argc > 1 ? argv[1] : "cpu");
    batches = 9;
    measure(SMALL, "1KiB", 100);
    measure(LARGE, "16MiB", 1);
    return 0;
}
