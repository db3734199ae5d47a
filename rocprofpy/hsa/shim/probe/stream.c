#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"

#define PAGE 4096ull
#define MAX_STREAM_BYTES (64ull << 30)
#define MAX_GROWTH (1ull << 20)

/* The file is opened anew each time, since applications close descriptors that are not theirs. */
static int allocate_blocks(const Stream *stream, uint64_t size) {
    if (size > stream->mapped_bytes || !file_size_is_allowed(size)) return EFBIG;
    int file = open(stream->path, O_RDWR | O_CLOEXEC);
    if (file < 0) return errno;
    /* Unlike ftruncate, this fails now on a full disk, instead of as a SIGBUS later. */
    int error;
    do error = posix_fallocate(file, stream->file_bytes, size - stream->file_bytes);
    while (error == EINTR);
    close(file);
    return error;
}

/* Old pages stay in the file, and come back if a late record is finished in one. */
static void release_old_pages(Stream *stream) {
    uint64_t keep_from = stream->file_bytes - MAX_GROWTH;
    if (stream->file_bytes < MAX_GROWTH || keep_from <= stream->released_bytes) return;
    madvise((char *)stream->header + PAGE, keep_from - PAGE, MADV_DONTNEED);
    stream->released_bytes = keep_from;
}

static bool grow(Stream *stream, uint64_t needed) {
    int application_errno = errno;
    pthread_mutex_lock(&stream->growth_lock);
    if (needed > stream->file_bytes && !stream->full) {
        uint64_t size = (needed + (needed < MAX_GROWTH ? needed : MAX_GROWTH) + PAGE - 1) & ~(PAGE - 1);
        int error = allocate_blocks(stream, size);
        if (error) {
            __atomic_store_n(&stream->full, true, __ATOMIC_RELAXED);
            SAY_ONCE("cannot write to %s (%s); recording stops and the program runs on", stream->path,
                     strerror(error));
        } else {
            release_old_pages(stream);
            __atomic_store_n(&stream->file_bytes, size, __ATOMIC_RELEASE);
        }
    }
    bool fits = needed <= stream->file_bytes;
    pthread_mutex_unlock(&stream->growth_lock);
    errno = application_errno;
    return fits;
}

/* Maps far past the file's end, so that records keep their addresses as it grows. */
static void map_file(Stream *stream, int file) {
    for (uint64_t size = MAX_STREAM_BYTES; size >= MAX_GROWTH && !stream->header; size /= 2) {
        void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (mapping == MAP_FAILED) continue;
        stream->header = mapping;
        stream->mapped_bytes = size;
    }
}

bool stream_open(Stream *stream, const char *folder, const char *name, uint32_t record_bytes) {
    *stream = (Stream){.growth_lock = PTHREAD_MUTEX_INITIALIZER, .released_bytes = PAGE};
    if (asprintf(&stream->path, "%s/%s", folder, name) < 0) return false;
    int file = open(stream->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) map_file(stream, file);
    if (!stream->header) say("cannot create %s (%s)", stream->path, strerror(errno));
    if (file >= 0) close(file);
    if (!stream->header || !grow(stream, sizeof(stream_header_t))) {
        stream_close(stream);
        return false;
    }
    stream->header->version = CAPTURE_VERSION;
    stream->header->record_bytes = record_bytes;
    stream->header->opened_at = boot_time();
    memcpy(stream->header->magic, STREAM_MAGIC, sizeof stream->header->magic);
    return true;
}

void *stream_record(const Stream *stream, uint64_t position) {
    return (char *)(stream->header + 1) + position * stream->header->record_bytes;
}

bool stream_holds(const Stream *stream, uint64_t position) {
    uint64_t bytes = __atomic_load_n(&stream->file_bytes, __ATOMIC_ACQUIRE) - sizeof(stream_header_t);
    return position < bytes / stream->header->record_bytes;
}

void *stream_append(Stream *stream, uint64_t count, uint64_t *position) {
    stream_header_t *header = stream->header;
    *position = __atomic_fetch_add(&header->reserved_records, count, __ATOMIC_RELAXED);
    uint64_t end = sizeof *header + (*position + count) * header->record_bytes;
    if (end <= __atomic_load_n(&stream->file_bytes, __ATOMIC_ACQUIRE) ||
        (!__atomic_load_n(&stream->full, __ATOMIC_RELAXED) && grow(stream, end)))
        return stream_record(stream, *position);
    __atomic_fetch_add(&header->dropped_records, count, __ATOMIC_RELAXED);
    return NULL;
}

void stream_close(Stream *stream) {
    if (stream->header) munmap(stream->header, stream->mapped_bytes);
    free(stream->path);
    *stream = (Stream){0};
}
