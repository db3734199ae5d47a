/* What the hardware is given for each of the program's packets. A counted dispatch becomes
 *
 *   [arrival]  gate  start  kernel  read and stop  [the application's signal]
 *
 * and one that is only timed becomes the kernel, then perhaps the application's signal. */
#include "attach.h"
#include "probe.h"

static Packet *add(Batch *batch, Packet packet) {
    batch->packets[batch->count] = packet;
    return &batch->packets[batch->count++];
}

static hsa_signal_t own_dependency(const Packet *packet) {
    return is_extended_dispatch(packet) ? packet->extended.dep_signal : NO_SIGNAL;
}

/* Behind a packet that may block, only the GPU knows when a dispatch is reached. We need to know that of
 * one that takes turns, and of one that may have to be overtaken. */
static bool needs_arrival(const Queue *queue, const Launch *launch, const Packet *packet) {
    bool may_be_blocked = queue->may_be_blocked || own_dependency(packet).handle;
    if (launch->gated) return may_be_blocked || queue->follows_ungated || launch->is_replayed;
    return may_be_blocked && packet->dispatch.completion_signal.handle;
}

static void add_kernel(Batch *batch, Queue *queue, const Packet *packet, const Launch *launch) {
    if (launch->set) add(batch, pm4_packet(launch->set->packets.start, BARRIER_BIT, NO_SIGNAL));
    packet_keys_note(batch, queue, launch);
    Packet *timed = add(batch, *packet);
    timed->dispatch.completion_signal = launch->timing;
    if (launch->waits_for_earlier) timed->header |= BARRIER_BIT;
    if (launch->set)
        add(batch, pm4_packet(launch->set->packets.stop, BARRIER_BIT | SYSTEM_RELEASE, launch->gate));
}

static void rewrite_dispatch(Batch *batch, Queue *queue, const Packet *packet, Launch *launch, bool arrival) {
    const hsa_ext_amd_aql_pm4_packet_t *enable = queue->gpu->counting.enable;
    launch->follows_enable = enable && !queue->ring.waves_count;
    launch->waits_for_earlier = (packet->header & BARRIER_BIT) || launch->set || launch->follows_enable;
    uint16_t order = launch->waits_for_earlier ? BARRIER_BIT : 0;
    if (arrival) {
        signal_set(launch->gate, GATE_UNREACHED);
        add(batch,
            barrier_packet(launch->is_replayed ? FENCED : order, own_dependency(packet), launch->gate));
        queue->may_be_blocked = false;
    }
    if (launch->gated) {
        /* The fences keep earlier kernels' dirty cache lines out of the counts. */
        add(batch, barrier_packet(launch->set ? FENCED : order, launch->gate, NO_SIGNAL));
        serializer_add(queue, launch);
    }
    queue->follows_ungated = !launch->gated;
    queue->may_be_blocked |= !arrival && own_dependency(packet).handle;
    queue->overtakable = queue->may_be_blocked ? NULL : launch;
    if (launch->follows_enable) {
        add(batch, pm4_packet(*enable, 0, NO_SIGNAL));
        queue->ring.waves_count = true;
    }
    add_kernel(batch, queue, packet, launch);

    hsa_signal_t application_signal = packet->dispatch.completion_signal;
    if (application_signal.handle) launch_stands_in_for(queue->gpu, launch, application_signal);
    if (launch->is_replayed) {
        queue->replay.launch = launch;
        queue->replay.packet = *packet;
    } else if (application_signal.handle) {
        add(batch, barrier_packet(BARRIER_BIT, NO_SIGNAL, application_signal));
    }
}

/* A further run of the queue's replayed launch, behind the same fences as its first. */
void rewrite_for_replay(Batch *batch, Queue *queue) {
    Packet packet = queue->replay.packet;
    if (is_extended_dispatch(&packet)) packet.extended.dep_signal = NO_SIGNAL;
    batch->count = 0;
    add(batch, barrier_packet(FENCED, NO_SIGNAL, NO_SIGNAL));
    add_kernel(batch, queue, &packet, queue->replay.launch);
}

static bool may_block(const Packet *packet) {
    if (PACKET_TYPE(packet->header) != HSA_PACKET_TYPE_BARRIER_AND) return true;
    for (int i = 0; i < 5; i++)
        if (packet->barrier.dep_signal[i].handle) return true;
    return false;
}

void note_unwatched(Queue *queue, const Packet *packet) {
    queue->may_be_blocked |= may_block(packet);
    if (queue->may_be_blocked || (packet->header & BARRIER_BIT)) queue->overtakable = NULL;
    /* From here on the signal's own timestamps are the right ones. */
    uint64_t signal = packet->barrier.completion_signal.handle;
    ReplacedSignal *known = signal ? map_find(&queue->gpu->replaced_signals, signal) : NULL;
    if (known) *known = (ReplacedSignal){0};
}

static void pass_through(Batch *batch, Queue *queue, const Packet *packet) {
    if (is_dispatch(packet)) packet_keys_note(batch, queue, NULL);
    add(batch, *packet);
    note_unwatched(queue, packet);
}

/* `launch` is null for a packet whose end we do not watch. */
void rewrite_packet(Batch *batch, Queue *queue, const Packet *packet, Launch *launch) {
    bool arrival = launch && needs_arrival(queue, launch, packet);
    if (launch && launch_take_signals(queue, launch, arrival || launch->gated))
        rewrite_dispatch(batch, queue, packet, launch, arrival);
    else pass_through(batch, queue, packet);
}
