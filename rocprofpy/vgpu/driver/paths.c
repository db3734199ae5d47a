/*
 * Shows the driver's files under /dev and /sys to every libc call that takes a path. _launch.py has written
 * them below the machine's folder, which mirrors the root. Other paths pass straight through.
 */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "driver/interpose.h"
#include "driver/machine.h"
#include "fault.h"

enum { KFD_MAJOR = 235, DRM_MAJOR = 226 };

/* Those that end with a colon begin a name. 1002 is the PCI domain in _topology.py. */
static const char *const DRIVER_PATHS[] = {
    "/dev/dri",
    "/dev/kfd",
    "/proc/modules",
    "/sys/bus/pci/devices/1002:",
    "/sys/bus/pci/drivers/amdgpu",
    "/sys/class/drm",
    "/sys/class/kfd",
    "/sys/class/pci_bus/1002:",
    "/sys/dev/char/226:",
    "/sys/devices/pci1002:",
    "/sys/devices/virtual/kfd",
    "/sys/module/amdgpu",
};

static bool begins_with(const char *path, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 &&
           (prefix[length - 1] == ':' || !path[length] || path[length] == '/');
}

/* libc answers a null path with an error, so this must not crash on one. */
static const char *redirect(const char *path, char buffer[PATH_MAX]) {
    for (size_t i = 0; path && path[0] == '/' && i < COUNT_OF(DRIVER_PATHS); i++)
        if (begins_with(path, DRIVER_PATHS[i]) && machine_folder() &&
            snprintf(buffer, PATH_MAX, "%s%s", machine_folder(), path) < PATH_MAX)
            return buffer;
    return path;
}

static void remove_folder_from(char *path) {
    size_t length = strlen(machine_folder());
    if (begins_with(path, machine_folder())) memmove(path, path + length, strlen(path + length) + 1);
}

/* 0 for a path that names no device. */
static dev_t device_number(const char *path) {
    unsigned minor;
    if (strcmp(path, "/dev/kfd") == 0) return makedev(KFD_MAJOR, 0);
    bool is_drm =
        sscanf(path, "/dev/dri/renderD%u", &minor) == 1 || sscanf(path, "/dev/dri/card%u", &minor) == 1;
    return is_drm ? makedev(DRM_MAJOR, minor) : 0;
}

static const char *redirect_to_open(const char *path, char buffer[PATH_MAX]) {
    const char *target = redirect(path, buffer);
    if (target == buffer && device_number(path)) machine_start();
    return target;
}

/*
 * On x86-64 these functions' other arguments and their results all travel in integer registers, so one
 * signature serves them. The assembler's name keeps it apart from the declaration in libc's headers.
 */
#define STAND_IN(type, name, parameters)                         \
    EXPORTED type stand_in_for_##name parameters __asm__(#name); \
    type stand_in_for_##name parameters
#define LIBC(name) NEXT_NAMED(stand_in_for_##name, #name)

#define PATH_FIRST(name, redirector)                                   \
    STAND_IN(long, name, (const char *path, long b, long c, long d)) { \
        char buffer[PATH_MAX];                                         \
        return LIBC(name)(redirector(path, buffer), b, c, d);          \
    }
#define PATH_SECOND(name, redirector)                                          \
    STAND_IN(long, name, (long a, const char *path, long c, long d, long e)) { \
        char buffer[PATH_MAX];                                                 \
        return LIBC(name)(a, redirector(path, buffer), c, d, e);               \
    }

// clang-format off
#define WITH_64(macro, name, ...) macro(name, __VA_ARGS__) macro(name##64, __VA_ARGS__)

WITH_64(PATH_FIRST, open, redirect_to_open)
WITH_64(PATH_FIRST, fopen, redirect_to_open)
WITH_64(PATH_FIRST, freopen, redirect_to_open)
WITH_64(PATH_SECOND, openat, redirect_to_open)
PATH_FIRST(__open_2, redirect_to_open)
PATH_FIRST(__open64_2, redirect_to_open)
PATH_SECOND(__openat_2, redirect_to_open)
PATH_SECOND(__openat64_2, redirect_to_open)

PATH_FIRST(access, redirect)
PATH_FIRST(eaccess, redirect)
PATH_FIRST(euidaccess, redirect)
PATH_SECOND(faccessat, redirect)
PATH_FIRST(chdir, redirect)
PATH_FIRST(opendir, redirect)
WITH_64(PATH_FIRST, scandir, redirect)
WITH_64(PATH_SECOND, scandirat, redirect)
WITH_64(PATH_FIRST, ftw, redirect)
WITH_64(PATH_FIRST, nftw, redirect)
PATH_FIRST(readlink, redirect)
PATH_FIRST(__readlink_chk, redirect)
PATH_SECOND(readlinkat, redirect)
PATH_SECOND(__readlinkat_chk, redirect)
WITH_64(PATH_FIRST, statfs, redirect)
WITH_64(PATH_FIRST, statvfs, redirect)
PATH_FIRST(getxattr, redirect)
PATH_FIRST(lgetxattr, redirect)
PATH_FIRST(listxattr, redirect)
PATH_FIRST(llistxattr, redirect)
// clang-format on

