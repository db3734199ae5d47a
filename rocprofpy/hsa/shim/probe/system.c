/* Small services of the operating system. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"

__thread thread_t this_thread;

/* Bypasses stdio, whose stderr lock and buffer are the application's. */
void say(const char *format, ...) {
    char sentence[MAX_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "rocprofpy: process %d: %s\n", getpid(), sentence);
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

uint64_t monotonic_time(void) { return read_clock(CLOCK_MONOTONIC); }

/* The clock that ROCr converts the GPU's times to. */
uint64_t boot_time(void) { return read_clock(CLOCK_BOOTTIME); }

/* Passing the limit would raise SIGXFSZ in the application. */
bool file_size_is_allowed(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

void sleep_for(uint64_t nanoseconds) {
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){nanoseconds / SECOND, nanoseconds % SECOND}, NULL);
}

uint32_t thread_id(void) {
    if (!this_thread.id) this_thread.id = syscall(SYS_gettid);
    return this_thread.id;
}
