/* Tells whether any of the program's threads has run, and so may have stored into device memory. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "replay.h"

#define TIME_TO_GET_ON (200 * MICROSECOND)
#define LONGEST_WAIT SECOND
#define STANDARD_SIGNALS 0x7fffffffull
#define UNBLOCKABLE (1ull << (SIGKILL - 1) | 1ull << (SIGSTOP - 1))
#define FIELDS_BEFORE_BLOCKED 29 /* in a thread's stat file, from its state on */

typedef enum { HELPER, ASLEEP, READY } ThreadState;

/* A thread that blocks every signal is a library's helper, as ours are. */
static ThreadState state_of(uint32_t thread) {
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, line, sizeof line - 1);
    if (file >= 0) close(file);
    const char *state = size > 0 ? memrchr(line, ')', size) : NULL;
    if (!state) return HELPER;
    line[size] = 0;
    const char *field = state + 1;
    for (int i = 0; field && i < FIELDS_BEFORE_BLOCKED; i++) field = strchr(field + 1, ' ');
    if (field && (strtoull(field, NULL, 10) | UNBLOCKABLE) == STANDARD_SIGNALS) return HELPER;
    return state[2] == 'R' ? READY : ASLEEP;
}

/* The clock that pthread_getcpuclockid gives, from the thread's number. Zero once it has ended. */
static uint64_t time_of(uint32_t thread) {
    struct timespec used = {0};
    clock_gettime((clockid_t)(~thread << 3 | 6), &used);
    return used.tv_sec * SECOND + used.tv_nsec;
}

uint64_t settle_threads(uint32_t held_thread) {
    DIR *threads = opendir("/proc/self/task");
    uint64_t total = 0, since = monotonic_time();
    if (!threads) return since; /* which differs from every other answer */
    for (const struct dirent *entry; (entry = readdir(threads));) {
        uint32_t thread = strtoul(entry->d_name, NULL, 10);
        ThreadState state = thread && thread != held_thread ? state_of(thread) : HELPER;
        if (state == HELPER) continue;
        uint64_t used = time_of(thread);
        for (uint64_t enough = used + TIME_TO_GET_ON;
             state == READY && used < enough && monotonic_time() - since < LONGEST_WAIT;) {
            sleep_for(TIME_TO_GET_ON / 2);
            state = state_of(thread);
            used = time_of(thread);
        }
        total += used;
    }
    closedir(threads);
    return total;
}
