/* The libc calls through which ROCr reaches the driver. Everything else passes straight through. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/allocations.h"
#include "driver/machine.h"
#include "fault.h"

#define EXPORTED __attribute__((visibility("default")))
#define ALIAS_OF(name) __attribute__((alias(#name)))

#define NEXT(name)                                         \
    ({                                                     \
        static __typeof__(name) *_Atomic function;         \
        if (!function) function = dlsym(RTLD_NEXT, #name); \
        (__typeof__(name) *)function;                      \
    })

typedef struct {
    const char *prefix, *replacement;
    bool is_device;
} Redirection;

static const Redirection REDIRECTIONS[] = {
    {"/dev/kfd", "device", true},
    {"/dev/dri/renderD", "device", true},
    {"/sys/devices/virtual/kfd/kfd/topology", "topology", false},
    {"/sys/class/kfd/kfd/topology", "topology", false},
    /* rocminfo looks for the kernel module in these two. */
    {"/proc/modules", "modules", false},
    {"/sys/module/amdgpu/initstate", "initstate", false},
};

enum { REDIRECTED_PATH_MAX = PATH_MAX / 2 + 256 };

/* Not inlined: libc declares its paths non-null, yet answers a null one with an error. */
__attribute__((noinline)) static const char *redirect(const char *volatile path, char *buffer) {
    if (!path || path[0] != '/') return path;
    for (const Redirection *entry = REDIRECTIONS; entry < REDIRECTIONS + COUNT_OF(REDIRECTIONS); entry++) {
        size_t length = strlen(entry->prefix);
        if (strncmp(path, entry->prefix, length) != 0 || !machine_folder()) continue;
        if (entry->is_device) machine_start();
        const char *rest = entry->is_device ? "" : path + length;
        snprintf(buffer, REDIRECTED_PATH_MAX, "%s/%s%s", machine_folder(), entry->replacement, rest);
        return buffer;
    }
    return path;
}

EXPORTED int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    char buffer[REDIRECTED_PATH_MAX];
    const char *target = redirect(path, buffer);
    int descriptor = NEXT(open)(target, flags, mode);
    /* All render nodes are one file, so a descriptor keeps the index of its GPU as its file position. */
    int minor;
    if (target == buffer && descriptor >= 0 && sscanf(path, "/dev/dri/renderD%d", &minor) == 1)
        lseek(descriptor, minor - FIRST_RENDER_MINOR, SEEK_SET);
    return descriptor;
}

EXPORTED FILE *fopen(const char *path, const char *mode) {
    char buffer[REDIRECTED_PATH_MAX];
    return NEXT(fopen)(redirect(path, buffer), mode);
}

EXPORTED DIR *opendir(const char *path) {
    char buffer[REDIRECTED_PATH_MAX];
    return NEXT(opendir)(redirect(path, buffer));
}

EXPORTED int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != 'K' || !is_device_file(descriptor))
        return NEXT(ioctl)(descriptor, request, argument);
    /* The size in the request differs between ROCm versions, so only the number counts. */
    int result = kfd_ioctl(_IOC_NR(request), argument);
    if (result < 0) errno = -result;
    return result < 0 ? -1 : 0;
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    if (!(flags & MAP_ANONYMOUS) && is_device_file(descriptor))
        return map_device_file(address, size, protection, flags, offset);
    /* Not through dlsym, which may allocate: allocators call mmap while they start. */
    return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)descriptor, offset);
}

EXPORTED int open64(const char *, int, ...) ALIAS_OF(open);
EXPORTED FILE *fopen64(const char *, const char *) ALIAS_OF(fopen);
EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) ALIAS_OF(mmap);
