/* The saved copy of what a launch can reach: making it, finding what has changed since, and undoing that.
 *
 * Touching the copy's pages for the first time is the dearest step. So they are huge pages, they are kept for
 * later launches, some are touched while no kernel waits, and a piece that is all one word takes none. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "replay.h"

#define BLOCK_BYTES (4 * KIB)
#define MOST_TOUCHED_AHEAD (512 * MIB)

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
    copy->bytes = copy->bytes ?: reserve_host_memory(copy->budget);
    copy->changed = copy->changed ?: malloc(copy->budget / BLOCK_BYTES + 1);
    copy->fillings = copy->fillings ?: calloc(copy->budget / PIECE_BYTES + 1, sizeof *copy->fillings);
    if (!copy->bytes || !copy->changed || !copy->fillings) return false;
    if (size <= copy->usable) return true;
    if (mprotect(copy->bytes, rounded_up(size, HUGE_PAGE_BYTES), PROT_READ | PROT_WRITE)) return false;
    copy->usable = rounded_up(size, HUGE_PAGE_BYTES);
    return true;
}

bool saved_touch_ahead(SavedCopy *copy, uint64_t allocated_bytes) {
    uint64_t end = copy->touched + HUGE_PAGE_BYTES;
    if (end > smaller(allocated_bytes, smaller(copy->budget, MOST_TOUCHED_AHEAD)) || !make_room(copy, end))
        return false;
    /* A huge page comes by a plain fault, during which the program can still map memory. */
    ((volatile char *)copy->bytes)[copy->touched] = 0;
    madvise(copy->bytes + copy->touched, HUGE_PAGE_BYTES, POPULATE_WRITE);
    copy->touched = end;
    return true;
}

/* The piece that starts at this offset. */
static Piece piece_at(const Span *span, uint64_t offset) {
    uint64_t end = smaller(span->offset + span->size, rounded_up(offset + 1, PIECE_BYTES));
    return (Piece){span->address + (offset - span->offset), end - offset, offset,
                   .continues = offset > span->offset};
}

static Filling *filling_at(const SavedCopy *copy, uint64_t offset) {
    return &copy->fillings[offset / PIECE_BYTES];
}

static bool is_all_one_word(const char *bytes, uint64_t size) {
    return !memcmp(bytes, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
}

bool saved_keep_piece(SavedCopy *copy, const Piece *piece) {
    Filling *filling = filling_at(copy, piece->offset);
    filling->is_used = piece->size == PIECE_BYTES && is_all_one_word(piece->bytes, piece->size);
    if (filling->is_used) {
        memcpy(&filling->word, piece->bytes, sizeof filling->word);
        return true;
    }
    memcpy(copy->bytes + piece->offset, piece->bytes, piece->size);
    return false;
}

static void read_span(SavedCopy *copy, const Span *span, OnArrival on_arrival, void *data) {
    for (uint64_t offset = span->offset; offset < span->offset + span->size;) {
        Piece piece = piece_at(span, offset);
        piece.on_arrival = on_arrival;
        piece.data = data;
        if (memchr(copy->changed + offset / BLOCK_BYTES, false,
                   rounded_up(piece.size, BLOCK_BYTES) / BLOCK_BYTES))
            transfer_to_host(copy->transfers, piece);
        offset += piece.size;
    }
}

bool saved_read_span(SavedCopy *copy, Span span, OnArrival on_arrival, void *data) {
    if (!make_room(copy, span.offset + span.size)) return false;
    memset(copy->changed + span.offset / BLOCK_BYTES, false,
           rounded_up(span.size, BLOCK_BYTES) / BLOCK_BYTES);
    read_span(copy, &span, on_arrival, data);
    return true;
}

static bool differs(const SavedCopy *copy, uint64_t offset, const char *bytes, uint64_t size) {
    const Filling *filling = filling_at(copy, offset);
    if (!filling->is_used) return memcmp(bytes, copy->bytes + offset, size);
    return memcmp(bytes, &filling->word, sizeof filling->word) || !is_all_one_word(bytes, size);
}

static void compare(const Piece *piece, void *data) {
    SavedCopy *copy = data;
    for (uint64_t at = 0; at < piece->size; at += BLOCK_BYTES) {
        uint8_t *changed = &copy->changed[(piece->offset + at) / BLOCK_BYTES];
        *changed = *changed || differs(copy, piece->offset + at, piece->bytes + at,
                                       smaller(BLOCK_BYTES, piece->size - at));
    }
}

/* What one run has changed is restored after every later one, and so need not be read again. The rest has to
 * be, since a kernel need not write to the same places each time. */
bool saved_find_changes(SavedCopy *copy) {
    for (size_t i = 0; i < copy->spans.count; i++) read_span(copy, &copy->spans.items[i], compare, copy);
    return transfers_finish(copy->transfers);
}

bool span_has_changed(const SavedCopy *copy, const Span *span) {
    return memchr(copy->changed + span->offset / BLOCK_BYTES, true,
                  rounded_up(span->size, BLOCK_BYTES) / BLOCK_BYTES);
}

static void write_back(SavedCopy *copy, uint64_t address, uint64_t offset, uint64_t size) {
    uint64_t *words = transfer_room(copy->transfers);
    const Filling filling = *filling_at(copy, offset);
    if (filling.is_used)
        for (uint64_t i = 0; i < size / sizeof *words; i++) words[i] = filling.word;
    else memcpy(words, copy->bytes + offset, size);
    transfer_to_gpu(copy->transfers, address, size);
}

static void restore_span(SavedCopy *copy, const Span *span) {
    uint64_t span_end = span->offset + span->size;
    for (uint64_t start = span->offset, end; start < span_end; start = end) {
        bool changed = copy->changed[start / BLOCK_BYTES];
        end = start + BLOCK_BYTES;
        while (end < span_end && end % PIECE_BYTES && copy->changed[end / BLOCK_BYTES] == changed)
            end += BLOCK_BYTES;
        if (changed)
            write_back(copy, span->address + (start - span->offset), start, smaller(end, span_end) - start);
    }
}

void saved_restore(SavedCopy *copy) {
    for (size_t i = 0; i < copy->spans.count; i++) restore_span(copy, &copy->spans.items[i]);
    transfers_finish(copy->transfers);
}

void saved_release(SavedCopy *copy) {
    if (copy->bytes) munmap(copy->bytes, rounded_up(copy->budget, HUGE_PAGE_BYTES));
    free(copy->changed);
    free(copy->fillings);
    free(copy->spans.items);
}
