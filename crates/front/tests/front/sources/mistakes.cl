// case: several syntax errors
kernel void k(global int *out) {
    int a = 1
    out[0] = a;
    for (int i = 0; i < ; i++) out[i] = 0;
    out[1] = (a + 2;
    if (a) { out[2] = ; } else { out[3] = 1; }
    out[4] = missing;
}
// case: unclosed body
kernel void k(void) { if (1) {
// case: keyword as a name
kernel void k(void) { int local = 1; }
// case: misspelt names
kernel void k(global flaot4 *out, int count) { out[get_gobal_id(0)] = cuont + cuont; }
// case: names from C and CUDA
kernel void k(global float *out) { uint32_t i = threadIdx.x; out[i] = sqrtf(2.0f); float2 v = make_float2(0, 0); }
// case: members
struct point { int left, top; };
void f(struct point p, struct point *q) { p.lfet = q.top + p->top; }
// case: swizzles
void f(float2 a, float4 b) { a.z; b.xg; b.xxyyz; b.xx = a; &b.x; }
// case: mixed vectors
void f(float4 f, int4 i, uchar4 c, float2 g) { f + i; f = i; (float4)i; c + 1; f * 2.0; f + g; if (i) {} }
// case: vector literals
void f(float2 g, int2 i) { (float4)(1, 2, 3); (float4)(g, i); }
// case: no overload
void f(float4 a, float2 b) { dot(a, b); get_global_id(); convert_int2(a); as_int2(a); }
// case: ambiguous overloads
void f(uint u, float x) { sqrt(2); min(u, 0); pow(x, 2.0); }
// case: operators
struct s { int a; };
void f(float x, struct s s, int *p) { x % 2; ~x; s + 1; p * 2; x ? 1 : 2; *x; x[0]; x(); }
// case: assignments
void f(const int a, int *p) { int b[2], c[2]; a = 1; b = c; a + 1 = 2; p = 1; int d = p; }
// case: jumps
int f(int n) { break; continue; case 1:; goto nowhere; here: here: switch (n) { case 1: case 2 - 1: case n:; } return; }
// case: declared twice
int f(int a) { int a; return 0; }
int f(int a) { return 1; }
float f(float a);
struct s { int a, a; };
// case: incomplete types
struct later;
void f(struct later *p) { struct later v; sizeof(*p); p + 1; int a[]; }
// case: initialisers
struct s { int a; };
void f(void) { int a[2] = 1; int b[2] = {[2] = 1}; struct s c = {.b = 1}; int d[-1]; float4 e = {1, 2}; }
// case: attributes
kernel __attribute__((reqd_work_group_size(0, 1))) void k(void) { int a __attribute__((aligned(3))); }
// case: assertion and assembly
_Static_assert(sizeof(int) == 8, "wide ints");
void f(void) { __asm__("nop"); }
// case: jumps into a statement expression
int f(int n) { goto inside; switch (n) { n += ({ inside: case 1: goto inside; 2; }); } return n; }
// case: invalid parts of constants
struct s { unknown a; };
void f(void) { int a[1 && !missing], b[(struct s){}.a]; }
// case: misplaced parts, with -cl-std=CL2.0
enum small : char { BIG = 300 };
__attribute__((reqd_work_group_size(1, 1, 1))) void f(pipe int *p) { atomic_int a = 1; if (1) int b; }
// case: Clang's built-ins
void f(float4 v, int i) { __builtin_shufflevector(v, v, 0, 8); __builtin_shufflevector(v, v, i, 0); __builtin_convertvector(v, int2); }
// case: GNU declarations
int old(a, b) int a, a, c; { return a; }
typedef int Odd __attribute__((vector_size(12)));
union Either { int i; float f; };
void f(__auto_type x) { (union Either)1L; }
