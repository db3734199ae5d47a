/* What the probe knows: the process, its GPUs, their queues and the launches in flight. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "abi.h" /* generated from pyhsa */
#include "map.h"
#include "pc_sampling.h"
#include "replay_state.h"
#include "ring.h"
#include "stacks.h"
#include "stream.h"

#define QUEUE_INDEX_BUCKETS 256
/* A signal that the GPU has just written misses the cache. Many such misses can overlap. */
#define RETIRED_TOGETHER 64
#define MOST_RANGES_JUDGED 128

typedef struct Gpu Gpu;
typedef struct Queue Queue;
typedef struct Copy Copy;
typedef struct Barrier Barrier;
typedef struct DeviceCounters DeviceCounters;
typedef void (*QueueErrorCallback)(uint32_t status, hsa_queue_t *source, void *data);

typedef struct {
    uint32_t id;
    bool selected, matches;
    uint64_t filter; /* the last that judged it, and that `matches` is about */
    uint64_t launches, counted_launches;
    uint64_t patience; /* how long it may keep others waiting; zero until it has been seen to stall */
    text_t name;
} Kernel;

/* The commands and the output memory of one counted dispatch. */
typedef struct {
    set_packets_t packets;
    const void *output;
    struct CounterGroup *group;
} BufferSet;

/* Counters that are collected together. */
typedef struct CounterGroup {
    Stream samples;
    void *commands, *outputs;
    BufferSet *sets;
    uint32_t set_count, number;
} CounterGroup;

/* What one GPU counts in this pass: groups that its dispatches take in turn, or one for the whole device. */
typedef struct {
    CounterGroup *groups;
    uint32_t group_count;
    DeviceCounters *device_wide;
    const hsa_ext_amd_aql_pm4_packet_t *enable; /* if device-wide, what each ring has to run once */
} Counting;

/* The life of a gate signal. The GPU subtracts one at each step but GATE_OPEN, which the host stores. */
enum { GATE_UNREACHED = 2, GATE_CLOSED = 1, GATE_OPEN = 0, GATE_COUNTERS_READ = -1 };

/* A dispatch, from the program's doorbell until we have seen it end. */
typedef struct Launch {
    struct Launch *next;
    hsa_signal_t timing, gate; /* none until it is sent to the hardware */
    hsa_signal_t application_signal;
    dispatch_record_t *record; /* null if it is not recorded */
    BufferSet *set;            /* null if it is not counted */
    uint64_t dispatch_id, packet_index, kernel_object;
    uint64_t opened_at; /* only if other processes can use the GPU */
    uint32_t guests;    /* launches that were let in beside it */
    bool sent, gated, opened, overlapped, waits_for_earlier, follows_enable;
    bool is_replayed; /* until its last run has begun */
    bool is_barrier;  /* of our own, which stands for all the unwatched work before it */
} Launch;

/* The kernel's times, for a signal of the application's that we moved to a later packet. */
typedef struct {
    bool replaced;
    const Launch *in_flight;
    hsa_amd_profiling_dispatch_time_t times;
} ReplacedSignal;

/* Who wrote a packet, and in what circumstances. */
typedef struct {
    uint32_t thread_id, call, range;
    bool in_hip_call, collecting;
    Frame *stack;
} Submitter;

typedef struct {
    uint64_t packet_number; /* its index plus one, stored last */
    Submitter submitter;
} SubmitterEntry;

/* Whether a thread's ranges were selected, when the probe's count of starts and stops was this. */
typedef struct {
    uint32_t range, starts_and_stops;
    bool selected;
} JudgedRanges;

typedef struct {
    uint32_t id;
    uint32_t hip_call, hsa_call, library_call, range; /* the ids of those that it is in, or zero */
    int range_depth, unrecorded_ranges;
    uint32_t launch_marker, starts_and_stops; /* its latest, and the probe's count when that was made */
    JudgedRanges judged;
} Thread;

