/* What `rocprofpy.range` calls. Two calls through ctypes would take all the time that a range may, so
 * entering and leaving are built-in functions of the interpreter's. They need only its stable ABI. */
#include "probe.h"

#define TAKES_ONE_OBJECT 8 /* METH_O */

__attribute__((weak)) const char *PyBytes_AsString(void *bytes);
__attribute__((weak)) void Py_IncRef(void *object);

typedef struct {
    const char *name;
    void *(*function)(void *module, void *argument);
    int flags;
    const char *documentation;
} PythonMethod;

static void *with_message(void (*act)(const char *), void *bytes) {
    const char *message = PyBytes_AsString(bytes);
    if (!message) return NULL;
    act(message);
    Py_IncRef(bytes);
    return bytes;
}

static void *enter(void *module, void *bytes) {
    (void)module;
    return with_message(range_enter, bytes);
}

static void *leave(void *module, void *bytes) {
    (void)module;
    return with_message(range_leave, bytes);
}

/* The PyMethodDef of either. */
void *rocprofpy_range_method(bool enters) {
    static PythonMethod methods[] = {{"leave", leave, TAKES_ONE_OBJECT, NULL},
                                     {"enter", enter, TAKES_ONE_OBJECT, NULL}};
    return &methods[enters];
}

/* A task or a generator takes its ranges along as one number, and puts them back when it goes on. */
uint64_t rocprofpy_ranges(void) {
    markers_keep(this_thread.range);
    return (uint64_t)this_thread.range_depth << 32 | this_thread.range;
}

void rocprofpy_set_ranges(uint64_t ranges) {
    /* A forked child has the numbers of its parent's ranges, and not their records. */
    if ((uint32_t)ranges && !(probe.markers.header && stream_holds(&probe.markers, (uint32_t)ranges - 1)))
        ranges = 0;
    this_thread.range = ranges;
    this_thread.range_depth = ranges >> 32;
    this_thread.unrecorded_ranges = 0;
}
