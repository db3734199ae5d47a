/* Records the calls of HIP, HSA and other libraries, and knows which call a thread is in. */
#include "probe.h"

#define CALLS_BETWEEN_HURRIES 4096

static call_record_t *begin_call(uint32_t trace, uint32_t function, uint32_t *current) {
    uint64_t position;
    call_record_t *call = trace_append(trace, &probe.calls, &position);
    if (!call) return NULL;
    *current = position + 1;
    if (*current % CALLS_BETWEEN_HURRIES == 0 && !probe.is_attachable) call_pages_hurry();
    *call = (call_record_t){.thread_id = thread_id(), .function = function, .start = boot_time()};
    return call;
}

/* HIP calls its own public functions too. Those are not the application's calls. */
call_record_t *rocprofpy_hip_call_begin(uint32_t function) {
    if (this_thread.hip_call || !capture_start()) return NULL;
    return begin_call(HIP_CALLS, function, &this_thread.hip_call);
}

void rocprofpy_hip_call_end(call_record_t *call) {
    call->end = boot_time();
    this_thread.hip_call = 0;
}

bool rocprofpy_library_call_begin(LibraryCall *call, uint32_t function, uint32_t trace) {
    if (!(rocprofpy_traces() & trace)) return false;
    call->outer = this_thread.library_call;
    return (call->record = begin_call(trace, function, &this_thread.library_call));
}

void rocprofpy_library_call_end(const LibraryCall *call) {
    if (!this_thread.library_call) return; /* it began before a fork, and its record is the parent's */
    call->record->end = boot_time();
    this_thread.library_call = call->outer;
}

argument_record_t *rocprofpy_arguments_append(bool of_hip, uint32_t count) {
    if (!probe.arguments.header || (probe.settings.traces & TRACE_NO_ARGUMENTS)) return NULL;
    uint64_t position;
    argument_record_t *records = stream_append(&probe.arguments, count, &position);
    if (!records) return NULL;
    records->call = of_hip ? this_thread.hip_call : this_thread.library_call;
    records->record_count = count;
    return records;
}

uint32_t rocprofpy_traces(void) { return capture_start() ? probe.settings.traces : 0; }

void rocprofpy_say(const char *sentence) { say("%s", sentence); }

#define LIST(name, number) [number] = NULL,
static AnyFunction originals[] = {FOR_EACH_HSA_FUNCTION(LIST)};

/* Calls can nest: an iteration's callback makes more of them. */
__attribute__((noinline)) static uint64_t trace(ANY_PARAMETERS, uint32_t function) {
    uint32_t *current = &this_thread.hsa_call, outer = *current;
    call_record_t *call = probe.active ? begin_call(TRACE_HSA_API, function, current) : NULL;
    uint64_t result = originals[function](ANY_ARGUMENTS);
    if (call) call->end = boot_time();
    *current = outer;
    return result;
}

#define DEFINE(name, number) \
    static uint64_t traced_##name(ANY_PARAMETERS) { return trace(ANY_ARGUMENTS, number); }
FOR_EACH_HSA_FUNCTION(DEFINE)

static void wrap(const char *name, uint32_t function, AnyFunction wrapper) {
    void **slot = api_slot(name);
    if (!slot) return;
    originals[function] = *slot;
    *slot = wrapper;
}

#define WRAP(name, number) wrap(#name, number, traced_##name);
void calls_hook(void) { FOR_EACH_HSA_FUNCTION(WRAP) }
