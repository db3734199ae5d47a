/*
 * HIP spins while it waits for a kernel, which on the virtual GPU takes a core from that kernel. So unless
 * kernels have lately been short, a wait is passed to ROCr with the hint that it may sleep.
 */
#include "driver/waits.h"

#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#include "device/queue.h"
#include "driver/machine.h"
#include "driver/rocr.h"
#include "fault.h"

enum { WAIT_STATE_BLOCKED = 0, SHORT_DISPATCHES_FOR_SPINNING = 8, NAP_MICROSECONDS = 150 };
enum { LONG_TIMEOUT = 1000 * 1000 }; /* in ticks, which the driver says are nanoseconds */

typedef int64_t Wait(uint64_t signal, uint32_t condition, int64_t value, uint64_t timeout, uint32_t hint);

static atomic_uint short_in_a_row;

void note_dispatch_end(bool had_helpers) {
    if (had_helpers) short_in_a_row = 0;
    else if (short_in_a_row < SHORT_DISPATCHES_FOR_SPINNING) short_in_a_row++;
}

static bool may_spin(void) { return short_in_a_row >= SHORT_DISPATCHES_FOR_SPINNING; }

/* ROCr 7 spins on a signal that has no interrupt, whatever the hint. Returns the time left. */
static uint64_t nap_until(const AmdSignal *signal, uint32_t condition, int64_t value, uint64_t timeout) {
    if (!signal || signal->mailbox || timeout < LONG_TIMEOUT) return timeout;
    wake_all_gpus();
    uint64_t start = host_nanoseconds();
    while (!may_spin() && !condition_holds(condition, signal->value, value)) {
        if (host_nanoseconds() - start >= timeout) return 0;
        usleep(NAP_MICROSECONDS);
    }
    return timeout;
}

__attribute__((visibility("default"))) int64_t hsa_signal_wait_scacquire(uint64_t signal, uint32_t condition,
                                                                         int64_t value, uint64_t timeout,
                                                                         uint32_t hint) {
    static Wait *_Atomic original;
    if (!original && !(original = rocr_function(__func__)))
        fault("%s was called, but ROCr is not loaded", __func__);
    if (!may_spin()) timeout = nap_until((const AmdSignal *)signal, condition, value, timeout);
    return original(signal, condition, value, timeout, may_spin() ? hint : WAIT_STATE_BLOCKED);
}
