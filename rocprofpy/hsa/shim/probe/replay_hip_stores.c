/* Up to ROCm 5.6, HIP does a small copy with memcpy, through a large BAR, and on an idle stream it does not
 * call the runtime first. So that memcpy is made to wait for a replay as any other copy does. */
#include <string.h>

#include "interposer/images.h"
#include "replay.h"

static void *copy_for_hip(void *to, const void *from, size_t size) {
    if (!probe.settings.config.replay_budget || !probe.active || !regions_hold_device_memory((uint64_t)to))
        return memcpy(to, from, size);
    writer_begin();
    memcpy(to, from, size);
    writer_end();
    return to;
}

static uint64_t replacement(const char *name) { return strcmp(name, "memcpy") ? 0 : (uint64_t)copy_for_hip; }

static int find_hip(struct dl_phdr_info *place, size_t size, void *found) {
    (void)size;
    *(struct dl_phdr_info *)found = *place;
    return strstr(place->dlpi_name, "libamdhip64") != NULL;
}

void replay_hook_hip_stores(void) {
    bool is_rocm6_or_later = hsa.hsa_amd_vmem_map;
    struct dl_phdr_info place;
    if (is_rocm6_or_later || !dl_iterate_phdr(find_hip, &place)) return;
    wait_for_loader();
    Image hip = image_of(&place);
    rebind(&hip, replacement);
}
