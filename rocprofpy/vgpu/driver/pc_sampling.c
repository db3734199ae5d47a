#include "driver/pc_sampling.h"

#include <errno.h>
#include <string.h>

#include "driver/machine.h"
#include "fault.h"

enum { QUERY, CREATE, DESTROY, START, STOP };
enum { MICROSECONDS, CYCLES };
enum { POWER_OF_TWO = 1, REVISION = 1 << 16 | 5, TRACE_ID = 1, MOST_OFFERS = 2 };

int set_trap_handler(const KfdTrapHandler *request) {
    Gpu *gpu = gpu_with_id(request->gpu_id);
    if (!gpu) return -EINVAL;
    gpu_pause(gpu);
    gpu->sampling.trap_memory = request->memory;
    gpu_resume(gpu);
    return 0;
}

static unsigned list_offers(const Description *gpu, KfdSampleInfo offers[MOST_OFFERS]) {
    unsigned count = 0;
    if (gpu->shortest_trap_interval)
        offers[count++] =
            (KfdSampleInfo){0, gpu->shortest_trap_interval, UINT64_MAX, 0, HOST_TRAP, MICROSECONDS};
    if (gpu->samples_stochastically)
        offers[count++] = (KfdSampleInfo){0, 1 << 8, 1u << 31, POWER_OF_TWO, STOCHASTIC, CYCLES};
    return count;
}

static int query(const Gpu *gpu, KfdPcSampling *request) {
    KfdSampleInfo offers[MOST_OFFERS];
    unsigned room = request->infos ? request->count : 0;
    if (!(request->count = list_offers(&gpu->description, offers))) return -EOPNOTSUPP;
    if (room && room < request->count) return -ENOSPC;
    if (room) memcpy(request->infos, offers, request->count * sizeof *offers);
    return 0;
}

static bool is_offered(const Gpu *gpu, const KfdSampleInfo *wanted) {
    KfdSampleInfo offers[MOST_OFFERS];
    for (unsigned i = list_offers(&gpu->description, offers); i-- > 0;)
        if (offers[i].method == wanted->method && offers[i].unit == wanted->unit)
            return offers[i].shortest <= wanted->interval && wanted->interval <= offers[i].longest &&
                   !((offers[i].flags & POWER_OF_TWO) && (wanted->interval & (wanted->interval - 1)));
    return false;
}

/* Each instruction of a wave passes for one microsecond. */
static int create(Gpu *gpu, KfdPcSampling *request) {
    const KfdSampleInfo *wanted = request->infos;
    if (!wanted || request->count != 1) return -EINVAL;
    if (!is_offered(gpu, wanted)) return -EOPNOTSUPP;
    if (gpu->sampling.method) return -EEXIST;
    uint64_t microseconds = wanted->interval / (wanted->unit == CYCLES ? gpu->description.clock_mhz : 1);
    gpu->sampling.method = wanted->method;
    gpu->sampling.instructions_per_sample = MIN(MAX(microseconds, 1), UINT32_MAX);
    request->trace_id = TRACE_ID;
    return 0;
}

static int change_session(Gpu *gpu, KfdPcSampling *request) {
    if (request->operation == CREATE) return create(gpu, request);
    if (!gpu->sampling.method || request->trace_id != TRACE_ID || request->operation > STOP) return -EINVAL;
    if (request->operation == DESTROY) {
        if (gpu->is_sampled) return -EBUSY;
        gpu->sampling.method = 0;
        return 0;
    }
    if (gpu->is_sampled == (request->operation == START)) return -EALREADY;
    gpu->is_sampled = !gpu->is_sampled;
    return 0;
}

int control_pc_sampling(KfdPcSampling *request) {
    Gpu *gpu = gpu_with_id(request->gpu_id);
    if (!gpu) return -EINVAL;
    request->revision = REVISION;
    if (request->operation == QUERY) return query(gpu, request);
    gpu_pause(gpu);
    int result = change_session(gpu, request);
    gpu_resume(gpu);
    return result;
}
