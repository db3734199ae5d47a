/* The probe: the part of the shim that has to run on the application's threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi.h" /* generated from pyhsa */
#include "interposer/interface.h"
#include "map.h"
#include "packets.h"
#include "stream.h"

#define MICROSECOND 1000ull
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define STALL_TIME (5 * SECOND)

typedef struct gpu gpu_t;
typedef struct queue queue_t;
typedef struct copy copy_t;
typedef struct sampler sampler_t;

typedef struct {
    uint32_t id;
    bool selected;
    uint64_t launches, counted_launches;
    text_t name;
} kernel_t;

/* The commands and the output memory of one counted dispatch. */
typedef struct {
    set_packets_t packets;
    const void *output;
    struct group *group;
    uint32_t users; /* launches in flight whose packets name this set */
    queue_t *last_user;
    bool busy; /* the GPU may write it, or it holds samples that are not copied yet */
} buffer_set_t;

/* Counters that are collected together. */
typedef struct group {
    stream_t samples;
    void *commands, *outputs;
    buffer_set_t *sets;
    uint32_t set_count, next_set;
} group_t;

/* What one GPU counts under the present orders: groups that its dispatches take in turn, or a sampler. */
typedef struct {
    group_t *groups;
    uint32_t group_count;
    sampler_t *sampler;
    const hsa_ext_amd_aql_pm4_packet_t *enable; /* with a sampler, what each queue has to run once */
} counting_t;

/* The life of a gate signal. The GPU subtracts one at each step but GATE_OPEN, which the host stores. */
enum { GATE_UNREACHED = 2, GATE_CLOSED = 1, GATE_OPEN = 0, GATE_COUNTERS_READ = -1 };

/* A packet in flight whose end we watch for. */
typedef struct launch {
    struct launch *next, *next_closed;
    hsa_signal_t timing, gate;
    hsa_signal_t application_signal;
    dispatch_record_t *record; /* null if it is not recorded */
    uint64_t dispatch_id;
    buffer_set_t *set; /* null if it is not counted */
    text_t kernel_name;
    uint64_t packet_index, ring_position;
    bool gated, opened, waits_for_earlier, follows_enable;
} launch_t;

/* The kernel's times, for a signal of the application's that we moved to a later packet. */
typedef struct {
    bool swapped;
    const launch_t *in_flight;
    hsa_amd_profiling_dispatch_time_t times;
} swap_t;

/* Who wrote the packet at `index`, and in what circumstances. */
typedef struct {
    uint64_t index;
    uint32_t thread_id, call, range;
    bool in_hip_call, collecting;
} author_t;

typedef struct {
    uint32_t id;
    uint32_t hip_call, hsa_call, range; /* the ids of those that it is in, or zero */
    int range_depth, unrecorded_ranges;
} thread_t;

struct queue {
    queue_t *next;
    gpu_t *gpu;
    hsa_queue_t *handle;
    uint32_t id, ring_size;
    bool inactive, waves_count;
    uint64_t fence; /* a session waits for the application's packets before this one */
    author_t *authors;
    uint32_t watch_slot;
    launch_t *oldest, *newest;
    /* The serializer's view. */
    launch_t *first_closed, *last_closed;
    uint32_t open_launches;
    uint64_t ticket; /* place in line, from when the first closed gate was reached; else zero */
    bool may_be_blocked;
    /* Our estimate of the hardware ring, in packets. */
    uint64_t ring_written, ring_consumed, ring_watched;
};

/* `lock` guards the GPU and its queues. No lock that a dispatch takes spans GPUs. */
struct gpu {
    pthread_mutex_t lock;
    hsa_agent_t agent;
    uint32_t id;
    bool has_had_queue;
    queue_t *queues, *cooperative;
    map_t kernels; /* kernel object -> kernel_t */
    kernel_t unknown_kernel;
    map_t swaps;        /* the application's completion signal -> swap_t */
    map_t code_objects; /* loaded code object -> its record */
    map_t copy_times;   /* the application's completion signal -> the times of its last copy */
    copy_t *copies;
    launch_t *spare_launches;
    uint64_t in_flight;
    /* Changed with both `lock` and the setup lock held. */
    stream_t *dispatches; /* null between sessions */
    counting_t counting;
    /* The serializer's view. */
    queue_t *owner;
    uint64_t tickets, queues_in_line, closed_gates;
    /* The harvester. */
    uint64_t progress;
    pthread_t thread;
    pthread_cond_t wakeup;
    bool thread_running, thread_dozing;
};

/* tool.c */
typedef struct {
    bool active; /* between OnLoad and OnUnload */
    bool paused;
    bool ring_can_overflow; /* false before ROCm 6.0 */
    /* For rare, slow work: making queues, loading code, changing orders. Taken before any GPU's lock. */
    pthread_mutex_t setup_lock;
    settings_t settings;
    stream_t *recording; /* where dispatches go; null between sessions */
    uint64_t loaded_at;
    uint64_t timestamp_frequency;
    map_t agent_ids; /* an agent or one of its memory pools -> the agent's id */
    hsa_agent_t cpu;
    gpu_t *gpus;
    uint32_t gpu_count;
    stream_t dispatches, kernels, code_objects, strings, calls, markers, copies, allocations;
    pthread_mutex_t messages_lock;
    map_t messages; /* the hash of a marker's message -> text_t */
    pthread_mutex_t hip_streams_lock;
    map_t hip_streams; /* a handle -> its number */
    uint64_t hip_streams_made;
} probe_t;
extern probe_t probe;
#define FOR_EACH_GPU(gpu) for (gpu_t *gpu = probe.gpus; gpu < probe.gpus + probe.gpu_count; gpu++)

