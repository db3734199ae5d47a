#include "driver/rocr.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static int find_rocr(struct dl_phdr_info *object, size_t size, void *path) {
    (void)size;
    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "libhsa-runtime64") != NULL;
}

void *rocr_function(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    /* Python and other hosts of plug-ins load ROCr where RTLD_NEXT does not look. */
    const char *path;
    if (!function && dl_iterate_phdr(find_rocr, &path))
        function = dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name);
    return function;
}
