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
