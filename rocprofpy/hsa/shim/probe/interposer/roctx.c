/* ROCTx, in place of both of AMD's libraries, so that it works with either or with none. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "interposer.h"

EXPORT void roctxMarkA(const char *message) { rocprofpy_mark(message); }
EXPORT int roctxRangePushA(const char *message) { return rocprofpy_range_push(message); }
EXPORT int roctxRangePop(void) { return rocprofpy_range_pop(); }
EXPORT uint64_t roctxRangeStartA(const char *message) { return rocprofpy_range_start(message); }
EXPORT void roctxRangeStop(uint64_t id) { rocprofpy_range_stop(id); }

/* As in rocprofv3, these act on the whole process whichever thread they name. */
EXPORT int roctxProfilerPause(uint64_t thread) {
    (void)thread;
    rocprofpy_set_paused(true);
    return 0;
}

EXPORT int roctxProfilerResume(uint64_t thread) {
    (void)thread;
    rocprofpy_set_paused(false);
    return 0;
}

EXPORT int roctxGetThreadId(uint64_t *thread) {
    if (thread) *thread = syscall(SYS_gettid);
    return thread ? 0 : -1;
}

void *roctx_function(const char *name) {
#define MATCH(function) \
    if (!strcmp(name, #function)) return function;
    MATCH(roctxMarkA)
    MATCH(roctxRangePushA)
    MATCH(roctxRangePop)
    MATCH(roctxRangeStartA)
    MATCH(roctxRangeStop)
    MATCH(roctxProfilerPause)
    MATCH(roctxProfilerResume)
    MATCH(roctxGetThreadId)
    return NULL;
}
