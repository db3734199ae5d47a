/* Small services of the operating system. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"

static __thread uint32_t cached_thread_id;

/* Bypasses stdio, whose stderr lock and buffer are the application's. */
void say(const char *format, ...) {
    char sentence[MAX_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "rocprofpy: process %d: %s\n", getpid(), sentence);
}

uint64_t monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void sleep_for(uint64_t nanoseconds) {
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){nanoseconds / SECOND, nanoseconds % SECOND}, NULL);
}

uint32_t thread_id(void) {
    if (!cached_thread_id) cached_thread_id = syscall(SYS_gettid);
    return cached_thread_id;
}

void forget_thread_id(void) { cached_thread_id = 0; }
