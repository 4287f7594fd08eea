/* Ways in which a host process may treat the library. Each function that is not static is one: the argument names it. */
#define _GNU_SOURCE
#include "client.h"
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void work(void) { build_and_run(0, 1 << 16); }

void plain(void) {
    open_device();
    work();
    close_device();
}

static void last_work(void) {
    work();
    close_device();
    CHECK(write(1, "done", 4) == 4);
}

/* The handler is registered before the library is loaded, so it runs after any of the library's own. */
void at_exit(void) {
    atexit(last_work);
    open_device();
    work();
}

/* The dynamic linker runs this, as it does the static destructors of a C++ library, after all exit handlers. */
static int destructor_works;
__attribute__((destructor)) static void destructor(void) {
    if (destructor_works) last_work();
}

void static_destructor(void) {
    destructor_works = 1;
    open_device();
    work();
}

static void end_of_thread(void *unused) { last_work(); }

/* The key's destructor runs after those of the library's thread-local variables. */
static void *with_key(void *unused) {
    pthread_key_t key;
    open_device();
    work();
    CHECK(!pthread_key_create(&key, end_of_thread) && !pthread_setspecific(key, &key));
    return NULL;
}

void thread_destructor(void) { on_thread(with_key, NULL, 1 << 20); }

static void *plain_thread(void *unused) {
    plain();
    return NULL;
}

void small_stack(void) { on_thread(plain_thread, NULL, SMALL_STACK); }

static void (*function(void *library, const char *name))() {
    void (*found)() = dlsym(library, name);
    CHECK(found);
    return found;
}

/* The host's LLVM has the same names as ours, and options of the same names, which it refuses to see twice. */
static void use_llvm(void) {
    const char *options[] = {"host", "-disable-lsr"};
    void *llvm = dlopen("libLLVM.so.22.1", RTLD_NOW | RTLD_GLOBAL);
    CHECK(llvm);
    function(llvm, "LLVMInitializeX86TargetInfo")();
    function(llvm, "LLVMInitializeX86Target")();
    function(llvm, "LLVMParseCommandLineOptions")(2, options, "");
}

void llvm_before(void) {
    use_llvm();
    plain();
}

void llvm_after_and_shut_down(void) {
    plain();
    use_llvm();
    function(RTLD_DEFAULT, "LLVMShutdown")();
    plain();
}

void file_size_limit(void) {
    /* Its build takes long enough to be cached, on this thread. */
    enum { FUNCTIONS = 5000 };
    char *source = malloc(FUNCTIONS * 64), *end = source;
    for (int i = 0; i < FUNCTIONS; i++) end += sprintf(end, "int f%d(int x) { return x * %d; }\n", i, i);
    strcpy(end, "kernel void k(void) {}");
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}));
    open_device();
    OK(clReleaseKernel(build(source, "")));
    work();
}

static void in_child(void (*body)(cl_mem, cl_event), cl_mem buffer, cl_event event) {
    int status;
    pid_t child = fork();
    if (!child) {
        alarm(60);
        body(buffer, event);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void poll_for_failure(cl_mem buffer, cl_event last) {
    while (status_of(last) > 0) usleep(100);
    CHECK(status_of(last) < 0);
}

static void read_twice(cl_mem buffer, cl_event last) {
    int first;
    CHECK(read_first(buffer, &first) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(read_first(buffer, &first));
    work();
}

/* The kernel ends only when the parent lets it. */
void fork_during_a_command(void) {
    static volatile int go;
    cl_event running, last;
    open_device();
    cl_kernel kernel = build("kernel void k(volatile global int *go) { while (!atomic_or(go, 0)); }", "");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof go, (void *)&go, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, &running));
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &last));
    while (status_of(running) > CL_RUNNING) usleep(100);
    in_child(poll_for_failure, buffer, last);
    in_child(read_twice, buffer, last);
    go = 1;
    OK(clWaitForEvents(1, &last));
}

enum { LAUNCHES = 500 };
static int launched;

/* On a busy machine even a short command may outlast the patience of `fork`. */
static void count_launches(cl_mem buffer, cl_event last) {
    int count;
    cl_int status = read_first(buffer, &count);
    CHECK(status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || (status == CL_SUCCESS && count == launched));
}

void fork_amid_short_commands(void) {
    open_device();
    cl_kernel kernel = build("kernel void k(global int *count) { ++*count; }", "");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof launched, &launched, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int round = 0; round < 100; round++) {
        cl_event gate = clCreateUserEvent(context, NULL);
        for (int i = 0; i < LAUNCHES; i++, launched++)
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &gate, NULL));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        usleep(round * 3);
        in_child(count_launches, buffer, NULL);
    }
    int count;
    OK(read_first(buffer, &count));
    CHECK(count == launched);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    function(RTLD_DEFAULT, arguments[1])();
    return 0;
}
