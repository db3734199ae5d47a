/* Records when the runtime gives a queue scratch memory, and when it takes it back. */
#include "probe.h"

/* hsa_amd_tool.h. The last two fields are only in the end of an allocation. */
typedef struct {
    uint32_t kind; /* from 1: the start and the end of each scratch_kind_t */
    const hsa_queue_t *queue;
    uint32_t flags;
    uint64_t packet_index, bytes;
} ScratchEvent;

typedef uint32_t (*ScratchListener)(const ScratchEvent *event);
#define EVENT_KINDS (2 * SCRATCH_MEMORY_ASYNC_RECLAIM)

typedef struct {
    ApiTableVersion version;
    ScratchListener listeners[EVENT_KINDS];
} ToolsTable;

typedef struct {
    uint32_t agent_id, queue_id;
} Owner;

/* A lock of its own, as the runtime may reclaim scratch inside any call of ours that allocates. */
static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static Map owners = {.value_bytes = sizeof(Owner)}; /* the hardware's queue -> Owner */
static ToolsTable *tools;
static ScratchListener earlier[EVENT_KINDS]; /* another tool's */

void scratch_note_queue(const hsa_queue_t *hardware, const Queue *queue) {
    pthread_mutex_lock(&owners_lock);
    Owner *owner = map_insert(&owners, (uint64_t)hardware);
    if (owner) *owner = (Owner){queue->gpu->id, queue->id};
    pthread_mutex_unlock(&owners_lock);
}

static scratch_record_t *begin(uint32_t kind, const ScratchEvent *event) {
    uint64_t position;
    bool is_wanted = probe.active && is_tracing(TRACE_SCRATCH_MEMORY);
    scratch_record_t *record = is_wanted ? stream_append(&probe.scratch, 1, &position) : NULL;
    if (!record) return NULL;
    pthread_mutex_lock(&owners_lock);
    const Owner *known = map_find(&owners, (uint64_t)event->queue);
    Owner owner = known ? *known : (Owner){NO_AGENT, 0};
    pthread_mutex_unlock(&owners_lock);
    *record = (scratch_record_t){boot_time(),  0,   0, thread_id(), owner.agent_id, owner.queue_id,
                                 event->flags, kind};
    return record;
}

/* An operation starts and ends on one thread, and those of other kinds can lie inside it. */
static uint32_t listen(const ScratchEvent *event) {
    static __thread scratch_record_t *open[SCRATCH_MEMORY_ASYNC_RECLAIM + 1];
    uint32_t kind = (event->kind + 1) / 2;
    if (event->kind % 2) {
        open[kind] = begin(kind, event);
    } else if (open[kind]) {
        open[kind]->flags = event->flags;
        if (kind == SCRATCH_MEMORY_ALLOC) open[kind]->bytes = event->bytes;
        open[kind]->end = boot_time();
        open[kind] = NULL;
    }
    return earlier[event->kind - 1] ? earlier[event->kind - 1](event) : HSA_STATUS_SUCCESS;
}

void scratch_attach(HsaApiTable *root) {
    bool has_tools = root->version.minor_id >= sizeof *root + sizeof(ToolsTable *);
    tools = has_tools ? *(ToolsTable **)(root + 1) : NULL;
}

void scratch_hook(void) {
    if (!tools || tools->version.minor_id < sizeof *tools) {
        if (probe.settings.traces & TRACE_SCRATCH_BY_NAME)
            SAY_ONCE("this ROCm runtime does not report scratch memory; ROCm 6.3 and later do");
        return;
    }
    for (int i = 0; i < EVENT_KINDS; i++) {
        if (tools->listeners[i] != listen) earlier[i] = tools->listeners[i];
        tools->listeners[i] = listen;
    }
}
