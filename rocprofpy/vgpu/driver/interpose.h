/* Standing in for a function of libc. */
#pragma once

#include <dlfcn.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* Before glibc 2.36, dlsym gives the oldest version of a function that has several. */
static inline void *find_next(const char *name) {
    const char *version = strstr(name, "glob")            ? "GLIBC_2.27"
                          : strstr(name, "nftw")          ? "GLIBC_2.3.3"
                          : strcmp(name, "realpath") == 0 ? "GLIBC_2.3"
                                                          : NULL;
    return version ? dlvsym(RTLD_NEXT, name, version) : dlsym(RTLD_NEXT, name);
}

/* The function that the program would have called without us. It has the type of `own`. */
#define NEXT_NAMED(own, name)                      \
    ({                                             \
        static __typeof__(own) *_Atomic function;  \
        if (!function) function = find_next(name); \
        (__typeof__(own) *)function;               \
    })
#define NEXT(name) NEXT_NAMED(name, #name)
