/* The driver's buffers: where their bytes live, and which GPUs see them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "device/gpu.h"
#include "driver/kfd_abi.h"

int allocation_create(KfdAllocate *request);
int allocation_free(uint64_t handle);
int allocation_set_mapped(KfdMap *request, bool mapped);
/* If this thread's latest buffer starts at `address`, GPUs may use only its first `size` bytes. */
void allocation_trim_latest(uint64_t address, uint64_t size);
/* Where the simulator finds the buffer's bytes. NULL for an unknown handle. */
void *allocation_bytes(uint64_t handle);

uint64_t doorbell_file_offset(const Gpu *gpu);
void *map_device_file(void *address, size_t size, int protection, int flags, off_t offset);
void allocations_forget(void);
