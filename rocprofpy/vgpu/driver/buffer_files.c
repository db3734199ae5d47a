#include "driver/buffer_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/address_space.h"

#define LABEL_MAGIC 0x7265666675627576ull

/* The real driver needs no descriptor for a buffer, so these must not use up the program's own. */
static void allow_more_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Pages of zeroes are left out, so that they go on costing nothing. */
static bool copy_pages(int file, const uint8_t *bytes, uint64_t size) {
    static const uint8_t ZEROES[PAGE_BYTES];
    for (uint64_t offset = 0; offset < size; offset += PAGE_BYTES)
        if (memcmp(bytes + offset, ZEROES, PAGE_BYTES) != 0 &&
            pwrite(file, bytes + offset, PAGE_BYTES, offset) != PAGE_BYTES)
            return false;
    return true;
}

int buffer_file_create(BufferLabel label, const uint8_t *bytes) {
    allow_more_files();
    label.magic = LABEL_MAGIC;
    int file = memfd_create("virtual-gpu-buffer", MFD_CLOEXEC);
    if (file < 0) return -1;
    if (buffer_file_write_label(file, &label) && (!bytes || copy_pages(file, bytes, label.size))) return file;
    close(file);
    return -1;
}

int buffer_file_copy(int file) {
    allow_more_files();
    return fcntl(file, F_DUPFD_CLOEXEC, 0);
}

bool buffer_file_read_label(int file, BufferLabel *label) {
    struct stat status;
    return fstat(file, &status) == 0 &&
           pread(file, label, sizeof *label, status.st_size - sizeof *label) == sizeof *label &&
           label->magic == LABEL_MAGIC;
}

bool buffer_file_write_label(int file, const BufferLabel *label) {
    return pwrite(file, label, sizeof *label, label->size) == sizeof *label;
}

static uint64_t inode_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? status.st_ino : 0;
}

void buffer_file_name(int file, uint32_t name[4]) {
    uint64_t inode = inode_of(file);
    memcpy(name, (uint32_t[]){getpid(), file, inode, inode >> 32}, 4 * sizeof *name);
}

int buffer_file_open(const uint32_t name[4]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", name[0], name[1]);
    /* Once the buffer is freed, the descriptor may be any other file's. */
    struct stat status;
    if (stat(path, &status) != 0 || status.st_ino != (name[2] | (uint64_t)name[3] << 32)) return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}
