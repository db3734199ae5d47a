/* The probe: the part of the shim that has to run on the application's threads. */
#pragma once

#include <stddef.h>

#include "interposer/interface.h"
#include "state.h"

#define MICROSECOND 1000ull
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define STALL_TIME (5 * SECOND)
#define PAGE_BYTES 4096ull

/* tool.c */
extern Probe probe;
void traces_hook(void);
#define FOR_EACH_GPU(gpu) for (Gpu *gpu = probe.gpus; gpu < probe.gpus + probe.gpu_count; gpu++)

/* capture.c */
bool capture_start(void);
bool capture_start_attachable(void);
bool capture_open_code_streams(void);
void capture_close_code_streams(void);
bool capture_open_traces(uint32_t traces);
void capture_finish(void);
bool collecting(void);
static inline bool is_tracing(uint32_t trace) { return (probe.settings.traces & trace) && collecting(); }
void *attachment_append(uint32_t trace, Stream *stream, uint64_t *position);
/* Room for a record, or null if none is wanted just now. */
static inline void *trace_append(uint32_t trace, Stream *stream, uint64_t *position) {
    if (!is_tracing(trace)) return NULL;
    return probe.is_attachable ? attachment_append(trace, stream, position)
                               : stream_append(stream, 1, position);
}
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

static inline void signal_add(hsa_signal_t signal, int64_t change) {
    __atomic_fetch_add(&((amd_signal_t *)signal.handle)->value, change, __ATOMIC_SEQ_CST);
}

/* system.c */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define SAY_ONCE(...)                                                              \
    do {                                                                           \
        static bool said;                                                          \
        if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED)) say(__VA_ARGS__); \
    } while (0)
uint64_t monotonic_time(void);
uint64_t boot_time(void);
bool file_size_is_allowed(uint64_t size);
void sleep_for(uint64_t nanoseconds);
bool start_thread(pthread_t *thread, void *(*work)(void *), void *data);
bool lock_is_obtainable(pthread_mutex_t *lock);
void condition_initialize(pthread_cond_t *condition);
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t monotonic_time);
uint32_t thread_id(void);
extern __thread Thread this_thread;

/* controller.c: `ask` returns the answer, to be freed, or null if none came. */
bool controller_is_known(void);
void controller_choose(const char *name);
void controller_disown_in_child(void);
bool transfer(int connection, void *data, size_t size, bool sending);
void limit_waits(int connection, int seconds);
bool is_own_user(int connection, pid_t *peer_pid);
void *ask(uint32_t question, uint32_t agent_id, const void *data, size_t size, size_t *answer_size);

/* agents.c */
bool agents_introduce(void);
/* Takes the ids that a new controller gives them. */
bool agents_introduce_again(void);
Gpu *find_gpu(hsa_agent_t agent);
uint32_t agent_id_of(uint64_t agent_or_pool);

/* code_objects.c */
void code_objects_hook(void);
/* Fills in its base and size. Null if it is no GPU's. */
Gpu *locate_code_object(hsa_loaded_code_object_t loaded, code_object_record_t *record);
/* The binary is read from `*copy`, unless `copy` is null. */
code_object_record_t *code_object_record(hsa_executable_t executable, hsa_loaded_code_object_t loaded,
                                         void *const *copy);
void *code_object_copy(hsa_loaded_code_object_t loaded);
void code_objects_unload(hsa_executable_t executable);

/* session.c: leaves collection paused. */
bool session_begin(const settings_t *settings);

/* kernels.c: these want the setup lock held. */
void kernels_add(Gpu *gpu, hsa_executable_t executable, const code_object_record_t *code_object, uint32_t id);
void kernels_forget(Gpu *gpu, hsa_executable_t executable);
void kernels_start_afresh(Gpu *gpu);
/* Wants the GPU's lock held instead. Never null. */
Kernel *find_kernel(Gpu *gpu, uint64_t kernel_object);

/* calls.c */
void calls_hook(void);
static inline uint32_t current_call(void) {
    return this_thread.hip_call ?: this_thread.hsa_call ?: this_thread.library_call;
}

/* call_pages.c */
void call_pages_hurry(void);

/* scratch.c */
void scratch_attach(HsaApiTable *root);
void scratch_hook(void);
void scratch_note_queue(const hsa_queue_t *hardware, const Queue *queue);

/* barriers.c: these want the GPU's lock held. Rewriting gives false for a packet that is not HIP's for an
 * event. Retiring also gives up on those of `stopped`, which may be null. */
bool barriers_rewrite(Batch *batch, Queue *queue, const Packet *packet, uint64_t index);
void barriers_retire(Gpu *gpu, const Queue *stopped);

/* kfd_events.c */
void kfd_events_start(void);
void kfd_events_drain(void);

/* markers.c: the marker that a dispatch of this thread would name just now, or zero. */
uint32_t range_at_launch(Thread *thread);
static inline marker_record_t *marker(uint64_t id) { return stream_record(&probe.markers, id - 1); }
uint64_t hash_of_text(const char *text, size_t length);
void markers_keep(uint32_t id);
/* Unlike ROCTx's, these ranges may end in any order. */
void range_enter(const char *message);
void range_leave(const char *message);

/* range_selection.c */
bool is_in_selected_ranges(Thread *thread);
void range_selection_start_afresh(void);

/* triton.c */
void triton_note_load(void);
void triton_look_again(void);

/* allocations.c */
void allocations_hook(void);

/* copies.c: retiring wants the GPU's lock held. */
void copies_hook(void);
void copies_retire(Gpu *gpu);
/* These want it held too. A session waits for the copies that were in flight at its fence. */
void copies_set_fence(Gpu *gpu);
bool copies_are_behind_fence(const Gpu *gpu);

