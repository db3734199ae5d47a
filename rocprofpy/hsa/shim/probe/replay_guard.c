/* Decides whether a launch can be run again, before its first run and after each. */
#include <stdlib.h>
#include <string.h>

#include "replay.h"

/* At a kernel's first launch, long enough to catch a thread that sleeps between its stores. */
#define TIME_TO_LISTEN (2 * MILLISECOND)

void guard_open(Guard *guard, Gpu *gpu, uint64_t budget) {
    *guard = (Guard){
        .gpu = gpu,
        .copy = {.transfers = &guard->transfers, .budget = budget},
        .reach = {.copy = &guard->copy, .stand_in = &guard->stand_in},
        .facts_by_id.value_bytes = sizeof(KernelFacts),
    };
}

void guard_close(Guard *guard, bool gpu_is_idle) {
    if (gpu_is_idle) stand_in_release(&guard->stand_in);
    uint64_t id;
    const KernelFacts *facts;
    for (size_t position = 0; (facts = map_next(&guard->facts_by_id, &position, &id));) free(facts->roots);
    map_free(&guard->facts_by_id);
    reach_release(&guard->reach);
    saved_release(&guard->copy);
    transfers_close(&guard->transfers);
}

static root_t *ask_for_roots(const Gpu *gpu, const kernel_record_t *kernel) {
    size_t question_bytes = sizeof kernel->code_object_id + kernel->name.length, size = 0;
    char *question = malloc(question_bytes);
    if (!question) return NULL;
    memcpy(mempcpy(question, &kernel->code_object_id, sizeof kernel->code_object_id),
           text_start(kernel->name), kernel->name.length);
    root_t *roots = ask(ASK_ROOTS, gpu->id, question, question_bytes, &size);
    free(question);
    if (size >= sizeof *roots && roots[size / sizeof *roots - 1].kind == ROOT_END) return roots;
    free(roots);
    return NULL;
}

/* The runtime says 0 for many a kernel that was written in assembly. */
static uint64_t argument_bytes_of(const root_t *roots) {
    uint64_t end = 0;
    for (const root_t *root = roots; root && root->kind != ROOT_END; root++)
        if (root->kind >= ROOT_POINTER && root->offset + root->bytes > end) end = root->offset + root->bytes;
    return end;
}

static KernelFacts learn_facts(const Gpu *gpu, uint32_t kernel_id) {
    const kernel_record_t *kernel = stream_record(&probe.kernels, kernel_id - 1);
    const code_object_record_t *code = stream_record(&probe.code_objects, kernel->code_object_id - 1);
    root_t *roots = ask_for_roots(gpu, kernel);
    uint64_t described = argument_bytes_of(roots);
    return (KernelFacts){
        .roots = roots,
        .load_delta = code->load_delta,
        .argument_bytes = described > kernel->kernarg_segment_size ? described : kernel->kernarg_segment_size,
        .always_once = !roots                           ? ONCE_UNKNOWN_CODE
                       : roots->kind == ROOT_COLLECTIVE ? ONCE_COLLECTIVE
                                                        : 0,
    };
}

uint8_t guard_look_up(Guard *guard, uint32_t kernel_id) {
    saved_start_afresh(&guard->copy);
    if (!kernel_id) return ONCE_UNKNOWN_CODE;
    KernelFacts *facts = guard->facts = map_insert(&guard->facts_by_id, kernel_id);
    if (!facts) return ONCE_NOT_SAVED;
    if (!facts->roots && !facts->always_once) *facts = learn_facts(guard->gpu, kernel_id);
    return facts->always_once;
}

/* Whether the kernel has yet to be seen keeping to its reach with arguments like these. */
static bool is_unproven(const KernelFacts *facts, uint64_t signature) {
    if (facts->has_strayed) return true;
    for (uint32_t i = 0; i < facts->audit_count; i++)
        if (facts->audited[i] == signature) return false;
    return facts->audit_count < MOST_AUDITS;
}

/* No kernel has run since the save, so what has changed was written by the host. */
static uint8_t look_for_host_writes(Guard *guard) {
    if (!saved_find_changes(&guard->copy)) return ONCE_NOT_SAVED;
    uint8_t reason = 0;
    for (size_t i = 0; i < guard->copy.spans.count; i++) {
        const Span *span = &guard->copy.spans.items[i];
        if (!span_has_changed(&guard->copy, span)) continue;
        reason = ONCE_HOST_WRITES;
        regions_add_hazard(span->address, span->address + span->size, reason);
    }
    return reason;
}

uint8_t guard_save(Guard *guard, const Packet *packet, uint32_t held_thread) {
    Reach *reach = &guard->reach;
    if (!transfers_open(&guard->transfers, guard->gpu)) return ONCE_NOT_SAVED;
    uint64_t threads_time = settle_threads(held_thread);
    uint8_t reason = reach_save(reach, guard->gpu, guard->facts, packet);
    if (reason || reach->other_arguments) return reason;
    if (reach->hostcall_buffer) memcpy(guard->hostcall_state, reach->hostcall_buffer, HOSTCALL_STATE_BYTES);
    guard->audits_host = guard->is_on_trial = is_unproven(guard->facts, reach->signature);
    guard->audits_device = guard->is_on_trial || is_cheap_to_audit(reach);
    if (guard->audits_device) guard->device_checksum = audit(reach, false);
    if (guard->audits_host) guard->host_checksum = audit(reach, true);
    if (guard->is_on_trial) sleep_for(TIME_TO_LISTEN);
    if (settle_threads(held_thread) == threads_time) return 0;
    /* Memory that a thread is busy with can prove nothing about the kernel. */
    guard->audits_host = guard->audits_host && audit(reach, true) == guard->host_checksum;
    return look_for_host_writes(guard);
}

static bool has_strayed(Guard *guard) {
    KernelFacts *facts = guard->facts;
    bool strayed = (guard->audits_device && audit(&guard->reach, false) != guard->device_checksum) ||
                   (guard->audits_host && audit(&guard->reach, true) != guard->host_checksum);
    facts->has_strayed |= strayed;
    if (guard->is_on_trial && !facts->has_strayed)
        facts->audited[facts->audit_count++] = guard->reach.signature;
    guard->is_on_trial = guard->audits_device = guard->audits_host = false;
    return strayed;
}

/* Takes back the run that has just ended. With a reason, nothing was touched and that run stands. */
uint8_t guard_undo(Guard *guard) {
    const Reach *reach = &guard->reach;
    if (reach->other_arguments) return 0;
    if (reach->hostcall_buffer && memcmp(guard->hostcall_state, reach->hostcall_buffer, HOSTCALL_STATE_BYTES))
        return guard->facts->always_once = ONCE_HOST_CALL;
    bool strayed = has_strayed(guard);
    if (strayed) return guard->transfers.failed ? ONCE_NOT_SAVED : ONCE_HIDDEN_ADDRESS;
    if (!saved_find_changes(&guard->copy)) return ONCE_NOT_SAVED;
    if (reach->has_peers && another_gpu_is_used(guard->gpu)) return ONCE_PEER_MEMORY;
    saved_restore(&guard->copy);
    return 0;
}
