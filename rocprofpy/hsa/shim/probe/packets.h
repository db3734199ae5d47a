/* The AQL packets that the probe reads and writes. */
#pragma once

#include <stdbool.h>

#include "abi.h"

#define BARRIER_BIT (1 << HSA_PACKET_HEADER_BARRIER)
#define SYSTEM_ACQUIRE (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE)
#define SYSTEM_RELEASE (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)
#define FENCED (BARRIER_BIT | SYSTEM_ACQUIRE | SYSTEM_RELEASE)
#define PACKET_TYPE(header) ((header) & 0xff)
#define NO_SIGNAL ((hsa_signal_t){0})

typedef union {
    uint16_t header;
    uint32_t words[16];
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_amd_ext_kernel_dispatch_packet_t extended;
    hsa_barrier_and_packet_t barrier;
    hsa_ext_amd_aql_pm4_packet_t pm4;
} Packet;

static inline Packet *slot_in(const hsa_queue_t *queue, uint64_t index) {
    return (Packet *)queue->base_address + (index & (queue->size - 1));
}

/* Once this is true, the rest of the packet can be read. */
static inline bool is_written(const Packet *slot) {
    return PACKET_TYPE(__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE)) != HSA_PACKET_TYPE_INVALID;
}

static inline bool is_extended_dispatch(const Packet *packet) {
    return PACKET_TYPE(packet->header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
           packet->extended.amd_format == HSA_AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH;
}

static inline bool is_dispatch(const Packet *packet) {
    return PACKET_TYPE(packet->header) == HSA_PACKET_TYPE_KERNEL_DISPATCH || is_extended_dispatch(packet);
}

static inline Packet barrier_packet(uint16_t flags, hsa_signal_t dependency, hsa_signal_t completion) {
    return (Packet){.barrier = {.header = HSA_PACKET_TYPE_BARRIER_AND | flags,
                                .dep_signal = {dependency},
                                .completion_signal = completion}};
}

static inline Packet pm4_packet(hsa_ext_amd_aql_pm4_packet_t pm4, uint16_t flags, hsa_signal_t completion) {
    pm4.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | flags;
    pm4.completion_signal = completion;
    return (Packet){.pm4 = pm4};
}
