/* Tells the controller which agents this runtime has, and sets up a Gpu for each GPU. */
#include <dlfcn.h>
#include <stdlib.h>

#include "probe.h"

typedef struct {
    runtime_report_t report;
    hsa_agent_t handles[MAX_AGENTS];
} Census;

static uint32_t add_agent(hsa_agent_t agent, void *data) {
    Census *census = data;
    if (census->report.agent_count == MAX_AGENTS) return HSA_STATUS_INFO_BREAK;
    census->handles[census->report.agent_count] = agent;
    agent_report_t *report = &census->report.agents[census->report.agent_count++];
    hsa.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &report->device_type);
    hsa.hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, &report->driver_node);
    hsa.hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, report->product_name);
    hsa.hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID, &report->family_id);
    if (report->device_type == HSA_DEVICE_TYPE_GPU) {
        hsa.hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_DOMAIN, &report->domain);
        hsa.hsa_agent_get_info(agent, HSA_AMD_AGENT_INFO_BDFID, &report->location_id);
    }
    return HSA_STATUS_SUCCESS;
}

static void describe_runtime(runtime_report_t *report) {
    /* Other tools replace the API table's entries, but not the loader's. */
    Dl_info library;
    if (dladdr((void *)loader.hsa_ven_amd_loader_query_executable, &library) &&
        !realpath(library.dli_fname, report->runtime_path))
        report->runtime_path[0] = 0;
}

static void initialize_gpu(Gpu *gpu, hsa_agent_t agent, uint32_t id, const agent_report_t *report) {
    *gpu = (Gpu){
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .agent = agent,
        .id = id,
        .pci_address = report->domain << 16 | report->location_id,
        .dispatches = probe.recording,
        .kernels.value_bytes = sizeof(Kernel),
        .unknown_kernel.selected = !probe.settings.config.select_kernels,
        .code_objects.value_bytes = sizeof(code_object_record_t *),
        .copy_times.value_bytes = sizeof(hsa_amd_profiling_dispatch_time_t),
        .replaced_signals.value_bytes = sizeof(ReplacedSignal),
    };
    condition_initialize(&gpu->wakeup);
}

static void note_owner(uint64_t handle, uint64_t agent_id) {
    uint64_t *owner = map_insert(&probe.agent_ids, handle);
    if (owner) *owner = agent_id;
}

static uint32_t note_pool(hsa_amd_memory_pool_t pool, void *id) {
    note_owner(pool.handle, *(uint8_t *)id);
    return HSA_STATUS_SUCCESS;
}

static void number_agent(hsa_agent_t agent, uint8_t *id) {
    note_owner(agent.handle, *id);
    hsa.hsa_amd_agent_iterate_memory_pools(agent, note_pool, id);
}

static uint32_t consider_host_pool(hsa_amd_memory_pool_t pool, void *unused) {
    (void)unused;
    uint32_t segment = 0, flags = 0;
    hsa.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    if (segment != HSA_AMD_SEGMENT_GLOBAL) return HSA_STATUS_SUCCESS;
    hsa.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    bool kernarg = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
    hsa_amd_memory_pool_t *choice = kernarg ? &probe.kernarg_pool : &probe.system_pool;
    if (!choice->handle) *choice = pool;
    return HSA_STATUS_SUCCESS;
}

static bool adopt_agents(const Census *census, uint8_t *ids) {
    probe.agent_ids.value_bytes = sizeof(uint64_t);
    probe.gpus = calloc(census->report.agent_count, sizeof(Gpu));
    probe.gpu_count = 0;
    probe.cpu.handle = probe.system_pool.handle = probe.kernarg_pool.handle = 0;
    for (uint32_t i = 0; probe.gpus && i < census->report.agent_count; i++) {
        number_agent(census->handles[i], &ids[i]);
        uint32_t type = census->report.agents[i].device_type;
        if (type == HSA_DEVICE_TYPE_GPU)
            initialize_gpu(&probe.gpus[probe.gpu_count++], census->handles[i], ids[i],
                           &census->report.agents[i]);
        if (type != HSA_DEVICE_TYPE_CPU) continue;
        if (!probe.cpu.handle) probe.cpu = census->handles[i];
        hsa.hsa_amd_agent_iterate_memory_pools(census->handles[i], consider_host_pool, NULL);
    }
    return probe.gpus;
}

static bool renumber_agents(const Census *census, uint8_t *ids) {
    for (uint32_t i = 0; i < census->report.agent_count; i++) {
        number_agent(census->handles[i], &ids[i]);
        Gpu *gpu = find_gpu(census->handles[i]);
        if (gpu) gpu->id = ids[i];
    }
    return true;
}

/* Without a controller, every id is zero. */
static bool with_ids(bool (*use)(const Census *, uint8_t *), bool asks) {
    Census *census = calloc(1, sizeof *census);
    if (!census) return false;
    describe_runtime(&census->report);
    hsa.hsa_iterate_agents(add_agent, census);
    size_t size = census->report.agent_count;
    uint8_t *ids = asks ? ask(ASK_AGENTS, 0, &census->report, sizeof census->report, &size) : calloc(size, 1);
    bool ready = ids && size && size == census->report.agent_count && use(census, ids);
    free(ids);
    free(census);
    return ready;
}

bool agents_introduce(void) { return with_ids(adopt_agents, !probe.is_attachable); }

bool agents_introduce_again(void) { return with_ids(renumber_agents, true); }

Gpu *find_gpu(hsa_agent_t agent) {
    for (uint32_t i = 0; probe.active && i < probe.gpu_count; i++)
        if (probe.gpus[i].agent.handle == agent.handle) return &probe.gpus[i];
    return NULL;
}

uint32_t agent_id_of(uint64_t agent_or_pool) {
    const uint64_t *owner = map_find(&probe.agent_ids, agent_or_pool);
    return owner ? *owner : NO_AGENT;
}
