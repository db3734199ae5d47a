/* Whether a launch is inside the ranges that were asked for. The controller judges each path of names once.
 */
#include <stdlib.h>
#include <string.h>

#include "probe.h"

#define MOST_PATHS_KEPT (1u << 16)

static int by_id(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The messages of the ranges around a thread, in the order in which they opened, each ended by a NUL. */
static char *path_of(const Thread *thread, size_t *size) {
    uint32_t ids[2 * MOST_RANGES_JUDGED];
    pthread_mutex_lock(&probe.messages_lock);
    uint32_t count = probe.listed_count;
    memcpy(ids, probe.listed_ranges, count * sizeof *ids);
    pthread_mutex_unlock(&probe.messages_lock);
    for (uint32_t id = thread->range; id && count < 2 * MOST_RANGES_JUDGED; id = marker(id)->enclosing_id)
        ids[count++] = id;
    qsort(ids, count, sizeof *ids, by_id);
    *size = 0;
    for (uint32_t i = 0; i < count; i++) *size += marker(ids[i])->message.length + 1;
    char *path = count ? calloc(*size, 1) : NULL, *end = path;
    for (uint32_t i = 0; path && i < count; i++) {
        text_t message = marker(ids[i])->message;
        end = (char *)mempcpy(end, text_start(message), message.length) + 1;
    }
    return path;
}

static bool judge(const char *path, size_t size) {
    uint64_t key = hash_of_text(path, size);
    pthread_mutex_lock(&probe.messages_lock);
    probe.judged_paths.value_bytes = sizeof(uint64_t);
    uint64_t *known = map_find(&probe.judged_paths, key), selected = known && *known;
    pthread_mutex_unlock(&probe.messages_lock);
    if (known) return selected;

    size_t answer_size;
    uint8_t *answer = ask(ASK_RANGES, 0, path, size, &answer_size);
    selected = answer_size && *answer;
    free(answer);
    pthread_mutex_lock(&probe.messages_lock);
    known = probe.judged_paths.count < MOST_PATHS_KEPT ? map_insert(&probe.judged_paths, key) : NULL;
    if (known) *known = selected;
    pthread_mutex_unlock(&probe.messages_lock);
    return selected;
}

bool is_in_selected_ranges(Thread *thread) {
    if (!probe.settings.select_ranges) return true;
    uint32_t changes = __atomic_load_n(&probe.starts_and_stops, __ATOMIC_ACQUIRE);
    if (thread->judged.range != thread->range || thread->judged.starts_and_stops != changes) {
        size_t size;
        char *path = path_of(thread, &size);
        thread->judged = (JudgedRanges){thread->range, changes, path && judge(path, size)};
        free(path);
    }
    return thread->judged.selected;
}

void range_selection_start_afresh(void) {
    pthread_mutex_lock(&probe.messages_lock);
    map_free(&probe.judged_paths);
    pthread_mutex_unlock(&probe.messages_lock);
    __atomic_add_fetch(&probe.starts_and_stops, 1, __ATOMIC_RELEASE);
}
