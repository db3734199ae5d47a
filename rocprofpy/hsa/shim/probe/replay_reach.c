/* Finds the memory that a launch can reach, and saves it.
 *
 * It starts from the kernel's arguments and the variables that its code names. Whatever looks like an address
 * is taken for one, there and in all memory that is reached, as a conservative garbage collector does. */
#include <emmintrin.h>
#include <stdlib.h>
#include <string.h>

#include "replay.h"

/* Addresses from here on are found at any offset, by their last three bytes: one that is not zero, and two
 * that are. Lower ones, which only host memory has, are found where they are aligned. */
#define HIGH_ADDRESSES (1ull << 40)
#define END_OF_ADDRESSES (1ull << 47)
#define ADDRESS_BYTES sizeof(uint64_t)
#define LEAST_DISTANCE 4096

static uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void note_hazard(Reach *reach, uint8_t hazard) { reach->hazard = reach->hazard ?: hazard; }

static void enter(Reach *reach, const Region *region) {
    bool *is_reached = &reach->is_reached[region - reach->map.allocated.items];
    if (*is_reached) return;
    *is_reached = true;
    reach->has_peers |= region->has_peers;
    note_hazard(reach, region->hazard);
    if (region->is_readable && !region->hazard)
        note_hazard(reach, saved_add_span(reach->copy, region->start, region->end - region->start,
                                          !reach->only_writes));
}

/* False if the address is of no memory that we know. One that is just past a region's end is that region's.
 */
static bool follow(Reach *reach, uint64_t address) {
    if (reach->known_start < address && address < reach->known_end) return true;
    const Regions *allocated = &reach->map.allocated, *borrowed = &reach->map.borrowed;
    const Region *first = first_region_from(allocated, address), *end = first;
    while (end < allocated->items + allocated->count && end->family_start <= address) end++;
    if (first == end) {
        const Region *region = first_region_from(borrowed, address);
        if (region == borrowed->items + borrowed->count || region->start > address) return false;
        note_hazard(reach, region->hazard);
        return true;
    }
    const Region *last = end - 1;
    for (const Region *region = first; region < end; region++)
        if (!region->hazard || region->family_end == last->family_end) enter(reach, region);
    reach->known_start = last->family_start;
    reach->known_end = last->family_end;
    return true;
}

static void follow_if_high(Reach *reach, uint64_t word) {
    if (reach->lowest_high <= word && word <= reach->highest) follow(reach, word);
}

static void search(Reach *reach, const char *bytes, size_t size) {
    __m128i least = _mm_set1_epi8((char)(reach->lowest_high >> 40));
    __m128i range = _mm_set1_epi8((char)((reach->highest >> 40) - (reach->lowest_high >> 40)));
    size_t at = 0;
    for (; at + ADDRESS_BYTES + sizeof(__m128i) <= size; at += sizeof(__m128i)) {
        __m128i sixth = _mm_loadu_si128((const __m128i *)(bytes + at + 5));
        __m128i seventh = _mm_loadu_si128((const __m128i *)(bytes + at + 6));
        __m128i eighth = _mm_loadu_si128((const __m128i *)(bytes + at + 7));
        __m128i excess = _mm_subs_epu8(_mm_sub_epi8(sixth, least), range) | seventh | eighth;
        for (int found = _mm_movemask_epi8(_mm_cmpeq_epi8(excess, _mm_setzero_si128())); found;
             found &= found - 1)
            follow_if_high(reach, word_at(bytes + at + __builtin_ctz(found)));
    }
    for (; at + ADDRESS_BYTES <= size; at++) follow_if_high(reach, word_at(bytes + at));
    for (at = 0; reach->highest_low && at + ADDRESS_BYTES <= size; at += ADDRESS_BYTES) {
        uint64_t word = word_at(bytes + at);
        if (reach->lowest <= word && word <= reach->highest_low) follow(reach, word);
    }
}

