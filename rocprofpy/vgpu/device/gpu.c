#include "device/gpu.h"

#include <stdlib.h>
#include <time.h>

#include "device/layout.h"
#include "device/perfmon.h"
#include "device/queue.h"
#include "fault.h"

uint64_t host_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static bool has_avx2;

bool uses_avx2(void) { return has_avx2; }

static bool host_has_avx2(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && !getenv("ROCPROFPY_VGPU_NO_AVX2");
}

Gpu *gpu_create(unsigned index, const Description *description, FILE *events) {
    Gpu *gpu = allocate(sizeof *gpu);
    gpu->index = index;
    gpu->description = *description;
    has_avx2 = host_has_avx2();
    pthread_mutex_init(&gpu->lock, NULL);
    lay_out_gpu(gpu);
    workers_create(gpu);
    gpu->perfmon = perfmon_create(gpu, events);
    return gpu;
}

static Queue **find_queue(Gpu *gpu, unsigned doorbell) {
    for (unsigned i = 0; i < gpu->queue_count; i++)
        if (gpu->queues[i]->doorbell == doorbell) return &gpu->queues[i];
    return NULL;
}

int gpu_add_queue(Gpu *gpu, const QueueLayout *layout) {
    gpu_pause(gpu);
    int doorbell = -1;
    if (gpu->queue_count < MAX_QUEUES) {
        for (doorbell = 0; find_queue(gpu, doorbell);) doorbell++;
        gpu->queues[gpu->queue_count++] = queue_create(gpu, layout, doorbell);
        gpu_start_thread(gpu);
    }
    gpu_resume(gpu);
    gpu_wake(gpu);
    return doorbell;
}

bool gpu_remove_queue(Gpu *gpu, unsigned doorbell) {
    gpu_pause(gpu);
    Queue **queue = find_queue(gpu, doorbell);
    if (queue) {
        queue_destroy(*queue);
        *queue = gpu->queues[--gpu->queue_count];
    }
    gpu_resume(gpu);
    return queue;
}

bool gpu_suspend_queue(Gpu *gpu, unsigned doorbell, bool suspended) {
    gpu_pause(gpu);
    Queue **queue = find_queue(gpu, doorbell);
    if (queue) (*queue)->suspended = suspended;
    gpu_resume(gpu);
    return queue;
}

bool gpu_make_queue_cooperative(Gpu *gpu, unsigned doorbell) {
    gpu_pause(gpu);
    Queue **queue = find_queue(gpu, doorbell);
    if (queue) (*queue)->is_cooperative = true;
    gpu_resume(gpu);
    return queue;
}

void gpu_set_doorbells(Gpu *gpu, void *doorbells) {
    gpu_pause(gpu);
    gpu->doorbells = doorbells;
    gpu_resume(gpu);
}

void gpu_stop_queues_in(Gpu *gpu, uint64_t address, uint64_t size) {
    for (unsigned i = 0; i < gpu->queue_count; i++) {
        Queue *queue = gpu->queues[i];
        if (queue->layout.ring - address < size || queue->layout.read_pointer - address < size)
            queue->lost_its_memory = true;
    }
}