/* The program writes packets into `front`. We record them, and send them on to `ring` as they fit. */
struct Queue {
    Queue *next;
    Gpu *gpu;
    amd_queue_t *front;
    Ring ring;
    uint32_t id, users;
    QueueErrorCallback on_error;
    void *error_data;
    SubmitterEntry *submitters;
    uint64_t recorded, sent; /* indices in the front queue, of the first packets that are not */
    uint64_t fence;          /* a session waits for the packets before this one */
    bool lacks_barrier;      /* after them; see attachment.c */
    Launch *oldest, *first_unsent, *newest;
    uint32_t sent_launches;
    uint32_t borrowers; /* threads that use the ring's handle, having let go of the GPU's lock */
    bool inactive, needs_host, is_polled;
    /* Since the last gate, the hardware was sent a packet that may block; a kernel that passed no gate. */
    bool may_be_blocked, follows_ungated;
    /* See overtaking.c. A siding is an inactive queue with no front. */
    Launch *overtakable; /* the last that was sent, unless it has ended or the program waits for something */
    Queue *sidings, *next_siding;
    uint64_t held_for;
    QueueReplay replay;
    /* The serializer's view. */
    Launch *first_closed;
    uint32_t open_launches, open_counted;
    uint64_t sets_taken;
    uint64_t ticket; /* place in line, or zero */
};

/* `lock` guards the GPU and its queues. No lock that a dispatch takes spans GPUs. */
struct Gpu {
    pthread_mutex_t lock;
    hsa_agent_t agent;
    uint32_t id;
    uint32_t pci_address; /* domain, bus, device and function, in which a partition has its number */
    bool has_had_queue;
    Queue *queues, *cooperative;
    Map kernels; /* kernel object -> Kernel */
    Kernel unknown_kernel;
    Map replaced_signals; /* the application's completion signal -> ReplacedSignal */
    Map code_objects;     /* loaded code object -> its record */
    Map copy_times;       /* the application's completion signal -> the times of its last copy */
    Copy *copies;
    Barrier *barriers;
    Launch *spare_launches;
    struct {
        hsa_signal_t *items;
        size_t count, made;
    } spare_signals;
    /* Threads that wait read these two without the lock. */
    uint64_t in_flight, queues_needing_host;
    /* Changed with both `lock` and the setup lock held. */
    Stream *dispatches; /* null between sessions */
    Counting counting;
    GpuReplay replay;
    PcSampler sampler;
    /* The serializer's view. */
    uint32_t open_launches, open_counted;
    uint64_t tickets;
    uint64_t stalled_for, last_guest_at; /* see stalls.c */
    uint32_t courtesies;
    /* Work from before an attachment may still run, so nothing is counted. See attachment.c. */
    bool is_crowded;
    uint32_t barriers_ahead;
    /* See sharing.c. */
    struct Board *board; /* null if no other process can use this GPU */
    struct Seat *seat;
    uint64_t lease_end, patience_with_others;
    /* The completion thread. */
    uint64_t progress;
    pthread_t thread;
    pthread_cond_t wakeup;
    bool thread_running, thread_dozing;
};

typedef struct {
    bool active; /* between OnLoad and OnUnload */
    bool paused;
    bool may_replay;    /* so memory and copies are followed */
    bool is_attachable; /* then it has a controller and files only while it is attached to */
    bool traces_are_hooked, looks_for_triton;
    /* For rare, slow work: making queues, loading code, beginning a pass. Taken before any GPU's lock. */
    pthread_mutex_t setup_lock;
    pthread_mutex_t queue_creation_lock; /* only around the runtime's call */
    settings_t settings;
    Stream *recording; /* where dispatches go; null between sessions */
    uint64_t loaded_at;
    uint64_t timestamp_frequency;
    Map agent_ids; /* an agent or one of its memory pools -> the agent's id */
    hsa_agent_t cpu;
    /* Commands go in the first. Results go in the second, because the GPU does not cache it. */
    hsa_amd_memory_pool_t system_pool, kernarg_pool;
    Gpu *gpus;
    uint32_t gpu_count;
    struct IndexEntry *queue_index[QUEUE_INDEX_BUCKETS];
    Stream dispatches, kernels, code_objects, strings, calls, markers, copies, allocations;
    Stream arguments, scratch, barriers, kfd_events;
    uint32_t appenders; /* threads in attachment_append */
    struct {
        sem_t wanted;
        bool has_thread;
    } call_pages;
    uint32_t started_ranges, starts_and_stops; /* how many are open, and how often that has changed */
    pthread_mutex_t messages_lock;
    Map messages; /* the hash of a marker's message -> text_t */
    /* The messages' lock guards these too. */
    uint32_t listed_ranges[MOST_RANGES_JUDGED], listed_count; /* started ranges that are open */
    Map judged_paths;                                         /* the hash of their messages -> selected */
    uint32_t last_shared_message;                             /* its offset */
    uint32_t markers_kept; /* between sessions, those after these are taken back as they end */
    bool keeps_all_markers;
    pthread_mutex_t hip_streams_lock;
    Map hip_streams; /* a handle -> its number */
    uint64_t hip_streams_made;
} Probe;