static void keep_piece(const Piece *piece, void *reach) { saved_keep_piece(((Reach *)reach)->copy, piece); }

/* Only a span's last piece can be shorter than a word. */
static void keep_and_search_piece(const Piece *piece, void *data) {
    Reach *reach = data;
    if (reach->hazard) return;
    uint64_t seam[2] = {reach->last_word};
    size_t edge = piece->size < ADDRESS_BYTES ? piece->size : ADDRESS_BYTES;
    memcpy(&seam[1], piece->bytes, edge);
    if (piece->continues) search(reach, (const char *)seam, ADDRESS_BYTES + edge);
    memcpy(&reach->last_word, piece->bytes + piece->size - edge, edge);
    search(reach, piece->bytes, saved_keep_piece(reach->copy, piece) ? sizeof seam : piece->size);
}

static void widen_bounds(Reach *reach, const Regions *regions) {
    for (const Region *region = regions->items; region < regions->items + regions->count; region++) {
        uint64_t start = region->family_start, end = region->family_end;
        if (start < reach->lowest) reach->lowest = start;
        if (end > reach->highest) reach->highest = end;
        if (start < HIGH_ADDRESSES && end > reach->highest_low) reach->highest_low = end;
        if (start >= HIGH_ADDRESSES && start < reach->lowest_high) reach->lowest_high = start;
    }
}

static uint8_t start_afresh(Reach *reach, const Gpu *gpu) {
    free(reach->is_reached);
    *reach = (Reach){.map = reach->map,
                     .copy = reach->copy,
                     .stand_in = reach->stand_in,
                     .lowest = UINT64_MAX,
                     .lowest_high = UINT64_MAX};
    saved_start_afresh(reach->copy);
    uint8_t reason = regions_take_map(gpu, &reach->map);
    widen_bounds(reach, &reach->map.allocated);
    widen_bounds(reach, &reach->map.borrowed);
    reach->is_reached = calloc(reach->map.allocated.count + 1, sizeof *reach->is_reached);
    return reach->is_reached ? reason : ONCE_NOT_SAVED;
}

static void follow_value(Reach *reach, const char *bytes, size_t size) {
    search(reach, bytes, size);
    for (size_t at = 0; at + ADDRESS_BYTES <= size; at += ADDRESS_BYTES) {
        uint64_t word = word_at(bytes + at), distance = (int64_t)word < 0 ? -word : word;
        if (LEAST_DISTANCE <= distance && distance < END_OF_ADDRESSES && !follow(reach, word))
            reach->signature = summed(reach->signature, word);
    }
}

/* The first bytes of a hostcall buffer tell whether it has been used, if the host can read them. */
static void watch_hostcalls(Reach *reach, uint64_t address) {
    const Region *region = region_holding(&reach->map.allocated, address);
    if (region && !region->gpu && !region->handle && region->end - address >= HOSTCALL_STATE_BYTES)
        reach->hostcall_buffer = (const void *)address;
    else note_hazard(reach, ONCE_HOST_CALL);
}

static void follow_argument(Reach *reach, const root_t *root, const char *bytes) {
    if (root->kind == ROOT_VALUE) return follow_value(reach, bytes, root->bytes);
    uint64_t address = word_at(bytes);
    reach->only_writes |= root->kind == ROOT_TARGET;
    if (!address) return;
    if (root->kind == ROOT_HOSTCALL_BUFFER) watch_hostcalls(reach, address);
    else if (root->kind == ROOT_PRINTF_BUFFER) note_hazard(reach, ONCE_HOST_CALL);
    else if (!follow(reach, address)) note_hazard(reach, ONCE_UNKNOWN_MEMORY);
}

/* The audit passes over the code object, whose writable part is saved. */
static void add_part_of_code(Reach *reach, const root_t *root, uint64_t address) {
    note_hazard(reach, saved_add_span(reach->copy, address, root->bytes, root->kind == ROOT_VARIABLE));
    const Region *code = region_holding(&reach->map.allocated, address);
    if (!code) return note_hazard(reach, ONCE_UNKNOWN_CODE);
    note_hazard(reach, code->hazard);
    reach->own_code = code;
}

