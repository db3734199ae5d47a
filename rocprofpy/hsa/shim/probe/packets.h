/* The AQL packets that the probe reads and writes. */
#pragma once

#include "abi.h"

#define BARRIER_BIT (1 << HSA_PACKET_HEADER_BARRIER)
#define SYSTEM_ACQUIRE (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE)
#define SYSTEM_RELEASE (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)
#define PACKET_TYPE(header) ((header) & 0xff)
#define NO_SIGNAL ((hsa_signal_t){0})

typedef union {
    uint32_t words[16];
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_amd_ext_kernel_dispatch_packet_t extended;
    hsa_barrier_and_packet_t barrier;
    hsa_ext_amd_aql_pm4_packet_t pm4;
} packet_t;

static inline packet_t barrier_packet(uint16_t flags, hsa_signal_t dependency, hsa_signal_t completion) {
    return (packet_t){.barrier = {.header = HSA_PACKET_TYPE_BARRIER_AND | flags,
                                  .dep_signal = {dependency},
                                  .completion_signal = completion}};
}

static inline packet_t pm4_packet(hsa_ext_amd_aql_pm4_packet_t pm4, uint16_t flags, hsa_signal_t completion) {
    pm4.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | flags;
    pm4.completion_signal = completion;
    return (packet_t){.pm4 = pm4};
}
