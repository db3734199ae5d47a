#include "shader/finer_events.h"

/* A packed instruction, or a dot product of pairs, does two operations in each lane. */
static EventKind twofold(EventKind event) {
    switch (event) {
    case EVENT_add_f16: return EVENT_packed_add_f16;
    case EVENT_mul_f16: return EVENT_packed_mul_f16;
    case EVENT_fma_f16: return EVENT_packed_fma_f16;
    case EVENT_add_f32: return EVENT_packed_add_f32;
    case EVENT_mul_f32: return EVENT_packed_mul_f32;
    case EVENT_fma_f32: return EVENT_packed_fma_f32;
    default: return event;
    }
}

/* An exchange between lanes has a transfer too, but leaves the memory alone. */
static bool only_exchanges(const Opcode *opcode) {
    return strstr(opcode->name, "permute") || strstr(opcode->name, "swizzle");
}

void refine_event(Instruction *in) {
    const Opcode *opcode = in->opcode;
    if ((opcode->flags & PACKED) || opcode->source_types[0] == PAIR) in->event = twofold(in->event);
    if (in->event == EVENT_lds && opcode->transfer.kind != NO_TRANSFER && !only_exchanges(opcode))
        in->event = EVENT_lds_load + opcode->transfer.kind - LOAD;
}