/* buffers.c */
bool group_prepare(Gpu *gpu, CounterGroup *group, const group_sizes_t *sizes, const char *kind);
void group_save(CounterGroup *group, const BufferSet *set, uint64_t key);
void group_release(CounterGroup *group);

/* device_counters.c: null if it cannot be started. */
DeviceCounters *device_counters_start(Gpu *gpu, CounterGroup *group);
bool device_counters_poll(DeviceCounters *counters);
bool device_counters_stop(DeviceCounters *counters);

/* counters.c: starting and stopping want the setup lock held, and choosing the GPU's. */
void counters_start(Gpu *gpu);
void counters_stop(Gpu *gpu);
uint32_t group_in_turn(uint64_t turn, uint32_t group_count);
BufferSet *counters_choose_set(Queue *queue, Kernel *kernel, uint64_t dispatch_id);

/* throttle.c */
void throttle_turn_off(const Gpu *gpu);

/* queues.c */
void queues_hook(void);
uint32_t create_hardware_queue(hsa_agent_t agent, uint32_t size, uint32_t type, QueueErrorCallback on_error,
                               void *data, uint32_t private_size, uint32_t group_size, hsa_queue_t **made);
void queue_forget(Queue *queue);
void queue_report_error(uint32_t status, hsa_queue_t *source, void *queue);

/* fronts.c */
amd_queue_t *front_create(const hsa_queue_t *hardware);
void front_destroy(amd_queue_t *front);
static inline Packet *front_slot(const Queue *queue, uint64_t index) {
    return slot_in(&queue->front->hsa_queue, index);
}
static inline uint64_t front_write_index(const Queue *queue) {
    return __atomic_load_n(&queue->front->write_dispatch_id, __ATOMIC_ACQUIRE);
}
bool front_was_rung_unseen(amd_queue_t *front);

/* queue_index.c: finds a queue by its front or its doorbell, with no lock. Changes want the setup lock. */
bool queue_index_add(Queue *queue);
void queue_index_remove(const Queue *queue);
Queue *find_queue(const hsa_queue_t *front);
Queue *find_queue_of_doorbell(hsa_signal_t signal);

/* front_indices.c */
void front_indices_hook(void);

/* queue_calls.c */
void queue_calls_hook(void);

/* submitters.c */
void note_submitter(const Queue *queue, uint64_t first, uint64_t count);
Submitter submitter_of(const Queue *queue, uint64_t index);

/* dispatches.c: wants the GPU's lock held. */
void dispatches_record(Queue *queue);

/* rewrite.c: wants the GPU's lock held. */
void rewrite_packet(Batch *batch, Queue *queue, const Packet *packet, Launch *launch);
void rewrite_for_replay(Batch *batch, Queue *queue);

/* forwarding.c: all but the hook want the GPU's lock held, and forwarding lets go of it for moments. */
void queue_forward(Queue *queue);
void queue_note_needs(Queue *queue);
/* The ring has to have room. */
void queue_send_own(Queue *queue, const Packet *packets, uint32_t count);
void forwarding_hook(void);

/* waits.c */
void waits_hook(void);
void spin_on_full_queue(void);

/* launches.c: all but draining want the GPU's lock held. Advancing lets go of it for moments. */
void count_in_flight(Gpu *gpu, int change);
Launch *launch_add(Queue *queue, uint64_t packet_index);
Launch *launch_add_barrier(Queue *queue);
/* For the next packet to be sent. Null if we do not watch for its end. */
static inline Launch *launch_at(const Queue *queue, uint64_t packet_index) {
    Launch *launch = queue->first_unsent;
    return launch && launch->packet_index == packet_index ? launch : NULL;
}
bool launch_take_signals(Queue *queue, Launch *launch, bool with_gate);
void launch_stands_in_for(Gpu *gpu, Launch *launch, hsa_signal_t application_signal);
bool launch_has_finished(const Launch *launch);
void launch_save_counts(const Gpu *gpu, const Launch *launch);
void launches_retire(Queue *queue);
void launches_abandon(Queue *queue);
void launches_advance(Gpu *gpu);
void launches_drain(Gpu *gpu, const Queue *only);
void launches_release_spares(Gpu *gpu, bool runtime_is_open);

/* serializer.c: these want the GPU's lock held. */
void serializer_add(Queue *queue, Launch *launch);
void serializer_remove(Queue *queue, Launch *launch);
void serializer_open_gates(Gpu *gpu);
void serializer_take_turn(Queue *queue);
void serializer_open_next(Queue *queue);
void serializer_close_behind(Queue *queue, Launch *running);
void serializer_give_up(Gpu *gpu);

/* sharing.c: these want the GPU's lock held. */
void sharing_join(Gpu *gpu);
void sharing_renew(Gpu *gpu);
bool sharing_allows_a_turn(Gpu *gpu);
void sharing_set_busy(Gpu *gpu, bool busy);
void sharing_leave_line(Gpu *gpu);
bool others_used_gpu_since(const Gpu *gpu, uint64_t time);

/* stalls.c: these want the GPU's lock held, and watching lets go of it for moments. */
bool may_wait_for_others(Gpu *gpu, const Launch *launch);
void stalls_watch(Gpu *gpu, uint64_t time_passed);
void stalls_learn_from(Gpu *gpu, const Launch *ended);

/* overtaking.c: these want the GPU's lock held. */
bool is_held_back(const Queue *queue, const Packet *packet, const Launch *launch);
bool has_left_work_behind(const Queue *queue);
bool may_overtake(const Queue *queue);
void overtake(Queue *queue);

/* completion_thread.c */
bool completion_thread_start(Gpu *gpu);
void completion_thread_hurry(Gpu *gpu);
void completion_thread_stop(Gpu *gpu);
