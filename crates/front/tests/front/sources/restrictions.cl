// case: kernel pointer without an address space
kernel void k(float *p) {}
// case: kernel pointer to private memory
kernel void k(private float *p) {}
// case: kernel pointer to generic memory, with -cl-std=CL2.0
kernel void k(const float *p) {}
// case: kernel pointer to a pointer
kernel void k(global float *global *p) {}
// case: pointer assigned across address spaces
kernel void k(global int *g, local int *l) { g = l; }
// case: pointer passed across address spaces
void f(int *p) {}
kernel void k(global int *g) { f(g); }
// case: pointer cast across address spaces
kernel void k(constant int *c) { global int *g = (global int *)c; }
// case: generic pointer narrowed without a cast, with -cl-std=CL3.0
void f(int *p) { local int *l = p; }
// case: constant pointer made generic, with -cl-std=CL3.0
void f(constant int *c) { const int *p = c; }
// case: kernel arguments that the host cannot size
kernel void k(bool a, size_t b, ptrdiff_t c, intptr_t d, uintptr_t e) {}
// case: kernel argument that is a typedef of size_t
typedef size_t count;
kernel void k(count n) {}
// case: event as a kernel argument
kernel void k(event_t e) {}
// case: such types inside a kernel argument
struct inner { size_t sizes[2]; };
struct outer { int a; struct inner b; };
typedef union { bool flag; int word; } choice;
kernel void k(struct outer o, choice c) {}
// case: pointer inside a kernel argument
struct list { global int *items; };
kernel void k(struct list l) {}
// case: kernel with a result
kernel int k(void) { return 0; }
// case: direct recursion
int f(int n) { return n ? n * f(n - 1) : 1; }
// case: indirect recursion
int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int step_down(int n) { return even(n - 1); }
int odd(int n) { return n != 0 && step_down(n); }
// case: function pointers
int f(int);
int (*constant table)(int);
void g(int callback(int)) { (void)&f; f; }
// case: bit-field
struct flags { uint ready : 1; };
// case: variable-length array
kernel void k(int n) { float a[n]; }
// case: variadic function
int sum(int count, ...);
// case: header of the C library
#include <stdio.h>
// case: auto and register
kernel void k(void) { auto int a; register int b; }
// case: extern and static, with -cl-std=CL1.1
extern constant int limit;
static int f(void) { return 0; }
// case: image modified
kernel void k(image2d_t a, image2d_t b) { a = b; }
// case: sampler modified
kernel void k(sampler_t a, sampler_t b) { a = b; }
// case: image and sampler in a struct
struct texture { image2d_t image; sampler_t sampler; };
// case: image and sampler in an array
void f(image2d_t images[2]) { sampler_t samplers[2]; }
// case: image and sampler behind a pointer
void f(image2d_t *image, sampler_t *sampler) {}
void g(image2d_t image) { &image; }
// case: image as a variable or a result
image2d_t f(image2d_t a) { image2d_t b = a; }
// case: sampler in the wrong address space
sampler_t a = 0;
kernel void k(void) { local sampler_t b; }
// case: event in a struct
struct copy { event_t done; };
// case: event at program scope, with -cl-std=CL2.0
event_t done;
// case: event in local memory
kernel void k(void) { local event_t done; }
// case: local variable in an inner scope
kernel void k(int n) { if (n) { local int shared; } }
// case: local variable in a function
void f(void) { local int shared; }
// case: local variable at program scope
local int shared;
// case: local variable with an initialiser
kernel void k(void) { local int shared = 0; }
// case: write to constant memory
constant int table[2] = {1, 2};
kernel void k(constant int *c) { table[0] = 1; ++*c; }
// case: constant variable without a constant initialiser
constant int a;
kernel void k(int n) { constant int b = n; }
// case: writable variable at program scope
int counter;
void f(void) { static int calls; }
// case: global variable in a function
kernel void k(void) { global int g; }
// case: parameter with an address space
kernel void k(global int n) {}
// case: function called main
void main(void) {}
// case: static kernel
static kernel void k(void) {}
// case: half without its extension
kernel void k(global half *p, global float *out) { half h; *out = p[0]; }
// case: features of later versions
kernel void k(read_write image2d_t image, global atomic_int *counter) { work_group_barrier(0); }
// case: misused blocks, with -cl-std=CL2.0
void f(int n, queue_t queue, ndrange_t range) {
    void (^first)(void) = ^{ n = 1; };
    void (^second)(void) = ^{ first(); };
    void (^third)(void);
    first = second;
    enqueue_kernel(queue, 0, range, ^(int i) {});
}
// case: misused pipes, with -cl-std=CL2.0
kernel void k(read_only pipe int in, read_write pipe int both) { float f; int i; read_pipe(in, &f); write_pipe(in, &i); }
// case: atomic used directly, with -cl-std=CL2.0
kernel void k(global atomic_int *counter) { *counter = 1; int n = *counter + 1; }
