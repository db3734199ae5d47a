#include "device/address_space.h"

#include <inttypes.h>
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

Mapping *search_mappings(const AddressSpace *space, uint64_t address) {
    uint32_t index = first_ending_after(space, address);
    return index < space->count && space->mappings[index].address <= address ? &space->mappings[index] : NULL;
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
    Mapping *mapping = search_mappings(space, address);
    if (!mapping) return;
    forget_code(mapping);
    space->count--;
    memmove(mapping, mapping + 1, (space->mappings + space->count - mapping) * sizeof *mapping);
}

void address_space_forget_code(AddressSpace *space, uint64_t address, uint64_t size) {
    uint32_t index = first_ending_after(space, address);
    for (; index < space->count && space->mappings[index].address < address + size; index++)
        forget_code(&space->mappings[index]);
}

const char *access_problem(const Mapping *mapping, uint64_t address, uint64_t size, unsigned access) {
    if (!mapping) return "is not mapped to this GPU";
    if (!allows(mapping, address, size, 0)) return "runs into memory that is not mapped to this GPU";
    return access & ~mapping->access & ACCESS_EXECUTE ? "is not executable" : "is read-only";
}

void *translate(AddressSpace *space, uint64_t address, uint64_t size, unsigned access, const char *what) {
    const Mapping *mapping = search_mappings(space, address);
    if (!allows(mapping, address, size, access))
        fault("%s (%" PRIu64 " bytes at %#" PRIx64 ") %s", what, size, address,
              access_problem(mapping, address, size, access));
    return bytes_at(mapping, address);
}
