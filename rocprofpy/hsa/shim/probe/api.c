/* Finds entry points in ROCr's API table, whose layout differs between releases. */
#include <string.h>

#include "probe.h"

typedef struct {
    const char *name;
    uint32_t inserted_at_table_size;
} TableSlot;

#define SLOT(name, size) {#name, size},
static const TableSlot core_slots[] = {FOR_EACH_CORE_SLOT(SLOT){0}};
static const TableSlot amd_ext_slots[] = {FOR_EACH_AMD_EXT_SLOT(SLOT){0}};

static HsaApiTable *root;
hsa_api_t hsa;
hsa_ven_amd_loader_1_01_pfn_t loader;

static void **find_slot(ApiTableVersion *table, const TableSlot *slots, const char *name) {
    void **slot = (void **)(table + 1), **end = (void **)((char *)table + table->minor_id);
    for (; slots->name && slot < end; slots++) {
        if (slots->inserted_at_table_size > table->minor_id) continue;
        if (!strcmp(slots->name, name)) return slot;
        slot++;
    }
    return NULL;
}

/* Null if this runtime's table ends before it. */
void **api_slot(const char *name) {
    ApiTableVersion *amd_ext = root->amd_ext_;
#define LATER_SLOT(function, number)                                         \
    if (!strcmp(name, #function))                                            \
        return sizeof *amd_ext + number * sizeof(void *) < amd_ext->minor_id \
                   ? (void **)(amd_ext + 1) + number                         \
                   : NULL;
    FOR_EACH_LATER_AMD_EXT_SLOT(LATER_SLOT)
    return find_slot(root->core_, core_slots, name) ?: find_slot(amd_ext, amd_ext_slots, name);
}

static bool save_entry(void *saved, const char *name, bool required) {
    void **slot = api_slot(name), *function = slot ? *slot : NULL;
    memcpy(saved, &function, sizeof function);
    if (!function && required) say("this ROCm runtime has no %s; ROCm 5.2 or later is needed", name);
    return function || !required;
}

bool api_attach(HsaApiTable *table) {
    root = table;
#define SAVE(name, required) \
    if (!save_entry(&hsa.name, #name, required)) return false;
    FOR_EACH_API_FUNCTION(SAVE)
    hsa.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &probe.timestamp_frequency);
    if (!hsa.hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader))
        return true;
    say("this ROCm runtime has no loader extension");
    return false;
}

uint64_t ticks_to_time(uint64_t ticks) {
    if (probe.timestamp_frequency == SECOND) return ticks;
    return (unsigned __int128)ticks * SECOND / probe.timestamp_frequency;
}
