/* ROCTx marks and ranges. A thread's stack of ranges is the chain of their records. */
#include <string.h>

#include "probe.h"

#define LONGEST_MESSAGE (1u << 20)
#define MOST_MESSAGES_SHARED (1u << 16)
#define FNV_OFFSET 0xcbf29ce484222325ull
#define FNV_PRIME 0x100000001b3ull

static bool tracing(void) { return capture_start() && (probe.settings.traces & TRACE_MARKER_API); }

/* Messages repeat, so each is stored once. */
static text_t store_message(const char *message) {
    uint32_t length = strnlen(message, LONGEST_MESSAGE);
    uint64_t hash = FNV_OFFSET;
    for (uint32_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)message[i]) * FNV_PRIME;
    pthread_mutex_lock(&probe.messages_lock);
    text_t *known = map_find(&probe.messages, hash | 1), text = {0};
    if (known && known->length == length && !memcmp(text_start(*known), message, length)) {
        text = *known;
    } else {
        char *room = text_append(length, &text);
        if (room) memcpy(room, message, length);
        known = probe.messages.count < MOST_MESSAGES_SHARED ? map_insert(&probe.messages, hash | 1) : NULL;
        if (known) *known = text;
    }
    pthread_mutex_unlock(&probe.messages_lock);
    return text;
}

static marker_record_t *marker(uint64_t id) { return stream_record(&probe.markers, id - 1); }

/* Returns its id, or zero if it is not recorded. */
static uint32_t begin_marker(uint32_t kind, const char *message) {
    if (!tracing()) return 0;
    bool is_range = kind == MARKER_THREAD_RANGE || kind == MARKER_PROCESS_RANGE || kind == MARKER_LAUNCH;
    bool hidden = kind == MARKER_LAUNCH || !collecting();
    if (hidden && !is_range) return 0;
    text_t text = store_message(message ?: "");
    uint64_t position, now = boot_time();
    marker_record_t *record = stream_append(&probe.markers, 1, &position);
    if (!record) return 0;
    *record = (marker_record_t){now, is_range ? 0 : now, text, thread_id(), this_thread.range, kind, hidden};
    return position + 1;
}

void rocprofpy_mark(const char *message) { begin_marker(MARKER_MARK, message); }

int rocprofpy_range_push(const char *message) {
    uint32_t id = begin_marker(MARKER_THREAD_RANGE, message);
    if (id) this_thread.range = id;
    else this_thread.unrecorded_ranges++;
    return this_thread.range_depth++;
}

int rocprofpy_range_pop(void) {
    if (!this_thread.range_depth) return -1;
    if (this_thread.unrecorded_ranges) { /* once one is dropped, so are all that follow */
        this_thread.unrecorded_ranges--;
    } else {
        marker(this_thread.range)->end = boot_time();
        this_thread.range = marker(this_thread.range)->enclosing_id;
    }
    return --this_thread.range_depth;
}

static void count_started_range(int change) {
    __atomic_add_fetch(&probe.started_ranges, change, __ATOMIC_RELAXED);
    __atomic_add_fetch(&probe.starts_and_stops, 1, __ATOMIC_RELEASE);
}

uint64_t rocprofpy_range_start(const char *message) {
    uint32_t id = begin_marker(MARKER_PROCESS_RANGE, message);
    if (id) count_started_range(1);
    return id;
}

/* The id is the application's word, and may be anything. */
void rocprofpy_range_stop(uint64_t id) {
    if (!tracing() || !stream_holds(&probe.markers, id - 1)) return;
    if (marker(id)->kind != MARKER_PROCESS_RANGE || marker(id)->end) return;
    marker(id)->end = boot_time();
    count_started_range(-1);
}

/* Started ranges are in no thread's chain, and a dispatch's record lacks the time of its launch. So while any
 * is open, launches name a marker that has that time. It serves until a range opens or closes. */
uint32_t range_at_launch(Thread *thread) {
    if (!__atomic_load_n(&probe.started_ranges, __ATOMIC_RELAXED)) return thread->range;
    uint32_t changes = __atomic_load_n(&probe.starts_and_stops, __ATOMIC_ACQUIRE);
    if (!thread->launch_marker || thread->starts_and_stops != changes ||
        marker(thread->launch_marker)->enclosing_id != thread->range) {
        if (thread->launch_marker) marker(thread->launch_marker)->end = boot_time();
        thread->launch_marker = begin_marker(MARKER_LAUNCH, NULL);
        thread->starts_and_stops = changes;
    }
    return thread->launch_marker ?: thread->range;
}

void rocprofpy_set_paused(bool paused) {
    if (!tracing()) return;
    if (paused) begin_marker(MARKER_PAUSE, "roctxProfilerPause");
    __atomic_store_n(&probe.paused, paused, __ATOMIC_RELAXED);
    if (!paused) begin_marker(MARKER_RESUME, "roctxProfilerResume");
}
