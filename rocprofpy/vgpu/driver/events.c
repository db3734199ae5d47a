#include "driver/events.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "driver/allocations.h"

enum { SIGNAL_EVENTS = 4096, ALL_EVENTS = SIGNAL_EVENTS + 64 };
#define EMPTY_MAILBOX UINT64_MAX
#define WAIT_FOREVER UINT32_MAX

typedef struct {
    _Atomic uint64_t age; /* how often it has been set, from 1 */
    atomic_uint waiters;
    atomic_bool in_use, pending;
    bool auto_reset;
} WakeEvent;

static WakeEvent events[ALL_EVENTS];
static _Atomic uint64_t mailbox_handle;
/* Every waiter sleeps on this word, with a bit set that spares it most wake-ups meant for others. */
static atomic_uint wake_count;

void events_forget(void) {
    memset(events, 0, sizeof events);
    mailbox_handle = 0;
}

static WakeEvent *find(uint32_t id) { return id < ALL_EVENTS && events[id].in_use ? &events[id] : NULL; }

static uint32_t wake_bit(uint32_t id) { return 1u << id % 32; }

int event_create(KfdCreateEvent *request) {
    if (request->page) {
        void *mailboxes = allocation_bytes(request->page);
        if (!mailboxes) return -EINVAL;
        memset(mailboxes, 0xff, SIGNAL_EVENTS * sizeof(uint64_t));
        mailbox_handle = request->page;
    }
    bool has_mailbox = request->type == KFD_EVENT_SIGNAL || request->type == KFD_EVENT_DEBUG;
    /* As in the real driver, id 0 is never handed out: device code takes it to mean no event. */
    uint32_t end = has_mailbox ? SIGNAL_EVENTS : ALL_EVENTS;
    for (uint32_t id = has_mailbox ? 1 : SIGNAL_EVENTS; id < end; id++) {
        WakeEvent *event = &events[id];
        if (event->in_use || atomic_exchange(&event->in_use, true)) continue;
        event->auto_reset = request->auto_reset;
        event->pending = false;
        event->age = 1;
        request->id = request->slot = request->trigger_data = id;
        request->page = has_mailbox;
        return 0;
    }
    return -ENOSPC;
}

int event_set(uint32_t id) {
    WakeEvent *event = find(id);
    if (!event) return -EINVAL;
    event->pending = true;
    event->age++;
    if (event->waiters) {
        wake_count++;
        syscall(SYS_futex, &wake_count, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, wake_bit(id));
    }
    return 0;
}

int event_reset(uint32_t id) {
    WakeEvent *event = find(id);
    if (!event) return -EINVAL;
    event->pending = false;
    return 0;
}

int event_destroy(uint32_t id) {
    int result = event_set(id);
    if (result == 0) events[id].in_use = false;
    return result;
}

void events_check_mailboxes(void) {
    _Atomic uint64_t *mailboxes = allocation_bytes(mailbox_handle);
    for (uint32_t id = 0; mailboxes && id < SIGNAL_EVENTS; id++)
        if (mailboxes[id] != EMPTY_MAILBOX && atomic_exchange(&mailboxes[id], EMPTY_MAILBOX) != EMPTY_MAILBOX)
            event_set(id);
}

static bool has_fired(const KfdEventData *data, uint64_t age_at_start) {
    const WakeEvent *event = &events[data->id];
    return event->pending || event->age != (data->last_age ? data->last_age : age_at_start);
}

static bool is_satisfied(const KfdWaitEvents *request, const uint64_t *ages_at_start) {
    uint32_t fired = 0;
    for (uint32_t i = 0; i < request->count; i++) fired += has_fired(&request->events[i], ages_at_start[i]);
    return request->wait_for_all ? fired == request->count : fired > 0;
}

static bool sleep_until_satisfied(const KfdWaitEvents *request, const uint64_t *ages_at_start) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < request->count; i++) bits |= wake_bit(request->events[i].id);
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t nanoseconds = deadline.tv_nsec + request->timeout_ms * 1000000ull;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    const struct timespec *limit = request->timeout_ms == WAIT_FOREVER ? NULL : &deadline;

    for (bool timed_out = request->timeout_ms == 0;;) {
        unsigned seen = wake_count;
        if (is_satisfied(request, ages_at_start)) return true;
        if (timed_out) return false;
        long result = syscall(SYS_futex, &wake_count, FUTEX_WAIT_BITSET_PRIVATE, seen, limit, NULL, bits);
        timed_out = result < 0 && errno == ETIMEDOUT;
    }
}

int events_wait(KfdWaitEvents *request) {
    if (request->count - 1 >= ALL_EVENTS) return -EINVAL;
    for (uint32_t i = 0; i < request->count; i++)
        if (!find(request->events[i].id)) return -EINVAL;

    uint64_t ages_at_start[request->count];
    for (uint32_t i = 0; i < request->count; i++) {
        WakeEvent *event = &events[request->events[i].id];
        event->waiters++;
        ages_at_start[i] = event->age;
    }
    bool satisfied = sleep_until_satisfied(request, ages_at_start);
    for (uint32_t i = 0; i < request->count; i++) {
        KfdEventData *data = &request->events[i];
        WakeEvent *event = &events[data->id];
        event->waiters--;
        if (!satisfied || !has_fired(data, ages_at_start[i])) continue;
        if (event->auto_reset) event->pending = false;
        if (data->last_age) data->last_age = event->age;
    }
    request->result = satisfied ? KFD_WAIT_COMPLETE : KFD_WAIT_TIMEOUT;
    return 0;
}
