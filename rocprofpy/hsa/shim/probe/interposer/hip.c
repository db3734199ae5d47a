/* A wrapper under each of HIP's names.
 *
 * HIP's own tracer callback would do, but its exit hook lies behind a struct whose size varies by release. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "interposer.h"

#define HIP_ERROR_NOT_SUPPORTED 801

typedef struct {
    const char *name;
    AnyFunction wrapper, original;
    int stream_place;
} HipFunction;

static int note_hip(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (strstr(library->dlpi_name, "libamdhip64")) *(const char **)path = library->dlpi_name;
    return *(const char **)path != NULL;
}

/* RTLD_NEXT would miss a HIP that was loaded privately, as Python loads it. */
static AnyFunction find_original(HipFunction *function) {
    AnyFunction original = __atomic_load_n(&function->original, __ATOMIC_RELAXED);
    if (original) return original;
    const char *path = NULL;
    dl_iterate_phdr(note_hip, &path);
    void *hip =
        path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL; /* held, so that the address stays good */
    original = real_dlsym(hip ? hip : RTLD_NEXT, function->name);
    __atomic_store_n(&function->original, original, __ATOMIC_RELAXED);
    return original;
}

#define DECLARE(name, number, stream_place) EXPORT uint64_t name(ANY_PARAMETERS);
FOR_EACH_HIP_FUNCTION(DECLARE)

#define DESCRIBE(name, number, stream_place) [number] = {#name, name, NULL, stream_place},
static HipFunction functions[] = {FOR_EACH_HIP_FUNCTION(DESCRIBE)};

__attribute__((noinline)) static uint64_t trace(ANY_PARAMETERS, uint32_t number) {
    AnyFunction original = find_original(&functions[number]);
    if (!original) return HIP_ERROR_NOT_SUPPORTED;
    int place = functions[number].stream_place;
    call_record_t *call = rocprofpy_hip_call_begin(number);
    if (call && place == STREAM_DEFAULT) rocprofpy_hip_call_uses(call, 0);
    if (call && place >= 0)
        rocprofpy_hip_call_uses(call,
                                place < 6 ? (uint64_t[]){a, b, c, d, e, f}[place] : rest.words[place - 6]);
    uint64_t result = original(ANY_ARGUMENTS);
    if (place == STREAM_MADE && !(uint32_t)result) rocprofpy_hip_stream_made(*(uint64_t *)a);
    if (call) rocprofpy_hip_call_end(call);
    return result;
}

#define DEFINE(name, number, stream_place) \
    uint64_t name(ANY_PARAMETERS) { return trace(ANY_ARGUMENTS, number); }
FOR_EACH_HIP_FUNCTION(DEFINE)

void *hip_wrapper(const char *name, void **original) {
    if (!strstr(name, "hip")) return NULL;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, name)) continue;
        *original = find_original(&functions[i]);
        return functions[i].wrapper;
    }
    return NULL;
}
