/* The packet handler: records each dispatch and rewrites it. A counted one becomes
 *
 *   [arrival]  gate  start  kernel  read and stop  [the application's signal]
 *
 * and one that is only timed becomes the kernel, then perhaps the application's signal. The handler can be
 * running on ROCr's own signal thread, so from ROCm 6.0 on it never waits. */

#include "probe.h"

/* The hardware may be a few packets late in advancing its read index. */
#define RING_SLACK 8

typedef struct {
    packet_t packets[MAX_PACKETS_PER_DISPATCH];
    uint32_t count;
} rewrite_t;

static packet_t *add(rewrite_t *rewrite, packet_t packet) {
    rewrite->packets[rewrite->count] = packet;
    return &rewrite->packets[rewrite->count++];
}

static bool is_extended_dispatch(const packet_t *packet) {
    return PACKET_TYPE(packet->extended.header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
           packet->extended.amd_format == HSA_AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH;
}

/* In work-items. */
static hsa_dim3_t grid_of(const packet_t *packet) {
    if (!is_extended_dispatch(packet))
        return (hsa_dim3_t){packet->dispatch.grid_size_x, packet->dispatch.grid_size_y,
                            packet->dispatch.grid_size_z};
    const hsa_amd_ext_kernel_dispatch_packet_t *own = &packet->extended;
    return (hsa_dim3_t){own->cluster_count_x * own->cluster_size[0] * own->workgroup_size[0],
                        (uint32_t)own->cluster_count_y * own->cluster_size[1] * own->workgroup_size[1],
                        (uint32_t)own->cluster_count_z * own->cluster_size[2] * own->workgroup_size[2]};
}

static dispatch_record_t *record_dispatch(const queue_t *queue, const packet_t *packet, uint32_t kernel_id,
                                          const author_t *author, uint64_t *dispatch_id) {
    dispatch_record_t *record = stream_append(queue->gpu->dispatches, 1, dispatch_id);
    ++*dispatch_id;
    if (!record) return NULL;
    hsa_dim3_t grid = grid_of(packet);
    *record = (dispatch_record_t){
        .correlation_id = author->call,
        .range_id = author->range,
        .kernel_id = kernel_id,
        .queue_id = queue->id,
        .thread_id = author->thread_id,
        .grid_x = grid.x,
        .grid_y = grid.y,
        .grid_z = grid.z,
        .group_segment_size = packet->dispatch.group_segment_size,
        .private_segment_size = packet->dispatch.private_segment_size,
        .workgroup_x = packet->dispatch.workgroup_size_x,
        .workgroup_y = packet->dispatch.workgroup_size_y,
        .workgroup_z = packet->dispatch.workgroup_size_z,
        .agent_id = queue->gpu->id,
    };
    __atomic_store_n(&record->state, DISPATCH_SUBMITTED, __ATOMIC_RELEASE);
    return record;
}

static void add_gate(rewrite_t *rewrite, queue_t *queue, launch_t *launch, const packet_t *packet) {
    hsa_signal_t own_dependency = is_extended_dispatch(packet) ? packet->extended.dep_signal : NO_SIGNAL;
    queue->may_be_blocked |= own_dependency.handle != 0;
    /* Behind a packet that may block, only the GPU knows when this dispatch's turn has come. */
    signal_set(launch->gate, queue->may_be_blocked ? GATE_UNREACHED : GATE_CLOSED);
    if (queue->may_be_blocked) add(rewrite, barrier_packet(BARRIER_BIT, own_dependency, launch->gate));
    queue->may_be_blocked = false;
    serializer_add(queue, launch);
    /* An open gate is still written: its fences keep earlier kernels' dirty cache lines out of the counts. */
    hsa_signal_t dependency = launch->opened ? NO_SIGNAL : launch->gate;
    add(rewrite, barrier_packet(BARRIER_BIT | SYSTEM_ACQUIRE | SYSTEM_RELEASE, dependency, NO_SIGNAL));
}

static bool rewrite_dispatch(rewrite_t *rewrite, queue_t *queue, const packet_t *packet, uint64_t index) {
    gpu_t *gpu = queue->gpu;
    author_t author = author_of(queue, index);
    /* A session has to know when the work before it has ended, so that is watched without being recorded. */
    if (!author.collecting && !gpu->counting.group_count && !probe.settings.in_sessions) return false;
    kernel_t *kernel = map_find(&gpu->kernels, packet->dispatch.kernel_object);
    if (!kernel || !kernel->id) kernel = &gpu->unknown_kernel;
    uint64_t dispatch_id = 0;
    dispatch_record_t *record = author.collecting && gpu->dispatches
                                    ? record_dispatch(queue, packet, kernel->id, &author, &dispatch_id)
                                    : NULL;
    /* Dispatches that are left out take their turn too, or they would add to the others' counts. */
    launch_t *launch = launch_begin(queue, index, gpu->counting.group_count);
    if (!launch) return false;
    launch->record = record;
    launch->dispatch_id = dispatch_id;
    launch->kernel_name = kernel->name;
    launch->set = record && launch->gated ? counters_choose_set(queue, kernel, dispatch_id) : NULL;

    if (launch->gated) add_gate(rewrite, queue, launch, packet);
    else queue->may_be_blocked = true;
    if (gpu->counting.enable && !queue->waves_count) {
        add(rewrite, pm4_packet(*gpu->counting.enable, 0, NO_SIGNAL));
        queue->waves_count = launch->follows_enable = true;
    }
    if (launch->set) add(rewrite, pm4_packet(launch->set->packets.start, BARRIER_BIT, NO_SIGNAL));
    packet_t *timed = add(rewrite, *packet);
    timed->dispatch.completion_signal = launch->timing;
    if (launch->gated || launch->follows_enable) timed->dispatch.header |= BARRIER_BIT;
    launch->waits_for_earlier = timed->dispatch.header & BARRIER_BIT;
    if (launch->set)
        add(rewrite, pm4_packet(launch->set->packets.stop, BARRIER_BIT | SYSTEM_RELEASE, launch->gate));
    launch->ring_position = queue->ring_watched = queue->ring_written + rewrite->count;

    hsa_signal_t application_signal = packet->dispatch.completion_signal;
    if (application_signal.handle) {
        launch_stands_in_for(gpu, launch, application_signal);
        add(rewrite, barrier_packet(BARRIER_BIT, NO_SIGNAL, application_signal));
    }
    return true;
}

static bool may_block(const packet_t *packet) {
    if (PACKET_TYPE(packet->barrier.header) != HSA_PACKET_TYPE_BARRIER_AND) return true;
    for (int i = 0; i < 5; i++)
        if (packet->barrier.dep_signal[i].handle) return true;
    return false;
}

static void pass_through(rewrite_t *rewrite, queue_t *queue, const packet_t *packet, uint64_t index) {
    add(rewrite, *packet);
    queue->may_be_blocked |= may_block(packet);
    /* From here on the signal's own timestamps are the right ones. */
    swap_t *swap = map_find(&queue->gpu->swaps, packet->barrier.completion_signal.handle);
    if (swap) *swap = (swap_t){0};
    /* Without a dispatch now and then, nothing would tell us how far the hardware has come. */
    if (probe.ring_can_overflow || queue->ring_written - queue->ring_watched < queue->ring_size / 4) return;
    launch_t *launch = launch_begin(queue, index, false);
    if (!launch) return;
    add(rewrite, barrier_packet(0, NO_SIGNAL, launch->timing));
    launch->ring_position = queue->ring_watched = queue->ring_written + rewrite->count;
}

static bool ring_has_room(const queue_t *queue) {
    return queue->ring_written - queue->ring_consumed + MAX_PACKETS_PER_DISPATCH + RING_SLACK <
           queue->ring_size;
}

static void wait_for_ring(queue_t *queue) {
    uint64_t since = monotonic_time();
    for (launches_advance(queue->gpu); !ring_has_room(queue) && !queue->inactive;
         launches_advance(queue->gpu)) {
        pthread_mutex_unlock(&queue->gpu->lock);
        if (monotonic_time() - since > STALL_TIME)
            SAY_ONCE(
                "queue %u has been full for %llu s and ROCm 5 makes us wait for it. If its work depends on "
                "something this thread does later, the program is stuck; ROCm 6.0 has no such limit",
                queue->id, STALL_TIME / SECOND);
        sleep_for(20 * MICROSECOND);
        pthread_mutex_lock(&queue->gpu->lock);
    }
}

/* Calls the writer once per packet given: ROCm 5 crashes on a second call, but gives one packet at a time. */
void intercept_packets(void *packets, uint64_t count, uint64_t index, void *data,
                       void (*writer)(void *, uint64_t)) {
    queue_t *queue = data;
    if (!probe.active) return writer(packets, count);
    for (const packet_t *packet = packets; count--; packet++, index++) {
        rewrite_t rewrite;
        rewrite.count = 0;
        pthread_mutex_lock(&queue->gpu->lock);
        if (!probe.ring_can_overflow && !ring_has_room(queue)) wait_for_ring(queue);
        bool is_dispatch = PACKET_TYPE(packet->dispatch.header) == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
                           is_extended_dispatch(packet);
        if (!is_dispatch || !rewrite_dispatch(&rewrite, queue, packet, index))
            pass_through(&rewrite, queue, packet, index);
        queue->ring_written += rewrite.count;
        pthread_mutex_unlock(&queue->gpu->lock);
        writer(rewrite.packets, rewrite.count);
    }
}
