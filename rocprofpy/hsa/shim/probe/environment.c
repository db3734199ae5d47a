/* Keeps the probe on ROCr's list of tools, even if the application overwrites HSA_TOOLS_LIB.
 *
 * This takes effect because the probe is preloaded as well. HSA_AMD_TOOL_PRIORITY would do the same, but
 * not before ROCm 5.3. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static bool is_runtime(void *address) {
    Dl_info library;
    return dladdr(address, &library) && strstr(library.dli_fname, "hsa-runtime");
}

/* Preloading has given us a path without spaces, which needs no quoting. */
static char *with_probe(char *tools) {
    static char *list;
    Dl_info self;
    if (!dladdr(&probe, &self) || (tools && strstr(tools, strrchr(self.dli_fname, '/') ?: self.dli_fname)))
        return tools;
    free(list);
    if (asprintf(&list, "%s%s%s", tools ?: "", tools && *tools ? " " : "", self.dli_fname) < 0) list = NULL;
    return list ?: tools;
}

EXPORT char *getenv(const char *name) {
    char *value = secure_getenv(name); /* libc's own, under a name that we have not taken */
    if (strncmp(name, "HSA_TOOLS_", 10) || !is_runtime(__builtin_return_address(0))) return value;
    if (!strcmp(name, "HSA_TOOLS_ROCPROFILER_V1_TOOLS")) return "1";
    return strcmp(name, "HSA_TOOLS_LIB") ? value : with_probe(value);
}
