// case: what programs written for Clang rely on
#define LOG(format, args...) printf(format, ##args)
;
typedef struct { union { struct { float x, y; }; float2 both; }; } point;
enum wide { HUGE_FLAG = 1UL << 40, NEXT_FLAG };
inline __attribute__((always_inline)) int twice(const global int *__restrict__ p) { return ({ int v = *p; v + v; }); }
kernel void k(global int *out, point p) {
    __attribute__((aligned(16))) int scratch[4] __attribute__((unused));
    #pragma unroll 4
    for (int i = 0; i < 4; i++) scratch[i] = twice(out) + p.x;
    __attribute__((opencl_unroll_hint(2))) while (scratch[0]--) {}
    LOG("%s %d\n", __func__, scratch[1] ?: NEXT_FLAG > 0);
};
// case: constant expressions
struct padded { char a; int b[3]; float3 c; };
struct __attribute__((packed)) tight { char a; int b; };
typedef struct { char a; } __attribute__((aligned(8))) lone;
enum __attribute__((packed)) tiny { TINY = 200 };
constant int limit = 3 * 4;
#define SAME(a, b) _Static_assert((a) == (b), #a)
SAME(sizeof(struct padded), 32);
SAME(__builtin_offsetof(struct padded, b[2]), 12);
SAME((size_t)&((struct padded *)0)->c, 16);
SAME(sizeof(struct tight), 5);
SAME(sizeof(lone), 8);
SAME(sizeof(enum tiny), 1);
SAME(vec_step(int3), 4);
SAME(sizeof(0x80000000) + sizeof(2147483648), 12);
SAME(-1 < 0u, 0);
SAME(-1L < 0u, 1);
SAME(1 << 33, 2);
SAME(-7 / 2 * 10 + -7 % 2, -31);
SAME((uchar)-1 + (char)255, 254);
SAME(sizeof("ab" "c"), 4);
SAME(_Generic(1.0f, int: 1, float: 2, default: 3), 2);
kernel void k(void) { const int n = limit / 2; local int a[n][n + 1]; SAME(sizeof(a), 168); }
// case: own functions with the names of built-ins
float mix(float a, float b) { return a + b; }
static int __attribute__((overloadable)) pick(int a) { return a; }
static float __attribute__((overloadable)) pick(float a) { return a; }
kernel void k(global float *out, char c) { int min = pick(c), step = 1; out[min + step] = mix(pick(1.0f), 2); }
// case: conversions in calls of built-ins
kernel void k(global uint *u, global float4 *v, constant float *c, local int *l, short s) {
    atomic_add(u, 1);
    atomic_inc(l);
    *v = clamp(*v, 0, 1) + fmax(*v, 0) + pow(*v, 2) + mix(*v, v[1], 0.5f) + step(0.5f, *v) + ldexp(*v, 2);
    *v = vload4(0, c) + select(*v, v[1], isnan(*v)) + fract(*v, v + 1) + convert_float4(convert_uchar4_sat_rte(*v));
    *u = abs(s) + min(s, s) + max(s + 1, 0) + any(*v < 1) + as_uint((uchar4)s);
    event_t done = async_work_group_copy(l, (global int *)u, 4, 0);
    wait_group_events(1, &done);
}
// case: vector forms
typedef float triple __attribute__((ext_vector_type(3)));
kernel void k(global float8 *out, triple t, int i) {
    float4 a = {t, 1}, b = (float4)(t.hi, t.lo), c[2] = {1, a};
    a.odd.x = (float4)(1, 2, 3, 4).w + b[i];
    b[i] = c[i].s3;
    *out = (float8)(a < b ? a : 0, (int4)i ? 1.0f : 2.0f);
    uchar4 u = (uchar4)(i);
    u++, u <<= 1, u = ~u + (uchar)1, u = u >> u;
}
// case: declarators and old habits
typedef unsigned int uint;
typedef int row[3];
int none();
int first(int (*rows)[3], const row r, int last[static const 1]) { return (*rows)[0] + 1[r] + *last; }
constant char *constant names[] = {"a", "b"};
constant int numbers[] = {[2] = 1, 2, [0 ... 1] = 7}, *constant third = &numbers[2];
extern constant int later, nowhere[];
constant int later = 2;
kernel void other(local int *l) { *l = later; }
kernel void k(global void *bytes, local int *l) {
    unsigned long int a = 0; signed b = 0; long unsigned c = sizeof(int[2]);
    struct later_struct *p = NULL;
    __typeof__(a) d = p == 0 ? a : b + c;
    switch (d) { case 1 ... 3: other(l); default:; }
    *(global char *)(bytes + 1) = names[1][0] + *third;
}
// case: samplers
constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
const sampler_t linear = CLK_FILTER_LINEAR;
float4 fetch(read_only image2d_t image, sampler_t sampler) { return read_imagef(image, sampler, (float2)0); }
kernel void k(image2d_t in, write_only image2d_t out) {
    const sampler_t own = CLK_NORMALIZED_COORDS_TRUE;
    write_imagef(out, (int2)0, fetch(in, nearest) + fetch(in, linear) + fetch(in, own) + fetch(in, CLK_FILTER_LINEAR));
}
// case: half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *p, global half4 *v, half h) { *p = h * 2.0h + sqrt(p[1]); *v = *v * h + 1; }
// case: names that later versions reserve
kernel void k(global int *pipe) { int atomic_int = 0, queue_t = 1; *pipe = atomic_int + queue_t; }
// case: the generic address space and lasting variables, with -cl-std=CL2.0
int counter = 1, *cursor = &counter;
global atomic_int total = ATOMIC_VAR_INIT(0);
struct node { global struct node *next; };
int read(const int *p) { static int calls; return *p + calls++ + (to_local(p) != NULL) + get_fence(p); }
kernel void k(global int *g, local int *l, global int *global *table, struct node n) {
    int own = 0, *any = *g ? g : cursor;
    *(global int *)any = read(g) + read(l) + read(&own) + (any == l);
    atomic_fetch_add_explicit(&total, 1, memory_order_relaxed, memory_scope_device);
}
// case: pipes, with -cl-std=CL2.0
typedef struct { int a; char b; } packet;
kernel void k(pipe packet in, write_only pipe packet out) {
    packet p;
    reserve_id_t id = reserve_read_pipe(in, 1);
    if (is_valid_reserve_id(id) && read_pipe(in, id, 0, &p) == 0) commit_read_pipe(in, id);
    write_pipe(out, &p);
}
// case: blocks, with -cl-std=CL2.0
int (^const successor)(int) = ^(int n) { return n + 1; };
kernel void k(global int *out, queue_t queue) {
    struct { int a[2]; } pair = {1, 2};
    int (^add)(int) = ^int(int n) { return ^{ return n + pair.a[1]; }(); };
    *out = add(successor(1));
    void (^child)(local void *) = ^(local void *scratch) { k(out + pair.a[0], queue); };
    clk_event_t done;
    ndrange_t range;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 0, NULL, &done, child, 16u);
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, ^{ *out = get_kernel_work_group_size(^{}); });
}
// case: __has_builtin knows each kind of built-in
#if !__has_builtin(__builtin_offsetof) || !__has_builtin(__builtin_clzl) || !__has_builtin(__builtin_sqrtf) \
    || !__has_builtin(__builtin_memcpy) || __has_builtin(__builtin_alloca) || __has_builtin(sqrt)
#error wrong answer
#endif
// case: indices and barriers that only look wrong, with -Werror
struct message { int length; int words[1]; };
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void k(global int *out, global struct message *m, int n) {
    enum { WIDTH = 4 };
    int own[WIDTH] = {0}, grid[2][4] = {{0}}, lid = get_local_id(0);
    for (int *p = own; p != &own[WIDTH]; p++) *p = sizeof own[9] + m->words[5] + grid[0][7];
    if (WIDTH > 4) own[4] = 1;
    out[0] = WIDTH > 4 ? own[4] : own[3];
    switch (WIDTH) { case 8: own[7] = 1; }
    if (lid < 64) barrier(CLK_LOCAL_MEM_FENCE);
    if (lid >= 64) barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < n) barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 5 || n > 0) barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(1) == 0) barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 5) out[lid] = 1;
    for (int i = lid; i < 5; i += 64) out[i] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void any_size(void) { if (get_local_id(0) < 5) barrier(CLK_LOCAL_MEM_FENCE); }
