/*
 * The driver only hears of whole pages, so a kernel could run a little past its array unnoticed. This watches
 * ROCr's allocation call, which it passes on unchanged, to learn where each buffer really ends.
 */
#include <stdlib.h>
#include <string.h>

#include "driver/allocations.h"
#include "driver/rocr.h"
#include "fault.h"

typedef int Allocate(uint64_t pool, size_t size, uint32_t flags, void **address);

__attribute__((visibility("default"))) int hsa_amd_memory_pool_allocate(uint64_t pool, size_t size,
                                                                        uint32_t flags, void **address) {
    static Allocate *_Atomic original;
    if (!original && !(original = rocr_function(__func__)))
        fault("%s was called, but ROCr is not loaded", __func__);
    int status = original(pool, size, flags, address);
    /* Otherwise ROCr hands out the rest of the buffer later. */
    const char *is_unshared = getenv("HSA_DISABLE_FRAGMENT_ALLOCATOR");
    /* Whole words, because compilers update single bytes with atomics on the word. */
    if (status == 0 && is_unshared && strcmp(is_unshared, "1") == 0)
        allocation_trim_latest((uint64_t)*address, (size + 3) & ~3ull);
    return status;
}
