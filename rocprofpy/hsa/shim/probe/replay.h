/* Kernel replay: what its parts share. replay.c says how it works. A reason is a once_reason_t, or zero. */
#pragma once

#include "list.h"
#include "probe.h"

#define KIB 1024ull
#define MIB (1024 * KIB)

/* A step of a checksum. With either argument fixed, no two of the other give the same. */
static inline uint64_t summed(uint64_t sum, uint64_t word) {
    uint64_t product = (sum ^ word) * 0x9e3779b97f4a7c15ull;
    return product << 29 | product >> 35;
}

/* Memory that a kernel could reach. */
typedef struct {
    uint64_t start, end;
    uint64_t family_start,
        family_end;   /* a pointer in these bounds reaches it: its own, or its reservation's */
    uint64_t handle;  /* of virtual memory; of registered host memory, the GPU's address */
    const Gpu *gpu;   /* its owner; null for the host */
    uint8_t hazard;   /* the reason why it cannot be restored */
    bool is_readable; /* by its owner, for as long as it is listed */
    bool has_peers;
} Region;

typedef struct {
    Region *items;
    size_t count, capacity;
} Regions;

/* The memory of the process as one GPU sees it. Each list is sorted, and none of its regions overlap. */
typedef struct {
    Regions allocated, borrowed;
} MemoryMap;

/* replay_hooks.c: the entry points beneath its hooks, for our own copies. */
extern hsa_api_t unwatched;
#define HOOK_BENEATH(name, replacement) (HOOK(name, replacement), hsa.name = hsa.name ? replacement : NULL)

/* replay_writers.c */
void writers_hook(void);

/* replay_regions.c */
void regions_reset(void);
void regions_add(Region region);
void regions_remove(uint64_t start, uint64_t end);
bool regions_hold_device_memory(uint64_t address);
uint64_t regions_bytes_of(const Gpu *gpu);
void regions_add_hazard(uint64_t start, uint64_t end, uint8_t hazard);
void regions_borrow(Region region);
void regions_borrow_for_good(uint64_t start, uint64_t end);
void regions_return(uint64_t start);
void regions_reserve(uint64_t start, uint64_t end);
void regions_unreserve(uint64_t start);
void regions_note_handle(uint64_t handle, Region kind);
void regions_share_handle(uint64_t handle);
void regions_map_handle(uint64_t handle, uint64_t start, uint64_t end);
void regions_set_access(uint64_t start, uint64_t end, const Gpu *gpu, bool is_allowed);
void regions_note_unseen_work(void);
uint8_t regions_take_map(const Gpu *gpu, MemoryMap *map);
bool another_gpu_is_used(const Gpu *gpu);
/* The first whose family ends at this address or after it. */
Region *first_region_from(const Regions *regions, uint64_t address);
Region *region_holding(const Regions *regions, uint64_t address);

/* replay_holds.c: a writer is a call of the program's that changes device memory, or takes some away. */
void holds_reset(void);
void writer_begin(void);
void writer_end(void);
#define AS_WRITER(call)           \
    ({                            \
        writer_begin();           \
        uint32_t status = (call); \
        writer_end();             \
        status;                   \
    })
void copy_begin(uint32_t dependency_count, const hsa_signal_t *dependencies);
uint32_t copy_end(uint32_t status, uint32_t dependency_count, const hsa_signal_t *dependencies,
                  hsa_signal_t done);
void forget_finished_copies(void);
bool writers_are_waiting(void);
bool wait_for_writers(void);
/* Wants the GPU's lock held. */
void set_replay_phase(Gpu *gpu, ReplayPhase phase);

/* replay_threads.c: lets the program's threads that are ready run a little. Returns their time so far. */
uint64_t settle_threads(uint32_t held_thread);

#define HUGE_PAGE_BYTES (2 * MIB)
#define PIECE_BYTES MIB
#define TRANSFERS_AT_ONCE 4

typedef struct Piece Piece;
typedef void (*OnArrival)(const Piece *piece, void *data);

/* A part of device memory on its way to the host, or back. */
struct Piece {
    uint64_t address, size;
    uint64_t offset;   /* in the saved copy */
    const char *bytes; /* which last only for `on_arrival` */
    bool continues;    /* the piece before it */
    OnArrival on_arrival;
    void *data;
};

typedef struct {
    const Gpu *gpu;
    char *staging, *staging_for_gpu; /* pinned, with room for each piece that is on its way */
    hsa_signal_t done[TRANSFERS_AT_ONCE];
    Piece pieces[TRANSFERS_AT_ONCE];
    uint64_t started, finished;
    bool failed; /* for good, since the GPU may still write to our memory */
} Transfers;

