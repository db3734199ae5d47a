/* Records kernels as they are loaded, and learns which of them are to be counted. */
#include <stdlib.h>
#include <string.h>

#include "list.h"
#include "probe.h"

#define SYMBOL_INFO(symbol, what, value) \
    hsa.hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_##what, value)

/* Kernels, gathered for a single question to the controller. */
typedef struct {
    Gpu *gpu;
    const code_object_record_t *code_object;
    uint32_t code_object_id;
    struct LoadedKernel {
        uint64_t object;
        Kernel kernel;
    } *items;
    size_t count, capacity, name_bytes;
} KernelLoad;

static void add_kernel(KernelLoad *load, uint64_t object, uint32_t id, text_t name) {
    Kernel kernel = {.id = id, .name = name, .selected = !probe.settings.config.select_kernels};
    load->items[load->count++] = (struct LoadedKernel){object, kernel};
    load->name_bytes += name.length + 1;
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
    KernelLoad *load = data;
    kernel_record_t record = {
        .kernel_object = kernel_object_of(symbol),
        .code_object_id = load->code_object_id,
        .agent_id = load->gpu->id,
    };
    if (record.kernel_object - load->code_object->load_base >= load->code_object->load_size)
        return HSA_STATUS_SUCCESS;
    uint32_t length = 0;
    SYMBOL_INFO(symbol, NAME_LENGTH, &length);
    char *name = text_append(length, &record.name);
    if (!name || !MAKE_ROOM(load)) return HSA_STATUS_INFO_BREAK;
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
    add_kernel(load, record.kernel_object, position + 1, record.name);
    return HSA_STATUS_SUCCESS;
}

static void select_kernels(KernelLoad *load) {
    char *names = malloc(load->name_bytes), *end = names;
    if (!names) return;
    for (size_t i = 0; i < load->count; i++) {
        text_t name = load->items[i].kernel.name;
        end = mempcpy(end, text_start(name), name.length + 1);
    }
    size_t size;
    uint8_t *selected = ask(ASK_SELECTION, load->gpu->id, names, load->name_bytes, &size);
    for (size_t i = 0; size == load->count && i < size; i++) {
        Kernel *kernel = &load->items[i].kernel;
        kernel->selected = kernel->matches = selected[i];
        kernel->filter = probe.settings.config.select_kernels;
    }
    free(selected);
    free(names);
}

static void publish_kernels(KernelLoad *load) {
    if (load->count && probe.settings.config.select_kernels) select_kernels(load);
    pthread_mutex_lock(&load->gpu->lock);
    for (size_t i = 0; i < load->count; i++) {
        Kernel *kernel = map_insert(&load->gpu->kernels, load->items[i].object);
        if (kernel) *kernel = load->items[i].kernel;
    }
    pthread_mutex_unlock(&load->gpu->lock);
    free(load->items);
}

void kernels_add(Gpu *gpu, hsa_executable_t executable, const code_object_record_t *code_object,
                 uint32_t id) {
    KernelLoad load = {.gpu = gpu, .code_object = code_object, .code_object_id = id};
    hsa.hsa_executable_iterate_agent_symbols(executable, gpu->agent, record_kernel, &load);
    publish_kernels(&load);
}

/* For a new pass: each kernel is judged, unless this filter has done so, and its launches are counted from
 * nothing. */
void kernels_start_afresh(Gpu *gpu) {
    KernelLoad load = {.gpu = gpu};
    pthread_mutex_lock(&gpu->lock);
    gpu->unknown_kernel = (Kernel){.selected = !probe.settings.config.select_kernels};
    uint64_t object;
    uint64_t filter = probe.settings.config.select_kernels;
    Kernel *kernel;
    for (size_t position = 0; (kernel = map_next(&gpu->kernels, &position, &object));) {
        if (!filter || kernel->filter == filter)
            *kernel = (Kernel){.id = kernel->id,
                               .name = kernel->name,
                               .filter = kernel->filter,
                               .matches = kernel->matches,
                               .selected = !filter || kernel->matches};
        else if (kernel->id && MAKE_ROOM(&load)) add_kernel(&load, object, kernel->id, kernel->name);
    }
    pthread_mutex_unlock(&gpu->lock);
    publish_kernels(&load);
}

Kernel *find_kernel(Gpu *gpu, uint64_t kernel_object) {
    Kernel *kernel = map_find(&gpu->kernels, kernel_object);
    return kernel && kernel->id ? kernel : &gpu->unknown_kernel;
}

static uint32_t forget_kernel(hsa_executable_t executable, hsa_agent_t agent, hsa_executable_symbol_t symbol,
                              void *data) {
    (void)executable, (void)agent;
    Gpu *gpu = data;
    uint64_t object = kernel_object_of(symbol);
    pthread_mutex_lock(&gpu->lock);
    Kernel *kernel = map_find(&gpu->kernels, object);
    if (kernel) *kernel = (Kernel){0};
    pthread_mutex_unlock(&gpu->lock);
    return HSA_STATUS_SUCCESS;
}

/* So that a reused address cannot give a wrong name. */
void kernels_forget(Gpu *gpu, hsa_executable_t executable) {
    hsa.hsa_executable_iterate_agent_symbols(executable, gpu->agent, forget_kernel, gpu);
}
