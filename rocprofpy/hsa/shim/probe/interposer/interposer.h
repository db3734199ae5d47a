/* The interposer stands in front of HIP, ROCTx and other libraries. It is preloaded only when one is traced.
 */
#pragma once

#include "interface.h"

/* lookup.c */
void *real_dlsym(void *handle, const char *name);

/* wrappers.c and roctx.c: our function of that name, or null. */
void *wrapper_of(const char *name, void **original);
void *roctx_function(const char *name);
