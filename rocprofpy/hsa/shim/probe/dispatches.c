/* Records dispatches as the program rings for them, so that ids and filters follow the order of launching
 * however far the GPU is behind. */
#include "probe.h"

/* In work-items. */
static hsa_dim3_t grid_of(const Packet *packet) {
    if (!is_extended_dispatch(packet))
        return (hsa_dim3_t){packet->dispatch.grid_size_x, packet->dispatch.grid_size_y,
                            packet->dispatch.grid_size_z};
    const hsa_amd_ext_kernel_dispatch_packet_t *own = &packet->extended;
    return (hsa_dim3_t){own->cluster_count_x * own->cluster_size[0] * own->workgroup_size[0],
                        (uint32_t)own->cluster_count_y * own->cluster_size[1] * own->workgroup_size[1],
                        (uint32_t)own->cluster_count_z * own->cluster_size[2] * own->workgroup_size[2]};
}

static dispatch_record_t *write_record(const Queue *queue, const Packet *packet, uint32_t kernel_id,
                                       const Submitter *submitter, uint64_t *dispatch_id) {
    dispatch_record_t *record = stream_append(queue->gpu->dispatches, 1, dispatch_id);
    ++*dispatch_id;
    if (!record) return NULL;
    hsa_dim3_t grid = grid_of(packet);
    *record = (dispatch_record_t){
        .correlation_id = submitter->call,
        .range_id = submitter->range,
        .kernel_id = kernel_id,
        .queue_id = queue->id,
        .thread_id = submitter->thread_id,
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
    if (submitter->stack) stack_record(submitter->stack, *dispatch_id);
    __atomic_store_n(&record->state, DISPATCH_SUBMITTED, __ATOMIC_RELEASE);
    return record;
}

static void record_dispatch(Queue *queue, const Packet *packet, uint64_t index) {
    Gpu *gpu = queue->gpu;
    Submitter submitter = submitter_of(queue, index);
    /* A session has to know when the work before it has ended, so that is watched without being recorded. */
    if (!submitter.collecting && !gpu->counting.group_count && !probe.settings.in_sessions) return;
    Kernel *kernel = find_kernel(gpu, packet->dispatch.kernel_object);
    uint64_t dispatch_id = 0;
    dispatch_record_t *record = submitter.collecting && gpu->dispatches
                                    ? write_record(queue, packet, kernel->id, &submitter, &dispatch_id)
                                    : NULL;
    Launch *launch = launch_add(queue, index);
    if (!launch) return;
    launch->record = record;
    launch->dispatch_id = dispatch_id;
    launch->kernel_object = packet->dispatch.kernel_object;
    /* Dispatches that are left out pass a gate too, or they would add to the others' counts. */
    launch->gated = gpu->counting.group_count;
    launch->set = record && launch->gated ? counters_choose_set(queue, kernel, dispatch_id) : NULL;
    if (launch->set && gpu->replay.replayer) replay_consider(queue, launch);
}

void dispatches_record(Queue *queue) {
    uint64_t end = front_write_index(queue), ring_end = queue->sent + queue->front->hsa_queue.size;
    for (; queue->recorded < end && queue->recorded < ring_end; queue->recorded++) {
        const Packet *packet = front_slot(queue, queue->recorded);
        if (!is_written(packet)) return;
        if (is_dispatch(packet)) record_dispatch(queue, packet, queue->recorded);
    }
}
