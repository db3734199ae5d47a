#include "device/address_space.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fault.h"
#include "shader/code.h"

/* The index of the first mapping that ends above `address`. */
static uint32_t first_ending_after(const AddressSpace *space, uint64_t address) {
    uint32_t low = 0, high = space->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (space->mappings[middle].address + space->mappings[middle].size > address) high = middle;
        else low = middle + 1;
    }
    return low;
}

/* Of those that hold the address, the one that reaches furthest. */
static Mapping *search_pinned(const AddressSpace *space, uint64_t address) {
    Mapping *best = NULL;
    for (uint32_t i = 0; i < space->pinned_count; i++) {
        Mapping *range = &space->pinned[i];
        if (address - range->address < range->size &&
            (!best || bytes_left(range, address) > bytes_left(best, address)))
            best = range;
    }
    return best;
}

Mapping *search_mappings_and_hint(const AddressSpace *space, uint64_t address, uint32_t *hint) {
    uint32_t index = first_ending_after(space, address);
    if (index == space->count || space->mappings[index].address > address)
        return search_pinned(space, address);
    __atomic_store_n(hint, index, __ATOMIC_RELAXED);
    return &space->mappings[index];
}

Mapping *search_mappings(const AddressSpace *space, uint64_t address) {
    return search_mappings_and_hint(space, address, &(uint32_t){0});
}

void address_space_pin(AddressSpace *space, const Mapping *mapping) {
    space->pinned = reallocate(space->pinned, (space->pinned_count + 1) * sizeof *mapping);
    space->pinned[space->pinned_count++] = *mapping;
}

void address_space_unpin(AddressSpace *space, uint32_t handle) {
    for (uint32_t i = 0; i < space->pinned_count; i++)
        if (space->pinned[i].handle == handle) space->pinned[i] = space->pinned[--space->pinned_count];
}

bool address_space_is_free(const AddressSpace *space, uint64_t address, uint64_t size) {
    uint32_t index = first_ending_after(space, address);
    return index == space->count || space->mappings[index].address >= address + size;
}

void address_space_insert(AddressSpace *space, const Mapping *mapping) {
    if (space->count == space->capacity) {
        space->capacity = space->capacity * 2 + 64;
        space->mappings = reallocate(space->mappings, space->capacity * sizeof *mapping);
    }
    uint32_t index = first_ending_after(space, mapping->address);
    memmove(&space->mappings[index + 1], &space->mappings[index], (space->count - index) * sizeof *mapping);
    space->mappings[index] = *mapping;
    space->count++;
}

void address_space_remove(AddressSpace *space, uint64_t address) {
    if (address_space_is_free(space, address, 1)) return;
    Mapping *mapping = search_mappings(space, address);
    forget_code(mapping);
    space->count--;
    memmove(mapping, mapping + 1, (space->mappings + space->count - mapping) * sizeof *mapping);
}

void address_space_forget_code(AddressSpace *space, uint64_t address, uint64_t size) {
    uint32_t index = first_ending_after(space, address);
    for (; index < space->count && space->mappings[index].address < address + size; index++)
        forget_code(&space->mappings[index]);
}

const char *access_problem(const AddressSpace *space, uint64_t address, uint64_t size, unsigned access) {
    enum { NEARBY_BYTES = 4096 };
    const Mapping *mapping = search_mappings(space, address);
    if (allows(mapping, address, size, 0))
        return access & ~mapping->access & ACCESS_EXECUTE ? "is not executable" : "is read-only";
    uint32_t index = first_ending_after(space, address);
    const Mapping *near = mapping ? mapping : index ? &space->mappings[index - 1] : NULL;
    if (!near || address - near->address >= near->size + NEARBY_BYTES) return "is not mapped to this GPU";
    static _Thread_local char text[160];
    snprintf(text, sizeof text,
             "%s not mapped to this GPU: it is at offset %" PRIu64 " of a buffer of %" PRIu64 " bytes",
             mapping ? "runs into memory that is" : "is", address - near->address, near->size);
    return text;
}

void *translate(AddressSpace *space, uint64_t address, uint64_t size, unsigned access, const char *what) {
    const Mapping *mapping = search_mappings(space, address);
    if (!allows(mapping, address, size, access))
        fault("%s (%" PRIu64 " bytes at %#" PRIx64 ") %s", what, size, address,
              access_problem(space, address, size, access));
    return bytes_at(mapping, address);
}

bool copy_across_buffers(const AddressSpace *space, uint64_t address, void *bytes, uint64_t size,
                         unsigned access) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        const Mapping *mapping = search_mappings(space, address + done);
        if (!allows(mapping, address + done, 1, access)) return false;
        piece = MIN(size - done, bytes_left(mapping, address + done));
        uint8_t *memory = bytes_at(mapping, address + done), *own = (uint8_t *)bytes + done;
        memmove(access == ACCESS_READ ? own : memory, access == ACCESS_READ ? memory : own, piece);
    }
    return true;
}
