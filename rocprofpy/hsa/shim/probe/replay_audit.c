/* Checks that a kernel keeps to its reach. It need not: it can add a distance to one allocation's address to
 * get at another. Equal checksums of all other memory, before and after a run, show that it did not. */
#include <string.h>

#include "replay.h"

#define CHEAP_BYTES (16 * MIB)
#define MOST_BYTES (4096 * MIB)
#define LANES 8

static uint64_t checksum(uint64_t seed, const char *bytes, size_t size) {
    uint64_t lanes[LANES] = {seed}, word;
    size_t at = 0;
    for (; at + sizeof lanes <= size; at += sizeof lanes)
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) {
            memcpy(&word, bytes + at + i * sizeof word, sizeof word);
            lanes[i] = summed(lanes[i], word);
        }
    uint64_t sum = 0;
    for (int i = 0; i < LANES; i++) sum = summed(sum, lanes[i]);
    for (; at < size; at++) sum = summed(sum, (uint8_t)bytes[at]);
    return sum;
}

static void add_piece(const Piece *piece, void *sum) {
    *(uint64_t *)sum = checksum(*(uint64_t *)sum, piece->bytes, piece->size);
}

/* Others may rightly change device memory that has a hazard. Zero for a region that is not audited. */
static uint64_t audited_bytes(const Reach *reach, size_t index, bool on_host) {
    const Region *region = &reach->map.allocated.items[index];
    bool is_of_that_kind = on_host ? !region->gpu : !region->hazard;
    bool is_outside = !reach->is_reached[index] && region != reach->own_code;
    return is_of_that_kind && is_outside && region->is_readable ? region->end - region->start : 0;
}

bool is_cheap_to_audit(const Reach *reach) {
    uint64_t total = 0;
    for (size_t i = 0; i < reach->map.allocated.count; i++) total += audited_bytes(reach, i, false);
    return total <= CHEAP_BYTES;
}

static void read_region(Transfers *transfers, const Region *region, uint64_t *sum) {
    for (uint64_t at = region->start; at < region->end; at += PIECE_BYTES) {
        uint64_t size = region->end - at < PIECE_BYTES ? region->end - at : PIECE_BYTES;
        transfer_to_host(transfers, (Piece){at, size, .on_arrival = add_piece, .data = sum});
    }
}

uint64_t audit(const Reach *reach, bool on_host) {
    uint64_t sum = 0, left = MOST_BYTES;
    for (size_t i = 0; i < reach->map.allocated.count; i++) {
        const Region *region = &reach->map.allocated.items[i];
        uint64_t size = audited_bytes(reach, i, on_host);
        if (!size || size > left) continue;
        left -= size;
        if (on_host) sum = checksum(sum, (const char *)region->start, size);
        else read_region(reach->copy->transfers, region, &sum);
    }
    transfers_finish(reach->copy->transfers);
    return sum;
}
