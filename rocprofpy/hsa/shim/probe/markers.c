/* ROCTx marks and ranges. A thread's stack of ranges is the chain of their records. */
#include <string.h>

#include "probe.h"

#define LONGEST_MESSAGE (1u << 20)
#define MOST_MESSAGES_SHARED (1u << 16)
#define FNV_OFFSET 0xcbf29ce484222325ull
#define FNV_PRIME 0x100000001b3ull

static bool tracing(void) { return capture_start() && (probe.settings.traces & TRACE_MARKER_API); }

bool rocprofpy_has_ranges(void) { return tracing(); }

uint64_t hash_of_text(const char *text, size_t length) {
    uint64_t hash = FNV_OFFSET;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)text[i]) * FNV_PRIME;
    return hash | 1;
}

/* Messages repeat, so each is stored once. */
static text_t store_message(const char *message) {
    uint32_t length = strnlen(message, LONGEST_MESSAGE);
    uint64_t hash = hash_of_text(message, length);
    pthread_mutex_lock(&probe.messages_lock);
    text_t *known = map_find(&probe.messages, hash), text = {0};
    if (known && known->length == length && !memcmp(text_start(*known), message, length)) {
        text = *known;
    } else {
        char *room = text_append(length, &text);
        if (room) memcpy(room, message, length);
        known = probe.messages.count < MOST_MESSAGES_SHARED ? map_insert(&probe.messages, hash) : NULL;
        if (known) *known = text;
        if (known && room) probe.last_shared_message = text.offset;
    }
    pthread_mutex_unlock(&probe.messages_lock);
    return text;
}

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

void markers_keep(uint32_t id) {
    pthread_mutex_lock(&probe.messages_lock);
    if (id > probe.markers_kept) probe.markers_kept = id;
    pthread_mutex_unlock(&probe.messages_lock);
}

void rocprofpy_keep_markers(bool all) {
    pthread_mutex_lock(&probe.messages_lock);
    probe.keeps_all_markers = all;
    probe.markers_kept = probe.markers.header->reserved_records;
    pthread_mutex_unlock(&probe.messages_lock);
}

/* A range that lay wholly between two sessions is of use to none, and a server makes them for months. */
static bool take_back(uint32_t id) {
    if (!probe.settings.in_sessions || __atomic_load_n(&probe.keeps_all_markers, __ATOMIC_RELAXED))
        return false;
    text_t text = marker(id)->message;
    pthread_mutex_lock(&probe.messages_lock);
    bool taken = marker(id)->hidden && !probe.keeps_all_markers && id > probe.markers_kept &&
                 stream_take_back(&probe.markers, id - 1, 1);
    if (taken && text.offset > probe.last_shared_message)
        stream_take_back(&probe.strings, text.offset, text.length + 1);
    pthread_mutex_unlock(&probe.messages_lock);
    return taken;
}

static void end_range(Thread *thread, uint32_t id) {
    if (id == thread->range) {
        do thread->range = marker(thread->range)->enclosing_id;
        while (thread->range && marker(thread->range)->end);
        if (take_back(id)) return;
    }
    marker(id)->end = boot_time();
}

int rocprofpy_range_pop(void) {
    if (!this_thread.range_depth) return -1;
    if (this_thread.unrecorded_ranges) { /* once one is dropped, so are all that follow */
        this_thread.unrecorded_ranges--;
    } else if (this_thread.range) {
        end_range(&this_thread, this_thread.range);
    }
    return --this_thread.range_depth;
}

void range_enter(const char *message) {
    uint32_t id = begin_marker(MARKER_THREAD_RANGE, message);
    if (!id) return;
    this_thread.range = id;
    this_thread.range_depth++;
}

void range_leave(const char *message) {
    Thread *thread = &this_thread;
    for (uint32_t id = thread->range; id; id = marker(id)->enclosing_id) {
        if (marker(id)->end || strncmp(text_start(marker(id)->message), message, LONGEST_MESSAGE)) continue;
        end_range(thread, id);
        thread->range_depth--;
        return;
    }
}

static void list_started_range(uint32_t id, bool opens) {
    pthread_mutex_lock(&probe.messages_lock);
    if (opens && probe.listed_count < MOST_RANGES_JUDGED) probe.listed_ranges[probe.listed_count++] = id;
    for (uint32_t i = 0; !opens && i < probe.listed_count; i++)
        if (probe.listed_ranges[i] == id) probe.listed_ranges[i] = probe.listed_ranges[--probe.listed_count];
    pthread_mutex_unlock(&probe.messages_lock);
}

static void count_started_range(uint32_t id, int change) {
    list_started_range(id, change > 0);
    __atomic_add_fetch(&probe.started_ranges, change, __ATOMIC_RELAXED);
    __atomic_add_fetch(&probe.starts_and_stops, 1, __ATOMIC_RELEASE);
}

uint64_t rocprofpy_range_start(const char *message) {
    uint32_t id = begin_marker(MARKER_PROCESS_RANGE, message);
    if (id) count_started_range(id, 1);
    return id;
}

/* The id is the application's word, and may be anything. */
void rocprofpy_range_stop(uint64_t id) {
    if (!tracing() || !stream_holds(&probe.markers, id - 1)) return;
    if (marker(id)->kind != MARKER_PROCESS_RANGE || marker(id)->end) return;
    marker(id)->end = boot_time();
    count_started_range(id, -1);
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
    if (!tracing() || !probe.recording) return;
    if (paused) begin_marker(MARKER_PAUSE, "roctxProfilerPause");
    __atomic_store_n(&probe.paused, paused, __ATOMIC_RELAXED);
    if (!paused) begin_marker(MARKER_RESUME, "roctxProfilerResume");
}
