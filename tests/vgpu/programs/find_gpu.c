/* Looks for the driver's files in each of libc's ways, and prints those that do not find them. */
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NODES "/sys/class/kfd/kfd/topology/nodes"
#define EXPECT(...) \
    if (!(__VA_ARGS__)) puts(#__VA_ARGS__)

/* What a program built before glibc 2.33 calls, as the wheels of JAX and PyTorch do. */
int old_stat(int version, const char *path, struct stat *status);
__asm__(".symver old_stat, __xstat@GLIBC_2.2.5");

static int is_gpu_id(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return strcmp(path + place->base, "gpu_id") == 0;
}

int main(void) {
    struct stat status;
    struct statx details;
    struct dirent **entries;
    glob_t found;
    char path[PATH_MAX] = "";

    EXPECT(stat("/dev/kfd", &status) == 0 && S_ISCHR(status.st_mode));
    EXPECT(lstat("/sys/class/drm/card1", &status) == 0 && S_ISLNK(status.st_mode));
    EXPECT(fstatat(AT_FDCWD, NODES "/2", &status, 0) == 0 && S_ISDIR(status.st_mode));
    EXPECT(old_stat(1, NODES "/1/properties", &status) == 0 && S_ISREG(status.st_mode));
    EXPECT(statx(AT_FDCWD, "/dev/dri/renderD129", 0, STATX_TYPE, &details) == 0 &&
           details.stx_rdev_minor == 129);
    EXPECT(fstat(openat(AT_FDCWD, "/dev/dri/renderD129", O_RDWR), &status) == 0 &&
           minor(status.st_rdev) == 129);
    EXPECT(access("/dev/kfd", R_OK | W_OK) == 0 && faccessat(AT_FDCWD, NODES, R_OK, AT_EACCESS) == 0);
    EXPECT(scandir(NODES, &entries, NULL, alphasort) == 2 + 3);
    EXPECT(nftw(NODES, is_gpu_id, 8, 0) == 1);
    EXPECT(glob("/dev/dri/renderD*", 0, NULL, &found) == 0 && found.gl_pathc == 2 &&
           strcmp(found.gl_pathv[1], "/dev/dri/renderD129") == 0);
    EXPECT(readlink("/sys/class/drm/card0/device/driver", path, sizeof path) > 0 &&
           strcmp(basename(path), "amdgpu") == 0);
    EXPECT(realpath("/sys/class/pci_bus/1002:02/../../1002:02:00.0", path) &&
           strcmp(path, "/sys/devices/pci1002:02/1002:02:00.0") == 0);
    EXPECT(chdir(NODES) == 0 && fopen("1/name", "r"));

    /* There is no third GPU, and other paths are as they were. */
    EXPECT(access("/dev/dri/renderD130", F_OK) != 0 && open("/dev/dri/renderD130", O_RDWR) < 0);
    EXPECT(access("/dev/kfd0", F_OK) != 0);
    EXPECT(stat("/dev/null", &status) == 0 && status.st_rdev == makedev(1, 3));
    EXPECT(strcmp(realpath("/proc/../dev", NULL), "/dev") == 0);
}
