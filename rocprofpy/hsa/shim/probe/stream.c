#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"

#define MAX_STREAM_BYTES (64ull << 30)
#define MAX_GROWTH (1ull << 20)
#define MOST_PREPARED (2ull << 20)
#define CACHE_LINE_BYTES 64
#define PREFETCH_DISTANCE 1024
/* A window reaches into the next, so that what begins in it is whole in it. */
#define WINDOW_STEP (4ull << 20)
#define WINDOW_BYTES (WINDOW_STEP + LONGEST_APPEND)

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t used_bytes(const Stream *stream) {
    const stream_header_t *header = stream->header;
    return sizeof *header +
           __atomic_load_n(&header->reserved_records, __ATOMIC_RELAXED) * header->record_bytes;
}

static char *address_of(const Stream *stream, uint64_t offset) {
    return stream->windows[offset / WINDOW_STEP] + offset % WINDOW_STEP;
}

static int extend(Stream *stream, int file, uint64_t size) {
    /* Unlike ftruncate, this fails now on a full disk, instead of as a SIGBUS later. */
    int error;
    do error = posix_fallocate(file, stream->file_bytes, size - stream->file_bytes);
    while (error == EINTR);
    for (uint64_t start; !error && (start = stream->window_count * WINDOW_STEP) < size;) {
        void *window = mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, start);
        if (window == MAP_FAILED) return errno;
        stream->windows[stream->window_count++] = window;
    }
    return error;
}

/* The file is opened anew each time, since applications close descriptors that are not theirs. */
static int make_room(Stream *stream, uint64_t size) {
    if (size > MAX_STREAM_BYTES || !file_size_is_allowed(size)) return EFBIG;
    int file = open(stream->path, O_RDWR | O_CLOEXEC);
    if (file < 0) return errno;
    int error = extend(stream, file, size);
    close(file);
    return error;
}

/* Old pages stay in the file, and come back if a late record is finished in one. */
static void release_old_pages(Stream *stream) {
    for (; stream->header &&
           stream->released_bytes + 2 * MAX_GROWTH <= smaller(used_bytes(stream), stream->file_bytes);
         stream->released_bytes += MAX_GROWTH) {
        madvise(address_of(stream, stream->released_bytes), MAX_GROWTH, MADV_DONTNEED);
        /* Late records, such as those of a deep queue, have brought back the pages before these. */
        if (stream->released_bytes >= WINDOW_STEP && stream->released_bytes % WINDOW_STEP == 0)
            madvise(address_of(stream, stream->released_bytes - WINDOW_STEP), WINDOW_BYTES, MADV_DONTNEED);
    }
}

static bool grow(Stream *stream, uint64_t needed) {
    int application_errno = errno;
    pthread_mutex_lock(&stream->growth_lock);
    if (needed > stream->file_bytes && !stream->full) {
        uint64_t size = (needed + smaller(needed, MAX_GROWTH) + PAGE_BYTES - 1) & ~(PAGE_BYTES - 1);
        int error = make_room(stream, size);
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

bool stream_open(Stream *stream, const char *folder, const char *name, uint32_t record_bytes) {
    *stream = (Stream){.growth_lock = PTHREAD_MUTEX_INITIALIZER};
    if (asprintf(&stream->path, "%s/%s", folder, name) < 0) return false;
    stream->windows = malloc(MAX_STREAM_BYTES / WINDOW_STEP * sizeof *stream->windows);
    int file = stream->windows ? open(stream->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file < 0) say("cannot create %s (%s)", stream->path, strerror(errno));
    else close(file);
    if (file < 0 || !grow(stream, sizeof(stream_header_t))) {
        stream_close(stream);
        return false;
    }
    stream->header = (stream_header_t *)stream->windows[0];
    stream->header->version = CAPTURE_VERSION;
    stream->header->record_bytes = record_bytes;
    stream->header->opened_at = boot_time();
    memcpy(stream->header->magic, STREAM_MAGIC, sizeof stream->header->magic);
    return true;
}

void stream_prepare(Stream *stream) {
    uint64_t used = used_bytes(stream), wanted = (used + smaller(used, MOST_PREPARED)) & ~(PAGE_BYTES - 1);
    uint64_t prepared = __atomic_exchange_n(&stream->prepared_bytes, wanted, __ATOMIC_RELAXED);
    uint64_t at = used > prepared ? used & ~(PAGE_BYTES - 1) : prepared;
    for (uint64_t end; at < wanted && grow(stream, wanted); at = end) {
        end = smaller(wanted, at - at % WINDOW_STEP + WINDOW_STEP);
        madvise(address_of(stream, at), end - at, POPULATE_WRITE);
    }
}

void *stream_record(const Stream *stream, uint64_t position) {
    return address_of(stream, sizeof(stream_header_t) + position * stream->header->record_bytes);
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
        (!__atomic_load_n(&stream->full, __ATOMIC_RELAXED) && grow(stream, end))) {
        char *record = stream_record(stream, *position);
        /* Another core has readied the page, and the next atomic addition would wait for its lines. */
        for (uint64_t at = 0; at < count * header->record_bytes; at += CACHE_LINE_BYTES)
            __builtin_prefetch(record + PREFETCH_DISTANCE + at, 1);
        return record;
    }
    __atomic_fetch_add(&header->dropped_records, count, __ATOMIC_RELAXED);
    return NULL;
}

bool stream_take_back(Stream *stream, uint64_t position, uint64_t count) {
    uint64_t end = position + count, *reserved = &stream->header->reserved_records;
    if (__atomic_load_n(reserved, __ATOMIC_RELAXED) != end) return false;
    memset(stream_record(stream, position), 0, count * stream->header->record_bytes);
    return __atomic_compare_exchange_n(reserved, &end, position, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

/* The addresses are never given back, but no memory is behind them. */
void stream_abandon(Stream *stream) {
    while (stream->window_count)
        mmap(stream->windows[--stream->window_count], WINDOW_BYTES, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    stream_close(stream);
}

void stream_close(Stream *stream) {
    while (stream->window_count) munmap(stream->windows[--stream->window_count], WINDOW_BYTES);
    free(stream->windows);
    free(stream->path);
    *stream = (Stream){0};
}
