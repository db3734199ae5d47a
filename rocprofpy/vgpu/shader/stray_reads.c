#include "shader/stray_reads.h"

#include "device/dispatch.h"
#include "fault.h"

/* How their kernels' names, or namespaces, begin. */
static const char *const LIBRARIES[] = {"Cijk_", "Custom_Cijk_", "MIOpen",  "fft_rtc",   "miopen",
                                        "nccl",  "rccl",         "rocblas", "rocsolver", "rocsparse"};

static bool is_of_a_library(const char *symbol) {
    if (!symbol) return false;
    if (strncmp(symbol, "_Z", 2) == 0) symbol += 2 + strspn(symbol + 2, "NL0123456789");
    const char ANONYMOUS[] = "_GLOBAL__N_";
    if (strncmp(symbol, ANONYMOUS, strlen(ANONYMOUS)) == 0)
        symbol += strlen(ANONYMOUS) + strspn(symbol + strlen(ANONYMOUS), "L0123456789");
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        if (strncmp(symbol, LIBRARIES[i], strlen(LIBRARIES[i])) == 0) return true;
    return false;
}

bool excuse_stray_read(const Wave *wave, const Instruction *in, const char *what) {
    static atomic_bool has_warned;
    uint64_t kernel_object = wave->dispatch->packet.kernel_object;
    if (in->is_excused) return true;
    if (!is_of_a_library(kernel_symbol(wave->gpu, kernel_object))) return false;
    ((Instruction *)in)->is_excused = true;
    if (!atomic_exchange(&has_warned, true)) {
        char name[1024];
        name_kernel(wave->gpu, kernel_object, name, sizeof name);
        notice(
            "warning: a library's kernel reads just outside %s, as silicon allows, and gets zeroes. That is "
            "harmless unless the library was given a wrong size. The first to do so is %s",
            what, name);
    }
    return true;
}

bool read_astray(const Wave *wave, const Instruction *in, uint64_t address, uint8_t *bytes, unsigned size) {
    const AddressSpace *memory = &wave->gpu->memory;
    bool is_near =
        address >= PAGE_BYTES && !address_space_is_free(memory, address - PAGE_BYTES, 2 * PAGE_BYTES);
    if (!is_near || !excuse_stray_read(wave, in, "a buffer")) return false;
    for (unsigned i = 0; i < size; i++)
        if (!copy_across_buffers(memory, address + i, bytes + i, 1, ACCESS_READ)) bytes[i] = 0;
    return true;
}
