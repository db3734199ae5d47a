/* An OpenMP tool, which records what the runtime tells it as calls. The numbers are the specification's. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

#include "arguments.h"
#include "interposer.h"

#define DEEPEST_NESTING 64

enum { SCOPE_BEGIN = 1, SCOPE_END = 2 }; /* an endpoint can be both */

typedef void *(*Lookup)(const char *name);
typedef struct {
    int (*initialize)(Lookup lookup, int initial_device, void *data);
    void (*finalize)(void *data);
    uint64_t data;
} Tool;

typedef struct {
    uint16_t number;
    Signature signature;
} Event;

#define DESCRIBE(name, number, library, ...) static const Event name = {number, {__VA_ARGS__}};
FOR_EACH_OMPT_EVENT(DESCRIBE)

/* The scopes that a thread is in, outermost first. */
static __thread struct {
    struct {
        const Event *event;
        LibraryCall call;
        bool is_recorded;
    } open[DEEPEST_NESTING];
    uint32_t depth, too_deep;
} scopes;

static void begin(const Event *event, const Arguments *given) {
    if (scopes.depth == DEEPEST_NESTING) return (void)scopes.too_deep++;
    __typeof__(&scopes.open[0]) scope = &scopes.open[scopes.depth++];
    scope->event = event;
    scope->is_recorded = rocprofpy_library_call_begin(&scope->call, event->number, TRACE_OMPT);
    if (scope->is_recorded) arguments_record(&event->signature, given, false);
}

/* Also ends the scopes inside it. Some get no end: a `single` that GCC compiled, or those of a moved task. */
static void end(const Event *event) {
    if (scopes.too_deep) return (void)scopes.too_deep--;
    uint32_t depth = scopes.depth;
    while (depth && scopes.open[depth - 1].event != event) depth--;
    while (depth && scopes.depth >= depth)
        if (scopes.open[--scopes.depth].is_recorded)
            rocprofpy_library_call_end(&scopes.open[scopes.depth].call);
}

static void instant(const Event *event, const Arguments *given) {
    LibraryCall call;
    if (!rocprofpy_library_call_begin(&call, event->number, TRACE_OMPT)) return;
    arguments_record(&event->signature, given, false);
    rocprofpy_library_call_end(&call);
    call.record->end = call.record->start;
}

static void note(const Event *event, int endpoint, const Arguments *given) {
    if (endpoint == SCOPE_BEGIN) begin(event, given);
    else if (endpoint == SCOPE_END) end(event);
    else instant(event, given);
}

/* Every callback takes only integers and pointers, so each is declared with words, as many as it needs. */
typedef uint64_t Word;
#define SCOPE(event, endpoint, ...) note(&event, endpoint, &(Arguments){.registers = {__VA_ARGS__}})
#define INSTANT(event, ...) SCOPE(event, SCOPE_BEGIN | SCOPE_END, __VA_ARGS__)
#define UNUSED(name) Word name __attribute__((unused))

static void thread_begin(Word type) { INSTANT(omp_thread_begin, type); }
static void thread_end(void) { INSTANT(omp_thread_end, 0); }

static void parallel_begin(UNUSED(task), UNUSED(frame), UNUSED(region), Word threads, Word flags, Word code) {
    SCOPE(omp_parallel, SCOPE_BEGIN, threads, flags, code);
}

static void parallel_end(void) { end(&omp_parallel); }

static void implicit_task(int endpoint, UNUSED(region), UNUSED(task), Word threads, Word index, Word flags) {
    enum { INITIAL_TASK = 1 }; /* which is the whole program */
    if (!(flags & INITIAL_TASK)) SCOPE(omp_implicit_task, endpoint, threads, index, flags);
}

static void work(Word type, int endpoint, UNUSED(region), UNUSED(task), Word count, Word code) {
    SCOPE(omp_work, endpoint, type, count, code);
}

static void masked(int endpoint, UNUSED(region), UNUSED(task), Word code) {
    SCOPE(omp_masked, endpoint, code);
}

static void task_create(UNUSED(parent), UNUSED(frame), Word task, Word flags, Word has_dependences,
                        Word code) {
    INSTANT(omp_task_create, task, flags, has_dependences, code);
}

static void task_schedule(Word prior, Word status, Word next) {
    INSTANT(omp_task_schedule, prior, status, next);
}
static void cancel(UNUSED(task), Word flags, Word code) { INSTANT(omp_cancel, flags, code); }
static void flush(UNUSED(thread), Word code) { INSTANT(omp_flush, code); }

