/* A wrapper under each name of HIP, RCCL and the other libraries that have a list of signatures.
 *
 * HIP's own tracer callback would do, but its exit hook lies behind a struct whose size varies by release. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#include "arguments.h"
#include "interposer.h"

enum { HIP_LIBRARY };

typedef struct {
    uint32_t traces;
    const char *file;
    int64_t missing_status;
} Library;

typedef struct {
    AnyFunction original;
    Signature signature;
    uint16_t number, library;
    const char *name;
    AnyFunction wrapper;
} Function;

#define DESCRIBE_LIBRARY(...) {__VA_ARGS__},
static const Library libraries[] = {FOR_EACH_LIBRARY(DESCRIBE_LIBRARY)};

#define DECLARE(name, ...) EXPORT uint64_t name(ANY_PARAMETERS);
FOR_EACH_WRAPPED_FUNCTION(DECLARE)

#define DESCRIBE(name, number, library, ...) [number] = {NULL, {__VA_ARGS__}, number, library, #name, name},
static Function functions[] = {FOR_EACH_WRAPPED_FUNCTION(DESCRIBE)};

typedef struct {
    const char *part, *path;
    size_t passed_over;
} Search;

static int note_match(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    Search *search = data;
    if (strstr(library->dlpi_name, search->part) && !search->passed_over--) search->path = library->dlpi_name;
    return search->path != NULL;
}

/* The function in the first loaded library that has it, of those with this part in their paths. */
static AnyFunction find_among(const char *part, const Function *function) {
    for (size_t passed_over = 0;; passed_over++) {
        Search search = {part, NULL, passed_over};
        if (!dl_iterate_phdr(note_match, &search)) return NULL;
        void *handle = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        AnyFunction found = handle ? real_dlsym(handle, function->name) : NULL;
        if (found && found != function->wrapper) return found; /* held, so that the address stays good */
        if (handle) dlclose(handle);
    }
}

/* RTLD_NEXT would miss a library that was loaded privately, as Python loads them. If the function
 * `must_exist`, it may also be in such a library of any name. */
__attribute__((noinline)) static AnyFunction look_for_original(Function *function, bool must_exist) {
    int application_errno = errno;
    AnyFunction original = find_among(libraries[function->library].file, function);
    original = original ?: real_dlsym(RTLD_NEXT, function->name);
    if (!original && must_exist) original = find_among(".so", function);
    __atomic_store_n(&function->original, original, __ATOMIC_RELAXED);
    errno = application_errno;
    return original;
}

static AnyFunction find_original(Function *function, bool must_exist) {
    return __atomic_load_n(&function->original, __ATOMIC_RELAXED) ?: look_for_original(function, must_exist);
}

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static call_record_t *begin_hip_call(const Function *function, const Arguments *given) {
    int place = function->signature.stream_place;
    call_record_t *call = rocprofpy_hip_call_begin(function->number);
    if (call && place == STREAM_DEFAULT) rocprofpy_hip_call_uses(call, 0);
    if (call && place >= 0) rocprofpy_hip_call_uses(call, argument_at(given, place));
    return call;
}

/* A bit for each library that the thread is in. Its calls of its own functions are not the application's. */
static __thread uint32_t inside;

static bool begin_library_call(const Function *function, LibraryCall *call) {
    if (inside & 1u << function->library) return false;
    if (!rocprofpy_library_call_begin(call, function->number, libraries[function->library].traces))
        return false;
    inside |= 1u << function->library;
    return true;
}

static void end_library_call(const Function *function, const LibraryCall *call) {
    inside &= ~(1u << function->library);
    rocprofpy_library_call_end(call);
}

__attribute__((noinline)) static uint64_t trace(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                                uint64_t f, double x, double y, const StackWords *rest,
                                                Function *function) {
    AnyFunction original = find_original(function, true);
    if (!original) return libraries[function->library].missing_status;
    const Signature *signature = &function->signature;
    Arguments given = {{a, b, c, d, e, f, bits_of(x), bits_of(y)}, rest};
    bool of_hip = function->library == HIP_LIBRARY;
    LibraryCall library_call;
    call_record_t *hip_call = of_hip ? begin_hip_call(function, &given) : NULL;
    bool is_recorded = of_hip ? hip_call != NULL : begin_library_call(function, &library_call);
    argument_record_t *arguments = is_recorded ? arguments_record(signature, &given, of_hip) : NULL;

    uint64_t result = original(a, b, c, d, e, f, x, y, *rest);

    if (signature->stream_place == STREAM_MADE && !(uint32_t)result)
        rocprofpy_hip_stream_made(*(uint64_t *)a);
    if (arguments) arguments_add_result(arguments, signature, &given, result);
    if (hip_call) rocprofpy_hip_call_end(hip_call);
    else if (is_recorded) end_library_call(function, &library_call);
    return result;
}

#define DEFINE(name, number, ...) \
    uint64_t name(ANY_PARAMETERS) { return trace(a, b, c, d, e, f, x, y, &rest, &functions[number]); }
FOR_EACH_WRAPPED_FUNCTION(DEFINE)

void *wrapper_of(const char *name, void **original) {
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, name)) continue;
        *original = find_original(&functions[i], false);
        return functions[i].wrapper;
    }
    return NULL;
}
