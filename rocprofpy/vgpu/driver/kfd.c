/* Answers the ioctls of /dev/kfd. */
#include <errno.h>

#include "device/queue.h"
#include "driver/allocations.h"
#include "driver/events.h"
#include "driver/machine.h"
#include "driver/pc_sampling.h"
#include "driver/sharing.h"
#include "fault.h"

/* From 1.14 on, ROCr waits on event ages. From 1.15 on, it has the virtual memory calls, and from 1.16
 * on, PC sampling. */
static const KfdVersion VERSION = {1, 16};

static int get_apertures(KfdGetApertures *request) {
    if (request->count == 0 || request->count > machine.gpu_count) request->count = machine.gpu_count;
    for (unsigned i = 0; request->apertures && i < request->count; i++)
        request->apertures[i] = (KfdApertures){
            .lds_base = LDS_APERTURE,
            .lds_limit = LDS_APERTURE + UINT32_MAX,
            .scratch_base = SCRATCH_APERTURE,
            .scratch_limit = SCRATCH_APERTURE + UINT32_MAX,
            .gpuvm_base = 1ull << 24,
            .gpuvm_limit = (1ull << 47) - 1,
            .gpu_id = machine.gpus[i]->description.gpu_id,
        };
    return 0;
}

static int get_clocks(KfdClocks *clocks) {
    uint64_t now = host_nanoseconds();
    *clocks = (KfdClocks){.gpu = ticks_at(now), .cpu = now, .system = now, .system_frequency = 1000000000};
    return 0;
}

static int get_available_memory(KfdAvailableMemory *request) {
    const Gpu *gpu = gpu_with_id(request->gpu_id);
    if (!gpu) return -EINVAL;
    request->bytes = gpu->description.memory_bytes - gpu->vram_in_use;
    return 0;
}

static int create_queue(KfdCreateQueue *request) {
    Gpu *gpu = gpu_with_id(request->gpu_id);
    if (!gpu) return -EINVAL;
    bool is_sdma = request->type == KFD_QUEUE_SDMA || request->type == KFD_QUEUE_SDMA_XGMI;
    if (!is_sdma && request->type != KFD_QUEUE_AQL)
        fault("a queue of type %u was asked for, and only AQL and SDMA queues are simulated", request->type);
    QueueLayout layout = {
        .is_sdma = is_sdma,
        .ring = request->ring,
        .ring_bytes = request->ring_bytes,
        .read_pointer = request->read_pointer,
        .write_pointer = request->write_pointer,
    };
    int doorbell = gpu_add_queue(gpu, &layout);
    if (doorbell < 0) return -ENOMEM;
    request->queue_id = gpu->index * MAX_QUEUES + doorbell;
    request->doorbell_offset = doorbell_file_offset(gpu) + doorbell * sizeof(uint64_t);
    return 0;
}

static Gpu *gpu_of_queue(uint32_t queue_id) {
    return queue_id / MAX_QUEUES < machine.gpu_count ? machine.gpus[queue_id / MAX_QUEUES] : NULL;
}

static int destroy_queue(uint32_t queue_id) {
    Gpu *gpu = gpu_of_queue(queue_id);
    return gpu && gpu_remove_queue(gpu, queue_id % MAX_QUEUES) ? 0 : -EINVAL;
}

static int update_queue(const KfdUpdateQueue *request) {
    Gpu *gpu = gpu_of_queue(request->queue_id);
    bool suspended = request->percentage == 0;
    return gpu && gpu_suspend_queue(gpu, request->queue_id % MAX_QUEUES, suspended) ? 0 : -EINVAL;
}

static int make_queue_cooperative(uint32_t queue_id) {
    Gpu *gpu = gpu_of_queue(queue_id);
    return gpu && gpu_make_queue_cooperative(gpu, queue_id % MAX_QUEUES) ? 0 : -EINVAL;
}

static int set_xnack_mode(int32_t *mode) {
    if (*mode > 0) {
        notice("warning: XNACK is not simulated, so HSA_XNACK=1 does not put malloc's memory in a kernel's "
               "reach");
        return -EPERM;
    }
    *mode = 0;
    return 0;
}

/* Doorbells are polled, but a thread that is about to sleep has probably just rung one. */
static int wait_for_events(KfdWaitEvents *request) {
    wake_all_gpus();
    return events_wait(request);
}

int kfd_ioctl(unsigned number, void *arguments) {
    switch (number) {
    case KFD_GET_VERSION: *(KfdVersion *)arguments = VERSION; return 0;
    case KFD_GET_PROCESS_APERTURES: return get_apertures(arguments);
    case KFD_GET_CLOCK_COUNTERS: return get_clocks(arguments);
    case KFD_GET_TILE_CONFIG: *(KfdTileConfig *)arguments = (KfdTileConfig){0}; return 0;
    case KFD_SET_XNACK_MODE: return set_xnack_mode(arguments);
    case KFD_RUNTIME_ENABLE: ((KfdRuntimeEnable *)arguments)->capabilities = 0; return 0;

    case KFD_AVAILABLE_MEMORY: return get_available_memory(arguments);
    case KFD_ALLOC_MEMORY: return allocation_create(arguments);
    case KFD_FREE_MEMORY: return allocation_free(*(uint64_t *)arguments);
    case KFD_MAP_MEMORY: return allocation_set_mapped(arguments, true);
    case KFD_UNMAP_MEMORY: return allocation_set_mapped(arguments, false);

    case KFD_EXPORT_DMABUF: return dmabuf_export(arguments);
    case KFD_GET_DMABUF_INFO: return dmabuf_describe(arguments);
    case KFD_IMPORT_DMABUF: return dmabuf_import(arguments);
    case KFD_IPC_EXPORT: return ipc_export(arguments);
    case KFD_IPC_IMPORT: return ipc_import(arguments);

    case KFD_CREATE_QUEUE: return create_queue(arguments);
    case KFD_DESTROY_QUEUE: return destroy_queue(*(uint32_t *)arguments);
    case KFD_UPDATE_QUEUE: return update_queue(arguments);
    case KFD_ALLOC_QUEUE_GWS: return make_queue_cooperative(*(uint32_t *)arguments);

    case KFD_CREATE_EVENT: return event_create(arguments);
    case KFD_DESTROY_EVENT: return event_destroy(*(uint32_t *)arguments);
    case KFD_SET_EVENT: return event_set(*(uint32_t *)arguments);
    case KFD_RESET_EVENT: return event_reset(*(uint32_t *)arguments);
    case KFD_WAIT_EVENTS: return wait_for_events(arguments);

    case KFD_SET_TRAP_HANDLER: return set_trap_handler(arguments);
    case KFD_PC_SAMPLING: return control_pc_sampling(arguments);

    /* These change nothing that a program's results depend on. */
    case KFD_ACQUIRE_VM:
    case KFD_SET_MEMORY_POLICY:
    case KFD_SET_SCRATCH_BACKING_VA:
    case KFD_SET_CU_MASK: return 0;

    /* ROCr, profilers and the SMI libraries try these unasked, and do without them. */
    case KFD_OLD_DEBUG_TRAP:
    case KFD_SMI_EVENTS:
    case KFD_PROFILER: return -EINVAL;

    case KFD_SVM: fault("shared virtual memory (hsa_amd_svm_*) is not simulated");
    case KFD_DEBUG_TRAP: fault("debugging is not simulated");
    case KFD_STREAMING_COUNTERS: fault("streaming counters (SPM) are not simulated");
    default: fault("ioctl %#x of /dev/kfd is not simulated", number);
    }
}
