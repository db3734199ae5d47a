/* Whatever the simulator does not know, or the hardware would not allow, stops the process. */
#pragma once

#include <stddef.h>

#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

__attribute__((noreturn, cold, format(printf, 1, 2))) void fault(const char *format, ...);
__attribute__((cold, format(printf, 1, 2))) void notice(const char *format, ...);

/* Zeroed memory, or a fault. */
void *allocate(size_t bytes);
void *reallocate(void *memory, size_t bytes);
/* Zeroed pages that cost nothing until they are touched, or a fault. Release with munmap. */
void *reserve_pages(size_t bytes);