static void follow_roots(Reach *reach, const KernelFacts *facts, const char *arguments) {
    for (const root_t *root = facts->roots; root->kind != ROOT_END; root++) {
        if (root->kind >= ROOT_POINTER) follow_argument(reach, root, arguments + root->offset);
        else add_part_of_code(reach, root, facts->load_delta + root->offset);
    }
}

/* Null unless the kernel does nothing but write to host memory. */
static void *redirect(Reach *reach, const Gpu *gpu, const KernelFacts *facts, const char *arguments) {
    const root_t *target = NULL;
    for (const root_t *root = facts->roots; root->kind != ROOT_END; root++) {
        if (root->kind != ROOT_TARGET || !word_at(arguments + root->offset)) continue;
        if (target) return NULL;
        target = root;
    }
    if (!target) return NULL;
    uint64_t address = word_at(arguments + target->offset);
    /* Only of an allocation is the end certain, and no size can be taken for an address in it. */
    const Region *region = region_holding(&reach->map.allocated, address);
    if (!region || region->gpu || region->handle || address < HIGH_ADDRESSES) return NULL;
    Span rest = {.address = address, .size = region->end - address, .offset = target->offset};
    return stand_in_for(reach->stand_in, gpu, rest, arguments, facts->argument_bytes);
}

static void keep_arguments(const Piece *piece, void *to) { memcpy(to, piece->bytes, piece->size); }

/* To be freed. The host may be unable to read arguments that lie in device memory. */
static char *read_arguments(Reach *reach, uint64_t address, uint64_t size) {
    Transfers *transfers = reach->copy->transfers;
    char *arguments = size <= PIECE_BYTES ? calloc(1, size + ADDRESS_BYTES) : NULL;
    if (!arguments || !address || !size) return arguments;
    const Region *region = region_holding(&reach->map.allocated, address);
    if (region && size > region->end - address) size = region->end - address;
    if (!region || !region->gpu) return memcpy(arguments, (const void *)address, size);
    transfer_to_host(transfers, (Piece){address, size, .on_arrival = keep_arguments, .data = arguments});
    if (transfers_finish(transfers)) return arguments;
    free(arguments);
    return NULL;
}

static void save_spans(Reach *reach) {
    SavedCopy *copy = reach->copy;
    for (size_t taken = 0; !reach->hazard && taken < copy->spans.count;) {
        Span span = copy->spans.items[taken++];
        if (!saved_read_span(copy, span, span.may_hold_pointers ? keep_and_search_piece : keep_piece, reach))
            note_hazard(reach, ONCE_NOT_SAVED);
        if (taken == copy->spans.count) transfers_finish(copy->transfers); /* which may find more */
    }
    if (!transfers_finish(copy->transfers)) note_hazard(reach, ONCE_NOT_SAVED);
}

uint8_t reach_save(Reach *reach, const Gpu *gpu, const KernelFacts *facts, const Packet *packet) {
    uint64_t address = (uint64_t)packet->dispatch.kernarg_address;
    /* The host writes the arguments of later launches beside these. */
    if (address) regions_add_hazard(address, address + 1, ONCE_HOST_MEMORY);
    uint8_t reason = start_afresh(reach, gpu);
    if (reason) return reason;
    char *arguments = read_arguments(reach, address, facts->argument_bytes);
    if (!arguments) return ONCE_NOT_SAVED;
    reach->other_arguments = redirect(reach, gpu, facts, arguments);
    if (!reach->other_arguments) follow_roots(reach, facts, arguments);
    free(arguments);
    save_spans(reach);
    return reach->hazard;
}

void reach_release(Reach *reach) {
    free(reach->map.allocated.items);
    free(reach->map.borrowed.items);
    free(reach->is_reached);
}
