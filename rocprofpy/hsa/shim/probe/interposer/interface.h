/* What the interposer library calls in the probe. Both are preloaded, so they need no link to each other. */
#pragma once

#include <stdbool.h>

#include "abi.h"

/* One wrapper serves for any signature: the six integer and two floating registers that HIP and HSA use,
 * and sixteen words of the stack, which is as many as any traced function takes. */
#define ANY_PARAMETERS                                                                          \
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double x, double y, \
        StackWords rest
#define ANY_ARGUMENTS a, b, c, d, e, f, x, y, rest
typedef struct {
    uint64_t words[STACK_PLACES];
} StackWords;
typedef uint64_t (*AnyFunction)(ANY_PARAMETERS);

/* calls.c: null if the call is not recorded. */
EXPORT call_record_t *rocprofpy_hip_call_begin(uint32_t function);
EXPORT void rocprofpy_hip_call_end(call_record_t *call);

/* The same for any other library. These nest. */
typedef struct {
    call_record_t *record;
    uint32_t outer;
} LibraryCall;
EXPORT bool rocprofpy_library_call_begin(LibraryCall *call, uint32_t function, uint32_t trace);
EXPORT void rocprofpy_library_call_end(const LibraryCall *call);
/* Room for the arguments of the call that this thread has just begun, or null. */
EXPORT argument_record_t *rocprofpy_arguments_append(bool of_hip, uint32_t count);
EXPORT uint32_t rocprofpy_traces(void);
EXPORT void rocprofpy_say(const char *sentence);

/* hip_streams.c */
EXPORT void rocprofpy_hip_stream_made(uint64_t stream);
EXPORT void rocprofpy_hip_call_uses(call_record_t *call, uint64_t stream);

/* markers.c, besides the start and stop that abi.h declares */
EXPORT void rocprofpy_mark(const char *message);
EXPORT int rocprofpy_range_push(const char *message);
EXPORT int rocprofpy_range_pop(void);
EXPORT void rocprofpy_set_paused(bool paused);
