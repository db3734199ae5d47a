/* A Kokkos tool that makes ROCTx ranges of its kernels, fences, regions and sections. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "interposer.h"

#define INITIALIZE_BEFORE_3_7 "_ZN6Kokkos10initializeENS_13InitArgumentsE"

/* Kokkos read another variable before 3.7. Later releases warn of that one, so it is set only for those. */
__attribute__((constructor)) static void serve_old_kokkos(void) {
    const char *tool = getenv(KOKKOS_VARIABLE);
    if (!tool || !strstr(tool, "librocprofpy")) return;
    if (real_dlsym(RTLD_DEFAULT, INITIALIZE_BEFORE_3_7)) setenv("KOKKOS_PROFILE_LIBRARY", tool, false);
    else dlerror();
}

/* By default Kokkos waits for the GPU around each kernel while a tool is loaded. */
EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing) {
    (void)count;
    *requires_global_fencing = false;
}

EXPORT void kokkosp_init_library(void) { rocprofpy_mark("Kokkos::Initialization Complete"); }
EXPORT void kokkosp_finalize_library(void) { rocprofpy_mark("Kokkos::Finalization Complete"); }
EXPORT void kokkosp_profile_event(const char *name) { rocprofpy_mark(name); }

/* The name is the first argument of each, and the others are of no use here. */
#define RANGE(begin, end)                                                         \
    EXPORT void kokkosp_##begin(const char *name) { rocprofpy_range_push(name); } \
    EXPORT void kokkosp_##end(void) { rocprofpy_range_pop(); }
RANGE(begin_parallel_for, end_parallel_for)
RANGE(begin_parallel_reduce, end_parallel_reduce)
RANGE(begin_parallel_scan, end_parallel_scan)
RANGE(begin_fence, end_fence)
RANGE(push_profile_region, pop_profile_region)

typedef struct {
    char *name; /* null if its place is free */
    uint64_t range;
} Section;

static pthread_mutex_t sections_lock = PTHREAD_MUTEX_INITIALIZER;
static Section *sections;
static uint32_t section_count;

static uint32_t find_free_section(void) {
    for (uint32_t id = 0; id < section_count; id++)
        if (!sections[id].name) return id;
    Section *larger = reallocarray(sections, section_count + 1, sizeof *sections);
    if (!larger) return UINT32_MAX;
    sections = larger;
    return section_count++;
}

EXPORT void kokkosp_create_profile_section(const char *name, uint32_t *id) {
    pthread_mutex_lock(&sections_lock);
    *id = find_free_section();
    if (*id < section_count) sections[*id] = (Section){strdup(name), 0};
    pthread_mutex_unlock(&sections_lock);
}

static void change_section(uint32_t id, void (*change)(Section *)) {
    pthread_mutex_lock(&sections_lock);
    if (id < section_count && sections[id].name) change(&sections[id]);
    pthread_mutex_unlock(&sections_lock);
}

static void stop(Section *section) {
    if (section->range) rocprofpy_range_stop(section->range);
    section->range = 0;
}

static void start(Section *section) {
    stop(section);
    section->range = rocprofpy_range_start(section->name);
}

static void destroy(Section *section) {
    stop(section);
    free(section->name);
    section->name = NULL;
}

EXPORT void kokkosp_start_profile_section(uint32_t id) { change_section(id, start); }
EXPORT void kokkosp_stop_profile_section(uint32_t id) { change_section(id, stop); }
EXPORT void kokkosp_destroy_profile_section(uint32_t id) { change_section(id, destroy); }