/* capture.c */
bool capture_start(void);
void capture_finish(void);
bool collecting(void);
char *text_append(uint32_t length, text_t *text);
const char *text_start(text_t text);

/* api.c: `hsa` holds the entry points as they were before our hooks. */
extern hsa_api_t hsa;
extern hsa_ven_amd_loader_1_01_pfn_t loader;
bool api_attach(HsaApiTable *table);
void **api_slot(const char *name);
/* Does nothing where the runtime lacks the function. The conditional makes the compiler compare the types. */
#define HOOK(name, replacement) (hsa.name ? *api_slot(#name) = (void *)(1 ? replacement : hsa.name) : NULL)
uint64_t ticks_to_time(uint64_t ticks);

static inline int64_t signal_value(hsa_signal_t signal) {
    return __atomic_load_n(&((amd_signal_t *)signal.handle)->value, __ATOMIC_ACQUIRE);
}

/* Only for our own signals, on which nobody sleeps. */
static inline void signal_set(hsa_signal_t signal, int64_t value) {
    __atomic_store_n(&((amd_signal_t *)signal.handle)->value, value, __ATOMIC_RELEASE);
}

/* system.c */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define SAY_ONCE(...)                                                                                        \
    do {                                                                                                     \
        static bool said;                                                                                    \
        if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED)) say(__VA_ARGS__);                           \
    } while (0)
uint64_t monotonic_time(void);
uint64_t boot_time(void);
bool file_size_is_allowed(uint64_t size);
void sleep_for(uint64_t nanoseconds);
bool start_thread(pthread_t *thread, void *(*work)(void *), void *data);
bool comes_free(pthread_mutex_t *lock);
void condition_initialize(pthread_cond_t *condition);
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t monotonic_time);
uint32_t thread_id(void);
extern __thread thread_t this_thread;

/* controller.c: `ask` returns the answer, to be freed, or null if none came. */
bool controller_is_known(void);
void controller_choose(const char *name);
void controller_disown_in_child(void);
void *ask(uint32_t question, uint32_t agent_id, const void *data, size_t size, size_t *answer_size);

/* agents.c */
bool agents_introduce(void);
gpu_t *find_gpu(hsa_agent_t agent);
uint32_t agent_id_of(uint64_t agent_or_pool);

/* code_objects.c */
void code_objects_hook(void);

/* kernels.c: these want the setup lock held. */
void kernels_add(gpu_t *gpu, hsa_executable_t executable, const code_object_record_t *code_object,
                 uint32_t id);
void kernels_forget(gpu_t *gpu, hsa_executable_t executable);
void kernels_start_afresh(gpu_t *gpu);

/* calls.c */
void calls_hook(void);
static inline uint32_t current_call(void) { return this_thread.hip_call ?: this_thread.hsa_call; }

/* allocations.c */
void allocations_hook(void);

/* copies.c: retiring wants the GPU's lock held. */
void copies_hook(void);
void copies_retire(gpu_t *gpu);

/* buffers.c */
bool group_prepare(gpu_t *gpu, group_t *group, const group_sizes_t *sizes, const char *kind);
void group_save(group_t *group, const buffer_set_t *set, uint64_t key);
void group_release(group_t *group);

/* sampler.c: null if it cannot be started. */
sampler_t *sampler_start(gpu_t *gpu, group_t *group);
bool sampler_poll(sampler_t *sampler);
bool sampler_stop(sampler_t *sampler);

/* counters.c: starting and stopping want the setup lock held, and choosing the GPU's. */
void counters_start(gpu_t *gpu);
void counters_stop(gpu_t *gpu);
buffer_set_t *counters_choose_set(queue_t *queue, kernel_t *kernel, uint64_t dispatch_id);

/* queues.c */
void queues_hook(void);
void queue_forget(queue_t *queue);

/* authors.c */
void authors_hook(void);
void authors_watch(queue_t *queue);
void authors_unwatch(queue_t *queue);
author_t author_of(const queue_t *queue, uint64_t index);

/* intercept.c */
#define MAX_PACKETS_PER_DISPATCH 6
void intercept_packets(void *packets, uint64_t count, uint64_t index, void *queue,
                       void (*writer)(void *, uint64_t));

/* waits.c */
void waits_hook(void);

/* launches.c: all but the last two want the GPU's lock held. */
void count_in_flight(gpu_t *gpu, int change);
launch_t *launch_begin(queue_t *queue, uint64_t packet_index, bool gated);
void launch_stands_in_for(gpu_t *gpu, launch_t *launch, hsa_signal_t application_signal);
void launches_retire(queue_t *queue);
void launches_abandon(queue_t *queue);
void launches_advance(gpu_t *gpu);
void launches_drain(gpu_t *gpu, const queue_t *only);
void launches_release(gpu_t *gpu);

/* serializer.c: these want the GPU's lock held. */
void serializer_add(queue_t *queue, launch_t *launch);
void serializer_remove(queue_t *queue, launch_t *launch);
void serializer_open_gates(gpu_t *gpu);

/* harvester.c */
bool harvester_start(gpu_t *gpu);
void harvester_hurry(gpu_t *gpu);
void harvester_stop(gpu_t *gpu);
