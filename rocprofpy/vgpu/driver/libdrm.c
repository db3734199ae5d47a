/* The few libdrm calls that ROCr makes. A device handle is the GPU itself. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "driver/machine.h"

#pragma GCC visibility push(default)

enum { FAMILY_AI = 141 };

typedef struct {
    uint32_t asic_id, chip_revision, external_revision, family;
    uint64_t flags, max_engine_khz, max_memory_khz;
    uint32_t shader_engines, arrays_per_engine, unused[4];
    uint32_t counter_khz;
} DrmGpuInfo;

int drmOpenRender(int minor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    return open(path, O_RDWR | O_CLOEXEC);
}

int drmClose(int descriptor) { return close(descriptor); }

int amdgpu_device_initialize(int descriptor, uint32_t *major, uint32_t *minor, Gpu **handle) {
    off_t index = lseek(descriptor, 0, SEEK_CUR);
    if (!is_device_file(descriptor) || index >= machine.gpu_count) return -ENODEV;
    *major = 3;
    *minor = 57;
    *handle = machine.gpus[index];
    return 0;
}

int amdgpu_device_deinitialize(Gpu *gpu) {
    (void)gpu;
    return 0;
}

int amdgpu_device_get_fd(Gpu *gpu) { return drmOpenRender(FIRST_RENDER_MINOR + gpu->index); }

const char *amdgpu_get_marketing_name(Gpu *gpu) { return gpu->description.name; }

int amdgpu_query_gpu_info(Gpu *gpu, DrmGpuInfo *info) {
    *info = (DrmGpuInfo){
        .family = FAMILY_AI,
        .max_engine_khz = gpu->description.clock_mhz * 1000,
        .shader_engines = gpu->description.shader_engines,
        .arrays_per_engine = 1,
        .counter_khz = 1000000 / NANOSECONDS_PER_TICK,
    };
    return 0;
}
