/* The little that a program needs to launch kernels through HSA. Usage: PROGRAM KERNELS.hsaco SCENARIO ... */
#pragma once

#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition)                                                      \
    do {                                                                        \
        if (condition) break;                                                   \
        fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
        _exit(99);                                                              \
    } while (0)
#define CHECK(call) REQUIRE((call) == HSA_STATUS_SUCCESS)
#define BARRIER (1 << HSA_PACKET_HEADER_BARRIER)
#define FENCES                                                           \
    (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE | \
     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)

typedef struct {
    hsa_agent_t agent;
    hsa_executable_t executable;
} gpu_t;

/* What every kernel in kernels.hip takes, or a prefix of it. */
typedef struct {
    unsigned *words;
    unsigned first, second;
} arguments_t;

typedef struct {
    const char *name;
    void (*run)(void);
} scenario_t;

static const hsa_signal_t NO_SIGNAL;
static gpu_t gpus[8];
static int gpu_count;
static hsa_region_t kernarg_region;
static const char *code_object_path;
static char **scenario_arguments;

static inline long number_argument(int position) { return atol(scenario_arguments[position]); }

static inline hsa_status_t note_region(hsa_region_t region, void *unused) {
    hsa_region_segment_t segment;
    uint32_t flags = 0;
    hsa_region_get_info(region, HSA_REGION_INFO_SEGMENT, &segment);
    if (segment == HSA_REGION_SEGMENT_GLOBAL)
        hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags);
    if (flags & HSA_REGION_GLOBAL_FLAG_KERNARG) kernarg_region = region;
    return HSA_STATUS_SUCCESS;
}

static inline hsa_status_t note_agent(hsa_agent_t agent, void *unused) {
    hsa_device_type_t type;
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU && gpu_count < 8) gpus[gpu_count++].agent = agent;
    return type == HSA_DEVICE_TYPE_CPU ? hsa_agent_iterate_regions(agent, note_region, NULL) : 0;
}

static inline hsa_executable_t load_code(hsa_agent_t agent, const char *path) {
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    int file = open(path, O_RDONLY);
    CHECK(hsa_code_object_reader_create_from_file(file, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &executable));
    CHECK(hsa_executable_load_agent_code_object(executable, agent, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(executable, NULL));
    CHECK(hsa_code_object_reader_destroy(reader));
    close(file);
    return executable;
}

static inline void start(void) {
    gpu_count = 0;
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(note_agent, NULL));
    REQUIRE(gpu_count);
    gpus[0].executable = load_code(gpus[0].agent, code_object_path);
}

static inline uint64_t kernel_on(gpu_t gpu, const char *name) {
    char symbol_name[64];
    snprintf(symbol_name, sizeof symbol_name, "%s.kd", name);
    hsa_executable_symbol_t symbol;
    uint64_t object;
    CHECK(hsa_executable_get_symbol_by_name(gpu.executable, symbol_name, &gpu.agent, &symbol));
    CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    return object;
}

static inline uint64_t kernel(const char *name) { return kernel_on(gpus[0], name); }

static inline hsa_queue_t *make_queue_on(gpu_t gpu, uint32_t size) {
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(gpu.agent, size, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
    return queue;
}

static inline hsa_queue_t *make_queue(uint32_t size) { return make_queue_on(gpus[0], size); }

static inline hsa_signal_t make_signal(long value) {
    hsa_signal_t signal;
    CHECK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

static inline void wait_for(hsa_signal_t signal) {
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) >
           0) {
    }
}

/* Zeroed words that both sides can reach, or those of `sharing`, and arguments that point at them. */
static inline arguments_t *make_arguments(const arguments_t *sharing, unsigned first, unsigned second) {
    arguments_t *arguments;
    CHECK(hsa_memory_allocate(kernarg_region, 4096, (void **)&arguments));
    memset(arguments, 0, 4096);
    *arguments = (arguments_t){sharing ? sharing->words : (unsigned *)arguments + 512, first, second};
    return arguments;
}

static inline hsa_kernel_dispatch_packet_t dispatch_packet(uint64_t object, arguments_t *arguments,
                                                           uint32_t items, hsa_signal_t done) {
    return (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_KERNEL_DISPATCH | BARRIER | FENCES,
        .setup = 1,
        .workgroup_size_x = items < 64 ? items : 64,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = items,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernel_object = object,
        .kernarg_address = arguments,
        .completion_signal = done,
    };
}

/* Writes a packet without ringing the doorbell, and returns its index. */
static inline uint64_t put(hsa_queue_t *queue, const void *packet) {
    uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size) sched_yield();
    uint32_t *slot = (uint32_t *)queue->base_address + 16 * (index % queue->size), first;
    memcpy(&first, packet, 4);
    memcpy(slot + 1, (const char *)packet + 4, 60);
    __atomic_store_n(slot, first, __ATOMIC_RELEASE);
    return index;
}

static inline void submit(hsa_queue_t *queue, const void *packet) {
    hsa_signal_store_screlease(queue->doorbell_signal, put(queue, packet));
}

static inline void launch(hsa_queue_t *queue, uint64_t object, arguments_t *arguments, uint32_t items,
                          hsa_signal_t done) {
    hsa_kernel_dispatch_packet_t packet = dispatch_packet(object, arguments, items, done);
    submit(queue, &packet);
}

static inline void barrier(hsa_queue_t *queue, hsa_signal_t after, hsa_signal_t done) {
    submit(queue, &(hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND | BARRIER | FENCES,
                                              .dep_signal = {after},
                                              .completion_signal = done});
}

static inline void synchronize(hsa_queue_t *queue) {
    hsa_signal_t done = make_signal(1);
    barrier(queue, NO_SIGNAL, done);
    wait_for(done);
    CHECK(hsa_signal_destroy(done));
}

static inline void on_threads(long count, void *(*work)(void *)) {
    pthread_t threads[count];
    for (long i = 0; i < count; i++) REQUIRE(!pthread_create(&threads[i], NULL, work, (void *)i));
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static inline long status_kib(const char *line_format) {
    FILE *status = fopen("/proc/self/status", "r");
    long kib = 0;
    for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, line_format, &kib);
    fclose(status);
    return kib;
}

static inline long peak_memory_kib(void) { return status_kib("VmHWM: %ld"); }

/* `scenarios` ends with an empty entry. */
static inline int run_scenario(int count, char **words, const scenario_t *scenarios) {
    REQUIRE(count >= 3);
    code_object_path = words[1];
    scenario_arguments = words + 3;
    while (scenarios->name && strcmp(scenarios->name, words[2])) scenarios++;
    REQUIRE(scenarios->name);
    scenarios->run();
    return 0;
}
