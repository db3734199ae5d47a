/* The process's capture: its start, its end, and whether anything is being collected just now. */
#include <stdlib.h>

#include "probe.h"

enum { UNTRIED, OPEN, FAILED };

static int state;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static bool open_if(uint32_t trace, stream_t *stream, const char *name, uint32_t record_bytes) {
    return !(probe.settings.traces & trace) || stream_open(stream, probe.settings.folder, name, record_bytes);
}

static bool open_streams(void) {
    const char *folder = probe.settings.folder;
    return stream_open(&probe.strings, folder, "strings.bin", 1) &&
           stream_open(&probe.code_objects, folder, "code_objects.bin", sizeof(code_object_record_t)) &&
           stream_open(&probe.kernels, folder, "kernels.bin", sizeof(kernel_record_t)) &&
           stream_open(&probe.dispatches, folder, "dispatches.bin", sizeof(dispatch_record_t)) &&
           open_if(TRACE_HIP_API | TRACE_HSA_API, &probe.calls, "calls.bin", sizeof(call_record_t)) &&
           open_if(TRACE_MARKER_API, &probe.markers, "markers.bin", sizeof(marker_record_t)) &&
           open_if(TRACE_MEMORY_COPY, &probe.copies, "copies.bin", sizeof(copy_record_t)) &&
           open_if(TRACE_MEMORY_ALLOCATION, &probe.allocations, "allocations.bin",
                   sizeof(allocation_record_t));
}

/* A signal handler of the application's can call exit on a thread that holds one of our locks. */
static bool locks_are_obtainable(void) {
    FOR_EACH_GPU (gpu)
        if (!comes_free(&gpu->lock)) return false;
    return comes_free(&probe.setup_lock);
}

/* HIP 5 never shuts HSA down. Everything stays in place, because later exit handlers may still dispatch. */
void capture_finish(void) {
    if (state != OPEN) return;
    if (!locks_are_obtainable()) {
        /* Every hook now stands aside. */
        probe.active = false;
        probe.gpu_count = 0;
        return;
    }
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU (gpu) {
        launches_drain(gpu, NULL);
        /* Its thread calls the runtime, which may be gone before that thread is. */
        if (gpu->counting.sampler) counters_stop(gpu);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    probe.dispatches.header->closed_at = boot_time();
}

/* The child has neither our threads nor the GPU's memory. If it has anything to record, it starts afresh. */
static void disown_in_child(void) {
    probe = (probe_t){.loaded_at = probe.loaded_at};
    controller_disown_in_child();
    this_thread = (thread_t){0};
    opening = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = UNTRIED;
}

/* Collection periods count from the program's start, however late it starts HSA. */
__attribute__((constructor)) static void note_start(void) { probe.loaded_at = boot_time(); }

static void watch_process(void) {
    atexit(capture_finish);
    pthread_atfork(NULL, NULL, disown_in_child);
}

static bool open_capture(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    size_t size;
    settings_t *settings = ask(ASK_SETTINGS, 0, NULL, 0, &size);
    if (size == sizeof *settings) probe.settings = *settings;
    free(settings);
    probe.paused = probe.settings.start_paused;
    probe.messages.value_bytes = sizeof(text_t);
    probe.hip_streams.value_bytes = sizeof(uint64_t);
    if (!probe.settings.in_sessions) probe.recording = &probe.dispatches;
    return size == sizeof *settings && open_streams();
}

/* HIP calls and markers can come before HSA starts, or without it. */
bool capture_start(void) {
    if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) == UNTRIED && controller_is_known()) {
        pthread_mutex_lock(&opening);
        if (state == UNTRIED) __atomic_store_n(&state, open_capture() ? OPEN : FAILED, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&opening);
    }
    return state == OPEN;
}

static bool inside_a_period(uint64_t elapsed) {
    for (uint32_t i = 0; i < probe.settings.period_count; i++) {
        const period_t *period = &probe.settings.periods[i];
        uint64_t cycle = period->delay + period->length;
        if (!period->repeats || elapsed / cycle < period->repeats) return elapsed % cycle >= period->delay;
        elapsed -= cycle * period->repeats;
    }
    return false;
}

bool collecting(void) {
    if (__atomic_load_n(&probe.paused, __ATOMIC_RELAXED)) return false;
    return !probe.settings.period_count || inside_a_period(boot_time() - probe.loaded_at);
}

const char *text_start(text_t text) { return stream_record(&probe.strings, text.offset); }

/* Leaves a NUL after the text. */
char *text_append(uint32_t length, text_t *text) {
    uint64_t offset;
    char *room = stream_append(&probe.strings, length + 1ull, &offset);
    if (!room || offset > UINT32_MAX) return NULL;
    *text = (text_t){offset, length};
    return room;
}
