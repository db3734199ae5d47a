/* The command processor. Packets start in order; without the barrier bit, before earlier kernels end. */
#include <inttypes.h>

#include "device/queue.h"
#include "fault.h"

enum { PACKETS_PER_TURN = 64, SIGNALS_AHEAD = 2 };

static uint64_t ring_offset(const Queue *queue, uint64_t index) {
    return index * sizeof(Packet) & (queue->layout.ring_bytes - 1);
}

static Packet *packet_at(const Queue *queue, uint64_t index) {
    return (Packet *)(queue->ring + ring_offset(queue, index));
}

static bool is_timed(const Queue *queue, const Packet *packet) {
    return packet->completion_signal && (queue->shared->properties & QUEUE_PROFILING);
}

/* The slot goes back to the host only now, because a kernel reads its own packet while it runs. */
static void finish_packet(Queue *queue, uint64_t index, uint64_t start_ticks) {
    Packet *packet = packet_at(queue, index);
    AmdSignal *signal = packet->completion_signal ? signal_at(queue, packet->completion_signal) : NULL;
    if (signal && start_ticks) {
        uint64_t now = gpu_ticks();
        signal->start_ticks = start_ticks;
        signal->end_ticks = now > start_ticks ? now : start_ticks + 1;
    }
    __atomic_store_n(&packet->header, PACKET_INVALID, __ATOMIC_RELEASE);
    uint64_t oldest = queue->in_flight ? dispatch_in_flight(queue, 0)->packet_index : queue->position;
    atomic_store_explicit(queue->read_pointer, oldest, memory_order_release);
    queue->gpu->packets_finished++;
    if (signal) signal_add(signal, -1);
}

static bool barrier_is_open(Queue *queue, const Packet *packet, bool needs_all) {
    for (size_t i = 0; i < COUNT_OF(packet->barrier.signals); i++) {
        uint64_t handle = packet->barrier.signals[i];
        if (handle && (signal_at(queue, handle)->value == 0) != needs_all) return !needs_all;
    }
    return needs_all;
}

bool condition_holds(uint32_t condition, int64_t value, int64_t wanted) {
    enum { EQUAL, NOT_EQUAL, LESS, NOT_LESS };
    switch (condition) {
    case EQUAL: return value == wanted;
    case NOT_EQUAL: return value != wanted;
    case LESS: return value < wanted;
    case NOT_LESS: return value >= wanted;
    default: fault("a barrier packet or a wait has the unknown condition %u", condition);
    }
}

static bool value_barrier_is_open(Queue *queue, const Packet *packet) {
    if (!packet->barrier_value.signal) return true;
    int64_t value = signal_at(queue, packet->barrier_value.signal)->value & packet->barrier_value.mask;
    return condition_holds(packet->barrier_value.condition, value, packet->barrier_value.value);
}

/* Everything but a kernel. False while it has to wait. */
static bool process_command(Queue *queue, const Packet *packet) {
    switch (packet->header & HEADER_TYPE) {
    case PACKET_BARRIER_AND: return barrier_is_open(queue, packet, true);
    case PACKET_BARRIER_OR: return barrier_is_open(queue, packet, false);
    case PACKET_VENDOR:
        if (packet->vendor_format == VENDOR_PM4) {
            /* It may read counters, or drop decoded code. */
            workers_collect(queue->gpu);
            return pm4_run(queue, packet->pm4.command);
        }
        if (packet->vendor_format == VENDOR_BARRIER_VALUE) return value_barrier_is_open(queue, packet);
        fault("vendor packet %" PRIu64 " has the unknown format %u", queue->position, packet->vendor_format);
    default:
        fault("packet %" PRIu64 " has the unknown type %u", queue->position, packet->header & HEADER_TYPE);
    }
}

/* The host was the last to write a signal, so it is far away. A stale handle does a prefetch no harm. */
static void prefetch_later_signal(const Queue *queue) {
    if (queue->position + SIGNALS_AHEAD >= queue->limit) return;
    __builtin_prefetch((void *)packet_at(queue, queue->position + SIGNALS_AHEAD)->completion_signal, 1);
}

static bool start_dispatch(Queue *queue, const Packet *packet) {
    if (queue->in_flight == MAX_DISPATCHES_IN_FLIGHT || !scratch_is_ready(queue, &packet->dispatch))
        return false;
    Dispatch *dispatch = dispatch_in_flight(queue, queue->in_flight++);
    prefetch_later_signal(queue);
    dispatch->start_ticks = is_timed(queue, packet) ? gpu_ticks() : 0;
    dispatch->packet_index = queue->position++;
    uint64_t address = queue->layout.ring + ring_offset(queue, dispatch->packet_index);
    dispatch_start(dispatch, queue, &packet->dispatch, address);
    return true;
}

static bool start_next_packet(Queue *queue) {
    if (!queue_has_work(queue)) return false;
    const Packet *packet = packet_at(queue, queue->position);
    uint16_t header = __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE);
    if ((header & HEADER_TYPE) == PACKET_INVALID || ((header & HEADER_BARRIER) && queue->in_flight))
        return false;
    if ((header & HEADER_TYPE) == PACKET_DISPATCH) return start_dispatch(queue, packet);

    if (!queue->packet_start && is_timed(queue, packet)) queue->packet_start = gpu_ticks();
    if (!process_command(queue, packet)) return false;
    finish_packet(queue, queue->position++, queue->packet_start);
    queue->packet_start = 0;
    return true;
}

static bool run_dispatches(Queue *queue) {
    if (!queue->in_flight) return false;
    for (unsigned age = 0; age < queue->in_flight; age++) dispatch_run(dispatch_in_flight(queue, age));
    /* Like the hardware's, completions are reported in order. */
    while (queue->in_flight && dispatch_is_done(dispatch_in_flight(queue, 0))) {
        Dispatch *dispatch = dispatch_in_flight(queue, 0);
        dispatch_end(dispatch);
        queue->oldest++;
        queue->in_flight--;
        if (dispatch->scratch_bytes_per_wave) scratch_after_dispatch(queue);
        finish_packet(queue, dispatch->packet_index, dispatch->start_ticks);
    }
    return true;
}

bool aql_take_turn(Queue *queue) {
    unsigned started = 0;
    while (started < PACKETS_PER_TURN && start_next_packet(queue)) started++;
    return run_dispatches(queue) || started;
}
