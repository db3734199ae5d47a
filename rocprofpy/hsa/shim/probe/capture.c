/* The process's capture: its start, its end, and whether anything is being collected just now. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach.h"
#include "probe.h"

#define TIME_FOR_A_SUDDEN_EXIT (100 * MILLISECOND)
#define TIME_FOR_A_LAST_FLUSH SECOND

enum { UNTRIED, OPEN, FAILED };

static int state;
static pid_t owner;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static bool open_if(bool wanted, Stream *stream, const char *name, uint32_t record_bytes) {
    return !wanted || stream->header || stream_open(stream, probe.settings.folder, name, record_bytes);
}

/* A file that a session has asked for stays open, as a thread may still be in one of its calls. */
bool capture_open_traces(uint32_t traces) {
    return open_if(traces & (LIBRARY_CALLS | TRACE_HSA_API), &probe.calls, "calls.bin",
                   sizeof(call_record_t)) &&
           open_if((traces & LIBRARY_CALLS) && !(traces & TRACE_NO_ARGUMENTS), &probe.arguments,
                   "arguments.bin", sizeof(argument_record_t)) &&
           open_if(traces & TRACE_SCRATCH_MEMORY, &probe.scratch, "scratch.bin", sizeof(scratch_record_t)) &&
           open_if(traces & TRACE_HIP_EVENT, &probe.barriers, "barriers.bin", sizeof(barrier_record_t)) &&
           open_if(traces & TRACE_KFD, &probe.kfd_events, "kfd.bin", sizeof(kfd_record_t)) &&
           open_if(traces & TRACE_MARKER_API, &probe.markers, "markers.bin", sizeof(marker_record_t)) &&
           open_if(traces & TRACE_MEMORY_COPY, &probe.copies, "copies.bin", sizeof(copy_record_t)) &&
           open_if(traces & TRACE_MEMORY_ALLOCATION, &probe.allocations, "allocations.bin",
                   sizeof(allocation_record_t));
}

bool capture_open_code_streams(void) {
    const char *folder = probe.settings.folder;
    return stream_open(&probe.strings, folder, "strings.bin", 1) &&
           stream_open(&probe.code_objects, folder, "code_objects.bin", sizeof(code_object_record_t)) &&
           stream_open(&probe.kernels, folder, "kernels.bin", sizeof(kernel_record_t));
}

void capture_close_code_streams(void) {
    stream_close(&probe.strings);
    stream_close(&probe.code_objects);
    stream_close(&probe.kernels);
}

static bool open_streams(void) {
    const char *folder = probe.settings.folder;
    return (!probe.settings.config.launch_stacks || stacks_start(folder)) && capture_open_code_streams() &&
           stream_open(&probe.dispatches, folder, "dispatches.bin", sizeof(dispatch_record_t)) &&
           capture_open_traces(probe.settings.traces);
}

/* A signal handler of the application's can call exit on a thread that holds one of our locks. */
static bool locks_are_obtainable(void) {
    FOR_EACH_GPU(gpu)
        if (!lock_is_obtainable(&gpu->lock)) return false;
    return lock_is_obtainable(&probe.setup_lock);
}

/* HIP 5 never shuts HSA down. Everything stays in place, because later exit handlers may still dispatch. */
void capture_finish(void) {
    if (state != OPEN) return;
    if (!locks_are_obtainable()) {
        /* Every hook now stands aside. */
        probe.active = false;
        FOR_EACH_GPU(gpu) serializer_give_up(gpu);
        probe.gpu_count = 0;
        return;
    }
    pthread_mutex_lock(&probe.setup_lock);
    FOR_EACH_GPU(gpu) {
        launches_drain(gpu, NULL);
        /* Their threads call the runtime, which may be gone before they are. */
        pc_sampling_stop(gpu);
        if (gpu->counting.device_wide) counters_stop(gpu);
    }
    pthread_mutex_unlock(&probe.setup_lock);
    kfd_events_drain();
    attachment_finish();
    probe.dispatches.header->closed_at = boot_time();
}

/* Forked workers end by _exit, which runs no handler. It may be called from a signal handler or after vfork,
 * so this takes no lock, and leaves it to the completion threads to retire what has finished. */
static void close_at_once(void) {
    if (state != OPEN || getpid() != owner) return;
    uint64_t deadline = monotonic_time() + TIME_FOR_A_SUDDEN_EXIT;
    FOR_EACH_GPU(gpu)
        while (__atomic_load_n(&gpu->in_flight, __ATOMIC_RELAXED) && monotonic_time() < deadline)
            sleep_for(MILLISECOND);
    FOR_EACH_GPU(gpu) pc_sampling_flush_by(gpu, monotonic_time() + TIME_FOR_A_LAST_FLUSH);
    probe.dispatches.header->closed_at = boot_time();
}

EXPORT void _exit(int status) {
    close_at_once();
    for (;;) syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status) { _exit(status); }

/* The child has neither our threads nor the GPU's memory. If it has anything to record, it starts afresh. */
static void disown_in_child(void) {
    probe = (Probe){.loaded_at = probe.loaded_at};
    controller_disown_in_child();
    this_thread = (Thread){0};
    opening = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = UNTRIED;
}

/* Collection periods count from the program's start, however late it starts HSA. */
__attribute__((constructor)) static void note_start(void) { probe.loaded_at = boot_time(); }

static void watch_process(void) {
    atexit(capture_finish);
    pthread_atfork(NULL, NULL, disown_in_child);
}

static void own_process(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    owner = getpid();
    sem_init(&probe.call_pages.wanted, false, 0);
}

static bool open_capture(void) {
    own_process();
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

/* For a runtime that starts with no controller. The header says, as ever, whether the process has finished.
 */
bool capture_start_attachable(void) {
    static stream_header_t header;
    if (state != UNTRIED || !attach_is_allowed()) return false;
    own_process();
    probe.is_attachable = probe.paused = true;
    probe.dispatches = (Stream){.header = &header, .full = true};
    __atomic_store_n(&state, OPEN, __ATOMIC_RELEASE);
    return true;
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
    char *room = length < LONGEST_APPEND ? stream_append(&probe.strings, length + 1, &offset) : NULL;
    if (!room || offset > UINT32_MAX) return NULL;
    *text = (text_t){offset, length};
    return room;
}
