/* Records code objects and kernels as they are loaded, and learns which kernels are to be counted. */
#include <stdlib.h>
#include <string.h>

#include "probe.h"

#define SYMBOL_INFO(symbol, what, value)                                                                     \
    hsa.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_##what, value)
#define CODE_OBJECT_INFO(loaded, what, value)                                                                \
    loader.hsa_ven_amd_loader_loaded_code_object_get_info(                                                   \
        loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##what, value)

/* The kernels of one code object, gathered for a single question to the controller. */
typedef struct {
    gpu_t *gpu;
    const code_object_record_t *code_object;
    uint32_t code_object_id;
    struct loaded_kernel {
        uint64_t object;
        kernel_t kernel;
    } *items;
    size_t count, capacity, name_bytes;
} load_t;

const char *text_start(text_t text) { return stream_record(&probe.strings, text.offset); }

/* Leaves a NUL after the text. */
static char *append_text(uint32_t length, text_t *text) {
    uint64_t offset;
    char *room = stream_append(&probe.strings, length + 1ull, &offset);
    if (!room || offset > UINT32_MAX) return NULL;
    *text = (text_t){offset, length};
    return room;
}

static bool make_room(load_t *load) {
    if (load->count < load->capacity) return true;
    void *larger = reallocarray(load->items, 2 * load->count + 16, sizeof *load->items);
    if (!larger) return false;
    load->items = larger;
    load->capacity = 2 * load->count + 16;
    return true;
}

static uint64_t kernel_object_of(hsa_executable_symbol_t symbol) {
    uint32_t kind = 0;
    uint64_t object = 0;
    SYMBOL_INFO(symbol, TYPE, &kind);
    if (kind == HSA_SYMBOL_KIND_KERNEL) SYMBOL_INFO(symbol, KERNEL_OBJECT, &object);
    return object;
}

static uint32_t record_kernel(hsa_executable_t executable, hsa_agent_t agent, hsa_executable_symbol_t symbol,
                              void *data) {
    (void)executable, (void)agent;
    load_t *load = data;
    kernel_record_t record = {
        .kernel_object = kernel_object_of(symbol),
        .code_object_id = load->code_object_id,
        .agent_id = load->gpu->id,
    };
    if (record.kernel_object - load->code_object->load_base >= load->code_object->load_size)
        return HSA_STATUS_SUCCESS;
    uint32_t length = 0;
    SYMBOL_INFO(symbol, NAME_LENGTH, &length);
    char *name = append_text(length, &record.name);
    if (!name || !make_room(load)) return HSA_STATUS_INFO_BREAK;
    SYMBOL_INFO(symbol, NAME, name);
    SYMBOL_INFO(symbol, KERNEL_KERNARG_SEGMENT_SIZE, &record.kernarg_segment_size);
    SYMBOL_INFO(symbol, KERNEL_KERNARG_SEGMENT_ALIGNMENT, &record.kernarg_segment_alignment);
    /* The kernel object is in VRAM, which the host may be unable to read. */
    void *descriptor = NULL;
    loader.hsa_ven_amd_loader_query_host_address((void *)record.kernel_object, &descriptor);
    if (descriptor) memcpy(&record.descriptor, descriptor, sizeof record.descriptor);

    uint64_t position;
    kernel_record_t *stored = stream_append(&probe.kernels, 1, &position);
    if (!stored) return HSA_STATUS_INFO_BREAK;
    *stored = record;
    kernel_t kernel = {.id = position + 1, .name = record.name, .selected = !probe.settings.select_kernels};
    load->items[load->count++] = (struct loaded_kernel){record.kernel_object, kernel};
    load->name_bytes += length + 1;
    return HSA_STATUS_SUCCESS;
}

static void select_kernels(load_t *load) {
    char *names = malloc(load->name_bytes), *end = names;
    if (!names) return;
    for (size_t i = 0; i < load->count; i++) {
        text_t name = load->items[i].kernel.name;
        end = mempcpy(end, text_start(name), name.length + 1);
    }
    size_t size;
    uint8_t *verdicts = ask(ASK_SELECTION, load->gpu->id, names, load->name_bytes, &size);
    for (size_t i = 0; size == load->count && i < size; i++) load->items[i].kernel.selected = verdicts[i];
    free(verdicts);
    free(names);
}

static void publish_kernels(const load_t *load) {
    pthread_mutex_lock(&load->gpu->lock);
    for (size_t i = 0; i < load->count; i++) {
        kernel_t *kernel = map_insert(&load->gpu->kernels, load->items[i].object);
        if (kernel) *kernel = load->items[i].kernel;
    }
    pthread_mutex_unlock(&load->gpu->lock);
}

static void describe_code_object(hsa_loaded_code_object_t loaded, code_object_record_t *record) {
    CODE_OBJECT_INFO(loaded, LOAD_BASE, &record->load_base);
    CODE_OBJECT_INFO(loaded, LOAD_SIZE, &record->load_size);
    CODE_OBJECT_INFO(loaded, LOAD_DELTA, &record->load_delta);
    CODE_OBJECT_INFO(loaded, CODE_OBJECT_STORAGE_TYPE, &record->storage_type);
    if (record->storage_type == HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY) {
        CODE_OBJECT_INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_BASE, &record->memory_base);
        CODE_OBJECT_INFO(loaded, CODE_OBJECT_STORAGE_MEMORY_SIZE, &record->memory_size);
    }
    uint32_t length = 0;
    CODE_OBJECT_INFO(loaded, URI_LENGTH, &length);
    char *uri = append_text(length, &record->uri);
    if (uri) CODE_OBJECT_INFO(loaded, URI, uri);
    record->loaded_at = hsa_timestamp();
}