/* replay_transfers.c */
char *reserve_host_memory(uint64_t size);
void back_off(uint64_t since);
bool transfers_open(Transfers *transfers, const Gpu *gpu);
void transfers_close(Transfers *transfers);
void transfer_to_host(Transfers *transfers, Piece piece);
/* Where to put the bytes, at most a piece, that go to the GPU next. */
void *transfer_room(Transfers *transfers);
void transfer_to_gpu(Transfers *transfers, uint64_t address, uint64_t size);
bool transfers_finish(Transfers *transfers);

/* A stretch of device memory, and its place in the saved copy. */
typedef struct {
    uint64_t address, size, offset;
    bool may_hold_pointers;
} Span;

/* Stands for a piece that is all one word. */
typedef struct {
    bool is_used;
    uint64_t word;
} Filling;

typedef struct {
    Transfers *transfers;
    uint64_t budget, used, usable, touched;
    char *bytes;
    uint8_t *changed;  /* for each block */
    Filling *fillings; /* for each piece */
    struct {
        Span *items;
        size_t count, capacity;
    } spans;
} SavedCopy;

/* replay_copy.c */
/* Takes one short step. False if there was none to take. */
bool saved_touch_ahead(SavedCopy *copy, uint64_t allocated_bytes);
void saved_start_afresh(SavedCopy *copy);
uint8_t saved_add_span(SavedCopy *copy, uint64_t address, uint64_t size, bool may_hold_pointers);
/* `on_arrival` has to keep each piece, which tells whether it is all one word. */
bool saved_read_span(SavedCopy *copy, Span span, OnArrival on_arrival, void *data);
bool saved_keep_piece(SavedCopy *copy, const Piece *piece);
bool saved_find_changes(SavedCopy *copy);
bool span_has_changed(const SavedCopy *copy, const Span *span);
void saved_restore(SavedCopy *copy);
void saved_release(SavedCopy *copy);

#define MOST_AUDITS 16
/* A hostcall buffer starts with its stacks of packets, whose tags count every call. */
#define HOSTCALL_STATE_BYTES 48

/* What is known of a kernel from one launch to the next. */
typedef struct {
    root_t *roots;
    uint64_t load_delta, argument_bytes;
    uint64_t audited[MOST_AUDITS]; /* the signatures of launches that kept to their reach */
    uint32_t audit_count;
    uint8_t always_once; /* the reason, if one holds for every launch */
    bool has_strayed;
} KernelFacts;

typedef struct {
    char *bytes;
    uint64_t size;
} Room;

typedef struct {
    Room target, arguments;
} StandIn;

/* replay_stand_in.c: the first returns arguments for the further runs, or null. */
void *stand_in_for(StandIn *stand_in, const Gpu *gpu, Span target, const char *arguments, uint64_t size);
void stand_in_release(StandIn *stand_in);

/* The memory that one launch can get at. */
typedef struct {
    MemoryMap map;
    SavedCopy *copy;
    bool *is_reached; /* for each allocated region */
    uint8_t hazard;
    bool has_peers;
    bool only_writes;   /* and so follows no pointer in memory */
    uint64_t signature; /* of the arguments that may be distances in memory */
    const void *hostcall_buffer;
    StandIn *stand_in;
    void *other_arguments;  /* if further runs write to the stand-in, and nothing is saved */
    const Region *own_code; /* if only its variables are reached */
    /* For the search. */
    uint64_t lowest_high, highest, lowest, highest_low, known_start, known_end;
    uint64_t last_word; /* of the latest piece, since an address can lie across two */
} Reach;

/* replay_reach.c: finds the reach, and saves it. */
uint8_t reach_save(Reach *reach, const Gpu *gpu, const KernelFacts *facts, const Packet *packet);
void reach_release(Reach *reach);

/* replay_audit.c: checksums of memory outside a reach. */
bool is_cheap_to_audit(const Reach *reach);
uint64_t audit(const Reach *reach, bool on_host);

/* What keeps one GPU's replays safe. Only its thread uses it, with no lock. */
typedef struct {
    Gpu *gpu;
    Transfers transfers;
    SavedCopy copy;
    StandIn stand_in;
    Reach reach;
    Map facts_by_id;
    /* Of the launch in hand. */
    KernelFacts *facts;
    bool is_on_trial, audits_device, audits_host;
    uint64_t device_checksum, host_checksum;
    char hostcall_state[HOSTCALL_STATE_BYTES];
} Guard;

/* replay_guard.c */
void guard_open(Guard *guard, Gpu *gpu, uint64_t budget);
void guard_close(Guard *guard, bool gpu_is_idle);
uint8_t guard_look_up(Guard *guard, uint32_t kernel_id);
uint8_t guard_save(Guard *guard, const Packet *packet, uint32_t held_thread);
uint8_t guard_undo(Guard *guard);
