/* The part of the amdgpu render node's interface, and of libdrm's, that ROCr and AMD's SMI libraries use. */
#pragma once

#include <stdint.h>

enum { DRM_MAJOR_VERSION = 3, DRM_MINOR_VERSION = 57 };
enum { DRM_VERSION = 0x00, DRM_GEM_MMAP = 0x41, DRM_INFO = 0x45 };
enum { DRM_HANDLE_KMS = 1, DRM_HANDLE_DMA_BUF = 2 };
enum { DRM_VA_MAP = 1, DRM_VA_UNMAP = 2 };

enum {
    DRM_INFO_WORKING = 0x00,
    DRM_INFO_VRAM_USAGE = 0x10,
    DRM_INFO_HEAP_SIZES = 0x14,
    DRM_INFO_REGISTER = 0x15,
    DRM_INFO_DEVICE = 0x16,
    DRM_INFO_HEAPS = 0x19,
};

typedef struct {
    uint64_t length;
    char *bytes;
} DrmText;

typedef struct {
    int32_t major, minor, patch;
    DrmText name, date, description;
} DrmVersion;

typedef struct {
    void *result;
    uint32_t size, query;
} DrmInfo;

typedef struct {
    uint64_t size, usable, used, largest;
} DrmHeap;

typedef struct {
    uint32_t device_id, revisions[3], family, shader_engines, arrays_per_engine, counter_khz;
    uint64_t max_engine_khz, max_memory_khz;
    uint32_t compute_units, always_on_units, unit_bitmap[4][4];
} DrmDeviceInfo;

/* The rest are libdrm's own. */

typedef struct {
    uint64_t flags, tiling;
    uint32_t size, words[64];
} DrmMetadata;

typedef struct {
    uint64_t size, alignment;
    uint32_t heap;
    uint64_t flags;
    DrmMetadata metadata;
} DrmBufferInfo;

typedef struct {
    uint32_t asic_id, chip_revision, external_revision, family;
    uint64_t flags, max_engine_khz, max_memory_khz;
    uint32_t shader_engines, arrays_per_engine, unused[4];
    uint32_t counter_khz;
} DrmGpuInfo;