#define SYNCHRONIZATION(name)                                                            \
    static void name(Word kind, int endpoint, UNUSED(region), UNUSED(task), Word code) { \
        SCOPE(omp_##name, endpoint, kind, code);                                         \
    }
SYNCHRONIZATION(sync_region)
SYNCHRONIZATION(sync_region_wait)
SYNCHRONIZATION(reduction)

#define MUTEX(name, ...) \
    static void name(Word kind, ##__VA_ARGS__, Word id, Word code) { INSTANT(omp_##name, kind, id, code); }
MUTEX(lock_init, UNUSED(hint), UNUSED(implementation))
MUTEX(mutex_acquire, UNUSED(hint), UNUSED(implementation))
MUTEX(mutex_acquired)
MUTEX(mutex_released)
MUTEX(lock_destroy)

static void target(Word kind, int endpoint, Word device, UNUSED(task), UNUSED(own_task), UNUSED(data),
                   Word code) {
    SCOPE(omp_target_emi, endpoint, kind, device, code);
}

static void target_data_op(int endpoint, UNUSED(task), UNUSED(data), UNUSED(id), Word type, Word source,
                           Word source_device, Word destination, Word destination_device, Word bytes) {
    SCOPE(omp_target_data_op_emi, endpoint, type, source, source_device, destination, destination_device,
          bytes);
}

static void target_submit(int endpoint, UNUSED(data), UNUSED(id), Word teams) {
    SCOPE(omp_target_submit_emi, endpoint, teams);
}

static void device_initialize(Word device, Word type) { INSTANT(omp_device_initialize, device, type); }
static void device_finalize(Word device) { INSTANT(omp_device_finalize, device); }

static void device_load(Word device, Word file, UNUSED(offset), UNUSED(address), Word bytes) {
    INSTANT(omp_device_load, device, file, bytes);
}

static void device_unload(Word device, Word module) { INSTANT(omp_device_unload, device, module); }

static void error(Word severity, Word message, UNUSED(length), Word code) {
    INSTANT(omp_error, severity, message, code);
}

static const struct {
    int number;
    void *function;
    uint32_t category;
} callbacks[] = {
    {1, thread_begin, TRACE_OMPT_THREAD},
    {2, thread_end, TRACE_OMPT_THREAD},
    {3, parallel_begin, TRACE_OMPT_PARALLEL},
    {4, parallel_end, TRACE_OMPT_PARALLEL},
    {5, task_create, TRACE_OMPT_TASK},
    {6, task_schedule, TRACE_OMPT_TASK},
    {7, implicit_task, TRACE_OMPT_PARALLEL},
    {12, device_initialize, TRACE_OMPT_DEVICE},
    {13, device_finalize, TRACE_OMPT_DEVICE},
    {14, device_load, TRACE_OMPT_DEVICE},
    {15, device_unload, TRACE_OMPT_DEVICE},
    {16, sync_region_wait, TRACE_OMPT_SYNC},
    {17, mutex_released, TRACE_OMPT_MUTEX},
    {20, work, TRACE_OMPT_PARALLEL},
    {21, masked, TRACE_OMPT_PARALLEL},
    {23, sync_region, TRACE_OMPT_SYNC},
    {24, lock_init, TRACE_OMPT_MUTEX},
    {25, lock_destroy, TRACE_OMPT_MUTEX},
    {26, mutex_acquire, TRACE_OMPT_MUTEX},
    {27, mutex_acquired, TRACE_OMPT_MUTEX},
    {29, flush, TRACE_OMPT_SYNC},
    {30, cancel, TRACE_OMPT_SYNC},
    {31, reduction, TRACE_OMPT_PARALLEL},
    {33, target, TRACE_OMPT_TARGET},
    {34, target_data_op, TRACE_OMPT_TARGET},
    {35, target_submit, TRACE_OMPT_TARGET},
    {37, error, TRACE_OMPT_ERROR},
};
#define CALLBACK_COUNT (sizeof callbacks / sizeof *callbacks)

static int initialize(Lookup lookup, int initial_device, void *data) {
    (void)initial_device, (void)data;
    int (*set_callback)(int number, void *function) = lookup("ompt_set_callback");
    uint32_t traces = rocprofpy_traces(), chosen = 0;
    for (size_t i = 0; i < CALLBACK_COUNT; i++) chosen |= traces & callbacks[i].category;
    for (size_t i = 0; set_callback && i < CALLBACK_COUNT; i++)
        if (!chosen || (chosen & callbacks[i].category))
            set_callback(callbacks[i].number, callbacks[i].function);
    return set_callback != NULL;
}

static void finalize(void *data) { (void)data; }

/* A runtime takes one tool. If the program has one of its own, it keeps it. */
EXPORT Tool *ompt_start_tool(unsigned version, const char *runtime) {
    static Tool ours = {initialize, finalize, 0};
    __typeof__(&ompt_start_tool) next = real_dlsym(RTLD_NEXT, "ompt_start_tool");
    Tool *other = next ? next(version, runtime) : NULL;
    if (!(rocprofpy_traces() & TRACE_OMPT)) return other;
    const char *listed = getenv("OMP_TOOL_LIBRARIES");
    if (!other && !(listed && *listed)) return &ours;
    rocprofpy_say("the program has an OpenMP tool of its own, so OpenMP is not traced");
    return other;
}
