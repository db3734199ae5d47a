/* The driver's buffers: where their bytes live, and which GPUs see them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "device/gpu.h"
#include "driver/kfd_abi.h"

/* Those that return an int give a negative errno if they fail. */
int allocation_create(KfdAllocate *request);
int allocation_free(uint64_t handle);
/* Maps or unmaps the whole buffer, at the address that it was allocated for. */
int allocation_set_mapped(KfdMap *request, bool mapped);
/* Maps a part of an imported buffer anywhere, as the virtual memory calls do. */
int allocation_map_part(uint64_t handle, Gpu *gpu, uint64_t offset, uint64_t size, uint64_t address);
int allocation_unmap_part(uint64_t handle, Gpu *gpu, uint64_t address);
/* If this thread's latest buffer starts at `address`, GPUs may use only its first `size` bytes. */
void allocation_trim_latest(uint64_t address, uint64_t size);
/* Where the simulator finds the buffer's bytes. NULL for an unknown handle. */
void *allocation_bytes(uint64_t handle);

/* Moves the buffer into a file (see buffer_files.h) if need be, and returns the buffer's own descriptor. */
int allocation_file(uint64_t handle);
/* A new buffer with the bytes of such a file. The caller keeps its descriptor. */
int allocation_import(int file, uint64_t address, uint64_t *handle);

/* Where a buffer, and a GPU's doorbells, lie in a device file. */
uint64_t allocation_file_offset(uint64_t handle);
uint64_t doorbell_file_offset(const Gpu *gpu);
void *map_device_file(void *address, size_t size, int protection, int flags, off_t offset);
void allocations_forget(void);
