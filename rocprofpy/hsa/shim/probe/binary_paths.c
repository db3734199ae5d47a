/* Which file a loaded binary came from. The loader's own name for it may be relative, or another file's now.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "probe.h"

typedef struct {
    pthread_mutex_t lock;
    Map by_start; /* of Text *, and good until a library is unloaded */
    uint64_t unloads;
} Paths;

#define NO_PATHS {.lock = PTHREAD_MUTEX_INITIALIZER, .by_start.value_bytes = sizeof(Text *)}
static Paths paths = NO_PATHS;

/* Linux ends the name of a file that was removed or replaced with " (deleted)", so no such file is found. */
static Text *describe(const char *path) {
    struct stat file;
    uint64_t modified_ns = stat(path, &file) ? 0 : file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec;
    return text_of(path, strlen(path), modified_ns);
}

static Text *look_up(uintptr_t start) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    Text *found = NULL;
    for (size_t capacity = 0; maps && !found && getline(&line, &capacity, maps) > 0;) {
        char *rest;
        uintptr_t low = strtoull(line, &rest, 16), high = strtoull(rest + 1, NULL, 16);
        line[strcspn(line, "\n")] = 0;
        if (low <= start && start < high) found = describe(strchr(line, '/') ?: "");
    }
    free(line);
    if (maps) fclose(maps);
    return found ?: describe("");
}

Text *binary_at(uintptr_t start, uint64_t unloads) {
    if (!start) return describe("");
    pthread_mutex_lock(&paths.lock);
    if (paths.unloads != unloads) map_free(&paths.by_start);
    paths.unloads = unloads;
    Text **known = map_insert(&paths.by_start, start);
    Text *path = known ? (*known = *known ?: look_up(start)) : NULL;
    pthread_mutex_unlock(&paths.lock);
    return path;
}

void binary_paths_disown_in_child(void) { paths = (Paths)NO_PATHS; }
