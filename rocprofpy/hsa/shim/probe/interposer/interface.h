/* What the interposer library calls in the probe. Both are preloaded, so they need no link to each other. */
#pragma once

#include <stdbool.h>

#include "abi.h"

/* One wrapper serves for any signature: the six integer and two floating registers that HIP and HSA use,
 * and twelve words of the stack, which is more than any of their functions takes. */
#define ANY_PARAMETERS                                                                          \
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double x, double y, \
        StackWords rest
#define ANY_ARGUMENTS a, b, c, d, e, f, x, y, rest
typedef struct {
    uint64_t words[12];
} StackWords;
typedef uint64_t (*AnyFunction)(ANY_PARAMETERS);

/* calls.c: null if the call is not recorded. */
EXPORT call_record_t *rocprofpy_hip_call_begin(uint32_t function);
EXPORT void rocprofpy_hip_call_end(call_record_t *call);

/* hip_streams.c */
EXPORT void rocprofpy_hip_stream_made(uint64_t stream);
EXPORT void rocprofpy_hip_call_uses(call_record_t *call, uint64_t stream);

/* markers.c, besides the start and stop that abi.h declares */
EXPORT void rocprofpy_mark(const char *message);
EXPORT int rocprofpy_range_push(const char *message);
EXPORT int rocprofpy_range_pop(void);
EXPORT void rocprofpy_set_paused(bool paused);
