/* Small services of the operating system. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"

__thread Thread this_thread;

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

/* The application's signals must go to its own threads. */
bool start_thread(pthread_t *thread, void *(*work)(void *), void *data) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, NULL, work, data);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error) SAY_ONCE("cannot start a thread (%s); the program runs on unprofiled", strerror(error));
    return !error;
}

bool lock_is_obtainable(pthread_mutex_t *lock) {
    uint64_t deadline = read_clock(CLOCK_REALTIME) + STALL_TIME;
    if (pthread_mutex_timedlock(lock, &(struct timespec){deadline / SECOND, deadline % SECOND})) return false;
    pthread_mutex_unlock(lock);
    return true;
}

void condition_initialize(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
}

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t time) {
    pthread_cond_timedwait(condition, lock, &(struct timespec){time / SECOND, time % SECOND});
}

uint32_t thread_id(void) {
    if (!this_thread.id) this_thread.id = syscall(SYS_gettid);
    return this_thread.id;
}
