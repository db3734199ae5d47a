#include "shader/code.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "device/instruction_counts.h"
#include "fault.h"
#include "fault_site.h"
#include "shader/affine.h"
#include "shader/decode.h"
#include "shader/dual_issue.h"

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

bool decode_at(const Gpu *gpu, const Mapping *code, uint64_t address, unsigned lanes, Instruction *in) {
    uint32_t words[LONGEST_INSTRUCTION];
    unsigned available = fetch(code, address, words);
    return decode(words, gpu->description.chip, lanes, in) && in->words <= available &&
           !((in->opcode->flags & JUMPS) && address + in->immediate * 4ll - code->address >= code->size);
}

__attribute__((noreturn, cold)) static void refuse(const Wave *wave, const Mapping *code, uint64_t address) {
    const Chip *chip = wave->gpu->description.chip;
    uint32_t words[LONGEST_INSTRUCTION];
    char name[2 * LONGEST_NAME];
    Instruction in;
    if (!fetch(code, address, words) || decode(words, chip, wave->dispatch->lanes, &in))
        wave_fault_at(wave, address, "execution leaves the kernel's code");
    if (name_instruction(words, chip, name, sizeof name))
        wave_fault_at(wave, address, "this instruction is not simulated (%08x %08x)", words[0], words[1]);
    wave_fault_at(wave, address, "unknown instruction %08x %08x", words[0], words[1]);
}

static pthread_mutex_t decoding = PTHREAD_MUTEX_INITIALIZER;

/* Other threads take an instruction for decoded once they see its `run`. */
static void publish(Instruction *in, Instruction *fresh, uint64_t address, const Instruction *following) {
    static uint8_t next_call_site;
    fresh->address = address;
    fresh->next = following;
    fresh->call_site = next_call_site++;
    fresh->order = in->order;
    plan_affine_use(fresh);
    TeamHandler *run = fresh->run;
    fresh->run = NULL;
    *in = *fresh;
    __atomic_store_n(&in->run, run, __ATOMIC_RELEASE);
}

/* The second half of a dual instruction takes the entry of its second word. */
__attribute__((noinline)) static void decode_in_place(const Wave *wave, const Mapping *code,
                                                      Instruction *in) {
    uint64_t address = code->address + (in - code->decoded) * 4;
    Instruction fresh, later;
    if (!decode_at(wave->gpu, code, address, wave->dispatch->lanes, &fresh)) refuse(wave, code, address);
    bool is_split = split_dual(&fresh, &later);
    pthread_mutex_lock(&decoding);
    if (!in->run) {
        if (is_split) publish(in + 1, &later, address, in + fresh.words);
        publish(in, &fresh, address, is_split ? in + 1 : in + fresh.words);
    }
    pthread_mutex_unlock(&decoding);
}

Instruction *instruction_at(Mapping *code, uint64_t address) {
    if (!code->decoded) {
        pthread_mutex_lock(&decoding);
        if (!code->decoded) code->decoded = reserve_pages(decoded_bytes(code));
        pthread_mutex_unlock(&decoding);
    }
    return &code->decoded[(address - code->address) / 4];
}

static Mapping *code_at_pc(const Wave *wave) {
    Mapping *code = find_mapping(&wave->gpu->memory, wave->pc, &wave->group->dispatch->code_hint);
    if (!allows(code, wave->pc, 4, ACCESS_EXECUTE) || wave->pc % 4)
        wave_fault_at(wave, wave->pc, "the code at %#" PRIx64 " %s", wave->pc,
                      wave->pc % 4 ? "is not aligned"
                                   : access_problem(&wave->gpu->memory, wave->pc, 4, ACCESS_EXECUTE));
    return code;
}

__attribute__((noinline)) static void observe(Team *team, const Instruction *in) {
    if (in->is_second_half) return;
    const Workgroup *group = team->group;
    if (group->worker->gpu->is_sampled)
        EACH_WAVE(wave, team) sampling_offer(wave, in);
    if (!group->dispatch->counts_by_instruction) return;
    InstructionCounts *table = group->dispatch->shares[group->worker->index].by_instruction;
    uint64_t *counts = counts_of_instruction(
        table ?: instruction_counts_of(group->dispatch, group->worker->index), in->address);
    counts[in->event] += team->size;
    team->instruction_counts = counts;
    EACH_WAVE(wave, team) wave->instruction_counts = counts;
}

/*
 * Many hosts predict an indirect call well only if it always has the same target. So there are 256 copies of
 * the call, and instructions get them in turn as they are decoded.
 */
#define CALL_SITE(number)                                                        \
    case number:                                                                 \
        if (__builtin_expect(!__atomic_load_n(&in->run, __ATOMIC_ACQUIRE), 0)) { \
            decode_in_place(team->waves[0], code, (Instruction *)in);            \
            continue;                                                            \
        }                                                                        \
        if (__builtin_expect(is_observed, 0)) observe(team, in);                 \
        counts[in->event] += size;                                               \
        in_line = in->next;                                                      \
        in = in->run(team, in);                                                  \
        if (__builtin_expect(in != in_line || in == stop, 0)) break;             \
        __asm__ volatile("# " #number); /* or the compiler would merge them */   \
        __attribute__((fallthrough));
#define SITES_4(first) CALL_SITE(first) CALL_SITE(first + 1) CALL_SITE(first + 2) CALL_SITE(first + 3)
#define SITES_16(first) SITES_4(first) SITES_4(first + 4) SITES_4(first + 8) SITES_4(first + 12)
#define SITES_64(first) SITES_16(first) SITES_16(first + 16) SITES_16(first + 32) SITES_16(first + 48)

bool run_team(Team *team, uint64_t meeting) {
    Mapping *code = code_at_pc(team->waves[0]);
    const Instruction *in = instruction_at(code, team->waves[0]->pc), *in_line;
    const Instruction *stop = meeting - code->address < code->size ? instruction_at(code, meeting) : NULL;
    uint64_t *counts = team->counts, size = team->size;
    bool is_observed = team->is_observed;
    team->is_alone = meeting == NO_OTHER_WAVES;
    for (;;) {
        switch (in->call_site) { SITES_64(0) SITES_64(64) SITES_64(128) SITES_64(192) default : continue; }
        if (!in) {
            if (!(in = team->going_on)) return false;
            team->going_on = NULL;
            stop = team->awaited;
            size = team->size;
            if (in != stop) continue;
        }
        if (in == team->awaited) {
            rejoin(team);
            stop = NULL;
            size = team->size;
        }
        if (!team->is_alone) break;
    }
    uint64_t pc = code->address + (in - code->decoded) * 4;
    EACH_WAVE(wave, team) wave->pc = pc;
    return true;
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
    leave_fault_site(address, (uint64_t)wave->s[31] << 32 | wave->s[30]); /* where a call returns to */
    fault("kernel %s at offset %s0x%" PRIx64 "%s: %s", kernel, offset < 0 ? "-" : "", imaxabs(offset), text,
          problem);
}
