/* Preloaded, it stands in for a processor's counters with the system's own: time twice, and then nothing twice. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    struct perf_event_attr *event = (void *)a;
    if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) {
        event->type = PERF_TYPE_SOFTWARE;
        event->config = event->config <= PERF_COUNT_HW_INSTRUCTIONS ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
    }
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}

/* Run on its own, it fails if the system forbids even those. */
int main(void) {
    struct perf_event_attr event = {.size = sizeof event, .exclude_kernel = 1, .exclude_hv = 1};
    return syscall(SYS_perf_event_open, (long)&event, 0, -1, -1, 0, 0) < 0;
}
