/* Tells the controller which agents this runtime has, and sets up a gpu_t for each GPU. */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include "probe.h"

typedef struct {
    hello_t hello;
    hsa_agent_t handles[MAX_AGENTS];
} census_t;

static uint32_t add_agent(hsa_agent_t agent, void *data) {
    census_t *census = data;
    if (census->hello.agent_count == MAX_AGENTS) return HSA_STATUS_INFO_BREAK;
    census->handles[census->hello.agent_count] = agent;
    agent_report_t *report = &census->hello.agents[census->hello.agent_count++];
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

static void describe_runtime(hello_t *hello) {
    hsa.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hello->timestamp_frequency);
    /* Other tools replace the API table's entries, but not the loader's. */
    Dl_info library;
    if (dladdr((void *)loader.hsa_ven_amd_loader_query_executable, &library) &&
        !realpath(library.dli_fname, hello->runtime_path))
        hello->runtime_path[0] = 0;
}

static void initialize_gpu(gpu_t *gpu, hsa_agent_t agent, uint32_t position) {
    *gpu = (gpu_t){
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .setup_lock = PTHREAD_MUTEX_INITIALIZER,
        .agent = agent,
        .id = probe.settings.agent_ids[position],
        .wants_counters = probe.settings.counted_agents[position],
        .kernels.value_bytes = sizeof(kernel_t),
        .unknown_kernel.selected = !probe.settings.select_kernels,
        .swaps.value_bytes = sizeof(swap_t),
    };
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&gpu->wakeup, &attributes);
}

static bool adopt_agents(const census_t *census) {
    probe.gpus = calloc(census->hello.agent_count, sizeof(gpu_t));
    probe.gpu_count = 0;
    probe.cpu.handle = 0;
    for (uint32_t i = 0; probe.gpus && i < census->hello.agent_count; i++) {
        uint32_t type = census->hello.agents[i].device_type;
        if (type == HSA_DEVICE_TYPE_GPU)
            initialize_gpu(&probe.gpus[probe.gpu_count++], census->handles[i], i);
        if (type == HSA_DEVICE_TYPE_CPU && !probe.cpu.handle) probe.cpu = census->handles[i];
    }
    return probe.gpus;
}

bool agents_introduce(void) {
    census_t *census = calloc(1, sizeof *census);
    if (!census) return false;
    describe_runtime(&census->hello);
    hsa.hsa_iterate_agents(add_agent, census);
    size_t size;
    settings_t *settings = ask(ASK_SETTINGS, 0, &census->hello, sizeof census->hello, &size);
    bool answered = size == sizeof *settings;
    if (answered) probe.settings = *settings;
    bool ready = answered && adopt_agents(census);
    free(settings);
    free(census);
    return ready;
}

gpu_t *find_gpu(hsa_agent_t agent) {
    for (uint32_t i = 0; probe.active && i < probe.gpu_count; i++)
        if (probe.gpus[i].agent.handle == agent.handle) return &probe.gpus[i];
    return NULL;
}
