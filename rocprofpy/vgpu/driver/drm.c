/* Answers the ioctls of a render node, /dev/dri/renderD*. A query that it does not know fails, as on an old
 * driver. */
#include <errno.h>
#include <string.h>

#include "device/layout.h"
#include "driver/allocations.h"
#include "driver/drm_abi.h"
#include "driver/machine.h"
#include "fault.h"

static void give_text(DrmText *text, const char *value) {
    if (text->bytes) memcpy(text->bytes, value, MIN(text->length, strlen(value)));
    text->length = strlen(value);
}

static int get_version(DrmVersion *version) {
    version->major = DRM_MAJOR_VERSION;
    version->minor = DRM_MINOR_VERSION;
    version->patch = 0;
    give_text(&version->name, "amdgpu");
    give_text(&version->date, "0");
    give_text(&version->description, "Virtual AMD GPU");
    return 0;
}

static int answer(const DrmInfo *request, const void *value, size_t size) {
    memset(request->result, 0, request->size);
    memcpy(request->result, value, MIN(size, request->size));
    return 0;
}

static DrmDeviceInfo device_info(const Gpu *gpu) {
    const Description *description = &gpu->description;
    DrmDeviceInfo info = {
        .device_id = description->pci_device_id,
        .family = description->drm_family,
        .shader_engines = description->shader_engines,
        .arrays_per_engine = description->arrays_per_engine,
        .counter_khz = 1000000 / NANOSECONDS_PER_TICK,
        .max_engine_khz = description->clock_mhz * 1000,
        .compute_units = description->compute_units,
    };
    /* The bitmap has rows for four engines. Further ones take the spare columns. */
    unsigned slots = slots_per_array(description);
    for (const ComputeUnit *unit = gpu->compute_units; unit < gpu->compute_units + info.compute_units;
         unit++) {
        unsigned engine = unit->engine_in_xcc,
                 column = engine / 4 * info.arrays_per_engine + unit->slot / slots;
        if (unit->xcc == 0) info.unit_bitmap[engine % 4][column] |= 1u << unit->slot % slots;
    }
    return info;
}

static int get_info(const Gpu *gpu, const DrmInfo *request) {
    uint64_t size = gpu->description.memory_bytes, used = gpu->vram_in_use;
    DrmHeap heap = {size, size, used, size};
    DrmDeviceInfo device = device_info(gpu);
    switch (request->query) {
    case DRM_INFO_WORKING: return answer(request, &(uint32_t){true}, sizeof(uint32_t));
    case DRM_INFO_VRAM_USAGE: return answer(request, &used, sizeof used);
    case DRM_INFO_HEAP_SIZES: return answer(request, (uint64_t[]){size, size}, 2 * sizeof size);
    /* libdrm will not start without the graphics registers, which are not simulated. */
    case DRM_INFO_REGISTER: return answer(request, "", 0);
    case DRM_INFO_DEVICE: return answer(request, &device, sizeof device);
    case DRM_INFO_HEAPS: return answer(request, (DrmHeap[]){heap, heap}, 2 * sizeof heap);
    default: return -EINVAL;
    }
}

int drm_ioctl(Gpu *gpu, unsigned number, void *arguments) {
    switch (number) {
    case DRM_VERSION: return get_version(arguments);
    case DRM_GEM_MMAP: *(uint64_t *)arguments = allocation_file_offset(*(uint32_t *)arguments); return 0;
    case DRM_INFO: return get_info(gpu, arguments);
    default: return -EINVAL;
    }
}
