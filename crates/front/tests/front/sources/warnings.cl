// case: flexible array member
struct list { int count; int items[]; };
kernel void k(global struct list *l) { l->items[0] = sizeof(*l); }
// case: pointer conversions
void f(const int *c, float *x) { int *a = c, *b = x; }
// case: too many initialisers
void f(void) { int a[1] = {1, 2}; char s[2] = "abc"; }
// case: printf formats
kernel void k(int n) { printf("%d %d\n", n); printf("%s\n", n); printf("%y\n", n); }
// case: static function without a body
static int f(void);
int g(void) { return f(); }
// case: constant indices out of bounds
constant int table[4] = {1, 2, 3, 4};
kernel void k(global int *out) {
    local int tile[2][8];
    int own[3] = {0};
    const int last = 3;
    own[last] = table[4];
    while (tile[2][0] < own[-1]) *out += 1;
}
// case: barriers that part of a group misses
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void few(global int *out, int n) {
    if (get_local_id(0) < 5) barrier(CLK_LOCAL_MEM_FENCE);
    int lid = get_local_id(0);
    for (int i = 0; i < n; i++)
        if (lid % 2 == 0 && n > 3) { out[lid] = i; barrier(CLK_GLOBAL_MEM_FENCE); }
}
__attribute__((reqd_work_group_size(8, 8, 1))) kernel void early(global int *out) {
    if (get_local_id(1) >= get_local_size(1) / 2) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
}
