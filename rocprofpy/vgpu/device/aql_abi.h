/* AQL packets, and the structures that ROCr shares with the command processor. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PACKET_VENDOR, PACKET_INVALID, PACKET_DISPATCH, PACKET_BARRIER_AND, PACKET_BARRIER_OR = 5 };
enum { HEADER_TYPE = 0xff, HEADER_BARRIER = 0x100 };
enum { VENDOR_PM4 = 1, VENDOR_BARRIER_VALUE = 2 };
enum { QUEUE_PROFILING = 1 << 3, QUEUE_USE_SCRATCH_ONCE = 1 << 4 };

typedef struct {
    uint16_t header, dimensions;
    uint16_t workgroup_size[3], reserved;
    uint32_t grid_size[3];
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object, kernarg;
} DispatchPacket;

typedef union {
    struct {
        uint16_t header;
        uint8_t vendor_format;
        uint8_t body[53];
        uint64_t completion_signal;
    };
    DispatchPacket dispatch;
    struct {
        uint64_t header, signals[5];
    } barrier;
    struct {
        uint64_t header, signal;
        int64_t value, mask;
        uint32_t condition;
    } barrier_value;
    struct {
        uint32_t header, command[4];
    } pm4;
} Packet;

typedef struct {
    uint64_t kind;
    _Atomic int64_t value;
    uint64_t mailbox;
    uint32_t event_id, reserved;
    uint64_t start_ticks, end_ticks;
} AmdSignal;

typedef struct {
    uint8_t public_part[56];
    uint64_t write_index;
    uint8_t unused[64];
    uint64_t read_index;
    uint32_t read_index_offset;
    uint32_t scratch_ring; /* waves in bits 11:0, then the size of each: see ScratchFormat */
    uint32_t scratch_descriptor[4];
    uint8_t scratch_details[20];
    _Atomic uint32_t properties;
    uint64_t reserved;
    uint64_t inactive_signal;
} AmdQueue;

enum { KERNEL_IS_WAVE32 = 1 << 10 }; /* among its properties */

typedef struct {
    uint32_t lds_bytes, scratch_bytes, kernarg_bytes, reserved;
    int64_t entry_offset;
    uint8_t unused[20];
    uint32_t resources3, resources1, resources2;
    uint16_t properties, kernarg_preload;
    uint32_t padding;
} KernelDescriptor;

_Static_assert(sizeof(Packet) == 64 && sizeof(KernelDescriptor) == 64, "ABI");
_Static_assert(offsetof(AmdQueue, read_index) == 128 && offsetof(AmdQueue, inactive_signal) == 192, "ABI");
