/* Fetches and runs a wave's instructions. */
#include "shader/code.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "device/dispatch.h"
#include "fault.h"
#include "shader/affine.h"
#include "shader/decode.h"

/* One entry more than there are words, so that running off the end reaches the decoder. */
static size_t decoded_bytes(const Mapping *mapping) { return (mapping->size / 4 + 1) * sizeof(Instruction); }

void forget_code(Mapping *mapping) {
    if (mapping->decoded) munmap(mapping->decoded, decoded_bytes(mapping));
    mapping->decoded = NULL;
}

static unsigned fetch(const Mapping *code, uint64_t address, uint32_t words[LONGEST_INSTRUCTION]) {
    uint64_t available = code ? (code->address + code->size - address) / 4 : 0;
    unsigned count = MIN(available, LONGEST_INSTRUCTION);
    memset(words, 0, LONGEST_INSTRUCTION * sizeof *words);
    if (count) memcpy(words, bytes_at(code, address), count * 4);
    return count;
}

__attribute__((noinline)) static void decode_in_place(const Wave *wave, const Mapping *code,
                                                      Instruction *in) {
    uint64_t index = in - code->decoded, address = code->address + index * 4;
    uint32_t words[LONGEST_INSTRUCTION];
    unsigned available = fetch(code, address, words);
    const Gpu *gpu = wave->gpu;
    bool is_known = decode(words, gpu->description.chip, wave->dispatch->lanes, gpu->has_avx2, in);
    char name[2 * LONGEST_NAME];
    if (!is_known && available && name_instruction(words, gpu->description.chip, name, sizeof name))
        wave_fault_at(wave, address, "this instruction is not simulated (%08x %08x)", words[0], words[1]);
    if (!is_known && available)
        wave_fault_at(wave, address, "unknown instruction %08x %08x", words[0], words[1]);
    if (!available || in->words > available ||
        ((in->opcode->flags & JUMPS) && index + in->immediate >= code->size / 4))
        wave_fault_at(wave, address, "execution leaves the kernel's code");
    in->address = address;
    in->next = in + in->words;
    plan_affine_use(in);
}

static Mapping *code_at_pc(const Wave *wave) {
    Mapping *code = find_mapping(&wave->gpu->memory, wave->pc, wave->code_hint);
    if (!allows(code, wave->pc, 4, ACCESS_EXECUTE) || wave->pc % 4)
        wave_fault_at(wave, wave->pc, "the code at %#" PRIx64 " %s", wave->pc,
                      wave->pc % 4 ? "is not aligned"
                                   : access_problem(&wave->gpu->memory, wave->pc, 4, ACCESS_EXECUTE));
    if (!code->decoded) code->decoded = reserve_pages(decoded_bytes(code));
    return code;
}

void wave_run(Wave *wave) {
    uint64_t *counts = wave->counts;
    wave->gpu->run++;
    while (wave->state == WAVE_READY && wave->budget) {
        const Mapping *code = code_at_pc(wave);
        const Instruction *in = &code->decoded[(wave->pc - code->address) / 4];
        while (in) {
            /* With a call of its own for each instruction of a short kernel, the host predicts them best. */
#pragma GCC unroll 48
            for (int i = 0; i < 48; i++) {
                if (__builtin_expect(!in->execute, 0)) decode_in_place(wave, code, (Instruction *)in);
                if (__builtin_expect(wave->affine & in->rows_awaited, 0)) expand_affine_for(wave, in);
                counts[in->event]++;
                if (!(in = in->execute(wave, in))) break;
            }
        }
    }
}

void wave_run_for_all(Wave *wave) {
    const Mapping *code = code_at_pc(wave);
    const Instruction *in = &code->decoded[(wave->pc - code->address) / 4];
    for (unsigned waves = wave->span / LANES;;) {
        if (!in->execute) decode_in_place(wave, code, (Instruction *)in);
        const Instruction *following = in->is_shareable ? in->execute(wave, in) : NULL;
        if (!following) break;
        wave->counts[in->event] += waves;
        in = following;
    }
    wave->pc = in->address;
    wave->span = LANES;
}

void wave_fault_at(const Wave *wave, uint64_t address, const char *format, ...) {
    char problem[512], kernel[2048], name[2 * LONGEST_NAME], text[sizeof name + 3] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    name_kernel(wave->gpu, wave->dispatch->packet.kernel_object, kernel, sizeof kernel);

    uint32_t words[LONGEST_INSTRUCTION];
    if (fetch(search_mappings(&wave->gpu->memory, address), address, words) &&
        name_instruction(words, wave->gpu->description.chip, name, sizeof name))
        snprintf(text, sizeof text, " (%s)", name);
    /* Functions that a kernel calls may lie before it. */
    int64_t offset = address - (wave->dispatch->packet.kernel_object + wave->dispatch->kernel.entry_offset);
    fault("kernel %s at offset %s0x%" PRIx64 "%s: %s", kernel, offset < 0 ? "-" : "", imaxabs(offset), text,
          problem);
}
