#include "fault_site.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "driver/machine.h"
#include "driver/rocr.h"

/* ROCr lists what it has loaded for debuggers. Loaded code has no line tables, but it has a URI.
 */
static const struct link_map *code_object_at(uint64_t address) {
    const struct r_debug *loaded = rocr_function("_amdgpu_r_debug");
    const struct link_map *nearest = NULL;
    for (const struct link_map *own = loaded ? loaded->r_map : NULL; own; own = own->l_next)
        if (own->l_addr <= address && (!nearest || own->l_addr > nearest->l_addr)) nearest = own;
    return nearest;
}

/* The file is a line of two addresses, a line with the URI, and the code object if that is only in memory. */
void leave_fault_site(uint64_t address, uint64_t return_address) {
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first);
    const struct link_map *code = code_object_at(address);
    if (!code || !code->l_name || !machine_folder()) return;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/fault-%d", machine_folder(), getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return;
    dprintf(file, "%" PRIu64 " %" PRIu64 "\n%s\n", address - code->l_addr, return_address - code->l_addr,
            code->l_name);
    uint64_t start, size;
    /* The program may have freed it. Then write fails, where reading it would crash. */
    if (sscanf(code->l_name, "memory://%*d#offset=%" SCNx64 "&size=%" SCNu64, &start, &size) == 2)
        for (ssize_t done; size && (done = write(file, (const void *)start, size)) > 0; size -= done)
            start += done;
    close(file);
}
