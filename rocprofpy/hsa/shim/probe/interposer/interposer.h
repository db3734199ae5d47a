/* The interposer stands in front of HIP and ROCTx. It is preloaded only when one of them is traced. */
#pragma once

#include "interface.h"

/* lookup.c */
void *real_dlsym(void *handle, const char *name);

/* hip.c and roctx.c: our function of that name, or null. */
void *hip_wrapper(const char *name, void **original);
void *roctx_function(const char *name);
