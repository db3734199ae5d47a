/* The saved copy of what a launch can reach: making it, finding what has changed since, and undoing that. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "replay.h"

#define BLOCK_BYTES (4 * KIB)
#define SLAB_BYTES (16 * MIB) /* pinned at a time */

static uint64_t rounded_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

void saved_start_afresh(SavedCopy *copy) { copy->spans.count = copy->used = 0; }

uint8_t saved_add_span(SavedCopy *copy, uint64_t address, uint64_t size, bool may_hold_pointers) {
    Span span = {address, size, copy->used, may_hold_pointers};
    copy->used += rounded_up(size, BLOCK_BYTES);
    if (copy->used > copy->budget) return ONCE_OVER_BUDGET;
    return APPEND(&copy->spans, span) ? 0 : ONCE_NOT_SAVED;
}

static bool make_room(SavedCopy *copy, uint64_t size) {
    copy->bytes = copy->bytes ?: reserve_host_memory(rounded_up(copy->budget, SLAB_BYTES));
    copy->changed = copy->changed ?: malloc(copy->budget / BLOCK_BYTES + 1);
    if (!copy->bytes || !copy->changed) return false;
    for (uint64_t start; (start = copy->slabs.count * SLAB_BYTES) < size;) {
        Pinned slab;
        if (!pin(copy->transfers->gpu, copy->bytes + start, SLAB_BYTES, &slab)) return false;
        if (APPEND(&copy->slabs, slab)) continue;
        unwatched.hsa_amd_memory_unlock(slab.bytes);
        return false;
    }
    return true;
}

static Pinned place_of(const SavedCopy *copy, uint64_t offset) {
    Pinned slab = copy->slabs.items[offset / SLAB_BYTES];
    return (Pinned){slab.bytes + offset % SLAB_BYTES, slab.for_gpu + offset % SLAB_BYTES};
}

/* The piece that starts at this offset. None crosses from one slab into the next. */
static Piece piece_at(const Span *span, uint64_t offset) {
    uint64_t end = smaller(span->offset + span->size, rounded_up(offset + 1, PIECE_BYTES));
    return (Piece){span->address + (offset - span->offset), end - offset, offset,
                   .continues = offset > span->offset};
}

bool saved_take_span(SavedCopy *copy, Span span, void (*on_arrival)(const Piece *, void *), void *data) {
    if (!make_room(copy, span.offset + span.size)) return false;
    memset(copy->changed + span.offset / BLOCK_BYTES, false,
           rounded_up(span.size, BLOCK_BYTES) / BLOCK_BYTES);
    for (uint64_t offset = span.offset; offset < span.offset + span.size;) {
        Piece piece = piece_at(&span, offset);
        piece.on_arrival = on_arrival;
        piece.data = data;
        Pinned place = place_of(copy, offset);
        transfer_to_host(copy->transfers, piece, &place);
        offset += piece.size;
    }
    return true;
}

static void compare(const Piece *piece, void *data) {
    SavedCopy *copy = data;
    for (uint64_t at = 0; at < piece->size; at += BLOCK_BYTES) {
        uint8_t *changed = &copy->changed[(piece->offset + at) / BLOCK_BYTES];
        const char *saved = copy->bytes + piece->offset + at;
        *changed = *changed || memcmp(piece->bytes + at, saved, smaller(BLOCK_BYTES, piece->size - at));
    }
}

static bool has_block(const SavedCopy *copy, uint64_t offset, uint64_t size, bool changed) {
    return memchr(copy->changed + offset / BLOCK_BYTES, changed, rounded_up(size, BLOCK_BYTES) / BLOCK_BYTES);
}

/* What one run has changed is restored after every later one, and so need not be read again. The rest has to
 * be, since a kernel need not write to the same places each time. */
bool saved_find_changes(SavedCopy *copy) {
    for (const Span *span = copy->spans.items; span < copy->spans.items + copy->spans.count; span++)
        for (uint64_t offset = span->offset; offset < span->offset + span->size;) {
            Piece piece = piece_at(span, offset);
            piece.on_arrival = compare;
            piece.data = copy;
            if (has_block(copy, offset, piece.size, false)) transfer_to_host(copy->transfers, piece, NULL);
            offset += piece.size;
        }
    return transfers_finish(copy->transfers);
}

bool span_has_changed(const SavedCopy *copy, const Span *span) {
    return has_block(copy, span->offset, span->size, true);
}

static void restore_span(SavedCopy *copy, const Span *span) {
    uint64_t span_end = span->offset + span->size;
    for (uint64_t start = span->offset, end; start < span_end; start = end) {
        bool changed = copy->changed[start / BLOCK_BYTES];
        end = start + BLOCK_BYTES;
        while (end < span_end && end % SLAB_BYTES && copy->changed[end / BLOCK_BYTES] == changed)
            end += BLOCK_BYTES;
        if (changed)
            transfer_to_gpu(copy->transfers, span->address + (start - span->offset), place_of(copy, start),
                            smaller(end, span_end) - start);
    }
}

void saved_restore(SavedCopy *copy) {
    for (size_t i = 0; i < copy->spans.count; i++) restore_span(copy, &copy->spans.items[i]);
    transfers_finish(copy->transfers);
}

void saved_release(SavedCopy *copy) {
    if (copy->bytes && !copy->transfers->failed) {
        for (size_t i = 0; i < copy->slabs.count; i++)
            unwatched.hsa_amd_memory_unlock(copy->slabs.items[i].bytes);
        munmap(copy->bytes, rounded_up(copy->budget, SLAB_BYTES));
    }
    free(copy->changed);
    free(copy->slabs.items);
    free(copy->spans.items);
}
