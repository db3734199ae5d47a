/* Keeps the program's copies and fills out of a replay's way, and notes work that we cannot follow. */
#include "replay.h"

static uint32_t copy_at_once(void *to, void *from, size_t size) {
    return AS_WRITER(unwatched.hsa_memory_copy(to, from, size));
}

static uint32_t fill(void *memory, uint32_t value, size_t count) {
    return AS_WRITER(unwatched.hsa_amd_memory_fill(memory, value, count));
}

static uint32_t read_file(uint64_t file, void *memory, uint64_t size, int64_t offset, void *copied,
                          void *error) {
    return AS_WRITER(unwatched.hsa_amd_ais_file_read(file, memory, size, offset, copied, error));
}

/* ROCr never signals a copy of no bytes. */
static uint32_t copy_linear(void *to, hsa_agent_t destination, void *from, hsa_agent_t source, size_t bytes,
                            uint32_t count, void *dependencies, hsa_signal_t done) {
    copy_begin(count, dependencies);
    uint32_t status =
        unwatched.hsa_amd_memory_async_copy(to, destination, from, source, bytes, count, dependencies, done);
    return copy_end(status, count, dependencies, bytes ? done : NO_SIGNAL);
}

static uint32_t copy_on_engine(void *to, hsa_agent_t destination, void *from, hsa_agent_t source,
                               size_t bytes, uint32_t count, void *dependencies, hsa_signal_t done,
                               uint32_t engine, bool force_sdma) {
    copy_begin(count, dependencies);
    uint32_t status = unwatched.hsa_amd_memory_async_copy_on_engine(
        to, destination, from, source, bytes, count, dependencies, done, engine, force_sdma);
    return copy_end(status, count, dependencies, bytes ? done : NO_SIGNAL);
}

static uint32_t copy_rectangle(void *to, void *to_offset, void *from, void *from_offset, hsa_dim3_t *range,
                               hsa_agent_t agent, uint32_t direction, uint32_t count, void *dependencies,
                               hsa_signal_t done) {
    copy_begin(count, dependencies);
    uint32_t status = unwatched.hsa_amd_memory_async_copy_rect(to, to_offset, from, from_offset, range, agent,
                                                               direction, count, dependencies, done);
    return copy_end(status, count, dependencies,
                    range && range->x && range->y && range->z ? done : NO_SIGNAL);
}

static uint32_t copy_batch(void *copies, uint32_t count, uint32_t dependency_count, void *dependencies) {
    regions_note_unseen_work();
    return AS_WRITER(
        unwatched.hsa_amd_memory_async_batch_copy(copies, count, dependency_count, dependencies));
}

static uint32_t acquire_pooled_queue(hsa_agent_t agent, uint32_t type, uint32_t priority,
                                     QueueErrorCallback on_error, void *data, uint64_t flags,
                                     hsa_queue_t **made) {
    regions_note_unseen_work();
    return AS_WRITER(
        unwatched.hsa_amd_counted_queue_acquire(agent, type, priority, on_error, data, flags, made));
}

void writers_hook(void) {
    HOOK_BENEATH(hsa_memory_copy, copy_at_once);
    HOOK_BENEATH(hsa_amd_memory_fill, fill);
    HOOK_BENEATH(hsa_amd_ais_file_read, read_file);
    HOOK_BENEATH(hsa_amd_memory_async_copy, copy_linear);
    HOOK_BENEATH(hsa_amd_memory_async_copy_on_engine, copy_on_engine);
    HOOK_BENEATH(hsa_amd_memory_async_copy_rect, copy_rectangle);
    HOOK_BENEATH(hsa_amd_memory_async_batch_copy, copy_batch);
    HOOK_BENEATH(hsa_amd_counted_queue_acquire, acquire_pooled_queue);
}
