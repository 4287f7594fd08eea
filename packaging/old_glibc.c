/* What glibc 2.17 lacks, and the library or Debian's static LLVM and C++ libraries name. Packages link these instead. */

#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((weak)) int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library);

#pragma GCC visibility push(hidden)

/* Before glibc 2.18, a C++ object of a thread is not destroyed. */
int __cxa_thread_atexit(void (*destroy)(void *), void *object, void *library) {
    return __cxa_thread_atexit_impl ? __cxa_thread_atexit_impl(destroy, object, library) : 0;
}

/* Zero is always safe: reference counts are then atomic. */
char __libc_single_threaded;

pid_t gettid(void) {
    return syscall(SYS_gettid);
}

/* LLVM's timers would report this use of memory. */
struct heap_use {
    size_t fields[10];
};

struct heap_use mallinfo2(void) {
    return (struct heap_use){0};
}

uint32_t arc4random(void) {
    uint32_t number = 0;
    FILE *source = fopen("/dev/urandom", "re");
    if (source) {
        number = fread(&number, sizeof number, 1, source) ? number : 0;
        fclose(source);
    }
    return number;
}
