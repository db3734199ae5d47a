/*
 * The driver only hears of whole pages, so a kernel could run a little past its array unnoticed. This watches
 * ROCr's allocation call, which it passes on unchanged, to learn where each buffer really ends.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/allocations.h"
#include "driver/exact_sizes.h"
#include "driver/rocr.h"
#include "fault.h"

typedef int Allocate(uint64_t pool, size_t size, uint32_t flags, void **address);

_Thread_local bool is_reserving_ragged_buffer;

/*
 * ROCr takes a buffer that ends inside a page for a fragment of a larger block, and makes an IPC handle for
 * it only if that block starts at a multiple of 2 MiB. It places a buffer one guard page into what it
 * reserves.
 */
void *reserve_for_buffer(size_t size) {
    enum { BLOCK_BYTES = 2 << 20 };
    is_reserving_ragged_buffer = false;
    uint8_t *start =
        mmap(NULL, size + BLOCK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return start;
    size_t before = -(uintptr_t)(start + PAGE_BYTES) % BLOCK_BYTES;
    if (before) munmap(start, before);
    munmap(start + before + size, BLOCK_BYTES - before);
    return start + before;
}

__attribute__((visibility("default"))) int hsa_amd_memory_pool_allocate(uint64_t pool, size_t size,
                                                                        uint32_t flags, void **address) {
    static Allocate *_Atomic original;
    if (!original && !(original = rocr_function(__func__)))
        fault("%s was called, but ROCr is not loaded", __func__);
    /* Otherwise ROCr hands out the rest of the buffer later. */
    const char *setting = getenv("HSA_DISABLE_FRAGMENT_ALLOCATOR");
    bool is_unshared = setting && strcmp(setting, "1") == 0;
    is_reserving_ragged_buffer = is_unshared && size % PAGE_BYTES;
    int status = original(pool, size, flags, address);
    is_reserving_ragged_buffer = false;
    /* Whole words, because compilers update single bytes with atomics on the word. */
    if (status == 0 && is_unshared) allocation_trim_latest((uint64_t)*address, (size + 3) & ~3ull);
    return status;
}