static void show_as_device(struct stat *status, dev_t device) {
    if (!device) return;
    status->st_mode = S_IFCHR | 0666;
    status->st_rdev = device;
}

/* A system call, since libc has `stat` only from 2.33 on, and from then on hides `__xstat` from dlsym. */
static int stat_at(int folder, const char *path, struct stat *status, int flags) {
    char buffer[PATH_MAX];
    const char *target = redirect(path, buffer);
    int result = syscall(SYS_newfstatat, folder, target, status, flags);
    if (result == 0 && target == buffer) show_as_device(status, device_number(path));
    return result;
}

/* libdrm asks which device it was handed. */
static int stat_of(int descriptor, struct stat *status) {
    int result = syscall(SYS_fstat, descriptor, status);
    const Gpu *gpu = result == 0 ? gpu_of_file(status) : NULL;
    if (gpu) show_as_device(status, makedev(DRM_MAJOR, FIRST_RENDER_MINOR + gpu->index));
    return result;
}

STAND_IN(int, fstat, (int descriptor, struct stat *status)) { return stat_of(descriptor, status); }

STAND_IN(int, fstat64, (int descriptor, struct stat *status)) { return stat_of(descriptor, status); }

STAND_IN(int, __fxstat, (UNUSED int version, int descriptor, struct stat *status)) {
    return stat_of(descriptor, status);
}

STAND_IN(int, __fxstat64, (UNUSED int version, int descriptor, struct stat *status)) {
    return stat_of(descriptor, status);
}

#define STAT(name, parameters, folder, flags) \
    STAND_IN(int, name, parameters) { return stat_at(folder, path, status, flags); }

// clang-format off
WITH_64(STAT, stat, (const char *path, struct stat *status), AT_FDCWD, 0)
WITH_64(STAT, lstat, (const char *path, struct stat *status), AT_FDCWD, AT_SYMLINK_NOFOLLOW)
WITH_64(STAT, fstatat, (int folder, const char *path, struct stat *status, int flags), folder, flags)
WITH_64(STAT, __xstat, (UNUSED int version, const char *path, struct stat *status), AT_FDCWD, 0)
WITH_64(STAT, __lxstat, (UNUSED int version, const char *path, struct stat *status), AT_FDCWD, AT_SYMLINK_NOFOLLOW)
WITH_64(STAT, __fxstatat, (UNUSED int version, int folder, const char *path, struct stat *status, int flags), folder, flags)
// clang-format on

STAND_IN(int, statx, (int folder, const char *path, int flags, unsigned mask, struct statx *status)) {
    char buffer[PATH_MAX];
    const char *target = redirect(path, buffer);
    int result = LIBC(statx)(folder, target, flags, mask, status);
    dev_t device = result == 0 && target == buffer ? device_number(path) : 0;
    if (device) {
        status->stx_mode = S_IFCHR | 0666;
        status->stx_rdev_major = major(device);
        status->stx_rdev_minor = minor(device);
    }
    return result;
}

/* The calls that give paths back must not show the machine's folder in them. */

#define RESOLVE(name)                                                         \
    STAND_IN(char *, name, (const char *path, char *resolved, size_t size)) { \
        char buffer[PATH_MAX];                                                \
        const char *target = redirect(path, buffer);                          \
        resolved = LIBC(name)(target, resolved, size);                        \
        if (resolved && target == buffer) remove_folder_from(resolved);       \
        return resolved;                                                      \
    }

#define GLOB(name)                                                                               \
    STAND_IN(int, name, (const char *pattern, int flags, void *on_error, glob_t *found)) {       \
        char buffer[PATH_MAX];                                                                   \
        const char *target = redirect(pattern, buffer);                                          \
        int result = LIBC(name)(target, flags, on_error, found);                                 \
        for (size_t i = 0; result == 0 && target == buffer && i < found->gl_pathc; i++)          \
            remove_folder_from(found->gl_pathv[i + (flags & GLOB_DOOFFS ? found->gl_offs : 0)]); \
        return result;                                                                           \
    }

// clang-format off
RESOLVE(realpath)
RESOLVE(__realpath_chk)
RESOLVE(canonicalize_file_name)
GLOB(glob)
GLOB(glob64)
// clang-format on
