/* A GPU has one set of counters, so our processes take turns at it, first come, first served.
 *
 * They meet in a System V segment. Any user may write to it, since the most that one can do there is what
 * using the GPU would do: delay others a little, and empty their counts. Unlike a file, it cannot be cut
 * short under a process that has it mapped. Seats are leased, so one that dies holds nobody up for long. */
#include <sys/shm.h>

#include "probe.h"

#define KEY_PREFIX 0x72707931 /* "rpy1" */
#define SEATS 255
#define LEASE (2 * SECOND)
#define STILL_BUSY UINT64_MAX

#define READ(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define WRITE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

typedef struct Seat {
    uint64_t lease_end, busy_until, waiting_since;
} Seat;

typedef struct Board {
    uint8_t seats_used;
    Seat seats[SEATS];
} Board;

#define FOR_EACH_OTHER_SEAT(other, gpu)                                                                      \
    for (Seat *other = gpu->board->seats; other < gpu->board->seats + READ(gpu->board->seats_used); other++) \
        if (other != gpu->seat)

static bool extend_lease(Gpu *gpu, Seat *seat, uint64_t expected_end, uint64_t now) {
    gpu->lease_end = now + LEASE;
    return __atomic_compare_exchange_n(&seat->lease_end, &expected_end, gpu->lease_end, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static Seat *take_free_seat(Gpu *gpu, uint64_t now) {
    for (uint8_t number = 0; number < SEATS; number++) {
        Seat *seat = &gpu->board->seats[number];
        uint64_t ended = READ(seat->lease_end);
        if (ended > now || !extend_lease(gpu, seat, ended, now)) continue;
        WRITE(seat->waiting_since, 0);
        if (gpu->open_launches) WRITE(seat->busy_until, STILL_BUSY);
        else if (READ(seat->busy_until) > ended) WRITE(seat->busy_until, ended);
        for (uint8_t used = READ(gpu->board->seats_used); used <= number;)
            __atomic_compare_exchange_n(&gpu->board->seats_used, &used, number + 1, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST);
        return seat;
    }
    return NULL;
}

/* A process that was stopped for long may find its seat taken. */
void sharing_renew(Gpu *gpu) {
    if (!gpu->board) return;
    uint64_t now = monotonic_time();
    if (!gpu->seat || !extend_lease(gpu, gpu->seat, gpu->lease_end, now))
        gpu->seat = take_free_seat(gpu, now);
}

void sharing_join(Gpu *gpu) {
    if (gpu->board) return;
    int segment = shmget(KEY_PREFIX ^ gpu->pci_address, sizeof(Board), IPC_CREAT | 0666);
    void *board = segment < 0 ? (void *)-1 : shmat(segment, NULL, 0);
    if (board == (void *)-1) {
        SAY_ONCE("no shared memory here (%m), so another process that counts on this GPU would go unnoticed");
        return;
    }
    gpu->board = board;
    gpu->patience_with_others = STALL_TIME;
    sharing_renew(gpu);
}

static uint64_t last_use(Seat *seat) {
    uint64_t busy_until = READ(seat->busy_until), lease_end = READ(seat->lease_end);
    return busy_until < lease_end ? busy_until : lease_end;
}

bool others_used_gpu_since(const Gpu *gpu, uint64_t time) {
    if (!gpu->board) return false;
    FOR_EACH_OTHER_SEAT(other, gpu) {
        if (last_use(other) > time) return true;
    }
    return !gpu->seat;
}

static bool someone_waits_since_before(const Gpu *gpu, uint64_t time, uint64_t now) {
    FOR_EACH_OTHER_SEAT(other, gpu) {
        uint64_t since = READ(other->waiting_since);
        if (since && since < time && READ(other->lease_end) > now) return true;
    }
    return false;
}

bool sharing_allows_a_turn(Gpu *gpu) {
    if (!gpu->seat || !probe.settings.config.serialize) return true;
    uint64_t now = monotonic_time();
    if (gpu->open_launches) return !someone_waits_since_before(gpu, now, now);
    uint64_t since = READ(gpu->seat->waiting_since) ?: now;
    WRITE(gpu->seat->waiting_since, since);
    /* In this order, since one who goes first becomes busy before it stops waiting. */
    if (!someone_waits_since_before(gpu, since, now) && !others_used_gpu_since(gpu, monotonic_time()))
        return true;
    if (now - since < gpu->patience_with_others) return false;
    /* The other's kernel may be waiting for ours, and may do so again and again. */
    gpu->patience_with_others /= 2;
    return true;
}

void sharing_leave_line(Gpu *gpu) {
    if (gpu->seat && READ(gpu->seat->waiting_since)) WRITE(gpu->seat->waiting_since, 0);
}

void sharing_set_busy(Gpu *gpu, bool busy) {
    if (!gpu->seat || busy == (READ(gpu->seat->busy_until) == STILL_BUSY)) return;
    WRITE(gpu->seat->busy_until, busy ? STILL_BUSY : monotonic_time());
    sharing_leave_line(gpu);
}
