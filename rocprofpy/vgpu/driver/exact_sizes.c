/*
 * The driver only hears of whole pages, so a kernel could run a little past its array unnoticed. This watches
 * ROCr's allocation call, which it passes on unchanged, to learn where each buffer really ends.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "driver/allocations.h"
#include "fault.h"

#define NAME "hsa_amd_memory_pool_allocate"
typedef int Allocate(uint64_t pool, size_t size, uint32_t flags, void **address);

static int find_rocr(struct dl_phdr_info *object, size_t size, void *path) {
    (void)size;
    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "libhsa-runtime64") != NULL;
}

/* Python and other hosts of plug-ins load ROCr where RTLD_NEXT does not look. */
static Allocate *find_original(void) {
    Allocate *original = dlsym(RTLD_NEXT, NAME);
    const char *path;
    if (!original && dl_iterate_phdr(find_rocr, &path))
        original = dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), NAME);
    if (!original) fault("the program calls %s, but libhsa-runtime64 is not loaded", NAME);
    return original;
}

__attribute__((visibility("default"))) int hsa_amd_memory_pool_allocate(uint64_t pool, size_t size,
                                                                        uint32_t flags, void **address) {
    static Allocate *_Atomic original;
    if (!original) original = find_original();
    int status = original(pool, size, flags, address);
    /* Otherwise ROCr hands out the rest of the buffer later. */
    const char *is_unshared = getenv("HSA_DISABLE_FRAGMENT_ALLOCATOR");
    /* Whole words, because compilers update single bytes with atomics on the word. */
    if (status == 0 && is_unshared && strcmp(is_unshared, "1") == 0)
        allocation_trim_latest((uint64_t)*address, (size + 3) & ~3ull);
    return status;
}
