/* The few libdrm calls that ROCr makes. A device handle is the GPU itself. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/allocations.h"
#include "driver/buffer_files.h"
#include "driver/machine.h"
#include "fault.h"

#pragma GCC visibility push(default)

/* libdrm's amdgpu_bo. */
typedef struct {
    Gpu *gpu;
    uint64_t handle;
    BufferLabel label;
    void *host_view;
} DrmBuffer;

typedef struct {
    DrmBuffer *buffer;
    uint64_t size;
} DrmImport;

int drmOpenRender(int minor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    return open(path, O_RDWR | O_CLOEXEC);
}

int drmClose(int descriptor) { return close(descriptor); }

int amdgpu_device_initialize(int descriptor, uint32_t *major, uint32_t *minor, Gpu **handle) {
    if (!(*handle = gpu_of_render_node(descriptor))) return -ENODEV;
    *major = DRM_MAJOR_VERSION;
    *minor = DRM_MINOR_VERSION;
    return 0;
}

int amdgpu_device_deinitialize(Gpu *gpu) {
    (void)gpu;
    return 0;
}

/* The caller does not close it. */
int amdgpu_device_get_fd(Gpu *gpu) {
    _Atomic int *descriptor = &machine.render_descriptors[gpu->index];
    if (gpu_of_render_node(*descriptor) != gpu) *descriptor = drmOpenRender(FIRST_RENDER_MINOR + gpu->index);
    return *descriptor;
}

const char *amdgpu_get_marketing_name(Gpu *gpu) { return gpu->description.name; }

int amdgpu_query_info(Gpu *gpu, unsigned query, unsigned size, void *result) {
    return drm_ioctl(gpu, DRM_INFO, &(DrmInfo){result, size, query});
}

int amdgpu_query_gpu_info(Gpu *gpu, DrmGpuInfo *info) {
    DrmDeviceInfo device;
    int error = amdgpu_query_info(gpu, DRM_INFO_DEVICE, sizeof device, &device);
    *info = (DrmGpuInfo){
        .asic_id = device.device_id,
        .family = device.family,
        .max_engine_khz = device.max_engine_khz,
        .shader_engines = device.shader_engines,
        .arrays_per_engine = device.arrays_per_engine,
        .counter_khz = device.counter_khz,
    };
    return error;
}

int amdgpu_bo_import(Gpu *gpu, int type, uint32_t file, DrmImport *result) {
    DrmBuffer buffer = {.gpu = gpu};
    if (type != DRM_HANDLE_DMA_BUF || !buffer_file_read_label(file, &buffer.label)) return -EINVAL;
    int error = allocation_import(file, 0, &buffer.handle);
    if (error) return error;
    *result = (DrmImport){allocate(sizeof buffer), buffer.label.size};
    *result->buffer = buffer;
    return 0;
}

int amdgpu_bo_export(DrmBuffer *buffer, int type, uint32_t *exported) {
    if (type != DRM_HANDLE_KMS && type != DRM_HANDLE_DMA_BUF) return -EINVAL;
    int result =
        type == DRM_HANDLE_KMS ? (int)buffer->handle : buffer_file_copy(allocation_file(buffer->handle));
    if (result < 0) return -errno;
    *exported = result;
    return 0;
}

int amdgpu_bo_free(DrmBuffer *buffer) {
    if (buffer->host_view) munmap(buffer->host_view, buffer->label.size);
    int error = allocation_free(buffer->handle);
    free(buffer);
    return error;
}

int amdgpu_bo_cpu_map(DrmBuffer *buffer, void **address) {
    *address = buffer->host_view ? buffer->host_view
                                 : map_device_file(NULL, buffer->label.size, PROT_READ | PROT_WRITE,
                                                   MAP_SHARED, allocation_file_offset(buffer->handle));
    if (*address == MAP_FAILED) return -errno;
    buffer->host_view = *address;
    return 0;
}

/* libdrm ignores the flags too, and allows every access. */
int amdgpu_bo_va_op(DrmBuffer *buffer, uint64_t offset, uint64_t size, uint64_t address, uint64_t flags,
                    uint32_t operation) {
    (void)flags;
    size = (size + PAGE_BYTES - 1) & -PAGE_BYTES;
    switch (operation) {
    case DRM_VA_MAP: return allocation_map_part(buffer->handle, buffer->gpu, offset, size, address);
    case DRM_VA_UNMAP: return allocation_unmap_part(buffer->handle, buffer->gpu, address);
    default: fault("operation %u of amdgpu_bo_va_op is not simulated", operation);
    }
}

/* ROCr 7 marks a buffer with metadata, so that an importer can tell it from a later one at its address. */
int amdgpu_bo_set_metadata(DrmBuffer *buffer, const DrmMetadata *metadata) {
    buffer->label.metadata = *metadata;
    return buffer_file_write_label(allocation_file(buffer->handle), &buffer->label) ? 0 : -EINVAL;
}

int amdgpu_bo_query_info(DrmBuffer *buffer, DrmBufferInfo *info) {
    if (!buffer_file_read_label(allocation_file(buffer->handle), &buffer->label)) return -EINVAL;
    *info = (DrmBufferInfo){
        .size = buffer->label.size, .alignment = PAGE_BYTES, .metadata = buffer->label.metadata};
    return 0;
}
