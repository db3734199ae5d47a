/* An append-only capture file, written through a shared mapping so that a crash loses nothing. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "abi.h"

/* The most bytes that one append may take. */
#define LONGEST_APPEND ((1u << 20) + 4096)
#define POPULATE_WRITE 23 /* an advice that Linux has had since 5.14 */

typedef struct {
    stream_header_t *header; /* the start of the first window */
    char **windows;          /* mappings of the file, added as it grows; they never move */
    char *path;
    uint64_t window_count, file_bytes, released_bytes, prepared_bytes;
    bool full;
    pthread_mutex_t growth_lock;
} Stream;

bool stream_open(Stream *stream, const char *folder, const char *name, uint32_t record_bytes);
/* Zeroed room for `count` records, or null if the disk is full. `position` is set either way. */
void *stream_append(Stream *stream, uint64_t count, uint64_t *position);
/* Readies the pages that the next records will need, so that the threads that append take no page faults. */
void stream_prepare(Stream *stream);
void *stream_record(const Stream *stream, uint64_t position);
bool stream_holds(const Stream *stream, uint64_t position);
/* Frees the room of the last records. False if they are not the last, though they may be zeroed by then. */
bool stream_take_back(Stream *stream, uint64_t position, uint64_t count);
void stream_close(Stream *stream);
/* Closes it, but records that are still being written stay writable, and go nowhere. */
void stream_abandon(Stream *stream);
