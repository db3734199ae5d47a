#include "fault.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

static void print_line(const char *format, va_list arguments) {
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    dprintf(STDERR_FILENO, "rocprofpy virtual GPU: %s\n", message);
}

void notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void fault(const char *format, ...) {
    /* Of several threads that fault at once, the first speaks. */
    static pthread_mutex_t first = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&first);
    /* Keep what the program printed, unless one of its threads holds the stream. */
    if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    /* Exit handlers would wait for this GPU forever. */
    _exit(EX_SOFTWARE);
}

static void *required(void *memory, size_t bytes) {
    if (!memory || memory == MAP_FAILED)
        fault("the host is out of memory (%zu more bytes were needed)", bytes);
    return memory;
}

void *allocate(size_t bytes) { return required(calloc(1, bytes), bytes); }

void *reallocate(void *memory, size_t bytes) { return required(realloc(memory, bytes), bytes); }

void *reserve_pages(size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return required(mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), bytes);
}
