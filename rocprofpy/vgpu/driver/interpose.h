/* Standing in for a function of libc. */
#pragma once

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

/* The function that the program would have called without us. It has the type of `own`. */
#define NEXT_NAMED(own, name)                             \
    ({                                                    \
        static __typeof__(own) *_Atomic function;         \
        if (!function) function = dlsym(RTLD_NEXT, name); \
        (__typeof__(own) *)function;                      \
    })
#define NEXT(name) NEXT_NAMED(name, #name)