static gpu_t *gpu_of(hsa_loaded_code_object_t loaded) {
    hsa_agent_t agent = {0};
    CODE_OBJECT_INFO(loaded, AGENT, &agent);
    return find_gpu(agent);
}

static uint32_t record_load(hsa_executable_t executable, hsa_loaded_code_object_t loaded, void *unused) {
    (void)unused;
    gpu_t *gpu = gpu_of(loaded);
    uint64_t position;
    code_object_record_t *record = gpu ? stream_append(&probe.code_objects, 1, &position) : NULL;
    if (!record) return HSA_STATUS_SUCCESS;
    record->agent_id = gpu->id;
    describe_code_object(loaded, record);

    load_t load = {.gpu = gpu, .code_object = record, .code_object_id = position + 1};
    hsa.hsa_executable_iterate_agent_symbols(executable, gpu->agent, record_kernel, &load);
    if (load.count && gpu->wants_counters && probe.settings.select_kernels) select_kernels(&load);
    publish_kernels(&load);
    free(load.items);
    return HSA_STATUS_SUCCESS;
}

/* So that a reused address cannot give a wrong name. */
static uint32_t forget_kernel(hsa_executable_t executable, hsa_agent_t agent, hsa_executable_symbol_t symbol,
                              void *data) {
    (void)executable, (void)agent;
    gpu_t *gpu = data;
    uint64_t object = kernel_object_of(symbol);
    pthread_mutex_lock(&gpu->lock);
    kernel_t *kernel = map_find(&gpu->kernels, object);
    if (kernel && kernel->id) {
        const kernel_record_t *record = stream_record(&probe.kernels, kernel->id - 1);
        code_object_record_t *code_object = stream_record(&probe.code_objects, record->code_object_id - 1);
        if (!code_object->unloaded_at) code_object->unloaded_at = hsa_timestamp();
        *kernel = (kernel_t){0};
    }
    pthread_mutex_unlock(&gpu->lock);
    return HSA_STATUS_SUCCESS;
}

static uint32_t freeze_executable(hsa_executable_t executable, const char *options) {
    uint32_t status = hsa.hsa_executable_freeze(executable, options);
    if (status == HSA_STATUS_SUCCESS && probe.active)
        loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, record_load, NULL);
    return status;
}

static uint32_t destroy_executable(hsa_executable_t executable) {
    for (gpu_t *gpu = probe.gpus; gpu < probe.gpus + probe.gpu_count; gpu++)
        hsa.hsa_executable_iterate_agent_symbols(executable, gpu->agent, forget_kernel, gpu);
    return hsa.hsa_executable_destroy(executable);
}

void kernels_hook(void) {
    HOOK(hsa_executable_freeze, freeze_executable);
    HOOK(hsa_executable_destroy, destroy_executable);
}
