#include "shader/order.h"

#include <stdlib.h>

#include "fault.h"
#include "shader/code.h"

enum { NOT_KNOWN, ORDERED, UNORDERED };

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* Integer operations that give the same in any order. */
static bool commutes(const char *name) {
    static const char *const NAMES[] = {"add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor"};
    char operation[8], width[8] = "x2";
    return sscanf(name, "atomic_%7[a-z]_%7s", operation, width) >= 1 && strcmp(width, "x2") == 0 &&
           is_among(operation, NAMES, COUNT_OF(NAMES));
}

static bool depends_on_order(const Instruction *in) {
    enum { INTERRUPT = 1, FIRST_CLOCK_REGISTER = 29 };
    static const char *const NAMES[] = {
        "s_setpc_b64",   "s_swappc_b64",      "s_call_b64",        "s_sleep", "s_memtime",
        "s_memrealtime", "s_dcache_inv",      "s_dcache_inv_vol",  "wbinvl1", "wbinvl1_vol",
        "s_sleep_var",   "s_sendmsg_rtn_b32", "s_sendmsg_rtn_b64",
    };
    const char *name = in->opcode->name;
    switch (in->event) {
    case EVENT_gds:
    case EVENT_flat_atomic_return:
    case EVENT_buffer_atomic_return: return true;
    case EVENT_flat_atomic:
    case EVENT_buffer_atomic: return !commutes(name);
    case EVENT_flat_read:
    case EVENT_buffer_read: return in->is_coherent && in->segment != SEGMENT_SCRATCH;
    default:
        return (in->event == EVENT_buffer_control && in->is_coherent) ||
               is_among(name, NAMES, COUNT_OF(NAMES)) ||
               (strcmp(name, "s_sendmsg") == 0 && in->immediate == INTERRUPT) ||
               (strcmp(name, "s_getreg_b32") == 0 && (in->immediate & 63) >= FIRST_CLOCK_REGISTER);
    }
}

static bool goes_no_further(const Instruction *in) {
    return strcmp(in->opcode->name, "s_endpgm") == 0 || strcmp(in->opcode->name, "s_branch") == 0;
}

/* What cannot be decoded ends a path, as it would end the program. */
static bool search(const Gpu *gpu, const Mapping *code, uint64_t entry, unsigned lanes) {
    uint8_t *seen = allocate(code->size / 32 + 1);
    size_t count = 0, capacity = 1;
    uint64_t *targets = allocate(sizeof *targets);
    bool found = false;
    for (targets[count++] = entry; count && !found;) {
        Instruction in;
        for (uint64_t address = targets[--count]; !found; address += in.words * 4) {
            uint64_t word = (address - code->address) / 4;
            if ((seen[word / 8] >> word % 8 & 1) || !decode_at(gpu, code, address, lanes, &in)) break;
            seen[word / 8] |= 1 << word % 8;
            found = depends_on_order(&in);
            if (count == capacity) targets = reallocate(targets, (capacity *= 2) * sizeof *targets);
            if (in.opcode->flags & JUMPS) targets[count++] = address + in.immediate * 4ll;
            if (goes_no_further(&in)) break;
        }
    }
    free(targets);
    free(seen);
    return found;
}

bool kernel_is_ordered(Gpu *gpu, uint64_t entry, unsigned lanes, uint32_t *code_hint) {
    Mapping *code = find_mapping(&gpu->memory, entry, code_hint);
    if (!allows(code, entry, 4, ACCESS_EXECUTE) || entry % 4) return true;
    Instruction *first = instruction_at(code, entry);
    if (first->order == NOT_KNOWN) first->order = search(gpu, code, entry, lanes) ? ORDERED : UNORDERED;
    return first->order == ORDERED;
}
