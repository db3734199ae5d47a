/* The part of the amdkfd ioctl interface that ROCr 5 to 7 uses. Trailing fields we ignore are left out. */
#pragma once

#include <stdint.h>

enum {
    KFD_GET_VERSION = 0x01,
    KFD_CREATE_QUEUE = 0x02,
    KFD_DESTROY_QUEUE = 0x03,
    KFD_SET_MEMORY_POLICY = 0x04,
    KFD_GET_CLOCK_COUNTERS = 0x05,
    KFD_UPDATE_QUEUE = 0x07,
    KFD_CREATE_EVENT = 0x08,
    KFD_DESTROY_EVENT = 0x09,
    KFD_SET_EVENT = 0x0a,
    KFD_RESET_EVENT = 0x0b,
    KFD_WAIT_EVENTS = 0x0c,
    KFD_SET_SCRATCH_BACKING_VA = 0x11,
    KFD_GET_TILE_CONFIG = 0x12,
    KFD_SET_TRAP_HANDLER = 0x13,
    KFD_GET_PROCESS_APERTURES = 0x14,
    KFD_ACQUIRE_VM = 0x15,
    KFD_ALLOC_MEMORY = 0x16,
    KFD_FREE_MEMORY = 0x17,
    KFD_MAP_MEMORY = 0x18,
    KFD_UNMAP_MEMORY = 0x19,
    KFD_SET_CU_MASK = 0x1a,
    KFD_GET_DMABUF_INFO = 0x1c,
    KFD_IMPORT_DMABUF = 0x1d,
    KFD_ALLOC_QUEUE_GWS = 0x1e,
    KFD_SMI_EVENTS = 0x1f,
    KFD_SVM = 0x20,
    KFD_SET_XNACK_MODE = 0x21,
    KFD_AVAILABLE_MEMORY = 0x23,
    KFD_EXPORT_DMABUF = 0x24,
    KFD_RUNTIME_ENABLE = 0x25,
    KFD_DEBUG_TRAP = 0x26,
    KFD_IPC_IMPORT = 0x80,
    KFD_IPC_EXPORT = 0x81,
    KFD_OLD_DEBUG_TRAP = 0x82,
    KFD_STREAMING_COUNTERS = 0x84,
    KFD_PC_SAMPLING = 0x85,
    KFD_PROFILER = 0x86,
};

enum { KFD_QUEUE_SDMA = 1, KFD_QUEUE_AQL = 2, KFD_QUEUE_SDMA_XGMI = 3 };
enum { KFD_EVENT_SIGNAL = 0, KFD_EVENT_DEBUG = 5 };
enum { KFD_WAIT_COMPLETE, KFD_WAIT_TIMEOUT };

#define KFD_MEMORY_VRAM (1u << 0)
#define KFD_MEMORY_GTT (1u << 1)
#define KFD_MEMORY_USERPTR (1u << 2)
#define KFD_MEMORY_DOORBELL (1u << 3)
#define KFD_MEMORY_AQL_RING (1u << 27)
#define KFD_MEMORY_PUBLIC (1u << 29)
#define KFD_MEMORY_EXECUTABLE (1u << 30)
#define KFD_MEMORY_WRITABLE (1u << 31)

typedef struct {
    uint32_t major, minor;
} KfdVersion;

typedef struct {
    uint64_t debug_info;
    uint32_t mode, capabilities;
} KfdRuntimeEnable;

typedef struct {
    uint64_t ring, write_pointer, read_pointer, doorbell_offset;
    uint32_t ring_bytes, gpu_id, type, percentage, priority, queue_id;
} KfdCreateQueue;

typedef struct {
    uint64_t ring;
    uint32_t queue_id, ring_bytes, percentage, priority;
} KfdUpdateQueue;

typedef struct {
    uint64_t gpu, cpu, system, system_frequency;
} KfdClocks;

typedef struct {
    uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
    uint32_t gpu_id, padding;
} KfdApertures;

typedef struct {
    KfdApertures *apertures;
    uint32_t count;
} KfdGetApertures;

typedef struct {
    uint64_t tiles, macro_tiles;
    uint32_t tile_count, macro_tile_count;
} KfdTileConfig;

typedef struct {
    uint64_t bytes;
    uint32_t gpu_id;
} KfdAvailableMemory;

typedef struct {
    uint64_t address, size, handle, mmap_offset;
    uint32_t gpu_id, flags;
} KfdAllocate;

typedef struct {
    uint64_t handle;
    const uint32_t *gpu_ids;
    uint32_t count, done;
} KfdMap;

typedef struct {
    uint64_t size;
    void *metadata;
    uint32_t metadata_size, gpu_id, flags, file;
} KfdDmabufInfo;

typedef struct {
    uint64_t address, handle;
    uint32_t gpu_id, file;
} KfdImportDmabuf;

typedef struct {
    uint64_t handle;
    uint32_t flags, file;
} KfdExportDmabuf;

typedef struct {
    uint64_t handle;
    uint32_t name[4], gpu_id, flags;
} KfdIpcExport;

typedef struct {
    uint64_t handle, address, mmap_offset;
    uint32_t name[4], gpu_id, flags;
} KfdIpcImport;

typedef struct {
    uint64_t page;
    uint32_t trigger_data, type, auto_reset, node, id, slot;
} KfdCreateEvent;

typedef struct {
    uint64_t last_age;
    uint64_t exception_details[4];
    uint32_t id, padding;
} KfdEventData;

typedef struct {
    KfdEventData *events;
    uint32_t count, wait_for_all, timeout_ms, result;
} KfdWaitEvents;
