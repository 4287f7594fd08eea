/* Runs a kernel on a system that is unlike this one. The program takes the place of some of the C library's functions.

   system cgroup ROOT   finds /proc/self/cgroup and /sys/fs/cgroup under ROOT, and prints the compute units
   system FAULT         has each write to the cache meet the fault: read_only, full, killed, or none */
#define _GNU_SOURCE
#include "client.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static const char *root, *fault = "";
static _Atomic int cache_file = -1, has_tried;

static int is(const char *name) { return !strcmp(fault, name); }

static const char *moved(const char *path) {
    static _Thread_local char buffer[4096];
    if (!root || !strstr(path, "/cgroup")) return path;
    snprintf(buffer, sizeof buffer, "%s%s", root, path);
    return buffer;
}

static int refuse(int error) {
    has_tried = 1;
    errno = error;
    return -1;
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *result) {
    return syscall(SYS_statx, folder, moved(path), flags, mask, result);
}

int mkdir(const char *path, mode_t mode) { return is("read_only") ? refuse(EROFS) : syscall(SYS_mkdirat, AT_FDCWD, path, mode); }

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    int file = syscall(SYS_openat, AT_FDCWD, moved(path), flags, mode);
    if (flags & O_CREAT) cache_file = file;
    return file;
}

ssize_t write(int file, const void *bytes, size_t count) {
    if (file != cache_file || is("none")) return syscall(SYS_write, file, bytes, count);
    syscall(SYS_write, file, bytes, count / 2);
    if (is("killed")) kill(getpid(), SIGKILL);
    return refuse(ENOSPC);
}

int close(int file) {
    if (file == cache_file) {
        cache_file = -1;
        has_tried = 1;
    }
    return syscall(SYS_close, file);
}

int main(int count, char **arguments) {
    cl_uint units;
    CHECK(count > 1);
    if (count > 2) root = arguments[2];
    else fault = arguments[1];
    open_device();
    build_and_run(0, 100);
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("%u", units);
    /* The cache is written in the background. */
    while (!root && !has_tried) usleep(1000);
    return 0;
}
