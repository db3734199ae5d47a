#include "device/scratch.h"

#include <string.h>

#include "device/queue.h"

/* What the command processor puts in the queue's inactive signal. ROCr answers with 0. */
enum { CODE_NEED_SCRATCH = 1, CODE_DONE_WITH_SCRATCH = 512, CODE_FOR_WAVE32 = 1024 };

uint32_t scratch_bytes_per_wave(const Queue *queue) {
    ScratchFormat format = queue->gpu->description.chip->scratch;
    return (queue->shared->scratch_ring >> 12 & ((1u << format.size_bits) - 1)) * format.unit_bytes;
}

static unsigned slot_count(const Queue *queue) {
    const Description *shape = &queue->gpu->description;
    unsigned shares = shape->chip->scratch.counts_waves_by_engine ? shape->shader_engines : shape->xccs;
    return (queue->shared->scratch_ring & 0xfff) * shares;
}

static uint64_t lanes_per_wave(Gpu *gpu, const DispatchPacket *packet) {
    const KernelDescriptor *kernel = translate(&gpu->memory, packet->kernel_object, sizeof *kernel,
                                               ACCESS_READ, "a dispatch's kernel object");
    return lanes_of_kernel(gpu, kernel);
}

uint64_t scratch_base(const Queue *queue) {
    const uint32_t *descriptor = queue->shared->scratch_descriptor;
    return descriptor[0] | (uint64_t)(descriptor[1] & 0xffff) << 32;
}

static AmdSignal *inactive_signal(Queue *queue) { return signal_at(queue, queue->shared->inactive_signal); }

static bool rocr_has_answered(Queue *queue) {
    bool still_once = queue->shared->properties & QUEUE_USE_SCRATCH_ONCE;
    return inactive_signal(queue)->value == 0 && !(queue->scratch.state == SCRATCH_RETURNED && still_once);
}

bool scratch_is_ready(Queue *queue, const DispatchPacket *packet) {
    if (!packet->scratch_bytes) return true;
    if (queue->scratch.state != SCRATCH_SETTLED && !rocr_has_answered(queue)) return false;
    queue->scratch.state = SCRATCH_SETTLED;

    const uint16_t *size = packet->workgroup_size;
    uint64_t lanes = lanes_per_wave(queue->gpu, packet);
    uint64_t waves = ((uint64_t)size[0] * size[1] * size[2] + lanes - 1) / lanes;
    bool is_enough =
        scratch_bytes_per_wave(queue) >= packet->scratch_bytes * lanes && slot_count(queue) >= waves;
    if (is_enough) return !(queue->shared->properties & QUEUE_USE_SCRATCH_ONCE) || !queue->in_flight;
    /* ROCr frees the old memory, so earlier kernels have to finish first. */
    if (!queue->in_flight) {
        queue->scratch.state = SCRATCH_REQUESTED;
        signal_add(inactive_signal(queue), CODE_NEED_SCRATCH | (lanes == 32 ? CODE_FOR_WAVE32 : 0));
    }
    return false;
}

void scratch_after_dispatch(Queue *queue) {
    if (queue->shared->properties & QUEUE_USE_SCRATCH_ONCE) {
        queue->scratch.state = SCRATCH_RETURNED;
        signal_add(inactive_signal(queue), CODE_DONE_WITH_SCRATCH);
    }
}

int scratch_take_slots(Queue *queue, unsigned waves) {
    bool *taken = queue->scratch.slot_is_taken;
    int found = -1;
    pthread_mutex_lock(&queue->scratch.lock);
    for (unsigned first = 0; found < 0 && first + waves <= slot_count(queue); first += waves)
        if (!memchr(&taken[first], true, waves)) found = first;
    if (found >= 0) memset(&taken[found], true, waves);
    pthread_mutex_unlock(&queue->scratch.lock);
    return found;
}

void scratch_return_slots(Queue *queue, int first, unsigned waves) {
    pthread_mutex_lock(&queue->scratch.lock);
    memset(&queue->scratch.slot_is_taken[first], false, waves);
    pthread_mutex_unlock(&queue->scratch.lock);
}
